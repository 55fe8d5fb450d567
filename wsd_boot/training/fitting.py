"""Run a learner on one word's examples, and keep what tagging and the report need."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wsd_boot.encoding import vectors
from wsd_boot.features import is_adjacent, seed_feature
from wsd_boot.learners.base import Learner
from wsd_boot.learners.geometry import principal_space, sparse_vectors
from wsd_boot.learners.prediction import Floats, Labels, best, normalised
from wsd_boot.model.rules import Rules
from wsd_boot.model.words import Head, Sample, WordModel
from wsd_boot.settings import Settings
from wsd_boot.training import sampling
from wsd_boot.training.descriptions import hints
from wsd_boot.training.examples import Examples

SAMPLE_DIMENSIONS = 32
ROUNDS_KEPT = 200
UNDISPUTED = 0.9
FIRM_ODDS = 200


@dataclass(frozen=True)
class Task:
    """A learner's input: the examples in an order that puts a sample of them first."""

    examples: Examples
    rows: Labels
    sampled: int
    y: Labels
    extras: dict[str, Any]
    scale: vectors.Vectors | None
    """The factors that were applied to the vectors."""

    @property
    def X(self) -> Any:
        return self.examples.X[self.rows]


def make_task(examples: Examples, settings: Settings) -> Task:
    labels, weights = examples.labels.copy(), examples.weights.copy()
    order = sampling.shuffled(examples.occurrences)
    # Of equal contexts the last stands for all, and labelled examples that disagree are all kept.
    order = np.concatenate([order, np.setdiff1d(np.flatnonzero(np.isinf(weights)), order)])
    sample = sampling.choose(order, labels, np.isinf(weights), settings.max_encoded)
    rows = np.concatenate([sample, np.setdiff1d(np.arange(len(labels)), sample)])
    documents: dict[Any, int] = {}
    extras: dict[str, Any] = {
        "adjacent": [is_adjacent(name) for name in examples.names],
        "documents": [
            documents.setdefault(
                examples.occurrences[row].doc if row < examples.from_corpus else (row,),
                len(documents),
            )
            for row in rows.tolist()
        ],
    }
    scale = None
    if settings.encoder:
        contexts = [vectors.passage(examples.occurrences[row]) for row in sample]
        encoded = vectors.encode_passages(vectors.encoder_of(settings), contexts, settings.layers)
        labels[sample], weights[sample] = hints(examples, sample, contexts, settings)
        scale = vectors.balance(encoded)
        extras |= {"vectors": encoded * scale, "weights": weights[rows]}
    return Task(examples, rows, len(sample), labels[rows], extras, scale)


def word_model(task: Task, learner: Learner, settings: Settings) -> WordModel:
    """`learner` has been fitted to the task. It has no column for a sense that had no label."""
    examples = task.examples
    real = task.rows < examples.from_corpus
    labels = learner.transduction_
    labelled = np.bincount(labels[(labels >= 0) & real], minlength=len(examples.senses))
    history = learner.history_
    kept = np.unique(np.linspace(0, len(history) - 1, min(len(history), ROUNDS_KEPT)).astype(int))
    rules, (head, points) = _rules(examples, learner), _head(task, learner)
    return WordModel(
        examples.compiled,
        _with_firm_seeds(rules, task, labels) if head else rules,
        head,
        _sample(task, learner, points, settings.keep_text),
        {
            "occurrences": examples.from_corpus,
            "seeded": examples.seeded().tolist(),
            "labelled": labelled.tolist(),
            "history": [
                [int(n) + 1, *(round(v, 2) if np.isfinite(v) else None for v in history[n])]
                for n in kept
            ],
            "stopped": learner.termination_condition_,
        },
    )


def _all_senses(values: Floats, learner: Learner, senses: int) -> Floats:
    wide = np.zeros((*values.shape[:-1], senses))
    wide[..., learner.classes_] = values
    return wide


def _rules(examples: Examples, learner: Learner) -> Rules:
    theta, senses = learner.theta_, len(examples.senses)
    speaks = getattr(learner, "rules_", np.ptp(theta, axis=1) > 1e-3)
    prior = getattr(learner, "prior_", None)
    if prior is None and learner.prediction == "product":
        prior = np.full(theta.shape[1], 1 / theta.shape[1])
    elif prior is None:
        sizes = (learner.transduction_[:, None] == learner.classes_).sum(axis=0) + 1
        prior = sizes / sizes.sum()
    if learner.prediction == "mixture":
        speaks = np.ones(len(theta), bool)  # A uniform θ_f still counts in the mean.
    return Rules(
        [name for name, kept in zip(examples.names, speaks, strict=True) if kept],
        _all_senses(theta[speaks], learner, senses),
        np.bincount(examples.X.indices, minlength=len(theta))[speaks].astype(np.int32),
        _all_senses(prior, learner, senses),
        learner.prediction,
    )


def _with_firm_seeds(rules: Rules, task: Task, labels: Labels) -> Rules:
    """One sense per collocation: a seed that touches the target outweighs the wider context.

    That is what its author expects, and a small corpus has too few cases to teach it. A seed that
    the training disputed is left as it was learned.
    """
    touching, senses = (task.examples.hits[task.rows] == 1).tocsc(), rules.theta.shape[1]
    firm = {
        seed_feature(pattern, 1): pattern.sense
        for column, pattern in enumerate(task.examples.compiled.patterns)
        if (found := labels[touching[:, [column]].indices]).size * UNDISPUTED
        <= (found == pattern.sense).sum()
    }
    names = list(dict.fromkeys([*rules.names, *firm]))
    added = len(names) - len(rules.names)
    theta = np.vstack([rules.theta, np.ones((added, senses))])
    for name, sense in firm.items():
        theta[names.index(name), sense] *= FIRM_ODDS
    return replace(
        rules, names=names, theta=normalised(theta), counts=np.pad(rules.counts, (0, added))
    )


def _head(task: Task, learner: Any) -> tuple[Head | None, Floats]:
    if task.scale is None:
        rows = task.examples.X[task.rows[: task.sampled]]
        return None, principal_space(sparse_vectors(rows, 8)).points
    (weights, bias), (centre, axes, points), scale = learner.head_, learner.space_, task.scale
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
        [task.examples.occurrences[row].line(80) for row in task.rows[:size] if keep_text],
        learner.classes_[columns].astype(np.int32),
        pi[np.arange(size), columns].astype(np.float32),
        learner.labeled_iter_[:size].astype(np.int32),
        points.astype(np.float16),
    )
