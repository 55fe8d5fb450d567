"""Run our own learners as the systems of an experiment.

`bootstrap` trains from seeds. The other systems test the workbench's tools for making seeds and
labels, with the gold senses standing in for a user.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from wsd_boot.encoding.vectors import passage_of
from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.evaluation.baselines import Inapplicable, Outcome, Trial, learner_key, own_learner
from wsd_boot.evaluation.predictions import locate_instances, model_answers
from wsd_boot.learners.base import Learner
from wsd_boot.learners.prediction import Labels
from wsd_boot.model.model import TrainedModel
from wsd_boot.seeds.targets import Seeds, Sense, Target
from wsd_boot.settings import Engine, Settings
from wsd_boot.text.language import Language, fold_case, get_language
from wsd_boot.training.collocations import distinctive_collocations
from wsd_boot.training.examples import Examples
from wsd_boot.training.scan import senses_of
from wsd_boot.training.trainer import learner_for, train_word
from wsd_boot.workbench.clusters import k_means, sample_points
from wsd_boot.workbench.review import Review
from wsd_boot.workbench.suggest import from_clusters

RECORDED_ROUNDS = np.unique(np.geomspace(1, 200_000, 160).astype(int))
"""The rounds that learning curves have a point for.

They are spaced on a log scale, because a sequential learner takes a round for each feature.
"""
_RECORDED_ROUND_SET = frozenset(RECORDED_ROUNDS.tolist())
COLLOCATION_SEEDS = 5
"""The most seeds that `collocation_seeds` gives to a sense."""


class CurvePoint(NamedTuple):
    """The state of one word's training after one round."""

    H: float
    """Abney's objective H, divided by the number of examples."""
    K: float
    """Abney's objective K, divided by the number of features in all the examples."""
    coverage: float
    """The share of the examples that have a label."""
    accuracy: float
    """The share of those labels that are the gold sense."""


class TrainingRun(NamedTuple):
    """A trained model, with what was observed while it was trained."""

    model: TrainedModel
    senses: dict[Any, str]
    """The sense that training gave to each of its occurrences, by the occurrence's `passage_of`."""
    curves: dict[str, list[float]]
    """The numbers of the rounds as `round`, and a mean curve for each field of `CurvePoint`."""


def bootstrap(
    trial: Trial,
    learner: str | Learner = "guided",
    engine: Engine = "cascade",
    seeds: str = "words",
    transductive: bool = False,
    **options: Any,
) -> Outcome:
    """Train a model from seeds and unlabelled text, and predict the test instances.

    Args:
        trial: The data set.
        learner: A learner, or its name.
        engine: The engine that answers.
        seeds: Which kind of seeds to train from: a key of `SEED_KINDS`.
        transductive: If the test text is also the training text, predict the senses that training
            gave to it, and do not ask the finished model.
        options: Any other fields of `Settings` or `LearnerSettings`.
    """
    if seeds not in SEED_KINDS:
        raise InputError(f"Unknown kind of seeds {seeds!r}. {did_you_mean(seeds, SEED_KINDS)}")
    # The options that are not fields of `Settings` are left for the learner.
    changes = {name: options.pop(name) for name in options.keys() & Settings.model_fields}
    settings = trial.settings_for(learner, options=options, **changes)
    key = f"bootstrap {settings} {learner_key(learner)} {seeds}"
    if key not in trial.memo:
        word_examples = trial.examples(SEED_KINDS[seeds](trial), settings)
        trial.memo[key] = _train_with_curves(trial, word_examples, settings, own_learner(learner))
    run: TrainingRun = trial.memo[key]
    if transductive and not trial.train:
        occurrences = locate_instances(trial.test.instances, run.model.finder)
        predictions = [
            run.senses.get(passage_of(occurrences[index])) if index in occurrences else None
            for index in range(len(trial.test))
        ]
        return Outcome(predictions, extra={"rounds": run.curves})
    outcome = _model_outcome(trial, run.model, engine)
    outcome.extra["rounds"] = run.curves
    return outcome


