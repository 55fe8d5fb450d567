"""Train on an episode as the package does, and record the measures beside the right senses.

Such a record is a lesson. Lessons are the training data of the scorer and the linker.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from episodes import Episode, occurrences_of
from labelled_words import WRONG_POS, GoldOccurrence

from wsd_boot.encoding.encoder import ENGLISH
from wsd_boot.encoding.static_vectors import static_vector_table
from wsd_boot.encoding.vectors import encode_occurrences
from wsd_boot.learners.prediction import normalise_rows
from wsd_boot.model import measures
from wsd_boot.model.answers import EncodedEntry, GlossaryEntry
from wsd_boot.model.matching import match_rules
from wsd_boot.model.parameters import StaticVectors
from wsd_boot.model.rulebook import Rulebook
from wsd_boot.model.scorer import Measures, Scorer, ScorerWeights, fold_of
from wsd_boot.model.wordnet_link import link_measures
from wsd_boot.seeds.patterns import CompiledTarget
from wsd_boot.settings import Settings
from wsd_boot.text.contexts import read_contexts
from wsd_boot.text.occurrences import OccurrenceBatch
from wsd_boot.training.examples import extract_examples
from wsd_boot.training.sample import WordTraining
from wsd_boot.training.trainer import (
    complete_settings,
    fit_learner,
    learner_for,
    with_first_labels,
    with_seed_labels,
)
from wsd_boot.training.word_model import learned_word

JUDGED_FROM_CORPUS = 30
"""The engines are also judged on this many instances of the training text, since users tag that too."""
JUDGED_FROM_LABELLED = 2
"""They are also judged on this many of the labelled examples."""
JUDGED_BEFORE_BOOTSTRAP = 60
"""The first chances are judged on this many instances of the training text."""
JUDGED_AS_MULTILINGUAL = 12
"""The multilingual encoder reads this many whole test instances of an English word."""
ANY_LANGUAGE_CODE = "xx"
"""spaCy's code for text in any language."""
FULL_WEIGHT_ROWS = 20
"""A lesson of at least this many instances has a total weight of 1, and a smaller one has less."""
WRONG_POS_CHANCE = 0.2
"""An instance is taken to have another part of speech if the chance of the target's is below this."""


class Lesson(NamedTuple):
    """The measures and the right senses of some rows, which are instances or for the linker synsets."""

    stage: str
    """Where the measures were taken: "link", or one of `ablation.STAGES`."""
    fold: int
    """The cross-validation fold of the word."""
    names: tuple[str, ...]
    """The names of the measures."""
    values: np.ndarray
    """The measures, of shape (rows, senses, measures)."""
    right: np.ndarray
    """Marks each row's right senses. For the linker it has each sense's share of the synset."""
    weights: np.ndarray
    """The weight of each row in the loss."""


