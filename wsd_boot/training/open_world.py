"""Find the uses in the training text that no listed sense covers, and say what they are."""

import logging

import numpy as np
from scipy import sparse

from wsd_boot.encoding.vectors import Vectors
from wsd_boot.learners.matrices import binary_matrix
from wsd_boot.learners.prediction import Floats, Labels, Matrix
from wsd_boot.model.shared import Shared, unit
from wsd_boot.seeds.targets import OTHER, star
from wsd_boot.settings import Settings
from wsd_boot.training.collocations import distinctive_collocations
from wsd_boot.training.examples import Examples
from wsd_boot.training.profiling import profile

log = logging.getLogger(__name__)

NEIGHBOURS = 15
DENSITY_NEIGHBOURS = 8, 60
"""The least and the most neighbours over which the density of seeds is measured."""
NEIGHBOURS_SHARE = 1 / 15
"""In a small sample, neighbourhoods are no larger than this share of it."""
LEAST_DENSITY = 0.1
"""No seed nearby counts as this share of the usual density, since seeds miss whole topics."""
SUSPECT, SUSPECT_IF_EXPECTED = -2.0, 0.0
"""Below these log odds of fitting, an occurrence starts as `other`. The second is for a user who
lists one sense or describes `other`, and so has said that there are such uses."""
FEWEST_SUSPECTS = 3
SUSPECT_WEIGHT = 0.5
LINES_SHOWN, SEEDS_SHOWN = 3, 4


def _nearest(meanings: Floats, count: int) -> Matrix:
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
    odds = profiles.odds_of_fit(
        profiles.by_meaning(smoothed), shared.encoder_fit, examples.shapes.take(rows)
    )
    graph = _nearest(meanings, int(np.clip(few, *DENSITY_NEIGHBOURS)))
    graph = graph + graph.T
    graph = sparse.diags_array(1 / graph.sum(axis=1)) @ graph
    seeded = (labels[:, None] == senses).astype(float)
    density = graph @ (graph @ seeded)
    usual = (density**2 * seeded).sum(axis=0) / (density * seeded).sum(axis=0)
    odds = odds[:, senses] + np.log(density / usual + LEAST_DENSITY)
    expected = len(target.senses) == 2 or target.listed() == target
    suspect = odds.max(axis=1) < (SUSPECT_IF_EXPECTED if expected else SUSPECT)
    suspect &= unlabelled & (rows < examples.from_corpus)
    return suspect & (suspect.sum() >= FEWEST_SUSPECTS)


def report_other(
    examples: Examples, labels: Labels, confidences: Floats, settings: Settings
) -> None:
    """Tell the user how much went to `other`, what it is like, and what would name it."""
    is_other = (labels == examples.compiled.target.other) & (examples.copies > 0)
    if not (count := examples.copies[is_other].sum()):
        return
    surest = np.flatnonzero(is_other)[np.argsort(-confidences[is_other], kind="stable")]
    surest = surest[: max(len(surest) // 2, LINES_SHOWN)]
    typical = surest[:: max(len(surest) // LINES_SHOWN, 1)][:LINES_SHOWN]
    groups = np.where(examples.copies > 0, is_other, -1)
    seeds = distinctive_collocations(examples, groups, settings, SEEDS_SHOWN)[1]
    total = examples.copies.sum()
    message = [
        f"Target {examples.word!r}: {count:,} of {total:,} occurrences ({count / total:.0%}) "
        f"went to {OTHER!r}, such as",
        *(f"    {star(*examples.occurrences[row].line(45))}" for row in typical),
    ]
    if seeds:
        message.append(
            f"  If that is a sense you want, try the seeds {', '.join(map(repr, seeds))}."
        )
    log.warning("%s", "\n".join(message))
