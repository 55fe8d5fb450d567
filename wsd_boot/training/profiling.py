"""Work out each sense's `Profiles` from the contexts that were given to it."""

import numpy as np

from wsd_boot.encoding.static import frequencies
from wsd_boot.encoding.vectors import Vectors, unit
from wsd_boot.learners.matrices import binary_matrix
from wsd_boot.learners.prediction import Floats, Labels, Matrix
from wsd_boot.model.profiles import PARTS_OF_SPEECH, Profiles, measures
from wsd_boot.model.shared import Shared
from wsd_boot.text.contexts import Case
from wsd_boot.training.examples import Examples

BACKGROUND_WORDS = 2000
"""A sense's word counts are smoothed with this many words of text at large."""
OUTLIERS = 0.02
"""At most this share of a sense's own contexts may be taken not to fit it."""
SHAPE_SMOOTHING = 2
ANY_SHAPE = 0.04
"""However a sense was written in training, this share of its uses may be written in any way."""


def _members(labels: Labels, senses: int) -> Floats:
    return np.eye(senses + 1, senses)[labels]


def _shape_odds(values: Labels, kinds: int, members: Floats) -> Floats:
    """Against all the kinds being equally likely. Kind 0, which is "not known", says nothing."""
    counts, even = (
        (binary_matrix(np.arange(len(values)), values, (len(values), kinds)).T @ members)[1:],
        1 / (kinds - 1),
    )
    shares = (counts + SHAPE_SMOOTHING * even) / (counts.sum(axis=0) + SHAPE_SMOOTHING)
    return np.pad(np.log((1 - ANY_SHAPE) * shares / even + ANY_SHAPE), ((1, 0), (0, 0)))


def window_statistics(vectors: Vectors) -> tuple[Floats, Floats]:
    """The mean of the words round a target, and factors that tame the dimensions that vary most."""
    windows = np.hsplit(vectors, 2)[1]
    spread = windows.std(axis=0) + 1e-6
    return windows.mean(axis=0), 1 / np.maximum(spread / np.median(spread), 1)


def _wording(
    examples: Examples, X: Matrix, labels: Labels, senses: int, shared: Shared, kept: np.ndarray
) -> tuple[Floats, Floats]:
    """Naive Bayes for each sense against Zipf's law: `lemma_odds` and `unseen_odds`."""
    # A lemma that the table lacks is taken to be as rare as its last.
    expected = frequencies(len(shared.lemmas))[shared.rows(f.first for f in examples.features)]
    expected = BACKGROUND_WORDS * expected[:, None]
    counts = (X.T @ _members(labels, senses)) * examples.is_lemma[:, None]
    unseen = -np.log1p(counts.sum(axis=0) / BACKGROUND_WORDS)
    # A lemma that is not kept cannot be told from an unseen one. So those all get what the dropped
    # ones would earn on average in a context that had been held out.
    dropped = counts * ~kept[:, None]
    held_out = dropped * np.log1p(np.maximum(dropped - 1, 0) / expected)
    credit = held_out.sum(axis=0) / np.maximum(dropped.sum(axis=0), 1)
    odds = np.log1p(counts / expected) - np.outer(examples.is_lemma, credit)
    return odds[kept], unseen + credit


def profile(
    examples: Examples,
    rows: Labels,
    labels: Labels,
    vectors: Vectors,
    shared: Shared,
    kept: np.ndarray | None = None,
) -> Profiles:
    """`labels` are of the examples' `rows`, and -1 to leave one out. The first rows have `vectors`.

    `kept` marks the features that the model keeps, if that is not all of them.
    """
    kept = np.ones(len(examples.features), bool) if kept is None else kept
    senses, shapes = len(examples.senses), examples.shapes.take(rows)
    members, encoded = _members(labels, senses), labels[: len(vectors)]
    origin, scale = window_statistics(vectors)
    meanings = shared.meanings(vectors, origin, scale)
    totals = members[: len(vectors)].T @ meanings
    held_out = (meanings * unit(totals[encoded] - meanings)).sum(axis=1)
    sizes = members[: len(vectors)].sum(axis=0)
    lowest = np.array(
        [np.quantile(held_out[encoded == j], OUTLIERS) if sizes[j] else 1 for j in range(senses)]
    )
    lemma_odds, unseen = _wording(examples, examples.X[rows], labels, senses, shared, kept)
    return Profiles(
        sizes=sizes,
        case_odds=_shape_odds(shapes.case, len(Case), members),
        form_odds=_shape_odds(shapes.form, len(examples.compiled.forms.forms) + 1, members),
        pos_odds=_shape_odds(shapes.pos, len(PARTS_OF_SPEECH), members),
        origin=origin,
        scale=scale,
        centres=unit(totals).T.astype(np.float32),
        leeway=np.maximum(-measures(lowest, sizes) @ shared.encoder_fit, 0) * (sizes > 1),
        lemma_odds=lemma_odds.astype(np.float32),
        unseen_odds=unseen,
    )
