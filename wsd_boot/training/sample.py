"""Choose the examples that the encoder sees, and measure them for the scorer.

Encoding is slow, so only a sample of a word's examples is encoded. `EncodedSample` measures it
from the seeds, the descriptions and the dictionary, and from how those are spread over similar
occurrences. The scorer turns the measures into first chances, and `first_labels` picks from them
the labels that the bootstrap starts from. `WordTraining` carries all this to the learner.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wsd_boot.encoding.vectors import (
    BalancedVectors,
    balanced_vectors,
    passage_key,
    passage_of,
    unit_length,
)
from wsd_boot.errors import EncoderError
from wsd_boot.learners.formulas import one_hot
from wsd_boot.learners.geometry import neighbour_graph, principal_space
from wsd_boot.learners.guided import most_confident
from wsd_boot.learners.prediction import Floats, Labels, Matrix, softmax
from wsd_boot.model.descriptions import Descriptions, SentenceComparison, describe
from wsd_boot.model.dictionary import Dictionary
from wsd_boot.model.measures import target_measures, wordnet_measures
from wsd_boot.model.parameters import StaticVectors
from wsd_boot.model.scorer import Measures, Scorer
from wsd_boot.model.wordnet_link import (
    SeededOccurrences,
    WordNetLink,
    link_measures,
    link_senses,
)
from wsd_boot.seeds.targets import Target
from wsd_boot.settings import Settings
from wsd_boot.text.contexts import Case
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.training.examples import Examples
from wsd_boot.training.sense_profiles import held_out_cosines, shape_odds, window_statistics
from wsd_boot.wordnet.predictions import WordNetPrediction

log = logging.getLogger(__name__)

FIRST_LABELLED = 0.8
"""The share of each sense, from the surest down, that starts with a label."""
COSINE_TO_LOG_ODDS = 15
"""The factor that puts a cosine with a description on the scale of the dictionary's log chances."""
LEAST_AGREEMENT = 0.02
"""The share of its weight that a seed's label keeps when all other evidence is against it."""


def sampling_order(occurrences: Sequence[Occurrence]) -> Labels:
    """Return one row for each distinct context, in a shuffled order that depends on the text alone.

    The rows are sorted by a hash of their context. Of rows with the same context, the last is kept.
    """
    row_by_key = {passage_key(passage_of(o)): row for row, o in enumerate(occurrences)}
    return np.array([row_by_key[key] for key in sorted(row_by_key)], np.intp)


def corpus_sample(examples: Examples, limit: int) -> Labels:
    """Return up to `limit` rows of the corpus's examples, drawn without regard to their labels."""
    return sampling_order(examples.occurrences[: examples.from_corpus])[:limit]


