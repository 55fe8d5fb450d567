"""Fit a learner to each target's examples, and make a model of the results."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sklearn.base import clone
from threadpoolctl import threadpool_limits

from wsd_boot import progress
from wsd_boot.encoding.vectors import encoder_of
from wsd_boot.errors import SeedError
from wsd_boot.learners.base import Learner
from wsd_boot.model.glossary import entries_for
from wsd_boot.model.model import TrainedModel
from wsd_boot.model.shared import Shared
from wsd_boot.model.words import WordModel
from wsd_boot.seeds.patterns import Compiled
from wsd_boot.settings import Settings
from wsd_boot.training.examples import Examples
from wsd_boot.training.fitting import final_senses, word_model
from wsd_boot.training.gathering import Gatherer
from wsd_boot.training.provenance import note, sources_of
from wsd_boot.training.sampling import shuffled
from wsd_boot.training.setup import learner_for
from wsd_boot.training.tasks import make_task
from wsd_boot.training.updating import merged, report_changes
from wsd_boot.training.verdicts import report_other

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
            notes += _empty_senses(word)
            if not quiet:
                note(
                    word, (examples.occurrences[row] for row in task.rows[: task.sampled]), sources
                )
                report_other(examples, final_senses(task, fitted, word), settings)
                _warn_if_doubtful(word)
            advance(1)
    if not (words or glossary):
        raise SeedError("\n".join(problems) or "The seeds name no target. Add one.")
    probe = encoder_of(settings).probe(settings.layers) if settings.encoder else None
    defined = entries_for(glossary or {}, settings)
    return TrainedModel(settings, words, (*problems, *notes), probe, shared, defined)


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


def _warn_if_doubtful(word: WordModel) -> None:
    if (verdict := word.training.verdict) and verdict.is_doubtful:
        log.warning("Target %r is doubtful. %s", word.target.word, verdict.doubts)


def _empty_senses(word: WordModel) -> list[str]:
    """Name each listed sense that `guided` gave to no occurrence."""
    return [
        f"Target {word.target.word!r}: the sense {name!r} got none of the {word.training.occurrences:,} "
        "occurrences. If the corpus has it, add a seed or an example."
        for number, name in enumerate(word.senses)
        if word.scorer and number != word.target.other and number not in word.sample.senses
    ]
