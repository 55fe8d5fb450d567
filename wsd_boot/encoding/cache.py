"""The cache of contexts' vectors, which makes retraining quick."""

import logging
import os
import sqlite3
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wsd_boot import progress
from wsd_boot.errors import InputError
from wsd_boot.files.locations import cache_folder

log = logging.getLogger(__name__)

T = TypeVar("T")
SAVED_EVERY = 2048


def _size_limit() -> int:
    megabytes = os.environ.get("WSD_BOOT_CACHE_MB", "2048")
    if not megabytes.isdecimal():
        raise InputError(f"WSD_BOOT_CACHE_MB is {megabytes!r}. Set it to a whole number, or 0.")
    return int(megabytes) * 2**20


def cached_vectors(
    inputs: Mapping[str, T], encode: Callable[[list[T]], NDArray[np.float16]]
) -> dict[str, NDArray[np.float16]]:
    """The vector of each input, by its key. The cache holds keys and vectors, but no text."""
    import diskcache

    if limit := _size_limit():
        folder = cache_folder("vectors")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with diskcache.Cache(folder, size_limit=limit, disk_min_file_size=2**20) as cache:
                found = {key: cache.get(key) for key in inputs}
                missing = [key for key in inputs if not found[key]]
                with progress.task("Encoding new contexts", len(missing)) as advance:
                    for first in range(0, len(missing), SAVED_EVERY):
                        keys = missing[first : first + SAVED_EVERY]
                        fresh = encode([inputs[key] for key in keys])
                        with cache.transact():
                            for key, vector in zip(keys, fresh, strict=True):
                                cache[key] = found[key] = vector.tobytes()
                        advance(len(keys))
            return {key: np.frombuffer(vector, np.float16) for key, vector in found.items()}
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            log.warning("Cannot use the cache in %s (%s); deleting it is safe.", folder, error)
    return dict(zip(inputs, encode(list(inputs.values())), strict=True))
