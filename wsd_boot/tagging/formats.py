"""Each format turns a batch into bytes, in whichever process tagged it."""

import csv
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import orjson

from wsd_boot.corpus.documents import Document
from wsd_boot.files.terminal import inert
from wsd_boot.tagging import highlight
from wsd_boot.tagging.tagger import Tagged, Tagger
from wsd_boot.text.occurrences import Occurrence

COLUMNS = ("doc", "start", "end", "text", "word", "sense", "confidence", "evidence", "engine")
WORDNET_COLUMNS = ("synset", "offset", "pos", "supersense", "definition", "alternatives")


def columns(tagger: Tagger) -> tuple[str, ...]:
    return COLUMNS + WORDNET_COLUMNS * tagger.uses_wordnet


def _jsonl(tagged: list[Tagged], tagger: Tagger) -> bytes:
    # Each result of orjson holds some kilobytes, so they must not all be kept until they are joined.
    lines, option = io.BytesIO(), orjson.OPT_APPEND_NEWLINE
    lines.writelines(orjson.dumps(r, option=option) for _, records in tagged for r in records)
    return lines.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        value = "; ".join(item if isinstance(item, str) else item["sense"] for item in value)
    if not isinstance(value, str):
        return value
    # A spreadsheet would run a cell that starts like a formula.
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + inert(value)


def _csv_rows(rows: Iterable[Iterable[Any]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def _csv(tagged: list[Tagged], tagger: Tagger) -> bytes:
    names = columns(tagger)
    return _csv_rows([_cell(r.get(name)) for name in names] for _, some in tagged for r in some)


def _table_row(document: Document, record: Any, context: bool) -> list[str]:
    start, end = record.start - document.offset, record.end - document.offset
    left, text, right = Occurrence.at("", document.text, start, end, "").line(22)
    cells = [
        f"{str(record.doc)[-20:]}:{record.start}",
        f"{left}[{text}]{right}" if context else text,
        record.get("synset") or record.sense or "?",
        f"{record.confidence:.2f}",
        # Some of NLTK's definitions end with the authors of quotations that it has removed.
        (record.get("definition") or "").split("; - ")[0].rstrip("; ")
        or ", ".join(record.evidence),
    ]
    if record.get("alternatives"):
        cells[-1] += "".join(
            f" | or {o['synset']} {o['confidence']:.2f}" for o in record.alternatives
        )
    return [inert(" ".join(cell.split())) for cell in cells]


def _table(tagged: list[Tagged], tagger: Tagger) -> bytes:
    from rich.cells import cell_len

    rows = [_table_row(doc, r, not tagger.uses_wordnet) for doc, some in tagged for r in some]
    if not rows:
        return b""
    rows.insert(
        0, ["WHERE", "TEXT", "SENSE", "CONF", "DEFINITION" if tagger.uses_wordnet else "EVIDENCE"]
    )
    widths = [max(cell_len(row[column]) for row in rows) for column in range(4)]
    return "".join(
        "".join(
            cell + " " * (width + 2 - cell_len(cell))
            for cell, width in zip(row, widths, strict=False)
        )
        + f"{row[4]}\n"
        for row in rows
    ).encode()


def arrow_schema(tagger: Tagger) -> Any:
    import pyarrow as pa

    other = pa.struct(
        {
            "sense": pa.string(),
            "synset": pa.string(),
            "definition": pa.string(),
            "confidence": pa.float64(),
        }
    )
    types = dict.fromkeys(["start", "end", "offset"], pa.int64())
    types |= {
        "confidence": pa.float64(),
        "evidence": pa.list_(pa.string()),
        "alternatives": pa.list_(other),
    }
    return pa.schema([(name, types.get(name, pa.string())) for name in columns(tagger)])


def _parquet(tagged: list[Tagged], tagger: Tagger) -> bytes:
    import pyarrow as pa
    from pyarrow.parquet import write_table

    rows = [{**r, "doc": str(r.doc)} for _, records in tagged for r in records]
    write_table(pa.Table.from_pylist(rows, arrow_schema(tagger)), stream := io.BytesIO())
    return stream.getvalue()


@dataclass(frozen=True)
class Format:
    body: Callable[[list[Tagged], Tagger], bytes]
    header: Callable[[Tagger], bytes] = lambda tagger: b""
    footer: bytes = b""


FORMATS = {
    "table": Format(_table),
    "jsonl": Format(_jsonl),
    "csv": Format(_csv, lambda tagger: _csv_rows([columns(tagger)])),
    "html": Format(
        lambda tagged, tagger: highlight.body(tagged, tagger.model).encode(errors="replace"),
        lambda tagger: highlight.page_start().encode(),
        b"</body></html>\n",
    ),
    "parquet": Format(_parquet),
}


@dataclass(frozen=True)
class Rendering:
    """The job that tags a batch and formats it."""

    tagger: Tagger
    format: str

    def __call__(self, documents: list[Document]) -> bytes:
        return FORMATS[self.format].body(self.tagger.tag_batch(documents), self.tagger)
