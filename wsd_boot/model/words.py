"""What a model holds for one word."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.features import describe
from wsd_boot.learners.prediction import Floats, Labels, softmax
from wsd_boot.model.rules import Rules
from wsd_boot.seeds.patterns import Compiled

SIMILAR = 2


@dataclass(frozen=True)
class Head:
    """From a contextual vector to the senses, and to the sample's few dimensions."""

    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    centre: NDArray[np.float32]
    axes: NDArray[np.float32]

    def predict(self, vectors: NDArray[np.float32]) -> Floats:
        return softmax(vectors.astype(np.float64) @ self.weights + self.bias)

    def project(self, vectors: NDArray[np.float32]) -> Floats:
        return (vectors - self.centre).astype(np.float64) @ self.axes


@dataclass(frozen=True)
class Sample:
    """Some of the training occurrences, as they were labelled at the end."""

    lines: list[tuple[str, str, str]]
    """Left context, target and right context. Empty when the model keeps no text."""
    senses: NDArray[np.int32]
    confidences: NDArray[np.float32]
    rounds: NDArray[np.int32]
    points: NDArray[np.float16]

    def most_similar(self, points: Floats, senses: Labels) -> list[list[str]]:
        """For each point, the nearest lines that have its sense."""
        own = self.points.astype(np.float64)
        cosines = points @ own.T / (np.linalg.norm(own, axis=1) + 1e-9)
        cosines[senses[:, None] != self.senses] = -np.inf
        nearest = np.argsort(-cosines, axis=1, kind="stable")[:, :SIMILAR]
        return [
            [_excerpt(*self.lines[i]) for i in row if np.isfinite(cosines[number, i])]
            for number, row in enumerate(nearest)
        ]


def _excerpt(left: str, target: str, right: str) -> str:
    return f"{' '.join(left.split(' ')[-6:])}{target}{' '.join(right.split(' ')[:6])}".strip()


class SenseSummary(NamedTuple):
    word: str
    sense: str
    occurrences: int
    """Of the word, in the corpus."""
    seeded: int
    labelled: int
    top_rules: list[str]


@dataclass(frozen=True)
class WordModel:
    compiled: Compiled
    rules: Rules
    head: Head | None
    sample: Sample
    training: dict[str, Any]
    """occurrences, seeded and labelled for each sense, history and stopped."""

    @property
    def senses(self) -> list[str]:
        return [sense.name for sense in self.compiled.target.senses]

    def summary(self, top: int = 4) -> list[SenseSummary]:
        word, rules = self.compiled.target.word, self.rules
        order, senses = rules.ranked()
        rows = []
        for number, sense in enumerate(self.senses):
            best = [
                describe(rules.names[f], word) for f in order[senses[order] == number][: 3 * top]
            ]
            seeded, labelled = (self.training[key][number] for key in ("seeded", "labelled"))
            shown = list(dict.fromkeys(best))[:top]
            rows.append(
                SenseSummary(word, sense, self.training["occurrences"], seeded, labelled, shown)
            )
        return rows
