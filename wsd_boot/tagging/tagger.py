"""The `Tagger`, which turns a batch of documents into records.

The Python functions, the command line and the spaCy component all tag with it, so they agree.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from wsd_boot import __version__
from wsd_boot.corpus.documents import CarryingCorpus, Document, batch_documents, split_text
from wsd_boot.encoding.checkpoints import SMALL
from wsd_boot.encoding.vectors import encoder_of
from wsd_boot.errors import InputError, checks_keywords, did_you_mean
from wsd_boot.execution.process import collection_paused
from wsd_boot.model.model import ModelSource, TrainedModel
from wsd_boot.records import Answer, Record
from wsd_boot.seeds.reader import SeedSource
from wsd_boot.seeds.targets import Target
from wsd_boot.settings import Engine, Grain, TaggingOptions
from wsd_boot.tagging.defined_answers import Defined, DefinedAnswers
from wsd_boot.tagging.definitions import DefinitionReader
from wsd_boot.text.finder import TargetFinder
from wsd_boot.text.language import Language, fold_case, get_language
from wsd_boot.text.occurrences import OccurrenceBatch
from wsd_boot.text.prose import Prose, prose_of
from wsd_boot.wordnet.bundle import pretrained_encoder

if TYPE_CHECKING:
    from wsd_boot.wordnet.tagger import WordNetTagger

Models = ModelSource | Sequence[ModelSource]
"""A model or its folder, a list of such, or None."""
Tagged = tuple[Document, list[Record]]
"""A document and its records."""

SENSE_KEYS = {
    "sense",
    "synset",
    "offset",
    "supersense",
    "definition",
    "lemmas",
    "hypernym",
    "members",
}
"""The keys of a record that identify its sense. They are None below `min_confidence`."""
SMALL_BATCH = 20_000
"""Characters in a batch for WordNet or a glossary, which are slow because they need an encoder."""
LARGE_BATCH = 1_000_000
"""Characters in a batch for trained models."""


class Tagger:
    """A picklable function from a list of texts to a list of records for each.

    Args:
        model: A `Model`, its folder, or a list of such. With neither a model nor a glossary, every
            content word gets a WordNet sense.
        glossary: A seed file or mapping whose senses have definitions. It needs no training.
        language: The language for a glossary or WordNet's senses. The default is the first model's,
            or the lexicon's, or else English.
        lexicon: A WN-LMF file or a tab file, whose senses are added to WordNet's.
        encoder: "small" to tag faster with WordNet or a glossary. The default is "small" if the
            first model was trained with that, and otherwise BERT-base.
        engine: "cascade" (the rules, and the encoder where they are unsure), "rules" or "encoder".
        min_confidence: An answer below this keeps its record, with None for its sense.
        closed: Give a listed sense, and never `other`.
        words: Tag only these words.
        wordnet: Give WordNet's senses to the words that the model lacks.
        grain: "fine", or "coarse" to merge the WordNet senses that few people tell apart.
        alternatives: How many of the next likeliest WordNet senses to give too.
        pipeline: A spaCy pipeline whose parts of speech WordNet tagging should use.

    Example:
        >>> [len(records) for records in Tagger(words=["goose"])(["Geese fly.", "Cows do not."])]
        [1, 0]
    """

    @checks_keywords
    def __init__(
        self, model: Models = None, *, glossary: SeedSource | None = None, language: str | None = None,
        engine: Engine = "cascade", min_confidence: float = 0.0, words: Sequence[str] = (),
        encoder: str | None = None, lexicon: str | None = None, grain: Grain = "fine",
        wordnet: bool = False, alternatives: int = 0, pipeline: str | None = None, closed: bool = False,
    ) -> None:  # fmt: skip
        """Open the models and the glossary, and check the options against them."""
        self.options = TaggingOptions.from_arguments(dict(locals()))
        sources: Any = model if isinstance(model, list | tuple) else [model]
        self.models = tuple(filter(None, map(TrainedModel.open, sources)))
        self.uses_wordnet = self.options.wordnet or (not self.models and glossary is None)
        self.encoder = self._choose_encoder(has_use=self.uses_wordnet or glossary is not None)
        self._language_code = language or (
            self.models[0].settings.language if self.models else None
        )
        if glossary is not None:
            language = self._language_code or "en"
            self.models += (TrainedModel.from_glossary(glossary, language, encoder=self.encoder),)
        self._check_models()
        self._check_options()
        self._check_words()

    def __call__(
        self, texts: Iterable[str | None], parsed: Sequence[Any] = ()
    ) -> list[list[Record]]:
        """Tag some texts.

        Args:
            texts: The texts, of any length. None counts as an empty text.
            parsed: A spaCy `Doc` for each text, if the caller has them. Their tokens and parts of
                speech are then used.

        Returns:
            A list of records for each text. A record's `doc` is the index of its text.
        """
        texts = _listed_texts(texts)
        records_by_text: list[list[Record]] = [[] for _ in texts]
        pieces = (
            piece for number, text in enumerate(texts) for piece in split_text(number, text or "")
        )
        for batch in batch_documents(self.carrying_definitions(pieces), self.batch_size):
            for piece, records in self.tag_batch(batch, parsed):
                records_by_text[int(piece.id)] += records
        return records_by_text

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the models and the options. The copy builds everything else again."""
        return partial(Tagger, **dict(self.options)), (self.models,)

    def tag_batch(self, documents: list[Document], parsed: Sequence[Any] = ()) -> list[Tagged]:
        """Tag one batch of documents, which should hold about `batch_size` characters.

        Args:
            documents: Documents, or pieces of long ones. If a document has pieces in other batches
                too, they should all come from `carrying_definitions`.
            parsed: spaCy `Doc`s, indexed by document id, if the caller has them.

        Returns:
            Each document with its records, which are in the order of the text.
        """
        with collection_paused():
            return self._clean_and_tag(list(self.carrying_definitions(documents)), parsed)

    def carrying_definitions(self, corpus: Iterable[Document]) -> Iterable[Document]:
        """Return the corpus such that each piece of a long document knows the others' definitions."""
        if not self.has_abbreviations:
            return corpus
        return CarryingCorpus(corpus, self._definition_reader.carry)

    @cached_property
    def has_abbreviations(self) -> bool:
        """Return whether any target is an abbreviation. Every record then has the key `expansion`."""
        return any(answers.abbreviations for answers in self._defined_answers.values())

    @cached_property
    def targets(self) -> dict[str, Target]:
        """Return the targets of all the models, by word."""
        return {
            word: compiled.target
            for model in self.models
            for word, compiled in model.targets.items()
        }

    def model_of(self, word: str) -> TrainedModel:
        """Return the model that has this target."""
        return next(model for model in self.models if word in model.targets)

    def senses_of(self, word: str) -> list[str]:
        """Return the senses that a model can give the word, or none if no model has the word."""
        if not (target := self.targets.get(word)):
            return []
        return [
            name
            for number, name in enumerate(target.sense_names)
            if not (self.options.closed and number == target.other)
        ]

    @property
    def batch_size(self) -> int:
        """Return how many characters to tag at once.

        Slow tagging gets small batches, so that results come soon and a stopped job loses little.
        """
        has_pure_glossary = not all(model.words for model in self.models)
        return SMALL_BATCH if self.uses_wordnet or has_pure_glossary else LARGE_BATCH

    @cached_property
    def fingerprint(self) -> str:
        """Return a hash of all that the results depend on: version, models, options and encoders.

        It is the key under which results are cached, by `Dataset.map` and by a job that resumes.
        """
        encoders = []
        if self.options.engine != "rules":
            for model in self.models:
                if model.settings.encoder:
                    encoders.append(encoder_of(model.settings).fingerprint)
                if model.glossary:
                    encoders += [
                        encoder.fingerprint for encoder in model.glossary_answerer.encoders()
                    ]
        if self.uses_wordnet:
            encoders.append(self.wordnet.bundle.fingerprint)
        models = [model.fingerprint for model in self.models]
        description = repr((__version__, models, self.options, encoders))
        return hashlib.sha256(description.encode()).hexdigest()[:16]

    def _choose_encoder(self, has_use: bool) -> str | None:
        """Return the encoder for WordNet's senses and for a glossary: "small", or None for BERT.

        Args:
            has_use: Whether there is either of those. If not, the option can only repeat the models'.
        """
        trained_with = [model.settings.encoder for model in self.models]
        if not self.options.encoder:
            return SMALL if trained_with[:1] == [SMALL] else None
        if has_use:
            return pretrained_encoder(self.options.encoder)
        for model in self.models:
            model.check_encoder(self.options.encoder)
        return None

    def _check_models(self) -> None:
        """Raise an `InputError` if a model lacks the chosen engine, or two have the same word."""
        model_of_word: dict[str, TrainedModel] = {}
        for model in self.models:
            model.check_engine(self.options.engine)
            for word in model.targets:
                if model_of_word.setdefault(fold_case(word), model) is not model:
                    raise InputError(f"Two of the models have the word {word!r}. Leave one out.")

    def _check_options(self) -> None:
        """Raise an `InputError` for an option that does not apply to this kind of tagging."""
        options = self.options
        if self.uses_wordnet and options.engine == "rules":
            raise InputError("WordNet tagging has no engine 'rules'. Give --model alone.")
        is_coarse = options.grain != "fine"
        has_wordnet_option = (
            options.pipeline or options.alternatives or options.lexicon or is_coarse
        )
        if has_wordnet_option and not self.uses_wordnet:
            raise InputError(
                "pipeline, grain, alternatives and lexicon are for WordNet's senses. Add --wordnet."
            )
        if self.uses_wordnet:
            self.wordnet.bundle.check_grain(options.grain)
        elif options.language and not any(model.glossary for model in self.models):
            raise InputError("language is for a glossary or WordNet's senses. A model has its own.")

    def _check_words(self) -> None:
        """Raise an `InputError` if the option `words` names a word that this tagger cannot tag."""
        for word in self.options.words:
            if any(model.finder.target_named(word) for model in self.models):
                continue
            if not self.uses_wordnet:
                raise InputError(
                    f"The model has no word {word!r}. {did_you_mean(word, self.targets)}"
                )
            if not self.wordnet.knows(word):
                raise InputError(f"WordNet has no word {word!r}. Check its spelling.")

    @cached_property
    def finders(self) -> list[TargetFinder]:
        """Return each model's finder of occurrences, limited to the option `words` if it is set."""
        if self.options.words:
            return [model.finder.only(self.options.words) for model in self.models]
        return [model.finder for model in self.models]

    @property
    def _language(self) -> Language:
        """Return the language in which documents are cleaned."""
        return get_language(
            self.models[0].settings.language if self.models else self.wordnet.inventory.language
        )

    @cached_property
    def _defined_answers(self) -> dict[TrainedModel, DefinedAnswers]:
        """Return, for each model, the object that answers where a document defines its targets."""
        return {
            model: DefinedAnswers(model, self.options.engine, self.options.closed)
            for model in self.models
        }

    @cached_property
    def _definition_reader(self) -> DefinitionReader:
        """Return the reader of the definitions that documents give to the models' abbreviations."""
        abbreviations = [
            target
            for answers in self._defined_answers.values()
            for target in answers.abbreviations.values()
        ]
        return DefinitionReader(abbreviations, self._language)

    @cached_property
    def wordnet(self) -> "WordNetTagger":
        """Return the WordNet tagger. It is imported on first use, so that other tagging starts fast."""
        from wsd_boot.wordnet.lexicon_bundle import bundle_for
        from wsd_boot.wordnet.tagger import WordNetTagger

        language = None if self._language_code == "xx" else self._language_code
        return WordNetTagger(self.options, bundle_for(language, self.options.lexicon, self.encoder))

    def _clean_and_tag(self, documents: list[Document], parsed: Sequence[Any]) -> list[Tagged]:
        """Tag each document's cleaned text, and return records that point into the original.

        Cleaning removes markup, joins hyphenated words and so on. `prose_of` does it, and gives
        None for a document that needs none.
        """
        language = self._language
        proses = [prose_of(document, language) for document in documents]
        if not any(proses):
            return list(zip(documents, self._find_records(documents, proses, parsed), strict=True))
        pairs = list(zip(documents, proses, strict=True))
        if parsed and not all(proses):
            # A Doc's tokens fit only an unchanged text, so tag the two kinds apart and merge them.
            unchanged = [document for document, prose in pairs if not prose]
            changed = [document for document, prose in pairs if prose]
            tagged_unchanged = iter(self._clean_and_tag(unchanged, parsed))
            tagged_changed = iter(self._clean_and_tag(changed, parsed))
            return [next(tagged_changed if prose else tagged_unchanged) for prose in proses]
        records_by_document = self._find_records(documents, proses, parsed=())
        for prose, records in zip(proses, records_by_document, strict=True):
            if prose:
                _restore_offsets(records, prose)
        return list(zip(documents, records_by_document, strict=True))

    def _find_records(
        self, given: list[Document], proses: list[Prose | None], parsed: Sequence[Any]
    ) -> list[list[Record]]:
        """Return each document's records: those of every model, and WordNet's for the other words.

        Their offsets are in the cleaned text, for a document that has one in `proses`.
        """
        documents = [
            prose.document if prose else document
            for document, prose in zip(given, proses, strict=True)
        ]
        records_by_document: list[list[Record]] = [[] for _ in documents]
        for model, finder in zip(self.models, self.finders, strict=True):
            batch = finder.find_batch(documents)
            defined = self._defined_occurrences(model, batch, given, proses)
            answers = self._answers(
                model, batch, defined, _usable_docs(documents, parsed, model.settings.language)
            )
            self._add_model_records(records_by_document, documents, batch, answers, defined)
        if self.uses_wordnet:
            self._add_wordnet_records(records_by_document, documents, parsed)
        # One source's records are in order already.
        if len(self.models) + int(self.uses_wordnet) > 1:
            for records in records_by_document:
                records.sort(key=itemgetter("start"))
        if self.options.min_confidence:
            for records in records_by_document:
                _clear_unsure_senses(records, self.options.min_confidence)
        return records_by_document

    def _defined_occurrences(
        self,
        model: TrainedModel,
        batch: OccurrenceBatch,
        documents: list[Document],
        proses: list[Prose | None],
    ) -> dict[int, Defined]:
        """Return the word and the definition of each occurrence that has one, by its row in the batch."""
        abbreviations = self._defined_answers[model].abbreviations
        if not abbreviations:
            return {}
        places = (
            (number, row, word, (start, end))
            for row, (number, start, end, word) in enumerate(batch.places())
            if word in abbreviations
        )
        defined = {}
        for number, document_places in groupby(places, itemgetter(0)):
            _, rows, words, spans = zip(*document_places, strict=True)
            definitions = self._definition_reader.in_force(documents[number], proses[number], spans)
            for row, word, definition in zip(rows, words, definitions, strict=True):
                if definition:
                    defined[row] = word, definition
        return defined

    def _answers(
        self,
        model: TrainedModel,
        batch: OccurrenceBatch,
        defined: dict[int, Defined],
        docs: Sequence[Any],
    ) -> Iterator[Answer | None]:
        """Answer each occurrence by its definition if that settles it, and otherwise by the model."""
        decide = partial(
            model.decide, engine=self.options.engine, closed=self.options.closed, docs=docs
        )
        if not defined:
            return decide(batch)
        answer_of_definition = self._defined_answers[model].answers(dict.fromkeys(defined.values()))
        settled: list[Answer | None] = [None] * len(batch.words)
        for row, definition in defined.items():
            if answer := answer_of_definition[definition]:
                # Each record gets a list of its own, which its user is free to change.
                settled[row] = answer._replace(evidence=list(answer.evidence))
        model_answers = decide(batch.take(np.flatnonzero([not answer for answer in settled])))
        return (answer or next(model_answers) for answer in settled)

    def _add_model_records(
        self,
        records_by_document: list[list[Record]],
        documents: list[Document],
        batch: OccurrenceBatch,
        answers: Iterable[Answer | None],
        defined: dict[int, Defined],
    ) -> None:
        """Append a record for each occurrence that has an answer to its document's list."""
        has_abbreviations = self.has_abbreviations
        for row, (place, answer) in enumerate(zip(batch.places(), answers, strict=True)):
            if answer:  # None means that the model passes over this occurrence.
                number, start, end, word = place
                document = documents[number]
                sense, confidence, evidence, engine = answer
                record = Record(
                    doc=document.id, start=document.offset + start, end=document.offset + end,
                    text=batch.texts[number][start:end], word=word, sense=sense,
                    confidence=confidence, evidence=evidence, engine=engine,
                )  # fmt: skip
                if has_abbreviations:
                    record["expansion"] = defined[row][1].expansion if row in defined else None
                records_by_document[number].append(record)

    def _add_wordnet_records(
        self,
        records_by_document: list[list[Record]],
        documents: list[Document],
        parsed: Sequence[Any],
    ) -> None:
        """Append WordNet's records to each document's list, for the words that have no record yet."""
        taken_spans = [
            [(record["start"], record["end"]) for record in records]
            for records in records_by_document
        ]
        additions = self.wordnet.tag(documents, taken_spans, parsed)
        for records, wordnet_records in zip(records_by_document, additions, strict=True):
            if self.has_abbreviations:
                for record in wordnet_records:
                    record["expansion"] = None
            records.extend(wordnet_records)


