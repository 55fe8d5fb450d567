"""Small facts that one command leaves in the cache for a later one. Any of them may be gone."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson

from wsd_boot.files.locations import cache_folder

SIZE_LIMIT = 2**27


@contextmanager
def _notes() -> Iterator[Any]:
    import diskcache

    cache_folder("notes").mkdir(mode=0o700, parents=True, exist_ok=True)
    with diskcache.Cache(cache_folder("notes"), size_limit=SIZE_LIMIT, timeout=5) as notes:
        yield notes


def _unusable() -> suppress:
    import diskcache

    return suppress(OSError, sqlite3.Error, diskcache.Timeout, ValueError, TypeError)


def remember(key: str, value: Any) -> None:
    with _unusable(), _notes() as notes:
        notes[ascii(key)] = orjson.dumps(value)


def recall(key: str) -> Any:
    with _unusable(), _notes() as notes:
        return orjson.loads(notes.get(ascii(key), b"null"))
    return None
