"""From a fitted learner, keep what tagging and the report need."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from wsd_boot.errors import InputError
from wsd_boot.learners.base import Learner
from wsd_boot.learners.guided import Guided
from wsd_boot.learners.guided.geometry import principal_space, sparse_vectors
from wsd_boot.learners.guided.linear import ABSENT
from wsd_boot.learners.prediction import Floats, Labels, Prediction, best
from wsd_boot.model.rules import Rules
from wsd_boot.model.words import Head, Sample, TrainingLog, WordModel
from wsd_boot.settings import Settings
from wsd_boot.training.examples import Examples
from wsd_boot.training.privacy import shareable
from wsd_boot.training.profiling import profile
from wsd_boot.training.tasks import Task

SAMPLE_DIMENSIONS = 32
ROUNDS_KEPT, FIRST_ROUNDS = 200, 50
"""A model keeps this many rounds from across its history, and all the first ones."""
CHECKED_ROWS = 2000
LEAST_EFFECT = 1e-3
"""A rule whose θ differs less than this between the senses is not kept."""
UNDISPUTED = 0.75
SEED_ODDS = np.log([200, 20])
"""What a seed adds to its sense if training never saw it fire: next to the target, and further off."""
SEED_HITS = 5
"""With this many hits, half of that is left. By then the engines have learned from them."""
SEEDLESS_DOUBT = 0.5
"""Even odds that a group far from every seed is a sense of its own, however like a listed one."""
DISAGREEMENT = 0.01
"""The share of held-out rows on which rules that are sure enough may differ from the encoder."""
THRESHOLDS = 0.8, 0.99
ROWS_TO_TRUST = 5000
"""A threshold may lie 1 / this further below 1 for each held-out row."""


def word_model(task: Task, learner: Learner, settings: Settings) -> WordModel:
    """`learner` has been fitted to the task. It has no column for a sense that had no label."""
    examples, labels, history = task.examples, learner.transduction_, learner.history_
    copies = examples.copies[task.rows]
    labelled = np.bincount(labels[labels >= 0], copies[labels >= 0], len(examples.senses))
    spaced = np.linspace(0, len(history) - 1, min(len(history), ROUNDS_KEPT)).round().astype(int)
    shown = np.union1d(spaced, np.arange(min(len(history), FIRST_ROUNDS)))
    rounds = [(n, history[n]) for n in shown.tolist()]
    log = TrainingLog(
        int(copies.sum()),
        tuple(examples.seeded().tolist()),
        tuple(labelled.astype(int).tolist()),
        tuple((n + 1, _rounded(r.H), _rounded(r.K), r.labelled, r.changed) for n, r in rounds),
        learner.termination_condition_,
        _seed_counts(task, labels),
    )
    (rules, kept), (head, points) = _rules(task, learner, settings), _head(task, learner)
    word = WordModel(
        examples.compiled, rules, head, _sample(task, learner, points, settings.keep_text), log, 1.0
    )
    return _guided(word, task, learner, kept) if isinstance(learner, Guided) else word


def _seed_counts(task: Task, labels: Labels) -> tuple[tuple[int, int], ...]:
    fires, copies = task.examples.hits[task.rows].tocsc(), task.examples.copies[task.rows]
    counts = []
    for column, pattern in enumerate(task.examples.compiled.patterns):
        rows = fires[:, [column]].indices
        disputed = rows[(labels[rows] >= 0) & (labels[rows] != pattern.sense)]
        counts.append((int(copies[rows].sum()), int(copies[disputed].sum())))
    return tuple(counts)


def _guided(word: WordModel, task: Task, learner: Guided, kept: np.ndarray) -> WordModel:
    assert task.encoded and task.shared
    labels, senses = learner.transduction_, len(word.senses)
    profiles = profile(task.examples, task.rows, labels, task.encoded.raw, task.shared, kept)
    static = _all_senses(
        learner.static_ - learner.static_.mean(axis=1, keepdims=True), learner, senses
    )
    return replace(
        word,
        rules=replace(
            word.rules, static=static.astype(np.float32), seed_odds=_seed_odds(task, labels)
        ),
        threshold=_threshold(
            learner.held_out_, learner.classes_.searchsorted(labels[: task.sampled])
        ),
        profiles=profiles,
    )


def _seed_odds(task: Task, labels: Labels) -> Floats:
    """The user's word counts until the corpus has had its say. A seed that it disputed adds nothing."""
    hits, patterns = task.examples.hits[task.rows].tocsc(), task.examples.compiled.patterns
    odds = np.zeros((len(patterns), 2))
    for column, pattern in enumerate(patterns):
        own = hits[:, [column]]
        for kind, rows in enumerate([own.indices[own.data == 1], own.indices]):
            if (labels[rows] == pattern.sense).sum() >= UNDISPUTED * len(rows):
                odds[column, kind] = SEED_ODDS[kind] * SEED_HITS / (SEED_HITS + len(rows))
    return odds


