"""A learner's input for one word: the matrix, the labels, and a sample's contextual vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wsd_boot.encoding import vectors
from wsd_boot.encoding.vectors import unit
from wsd_boot.learners.base import Learner
from wsd_boot.learners.guided import Guided
from wsd_boot.learners.prediction import Floats, Labels
from wsd_boot.model.shared import Shared
from wsd_boot.settings import Settings
from wsd_boot.text.features import Template
from wsd_boot.training import sampling
from wsd_boot.training.descriptions import hints
from wsd_boot.training.examples import Examples
from wsd_boot.training.open_world import SUSPECT_WEIGHT, expects_other, sense_of_group, suspects
from wsd_boot.training.sharing import shared_for

L = TypeVar("L", bound=Learner)


@dataclass(frozen=True)
class Task:
    """The examples in an order that puts a sample of them first."""

    examples: Examples
    rows: Labels
    sampled: int
    y: Labels
    weights: Floats
    trusted: NDArray[np.bool_]
    encoded: vectors.Balanced | None
    shared: Shared | None
    seedless: Labels | None = None
    """The examples of a group that is far from every seed, but too like a listed sense to be `other`."""

    def fit(self, learner: L, on_round: Callable[[Labels], None] | None = None) -> L:
        examples = self.examples
        # Each labelled example is a document of its own.
        names = [repr(o.doc) for o in examples.occurrences[: examples.from_corpus]]
        names += [f"example {row}" for row in range(len(names), len(self.rows))]
        return learner.fit(
            examples.X[self.rows],
            self.y,
            documents=np.array(names, object)[self.rows],
            adjacent=[feature.is_adjacent for feature in examples.features],
            vectors=self.encoded and self.encoded.vectors,
            word_vectors=self._word_vectors(),
            weights=self.weights,
            trusted=self.trusted,
            on_round=on_round,
        )

    def _word_vectors(self) -> Floats | None:
        """The direction of the sum of each context's static vectors."""
        if not self.shared:
            return None
        lemmas = (f.first if f.template is Template.NEARBY else "" for f in self.examples.features)
        X = self.examples.X[self.rows].tocoo()
        rows = self.shared.rows(lemmas)[X.col]
        bags, static = self.shared.bags(X.row[rows >= 0], rows[rows >= 0], len(self.rows))
        return unit(bags @ static)


def make_task(examples: Examples, settings: Settings, shared: Shared | None = None) -> Task:
    labels, weights, trusted = examples.labels.copy(), examples.weights.copy(), examples.trusted
    order = sampling.shuffled(examples.occurrences)
    # Of equal contexts the last stands for all, and labelled examples that disagree are all kept.
    order = np.concatenate([order, np.setdiff1d(np.flatnonzero(trusted), order)])
    sample = sampling.choose(order, labels, trusted, settings.max_encoded)
    rows = np.concatenate([sample, np.setdiff1d(np.arange(len(labels)), sample)])
    encoded, shared = None, shared or shared_for(settings, [examples.word])
    if shared:
        encoded = vectors.balanced([examples.occurrences[row] for row in sample], settings)
        labels[sample], weights[sample] = hints(examples, sample, settings)
    task = Task(
        examples, rows, len(sample), labels[rows], weights[rows], trusted[rows], encoded, shared
    )
    return _with_other(task)


def _with_other(task: Task) -> Task:
    """Start the suspects as `other`. Unless the user expects such uses, a trial must bear that out."""
    target, size = task.examples.compiled.target, task.sampled
    if not (task.encoded and task.shared) or target.other is None:
        return task
    y, weights, raw = task.y.copy(), task.weights.copy(), task.encoded.raw
    chosen = np.flatnonzero(suspects(task.examples, task.rows[:size], y[:size], raw, task.shared))
    y[chosen], weights[chosen] = target.other, SUSPECT_WEIGHT
    if len(chosen) and not expects_other(target):
        # With no features there are no rules to teach, so the trial is quick.
        trial = Guided().fit(
            np.zeros((size, 1)),
            y[:size],
            vectors=task.encoded.vectors,
            weights=weights[:size],
            trusted=task.trusted[:size],
        )
        y[chosen] = sense_of_group(trial.transduction_, target.other, raw, task.shared)
        if y[chosen[0]] != target.other:
            task = replace(task, seedless=task.rows[:size][trial.transduction_ == target.other])
    return replace(task, y=y, weights=weights)
