"""Define the features of a context, their integer keys, and how they are worded as evidence."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

KEY_MULTIPLIER = 0x2545F4914F6CDD1D
"""Mixes the parts of a feature into one 64-bit key. Any large odd number would do."""
NUMBER = "<number>"
"""The lemma that all numbers share."""


class Template(StrEnum):
    """A kind of feature. Saved models store these values, so they must not change.

    Attributes:
        NEARBY: A lemma anywhere in the context.
        LEFT: The token just before the target.
        RIGHT: The token just after the target.
        LEFT_PAIR: The two tokens before the target.
        BOTH: The token before the target and the token after it.
        RIGHT_PAIR: The two tokens after the target.
        FORM: How the target is written, if it is inflected.
        SEED: A seed that fired two or more tokens from the target.
        SEED_NEXT: A seed that fired next to the target.
        SEED_PHRASE: A seed that fired and contains the target, such as "power plant".
        POS: The target's part of speech. This template and the later ones need a spaCy pipeline.
        POS_LEFT: The part of speech of the token before the target.
        POS_RIGHT: The part of speech of the token after the target.
        HEAD: The target's dependency relation, and the lemma of its head.
        CHILD: The dependency relation and the lemma of one of the target's children.
    """

    NEARBY = "nearby"
    LEFT = "left"
    RIGHT = "right"
    LEFT_PAIR = "left-pair"
    BOTH = "both"
    RIGHT_PAIR = "right-pair"
    FORM = "form"
    SEED = "seed"
    SEED_NEXT = "seed-next"
    SEED_PHRASE = "seed-phrase"
    POS = "pos"
    POS_LEFT = "pos-left"
    POS_RIGHT = "pos-right"
    HEAD = "head"
    CHILD = "child"


TEMPLATES = tuple(Template)
"""The templates in order. Arrays hold a template as its index in this tuple."""
WORDINGS = {
    Template.NEARBY: "'{first}' nearby",
    Template.FORM: "written '{first}'",
    Template.SEED: "'{first}' nearby",
    Template.SEED_NEXT: "'{first}' next to it",
    Template.SEED_PHRASE: "'{first}'",
    Template.POS: "tagged {first}",
    Template.POS_LEFT: "after {first}",
    Template.POS_RIGHT: "before {first}",
    Template.HEAD: "{first} of '{second}'",
    Template.CHILD: "'{second}' as its {first}",
}
"""How each kind of feature, other than a collocation, is worded as evidence."""
COLLOCATIONS = {
    Template.LEFT: "{first} {target}",
    Template.RIGHT: "{target} {first}",
    Template.LEFT_PAIR: "{first} {second} {target}",
    Template.BOTH: "{first} {target} {second}",
    Template.RIGHT_PAIR: "{target} {first} {second}",
}
"""The order of the words in each kind of collocation, which is quoted together with the target."""


class Feature(NamedTuple):
    """One fact about a context: a template, and the one or two strings that fill it.

    In a collocation, an empty string means that the context has no token at that place.
    """

    template: Template
    first: str
    second: str = ""

    @property
    def is_adjacent(self) -> bool:
        """Return whether the feature is about the target or its neighbours, and not the wider context.

        Co-training uses this to split the features into its two views.
        """
        return self.template not in (Template.NEARBY, Template.SEED)

    def describe(self, target: str) -> str:
        """Return the feature in words, as evidence for a person to read.

        Args:
            target: The target as it is written. Only a collocation quotes it.

        Example:
            >>> Feature(Template.NEARBY, "workers").describe("plant")
            "'workers' nearby"
            >>> Feature(Template.BOTH, "power", "").describe("plant")
            "'power plant' at the end"
        """
        template, first, second = self
        if first == NUMBER:
            return "a number nearby"
        if template in WORDINGS:
            return WORDINGS[template].format(first=first, second=second)
        phrase = COLLOCATIONS[template].format(first=first, second=second, target=target)
        quoted = f"'{phrase.strip()}'"
        # A missing token leaves a space at that end of the phrase.
        if phrase[0] == " ":
            return f"{quoted} at the start"
        if phrase[-1] == " ":
            return f"{quoted} at the end"
        return quoted


class KeyIndex:
    """A table that finds many integer keys at once among a fixed list, several times as fast as a search.

    The keys must be spread evenly over the 64-bit integers, as hashes are. They are sorted, and a key's
    first bits say where to start looking for it.

    Example:
        >>> KeyIndex(np.array([2**62, -5, 7])).find(np.array([7, 8, 2**62])).tolist()
        [2, -1, 0]
    """

    def __init__(self, keys: NDArray[np.int64]) -> None:
        order = keys.argsort()
        # The largest integer comes last, with the index -1, so that no search runs past the end.
        self._keys = np.r_[keys[order], np.iinfo(np.int64).max]
        self._indices = np.r_[order, -1]
        bits = len(keys).bit_length() + 2
        self._shift = 64 - bits
        # The upper half of these overflow to negative keys, whose first bits are a negative index.
        self._starts = self._keys.searchsorted(np.arange(2**bits) << self._shift)

    def find(self, keys: NDArray[np.int64]) -> NDArray[np.intp]:
        """Return each key's index in the list, or -1 for a key that is not in it."""
        places = self._starts.take(keys >> self._shift)
        found = self._keys.take(places)
        behind = np.flatnonzero(found < keys)
        while len(behind):
            places[behind] += 1
            found[behind] = self._keys.take(places[behind])
            behind = behind[found[behind] < keys[behind]]
        return np.where(found == keys, self._indices.take(places), -1)


def feature_keys(features: Sequence[Feature]) -> NDArray[np.int64]:
    """Return an integer key for each feature, so that features can be looked up in arrays.

    The keys are valid only within one process, and must never be saved.
    """
    if not features:
        return np.empty(0, np.int64)
    templates, firsts, seconds = zip(*features, strict=True)
    template_indices = np.fromiter(map(TEMPLATES.index, templates), np.intp)
    return combined_keys(template_indices, string_hashes(firsts), string_hashes(seconds))


def string_hashes(strings: Iterable[str]) -> NDArray[np.int64]:
    """Return Python's hash of each string. The hashes differ from one process to another."""
    return np.fromiter(map(hash, strings), np.int64)


def combined_keys(
    templates: NDArray[np.integer], firsts: NDArray[np.int64], seconds: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Mix each feature's template index and the hashes of its two values into one integer key.

    The arithmetic wraps round, and two different features share a key with a probability of 2^-64.
    """
    keys = np.multiply(templates, KEY_MULTIPLIER, dtype=np.int64)
    keys += firsts
    keys *= KEY_MULTIPLIER
    keys += seconds
    return keys
