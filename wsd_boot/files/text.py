"""Open a file, a compressed file or standard input as text."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from wsd_boot.errors import InputError
from wsd_boot.files.names import compression_of, decompression_errors, refuse_foreign

STDIN = Path("-")
MAX_LINE = 2**28
"""Characters in one line of a line-based format. Plain text is read in blocks, with no limit."""
MAX_WHOLE = 2**30
"""Characters in a file that has to be parsed in one piece."""


def named_encoding(path: Path, encodings: str | None) -> str | None:
    """What a list such as "cp1252,old/*.txt=utf-16" says of this file. A pattern beats a bare name."""
    entries = [entry.strip().rpartition("=") for entry in (encodings or "").split(",")]
    own = [name for pattern, _, name in entries if pattern and _matches(path, pattern)]
    general = [name for pattern, _, name in entries if name and not pattern]
    if len(set(general)) > 1:
        raise InputError(
            f"Two encodings are given for all files: {', '.join(general)}. "
            "Say which file one is for, as in --encoding seeds.csv=cp1252."
        )
    return next(iter(own + general), None)


def _matches(path: Path, pattern: str) -> bool:
    return path.absolute() == Path(pattern).absolute() or path.absolute().match(pattern)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed if its name says so. "-" is standard input."""
    refuse_foreign(path)
    codec = compression_of(path)
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as raw:
            try:
                yield codec.open(raw) if codec else raw
            except decompression_errors(codec) as error:
                raise InputError(
                    f"{path}: damaged {path.suffix} file ({error}). Copy it again."
                ) from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from error


def undecodable(path: Path | str, place: str, encoding: str) -> InputError:
    own = f"{Path(path).name}=" * (Path(path) != STDIN)
    return InputError(
        f"{path}{place}: not valid {encoding}. Save it as UTF-8, or name its encoding, as in "
        f"--encoding {own}cp1252 or --encoding {own}utf-16."
    )


@contextmanager
def open_text(path: Path, encodings: str | None = None) -> Iterator[IO[str]]:
    """The file's text as it stands: line ends and a byte-order mark are kept."""
    encoding = named_encoding(path, encodings) or "utf-8"
    with open_bytes(path) as raw:
        try:
            stream = io.TextIOWrapper(raw, encoding=encoding, newline="")
        except LookupError:
            raise InputError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from None
        try:
            yield stream
        except UnicodeError as error:
            raise undecodable(path, _place_of(error, raw), encoding) from error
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


def whole_text(path: Path, encodings: str | None, limit: int = MAX_WHOLE) -> str:
    with open_text(path, encodings) as stream:
        text = stream.read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path}: longer than {limit:,} characters. Split it.")
    refuse_binary(text, str(path))
    return text


def given_lines(path: Path, encodings: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line with its end, and its number from 1."""
    with open_text(path, encodings) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise InputError(
                    f"{path}, line {number}: longer than {MAX_LINE:,} characters. Split it."
                )
            refuse_binary(line, f"{path}, line {number}")
            yield number, line


def numbered_lines(path: Path, encodings: str | None = None) -> Iterator[tuple[int, str]]:
    """`given_lines`, without byte-order marks."""
    return ((number, line.removeprefix("\ufeff")) for number, line in given_lines(path, encodings))


def refuse_binary(text: str, place: str) -> None:
    """UTF-16 and many binary files decode as UTF-8 without an error, but never without NULs."""
    if "\0" in text:
        raise InputError(
            f"{place}: holds NUL characters, so it is binary or UTF-16. "
            "Leave it out, pass --encoding utf-16, or save it as UTF-8."
        )
