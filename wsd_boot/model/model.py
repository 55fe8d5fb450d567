"""A trained model, and its three engines."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from wsd_boot.encoding import vectors
from wsd_boot.encoding.encoder import Probe
from wsd_boot.errors import EncoderError, InputError
from wsd_boot.learners.prediction import best
from wsd_boot.model import folders, storage
from wsd_boot.model.words import SenseSummary, WordModel
from wsd_boot.records import Answer
from wsd_boot.seeds.patterns import Compiled, finder_for
from wsd_boot.settings import Engine, Settings
from wsd_boot.text.contexts import contexts
from wsd_boot.text.features import Context, Feature, Template
from wsd_boot.text.occurrences import Finder, Occurrence

RULES_SURE = 0.97
"""The cascade asks the encoder when the rules' confidence is below this."""
AT_ONCE = 2048
NEAR = Template.NEARBY, Template.SEED, Template.SEED_NEXT


@dataclass(frozen=True, repr=False, eq=False)
class TrainedModel:
    """All of a model but `tag`, which `wsd_boot.Model` adds since it needs the rest of the package."""

    settings: Settings
    words: Mapping[str, WordModel]
    problems: tuple[str, ...] = ()
    probe: Probe | None = None
    """How the encoder behaved in training. Format 1 did not record that."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", MappingProxyType(dict(self.words)))

    def __repr__(self) -> str:
        return f"<wsd_boot {self.settings.learner} model of {', '.join(self.words)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_files, (self.to_files(),)

    @property
    def contents(self) -> storage.Contents:
        return self.settings, self.words, self.problems, self.probe

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model's folder, which appears whole or not at all.

        Args:
            path: A new or empty folder.
            force: Replace a model that is there. A folder that is not a model is never replaced.
        """
        folders.write_folder(Path(path), self.to_files(), force)

    def to_files(self) -> dict[str, bytes]:
        return storage.pack(self.contents)

    @classmethod
    def from_files(cls, files: dict[str, bytes], name: str = "The model") -> Self:
        return cls(*storage.unpack(files, name))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_files(folders.read_folder(Path(path)), str(path))

    @classmethod
    def open(cls, model: "ModelSource") -> "TrainedModel | None":
        """Load the model if it is a path."""
        return model if model is None or isinstance(model, TrainedModel) else cls.load(model)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that the model holds."""
        return hashlib.sha256(self.to_files()[folders.MANIFEST]).hexdigest()[:16]

    def summary(self) -> list[SenseSummary]:
        """A row for each sense: how many occurrences were seeded and labelled, and its top rules."""
        return [row for word in self.words.values() for row in word.summary()]

    @property
    def targets(self) -> dict[str, Compiled]:
        return {name: word.compiled for name, word in self.words.items()}

    @cached_property
    def finder(self) -> Finder:
        return finder_for(self.targets, self.settings.language)

    def check_engine(self, engine: Engine) -> None:
        if engine == "encoder" and not self.settings.encoder:
            raise InputError(
                f"This model was trained by {self.settings.learner}, without an encoder. "
                "Use --engine rules, or train it again with --learner guided."
            )

    def decide(
        self, occurrences: Sequence[Occurrence], engine: Engine = "cascade", cached: bool = False
    ) -> list[Answer | None]:
        """An answer for each occurrence; None where a pipeline finds another part of speech."""
        self.check_engine(engine)
        answers: list[Answer | None] = [None] * len(occurrences)
        for word, rows in self._by_word(occurrences):
            for row, answer in zip(
                rows, self._by_rules(word, [occurrences[r] for r in rows]), strict=True
            ):
                answers[row] = answer
        if engine == "rules" or not self.settings.encoder:
            return answers
        sure = RULES_SURE if engine == "cascade" else np.inf
        unsure = [row for row, answer in enumerate(answers) if answer and answer.confidence < sure]
        for first in range(0, len(unsure), AT_ONCE):
            some = [occurrences[row] for row in unsure[first : first + AT_ONCE]]
            encoded = self.encode(some, cached)
            for word, rows in self._by_word(some):
                for row, answer in zip(rows, _by_encoder(word, encoded[rows]), strict=True):
                    answers[unsure[first + row]] = answer
        return answers

    def encode(self, occurrences: Sequence[Occurrence], cached: bool = False) -> vectors.Vectors:
        """Contextual vectors, from an encoder that still behaves as it did in training."""
        encoder = vectors.encoder_of(self.settings)
        if self.probe and not self.probe.matches(encoder.probe(self.settings.layers)):
            raise EncoderError(
                f"The encoder {encoder.name!r} no longer behaves as it did when the model was "
                "trained. Restore its files, train again, or tag with --engine rules."
            )
        return vectors.encode(occurrences, self.settings, cached)

    def _by_word(self, occurrences: Sequence[Occurrence]) -> Iterator[tuple[WordModel, list[int]]]:
        groups = defaultdict(list)
        for row, occurrence in enumerate(occurrences):
            groups[occurrence.word].append(row)
        for name, group in groups.items():
            for first in range(0, len(group), AT_ONCE):
                yield self.words[name], group[first : first + AT_ONCE]

    def _by_rules(self, word: WordModel, occurrences: list[Occurrence]) -> Iterator[Answer | None]:
        settings, compiled, names = self.settings, word.compiled, word.senses
        read = list(contexts(occurrences, settings))
        rows = [compiled.features(c, compiled.fired(c, settings.window)) for c in read]
        pi, reasons = word.rules.apply(rows)
        senses, top = best(pi)
        for context, sense, confidence, why in zip(
            read, senses.tolist(), top.round(4).tolist(), reasons, strict=True
        ):
            wanted = not context.pos or compiled.accepts(context)
            yield Answer(names[sense], confidence, _evidence(why, context)) if wanted else None


ModelSource = TrainedModel | str | os.PathLike[str] | None


def _evidence(features: list[Feature], context: Context) -> list[str]:
    told: dict[str, str] = {}
    for feature in map(context.as_written, features):
        # A seed and its lemma are two rules, but one reason.
        reason = feature.describe(context.form)
        told.setdefault(feature.first if feature.template in NEAR else reason, reason)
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
