"""How an answer is made.

1. The rules' measures of every occurrence go to the scorer, which gives each sense a chance.
2. Where the best chance is below the word's threshold, the occurrence is encoded. The encoder's
   measures, the dictionary's among them, then go to the same scorer.
3. The sense with the best chance is the answer, and that chance is its confidence.

A word that one of Abney's variants learned has no scorer. Its chances are the learner's own π.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.prediction import TINY, Floats, Labels, best, normalised
from wsd_boot.model import evidence, measures
from wsd_boot.model.matching import Matches, match_rules
from wsd_boot.model.shared import Shared
from wsd_boot.model.words import WordModel
from wsd_boot.records import Answer
from wsd_boot.seeds.targets import Target
from wsd_boot.settings import Engine
from wsd_boot.text.contexts import Contexts
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.text.tokens import Strings

ENCODED_AT_ONCE = 2048
DIGITS = 4


def choose(chances: Floats, target: Target, closed: bool) -> tuple[Labels, Floats]:
    """Return each occurrence's likeliest sense and its chance. `closed` rules out `other`."""
    if closed and target.other is not None:
        chances = normalised((chances + TINY) * (np.arange(chances.shape[1]) != target.other))
    return best(chances)


def as_answers(
    target: Target, senses: Labels, confidences: Floats, reasons: list[list[str]], engine: str
) -> Iterator[Answer]:
    """Put each occurrence's sense, confidence and evidence together."""
    names = map(target.sense_names.__getitem__, senses.tolist())
    return map(Answer, names, confidences.round(DIGITS).tolist(), reasons, repeat(engine))


class _Group(NamedTuple):
    """One word's rows, in a batch that is sorted by word."""

    word: WordModel
    rows: slice
    matches: Matches


class Decisions:
    """The answers for a batch of contexts. The rules answer at once, and the encoder if asked."""

    def __init__(
        self,
        contexts: Contexts,
        words: Mapping[str, WordModel],
        shared: Shared | None,
        window: int,
        closed: bool,
    ) -> None:
        numbers = Strings().ids(contexts.spans.words)
        self._order = np.argsort(numbers, kind="stable")
        self._contexts, self._shared, self._closed = contexts.take(self._order), shared, closed
        bounds = np.flatnonzero(np.diff(numbers[self._order], prepend=-1, append=-1)).tolist()
        ranges = [(words[self._contexts.spans.words[a]], slice(a, b)) for a, b in pairwise(bounds)]
        self._cells, matches = match_rules(self._contexts, ranges, shared, window)
        self._groups = [_Group(*own, found) for own, found in zip(ranges, matches, strict=True)]
        self._answers: list[Answer | None] = []
        self._senses, self._unsure = np.zeros(len(numbers), np.intp), np.zeros(len(numbers), bool)
        self._ask_rules()

    @property
    def answers(self) -> list[Answer | None]:
        """In the order of the contexts, with None for an occurrence that is passed over."""
        return list(map(self._answers.__getitem__, np.argsort(self._order).tolist()))

    def _ask_rules(self) -> None:
        confidences = np.zeros(len(self._senses))
        for word, rows, (surface, _) in self._groups:
            chances = (
                word.scorer.chances(measures.by_rules(word, surface))
                if word.scorer
                else surface.rules
            )
            self._senses[rows], confidences[rows] = choose(chances, word.target, self._closed)
        context_words = self._supporting_words(np.ones(len(confidences), bool))
        for word, rows, (surface, _) in self._groups:
            senses, own = self._senses[rows], confidences[rows]
            reasons = evidence.of_rules(word, surface, senses, context_words[rows])
            for row in np.flatnonzero(np.fromiter(map(len, reasons), int) == 0):
                # The prior alone chooses a sense, but is no ground for confidence.
                reasons[row], own[row] = (
                    [evidence.NO_RULE],
                    min(own[row], 1 / max(len(word.senses), 2)),
                )
            self._unsure[rows] = own < word.threshold
            answers: list[Answer | None] = list(
                as_answers(word.target, senses, own, reasons, "rules")
            )
            if word.target.pos and self._contexts.pos[rows.start]:
                accepted = map(word.compiled.accepts, self._contexts.pos[rows])
                answers = [a if keep else None for a, keep in zip(answers, accepted, strict=True)]
            self._answers += answers

    def ask_encoder(
        self, engine: Engine, encode: Callable[[Sequence[Occurrence]], Vectors]
    ) -> None:
        """Answer again where the rules are unsure, or with the engine "encoder" everywhere."""
        is_asked = (self._unsure | (engine == "encoder")) & np.array(list(map(bool, self._answers)))
        asked, decided = np.flatnonzero(is_asked), []
        for first in range(0, len(asked), ENCODED_AT_ONCE):
            batch = asked[first : first + ENCODED_AT_ONCE]
            occurrences = self._contexts.spans.take(batch).occurrences()
            vectors = encode(occurrences)
            for group in self._groups:
                own = slice(*batch.searchsorted([group.rows.start, group.rows.stop]))
                if len(rows := batch[own]):
                    decided += self._by_encoder(group, rows, occurrences[own], vectors[own])
        context_words = self._supporting_words(is_asked) if decided else []
        for row, answer in decided:
            reasons = evidence.with_words(answer.evidence, context_words[row])
            self._answers[row] = answer._replace(evidence=reasons)

    def _by_encoder(
        self, group: _Group, rows: Labels, occurrences: list[Occurrence], vectors: Vectors
    ) -> list[tuple[int, Answer]]:
        word, surface = group.word, group.matches.surface.take(rows - group.rows.start)
        assert word.scorer
        view = measures.view_for(word.target, word.descriptions, occurrences, vectors)
        measured = measures.by_encoder(word, self._shared, surface, occurrences, vectors, view)
        senses, confidences = choose(word.scorer.chances(measured), word.target, self._closed)
        self._senses[rows] = senses
        reasons = evidence.of_encoder(word, measured, senses, occurrences, surface, vectors, view)
        answers = as_answers(word.target, senses, confidences, reasons, "encoder")
        return list(zip(rows.tolist(), answers, strict=True))

    def _supporting_words(self, wanted: np.ndarray) -> list[list[str]]:
        """Describe the features that most support the current sense of each wanted row."""
        support = np.concatenate([g.matches.support(self._senses[g.rows]) for g in self._groups])
        return evidence.strongest_rules(
            self._contexts, self._cells, support * wanted[self._cells.row]
        )
