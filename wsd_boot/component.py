"""The spaCy component "wsd_boot", which adds senses to a `Doc`.

spaCy imports this module whenever it builds any pipeline, so the rest of the package is imported
only when the component is used.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

from wsd_boot.errors import InputError
from wsd_boot.settings import TaggingOptions

EXTENSIONS = ("confidence", "evidence", "definition", "lemmas", "hypernym", "expansion")
"""The keys of a record that become attributes of its span, as in `span._.confidence`."""


@Language.factory(
    "wsd_boot",
    assigns=["doc.spans", "token._.sense"],
    default_config={
        "model": None,
        "glossary": None,
        "encoder": None,
        "lexicon": None,
        "engine": "cascade",
        "min_confidence": 0.0,
        "closed": False,
        "wordnet": False,
        "grain": "fine",
        "words": [],
        "spans_key": "senses",
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | Path | None,
    glossary: str | Path | None,
    encoder: str | None,
    lexicon: str | Path | None,
    engine: str,
    min_confidence: float,
    closed: bool,
    wordnet: bool,
    grain: str,
    words: list[str],
    spans_key: str,
) -> "SenseTagger":
    """Build the component. spaCy calls this for `nlp.add_pipe("wsd_boot", config=...)`.

    Args:
        nlp: The pipeline. A glossary and WordNet's senses are in its language.
        name: The component's name in the pipeline. spaCy passes it, and it is not used.
        model: A saved model's folder. With no model and no glossary, words get WordNet's senses.
        glossary: A seed file whose senses have definitions, in place of a model.
        encoder, lexicon, engine, min_confidence, closed, wordnet, grain, words: As for `wsd_boot.Tagger`.
        spans_key: The key of `doc.spans` that receives the results.

    Returns:
        The component.

    Example:
        >>> import spacy
        >>> wsd_boot.train("sample:prose", "sample:prose", learner="cautious").save("model")
        >>> nlp = spacy.blank("en")
        >>> component = nlp.add_pipe("wsd_boot", config={"model": "model"})
        >>> doc = nlp("They banned nuclear arms.")
        >>> [(span.text, span.label_) for span in doc.spans["senses"]]
        [('arms', 'weapons')]
    """
    options = TaggingOptions.from_arguments(dict(locals()))
    return SenseTagger(model, glossary, nlp.lang or "xx", options, spans_key)


class SenseTagger:
    """A spaCy component that adds a span to `doc.spans` for each occurrence that gets a sense.

    A span's `label_` is the sense, and its `id_` is the target word. The model is opened on first
    use: a saved pipeline brings its own copy, and the folder in its config may no longer exist.

    Args:
        model, glossary, spans_key: As for `make_component`, which has an example.
        language: The code of the pipeline's language.
        options: How to tag.
    """

    def __init__(
        self,
        model: str | Path | None,
        glossary: str | Path | None,
        language: str,
        options: TaggingOptions,
        spans_key: str,
    ) -> None:
        if model and glossary:
            raise InputError(
                "Give a component a model or a glossary. For both, add two components."
            )
        # The paths are opened later, when the working directory may be another.
        self.source = Path(model).absolute() if model else None
        self.glossary = Path(glossary).absolute() if glossary else None
        self.language = language
        lexicon = Path(options.lexicon).absolute() if options.lexicon else None
        self.options = options.replace(lexicon=lexicon)
        self.spans_key = spans_key
        _register_extensions()

    @cached_property
    def _trained_model(self) -> Any:
        """Open the model or the glossary as a `TrainedModel`. Return None if there is neither.

        It is not called `model`, because spaCy reads that attribute as soon as a component is added.
        """
        from wsd_boot.model.model import TrainedModel

        if self.glossary:
            return TrainedModel.from_glossary(
                self.glossary, self.language, encoder=self.options.encoder
            )
        return TrainedModel.open(self.source)

    @cached_property
    def tagger(self) -> Any:
        """Return the `Tagger` that does the work. It is built on first use."""
        from wsd_boot.tagging.tagger import Tagger

        language = None if self._trained_model else self.language
        return Tagger(self._trained_model, **dict(self.options.replace(language=language)))

    def __call__(self, doc: Doc) -> Doc:
        """Add the senses to one `Doc`, and return it."""
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        """Add the senses to each `Doc` and yield it, tagging `batch_size` of them at a time."""
        _register_extensions()  # A spawned process unpickles the component, without __init__.
        for batch in minibatch(docs, batch_size):
            records_by_doc = self.tagger([doc.text for doc in batch], batch)
            for doc, records in zip(batch, records_by_doc, strict=True):
                self._add_spans(doc, records)
                yield doc

    def _add_spans(self, doc: Doc, records: list[dict[str, Any]]) -> None:
        """Add a span for each record that has a sense, and keep the spans in the text's order.

        Another component's spans stay, and tagging a `Doc` twice adds nothing.
        """
        spans = list(doc.spans.get(self.spans_key, ()))
        spans += [_annotate(doc, record) for record in records if record["sense"]]
        distinct = {(span.start, span.end, span.id_, span.label_): span for span in spans}
        doc.spans[self.spans_key] = sorted(distinct.values(), key=lambda span: span.start)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the model's files as bytes, for `nlp.to_bytes`. `exclude` is ignored."""
        return srsly.msgpack_dumps(self._trained_model.to_files() if self._trained_model else {})

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load the model that `to_bytes` gave, and return the component. `exclude` is ignored."""
        from wsd_boot.model.model import TrainedModel

        files = srsly.msgpack_loads(content)
        return self._set_model(TrainedModel.from_files(files) if files else None)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save a copy of the model in the folder `path`, for `nlp.to_disk`. `exclude` is ignored."""
        if self._trained_model:
            self._trained_model.save(path, force=True)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """Load the model that `to_disk` saved, and return the component. `exclude` is ignored."""
        from wsd_boot.model.model import TrainedModel

        return self._set_model(TrainedModel.load(path) if self.source or self.glossary else None)

    def _set_model(self, model: Any) -> Self:
        """Use this model from here on, and drop any tagger that was built for the previous one."""
        self._trained_model = model
        self.__dict__.pop("tagger", None)
        return self


