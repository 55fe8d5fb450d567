"""Let one writer at a time have a file or a folder."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from wsd_boot.errors import OutputError

log = logging.getLogger(__name__)

QUIET_SECONDS = 2


def _acquire(lock: Any, path: Path) -> bool:
    """False if the last holder removed the lock's file meanwhile, so that holding it means nothing."""
    from filelock import Timeout

    with Path(lock.lock_file).open("a") as opened:
        try:
            lock.acquire(timeout=QUIET_SECONDS)
        except Timeout:
            log.info("Waiting for another command that is writing %s.", path)
            lock.acquire()
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(opened.fileno()), Path(lock.lock_file).stat()):
                return True
    lock.release()
    return False


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Wait until no other process or thread is writing the path. Such blocks may be nested."""
    from filelock import FileLock

    real = path.resolve()
    # A folder may be a mounted volume, beside which nothing can be written.
    home = real if real.is_dir() and not os.access(real.parent, os.W_OK) else real.parent
    lock = FileLock(home / f".{real.name[:100]}.lock", is_singleton=True)
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        while not _acquire(lock, path):
            pass
    except OSError as error:
        raise OutputError(
            f"{path}: cannot write ({error.strerror}). Write somewhere else."
        ) from error
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows does not remove an open file.
                Path(lock.lock_file).unlink()
        lock.release()