def choose_sample(order: Labels, labels: Labels, trusted: np.ndarray, limit: int) -> Labels:
    """Choose the rows to encode, so that even a rare sense has some labelled ones among them.

    A tenth of the sample is reserved for labelled rows, in equal parts for each sense. The user's
    other labelled examples come next, and the first rows of `order` fill the rest. That order
    ignores the seeds, so after the seeds are edited most of the sample is still in the cache.

    Args:
        order: The rows to choose from, as `sampling_order` gives them.
        labels: Each example's sense, or -1.
        trusted: Marks the user's labelled examples.
        limit: The size of the sample. It is exceeded only to give each labelled sense a row.
    """
    reserved, preferred, ordinary = range(3)
    labels, trusted = labels[order], trusted[order]
    senses = np.unique(labels[labels >= 0])
    priority = np.where(trusted, preferred, ordinary)
    for sense in senses:
        places = np.flatnonzero(labels == sense)
        trusted_first = places[np.argsort(~trusted[places], kind="stable")]
        priority[trusted_first[: max(1, limit // (10 * len(senses)))]] = reserved
    size = max(limit, (priority == reserved).sum())
    chosen = np.argsort(priority, kind="stable")[:size]
    return order[np.sort(chosen)]


def first_labels(chances: Floats) -> Labels:
    """Label the surest of each sense's rows, if that sense is likelier than not. The rest get -1.

    If no row is that sure, the surest are labelled anyway, since the bootstrap needs a start.
    """
    labels = most_confident(chances, FIRST_LABELLED, floor=0.5)
    return labels if (labels >= 0).any() else most_confident(chances, FIRST_LABELLED, floor=0)


@dataclass(frozen=True)
class EncodedSample:
    """The examples of a word that the encoder sees, with all that can be measured of them.

    Each array has a row for each of `rows`, and is computed when it is first needed.
    """

    examples: Examples
    rows: Labels
    """Which of the examples are in the sample."""
    settings: Settings
    static_vectors: StaticVectors

    @property
    def target(self) -> Target:
        """The word, as it was declared."""
        return self.examples.compiled.target

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        """The sampled occurrences."""
        return [self.examples.occurrences[row] for row in self.rows]

    @cached_property
    def is_trusted(self) -> NDArray[np.bool_]:
        """A mask of the user's labelled examples."""
        return self.examples.trusted[self.rows]

    @cached_property
    def encoded(self) -> BalancedVectors:
        """The contextual vectors, scaled so that the target's half outweighs the window's."""
        return balanced_vectors(self.occurrences, self.settings)

    @cached_property
    def points(self) -> Floats:
        """The contextual vectors, projected on their principal axes."""
        return principal_space(self.encoded.vectors).points

    @cached_property
    def descriptions(self) -> Descriptions:
        """The vectors of what the user wrote about each sense."""
        return describe(self.target, self.settings, self.static_vectors)

    @cached_property
    def dictionary(self) -> Dictionary | None:
        """What the WordNet tagger has for this word, or None if it cannot be used."""
        return self.descriptions.dictionary(self.target, self.settings)

    @cached_property
    def wordnet(self) -> WordNetPrediction | None:
        """The WordNet tagger's prediction, or None if it cannot be used for this word."""
        return (
            self.dictionary.predict(self.occurrences, self.encoded.raw) if self.dictionary else None
        )

    @cached_property
    def meanings(self) -> np.ndarray:
        """Unit vectors whose cosines say how alike two occurrences are, on one scale for every word."""
        if self.wordnet:
            return self.wordnet.queries
        vectors = self.encoded.raw
        return self.static_vectors.meanings(vectors, *window_statistics(vectors))

    @cached_property
    def seed_weights(self) -> Floats:
        """The weight with which a seed or the user gives a row each sense, of shape (rows, senses).

        It is 0 where the row lacks that label. The mean over a sense's labelled rows is 1.
        """
        has_label = one_hot(self.examples.labels[self.rows], len(self.target.senses))
        weights = has_label * self.examples.weights[self.rows, None]
        return weights * has_label.sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)

    @cached_property
    def sentence_measures(self) -> Measures:
        """A sentence encoder's cosines of each context with each sense's description.

        It is empty if that encoder is not wanted or cannot be loaded.
        """
        is_defined = any(sense.definition for sense in self.target.senses)
        if self.settings.language == "en" and not (self.wordnet or is_defined):
            return {}  # An encoder of the user's own choice needs no second download.
        by_definitions = is_defined and not (self.wordnet and self.wordnet.candidates)
        try:
            comparison = SentenceComparison.of(self.target, self.settings, by_definitions)
            return comparison.measures(self.occurrences)
        except EncoderError as error:
            log.warning("%r is learned without a sentence encoder. %s", self.target.word, error)
            return {}

    @property
    def size_measures(self) -> Measures:
        """The log counts of the sample's rows, and of each sense's seeded and user-labelled rows."""
        is_seeded = self.seed_weights > 0
        return {
            "sample size": np.full(len(self.target.senses), np.log1p(len(self.rows))),
            "seeded uses": np.log1p(is_seeded.sum(axis=0)),
            "labelled uses": np.log1p(is_seeded[self.is_trusted].sum(axis=0)),
        }

    @cached_property
    def link_measures(self) -> Measures | None:
        """The inputs of the linker, or None if WordNet cannot help with this word."""
        if not (
            self.dictionary and self.wordnet and self.wordnet.candidates and self.sentence_measures
        ):
            return None
        seeded = SeededOccurrences(self.wordnet.synsets, self.seed_weights)
        return link_measures(self.target, self.dictionary, self.descriptions, seeded)

    def link(self, linker: Scorer) -> WordNetLink | None:
        """Share each of the word's WordNet synsets among its senses. Return None if that cannot be done."""
        if not (self.dictionary and self.link_measures):
            return None
        return link_senses(self.target, self.dictionary, self.link_measures, linker)

    def measures(self, link: WordNetLink | None) -> Measures:
        """Measure all that is known of the sample before the bootstrap, as input for the scorer.

        Args:
            link: The result of `link`.

        Returns:
            Arrays by name, each of which broadcasts to the shape (rows, senses).
        """
        hits = self.examples.hits[self.rows].toarray()
        measures = target_measures(self.examples.compiled, hits)
        measures |= wordnet_measures(
            self.target, self.descriptions, link, self.occurrences, self.wordnet
        )
        measures |= self.sentence_measures | self.size_measures | self._wording_measures()
        # Each of these steps reads the measures of the steps before it.
        measures |= self._nearby_description_measures(measures)
        measures |= self._means_over_seeded(measures)
        if link:
            measures |= self._nearby_dictionary_measures(measures["dictionary"])
        return measures | self._nearness_to_seeded(self._checked_seed_weights(measures))

    def _wording_measures(self) -> Measures:
        """Measure how like each description a context's words are, and the target's letter case."""
        assert self.descriptions.static is not None
        directions = self.examples.static_directions(self.rows, self.static_vectors)
        case = self.examples.shapes.case[self.rows]
        case_odds = shape_odds(case, len(Case), np.sign(self.seed_weights))
        return {
            "description's words": directions @ self.descriptions.static.T,
            "capital": (case == Case.CAPITAL)[:, None],
            "seeded uses' letter case": case_odds[case],
        }

    def _nearby_description_measures(self, measures: Measures) -> Measures:
        """Average each cosine with a description over a row's neighbours.

        The sample's mean is subtracted first, since some descriptions are near to every context.
        """
        names = ("description", "definition", "description's query", "description's words")
        return {
            f"{name}, nearby": self._neighbour_mean(measures[name] - measures[name].mean(axis=0))
            for name in names
            if name in measures
        }

    def _means_over_seeded(self, measures: Measures) -> Measures:
        """Average some measures over each sense's seeded rows, to show whether they back its seeds."""
        shares = self.seed_weights / np.maximum(self.seed_weights.sum(axis=0), 1e-9)
        names = ("dictionary", "gloss likeness", "description, nearby", "definition, nearby")
        return {
            f"{name}, of the seeded uses": (shares * measures[name]).sum(axis=0)
            for name in names
            if name in measures
        }

    def _nearby_dictionary_measures(self, chances: Floats) -> Measures:
        """Measure what the dictionary says of the rows that are like each row.

        Args:
            chances: The dictionary's chance of each sense, of shape (rows, senses).
        """
        return {
            "dictionary, nearby": self._neighbour_mean(chances),
            # The power makes a sense's centre that of the rows which the dictionary is sure of.
            "dictionary's centre": held_out_cosines(unit_length(self.points), chances**4),
        }

    def _checked_seed_weights(self, measures: Measures) -> Floats:
        """Return `seed_weights`, lowered where the dictionary and the descriptions disagree.

        A seed can be wrong. The user's labelled examples keep their full weight.
        """
        weights = self.seed_weights
        cosines = measures.get("description, nearby", 0) + measures.get("definition, nearby", 0)
        log_dictionary = measures.get("log dictionary", np.zeros_like(weights))
        agreement = softmax(log_dictionary + COSINE_TO_LOG_ODDS * cosines) + LEAST_AGREEMENT
        return weights * np.where(self.is_trusted[:, None], 1, agreement)

    def _nearness_to_seeded(self, weights: Floats) -> Measures:
        """Measure how near each row lies to each sense's seeded rows.

        Args:
            weights: How much each row counts as a seeded row of each sense, of shape (rows, senses).
        """
        cosines = held_out_cosines(self.meanings, weights)
        usual_cosine = (cosines * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
        typicality = cosines - usual_cosine
        centred_cosines = held_out_cosines(self._centred_meanings, weights)
        point_cosines = held_out_cosines(unit_length(self.points), weights)
        return {
            "has seeded uses": weights.any(axis=0),
            "seeded centre": centred_cosines,
            "seeded centre, nearby": self._neighbour_mean(centred_cosines),
            "seeded points, nearby": self._neighbour_mean(point_cosines),
            "typical of the seeded": typicality,
            "typical of the seeded, nearby": self._neighbour_mean(typicality),
        }

    def _neighbour_mean(self, values: Floats) -> Floats:
        """Return the mean of the values over each row's neighbours, and their neighbours."""
        one_step = self._transitions @ values
        return (one_step + self._transitions @ one_step) / 2

    @cached_property
    def _centred_meanings(self) -> Floats:
        """The `meanings` less their mean, which all senses share, and again at unit length."""
        return unit_length(self.meanings - self.meanings.mean(axis=0))

    @cached_property
    def _transitions(self) -> Matrix:
        """One step of a random walk between nearest neighbours, by both points and meanings."""
        graph = neighbour_graph(np.hstack([unit_length(self.points), self._centred_meanings]))
        return sparse.diags_array(1 / (graph.sum(axis=1) + 1e-9)) @ graph


@dataclass(frozen=True)
class WordTraining:
    """One word's training in progress: its examples, and the labels that the learner starts from.

    The learner sees the examples in the order of `rows`, and `y`, `weights` and `trusted` are in
    that order too. The fields from `sample` on are set only for a learner that uses an encoder.
    """

    examples: Examples
    rows: Labels
    """Every row of the examples, with the sample's first."""
    sample_size: int
    """The size of the sample."""
    y: Labels
    """Each row's starting label, or -1."""
    weights: Floats
    """How far to believe each label."""
    trusted: NDArray[np.bool_]
    """Marks the user's labels, which the learner may not overrule."""
    sample: EncodedSample | None = None
    scorer: Scorer | None = None
    """The scorer that gave the first chances. The model keeps it for tagging."""
    link: WordNetLink | None = None
    """How the senses match WordNet's synsets, if they could be linked."""
    first_chances: Floats | None = None
    """The scorer's chances before the bootstrap, of shape (sampled, senses)."""

    @property
    def sample_rows(self) -> Labels:
        """The rows of the examples that are in the sample."""
        return self.rows[: self.sample_size]

    @property
    def static_vectors(self) -> StaticVectors | None:
        """The static vectors, which all of a model's words share, or None with no encoder."""
        return self.sample.static_vectors if self.sample else None

    def in_example_order(self, values: np.ndarray) -> np.ndarray:
        """Put values that are in the order of `rows` back in the examples' own order."""
        return values[np.argsort(self.rows)]
