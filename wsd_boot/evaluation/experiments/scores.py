"""Score the outcomes of an experiment's systems, with intervals and tests against a baseline."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from wsd_boot.evaluation import baselines
from wsd_boot.evaluation.baselines import Outcome, Trial
from wsd_boot.evaluation.induction import CLUSTER_METRICS, cluster_scores
from wsd_boot.evaluation.key_scorer import RATES, WeightedTags, tag_credit
from wsd_boot.evaluation.metrics import compute_metrics, is_right
from wsd_boot.evaluation.significance import InstanceScores, WordScores, holm
from wsd_boot.gold.instances import Instance
from wsd_boot.gold.keys import SenseMap
from wsd_boot.learners.prediction import Floats

POS_METRICS = {"f1_noun": "n", "f1_verb": "v", "f1_adjective": "a", "f1_adverb": "r"}
"""The metrics that are F1 on one part of speech, each with WordNet's letter for it."""
FAR_BELOW = 0.05
"""A word counts in `words_below` if its accuracy is this far below the most frequent sense's."""
CONFIDENCE_BINS = (0, 0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.01)
"""The edges of the reliability plot's bins. The last is above 1, so that its bin includes 1."""
MOST_WORDS_LISTED = 20
"""The results give each word's accuracy only for a data set with at most this many words."""


class Scored(NamedTuple):
    """One system's scores on one data set."""

    scores: dict[str, Any]
    """What results.json holds for it."""
    parts: dict[str, InstanceScores | WordScores]
    """For each of the table's metrics that can be tested, the parts that its score is made of."""


def score_outcome(
    trial: Trial, outcome: Outcome, metrics: Sequence[str], sensemap: SenseMap
) -> Scored:
    """Score one system's outcome by the usual metrics, and by any special ones in `metrics`."""
    instances = trial.test.instances
    scores = compute_metrics(instances, outcome.predictions)
    by_word = scores.pop("words")
    parts = _parts(trial, outcome, metrics, sensemap)
    parts["macro_f1"] = WordScores(np.array([word["macro_f1"] for word in by_word.values()]))
    scores |= {metric: part.value for metric, part in parts.items()} | outcome.extra
    if outcome.weighted:
        scores["f1_interval"] = parts["f1"].interval()
    if len(by_word) <= MOST_WORDS_LISTED:
        scores["accuracy_by_word"] = {
            word: round(word_scores["recall"], 4) for word, word_scores in by_word.items()
        }
    if "words_below" in metrics:
        majority = compute_metrics(instances, baselines.most_frequent(trial).predictions)["words"]
        scores["words_below"] = sum(
            word_scores["recall"] < majority[word]["recall"] - FAR_BELOW
            for word, word_scores in by_word.items()
        )
    if outcome.confidences:
        scores |= _confidence_scores(instances, outcome, metrics)

    if len(by_word) == 1:  # One word's accuracy is its recall, and its other means cannot vary.
        parts = {name: part for name, part in parts.items() if isinstance(part, InstanceScores)}
        parts["mean_accuracy"] = parts["recall"]
    tested = {name: parts[name] for name in metrics if name in parts and name not in outcome.extra}
    scores["intervals"] = {metric: part.interval() for metric, part in tested.items()}
    return Scored(scores, tested)


