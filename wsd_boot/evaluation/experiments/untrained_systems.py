"""Run the systems of an experiment that need no training text.

They are the WordNet tagger, and two systems that have only the senses' definitions and see one
sentence at a time.
"""

import time
from collections.abc import Callable, Sequence
from math import nan
from statistics import fmean

from wsd_boot.encoding.torch_extra import has_torch_extra, quiet_transformers
from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.evaluation import baselines
from wsd_boot.evaluation.baselines import Inapplicable, Outcome, Trial
from wsd_boot.evaluation.metrics import Predictions, is_right
from wsd_boot.evaluation.predictions import model_answers, wordnet_answers
from wsd_boot.gold.instances import Instance
from wsd_boot.model.model import TrainedModel
from wsd_boot.records import Record
from wsd_boot.seeds.targets import Seeds
from wsd_boot.settings import Grain, TaggingOptions
from wsd_boot.tagging.tagger import Tagger
from wsd_boot.wordnet.bundle import Bundle
from wsd_boot.wordnet.inventory import form_of
from wsd_boot.wordnet.lexicon_bundle import bundle_for, synset_counts
from wsd_boot.wordnet.open_wordnets import NoWordNet

MISSED = "(missed)"
"""The prediction for an instance that was not found in raw text. It counts as a wrong answer."""
CAUSES = ("longer", "shorter", "untagged", "pos", "lemma", "sense")
"""The reasons for a wrong answer from raw text. `_cause_of_error` describes them."""
ZERO_SHOT_MODEL = "facebook/bart-large-mnli"
"""The Hugging Face model that `zero_shot` runs."""


def wordnet_first_sense(trial: Trial, grain: Grain = "fine") -> Outcome:
    """Predict WordNet's first sense of each instance, to be scored at the given grain."""
    return _outcome_at_grain(trial, grain, baselines.first_sense(trial).predictions, [])


def commonest_synset(trial: Trial) -> Outcome:
    """Predict, of each instance's candidates, the one whose synset SemCor has most often."""
    inventory, counts = _bundle(trial).inventory, synset_counts()
    predictions = []
    for instance in trial.test:
        candidates = inventory.of_lemma(instance.word, instance.pos)
        best = max(candidates, key=lambda sense: counts[sense.synset], default=None)
        predictions.append(best.key if best else None)
    return Outcome(predictions)


def best_candidate(trial: Trial) -> Outcome:
    """Predict the gold sense wherever it is a candidate, which shows the most that a tagger can get."""
    inventory = _bundle(trial).inventory
    predictions = []
    for instance in trial.test:
        keys = [sense.key for sense in inventory.of_lemma(instance.word, instance.pos)]
        predictions.append(max(keys, key=instance.senses.__contains__, default=None))
    return Outcome(predictions)


def _bundle(trial: Trial, encoder: str | None = None) -> Bundle:
    """Return the bundle for the trial's language, or raise `Inapplicable` if it has no wordnet."""
    try:
        return bundle_for(trial.settings.language, encoder=encoder)
    except NoWordNet as error:
        raise Inapplicable(str(error)) from error


def wordnet_given_targets(
    trial: Trial, grain: Grain = "fine", encoder: str | None = None
) -> Outcome:
    """Predict with the WordNet tagger, given each instance's gold span, lemma and part of speech.

    Published results are measured in this way.
    """
    key = f"given {grain} {encoder}"
    if key not in trial.memo:
        trial.memo[key] = wordnet_answers(trial.test.instances, _bundle(trial, encoder), grain)
    answers = trial.memo[key]
    predictions = [answer.sense if answer else None for answer in answers]
    confidences = [answer.confidence if answer else nan for answer in answers]
    return _outcome_at_grain(trial, grain, predictions, confidences)


def wordnet_raw_text(trial: Trial, grain: Grain = "fine", encoder: str | None = None) -> Outcome:
    """Predict with the WordNet tagger from the text alone, as a user would run it.

    An instance counts as wrong if the tagger does not find its exact span.
    """
    records = list(
        map(_record_with_same_span, trial.test, _overlapping_records(trial, grain, encoder))
    )
    predictions = [record.sense if record else MISSED for record in records]
    confidences = [record.confidence if record else nan for record in records]
    return _outcome_at_grain(trial, grain, predictions, confidences)


def wordnet_raw_loss(trial: Trial, cause: str) -> Outcome:
    """Measure how much accuracy the WordNet tagger loses on raw text for one of the `CAUSES`.

    The outcome's `score` is the share of instances that are right when their span, lemma and part
    of speech are given, but wrong from raw text for this cause.
    """
    if cause not in CAUSES:
        raise InputError(f"Unknown cause {cause!r}. {did_you_mean(cause, CAUSES)}")
    from_raw_text = wordnet_raw_text(trial).predictions
    when_given = wordnet_given_targets(trial).predictions
    overlapping = _overlapping_records(trial, "fine", None)
    is_lost = (
        is_right(instance, given_sense)
        and not is_right(instance, raw_sense)
        and _cause_of_error(instance, records) == cause
        for instance, given_sense, raw_sense, records in zip(
            trial.test, when_given, from_raw_text, overlapping, strict=True
        )
    )
    return Outcome(from_raw_text, extra={"score": fmean(is_lost), "f1": None})


