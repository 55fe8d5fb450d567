"""Run the baselines that a model trained from seeds should be compared with.

A baseline, like every system of an experiment, is a function from a `Trial` (one data set) to an
`Outcome` (its predictions on the test instances).
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import SelfTrainingClassifier
from threadpoolctl import threadpool_limits

from wsd_boot.corpus.formats import gold_as_documents
from wsd_boot.encoding.vectors import balanced_vectors
from wsd_boot.errors import InputError
from wsd_boot.evaluation.key_scorer import RATES
from wsd_boot.evaluation.metrics import Predictions, as_groups, compute_metrics
from wsd_boot.evaluation.predictions import locate_instances, matching_seeds, model_answers
from wsd_boot.files.locations import find_nltk_corpus
from wsd_boot.gold.instances import Gold
from wsd_boot.learners import make_learner
from wsd_boot.learners.base import Learner
from wsd_boot.model.model import TrainedModel
from wsd_boot.seeds.patterns import CompiledTarget, compile_targets, finder_for
from wsd_boot.seeds.targets import Seeds
from wsd_boot.settings import Engine, Settings
from wsd_boot.text.language import get_language
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.training.examples import Examples, extract_examples
from wsd_boot.training.scan import collect_examples, find_occurrences
from wsd_boot.training.trainer import complete_settings, learner_for, train_word

FOLDS = 5
"""The number of cross-validation folds of the supervised system, when there is no training set."""
NAMED_METRICS = ("mean_accuracy", "macro_f1", *RATES)
"""The metrics that need answers with the gold senses' names, which a mere clustering lacks."""


class Inapplicable(InputError):
    """An error that says why a system cannot run on a data set. The system is then skipped."""


@dataclass
class Outcome:
    """The result of running one system on one data set."""

    predictions: Predictions
    """The sense given to each test instance, or None for no answer."""
    confidences: list[float] = field(default_factory=list)
    """The confidence of each prediction, if the system has any. NaN marks one not to be judged."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Results that the system measured itself. They join or replace the usual scores."""
    weighted: Sequence[list[tuple[str, float]]] = ()
    """For an answer file, each instance's tags with their weights. The prediction is the heaviest."""


@dataclass
class Trial:
    """One data set, with the seeds and settings that every system gets for it."""

    test: Gold
    """The instances to predict. Only systems that are said to use labels may read gold senses."""
    train: Gold | None = None
    """The training set. If it is None, systems learn from the test set."""
    seeds: Seeds | None = None
    """The targets, with seed words for each sense."""
    definitions: Seeds | None = None
    """The targets, with a definition of each sense."""
    settings: Settings = field(default_factory=Settings)
    """The training settings that each system starts from."""
    more_seeds: Sequence[Seeds] = ()
    """Other sets of seed words, for the systems that take a mean over several sets."""
    memo: dict[str, Any] = field(default_factory=dict)
    """A cache of work that systems share: features, and models that differ only in their engine."""

    @property
    def labelled(self) -> Gold:
        """The gold data that systems learn from: the training set, or else the test set."""
        return self.train or self.test

    @property
    def text(self) -> Iterator[Any]:
        """The documents that systems learn from, without their gold senses."""
        return gold_as_documents(self.labelled)

    def settings_for(
        self, learner: str | Learner, has_labels: bool = False, **changes: Any
    ) -> Settings:
        """Return the trial's settings, completed for a learner or its name, and with these changes.

        A learner that uses no encoder is like the published decision lists. `keep_text` makes it
        keep its rare rules, as they do in the papers.
        """
        given = make_learner(learner) if isinstance(learner, str) else learner
        defaults: dict[str, Any] = {}
        if not given.uses_encoder:
            defaults = {"encoder": None, "revision": None, "layers": (), "keep_text": True}
        return complete_settings(self.settings.replace(**(defaults | changes)), given, has_labels)

    def examples(self, seeds: Seeds | None, settings: Settings) -> list[Examples]:
        """Return each target's training occurrences, as features with labels from the seeds.

        The result is cached, and shared by systems whose settings give the same features.

        Raises:
            Inapplicable: If there are no seeds.
        """
        if not seeds:
            raise Inapplicable("it needs seeds")
        key = repr(
            (
                seeds,
                settings.encoder,
                settings.window,
                settings.width,
                settings.pipeline,
                settings.closed,
            )
        )
        if key not in self.memo:
            self.memo[key], _ = collect_examples(self.text, seeds, settings)
        return self.memo[key]

    def unseeded_examples(self, seeds: Seeds) -> Iterator[Examples]:
        """Yield each target's training occurrences as features, for senses with no seeds yet.

        `examples` cannot do this, because it leaves out a target that has nothing to learn from.
        """
        targets = compile_targets(seeds.targets.values(), self.settings.language)
        for word, occurrences in find_occurrences(self.text, targets, self.settings).items():
            yield extract_examples(targets[word], occurrences, [], self.settings)