def _parts(
    trial: Trial, outcome: Outcome, metrics: Sequence[str], sensemap: SenseMap
) -> dict[str, InstanceScores | WordScores]:
    """Return the parts of the rates and of the mean accuracy, and of other `metrics` that have any."""
    instances = trial.test.instances
    answers = outcome.weighted or [[(sense, 1.0)] if sense else [] for sense in outcome.predictions]
    attempted = np.array([sum(weight for _, weight in tags) for tags in answers], float)
    credits = _credits(instances, answers, is_right)
    words = [instance.word for instance in instances]
    _, word_numbers = np.unique(words, return_inverse=True)
    parts: dict[str, Any] = {rate: InstanceScores.of(rate, credits, attempted) for rate in RATES}
    parts["mean_accuracy"] = WordScores(
        np.bincount(word_numbers, credits) / np.bincount(word_numbers)
    )

    subsets = {
        metric: np.array([instance.pos == POS_METRICS[metric] for instance in instances])
        for metric in POS_METRICS.keys() & metrics
    }
    if "f1_not_first" in metrics:
        first_senses = baselines.first_sense(trial).predictions
        subsets["f1_not_first"] = ~np.array(list(map(is_right, instances, first_senses)))
    for metric, rows in sorted(subsets.items()):
        if rows.any():
            parts[metric] = InstanceScores.of("f1", credits[rows], attempted[rows])
    if "coarse_f1" in metrics:
        coarse = _credits(instances, answers, partial(_coarse_credit, sensemap))
        parts["coarse_f1"] = InstanceScores.of("f1", coarse, attempted)
    if set(CLUSTER_METRICS) & set(metrics):
        senses = [instance.senses[0] for instance in instances]
        by_metric = cluster_scores(words, senses, outcome.predictions)
        parts |= {metric: WordScores(values) for metric, values in by_metric.items()}
    return parts


def _credits(
    instances: Sequence[Instance],
    answers: Sequence[WeightedTags],
    credit: Callable[[Instance, str], float],
) -> Floats:
    """Return what each instance earns: the weighted credit of its answer's tags, up to 1."""
    earned = [
        sum(weight * credit(instance, tag) for tag, weight in tags)
        for instance, tags in zip(instances, answers, strict=True)
    ]
    return np.minimum(earned, 1.0)


def _coarse_credit(sensemap: SenseMap, instance: Instance, tag: str) -> float:
    """Return 1 if a tag has the same top-level sense as one of the instance's gold senses."""
    return tag_credit(tag, instance.senses, sensemap, "coarse")


def add_p_values(systems: Mapping[str, Scored], baseline: str) -> None:
    """Test each system against the baseline, and add `p_values` by metric to its scores.

    The p-values of each metric are corrected for the number of systems that were tested on it.
    """
    if baseline not in systems:
        return
    for metric, theirs in systems[baseline].parts.items():
        rivals = [
            each for name, each in systems.items() if name != baseline and metric in each.parts
        ]
        p_values = [each.parts[metric].p_value(theirs) for each in rivals]  # type: ignore[arg-type]
        for each, corrected in zip(rivals, holm(p_values), strict=True):
            each.scores.setdefault("p_values", {})[metric] = corrected


def _confidence_scores(
    instances: Sequence[Instance], outcome: Outcome, metrics: Sequence[str]
) -> dict[str, Any]:
    """Measure how well a system's confidence agrees with its accuracy (its calibration).

    Returns:
        `reliability`, the mean confidence and accuracy in each bin of confidence; and
        `right_at_0.9`, the accuracy of the answers with a confidence of 0.9 or more. If `metrics`
        names them, also `share_at_0.9`, the share of such answers; and `confidence_gap`, the
        distance between a word's mean confidence and its accuracy, as a mean over words.
    """
    correct = np.array(list(map(is_right, instances, outcome.predictions)))
    confidences = np.array(outcome.confidences)
    scores: dict[str, Any] = {}
    if "confidence_gap" in metrics:
        words = [instance.word for instance in instances]
        word_of_row = np.array(words)
        excess = confidences - correct
        scores["confidence_gap"] = fmean(
            abs(excess[word_of_row == word].mean()) for word in sorted(set(words))
        )
    if "share_at_0.9" in metrics:
        scores["share_at_0.9"] = float((confidences >= 0.9).mean())
    has_confidence = ~np.isnan(confidences)
    correct = correct[has_confidence]
    confidences = confidences[has_confidence]
    bins = np.digitize(confidences, CONFIDENCE_BINS)
    scores["reliability"] = [
        {
            "confidence": float(confidences[bins == number].mean()),
            "right": float(correct[bins == number].mean()),
            "answers": int((bins == number).sum()),
        }
        for number in np.unique(bins)
    ]
    is_confident = confidences >= 0.9
    scores["right_at_0.9"] = float(correct[is_confident].mean()) if is_confident.any() else None
    return scores
