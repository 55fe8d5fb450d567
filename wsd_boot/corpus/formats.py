"""A reader for each format of corpus."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import orjson

from wsd_boot.corpus.documents import PIECE, Document, Mark, pieces, split
from wsd_boot.errors import InputError, WsdError, did_you_mean
from wsd_boot.files.locations import nltk_corpus
from wsd_boot.files.rows import column_key, json_rows, table_rows
from wsd_boot.files.text import (
    STDIN,
    numbered_lines,
    open_bytes,
    open_text,
    refuse_binary,
    suffix_of,
)
from wsd_boot.gold.formats import gold_format
from wsd_boot.gold.instances import Gold
from wsd_boot.settings import CHOICES, Reading

SUFFIXES = {".ndjson": "jsonl", ".json": "jsonl", ".spacy": "docbin", ".pq": "parquet"}


@contextmanager
def _blaming(name: object, remedy: str) -> Iterator[None]:
    """Other libraries' readers raise errors of every class on a damaged file."""
    try:
        yield
    except WsdError:
        raise
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise InputError(f"{name}: cannot be read ({reason}). {remedy}") from error


def is_saved_dataset(folder: Path) -> bool:
    return (folder / "dataset_dict.json").exists() or (
        (folder / "state.json").exists() and (folder / "dataset_info.json").exists()
    )


def _format_of(path: Path) -> str:
    if path == STDIN:
        start = sys.stdin.buffer.peek(64)  # type: ignore[union-attr]
        is_json = start.removeprefix(b"\xef\xbb\xbf").translate(None, b" \t\r\n").startswith(b'{"')
        return "jsonl" if is_json else "text"
    suffix = suffix_of(path)
    if gold_format(path):
        return "gold"
    if suffix == ".zip":
        raise InputError(
            f"{path}: a zip is not read. Unzip it, or write nltk:NAME if it is NLTK's."
        )
    if path.is_dir():
        return "dataset"
    return SUFFIXES.get(suffix, suffix[1:] if suffix[1:] in CHOICES["input_format"] else "text")


def read_path(path: Path, reading: Reading) -> Iterator[Document]:
    name, encoding = printable(path), reading.encoding
    match (not path.is_dir() and reading.input_format) or _format_of(path):
        case "text":
            yield from pieces(name, _blocks(path, encoding))
        case "lines":
            for number, line in numbered_lines(path, encoding):
                yield from split(f"{name}:{number}", line)
        case "jsonl":
            yield from read_rows(name, json_rows(path, encoding), reading)
        case "csv" | "tsv":
            columns = [reading.text_column, *filter(None, [reading.id_column])]
            yield from read_rows(
                name, table_rows(path, columns, encoding, as_written=reading.whole_rows), reading
            )
        case "parquet":
            yield from _read_parquet(path, reading)
        case "docbin":
            from spacy.tokens import DocBin

            with open_bytes(path) as stream, _blaming(path, "Save the DocBin again."):
                yield from read_docbin(name, DocBin().from_bytes(stream.read()))
        case "dataset":
            from datasets import load_from_disk

            with _blaming(path, "Save the data set again."):
                yield from read_dataset(name, load_from_disk(str(path)), reading)
        case _:
            from wsd_boot.gold.reader import read_gold

            gold = read_gold(path, split=reading.split or "train", encoding=encoding, labels=False)
            yield from marked(gold)


def printable(path: Path | str) -> str:
    """A file's name need not be valid Unicode, but a document's id must."""
    return str(path).encode(errors="backslashreplace").decode()


def _blocks(path: Path, encoding: str) -> Iterator[str]:
    with open_text(path, encoding) as stream:
        while block := stream.read(PIECE):
            refuse_binary(block, str(path))
            yield block


def _column(names: Iterable[str], wanted: str) -> str | None:
    matches = [name for name in names if column_key(str(name)) == column_key(wanted)]
    return wanted if wanted in matches else next(iter(matches), None)


def _columns(names: Iterable[str], reading: Reading, place: str) -> tuple[str, str | None]:
    text, label = _column(names, reading.text_column), _column(names, reading.id_column or "id")
    for wanted, found, option in [
        (reading.text_column, text, "text"),
        (reading.id_column, label, "id"),
    ]:
        if wanted and found is None:
            raise InputError(
                f"{place}: no column {wanted!r}, only {', '.join(map(str, names))[:200]}. "
                f"Name the right one with --{option}-column."
            )
    return text or "", label


