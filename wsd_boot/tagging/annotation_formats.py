"""Encode tagged documents for annotation tools: spaCy's DocBin, Prodigy, doccano and Label Studio.

Each document becomes one task, which has its whole text and a span for each record.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import orjson

from wsd_boot import __version__
from wsd_boot.corpus.documents import CarryingCorpus, Document, join_pieces
from wsd_boot.corpus.sources import Corpus
from wsd_boot.files.tables import column_key
from wsd_boot.gold.spans import SPAN_GROUPS, Utf16Offsets, write_label
from wsd_boot.records import Record
from wsd_boot.tagging.tagger import Tagged, Tagger
from wsd_boot.text.language import Language, get_language
from wsd_boot.text.prose import Prose, prose_of
from wsd_boot.wordnet.inventory import form_of

ANNOTATION_FORMATS = ("docbin", "prodigy", "doccano", "label-studio")
SPAN_ATTRIBUTES = ("confidence", "evidence", "definition", "lemmas", "hypernym", "expansion")
"""The keys of a record that the spaCy component offers as `span._.confidence` and so on."""


class Task(NamedTuple):
    """A whole document as a person will see it in an annotation tool."""

    text: str
    records: list[Record]
    """The document's records, whose offsets index `text`."""
    meta: dict[str, Any]
    """The document's id as "doc", and the columns that the user asked to keep."""


def whole_documents(documents: Iterable[Document]) -> Iterable[Document]:
    """Return the documents with no long one in pieces. A `Corpus` stays one, so Ray can divide it."""
    if isinstance(documents, CarryingCorpus):  # A whole document has all its own definitions.
        documents = documents.corpus
    if isinstance(documents, Corpus):
        return replace(documents, reading=documents.reading.replace(whole_rows=True))
    return join_pieces(documents)


def make_tasks(tagged: list[Tagged], tagger: Tagger, keep: Iterable[str]) -> list[Task]:
    """Return a task for each whole document. That of a file with markup has only its prose."""
    language = get_language(_language_of(tagger))
    tasks = []
    for document, records in tagged:
        text = document.text
        if document.mask and (prose := prose_of(document, language)):
            text = prose.document.text
            for record in records:
                start, end = (_clean_offset(prose, record[key]) for key in ("start", "end"))
                record.update(start=start, end=end, text=text[start:end])
        row = {column_key(str(name)): value for name, value in (document.row or {}).items()}
        meta = {"doc": document.id} | {name: row.get(column_key(name)) for name in keep}
        # A lone surrogate, which no file can hold, becomes one question mark.
        tasks.append(Task(text.encode(errors="replace").decode(), records, meta))
    return tasks


def _language_of(tagger: Tagger) -> str:
    """Return the code of the language in which the tagger reads its texts."""
    return tagger.models[0].settings.language if tagger.models else "en"


def _clean_offset(prose: Prose, offset: int) -> int:
    """Return how many characters of the cleaned text come from before an offset in the original."""
    positions = range(len(prose.document.text))
    return bisect_left(positions, offset, key=lambda clean: prose.span(clean, clean + 1)[0])


def as_json_tasks(format: str, tasks: list[Task], tagger: Tagger) -> Iterator[dict[str, Any]]:
    """Return the tasks as the JSON objects of "prodigy", "doccano" or "label-studio".

    A task with no text is left out, since there is nothing to show and doccano refuses it.
    """
    tasks = [task for task in tasks if task.text.strip()]
    if format == "prodigy":
        return map(_prodigy_task, tasks, _tokenise(tasks, tagger))
    if format == "doccano":
        return map(_doccano_task, tasks)
    return (_label_studio_task(task, tagger) for task in tasks)


def _label(record: Record) -> str:
    """Return the label of a record's span."""
    return write_label(record.word, record.sense)


def _prodigy_task(task: Task, doc: Any) -> dict[str, Any]:
    """Return Prodigy's task. It has the tokens of `doc`, because every span must fit the tokens."""
    tokens = [
        {
            "text": token.text,
            "start": token.idx,
            "end": token.idx + len(token),
            "id": token.i,
            "ws": bool(token.whitespace_),
        }
        for token in doc
    ]
    spans = []
    for record in task.records:
        span = doc.char_span(record.start, record.end)
        spans.append(
            {
                "start": record.start,
                "end": record.end,
                "token_start": span.start,
                "token_end": span.end - 1,  # Prodigy names the last token itself.
                "label": _label(record),
                "score": record.confidence,
            }
        )
    return {"text": task.text, "spans": spans, "tokens": tokens, "meta": task.meta}


