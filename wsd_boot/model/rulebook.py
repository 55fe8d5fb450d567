"""Lay the rules of a model's words side by side, so that one pass of array operations serves many.

Words whose arrays have the same shapes make a *stack*. The cost of answering a batch then follows
its number of occurrences, and hardly at all its number of words.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.learners.prediction import Floats, Labels
from wsd_boot.model.parameters import StaticVectors
from wsd_boot.model.words import WordModel
from wsd_boot.seeds.matching import SeedMatcher
from wsd_boot.settings import Settings
from wsd_boot.text.features import KEY_MULTIPLIER, KeyIndex, feature_keys

SEED_STEP = 16
"""The words of a stack differ by less than this in their number of seeds, which limits padding."""


class WordStack:
    """Some words that have the same number of senses, the same scorer and the same kinds of array.

    An array here is the words' own arrays of that name, with a new first axis for the word's number
    in `words`. Those that have a row for each rule are joined end to end instead. An array is None
    if the words lack it.
    """

    def __init__(self, words: Sequence[WordModel], window: int) -> None:
        self.words = words
        self.scorer = words[0].scorer
        self.prediction = words[0].rules.prediction
        self.seeds = SeedMatcher([word.compiled for word in words], window)
        self.seed_sense_matrix = _stacked(word.compiled.seed_sense_matrix for word in words)
        self.sense_names = np.array([word.senses for word in words], object)
        self.threshold = np.array([word.threshold for word in words])
        self.is_other = _stacked(np.arange(len(word.senses)) == word.target.other for word in words)

        rules = [word.rules for word in words]
        word_of_rule = np.repeat(np.arange(len(words)), [len(each.features) for each in rules])
        keys = feature_keys([feature for each in rules for feature in each.features])
        self._index = KeyIndex(keys + word_of_rule * KEY_MULTIPLIER)
        self.theta = np.concatenate([each.theta for each in rules])
        self.support = np.concatenate([_support(word) for word in words])
        self.prior = _stacked(each.prior for each in rules)
        self.static = _stacked(each.static for each in rules)
        self.seed_odds = _stacked(each.seed_odds for each in rules)
        self.described = _stacked(_described(word) for word in words)

        profiles = [word.profiles for word in words if word.profiles]
        self.has_profiles = bool(profiles)
        self.lemma_odds: Any = (
            np.concatenate([p.lemma_odds for p in profiles]) if profiles else None
        )
        self.unseen_odds = _stacked(each.unseen_odds for each in profiles)
        self.usual_familiarity = _stacked(each.usual_familiarity for each in profiles)
        self.sizes = _stacked(each.sizes for each in profiles)
        self.case_odds = _stacked(each.case_odds for each in profiles)
        self.form_odds = _stacked(each.form_odds for each in profiles)
        self.pos_odds = _stacked(each.pos_odds for each in profiles)

    def find_rules(self, keys: NDArray[np.int64], words: Labels) -> Labels:
        """Return the row in `theta` of each word's rule for each feature key, or -1 if it has none."""
        return self._index.find(keys + words * KEY_MULTIPLIER)

    @cached_property
    def fixed_sums(self) -> Floats:
        """The scorer's `sums` of each word's `measures`, which are the same for every occurrence."""
        assert self.scorer
        shape = self.prior.shape
        measures = {name: np.empty(shape) for name in self.words[0].measures}
        for number, word in enumerate(self.words):
            for name, values in word.measures.items():
                measures[name][number] = values
        return self.scorer.sums(measures)


def _described(word: WordModel) -> Any:
    """Return the static vectors of a word's descriptions, shape (dimensions, senses), or None."""
    static = word.descriptions.static if word.descriptions else None
    return None if static is None else static.T


def _support(word: WordModel) -> Floats:
    """Return how much each of a word's rules favours each sense, for the evidence.

    If training saw only one sense, no rule favours any. The support is then how much more common
    each lemma is in that sense's contexts than in general text.
    """
    if word.profiles and word.has_no_rival:
        return word.profiles.lemma_odds + word.profiles.unseen_odds
    return word.rules.prediction.support(word.rules.theta)


def _stacked(arrays: Iterable[Any]) -> Any:
    """Stack arrays, and pad the shorter ones with rows of zeros. Return None if there are none."""
    present = [array for array in arrays if array is not None]
    if not present:
        return None
    longest = max(present, key=len)
    stacked = np.zeros((len(present), *longest.shape), longest.dtype)
    for number, array in enumerate(present):
        stacked[number, : len(array)] = array
    return stacked


def _layout(word: WordModel) -> tuple[Any, ...]:
    """Return what must be equal for words to share a stack."""
    optional = word.rules.static, word.rules.seed_odds, word.profiles, _described(word)
    return (
        len(word.senses),
        len(word.compiled.patterns) // SEED_STEP,
        word.rules.prediction,
        word.scorer,
        *(part is None for part in optional),
        *word.training.measures,
    )


class StackRows(NamedTuple):
    """One stack's part of a batch that `Rulebook.sort` has put in order."""

    stack: WordStack
    rows: slice
    words: Labels
    """The number in the stack of each row's word, in ascending order."""


class Rulebook:
    """All the learned words of a model, in stacks, with what they share.

    Attributes:
        static_vectors: The static word vectors of a `guided` model, or None.
    """

    def __init__(
        self,
        words: Mapping[str, WordModel],
        static_vectors: StaticVectors | None,
        settings: Settings,
    ) -> None:
        self.static_vectors = static_vectors
        self.settings = settings
        by_layout: dict[tuple[Any, ...], list[str]] = {}
        for name, word in words.items():
            by_layout.setdefault(_layout(word), []).append(name)
        groups = list(by_layout.values())
        in_order = (name for names in groups for name in names)
        self._numbers = {name: number for number, name in enumerate(in_order)}
        self._first_numbers = np.cumsum([0, *map(len, groups)])
        # A stack is built when one of its words is first met.
        self._stack = cache(
            lambda n: WordStack([words[name] for name in groups[n]], settings.window)
        )

    def sort(self, names: list[str]) -> tuple[Labels, list[StackRows]]:
        """Return an order that puts occurrences together by stack and by word, and each stack's part.

        Args:
            names: The word of each occurrence.
        """
        numbers = np.fromiter(map(self._numbers.__getitem__, names), np.intp)
        order = np.argsort(numbers, kind="stable")
        numbers = numbers[order]
        bounds = pairwise(numbers.searchsorted(self._first_numbers).tolist())
        return order, [
            StackRows(
                self._stack(n), slice(start, stop), numbers[start:stop] - self._first_numbers[n]
            )
            for n, (start, stop) in enumerate(bounds)
            if start < stop
        ]


def runs_of(words: Labels) -> Iterator[tuple[int, slice]]:
    """Yield each number of a sorted array, with the slice of the array that has it.

    Example:
        >>> list(runs_of(np.array([2, 2, 7])))
        [(2, slice(0, 2, None)), (7, slice(2, 3, None))]
    """
    starts = np.flatnonzero(np.diff(words, prepend=-1)).tolist()
    return zip(words[starts].tolist(), map(slice, starts, [*starts[1:], len(words)]), strict=False)


def times_own(values: Any, matrices: Any, words: Labels) -> Floats:
    """Multiply each row of values by its own word's matrix. `words` must be sorted."""
    products = np.empty((len(values), matrices.shape[2]))
    for word, rows in runs_of(words):
        products[rows] = values[rows] @ matrices[word]
    return products
