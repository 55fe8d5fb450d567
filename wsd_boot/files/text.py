"""Open a file, a gzipped file or standard input as text."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from wsd_boot.errors import InputError

STDIN = Path("-")
MAX_LINE = 2**28
"""Characters in one line of a line-based format. Plain text is read in blocks, with no limit."""


def suffix_of(path: Path) -> str:
    """The lower-cased suffix that says the format: ".csv" for "a.CSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _open_bytes(path: Path) -> Any:
    if path == STDIN:
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unzipped if its name ends in .gz. "-" is standard input."""
    try:
        with _open_bytes(path) as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from error


@contextmanager
def open_text(path: Path, encoding: str = "utf-8") -> Iterator[IO[str]]:
    """The file's text as it stands: line ends and a byte-order mark are kept."""
    with open_bytes(path) as raw:
        try:
            stream = io.TextIOWrapper(raw, encoding=encoding, newline="")
        except LookupError:
            raise InputError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from None
        try:
            yield stream
        except UnicodeError as error:
            raise InputError(
                f"{path}{_place_of(error, raw)}: not valid {encoding}. Name the file's encoding "
                "with --encoding (such as cp1252 or utf-16), or save it as UTF-8."
            ) from error
        finally:
            stream.detach()


def _place_of(error: UnicodeError, raw: IO[bytes]) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    if not raw.seekable():
        return f", at {error.object[max(0, error.start - 20) : error.end + 20]!r}"
    position = remaining = raw.tell() - len(error.object) + error.start
    raw.seek(0)
    line = 1
    while remaining > 0 and (block := raw.read(min(remaining, 2**20))):
        line += block.count(b"\n")
        remaining -= len(block)
    return f", line {line} (byte {position})"


def numbered_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line with its end and its number from 1, without a byte-order mark."""
    with open_text(path, encoding) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise InputError(
                    f"{path}, line {number}: longer than {MAX_LINE:,} characters. Split it."
                )
            refuse_binary(line, f"{path}, line {number}")
            yield number, line.removeprefix("\ufeff")


def refuse_binary(text: str, place: str) -> None:
    """UTF-16 and many binary files decode as UTF-8 without an error, but never without NULs."""
    if "\0" in text:
        raise InputError(
            f"{place}: holds NUL characters, so it is binary or UTF-16. "
            "Leave it out, pass --encoding utf-16, or save it as UTF-8."
        )
