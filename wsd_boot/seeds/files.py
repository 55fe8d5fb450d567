"""Read seeds from TOML, from a spreadsheet, or from a Python mapping."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wsd_boot.errors import SeedError, did_you_mean
from wsd_boot.files.locations import bundled
from wsd_boot.files.names import WORKBOOKS, suffix_of
from wsd_boot.files.text import whole_text
from wsd_boot.seeds.sheets import read_sheet
from wsd_boot.seeds.targets import Seeds, parse_seeds
from wsd_boot.settings import listed

MAX_CHARACTERS = 2**25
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
    return suffix_of(path) in (".csv", ".tsv", ".txt", *WORKBOOKS)


def read_seeds(source: SeedSource, encoding: str | None = None) -> Seeds:
    """A mistake in one target is kept as a problem; a file that cannot be parsed is an error.

    TOML is UTF-8 by definition, so only an `encoding` that names its file applies to it.
    """
    if isinstance(source, Seeds):
        return source
    if isinstance(source, Mapping):
        return parse_seeds(source)
    if not isinstance(source, str | os.PathLike):
        raise SeedError('Give the seeds as a path, or like {"plant": {"living": ["life"], ...}}.')
    path = seed_path(source)
    return read_sheet(path, encoding) if is_spreadsheet(path) else _toml(path, encoding)


def seed_text(path: Path, encoding: str | None = None) -> str:
    return whole_text(path, encoding, MAX_CHARACTERS)


def _toml(path: Path, encoding: str | None) -> Seeds:
    by_file = ",".join(entry for entry in listed(encoding) if "=" in entry)
    text = seed_text(path, by_file).removeprefix("\ufeff")
    try:
        return parse_seeds(tomllib.loads(text), str(path))
    except RecursionError:
        raise SeedError(f"{path}: nested too deeply. Seeds need only four levels.") from None
    except ValueError as error:
        remedy = "Use straight quotes" if "“" in text or "‘" in text else "Mend that line"
        raise SeedError(
            f'{path}: not valid TOML: {error}. {remedy}; a sense looks like living = ["life"].'
        ) from error