def _annotate(doc: Doc, record: dict[str, Any]) -> Span:
    """Return a span for the record, and set `token._.sense` on its tokens that have none yet."""
    span: Any = doc.char_span(
        record["start"],
        record["end"],
        label=record["sense"],
        kb_id=record.get("synset") or "",
        span_id=record["word"],
        alignment_mode="expand",
    )
    for name in record.keys() & EXTENSIONS:
        span._.set(name, record[name])
    for token in span:
        token._.sense = token._.sense or record["sense"]
    return span


def _register_extensions() -> None:
    """Declare our `span._` and `token._` attributes to spaCy, unless they exist already."""
    # Without `force`, spaCy raises an error if another thread declares one just after the check.
    for name in EXTENSIONS:
        if not Span.has_extension(name):
            getter, setter = partial(_get_extension, name), partial(_set_extension, name)
            Span.set_extension(name, getter=getter, setter=setter, force=True)
    if not Token.has_extension("sense"):
        Token.set_extension("sense", default=None, force=True)


def _get_extension(name: str, span: Span) -> Any:
    """Return the value of `span._.<name>` that `_set_extension` stored, or None.

    A span with no label, such as `doc[2:3]`, gets the first value stored for the same text.
    """
    values = span.doc.user_data.get(_user_data_key(name, span), {})
    if span.label_:
        return values.get(_word_and_sense(span))
    return next(iter(values.values()), None)


def _set_extension(name: str, span: Span, value: Any) -> None:
    """Store the value of `span._.<name>` in the `Doc`, under the span's word and sense.

    spaCy's own storage keeps one value for each stretch of text, but two components may both label
    the same stretch.
    """
    values = span.doc.user_data.setdefault(_user_data_key(name, span), {})
    values[_word_and_sense(span)] = value


def _user_data_key(name: str, span: Span) -> Any:
    """Return the key of `doc.user_data` that holds an extension's values for the span's text.

    It has the form of spaCy's own extension keys, so spaCy saves, slices and merges it like them.
    """
    return "._.", f"wsd_boot_{name}", span.start_char, span.end_char


def _word_and_sense(span: Span) -> str:
    """Return a string that tells this span from others that cover the same text."""
    return f"{span.id_}\t{span.label_}"
