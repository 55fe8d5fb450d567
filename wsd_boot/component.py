"""The spaCy component. spaCy imports this module for every pipeline, so it imports little."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from wsd_boot.settings import Tagging

EXTENSIONS = ("confidence", "evidence", "definition")


@Language.factory(
    "wsd_boot",
    assigns=["doc.spans"],
    default_config={
        "model": None,
        "engine": "cascade",
        "min_confidence": 0.0,
        "closed": False,
        "wordnet": False,
        "words": [],
        "spans_key": "senses",
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | Path | None,
    engine: str,
    min_confidence: float,
    closed: bool,
    wordnet: bool,
    words: list[str],
    spans_key: str,
) -> "SenseTagger":
    options = Tagging.given(
        engine=engine, min_confidence=min_confidence, closed=closed, wordnet=wordnet, words=words
    )
    return SenseTagger(model, options, spans_key)


def _register_extensions() -> None:
    for name in EXTENSIONS:
        if not Span.has_extension(name):
            Span.set_extension(name, default=None)


class SenseTagger:
    """Puts a span for each answer in `doc.spans`: `label_` is the sense, and `id_` the word.

    The model is opened on first use, since a saved pipeline brings its own copy.
    """

    def __init__(self, model: str | Path | None, options: Tagging, spans_key: str) -> None:
        self.source = model and Path(model).absolute()
        self.options, self.spans_key = options, spans_key
        _register_extensions()

    @cached_property
    def _opened(self) -> Any:
        """Not called `model`: spaCy reads that attribute of every component as it is added."""
        from wsd_boot.model.model import TrainedModel

        return TrainedModel.open(self.source or None)

    @cached_property
    def tagger(self) -> Any:
        from wsd_boot.tagging.tagger import Tagger

        return Tagger(self._opened, **dict(self.options))

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        _register_extensions()  # A spawned process unpickles us, and never calls __init__.
        for batch in minibatch(docs, batch_size):
            for doc, records in zip(
                batch, self.tagger([doc.text for doc in batch], batch), strict=True
            ):
                doc.spans[self.spans_key] = [
                    _span(doc, r) for r in records if r["sense"] is not None
                ]
                yield doc

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._opened.to_files() if self._opened else {})

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        from wsd_boot.model.model import TrainedModel

        files = srsly.msgpack_loads(content)
        return self._use(TrainedModel.from_files(files) if files else None)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        if self._opened:
            self._opened.save(path, force=True)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        from wsd_boot.model.model import TrainedModel

        return self._use(TrainedModel.load(path) if self.source else None)

    def _use(self, model: Any) -> Self:
        self._opened = model
        self.__dict__.pop("tagger", None)
        return self


def _span(doc: Doc, record: dict[str, Any]) -> Span:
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
    return span
