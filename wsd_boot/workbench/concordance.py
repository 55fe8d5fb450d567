"""The lines that a report shows for each word: read again from a corpus, or kept in the model."""

import logging
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from wsd_boot.corpus.sources import documents
from wsd_boot.errors import EncoderError, InputError
from wsd_boot.learners.prediction import Floats
from wsd_boot.model.model import TrainedModel
from wsd_boot.records import Answer
from wsd_boot.text.occurrences import Occurrence, Spans
from wsd_boot.training.examples import prepare, without_repeats, written_examples
from wsd_boot.training.gathering import scan
from wsd_boot.training.provenance import line_key, provenance_of
from wsd_boot.workbench import uses

log = logging.getLogger(__name__)

MAPPED = 1000
"""Lines that are placed on the map, if training never saw them."""


class Concordance(NamedTuple):
    source: str
    """Where the lines are from: "corpus", "model", or "none" if there are none."""
    total: int
    """How many different lines there are. `occurrences` may be a sample of them."""
    occurrences: list[Occurrence]
    rows: list[int | None]
    """Each one's row in the model's sample, if it was in that."""
    answers: list[Answer | None]
    points: dict[int, Floats]
    """By place in `occurrences`, for those that are on the map."""


def _found(model: TrainedModel, corpus: Any) -> dict[str, list[Occurrence]]:
    """Each word's occurrences in the corpus that is given, or else in the one that it was trained on."""
    targets: dict[Any, dict[str, Any]] = defaultdict(dict)
    for name, word in model.words.items():
        targets[provenance_of(word).corpus if corpus is None else None][name] = word.compiled
    if corpus is not None:
        return scan(documents(corpus), targets[None], model.settings)
    found: dict[str, list[Occurrence]] = {}
    for own in filter(None, targets):
        try:
            found |= scan(own, targets[own], model.settings)
        except InputError as error:
            log.warning("The training corpus cannot be read again. %s", error)
    return found


def _answers(model: TrainedModel, occurrences: list[Occurrence]) -> list[Answer | None]:
    try:
        return list(model.decide(Spans.of(occurrences), cached=True))
    except EncoderError as error:
        log.warning("The report gives the rules' answers alone. %s", error)
        return list(model.decide(Spans.of(occurrences), "rules"))


def _new_points(model: TrainedModel, name: str, occurrences: list[Occurrence]) -> dict[int, Floats]:
    compiled, settings = model.words[name].compiled, model.settings.replace(pipeline=None)
    examples = prepare(compiled, occurrences[:MAPPED], [], settings)
    try:
        rows, points = uses.cloud(examples, settings)
    except EncoderError:
        rows, points = uses.cloud(examples, settings.replace(encoder=None))
    return dict(zip(rows.tolist(), points, strict=True))


def _concordance(
    model: TrainedModel, name: str, found: list[Occurrence], most: int | None
) -> Concordance:
    word, sample = model.words[name], model.words[name].sample
    rows: list[int | None]
    if found:
        places = {key: row for row, key in enumerate(provenance_of(word).keys)}
        examples = [example for example, _ in written_examples(word.compiled, model.settings)]
        keyed = {line_key(o): o for o in (*examples, *without_repeats(found))}
        # The sample comes first. A key is a digest, so each part is in an order that favours nothing.
        keys = sorted(keyed, key=lambda key: (key not in places, key))
        source, occurrences, rows = "corpus", [keyed[k] for k in keys], list(map(places.get, keys))
    elif sample.lines:
        occurrences = [Occurrence("", 0, 0, name, *line) for line in sample.lines]
        source, rows = "model", list(range(len(occurrences)))
    else:
        return Concordance("none", 0, [], [], [], {})
    total, occurrences, rows = len(occurrences), occurrences[:most], rows[:most]
    points = {
        n: sample.points[row].astype(np.float64) for n, row in enumerate(rows) if row is not None
    }
    if 2 * len(points) < min(len(rows), len(sample.points)):
        points = _new_points(model, name, occurrences)
    return Concordance(source, total, occurrences, rows, _answers(model, occurrences), points)


def concordances(model: TrainedModel, corpus: Any, most: int | None) -> dict[str, Concordance]:
    """At most `most` lines of each word, with the answers that the model gives them."""
    found = _found(model, corpus)
    return {name: _concordance(model, name, found.pop(name, []), most) for name in model.words}
