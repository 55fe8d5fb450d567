"""Show what a model learned, as one self-contained HTML page.

`report` puts each word's concordance, rules and training log into the page as JSON, which the
scripts in `page/` draw. The keys of the dicts here are the ones that those scripts read.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from wsd_boot.errors import InputError, checks_keywords
from wsd_boot.files.outputs import OutputFile, output_format
from wsd_boot.learners.prediction import Floats, Labels
from wsd_boot.model.model import ModelSource, TrainedModel
from wsd_boot.model.words import WordModel
from wsd_boot.seeds.matching import seeds_fired
from wsd_boot.seeds.targets import Sense
from wsd_boot.seeds.writer import sense_toml
from wsd_boot.settings import Settings
from wsd_boot.tagging.highlight import (
    OTHER_COLOUR,
    mixes_directions,
    sense_colour,
    text_direction,
)
from wsd_boot.text.features import Template
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.workbench.clusters import typical_members
from wsd_boot.workbench.concordance import Concordance, Source, concordances

MOST_RULES = 50_000
"""The most rules on a page that is not `full`. Its words share them equally."""
MOST_LINES = 10_000
"""The most lines on a page that is not `full`. Its words share them equally."""
LEAST_PER_WORD = 200
"""A word may have this many rules and this many lines, however many words there are."""
LINE_CHARACTERS = 80
"""The most characters on each side of the target in a line of a list."""
TYPICAL_LINES = 3
"""The number of lines of each sense that are marked as typical."""
CENTRE_WEIGHT = 3
"""In choosing the map's axes, the senses' centres are stretched by this factor against the points."""
SCRIPTS = ("elements", "lines", "why", "map", "rounds", "report")
"""The scripts in `page/`, in the order in which they are joined."""
NEW_EXAMPLES = "<new examples>"
"""Stands, in a sense's entry for the seed file, for the lines that the user corrects on the page."""
RULE_KINDS = {
    **dict.fromkeys([Template.SEED, Template.SEED_NEXT, Template.SEED_PHRASE], "your seed"),
    Template.NEARBY: "word in the window",
    Template.LEFT: "word before",
    Template.RIGHT: "word after",
    Template.LEFT_PAIR: "two words before",
    Template.RIGHT_PAIR: "two words after",
    Template.BOTH: "word on each side",
    Template.FORM: "form",
}
"""What the page calls each kind of feature. Any other comes from a pipeline, and is "syntax"."""

PageData = dict[str, Any]
"""An object of the page's JSON."""