def _needed(names: list[str], reading: Reading, place: str) -> list[str]:
    """The columns to read, of a source that can leave the others on disk."""
    wanted = *_columns(names, reading, place), *(_column(names, name) for name in reading.carry)
    return [name for name in names if reading.whole_rows or name in wanted]


def read_rows(
    name: str, rows: Iterable[tuple[Any, Mapping[str, Any]]], reading: Reading, unit: str = "line"
) -> Iterator[Document]:
    known: Any = None
    text_column, id_column, carried = "", None, {}
    for number, row in rows:
        if row.keys() != known:
            place = f"{name}, {unit} {number}" if name else f"Item {number}"
            known, (text_column, id_column) = row.keys(), _columns(row, reading, place)
            carried = {name: column for name in reading.carry if (column := _column(row, name))}
        text, label = row[text_column], row[id_column] if id_column else None
        if not isinstance(text, str | None):
            raise InputError(
                f"{name or 'The corpus'}, {unit} {number}: {text_column!r} holds a "
                f"{type(text).__name__}, not text. Name the text's column with --text-column."
            )
        if label is None or label == "":
            label = f"{name}:{number}" if name else number
        elif type(label) not in (str, int):
            label = (
                label
                if isinstance(label, str)
                else orjson.dumps(label, default=str).decode().strip('"')
            )
        if reading.whole_rows:
            yield Document(label, text or "", row=row)
        elif carried:
            values = {name: row[column] for name, column in carried.items()}
            yield from (piece._replace(row=values) for piece in split(label, text or ""))
        else:
            yield from split(label, text or "")


def _read_parquet(path: Path, reading: Reading) -> Iterator[Document]:
    from pyarrow.parquet import ParquetFile

    with open_bytes(path) as stream, _blaming(path, "Write the Parquet file again."):
        file = ParquetFile(stream, pre_buffer=False, buffer_size=2**20)
        columns = _needed(file.schema_arrow.names, reading, str(path))
        rows = (row for part in file.iter_batches(256, columns=columns) for row in part.to_pylist())
        yield from read_rows(printable(path), enumerate(rows, 1), reading, "row")


def read_dataset(name: str, dataset: Any, reading: Reading) -> Iterator[Document]:
    if not isinstance(dataset, Mapping):
        if dataset.column_names:
            dataset = dataset.select_columns(_needed(dataset.column_names, reading, name))
        yield from read_rows(name, enumerate(dataset.with_format(None)), reading, "row")
        return
    if reading.split and reading.split not in dataset:
        raise InputError(
            f"{name}: no split {reading.split!r}. {did_you_mean(reading.split, dataset)}"
        )
    for part in [reading.split] if reading.split else dataset:
        yield from read_dataset(f"{name}/{part}", dataset[part], reading)


def read_hub(source: str, reading: Reading) -> Iterator[Document]:
    from datasets import load_dataset

    name, _, config = source.partition(":")
    with _blaming(f"hf:{source}", "Check the name and the network, or give a saved folder."):
        yield from read_dataset(name, load_dataset(name, config or None, streaming=True), reading)


def read_docbin(name: str, docbin: Any) -> Iterator[Document]:
    from spacy.vocab import Vocab

    for number, doc in enumerate(docbin.get_docs(Vocab())):
        yield from split(doc.user_data.get("id", f"{name}:{number}" if name else number), doc.text)


def read_named_nltk(name: str, reading: Reading) -> Iterator[Document]:
    import nltk.corpus

    path = nltk_corpus(name)
    if gold_format(path):
        return read_path(path, reading)
    reader = getattr(nltk.corpus, name, None)
    with _blaming(f"nltk:{name}", "Give the corpus's folder of text instead."):
        reader.fileids()  # type: ignore[union-attr]
    return read_nltk(reader, f"nltk:{name}/" * reading.several)


def read_nltk(reader: Any, prefix: str = "") -> Iterator[Document]:
    for name in reader.fileids():
        with _blaming(name, "Check the corpus reader's encoding."):
            if hasattr(reader, "tagged_words"):  # Its raw text is full of tags.
                yield from split(prefix + name, " ".join(reader.words(name)))
            else:
                yield from split(prefix + name, reader.raw(name))


def marked(gold: Gold) -> Iterator[Document]:
    """An annotated corpus as text. It keeps where the targets are, and none of their senses."""
    words = frozenset(instance.word for instance in gold)
    for (name, text), group in groupby(gold, lambda instance: (instance.doc, instance.text)):
        marks = tuple(Mark(instance.start, instance.end, instance.word) for instance in group)
        yield Document(name, text, marks=marks, marked_words=words)
