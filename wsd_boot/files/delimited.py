"""Split the lines of CSV and TSV into cells.

Spreadsheets quote a TSV cell as CSV does, but most programs write TSV plain, and there a quote is
just text. A file does not say which it is, so its rows must.
"""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from wsd_boot.errors import InputError

Lines = Iterator[tuple[int, str]]
LOOKED_AHEAD = 1000
"""Rows of a TSV file that are searched for a quote that no spreadsheet would write."""


class Dialect(NamedTuple):
    separator: str
    spaced: bool
    """Whether a space follows each separator."""
    width: int
    """The header's number of cells."""
    quoted_header: bool

    @property
    def may_be_plain(self) -> bool:
        return self.separator == "\t" and not self.quoted_header


class _Row(NamedTuple):
    number: int
    cells: list[str]
    plain: list[str] | None
    """The cells if quotes are text, where the row is one line and has a quote."""

    @property
    def has_bare_quote(self) -> bool:
        return self.plain is not None and any(
            '"' in cell and cell == written
            for cell, written in zip(self.cells, self.plain, strict=False)
        )


def _split(line: str) -> list[str]:
    return line.rstrip("\r\n").split("\t")


def _joins_rows(taken: list[tuple[int, str]], dialect: Dialect, path: Path) -> bool:
    """Whether one TSV row's opening quote and a later row's closing one were taken for one cell's."""
    if not dialect.may_be_plain or len(taken) == 1:
        return False
    if dialect.width == 1:
        raise InputError(
            f"{path}, line {taken[0][0]}: a quote opens here and closes on line {taken[-1][0]}. With "
            "one column, that may be one cell or several rows of dialogue. Give --input-format csv "
            "for the first, or --input-format lines for the second."
        )
    # A real cell's lines are not whole rows, though a paragraph in it may be indented by a tab.
    first, last = _split(taken[0][1]), _split(taken[-1][1])
    return min(len(first), len(last)) >= dialect.width and bool(last[0].strip() or not first[0])


def _rows(path: Path, lines: Lines, dialect: Dialect) -> Iterator[_Row]:
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []
    is_tsv = dialect.separator == "\t"

    def feed() -> Iterable[str]:
        while line := (again.popleft() if again else next(lines, None)):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=dialect.separator, strict=True, skipinitialspace=dialect.spaced
            ):
                if _joins_rows(taken, dialect, path):
                    break
                number, line = taken[0]
                may_be_plain = dialect.may_be_plain and len(taken) == 1 and '"' in line
                yield _Row(number, cells, _split(line) if may_be_plain else None)
                taken.clear()
            else:
                return
        except csv.Error as error:
            if not is_tsv:
                raise InputError(
                    f"{path}, line {taken[0][0]}: bad quoting ({error}). "
                    'Close the quote, and write a quote inside a cell as "".'
                ) from error
        number, line = taken[0]
        yield _Row(number, _split(line), _split(line) if dialect.may_be_plain else None)
        again.extendleft(reversed(taken[1:]))
        taken.clear()


def delimited_rows(path: Path, lines: Lines, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row, with the number of its first line."""
    rows = _rows(path, lines, dialect)
    first = list(islice(rows, LOOKED_AHEAD if dialect.may_be_plain else 0))
    is_plain = any(row.has_bare_quote for row in first)
    for row in chain(first, rows):
        is_plain = is_plain or row.has_bare_quote
        if is_plain and row.plain and len(row.plain) == len(row.cells):
            yield row.number, row.plain
        else:
            yield row.number, row.cells
