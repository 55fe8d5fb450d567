"""Keep data on disk between commands. Any of it may be lost, and a failure here is not an error.

`cached_bytes` keeps what is slow to compute from an installed package or an encoder's files.
`save_note` and `load_note` keep notes: small JSON values that one command leaves for a later one.
Each entry is a file with a checksum. So a damaged entry counts as missing, harms no other entry,
and is mended by the next write.
"""

import functools
import hashlib
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from wsd_boot.errors import OutputError
from wsd_boot.files.atomic import writing_file
from wsd_boot.files.locations import cache_folder

CHECKSUM_BYTES = 4
"""The length of the CRC-32 at the start of each cached file."""
MAX_NOTES_BYTES = 2**27
"""The size of all notes together, above which the oldest are dropped."""
BLOCK_BYTES = 4096
"""The space that even the smallest file takes on a usual disk."""


def cached_bytes(key: str, compute: Callable[[], bytes]) -> bytes:
    """Return the bytes that are cached under `key`, or compute and cache them.

    Args:
        key: A string that names everything that the result depends on.
        compute: Makes the result. It is called only if the cached file is missing or damaged.
    """
    path = _entry_path("derived", key)
    content = _read_entry(path)
    if content is None:
        content = compute()
        _write_entry(path, content)
    return content


def installed_version(package: str) -> str:
    """Return a string for cache keys that changes when a package does, without importing it."""
    status = Path(find_spec(package).origin).stat()  # type: ignore[union-attr, arg-type]
    return f"{status.st_mtime_ns} {status.st_size}"


def save_note(key: str, value: Any) -> None:
    """Store a small value as JSON for a later command. Do nothing if the cache is unusable."""
    path = _entry_path("notes", key)
    _drop_oldest_notes(path.parent)
    _write_entry(path, json.dumps(value).encode())


def load_note(key: str) -> Any:
    """Return the value that `save_note` stored under `key`, or None if it is missing or damaged."""
    return json.loads(_read_entry(_entry_path("notes", key)) or "null")


@functools.cache
def _drop_oldest_notes(folder: Path) -> None:
    """Delete the oldest notes, until the rest fit `MAX_NOTES_BYTES`. A process does this once."""
    with suppress(OSError):
        stats = {path: path.stat() for path in folder.iterdir()}
        total = 0
        for path in sorted(stats, key=lambda path: stats[path].st_mtime_ns, reverse=True):
            total += max(stats[path].st_size, BLOCK_BYTES)
            if total > MAX_NOTES_BYTES and path.is_file():
                path.unlink()


def _entry_path(cache: str, key: str) -> Path:
    """Return the file for a key in the named cache. The key may hold a file name that is not Unicode."""
    return cache_folder(cache) / hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()[:32]


def _read_entry(path: Path) -> bytes | None:
    """Return what `_write_entry` wrote to the file, or None if it is missing or damaged."""
    with suppress(OSError), path.open("rb") as stream:
        checksum = stream.read(CHECKSUM_BYTES)
        content = stream.read()
        if checksum == _checksum(content):
            return content
    return None


def _write_entry(path: Path, content: bytes) -> None:
    """Write the content after its checksum, in a folder that only this user can read, if possible."""
    with suppress(OSError, OutputError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with writing_file(path) as stream:
            stream.writelines([_checksum(content), content])


def _checksum(content: bytes) -> bytes:
    """Return the CRC-32 of the content, which reveals a cached file that was cut short or damaged."""
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)
