"""Teach sparse rules from the labels that the vectors gave."""

import numpy as np
from scipy import sparse

from wsd_boot.learners.guided.linear import Linear, fit_logistic, fit_ridge
from wsd_boot.learners.prediction import Floats, Labels, Matrix, best, softmax

SURE = 0.9
"""Rules label an example that the encoder never saw when they are this confident."""
STATIC_PENALTY = 1.0
HELD_OUT_ONE_IN = 4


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
    dense = fit_ridge(static, labels, senses, penalty=STATIC_PENALTY, balance=0.5)
    return _fit_sparse(X, labels, senses).scaled(0.5), dense.scaled(0.5)


def held_out_agreement(X: Matrix, static: Floats, labels: Labels, senses: int) -> Floats:
    """Teach rules on most of the labelled rows, and return each sense's precision on the others.

    `labels` is for the first rows of X. The precision is smoothed by Laplace's rule.
    """
    held = np.flatnonzero(labels >= 0)[::HELD_OUT_ONE_IN]
    rest, size = labels.copy(), len(labels)
    rest[held] = -1
    first, second = _fit(X[:size], static[:size], rest, senses)
    guesses = (first.scores(X[held]) + second.scores(static[held])).argmax(axis=1)
    right = np.bincount(guesses, guesses == labels[held], senses)
    return (right + 1) / (np.bincount(guesses, minlength=senses) + 2)


def teach_rules(
    X: Matrix, static: Floats, taught: Labels, seeds: Labels, known: Labels, senses: int
) -> tuple[Linear, Linear]:
    """Fit one model to the features and one to the static vectors. Their scores are to be added.

    `taught` labels the first rows of X, and the rules then go on to label the rest for themselves.
    There a `known` label holds, and a seed labels what the rules incline to agree with.
    """
    size = len(taught)
    first, second = _fit(X[:size], static[:size], taught, senses)
    if size < len(seeds):
        guesses, top = best(softmax(first.scores(X[size:]) + second.scores(static[size:])))
        guesses[(top < SURE) & (guesses != seeds[size:])] = -1
        labels = np.concatenate([taught, guesses])
        first, second = _fit(X, static, np.where(known >= 0, known, labels), senses)
    return first, second
