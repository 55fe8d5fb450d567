"""Match the features of some contexts against each word's seeds, rules and static vectors."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wsd_boot.learners.prediction import Floats, Labels
from wsd_boot.model.measures import Surface
from wsd_boot.model.profiles import shapes_of
from wsd_boot.model.shared import Shared
from wsd_boot.model.words import WordModel
from wsd_boot.text.contexts import Cells, Contexts
from wsd_boot.text.features import TEMPLATES, Template


class Matches(NamedTuple):
    """What matched in one word's contexts."""

    surface: Surface
    support: Callable[[Labels], Floats]
    """Given a sense for each context, it returns how much each feature supports that sense."""


class _Features(NamedTuple):
    """Every feature of one word's contexts, row by row."""

    row: Labels
    rule: Labels
    """The feature's place among the word's rules, or -1."""
    is_lemma: np.ndarray
    vector: Labels
    """A lemma's place among the static vectors, or -1."""


def match_rules(
    contexts: Contexts, words: Sequence[tuple[WordModel, slice]], shared: Shared | None, window: int
) -> tuple[Cells, list[Matches]]:
    """Return the features of all the contexts, and the matches of each word in its own rows."""
    fired = [word.compiled.fired(contexts, rows, window) for word, rows in words]
    both = list(zip(words, fired, strict=True))
    cells = contexts.cells(
        [word.compiled.cells(contexts, rows, seeds) for (word, rows), seeds in both]
    )
    keys, is_lemma = contexts.keys(cells), cells.template == TEMPLATES.index(Template.NEARBY)
    vectors = (
        np.where(is_lemma, shared.rows(contexts.ids)[cells.first], -1) if shared else cells.row
    )
    matches = []
    for (word, rows), seeds in both:
        own = slice(*cells.row.searchsorted([rows.start, rows.stop]))
        rules = word.rules.find(keys[own])
        features = _Features(cells.row[own] - rows.start, rules, is_lemma[own], vectors[own])
        matches.append(_match(word, shared, contexts, rows, seeds, features))
    return cells, matches


def _match(
    word: WordModel,
    shared: Shared | None,
    contexts: Contexts,
    rows: slice,
    seeds: Labels,
    features: _Features,
) -> Matches:
    rules, count, has_rule = word.rules, len(seeds), features.rule >= 0
    X, used = rules.matrix(features.row[has_rule], features.rule[has_rule], count)
    static = lemma_odds = shapes = None
    if shared and word.profiles:
        has_vector = np.flatnonzero(features.vector >= 0)
        bags, vectors = shared.bags(features.row[has_vector], features.vector[has_vector], count)
        sums = (bags @ vectors).astype(float)
        lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums)) + 1e-9
        static, lemma_odds = sums / lengths[:, None], X @ word.profiles.lemma_odds[used]
        shapes = shapes_of(contexts, rows, word.compiled)

    def support_for(senses: Labels) -> Floats:
        support, chosen = np.zeros(len(has_rule)), senses[features.row]
        support[has_rule] = rules.prediction.support(rules.theta[used])[X.indices, chosen[has_rule]]
        if static is not None and rules.static is not None:
            # But for its length, the sum of a context's vectors is linear in the words. So each
            # word has a weight for each sense, though training may never have seen it.
            weights = (vectors @ rules.static)[bags.indices, chosen[has_vector]]
            support[has_vector] += weights / lengths[features.row[has_vector]]
        if word.profiles and word.has_no_rival:
            # No rule favours one sense, so the evidence is the words that make the context familiar.
            odds = word.profiles.lemma_odds[used] + word.profiles.unseen_odds
            support[has_rule] = odds[X.indices, chosen[has_rule]]
        return support

    tokens = np.count_nonzero(np.hstack([contexts.left[rows], contexts.right[rows]]), axis=1)
    lemmas = np.bincount(features.row[features.is_lemma], minlength=count)
    surface = Surface(seeds, shapes, tokens, lemmas, rules.pi(X, used), lemma_odds, static)
    return Matches(surface, support_for)