@checks_keywords
def report(
    model: ModelSource, output: str | os.PathLike[str] | None = None, *,
    corpus: Any = None, full: bool = False, force: bool = False,
) -> str:  # fmt: skip
    """Show what a model learned, as one HTML page that loads nothing from the network.

    For each word the page has training's verdict, the senses, seeds and rules, a map of the
    occurrences, their lines with the evidence for each answer, and the course of the bootstrap.

    Args:
        model: A `Model` or its folder.
        output: A file to write the page to. None only returns it.
        corpus: The text whose lines to show. None is the training corpus, if this machine can still
            read its files, or else the lines that the model keeps.
        full: Include every line and every rule, however large the page gets.
        force: Replace a file that is not a report.

    Returns:
        The page's HTML.

    Raises:
        WsdError: If the model has no trained word, or the file may not be replaced.

    Example:
        >>> report(wsd_boot.train("sample:prose", "sample:prose", learner="cautious"))[:15]
        '<!doctype html>'
    """
    file = OutputFile(Path(output), "report", force) if output else None
    output_format(file.path if file else None, None, ["html"], "html")  # This checks the suffix.
    trained = TrainedModel.open(model)
    if not trained:
        raise InputError("A report needs a model.")
    if not trained.words:
        raise InputError("The model has only definitions, so it learned nothing to report on.")
    most_rules = None if full else max(LEAST_PER_WORD, MOST_RULES // len(trained.words))
    most_lines = None if full else max(LEAST_PER_WORD, MOST_LINES // len(trained.words))
    lines = concordances(trained, corpus, most_lines)
    words = [
        _word_data(word, concordance, trained.settings, most_rules, most_lines)
        for word, concordance in zip(trained.words.values(), lines, strict=True)
    ]
    page = _render(trained, words)
    if file:
        file.write_text(page)
    return page


def _render(model: TrainedModel, words: list[PageData]) -> str:
    """Fill the page's template with the words' data, and with the style and scripts inline."""
    assets = files(__package__) / "page"
    environment = Environment(loader=PackageLoader(__package__, "page"), autoescape=True)
    return environment.get_template("report.html").render(
        settings=model.settings,
        verdicts=_verdicts(model),
        words=words,
        style=(assets / "report.css").read_text(encoding="utf-8"),
        script="".join((assets / f"{name}.js").read_text(encoding="utf-8") for name in SCRIPTS),
    )


def _verdicts(model: TrainedModel) -> list[PageData]:
    """Return each word's verdict and warnings, with the doubtful words first.

    The warnings that belong to none of the words, as for a target that was left out, come before
    them in a row without a name.
    """
    unclaimed = dict.fromkeys(model.problems)
    rows = []
    for name, word in model.words.items():
        warnings = []
        for problem in [problem for problem in unclaimed if problem.startswith(f"Target {name!r}")]:
            del unclaimed[problem]
            warnings.append(problem)
        verdict = word.training.verdict
        if verdict:
            warnings += [sentence for sense in verdict.contradictions for sentence in sense]
        is_doubtful = bool(verdict and verdict.is_doubtful)
        rows.append({"name": name, "verdict": verdict, "warnings": warnings, "doubt": is_doubtful})
    rows.sort(key=lambda row: not row["doubt"])
    return [{"warnings": list(unclaimed)}, *rows] if unclaimed else rows


def _word_data(
    word: WordModel, concordance: Concordance, settings: Settings, most_rules: int | None,
    most_lines: int | None,
) -> PageData:  # fmt: skip
    """Gather all that the page shows of one word. Its "items" are the occurrences.

    The page counts the items itself if they have text. It shows training's counts only if not.
    """
    ranked_rules, rule_senses = word.rules.ranked()
    if concordance.source is Source.NONE:
        items = list(_items_without_text(word, most_lines))
    else:
        items = list(_items_with_text(word, concordance, settings))
    _put_on_map(items)
    return {
        "name": word.target.word,
        "occurrences": word.training.occurrences,
        "senses": list(_sense_data(word)),
        "seeds": list(_seed_data(word)),
        "ruleCount": len(ranked_rules),
        "rules": [
            _rule_data(word, rule, int(rule_senses[rule])) for rule in ranked_rules[:most_rules]
        ],
        "source": concordance.source,
        "linesLeftOut": concordance.total - len(concordance.occurrences),
        "items": items,
        "history": word.training.history,
        "stopped": word.training.stopped,
    }


def _sense_data(word: WordModel) -> Iterator[PageData]:
    """Yield what the page shows of each sense, with its counts in training."""
    target, training_log = word.compiled.target, word.training
    sizes = training_log.answered or training_log.labelled  # An older model lacks `answered`.
    for number, sense in enumerate(target.senses):
        yield {
            "name": sense.name,
            "definition": sense.definition,
            "wordnet": training_log.verdict.wordnet[number] if training_log.verdict else (),
            "isOther": number == target.other,
            "colour": OTHER_COLOUR if number == target.other else sense_colour(number),
            "seeded": training_log.seeded[number],
            "labelled": sizes[number],
            "words": word.typical_words[number],
            "entry": _entry_round_new_examples(sense),
        }


def _entry_round_new_examples(sense: Sense) -> tuple[str, str]:
    """Return a sense's entry for a seed file, as the text before and after any new examples.

    Example:
        >>> _entry_round_new_examples(Sense("fish", ("trout",)))
        ('fish = {seeds = ["trout"], examples = [', ']}')
    """
    entry = sense_toml(replace(sense, examples=(*sense.examples, NEW_EXAMPLES)))
    before, _, after = entry.strip().rpartition(f'"{NEW_EXAMPLES}"')
    return before, after


def _seed_data(word: WordModel) -> Iterator[PageData]:
    """Yield each seed with its hits in training, and how many of those ended with another sense.

    A model of format 1 lacks these counts, so they are None.
    """
    for number, pattern in enumerate(word.compiled.patterns):
        hits, disputes = word.training.seeds[number] if word.training.seeds else (None, None)
        yield {"text": pattern.text, "sense": pattern.sense, "hits": hits, "disputes": disputes}


def _rule_data(word: WordModel, rule: int, sense: int) -> list[Any]:
    """Return a rule's row of the page's table: its wording, kind, sense, θ and training count."""
    feature = word.rules.features[rule]
    return [
        feature.describe(word.target.word),
        RULE_KINDS.get(feature.template, "syntax"),
        sense,
        round(float(word.rules.theta[rule].max()), 3),
        int(word.rules.counts[rule]),
    ]


def _items_with_text(
    word: WordModel, concordance: Concordance, settings: Settings
) -> Iterator[PageData]:
    """Yield each answered occurrence for the page, with its line, answer, seeds and point.

    An item's "seededAs" is the sense that the seeds give it. As in training, it has none if the seeds
    of two senses fire.
    """
    fired = seeds_fired(word.compiled, concordance.occurrences, settings)
    for place, occurrence in enumerate(concordance.occurrences):
        answer, row = concordance.answers[place], concordance.rows[place]
        if not answer:
            continue
        line, context = occurrence.line(LINE_CHARACTERS), _context(occurrence, settings.reach)
        seed_senses = {seed.sense for seed in fired[place]}
        item = {
            "line": line,
            "dir": text_direction("".join(line)) or "ltr",
            "isMixed": mixes_directions("".join(line)),
            "sense": word.senses.index(answer.sense),
            "confidence": answer.confidence,
            "evidence": answer.evidence,
            "engine": answer.engine,
            "seeds": [word.compiled.patterns.index(seed) for seed in fired[place]],
            "seededAs": seed_senses.pop() if len(seed_senses) == 1 else None,
            "point": concordance.points.get(place),
        }
        if context != line:
            item["context"] = context
        if row is not None:
            item |= _training_outcome(word, row)
        yield item


def _context(occurrence: Occurrence, reach: int) -> tuple[str, str, str]:
    """Return a line that is long enough to hold every word that the evidence could name.

    Args:
        reach: How many tokens the model reads on each side. A word is one token or more.
    """
    sides = occurrence.left.split()[-reach:], occurrence.right.split()[:reach]
    longest = max(len(" ".join(words)) for words in sides)
    return occurrence.line(
        max(longest + 2, LINE_CHARACTERS)
    )  # The 2 is for the spaces at its ends.


def _items_without_text(word: WordModel, most: int | None) -> Iterator[PageData]:
    """Yield up to `most` rows of the training sample, so that a page with no lines still has a map."""
    sample = word.sample
    for row, point in enumerate(sample.points[:most]):
        sense = int(sample.senses[row])
        # In a model of format 2, some examples of `other` start in round 0 without a seed.
        is_seeded = sample.rounds[row] == 0 and (
            word.training.verdict or word.training.seeded[sense]
        )
        yield {
            "sense": sense,
            "confidence": round(float(sample.confidences[row]), 3),
            "seededAs": sense if is_seeded else None,
            "point": point,
            **_training_outcome(word, row),
        }


def _training_outcome(word: WordModel, row: int) -> PageData:
    """Return the sense that training gave a row of its sample, and in which round, or -1 for none."""
    return {"trained": int(word.sample.senses[row]), "round": int(word.sample.rounds[row])}


def _put_on_map(items: list[PageData]) -> None:
    """Replace each item's "point" by its place on the map, and mark each sense's typical items."""
    mapped = [item for item in items if item["point"] is not None]
    if not mapped:
        return
    points = np.array([item["point"] for item in mapped], float)
    senses = np.array([item["sense"] for item in mapped])
    for item, coordinates in zip(mapped, _map_coordinates(points, senses), strict=True):
        item["point"] = coordinates
    # An item that training left unlabelled is a poor example of its sense.
    is_labelled = np.array([item.get("round") != -1 for item in mapped])
    for sense in np.unique(senses[is_labelled]):
        for row in typical_members(points, is_labelled & (senses == sense), TYPICAL_LINES):
            mapped[row]["typical"] = True


def _map_coordinates(points: Floats, senses: Labels) -> list[list[float]]:
    """Project points on the plane that best separates the senses, and scale them to the unit square.

    The plane is that of the two principal axes of the points together with the senses' centres,
    which weigh more. With only two senses, the second axis shows what varies most besides.
    """
    points = np.pad(points.astype(float), ((0, 0), (0, 2)))  # There must be two axes to choose.
    points -= points.mean(axis=0)
    centres = np.array([points[senses == sense].mean(axis=0) for sense in np.unique(senses)])
    weighted_centres = CENTRE_WEIGHT * (centres - centres.mean(axis=0)) / len(centres) ** 0.5
    weighted = np.vstack([weighted_centres, points / len(points) ** 0.5])
    _, axes = np.linalg.eigh(weighted.T @ weighted)  # The main axes come last.
    plane = points @ axes[:, [-1, -2]]
    return ((plane - plane.min(axis=0)) / np.maximum(np.ptp(plane, axis=0), 1e-9)).round(3).tolist()
