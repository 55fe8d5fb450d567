"""The one feature extractor, and each feature in words that a person can read."""

from enum import StrEnum
from typing import NamedTuple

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


class Context(NamedTuple):
    """The tokens round an occurrence, in lower case. `lemmas` has one for each of `left + right`."""

    left: list[str]
    form: str
    right: list[str]
    lemmas: list[str]
    pos: str = ""
    """The target's universal tag, if a pipeline gave one."""
    syntax: tuple[Feature, ...] = ()
    """Features that only a pipeline can give."""

    def features(self, word: str) -> list[Feature]:
        """The lemmas, the neighbours and their pairs, and the form. No feature comes twice.

        The word's plain form is no feature: nearly every occurrence has it, so as a rule it would
        hand them all to one sense.
        """
        (a, b), (c, d) = ["", "", *self.left[-2:]][-2:], [*self.right[:2], "", ""][:2]
        return [
            *(Feature(Template.NEARBY, lemma) for lemma in dict.fromkeys(self.lemmas) if lemma),
            Feature(Template.LEFT, b),
            Feature(Template.RIGHT, c),
            Feature(Template.LEFT_PAIR, a, b),
            Feature(Template.BOTH, b, c),
            Feature(Template.RIGHT_PAIR, c, d),
            *[Feature(Template.FORM, self.form)] * (self.form != word.lower()),
            *dict.fromkeys(self.syntax),
        ]

    def as_written(self, feature: Feature) -> Feature:
        """The feature with the word that this context has, in place of its lemma."""
        if feature.template != Template.NEARBY or feature.first == NUMBER:
            return feature
        return feature._replace(first=(self.left + self.right)[self.lemmas.index(feature.first)])
