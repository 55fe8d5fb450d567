"""Train a model, one word at a time.

`train_model` takes each target through the steps below, and `train_word` is steps 3 to 7. The
name in brackets is the module that holds a step's detail.

1. Find the target's occurrences, in one pass over the corpus for all targets (`scan`).
2. Turn them into examples: a matrix of features, with a label wherever a seed fires (`examples`).
   Drop the seeds that say nothing, and name those that never fire (`seed_checks`).
3. Draw a sample of the examples that is small enough to encode (`sample`).
4. Measure the sample (`sample`). The scorer turns the measures into the chance of each sense, and
   its surest answers replace the seeds' labels.
5. Fit the learner, which spreads those labels to the other examples (`wsd_boot.learners`).
6. Keep what tagging needs (`word_model`): the rules that give no private text away (`privacy`),
   the encoder's head, and a profile of each sense (`sense_profiles`).
7. Answer the sample with the new model, and judge from that how far to rely on it (`verdicts`).
8. Warn of what looks wrong (`verdicts`), and note which lines were trained on (`provenance`).

Steps 4 and 7, the head and the profiles need an encoder, so Abney's learners go without them.
At the end the words are compared with an older model, or added to it, if one is given (`update`).
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from wsd_boot import progress
from wsd_boot.encoding.encoder import ENGLISH, MULTILINGUAL, check_encoder_knows, get_encoder
from wsd_boot.encoding.static_vectors import script_of, static_vector_table
from wsd_boot.encoding.vectors import encoder_of
from wsd_boot.errors import InputError, SeedError
from wsd_boot.learners import make_learner, name_of, warn_of_unused_settings
from wsd_boot.learners.base import Learner
from wsd_boot.learners.prediction import Labels
from wsd_boot.model.answers import glossary_entries
from wsd_boot.model.model import TrainedModel
from wsd_boot.model.parameters import StaticVectors
from wsd_boot.model.scorer import ScorerWeights, weights_for
from wsd_boot.model.words import WordModel
from wsd_boot.settings import Settings
from wsd_boot.text.language import get_language, get_pipeline
from wsd_boot.training.examples import Examples
from wsd_boot.training.provenance import save_provenance
from wsd_boot.training.sample import (
    EncodedSample,
    WordTraining,
    choose_sample,
    corpus_sample,
    first_labels,
    sampling_order,
)
from wsd_boot.training.scan import CorpusScan, prepare_word
from wsd_boot.training.update import merge_models, report_changes
from wsd_boot.training.verdicts import empty_sense_problems, report_other, with_verdict
from wsd_boot.training.word_model import (
    final_senses,
    learned_word,
    with_encoder_answers,
    with_final_counts,
)
from wsd_boot.wordnet.bundle import LAYERS, get_bundle

log = logging.getLogger(__name__)

DEFAULT_LAYERS = (-2, -1)
"""The layers to read of an encoder that the WordNet tagger does not use: the last two."""

AnyLearner = TypeVar("AnyLearner", bound=Learner)


def train_model(
    scan: CorpusScan, settings: Settings, *, given: Learner | None = None,
    update: TrainedModel | None = None, compare: TrainedModel | None = None,
    sources: dict[str, Any] | None = None,
) -> TrainedModel:  # fmt: skip
    """Train each word of a scanned corpus, and log how that went.

    Args:
        scan: The targets and their occurrences, from `scan_corpus`.
        settings: The result of `complete_settings`.
        given: A learner object to use in place of the one that the settings name.
        update: A model to which the new words are added.
        compare: A model whose answers are compared with the new one's, in the log.
        sources: How the report can open the corpus again, from `sources_of`.

    Raises:
        SeedError: If every target had to be left out.
    """
    learner = learner_for(settings, given)
    static_vectors = update.static_vectors if update else None
    problems = list(scan.problems)
    words, glossary, to_compare = {}, {}, []
    # The matrices are small, and BLAS threads that wait for work take cores from the encoder.
    with progress.task("Training words") as advance, threadpool_limits(1, "blas"):
        for found_word in scan.words:
            word_problems, examples, defined = prepare_word(found_word, settings)
            problems += word_problems
            if defined:
                glossary[defined.target.word] = defined
            if examples:
                trained = train_word(examples, settings, clone(learner), static_vectors)
                words[examples.word] = trained.model
                static_vectors = trained.training.static_vectors  # One table serves all the words.
                _report_word(trained, settings, sources)
                if compare and examples.word in compare.targets and examples.from_corpus:
                    rows = corpus_sample(examples, settings.max_encoded)
                    to_compare.append([examples.occurrences[row] for row in rows])
            advance(1)
    if not (words or glossary):
        raise SeedError("\n".join(problems) or "The seeds name no target. Add one.")
    for word in words.values():
        problems += empty_sense_problems(word)
    probe = encoder_of(settings).probe(settings.layers) if settings.encoder else None
    entries = glossary_entries(glossary, settings)
    model = TrainedModel(settings, words, tuple(problems), probe, static_vectors, entries)
    for problem in problems:
        log.warning("%s", problem)
    if compare:
        for occurrences in to_compare:
            report_changes(compare, model, occurrences)
    return merge_models(update, model) if update else model


class TrainedWord(NamedTuple):
    """The result of training one word."""

    model: WordModel
    training: WordTraining
    """What the learner was fitted to."""
    senses: Labels
    """The final sense of each example, in the examples' own order."""