def _outcome_at_grain(
    trial: Trial, grain: Grain, predictions: Predictions, confidences: list[float]
) -> Outcome:
    """Make an outcome of predicted WordNet sense keys, so that they are scored at this grain.

    At the coarse grain, a prediction in the same group as a gold sense is replaced by that sense.
    The extra result `senses` is the mean number of senses, or groups, that there are to choose from.
    """
    bundle = _bundle(trial)
    is_coarse = TaggingOptions(grain=grain).grain == "coarse"  # This also checks the value.
    group_of = bundle.coarse_key if is_coarse else str
    credited = []
    choice_counts = []
    for instance, key in zip(trial.test, predictions, strict=True):
        if key:
            same_group = [gold for gold in instance.senses if group_of(gold) == group_of(key)]
            key = same_group[0] if same_group else key
        credited.append(key)
        senses = bundle.inventory.of_lemma(instance.word, instance.pos)
        choice_counts.append(len(set(map(bundle.head, senses))) if is_coarse else len(senses))
    return Outcome(credited, confidences, {"senses": fmean(choice_counts)})


def _overlapping_records(trial: Trial, grain: Grain, encoder: str | None) -> list[list[Record]]:
    """Tag the raw test text, and return for each instance the records that overlap its span."""
    key = f"raw {grain} {encoder}"
    if key not in trial.memo:
        _bundle(trial)  # The system is skipped if there is none.
        texts = list(dict.fromkeys(instance.text for instance in trial.test))
        records_of = dict(
            zip(
                texts,
                Tagger(grain=grain, encoder=encoder, language=trial.settings.language)(texts),
                strict=True,
            )
        )
        trial.memo[key] = [
            [
                record
                for record in records_of[instance.text]
                if record["start"] < instance.end and record["end"] > instance.start
            ]
            for instance in trial.test
        ]
    return trial.memo[key]


def _record_with_same_span(instance: Instance, records: Sequence[Record]) -> Record | None:
    """Return the record that starts and ends exactly where the instance does, or None."""
    for record in records:
        if (record.start, record.end) == (instance.start, instance.end):
            return record
    return None


def _cause_of_error(instance: Instance, records: Sequence[Record]) -> str:
    """Say why tagging raw text got an instance wrong, given the records that overlap it.

    Returns:
        "untagged" if there is no record; "longer" or "shorter" if the tagger chose another span;
        "pos" or "lemma" if it chose another part of speech or lemma; and otherwise "sense".
    """
    if not records:
        return "untagged"
    record = _record_with_same_span(instance, records)
    if not record:
        return "longer" if len(records[0].text) > instance.end - instance.start else "shorter"
    if record.pos != instance.pos:
        return "pos"
    return "lemma" if form_of(record.sense) != form_of(instance.word) else "sense"


def glossary(
    trial: Trial, closed: bool = True, timed: bool = False, encoder: str | None = None
) -> Outcome:
    """Predict from the senses' definitions alone, as `wsd-boot tag --glossary` does.

    Args:
        trial: The data set, which must have definitions.
        closed: Always choose a listed sense, never `other`.
        timed: Report the instances answered each second, and so use no cached vectors.
        encoder: "small" for the small encoder.
    """
    definitions = _require_definitions(trial)
    model = TrainedModel.from_glossary(
        definitions, trial.settings.language, held_out=True, encoder=encoder
    )
    confidences: list[float] = []

    def predict(instances: list[Instance]) -> Predictions:
        """Return the model's senses, and leave their confidences in `confidences`."""
        answers = model_answers(model, instances, cached=not timed, closed=closed)
        confidences[:] = [answer.confidence if answer else 0 for answer in answers]
        return [answer.sense if answer else None for answer in answers]

    predictions, per_second = _predict_timed(trial.test.instances, predict)
    return Outcome(predictions, confidences, {"per_second": per_second} if timed else {})


def zero_shot(trial: Trial) -> Outcome:
    """Predict with Hugging Face's zero-shot classification pipeline, as a peer of `glossary`.

    The pipeline's candidate labels are the definitions of the word's senses.
    """
    targets = _require_definitions(trial).targets
    if not has_torch_extra():
        raise Inapplicable('it needs torch and transformers: pip install ".[torch]"')
    with quiet_transformers("it is their pipeline") as transformers:
        classify = transformers.pipeline("zero-shot-classification", ZERO_SHOT_MODEL)

    def predict(instances: list[Instance]) -> Predictions:
        """Return the sense whose definition the pipeline ranks first for each sentence."""
        predictions = []
        for instance in instances:
            name_of = {sense.definition: sense.name for sense in targets[instance.word].senses}
            template = f'The word "{instance.word}" here means {{}}.'
            ranked = classify(instance.row()["text"], list(name_of), hypothesis_template=template)
            predictions.append(name_of[ranked["labels"][0]])
        return predictions

    predictions, per_second = _predict_timed(trial.test.instances, predict)
    return Outcome(predictions, extra={"per_second": per_second})


def _require_definitions(trial: Trial) -> Seeds:
    """Return the trial's sense definitions, or raise `Inapplicable` if it has none."""
    if not trial.definitions:
        raise Inapplicable("it needs definitions")
    return trial.definitions


def _predict_timed(
    instances: list[Instance], predict: Callable[[list[Instance]], Predictions]
) -> tuple[Predictions, float]:
    """Return the predictions for the instances, and how many were made each second.

    One instance is predicted before the clock starts, so that loading the model is not timed.
    """
    predict(instances[:1])
    start = time.perf_counter()
    predictions = predict(instances)
    return predictions, len(instances) / (time.perf_counter() - start)
