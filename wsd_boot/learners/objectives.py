"""The paper's objectives, in nats. φ_x is one-hot when x is labelled, and uniform when not."""

import numpy as np
from scipy.special import entr, xlogy

from wsd_boot.learners.prediction import Floats, Labels, Matrix, row_sums


def phi(labels: Labels, senses: int) -> Floats:
    """φ, examples by senses, from labels that are -1 where unlabelled."""
    return np.vstack([np.eye(senses), np.full(senses, 1 / senses)]).take(labels, axis=0)


def cross_entropy(p: Floats, q: Floats) -> float:
    """Σ H(p ‖ q) over the rows. It is H for (φ, π), and K for (Xᵀφ, θ)."""
    with np.errstate(divide="ignore"):
        return -float(np.einsum("ij,ij->", p, np.log(q + (p == 0))))


def uncertainty_terms(X: Matrix, theta: Floats) -> tuple[Floats, Floats]:
    """For each example, mean H(θ_f) and mean D(θ_f ‖ θ_g): their sum bounds H(π_x)."""
    m = np.diff(X.indptr)
    share = 1 / np.maximum(m, 1)
    entropy = X @ row_sums(entr(theta)) * share
    geometric = np.exp(X @ xlogy(1, theta) * share[:, None])
    cross = -row_sums(xlogy(X @ theta * share[:, None], geometric))
    return np.where(m, entropy, np.log(theta.shape[1])), np.maximum(cross - entropy, 0)
