"""Match the contexts of a batch against their words' seeds and rules, and the static vectors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.learners.prediction import Floats, Labels, binary_matrix
from wsd_boot.model.parameters import StaticVectors, TargetShapes, renumber, shapes_of
from wsd_boot.model.rulebook import StackRows, WordStack, runs_of, times_own
from wsd_boot.text.contexts import Contexts, FeatureTable
from wsd_boot.text.features import TEMPLATES, Template


class RuleMatches(NamedTuple):
    """What is known without an encoder of some occurrences of one stack's words.

    Every array has a row for each occurrence. The fields that may be None are None for words that
    have no static vectors and sense profiles, which only `guided` gives.
    """

    stack: WordStack
    words: Labels
    """The word's number in the stack."""
    seed_distances: Labels
    """For each seed, how many tokens from the target it fires, or 0 if it does not."""
    shapes: TargetShapes | None
    """How the target is written and tagged."""
    token_counts: Labels
    """The number of tokens in the context."""
    lemma_counts: Labels
    """The number of different lemmas in the context."""
    rule_chances: Floats
    """The probability of each sense from the rules that match, which is Abney's π."""
    lemma_odds: Floats | None
    """For each sense, the sum of `SenseProfiles.lemma_odds` over the rules that match."""
    static_vote: Floats | None
    """For each sense, the score that `Rules.static` gives to the context's static vectors."""
    description_cosines: Floats | None
    """The cosine of the sum of those vectors with that of each sense's description."""

    def take(self, rows: Labels | slice) -> "RuleMatches":
        """Return the matches of only these rows."""
        stack, *parts = self
        return RuleMatches(stack, *(_rows_of(part, rows) for part in parts))


def _rows_of(part: Any, rows: Labels | slice) -> Any:
    """Return some rows of an array or of `TargetShapes`. None stays None."""
    if isinstance(part, TargetShapes):
        return part.take(rows)
    return None if part is None else part[rows]


def match_rules(
    contexts: Contexts, parts: Sequence[StackRows], static_vectors: StaticVectors | None
) -> tuple[FeatureTable, list["StackMatcher"]]:
    """Extract the contexts' features, and match them against each word's seeds and rules.

    Args:
        contexts: The contexts of some occurrences, in the order that `Rulebook.sort` gave.
        parts: Each stack's part of them.
        static_vectors: The model's static word vectors, if it has any.

    Returns:
        The features of all the contexts, and a matcher for each stack, which holds its `matches`.
    """
    seed_distances = [stack.seeds.distances(contexts, rows, words) for stack, rows, words in parts]
    seed_features = [
        stack.seeds.features(contexts, rows, distances, words)
        for (stack, rows, words), distances in zip(parts, seed_distances, strict=True)
    ]
    table = contexts.feature_table(seed_features)
    keys = contexts.keys(table)
    is_lemma = table.template == TEMPLATES.index(Template.NEARBY)
    if static_vectors:
        vector_rows = np.where(is_lemma, static_vectors.rows(contexts.ids).take(table.first), -1)
    else:
        vector_rows = np.broadcast_to(-1, len(keys))

    matchers = []
    for part, distances in zip(parts, seed_distances, strict=True):
        entries = slice(*table.row.searchsorted([part.rows.start, part.rows.stop]))
        rows = table.row[entries] - part.rows.start
        rules = part.stack.find_rules(keys[entries], part.words[rows])
        features = _StackFeatures(rows, rules, is_lemma[entries], vector_rows[entries])
        matchers.append(StackMatcher(part, static_vectors, contexts, distances, features))
    return table, matchers


class _StackFeatures(NamedTuple):
    """The features of one stack's contexts, in the contexts' order. Each array has an item for each."""

    row: Labels
    """The context that has the feature, counted from the stack's first."""
    rule: Labels
    """The row of the word's rule for the feature in the stack's `theta`, or -1 if it has none."""
    is_lemma: NDArray[np.bool_]
    """Whether the feature is a lemma near the target."""
    vector: Labels
    """The lemma's row among the static vectors, or -1 if it has none."""