def run_baselines(
    model: TrainedModel | None,
    test: Gold,
    train: Gold | None,
    group_of: Callable[[str], str] = str,
) -> dict[str, dict[str, float]]:
    """Score every baseline that applies to this model and this data.

    Args:
        model: The model whose seeds and settings the baselines use. None is the WordNet tagger.
        test: The instances to score on.
        train: The data to learn from. None is the test set.
        group_of: Maps a predicted sense to the group that it is scored as.

    Returns:
        The overall scores of each baseline, by its name.
    """
    trial = Trial(test, train)
    methods: dict[str, Callable[[Trial], Outcome]]
    if model:
        targets = {name: word.compiled.target.listed() for name, word in model.words.items()}
        if any(sense.seeds for target in targets.values() for sense in target.senses):
            trial.seeds = Seeds(targets)
        trial.settings = model.settings.replace(closed=True)
        learner = "guided" if model.settings.encoder else "cautious"
        majority_name = "most frequent sense" if train else "most frequent sense (oracle)"
        supervised_name = "supervised" if train else "supervised (cross-validated)"
        methods = {
            majority_name: most_frequent,
            "seeds alone": seeds_alone,
            "nltk.wsd.lesk": lesk,
            "SelfTrainingClassifier": self_training,
            supervised_name: partial(supervised, learner=learner),
        }
    else:
        methods = {"WordNet's first sense": first_sense, "nltk.wsd.lesk": lesk}
    results = {}
    for name, method in methods.items():
        try:
            outcome = method(trial)
        except Inapplicable:
            continue
        scores = compute_metrics(test.instances, as_groups(outcome.predictions, group_of))
        results[name] = {metric: value for metric, value in scores.items() if metric != "words"}
    return results


def most_frequent(trial: Trial, held_out: bool = False) -> Outcome:
    """Predict each word's most frequent gold sense in the training set. Ties go by name.

    With no training set the test set's senses are counted, so the baseline is an oracle: it has
    seen the answers. `held_out` then leaves each instance's own senses out of the count, and a
    word with no other instance gets no answer.
    """
    counts_by_word: dict[str, Counter[str]] = defaultdict(Counter)
    for instance in trial.labelled:
        counts_by_word[instance.word].update(instance.senses)
    predictions = []
    for instance in trial.test:
        counts = counts_by_word[instance.word]
        if held_out and not trial.train:
            counts = counts - Counter(instance.senses)
        predictions.append(max(sorted(counts), key=counts.__getitem__, default=None))
    return Outcome(predictions)


def one_cluster(trial: Trial) -> Outcome:
    """Put all of a word's instances in one cluster, as a baseline for induced senses."""
    return Outcome(["all"] * len(trial.test), extra=dict.fromkeys(NAMED_METRICS))


def cluster_each(trial: Trial) -> Outcome:
    """Give each instance a cluster of its own, as a baseline for induced senses."""
    return Outcome([None] * len(trial.test), extra=dict.fromkeys(NAMED_METRICS))


