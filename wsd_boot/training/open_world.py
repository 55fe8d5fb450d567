"""Find the uses in the training text that no listed sense covers, and say what they are."""

import logging

import numpy as np
from scipy import sparse

from wsd_boot.encoding.vectors import Vectors, unit
from wsd_boot.learners.matrices import binary_matrix
from wsd_boot.learners.prediction import Labels, Matrix
from wsd_boot.model.shared import Shared
from wsd_boot.seeds.targets import Target, star
from wsd_boot.settings import Settings
from wsd_boot.training.collocations import distinctive_collocations
from wsd_boot.training.examples import Examples
from wsd_boot.training.profiling import profile, window_statistics

log = logging.getLogger(__name__)

NEIGHBOURS = 15
DENSITY_NEIGHBOURS = 8, 60
"""The least and the most neighbours over which the density of seeds is measured."""
NEIGHBOURS_SHARE = 1 / 15
"""In a small sample, neighbourhoods are no larger than this share of it."""
LEAST_DENSITY = 0.1
"""No seed nearby counts as this share of the usual density, since seeds miss whole topics."""
SUSPECT, SUSPECT_IF_EXPECTED = -2.0, 0.0
"""Below these log odds of fitting, an occurrence starts as `other`."""
APART = 0.7
"""The most that the cosine between the centres of two senses can be."""
FEWEST_SUSPECTS = 3
SUSPECT_WEIGHT = 0.5
LINES_SHOWN, SEEDS_SHOWN = 3, 4


def expects_other(target: Target) -> bool:
    """Whether the user has said that there are such uses, by listing one sense or describing `other`."""
    return len(target.senses) == 2 or target.listed() == target


def _nearest(meanings: Vectors, count: int) -> Matrix:
    """Marks each context's nearest ones, itself among them."""
    size, count = len(meanings), min(count, len(meanings))
    blocks = np.array_split(meanings, size // 1000 + 1)
    near = np.vstack(
        [np.argpartition(-block @ meanings.T, count - 1)[:, :count] for block in blocks]
    )
    return binary_matrix(np.repeat(np.arange(size), count), near.ravel(), (size, size))


def suspects(
    examples: Examples, rows: Labels, labels: Labels, encoded: Vectors, shared: Shared
) -> np.ndarray:
    """Marks the `rows` that are unlike every listed sense's labelled contexts, and far from them.

    Each is judged together with its neighbours, since one context alone may just be odd.
    """
    target, unlabelled = examples.compiled.target, labels < 0
    labels = np.where(labels == target.other, -1, labels)
    if not len(senses := np.unique(labels[labels >= 0])):
        return np.zeros(len(rows), bool)
    profiles = profile(examples, rows, labels, encoded, shared)
    meanings = shared.meanings(encoded, profiles.origin, profiles.scale).astype(np.float32)
    few = int(NEIGHBOURS_SHARE * len(rows))
    smoothed = unit(_nearest(meanings, min(NEIGHBOURS, few + 2)) @ meanings)
    odds = profiles.by_meaning(smoothed) @ shared.encoder_fit
    odds += profiles.shape_odds(examples.shapes.take(rows))
    graph = _nearest(meanings, int(np.clip(few, *DENSITY_NEIGHBOURS)))
    graph = graph + graph.T
    graph = sparse.diags_array(1 / graph.sum(axis=1)) @ graph
    seeded = (labels[:, None] == senses).astype(float)
    density = graph @ (graph @ seeded)
    usual = (density**2 * seeded).sum(axis=0) / (density * seeded).sum(axis=0)
    odds = odds[:, senses] + np.log(density / usual + LEAST_DENSITY)
    suspect = odds.max(axis=1) < (SUSPECT_IF_EXPECTED if expects_other(target) else SUSPECT)
    suspect &= unlabelled & (rows < examples.from_corpus)
    return suspect & (suspect.sum() >= FEWEST_SUSPECTS)


def sense_of_group(labels: Labels, other: int, encoded: Vectors, shared: Shared) -> int:
    """What a bootstrap called `other` is a use of its own, or else a topic of the sense that it is like."""
    meanings = shared.meanings(encoded, *window_statistics(encoded))
    centres = unit(np.eye(max(labels.max(), other) + 1)[labels].T @ meanings)
    cosines = centres @ centres[other]
    cosines[other] = APART
    return int(cosines.argmax())


def report_group(examples: Examples, members: np.ndarray, fate: str, settings: Settings) -> None:
    """Tell the user how large a group of uses is, what it is like, and what seeds would name it."""
    from_corpus = examples.copies > 0
    if not (count := examples.copies[members].sum()):
        return
    seeds = distinctive_collocations(
        examples, np.where(from_corpus, members, -1), settings, SEEDS_SHOWN
    )[1]
    rows, total = np.flatnonzero(members & from_corpus), examples.copies.sum()
    # A typical line is one whose features the group has more often than the rest.
    contrast = examples.X.T @ (members / members.sum() - ~members / max((~members).sum(), 1))
    order = np.argsort(-(examples.X[rows] @ contrast), kind="stable")
    rows = rows[order[: len(rows) // 2 + LINES_SHOWN]]
    message = [
        f"Target {examples.word!r}: {count:,} of {total:,} occurrences ({count / total:.0%}) "
        f"{fate}, such as",
        *(
            f"    {star(*examples.occurrences[row].line(45))}"
            for row in rows[:: max(len(rows) // LINES_SHOWN, 1)][:LINES_SHOWN]
        ),
    ]
    if seeds:
        message.append(f"  To give these a sense, try the seeds {', '.join(map(repr, seeds))}.")
    log.warning("%s", "\n".join(message))
