"""Scan the corpus once, check each target's seeds against it, and fit a learner to each."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sklearn.base import clone

from wsd_boot import progress
from wsd_boot.encoding import vectors
from wsd_boot.encoding.encoder import ENGLISH, MULTILINGUAL, get_encoder
from wsd_boot.errors import InputError, SeedError
from wsd_boot.execution.running import Compute, run
from wsd_boot.gold.instances import Gold, Instance
from wsd_boot.language import fold, get_language, get_pipeline
from wsd_boot.learners import make_learner
from wsd_boot.learners.base import Learner
from wsd_boot.model.model import Model
from wsd_boot.occurrences import Occurrence, occurrence
from wsd_boot.seeds.patterns import Compiled, compile_targets, finder_for
from wsd_boot.seeds.targets import Seeds, Sense, Target
from wsd_boot.settings import Settings
from wsd_boot.training.descriptions import made_up
from wsd_boot.training.examples import Examples, Labelled, near_misses, prepare, written_examples
from wsd_boot.training.fitting import make_task, word_model

SCAN_BATCH = 2_000_000


def with_language(settings: Settings) -> Settings:
    """spaCy also takes codes such as "eng", but the lemmas and the encoder go by its own."""
    nlp = (
        get_pipeline(settings.pipeline)
        if settings.pipeline
        else get_language(settings.language).nlp
    )
    return replace(settings, language=nlp.lang)


def resolve(settings: Settings) -> Settings:
    """Settle the language and the encoder, and fail now if either cannot be had."""
    settings = with_language(settings)
    if settings.learner != "guided":
        if settings.encoder:
            raise InputError(f"The learner {settings.learner} uses no encoder. Leave it out.")
        return settings
    name = settings.encoder or (ENGLISH if settings.language == "en" else MULTILINGUAL)
    encoder = get_encoder(name, settings.revision)
    return replace(settings, encoder=encoder.name, revision=encoder.revision)


def scan(
    corpus: Any, targets: dict[str, Compiled], settings: Settings, compute: Compute | None = None
) -> dict[str, list[Occurrence]]:
    found: dict[str, list[Occurrence]] = {word: [] for word in targets}
    for some in run(
        finder_for(targets, settings.language).find,
        corpus,
        SCAN_BATCH,
        compute or Compute(),
        "Scanning",
    ):
        for item in some:
            found[item.word].append(item)
    return found


def senses_of(instance: Instance) -> Sequence[str]:
    """Senseval's P (a proper name) and U (unassignable) yield to a real sense."""
    return [sense for sense in instance.senses if sense not in ("P", "U")] or instance.senses