def _doccano_task(task: Task) -> dict[str, Any]:
    """Return doccano's task, whose offsets count units of UTF-16."""
    units = Utf16Offsets(task.text).to_units
    spans = [[units(record.start), units(record.end), _label(record)] for record in task.records]
    return {"text": task.text, "label": spans, "meta": task.meta}


def _label_studio_task(task: Task, tagger: Tagger) -> dict[str, Any]:
    """Return Label Studio's task, with the records as a prediction and the labels to choose from.

    The prediction's score is its lowest confidence, so that doubtful tasks can be sorted first.
    """
    regions = [
        {
            "id": f"span{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "score": record.confidence,
            "value": {
                "start": record.start,
                "end": record.end,
                "text": task.text[record.start : record.end],
                "labels": [_label(record)],
            },
        }
        for number, record in enumerate(task.records)
    ]
    choices: dict[str, str] = {}
    for record in {_label(record): record for record in task.records}.values():
        choices |= {_label(record): ""} | _choices(record, tagger)
    labels = [{"value": label, "hint": definition} for label, definition in choices.items()]
    prediction = {
        "model_version": f"wsd_boot {__version__}",
        "score": min((record.confidence for record in task.records), default=1.0),
        "result": regions,
    }
    data = {"text": task.text, "labels": labels, "meta": task.meta}
    return {"data": data, "predictions": [prediction]}


def _choices(record: Record, tagger: Tagger) -> dict[str, str]:
    """Return the label of each sense that a record's word can have, with any definition of it."""
    if record.engine == "wordnet":
        inventory = tagger.wordnet.inventory
        return {
            write_label(record.word, sense.key): inventory.synset(sense.synset).definition
            for sense in inventory.candidates(form_of(record.word, inventory.language), record.pos)
        }
    definitions = {sense.name: sense.definition for sense in tagger.targets[record.word].senses}
    return {
        write_label(record.word, name): definitions.get(name) or ""
        for name in tagger.senses_of(record.word)
    }


def _tokenise(tasks: list[Task], tagger: Tagger) -> Iterator[Any]:
    """Yield a spaCy `Doc` of each task, with its tokens split wherever a record starts or ends."""
    from spacy.tokens import Doc

    # A tokeniser remembers every word that it has seen, so each batch gets a new one.
    nlp = Language(_language_of(tagger)).nlp
    for text, records, _ in tasks:
        cuts = {0, len(text)}
        for token in nlp.tokenizer(text):
            cuts.update((token.idx, token.idx + len(token)))
        for record in records:
            cuts.update((record.start, record.end))
        words: list[str] = []
        spaces: list[bool] = []
        for start, end in pairwise(sorted(cuts)):
            if text[start:end] == " " and spaces and not spaces[-1]:
                spaces[-1] = True
            else:
                words.append(text[start:end])
                spaces.append(False)
        yield Doc(nlp.vocab, words, spaces)


def encode_docbin(tasks: list[Task], tagger: Tagger) -> bytes:
    """Return the tasks as a DocBin. As in the component, a record with no sense gets no span."""
    docbin = _empty_docbin()
    for task, doc in zip(tasks, _tokenise(tasks, tagger), strict=True):
        spans = [_add_span(doc, record) for record in task.records if record.sense]
        for name in SPAN_GROUPS:
            doc.spans[name] = spans
        kept_columns = {name: value for name, value in task.meta.items() if name != "doc"}
        # Other types, such as dates, cannot be saved in a DocBin.
        doc.user_data["meta"] = orjson.loads(orjson.dumps(kept_columns, str))
        doc.user_data["id"] = task.meta["doc"]
        docbin.add(doc)
    return docbin.to_bytes()


def _add_span(doc: Any, record: Record) -> Any:
    """Return a record's span, and store its attributes where the component's extensions read them."""
    span = doc.char_span(
        record.start, record.end, record.sense, record.get("synset") or "", span_id=record.word
    )
    for name in SPAN_ATTRIBUTES:
        if name in record:
            key = "._.", f"wsd_boot_{name}", record.start, record.end
            doc.user_data.setdefault(key, {})[f"{record.word}\t{record.sense}"] = record[name]
    for token in span:
        doc.user_data.setdefault(("._.", "sense", token.idx, None), record.sense)
    return span


def join_docbins(parts: Iterable[bytes]) -> bytes:
    """Return one DocBin with the Docs of all the parts. The format cannot be written bit by bit."""
    joined = _empty_docbin()
    for part in parts:
        joined.merge(_empty_docbin().from_bytes(part))
    return joined.to_bytes()


def _empty_docbin() -> Any:
    """Return a DocBin that keeps tokens, spans and user data, and claims no other annotation."""
    from spacy.tokens import DocBin

    return DocBin(attrs=["ORTH"], store_user_data=True)
