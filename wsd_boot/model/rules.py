"""A word's rules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wsd_boot.learners.matrices import binary_matrix
from wsd_boot.learners.prediction import Floats, Labels, Matrix, Prediction
from wsd_boot.model.parts import Part
from wsd_boot.model.shared import compact
from wsd_boot.text.features import Feature, feature_keys

PRECISION_POWER = 8
"""In ranking a decision list's rules, precision counts for this much more than frequency."""


@dataclass(frozen=True)
class Rules(Part):
    features: tuple[Feature, ...]
    prediction: Prediction
    theta: Floats
    counts: NDArray[np.int32]
    """How many training occurrences had each feature."""
    prior: Floats
    """A factor of the product, and the answer when no rule matches."""
    static: NDArray[np.float32] | None = None
    """From the direction of a context's static vectors to the log of one more factor."""
    seed_odds: Floats | None = None
    """For each seed, its weight next to the target and further off. A rare seed's is larger."""

    @cached_property
    def _index(self) -> tuple[NDArray[np.int64], Labels]:
        keys = feature_keys(self.features)
        order = keys.argsort()
        return np.r_[keys[order], np.iinfo(np.int64).max], np.r_[order, -1]

    def find(self, keys: NDArray[np.int64]) -> Labels:
        """The rule that has each feature key, or -1."""
        known, rules = self._index
        places = known.searchsorted(keys)
        return np.where(known[places] == keys, rules[places], -1)

    def matrix(self, rows: Labels, rules: Labels, count: int) -> tuple[Matrix, Labels]:
        """A column for each rule that matched, so the cost follows the text; and those rules."""
        used, columns = compact(rules, len(self.features))
        return binary_matrix(rows, columns, (count, len(used))), used

    def pi(self, X: Matrix, used: Labels) -> Floats:
        pi = self.prediction.pi(X, self.theta[used], self.prior)
        pi[np.diff(X.indptr) == 0] = self.prior
        return pi

    def ranked(self) -> tuple[Labels, Labels]:
        """The rules from the most distinctive down, which takes weight and use; and their senses."""
        support = self.prediction.support(self.theta)
        senses, weight = support.argmax(axis=1), support.max(axis=1)
        if self.prediction is not Prediction.PRODUCT:
            weight = (weight / (1 - 1 / self.theta.shape[1])) ** PRECISION_POWER
        order = np.argsort(-weight * np.log1p(self.counts), kind="stable")
        return order[weight[order] > 0], senses
