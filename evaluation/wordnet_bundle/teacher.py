"""Record what BERT and its networks make of some text, for the small encoder to imitate."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from training_data import PASSAGES_PER_FILE, AnnotatedSegment, encode_cached

from wsd_boot.learners.prediction import softmax
from wsd_boot.wordnet.bundle import (
    KINDS,
    PHRASE_FACTS,
    Bundle,
    phrase_facts,
    spelling_class,
    word_facts,
)
from wsd_boot.wordnet.inventory import POS_TAGS, WordNetSense
from wsd_boot.wordnet.segments import Segment, find_phrases

CANDIDATES = 8
"""A word's likeliest senses are kept, up to this many."""
GOLD_SHARE = 0.5
"""Where a word's sense was annotated, it gets this share of the target, and BERT shares the rest."""
IMPOSSIBLE = -1e4
"""The score of a place among the candidates that no sense fills."""


class WordTargets(NamedTuple):
    """What the small encoder should give each word of a segment. Every array has a row for each."""

    vectors: Any
    """BERT's standardised vector."""
    queries: Any
    facts: Any
    """The word's `word_facts`, which are an input and not a target."""
    kinds: Any
    """The probability of each of `KINDS`."""
    senses: Any
    """The inventory's numbers of the likeliest candidates, shape (words, `CANDIDATES`)."""
    scores: Any
    """BERT's score for each of those."""
    chances: Any
    """The wanted probability of each. They are all 0 for a word that has no choice of senses."""


class PhraseTargets(NamedTuple):
    """What the small encoder should give each possible phrase of a segment."""

    words: Any
    """The indices of its first and last word."""
    facts: Any
    """Its `phrase_facts`."""
    chances: Any
    """The probabilities that its words are separate, and that they are one entry."""


class Taught(NamedTuple):
    """A segment, with the teacher's outputs for its words and its possible phrases."""

    segment: Segment
    words: WordTargets
    phrases: PhraseTargets


def teach(bundle: Bundle, items: list[AnnotatedSegment]) -> Iterator[Taught]:
    """Run BERT and its networks on some segments, and yield their outputs for each."""
    for first in range(0, len(items), PASSAGES_PER_FILE):
        chunk = items[first : first + PASSAGES_PER_FILE]
        encoded = encode_cached(bundle.encoder, [item.segment.passage for item in chunk])
        ends = np.cumsum([len(item.segment.words) for item in chunk])
        by_segment = np.split(bundle.networks.standardise(encoded), ends[:-1])
        for item, vectors in zip(chunk, by_segment, strict=True):
            words = _word_targets(bundle, item, vectors)
            yield Taught(item.segment, words, _phrase_targets(bundle, item.segment, vectors))


def _word_targets(bundle: Bundle, item: AnnotatedSegment, vectors: Any) -> WordTargets:
    """Return the targets for a segment's words, given their standardised vectors.

    A word's candidates are those of its annotated part of speech, or else of the likeliest one.
    """
    segment, networks = item.segment, bundle.networks
    count = len(vectors)
    forms = segment.forms()
    facts = [
        word_facts(*spelling, bundle.inventory)
        for spelling in zip(forms, segment.cases, strict=True)
    ]
    kinds = softmax(networks.perceptron("kind", np.hstack([vectors, facts], dtype=np.float32)))
    queries = networks.query(vectors, vectors.mean(axis=0, keepdims=True))
    gold = {first: sense for first, last, _, sense in item.annotations if sense and first == last}

    senses = np.zeros((count, CANDIDATES), np.int32)
    scores = np.full((count, CANDIDATES), IMPOSSIBLE, np.float32)
    chances = np.zeros((count, CANDIDATES), np.float32)
    for word, form in enumerate(forms):
        kind = gold[word].pos if word in gold else KINDS[kinds[word].argmax()]
        candidates = bundle.inventory.candidates(form, kind) if kind in POS_TAGS else ()
        if len(candidates) > 1:
            numbers = np.array([sense.number for sense in candidates])
            spellings = [spelling_class(form, segment.cases[word], sense) for sense in candidates]
            all_scores = bundle.scores(queries[word], numbers, spellings)
            wanted = _wanted_chances(all_scores, candidates, gold.get(word))
            best = np.argsort(-wanted)[:CANDIDATES]
            senses[word, : len(best)] = numbers[best]
            scores[word, : len(best)] = all_scores[best]
            chances[word, : len(best)] = wanted[best]
    halved = (np.asarray(array, np.float16) for array in (vectors, queries, facts, kinds))
    return WordTargets(*halved, senses, scores, chances)


def _wanted_chances(
    scores: Any, candidates: tuple[WordNetSense, ...], gold: WordNetSense | None
) -> Any:
    """Return the teacher's probability of each candidate, moved towards the annotated one if any."""
    chances = softmax(scores[None])[0]
    if gold in candidates:
        chances *= 1 - GOLD_SHARE
        chances[candidates.index(gold)] += GOLD_SHARE
    return chances


def _phrase_targets(bundle: Bundle, segment: Segment, vectors: Any) -> PhraseTargets:
    """Return the targets for a segment's possible phrases, given its words' standardised vectors."""
    words, facts = [], []
    for first, last, pos in find_phrases(segment, bundle.inventory):
        sense = bundle.inventory.candidates(segment.form(first, last), pos)[0]
        counts = bundle.phrase_counts(sense)
        words.append((first, last))
        facts.append(phrase_facts(segment, first, last, sense, counts))
    word_array = np.array(words, np.int64).reshape(-1, 2)
    fact_array = np.array(facts, np.float32).reshape(-1, PHRASE_FACTS)
    inputs = np.hstack([*vectors[word_array.T], fact_array])
    return PhraseTargets(
        word_array, fact_array, softmax(bundle.networks.perceptron("phrase", inputs))
    )
