"""A learner's input for one word: the matrix, the first labels, and a sample's contextual vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wsd_boot.encoding.static import script_of, word_vectors
from wsd_boot.learners.base import Learner
from wsd_boot.learners.prediction import Floats, Labels
from wsd_boot.model.dictionary import Link
from wsd_boot.model.scorer import Scorer, Weights, weights_for
from wsd_boot.model.shared import Shared
from wsd_boot.settings import Settings
from wsd_boot.training import sampling
from wsd_boot.training.examples import Examples
from wsd_boot.training.first_chances import EncodedSample, first_labels

L = TypeVar("L", bound=Learner)


@dataclass(frozen=True)
class Task:
    """The examples in an order that puts a sample of them first.

    The fields from `sample` on are for a learner that uses an encoder.
    """

    examples: Examples
    rows: Labels
    sampled: int
    y: Labels
    weights: Floats
    trusted: NDArray[np.bool_]
    sample: EncodedSample | None = None
    scorer: Scorer | None = None
    link: Link | None = None
    first_chances: Floats | None = None

    @property
    def shared(self) -> Shared | None:
        return self.sample.shared if self.sample else None

    def with_first_labels(self, weights: Weights) -> "Task":
        """Return the task with the scorer's labels for the sample, in place of the seeds' own."""
        assert self.sample
        link, size = self.sample.link(weights.linker), self.sampled
        chances, is_labelled = (
            weights.scorer.chances(self.sample.measures(link)),
            self.trusted[:size],
        )
        chances[is_labelled] = np.eye(chances.shape[1])[self.y[:size][is_labelled]]
        labels = np.where(is_labelled, self.y[:size], first_labels(chances))
        return replace(
            self,
            y=np.r_[labels, self.y[size:]],
            weights=np.r_[chances.max(axis=1), self.weights[size:]],
            scorer=weights.scorer,
            link=link,
            first_chances=chances,
        )

    def fit(self, learner: L, on_round: Callable[[Labels], None] | None = None) -> L:
        """Fit the learner, and return it."""
        examples = self.examples
        # Each labelled example is a document of its own.
        names = [repr(o.doc) for o in examples.occurrences[: examples.from_corpus]]
        names += [f"example {row}" for row in range(len(names), len(self.rows))]
        return learner.fit(
            examples.X[self.rows],
            self.y,
            documents=np.array(names, object)[self.rows],
            adjacent=[feature.is_adjacent for feature in examples.features],
            vectors=self.sample.encoded.vectors if self.sample else None,
            word_vectors=examples.static(self.rows, self.shared) if self.shared else None,
            weights=self.weights,
            trusted=self.trusted,
            on_round=on_round,
        )


def seeded_task(examples: Examples, settings: Settings, shared: Shared | None = None) -> Task:
    """Draw the sample, and give each example the label of its seeds."""
    labels, trusted = examples.labels, examples.trusted
    order = sampling.shuffled(examples.occurrences)
    # Of equal contexts the last stands for all, and labelled examples that disagree are all kept.
    order = np.concatenate([order, np.setdiff1d(np.flatnonzero(trusted), order)])
    sample = sampling.choose(order, labels, trusted, settings.max_encoded)
    rows = np.concatenate([sample, np.setdiff1d(np.arange(len(labels)), sample)])
    task = Task(examples, rows, len(sample), labels[rows], examples.weights[rows], trusted[rows])
    if not settings.encoder:
        return task
    shared = shared or Shared(*word_vectors(settings, script_of([examples.word])))
    return replace(task, sample=EncodedSample(examples, sample, settings, shared))


def make_task(examples: Examples, settings: Settings, shared: Shared | None = None) -> Task:
    """Return the task that training gives to the learner of these settings."""
    task = seeded_task(examples, settings, shared)
    return task.with_first_labels(weights_for(examples.word, settings)) if task.sample else task