def _train_with_curves(
    trial: Trial, word_examples: list[Examples], settings: Settings, given: Learner | None = None
) -> TrainingRun:
    """Train a model from each word's examples, and record how the labels change round by round.

    The trial's gold senses are used only to measure the labels' accuracy, never to train. Each word
    gets a copy of `given`, or if that is None the learner that the settings name.
    """
    words = {}
    curves = []
    senses: dict[Any, str] = {}
    static_vectors = None  # The first word loads them, and the others share them.
    for examples in word_examples:
        learner = learner_for(settings, given)
        labels_by_round: dict[int, Labels] = {}
        on_round = partial(_record_round, labels_by_round, learner)
        trained = train_word(examples, settings, learner, static_vectors, on_round)
        words[examples.word] = trained.model
        training = trained.training
        static_vectors = training.static_vectors
        gold = _gold_labels(trial, examples)[training.rows]
        curves.append(_learning_curve(learner, labels_by_round, gold, training.examples.X.nnz))
        for occurrence, sense in zip(examples.occurrences, trained.senses, strict=True):
            senses[passage_of(occurrence)] = examples.senses[sense]
    model = TrainedModel(settings, words, static_vectors=static_vectors)
    return TrainingRun(model, senses, _mean_curves(curves))


def _record_round(labels_by_round: dict[int, Labels], learner: Learner, labels: Labels) -> None:
    """Store a copy of the labels, if the learner has just finished one of `RECORDED_ROUNDS`."""
    round_number = len(learner.history_)
    if round_number in _RECORDED_ROUND_SET:
        labels_by_round[round_number] = labels.copy()


def _learning_curve(
    learner: Learner, labels_by_round: dict[int, Labels], gold: Labels, feature_count: int
) -> list[CurvePoint]:
    """Return a point of one word's learning curve for each recorded round.

    Args:
        learner: The fitted learner.
        labels_by_round: Each example's index in `learner.classes_`, or -1 for no label, after each
            recorded round. Rounds count from 1.
        gold: Each example's gold sense.
        feature_count: The number of features in all the examples together.
    """
    curve = []
    for round_number, labels in labels_by_round.items():
        state = learner.history_[round_number - 1]
        point = CurvePoint(
            H=state.H / len(labels),
            K=state.K / feature_count,
            coverage=state.labelled / len(labels),
            accuracy=(learner.classes_[labels] == gold)[labels >= 0].mean(),
        )
        curve.append(point)
    return curve


def _mean_curves(curves: list[list[CurvePoint]]) -> dict[str, list[float]]:
    """Average the words' learning curves. A word that stopped early keeps its last values.

    Example:
        >>> short, long = [CurvePoint(1, 1, 1, 1)], [CurvePoint(1, 1, 0, 1), CurvePoint(1, 1, 1, 1)]
        >>> curves = _mean_curves([short, long])
        >>> curves["round"], curves["coverage"]
        ([1, 2], [0.5, 1.0])
    """
    curves = [curve for curve in curves if curve]
    if not curves:
        return {"round": []}
    longest = max(map(len, curves))
    padded = [curve + [curve[-1]] * (longest - len(curve)) for curve in curves]
    means = np.mean(padded, axis=0).T  # (fields of a point, rounds)
    by_field = dict(zip(CurvePoint._fields, np.round(means, 4).tolist(), strict=True))
    return {"round": RECORDED_ROUNDS[:longest].tolist(), **by_field}


def _gold_labels(trial: Trial, examples: Examples) -> Labels:
    """Return each example's gold sense as an index in `examples.senses`, or -1 if it has none there.

    These labels measure accuracy, or stand in for a user.
    """
    if "senses" not in trial.memo:
        trial.memo["senses"] = {
            (instance.doc, instance.start): senses_of(instance)[0]
            for instance in trial.labelled
            if instance.senses
        }
    sense_at = trial.memo["senses"]
    label_of = {name: label for label, name in enumerate(examples.senses)}
    names = (
        sense_at.get((occurrence.doc, occurrence.start)) for occurrence in examples.occurrences
    )
    return np.array([label_of.get(name, -1) for name in names])