def _threshold(held_out: Floats, taught: Labels) -> float:
    """The lowest confidence above which the rules seldom differed from the encoder."""
    senses, confidences = best(held_out)
    differing = np.sort(confidences[senses != taught])[::-1]
    allowed = int(DISAGREEMENT * len(taught))
    lowest = differing[allowed] if allowed < len(differing) else 0
    return float(np.clip(max(lowest, 1 - len(taught) / ROWS_TO_TRUST), *THRESHOLDS))


def _rounded(objective: float) -> float | None:
    """JSON has no infinity."""
    return round(objective, 2) if np.isfinite(objective) else None


def _all_senses(values: Floats, learner: Learner, senses: int, absent: float = 0) -> Floats:
    wide = np.full((*values.shape[:-1], senses), absent, float)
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


def _rules(task: Task, learner: Learner, settings: Settings) -> tuple[Rules, np.ndarray]:
    """The rules, and a mask of the features that have one."""
    examples = task.examples
    theta, senses, prediction = learner.theta_, len(examples.senses), _prediction(examples, learner)
    # A uniform θ_f changes no product, but still counts in a mean.
    kept = (np.ptp(theta, axis=1) > LEAST_EFFECT) | (prediction is Prediction.MIXTURE)
    if prediction is Prediction.STRONGEST and learner.rules_ is not None:
        kept = learner.rules_
    if task.shared:  # The profiles need every lemma.
        kept = kept | examples.is_lemma
    kept = kept & shareable(examples, settings)
    sizes = (learner.transduction_[:, None] == learner.classes_).sum(axis=0) + 1.0
    prior = (
        sizes ** (prediction is not Prediction.PRODUCT)
        if learner.prior_ is None
        else learner.prior_
    )
    rules = Rules(
        tuple(compress(examples.features, kept)),
        prediction,
        _all_senses(theta[kept], learner, senses),
        np.bincount(examples.X.indices, minlength=len(theta))[kept].astype(np.int32),
        _all_senses(prior / prior.sum(), learner, senses),
    )
    return rules, kept


def _reliability(task: Task, labels: Labels) -> Floats:
    """Laplace's rule of succession, on each sense's first labels. `other` needs none.

    A sense that took in a group far from every seed is less reliable, by that group's share of it.
    """
    senses = len(task.examples.senses)
    first = np.bincount(task.y[task.y >= 0], minlength=senses)
    reliability = (first + 1) / (first + 2)
    if task.seedless is not None:
        sampled, seedless = (
            labels[: task.sampled],
            np.isin(task.rows[: task.sampled], task.seedless),
        )
        taken_in = np.bincount(sampled, seedless, senses)
        shares = taken_in / np.maximum(np.bincount(sampled, minlength=senses), 1)
        reliability *= 1 - SEEDLESS_DOUBT * shares
    return np.where(np.arange(senses) == task.examples.compiled.target.other, 1, reliability)


def _head(task: Task, learner: Any) -> tuple[Head | None, Floats]:
    if task.encoded is None:
        rows = task.examples.X[task.rows[: task.sampled]]
        return None, principal_space(sparse_vectors(rows, 8)).points
    (weights, bias), (centre, axes, points), scale = (
        learner.head_,
        learner.space_,
        task.encoded.scale,
    )
    senses = len(task.examples.senses)
    head = Head(
        _all_senses(weights * scale[:, None], learner, senses).astype(np.float32),
        _all_senses(bias, learner, senses, ABSENT).astype(np.float32),
        (centre / scale).astype(np.float32),
        (axes[:, :SAMPLE_DIMENSIONS] * scale[:, None]).astype(np.float16),
        _reliability(task, learner.transduction_),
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