class StackMatcher:
    """The result of matching one stack's contexts against its rules and the static vectors.

    It keeps its working arrays, so that `support` can say afterwards which features caused an answer.

    Args:
        part: The stack, and its part of the batch.
        static_vectors: The model's static word vectors, if it has any.
        contexts: The contexts of the whole batch.
        seed_distances: How many tokens from the target each seed fires in the stack's contexts, or 0.
        features: The features of those contexts.

    Attributes:
        rows: The stack's rows in the batch.
        matches: What the measures are computed from.
    """

    def __init__(
        self,
        part: StackRows,
        static_vectors: StaticVectors | None,
        contexts: Contexts,
        seed_distances: Labels,
        features: _StackFeatures,
    ) -> None:
        stack, self.rows, words = part
        count = len(words)
        self._features = features
        self._with_rule = np.flatnonzero(features.rule >= 0)
        # Only the rules that match get a column, so the cost follows the text and not the model.
        matched_rules, columns = renumber(features.rule[self._with_rule], len(stack.theta))
        X = binary_matrix(features.row[self._with_rule], columns, (count, len(matched_rules)))
        prior = stack.prior[words]
        rule_chances = stack.prediction.pi(X, stack.theta[matched_rules], prior)
        has_no_rule = np.diff(X.indptr) == 0
        rule_chances[has_no_rule] = prior[has_no_rule]

        lemma_odds = shapes = static_vote = description_cosines = None
        self._with_vector = np.flatnonzero(features.vector >= 0)
        if static_vectors and stack.has_profiles:
            static_vote, description_cosines = self._read_static_vectors(part, static_vectors)
            lemma_odds = X @ stack.lemma_odds[matched_rules]
            targets = np.array([word.compiled for word in stack.words])[words]
            shapes = shapes_of(contexts, self.rows, targets.tolist())
        self.matches = RuleMatches(
            stack=stack,
            words=words,
            seed_distances=seed_distances,
            shapes=shapes,
            token_counts=contexts.token_counts[self.rows],
            lemma_counts=np.bincount(features.row[features.is_lemma], minlength=count),
            rule_chances=rule_chances,
            lemma_odds=lemma_odds,
            static_vote=static_vote,
            description_cosines=description_cosines,
        )

    def _read_static_vectors(
        self, part: StackRows, static_vectors: StaticVectors
    ) -> tuple[Floats, Floats | None]:
        """Sum the static vectors of each context's lemmas, and compare the sums with the senses.

        Returns:
            The `static_vote` and the `description_cosines` of `RuleMatches`.
        """
        stack, _, words = part
        rows, lemmas = (
            self._features.row[self._with_vector],
            self._features.vector[self._with_vector],
        )
        self._bags, self._vectors = static_vectors.bags(rows, lemmas, len(words))
        sums = self._bags @ self._vectors
        self._lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums), dtype=float) + 1e-9
        vote = times_own(sums, stack.static.astype(float), words) / self._lengths[:, None]
        if stack.described is None:
            return vote, None
        return vote, times_own(sums, stack.described.astype(float), words) / self._lengths[:, None]

    def support(self, senses: Labels) -> Floats:
        """Return how much each feature favours the sense that was chosen for its context.

        Args:
            senses: The chosen sense of each of the stack's contexts.

        Returns:
            A number for each feature of those contexts, which is above 0 if it favours the sense.
        """
        stack, words, features = self.matches.stack, self.matches.words, self._features
        support = np.zeros(len(features.row))
        rules, rows = features.rule[self._with_rule], features.row[self._with_rule]
        support[self._with_rule] = stack.support[rules, senses[rows]]
        if self.matches.static_vote is not None:
            # Apart from its length, the sum of a context's vectors is linear in the lemmas. So each
            # lemma has a weight for each sense, though training may never have seen it.
            rows = features.row[self._with_vector]
            weights = np.empty((len(rows), stack.static.shape[2]), np.float32)
            for word, entries in runs_of(words[rows]):
                vectors = self._vectors.take(self._bags.indices[entries], axis=0)
                weights[entries] = vectors @ stack.static[word]
            chosen_weights = weights[np.arange(len(rows)), senses[rows]]
            support[self._with_vector] += chosen_weights / self._lengths[rows]
        return support
