"""The WordNet tagger as a system of an experiment."""

from collections.abc import Sequence
from math import nan
from statistics import fmean

from wsd_boot.errors import InputError, did_you_mean
from wsd_boot.evaluation import baselines
from wsd_boot.evaluation.metrics import Predictions, is_right
from wsd_boot.evaluation.predicting import wordnet_answers
from wsd_boot.evaluation.trials import Outcome, Trial
from wsd_boot.gold.instances import Instance
from wsd_boot.records import Record
from wsd_boot.settings import Grain, Tagging
from wsd_boot.tagging.tagger import Tagger
from wsd_boot.wordnet.bundle import get_bundle
from wsd_boot.wordnet.inventory import form_of

MISSED = "(missed)"
CAUSES = ("longer", "shorter", "untagged", "pos", "lemma", "sense")


def _outcome(
    trial: Trial, grain: Grain, predictions: Predictions, confidences: list[float]
) -> Outcome:
    """At the coarse grain, an answer in a gold sense's group counts as that sense."""
    bundle, coarse = get_bundle(), Tagging(grain=grain).grain == "coarse"
    group = bundle.coarse_key if coarse else str
    credited = [
        key and next((right for right in instance.senses if group(right) == group(key)), key)
        for instance, key in zip(trial.test, predictions, strict=True)
    ]
    candidates = (bundle.inventory.of_lemma(i.word, i.pos) for i in trial.test)
    sizes = (len(set(map(bundle.head, senses)) if coarse else senses) for senses in candidates)
    return Outcome(credited, confidences, {"senses": fmean(sizes)})


def first_sense(trial: Trial, grain: Grain = "fine") -> Outcome:
    return _outcome(trial, grain, baselines.first_sense(trial).predictions, [])


def given_targets(trial: Trial, grain: Grain = "fine") -> Outcome:
    """With the gold spans, lemmas and parts of speech, as the literature does."""
    if (key := f"given {grain}") not in trial.memo:
        trial.memo[key] = wordnet_answers(trial.test.instances, grain)
    answers = trial.memo[key]
    return _outcome(
        trial,
        grain,
        [a and a.sense for a in answers],
        [a.confidence if a else nan for a in answers],
    )


def _overlapping(trial: Trial, grain: Grain) -> list[list[Record]]:
    """For each gold target, the records from raw text that it shares a character with."""
    if (key := f"raw {grain}") not in trial.memo:
        texts = list(dict.fromkeys(instance.text for instance in trial.test))
        records = dict(zip(texts, Tagger(grain=grain)(texts), strict=True))
        trial.memo[key] = [
            [r for r in records[i.text] if r["start"] < i.end and r["end"] > i.start]
            for i in trial.test
        ]
    return trial.memo[key]


def _exact(instance: Instance, records: Sequence[Record]) -> Record | None:
    return next((r for r in records if (r.start, r.end) == (instance.start, instance.end)), None)


def raw_text(trial: Trial, grain: Grain = "fine") -> Outcome:
    """From the text alone. A target whose exact span is not found counts as a wrong answer."""
    found = list(map(_exact, trial.test, _overlapping(trial, grain)))
    keys = [record.sense if record else MISSED for record in found]
    return _outcome(trial, grain, keys, [record.confidence if record else nan for record in found])


def _cause(instance: Instance, records: Sequence[Record]) -> str:
    if not records:
        return "untagged"
    if not (record := _exact(instance, records)):
        return "longer" if len(records[0].text) > instance.end - instance.start else "shorter"
    if record.pos != instance.pos:
        return "pos"
    return "lemma" if form_of(record.sense) != form_of(instance.word) else "sense"


def raw_loss(trial: Trial, cause: str) -> Outcome:
    """The share of targets that are right when they are given, and wrong from raw text for this cause."""
    if cause not in CAUSES:
        raise InputError(f"Unknown cause {cause!r}. {did_you_mean(cause, CAUSES)}")
    raw = raw_text(trial).predictions
    rows = zip(
        trial.test, given_targets(trial).predictions, raw, _overlapping(trial, "fine"), strict=True
    )
    lost = (
        is_right(instance, given)
        and not is_right(instance, found)
        and _cause(instance, records) == cause
        for instance, given, found, records in rows
    )
    return Outcome(raw, extra={"score": fmean(lost), "f1": None})
