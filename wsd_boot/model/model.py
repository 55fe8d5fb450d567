"""A trained model, and its three engines."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from wsd_boot.contexts import Context, contexts
from wsd_boot.encoding import vectors
from wsd_boot.encoding.encoder import Probe
from wsd_boot.errors import EncoderError, InputError, did_you_mean
from wsd_boot.features import describe, features
from wsd_boot.language import get_language
from wsd_boot.learners.prediction import best
from wsd_boot.model import storage
from wsd_boot.model.words import SenseSummary, WordModel
from wsd_boot.occurrences import Finder, Occurrence
from wsd_boot.records import Answer, Record
from wsd_boot.seeds.patterns import Compiled, finder_for
from wsd_boot.settings import Settings

ENGINES = ("cascade", "rules", "encoder")
RULES_SURE = 0.97
"""The cascade asks the encoder when the rules' confidence is below this."""
AT_ONCE = 2048


@dataclass(repr=False)
class Model:
    """The senses of some words, as `train` learned them."""

    settings: Settings
    words: dict[str, WordModel]
    problems: list[str]
    """What training reported about the seeds."""
    probe: Probe | None = None
    """How the encoder behaved in training. Format 1 did not record that."""

    def __repr__(self) -> str:
        return f"<wsd_boot {self.settings.learner} model of {', '.join(self.words)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_files, (self.to_files(),)

    def tag(self, text: Any, **options: Any) -> list[Record]:
        """The records for a text, or for any corpus that `train` takes; see `wsd_boot.tag`."""
        from wsd_boot import api

        return api.tag(text, model=self, **options)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the folder atomically. An existing model is replaced only with `force`."""
        storage.write_folder(Path(path), self.to_files(), force)

    def to_files(self) -> dict[str, bytes]:
        return storage.pack(self.settings, self.words, self.problems, self.probe)

    @classmethod
    def from_files(cls, files: dict[str, bytes], name: str = "The model") -> Self:
        return cls(*storage.unpack(files, name))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_files(storage.read_folder(Path(path)), str(path))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that the model holds."""
        return hashlib.sha256(self.to_files()[storage.MANIFEST]).hexdigest()[:16]

    def summary(self) -> list[SenseSummary]:
        return [row for word in self.words.values() for row in word.summary()]

    @property
    def targets(self) -> dict[str, Compiled]:
        return {name: word.compiled for name, word in self.words.items()}

    @cached_property
    def finder(self) -> Finder:
        return finder_for(self.targets, self.settings.language)

    def check_engine(self, engine: str) -> None:
        if engine not in ENGINES:
            raise InputError(f"Unknown engine {engine!r}. {did_you_mean(engine, ENGINES)}")
        if engine == "encoder" and not self.settings.encoder:
            raise InputError(
                f"This model was trained by {self.settings.learner}, without an encoder. "
                "Use --engine rules, or train it again with --learner guided."
            )

    def decide(
        self, found: Sequence[Occurrence], engine: str = "cascade", cached: bool = False
    ) -> list[Answer | None]:
        """An answer for each occurrence; None where a pipeline finds another part of speech."""
        self.check_engine(engine)
        answers: list[Answer | None] = [None] * len(found)
        for word, rows in self._by_word(found):
            for row, answer in zip(
                rows, self._by_rules(word, [found[r] for r in rows]), strict=True
            ):
                answers[row] = answer
        if engine == "rules" or not self.settings.encoder:
            return answers
        sure = RULES_SURE if engine == "cascade" else np.inf
        unsure = [row for row, answer in enumerate(answers) if answer and answer.confidence < sure]
        for first in range(0, len(unsure), AT_ONCE):
            some = [found[row] for row in unsure[first : first + AT_ONCE]]
            encoded = self.encode(some, cached)
            for word, rows in self._by_word(some):
                for row, answer in zip(rows, _by_encoder(word, encoded[rows]), strict=True):
                    answers[unsure[first + row]] = answer
        return answers

    def encode(self, found: Sequence[Occurrence], cached: bool = False) -> vectors.Vectors:
        """Contextual vectors, from an encoder that still behaves as it did in training."""
        encoder = vectors.encoder_of(self.settings)
        if self.probe and not self.probe.matches(encoder.probe(self.settings.layers)):
            raise EncoderError(
                f"The encoder {encoder.name!r} no longer behaves as it did when the model was "
                "trained. Restore its files, train again, or tag with --engine rules."
            )
        return vectors.encode(found, self.settings, cached)

    def _by_word(self, found: Sequence[Occurrence]) -> Iterator[tuple[WordModel, list[int]]]:
        groups = defaultdict(list)
        for row, item in enumerate(found):
            groups[item.word].append(row)
        for name, group in groups.items():
            for first in range(0, len(group), AT_ONCE):
                yield self.words[name], group[first : first + AT_ONCE]

    def _by_rules(self, word: WordModel, found: list[Occurrence]) -> Iterator[Answer | None]:
        settings, compiled, names = self.settings, word.compiled, word.senses
        read = list(
            contexts(found, get_language(settings.language), settings.width, settings.pipeline)
        )
        pi, reasons = word.rules.apply(
            [features(compiled.target.word, c, compiled.fired(c, settings.window)) for c in read]
        )
        senses, top = best(pi)
        for context, sense, confidence, why in zip(
            read, senses.tolist(), top.round(4).tolist(), reasons, strict=True
        ):
            wanted = not context.pos or compiled.accepts(context)
            yield Answer(names[sense], confidence, _evidence(why, context)) if wanted else None


def _evidence(names: list[str], context: Context) -> list[str]:
    told: dict[str, str] = {}
    for name in names:
        reason = describe(name, context.form, context)
        # A seed and its lemma are two rules, but one reason.
        told.setdefault(reason.rpartition("' n")[0] or reason, reason)
    return list(told.values()) or ["no rule matched; this is the default sense"]


def _by_encoder(word: WordModel, encoded: vectors.Vectors) -> Iterator[Answer]:
    assert word.head
    senses, top = best(word.head.predict(encoded))
    similar: list[list[str]] = [[]] * len(senses)
    if word.sample.lines:
        similar = word.sample.most_similar(word.head.project(encoded), senses)
    for sense, confidence, lines in zip(senses, top.round(4).tolist(), similar, strict=True):
        evidence = [f'like "{line}"' for line in dict.fromkeys(lines)]
        evidence = evidence or ["like this sense's training contexts"]
        yield Answer(word.senses[sense], confidence, evidence, "encoder")
