"""Turn records into the bytes of an output format.

Each batch is encoded alone, in the process that tagged it, and the result is called a part. The
parts are then joined into one file, by `join_rows` or by `destinations`.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import orjson

from wsd_boot.corpus.documents import Document
from wsd_boot.errors import InputError, OutputError
from wsd_boot.execution.process import collection_paused
from wsd_boot.files.text import escape_controls
from wsd_boot.files.workbooks import write_workbook
from wsd_boot.records import Record
from wsd_boot.settings import RecordOptions
from wsd_boot.tagging import highlight
from wsd_boot.tagging.annotation_formats import (
    ANNOTATION_FORMATS,
    as_json_tasks,
    encode_docbin,
    make_tasks,
)
from wsd_boot.tagging.highlight import sense_label
from wsd_boot.tagging.layout import SENSES, lay_out, record_keys
from wsd_boot.tagging.tagger import Tagged, Tagger
from wsd_boot.text.occurrences import Occurrence

SHEET_FORMATS = ("csv", "tsv", "xlsx")
"""The formats that have a header and flat cells."""
ROW_FORMATS = ("jsonl", "json", *SHEET_FORMATS)
"""The formats that `encode_rows` and `join_rows` write."""
FORMATS = ("table", *ROW_FORMATS, "html", "parquet", *ANNOTATION_FORMATS)
"""Every output format of tagging. "table" is aligned text for a terminal."""
LIST_KEYS = {"evidence", "alternatives", "lemmas", "members"}
"""The keys of a record whose values are lists."""
SIGNED_NUMBER = re.compile(r"[+-][\d.,]+(e[+-]?\d+)?", re.IGNORECASE)
"""A number that starts with a sign, such as -1.5 or +2e-3."""
TABLE_CONTEXT = 22
"""The characters of context that the format "table" shows on each side of a target, by default."""


@dataclass(frozen=True)
class BatchFormatter:
    """A job that tags a batch of documents, and returns the result as bytes in one format."""

    tagger: Tagger
    format: str
    """One of `FORMATS`."""
    layout: RecordOptions = field(default_factory=RecordOptions)

    def __post_init__(self) -> None:
        """Refuse a layout that the format cannot show."""
        if self.format in ANNOTATION_FORMATS and (self.layout.rows or self.layout.context):
            raise InputError(
                f"The format {self.format} holds whole texts. Leave out --rows and --context."
            )
        if self.layout.rows and self.format in ("table", "html"):
            raise InputError(
                f"The format {self.format} cannot hold whole rows. Use jsonl, csv or parquet."
            )

    def __call__(self, documents: list[Document]) -> bytes:
        """Tag the documents and encode the result. No documents give a header at most."""
        with collection_paused():  # The records are freed before the collector can look at them.
            return self._encode(self.tagger.tag_batch(documents) if documents else [])

    def _encode(self, tagged: list[Tagged]) -> bytes:
        """Return some documents and their records in the format."""
        if self.format in ANNOTATION_FORMATS:
            tasks = make_tasks(tagged, self.tagger, self.layout.keep)
            if self.format == "docbin":
                return encode_docbin(tasks, self.tagger)
            return _json_lines(as_json_tasks(self.format, tasks, self.tagger))
        records = lay_out(tagged, self.layout)
        match self.format:
            case "table":
                return _encode_table(tagged, self.tagger, self.layout)
            case "html":
                return highlight.body(tagged, self.tagger).encode(errors="replace")
            case "parquet":
                return _encode_parquet(records, self.tagger, self.layout)
        return _encode_records(records, self.format, self.tagger, self.layout)


def _encode_records(
    records: list[Record], format: str, tagger: Tagger, layout: RecordOptions
) -> bytes:
    """Encode a batch's records, or with `layout.rows` its input rows, in one of `ROW_FORMATS`."""
    if layout.rows:
        return encode_rows(format, [*_input_columns(records), SENSES], records)
    if format in SHEET_FORMATS:
        for record in records:
            _flatten_lists(record, layout.keep)
    return encode_rows(format, record_keys(tagger, layout), records)


def _input_columns(rows: list[Record]) -> list[str]:
    """Return the names of the rows' columns other than "senses", in order of first appearance."""
    return list(dict.fromkeys(name for row in rows for name in row if name != SENSES))


