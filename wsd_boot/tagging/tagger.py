"""The one batch function that every interface tags with."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from wsd_boot import __version__
from wsd_boot.corpus.documents import Document, batches, split
from wsd_boot.encoding import vectors
from wsd_boot.errors import InputError, checks_keywords, did_you_mean
from wsd_boot.execution.process import collection_paused
from wsd_boot.model.model import ModelSource, TrainedModel
from wsd_boot.records import Record
from wsd_boot.settings import Engine, Tagging
from wsd_boot.text.finder import Finder

if TYPE_CHECKING:
    from wsd_boot.wordnet.tagger import WordNetTagger

Tagged = tuple[Document, list[Record]]
SENSE_KEYS = {"sense", "synset", "offset", "supersense", "definition"}


class Tagger:
    """A picklable function from a list of texts to a list of records for each.

    Args:
        model: A `Model` or its folder. With None, every content word gets a WordNet sense.
        engine: "cascade" (the rules, and the encoder where they are unsure), "rules" or "encoder".
        min_confidence: An answer below this keeps its record, with None for its sense.
        closed: Give a listed sense, and never `other`.
        words: Tag only these words.
        wordnet: Give WordNet's senses to the words that the model lacks.
        alternatives: How many of WordNet's runners-up to give.
        pipeline: A spaCy pipeline whose parts of speech WordNet tagging should use.

    Example:
        >>> [len(records) for records in Tagger(words=["goose"])(["Geese fly.", "Cows do not."])]
        [1, 0]
    """

    @checks_keywords
    def __init__(
        self, model: ModelSource = None, *,
        engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
        wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
    ) -> None:  # fmt: skip
        self.options = Tagging.given(
            engine=engine, min_confidence=min_confidence, words=words, wordnet=wordnet,
            alternatives=alternatives, pipeline=pipeline, closed=closed,
        )  # fmt: skip
        self.model = TrainedModel.open(model)
        self.uses_wordnet = wordnet or not self.model
        if self.model:
            self.model.check_engine(engine)
        if self.uses_wordnet and engine == "rules":
            raise InputError(f"WordNet tagging has no engine {engine!r}. Give --model alone.")
        if not self.uses_wordnet and (pipeline or alternatives):
            raise InputError("pipeline and alternatives are for WordNet's senses. Add --wordnet.")
        for word in self.options.words:
            if self.model and self.model.finder.word_for(word):
                continue
            if self.model and not wordnet:
                remedy = did_you_mean(word, self.model.words)
                raise InputError(f"The model has no word {word!r}. {remedy}")
            if not self._wordnet.knows(word):
                raise InputError(f"WordNet has no word {word!r}. Check its spelling.")

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Tagger, **dict(self.options)), (self.model,)

    @property
    def batch_size(self) -> int:
        """In characters: few enough that a batch is a short wait, and little to do again."""
        return 20_000 if self.uses_wordnet else 1_000_000

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the results might. `Dataset.map` cannot work that out by itself."""
        encoders = []
        if self.model and self.model.settings.encoder and self.options.engine != "rules":
            encoders.append(vectors.encoder_of(self.model.settings).fingerprint)
        if self.uses_wordnet:
            encoders.append(self._wordnet.fingerprint)
        described = __version__, self.model and self.model.fingerprint, self.options, encoders
        return hashlib.sha256(repr(described).encode()).hexdigest()[:16]

    @cached_property
    def _finder(self) -> Finder:
        assert self.model
        finder = self.model.finder
        if not self.options.words:
            return finder
        chosen = set(map(finder.word_for, self.options.words))
        return Finder(
            {w: forms for w, forms in finder.targets.items() if w in chosen}, finder.language
        )

    @cached_property
    def _wordnet(self) -> "WordNetTagger":
        from wsd_boot.wordnet.tagger import WordNetTagger

        return WordNetTagger(self.options)

    def tag_batch(self, documents: list[Document], parsed: Sequence[Any] = ()) -> list[Tagged]:
        """Each document with its records in order. `parsed` has spaCy Docs by document id."""
        with collection_paused():
            records = self._by_model(documents, parsed)
        if self.uses_wordnet:
            taken = [[(r["start"], r["end"]) for r in some] for some in records]
            for some, more in zip(
                records, self._wordnet.tag(documents, taken, parsed), strict=True
            ):
                some[:] = sorted(some + more, key=lambda r: r["start"])
        if floor := self.options.min_confidence:
            for unsure in (r for some in records for r in some if r["confidence"] < floor):
                unsure.update(dict.fromkeys(unsure.keys() & SENSE_KEYS))
        return list(zip(documents, records, strict=True))

    def _by_model(self, documents: list[Document], parsed: Sequence[Any]) -> list[list[Record]]:
        records: list[list[Record]] = [[] for _ in documents]
        if not self.model:
            return records
        spans, docs = (
            self._finder.spans(documents),
            [parsed[int(d.id)] for d in documents if parsed],
        )
        # A Doc's tokens serve if it is in the model's language, and was not cut into pieces.
        whole = all(document.margins == (0, 0) for document in documents)
        if not (whole and docs and docs[0].lang_ == self.model.settings.language):
            docs = []
        answers = self.model.decide(spans, self.options.engine, self.options.closed, docs=docs)
        for (number, start, end, word), answer in zip(spans.places(), answers, strict=True):
            if answer:
                document, (sense, confidence, evidence, engine, _) = documents[number], answer
                record = Record(
                    doc=document.id, start=document.offset + start, end=document.offset + end,
                    text=spans.texts[number][start:end], word=word, sense=sense,
                    confidence=confidence, evidence=evidence, engine=engine,
                )  # fmt: skip
                records[number].append(record)
        return records

    def records(self, documents: list[Document]) -> list[Record]:
        return [record for _, some in self.tag_batch(documents) for record in some]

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
