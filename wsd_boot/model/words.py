"""What a model holds for one word."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.learners.prediction import Floats, Labels, softmax
from wsd_boot.model.parts import Part
from wsd_boot.model.profiles import Profiles
from wsd_boot.model.rules import Rules
from wsd_boot.seeds.patterns import Compiled
from wsd_boot.text.features import Template

SIMILAR = 2
TYPICAL_WORDS, SEARCHED_RULES = 3, 1000
Line = tuple[str, str, str]
"""Left context, target and right context."""


@dataclass(frozen=True)
class Head(Part):
    """From a contextual vector to the senses, and to the sample's few dimensions."""

    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    centre: NDArray[np.float32]
    axes: NDArray[np.floating]
    reliability: Floats | None = None
    """For each sense, how far a bootstrap from so few first labels can be believed."""

    def predict(self, vectors: NDArray[np.float32]) -> Floats:
        return softmax(vectors.astype(np.float64) @ self.weights + self.bias)

    def project(self, vectors: NDArray[np.float32]) -> Floats:
        return (vectors - self.centre).astype(np.float64) @ self.axes


@dataclass(frozen=True)
class Sample(Part):
    """Some of the training occurrences, as they were labelled at the end."""

    lines: tuple[Line, ...]
    """Empty when the model keeps no text."""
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
class TrainingLog:
    occurrences: int
    seeded: tuple[int, ...]
    labelled: tuple[int, ...]
    """For each sense, as `seeded` is."""
    history: tuple[tuple[int, float | None, float | None, int, int], ...]
    """The round's number, H, K, and how many examples were labelled and changed."""
    stopped: str
    seeds: tuple[tuple[int, int], ...] = ()
    """For each seed, its hits and how many of them ended with another sense. Format 1 lacks these."""


@dataclass(frozen=True)
class WordModel:
    compiled: Compiled
    rules: Rules
    head: Head | None
    sample: Sample
    training: TrainingLog
    threshold: float
    """The cascade asks the encoder when the rules' probability is below this."""
    profiles: Profiles | None = None

    @cached_property
    def has_no_rival(self) -> bool:
        """Whether all the training text had one sense, so that the rules never saw what it is not."""
        return np.count_nonzero(self.rules.prior) == 1

    @cached_property
    def seed_senses(self) -> Labels:
        return np.array([pattern.sense for pattern in self.compiled.patterns], np.intp)

    def seed_weights(self, fired: Labels) -> Floats:
        """Occurrences by seeds: the log odds that each adds to its sense."""
        assert self.rules.seed_odds is not None
        return np.where(fired == 1, self.rules.seed_odds[:, 0], self.rules.seed_odds[:, 1]) * (
            fired > 0
        )

    def seed_odds(self, fired: Labels) -> Floats | None:
        """The same, summed for each sense."""
        if self.rules.seed_odds is None:
            return None
        return self.seed_weights(fired) @ np.eye(len(self.senses))[self.seed_senses]

    @property
    def parts(self) -> dict[str, Part]:
        parts = {
            "rules": self.rules,
            "head": self.head,
            "sample": self.sample,
            "profiles": self.profiles,
        }
        return {name: part for name, part in parts.items() if part}

    @cached_property
    def senses(self) -> tuple[str, ...]:
        return tuple(self.compiled.target.sense_names)

    @cached_property
    def typical_words(self) -> list[list[str]]:
        """For each sense, the lemmas that its contexts most often have and the others' seldom do."""
        order, senses = self.rules.ranked()
        if self.has_no_rival:
            order = np.argsort(-self.rules.counts, kind="stable")
            senses = np.full(len(order), self.rules.prior.argmax())
        words: list[list[str]] = [[] for _ in self.senses]
        for rule in order[:SEARCHED_RULES].tolist():
            template, lemma, _ = self.rules.features[rule]
            if (
                template is Template.NEARBY
                and lemma.isalpha()
                and lemma not in self.compiled.forms.forms
            ):
                words[senses[rule]].append(lemma)
        return [some[:TYPICAL_WORDS] for some in words]

    def summary(self, top: int = 4) -> list[SenseSummary]:
        word, log, (order, senses) = self.compiled.target.word, self.training, self.rules.ranked()
        rows = []
        for number, counts in enumerate(zip(log.seeded, log.labelled, strict=True)):
            best = (
                self.rules.features[f].describe(word)
                for f in order[senses[order] == number][: 3 * top]
            )
            shown = list(dict.fromkeys(best))[:top]
            rows.append(SenseSummary(word, self.senses[number], log.occurrences, *counts, shown))
        return rows
