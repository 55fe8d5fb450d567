"""The learned arrays that tagging reads: a word's rules, its senses' profiles, and static vectors."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.encoding.vectors import unit_length
from wsd_boot.learners.prediction import Floats, Labels, Matrix, Prediction, binary_matrix
from wsd_boot.seeds.patterns import CompiledTarget
from wsd_boot.text.contexts import Contexts
from wsd_boot.text.features import Feature

PRECISION_POWER = 8
"""In ranking rules, their precision is raised to this power, so that it outweighs their frequency."""
PARTS_OF_SPEECH = ("", "NOUN", "PROPN", "VERB", "ADJ", "ADV")
"""The universal tags that a sense's profile counts. The first stands for no tag, or any other."""


@dataclass(frozen=True, eq=False)
class ReadOnlyArrays:
    """A base for frozen dataclasses whose NumPy arrays must be read-only too.

    That keeps any value that was cached from those arrays from going stale.
    """

    def __post_init__(self) -> None:
        """Make every array read-only."""
        for array in self.arrays.values():
            array.flags.writeable = False

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The fields that hold an array, by name. A saved model stores them under these names."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


@dataclass(frozen=True)
class Rules(ReadOnlyArrays):
    """One word's classifier over context features. A rule is a feature and its weight for each sense."""

    features: tuple[Feature, ...]
    """The feature of each rule."""
    prediction: Prediction
    """How the rules that match a context are combined into the probability of each sense."""
    theta: Floats
    """Abney's θ: each rule's distribution over the senses, of shape (rules, senses)."""
    counts: NDArray[np.int32]
    """How many training occurrences had each feature."""
    prior: Floats
    """The probability of each sense when no rule matches. It is also a factor of a product of rules."""
    static: NDArray[np.float32] | None = None
    """A linear classifier on the unit-length sum of a context's static vectors.

    It has shape (dimensions, senses), and its scores are added to the rules' log probabilities.
    """
    seed_odds: Floats | None = None
    """Each seed's weight next to the target and further off, of shape (seeds, 2).

    The weights are larger for a seed that seldom fired in training.
    """

    def ranked(self) -> tuple[Labels, Labels]:
        """Rank the rules for display, by how strongly they favour a sense and how often they match.

        Returns:
            The indices of the rules that favour some sense, best first; and the sense that each
            rule favours, in the rules' own order.
        """
        support = self.prediction.support(self.theta)
        senses, strength = support.argmax(axis=1), support.max(axis=1)
        if self.prediction is not Prediction.PRODUCT:
            # Here the support is the precision above a random guess. Scale it to 0..1.
            strength = (strength / (1 - 1 / self.theta.shape[1])) ** PRECISION_POWER
        order = np.argsort(-strength * np.log1p(self.counts), kind="stable")
        return order[strength[order] > 0], senses


@dataclass(frozen=True)
class StaticVectors(ReadOnlyArrays):
    """A table of word vectors that do not depend on context, which a `guided` model's words share.

    They let the rules use a lemma that training never saw, without running an encoder.
    """

    lemmas: tuple[str, ...]
    """The language's commonest lemmas, from the commonest down."""
    table: NDArray[np.int8]
    """The vector of each lemma, of shape (lemmas, dimensions)."""
    projection: NDArray[np.float16] | None = None
    """An affine map from a contextual vector to the WordNet tagger's space. Its last row is the bias.

    Only a model that was trained in format 2 has it.
    """

    def rows(self, lemmas: Iterable[str]) -> Labels:
        """Return each lemma's row in the table, or -1 for a lemma that the table lacks."""
        return np.fromiter(map(self._row_of_lemma.get, lemmas, repeat(-1)), np.intp)

    @cached_property
    def _row_of_lemma(self) -> dict[str, int]:
        """The row of `table` that has each lemma's vector."""
        return {lemma: row for row, lemma in enumerate(self.lemmas)}

    def bags(
        self, examples: Labels, rows: Labels, count: int
    ) -> tuple[Matrix, NDArray[np.float32]]:
        """Build the bag of words of some contexts, and gather the vectors of those words.

        Args:
            examples: For each lemma that was found, its context, in ascending order.
            rows: For each lemma that was found, its row in the table.
            count: The number of contexts.

        Returns:
            A binary matrix of shape (contexts, distinct lemmas), and the vector of each column.
            Their product is the sum of each context's vectors.
        """
        distinct_rows, columns = renumber(rows, len(self.lemmas))
        bags = binary_matrix(examples, columns, (count, len(distinct_rows)), np.float32)
        return bags, self.table[distinct_rows].astype(np.float32)

    def meanings(self, vectors: NDArray[np.float32], origin: Floats, scale: Floats) -> Floats:
        """Turn contextual vectors into unit vectors whose cosines have one scale for every word.

        A model that has a `projection` applies that. Any other takes the target's own vector, and
        subtracts what the words round a target have too.

        Args:
            vectors: For each occurrence, the target's vector and then that of the words round it.
            origin: The mean vector of the words round the target in training.
            scale: A factor for each dimension, which shrinks those that vary most.
        """
        projection = self._float32_projection
        if projection is None:
            return unit_length((vectors[:, : len(origin)] - origin) * scale)
        return unit_length(vectors @ projection[:-1] + projection[-1])

    @cached_property
    def _float32_projection(self) -> NDArray[np.float32] | None:
        """The `projection` in single precision, converted once because float16 products are slow."""
        return None if self.projection is None else self.projection.astype(np.float32)