class Run:
    """One episode on its way through training, which gives lessons at each stage.

    A run is used for every fold, so the work that needs no weights is cached.
    """

    def __init__(self, episode: Episode, compiled: CompiledTarget, encoder: str | None) -> None:
        self.episode = episode
        self.compiled = compiled
        self.settings = _settings(episode.language, encoder)
        self.fold = fold_of(episode.target.word)
        self.training_instances = episode.corpus + episode.labelled
        self.judged_instances = (
            episode.test
            + episode.fragments
            + episode.corpus[:JUDGED_FROM_CORPUS]
            + episode.labelled[:JUDGED_FROM_LABELLED]
        )
        is_defined = all(sense.definition for sense in episode.target.listed().senses)
        self.can_be_glossary = is_defined and not episode.labelled

    @cached_property
    def training(self) -> WordTraining:
        """The word's training at its start, with only the labels of the seeds and the examples."""
        episode = self.episode
        labels = episode.right_senses(episode.labelled).argmax(axis=1).tolist()
        labelled = list(zip(occurrences_of(episode.labelled), labels, strict=True))
        examples = extract_examples(
            self.compiled, occurrences_of(episode.corpus), labelled, self.settings
        )
        return with_seed_labels(examples, self.settings, _static_vectors(self.settings))

    @cached_property
    def linker_lessons(self) -> list[Lesson]:
        """The lessons that teach which senses each synset goes with. A word with no link has none.

        The right answer for a synset is the share of each sense among the instances that the
        WordNet tagger gives to it. One lesson has the measures of training, and if the word can
        be a glossary's then a second has those that need no corpus.
        """
        sample, target = self.training.sample, self.episode.target
        if not sample.link_measures:
            return []
        instances = [
            instance
            for instance in self.training_instances + self.episode.test
            if instance.senses != WRONG_POS or not target.pos
        ]
        occurrences = occurrences_of(instances)
        prediction = sample.dictionary.predict(occurrences)
        right = self.episode.right_senses(instances)
        sense_shares = right / np.maximum(right.sum(axis=1)[:, None], 1)
        # Squaring moves the tagger's chances towards its likeliest synset.
        counts = normalise_rows(prediction.synsets**2).T @ sense_shares
        weights = counts.sum(axis=1) / len(instances)
        measure_sets = [sample.link_measures]
        if self.can_be_glossary:
            measure_sets.append(link_measures(target, sample.dictionary, sample.descriptions))
        return [
            self._lesson("link", measured, normalise_rows(counts), weights)
            for measured in measure_sets
        ]

    def lessons_before_bootstrap(self, linker: Scorer) -> list[Lesson]:
        """Return the lessons for the first chances of the training text, and for a glossary's answers."""
        sample = self.training.sample
        lessons = []
        is_judged = sample.rows < min(len(self.episode.corpus), JUDGED_BEFORE_BOOTSTRAP)
        if is_judged.any():
            measured = sample.measures(sample.link(linker))
            instances = [self.training_instances[row] for row in sample.rows]
            lessons.append(self._instance_lesson("first", measured, instances, is_judged))
        if not self.can_be_glossary:
            return lessons
        lessons.append(self._glossary_lesson(self.settings, self.judged_instances, linker))
        if self.settings.encoder == ENGLISH:
            # Few of the words are Spanish, so the multilingual encoder reads the English ones too.
            settings = self.settings.replace(language=ANY_LANGUAGE_CODE)
            instances = self.episode.test[:JUDGED_AS_MULTILINGUAL] + self.episode.fragments
            lessons.append(self._glossary_lesson(settings, instances, linker))
        return lessons

    def _glossary_lesson(
        self, settings: Settings, instances: list[GoldOccurrence], linker: Scorer
    ) -> Lesson:
        """Return the lesson for a glossary's answers, with the encoders of the settings' language."""
        # An entry uses WordNet only if its scorer reads these. This one is never run.
        stand_in = Scorer(
            ("dictionary", "multilingual dictionary"), np.zeros((2, 3, 1)), np.zeros(0)
        )
        entry = EncodedEntry(GlossaryEntry(self.compiled, stand_in), settings, linker, cached=True)
        measured, _, _ = entry.measure(occurrences_of(instances), cached=True)
        stage = "glossary" if settings.language == "en" else "multilingual"
        return self._instance_lesson(stage, measured, instances)

    def lessons_after_bootstrap(self, weights: ScorerWeights) -> list[Lesson]:
        """Train the word with these weights, and return a lesson for each of its two engines."""
        settings, instances = self.settings, self.judged_instances
        training = with_first_labels(self.training, weights)
        word = learned_word(training, fit_learner(training, learner_for(settings)), settings)

        occurrences = occurrences_of(instances)
        (contexts,) = read_contexts(OccurrenceBatch.of(occurrences), settings)
        rulebook = Rulebook({word.target.word: word}, training.static_vectors, settings)
        _, parts = rulebook.sort([word.target.word] * len(occurrences))
        _, (matcher,) = match_rules(contexts, parts, training.static_vectors)
        vectors = encode_occurrences(occurrences, settings)
        dictionary = word.dictionary(settings)
        prediction = dictionary and dictionary.predict(occurrences, vectors)
        by_encoder = measures.encoder_measures(
            word, training.static_vectors, matcher.matches, occurrences, vectors, prediction
        )
        by_rules = word.measures | measures.rule_measures(matcher.matches)
        # Only the encoder can tell the part of speech, so the rules are not blamed for it.
        is_fair_to_rules = np.array(
            [instance.senses != WRONG_POS or not word.target.pos for instance in instances]
        )
        return [
            self._instance_lesson("rules", by_rules, instances, is_fair_to_rules),
            self._instance_lesson("encoder", by_encoder, instances),
        ]

    def _instance_lesson(
        self,
        stage: str,
        measured: Measures,
        instances: list[GoldOccurrence],
        is_wanted: np.ndarray | bool = True,
    ) -> Lesson:
        """Make a lesson from the measures of some instances, giving them equal weights.

        An instance is left out if `is_wanted` does not mark it, or if no sense is right for it.
        """
        right = self.episode.right_senses(instances)
        is_used = right.any(axis=1) & is_wanted
        if "part of speech" in measured:
            # Senseval gives listed senses to some instances in another part of speech. The scorer
            # must not learn that, so such an instance is kept only if its right sense is `other`.
            has_wrong_pos = measured["part of speech"].min(axis=1) < np.log(WRONG_POS_CHANCE)
            is_used &= ~has_wrong_pos | right[:, self.episode.target.other or 0]
        return self._lesson(stage, measured, right, is_used / max(is_used.sum(), FULL_WEIGHT_ROWS))

    def _lesson(
        self, stage: str, measured: Measures, right: np.ndarray, weights: np.ndarray
    ) -> Lesson:
        """Stack the measures into a `Lesson`, and drop the rows whose weight is 0."""
        columns = [np.broadcast_to(value, right.shape) for value in measured.values()]
        values = np.stack(columns, axis=-1, dtype=np.float32)
        kept = weights > 0
        return Lesson(stage, self.fold, tuple(measured), values[kept], right[kept], weights[kept])


@cache
def _settings(language: str, encoder: str | None) -> Settings:
    """Return the settings with which `train` learns a language, given at most an encoder."""
    return complete_settings(Settings(language=language, encoder=encoder))


@cache
def _static_vectors(settings: Settings) -> StaticVectors:
    """Return the static word vectors of a language that is written in the Latin script."""
    return StaticVectors(*static_vector_table(settings, "LATIN"))