def train_word(
    examples: Examples, settings: Settings, learner: Learner,
    static_vectors: StaticVectors | None = None, on_round: Callable[[Labels], None] | None = None,
) -> TrainedWord:  # fmt: skip
    """Train one word from its examples (steps 3 to 7).

    Args:
        examples: The word's features and seed labels.
        settings: The result of `complete_settings`.
        learner: The learner, which is fitted in place.
        static_vectors: The table that an earlier word used. None makes one if it is needed.
        on_round: Called with the labels after each round of the bootstrap.
    """
    training = start_training(examples, settings, static_vectors)
    fit_learner(training, learner, on_round)
    word = learned_word(training, learner, settings)
    if training.sample:
        word = with_encoder_answers(word, training.sample)
        word = with_verdict(word, training.sample)
    senses = final_senses(training, learner, word)
    return TrainedWord(with_final_counts(word, training, learner, senses), training, senses)


def start_training(
    examples: Examples, settings: Settings, static_vectors: StaticVectors | None = None
) -> WordTraining:
    """Draw the sample, and choose the labels that the learner starts from (steps 3 and 4)."""
    training = with_seed_labels(examples, settings, static_vectors)
    if training.sample:
        return with_first_labels(training, weights_for(examples.word, settings))
    return training


def with_seed_labels(
    examples: Examples, settings: Settings, static_vectors: StaticVectors | None = None
) -> WordTraining:
    """Draw the sample, and return a training in which each example has its seeds' label (step 3)."""
    labels, trusted = examples.labels, examples.trusted
    order = sampling_order(examples.occurrences)
    # That order has one row for each distinct context. Add the labelled examples that it left out,
    # since two of them may give the same context different senses.
    order = np.concatenate([order, np.setdiff1d(np.flatnonzero(trusted), order)])
    sample_rows = choose_sample(order, labels, trusted, settings.max_encoded)
    rows = np.concatenate([sample_rows, np.setdiff1d(np.arange(len(labels)), sample_rows)])
    training = WordTraining(
        examples, rows, len(sample_rows), labels[rows], examples.weights[rows], trusted[rows]
    )
    if not settings.encoder:
        return training
    if static_vectors is None:
        static_vectors = StaticVectors(*static_vector_table(settings, script_of([examples.word])))
    return replace(training, sample=EncodedSample(examples, sample_rows, settings, static_vectors))


def with_first_labels(training: WordTraining, weights: ScorerWeights) -> WordTraining:
    """Return the training with the scorer's labels for the sample, in place of the seeds' (step 4).

    So a wrong seed can be outvoted, and a sense whose seeds never fire can still be learned. Each
    label is weighted by the scorer's confidence. The user's labelled examples keep their labels.
    """
    assert training.sample
    size = training.sample_size
    link = training.sample.link(weights.linker)
    chances = weights.scorer.chances(training.sample.measures(link))
    seed_labels, is_trusted = training.y[:size], training.trusted[:size]
    chances[is_trusted] = np.eye(chances.shape[1])[seed_labels[is_trusted]]
    labels = np.where(is_trusted, seed_labels, first_labels(chances))
    return replace(
        training,
        y=np.r_[labels, training.y[size:]],
        weights=np.r_[chances.max(axis=1), training.weights[size:]],
        scorer=weights.scorer,
        link=link,
        first_chances=chances,
    )


