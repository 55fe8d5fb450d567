"""Link a user's senses to WordNet's synsets, so that the WordNet tagger can help to choose.

`link_measures` measures how well each synset goes with each sense. `link_senses` gives those
measures to the linker, a network like the scorer, which shares each synset among the senses.

An array here that has a row for each synset also has a last row, the name row. It stands for the
word's use as a name that WordNet lacks, such as a company's.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from wsd_boot.encoding.vectors import (
    MINILM,
    Vectors,
    embed_definitions,
    embed_texts,
    sentence_encoder_name,
    unit_length,
)
from wsd_boot.learners.prediction import Floats, Labels, softmax
from wsd_boot.model.descriptions import (
    Descriptions,
    descriptions_of,
    measures_of_senses,
    name_words,
)
from wsd_boot.model.dictionary import Dictionary, inventory_of
from wsd_boot.model.parameters import ReadOnlyArrays
from wsd_boot.model.scorer import Measures, Scorer
from wsd_boot.seeds.targets import Target
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.wordnet.bundle import get_bundle
from wsd_boot.wordnet.inventory import (
    Synset,
    form_of,
    get_inventory,
    wordnet_spelling,
)
from wsd_boot.wordnet.predictions import candidate_senses

NAME_GLOSS = "the name of a company, an organisation, a person or a place"
"""The gloss of the name row."""
NAME_SHARE = 0.02
"""The share of a word's occurrences that are taken to be names, before any text is seen."""
PRIOR_COUNT = 3
"""Counts of synsets are smoothed with this many occurrences, spread as in a wider set."""
LIFT_FLOOR = 0.003
"""This is added to both shares in a lift, so that the ratio of two tiny shares stays near 1."""
DIRECTION_POWER = 4
"""A link's probability is raised to this power, so that only sure synsets shape a sense's direction."""
UNRELATED_COSINE = 0.3
"""The usual cosine of two texts that share nothing but the target."""
WORD_BEFORE = re.compile(r"\b(\w+)[\s-]+$")
"""Captures the last word of a left context, if only spaces or hyphens follow it."""
WORD_AFTER = re.compile(r"^[\s-]+(\w+)")
"""Captures the first word of a right context, if only spaces or hyphens come before it."""
NEIGHBOUR_CHARACTERS = 30
"""The word before or after a target is looked for within this many characters."""


@dataclass(frozen=True)
class WordNetLink(ReadOnlyArrays):
    """A mapping that says which of the user's senses each of the word's WordNet synsets belongs to.

    The synsets are those of the word's `Dictionary`. A last row stands for the word's use as a name
    that WordNet lacks, such as a company's.
    """

    chances: Floats
    """P(sense | synset), of shape (synsets + 1, senses). Each row sums to 1."""
    shares: Floats
    """Each synset's share of the training text, or with no corpus its share in SemCor."""
    directions: Vectors
    """For each sense, the unit-length weighted mean of its synsets' vectors in the tagger's space."""
    phrases: Labels
    """The inventory's numbers for the senses of phrases that have the word, such as "arms race"."""
    phrase_likeness: Floats
    """The cosine of each phrase's gloss with each sense's description, less UNRELATED_COSINE."""

    def likeness_of_phrases(self, occurrences: Sequence[Occurrence]) -> Floats:
        """Return how like each sense the WordNet phrase is that each occurrence is part of.

        The result has shape (occurrences, senses). An occurrence that is in no phrase gets zeros.
        """
        with_zero_row = np.pad(self.phrase_likeness, ((0, 1), (0, 0)))
        phrases = map(self.phrase_of, occurrences)
        return with_zero_row[[self._row_of_phrase[phrase] if phrase else -1 for phrase in phrases]]

    def phrase_of(self, occurrence: Occurrence) -> str | None:
        """Return the WordNet phrase that the target makes with the word after or before it, if any.

        The phrase is spelt as in WordNet: "arms_race".
        """
        forms = occurrence.text, occurrence.word
        after = WORD_AFTER.findall(occurrence.right[:NEIGHBOUR_CHARACTERS])
        before = WORD_BEFORE.findall(occurrence.left[-NEIGHBOUR_CHARACTERS:])
        for first, second in [*product(forms, after), *product(before, forms)]:
            phrase = wordnet_spelling(f"{first} {second}")
            if phrase in self._row_of_phrase:
                return phrase
        return None

    @cached_property
    def _row_of_phrase(self) -> dict[str, int]:
        """The row of `phrase_likeness` for each phrase. A phrase with several senses gets its first."""
        inventory = get_inventory()
        rows: dict[str, int] = {}
        for row, number in enumerate(self.phrases.tolist()):
            rows.setdefault(inventory.sense(number).form, row)
        return rows


