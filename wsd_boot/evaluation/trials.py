"""One data set, as a baseline or a system of an experiment sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from wsd_boot.corpus.formats import marked
from wsd_boot.errors import InputError
from wsd_boot.evaluation.metrics import Predictions
from wsd_boot.gold.instances import Gold
from wsd_boot.seeds.patterns import compile_targets
from wsd_boot.seeds.targets import Seeds
from wsd_boot.settings import Settings
from wsd_boot.training.examples import Examples, prepare
from wsd_boot.training.gathering import Gatherer, scan
from wsd_boot.training.setup import settled


class Inapplicable(InputError):
    """This system cannot run on this data."""


@dataclass
class Outcome:
    """A system's answers on the test data, and whatever else it measured."""

    predictions: Predictions
    confidences: list[float] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass
class Trial:
    test: Gold
    train: Gold | None = None
    """Only systems that are said to use labels may read this, or the test's senses."""
    seeds: Seeds | None = None
    definitions: Seeds | None = None
    settings: Settings = field(default_factory=Settings)
    more_seeds: Sequence[Seeds] = ()
    memo: dict[str, Any] = field(default_factory=dict)
    """Work that systems share: features, and models that differ only in their engine."""

    @property
    def labelled(self) -> Gold:
        return self.train or self.test

    @property
    def text(self) -> Iterator[Any]:
        """The training text, which has no labels."""
        return marked(self.labelled)

    def settings_for(self, learner: str, **changes: Any) -> Settings:
        """The published learners keep their rare rules, as they do in the papers."""
        classic = {"encoder": None, "revision": None, "layers": (), "keep_text": True}
        own = {} if learner == "guided" else classic
        return settled(self.settings.replace(learner=learner, **own | changes))

    def examples(self, seeds: Seeds | None, settings: Settings) -> list[Examples]:
        """The unlabelled training text's features and seed labels."""
        if not seeds:
            raise Inapplicable("it needs seeds")
        key = repr(
            (
                seeds,
                settings.encoder,
                settings.window,
                settings.width,
                settings.pipeline,
                settings.closed,
            )
        )
        if key not in self.memo:
            self.memo[key] = list(Gatherer(settings).examples(self.text, seeds))
        return self.memo[key]

    def unseeded(self, seeds: Seeds) -> Iterator[Examples]:
        """The training text's features, for targets whose senses have no seeds yet."""
        compiled = compile_targets(seeds.targets.values(), self.settings.language)
        for word, found in scan(self.text, compiled, self.settings).items():
            yield prepare(compiled[word], found, [], self.settings)
