"""Choose the occurrences that the encoder sees."""

from collections.abc import Sequence

import numpy as np

from wsd_boot.encoding import vectors
from wsd_boot.learners.prediction import Labels
from wsd_boot.text.occurrences import Occurrence


def shuffled(occurrences: Sequence[Occurrence]) -> Labels:
    """Each distinct context's last row, in an order that depends on the text alone."""
    rows = {vectors.passage_key(vectors.passage(o)): row for row, o in enumerate(occurrences)}
    return np.array([rows[key] for key in sorted(rows)], np.intp)


def choose(order: Labels, labels: Labels, trusted: np.ndarray, limit: int) -> Labels:
    """Up to `limit` rows: the first in order, and each sense's first labelled ones wherever they are.

    Since the order ignores the seeds, editing them changes little of the sample, and the rest of it
    is in the cache.
    """
    labels, trusted = labels[order], trusted[order]
    senses = np.unique(labels[labels >= 0])
    priority = np.where(trusted, 1, 2)
    for sense in senses:
        rows = np.flatnonzero(labels == sense)
        rows = rows[np.argsort(~trusted[rows], kind="stable")]
        priority[rows[: max(1, limit // (10 * len(senses)))]] = 0
    chosen = np.argsort(priority, kind="stable")[: max(limit, (priority == 0).sum())]
    return order[np.sort(chosen)]
