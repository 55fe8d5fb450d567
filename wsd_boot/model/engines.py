"""How one word's occurrences are decided: by its rules, or by its encoder's head."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.prediction import TINY, Floats, Labels, best, logistic, normalised, softmax
from wsd_boot.model.profiles import Shapes
from wsd_boot.model.shared import Shared
from wsd_boot.model.words import WordModel

FEW_TOKENS = 6
"""A context with fewer tokens than this gives a vector that is believed only in proportion."""
BLIND_FIT = 2.0
"""The log odds that the nearest sense fits, where there is no context to go by."""
DOUBT = 0.45
"""The most of `other`'s probability that goes back to a listed sense which fits too."""


class Observed(NamedTuple):
    """What both engines know of some occurrences."""

    seeds: Labels
    """Occurrences by seeds: how many tokens from the target each fires, or 0."""
    shapes: Shapes | None
    tokens: Labels
    """How many tokens of context each has."""

    def take(self, rows: Labels) -> "Observed":
        return Observed(self.seeds[rows], self.shapes and self.shapes.take(rows), self.tokens[rows])


class Matches(NamedTuple):
    """Every feature of some occurrences, row by row."""

    row: Labels
    rule: Labels
    """The feature's place among the word's rules, or -1."""
    is_lemma: np.ndarray
    vector: Labels
    """A lemma's place among the static vectors, or -1."""


class Verdicts(NamedTuple):
    senses: Labels
    confidences: Floats
    nearest: Labels
    """The sense that the engine chose before it was asked whether that fits."""
    fit: Floats
    """The chance that it does."""
    margin: Floats
    """The engine's own probability of that sense."""
    stray: np.ndarray
    """Marks the uses that fit no listed sense."""


def _verdicts(
    word: WordModel, pi: Floats, fit: Floats | None, seen: Observed, closed: bool
) -> Verdicts:
    """Add to an engine's π the target's letter case, the chance of `other`, and the user's seeds."""
    other = word.compiled.target.other
    if word.profiles and seen.shapes:
        pi = normalised((pi + TINY) * np.exp(word.profiles.case_odds[seen.shapes.case]))
    if other is not None and closed:
        pi = normalised((pi + TINY) * (np.arange(pi.shape[1]) != other))
    nearest, margin = best(pi)
    chance = np.ones(len(pi)) if fit is None else fit[np.arange(len(pi)), nearest]
    stray = np.zeros(len(pi), bool)
    if other is not None and fit is not None and not closed:
        is_listed = np.arange(pi.shape[1]) != other
        # The bootstrap may have split a topic off a listed sense. So `other` is in doubt as far
        # as the use fits one of those too.
        listed_fit = np.where(is_listed & (word.profiles.sizes > 0), fit, 0)  # type: ignore[union-attr]
        doubted = DOUBT * pi[:, other] * listed_fit.max(axis=1)
        pi = pi * listed_fit + doubted[:, None] * normalised(listed_fit * (pi + TINY))
        pi[:, other] = np.maximum(1 - pi.sum(axis=1), 0)
        stray = listed_fit.max(axis=1) < 0.5
    if (odds := word.seed_odds(seen.seeds)) is not None:
        pi = normalised(pi * np.exp(odds))
    return Verdicts(*best(pi), nearest, chance, margin, stray)


class Weighed(NamedTuple):
    """The rules' verdicts, and a function from a sense for each row to each feature's support for it."""

    verdicts: Verdicts
    support: Callable[[Labels], Floats]


def by_rules(
    word: WordModel, shared: Shared | None, matches: Matches, seen: Observed, closed: bool
) -> Weighed:
    rules, count, matched = word.rules, len(seen.seeds), matches.rule >= 0
    X, used = rules.matrix(matches.row[matched], matches.rule[matched], count)
    pi, fit = rules.pi(X, used), None
    weights = None
    if shared and rules.static is not None and word.profiles and seen.shapes:
        # But for its length, the sum of a context's vectors is linear in the words. So each word
        # has a weight for each sense, though training may never have seen it.
        known = np.flatnonzero(matches.vector >= 0)
        bags, vectors = shared.bags(matches.row[known], matches.vector[known], count)
        sums, weights = bags @ vectors, vectors @ rules.static
        lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums)) + 1e-9
        pi = normalised(
            (pi + TINY) * softmax((sums @ rules.static / lengths[:, None]).astype(float))
        )
        lemmas = np.bincount(matches.row[matches.is_lemma], minlength=count)
        measures = word.profiles.by_wording(X @ word.profiles.lemma_odds[used], lemmas)
        fit = logistic(measures @ shared.rules_fit + word.profiles.shape_odds(seen.shapes))

    def support_for(senses: Labels) -> Floats:
        support, chosen = np.zeros(len(matched)), senses[matches.row]
        support[matched] = rules.prediction.support(rules.theta[used])[X.indices, chosen[matched]]
        if weights is not None:
            support[known] += weights[bags.indices, chosen[known]] / lengths[matches.row[known]]
        if word.profiles and word.has_no_rival:
            # No rule favours one sense, so the evidence is the words that make the context familiar.
            odds = word.profiles.lemma_odds[used] + word.profiles.unseen_odds
            support[matched] = odds[X.indices, chosen[matched]]
        return support

    return Weighed(_verdicts(word, pi, fit, seen, closed), support_for)


def by_encoder(
    word: WordModel, shared: Shared | None, encoded: Vectors, seen: Observed, closed: bool
) -> Verdicts:
    assert word.head
    pi, fit = word.head.predict(encoded), None
    if shared and (profiles := word.profiles) and seen.shapes:
        belief = np.minimum((seen.tokens[:, None] + 1) / (FEW_TOKENS + 1), 1)
        meanings = shared.meanings(encoded, profiles.origin, profiles.scale)
        odds = profiles.leeway + profiles.by_meaning(meanings) @ shared.encoder_fit
        fit = logistic(belief * odds + (1 - belief) * BLIND_FIT + profiles.shape_odds(seen.shapes))
        pi = normalised(pi**belief)
    return _verdicts(word, pi, fit, seen, closed)