def _flatten_lists(record: Record, kept_columns: Sequence[str]) -> None:
    """Join each of a record's lists into one string, in place, so that it fits in a cell.

    An alternative is given by its sense alone. Columns kept from the input are not joined.
    """
    if "alternatives" in record:
        record["alternatives"] = [alternative["sense"] for alternative in record["alternatives"]]
    for name in (record.keys() - kept_columns) & LIST_KEYS:
        record[name] = "; ".join(record[name] or ())


def encode_rows(format: str, columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> bytes:
    r"""Encode one batch of records as a part that `join_rows` can join with others.

    Args:
        format: One of `ROW_FORMATS`.
        columns: The header of a CSV, TSV or Excel part. The JSON formats write every key instead.

    Returns:
        For "csv" and "tsv", the header and the rows. For "jsonl" and "json", a JSON object on each
        line. For "xlsx", the header and the rows as a JSON list on each line, because finished
        workbooks cannot be joined.

    Example:
        >>> encode_rows("csv", ["word", "count"], [{"word": "plant", "count": 2}])
        b'word,count\r\nplant,2\r\n'
    """
    if format not in SHEET_FORMATS:
        return _json_lines(records)
    rows = [columns, *(map(record.get, columns) for record in records)]
    cell_rows = (list(map(_as_cell, row)) for row in rows)
    if format == "xlsx":
        return _json_lines(cell_rows)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if format == "tsv" else ",")
    writer.writerows(map(_escape_formula, row) for row in cell_rows)
    return text.getvalue().encode()


def _json_lines(values: Iterable[Any]) -> bytes:
    """Encode each value as one line of JSON. A type that JSON lacks is written as a string."""
    # Each result of orjson reserves some kilobytes, so write it at once and do not keep a list.
    lines = io.BytesIO()
    lines.writelines(orjson.dumps(value, str, orjson.OPT_APPEND_NEWLINE) for value in values)
    return lines.getvalue()


def _as_cell(value: Any) -> Any:
    """Make a value fit a sheet's cell: a list or dict becomes JSON, and control characters escapes."""
    if isinstance(value, list | dict):
        value = orjson.dumps(value, str).decode()
    return escape_controls(value) if isinstance(value, str) else value


