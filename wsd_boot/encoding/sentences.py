"""Vectors in which a use of a word can be compared with a definition.

BERT cannot tell whether a text matches a definition. These encoders are trained to compare meanings.
"""

from collections.abc import Sequence

import numpy as np

from wsd_boot.encoding.encoder import get_encoder
from wsd_boot.encoding.passages import Passage
from wsd_boot.encoding.vectors import Vectors, encode_passages, passage, unit
from wsd_boot.text.occurrences import Occurrence

SMALL_ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
LARGE_ENGLISH = "sentence-transformers/all-mpnet-base-v2"
ANY_LANGUAGE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAST = (-1,)


def encoder_name(language: str, large: bool = False) -> str:
    """Return the sentence encoder for a language. Only English has a large one."""
    if language != "en":
        return ANY_LANGUAGE
    return LARGE_ENGLISH if large else SMALL_ENGLISH


def is_acronym(word: str) -> bool:
    return sum(map(str.isupper, word)) > 1


def of_texts(texts: Sequence[str], encoder: str, cached: bool = True) -> Vectors:
    """Return a unit vector for each text."""
    passages = [Passage(text, ((0, len(text)),) * 2) for text in texts]
    return unit(np.hsplit(encode_passages(get_encoder(encoder), passages, LAST, cached), 2)[1])


def of_definitions(
    word: str, definitions: Sequence[str], encoder: str, cached: bool = True
) -> Vectors:
    """Return the mean of two vectors for each definition: with the word in front, and without.

    An empty definition gets a vector of zeros.
    """
    texts = [text for definition in definitions for text in (definition, f"{word}: {definition}")]
    encoded = of_texts(texts, encoder, cached)
    means = (encoded[::2] + encoded[1::2]) / 2
    means[[not definition for definition in definitions]] = 0
    return means


def of_uses(occurrences: Sequence[Occurrence], encoder: str, cached: bool = True) -> Vectors:
    """Return the window's vector and the target's together. An acronym's own vector says nothing."""
    encoded = encode_passages(get_encoder(encoder), list(map(passage, occurrences)), LAST, cached)
    target, window = np.hsplit(encoded, 2)
    is_word = np.array([[not is_acronym(occurrence.word)] for occurrence in occurrences])
    return unit(unit(target) * is_word + unit(window))
