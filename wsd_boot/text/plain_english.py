"""Tokenise the plainest chunks of English as spaCy would, without running or importing it.

Nearly all English chunks are a word or a number, with perhaps a mark on either side. spaCy takes
twenty times as long over each, and half a second to load. What it would treat specially is cached
on disk, and a chunk that has any of that is left to spaCy.
"""

import re
import runpy
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import orjson

from wsd_boot.files.cache import cached_bytes, installed_version

PLAIN_CHUNK = re.compile(
    r"""
    (?:
        ([("<])?                                        # an opening mark
        (?:([A-Za-z]+) (-) (?=[A-Za-z]))?               # the first half of a hyphenated word
        ([A-Za-z]+ | [0-9]+ (?:[.,][0-9]+)*)            # a word or a number
        ('s)?
    )?
    ([,;:?!)>] | (?:^ | (?<=[a-z0-9]) | (?<=[A-Z]{2})) \.)?  # a closing mark, not an initial's stop
    (")?
    """,
    re.VERBOSE,
)
"""A chunk whose tokens are the groups of this pattern, unless spaCy lists a part as an exception."""


class EnglishLists(NamedTuple):
    """The two lists that come with spaCy's English."""

    exceptions: frozenset[str]
    """The strings that its tokeniser splits in a way of their own, such as "cannot" and "Mr."."""
    stop_words: frozenset[str]


def plain_tokens(chunk: str) -> tuple[str, ...] | None:
    """Return the lower-case tokens of a chunk of English, or None if it needs spaCy.

    Example:
        >>> plain_tokens('"Well-known,'), plain_tokens("Mr.")
        (('"', 'well', '-', 'known', ','), None)
    """
    exceptions = english_lists().exceptions
    if chunk.isascii() and chunk.isalpha():
        return None if chunk in exceptions else (chunk.lower(),)
    match = PLAIN_CHUNK.fullmatch(chunk)
    if not match:
        return None
    tokens = list(filter(None, match.groups()))
    for first in range(len(tokens)):
        if not exceptions.isdisjoint(accumulate(tokens[first:])):
            return None
    return tuple(map(str.lower, tokens))


@cache
def english_lists() -> EnglishLists:
    """Return spaCy's lists for English, from the disk cache if they are there."""
    saved = cached_bytes(f"spaCy's English {installed_version('spacy')}", _serialise_lists)
    return EnglishLists(*map(frozenset, orjson.loads(saved)))


def _serialise_lists() -> bytes:
    """Return the fields of `EnglishLists` as JSON."""
    from spacy.lang.en import English, stop_words

    # Programs often add to spaCy's own set of stop words, so the list is read again from its file.
    words = runpy.run_path(stop_words.__file__)["STOP_WORDS"]
    rules = English().tokenizer.rules  # type: ignore[union-attr]
    # These are tokens of `PLAIN_CHUNK` as it is, so they make no difference.
    exceptions = [text for text in rules if len(text) > 1 and text != "'s"]
    return orjson.dumps([exceptions, list(words)])
