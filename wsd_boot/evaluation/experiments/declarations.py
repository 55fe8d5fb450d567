"""Read and check the TOML file that declares an experiment."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.files.locations import bundled_path
from wsd_boot.files.text import open_text
from wsd_boot.settings import Options

Metric = Literal[
    "mean_accuracy", "macro_f1", "f1", "precision", "recall", "coverage", "coarse_f1",
    "f1_noun", "f1_verb", "f1_adjective", "f1_adverb", "f1_not_first", "encoded", "score",
    "with_wrong_seed", "right_at_0.9", "per_second", "senses", "share_at_0.9", "confidence_gap",
    "words_below", "holds", "share_error", "interval_width", "mentions_right",
    "v_measure", "paired_f", "b_cubed", "adjusted_rand",
]  # fmt: skip
"""The name of a score that an experiment can show as a column of its table."""


class Data(Options):
    """A `[[data]]` table of an experiment's file, which declares one data set.

    Paths are relative to the data folder, or to the experiment's file.
    """

    name: str
    test: str = ""
    """The gold data to score on. It is not needed with a `corpus` or `abbreviations`."""
    test_key: str | None = None
    """The file of the test set's senses, if the set does not have them itself."""
    train: str | None = None
    """The gold data to learn from. If it is None, systems learn from the test text."""
    train_key: str | None = None
    """The file of the training set's senses, if the set does not have them itself."""
    sensemap: str | None = None
    """The task's sense hierarchy, for the metric `coarse_f1`."""
    seeds: str | None = None
    """A seed file. Only the words that it has are scored."""
    more_seeds: list[str] = Field(default_factory=list)
    """Other seed files, for the systems that take a mean over several."""
    definitions: str | None = None
    """A seed file whose senses have definitions, or SciAD's dictionary."""
    senses: str | None = None
    """A sheet that groups the gold senses, and gives each group's seeds and definition."""
    pooled: bool = False
    """Whether the training set joins the test set, so that one text is both learned from and scored."""
    corpus: str | None = None
    """Raw text to make pseudowords in. The seeds' sense names are the words to merge."""
    abbreviations: str | None = None
    """Abstracts with their definitions, as in Ab3P's corpus. They give the instances and senses."""
    words: list[str] = Field(default_factory=list)
    """The only words to score; empty is all. With a `corpus` and no seeds, the words to merge."""
    sample: int | None = Field(default=None, ge=1)
    """Score only this many of the test instances, drawn at random."""
    language: str = "en"
    metrics: list[Metric] = Field(default_factory=list)
    """The scores to show for this data set. Empty means those of the experiment."""


class System(Options):
    """One way to predict senses, which becomes one row of an experiment's table."""

    name: str
    method: str = "bootstrap"
    """The name of the function to run, from `runner.METHODS`."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The keyword arguments of that function."""
    answers: str | None = None
    """A file of answers to score, in place of a method. With a * in its name, each file gets a row."""
    optional: bool = False
    """Whether to leave the system out if its answers are not there."""
    only: list[str] = Field(default_factory=list)
    """The names of the data sets that it runs on. Empty is all."""


class Experiment(Options):
    """A whole experiment: its systems, the data sets to run them on, and what to report."""

    name: str
    """The name of its file, without ".toml"."""
    folder: Path
    """The folder of its file, where relative paths are also looked for."""
    title: str = "Results"
    data: list[Data] = Field(min_length=1)
    systems: list[System] = Field(min_length=1)
    baseline: str | None = None
    """The name of the system that the others are tested against. None means the first."""
    about: str = ""
    """The text that is printed above the table."""
    metrics: list[Metric] = Field(default=["mean_accuracy", "macro_f1"])
    """The scores to show, for each data set that does not name its own."""
    plots: list[str] = Field(default_factory=list)
    """The plots to draw besides the bar chart of scores: "rounds" and "reliability"."""
    separate_tables: bool = False
    """Whether each data set has a table of its own, and not columns in one table."""


def read_experiment(name: str | Path | Mapping[str, Any]) -> Experiment:
    """Read and check an experiment: a bundled one's name, a TOML file, or such a file's mapping."""
    if isinstance(name, Mapping):
        return _checked({"name": "experiment", **name, "folder": Path()}, "The experiment")
    bundled = {path.stem: path for path in _bundled_files()}
    path = bundled.get(str(name), Path(name))
    if not path.is_file():
        raise InputError(f"Unknown experiment {str(name)!r}. {did_you_mean(str(name), bundled)}")
    try:
        with open_text(path, "utf-8-sig") as stream:
            values = tomllib.loads(stream.read())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}. Mend that line.") from error
    return _checked(values | {"name": path.stem, "folder": path.parent}, str(path))


def _checked(values: dict[str, Any], place: str) -> Experiment:
    """Return the experiment that has these values. An error's message starts with `place`."""
    try:
        experiment = Experiment.given(**values)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    for kind, entries in (("data", experiment.data), ("systems", experiment.systems)):
        if len({entry.name for entry in entries}) < len(entries):
            raise InputError(f"{place}: two of the {kind} have the same name. Rename one.")
    return experiment


def bundled_experiments() -> list[Experiment]:
    """Return the experiments that come with the package, in the order of their file names."""
    return [read_experiment(path) for path in _bundled_files()]


def _bundled_files() -> list[Path]:
    """Return the TOML files of the experiments that come with the package, sorted."""
    return sorted(bundled_path("evaluation/experiments").glob("*.toml"))
