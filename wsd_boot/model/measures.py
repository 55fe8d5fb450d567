"""Compute the measures that the scorer reads: everything that can speak for or against a sense.

`rule_measures` and `encoder_measures` give those of the two engines, from what `match_rules` found
in each context. Both engines also read `WordModel.measures`. docs/scorer.md has a table of them all.

A new kind of evidence is one more entry here, followed by a new fit of the scorer. Saved models
know the measures by name, so a name must keep its meaning.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.prediction import Floats, Labels, softmax
from wsd_boot.model.descriptions import Descriptions, measures_of_target
from wsd_boot.model.matching import RuleMatches
from wsd_boot.model.parameters import StaticVectors, length_scaled_odds
from wsd_boot.model.rulebook import times_own
from wsd_boot.model.scorer import Measures, log_chance
from wsd_boot.model.wordnet_link import WordNetLink
from wsd_boot.model.words import WordModel
from wsd_boot.seeds.patterns import CompiledTarget
from wsd_boot.seeds.targets import Target
from wsd_boot.text.contexts import Case
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.wordnet.predictions import WordNetPrediction, chance_of_pos

VOTE_FLOOR = 1e-4
"""This is added to the chances of the rules and of the encoder's head before their log is taken."""


def rule_measures(matches: RuleMatches) -> Measures:
    """Return the rules engine's measures of some occurrences. None needs an encoder."""
    measures = _context_measures(matches) | {"rules": _rules_vote(matches)}
    if matches.lemma_odds is not None:
        measures |= {"familiar words": _familiarity(matches), "static vote": matches.static_vote}
    return measures


def encoder_measures(
    word: WordModel,
    static_vectors: StaticVectors | None,
    matches: RuleMatches,
    occurrences: Sequence[Occurrence],
    vectors: Vectors,
    prediction: WordNetPrediction | None,
) -> Measures:
    """Return all the measures that the encoder engine gives to the scorer.

    Args:
        word: The model of a word that was trained with an encoder.
        static_vectors: The model's static word vectors, if it has any.
        matches: What matched in the occurrences' contexts.
        occurrences: Some occurrences of the word.
        vectors: Their contextual vectors.
        prediction: The WordNet tagger's prediction for them, if the word has a dictionary.
    """
    head, profiles = word.head, word.profiles
    assert head
    measures = (
        word.measures
        | _context_measures(matches)
        | {
            "encoder": log_chance(head.predict(vectors), VOTE_FLOOR),
            "rules beside the encoder": _rules_vote(matches),
        }
    )
    if matches.lemma_odds is not None:
        measures["familiar words beside the encoder"] = _familiarity(matches)
    if head.first_weights is not None and head.first_bias is not None:
        measures["first chances"] = vectors @ head.first_weights + head.first_bias
    if static_vectors and profiles:
        if prediction:
            meanings: np.ndarray = prediction.queries
        else:
            meanings = static_vectors.meanings(vectors, profiles.origin, profiles.scale)
        cosines = meanings @ profiles.centres
        measures |= {"centre": cosines, "typicality": cosines - profiles.usual_cosine}
    if word.sample.is_labelled is not None and word.sample.is_labelled.any():
        points = head.project(vectors)
        measures["nearest example"] = word.sample.nearest_example(points, len(word.senses))
    return measures | wordnet_measures(
        word.target, word.descriptions, word.link, occurrences, prediction
    )


