"""The measures that the scorer reads: everything that can speak for or against a sense.

A new kind of evidence is one more entry here, followed by a new fit of the scorer. Saved models
know the measures by name, so a name must keep its meaning.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wsd_boot.encoding.sentences import is_acronym
from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.prediction import Floats, Labels, softmax
from wsd_boot.model.descriptions import Descriptions, measures_of_senses
from wsd_boot.model.dictionary import Link, synsets_of
from wsd_boot.model.profiles import Shapes
from wsd_boot.model.scorer import Measures
from wsd_boot.model.shared import Shared
from wsd_boot.model.words import WordModel
from wsd_boot.seeds.patterns import Compiled
from wsd_boot.seeds.targets import Target
from wsd_boot.text.contexts import Case
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.wordnet.views import WordNetView, chance_of_pos, view_of


class Surface(NamedTuple):
    """What is known of some occurrences of one word without an encoder. Each has a row."""

    seeds: Labels
    """For each seed, how many tokens from the target it fires, or 0."""
    shapes: Shapes | None
    tokens: Labels
    """The number of tokens in the context."""
    lemmas: Labels
    """The number of different lemmas in the context."""
    rules: Floats
    """π from the rules that match."""
    lemma_odds: Floats | None
    """The sum of `Profiles.lemma_odds` over the rules that match."""
    static: Floats | None
    """The direction of the sum of the context's static word vectors."""

    def take(self, rows: Labels) -> "Surface":
        """Return the same for some of the occurrences."""
        seeds, shapes, *arrays = self
        taken: Any = (None if array is None else array[rows] for array in arrays)
        return Surface(seeds[rows], shapes and shapes.take(rows), *taken)


def log_chance(chances: Floats, floor: float = 0.01) -> Floats:
    """Return the logarithm, with a floor so that one certain source cannot outweigh all others."""
    return np.log(chances + floor)


def of_target(compiled: Compiled, seeds: Labels) -> Measures:
    """Measure what the seed file says: what kind of sense each is, and which seeds fire."""
    target = compiled.target
    nearness = np.where(seeds > 0, np.maximum(seeds, 1) ** -0.5, 0) @ compiled.seed_senses
    return measures_of_senses(target) | {
        "senses": np.log(len(target.senses)),
        "acronym": is_acronym(target.word),
        "seed fires": nearness > 0,
        "seed nearness": nearness,
    }


def view_for(
    target: Target, descriptions: Descriptions | None, found: Sequence[Occurrence], vectors: Vectors
) -> WordNetView | None:
    """Return the WordNet tagger's view of the occurrences, if the word was described for it."""
    if descriptions is None or descriptions.queries is None:
        return None
    return view_of(found, vectors, synsets_of(target))


def of_dictionary(
    target: Target,
    descriptions: Descriptions | None,
    link: Link | None,
    occurrences: Sequence[Occurrence],
    view: WordNetView | None,
) -> Measures:
    """Measure what the WordNet tagger says: the part of speech, and the linked synsets' chances."""
    if not (view and descriptions and descriptions.queries is not None):
        return {}
    measures: Measures = {"description's query": view.queries @ descriptions.queries.T}
    if target.pos:
        is_listed = np.arange(len(target.senses)) != target.other
        chance = chance_of_pos(view, occurrences, target.pos)
        measures["part of speech"] = np.outer(log_chance(chance), is_listed)
    if link:
        phrase = link.likeness_of_phrases(occurrences)
        chances = view.synsets @ link.chances
        measures |= {
            "dictionary": chances,
            "log dictionary": log_chance(chances),
            "dictionary's direction": view.queries @ link.directions.T,
            "dictionary's share": log_chance(link.shares @ link.chances),
            "strongest link": link.chances.max(axis=0),
            "phrase": phrase,
            "in a phrase": phrase.any(axis=1, keepdims=True),
            "gloss likeness": view.gloss_likeness[:, None],
        }
    return measures


def _rules_vote(word: WordModel, surface: Surface) -> Floats:
    scores = log_chance(surface.rules, 1e-12)
    if surface.static is not None and word.rules.static is not None:
        scores += surface.static @ word.rules.static
    return log_chance(softmax(scores), 1e-4)


def _of_training(word: WordModel, surface: Surface) -> Measures:
    """Measure what both engines of a trained word use."""
    measures = of_target(word.compiled, surface.seeds)
    if word.rules.seed_odds is not None:
        measures["rare seed"] = word.seed_weights(surface.seeds) @ word.compiled.seed_senses
    if word.descriptions and word.descriptions.static is not None and surface.static is not None:
        measures["description's words"] = surface.static @ word.descriptions.static.T
    if (profiles := word.profiles) and surface.shapes:
        case, form, pos = surface.shapes
        measures |= {
            "letter case": profiles.case_odds[case],
            "inflection": profiles.form_odds[form] + profiles.pos_odds[pos],
            "capital": (case == Case.CAPITAL)[:, None],
            "tokens": np.log1p(surface.tokens)[:, None],
            "uses": np.log1p(profiles.sizes),
            "share": log_chance(profiles.sizes / profiles.sizes.sum()),
        }
    return measures | {name: np.array(values) for name, values in word.training.measures.items()}


def by_rules(word: WordModel, surface: Surface) -> Measures:
    """Measure all that the rules engine goes by."""
    measures = _of_training(word, surface) | {"rules": _rules_vote(word, surface)}
    if word.profiles and surface.lemma_odds is not None:
        measures["familiar words"] = word.profiles.familiarity(surface.lemma_odds, surface.lemmas)
        measures["static vote"] = surface.static @ word.rules.static  # type: ignore[operator]
    return measures


def by_encoder(
    word: WordModel,
    shared: Shared | None,
    surface: Surface,
    occurrences: Sequence[Occurrence],
    vectors: Vectors,
    view: WordNetView | None,
) -> Measures:
    """Measure all that the encoder engine goes by. `view` is what `view_for` returned."""
    assert word.head
    measures = _of_training(word, surface) | {
        "encoder": log_chance(word.head.predict(vectors), 1e-4),
        "rules beside the encoder": _rules_vote(word, surface),
    }
    if word.head.first_weights is not None and word.head.first_bias is not None:
        measures["first chances"] = vectors @ word.head.first_weights + word.head.first_bias
    if shared and (profiles := word.profiles):
        meanings = (
            view.queries if view else shared.meanings(vectors, profiles.origin, profiles.scale)
        )
        cosines = meanings @ profiles.centres
        measures |= {"centre": cosines, "typicality": cosines - profiles.usual_cosine}
    if word.sample.is_labelled is not None and word.sample.is_labelled.any():
        points = word.head.project(vectors)
        measures["nearest example"] = word.sample.nearest_example(points, len(word.senses))
    target = word.compiled.target
    return measures | of_dictionary(target, word.descriptions, word.link, occurrences, view)
