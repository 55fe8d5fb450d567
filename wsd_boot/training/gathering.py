"""Scan the corpus once, and check each target's seeds against it."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from wsd_boot.corpus.documents import Document
from wsd_boot.errors import SeedError
from wsd_boot.execution.running import run
from wsd_boot.gold.instances import Gold, Instance
from wsd_boot.seeds.glossaries import undefined_senses
from wsd_boot.seeds.patterns import Compiled, compile_targets, finder_for, with_heads
from wsd_boot.seeds.targets import Seeds, Sense, Target
from wsd_boot.settings import Compute, Settings
from wsd_boot.text.finder import Finder
from wsd_boot.text.language import fold
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.training.checks import common_seeds, near_misses
from wsd_boot.training.examples import (
    Examples,
    Labelled,
    prepare,
    without_repeats,
    written_examples,
)
from wsd_boot.training.missed_forms import missed_forms, similar_words

log = logging.getLogger(__name__)

SCAN_BATCH = 2_000_000


def _search(
    finder: Finder, wants_similar: bool, documents: list[Document]
) -> tuple[list[Occurrence], Counter[tuple[str, str]]]:
    return finder.find(documents), similar_words(finder, documents if wants_similar else [])


def scan(
    corpus: Any,
    targets: dict[str, Compiled],
    settings: Settings,
    compute: Compute | None = None,
    similar: Counter[tuple[str, str]] | None = None,
) -> dict[str, list[Occurrence]]:
    """Each target's occurrences. `similar` is given the words that look like forms but are not found."""
    found: dict[str, list[Occurrence]] = {word: [] for word in targets}
    job = partial(_search, finder_for(targets, settings.language), similar is not None)
    for some, others in run(job, corpus, SCAN_BATCH, compute or Compute(), "Scanning"):
        for occurrence in some:
            found[occurrence.word].append(occurrence)
        if similar is not None:
            similar.update(others)
    return found


def senses_of(instance: Instance) -> Sequence[str]:
    """Senseval's P (a proper name) and U (unassignable) yield to a real sense."""
    return [sense for sense in instance.senses if sense not in ("P", "U")] or instance.senses