def seeds_alone(trial: Trial) -> Outcome:
    """Predict from the seeds with no learning: answer only where one sense's seeds match."""
    if not trial.seeds:
        raise Inapplicable("it needs seeds")
    targets = compile_targets(trial.seeds.targets.values(), trial.settings.language)
    occurrences = _test_occurrences(trial, targets)
    predictions: list[str | None] = [None] * len(trial.test)
    for index, seeds in matching_seeds(occurrences, targets, trial.settings).items():
        if len({seed.sense for seed in seeds}) == 1:
            target = targets[occurrences[index].word].target
            predictions[index] = target.senses[seeds[0].sense].name
    return Outcome(predictions)


def _test_occurrences(trial: Trial, targets: dict[str, CompiledTarget]) -> dict[int, Occurrence]:
    """Return the test instances of these targets as occurrences, by their index in the test set."""
    return locate_instances(trial.test.instances, finder_for(targets, trial.settings.language))


def lesk(trial: Trial) -> Outcome:
    """Predict WordNet sense keys by `nltk.wsd.lesk`, given the sentence, lemma and part of speech.

    The Lesk algorithm chooses the sense whose definition shares most words with the sentence.
    """
    from nltk.corpus import wordnet
    from nltk.wsd import lesk as nltk_lesk

    _require_wordnet_senses(trial)
    try:
        find_nltk_corpus("wordnet")
    except InputError as error:
        raise Inapplicable(str(error)) from error
    tokenise = get_language("en").split
    predictions: list[str | None] = []
    for instance in trial.test:
        lemma = instance.word.replace(" ", "_")
        # NLTK's own `pos` filter would drop the adjective satellites.
        synset = nltk_lesk(
            tokenise(instance.row()["text"]), lemma, synsets=wordnet.synsets(lemma, instance.pos)
        )
        # Each synonym in a synset has its own key. Prefer that of the instance's lemma.
        synonyms = synset.lemmas() if synset else []
        preferred = [synonym for synonym in synonyms if synonym.name().lower() == lemma] or synonyms
        predictions.append(preferred[0].key() if preferred else None)
    return Outcome(predictions)


def first_sense(trial: Trial) -> Outcome:
    """Predict the sense that WordNet lists first for each instance's lemma and part of speech."""
    from wsd_boot.wordnet.inventory import get_inventory

    _require_wordnet_senses(trial)
    predictions: list[str | None] = []
    for instance in trial.test:
        keys = [sense.key for sense in get_inventory().of_lemma(instance.word, instance.pos)]
        # "left_field" and "left-field" are looked up together. Prefer the lemma's own spelling.
        prefix = instance.word.replace(" ", "_") + "%"
        preferred = [key for key in keys if key.startswith(prefix)] or keys
        predictions.append(preferred[0] if preferred else None)
    return Outcome(predictions)


def _require_wordnet_senses(trial: Trial) -> None:
    """Raise `Inapplicable` unless half of the gold senses are WordNet keys, which have a "%"."""
    if sum("%" in instance.senses[0] for instance in trial.test) < len(trial.test) / 2:
        raise Inapplicable("the senses are not WordNet's")


def self_training(trial: Trial, on: Literal["features", "vectors"] = "features") -> Outcome:
    """Predict with scikit-learn's `SelfTrainingClassifier`, trained from the seeds' labels.

    Args:
        trial: The data set.
        on: The input of its logistic regression. "features" are the collocations that the decision
            lists use, and "vectors" are the encoder's.
    """
    settings = trial.settings_for("guided" if on == "vectors" else "cautious")
    word_examples = trial.examples(trial.seeds, trial.settings_for("cautious"))
    targets = {examples.compiled.target.word: examples.compiled for examples in word_examples}
    occurrences = _test_occurrences(trial, targets)
    predictions: list[str | None] = [None] * len(trial.test)
    for examples in word_examples:
        indices = [index for index, test in occurrences.items() if test.word == examples.word]
        X = _self_training_matrix(examples, [occurrences[index] for index in indices], settings)
        training_size = len(examples.labels)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            classifier = SelfTrainingClassifier(
                LogisticRegression(class_weight="balanced" if settings.encoder else None)
            )
            classifier.fit(X[:training_size], examples.labels)
        if indices:
            for index, label in zip(indices, classifier.predict(X[training_size:]), strict=True):
                predictions[index] = examples.senses[label]
    return Outcome(predictions)


