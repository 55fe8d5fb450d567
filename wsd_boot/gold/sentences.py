"""Data sets of one target to a row: CoarseWSD-20 and SciAD."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from wsd_boot.errors import InputError
from wsd_boot.files.text import numbered_lines
from wsd_boot.gold.instances import Instance
from wsd_boot.gold.sources import read_bytes


def read_json(path: Path) -> Any:
    try:
        return orjson.loads(read_bytes(path).removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}. Mend the JSON.") from error


def _from_tokens(name: str, word: str, tokens: list[str], index: int, sense: str) -> Instance:
    start = sum(len(token) + 1 for token in tokens[:index])
    end = start + len(tokens[index])
    return Instance(name, word, " ".join(tokens), start, end, (sense,) if sense else (), doc=name)


def read_coarsewsd(path: Path, encoding: str | None, labels: bool) -> Iterator[Instance]:
    """Lines of `index tokens`, with class numbers on the same lines of the gold file."""
    word, split = path.resolve().parent.name, path.name.partition(".")[0]
    lines = [(n, line.split()) for n, line in numbered_lines(path, encoding) if line.strip()]
    senses = [""] * len(lines)
    if labels:
        senses = _coarsewsd_senses(path.with_name(f"{split}.gold.txt"), encoding)
        if len(senses) != len(lines):
            raise InputError(
                f"{path}: {len(lines)} lines, but {split}.gold.txt has {len(senses)}. "
                "Copy both again."
            )
    for (number, (index, *tokens)), sense in zip(lines, senses, strict=True):
        if not (index.isdecimal() and len(index) < 9 and int(index) < len(tokens)):
            raise InputError(f"{path}, line {number}: start the line with its target's index.")
        yield _from_tokens(f"{word}.{split}.{number}", word, tokens, int(index), sense)


def _coarsewsd_senses(path: Path, encoding: str | None) -> list[str]:
    classes = read_json(path.with_name("classes_map.txt"))
    senses = []
    for number, line in numbered_lines(path, encoding):
        if label := line.strip():
            if not isinstance(classes, dict) or label not in classes:
                raise InputError(f"{path}, line {number}: add {label!r} to classes_map.txt.")
            senses.append(classes[label])
    return senses


def read_sciad(path: Path) -> Iterator[Instance]:
    rows = read_json(path)
    for number, row in enumerate(rows if isinstance(rows, list) else [rows], 1):
        try:
            tokens, index = row["tokens"], range(len(row["tokens"]))[row["acronym"]]
            yield _from_tokens(row["id"], tokens[index], tokens, index, row.get("expansion", ""))
        except (KeyError, IndexError, TypeError) as error:
            raise InputError(
                f"{path}, item {number}: give each item an id, tokens, and the acronym's index."
            ) from error
