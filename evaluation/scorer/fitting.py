"""Fit the linker and the scorer once without each fold of words, and once on all of them."""

import gc
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from pathlib import Path

from episodes import episodes_of
from labelled_words import labelled_words
from lessons import Lesson, Run
from networks import fit_scorer
from safetensors import numpy as safetensors

from wsd_boot.model.scorer import Scorer, ScorerWeights, weights_path
from wsd_boot.seeds.patterns import compile_each


@dataclass
class Fold:
    """The result of fitting without one cross-validation fold of the words."""

    weights: ScorerWeights
    """The networks that never saw the fold's words."""
    taught: list[Lesson]
    """The lessons of the other words, which the scorer was fitted on."""
    held_out: list[Lesson]
    """The scorer's lessons for the fold's own words, measured with `weights`."""
    held_out_links: list[Lesson]
    """The linker's lessons for the fold's own words."""


def fit_without(fold: int, data: Path, encoder: str | None) -> Fold:
    """Fit the linker and the scorer on the words of all folds but one.

    Each stage's measures depend on the networks of the stages before it. So the linker is fitted
    first, then a scorer that only starts the bootstrap, and last the scorer of every stage.

    Args:
        fold: The number of the fold to leave out.
        data: The folder of data sets.
        encoder: "small" for the small encoder's weights, or None for those of all others.
    """
    runs = [run for run in _all_runs(data, encoder) if run.fold != fold]
    linker = _fit_linker([lesson for run in runs for lesson in run.linker_lessons])
    taught = [lesson for run in runs for lesson in run.lessons_before_bootstrap(linker)]
    first_weights = ScorerWeights(fit_scorer(taught, hidden=24, steps=1000), linker)
    taught += [lesson for run in runs for lesson in run.lessons_after_bootstrap(first_weights)]
    weights = ScorerWeights(_fit_final_scorer(taught), linker)

    unseen_runs = [run for run in _all_runs(data, encoder) if run.fold == fold]
    held_out = []
    for run in unseen_runs:
        held_out += run.lessons_before_bootstrap(linker) + run.lessons_after_bootstrap(weights)
    held_out_links = [lesson for run in unseen_runs for lesson in run.linker_lessons]
    return Fold(weights, taught, held_out, held_out_links)


def fit_on_all(folds: list[Fold]) -> ScorerWeights:
    """Fit the networks that users get, on the held-out lessons of every fold.

    Those lessons were measured with networks that never saw their word, as a user's word will be.
    """
    return ScorerWeights(
        _fit_final_scorer([lesson for fold in folds for lesson in fold.held_out]),
        _fit_linker([lesson for fold in folds for lesson in fold.held_out_links]),
    )


def save(weights: ScorerWeights, held_out: int | None, encoder: str | None) -> None:
    """Write weights into the package, as those fitted without a fold, or for None on all words."""
    arrays = weights.scorer.to_arrays("scorer.") | weights.linker.to_arrays("linker.")
    weights_path(held_out, encoder).write_bytes(safetensors.save(arrays))


@cache
def _all_runs(data: Path, encoder: str | None) -> list[Run]:
    """Return a run for every episode of every labelled word in the folder of data sets."""
    gc.disable()  # The runs are millions of objects, which the collector would walk again and again.
    all_episodes = [episode for word in labelled_words(data) for episode in episodes_of(word)]
    runs = []
    for language in ("en",) if encoder else ("en", "es"):  # The small encoder knows only English.
        episodes = [episode for episode in all_episodes if episode.language == language]
        compiled = compile_each((episode.target for episode in episodes), language)
        runs += map(Run, episodes, compiled, repeat(encoder))
    return runs


def _fit_linker(lessons: list[Lesson]) -> Scorer:
    """Fit the network that links synsets to senses, at the size that the package ships."""
    return fit_scorer(lessons, hidden=16, steps=800)


def _fit_final_scorer(lessons: list[Lesson]) -> Scorer:
    """Fit the network that scores senses, at the size that the package ships."""
    return fit_scorer(lessons, hidden=32, steps=1600)