def _listed_texts(texts: Iterable[str | None]) -> list[str | None]:
    """Return the texts as a list. Raise an `InputError` for one text, a table, or what is not text."""
    if isinstance(texts, str | bytes):
        raise InputError("A Tagger takes a list of texts. For one text, write tagger([text])[0].")
    # Iterating over one of these would give the names of its columns.
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise InputError("A Tagger takes a list of texts. Give one column, or use tag_dataset.")
    listed = list(texts)
    for number, text in enumerate(listed):
        if not isinstance(text, str | None):
            raise InputError(
                f"Text {number} is of type {type(text).__name__}. Give a str, or None for no text."
            )
    return listed


def _usable_docs(documents: list[Document], parsed: Sequence[Any], language: str) -> list[Any]:
    """Return the spaCy `Doc` of each document, or an empty list if a model cannot use their tokens.

    It can if they are in its `language`, and no document was cut into pieces.
    """
    if not parsed:
        return []
    docs = [parsed[document.id] for document in documents]
    are_whole = all(document.margins == (0, 0) for document in documents)
    return docs if are_whole and docs and docs[0].lang_ == language else []


def _restore_offsets(records: list[Record], prose: Prose) -> None:
    """Change each record's start, end and text from those of the cleaned text to the original's."""
    original = prose.given
    for record in records:
        start, end = prose.span(record["start"], record["end"])
        record.update(
            start=original.offset + start, end=original.offset + end, text=original.text[start:end]
        )


def _clear_unsure_senses(records: list[Record], min_confidence: float) -> None:
    """Set the sense, and all that identifies it, to None in each record below `min_confidence`."""
    for record in records:
        if record["confidence"] < min_confidence:
            record.update(dict.fromkeys(record.keys() & SENSE_KEYS))
