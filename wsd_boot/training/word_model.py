"""Turn a fitted learner into a `WordModel`, which holds what tagging and the report need.

A learner's arrays have a row for each of `WordTraining.rows`, and a column only for the senses
that had a label. A model's arrays have a column for every sense.
"""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from wsd_boot.encoding.vectors import FLOAT16_MAX
from wsd_boot.errors import InputError
from wsd_boot.learners.base import Learner
from wsd_boot.learners.geometry import latent_semantic_vectors, principal_space
from wsd_boot.learners.guided import Guided
from wsd_boot.learners.linear import ABSENT
from wsd_boot.learners.prediction import Floats, Labels, Prediction, best_senses
from wsd_boot.model.answers import Decisions
from wsd_boot.model.parameters import Rules
from wsd_boot.model.rulebook import Rulebook
from wsd_boot.model.words import NEVER_SURE, EncoderHead, TrainingLog, TrainingSample, WordModel
from wsd_boot.records import Answer
from wsd_boot.settings import Settings
from wsd_boot.text.contexts import read_contexts
from wsd_boot.text.occurrences import OccurrenceBatch
from wsd_boot.training.examples import Examples
from wsd_boot.training.privacy import shareable_features
from wsd_boot.training.sample import EncodedSample, WordTraining
from wsd_boot.training.sense_profiles import fit_profiles
from wsd_boot.wordnet.predictions import candidate_senses

SAMPLE_DIMENSIONS = 32
"""The number of principal axes on which a model keeps its sample's contextual vectors."""
SPARSE_DIMENSIONS = 8
"""With no encoder, the sample's features are reduced to this many dimensions instead."""
KEPT_CHARACTERS = 80
"""The characters on each side of the target in a line that a model keeps."""
SPACED_ROUNDS = 200
"""A model keeps at most this many rounds, evenly spaced, of the learner's history."""
FIRST_ROUNDS = 50
"""It also keeps this many rounds from the start."""
CHECKED_ROWS = 2000
"""The number of examples on which a prediction rule must agree with the learner."""
LEAST_EFFECT = 1e-3
"""A rule whose θ differs less than this between the senses is not kept."""
SURE_ENOUGH = 0.8
"""The cascade asks the encoder wherever the rules' confidence is below this."""
RIDGE_PENALTY = 0.5
"""The L2 penalty of the linear model that imitates the scorer's first chances."""


def learned_word(training: WordTraining, learner: Learner, settings: Settings) -> WordModel:
    """Build a word's model from a learner that was fitted to this training.

    The model can tag, but it has no verdict yet, and its sample has the learner's labels.
    """
    prediction = _prediction_rule(training.examples, learner)
    is_kept = _kept_features(training, learner, prediction, settings)
    word = WordModel(
        compiled=training.examples.compiled,
        rules=_rules(training.examples, learner, prediction, is_kept),
        head=_encoder_head(training, learner) if training.sample else None,
        sample=_training_sample(training, learner, settings.keep_text),
        training=_training_log(training, learner),
        threshold=1.0,
    )
    if isinstance(learner, Guided):
        return _with_scorer_parts(word, training, learner, is_kept)
    return word


def with_encoder_answers(word: WordModel, sample: EncodedSample) -> WordModel:
    """Return the word with the encoder engine's answers in its sample, in place of the learner's.

    So the verdict and the report describe what tagging would give. The user's labelled examples
    keep their labels.
    """
    senses = word.sample.senses.copy()
    confidences = word.sample.confidences.copy()
    for row, answer in enumerate(_encoder_answers(word, sample)):
        if answer:
            confidences[row] = answer.confidence
            if not sample.is_trusted[row]:
                senses[row] = word.senses.index(answer.sense)
    # The learner's round 0 has all of the scorer's first labels. The report's has only the seeds'.
    is_seeded = sample.examples.labels[sample.rows] >= 0
    rounds = np.where(is_seeded, 0, np.maximum(word.sample.rounds, 1)).astype(np.int32)
    answered = replace(word.sample, senses=senses, confidences=confidences, rounds=rounds)
    return replace(word, sample=answered)


def final_senses(training: WordTraining, learner: Learner, word: WordModel) -> Labels:
    """Return each example's sense, in the examples' own order.

    A sampled example has the sense that the word's sample gives it. Any other has the learner's
    label, or its likeliest sense if the learner left it unlabelled.
    """
    best_columns, _ = best_senses(learner.label_distributions_)
    labels = learner.transduction_
    senses = np.where(labels >= 0, labels, learner.classes_[best_columns])
    senses[: training.sample_size] = word.sample.senses
    return training.in_example_order(senses)


