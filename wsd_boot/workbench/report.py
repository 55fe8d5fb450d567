"""One self-contained HTML page of what a model learned."""

import os
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from wsd_boot.errors import InputError, checks_keywords
from wsd_boot.files.outputs import Output, output_format
from wsd_boot.learners.prediction import Floats, Labels
from wsd_boot.model.model import ModelSource, TrainedModel
from wsd_boot.model.words import Sample, WordModel
from wsd_boot.seeds.patterns import seeds_fired
from wsd_boot.settings import Settings
from wsd_boot.tagging.display import OTHER_COLOUR, colour, direction
from wsd_boot.text.features import Template
from wsd_boot.workbench import uses
from wsd_boot.workbench.concordance import Concordance, concordances

RULES, LINES = 50_000, 10_000
"""The most that a page holds unless it is asked for all. Its words share them."""
FEWEST = 200
"""Each word has at least this many."""
TYPICAL = 3
SCRIPTS = ("elements", "lines", "map", "rounds", "report")
KINDS = {
    **dict.fromkeys([Template.SEED, Template.SEED_NEXT, Template.SEED_PHRASE], "your seed"),
    Template.NEARBY: "word in the window",
    Template.LEFT: "word before",
    Template.RIGHT: "word after",
    Template.LEFT_PAIR: "two words before",
    Template.RIGHT_PAIR: "two words after",
    Template.BOTH: "word on each side",
    Template.FORM: "form",
}
"""The other templates come from a pipeline's syntax."""
Item = dict[str, Any]


def _plane(points: Floats, senses: Labels) -> list[list[float]]:
    """The plane that best shows the senses' centres apart, and then most of what varies besides."""
    points = np.pad(points.astype(float), ((0, 0), (0, 2)))
    points -= points.mean(axis=0)
    centres = np.array([points[senses == sense].mean(axis=0) for sense in np.unique(senses)])
    weighted = np.vstack(
        [3 * (centres - centres.mean(axis=0)) / len(centres) ** 0.5, points / len(points) ** 0.5]
    )
    plane = points @ np.linalg.eigh(weighted.T @ weighted)[1][:, [-1, -2]]
    return ((plane - plane.min(axis=0)) / np.maximum(np.ptp(plane, axis=0), 1e-9)).round(3).tolist()


def _trained(sample: Sample, row: int) -> Item:
    """What training made of a row. Round 0 is the seeds', and -1 is none."""
    return {"trained": int(sample.senses[row]), "round": int(sample.rounds[row])}


def _lines(word: WordModel, lines: Concordance, settings: Settings) -> Iterator[Item]:
    fired = seeds_fired(word.compiled, lines.occurrences, settings)
    for number, (occurrence, row, answer) in enumerate(
        zip(lines.occurrences, lines.rows, lines.answers, strict=True)
    ):
        if answer:
            line = occurrence.line(80)
            yield {
                "line": line,
                "dir": direction("".join(line)) or "ltr",
                "sense": word.senses.index(answer.sense),
                "confidence": answer.confidence,
                "evidence": answer.evidence,
                "engine": answer.engine,
                "seeds": list(map(word.compiled.patterns.index, fired[number])),
                "point": lines.points.get(number),
                **({} if row is None else _trained(word.sample, row)),
            }


def _points_alone(sample: Sample, most: int | None) -> Iterator[Item]:
    for row, point in enumerate(sample.points[:most]):
        sense, confidence = int(sample.senses[row]), round(float(sample.confidences[row]), 3)
        yield {"sense": sense, "confidence": confidence, "point": point, **_trained(sample, row)}


def _place(items: list[Item]) -> None:
    """Put the items on the map, and mark each sense's most typical."""
    if not (mapped := [item for item in items if item["point"] is not None]):
        return
    points = np.array([item["point"] for item in mapped], float)
    senses = np.array([item["sense"] for item in mapped])
    for item, place in zip(mapped, _plane(points, senses), strict=True):
        item["point"] = place
    labelled = np.array([item.get("round") != -1 for item in mapped])
    for sense in np.unique(senses[labelled]):
        for row in uses.typical(points, labelled & (senses == sense), TYPICAL):
            mapped[row]["typical"] = True


