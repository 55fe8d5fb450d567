"""One self-contained HTML page of what a model learned."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from wsd_boot.errors import InputError, checks_keywords
from wsd_boot.files.atomic import write_text
from wsd_boot.model.model import ModelSource, TrainedModel
from wsd_boot.model.words import Sample, WordModel
from wsd_boot.tagging.highlight import PALETTE

RULES = 2000
"""The page lists this many of a word's rules, the most distinctive first."""
POINTS = 20_000
"""And this many occurrences in all."""


def _map(points: np.ndarray, senses: np.ndarray) -> np.ndarray:
    """The plane that best shows the senses' centres apart, and then most of what varies besides."""
    points = np.pad(points.astype(float), ((0, 0), (0, 2)))
    points -= points.mean(axis=0)
    centres = np.array([points[senses == sense].mean(axis=0) for sense in np.unique(senses)])
    weighted = np.vstack(
        [3 * (centres - centres.mean(axis=0)) / len(centres) ** 0.5, points / len(points) ** 0.5]
    )
    plane = points @ np.linalg.eigh(weighted.T @ weighted)[1][:, [-1, -2]]
    return (plane - plane.min(axis=0)) / np.maximum(np.ptp(plane, axis=0), 1e-9)


def _occurrences(sample: Sample, most: int) -> list[list[Any]]:
    places = _map(sample.points, sample.senses).round(3).tolist()
    columns = (
        sample.senses.tolist(),
        sample.confidences.astype(float).round(3).tolist(),
        sample.rounds.tolist(),
    )
    lines = sample.lines or [("", "", "")] * len(places)
    return [
        [*line, *rest, *place] for line, place, *rest in zip(lines, places, *columns, strict=True)
    ][:most]


def _word(name: str, word: WordModel, most: int) -> dict[str, Any]:
    rules, (order, senses) = word.rules, word.rules.ranked()
    target, log = word.compiled.target, word.training
    return {
        "name": name,
        "occurrences": log.occurrences,
        "senses": [
            {
                "name": sense.name,
                "seeds": sense.seeds,
                "definition": sense.definition,
                "seeded": seeded,
                "labelled": labelled,
            }
            for sense, seeded, labelled in zip(target.senses, log.seeded, log.labelled, strict=True)
        ],
        "ruleCount": len(order),
        "rules": [
            [
                rules.features[f].describe(name),
                int(senses[f]),
                round(float(rules.theta[f].max()), 3),
                int(rules.counts[f]),
            ]
            for f in order[:RULES]
        ],
        "hasText": bool(word.sample.lines),
        "sample": _occurrences(word.sample, most),
        "history": log.history,
        "stopped": log.stopped,
    }


def is_report(path: Path) -> bool:
    with path.open("rb") as stream:
        return b"<title>wsd_boot: " in stream.read(1024)


@checks_keywords
def report(model: ModelSource, output: str | os.PathLike[str] | None = None) -> str:
    """Show what a model learned, as one HTML page that loads nothing from the network.

    Args:
        model: A `Model` or its folder.
        output: A file to write the page to.

    Returns:
        The page.

    Example:
        >>> report(wsd_boot.train("sample:prose", "sample:prose", learner="cautious"))[:15]
        '<!doctype html>'
    """
    if not (opened := TrainedModel.open(model)):
        raise InputError("A report needs a model.")
    if not opened.words:
        raise InputError("The model has only definitions, so it learned nothing to report on.")
    most, assets = max(200, POINTS // len(opened.words)), files(__package__) / "page"
    page = (
        Environment(loader=PackageLoader(__package__, "page"), autoescape=True)
        .get_template("report.html")
        .render(
            settings=opened.settings,
            problems=opened.problems,
            data={
                "palette": PALETTE,
                "words": [_word(name, word, most) for name, word in opened.words.items()],
            },
            style=(assets / "report.css").read_text(encoding="utf-8"),
            script=(assets / "report.js").read_text(encoding="utf-8"),
        )
    )
    if output:
        write_text(Path(output), page)
    return page