def _context_measures(matches: RuleMatches) -> Measures:
    """Return the measures of a context that the rules and the encoder engines share.

    They come from the seeds, the words of the senses' descriptions, and how the target is written.
    """
    stack, words, distances = matches.stack, matches.words, matches.seed_distances
    sum_by_sense = partial(times_own, matrices=stack.seed_sense_matrix, words=words)
    measures = _seed_measures(distances, sum_by_sense)
    if stack.seed_odds is not None:
        next_to_target, further_off = np.moveaxis(stack.seed_odds[words], 2, 0)
        weights = np.where(distances == 1, next_to_target, further_off) * (distances > 0)
        measures["rare seed"] = sum_by_sense(weights)
    if matches.description_cosines is not None:
        measures["description's words"] = matches.description_cosines
    if shapes := matches.shapes:
        measures |= {
            "letter case": stack.case_odds[words, shapes.case],
            "inflection": stack.form_odds[words, shapes.form] + stack.pos_odds[words, shapes.pos],
            "capital": (shapes.case == Case.CAPITAL)[:, None],
            "tokens": np.log1p(matches.token_counts)[:, None],
        }
    return measures


def _familiarity(matches: RuleMatches) -> Floats:
    """Return how much more familiar each context's lemmas are to each sense than is usual."""
    stack, words, counts = matches.stack, matches.words, matches.lemma_counts
    odds = matches.lemma_odds + counts[:, None] * stack.unseen_odds[words]
    return length_scaled_odds(odds, counts) - stack.usual_familiarity[words]


def _rules_vote(matches: RuleMatches) -> Floats:
    """Return the log probability of each sense, by the rules times the static vectors' classifier."""
    scores = log_chance(matches.rule_chances, 1e-12)
    if matches.static_vote is not None:
        scores += matches.static_vote
    return log_chance(softmax(scores), VOTE_FLOOR)


def target_measures(compiled: CompiledTarget, seed_distances: Labels) -> Measures:
    """Return the measures that need no training: what kind each sense is, and which seeds fire.

    Args:
        compiled: The target.
        seed_distances: How many tokens from the target each seed fires, or 0 if it does not, of
            shape (occurrences, seeds).
    """
    by_seeds = _seed_measures(seed_distances, lambda values: values @ compiled.seed_sense_matrix)
    return measures_of_target(compiled.target) | by_seeds


def _seed_measures(distances: Labels, sum_by_sense: Callable[[Floats], Floats]) -> Measures:
    """Measure whether each sense's seeds fire, and how near. Each counts as 1 / √distance."""
    nearness = sum_by_sense((distances > 0) / np.sqrt(np.maximum(distances, 1)))
    return {"seed fires": nearness > 0, "seed nearness": nearness}


def wordnet_measures(
    target: Target,
    descriptions: Descriptions | None,
    link: WordNetLink | None,
    occurrences: Sequence[Occurrence],
    prediction: WordNetPrediction | None,
) -> Measures:
    """Return the measures that come from the WordNet tagger, or none if it made no prediction.

    They say how like each sense's description an occurrence is, and whether it has the target's
    part of speech. With a link from the senses to synsets, they also give each sense's probability
    as Σ P(synset | occurrence) · P(sense | synset).
    """
    if not (prediction and descriptions and descriptions.queries is not None):
        return {}
    measures: Measures = {"description's query": prediction.queries @ descriptions.queries.T}
    is_english = descriptions.synsets is None
    measures["multilingual dictionary"] = not is_english
    if target.pos and is_english:  # In other languages the tagger is less sure of it.
        # A wrong part of speech counts against every sense but `other`.
        is_listed = np.arange(len(target.senses)) != target.other
        pos_chance = chance_of_pos(prediction, occurrences, target.pos)
        measures["part of speech"] = np.outer(log_chance(pos_chance), is_listed)
    if link:
        phrase_likeness = link.likeness_of_phrases(occurrences)
        chances = prediction.synsets @ link.chances
        measures |= {
            "dictionary": chances,
            "log dictionary": log_chance(chances),
            "dictionary's direction": prediction.queries @ link.directions.T,
            "dictionary's share": log_chance(link.shares @ link.chances),
            "strongest link": link.chances.max(axis=0),
            "phrase": phrase_likeness,
            "in a phrase": phrase_likeness.any(axis=1, keepdims=True),
            "gloss likeness": prediction.gloss_likeness[:, None],
        }
    return measures
