"""Teach sparse rules from the labels that the vectors gave."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from wsd_boot.learners.guided.linear import Linear, fit_logistic, fit_ridge, stratified_folds
from wsd_boot.learners.objectives import cross_entropy, phi
from wsd_boot.learners.prediction import Floats, Labels, Matrix, best, softmax

FOLDS = 4
SURE = 0.9
"""Rules label an example that the encoder never saw when they are this confident."""
STATIC_PENALTY = 1.0
LEAST_SCORE = -12
"""Held-out scores are cut off here, so that a sense that a fold lacks does not decide the factors."""


class Taught(NamedTuple):
    """The scores of the two models are added."""

    sparse: Linear
    static: Linear
    held_out: Floats
    """π for each of the rows that the teacher labelled, from rules that were taught without it."""


def _fit_sparse(X: Matrix, labels: Labels, senses: int) -> Linear:
    """Logistic regression on features scaled by their naive Bayes log ratio (Wang and Manning)."""
    counts = X.T @ np.eye(senses + 1, senses)[labels]
    totals = counts.sum(axis=0) + 1
    rates = np.log(counts / totals + 0.2 / totals.mean())
    scale = rates.max(axis=1) - rates.mean(axis=1)
    seen = np.flatnonzero(counts.any(axis=1))
    scale = scale[seen] / max(scale[seen].mean(), 1e-9) if len(seen) else scale[seen]
    weights = np.zeros((X.shape[1], senses))
    if not len(seen):
        return Linear(weights, np.zeros(senses))
    fitted = fit_logistic((X[:, seen] @ sparse.diags_array(scale)).tocsr(), labels, senses)
    weights[seen] = fitted.weights * scale[:, None]
    return Linear(weights, fitted.bias)


def _fit(X: Matrix, static: Floats, labels: Labels, senses: int) -> tuple[Linear, Linear]:
    return _fit_sparse(X, labels, senses), fit_ridge(
        static, labels, senses, penalty=STATIC_PENALTY, balance=0.5
    )


def _calibrated(X: Matrix, static: Floats, labels: Labels, senses: int) -> tuple[Floats, Floats]:
    """The two factors that make held-out scores the chance of agreeing with the teacher, and that π."""
    fold = stratified_folds(labels, FOLDS)
    scores = np.zeros((len(labels), senses, 2))
    for number in range(min(FOLDS, len(labels))):
        held = fold == number
        first, second = _fit(X, static, np.where(held, -1, labels), senses)
        scores[held] = np.dstack([first.scores(X[held]), second.scores(static[held])])
    scores = np.maximum(scores - scores.max(axis=1, keepdims=True), LEAST_SCORE)
    # As if one more example were wrong, so that a few easy ones cannot make the rules certain.
    wanted = (phi(labels, senses) * len(labels) + 1) / (len(labels) + senses)

    def loss(factors: Floats) -> tuple[float, Floats]:
        pi = softmax(scores @ factors)
        return cross_entropy(wanted, pi), np.einsum("ij,ijk->k", pi - wanted, scores)

    factors = minimize(loss, [0.5, 0.5], jac=True, bounds=[(0.05, 3)] * 2).x
    return factors, softmax(scores @ factors)


def teach_rules(
    X: Matrix, static: Floats, taught: Labels, seeds: Labels, known: Labels, senses: int
) -> Taught:
    """`taught` labels the first rows of X. The rules then go on to label the rest for themselves.

    In the rest, a `known` label holds, and a seed labels what the rules incline to agree with.
    """
    size = len(taught)
    (a, b), held_out = _calibrated(X[:size], static[:size], taught, senses)
    first, second = _fit(X[:size], static[:size], taught, senses)
    if size < len(seeds):
        guesses, top = best(softmax(a * first.scores(X[size:]) + b * second.scores(static[size:])))
        guesses[(top < SURE) & (guesses != seeds[size:])] = -1
        labels = np.concatenate([taught, guesses])
        first, second = _fit(X, static, np.where(known >= 0, known, labels), senses)
    return Taught(first.scaled(a), second.scaled(b), held_out)
