"""Fit a learner to each target's examples, and make a model of the results."""

from collections.abc import Iterable, Sequence

from sklearn.base import clone

from wsd_boot import progress
from wsd_boot.encoding.vectors import encoder_of
from wsd_boot.errors import SeedError
from wsd_boot.learners.base import Learner
from wsd_boot.model.model import TrainedModel
from wsd_boot.settings import Settings
from wsd_boot.training.examples import Examples
from wsd_boot.training.fitting import word_model
from wsd_boot.training.setup import learner_for
from wsd_boot.training.tasks import make_task


def fit_model(
    prepared: Iterable[Examples],
    settings: Settings,
    problems: Sequence[str] = (),
    given: Learner | None = None,
) -> TrainedModel:
    """`settings` are settled. `problems` may grow while `prepared` is read."""
    learner, words = learner_for(settings, given), {}
    with progress.task("Training words") as advance:
        for examples in prepared:
            task = make_task(examples, settings)
            words[examples.word] = word_model(task, task.fit(clone(learner)), settings)
            advance(1)
    if not words:
        raise SeedError("\n".join(problems) or "The seeds name no target. Add one.")
    probe = encoder_of(settings).probe(settings.layers) if settings.encoder else None
    return TrainedModel(settings, words, tuple(problems), probe)