def _self_training_matrix(examples: Examples, test: list[Occurrence], settings: Settings) -> Any:
    """Return a classifier's input: a row for each training example, then for each test occurrence.

    The rows are centred encoder vectors if the settings have an encoder, and else binary features.
    """
    occurrences = [*examples.occurrences, *test]
    training_size = len(examples.labels)
    if settings.encoder:
        X = balanced_vectors(occurrences, settings, fitted=training_size).vectors
        X = X - X[:training_size].mean(axis=0)
    else:
        # Labelled occurrences are never filtered out, so each gets a dummy label to keep its row.
        labelled = [(occurrence, 0) for occurrence in occurrences]
        X = extract_examples(examples.compiled, [], labelled, settings).X
    return X * 3**0.5  # The same as C = 3, which scikit-learn 1.10 deprecates.


def supervised(
    trial: Trial,
    learner: str | Learner = "guided",
    engine: Engine = "encoder",
    per_sense: int | None = None,
) -> Outcome:
    """Predict with our own model trained on gold labels, as a ceiling for training from seeds.

    With no training set, it is cross-validated on the test set. An instance that the model cannot
    answer gets its word's most frequent sense.

    Args:
        trial: The data set.
        learner: A learner, or its name.
        engine: The engine that answers. A learner with no encoder always uses the rules.
        per_sense: Train on at most this many labels of each sense. None is all of them.
    """
    settings = trial.settings_for(learner, has_labels=True)
    instances = trial.test.instances
    fold_of = np.random.default_rng(0).permutation(len(instances)) % (1 if trial.train else FOLDS)
    predictions = list(most_frequent(trial, held_out=True).predictions)
    for fold in range(fold_of.max() + 1):
        key = f"supervised {settings} {learner_key(learner)} {per_sense} {fold}"
        if key not in trial.memo:
            other_folds = [instances[index] for index in np.flatnonzero(fold_of != fold)]
            train = trial.train or Gold("folds", other_folds)
            word_examples, _ = collect_examples((), Seeds(), settings, [train], per_sense)
            trial.memo[key] = train_quietly(word_examples, settings, own_learner(learner))
        indices = np.flatnonzero(fold_of == fold)
        answers = model_answers(
            trial.memo[key],
            [instances[index] for index in indices],
            engine if settings.encoder else "rules",
            cached=True,
        )
        for index, answer in zip(indices, answers, strict=True):
            if answer:
                predictions[index] = answer.sense
    return Outcome(predictions)


def own_learner(learner: str | Learner) -> Learner | None:
    """Return a learner that was given as an object, or None for one that the settings can name."""
    return None if isinstance(learner, str) else learner


def learner_key(learner: str | Learner) -> str:
    """Return a string for `Trial.memo` that tells a user's learners apart, even of one name."""
    return learner if isinstance(learner, str) else str(id(learner))


def train_quietly(
    word_examples: Sequence[Examples], settings: Settings, learner: Learner | None = None
) -> TrainedModel:
    """Train a model from each word's examples, without the warnings that a user would get.

    Each word gets a copy of `learner`, or if that is None the learner that the settings name.
    """
    words = {}
    static_vectors = None  # The first word loads them, and the others share them.
    with threadpool_limits(1, "blas"):
        for examples in word_examples:
            trained = train_word(examples, settings, learner_for(settings, learner), static_vectors)
            words[examples.word] = trained.model
            static_vectors = trained.training.static_vectors
    return TrainedModel(settings, words, static_vectors=static_vectors)
