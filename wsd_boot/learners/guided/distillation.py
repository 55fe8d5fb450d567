"""Teach sparse rules from the labels that the vectors gave."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar

from wsd_boot.learners.guided.linear import Linear, fit_logistic, stratified_folds
from wsd_boot.learners.objectives import cross_entropy, phi
from wsd_boot.learners.prediction import Labels, Matrix, best, softmax

FOLDS = 4
SURE = 0.9
"""Rules label an example that the encoder never saw when they are this confident."""


def _fit(X: Matrix, labels: Labels, senses: int) -> Linear:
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


def _sharpness(X: Matrix, labels: Labels, senses: int) -> float:
    """The factor that makes held-out scores into the chance of agreeing with the teacher."""
    fold = stratified_folds(labels, FOLDS)
    scores = np.zeros((len(labels), senses))
    for number in range(min(FOLDS, len(labels))):
        held = fold == number
        scores[held] = _fit(X, np.where(held, -1, labels), senses).scores(X[held])
    scores = np.maximum(scores - scores.max(axis=1, keepdims=True), -12)
    # As if one more example were wrong, so that a few easy ones cannot make the rules certain.
    wanted = (phi(labels, senses) * len(labels) + 1) / (len(labels) + senses)
    loss = lambda factor: cross_entropy(wanted, softmax(factor * scores))  # noqa: E731
    return float(minimize_scalar(loss, bounds=(0.05, 3), method="bounded").x)


def teach_rules(X: Matrix, taught: Labels, seeds: Labels, known: Labels, senses: int) -> Linear:
    """`taught` labels the first rows of X. The rules then go on to label the rest for themselves.

    In the rest, a `known` label holds, and a seed labels what the rules incline to agree with.
    """
    first, rest = X[: len(taught)], X[len(taught) :]
    rules, factor = _fit(first, taught, senses), _sharpness(first, taught, senses)
    if rest.shape[0]:
        guesses, top = best(rules.scaled(factor)(rest))
        guesses[(top < SURE) & (guesses != seeds[len(taught) :])] = -1
        labels = np.concatenate([taught, guesses])
        rules = _fit(X, np.where(known >= 0, known, labels), senses)
    return rules.scaled(factor)