def with_final_counts(
    word: WordModel, training: WordTraining, learner: Learner, senses: Labels
) -> WordModel:
    """Return the word with each sense's size and each seed's hits and disputes in its training log.

    Args:
        senses: The result of `final_senses`.
    """
    examples = training.examples
    answered = np.bincount(senses, examples.copies, len(word.senses)).astype(int)
    # With no encoder, an example that the learner left unlabelled does not count against a seed.
    labels = senses if training.sample else training.in_example_order(learner.transduction_)
    training_log = replace(
        word.training, answered=tuple(answered.tolist()), seeds=_seed_counts(examples, labels)
    )
    return replace(word, training=training_log)


def _prediction_rule(examples: Examples, learner: Learner) -> Prediction:
    """Find the built-in prediction rule that gives the same probabilities as the learner.

    A subclass may have replaced `_predict`, and a saved model can hold only a rule's name.

    Raises:
        InputError: If no built-in rule agrees with the learner.
    """
    X = examples.X[:CHECKED_ROWS]
    pi = learner.predict_proba(X)
    for rule in (learner.prediction, *Prediction):
        if np.allclose(rule.pi(X, learner.theta_, learner.prior_, learner.rules_), pi):
            return rule
    raise InputError(
        f"A model holds no code, so it cannot predict as {type(learner).__name__}._predict does. "
        f"Make that the {' or '.join(Prediction)} of θ, or call the learner's `fit` yourself."
    )


def _kept_features(
    training: WordTraining, learner: Learner, prediction: Prediction, settings: Settings
) -> NDArray[np.bool_]:
    """Mark the features that get a rule: those that can affect an answer and are not private."""
    if prediction is Prediction.STRONGEST and learner.rules_ is not None:
        is_useful = learner.rules_
    elif prediction is Prediction.MIXTURE:
        # A uniform θ_f changes no product, but still counts in a mean.
        is_useful = np.ones(len(learner.theta_), bool)
    else:
        is_useful = np.ptp(learner.theta_, axis=1) > LEAST_EFFECT
    if training.sample:  # The senses' profiles need every lemma.
        is_useful = is_useful | training.examples.is_lemma
    return is_useful & shareable_features(training.examples, settings)


def _rules(
    examples: Examples, learner: Learner, prediction: Prediction, is_kept: NDArray[np.bool_]
) -> Rules:
    """Build the rules from the learner's θ, for the features that `is_kept` marks."""
    sense_count = len(examples.senses)
    feature_counts = np.bincount(examples.X.indices, minlength=len(learner.theta_))
    return Rules(
        features=tuple(compress(examples.features, is_kept)),
        prediction=prediction,
        theta=_for_all_senses(learner.theta_[is_kept], learner, sense_count),
        counts=feature_counts[is_kept].astype(np.int32),
        prior=_for_all_senses(_prior(learner, prediction), learner, sense_count),
    )


def _prior(learner: Learner, prediction: Prediction) -> Floats:
    """Return the probability of each of the learner's senses where no rule matches.

    If the learner has no prior, this is the senses' smoothed share of its labels. But a product
    multiplies every answer by the prior, so there it must be uniform.
    """
    if learner.prior_ is not None:
        prior = learner.prior_
    elif prediction is Prediction.PRODUCT:
        prior = np.ones(len(learner.classes_))
    else:
        prior = (learner.transduction_[:, None] == learner.classes_).sum(axis=0) + 1.0
    return prior / prior.sum()


def _for_all_senses(
    values: Floats, learner: Learner, sense_count: int, absent: float = 0
) -> Floats:
    """Widen the last axis from the learner's senses to all the target's, and fill in `absent`."""
    widened = np.full((*values.shape[:-1], sense_count), absent, float)
    widened[..., learner.classes_] = values
    return widened


