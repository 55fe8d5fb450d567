"""From a fitted learner, keep what tagging and the report need."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from wsd_boot.errors import InputError
from wsd_boot.learners.base import Learner
from wsd_boot.learners.guided.geometry import principal_space, sparse_vectors
from wsd_boot.learners.prediction import Floats, Labels, Prediction, best, normalised
from wsd_boot.model.rules import Rules
from wsd_boot.model.words import Head, Sample, TrainingLog, WordModel
from wsd_boot.settings import Settings
from wsd_boot.training.examples import Examples
from wsd_boot.training.tasks import Task

SAMPLE_DIMENSIONS = 32
ROUNDS_KEPT = 200
CHECKED_ROWS = 2000
LEAST_EFFECT = 1e-3
"""A rule whose θ differs less than this between the senses is not kept."""
UNDISPUTED = 0.9
FIRM_ODDS = 200


def word_model(task: Task, learner: Learner, settings: Settings) -> WordModel:
    """`learner` has been fitted to the task. It has no column for a sense that had no label."""
    examples = task.examples
    real = task.rows < examples.from_corpus
    labels = learner.transduction_
    labelled = np.bincount(labels[(labels >= 0) & real], minlength=len(examples.senses))
    history = learner.history_
    kept = np.unique(np.linspace(0, len(history) - 1, min(len(history), ROUNDS_KEPT)).astype(int))
    rounds = [(n, history[n]) for n in kept.tolist()]
    rules, (head, points) = _rules(examples, learner), _head(task, learner)
    return WordModel(
        examples.compiled,
        _with_firm_seeds(rules, task, labels) if head else rules,
        head,
        _sample(task, learner, points, settings.keep_text),
        TrainingLog(
            examples.from_corpus,
            tuple(examples.seeded().tolist()),
            tuple(labelled.tolist()),
            tuple((n + 1, _rounded(r.H), _rounded(r.K), r.labelled, r.changed) for n, r in rounds),
            learner.termination_condition_,
        ),
    )


def _rounded(objective: float) -> float | None:
    """JSON has no infinity."""
    return round(objective, 2) if np.isfinite(objective) else None


def _all_senses(values: Floats, learner: Learner, senses: int) -> Floats:
    wide = np.zeros((*values.shape[:-1], senses))
    wide[..., learner.classes_] = values
    return wide


def _prediction(examples: Examples, learner: Learner) -> Prediction:
    """The rule that gives what the learner's own `_predict` does, which may have been replaced."""
    X = examples.X[:CHECKED_ROWS]
    pi = learner.predict_proba(X)
    for rule in (learner.prediction, *Prediction):
        if np.allclose(rule.pi(X, learner.theta_, learner.prior_, learner.rules_), pi):
            return rule
    raise InputError(
        f"A model holds no code, so it cannot predict as {type(learner).__name__}._predict does. "
        f"Make that the {' or '.join(Prediction)} of θ, or call the learner's `fit` yourself."
    )


def _rules(examples: Examples, learner: Learner) -> Rules:
    theta, senses, prediction = learner.theta_, len(examples.senses), _prediction(examples, learner)
    # A uniform θ_f changes no product, but still counts in a mean.
    kept = (np.ptp(theta, axis=1) > LEAST_EFFECT) | (prediction is Prediction.MIXTURE)
    if prediction is Prediction.STRONGEST and learner.rules_ is not None:
        kept = learner.rules_
    sizes = (learner.transduction_[:, None] == learner.classes_).sum(axis=0) + 1.0
    prior = (
        sizes ** (prediction is not Prediction.PRODUCT)
        if learner.prior_ is None
        else learner.prior_
    )
    return Rules(
        tuple(compress(examples.features, kept)),
        prediction,
        _all_senses(theta[kept], learner, senses),
        np.bincount(examples.X.indices, minlength=len(theta))[kept].astype(np.int32),
        _all_senses(prior / prior.sum(), learner, senses),
    )


def _with_firm_seeds(rules: Rules, task: Task, labels: Labels) -> Rules:
    """One sense per collocation: a seed that touches the target outweighs the wider context.

    That is what its author expects, and a small corpus has too few cases to teach it. A seed that
    the training disputed is left as it was learned.
    """
    touching, senses = (task.examples.hits[task.rows] == 1).tocsc(), rules.theta.shape[1]
    firm = {
        pattern.feature(1): pattern.sense
        for column, pattern in enumerate(task.examples.compiled.patterns)
        if (found := labels[touching[:, [column]].indices]).size * UNDISPUTED
        <= (found == pattern.sense).sum()
    }
    names = list(dict.fromkeys([*rules.features, *firm]))
    added = len(names) - len(rules.features)
    theta = np.vstack([rules.theta, np.ones((added, senses))])
    for name, sense in firm.items():
        theta[names.index(name), sense] *= FIRM_ODDS
    return replace(
        rules,
        features=tuple(names),
        theta=normalised(theta),
        counts=np.pad(rules.counts, (0, added)),
    )


def _head(task: Task, learner: Any) -> tuple[Head | None, Floats]:
    if task.encoded is None:
        rows = task.examples.X[task.rows[: task.sampled]]
        return None, principal_space(sparse_vectors(rows, 8)).points
    (weights, bias), (centre, axes, points), scale = (
        learner.head_,
        learner.space_,
        task.encoded.scale,
    )
    head = Head(
        (weights * scale[:, None]).astype(np.float32),
        bias.astype(np.float32),
        (centre / scale).astype(np.float32),
        (axes[:, :SAMPLE_DIMENSIONS] * scale[:, None]).astype(np.float32),
    )
    return head, points[:, :SAMPLE_DIMENSIONS]


def _sample(task: Task, learner: Learner, points: Floats, keep_text: bool) -> Sample:
    size, pi = task.sampled, learner.label_distributions_[: task.sampled]
    labels = learner.transduction_[:size]
    columns = np.where(labels >= 0, np.searchsorted(learner.classes_, labels), best(pi)[0])
    return Sample(
        tuple(task.examples.occurrences[row].line(80) for row in task.rows[:size] if keep_text),
        learner.classes_[columns].astype(np.int32),
        pi[np.arange(size), columns].astype(np.float32),
        learner.labeled_iter_[:size].astype(np.int32),
        points.astype(np.float16),
    )
