"""Read and write key files, answer files and sense maps.

A key file gives the correct senses, or tags, of each instance, and an answer file gives a system's.
In Senseval's format a line is `lexelt id tag ...`, where the lexelt names the word, as in "art.n".
In Raganato's format a line is `id tag ...`. scorer2 is Senseval's official scoring program.
"""

import math
import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from wsd_boot.errors import InputError
from wsd_boot.files.text import numbered_lines

Id = tuple[str | None, str]
"""An instance's lexelt and its id. The lexelt is None in Raganato's format."""
Ancestors = list[tuple[int, str]]
"""The coarser senses above a tag, from the nearest up, each as (number of children, tag)."""
SenseMap = dict[str, Ancestors]
"""The ancestors of each tag, which coarse-grained scoring needs."""

_ERASED = re.compile(r".\x08")
"""A character and the backspace that erases it. The Spanish Senseval-2 key was typed with two."""
_RATED_TAG = re.compile(r"(.+)/\d+(?:\.\d+)?")
"""A tag, which is captured, then a slash and a number."""
_BRANCHING_FACTOR = re.compile(r"[1-9]\d{0,8}")
"""A positive integer of at most nine digits."""


class Line(NamedTuple):
    """A line of a key file, an answer file or a sense map, split at white space."""

    number: int
    fields: list[str]


def read_key(
    path: Path, encoding: str | None = None, ids: Container[str] = (), weights: bool = False
) -> dict[Id, tuple[str, ...]]:
    """Read a key or an answer file in either format, and return the tags of each instance.

    If an id has several lines, the first counts in Senseval's format, and all are merged in
    Raganato's, as in their official scorers.

    Args:
        path: The file.
        encoding: The user's `--encoding` list.
        ids: The ids of the data's instances, if known. They help to recognise the format.
        weights: Whether to keep the number after a tag, as in "tag/0.5".
    """
    lines = read_lines(path, encoding)
    if not lines:
        raise InputError(f"{path}: the key is empty. Give a file of `id tag` lines.")
    lexelts = has_lexelts(lines, ids)
    key: dict[Id, tuple[str, ...]] = {}
    for line in lines:
        name, tags = split_id(line, lexelts, path)
        if not tags:
            shape = "lexelt instance tag" if lexelts else "id tag"
            raise InputError(f"{path}, line {line.number}: no sense. Write `{shape} ...`.")
        if lexelts and name in key:
            continue
        if not weights:
            tags = strip_ratings(tags)
        key[name] = tuple(dict.fromkeys([*key.get(name, ()), *tags]))
    return key


def read_lines(path: Path, encoding: str | None = None) -> list[Line]:
    """Split each line of a file into fields, dropping blank lines and comments after `!!`."""
    lines = []
    for number, text in numbered_lines(path, encoding):
        content, _, _ = text.partition("!!")
        if fields := _ERASED.sub("", content).split():
            lines.append(Line(number, fields))
    return lines


def has_lexelts(lines: list[Line], ids: Container[str]) -> bool:
    """Return whether a key is Senseval's (`lexelt id tag ...`) and not Raganato's (`id tag ...`).

    The number of fields does not tell, because an instance may have several tags. So the format is
    decided by which field holds the data's `ids`, or failing that by how the fields look.
    """
    first_two = [line.fields[:2] for line in lines if len(line.fields) > 2]
    if 2 * len(first_two) <= len(lines):
        return False  # Half of the lines or more are too short for Senseval's format.
    ids_in_first = sum(first in ids for first, _ in first_two)
    ids_in_second = sum(second in ids for _, second in first_two)
    if ids_in_first != ids_in_second:
        return ids_in_second > ids_in_first
    if all("%" in second for _, second in first_two):
        return False  # The second field is a WordNet sense key.
    # Unlike an id, a lexelt starts several lines, or starts its instance's id, or has no digit.
    first_repeats = len({first for first, _ in first_two}) < len(first_two)
    return first_repeats or any(
        second.startswith(first) or not re.search(r"\d", first) for first, second in first_two
    )


