"""What each sense's training contexts are like, and so whether a new use is like them at all.

A classifier says which sense is nearest, however far they all are. These measures say how near.
"""

from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.learners.prediction import Floats, Labels
from wsd_boot.model.parts import Part
from wsd_boot.seeds.patterns import Compiled
from wsd_boot.text.contexts import Contexts
from wsd_boot.text.language import fold

PARTS_OF_SPEECH = ("", "NOUN", "PROPN", "VERB", "ADJ", "ADV")
INFLECTION_WEIGHT = 0.5
"""The form and the part of speech say much the same, so each counts half."""


class Shapes(NamedTuple):
    """How each target is written and tagged. 0 is always "not known"."""

    case: Labels
    form: Labels
    """1 + its place among the target's forms."""
    pos: Labels
    """Its place in PARTS_OF_SPEECH."""

    def take(self, rows: Labels) -> "Shapes":
        return Shapes(*(column[rows] for column in self))


def shapes_of(read: Contexts, rows: slice, compiled: Compiled) -> Shapes:
    forms = {fold(form): number for number, form in enumerate(compiled.forms.forms, 1)}
    tags = {tag: number for number, tag in enumerate(PARTS_OF_SPEECH)}
    form = np.fromiter(map(forms.get, read.forms[rows], repeat(0)), np.intp)
    return Shapes(
        read.cases[rows], form, np.fromiter(map(tags.get, read.pos[rows], repeat(0)), np.intp)
    )


@dataclass(frozen=True)
class Profiles(Part):
    """Each array's last axis is the senses. The odds are log ratios against text at large."""

    sizes: Floats
    """How many contexts each profile was made from."""
    case_odds: Floats
    form_odds: Floats
    pos_odds: Floats
    origin: Floats
    scale: Floats
    """These two have no axis of senses. They are for `Shared.meanings`."""
    centres: NDArray[np.float32]
    leeway: Floats
    """Log odds that the encoder adds for a sense so varied that its own contexts would not fit."""
    lemma_odds: NDArray[np.float32]
    """For each rule: what its lemma adds to `unseen_odds`, which every lemma has."""
    unseen_odds: Floats

    def by_meaning(self, meanings: Floats) -> Floats:
        return measures(meanings @ self.centres, self.sizes)

    def by_wording(self, seen: Floats, lemmas: Labels) -> Floats:
        """`seen` is each context's sum of `lemma_odds`, and `lemmas` how many it has."""
        # Words that keep company are not independent, so evidence grows as the root of their number.
        odds = (seen + np.outer(lemmas, self.unseen_odds)) / np.sqrt(np.maximum(lemmas, 1))[:, None]
        return measures(odds, self.sizes)

    def shape_odds(self, shapes: Shapes) -> Floats:
        """What the target's case and inflection add, by naive Bayes, to the log odds of fitting."""
        inflection = self.form_odds[shapes.form] + self.pos_odds[shapes.pos]
        return self.case_odds[shapes.case] + INFLECTION_WEIGHT * inflection


def measures(likeness: Floats, sizes: Floats) -> Floats:
    """A regression's inputs: likeness to a profile, how few contexts made that, and 1 for the bias."""
    return np.stack(np.broadcast_arrays(likeness, 1 / (sizes + 1), 1), axis=-1)