def fit_learner(
    training: WordTraining, learner: AnyLearner, on_round: Callable[[Labels], None] | None = None
) -> AnyLearner:
    """Fit the learner to the examples, in the order of `training.rows`, and return it (step 5)."""
    examples, rows, static_vectors = training.examples, training.rows, training.static_vectors
    documents = [repr(o.doc) for o in examples.occurrences[: examples.from_corpus]]
    # For "one sense per discourse", each labelled example is a document of its own.
    documents += [f"example {row}" for row in range(len(documents), len(rows))]
    return learner.fit(
        examples.X[rows],
        training.y,
        documents=np.array(documents, object)[rows],
        adjacent=[feature.is_adjacent for feature in examples.features],
        vectors=training.sample.encoded.vectors if training.sample else None,
        word_vectors=examples.static_directions(rows, static_vectors) if static_vectors else None,
        weights=training.weights,
        trusted=training.trusted,
        on_round=on_round,
    )


def _report_word(trained: TrainedWord, settings: Settings, sources: dict[str, Any] | None) -> None:
    """Note in the cache which lines a word was trained on, and warn of what looks wrong (step 8)."""
    word, training, senses = trained
    sample = (training.examples.occurrences[row] for row in training.sample_rows)
    save_provenance(word, sample, sources)
    report_other(training.examples, senses, settings)
    verdict = word.training.verdict
    if verdict and verdict.is_doubtful:
        log.warning("Target %r is doubtful. %s", word.target.word, verdict.doubts)


def complete_settings(
    settings: Settings, given: Learner | None = None, has_labels: bool = False
) -> Settings:
    """Return the settings with the learner's options, the encoder and its layers all filled in.

    A model records these, so a later change to a default cannot change its answers. A learner with
    no encoder cannot answer `other`, so its settings are `closed`.

    Args:
        settings: The settings as the user gave them.
        given: A learner object to use in place of the one that the settings name.
        has_labels: Whether training has labelled data. Its senses are often fine ones, which need
            more context, so tagging will then encode the whole window and not a short passage.
    """
    learner = learner_for(settings, given)
    warn_of_unused_settings(learner, settings.options)
    settings = with_language(settings).replace(learner=name_of(learner), options=learner.settings)
    if not learner.uses_encoder:
        if settings.encoder:
            raise InputError(f"The learner {settings.learner} uses no encoder. Leave it out.")
        return settings.replace(closed=True)
    name = settings.encoder or (ENGLISH if settings.language == "en" else MULTILINGUAL)
    check_encoder_knows(settings.language, name)
    encoder = get_encoder(name, settings.revision)
    if name in LAYERS and not settings.layers:  # One pass then serves the WordNet tagger too.
        settings = get_bundle(name).with_own_encoder(settings)
        if has_labels:
            settings = settings.replace(passage_words=None)
    layers = settings.layers or DEFAULT_LAYERS
    return settings.replace(encoder=encoder.name, revision=encoder.revision, layers=layers)


def learner_for(settings: Settings, given: Learner | None = None) -> Learner:
    """Return an unfitted learner with the settings' options: a copy of `given`, or the named one.

    A model must answer on unseen text, so `retrain` is turned on unless it was set to False.
    """
    learner = make_learner(settings.learner) if given is None else clone(given)
    for name, value in settings.options.model_dump(exclude_defaults=True).items():
        setattr(learner, name, value)
    learner.retrain = learner.retrain is not False
    return learner


def with_language(settings: Settings) -> Settings:
    """Return the settings with spaCy's own code for the language, or for the pipeline's if one is set.

    spaCy also accepts codes such as "eng", but the lemmas and the encoder are chosen by "en".
    """
    pipeline = settings.pipeline
    nlp = get_pipeline(pipeline) if pipeline else get_language(settings.language).nlp
    return settings.replace(language=nlp.lang)
