"""Read seeds from TOML, from a spreadsheet, or from a Python mapping."""

import os
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from wsd_boot.errors import SeedError, did_you_mean
from wsd_boot.files.locations import bundled
from wsd_boot.files.rows import Spellings, table_rows
from wsd_boot.files.text import open_text, refuse_binary, suffix_of
from wsd_boot.seeds.targets import LONGEST, Seeds, parse_seeds, tidy

MAX_CHARACTERS = 2**25
WORDS, DEFINITIONS = ("word", "term", "acronym"), ("definition", "expansion")
SHEETS = [("word", "sense", "seed"), *product(WORDS, DEFINITIONS)]
"""The columns that a sheet must have: any one of these."""
SeedSource = Seeds | Mapping[str, Any] | str | os.PathLike[str]


def seed_path(source: str | os.PathLike[str]) -> Path:
    """`sample:NAME` is one of the bundled files."""
    if not str(source).startswith("sample:"):
        return Path(source)
    name, known = str(source).removeprefix("sample:"), sorted(bundled("seeds").glob("*.toml"))
    if name not in (names := [path.stem for path in known]):
        raise SeedError(f"No bundled seeds are called {name!r}. {did_you_mean(name, names)}")
    return known[names.index(name)]


def is_spreadsheet(path: Path) -> bool:
    return suffix_of(path) in (".csv", ".tsv", ".txt")


def read_seeds(source: SeedSource, encoding: str = "utf-8") -> Seeds:
    """A mistake in one target is kept as a problem; a file that cannot be parsed is an error.

    `encoding` is for a spreadsheet. TOML is UTF-8 by definition.
    """
    if isinstance(source, Seeds):
        return source
    if isinstance(source, Mapping):
        return parse_seeds(source)
    if not isinstance(source, str | os.PathLike):
        raise SeedError('Give the seeds as a path, or like {"plant": {"living": ["life"], ...}}.')
    path = seed_path(source)
    return _spreadsheet(path, encoding) if is_spreadsheet(path) else _toml(path)


def seed_text(path: Path) -> str:
    with open_text(path) as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise SeedError(f"{path}: a seed file may have {MAX_CHARACTERS:,} characters. Split it.")
    refuse_binary(text, str(path))
    return text


def _toml(path: Path) -> Seeds:
    text = seed_text(path).removeprefix("\ufeff")
    try:
        return parse_seeds(tomllib.loads(text), str(path))
    except RecursionError:
        raise SeedError(f"{path}: nested too deeply. Seeds need only four levels.") from None
    except ValueError as error:
        remedy = "Use straight quotes" if "“" in text or "‘" in text else "Mend that line"
        raise SeedError(
            f'{path}: not valid TOML: {error}. {remedy}; a sense looks like living = ["life"].'
        ) from error


def _sheet_rows(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, str]]]:
    """A sheet of definitions needs no seeds, and a sense with no name goes by its definition."""
    for number, row in table_rows(path, SHEETS[0], encoding, alternatives=SHEETS[1:]):
        word, definition = (
            next((row[n] for n in names if n in row), "") for names in (WORDS, DEFINITIONS)
        )
        yield (
            number,
            {"sense": definition[:LONGEST].strip(), **row, "word": word, "definition": definition},
        )


def _spreadsheet(path: Path, encoding: str) -> Seeds:
    declared: dict[str, dict[str, Any]] = {}
    words: Spellings = Spellings()
    senses_of: dict[str, Spellings] = defaultdict(Spellings)
    problems: dict[str, str] = {}
    word = sense = ""
    for number, row in _sheet_rows(path, encoding):
        # People write a word or a sense once, and leave the cells below it empty or merged.
        if (typed := tidy(row["word"])) and words(typed) != word:
            word, sense = words(typed), ""
        if "seed" not in row and row["word"].strip() and not row["sense"]:
            sense = ""
        if typed := tidy(row["sense"]):
            sense = senses_of[word](typed)
        if not (word and sense):
            missing = "word" if not word else "sense" if "seed" in row else "definition"
            problems[word] = f"{path}, line {number}: no {missing}. Fill it in."
            continue
        senses = declared.setdefault(word, {"senses": {}})["senses"]
        entry = senses.setdefault(sense, {"seeds": [], "definition": [], "examples": []})
        for key, column in (
            ("seeds", "seed"),
            ("definition", "definition"),
            ("examples", "example"),
        ):
            entry[key] += filter(None, [tidy(row.get(column, ""))])
    seeds = parse_seeds({w: entry for w, entry in declared.items() if w not in problems}, str(path))
    return Seeds(seeds.targets, [*problems.values(), *seeds.problems])