def _model_outcome(trial: Trial, model: TrainedModel, engine: Engine) -> Outcome:
    """Predict the test instances with a model, and note the share that the encoder answered."""
    answers = model_answers(model, trial.test.instances, engine, cached=True)
    engines = Counter(answer.engine for answer in answers if answer)
    return Outcome(
        [answer.sense if answer else None for answer in answers],
        [answer.confidence if answer else 0 for answer in answers],
        {"encoded": engines["encoder"] / len(answers)},
    )


def seeds_and_definitions(trial: Trial) -> Seeds:
    """Return the trial's seeds, with each sense's definition added to its seed words."""
    if not (trial.seeds and trial.definitions):
        raise Inapplicable("it needs seeds and definitions")
    targets = {}
    for word, target in trial.seeds.targets.items():
        texts = {sense.name: sense.definition for sense in trial.definitions.targets[word].senses}
        senses = tuple(replace(sense, definition=texts.get(sense.name)) for sense in target.senses)
        targets[word] = replace(target, senses=senses)
    return Seeds(targets)


def dictionary_seeds(trial: Trial) -> Seeds:
    """Make each sense's seeds from the words that only its own definition has.

    This is one of the three kinds of seed in Yarowsky (1995).
    """
    if not trial.definitions:
        raise Inapplicable("it needs definitions")
    language = get_language(trial.settings.language)
    return Seeds(
        {
            word: _with_seed_words(target, _distinctive_lemmas(target, language))
            for word, target in trial.definitions.targets.items()
        }
    )


def _distinctive_lemmas(target: Target, language: Language) -> list[list[str]]:
    """Return, for each sense, the lemmas of its definition that no other sense's definition has.

    The target itself, and lemmas of one or two letters, are left out.
    """
    lemmas_by_sense = []
    for sense in target.senses:
        tokens = language.split(sense.definition or "")
        lemmas = (language.lemmas[token] for token in tokens if token.isalpha())
        lemmas_by_sense.append(list(dict.fromkeys(lemmas)))
    senses_with = Counter(lemma for sense_lemmas in lemmas_by_sense for lemma in sense_lemmas)
    word = fold_case(target.word)
    return [
        [
            lemma
            for lemma in sense_lemmas
            if len(lemma) > 2 and senses_with[lemma] == 1 and lemma != word
        ]
        for sense_lemmas in lemmas_by_sense
    ]


def collocation_seeds(trial: Trial) -> Seeds:
    """Make each sense's seeds from its most distinctive collocations in the training text.

    This is one of the three kinds of seed in Yarowsky (1995). There a person sorts the collocations
    into senses, and here the gold labels do.
    """
    sense_names: dict[str, set[str]] = defaultdict(set)
    for instance in trial.labelled:
        sense_names[instance.word].update(instance.senses)
    unseeded = {
        word: Target(word, tuple(Sense(name) for name in sorted(names)))
        for word, names in sense_names.items()
    }
    targets = {}
    for examples in trial.unseeded_examples(Seeds(unseeded)):
        target = examples.compiled.target
        labels = _gold_labels(trial, examples)
        collocations = distinctive_collocations(examples, labels, trial.settings, COLLOCATION_SEEDS)
        targets[target.word] = _with_seed_words(target, collocations)
    return Seeds(targets)


def _with_seed_words(target: Target, seeds_by_sense: list[list[str]]) -> Target:
    """Return the target with these seed words for its senses, and no definitions or examples."""
    senses = tuple(
        Sense(sense.name, tuple(seeds))
        for sense, seeds in zip(target.senses, seeds_by_sense, strict=True)
    )
    return replace(target, senses=senses)


SEED_KINDS: dict[str, Callable[[Trial], Seeds | None]] = {
    "words": lambda trial: trial.seeds,
    "definitions": lambda trial: trial.definitions,
    "both": seeds_and_definitions,
    "dictionary": dictionary_seeds,
    "collocations": collocation_seeds,
}
"""For each value of `bootstrap`'s option `seeds`, the function that gets such seeds."""


