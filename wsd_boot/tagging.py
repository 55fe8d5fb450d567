"""The one batch function that every interface tags with."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wsd_boot import __version__
from wsd_boot.corpus.documents import Document, batches, split
from wsd_boot.encoding import vectors
from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.model.model import Model
from wsd_boot.occurrences import Finder
from wsd_boot.records import Record, record

if TYPE_CHECKING:
    from wsd_boot.wordnet.tagger import WordNetTagger

Tagged = tuple[Document, list[Record]]


@dataclass(frozen=True)
class Tagger:
    """A model, WordNet or both, with the options of `wsd_boot.tag`."""

    model: Model | None = None
    engine: str = "cascade"
    min_confidence: float = 0.0
    """An answer below this keeps its record, with None for its sense."""
    wordnet: bool = False
    """Whether WordNet takes the words that the model lacks. With no model it takes all."""
    words: Sequence[str] = ()
    alternatives: int = 0
    """How many of WordNet's runners-up to give."""
    pipeline: str | None = None
    """A spaCy pipeline whose parts of speech WordNet tagging should use."""

    def __post_init__(self) -> None:
        if isinstance(self.words, str):
            object.__setattr__(self, "words", [word.strip() for word in self.words.split(",")])
        if not 0 <= self.min_confidence <= 1 or self.alternatives < 0:
            raise InputError("min-confidence must be from 0 to 1, and alternatives 0 or more.")
        if self.model:
            self.model.check_engine(self.engine)
        if self.uses_wordnet and self.engine not in ("cascade", "encoder"):
            raise InputError(f"WordNet tagging has no engine {self.engine!r}. Give --model alone.")
        if not self.uses_wordnet and (self.pipeline or self.alternatives):
            raise InputError("pipeline and alternatives are for WordNet's senses. Add --wordnet.")
        for word in self.words:
            if self.model and self.model.finder.word_for(word):
                continue
            if self.model and not self.wordnet:
                raise InputError(
                    f"The model has no word {word!r}. {did_you_mean(word, self.model.words)}"
                )
            if not self._wordnet.knows(word):
                raise InputError(f"WordNet has no word {word!r}. Check its spelling.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def uses_wordnet(self) -> bool:
        return self.wordnet or self.model is None

    @property
    def batch_size(self) -> int:
        """In characters: few enough that a batch is a short wait, and little to do again."""
        return 20_000 if self.uses_wordnet else 1_000_000

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the results might. `Dataset.map` cannot work that out by itself."""
        options = [getattr(self, field.name) for field in fields(self)[1:]]
        encoders = []
        if self.model and self.model.settings.encoder and self.engine != "rules":
            encoders.append(vectors.encoder_of(self.model.settings).fingerprint)
        if self.uses_wordnet:
            encoders.append(self._wordnet.fingerprint)
        described = __version__, self.model and self.model.fingerprint, options, encoders
        return hashlib.sha256(repr(described).encode()).hexdigest()[:16]

    @cached_property
    def _finder(self) -> Finder:
        assert self.model
        finder = self.model.finder
        if not self.words:
            return finder
        chosen = set(map(finder.word_for, self.words))
        return Finder(
            {w: forms for w, forms in finder.targets.items() if w in chosen}, finder.language
        )

    @cached_property
    def _wordnet(self) -> "WordNetTagger":
        from wsd_boot.wordnet.tagger import WordNetTagger

        return WordNetTagger(
            words=self.words, alternatives=self.alternatives, pipeline=self.pipeline
        )

    def tag_batch(self, documents: list[Document], parsed: Sequence[Any] = ()) -> list[Tagged]:
        """Each document with its records in order. `parsed` has spaCy Docs by document id."""
        records: list[list[Record]] = [[] for _ in documents]
        if self.model:
            found = [
                (n, item) for n, doc in enumerate(documents) for item in self._finder.find_in(doc)
            ]
            answers = self.model.decide([item for _, item in found], self.engine)
            for (number, item), answer in zip(found, answers, strict=True):
                if answer:
                    records[number].append(record(item, answer))
        if self.uses_wordnet:
            taken = [[(r["start"], r["end"]) for r in some] for some in records]
            for some, more in zip(
                records, self._wordnet.tag(documents, taken, parsed), strict=True
            ):
                some[:] = sorted(some + more, key=lambda r: r["start"])
        if self.min_confidence:
            for unsure in (
                r for some in records for r in some if r["confidence"] < self.min_confidence
            ):
                unsure.update(
                    dict.fromkeys(
                        unsure.keys() & {"sense", "synset", "offset", "supersense", "definition"}
                    )
                )
        return list(zip(documents, records, strict=True))

    def records(self, documents: list[Document]) -> list[Record]:
        return [found for _, some in self.tag_batch(documents) for found in some]

    def __call__(
        self, texts: Sequence[str | None], parsed: Sequence[Any] = ()
    ) -> list[list[Record]]:
        """The records of each text. WordNet uses the parts of speech of the `parsed` Docs."""
        records: list[list[Record]] = [[] for _ in texts]
        pieces = (piece for number, text in enumerate(texts) for piece in split(number, text or ""))
        for batch in batches(pieces, self.batch_size):
            for piece, some in self.tag_batch(batch, parsed):
                records[int(piece.id)] += some
        return records
