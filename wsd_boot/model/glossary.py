"""Decide words by their definitions alone. Each answer depends only on its own context."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from wsd_boot.encoding import sentences
from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.prediction import Floats, best, log, softmax
from wsd_boot.model.fitted import fitted_weights
from wsd_boot.records import Answer
from wsd_boot.seeds.patterns import Compiled, seeds_fired
from wsd_boot.seeds.targets import Sense
from wsd_boot.settings import Settings
from wsd_boot.text.occurrences import Occurrence

PRIOR = 0.5
"""The log odds, before its context is seen, that a use has a listed sense and is not `other`."""
SEED_ODDS = 3.0
QUOTED = 80
"""Characters of a definition in the evidence."""


def weights_name(word: str, language: str) -> str:
    """Cosines have another scale in each sentence encoder, and with an acronym's vector left out."""
    kind = "acronym" if sentences.is_acronym(word) else "word"
    return f"defined {kind}, {'English' if language == 'en' else 'multilingual'}"


def _described(sense: Sense) -> str:
    return " ".join(
        [sense.definition or "", *(text.replace("*", "") for text in sense.examples[:2])]
    )


class Glossary:
    """A word's definitions are encoded when it is first met, so unused entries cost nothing."""

    def __init__(self, entries: Mapping[str, Compiled], settings: Settings) -> None:
        self._entries, self._settings = entries, settings
        self._definitions: dict[str, Vectors] = {}

    def decide(self, occurrences: Sequence[Occurrence], closed: bool, cached: bool) -> list[Answer]:
        rows_of = defaultdict(list)
        answers: dict[int, Answer] = {}
        for row, occurrence in enumerate(occurrences):
            rows_of[occurrence.word].append(row)
        self._encode_definitions([word for word in rows_of if word not in self._definitions])
        uses = sentences.of_uses(occurrences, self._settings.language, cached)
        for word, rows in rows_of.items():
            own = self._answers(
                self._entries[word], [occurrences[r] for r in rows], uses[rows], closed
            )
            answers.update(zip(rows, own, strict=True))
        return [answers[row] for row in range(len(occurrences))]

    def _encode_definitions(self, words: list[str]) -> None:
        texts = [
            [(w, _described(sense)) for sense in self._entries[w].target.senses] for w in words
        ]
        if texts:
            encoded = sentences.of_definitions(
                [t for some in texts for t in some], self._settings.language, cached=False
            )
            parts = np.split(encoded, np.cumsum(list(map(len, texts)))[:-1])
            self._definitions.update(zip(words, parts, strict=True))

    def _scores(self, entry: Compiled, uses: Vectors) -> Floats:
        """Each sense's log odds against fitting no definition."""
        word, other = entry.target.word, entry.target.other
        choosing, slope, bias = fitted_weights()[weights_name(word, self._settings.language)]
        cosines = uses.astype(float) @ self._definitions[word].T
        defined = np.array([bool(sense.definition) for sense in entry.target.senses])
        fit = slope * cosines[:, defined].max(axis=1, keepdims=True) + bias + PRIOR
        scores = log(softmax(np.where(defined, choosing * cosines, -np.inf))) + fit
        if other is not None:  # It is never limited to its definition.
            scores[:, other] = np.logaddexp(scores[:, other], 0)
        return scores

    def _answers(
        self, entry: Compiled, occurrences: list[Occurrence], uses: Vectors, closed: bool
    ) -> list[Answer]:
        senses, other, scores = entry.target.senses, entry.target.other, self._scores(entry, uses)
        fired = seeds_fired(entry, occurrences, self._settings)
        for row, patterns in enumerate(fired):
            scores[row, [pattern.sense for pattern in patterns]] += SEED_ODDS
        if closed and other is not None:
            scores[:, other] = -np.inf
        answers = []
        for number, confidence, patterns in zip(*best(softmax(scores)), fired, strict=True):
            evidence = [
                f"'{pattern.text}' nearby" for pattern in patterns if pattern.sense == number
            ]
            definition = senses[number].definition or ""
            quoted = definition[:QUOTED] + "..." * (len(definition) > QUOTED)
            evidence.append(
                "unlike every listed definition"
                if number == other
                else f'like the definition "{quoted}"'
            )
            answers.append(
                Answer(senses[number].name, round(float(confidence), 4), evidence, "glossary")
            )
        return answers
