"""Show what a model learned, as one self-contained HTML page.

For each word, `report` gathers concordance lines, from a corpus or from the model itself, and has
the model answer them. It puts those and the rules into the page as JSON, which the scripts in
`page/` draw. The keys of the dicts here are the ones that those scripts read.
"""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader

from wsd_boot.corpus.sources import Corpus, read_documents
from wsd_boot.errors import EncoderError, InputError, checks_keywords
from wsd_boot.files.outputs import OutputFile, output_format
from wsd_boot.learners.prediction import Floats, Labels
from wsd_boot.model.model import ModelSource, TrainedModel
from wsd_boot.model.words import TrainingSample, WordModel
from wsd_boot.records import Answer
from wsd_boot.seeds.matching import seeds_fired
from wsd_boot.seeds.patterns import CompiledTarget
from wsd_boot.settings import Settings
from wsd_boot.tagging.highlight import OTHER_COLOUR, sense_colour, text_direction
from wsd_boot.text.features import Template
from wsd_boot.text.occurrences import Occurrence, OccurrenceBatch
from wsd_boot.training.examples import extract_examples, without_repeats, written_examples
from wsd_boot.training.provenance import line_key, provenance_of
from wsd_boot.training.scan import find_occurrences
from wsd_boot.workbench.clusters import sample_points, typical_members

log = logging.getLogger(__name__)

MOST_RULES = 50_000
"""The most rules on a page that is not `full`. Its words share them equally."""
MOST_LINES = 10_000
"""The most lines on a page that is not `full`. Its words share them equally."""
LEAST_PER_WORD = 200
"""A word may have this many rules and this many lines, however many words there are."""
MOST_NEW_POINTS = 1000
"""The most lines of a word that are placed on the map if training never saw them."""
TYPICAL_LINES = 3
"""The number of lines of each sense that are marked as typical."""
CENTRE_WEIGHT = 3
"""In choosing the map's axes, the senses' centres are stretched by this factor against the points."""
SCRIPTS = ("elements", "lines", "map", "rounds", "report")
"""The scripts in `page/`, in the order in which they are joined."""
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


class Concordance(NamedTuple):
    """The occurrences of one word that the page shows, with the model's answers."""

    source: str
    """Where the lines are from: "corpus", "model", or "none" if there are none."""
    total: int
    """How many different lines there are. `occurrences` may be a sample of them."""
    occurrences: list[Occurrence]
    rows: list[int | None]
    """Each occurrence's row in the model's training sample, or None if it was not in that."""
    answers: list[Answer | None]
    points: dict[int, Floats]
    """The point of each occurrence that is on the map, by its place in `occurrences`."""


@checks_keywords
def report(
    model: ModelSource, output: str | os.PathLike[str] | None = None, *,
    corpus: Any = None, full: bool = False, force: bool = False,
) -> str:  # fmt: skip
    """Show what a model learned, as one HTML page that loads nothing from the network.

    For each word the page has its senses, seeds and rules, a map of its occurrences, their lines
    with the evidence for each answer, and the course of the bootstrap.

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
    by_word = _corpus_occurrences(trained, corpus)
    words = []
    for name in trained.words:
        concordance = _concordance(trained, name, by_word.pop(name, []), most_lines)
        words.append(_word_data(trained, name, concordance, most_rules, most_lines))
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
        problems=model.problems,
        words=words,
        style=(assets / "report.css").read_text(encoding="utf-8"),
        script="".join((assets / f"{name}.js").read_text(encoding="utf-8") for name in SCRIPTS),
    )


def _corpus_occurrences(model: TrainedModel, corpus: Any) -> dict[str, list[Occurrence]]:
    """Find each word's occurrences in the given corpus, or with None in the one it was trained on.

    A word is left out if its training corpus is not known or cannot be read.
    """
    if corpus is not None:
        targets = {name: word.compiled for name, word in model.words.items()}
        return find_occurrences(read_documents(corpus), targets, model.settings)
    # After an update, a model's words may have been trained on different corpora.
    targets_by_corpus: dict[Corpus, dict[str, CompiledTarget]] = defaultdict(dict)
    for name, word in model.words.items():
        if training_corpus := provenance_of(word).corpus:
            targets_by_corpus[training_corpus][name] = word.compiled
    occurrences: dict[str, list[Occurrence]] = {}
    for training_corpus, targets in targets_by_corpus.items():
        try:
            occurrences |= find_occurrences(training_corpus, targets, model.settings)
        except InputError as error:
            log.warning("The training corpus cannot be read again. %s", error)
    return occurrences


def _concordance(
    model: TrainedModel, name: str, in_corpus: list[Occurrence], most: int | None
) -> Concordance:
    """Choose up to `most` lines of a word to show, and give them answers and points for the map.

    Args:
        in_corpus: The word's occurrences in a corpus. With none, the model's own lines are shown.
    """
    word = model.words[name]
    sample = word.sample
    if in_corpus:
        source = "corpus"
        occurrences, rows = _match_to_sample(word, in_corpus, model.settings)
    elif sample.lines:
        source = "model"
        occurrences = [Occurrence("", 0, 0, name, *line) for line in sample.lines]
        rows = list(range(len(occurrences)))
    else:
        return Concordance("none", 0, [], [], [], {})
    total = len(occurrences)
    occurrences, rows = occurrences[:most], rows[:most]
    points = {
        place: sample.points[row].astype(np.float64)
        for place, row in enumerate(rows)
        if row is not None
    }
    # If under half of the lines that could have a point do, this is not the training text.
    if 2 * len(points) < min(len(rows), len(sample.points)):
        points = _new_points(model, name, occurrences)
    return Concordance(source, total, occurrences, rows, _answers(model, occurrences), points)


def _match_to_sample(
    word: WordModel, in_corpus: list[Occurrence], settings: Settings
) -> tuple[list[Occurrence], list[int | None]]:
    """Find which of a corpus's occurrences, and of the seed file's examples, training sampled.

    Returns:
        The distinct occurrences with the sampled ones first, and each one's row in the word's
        sample or None.
    """
    row_by_key = {key: row for row, key in enumerate(provenance_of(word).keys)}
    examples = [example for example, _ in written_examples(word.compiled, settings)]
    by_key = {line_key(o): o for o in (*examples, *without_repeats(in_corpus))}
    # A key is a hash, so sorting by it shuffles the lines, and any first few are a fair sample.
    keys = sorted(by_key, key=lambda key: (key not in row_by_key, key))
    return [by_key[key] for key in keys], [row_by_key.get(key) for key in keys]


def _new_points(model: TrainedModel, name: str, occurrences: list[Occurrence]) -> dict[int, Floats]:
    """Compute points for the map for occurrences that training never saw, by place in the list.

    They come from the features if the encoder cannot be loaded.
    """
    # A pipeline could drop some occurrences, and then rows would no longer be places in the list.
    settings = model.settings.replace(pipeline=None)
    compiled = model.words[name].compiled
    examples = extract_examples(compiled, occurrences[:MOST_NEW_POINTS], [], settings)
    try:
        rows, points = sample_points(examples, settings)
    except EncoderError:
        rows, points = sample_points(examples, settings.replace(encoder=None))
    return dict(zip(rows.tolist(), points, strict=True))


def _answers(model: TrainedModel, occurrences: list[Occurrence]) -> list[Answer | None]:
    """Return the model's answer for each occurrence, by the rules alone if the encoder fails."""
    batch = OccurrenceBatch.of(occurrences)
    try:
        return list(model.decide(batch, cached=True))
    except EncoderError as error:
        log.warning("The report gives the rules' answers alone. %s", error)
        return list(model.decide(batch, "rules"))


