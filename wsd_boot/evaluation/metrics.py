"""Compute precision, recall, and F1 from a system's predictions on gold data."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from wsd_boot.evaluation.key_scorer import rates
from wsd_boot.evaluation.significance import Floats, InstanceScores
from wsd_boot.gold.instances import Instance

Predictions = Sequence[str | None]
"""The sense that a system gave to each gold instance, or None where it gave no answer."""
UNANSWERED = "(none)"
"""The column of a confusion matrix that counts the instances with no answer."""


def compute_metrics(instances: Sequence[Instance], predictions: Predictions) -> dict[str, Any]:
    """Score the predictions against the gold senses, overall and for each word.

    Returns:
        `precision`, `recall`, `f1`, `coverage` and `f1_interval`, where every instance counts
        equally; `mean_accuracy` and `macro_f1`, where every word counts equally; `total`, the
        number of instances; and `words`, each word's own scores.
    """
    by_word = defaultdict(list)
    for instance, sense in zip(instances, predictions, strict=True):
        by_word[instance.word].append((instance, sense))
    words = {word: _word_metrics(pairs) for word, pairs in sorted(by_word.items())}
    credits, attempts = credits_of(instances, predictions)
    return {
        **rates(int(credits.sum()), int(attempts.sum()), len(instances)),
        "f1_interval": InstanceScores.of("f1", credits, attempts).interval(),
        "mean_accuracy": fmean(word["recall"] for word in words.values()),
        "macro_f1": fmean(word["macro_f1"] for word in words.values()),
        "total": len(instances),
        "words": words,
    }


def is_right(instance: Instance, sense: str | None) -> bool:
    """Return whether the sense is one of the instance's gold senses.

    "%5" and "%3" count as equal. WordNet's sense keys mark an adjective satellite with "%5", but
    some corpora write "%3", the mark of an ordinary adjective.
    """
    if sense is None:
        return False
    return sense.replace("%5", "%3") in (gold.replace("%5", "%3") for gold in instance.senses)


def _word_metrics(pairs: list[tuple[Instance, str | None]]) -> dict[str, Any]:
    """Score one word's (instance, predicted sense) pairs, overall and for each gold sense.

    The result includes the confusion matrix, as {gold sense: {predicted sense: count}}.
    """
    confusion: dict[str, Counter[str]] = defaultdict(Counter)
    for instance, sense in pairs:
        # Of several gold senses, the one that was answered counts; otherwise the first.
        gold_sense = sense if sense and is_right(instance, sense) else instance.senses[0]
        confusion[gold_sense][sense or UNANSWERED] += 1
    answered = Counter(sense for _, sense in pairs if sense is not None)
    by_sense = {
        sense: {**rates(row[sense], answered[sense], row.total()), "total": row.total()}
        for sense, row in sorted(confusion.items())
    }
    for scores in by_sense.values():
        del scores["coverage"]  # It has no meaning for a single sense.
    correct = sum(row[sense] for sense, row in confusion.items())
    return {
        **rates(correct, answered.total(), len(pairs)),
        "macro_f1": fmean(scores["f1"] for scores in by_sense.values()),
        "total": len(pairs),
        "senses": by_sense,
        "confusion": {sense: dict(row) for sense, row in sorted(confusion.items())},
    }


def credits_of(instances: Sequence[Instance], predictions: Predictions) -> tuple[Floats, Floats]:
    """Return two arrays with an item for each instance: 1 if it is right, and 1 if it is answered."""
    credits = np.array(list(map(is_right, instances, predictions)), float)
    return credits, np.array([sense is not None for sense in predictions], float)


def as_groups(predictions: Predictions, group_of: Callable[[str], str]) -> Predictions:
    """Replace each predicted sense by the name of its group, for scoring at a coarser grain.

    Example:
        >>> as_groups(["bank.1a", None, "bank.1b"], lambda sense: sense[:-1])
        ['bank.1', None, 'bank.1']
    """
    return [group_of(sense) if sense else sense for sense in predictions]
