"""Vectors in which a use of a word can be compared with a definition."""

from collections.abc import Sequence

import numpy as np

from wsd_boot.encoding.encoder import Encoder, get_encoder
from wsd_boot.encoding.passages import Passage
from wsd_boot.encoding.vectors import Vectors, encode_passages, passage, unit
from wsd_boot.text.occurrences import Occurrence

# BERT cannot tell whether a text matches a definition; these are trained to compare meanings.
SENTENCE_ENCODER = "sentence-transformers/all-mpnet-base-v2"
SENTENCE_ENCODER_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAST = (-1,)


def sentence_encoder(language: str) -> Encoder:
    return get_encoder(SENTENCE_ENCODER if language == "en" else SENTENCE_ENCODER_MULTILINGUAL)


def is_acronym(word: str) -> bool:
    return sum(map(str.isupper, word)) > 1


def of_definitions(
    definitions: Sequence[tuple[str, str]], language: str, cached: bool = True
) -> Vectors:
    """For each word and definition, the mean of two vectors: with the word in front, and without."""
    texts = [
        text for word, definition in definitions for text in (definition, f"{word}: {definition}")
    ]
    passages = [Passage(text, ((0, len(text)),) * 2) for text in texts]
    encoded = unit(
        np.hsplit(encode_passages(sentence_encoder(language), passages, LAST, cached), 2)[1]
    )
    return (encoded[::2] + encoded[1::2]) / 2


def of_uses(occurrences: Sequence[Occurrence], language: str, cached: bool = True) -> Vectors:
    """The window's vector and the target's together. An acronym's own vector says nothing."""
    encoded = encode_passages(
        sentence_encoder(language), list(map(passage, occurrences)), LAST, cached
    )
    target, window = np.hsplit(encoded, 2)
    is_word = np.array([[not is_acronym(occurrence.word)] for occurrence in occurrences])
    return unit(unit(target) * is_word + unit(window))
