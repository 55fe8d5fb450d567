"""The counts that update rules are written in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wsd_boot.learners.prediction import Floats, Labels, Matrix, normalised, row_sums


@dataclass
class Counts:
    """For each of some features f: |Λ_fj|, features by senses, and |X_f| as a column."""

    by_sense: Floats
    total: Floats

    @classmethod
    def of(cls, X: Matrix, labels: Labels, senses: int) -> Self:
        counts = cls(np.zeros((X.shape[1], senses)), (X.T @ np.ones(X.shape[0]))[:, None])
        counts.relabel(X, np.full(len(labels), -1), labels)
        return counts

    def relabel(self, X: Matrix, old: Labels, new: Labels) -> None:
        """Account for a round's new labels, by a sparse product over the rows that changed."""
        rows = np.flatnonzero(old != new)
        one_hot = np.eye(self.L + 1, self.L)  # The last row, for the label -1, is all zeros.
        self.by_sense += X[rows].T @ (one_hot[new[rows]] - one_hot[old[rows]])

    def move(self, X: Matrix, rows: Labels, old: Labels, new: Labels) -> Labels:
        """The same for a few rows, however many features there are. Gives theirs, with repeats."""
        starts, sizes = X.indptr[rows], X.indptr[rows + 1] - X.indptr[rows]
        # The same as X[rows].indices, which costs far more when the rows are few.
        features = X.indices[
            np.repeat(starts + sizes - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        ]
        cells, flat = features.astype(np.intp) * self.L, self.by_sense.reshape(-1)
        for labels, step in ((new, 1.0), (old, -1.0)):
            if (known := labels >= 0).any():
                np.add.at(
                    flat, cells + np.repeat(labels * known, sizes), np.repeat(step * known, sizes)
                )
        return features

    @property
    def L(self) -> int:
        return self.by_sense.shape[1]

    @property
    def labelled(self) -> Floats:
        """|Λ_f|"""
        return row_sums(self.by_sense)[:, None]

    @property
    def unlabelled(self) -> Floats:
        """|V_f|"""
        return self.total - self.labelled

    @property
    def mass(self) -> Floats:
        """Xᵀφ = |Λ_fj| + |V_f| / L"""
        return self.by_sense + self.unlabelled / self.L

    def precision(self, epsilon: float = 0) -> Floats:
        """q̃_f(j; ε) = (|Λ_fj| + ε) / (|Λ_f| + Lε). With no ε it is the raw q_f(j)."""
        return normalised(self.by_sense + epsilon if epsilon else self.by_sense)
