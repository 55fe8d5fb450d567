"""What a feature is, its key for array operations, and its words for a person."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MIXER = 0x2545F4914F6CDD1D
"""Any large odd number."""
NUMBER = "<number>"
"""The lemma of every number."""


class Template(StrEnum):
    """A kind of feature. Models store these values."""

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
COLLOCATIONS = {
    Template.LEFT: "{first} {target}",
    Template.RIGHT: "{target} {first}",
    Template.LEFT_PAIR: "{first} {second} {target}",
    Template.BOTH: "{first} {target} {second}",
    Template.RIGHT_PAIR: "{target} {first} {second}",
}
"""The order of the words in the features that are quoted together with the target."""


class Feature(NamedTuple):
    """A template and its one or two values. A value is empty past the edge of the context."""

    template: Template
    first: str
    second: str = ""

    @property
    def is_adjacent(self) -> bool:
        """Whether it belongs to co-training's first view, and not to the wider context."""
        return self.template not in (Template.NEARBY, Template.SEED)

    def describe(self, target: str) -> str:
        """As evidence: "'workers' nearby", "'power plant'"."""
        template, first, second = self
        if first == NUMBER:
            return "a number nearby"
        if template in WORDINGS:
            return WORDINGS[template].format(first=first, second=second)
        phrase = COLLOCATIONS[template].format(first=first, second=second, target=target)
        edge = " at the start" if phrase[0] == " " else " at the end" * (phrase[-1] == " ")
        return f"'{phrase.strip()}'{edge}"


def hashes(strings: Iterable[str]) -> NDArray[np.int64]:
    """Python's own, which hold only within one process."""
    return np.fromiter(map(hash, strings), np.int64)


def combined_keys(
    templates: NDArray[np.intp], firsts: NDArray[np.int64], seconds: NDArray[np.int64]
) -> NDArray[np.int64]:
    """A number for each feature. Two features have the same one with a chance of 1 in 2^64."""
    return (templates * MIXER + firsts) * MIXER + seconds


def feature_keys(features: Sequence[Feature]) -> NDArray[np.int64]:
    templates, firsts, seconds = zip(*features, strict=True) if features else ((), (), ())
    places = np.fromiter(map(TEMPLATES.index, templates), np.intp)
    return combined_keys(places, hashes(firsts), hashes(seconds))
