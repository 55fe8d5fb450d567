"""An occurrence's contextual vector: the target's, joined to the mean of its window."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.encoding.cache import cached_vectors
from wsd_boot.encoding.encoder import Encoder, get_encoder
from wsd_boot.encoding.passages import Passage
from wsd_boot.settings import Settings
from wsd_boot.text.language import plain
from wsd_boot.text.occurrences import Occurrence

Vectors = NDArray[np.float32]
WORDS = 24
CHARACTERS = 240
"""On each side. The second limit is for scripts without spaces."""
WINDOW_WEIGHT = 0.5
FLOAT16_MAX = 6e4


def unit(vectors: NDArray[Any]) -> NDArray[Any]:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def passage(occurrence: Occurrence) -> Passage:
    """The context, with spans for the target and for the whole."""
    left = " ".join(plain(occurrence.left).split()[-WORDS:])[-CHARACTERS:]
    right = " ".join(plain(occurrence.right).split()[:WORDS])[:CHARACTERS]
    left += " " * (bool(left) and occurrence.left[-1].isspace())
    right = " " * (bool(right) and occurrence.right[0].isspace()) + right
    target = " ".join(plain(occurrence.text).split())
    text = left + target + right
    return Passage(text, ((len(left), len(left) + len(target)), (0, len(text))))


def passage_key(context: Passage) -> str:
    return hashlib.blake2b(f"{context.spans[0]}{context.text}".encode(), digest_size=16).hexdigest()


def encode_passages(
    encoder: Encoder, contexts: Sequence[Passage], layers: tuple[int, ...], cached: bool = True
) -> Vectors:
    """A row for each passage, at the precision that the cache keeps.

    A passage has two spans, a target and then the whole text, and their vectors are side by side.
    """

    def encode(some: Sequence[Passage]) -> NDArray[np.float16]:
        joined = encoder.encode(some, layers).reshape(len(some), -1)
        return joined.clip(-FLOAT16_MAX, FLOAT16_MAX).astype(np.float16)

    if not cached:
        return encode(contexts).astype(np.float32)
    keys = [f"{encoder.fingerprint}{layers}{passage_key(context)}" for context in contexts]
    found = cached_vectors(dict(zip(keys, contexts, strict=True)), encode)
    return np.array([found[key] for key in keys], np.float32)


def encoder_of(settings: Settings) -> Encoder:
    assert settings.encoder
    return get_encoder(settings.encoder, settings.revision)


def encode(occurrences: Sequence[Occurrence], settings: Settings, cached: bool = True) -> Vectors:
    """A row for each occurrence, from the settings' encoder."""
    return encode_passages(
        encoder_of(settings), list(map(passage, occurrences)), settings.layers, cached
    )


class Balanced(NamedTuple):
    vectors: Vectors
    scale: Vectors
    """The factor that each column was multiplied by."""

    @property
    def raw(self) -> Vectors:
        return self.vectors / self.scale


def balanced(
    occurrences: Sequence[Occurrence], settings: Settings, fitted: int | None = None
) -> Balanced:
    """Vectors whose target's half has a spread of 1 and whose window's half has less.

    The spreads are those of the first `fitted` occurrences, or of all.
    """
    vectors = encode(occurrences, settings)
    halves = (vectors[:fitted] - vectors[:fitted].mean(axis=0)).reshape(
        -1, 2, vectors.shape[1] // 2
    )
    spread = np.linalg.norm(halves, axis=2).mean(axis=0)
    # A half that never varies must not be magnified, since new text will vary it.
    spread = np.maximum(spread, max(spread.max() / 20, 1e-6))
    scale = np.repeat(np.array([1, WINDOW_WEIGHT], np.float32) / spread, halves.shape[2])
    return Balanced(vectors * scale, scale)
