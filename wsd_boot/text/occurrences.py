"""Hold the occurrences of targets in texts, one at a time or as a batch of arrays."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import getitem
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from wsd_boot.corpus.documents import DocId
from wsd_boot.text.language import normalise_unicode

T = TypeVar("T")
Ints = NDArray[np.intp]
"""An array of indices, offsets or counts."""
CONTEXT_CHARACTERS = 400
"""The most characters of context that an occurrence keeps on each side."""
CONTEXT_BREAK = re.compile(
    r"""
    \n(?:                                   # Starting with the line feed makes the search fast.
        (?<=[.!?。！？]\n)                  # The line ends with a stop,
        | (?<=[.!?。！？]["'”’)\r ]\n)      # or a stop and a quote, bracket, space or CR,
        | (?<=[.!?]["'”’) ]\r\n)            # or a stop, one of the first three, and CR;
        | [^\S\n]*\n                        # or else the next line is empty.
    )""",
    re.VERBOSE,
)
"""Where a context stops: at an empty line, and at the end of a line that ends a sentence."""
NEAREST_LETTERS = 40
"""An occurrence is recognised by this many letters and digits on each side of it."""


class Occurrence(NamedTuple):
    """One use of a target in a text, with the text round it.

    Attributes:
        doc: The id of its document.
        start: The offset of its first character in the whole document.
        end: The offset just past its last character.
        word: The name of the target, such as "plant".
        left: The context before it.
        text: The target as it is written here, such as "Plants".
        right: The context after it.
    """

    doc: DocId
    start: int
    end: int
    word: str
    left: str
    text: str
    right: str

    @classmethod
    def at(cls, doc: DocId, text: str, start: int, end: int, word: str, offset: int = 0) -> Self:
        r"""Return the occurrence at `text[start:end]`, with its context cut from the text.

        The context stops at a `CONTEXT_BREAK`, or after `CONTEXT_CHARACTERS` characters. If the text
        is only a piece of its document, `offset` is where that piece starts.

        Example:
            >>> Occurrence.at("a.txt", "It shut.\nThe plants grew.", 13, 19, "plant").context
            ('The ', 'plants', ' grew.')
        """
        left = text[max(start - CONTEXT_CHARACTERS, 0) : start]
        right = text[end : end + CONTEXT_CHARACTERS]
        if "\n" in left:
            left = CONTEXT_BREAK.split(left)[-1]
        if "\n" in right and (first_break := CONTEXT_BREAK.search(right)):
            right = right[: first_break.start()]
        return cls(doc, start + offset, end + offset, word, left, text[start:end], right)

    @property
    def context(self) -> tuple[str, str, str]:
        """Return the text before the target, the target as written, and the text after it."""
        return self.left, self.text, self.right

    def nearest_letters(self) -> tuple[str, str]:
        """Return the letters and digits before the target and after it, the nearest first.

        Example:
            >>> Occurrence.at("", "A big plant, shut.", 6, 11, "plant").nearest_letters()
            ('giba', 'shut')
        """
        left, right = (
            re.sub(r"[\W_]+", "", normalise_unicode(side).lower())
            for side in (self.left, self.right)
        )
        return left[::-1][:NEAREST_LETTERS], right[:NEAREST_LETTERS]

    @property
    def fingerprint(self) -> int:
        """Return a number that the same line has in a corpus and in a sheet, however it is spaced."""
        return zlib.crc32(" ".join(self.nearest_letters()).encode())

    def line(self, characters: int = 60) -> tuple[str, str, str]:
        """Return `context` shortened to one line, with at most `characters` on each side.

        Each side is cut at a space, unless that would lose over half of it. Text in a script without
        spaces may have one only round a foreign word, and that is no place to cut.

        Example:
            >>> Occurrence(0, 0, 0, "plant", "They shut the ", "plant", " on a Monday").line(10)
            ('shut the ', 'plant', ' on a')
        """
        left, text, right = (re.sub(r"\s+", " ", normalise_unicode(part)) for part in self.context)
        if len(left) > characters:
            left = left[-characters:]
            first_space = left.find(" ", 0, characters // 2)
            if first_space >= 0:
                left = left[first_space + 1 :]
        if len(right) > characters:
            last_space = right.rfind(" ", characters // 2, characters)
            right = right[: last_space if last_space >= 0 else characters]
        return left.lstrip(), text, right.rstrip()


class OccurrenceBatch(NamedTuple):
    """Many occurrences, as arrays of offsets into the texts that they share.

    This is much cheaper than a list of `Occurrence`, in which each has a copy of its context.

    Attributes:
        texts: The texts that the occurrences are in.
        text: For each occurrence, the index of its text in `texts`.
        start: For each occurrence, the offset of its first character in that text.
        end: For each occurrence, the offset just past its last character.
        words: For each occurrence, the name of its target.
    """

    texts: Sequence[str]
    text: Ints
    start: Ints
    end: Ints
    words: list[str]

    @classmethod
    def of(cls, occurrences: Sequence[Occurrence]) -> Self:
        """Make a batch in which the context of each occurrence is a text of its own."""
        texts = ["".join(occurrence.context) for occurrence in occurrences]
        starts = np.array([len(occurrence.left) for occurrence in occurrences], np.intp)
        lengths = np.array([len(occurrence.text) for occurrence in occurrences], np.intp)
        words = [occurrence.word for occurrence in occurrences]
        return cls(texts, np.arange(len(texts)), starts, starts + lengths, words)

    def take(self, rows: Ints) -> "OccurrenceBatch":
        """Return a batch of the occurrences at these indices, which shares the same texts."""
        words = list(map(self.words.__getitem__, rows.tolist()))
        return OccurrenceBatch(self.texts, self.text[rows], self.start[rows], self.end[rows], words)

    def places(self) -> Iterator[tuple[int, int, int, str]]:
        """Iterate over the occurrences as (index of the text, start, end, name of the target)."""
        return zip(
            self.text.tolist(), self.start.tolist(), self.end.tolist(), self.words, strict=True
        )

    def written(self) -> list[str]:
        """Return each occurrence exactly as it is written in its text."""
        return [self.texts[number][start:end] for number, start, end, _ in self.places()]

    def occurrences(self) -> list[Occurrence]:
        """Return the batch as `Occurrence` objects. Each has the index of its text as its `doc`."""
        return [
            Occurrence.at(number, self.texts[number], start, end, word)
            for number, start, end, word in self.places()
        ]


def slices_of(sequence: Any, starts: Ints, ends: Ints) -> Iterator[Any]:
    """Iterate over `sequence[start:end]` for each start and end. This is faster than a loop."""
    return map(getitem, repeat(sequence), map(slice, starts.tolist(), ends.tolist()))


def cut_into_lists(items: list[T], sizes: Ints) -> list[list[T]]:
    """Cut a list into consecutive lists of these sizes.

    Example:
        >>> cut_into_lists(["a", "b", "c"], np.array([2, 0, 1]))
        [['a', 'b'], [], ['c']]
    """
    ends = sizes.cumsum()
    return list(slices_of(items, ends - sizes, ends))


def code_points(text: str) -> NDArray[np.unsignedinteger]:
    """Return the Unicode code point of each character, so that array operations can scan a text.

    Example:
        >>> code_points("a é").tolist()
        [97, 32, 233]
    """
    if text.isascii():
        return np.frombuffer(text.encode(), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
