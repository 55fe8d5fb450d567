"""Decide a batch of occurrences: all by the rules, and then some by the encoder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.prediction import Labels
from wsd_boot.model import evidence
from wsd_boot.model.engines import Matches, Observed, Verdicts, Weighed, by_encoder, by_rules
from wsd_boot.model.profiles import shapes_of
from wsd_boot.model.shared import Shared
from wsd_boot.model.words import WordModel
from wsd_boot.records import Answer
from wsd_boot.settings import Engine
from wsd_boot.text.contexts import Contexts
from wsd_boot.text.features import TEMPLATES, Template
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.text.tokens import Strings

FAMILIAR = 0.9
"""The cascade asks the encoder when a context's words fit the rules' sense with a lower chance."""
LEAST_CONFIDENCE = 0.8
"""And whatever the word's own threshold, when their answer is less sure than this."""
ENCODED_AT_ONCE = 2048
DIGITS = 4


class _Group(NamedTuple):
    """One word's rows, in a batch that is sorted by word."""

    word: WordModel
    rows: slice
    seen: Observed


class Decisions:
    """`answers` is in the order of the contexts, with None where a pipeline finds another tag."""

    def __init__(
        self,
        read: Contexts,
        words: Mapping[str, WordModel],
        shared: Shared | None,
        window: int,
        closed: bool,
    ) -> None:
        numbers = Strings().ids(read.spans.words)
        self._order = np.argsort(numbers, kind="stable")
        self._read, self._shared, self._closed = read.take(self._order), shared, closed
        bounds = np.flatnonzero(np.diff(numbers[self._order], prepend=-1, append=-1)).tolist()
        self._groups = []
        tokens = np.count_nonzero(np.hstack([self._read.left, self._read.right]), axis=1)
        for first, last in pairwise(bounds):
            word, rows = words[self._read.spans.words[first]], slice(first, last)
            shapes = shapes_of(self._read, rows, word.compiled) if word.profiles else None
            seen = Observed(word.compiled.fired(self._read, rows, window), shapes, tokens[rows])
            self._groups.append(_Group(word, rows, seen))
        self._answers: list[Answer | None] = []
        self._unsure = np.zeros(len(numbers), bool)
        self._ask_rules()

    @property
    def answers(self) -> list[Answer | None]:
        return list(map(self._answers.__getitem__, np.argsort(self._order).tolist()))

    def _ask_rules(self) -> None:
        read, shared = self._read, self._shared
        self._cells = cells = read.cells(
            [g.word.compiled.cells(read, g.rows, g.seen.seeds) for g in self._groups]
        )
        keys, is_lemma = read.keys(cells), cells.template == TEMPLATES.index(Template.NEARBY)
        vectors = (
            np.where(is_lemma, shared.rows(read.ids)[cells.first], -1) if shared else cells.row
        )
        self._weighed: list[Weighed] = []
        for word, rows, seen in self._groups:
            own = slice(*cells.row.searchsorted([rows.start, rows.stop]))
            matches = Matches(
                cells.row[own] - rows.start, word.rules.find(keys[own]), is_lemma[own], vectors[own]
            )
            self._weighed.append(by_rules(word, shared, matches, seen, self._closed))
        decided = [weighed.verdicts for weighed in self._weighed]
        support = np.concatenate([support(verdicts.senses) for verdicts, support in self._weighed])
        reasons = evidence.strongest_rules(read, cells, support)
        for (word, rows, seen), verdicts in zip(self._groups, decided, strict=True):
            said = reasons[rows]
            evidence.add_reasons(said, word, verdicts, seen)
            for row in np.flatnonzero(np.fromiter(map(len, said), int) == 0):
                # The prior alone chooses a sense, but is no ground for confidence.
                said[row], chance = [evidence.NO_RULE], 1 / max(len(word.senses), 2)
                verdicts.confidences[row] = min(verdicts.confidences[row], chance)
            self._unsure[rows] = (
                (verdicts.margin < word.threshold)
                | (verdicts.fit < FAMILIAR)
                | (verdicts.confidences < LEAST_CONFIDENCE)
                | (verdicts.senses != verdicts.nearest)
                | word.has_no_rival
            )
            answers: list[Answer | None] = list(_answers(word, verdicts, seen, said, "rules"))
            if word.compiled.target.pos and read.pos[rows.start]:
                answers = [
                    a if word.compiled.accepts(t) else None
                    for a, t in zip(answers, read.pos[rows], strict=True)
                ]
            self._answers += answers

    def ask_encoder(
        self, engine: Engine, encode: Callable[[Sequence[Occurrence]], Vectors]
    ) -> None:
        wanted = self._unsure | (engine == "encoder")
        asked = np.array([row for row in np.flatnonzero(wanted) if self._answers[row]], np.intp)
        senses, decided = np.zeros(len(wanted), np.intp), []
        for first in range(0, len(asked), ENCODED_AT_ONCE):
            some = asked[first : first + ENCODED_AT_ONCE]
            encoded = encode(self._read.spans.take(some).occurrences())
            for word, own_rows, all_seen in self._groups:
                own = slice(*some.searchsorted([own_rows.start, own_rows.stop]))
                if own.start < own.stop:
                    rows, seen = some[own], all_seen.take(some[own] - own_rows.start)
                    verdicts = by_encoder(word, self._shared, encoded[own], seen, self._closed)
                    likeness = evidence.likeness(word, encoded[own], verdicts.senses)
                    senses[rows] = verdicts.senses
                    decided.append((word, rows, seen, verdicts, likeness))
        supporting = self._words_for(senses, asked) if decided else []
        for word, rows, seen, verdicts, said in decided:
            if not word.sample.lines:
                said = [
                    supporting[row][: evidence.SHOWN - 1] + like
                    for like, row in zip(said, rows, strict=True)
                ]
            evidence.add_reasons(said, word, verdicts, seen)
            for row, answer in zip(
                rows, _answers(word, verdicts, seen, said, "encoder"), strict=True
            ):
                self._answers[row] = answer

    def _words_for(self, senses: Labels, rows: Labels) -> list[list[str]]:
        """What the rules find in these rows' contexts for the senses that the encoder chose."""
        parts = zip(self._groups, self._weighed, strict=True)
        support = np.concatenate([weighed.support(senses[group.rows]) for group, weighed in parts])
        return evidence.strongest_rules(
            self._read, self._cells, support * np.isin(self._cells.row, rows)
        )


def _answers(
    word: WordModel, verdicts: Verdicts, seen: Observed, said: list[list[str]], engine: str
) -> Iterator[Answer]:
    senses = map(word.senses.__getitem__, verdicts.senses.tolist())
    confidences = verdicts.confidences
    if word.head and word.head.reliability is not None:
        # An answer that one of its own seeds backs does not rest on the bootstrap.
        seeded = ((seen.seeds > 0) & (word.seed_senses == verdicts.senses[:, None])).any(axis=1)
        confidences = confidences * np.where(seeded, 1, word.head.reliability[verdicts.senses])
    return map(
        Answer,
        senses,
        confidences.round(DIGITS).tolist(),
        said,
        repeat(engine),
        verdicts.fit.tolist(),
    )
