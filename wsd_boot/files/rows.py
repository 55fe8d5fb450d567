"""Rows of named values from JSON Lines, CSV and TSV, as people really save them."""

import csv
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from wsd_boot.errors import InputError
from wsd_boot.files.text import MAX_LINE, numbered_lines

HEADER_WITHIN = 50
"""A table's header may stand this many lines down, under titles and empty rows."""


def json_rows(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, dict[str, Any]]]:
    """Each JSON object with its line number. Empty lines are passed over."""
    return parse_json_lines(numbered_lines(path, encoding), path)


def parse_json_lines(
    lines: Iterable[tuple[int, str]], path: Path
) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in lines:
        if not line.strip():
            continue
        try:
            row = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {number}, column {error.pos + 1}: not valid JSON ({error.msg}). "
                "Write one JSON object on each line."
            ) from error
        if not isinstance(row, dict):
            raise InputError(
                f'{path}, line {number}: not a JSON object. Write each line like {{"text": "..."}}.'
            )
        yield number, row


def column_key(name: str) -> str:
    """Column names match whatever their letter case and surrounding space."""
    return name.strip().lower()


class Spellings(dict[str, str]):
    """A name that people type again and again is the same name in any case, with or without a stop."""

    def __call__(self, name: str) -> str:
        return self.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip(". "), name)


def table_rows(
    path: Path,
    required: Sequence[str],
    encoding: str = "utf-8",
    *,
    alternatives: Sequence[Sequence[str]] = (),
    as_written: bool = False,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number, keyed by `column_key` or `as_written`. Empty rows are passed over.

    The header is the first line that has the required columns or one of the `alternatives`.
    It settles the separator.
    """
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    lines = numbered_lines(path, encoding)
    choices = [[column_key(name) for name in names] for names in (required, *alternatives)]
    written, wanted, separator, spaced = _find_header(path, lines, choices)
    keys = header = [column_key(name) for name in written]
    if as_written:
        keys = [name.strip() or f"column {number}" for number, name in enumerate(written, 1)]
        for name in (name for name in keys if keys.count(name) > 1):
            raise InputError(f"{path}: two columns are called {name!r}. Rename one.")
    needed = max(header.index(name) for name in wanted) + 1
    for number, cells in _records(path, lines, separator, spaced):
        if not "".join(cells).strip() or [column_key(cell) for cell in cells] == header:
            continue
        if len(cells) < needed or "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells under a header of {len(header)}. "
                f"Fill the row, and put quotes round any cell that holds {separator!r}."
            )
        yield number, dict(zip(keys, cells + [""] * len(header), strict=False))


def _find_header(
    path: Path, lines: Iterator[tuple[int, str]], choices: list[list[str]]
) -> tuple[list[str], list[str], str, bool]:
    """The column names, the choice that they have, the separator, and whether spaces follow it."""
    separators = "\t,;|" if ".tsv" in path.name.lower() else ",\t;|"
    first, seen = "", set()
    for number, line in islice(lines, HEADER_WITHIN):
        first = first or line.strip()
        for separator in separators:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            header = [column_key(cell) for cell in cells]
            seen.update(header)
            for wanted in (wanted for wanted in choices if set(wanted) <= set(header)):
                if twice := [name for name in wanted if header.count(name) > 1]:
                    raise InputError(
                        f"{path}, line {number}: two columns are called {twice[0]!r}. Rename one."
                    )
                return (
                    cells,
                    wanted,
                    separator,
                    line.count(separator) == line.count(f"{separator} ") > 0,
                )
    wanted = max(choices, key=lambda names: len(seen.intersection(names)))
    raise InputError(
        f"{path}: no header with the column{'s' * (len(wanted) > 1)} {', '.join(wanted)}; the "
        f"file starts with {first[:80]!r}. Add or rename the columns."
    )


def _records(
    path: Path, lines: Iterator[tuple[int, str]], separator: str, spaced: bool
) -> Iterator[tuple[int, list[str]]]:
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterable[str]:
        while line := (again.popleft() if again else next(lines, None)):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, strict=True, skipinitialspace=spaced
            ):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error as error:
            number, line = taken[0]
            if separator != "\t":
                raise InputError(
                    f"{path}, line {number}: bad quoting ({error}). "
                    'Close the quote, and write a quote inside a cell as "".'
                ) from error
            # Spreadsheets quote TSV cells but most programs do not: there a quote is just text.
            yield number, line.rstrip("\r\n").split("\t")
            again.extendleft(reversed(taken[1:]))
            taken.clear()