class SeededOccurrences(NamedTuple):
    """A corpus's evidence of which synsets go with which senses. Each row is one occurrence."""

    synsets: Floats
    """The WordNet tagger's probability of each synset."""
    senses: Floats
    """How strongly the seeds or a label give the occurrence each sense. Most rows are zero."""


def link_senses(
    target: Target, dictionary: Dictionary, measures: Measures, linker: Scorer, cached: bool = True
) -> WordNetLink:
    """Share each of the target's synsets among its senses, and return that link.

    Args:
        target: A word that WordNet has.
        dictionary: Its synsets.
        measures: What `link_measures` returned for it.
        linker: The network that turns those measures into P(sense | synset).
        cached: Keep the vectors of the texts in the cache on disk.
    """
    chances = linker.chances(measures)
    directions = unit_length(chances.T**DIRECTION_POWER @ _synset_vectors(dictionary))
    phrases, phrase_glosses = np.zeros(0, np.intp), np.zeros(0)
    if dictionary.settings.language == "en":
        phrases, phrase_glosses = _phrases_with(target.word, cached)
    cosines: np.ndarray = np.zeros((0, len(target.senses)))
    if len(phrases):
        cosines = (
            phrase_glosses
            @ embed_definitions(target.word, descriptions_of(target), MINILM, cached).T
        )
    return WordNetLink(
        chances=chances,
        shares=np.exp(measures["share"][:, 0]),
        directions=directions.astype(np.float32),
        phrases=phrases,
        phrase_likeness=np.where(measures["described"], cosines - UNRELATED_COSINE, 0),
    )


def link_measures(
    target: Target,
    dictionary: Dictionary,
    descriptions: Descriptions,
    seeded: SeededOccurrences | None = None,
    cached: bool = True,
) -> Measures:
    """Measure how well each synset goes with each sense.

    Args:
        target: A word that WordNet has.
        dictionary: Its synsets.
        descriptions: Its senses' descriptions, encoded for the WordNet tagger.
        seeded: The corpus's evidence, if there is a corpus.
        cached: Keep the vectors of the texts in the cache on disk.

    Returns:
        The linker's inputs. Each broadcasts to (synsets + 1, senses).
    """
    assert descriptions.queries is not None
    language = dictionary.settings.language
    synsets = [get_inventory().synset(sense.synset) for sense in dictionary.candidates]
    vectors = _synset_vectors(dictionary)
    shares = _synset_shares(dictionary, seeded)
    # The multilingual encoder can compare a description in any language with an English gloss.
    encoder = sentence_encoder_name(dictionary.settings, by_definitions=False)
    glosses = embed_texts([*map(_gloss, synsets), NAME_GLOSS], encoder, cached)
    described = embed_definitions(target.word, descriptions_of(target), encoder, cached)
    name_likeness, is_named = _compare_with_names(target, dictionary, synsets)

    measures: Measures = measures_of_senses(target) | {
        "share": np.log(shares)[:, None],
        "named": is_named,
        "multilingual": language != "en",
        "name row": (np.arange(len(shares)) == len(synsets))[:, None],
    }
    if seeded:
        measures |= _corpus_measures(seeded, shares)

    cosines = {
        "description": glosses @ described.T,
        "query": vectors @ descriptions.queries.T,
        "name": name_likeness,
    }
    # A user's sense usually covers several synsets, which lie near the one that fits it best. So
    # guess that one with a rough weighted score, and take every synset's cosine with the guess.
    rough_scores = 20 * cosines["description"] + 2 * is_named + measures.get("lift", 0)
    best_synsets = softmax(rough_scores.T + 0.3 * np.log(shares)) @ vectors
    can_guess = measures["described"]
    if seeded:
        can_guess = can_guess | seeded.senses.any(axis=0)
    cosines["best synset"] = (vectors @ best_synsets.T) * can_guess

    for name, values in cosines.items():
        measures[name] = values
        measures[f"{name}, above the mean synset"] = values - values.mean(axis=0)
        measures[f"{name}, below the best synset"] = values - values.max(axis=0)
    return measures


