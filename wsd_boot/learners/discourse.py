"""One sense per discourse (Yarowsky 1995), as a soft pull."""

import numpy as np

from wsd_boot.learners.prediction import Floats, Labels, best, log, softmax

STRONG = 0.995
"""Local evidence at least this sure is left alone, and no neighbour counts as surer."""


def pull(pi: Floats, labelled: np.ndarray, documents: Labels) -> Floats:
    """log π_x ← log π_x + λ mean log π, over the k other labelled examples of x's document.

    λ = k / (k + 1) is below 1, so an example that is surer than its neighbours keeps its sense.
    """
    votes = np.log(np.maximum(pi, 1 - STRONG)) * labelled[:, None]
    totals = np.column_stack([np.bincount(documents, column) for column in votes.T])
    others = np.bincount(documents, labelled)[documents] - labelled
    pulled = softmax(log(pi) + (totals[documents] - votes) / (others[:, None] + 1))
    return np.where(((best(pi)[1] < STRONG) & (others > 0))[:, None], pulled, pi)
