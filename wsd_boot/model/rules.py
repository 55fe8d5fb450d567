"""A word's rules: deciding by them, and saying which of them decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wsd_boot.learners.matrices import binary_matrix
from wsd_boot.learners.prediction import (
    Floats,
    Labels,
    Prediction,
    best,
)
from wsd_boot.model.parts import Part
from wsd_boot.text.features import Feature

EVIDENCE = 3
PRECISION_POWER = 8
"""In ranking a decision list's rules, precision counts for this much more than frequency."""
SHOWN_SUPPORT = 0.2
"""A rule is not worth showing when it has less than this share of the best one's support."""


@dataclass(frozen=True)
class Rules(Part):
    features: tuple[Feature, ...]
    prediction: Prediction
    theta: Floats
    counts: NDArray[np.int32]
    """How many training occurrences had each feature."""
    prior: Floats
    """A factor of the product, and the answer when no rule matches."""

    @cached_property
    def _columns(self) -> dict[Feature, int]:
        return {feature: column for column, feature in enumerate(self.features)}

    def apply(self, rows: Sequence[list[Feature]]) -> tuple[Floats, list[list[Feature]]]:
        """π for each row of features, and the features that most support its best sense."""
        X = binary_matrix(rows, self._columns, grow=False)
        # With only the rules that matched, the cost follows the text and not the model's size.
        used, columns = np.unique(X.indices, return_inverse=True)
        X = sparse.csr_array((X.data, columns, X.indptr), (len(rows), len(used)))
        theta, sizes = self.theta[used], np.diff(X.indptr)
        pi = self.prediction.pi(X, theta, self.prior)
        pi[sizes == 0] = self.prior
        support = self.prediction.support(theta)[columns, np.repeat(best(pi)[0], sizes)]
        top = np.r_[used, -1][_top_columns(X, support)].tolist()
        return pi, [[self.features[column] for column in row if column >= 0] for row in top]

    def ranked(self) -> tuple[Labels, Labels]:
        """The rules from the most distinctive down, which takes both weight and use; and their senses."""
        support = self.prediction.support(self.theta)
        senses, weight = support.argmax(axis=1), support.max(axis=1)
        if self.prediction is not Prediction.PRODUCT:
            weight = (weight / (1 - 1 / self.theta.shape[1])) ** PRECISION_POWER
        return np.argsort(-weight * np.log1p(self.counts), kind="stable"), senses


def _top_columns(X: Any, support: Floats) -> Labels:
    """For each row, the columns of its few largest supports, padded with -1."""
    sizes = np.diff(X.indptr)
    table = np.zeros((len(sizes), max(sizes.max(), 1)))
    table[np.arange(table.shape[1]) < sizes[:, None]] = support
    rows, columns = np.arange(len(sizes)), np.r_[X.indices, -1]
    floor = np.maximum(SHOWN_SUPPORT * table.max(axis=1), 1e-9)
    top = np.empty((len(sizes), EVIDENCE), np.intp)
    for rank in range(EVIDENCE):
        at = table.argmax(axis=1)
        top[:, rank] = columns[np.where(table[rows, at] >= floor, X.indptr[:-1] + at, -1)]
        table[rows, at] = 0
    return top
