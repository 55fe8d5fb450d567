"""Gather the lines that a report shows of each word, with the model's answer for each.

The lines come from a corpus, or from the model if it keeps text. Each also gets a point in the
encoder's space, from which the report draws its map.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from wsd_boot.corpus.sources import Corpus, read_documents
from wsd_boot.errors import EncoderError, InputError
from wsd_boot.learners.prediction import Floats
from wsd_boot.model.model import TrainedModel
from wsd_boot.model.words import WordModel
from wsd_boot.records import Answer
from wsd_boot.seeds.patterns import CompiledTarget
from wsd_boot.text.occurrences import Occurrence, OccurrenceBatch
from wsd_boot.training.examples import extract_examples, without_repeats
from wsd_boot.training.provenance import line_key, provenance_of
from wsd_boot.training.scan import find_occurrences
from wsd_boot.workbench.clusters import sample_points

log = logging.getLogger(__name__)

MOST_NEW_POINTS = 1000
"""The most lines of a word that are placed on the map if training never saw them."""


class Source(StrEnum):
    """Where a word's lines come from."""

    NAMED_CORPUS = "named corpus"
    TRAINING_CORPUS = "training corpus"
    MODEL = "model"
    NONE = "none"


class Concordance(NamedTuple):
    """The occurrences of one word that a report shows, with the model's answers."""

    source: Source
    total: int
    """How many different lines there are. `occurrences` may be a sample of them."""
    occurrences: list[Occurrence]
    rows: list[int | None]
    """Each occurrence's row in the model's training sample, or None if it is not known to have one."""
    answers: list[Answer | None]
    points: dict[int, Floats]
    """The point of each occurrence that is on the map, by its place in `occurrences`."""


def concordances(model: TrainedModel, corpus: Any, most: int | None) -> Iterator[Concordance]:
    """Yield the concordance of each of the model's words, in order.

    Args:
        model: The model that answers the lines.
        corpus: The text to take the lines from. None is the training corpus, if this machine can
            still read it, and otherwise the lines that the model keeps.
        most: The most lines of a word, or None for all of them.
    """
    if corpus is None:
        by_word = _training_occurrences(model)
    else:
        targets = {name: word.compiled for name, word in model.words.items()}
        by_word = find_occurrences(read_documents(corpus), targets, model.settings)
    for name, word in model.words.items():
        in_corpus = by_word.pop(name, [])
        if corpus is not None or in_corpus:
            source = Source.TRAINING_CORPUS if corpus is None else Source.NAMED_CORPUS
            occurrences, rows = _match_to_sample(word, in_corpus)
        else:
            source = Source.MODEL if word.sample.lines else Source.NONE
            occurrences = [Occurrence("", 0, 0, name, *line) for line in word.sample.lines]
            rows = list(range(len(occurrences)))
        shown, rows = occurrences[:most], rows[:most]
        points = _points(model, word, shown, rows)
        yield Concordance(source, len(occurrences), shown, rows, _answers(model, shown), points)


def _training_occurrences(model: TrainedModel) -> dict[str, list[Occurrence]]:
    """Find each word's occurrences in the corpus that it was trained on.

    A word is left out if its training corpus is not known or cannot be read.
    """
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


def _match_to_sample(
    word: WordModel, in_corpus: list[Occurrence]
) -> tuple[list[Occurrence], list[int | None]]:
    """Find which of a corpus's occurrences training sampled.

    Returns:
        The distinct occurrences with the sampled ones first, and each one's row in the word's
        sample or None.
    """
    row_by_key = {key: row for row, key in enumerate(provenance_of(word).keys)}
    by_key = {line_key(occurrence): occurrence for occurrence in without_repeats(in_corpus)}
    # A key is a hash, so sorting by it shuffles the lines, and any first few are a fair sample.
    keys = sorted(by_key, key=lambda key: (key not in row_by_key, key))
    return [by_key[key] for key in keys], [row_by_key.get(key) for key in keys]


def _points(
    model: TrainedModel, word: WordModel, occurrences: list[Occurrence], rows: list[int | None]
) -> dict[int, Floats]:
    """Return the points for the map, by each occurrence's place in the list.

    For the training text they are the model's own. For other text they are computed, from the
    features if the encoder cannot be loaded.
    """
    points = {
        place: word.sample.points[row].astype(np.float64)
        for place, row in enumerate(rows)
        if row is not None
    }
    is_training_text = 2 * len(points) >= min(len(rows), len(word.sample.points))
    if is_training_text:
        return points
    # A pipeline could drop some occurrences, and then rows would no longer be places in the list.
    settings = model.settings.replace(pipeline=None)
    examples = extract_examples(word.compiled, occurrences[:MOST_NEW_POINTS], [], settings)
    try:
        places, new_points = sample_points(examples, settings)
    except EncoderError:
        places, new_points = sample_points(examples, settings.replace(encoder=None))
    return dict(zip(places.tolist(), new_points, strict=True))


def _answers(model: TrainedModel, occurrences: list[Occurrence]) -> list[Answer | None]:
    """Return the model's answer for each occurrence, by the rules alone if the encoder fails."""
    batch = OccurrenceBatch.of(occurrences)
    try:
        return list(model.decide(batch, cached=True))
    except EncoderError as error:
        log.warning("The report gives the rules' answers alone. %s", error)
        return list(model.decide(batch, "rules"))
