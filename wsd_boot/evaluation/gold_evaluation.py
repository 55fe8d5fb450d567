"""Run a model or the WordNet tagger on gold data, and report its scores."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wsd_boot.corpus.inputs import describe_inputs
from wsd_boot.errors import InputError, checks_keywords
from wsd_boot.evaluation.answer_files import answers_for
from wsd_boot.evaluation.induction import induction_report
from wsd_boot.evaluation.key_scorer import heaviest_tag
from wsd_boot.evaluation.metrics import (
    Predictions,
    as_groups,
    compute_metrics,
    credits_of,
    is_right,
)
from wsd_boot.evaluation.predictions import (
    locate_instances,
    matching_seeds,
    model_answers,
    wordnet_answers,
)
from wsd_boot.evaluation.sheet_accuracy import fair_rows, sheet_accuracy
from wsd_boot.evaluation.signature import digest, signature
from wsd_boot.evaluation.significance import comparisons
from wsd_boot.files.outputs import OutputFile, output_format
from wsd_boot.gold.instances import Gold, Instance
from wsd_boot.gold.keys import format_answers
from wsd_boot.gold.reader import as_gold
from wsd_boot.model.model import ModelSource, TrainedModel
from wsd_boot.seeds.targets import OTHER
from wsd_boot.settings import Engine, Grain, TaggingOptions
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.wordnet.bundle import Bundle, get_bundle
from wsd_boot.wordnet.lexicon_bundle import bundle_for

log = logging.getLogger(__name__)


@checks_keywords
def evaluate(
    gold: Gold | str | Path,
    model: ModelSource = None,
    *,
    key: str | Path | None = None,
    language: str | None = None,
    lexicon: str | Path | None = None,
    encoder: str | None = None,
    engine: Engine = "cascade",
    min_confidence: float = 0.0,
    closed: bool = False,
    grain: Grain = "fine",
    words: Sequence[str] = (),
    answers: str | Path | None = None,
    compare: ModelSource | Sequence[ModelSource] = None,
    induced: bool = False,
    baselines: bool = False,
    train: Gold | str | Path | None = None,
    split: str = "test",
    encoding: str | None = None,
    columns: str | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Score a model, or the WordNet tagger, on text whose right senses are known.

    Args:
        gold: The annotated data, or its path, in any format that `read_gold` reads.
        model: A `Model` or its folder. None scores the WordNet tagger.
        key: The file of right senses, if `gold` has none. None looks for one beside `gold`.
        language: The language whose wordnet the WordNet tagger uses. None is English.
        lexicon: A WN-LMF file or a tab file, whose senses are added to that wordnet's.
        encoder: "small" scores the WordNet tagger with the small encoder. A model has its own.
        engine: "rules" is the fastest, "encoder" encodes every instance, and "cascade" uses the
            encoder only where the rules are in doubt.
        min_confidence: An answer with a lower confidence counts as no answer.
        closed: Make the model choose a listed sense, never `other`.
        grain: "coarse" scores by groups of related WordNet senses. It cannot go with a `model`.
        words: Score only the instances of these words.
        answers: A file to write the answers to, in the format of the official scorers.
        compare: Another model or an answer file, or a list of such, to compare with by a paired test.
        induced: The model's senses are clusters, as from `suggest_seeds`, so score them as such too.
        baselines: Score the baselines too, such as the most frequent sense.
        train: Gold data for the baselines to learn from. Giving it turns them on. If it is None,
            they learn from `gold` itself.
        split: Which split to read, if the data set has several.
        encoding: The text encoding of the data.
        columns: The names of a table's columns, as in "text=body,sense=answer".
        force: Let `answers` replace a file that this function did not write.

    Returns:
        What `wsd-boot evaluate --json` prints: `precision`, `recall`, `f1`, `f1_interval`,
        `coverage`, `mean_accuracy`, `macro_f1`, `total`, each word's scores in `words`, and a
        `signature` that says what was scored. A model adds `unseeded` (the accuracy where no seed
        matches), `senses_not_in_gold` and `words_not_in_model`. `comparisons` (and the first of
        them as `comparison`), `induced` and `baselines` are there if they were asked for. An audit sheet
        adds `accuracy`, `accuracy_interval` and `labels_to_halve`.

    Example:
        >>> model = wsd_boot.train("sample:prose", "sample:prose", learner="cautious")
        >>> with open("gold.csv", "w") as table:
        ...     print("text,word,sense", file=table)
        ...     print("The treaty limits nuclear arms.,arms,weapons", file=table)
        >>> evaluate("gold.csv", model)["f1"]
        1.0
    """
    arguments = dict(locals())
    inputs = describe_inputs(gold, values=split) or ""
    output = OutputFile(Path(answers), "evaluate", force, inputs) if answers else None
    # Called for its check that the file's name does not ask for another format.
    output_format(output.path if output else None, None, ["key"], "key")
    model = TrainedModel.open(model)
    gold = as_gold(gold, key, split=split, encoding=encoding, columns=columns)
    options = TaggingOptions.from_arguments(arguments)
    if model:
        model.check_encoder(encoder)
    if model and gold.is_sheet:
        gold = fair_rows(gold, model)
    original = _instances_to_score(gold, options.words if words else None)
    if model and (grain != "fine" or language or lexicon):
        raise InputError(
            "grain, language and lexicon are for WordNet's senses. Leave them out, or the model."
        )
    if not model:
        _check_has_wordnet_senses(gold.name, original, options)

    # At the fine grain each sense is its own group, and `str` leaves it as it is.
    group_of = get_bundle().coarse_key if grain == "coarse" else str
    instances = [
        replace(instance, senses=tuple(map(group_of, instance.senses))) for instance in original
    ]
    if model and not (closed or induced):
        instances = _unlisted_senses_as_other(model, instances)
    predictions = _predict(model, instances, options)
    result = compute_metrics(instances, predictions)
    if model:
        result |= _model_diagnostics(model, instances, predictions, induced)
    if induced:
        senses = [instance.senses[0] for instance in instances]
        result["induced"] = induction_report([each.word for each in instances], senses, predictions)
    if gold.is_sheet:
        result |= sheet_accuracy(instances, predictions)
    rivals = []
    for source in filter(None, compare if isinstance(compare, list | tuple) else [compare]):
        theirs = as_groups(_rival_predictions(source, instances, options), group_of)
        rivals.append((str(source), *credits_of(instances, theirs)))
    result |= comparisons(credits_of(instances, predictions)[0], rivals)
    if baselines or train:
        from wsd_boot.evaluation.baselines import run_baselines  # It loads scikit-learn.

        labelled = (
            as_gold(train, split="train", encoding=encoding, columns=columns) if train else None
        )
        result["baselines"] = run_baselines(model, Gold(gold.name, instances), labelled, group_of)
    if output:
        _write_answers(output, instances, predictions)
    result["signature"] = signature(
        "spacy",
        "simplemma",
        "onnxruntime",
        data=f"{gold.name}@{data_digest(original)}",
        **_model_signature(model, options),
        min_confidence=min_confidence or None,
        closed=closed or None,
        grain=None if model else grain,
    )
    return result


