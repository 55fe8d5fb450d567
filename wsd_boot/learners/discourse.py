"""One sense per discourse (Yarowsky 1995), as a soft pull."""

import numpy as np

from wsd_boot.learners.prediction import Floats, Labels, best

STRONG = 0.95
"""Local evidence at least this sure is left alone."""


def pull(pi: Floats, labelled: np.ndarray, documents: Labels) -> Floats:
    """π_x ← (π_x + λ mean π) / (1 + λ), over the k other labelled examples of x's document.

    λ = k / (k + 1) is below 1, so an example that is surer than its neighbours keeps its sense.
    """
    votes = pi * labelled[:, None]
    totals = np.column_stack([np.bincount(documents, column) for column in votes.T])
    others = (np.bincount(documents, labelled)[documents] - labelled)[:, None]
    pulled = (pi + (totals[documents] - votes) / (others + 1)) / (1 + others / (others + 1))
    return np.where(best(pi)[1][:, None] < STRONG, pulled, pi)