def _encoder_head(training: WordTraining, learner: Any) -> EncoderHead:
    """Build the linear maps of the encoder engine from a fitted `Guided` learner.

    They take a contextual vector to the learner's senses, to the sample's principal axes, and to an
    imitation of the scorer's first chances. The learner saw vectors whose columns were scaled, and
    tagging does not scale them, so the scale is folded into each map.
    """
    assert training.sample
    weights, bias = learner.head_
    centre, axes, points = learner.space_
    scale = training.sample.encoded.scale
    sense_count = len(training.examples.senses)
    imitation = Ridge(RIDGE_PENALTY).fit(points, training.first_chances)
    first_weights = axes @ imitation.coef_.T
    kept_axes = axes[:, :SAMPLE_DIMENSIONS] * scale[:, None]
    return EncoderHead(
        weights=_for_all_senses(weights * scale[:, None], learner, sense_count).astype(np.float32),
        bias=_for_all_senses(bias, learner, sense_count, ABSENT).astype(np.float32),
        centre=(centre / scale).astype(np.float32),
        axes=kept_axes.clip(-FLOAT16_MAX, FLOAT16_MAX).astype(np.float16),
        first_weights=(first_weights * scale[:, None]).astype(np.float32),
        first_bias=(imitation.intercept_ - centre @ first_weights).astype(np.float32),
    )


def _training_sample(training: WordTraining, learner: Learner, keep_text: bool) -> TrainingSample:
    """Record each sampled example's sense, confidence, round and point, and its line if `keep_text`.

    An example that the learner left unlabelled gets its likeliest sense.
    """
    size = training.sample_size
    pi = learner.label_distributions_[:size]
    labels = learner.transduction_[:size]
    best_columns, _ = best_senses(pi)
    columns = np.where(labels >= 0, np.searchsorted(learner.classes_, labels), best_columns)
    occurrences = (training.examples.occurrences[row] for row in training.sample_rows)
    return TrainingSample(
        lines=tuple(o.line(KEPT_CHARACTERS) for o in occurrences) if keep_text else (),
        senses=learner.classes_[columns].astype(np.int32),
        confidences=pi[np.arange(size), columns].astype(np.float32),
        rounds=learner.labeled_iter_[:size].astype(np.int32),
        points=_sample_points(training, learner).astype(np.float16),
    )


def _sample_points(training: WordTraining, learner: Any) -> Floats:
    """Return the sample in a few dimensions: from its contextual vectors, or else its features."""
    if training.sample:
        return learner.space_.points[:, :SAMPLE_DIMENSIONS]
    X = training.examples.X[training.sample_rows]
    return principal_space(latent_semantic_vectors(X, SPARSE_DIMENSIONS)).points


def _training_log(training: WordTraining, learner: Learner) -> TrainingLog:
    """Record how many occurrences were seeded and labelled, and some of the learner's rounds."""
    examples, labels = training.examples, learner.transduction_
    copies = examples.copies[training.rows]
    labelled = np.bincount(labels[labels >= 0], copies[labels >= 0], len(examples.senses))
    history = []
    for index in _kept_rounds(len(learner.history_)):
        step = learner.history_[index]
        history.append((index + 1, _rounded(step.H), _rounded(step.K), step.labelled, step.changed))
    return TrainingLog(
        occurrences=int(copies.sum()),
        seeded=tuple(examples.seeded().tolist()),
        labelled=tuple(labelled.astype(int).tolist()),
        history=tuple(history),
        stopped=learner.termination_condition_,
        fingerprints=tuple(
            sorted({o.fingerprint for o in examples.occurrences[examples.from_corpus :]})
        ),
    )


def _kept_rounds(round_count: int) -> list[int]:
    """Return the indices of the rounds that a model keeps: the first ones, and a spread of the rest."""
    spaced = np.linspace(0, round_count - 1, min(round_count, SPACED_ROUNDS)).round().astype(int)
    return np.union1d(spaced, np.arange(min(round_count, FIRST_ROUNDS))).tolist()


def _rounded(objective: float) -> float | None:
    """Round an objective for saving. One that is not finite becomes None, since JSON lacks infinity."""
    return round(objective, 2) if np.isfinite(objective) else None


