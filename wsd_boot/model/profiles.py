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
    usual_cosine: Floats
    """The mean cosine of a sense's own contexts with its centre."""
    lemma_odds: NDArray[np.float32]
    """For each rule: what its lemma adds to `unseen_odds`, which every lemma has."""
    unseen_odds: Floats
    usual_familiarity: Floats
    """The mean of `word_odds` over a sense's own contexts."""

    def familiarity(self, lemma_odds: Floats, lemmas: Labels) -> Floats:
        """Return how much more familiar each context's words are to each sense than is usual.

        Args:
            lemma_odds: Each context's sum of the profile's `lemma_odds`.
            lemmas: The number of lemmas in each context.
        """
        odds = lemma_odds + np.outer(lemmas, self.unseen_odds)
        return word_odds(odds, lemmas) - self.usual_familiarity


def word_odds(summed: Floats, lemmas: Labels) -> Floats:
    """Divide summed log odds by the root of the number of lemmas, since those are correlated."""
    return summed / np.sqrt(np.maximum(lemmas, 1))[:, None]
