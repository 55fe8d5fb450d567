"""Compute vectors for occurrences and for definitions, and cache them on disk.

There are two kinds. The `encode_` functions give contextual vectors from a model's own encoder: the
target's vector, followed by the mean vector of its window (the words round it). The `embed_`
functions use a sentence encoder, which unlike BERT was trained to compare meanings, so that an
occurrence can be compared with a definition.
"""

import hashlib
import logging
import os
import re
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wsd_boot import progress
from wsd_boot.encoding.checkpoints import SMALL
from wsd_boot.encoding.encoder import LAST_LAYER, Encoder, Passage, get_encoder
from wsd_boot.errors import InputError
from wsd_boot.files.locations import cache_folder
from wsd_boot.settings import Settings
from wsd_boot.text.abbreviations import is_acronym
from wsd_boot.text.language import normalise_unicode
from wsd_boot.text.occurrences import Occurrence

log = logging.getLogger(__name__)

T = TypeVar("T")
Vectors = NDArray[np.float32]

WINDOW_WORDS = 24
"""The most words on each side of a target that are encoded with it."""
WINDOW_CHARACTERS = 240
"""The most characters on each side. This limits the window in scripts that have no spaces."""
PASSAGE_STEP = 4
"""A short passage starts at a multiple of this many words, counted from the start of a sentence."""
SENTENCE_END = re.compile(r"""[.!?]["')\]]*$""")
"""Matches at the end of a word that probably ends a sentence."""
NEIGHBOUR_WORDS = 6
"""The most words on each side of a target that `embed_neighbours` reads."""
NEIGHBOUR_CHARACTERS = 60
"""The most characters on each side that it reads."""
WINDOW_WEIGHT = 0.5
"""The spread that `balanced_vectors` gives the window's half of a vector. The target's half has 1."""
FLOAT16_MAX = 6e4
"""Values are clipped to this size before they are stored as float16, which would overflow."""
SAVED_EVERY = 2048
"""New vectors are cached in groups of this many, so that an interrupted run loses little."""
DAMAGE_ERRORS = ("SQLITE_CORRUPT", "SQLITE_CORRUPT_INDEX", "SQLITE_NOTADB", "SQLITE_ERROR")
"""SQLite's errors for a damaged database, unlike those for one that is busy, full or read-only."""
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
"""The usual sentence encoder for English."""
MPNET = "sentence-transformers/all-mpnet-base-v2"
"""A larger and slower sentence encoder for English."""
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""The sentence encoder for every other language."""


def encode_occurrences(
    occurrences: Sequence[Occurrence], settings: Settings, cached: bool = True
) -> Vectors:
    """Compute each occurrence's contextual vector, with the encoder and layers of the settings.

    Args:
        occurrences: The occurrences to encode.
        settings: A model's settings, which must name an encoder.
        cached: Whether to read and write the disk cache. Training does, and tagging does not.

    Returns:
        An array of shape (occurrences, 2 × width): the target's vector, and then the window's.
    """
    passages = [passage_of(occurrence, settings.passage_words) for occurrence in occurrences]
    return encode_passages(
        encoder_of(settings), passages, settings.layers, cached, settings.top_layer_for_target
    )


def encoder_of(settings: Settings) -> Encoder:
    """Return the encoder that a model's settings name, at the revision that they record."""
    assert settings.encoder
    return get_encoder(settings.encoder, settings.revision)


def passage_of(occurrence: Occurrence, word_count: int | None = None) -> Passage:
    """Return the text to encode for an occurrence: the target, with its window on each side.

    Unicode and white space are normalised. The passage has two spans: the target, and the whole text.

    Args:
        occurrence: The occurrence.
        word_count: The most words in the passage. None means `WINDOW_WORDS` on each side.
    """
    left_words = normalise_unicode(occurrence.left).split()
    right_words = normalise_unicode(occurrence.right).split()
    before = after = WINDOW_WORDS
    if word_count:
        # What touches the target, such as a bracket or a comma, is not a word of its own.
        on_left = bool(occurrence.left[-1:].strip())
        on_right = bool(occurrence.right[:1].strip())
        words_before = left_words[: len(left_words) - on_left]
        before = _words_before_target(words_before, len(right_words) - on_right, word_count)
        before, after = before + on_left, word_count - 1 - before + on_right
    left_words = left_words[max(len(left_words) - before, 0) :]
    right_words = right_words[:after]
    left = " ".join(left_words)[-WINDOW_CHARACTERS:]
    right = " ".join(right_words)[:WINDOW_CHARACTERS]
    # Put a space beside the target only where the original text has one.
    if left and occurrence.left[-1].isspace():
        left += " "
    if right and occurrence.right[0].isspace():
        right = " " + right
    target = " ".join(normalise_unicode(occurrence.text).split())
    text = left + target + right
    return Passage(text, ((len(left), len(left) + len(target)), (0, len(text))))