@dataclass
class Trainer:
    """`settings` are resolved. Problems cost only the target that has them."""

    settings: Settings
    problems: list[str] = field(default_factory=list)

    def examples(
        self,
        corpus: Any,
        seeds: Seeds,
        labelled: Sequence[Gold] = (),
        per_sense: int | None = None,
        compute: Compute | None = None,
    ) -> Iterator[Examples]:
        """The examples of each target that can be learned."""
        self.problems += seeds.problems
        compiled, given, hidden = self._targets(seeds, labelled, per_sense)
        if not compiled:
            return
        found = scan(corpus, compiled, self.settings, compute)
        for word, target in compiled.items():
            try:
                # An instance whose label is in use is not also an unlabelled one.
                known = {item[3:] for item, _ in given[word]} | {item[3:] for item in hidden[word]}
                occurrences = [item for item in found.pop(word) if item[3:] not in known] + hidden[
                    word
                ]
                yield self._checked(target, occurrences, given[word])
            except SeedError as error:
                self.problems.append(f"Target {word!r} was left out: {error}")

    def _targets(
        self, seeds: Seeds, labelled: Iterable[Gold], per_sense: int | None
    ) -> tuple[dict[str, Compiled], dict[str, list[Labelled]], dict[str, list[Occurrence]]]:
        """The targets, with the senses and words that only the labelled data has added."""
        language = self.settings.language
        compiled = compile_targets(seeds.targets.values(), language)
        finder = finder_for(compiled, language)
        by_sense: dict[str, dict[str, list[Occurrence]]] = defaultdict(lambda: defaultdict(list))
        hidden: dict[str, list[Occurrence]] = defaultdict(list)
        for instance in (instance for gold in labelled for instance in gold):
            word = finder.word_for(instance.word) or instance.word
            item = occurrence(instance.doc, instance.text, instance.start, instance.end, word)
            for sense in senses_of(instance):
                by_sense[word][sense].append(item)
            if not instance.senses:
                hidden[word].append(item)
        given: dict[str, list[Labelled]] = defaultdict(list)
        widened = []
        for word, senses in by_sense.items():
            target = seeds.targets.get(word) or Target(word, (), case_sensitive=word != fold(word))
            names = list(dict.fromkeys([*(sense.name for sense in target.senses), *sorted(senses)]))
            added = tuple(Sense(name) for name in names[len(target.senses) :])
            widened.append(replace(target, senses=target.senses + added))
            for name, items in senses.items():
                random.Random(0).shuffle(items)
                given[word] += [(item, names.index(name)) for item in items[:per_sense]]
            used = {item for item, _ in given[word]}
            others = (item for items in senses.values() for item in items if item not in used)
            hidden[word] += dict.fromkeys(others)
        return compiled | compile_targets(widened, language), given, hidden

    def _checked(
        self, target: Compiled, found: list[Occurrence], given: list[Labelled]
    ) -> Examples:
        word, settings = target.target.word, self.settings
        if len(target.target.senses) < 2:
            raise SeedError("its labelled examples have only one sense. Add another.")
        if not (found or given):
            raise SeedError(
                f"it never occurs in the corpus (as {', '.join(target.forms.forms[:8])}). "
                "Check its spelling and its forms. In a Python list, a string is a text and a "
                "file must be a Path."
            )
        labelled = [*given, *written_examples(target, settings)]
        examples = prepare(target, found, labelled, settings)
        if not (examples.from_corpus or given):
            raise SeedError(f"the pipeline never finds it as a {target.target.pos}. Remove `pos`.")
        for seed, misses in near_misses(examples, settings).items():
            hint = (
                f"Near misses: {', '.join(misses)}." if misses else "Try `wsd-boot seeds suggest`."
            )
            self.problems.append(f"Target {word!r}: the seed {seed!r} never fires. {hint}")
        silent = [number for number, count in enumerate(examples.seeded()) if not count]
        failed = [n for n in silent if target.target.senses[n].seeds or not settings.encoder]
        names = ", ".join(repr(examples.senses[number]) for number in failed)
        described = any(sense.definition for sense in target.target.senses)
        if len(examples.senses) - len(silent) < (not described if settings.encoder else 2):
            raise SeedError(f"no seed labels any occurrence as {names}. Choose other seeds.")
        if failed:
            fate = "is learned from its description alone" if settings.encoder else "is never given"
            self.problems.append(
                f"Target {word!r}: no seed labels any occurrence as {names}, so that sense {fate}. "
                "Add a seed or an example."
            )
        if not (silent and settings.encoder):
            return examples
        labelled += [(item, number) for number in silent for item in made_up(target, number)]
        return replace(prepare(target, found, labelled, settings), made_up=tuple(silent))

    def fit(self, prepared: Iterable[Examples], learner: Learner) -> Model:
        words = {}
        with progress.task("Training words") as advance:
            for examples in prepared:
                task = make_task(examples, self.settings)
                fitted = clone(learner).fit(task.X, task.y, **task.extras)
                words[examples.compiled.target.word] = word_model(task, fitted, self.settings)
                advance(1)
        if not words:
            raise SeedError("\n".join(self.problems) or "The seeds name no target. Add one.")
        settings = self.settings
        probe = vectors.encoder_of(settings).probe(settings.layers) if settings.encoder else None
        return Model(settings, words, self.problems, probe)


def learner_for(settings: Settings) -> Learner:
    """A model must answer on unseen text, so its decision lists retrain unless told not to."""
    return make_learner(settings.learner, **{"retrain": True, **settings.options})
