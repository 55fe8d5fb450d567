"""An occurrence's contextual vector, and the cache that makes retraining quick."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wsd_boot import progress
from wsd_boot.encoder import Encoder, Passage
from wsd_boot.errors import InputError
from wsd_boot.language import plain
from wsd_boot.locations import cache_folder
from wsd_boot.occurrences import Occurrence

log = logging.getLogger(__name__)

Vectors = NDArray[np.float32]
WORDS = 24
CHARACTERS = 240
"""On each side. The second limit is for scripts without spaces."""
LAYERS = (-2, -1)
WINDOW_WEIGHT = 0.5
SAVED_EVERY = 1024


def passage(found: Occurrence) -> Passage:
    """The context, with spans for the target and for the whole."""
    left = " ".join(plain(found.left).split()[-WORDS:])[-CHARACTERS:]
    right = " ".join(plain(found.right).split()[:WORDS])[:CHARACTERS]
    left += " " * (bool(left) and found.left[-1].isspace())
    right = " " * (bool(right) and found.right[0].isspace()) + right
    target = " ".join(plain(found.text).split())
    text = left + target + right
    return Passage(text, ((len(left), len(left) + len(target)), (0, len(text))))


def digest(context: Passage) -> bytes:
    return hashlib.blake2b(f"{context.spans[0]}{context.text}".encode(), digest_size=16).digest()


def encode(
    encoder: Encoder, contexts: Sequence[Passage], layers: Sequence[int] = LAYERS
) -> Vectors:
    """The target's vector and the window's mean, joined, at the precision that the cache keeps."""
    joined = encoder.encode(contexts, layers).reshape(len(contexts), -1)
    return joined.clip(-6e4, 6e4).astype(np.float16).astype(np.float32)


def balance(vectors: Vectors) -> Vectors:
    """Column factors that give the target's half a spread of 1, and the window's half less."""
    halves = (vectors - vectors.mean(axis=0)).reshape(len(vectors), 2, -1)
    spread = np.linalg.norm(halves, axis=2).mean(axis=0)
    # A half that never varies must not be magnified, since new text will vary it.
    spread = np.maximum(spread, max(spread.max() / 20, 1e-6))
    return np.repeat(np.array([1, WINDOW_WEIGHT], np.float32) / spread, halves.shape[2])


def _cache_limit() -> int:
    megabytes = os.environ.get("WSD_BOOT_CACHE_MB", "2048")
    if not megabytes.isdecimal():
        raise InputError(f"WSD_BOOT_CACHE_MB is {megabytes!r}. Set it to a whole number, or 0.")
    return int(megabytes) * 2**20


def encode_cached(
    encoder: Encoder, contexts: Sequence[Passage], layers: Sequence[int] = LAYERS
) -> Vectors:
    """`encode`, through an SQLite cache that holds digests and vectors but no text."""
    import diskcache

    if not (limit := _cache_limit()):
        return encode(encoder, contexts, layers)
    prefix = f"whole tokenizer {encoder.revision}{layers}"
    keys = [prefix + digest(context).hex() for context in contexts]
    found: dict[str, bytes | None] = {}
    try:
        folder = cache_folder("vectors")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with diskcache.Cache(folder, size_limit=limit, disk_min_file_size=2**20) as cache:
            found = {key: cache.get(key) for key in keys}
            missing = {key: c for key, c in zip(keys, contexts, strict=True) if not found[key]}
            waiting = sorted(missing, key=lambda key: len(missing[key].text))
            with progress.task("Encoding new contexts", len(waiting)) as advance:
                for first in range(0, len(waiting), SAVED_EVERY):
                    some = waiting[first : first + SAVED_EVERY]
                    fresh = encode(encoder, [missing[key] for key in some], layers).astype(
                        np.float16
                    )
                    with cache.transact():
                        for key, vector in zip(some, fresh, strict=True):
                            cache[key] = found[key] = vector.tobytes()
                    advance(len(some))
    except (OSError, sqlite3.Error, diskcache.Timeout) as error:
        log.warning("Cannot use the cache in %s (%s); deleting it is safe.", folder, error)
        return encode(encoder, contexts, layers)
    stored = np.frombuffer(b"".join(found[key] or b"" for key in keys), np.float16)
    return stored.reshape(len(keys), -1).astype(np.float32)