def _with_scorer_parts(
    word: WordModel, training: WordTraining, learner: Guided, is_kept: NDArray[np.bool_]
) -> WordModel:
    """Return the word with the scorer, and with all that the scorer's measures need in tagging.

    Args:
        is_kept: Marks the features that have a rule.
    """
    assert training.sample
    sample, examples = training.sample, training.examples
    static = learner.static_ - learner.static_.mean(axis=1, keepdims=True)
    # The fewer times a seed fired, the less the engines have learned of it, so the more it adds.
    # The two columns are for a seed next to the target and for one further off.
    hit_counts = (examples.hits > 0).sum(axis=0)
    rules = replace(
        word.rules,
        static=_for_all_senses(static, learner, len(word.senses)).astype(np.float32),
        seed_odds=np.outer((1 + hit_counts) ** -0.5, [1, 0.5]),
    )
    profiles = fit_profiles(
        examples, training.rows, learner.transduction_, sample.encoded.raw, sample.meanings,
        sample.static_vectors, is_kept,
    )  # fmt: skip
    return replace(
        word,
        rules=rules,
        sample=replace(word.sample, is_labelled=training.trusted[: training.sample_size].copy()),
        training=replace(word.training, measures=_training_measures(training, learner)),
        threshold=_cascade_threshold(word, sample),
        profiles=profiles,
        descriptions=sample.descriptions,
        link=training.link,
        scorer=training.scorer,
    )


def _cascade_threshold(word: WordModel, sample: EncodedSample) -> float:
    """Return the rules' confidence below which the cascade asks the encoder.

    In two cases it always asks. If the training text had only one sense, the rules never saw what
    that sense is not. And if the user gave `pos` for a word that WordNet also has in another part
    of speech, then without a pipeline only the encoder can tell the two apart.
    """
    if word.has_no_rival:
        return NEVER_SURE
    spelling, pos = sample.target.word, sample.target.pos
    settings = sample.settings
    encoder_checks_pos = (
        sample.wordnet and pos and settings.language == "en" and not settings.pipeline
    )
    if encoder_checks_pos and candidate_senses(spelling, pos) != candidate_senses(spelling):
        return NEVER_SURE
    return SURE_ENOUGH


def _training_measures(training: WordTraining, learner: Guided) -> dict[str, list[float]]:
    """Measure how far the bootstrap's labels and rules can be believed.

    Returns:
        A value for each sense, by the measure's name. The scorer reads these in tagging.
    """
    assert training.sample and training.first_chances is not None
    chances, wordnet = training.first_chances, training.sample.wordnet
    sense_count = chances.shape[1]
    members = np.eye(sense_count)[learner.transduction_[: training.sample_size]]
    # A sum with these weights is a mean over a sense's examples, smoothed towards 0.
    shares = members / (members.sum(axis=0) + 1)
    agreement = _for_all_senses(learner.agreement_, learner, sense_count, absent=0.5)
    measures = training.sample.size_measures | {
        "first chance of its uses": (shares * chances).sum(axis=0),
        "rules' errors": np.log(1 - agreement),
        "first confidence": np.full(sense_count, chances.max(axis=1).mean()),
    }
    if wordnet and training.link:
        dictionary_chances = wordnet.synsets @ training.link.chances
        measures["dictionary, of its uses"] = (shares * dictionary_chances).sum(axis=0)
        measures["gloss likeness, of its uses"] = wordnet.gloss_likeness @ shares
    return {name: values.round(4).tolist() for name, values in measures.items()}


def _encoder_answers(word: WordModel, sample: EncodedSample) -> list[Answer | None]:
    """Answer each sampled occurrence with the encoder engine, reusing the sample's vectors."""
    settings = sample.settings
    rulebook = Rulebook({sample.target.word: word}, sample.static_vectors, settings)
    vectors = {
        occurrence.context: vector
        for occurrence, vector in zip(sample.occurrences, sample.encoded.raw, strict=True)
    }
    answers: list[Answer | None] = []
    for contexts in read_contexts(OccurrenceBatch.of(sample.occurrences), settings):
        decisions = Decisions(contexts, rulebook, closed=False, cached=True)
        decisions.ask_encoder(
            "encoder", lambda asked: np.array([vectors[o.context] for o in asked])
        )
        answers += decisions.answers
    return answers


def _seed_counts(examples: Examples, labels: Labels) -> tuple[tuple[int, int], ...]:
    """Count, for each seed, the occurrences that it fires on and those of them with another sense.

    Args:
        labels: Each example's sense, or -1 for one that disputes no seed.
    """
    hits, copies = examples.hits.tocsc(), examples.copies
    counts = []
    for column, pattern in enumerate(examples.compiled.patterns):
        rows = hits[:, [column]].indices
        disputed = rows[(labels[rows] >= 0) & (labels[rows] != pattern.sense)]
        counts.append((int(copies[rows].sum()), int(copies[disputed].sum())))
    return tuple(counts)