def _bundle(options: TaggingOptions) -> Bundle:
    """Return the bundle with which the WordNet tagger is scored."""
    return bundle_for(options.language, options.lexicon, options.encoder)


def _check_has_wordnet_senses(
    name: str, instances: list[Instance], options: TaggingOptions
) -> None:
    """Raise an `InputError` unless some gold senses are written as the WordNet tagger's answers are."""
    bundle = _bundle(options)
    bundle.check_grain(options.grain)
    senses = [sense for instance in instances for sense in instance.senses]
    has_synsets = any(sense.startswith("wn:") for sense in senses)
    if options.lexicon or (
        has_synsets if bundle.inventory.language != "en" else any("%" in s for s in senses)
    ):
        return
    if has_synsets:
        raise InputError(f"{name}: its senses are synsets, as in other languages. Give --language.")
    raise InputError(f"{name}: its senses are not WordNet's sense keys or synsets. Give --model.")


def _instances_to_score(gold: Gold, words: Sequence[str] | None) -> list[Instance]:
    """Return the instances of these words (None is all words) that have a gold sense.

    It is an error if there are none. Instances with no gold sense are counted in a warning.
    """
    selected = [instance for instance in gold if words is None or instance.word in words]
    instances = [instance for instance in selected if instance.senses]
    if not instances:
        which = "" if words is None else " of those words"
        raise InputError(f"{gold.name}: no instance{which} has a sense.")
    if len(instances) < len(selected):
        log.warning(
            "%d instances have no gold sense, and are not scored.", len(selected) - len(instances)
        )
    return instances


def _unlisted_senses_as_other(model: TrainedModel, instances: list[Instance]) -> list[Instance]:
    """Make `other` the gold sense of each instance whose sense the model does not list.

    `other` is the right answer there, for a target that has it. But if none of a word's instances
    has a listed sense, the gold data just names the senses differently, and is left as it is.
    """
    targets = {
        index: model.targets[occurrence.word].target
        for index, occurrence in locate_instances(instances, model.finder).items()
    }
    listed = {
        index
        for index, target in targets.items()
        if set(instances[index].senses) & (set(target.sense_names) - {OTHER})
    }
    with_matching_names = {targets[index] for index in listed}
    unlisted = {
        index
        for index, target in targets.items()
        if index not in listed and target in with_matching_names and target.other is not None
    }
    renamed = sorted({sense for index in unlisted for sense in instances[index].senses} - {OTHER})
    if renamed:
        log.warning(
            "The model does not list %s, so 'other' is right there.",
            ", ".join(map(repr, renamed[:8])),
        )
    return [
        replace(instance, senses=(OTHER,)) if index in unlisted else instance
        for index, instance in enumerate(instances)
    ]