def suggested_seeds(trial: Trial) -> Outcome:
    """Train from the seeds that `seeds suggest` finds, and predict the test instances.

    The suggested senses have no meaningful names, so each is then matched with a gold sense.
    """
    settings = trial.settings_for("guided")
    targets = [
        from_clusters(examples, len(examples.senses), settings).target
        for examples in _examples_without_seeds(trial)
    ]
    seeds = Seeds({target.word: target for target in targets})
    model = _train_with_curves(trial, trial.examples(seeds, settings), settings).model
    return _renamed_to_gold_senses(trial, _model_outcome(trial, model, "cascade"))


def k_means_labels(trial: Trial) -> Outcome:
    """Train with k-means clusters of the encoder's vectors as labels, and predict the test instances.

    This is the baseline for `suggested_seeds`. Each cluster is then matched with a gold sense.
    """
    settings = trial.settings_for("guided")
    word_examples = _examples_without_seeds(trial)
    for examples in word_examples:
        rows, points = sample_points(examples, settings)
        examples.labels[rows] = k_means(points, len(examples.senses), tries=10)
        examples.trusted[rows] = True
    model = _train_with_curves(trial, word_examples, settings).model
    return _renamed_to_gold_senses(trial, _model_outcome(trial, model, "encoder"))


def _examples_without_seeds(trial: Trial) -> list[Examples]:
    """Collect each word's training occurrences, with no seeds and with senses named "0", "1"...

    Only the number of senses is taken from the gold data.
    """
    word_senses = {(instance.word, instance.senses[0]) for instance in trial.labelled}
    sense_counts = Counter(word for word, _ in word_senses)
    targets = {
        word: Target(word, tuple(Sense(str(number)) for number in range(sense_counts[word])))
        for word in sorted(sense_counts)
    }
    return list(trial.unseeded_examples(Seeds(targets)))


def _renamed_to_gold_senses(trial: Trial, outcome: Outcome) -> Outcome:
    """Rename each word's predicted clusters to its gold senses, so that clustering can be scored.

    The mapping is the one-to-one mapping that makes the most predictions right.
    """
    pairs = list(zip(trial.test, outcome.predictions, strict=True))
    overlaps_by_word: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for instance, cluster in pairs:
        overlaps_by_word[instance.word][cluster or "", instance.senses[0]] += 1
    sense_of: dict[tuple[str, str], str] = {}
    for word, overlaps in overlaps_by_word.items():
        clusters = sorted({cluster for cluster, _ in overlaps})
        senses = sorted({sense for _, sense in overlaps})
        table = [[overlaps[cluster, sense] for sense in senses] for cluster in clusters]
        rows, columns = linear_sum_assignment(table, maximize=True)
        for row, column in zip(rows, columns, strict=True):
            sense_of[word, clusters[row]] = senses[column]
    return Outcome(
        [sense_of.get((instance.word, cluster or ""), cluster) for instance, cluster in pairs]
    )


def reviewed_examples(trial: Trial, questions: int = 20, random_seed: int | None = None) -> Outcome:
    """Train from the seeds and a simulated `seeds review`, and predict the test instances.

    The gold senses answer the review's questions in place of a user.

    Args:
        trial: The data set.
        questions: How many occurrences of each word are asked about.
        random_seed: If it is given, the occurrences are drawn at random, as a baseline for the
            review's own choice.
    """
    settings = trial.settings_for("guided")
    word_examples = []
    for examples in trial.examples(trial.seeds, settings):
        review = Review(examples, settings)
        gold = _gold_labels(trial, examples)
        rows: Iterable[int] = review
        if random_seed is not None:
            sample = review.training.rows[: review.training.sample_size]
            rows = np.random.default_rng(random_seed).permutation(sample).tolist()
        for row in islice(rows, questions):
            if gold[row] >= 0:
                review.answer(row, gold[row])
        word_examples.append(review.answered())
    model = _train_with_curves(trial, word_examples, settings).model
    return _model_outcome(trial, model, "cascade")