def _synset_shares(dictionary: Dictionary, seeded: SeededOccurrences | None) -> Floats:
    """Estimate the share of the word's occurrences that each synset has, and last that of names.

    The estimate is the WordNet tagger's prior, updated with its predictions if there is a corpus.
    """
    prior_scores = dictionary.bundle.scores(
        0, np.array([sense.number for sense in dictionary.candidates])
    )
    prior = softmax(prior_scores[None])[0]
    shares = np.r_[(1 - NAME_SHARE) * prior, NAME_SHARE]
    return _smoothed_shares(seeded.synsets.sum(axis=0), shares) if seeded else shares


def _corpus_measures(seeded: SeededOccurrences, shares: Floats) -> Measures:
    """Measure how often each synset is predicted for the seeded occurrences of each sense.

    "lift" is the log ratio of a synset's share of those occurrences to its share of all, which is
    in `shares`. "purity" is the sense's share of the synset's seeded occurrences.
    """
    counts = seeded.synsets.T @ seeded.senses
    overall = shares[:, None]
    return {
        "seeded uses": np.log1p(seeded.senses.sum(axis=0)),
        "lift": np.log((_smoothed_shares(counts, overall) + LIFT_FLOOR) / (overall + LIFT_FLOOR)),
        "purity": counts / (counts.sum(axis=1, keepdims=True) + 1),
    }


def _smoothed_shares(counts: Floats, prior: Floats) -> Floats:
    """Turn counts into shares along the first axis, after adding PRIOR_COUNT spread as `prior`.

    Example:
        >>> _smoothed_shares(np.array([1, 0]), prior=np.array([0.5, 0.5])).tolist()
        [0.625, 0.375]
    """
    return (counts + PRIOR_COUNT * prior) / (counts.sum(axis=0) + PRIOR_COUNT)


def _compare_with_names(
    target: Target, dictionary: Dictionary, synsets: list[Synset]
) -> tuple[Floats, Floats]:
    """Compare each synset with each sense's name, such as "bird", by looking that up in WordNet.

    Args:
        target: The word and the user's senses.
        dictionary: The word's WordNet senses.
        synsets: The synset of each of those.

    Returns:
        Two arrays of shape (synsets + 1, senses), whose last row is zero. The first has the cosine
        of the synset's gloss with the nearest gloss of the name. The second is 1 where the name is
        the synset's sense key, one of its lemmas or its hypernym.
    """
    bundle, candidates = get_bundle(), dictionary.candidates
    inventory = inventory_of(dictionary.settings.language)
    glosses = unit_length(bundle.glosses([candidate.synset for candidate in candidates]))
    likeness = np.zeros((len(candidates) + 1, len(target.senses)))
    is_named = np.zeros_like(likeness)
    for column, sense in enumerate(target.senses):
        name = name_words(sense, target.word).lower()
        name_synsets = (
            [meaning.synset for meaning in candidate_senses(name, None, inventory)] if name else []
        )
        if name_synsets:
            name_glosses = unit_length(bundle.glosses(name_synsets))
            likeness[:-1, column] = (glosses @ name_glosses.T).max(axis=1)
        is_named[:-1, column] = [
            candidate.key == sense.name
            or candidate.synset in name_synsets
            or (name != "" and name == _hypernym_name(synset))
            for candidate, synset in zip(candidates, synsets, strict=True)
        ]
    return likeness, is_named


@lru_cache(256)
def _phrases_with(word: str, cached: bool) -> tuple[Labels, np.ndarray]:
    """Return the numbers of the WordNet phrases that have the word, and their glosses' vectors.

    If there is no such phrase, the vectors have one row that means nothing.
    """
    inventory = get_inventory()
    senses = inventory.phrases_with(form_of(word))
    texts = [_gloss(inventory.synset(sense.synset)) for sense in senses]
    glosses = embed_texts(texts or [""], MINILM, cached)
    return np.array([sense.number for sense in senses], np.intp), glosses


def _synset_vectors(dictionary: Dictionary) -> Floats:
    """Return the WordNet tagger's unit vector for each candidate, and a last row of zeros for names."""
    vectors = dictionary.bundle.sense_vectors(dictionary.candidates)
    return np.pad(unit_length(vectors.astype(float)), ((0, 1), (0, 0)))


def _gloss(synset: Synset) -> str:
    """Return the text to encode for a synset, in the form "lemma, lemma, hypernym: definition"."""
    return f"{', '.join([*synset.lemmas, _hypernym_name(synset)])}: {synset.definition}"


def _hypernym_name(synset: Synset) -> str:
    """Return the synset's hypernym in words ("wading bird" for wading_bird.n.01), or else ""."""
    return (synset.hypernym or "").rsplit(".", 2)[0].replace("_", " ")