def _words_before_target(words_before: list[str], count_after: int, word_count: int) -> int:
    """Choose how many of a passage's `word_count` words come before the target.

    The target is near the middle, unless the text ends sooner on one side. A passage starts a whole
    number of steps from the start of the target's sentence, so that neighbouring targets get the
    same passage, and the encoder reads it once for them all.

    Example:
        >>> [_words_before_target(["word"] * place, 30, 16) for place in (3, 18, 19, 20, 21)]
        [3, 6, 7, 8, 9]
    """
    place = sentence_start = len(words_before)
    while sentence_start and not SENTENCE_END.search(words_before[sentence_start - 1]):
        sentence_start -= 1
    centred = place - sentence_start - word_count // 2
    start = sentence_start + (centred + PASSAGE_STEP // 2) // PASSAGE_STEP * PASSAGE_STEP
    return place - max(min(start, place + 1 + count_after - word_count), 0)


def passage_key(passage: Passage) -> str:
    """Return a hash of a passage's text and its target's span, to identify it without the text."""
    target_span = passage.spans[0]
    return hashlib.blake2b(f"{target_span}{passage.text}".encode(), digest_size=16).hexdigest()


def encode_passages(
    encoder: Encoder,
    passages: Sequence[Passage],
    layers: tuple[int, ...],
    cached: bool = True,
    top_for_target: bool = False,
) -> Vectors:
    """Encode passages that have two spans each, and join each passage's two vectors into one row.

    The values are always rounded to float16, as the cache stores them. So the result is the same
    with and without the cache.

    Args:
        encoder: The encoder to use.
        passages: Passages whose spans are a target and then the whole text, as from `passage_of`.
        layers: The layers to sum, counted back from the last, which is -1.
        cached: Whether to read and write the disk cache.
        top_for_target: Leave the top layer out of the whole text's vector, which saves time.

    Returns:
        An array of shape (passages, 2 × width).
    """

    def encode(uncached: Sequence[Passage]) -> NDArray[np.float16]:
        joined = encoder.encode(uncached, layers, top_for_target).reshape(len(uncached), -1)
        return joined.clip(-FLOAT16_MAX, FLOAT16_MAX).astype(np.float16)

    if not cached:
        return encode(passages).astype(np.float32)
    prefix = f"{encoder.fingerprint}{layers}{'top for target' if top_for_target else ''}"
    keys = [prefix + passage_key(passage) for passage in passages]
    vectors_by_key = cached_vectors(dict(zip(keys, passages, strict=True)), encode)
    return np.array([vectors_by_key[key] for key in keys], np.float32)


class BalancedVectors(NamedTuple):
    """Contextual vectors whose target and window halves have been rescaled by `balanced_vectors`.

    Attributes:
        vectors: The rescaled vectors, shape (occurrences, 2 × width).
        scale: The factor that each column was multiplied by, shape (2 × width,).
    """

    vectors: Vectors
    scale: Vectors

    @property
    def raw(self) -> Vectors:
        """Return the vectors as the encoder gave them, by undoing the scaling."""
        return self.vectors / self.scale


def balanced_vectors(
    occurrences: Sequence[Occurrence], settings: Settings, fitted: int | None = None
) -> BalancedVectors:
    """Encode occurrences, and rescale the vectors so that the target counts more than its window.

    The target's half is scaled to a spread of 1, and the window's half to `WINDOW_WEIGHT`. A spread
    is the mean distance of those halves from their centre. These vectors are for learning, so they
    come from the whole window: the short passage that tagging reads would cost accuracy here.

    Args:
        occurrences: The occurrences to encode.
        settings: A model's settings, which must name an encoder.
        fitted: Measure the spreads on only this many of the first occurrences, such as a training
            set that is followed by a test set. None means all of them.
    """
    vectors = encode_occurrences(occurrences, settings.replace(passage_words=None))
    width = vectors.shape[1] // 2
    centred = vectors[:fitted] - vectors[:fitted].mean(axis=0)
    spreads = np.linalg.norm(centred.reshape(-1, 2, width), axis=2).mean(axis=0)
    # A half that hardly varies here must not be magnified much, since it will vary in new text.
    spreads = np.maximum(spreads, max(spreads.max() / 20, 1e-6))
    scale = np.repeat(np.array([1, WINDOW_WEIGHT], np.float32) / spreads, width)
    return BalancedVectors(vectors * scale, scale)


def sentence_encoder_name(settings: Settings, by_definitions: bool) -> str:
    """Return the name of the sentence encoder that compares a model's contexts with its senses.

    English definitions that WordNet cannot help with get the larger one, unless the user chose the
    small encoder to save time.
    """
    if settings.language != "en":
        return MULTILINGUAL_MINILM
    return MPNET if by_definitions and settings.encoder != SMALL else MINILM


def embed_texts(texts: Sequence[str], encoder: str, cached: bool = True) -> Vectors:
    """Return a unit vector for the meaning of each text, shape (texts, width).

    Args:
        texts: The texts, such as definitions.
        encoder: The name of a sentence encoder.
        cached: Whether to read and write the disk cache.
    """
    # `encode_passages` needs two spans. These texts have no target, so both are the whole text.
    passages = [Passage(text, ((0, len(text)), (0, len(text)))) for text in texts]
    encoded = encode_passages(get_encoder(encoder), passages, LAST_LAYER, cached)
    _, whole_text = np.hsplit(encoded, 2)
    return unit_length(whole_text)


def embed_definitions(
    word: str, definitions: Sequence[str], encoder: str, cached: bool = True
) -> Vectors:
    """Return a vector for each of a word's definitions, to compare with `embed_occurrences`.

    It is the mean of two unit vectors: that of the definition alone, and that of "word: definition".
    An empty definition gets zeros.

    Args:
        word: The word that is defined.
        definitions: A definition for each sense.
        encoder: The name of a sentence encoder.
        cached: Whether to read and write the disk cache.
    """
    texts = [text for definition in definitions for text in (definition, f"{word}: {definition}")]
    encoded = embed_texts(texts, encoder, cached)
    means = (encoded[::2] + encoded[1::2]) / 2
    means[[not definition for definition in definitions]] = 0
    return means


def embed_occurrences(
    occurrences: Sequence[Occurrence], encoder: str, cached: bool = True
) -> Vectors:
    """Return a unit vector for the meaning of each occurrence, to compare with definitions.

    It points midway between the target's vector and the window's. For an acronym only the window is
    used, because the acronym's own vector says nothing about what it stands for.

    Args:
        occurrences: The occurrences to encode.
        encoder: The name of a sentence encoder.
        cached: Whether to read and write the disk cache.
    """
    passages = list(map(passage_of, occurrences))
    encoded = encode_passages(get_encoder(encoder), passages, LAST_LAYER, cached)
    target, window = np.hsplit(encoded, 2)
    uses_target = np.array([[not is_acronym(occurrence.word)] for occurrence in occurrences])
    return unit_length(unit_length(target) * uses_target + unit_length(window))


def embed_neighbours(
    occurrences: Sequence[Occurrence], encoder: str, cached: bool = True
) -> Vectors:
    """Return a unit vector for the few words round each occurrence, with the target cut out.

    A sentence encoder reads the target's commonest sense into every token of a short text. It
    cannot do so here, since it never sees the target. An occurrence that stands alone gets zeros.

    Args:
        occurrences: The occurrences to encode.
        encoder: The name of a sentence encoder.
        cached: Whether to read and write the disk cache.
    """
    texts = [neighbours_of(occurrence) for occurrence in occurrences]
    vectors = embed_texts(texts, encoder, cached)
    vectors[[not text for text in texts]] = 0
    return vectors


def neighbours_of(occurrence: Occurrence) -> str:
    """Return the few words on each side of an occurrence, without the target.

    Example:
        >>> neighbours_of(Occurrence.at("", "Sie saß auf der Bank am See.", 16, 20, "Bank"))
        'Sie saß auf der am See.'
    """
    left = " ".join(normalise_unicode(occurrence.left).split()[-NEIGHBOUR_WORDS:])
    right = " ".join(normalise_unicode(occurrence.right).split()[:NEIGHBOUR_WORDS])
    return f"{left[-NEIGHBOUR_CHARACTERS:]} {right[:NEIGHBOUR_CHARACTERS]}".strip()


def unit_length(vectors: NDArray[Any]) -> NDArray[Any]:
    """Scale each vector along the last axis to a length of 1. A vector of zeros stays as it is."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def cached_vectors(
    inputs: Mapping[str, T], encode: Callable[[list[T]], NDArray[np.float16]]
) -> dict[str, NDArray[np.float16]]:
    """Return each input's vector by its key, encoding only those that the disk cache lacks.

    This makes retraining quick. The cache holds keys and vectors, but no text. If it is turned off
    or cannot be used, every input is encoded. A damaged database is replaced by an empty one.

    Args:
        inputs: The things to encode, each under a key that changes whenever its vector would.
        encode: A function that returns a row for each of a list of inputs.
    """
    import diskcache

    if limit := _cache_size_limit():
        folder = cache_folder("vectors")
        for is_retry in (False, True):
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with _open_cache(folder, limit, os.getpid()) as cache:
                    return _read_or_encode(cache, inputs, encode)
            except (OSError, sqlite3.Error, diskcache.Timeout) as error:
                _open_cache.cache_clear()
                if is_retry or getattr(error, "sqlite_errorname", None) not in DAMAGE_ERRORS:
                    log.warning(
                        "Cannot use the cache in %s (%s); deleting it is safe.", folder, error
                    )
                    break
                log.info("The cache in %s is damaged, so it is started afresh.", folder)
                shutil.rmtree(folder, ignore_errors=True)
    return dict(zip(inputs, encode(list(inputs.values())), strict=True))


@lru_cache(1)
def _open_cache(folder: Path, limit: int, process: int) -> Any:
    """Return the `diskcache.Cache` in a folder. Setting one up is slow, so each process does it once."""
    import diskcache

    # The high minimum keeps every vector in the database, and not in a file of its own.
    return diskcache.Cache(folder, size_limit=limit, disk_min_file_size=2**20)


def _read_or_encode(
    cache: Any, inputs: Mapping[str, T], encode: Callable[[list[T]], NDArray[np.float16]]
) -> dict[str, NDArray[np.float16]]:
    """Read each input's vector from an open `diskcache.Cache`, and encode and store any it lacks."""
    bytes_by_key = {key: _intact_bytes(cache, key) for key in inputs}
    missing_keys = [key for key in inputs if not bytes_by_key[key]]
    with progress.task("Encoding new contexts", len(missing_keys)) as advance:
        for first in range(0, len(missing_keys), SAVED_EVERY):
            keys = missing_keys[first : first + SAVED_EVERY]
            vectors = encode([inputs[key] for key in keys])
            with cache.transact():
                for key, vector in zip(keys, vectors, strict=True):
                    bytes_by_key[key] = vector.tobytes()
                    cache.set(key, bytes_by_key[key], tag=zlib.crc32(bytes_by_key[key]))
            advance(len(keys))
    return {key: np.frombuffer(stored, np.float16) for key, stored in bytes_by_key.items()}


def _intact_bytes(cache: Any, key: str) -> bytes:
    """Return a cached vector's bytes, or none if they are missing or do not match their checksum.

    SQLite does not notice damage inside a value. An entry from version 0.2 has no checksum.
    """
    stored, checksum = cache.get(key, b"", tag=True)
    return stored if isinstance(stored, bytes) and checksum in (None, zlib.crc32(stored)) else b""


def _cache_size_limit() -> int:
    """Return the most bytes that the vector cache may use, from WSD_BOOT_CACHE_MB. 0 turns it off."""
    megabytes = os.environ.get("WSD_BOOT_CACHE_MB", "2048")
    if not megabytes.isdecimal():
        raise InputError(f"WSD_BOOT_CACHE_MB is {megabytes!r}. Set it to a whole number, or 0.")
    return int(megabytes) * 2**20
