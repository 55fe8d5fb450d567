"""Records as JSON, delimited text or a workbook. Each batch is encoded alone, and then they are joined."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO, Any

import orjson

from wsd_boot.errors import OutputError
from wsd_boot.files.terminal import inert
from wsd_boot.files.workbooks import write_workbook

TABLES = ("csv", "tsv", "xlsx")
ROW_FORMATS = ("jsonl", "json", *TABLES)
SIGNED_NUMBER = re.compile(r"[+-][\d.,]+(e[+-]?\d+)?", re.IGNORECASE)


def _json_lines(values: Iterable[Any]) -> bytes:
    # Each result of orjson holds some kilobytes, so they must not all be kept until they are joined.
    lines, option = io.BytesIO(), orjson.OPT_APPEND_NEWLINE
    lines.writelines(orjson.dumps(value, str, option) for value in values)
    return lines.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = orjson.dumps(value, str).decode()
    return inert(value) if isinstance(value, str) else value


def _defused(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless it is just a number."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not SIGNED_NUMBER.fullmatch(cell) else cell


def encoded_rows(format: str, names: Sequence[str], records: Iterable[Mapping[str, Any]]) -> bytes:
    """One batch. In a table its first line is the header, which `join_rows` writes only once."""
    if format not in TABLES:
        return _json_lines(records)
    rows = ([*map(_cell, row)] for row in [names, *(map(r.get, names) for r in records)])
    if format == "xlsx":
        return _json_lines(rows)
    writer = csv.writer(text := io.StringIO(), delimiter="\t" if format == "tsv" else ",")
    writer.writerows(map(_defused, row) for row in rows)
    return text.getvalue().encode()


def _under_one_header(parts: Iterable[bytes], line_end: bytes) -> Iterator[bytes]:
    header = None
    for part in parts:
        own, _, rows = part.partition(line_end)
        if header not in (None, own):
            raise OutputError(
                "The rows do not all have the same columns, as a table needs. Write jsonl."
            )
        yield part if header is None else rows
        header = own


def _as_array(parts: Iterable[bytes]) -> Iterator[bytes]:
    opening = b"[\n"
    for part in filter(None, parts):
        yield opening + part[:-1].replace(b"\n", b",\n")
        opening = b",\n"
    yield b"\n]\n" if opening == b",\n" else b"[]\n"


def join_rows(format: str, parts: Iterable[bytes], stream: IO[bytes]) -> None:
    if format == "xlsx":
        lines = (line for part in _under_one_header(parts, b"\n") for line in part.splitlines())
        write_workbook(map(orjson.loads, lines), stream)
        return
    if format != "jsonl":
        parts = _as_array(parts) if format == "json" else _under_one_header(parts, b"\r\n")
    for part in parts:
        stream.write(part)
        stream.flush()
