"""Score induced senses, which have no names, by how well their clusters match the gold senses."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from wsd_boot.evaluation.significance import Floats

CLUSTER_METRICS = ("v_measure", "paired_f", "b_cubed", "adjusted_rand")
"""The measures of a clustering, each of which is 1 for a perfect one."""
ONE_CLUSTER = "one cluster"
CLUSTER_EACH = "one cluster for each instance"
"""The names of two trivial clusterings. Each of them does well on some of the measures."""


def cluster_scores(
    words: Sequence[Hashable], senses: Sequence[str], clusters: Sequence[str | None]
) -> dict[str, Floats]:
    """Return each of `CLUSTER_METRICS` for each word, in the order in which the words first come.

    Args:
        words: Each instance's word.
        senses: Its gold sense.
        clusters: Its induced sense. An instance that has None is a cluster by itself.
    """
    rows_by_word = defaultdict(list)
    for row, word in enumerate(words):
        rows_by_word[word].append(row)
    # No tag has a space, so the name of an unanswered instance's cluster is its own.
    named = np.array([cluster or f" {row}" for row, cluster in enumerate(clusters)])
    gold = np.array(senses)
    scores = np.array([_word_scores(gold[rows], named[rows]) for rows in rows_by_word.values()])
    return dict(zip(CLUSTER_METRICS, scores.T, strict=True))


def _word_scores(senses: np.ndarray, clusters: np.ndarray) -> list[float]:
    """Return the `CLUSTER_METRICS` of one word's instances."""
    from sklearn import metrics

    _, senses = np.unique(senses, return_inverse=True)
    _, clusters = np.unique(clusters, return_inverse=True)
    (_, only_clustered), (only_gold, both) = metrics.pair_confusion_matrix(senses, clusters)
    pair_count = 2 * both + only_clustered + only_gold
    # For B-cubed, each instance counts those that share both its sense and its cluster.
    _, cells, sizes = np.unique(
        senses * len(senses) + clusters, return_inverse=True, return_counts=True
    )
    precision = np.mean(sizes[cells] / np.bincount(clusters)[clusters])
    recall = np.mean(sizes[cells] / np.bincount(senses)[senses])
    with warnings.catch_warnings(action="ignore"):  # It doubts labels that are nearly all distinct.
        v_measure = metrics.v_measure_score(senses, clusters)
        adjusted_rand = metrics.adjusted_rand_score(senses, clusters)
    paired_f = 2 * both / pair_count if pair_count else 1
    return [v_measure, paired_f, 2 * precision * recall / (precision + recall), adjusted_rand]


def induction_report(
    words: Sequence[Hashable], senses: Sequence[str], clusters: Sequence[str | None]
) -> dict[str, dict[str, float]]:
    """Return the means over words of `cluster_scores`, for the "system" and the trivial clusterings."""
    clusterings: dict[str, Sequence[str | None]] = {
        "system": clusters,
        ONE_CLUSTER: ["all"] * len(words),
        CLUSTER_EACH: [None] * len(words),
    }
    return {
        name: {
            metric: float(values.mean())
            for metric, values in cluster_scores(words, senses, each).items()
        }
        for name, each in clusterings.items()
    }