def _senses(word: WordModel) -> Iterator[Item]:
    target, log = word.compiled.target, word.training
    for number, sense in enumerate(target.senses):
        yield {
            "name": sense.name,
            "definition": sense.definition,
            "isOther": number == target.other,
            "colour": OTHER_COLOUR if number == target.other else colour(number),
            "seeded": log.seeded[number],
            "labelled": (log.answered or log.labelled)[number],
            "words": word.typical_words[number],
        }


def _seeds(word: WordModel, items: list[Item]) -> Iterator[Item]:
    for number, pattern in enumerate(word.compiled.patterns):
        hits = [item["sense"] != pattern.sense for item in items if number in item.get("seeds", ())]
        counts = word.training.seeds[number] if word.training.seeds else (len(hits), sum(hits))
        yield {
            "text": pattern.text,
            "sense": pattern.sense,
            "hits": counts[0],
            "disputes": counts[1],
        }


def _word(name: str, model: TrainedModel, lines: Concordance, limits: list[int | None]) -> Item:
    word, (most_rules, most_lines) = model.words[name], limits
    rules, (order, senses) = word.rules, word.rules.ranked()
    items = list(_lines(word, lines, model.settings)) or list(
        _points_alone(word.sample, most_lines)
    )
    _place(items)
    return {
        "name": name,
        "occurrences": word.training.occurrences,
        "senses": list(_senses(word)),
        "seeds": list(_seeds(word, items)),
        "ruleCount": len(order),
        "rules": [
            [
                rules.features[rule].describe(name),
                KINDS.get(rules.features[rule].template, "syntax"),
                int(senses[rule]),
                round(float(rules.theta[rule].max()), 3),
                int(rules.counts[rule]),
            ]
            for rule in order[:most_rules]
        ],
        "source": lines.source,
        "linesLeftOut": lines.total - len(lines.occurrences),
        "items": items,
        "history": word.training.history,
        "stopped": word.training.stopped,
    }


@checks_keywords
def report(
    model: ModelSource, output: str | os.PathLike[str] | None = None, *,
    corpus: Any = None, full: bool = False, force: bool = False,
) -> str:  # fmt: skip
    """Show what a model learned, as one HTML page that loads nothing from the network.

    Args:
        model: A `Model` or its folder.
        output: A file to write the page to.
        corpus: The text whose lines to show. None is the training corpus, if this machine can still
            read its files, or else the lines that the model keeps.
        full: Include every line and every rule, however large the page gets.
        force: Replace a file that is not a report.

    Returns:
        The page.

    Example:
        >>> report(wsd_boot.train("sample:prose", "sample:prose", learner="cautious"))[:15]
        '<!doctype html>'
    """
    file = Output(Path(output), "report", force) if output else None
    output_format(file.path if file else None, None, ["html"], "html")
    if not (opened := TrainedModel.open(model)):
        raise InputError("A report needs a model.")
    if not opened.words:
        raise InputError("The model has only definitions, so it learned nothing to report on.")
    limits = [None if full else max(FEWEST, most // len(opened.words)) for most in (RULES, LINES)]
    lines, assets = concordances(opened, corpus, limits[1]), files(__package__) / "page"
    page = (
        Environment(loader=PackageLoader(__package__, "page"), autoescape=True)
        .get_template("report.html")
        .render(
            settings=opened.settings,
            problems=opened.problems,
            words=[_word(name, opened, lines[name], limits) for name in opened.words],
            style=(assets / "report.css").read_text(encoding="utf-8"),
            script="".join((assets / f"{name}.js").read_text(encoding="utf-8") for name in SCRIPTS),
        )
    )
    if file:
        file.write_text(page)
    return page
