"""Choose the occurrences whose labels would help most."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wsd_boot.settings import Settings
from wsd_boot.training.examples import Examples
from wsd_boot.training.fitting import make_task
from wsd_boot.training.trainer import learner_for

REFIT_EVERY = 5
SAVED_WIDTH = 160
"""Characters on each side of a saved example: about as much as the encoder reads."""


class Review:
    """Iterate for the rows to ask about, and give each answer to `answer`."""

    def __init__(self, examples: Examples, settings: Settings) -> None:
        self.examples, self.settings, self.task = examples, settings, make_task(examples, settings)
        self._place = {
            row: place for place, row in enumerate(self.task.rows[: self.task.sampled].tolist())
        }
        self._guesses: Any = None

    def answer(self, row: int, sense: int) -> None:
        self.task.y[self._place[row]], self.task.extras["weights"][self._place[row]] = sense, np.inf

    def guess(self, row: int) -> int:
        return int(self._guesses[self._place[row]])

    def answered(self) -> Examples:
        """The examples with the answers so far as labels."""
        labels, weights = self.examples.labels.copy(), self.examples.weights.copy()
        given = np.isinf(self.task.extras["weights"])
        labels[self.task.rows[given]], weights[self.task.rows[given]] = self.task.y[given], np.inf
        return replace(self.examples, labels=labels, weights=weights)

    def __iter__(self) -> Iterator[int]:
        """Each question is the one most like many doubtful occurrences that no earlier one is like."""
        task, size, occurrences = self.task, self.task.sampled, self.examples.occurrences
        rows = task.rows[:size]
        saved = {found.line(SAVED_WIDTH // 2) for found in occurrences[self.examples.from_corpus :]}
        done = np.array([occurrences[row].line(SAVED_WIDTH // 2) in saved for row in rows])
        while not done.all():
            learner: Any = learner_for(self.settings).fit(task.X, task.y, **task.extras)
            pi, points = (
                learner.label_distributions_[:size],
                learner.space_.points.astype(np.float32),
            )
            self._guesses, (second, first) = pi.argmax(axis=1), np.sort(pi, axis=1)[:, -2:].T
            doubt = np.sqrt(1 - (first - second)).astype(np.float32)
            points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
            likeness = (points @ points.T).clip(0)
            for _ in range(min(REFIT_EVERY, (~done).sum())):
                covered = likeness[done].max(axis=0, initial=0)
                place = int(np.where(done, -1, (likeness - covered).clip(0) @ doubt).argmax())
                done[place] = True
                yield int(rows[place])
