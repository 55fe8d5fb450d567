"""Divide a corpus into units of work, which where possible are read by whoever does the work.

A parent that parsed every document and pickled it would take a core from its workers.
"""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from wsd_boot.corpus.documents import Document, batches
from wsd_boot.corpus.formats import printable, read_rows
from wsd_boot.corpus.sources import SOURCE, Corpus
from wsd_boot.errors import InputError
from wsd_boot.files.json_rows import json_rows, parse_json_lines, spans_lines
from wsd_boot.files.names import COMPRESSIONS, WORKBOOKS
from wsd_boot.files.text import MAX_LINE, STDIN, named_encoding, numbered_lines, open_bytes
from wsd_boot.settings import Reading

Unit = tuple[Iterable[Document], int]
"""Picklable documents, and about how many characters they have."""


@dataclass(frozen=True)
class _Lines:
    """Some whole lines of a JSON Lines file in UTF-8."""

    path: Path
    start: int
    length: int
    first_line: int
    reading: Reading

    def __iter__(self) -> Iterator[Document]:
        with open_bytes(self.path) as stream:
            stream.seek(self.start)
            text = io.TextIOWrapper(io.BytesIO(stream.read(self.length)), "utf-8", newline="")
        lines = ((n, line.removeprefix("\ufeff")) for n, line in enumerate(text, self.first_line))
        try:
            yield from read_rows(
                printable(self.path), parse_json_lines(lines, self.path), self.reading
            )
        except (UnicodeError, InputError):
            for _ in json_rows(self.path):  # It knows best how to say what is wrong, and where.
                pass
            raise


def _eager(documents: Iterable[Document], size: int) -> Iterator[Unit]:
    return ((batch, sum(len(d.text) for d in batch)) for batch in batches(documents, size))


def _line_ranges(path: Path, reading: Reading, size: int) -> Iterator[Unit]:
    start, line = 0, 1
    with open_bytes(path) as stream:
        while block := stream.read(size) + stream.readline(4 * MAX_LINE):
            lines = _Lines(path, start, len(block), line, reading)
            yield from _eager(lines, size) if len(block) > 2 * size else [(lines, len(block))]
            start, line = start + len(block), line + block.count(b"\n")


def _small_files(corpus: Corpus, files: Iterable[tuple[Path, int]], size: int) -> Iterator[Unit]:
    group, held = [], 0
    for path, length in files:
        group.append(path)
        if (held := held + length + 50) >= size:
            yield replace(corpus, sources=tuple(group)), held
            group, held = [], 0
    if group:
        yield replace(corpus, sources=tuple(group)), held


def units(corpus: Iterable[Document], size: int) -> Iterator[Unit]:
    """Units of about `size` characters, in order."""
    if not isinstance(corpus, Corpus):
        yield from _eager(corpus, size)
        return
    corpus = corpus.checked()
    reading = corpus.reading

    def sized(part: str | Path) -> tuple[str, Any, int]:
        path = Path(part)
        if (
            part != path
            or path == STDIN
            or path.suffix.lower() in (*COMPRESSIONS, *WORKBOOKS, ".parquet", ".zip")
            or not path.is_file()
        ):
            return "stream", part, 0
        length = path.stat().st_size
        is_jsonl = (
            (reading.input_format or path.suffix.lower()[1:]) == "jsonl"
            and length >= size
            and named_encoding(path, reading.encoding) in (None, "utf-8")
            and SOURCE not in reading.carry
            and not spans_lines(
                next((line for _, line in numbered_lines(path) if line.strip()), "")
            )
        )
        return "small" if length < size else "lines" if is_jsonl else "stream", path, length

    for kind, parts in groupby(map(sized, corpus.parts()), lambda part: part[0]):
        if kind == "small":
            yield from _small_files(corpus, (part[1:] for part in parts), size)
        elif kind == "lines":
            yield from (unit for _, path, _ in parts for unit in _line_ranges(path, reading, size))
        else:
            yield from _eager(
                (d for _, part, _ in parts for d in replace(corpus, sources=(part,))), size
            )
