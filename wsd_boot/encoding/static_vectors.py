"""Make a table of static word vectors, by encoding each common lemma of a language by itself.

A model keeps this table, so that its rules can use words that training never saw, with no encoder.
"""

import logging
import unicodedata
from collections.abc import Iterable
from functools import cache

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors import numpy as safetensors

from wsd_boot.encoding.checkpoints import SMALL
from wsd_boot.encoding.encoder import (
    ENGLISH,
    LAST_LAYER,
    MULTILINGUAL,
    Encoder,
    Passage,
    get_encoder,
)
from wsd_boot.encoding.vectors import (
    MINILM,
    MULTILINGUAL_MINILM,
    encoder_of,
    unit_length,
)
from wsd_boot.errors import EncoderError
from wsd_boot.files.cache import cached_bytes
from wsd_boot.settings import Settings
from wsd_boot.text.language import Language, fold_case, get_language

log = logging.getLogger(__name__)

WORD_ENCODERS = {
    ENGLISH: MINILM,
    SMALL: MINILM,
    MULTILINGUAL: MULTILINGUAL_MINILM,
}
"""For each of the usual encoders, another that was trained to give similar meanings similar vectors."""
TABLE_VERSION = 1
"""Raise this when the table is computed in another way, so that cached tables are made again."""
MOST_LEMMAS = 20_000
"""The most lemmas in a table."""
DIMENSIONS = 128
"""The most dimensions that a lemma's vector keeps."""
ZIPF_OFFSET = 50
"""The frequency of the lemma of rank r is taken to be proportional to 1 / (r + ZIPF_OFFSET)."""


def static_vector_table(
    settings: Settings, script: str
) -> tuple[tuple[str, ...], NDArray[np.int8]]:
    """Return a language's common lemmas and their vectors, from the disk cache if they are there.

    They come from an encoder's vocabulary, so they reveal nothing about the user's corpus.

    Args:
        settings: The settings that name the language and the encoder.
        script: The writing system of the words that are wanted, from `script_of`.

    Returns:
        The lemmas, the commonest first, and their vectors, shape (lemmas, dimensions).
    """
    encoder = _encoder_for_words(encoder_of(settings))
    language = get_language(settings.language)
    key = f"word vectors {TABLE_VERSION} {encoder.fingerprint} {language.code} {script}"
    saved = safetensors.load(cached_bytes(key, lambda: _build_table(encoder, language, script)))
    return tuple(orjson.loads(saved["lemmas"].tobytes())), saved["table"]


def zipf_frequencies(count: int) -> NDArray[np.float64]:
    """Estimate the frequencies of the `count` commonest lemmas by Zipf's law. They sum to 1."""
    weights = 1 / (np.arange(count) + ZIPF_OFFSET)
    return weights / weights.sum()


def script_of(words: Iterable[str]) -> str:
    """Return the writing system of the first letter in these words, or "LATIN" if they have none.

    Example:
        >>> script_of(["1999", "банк"]), script_of(["银行"])
        ('CYRILLIC', 'CJK')
    """
    letters = (character for word in words for character in word if character.isalpha())
    return unicodedata.name(next(letters, "a"), "LATIN").split()[0]


@cache
def _encoder_for_words(encoder: Encoder) -> Encoder:
    """Return the encoder to make static vectors with, given the one that makes contextual vectors.

    A usual encoder is replaced by its partner in `WORD_ENCODERS`. If the partner cannot be loaded,
    this warns once and keeps the given encoder. An encoder that the user chose is always kept.
    """
    if encoder.name not in WORD_ENCODERS:
        return encoder
    try:
        return get_encoder(WORD_ENCODERS[encoder.name])
    except EncoderError as error:
        reason = str(error).splitlines()[0]
        log.warning("The rules take their word vectors from %s. %s", encoder.name, reason)
        return encoder


def _build_table(encoder: Encoder, language: Language, script: str) -> bytes:
    """Encode a language's common lemmas, and return them and their vectors as safetensors bytes.

    The vectors are centred, reduced to their principal axes, made unit length, and stored as 8-bit
    integers on one common scale.
    """
    lemmas = _common_lemmas(encoder, language, script) or ["a"]  # The table may not be empty.
    passages = [Passage(lemma, [(0, len(lemma))]) for lemma in lemmas]
    vectors = unit_length(encoder.encode(passages, LAST_LAYER))
    # Subtract the mean vector of running text, in which the common lemmas count for more.
    vectors -= zipf_frequencies(len(lemmas)) @ vectors
    _, eigenvectors = np.linalg.eigh(vectors.T @ vectors)
    axes = eigenvectors[:, ::-1][:, :DIMENSIONS]  # eigh puts the greatest variance last.
    reduced = unit_length(vectors @ axes)
    table = np.rint(reduced * 127 / max(np.abs(reduced).max(), 1e-9)).astype(np.int8)
    return safetensors.save(
        {"lemmas": np.frombuffer(orjson.dumps(lemmas), np.uint8), "table": table}
    )


def _common_lemmas(encoder: Encoder, language: Language, script: str) -> list[str]:
    """List the lemmas of a language's words in the tokenizer's vocabulary, the commonest first.

    A tokenizer numbers its tokens roughly from the commonest down, so its order is kept.
    """
    tokenizer = encoder.tokenizer
    pieces = tokenizer.decode_batch([[number] for number in range(tokenizer.get_vocab_size())])
    dictionary = language.dictionary
    # A multilingual vocabulary mixes languages, so a word must usually be in the dictionary. Any
    # word in the right script will do if there is no dictionary, and also for English, whose
    # tokenizer has only English words and includes useful names.
    script_is_enough = language.code == "en" or not dictionary
    lemmas = []
    for word in dict.fromkeys(fold_case(piece.strip()) for piece in pieces):
        if not word.isalpha() or (len(word) < 2 and word.isascii()):
            continue
        in_dictionary = bool(dictionary.get(word) or dictionary.get(word.capitalize()))
        if in_dictionary or (script_is_enough and script_of([word]) == script):
            lemmas.append(language.lemmatise(word))
    return [lemma for lemma in dict.fromkeys(lemmas) if lemma][:MOST_LEMMAS]
