"""Run the WordNet tagger's networks on occurrences that a user's model has already encoded.

The model's scorer uses the results as evidence for the user's own senses.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.prediction import Floats, normalise_rows, softmax
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.wordnet.bundle import (
    KINDS,
    Bundle,
    spelling_class,
    word_facts,
)
from wsd_boot.wordnet.inventory import (
    POS_TAGS,
    Inventory,
    WordNetSense,
    form_of,
    get_inventory,
    wordnet_spelling,
)
from wsd_boot.wordnet.segments import case_of

POS_LETTERS = {"noun": "n", "verb": "v", "adjective": "a", "adverb": "r"}
"""WordNet's letter for each part of speech that a target may declare."""

Spelling = tuple[str, int]
"""How an occurrence is written: its form in WordNet's spelling, and its letter case."""


class WordNetPrediction(NamedTuple):
    """The WordNet tagger's outputs for some occurrences of one word, with a row for each."""

    candidates: Sequence[WordNetSense]
    """The word's senses in WordNet. There may be none."""
    queries: Vectors
    """Unit vectors in the space of WordNet's senses."""
    kinds: Floats
    """The probability of each of `bundle.KINDS`: the parts of speech, a name, and no sense."""
    synsets: Floats
    """The probability of each candidate sense, and in a last column that of a name WordNet lacks.

    There are no columns at all if there are no candidates."""
    gloss_likeness: Floats
    """The query's cosine with the candidates' glosses, averaged by the candidates' probabilities.

    It is low where WordNet lacks the sense that is meant."""


def predict_wordnet(
    bundle: Bundle,
    occurrences: Sequence[Occurrence],
    vectors: Vectors,
    candidates: Sequence[WordNetSense],
) -> WordNetPrediction:
    """Predict the part of speech and the WordNet sense of each occurrence of one word.

    Args:
        bundle: The bundle for the encoder that made the vectors.
        occurrences: The occurrences, of which the spelling and the left context are used.
        vectors: Their contextual vectors, as `wordnet_queries` takes them.
        candidates: The word's senses in WordNet. There may be none.
    """
    queries = wordnet_queries(bundle, vectors)
    spellings = [_spelling_of(occurrence, bundle.inventory) for occurrence in occurrences]
    kinds = _kind_chances(bundle, vectors, spellings)
    if not candidates:
        return WordNetPrediction(
            candidates, queries, kinds, np.zeros((len(kinds), 0)), np.zeros(len(kinds))
        )

    chances = _sense_chances(bundle, queries, spellings, kinds, candidates)
    with_name = normalise_rows(np.column_stack([chances, _chance_of_kinds(kinds, ["name"])]))
    cosines = queries @ bundle.glosses([sense.synset for sense in candidates]).T
    gloss_likeness = (cosines * normalise_rows(chances)).sum(axis=1)
    return WordNetPrediction(candidates, queries, kinds, with_name, gloss_likeness)


def wordnet_queries(bundle: Bundle, vectors: Vectors) -> Vectors:
    """Map contextual vectors to unit vectors in the space of WordNet's senses.

    Args:
        bundle: The bundle for the encoder that made the vectors.
        vectors: Shape (occurrences, 2 × encoder width): the target's vector, then its window's.
    """
    networks = bundle.networks
    targets, windows = np.hsplit(vectors, 2)
    return networks.query(networks.standardise(targets), networks.standardise(windows))


def _spelling_of(occurrence: Occurrence, inventory: Inventory) -> Spelling:
    """Return an occurrence's form and letter case, allowing for a capital that starts a sentence."""
    previous_mark = occurrence.left.rstrip()[-1:]
    starts_sentence = not previous_mark or previous_mark in '.!?:"“‘'
    form = wordnet_spelling(occurrence.text, inventory.language)
    return form, inventory.telling_case(form, case_of(occurrence.text, starts_sentence))


def _kind_chances(bundle: Bundle, vectors: Vectors, spellings: list[Spelling]) -> Floats:
    """Return each occurrence's probability of each of `KINDS`, shape (occurrences, kinds)."""
    facts = {spelling: word_facts(*spelling, bundle.inventory) for spelling in set(spellings)}
    targets, _ = np.hsplit(vectors, 2)
    inputs = np.hstack(
        [bundle.networks.standardise(targets), [facts[spelling] for spelling in spellings]],
        dtype=np.float32,
    )
    return softmax(bundle.networks.perceptron("kind", inputs).astype(float))


def _sense_chances(
    bundle: Bundle,
    queries: Vectors,
    spellings: list[Spelling],
    kinds: Floats,
    candidates: Sequence[WordNetSense],
) -> Floats:
    """Return the probability of each candidate sense, shape (occurrences, candidates).

    Senses compete within their part of speech, and share its probability in `kinds`. So a row sums
    to less than 1.
    """
    classes_of = {
        spelling: [spelling_class(*spelling, sense) for sense in candidates]
        for spelling in set(spellings)
    }
    classes = np.array([classes_of[spelling] for spelling in spellings])
    numbers = np.array([sense.number for sense in candidates])
    scores = bundle.scores(queries[:, None], numbers, classes)
    candidate_pos = np.array([sense.pos for sense in candidates])
    chances = np.zeros(scores.shape)
    for pos in set(candidate_pos.tolist()):
        columns = candidate_pos == pos
        chances[:, columns] = softmax(scores[:, columns]) * _chance_of_kinds(kinds, [pos])[:, None]
    return chances


def chance_of_pos(
    prediction: WordNetPrediction, occurrences: Sequence[Occurrence], pos: str
) -> Floats:
    """Return the probability that each occurrence has a part of speech, such as "noun".

    A name counts as a noun. A participle counts as a verb even where it serves as an adjective, as
    in "the ruling party". The kind "none" marks a word that SemCor left untagged, so it fits any.
    """
    matching_kinds = [POS_LETTERS[pos], "none"]
    if pos == "noun":
        matching_kinds.append("name")
    chance = _chance_of_kinds(prediction.kinds, matching_kinds)
    if pos == "verb":
        is_inflected = [
            wordnet_spelling(occurrence.text) != form_of(occurrence.word)
            for occurrence in occurrences
        ]
        chance += _chance_of_kinds(prediction.kinds, ["a"]) * is_inflected
    return chance


def _chance_of_kinds(kinds: Floats, wanted: list[str]) -> Floats:
    """Sum each occurrence's probabilities over the wanted ones of `KINDS`."""
    return kinds[:, [KINDS.index(kind) for kind in wanted]].sum(axis=1)


def candidate_senses(
    word: str, pos: str | None = None, inventory: Inventory | None = None
) -> list[WordNetSense]:
    """Return one sense for each synset of a word, in one part of speech (such as "noun") or in all.

    The inventory is WordNet's unless another is given.
    """
    inventory = inventory or get_inventory()
    letters = POS_LETTERS[pos] if pos else POS_TAGS
    form = form_of(word, inventory.language)
    senses = (sense for letter in letters for sense in inventory.candidates(form, letter))
    return list({sense.synset: sense for sense in senses}.values())