def renumber(numbers: Labels, limit: int) -> tuple[Labels, Labels]:
    """Return the distinct numbers in ascending order, and each number's index among them.

    This is `np.unique` with `return_inverse`, but needs no sort since all are below `limit`.

    Example:
        >>> renumber(np.array([7, 2, 7]), limit=10)
        (array([2, 7]), array([1, 0, 1]))
    """
    is_present = np.zeros(limit, bool)
    is_present[numbers] = True
    distinct = np.flatnonzero(is_present)
    index_of = np.empty(limit, np.intp)
    index_of[distinct] = np.arange(len(distinct))
    return distinct, index_of[numbers]


class TargetShapes(NamedTuple):
    """How the target is written and tagged in each of some occurrences. 0 always means "not known"."""

    case: Labels
    """Its letter case, as a `Case`."""
    form: Labels
    """Its inflection, as 1 + an index into the target's forms."""
    pos: Labels
    """Its part of speech, as an index into PARTS_OF_SPEECH."""

    def take(self, rows: Labels | slice) -> "TargetShapes":
        """Return the shapes of only these rows."""
        return TargetShapes(self.case[rows], self.form[rows], self.pos[rows])


def shapes_of(contexts: Contexts, rows: slice, targets: Iterable[CompiledTarget]) -> TargetShapes:
    """Return the letter case, inflection and part of speech in a slice of the contexts.

    `targets` has the target of each of those rows.
    """
    form_numbers = map(attrgetter("form_numbers"), targets)
    tag_numbers = {tag: number for number, tag in enumerate(PARTS_OF_SPEECH)}
    return TargetShapes(
        case=contexts.cases[rows],
        form=np.fromiter(map(dict.get, form_numbers, contexts.forms[rows], repeat(0)), np.intp),
        pos=np.fromiter(map(tag_numbers.get, contexts.pos[rows], repeat(0)), np.intp),
    )


@dataclass(frozen=True)
class SenseProfiles(ReadOnlyArrays):
    """Statistics of each sense's training contexts, which show whether a new context is like them.

    A classifier says which sense is nearest, however far they all are. The profiles say how near,
    so that the scorer can answer `other`. Except in `origin` and `scale`, the last axis of each
    array is the senses.
    """

    sizes: Floats
    """How many encoded contexts each sense has."""
    case_odds: Floats
    """For each `TargetShapes.case`, the log ratio of its share of the sense to an even share."""
    form_odds: Floats
    """For each `TargetShapes.form`, the log ratio of its share of the sense to an even share."""
    pos_odds: Floats
    """For each `TargetShapes.pos`, the log ratio of its share of the sense to an even share."""
    origin: Floats
    """The mean vector of the words round the target, which `StaticVectors.meanings` subtracts."""
    scale: Floats
    """The factor by which `StaticVectors.meanings` multiplies each dimension."""
    centres: NDArray[np.float32]
    """The unit-length mean of each sense's contexts, of shape (dimensions, senses)."""
    usual_cosine: Floats
    """The mean cosine of a sense's own contexts with its centre."""
    lemma_odds: NDArray[np.float32]
    """For each rule, the log odds that its lemma adds to `unseen_odds`."""
    unseen_odds: Floats
    """The log odds that every lemma starts with, for the sense's contexts against general text."""
    usual_familiarity: Floats
    """The mean of `length_scaled_odds` over a sense's own contexts."""


def length_scaled_odds(summed_odds: Floats, lemma_counts: Labels) -> Floats:
    """Divide each context's summed log odds by the square root of its number of lemmas.

    The lemmas of a context are correlated, so the plain sum would overstate the evidence.

    Example:
        >>> length_scaled_odds(np.array([[6.0, -2.0]]), np.array([4])).tolist()
        [[3.0, -1.0]]
    """
    return summed_odds / np.sqrt(np.maximum(lemma_counts, 1))[:, None]
