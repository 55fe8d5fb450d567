"""Keep on disk what is slow to work out from an installed package or an encoder's files."""

import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress

from wsd_boot.errors import OutputError
from wsd_boot.files.atomic import writing_file
from wsd_boot.files.locations import cache_folder

CHECKSUM_BYTES = 4


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)


def cached_bytes(key: str, compute: Callable[[], bytes]) -> bytes:
    """The result of `compute`, which runs again if its file is missing or damaged."""
    path = cache_folder("derived") / hashlib.sha256(key.encode()).hexdigest()[:32]
    with suppress(OSError), path.open("rb") as stream:
        checksum, content = stream.read(CHECKSUM_BYTES), stream.read()
        if checksum == _checksum(content):
            return content
    content = compute()
    # A cache that cannot be written costs only time.
    with suppress(OutputError), writing_file(path) as stream:
        stream.writelines([_checksum(content), content])
    return content
