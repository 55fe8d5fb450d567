"""An experiment's TOML file."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.files.text import open_text
from wsd_boot.locations import bundled

METRICS = (
    "mean_accuracy", "macro_f1", "f1", "precision", "recall", "coverage", "coarse_f1",
    "f1_noun", "f1_verb", "f1_adjective", "f1_adverb", "f1_not_first", "encoded",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Data:
    """Paths are relative to the data folder, or to the experiment's file."""

    name: str
    test: str = ""
    test_key: str | None = None
    train: str | None = None
    """None: learn from the test text without its labels."""
    train_key: str | None = None
    sensemap: str | None = None
    seeds: str | None = None
    definitions: str | None = None
    """A seed file whose senses have definitions, or SciAD's dictionary."""
    corpus: str | None = None
    """Raw text to make pseudowords in. The seeds' sense names are the words to merge."""
    words: list[str] = field(default_factory=list)
    language: str = "en"
    metrics: list[str] = field(default_factory=list)
    """In place of the experiment's."""


@dataclass(frozen=True, kw_only=True)
class System:
    name: str
    method: str = "bootstrap"
    options: dict[str, Any] = field(default_factory=dict)
    only: list[str] = field(default_factory=list)
    """The names of the data that it runs on. Empty is all."""


@dataclass(frozen=True, kw_only=True)
class Experiment:
    name: str
    folder: Path
    title: str
    data: list[Data]
    systems: list[System]
    about: str = ""
    metrics: list[str] = field(default_factory=lambda: ["mean_accuracy", "macro_f1"])
    plots: list[str] = field(default_factory=list)
    """Besides the scores: "rounds" and "reliability"."""


def _build(kind: Any, values: Any, path: Path) -> Any:
    known = kind.__dataclass_fields__
    if not isinstance(values, dict):
        raise InputError(f"{path}: write each of the data and the systems as a [[table]].")
    for key, value in values.items():
        if key not in known:
            raise InputError(f"{path}: unknown key {key!r}. {did_you_mean(key, known)}")
        wanted = getattr(known[key].type, "__origin__", known[key].type)
        if not isinstance(value, wanted):
            raise InputError(
                f"{path}: {key} has the wrong type. Give a {getattr(wanted, '__name__', 'string')}."
            )
    for metric in set(values.get("metrics", ())) - set(METRICS):
        raise InputError(f"{path}: unknown metric {metric!r}. {did_you_mean(metric, METRICS)}")
    try:
        return kind(**values)
    except TypeError as error:
        raise InputError(f"{path}: {str(error).partition('() ')[2]}. Add it.") from error


def read_experiment(name: str | Path) -> Experiment:
    known = {path.stem: path for path in _bundled_files()}
    if not (path := known.get(str(name), Path(name))).is_file():
        raise InputError(f"Unknown experiment {str(name)!r}. {did_you_mean(str(name), known)}")
    try:
        with open_text(path, "utf-8-sig") as stream:
            values = tomllib.loads(stream.read())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}. Mend that line.") from error
    for key, kind in (("data", Data), ("systems", System)):
        entries = values.get(key)
        values[key] = [
            _build(kind, entry, path)
            for entry in (entries if isinstance(entries, list) and entries else [None])
        ]
        if len({entry.name for entry in values[key]}) < len(values[key]):
            raise InputError(f"{path}: two of the {key} have the same name. Rename one.")
    return _build(Experiment, {**values, "name": path.stem, "folder": path.parent}, path)


def _bundled_files() -> list[Path]:
    return sorted(bundled("evaluation/experiments").glob("*.toml"))


def bundled_experiments() -> list[Experiment]:
    return [read_experiment(path) for path in _bundled_files()]