def _escape_formula(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet program would run as a formula.

    Example:
        >>> _escape_formula("=1+1"), _escape_formula("-1.5")
        ("'=1+1", '-1.5')
    """
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not SIGNED_NUMBER.fullmatch(cell) else cell


def join_rows(format: str, parts: Iterable[bytes], stream: IO[bytes]) -> None:
    """Write parts that `encode_rows` made to a stream, as one valid file of that format."""
    if format == "xlsx":
        lines = (line for part in _with_one_header(parts, b"\n") for line in part.splitlines())
        write_workbook(map(orjson.loads, lines), stream)
        return
    if format == "json":
        parts = _as_json_array(parts)
    elif format != "jsonl":
        parts = _with_one_header(parts, b"\r\n")
    for part in parts:
        stream.write(part)
        stream.flush()


def _with_one_header(parts: Iterable[bytes], line_end: bytes) -> Iterator[bytes]:
    """Yield the first part whole, and the others without their header line, which must match."""
    first_header = None
    for part in parts:
        header, _, rows = part.partition(line_end)
        if first_header is None:
            first_header = header
            yield part
        elif header == first_header:
            yield rows
        else:
            raise OutputError(
                "The rows do not all have the same columns, as a table needs. Write jsonl."
            )


def _as_json_array(parts: Iterable[bytes]) -> Iterator[bytes]:
    r"""Turn parts in JSON Lines into the pieces of one JSON array, with an item on each line.

    Example:
        >>> b"".join(_as_json_array([b"1\n2\n", b"", b"3\n"]))
        b'[\n1,\n2,\n3\n]\n'
    """
    is_empty = True
    for part in filter(None, parts):
        items = part.removesuffix(b"\n").replace(b"\n", b",\n")
        yield (b"[\n" if is_empty else b",\n") + items
        is_empty = False
    yield b"[]\n" if is_empty else b"\n]\n"


def _encode_table(tagged: list[Tagged], tagger: Tagger, layout: RecordOptions) -> bytes:
    """Encode a batch as aligned text for a terminal. A batch with no records gives no bytes."""
    rows = [
        _table_row(document, record, tagger, layout)
        for document, records in tagged
        for record in records
    ]
    if not rows:
        return b""
    header = ["WHERE", *(escape_controls(name.upper()) for name in layout.keep), "TEXT", "SENSE"]
    header += ["SYNSET", "CONF", "DEFINITION"] if tagger.uses_wordnet else ["CONF", "EVIDENCE"]
    return _align_columns([header, *rows]).encode()


def _table_row(
    document: Document, record: Record, tagger: Tagger, layout: RecordOptions
) -> list[str]:
    """Return one record's cells for the format "table", each on one line and safe to print."""
    cells = [f"{str(record.doc)[-20:]}:{record.start}"]
    cells += ["" if record[name] is None else str(record[name]) for name in layout.keep]
    cells += [_text_cell(document, record, tagger, layout), sense_label(record)]
    if tagger.uses_wordnet:
        cells.append(record.get("synset") or "")
    cells += [f"{record.confidence:.2f}", _explanation_cell(record)]
    return [escape_controls(" ".join(cell.split())) for cell in cells]


def _text_cell(document: Document, record: Record, tagger: Tagger, layout: RecordOptions) -> str:
    """Return a record's text in its context, as in "a power [plant] in Ohio".

    WordNet tagging has a row for nearly every word, so it shows context only if that is asked for.
    """
    before, after = document.around(record.start, record.end)
    line = before + record.text + after
    occurrence = Occurrence.at("", line, len(before), len(line) - len(after), "")
    left, text, right = occurrence.line(TABLE_CONTEXT)
    if layout.context:
        return f"{record.left}[{text}]{record.right}"
    return text if tagger.uses_wordnet else f"{left}[{text}]{right}"


def _explanation_cell(record: Record) -> str:
    """Return a record's definition, or else its evidence, followed by any alternative senses."""
    # Some of NLTK's definitions end with the authors of quotations that it has removed.
    definition = (record.get("definition") or "").split("; - ")[0].rstrip("; ")
    cell = definition or ", ".join(record.evidence)
    for alternative in record.get("alternatives") or ():
        cell += f" | or {alternative['synset']} {alternative['confidence']:.2f}"
    return cell


def _align_columns(rows: list[list[str]]) -> str:
    """Return the rows as lines, with each column but the last padded to one width on the screen."""
    from rich.cells import cell_len  # A Chinese character, for example, is two cells wide.

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = [
            cell + " " * (width + 2 - cell_len(cell))
            for cell, width in zip(row[:-1], widths[:-1], strict=True)
        ]
        lines.append("".join(padded) + row[-1] + "\n")
    return "".join(lines)


def arrow_schema(tagger: Tagger, layout: RecordOptions) -> Any:
    """Return the `pyarrow.Schema` of a record, without the columns that are kept from the input."""
    import pyarrow as pa

    alternative = pa.struct(
        {
            "sense": pa.string(),
            "synset": pa.string(),
            "definition": pa.string(),
            "confidence": pa.float64(),
        }
    )
    types = {
        **dict.fromkeys(["start", "end", "offset"], pa.int64()),
        "confidence": pa.float64(),
        **dict.fromkeys(["evidence", "lemmas", "members"], pa.list_(pa.string())),
        "alternatives": pa.list_(alternative),
    }
    keys = record_keys(tagger, layout.replace(keep=()))
    return pa.schema([(name, types.get(name, pa.string())) for name in keys])


def _encode_parquet(records: list[Record], tagger: Tagger, layout: RecordOptions) -> bytes:
    """Encode a batch's records, or with `layout.rows` its input rows, as a whole Parquet file."""
    import pyarrow as pa
    from pyarrow.parquet import write_table

    schema = arrow_schema(tagger, layout)
    if layout.rows:
        for row in records:
            _stringify_ids(row[SENSES])
        columns = _arrow_columns(records, _input_columns(records))
        columns[SENSES] = pa.array([row[SENSES] for row in records], pa.list_(pa.struct(schema)))
    else:
        _stringify_ids(records)
        kept_columns = _arrow_columns(records, layout.keep)
        answers = pa.Table.from_pylist(records, schema)
        columns = dict(zip(schema.names, answers.columns, strict=True)) | kept_columns
    stream = io.BytesIO()
    write_table(pa.table(columns), stream)
    return stream.getvalue()


def _stringify_ids(records: list[Record]) -> None:
    """Make each record's `doc` a string, in place. Ids may be of any type, but a column has one."""
    for record in records:
        record["doc"] = str(record["doc"])


def _arrow_columns(records: list[Record], names: Iterable[str]) -> dict[str, Any]:
    """Return an Arrow array for each named column of the user's input, with its type inferred."""
    import pyarrow as pa

    try:
        return {name: pa.array([record.get(name) for record in records]) for name in names}
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"A column has values that Parquet cannot hold together ({error}). Write jsonl."
        ) from error
