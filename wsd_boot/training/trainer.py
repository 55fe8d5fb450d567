"""Fit a learner to each target's examples, and make a model of the results."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from wsd_boot import progress
from wsd_boot.encoding.vectors import encoder_of
from wsd_boot.errors import SeedError
from wsd_boot.learners.base import Learner
from wsd_boot.learners.prediction import Labels
from wsd_boot.model.model import TrainedModel
from wsd_boot.model.shared import Shared
from wsd_boot.model.words import WordModel
from wsd_boot.seeds.patterns import Compiled
from wsd_boot.settings import Settings
from wsd_boot.training.examples import Examples
from wsd_boot.training.fitting import word_model
from wsd_boot.training.gathering import Gatherer
from wsd_boot.training.open_world import report_group
from wsd_boot.training.provenance import note, sources_of
from wsd_boot.training.sampling import shuffled
from wsd_boot.training.setup import learner_for
from wsd_boot.training.tasks import Task, make_task
from wsd_boot.training.updating import merged, report_changes

log = logging.getLogger(__name__)


def fit_model(
    prepared: Iterable[Examples],
    settings: Settings,
    problems: Sequence[str] = (),
    given: Learner | None = None,
    quiet: bool = False,
    glossary: Mapping[str, Compiled] | None = None,
    shared: Shared | None = None,
    sources: dict[str, Any] | None = None,
) -> TrainedModel:
    """`settings` are settled. `problems` and `glossary` may grow while `prepared` is read."""
    learner, words, notes = learner_for(settings, given), {}, []
    # The matrices are small, and BLAS threads that wait for work take cores from the encoder.
    with progress.task("Training words") as advance, threadpool_limits(1, "blas"):
        for examples in prepared:
            task = make_task(examples, settings, shared)
            fitted, shared = task.fit(clone(learner)), task.shared
            word = words[examples.word] = word_model(task, fitted, settings)
            notes += _empty_senses(word, examples)
            if not quiet:
                note(
                    word, (examples.occurrences[row] for row in task.rows[: task.sampled]), sources
                )
                _report_groups(task, fitted.transduction_[np.argsort(task.rows)], settings)
            advance(1)
    if not (words or glossary):
        raise SeedError("\n".join(problems) or "The seeds name no target. Add one.")
    probe = encoder_of(settings).probe(settings.layers) if settings.encoder else None
    return TrainedModel(settings, words, (*problems, *notes), probe, shared, glossary or {})


def train_model(
    gatherer: Gatherer,
    prepared: Iterable[Examples],
    given: Learner | None,
    update: TrainedModel | None,
    compare: TrainedModel | None,
    corpus: Any,
) -> TrainedModel:
    """`fit_model`, over the words of a model to `update`, with a report of what differs from `compare`."""
    compared = []

    def noted() -> Iterator[Examples]:
        for examples in prepared:
            if compare and examples.word in compare.targets and examples.from_corpus:
                rows = shuffled(examples.occurrences[: examples.from_corpus])[
                    : gatherer.settings.max_encoded
                ]
                compared.append([examples.occurrences[row] for row in rows])
            yield examples

    shared = update.shared if update else None
    model = fit_model(
        noted(),
        gatherer.settings,
        gatherer.problems,
        given,
        glossary=gatherer.glossary,
        shared=shared,
        sources=sources_of(corpus),
    )
    for problem in model.problems:
        log.warning("%s", problem)
    for occurrences in compared if compare else ():
        report_changes(compare, model, occurrences)  # type: ignore[arg-type]
    return merged(update, model) if update else model


def _report_groups(task: Task, labels: Labels, settings: Settings) -> None:
    examples = task.examples
    report_group(examples, labels == examples.compiled.target.other, "went to 'other'", settings)
    if task.seedless is not None and len(task.seedless):
        sense = examples.senses[np.bincount(labels[task.seedless]).argmax()]
        fate = f"are far from every seed, and mostly went to {sense!r}"
        report_group(examples, np.isin(np.arange(len(labels)), task.seedless), fate, settings)


def _empty_senses(word: WordModel, examples: Examples) -> list[str]:
    """Senses that were learned from a description, or whose seeds were overruled, and got no text."""
    learned = set(examples.labels.tolist()) - set(examples.labels[examples.trusted].tolist())
    return [
        f"Target {examples.word!r}: the sense {name!r} got none of the {word.training.occurrences:,} "
        "occurrences. If the corpus has it, add a seed or an example."
        for number, name in enumerate(word.senses)
        if number in learned - {word.compiled.target.other} and not word.training.labelled[number]
    ]
