"""Rows of named values from CSV, TSV and Excel, as people really save them."""

import csv
import logging
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.files.delimited import Dialect, delimited_rows
from wsd_boot.files.names import WORKBOOKS, suffix_of
from wsd_boot.files.text import MAX_LINE, numbered_lines
from wsd_boot.files.workbooks import sheets

log = logging.getLogger(__name__)

HEADER_WITHIN = 50
"""A table's header may stand this many lines down, under titles and empty rows."""
Row = tuple[int, dict[str, str]]
Cells = Iterator[tuple[int, list[str]]]


def column_key(name: str) -> str:
    """Column names match whatever their letter case and surrounding space."""
    return name.strip().lower()


class Spellings(dict[str, str]):
    """A name that people type again and again is the same name in any case, with or without a stop."""

    def __call__(self, name: str) -> str:
        return self.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip(". "), name)


def _refuse_repeats(names: list[str], place: str) -> None:
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{place}: two columns are called {name!r}. Rename one.")


class Columns(NamedTuple):
    """What a table's header must have, and how its rows are keyed."""

    choices: Sequence[Sequence[str]]
    """The header is the first row that has all the names of one of these."""
    key: Callable[[str], str] = column_key
    """The usual name of a column, from the one that is written."""
    as_written: bool = False
    """Whether rows are keyed by the written names."""
    remedy: str = "Add or rename the columns."

    def found_in(self, cells: list[str], place: str) -> Sequence[str]:
        header = list(map(self.key, cells))
        wanted = next((names for names in self.choices if set(names) <= set(header)), ())
        _refuse_repeats([column_key(cell) for cell in cells if self.key(cell) in wanted], place)
        return wanted

    def missing(self, place: str, rows: list[list[str]], first: str) -> InputError:
        seen = {self.key(cell) for row in rows for cell in row}
        wanted = max(self.choices, key=lambda names: len(seen.intersection(names)) / len(names))
        return InputError(
            f"{place}: no header with the column{'s' * (len(wanted) > 1)} {', '.join(wanted)}; the "
            f"file starts with {first[:80]!r}. {self.remedy}"
        )


def tables(
    path: Path, columns: Columns, encodings: str | None = None, format: str = "", sheet: str = ""
) -> Iterator[tuple[str, Iterator[Row]]]:
    """The numbered rows of a file, or of each sheet that has the header, with its name if it needs one."""
    format = format or suffix_of(path)[1:]
    if f".{format}" in WORKBOOKS:
        yield from _workbook(path, columns, sheet)
    else:
        yield "", _delimited(path, columns, encodings, "\t,;|" if format == "tsv" else ",\t;|")


def _delimited(
    path: Path, columns: Columns, encodings: str | None, separators: str
) -> Iterator[Row]:
    """The header settles the separator."""
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    lines, first, seen = numbered_lines(path, encodings), "", []
    for number, line in islice(lines, HEADER_WITHIN):
        first = first or line.strip()
        for separator in separators:
            seen.append(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            if wanted := columns.found_in(seen[-1], f"{path}, line {number}"):
                spaced = line.count(separator) == line.count(f"{separator} ") > 0
                dialect = Dialect(separator, spaced, len(seen[-1]), quoted_header='"' in line)
                rows = delimited_rows(path, lines, dialect)
                return _keyed(str(path), seen[-1], wanted, rows, columns, separator)
    raise columns.missing(str(path), seen, first)


def _workbook(path: Path, columns: Columns, only: str) -> Iterator[tuple[str, Iterator[Row]]]:
    names, passed_over, read = [], {}, 0
    for name, rows in sheets(path):
        names.append(name)
        place, seen = f"{path}, sheet {name!r}", []
        for _, cells in islice(rows, HEADER_WITHIN * (only in ("", name))):
            seen.append(cells)
            if wanted := columns.found_in(cells, place):
                yield name * (read > 0), _keyed(place, cells, wanted, rows, columns, "")
                read += 1
                break
        else:
            if first := next((" ".join(row).strip() for row in seen if any(row)), ""):
                passed_over[place] = columns.missing(place, seen, first)
    if only and only not in names:
        raise InputError(f"{path}: no sheet {only!r}. {did_you_mean(only, names)}")
    if not read:
        raise next(iter(passed_over.values()), columns.missing(str(path), [], ""))
    for place in passed_over:
        log.warning("%s lacks the header, so it was not read.", place)


def _keyed(
    place: str, written: list[str], wanted: Sequence[str], rows: Cells, columns: Columns,
    separator: str,
) -> Iterator[Row]:  # fmt: skip
    """Empty rows are passed over. A sheet has no separator, and its rows may be of any length."""
    header = list(map(columns.key, written))
    keys = [name.strip() for name in written] if columns.as_written else header
    if columns.as_written:
        _refuse_repeats(keys, place)
    keys = [name or f"column {number}" for number, name in enumerate(keys, 1)]
    needed, repeated = max(map(header.index, wanted)) + 1, list(map(column_key, written))
    for number, cells in rows:
        if not "".join(cells).strip():
            continue
        if list(map(column_key, cells)) == repeated:
            continue  # Files that were joined repeat their header.
        if separator and (len(cells) < needed or "".join(cells[len(header) :]).strip()):
            raise InputError(
                f"{place}, line {number}: {len(cells)} cells under a header of {len(header)}. "
                f"Fill the row, and put quotes round any cell that holds {separator!r}."
            )
        row = dict(zip(keys, cells + [""] * len(keys), strict=False))
        beyond = enumerate(cells[len(keys) :], len(keys) + 1)
        yield number, row | {f"column {at}": cell for at, cell in beyond if cell.strip()}