@dataclass
class Gatherer:
    """`settings` are settled. Problems cost only the target that has them."""

    settings: Settings
    problems: list[str] = field(default_factory=list)
    glossary: dict[str, Compiled] = field(default_factory=dict)
    """The targets that the corpus lacks, but whose senses all have definitions."""

    def examples(
        self,
        corpus: Any,
        seeds: Seeds,
        labelled: Sequence[Gold] = (),
        per_sense: int | None = None,
        compute: Compute | None = None,
    ) -> Iterator[Examples]:
        """The examples of each target that can be learned."""
        self.problems += seeds.problems + seeds.notices
        compiled, given, hidden = self._targets(seeds, labelled, per_sense)
        if not compiled:
            return
        similar: Counter[tuple[str, str]] = Counter()
        found = scan(corpus, compiled, self.settings, compute, similar)
        self.problems += missed_forms(found, similar)
        for word, target in compiled.items():
            try:
                # An instance whose label is in use is not also an unlabelled one.
                held = [*(occurrence for occurrence, _ in given[word]), *hidden[word]]
                known = {occurrence.context for occurrence in held}
                others = [o for o in found.pop(word) if o.context not in known]
                if others or hidden[word] or given[word] or not self._defines(target):
                    yield self._checked(target, others + hidden[word], given[word])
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
            occurrence = Occurrence.at(
                instance.doc, instance.text, instance.start, instance.end, word
            )
            for sense in senses_of(instance):
                by_sense[word][sense].append(occurrence)
            if not instance.senses:
                hidden[word].append(occurrence)
        given: dict[str, list[Labelled]] = defaultdict(list)
        widened = []
        for word, senses in by_sense.items():
            target = seeds.targets.get(word) or Target(word, (), case_sensitive=word != fold(word))
            names = list(dict.fromkeys([*(sense.name for sense in target.senses), *sorted(senses)]))
            added = tuple(Sense(name) for name in names[len(target.senses) :])
            widened.append(replace(target, senses=target.senses + added))
            for name, items in senses.items():
                random.Random(0).shuffle(items)
                given[word] += [(occurrence, names.index(name)) for occurrence in items[:per_sense]]
            used = {occurrence for occurrence, _ in given[word]}
            others = (
                occurrence
                for items in senses.values()
                for occurrence in items
                if occurrence not in used
            )
            hidden[word] += dict.fromkeys(others)
        for word, wider in compile_targets(widened, language).items():
            heads = {o.text for items in by_sense[word].values() for o in items}
            compiled[word] = with_heads(wider, heads, language)
        return compiled, given, hidden

    def _checked(
        self, target: Compiled, found: list[Occurrence], given: list[Labelled]
    ) -> Examples:
        word, settings = target.target.word, self.settings
        target = self._open_or_closed(target)
        if not (found or given):
            raise SeedError(
                f"it never occurs in the corpus (as {', '.join(target.forms.forms[:8])}). "
                "Check its spelling and its forms. In a Python list, a string is a text and a "
                "file must be a Path."
            )
        labelled, lines = [*given, *written_examples(target, settings)], without_repeats(found)
        read = partial(prepare, found=list(lines), settings=settings, copies=list(lines.values()))
        examples = read(target, labelled=labelled)
        if not (examples.from_corpus or given):
            raise SeedError(f"the pipeline never finds it as a {target.target.pos}. Remove `pos`.")
        for seed, misses in near_misses(examples, settings).items():
            # The model keeps its problems, so a word that may not be in it is only logged.
            kept = [miss.said for miss in misses if miss.is_shareable or settings.keep_text]
            hint = f"Near misses: {', '.join(kept)}." if kept else "Try `wsd-boot seeds suggest`."
            self.problems.append(f"Target {word!r}: the seed {seed!r} never fires. {hint}")
            if others := [miss.said for miss in misses if miss.said not in kept]:
                log.warning("Target %r: near misses of %r: %s.", word, seed, ", ".join(others))
        if (useful := self._without_common_seeds(examples)) != target:
            examples = read(target := useful, labelled=labelled)
        self._check_senses(examples)
        return examples

    def _defines(self, compiled: Compiled) -> bool:
        """Take a target that the corpus lacks into the glossary, if it can be decided that way."""
        if not self.settings.encoder or undefined_senses(compiled.target):
            return False
        self.glossary[compiled.target.word] = self._open_or_closed(compiled)
        self.problems.append(
            f"Target {compiled.target.word!r} never occurs in the corpus, "
            "so it will be decided by its definitions."
        )
        return True

    def _open_or_closed(self, compiled: Compiled) -> Compiled:
        target = compiled.target
        if not (target.closed or self.settings.closed):
            return replace(compiled, target=target.opened())
        if len(target.senses) < 2:
            raise SeedError(
                "it has only one sense. Add another, or leave it open and use the learner guided, "
                "which can tell one sense from the rest."
            )
        return replace(compiled, target=replace(target, closed=True))

    def _without_common_seeds(self, examples: Examples) -> Compiled:
        """A common seed is kept only where its sense has no other."""
        compiled, common = examples.compiled, common_seeds(examples, self.settings)
        served = {pattern.sense for pattern in compiled.patterns if pattern not in common}
        for pattern, share in common.items():
            self.problems.append(
                f"Target {examples.word!r}: the seed {pattern.text!r} fires on {share:.0%} of the "
                "occurrences, whatever their sense, so it says nothing. "
                + ("It was left out." if pattern.sense in served else "Choose another.")
            )
        kept = tuple(p for p in compiled.patterns if p not in common or p.sense not in served)
        senses = tuple(
            replace(sense, seeds=tuple(seed.text for seed in kept if seed.sense == number))
            for number, sense in enumerate(compiled.target.senses)
        )
        return replace(compiled, target=replace(compiled.target, senses=senses), patterns=kept)

    def _check_senses(self, examples: Examples) -> None:
        """Note the senses that no seed labels. Without an encoder, two senses must have labels."""
        target, encoder, seeded = examples.compiled.target, self.settings.encoder, examples.seeded()
        silent = [s for n, s in enumerate(target.senses) if n != target.other and not seeded[n]]
        names = ", ".join(repr(sense.name) for sense in silent if sense.seeds or not encoder)
        if not encoder and np.count_nonzero(seeded) < 2:
            raise SeedError(f"no seed labels any occurrence as {names}. Choose other seeds.")
        if names:
            fate = "is learned from its description alone" if encoder else "is never given"
            self.problems.append(
                f"Target {target.word!r}: no seed labels any occurrence as {names}, so that sense "
                f"{fate}. Add a seed or an example."
            )