def split_id(line: Line, lexelts: bool, path: Path) -> tuple[Id, list[str]]:
    """Divide a line's fields into the instance's `Id` and its tags.

    Args:
        line: A line of a key or an answer file.
        lexelts: Whether the file is in Senseval's format, whose lines start with a lexelt.
        path: The file, for the error message.
    """
    if not lexelts:
        instance_id, *tags = line.fields
        return (None, instance_id), tags
    if len(line.fields) < 2:
        raise InputError(f"{path}, line {line.number}: expected `lexelt instance tag ...`.")
    lexelt, instance_id, *tags = line.fields
    return (lexelt, instance_id), tags


def strip_ratings(tags: list[str]) -> list[str]:
    """Remove the rating from the end of each tag, if all the tags have one.

    SemEval-2013's keys rate how well each sense applies. We count any listed sense as correct.

    Example:
        >>> strip_ratings(["book%1:10:00::/4", "book%1:06:00::/2"])
        ['book%1:10:00::', 'book%1:06:00::']
    """
    matches = [_RATED_TAG.fullmatch(tag) for tag in tags]
    return [match[1] for match in matches if match] if all(matches) else tags


def parse_weights(tags: list[str], place: str) -> list[tuple[str, float]]:
    """Split an answer's tags, written `tag/weight`, into (tag, weight) pairs as scorer2 does.

    The weights are equal unless every tag has one, and are scaled down if their sum is above 1.
    `place` starts the error message for a bad weight.

    Example:
        >>> parse_weights(["a/3", "b/1"], "line 1")
        [('a', 0.75), ('b', 0.25)]
        >>> parse_weights(["a/3", "b"], "line 1")
        [('a', 0.5), ('b', 0.5)]
    """
    parts = [tag.partition("/") for tag in tags]
    names = [name for name, _, _ in parts]
    written_weights = [weight for _, _, weight in parts]
    if not all(written_weights):
        return [(name, 1 / len(names)) for name in names]
    try:
        weights = [float(weight) for weight in written_weights]
    except ValueError:
        weights = [math.nan]  # This fails the check below.
    if not all(0 <= weight < math.inf for weight in weights):
        raise InputError(f"{place}: a weight is not a number of 0 or more. Write `tag/0.5`.")
    total = max(sum(weights), 1.0)
    return [(name, weight / total) for name, weight in zip(names, weights, strict=True)]


def read_sensemap(path: Path, encoding: str | None = None) -> SenseMap:
    """Read Senseval's hierarchy of senses, and return the ancestors of each tag.

    A line is `child b1 parent b2 grandparent ...`, where b1 is the parent's number of children.
    """
    entries = []
    for line in read_lines(path, encoding):
        child, *rest = line.fields
        factors = rest[::2]
        parents = rest[1::2]
        if len(factors) != len(parents) or not all(map(_BRANCHING_FACTOR.fullmatch, factors)):
            raise InputError(
                f"{path}, line {line.number}: expected `child branching parent ...`, as in `s2 3 s1`."
            )
        entries.append((child, list(zip(map(int, factors), parents, strict=True))))
    entries.sort(key=lambda entry: entry[0])  # By tag alone, so that repeats keep their order.
    return {child: _search_as_scorer2(entries, child) for child, _ in entries}


def _search_as_scorer2(entries: list[tuple[str, Ancestors]], tag: str) -> Ancestors:
    """Find a tag's ancestors by binary search in a sorted sense map, which must have the tag.

    Senseval-2's map gives some tags two lines that disagree. scorer2 takes whichever its binary
    search meets first, and the published scores depend on that, so a dictionary would not do.
    """
    low, high = 0, len(entries)
    while True:
        middle = (low + high) // 2
        child, ancestors = entries[middle]
        if child == tag:
            return ancestors
        if child < tag:
            low = middle + 1
        else:
            high = middle


def format_answers(answers: Iterable[tuple[Id, str]]) -> str:
    """Return the text of an answer file, with its lines sorted as scorer2 needs them.

    White space divides the fields, so inside a name it becomes `_`.

    Example:
        >>> print(format_answers([(("bank.n", "7"), "river bank")]), end="")
        bank.n 7 river_bank
    """
    lines = []
    for (lexelt, instance_id), sense in answers:
        fields = [field for field in (lexelt, instance_id, sense) if field is not None]
        lines.append(" ".join("_".join(field.split()) for field in fields) + "\n")
    return "".join(sorted(lines))
