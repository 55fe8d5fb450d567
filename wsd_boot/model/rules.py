"""A word's rules: deciding by them, and saying which of them decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wsd_boot.features import matrix
from wsd_boot.learners.prediction import Floats, Labels, best, log, mixture, softmax, strongest

EVIDENCE = 3
SHOWN_SUPPORT = 0.2
"""A rule is not worth showing when it has less than this share of the best one's support."""


@dataclass(frozen=True)
class Rules:
    names: list[str]
    theta: Floats
    counts: NDArray[np.int32]
    """How many training occurrences had each feature."""
    prior: Floats
    """A factor of the product, and the answer when no rule matches."""
    prediction: str

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    def apply(self, rows: Sequence[list[str]]) -> tuple[Floats, list[list[str]]]:
        """π for each row of features, and the features that speak most for its best sense."""
        X = matrix(rows, self._columns)
        theta, used = self.theta, None
        if X.nnz < len(theta):  # Then the cost follows the text, and not the model's size.
            used, columns = np.unique(X.indices, return_inverse=True)
            X, theta = (
                sparse.csr_array((X.data, columns, X.indptr), (len(rows), len(used))),
                theta[used],
            )
        if self.prediction == "product":
            pi = softmax(X @ log(theta) + log(self.prior))
        else:
            pi = (strongest if self.prediction == "strongest" else mixture)(X, theta)
        sizes = np.diff(X.indptr)
        pi[sizes == 0] = self.prior
        top = _top_columns(X, self.support(theta)[X.indices, np.repeat(best(pi)[0], sizes)])
        top = top if used is None else np.r_[used, -1][top]
        names = self.names
        return pi, [[names[column] for column in row if column >= 0] for row in top.tolist()]

    def support(self, theta: Floats) -> Floats:
        """How far each rule favours each sense; above 0 when it does."""
        if self.prediction == "product":
            return log(theta) - log(theta).mean(axis=1, keepdims=True)
        return (theta - 1 / theta.shape[1]) * (theta == theta.max(axis=1, keepdims=True))

    def ranked(self) -> tuple[Labels, Labels]:
        """The rules from the most telling down, which takes both weight and use; and their senses."""
        support = self.support(self.theta)
        senses, weight = support.argmax(axis=1), support.max(axis=1)
        if self.prediction != "product":
            weight = (weight / (1 - 1 / self.theta.shape[1])) ** 8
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
