"""A trained model as one object, which can be saved, loaded and asked for answers."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from wsd_boot.encoding.checkpoints import SMALL
from wsd_boot.encoding.encoder import Probe, check_encoder_knows
from wsd_boot.encoding.vectors import Vectors, encode_occurrences, encoder_of
from wsd_boot.errors import EncoderError, InputError
from wsd_boot.execution.process import collection_paused
from wsd_boot.model import storage
from wsd_boot.model.answers import Glossary, GlossaryEntry, answer_occurrences, glossary_entries
from wsd_boot.model.parameters import StaticVectors
from wsd_boot.model.rulebook import Rulebook
from wsd_boot.model.words import SenseSummary, WordModel
from wsd_boot.records import Answer
from wsd_boot.seeds.patterns import CompiledTarget, compile_targets, finder_for
from wsd_boot.seeds.reader import SeedSource, read_glossary
from wsd_boot.settings import Engine, Settings
from wsd_boot.text.finder import TargetFinder
from wsd_boot.text.language import get_language
from wsd_boot.text.occurrences import Occurrence, OccurrenceBatch
from wsd_boot.wordnet.bundle import pretrained_encoder


@dataclass(frozen=True, repr=False, eq=False)
class TrainedModel:
    """A read-only model that holds what training learned about some words.

    Users get its subclass `wsd_boot.Model`. That adds `tag`, which needs modules that this one may
    not import.
    """

    settings: Settings
    """The settings that it was trained with."""
    words: Mapping[str, WordModel]
    """The model of each word that was learned from text."""
    problems: tuple[str, ...] = ()
    """The warnings that training gave about the seeds."""
    probe: Probe | None = None
    """A record of the encoder's output in training, which shows whether the encoder has changed.

    It is None if there is no encoder, and in a model of format 1.
    """
    static_vectors: StaticVectors | None = None
    """The static word vectors that all the words of a `guided` model share."""
    glossary: Mapping[str, GlossaryEntry] = field(default_factory=dict)
    """The words that were not learned from text, and are answered from their definitions."""

    def __post_init__(self) -> None:
        """Replace the two mappings with read-only copies."""
        object.__setattr__(self, "words", MappingProxyType(dict(self.words)))
        object.__setattr__(self, "glossary", MappingProxyType(dict(self.glossary)))

    def __repr__(self) -> str:
        return f"<wsd_boot {self.settings.learner} model of {', '.join(self.targets)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the model as its saved files, so that cached values are left behind."""
        return self.from_files, (self.to_files(),)

    def decide(
        self,
        batch: OccurrenceBatch,
        engine: Engine = "cascade",
        closed: bool = False,
        cached: bool = False,
        docs: Sequence[Any] = (),
    ) -> Iterator[Answer | None]:
        """Return an answer for each occurrence. The `answers` module shows how it is made.

        Args:
            batch: A batch of occurrences of the model's targets.
            engine: "rules", "encoder", or "cascade" for the encoder only where the rules are unsure.
            closed: Never answer `other`.
            cached: Keep the encoders' vectors in the cache on disk.
            docs: A spaCy Doc for each of the batch's texts, if the caller has those already.

        Returns:
            The answers, in the batch's order. One is None where a spaCy pipeline finds another part
            of speech than the target's. With the engine "rules", which must work without an
            encoder, the answers for the glossary's words are None too.
        """
        self.check_engine(engine)
        return answer_occurrences(self, batch, engine, closed, cached, docs)

    def was_trained_on(self, occurrence: Occurrence) -> bool:
        """Return whether training was given a label for this occurrence."""
        word = self.words.get(occurrence.word)
        return word is not None and occurrence.fingerprint in word.training.fingerprints

    def check_engine(self, engine: Engine) -> None:
        """Raise an `InputError` if this model lacks the rules or the encoder that `engine` needs."""
        if engine == "rules" and not self.words:
            raise InputError(
                "Definitions are read by an encoder, so there is no engine 'rules'. Leave it out."
            )
        if engine == "encoder" and self.words and not self.settings.encoder:
            raise InputError(
                f"This model was trained by {self.settings.learner}, without an encoder. "
                "Use --engine rules, or train it again with --learner guided."
            )

    def check_encoder(self, name: str | None) -> None:
        """Raise an `InputError` if a user names an encoder that this model was not trained with."""
        own = self.settings.encoder
        if name and name != own and str(Path(name).resolve()) != own:
            raise InputError(
                f"The model was trained with {own or 'no encoder'}, so it cannot use {name}. "
                f"Leave out --encoder, or train it again with --encoder {name}."
            )

    def encode(self, occurrences: Sequence[Occurrence], cached: bool = False) -> Vectors:
        """Return a contextual vector for each occurrence, from the model's encoder.

        Raises:
            EncoderError: The encoder's output has changed since training, so the model's weights
                would not fit its vectors.
        """
        encoder = encoder_of(self.settings)
        if self.probe and not self.probe.matches(encoder.probe(self.settings.layers)):
            raise EncoderError(
                f"The encoder {encoder.name!r} no longer behaves as it did when the model was "
                "trained. Restore its files, train again, or tag with --engine rules."
            )
        return encode_occurrences(occurrences, self.settings, cached)

    @cached_property
    def targets(self) -> dict[str, CompiledTarget]:
        """Every target by its word: the learned ones, and then the glossary's."""
        learned = {name: word.compiled for name, word in self.words.items()}
        return learned | {name: entry.compiled for name, entry in self.glossary.items()}

    @cached_property
    def finder(self) -> TargetFinder:
        """The object that finds the occurrences of this model's targets in text."""
        return finder_for(self.targets, self.settings.language)

    @cached_property
    def rulebook(self) -> Rulebook:
        """The rules of all the learned words, laid out to be applied together."""
        return Rulebook(self.words, self.static_vectors, self.settings)

    @cached_property
    def glossary_answerer(self) -> Glossary:
        """The object that answers for the glossary's words, and keeps their encoded definitions."""
        return Glossary(self.glossary, self.settings)

    def summary(self) -> list[SenseSummary]:
        """Report what training made of each sense.

        Returns:
            A row for each sense of each learned word, with its counts, its top rules and training's
            verdict. `SenseSummary` describes the fields.

        Example:
            >>> seeds = {"arms": {"weapons": ["nuclear"], "limbs": ["neck"]}}
            >>> model = wsd_boot.train("sample:prose", seeds, learner="cautious")
            >>> [(row.word, row.sense) for row in model.summary()]
            [('arms', 'weapons'), ('arms', 'limbs')]
        """
        return [row for word in self.words.values() for row in word.summary()]

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model's folder, which appears whole or not at all.

        Args:
            path: A new or empty folder.
            force: Replace a model that is there. A folder that is not a model is never replaced.

        Example:
            >>> seeds = {"arms": {"weapons": ["nuclear"], "limbs": ["neck"]}}
            >>> wsd_boot.train("sample:prose", seeds, learner="cautious").save("arms-model")
            >>> wsd_boot.load("arms-model")
            <wsd_boot cautious model of arms>
        """
        storage.write_folder(Path(path), self.to_files(), force)

    def to_files(self) -> dict[str, bytes]:
        """Return the content of each file of the saved model, by the file's name."""
        return storage.pack(self.contents)

    @property
    def contents(self) -> storage.Contents:
        """All the model's fields, in the order that its constructor takes them."""
        return storage.Contents(
            self.settings, self.words, self.problems, self.probe, self.static_vectors, self.glossary
        )

    @cached_property
    def fingerprint(self) -> str:
        """A short digest that changes whenever anything in the model does.

        The manifest names the other files by their digests, so it is enough to hash that.
        """
        return hashlib.sha256(self.to_files()[storage.MANIFEST]).hexdigest()[:16]

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model from the folder that `save` wrote."""
        return cls.from_files(storage.read_folder(Path(path)), str(path))

    @classmethod
    def open(cls, model: "ModelSource") -> "TrainedModel | None":
        """Load the model if it is given as a path. Return a model, or None, as it is."""
        return model if model is None or isinstance(model, TrainedModel) else cls.load(model)

    @classmethod
    def from_files(cls, files: dict[str, bytes], name: str = "The model") -> Self:
        """Rebuild a model from what `to_files` returned. Error messages call it by `name`."""
        with collection_paused():
            return cls(*storage.unpack(files, name))

    @classmethod
    def from_glossary(
        cls,
        source: SeedSource,
        language: str,
        encoding: str | None = None,
        held_out: bool = False,
        encoder: str | None = None,
    ) -> Self:
        """Make a model that answers from definitions alone, with no training.

        Args:
            source: A glossary file, or a mapping with the same content.
            language: The language of the text to tag.
            encoding: The file's character encoding, if it is known.
            held_out: Give each word a scorer that was fitted without it, as experiments must.
            encoder: "small" for the small encoder, or None for the default ones.
        """
        code = get_language(language).nlp.lang
        settings = Settings(learner="glossary", language=code, held_out=held_out)
        if pretrained_encoder(encoder) == SMALL:
            check_encoder_knows(code, SMALL)
            settings = settings.replace(encoder=SMALL)
        targets = (
            target if target.closed else target.opened()
            for target in read_glossary(source, encoding)
        )
        glossary = glossary_entries(compile_targets(targets, code), settings)
        return cls(settings, words={}, glossary=glossary)


ModelSource = TrainedModel | str | os.PathLike[str] | None
"""A model, the path of a saved one, or None for no model."""