def _word_data(
    model: TrainedModel, name: str, concordance: Concordance, most_rules: int | None,
    most_lines: int | None,
) -> PageData:  # fmt: skip
    """Gather all that the page shows of one word. Its "items" are the occurrences."""
    word = model.words[name]
    ranked_rules, rule_senses = word.rules.ranked()
    items = list(_items_with_text(word, concordance, model.settings))
    if not items:
        items = list(_items_without_text(word.sample, most_lines))
    _put_on_map(items)
    return {
        "name": name,
        "occurrences": word.training.occurrences,
        "senses": list(_sense_data(word)),
        "seeds": list(_seed_data(word, items)),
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
    """Yield each sense's name, definition, colour, counts and typical words, for the page."""
    target, training_log = word.compiled.target, word.training
    sizes = training_log.answered or training_log.labelled  # An older model lacks `answered`.
    for number, sense in enumerate(target.senses):
        yield {
            "name": sense.name,
            "definition": sense.definition,
            "isOther": number == target.other,
            "colour": OTHER_COLOUR if number == target.other else sense_colour(number),
            "seeded": training_log.seeded[number],
            "labelled": sizes[number],
            "words": word.typical_words[number],
        }


def _seed_data(word: WordModel, items: list[PageData]) -> Iterator[PageData]:
    """Yield each seed with its number of hits, and how many of those ended with another sense."""
    for number, pattern in enumerate(word.compiled.patterns):
        if word.training.seeds:
            hits, disputes = word.training.seeds[number]
        else:  # A model of format 1 lacks these counts, so take them from the page's lines.
            senses = [item["sense"] for item in items if number in item.get("seeds", ())]
            hits = len(senses)
            disputes = sum(sense != pattern.sense for sense in senses)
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
    """Yield each answered occurrence for the page, with its line, answer, seeds and point."""
    fired = seeds_fired(word.compiled, concordance.occurrences, settings)
    for place, occurrence in enumerate(concordance.occurrences):
        answer, row = concordance.answers[place], concordance.rows[place]
        if not answer:
            continue
        line = occurrence.line(80)
        item = {
            "line": line,
            "dir": text_direction("".join(line)) or "ltr",
            "sense": word.senses.index(answer.sense),
            "confidence": answer.confidence,
            "evidence": answer.evidence,
            "engine": answer.engine,
            "seeds": [word.compiled.patterns.index(seed) for seed in fired[place]],
            "point": concordance.points.get(place),
        }
        if row is not None:
            item |= _training_outcome(word.sample, row)
        yield item


def _items_without_text(sample: TrainingSample, most: int | None) -> Iterator[PageData]:
    """Yield up to `most` rows of the training sample, so that a page with no lines still has a map."""
    for row, point in enumerate(sample.points[:most]):
        yield {
            "sense": int(sample.senses[row]),
            "confidence": round(float(sample.confidences[row]), 3),
            "point": point,
            **_training_outcome(sample, row),
        }


def _training_outcome(sample: TrainingSample, row: int) -> PageData:
    """Return the sense that training gave a row, and its round: 0 for a seed, -1 for no label."""
    return {"trained": int(sample.senses[row]), "round": int(sample.rounds[row])}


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