def _predict(
    model: TrainedModel | None, instances: Sequence[Instance], options: TaggingOptions
) -> Predictions:
    """Return the sense that the model, or else the WordNet tagger, gives to each instance.

    An answer below the options' `min_confidence` becomes None.
    """
    if model:
        answers = model_answers(model, instances, options.engine, closed=options.closed)
    else:
        answers = wordnet_answers(instances, _bundle(options), options.grain)
    return [
        answer.sense if answer and answer.confidence >= options.min_confidence else None
        for answer in answers
    ]


def _model_diagnostics(
    model: TrainedModel, instances: Sequence[Instance], predictions: Predictions, induced: bool
) -> dict[str, Any]:
    """Return the parts of `evaluate`'s result that only a trained model has.

    They are the accuracy on the instances that no seed matches, which shows what training added to
    the seeds, and the words and senses on which the model and the gold data disagree. Senses that
    were `induced` are not expected to agree.
    """
    occurrences = locate_instances(instances, model.finder)
    if not occurrences:
        raise InputError(
            f"The gold data has none of the model's words ({', '.join(model.targets)[:200]}). "
            "Give the data that it was made for, or add a `word` column."
        )
    missing_words = sorted(
        {instance.word for index, instance in enumerate(instances) if index not in occurrences}
    )
    if missing_words:
        log.warning(
            "The model lacks %d of the gold's words (%s). They count as unanswered; "
            "--words scores only some.",
            len(missing_words),
            ", ".join(missing_words[:8]),
        )
    unused_senses = {} if induced else _senses_not_in_gold(model, instances, occurrences)
    right_without_seed = [
        is_right(instances[index], predictions[index])
        for index, seeds in matching_seeds(occurrences, model.targets, model.settings).items()
        if not seeds
    ]
    total = len(right_without_seed)
    return {
        "unseeded": {
            "total": total,
            "accuracy": sum(right_without_seed) / total if total else None,
        },
        "senses_not_in_gold": unused_senses,
        "words_not_in_model": missing_words,
    }


def _senses_not_in_gold(
    model: TrainedModel, instances: Sequence[Instance], occurrences: dict[int, Occurrence]
) -> dict[str, list[str]]:
    """Find each word's senses that the model lists and the gold data never uses, and warn of them.

    Such a sense may be named differently in the gold data, which makes a good model look bad.
    `occurrences` has the instances of the model's words, by their index in `instances`.
    """
    gold_senses: dict[str, set[str]] = {}
    for index, occurrence in occurrences.items():
        gold_senses.setdefault(occurrence.word, set()).update(instances[index].senses)
    unused_by_word = {}
    for word, used in gold_senses.items():
        listed = model.targets[word].target.sense_names
        unused = [sense for sense in listed if sense not in used and sense != OTHER]
        if unused:
            unused_by_word[word] = unused
            log.warning(
                "The gold never gives %r the sense %s, so every such answer is wrong. "
                "Its senses are %s.",
                word,
                " or ".join(map(repr, unused[:6])),
                ", ".join(map(repr, sorted(used)[:8])),
            )
    return unused_by_word


def _rival_predictions(
    source: Any, instances: Sequence[Instance], options: TaggingOptions
) -> Predictions:
    """Return the predictions of the system to compare with: a model, its folder or an answer file.

    Where the file gives an instance several senses, the one with the greatest weight is taken.
    """
    if isinstance(source, TrainedModel) or Path(source).is_dir():
        return _predict(TrainedModel.open(source), instances, options)
    return list(map(heaviest_tag, answers_for(instances, Path(source))))


def _write_answers(
    output: OutputFile, instances: Sequence[Instance], predictions: Predictions
) -> None:
    """Write the answered instances to a file that the official scorers can read."""
    answers = (
        ((instance.lexelt, instance.id), sense)
        for instance, sense in zip(instances, predictions, strict=True)
        if sense
    )
    output.write_text(format_answers(answers))


def data_digest(instances: Sequence[Instance]) -> str:
    """Return a short hash that identifies gold data in a score's signature.

    It covers each instance's id, its senses, and its text to 40 characters on each side.
    """
    return digest(
        [
            (
                instance.id,
                instance.text[max(instance.start - 40, 0) : instance.end + 40],
                instance.senses,
            )
            for instance in instances
        ]
    )


def _model_signature(model: TrainedModel | None, options: TaggingOptions) -> dict[str, Any]:
    """Return the parts of a score's signature that identify the model, or the WordNet tagger."""
    if not model:
        lexicon = (
            digest(_bundle(options).fingerprint) if options.language or options.lexicon else None
        )
        return {
            "model": "wordnet-3.0",
            "encoder": options.encoder,
            "language": options.language,
            "lexicon": lexicon,
        }
    settings = model.settings
    encoder = None
    if settings.encoder:
        encoder = f"{Path(settings.encoder).name}@{(settings.revision or '')[:8]}"
    return {
        "model": model.fingerprint,
        "seeds": digest([compiled.target for compiled in model.targets.values()]),
        "learner": settings.learner,
        "settings": digest(settings),
        "engine": options.engine if settings.encoder else "rules",
        "encoder": encoder,
    }
