"""Seeds and targets with their inflections spelt out, and the test of whether a seed fires."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.seeds.targets import Target
from wsd_boot.settings import Settings
from wsd_boot.text.affixes import has_affixes, roots
from wsd_boot.text.contexts import Cells, Contexts, Ids, contexts
from wsd_boot.text.features import Feature, Template
from wsd_boot.text.finder import Finder, Forms
from wsd_boot.text.inflection import UNIVERSAL, Inflector
from wsd_boot.text.language import fold, get_language, plain, spelt_out
from wsd_boot.text.occurrences import Ints, Occurrence, Spans


class Pattern(NamedTuple):
    """One seed: for each of its tokens, the forms that match."""

    text: str
    sense: int
    tokens: tuple[tuple[str, ...], ...]
    anchor: int | None
    """How many of the tokens come before the target, in a phrase that contains it."""

    def distances(self, left: Ids, right: Ids, ids_of: Callable[[str], list[int]]) -> Ints:
        """For each context, how many tokens from the target it fires at the nearest; 0 if it does not.

        Both sides' tokens are given nearest first.
        """
        wanted = [[n for form in forms for n in ids_of(form)] for forms in self.tokens]
        if not all(wanted):
            return np.zeros(len(left), np.intp)
        if self.anchor is not None:
            before, after = wanted[: self.anchor][::-1], wanted[self.anchor :]
            return (_runs(left, before)[:, 0] & _runs(right, after)[:, 0]).astype(np.intp)
        starts = _runs(left, wanted[::-1]) | _runs(right, wanted)
        return np.where(starts.any(axis=1), starts.argmax(axis=1) + 1, 0)

    def feature(self, distance: int) -> Feature:
        if self.anchor is not None and distance == 1:
            return Feature(Template.SEED_PHRASE, self.text)
        return Feature(Template.SEED_NEXT if distance == 1 else Template.SEED, self.text)


def _runs(side: Ids, wanted: list[list[int]]) -> NDArray[np.bool_]:
    """Marks where a run of tokens starts whose each is among the wanted ones."""
    starts = np.ones(side.shape, bool)
    for step, forms in enumerate(wanted):
        matches = np.zeros(side.shape, bool)
        for form in forms:
            matches[:, : max(side.shape[1] - step, 0)] |= side[:, step:] == form
        starts &= matches
    return starts


@dataclass(frozen=True)
class Compiled:
    """A target as a model keeps it, so that tagging needs no inflection tables."""

    target: Target
    forms: Forms
    patterns: tuple[Pattern, ...]

    def fired(self, read: Contexts, rows: slice, window: int) -> Ints:
        """Rows by seeds: how many tokens from the target each fires, or 0 if not within the window."""
        left, right = read.left[rows, :window], read.right[rows, :window]

        def ids_of(form: str) -> list[int]:
            own = [read.ids[form]] if form in read.ids else []
            if not self.forms.affixed:
                return own
            return own + [
                n for root in roots(form, read.language.code) for n in read.by_base.get(root, ())
            ]

        distances = [pattern.distances(left, right, ids_of) for pattern in self.patterns]
        return np.array(distances, np.intp).reshape(-1, len(left)).T

    @cached_property
    def seed_senses(self) -> NDArray[np.float64]:
        """A matrix of seeds by senses, with a 1 for each seed's own sense."""
        return np.eye(len(self.target.senses))[[pattern.sense for pattern in self.patterns]]

    @cached_property
    def _features(self) -> list[Feature]:
        return [pattern.feature(distance) for pattern in self.patterns for distance in (1, 2)]

    def cells(self, read: Contexts, rows: slice, fired: Ints) -> Cells:
        """The features of the seeds that `fired`."""
        row, seed = np.nonzero(fired)
        return read.cells_of(rows.start + row, self._features, 2 * seed + (fired[row, seed] > 1))

    def accepts(self, tag: str) -> bool:
        """False when a pipeline's tag is another part of speech than the user asked for."""
        tag = {"PROPN": "NOUN", "AUX": "VERB"}.get(tag, tag)
        return not (tag and self.target.pos) or tag == UNIVERSAL[self.target.pos or ""]


def seed_distances(
    compiled: Compiled, occurrences: Sequence[Occurrence], settings: Settings
) -> Ints:
    """Return `Compiled.fired` for occurrences whose contexts have not been read yet."""
    if not (compiled.patterns and occurrences):
        return np.zeros((len(occurrences), len(compiled.patterns)), np.intp)
    slices = contexts(Spans.of(occurrences), settings)
    return np.vstack([compiled.fired(read, slice(None), settings.window) for read in slices])


def seeds_fired(
    compiled: Compiled, occurrences: Sequence[Occurrence], settings: Settings
) -> list[list[Pattern]]:
    distances = seed_distances(compiled, occurrences, settings)
    return [list(compress(compiled.patterns, row)) for row in distances.tolist()]


def finder_for(targets: Mapping[str, Compiled], language: str) -> Finder:
    return Finder({word: target.forms for word, target in targets.items()}, get_language(language))


def compile_targets(targets: Iterable[Target], code: str) -> dict[str, Compiled]:
    return {compiled.target.word: compiled for compiled in compile_each(targets, code)}


def compile_each(targets: Iterable[Target], code: str) -> list[Compiled]:
    """Compile the targets in order, with one pass over the language's lemma table."""
    targets, language = list(targets), get_language(code)
    texts = [seed for target in targets for sense in target.senses for seed in sense.seeds]
    words = [token for text in texts for token in language.split(text)]
    inflector = Inflector(
        language, words + [w for t in targets for w in fold(spelt_out(t.word)).split()]
    )
    return [_compile(target, inflector) for target in targets]


def with_heads(compiled: Compiled, heads: Iterable[str], code: str) -> Compiled:
    """Add the forms that labelled data gives a target, whose name there may not be how it is written."""
    language, known = get_language(code), compiled.forms
    written = {" ".join(spelt_out(plain(head)).split()) for head in heads}
    written = written if known.case_sensitive else set(map(fold, written))
    # A head that is a stop word or no word at all was marked by mistake.
    new = {
        head
        for head in written - set(known.forms)
        if head.replace(" ", "").isalpha() and language.lemmas[fold(head)]
    }
    if compiled.target.forms or not new:
        return compiled
    affixed = known.affixed or any(has_affixes(head, code) for head in new)
    return replace(
        compiled, forms=Forms((*known.forms, *sorted(new)), known.case_sensitive, affixed)
    )


def _forms(target: Target, inflector: Inflector) -> tuple[str, ...]:
    if target.forms:
        return target.forms
    word = spelt_out(target.word)
    forms = inflector.of_target(fold(word), target.pos)
    if target.case_sensitive:
        forms = {word + form[len(word) :] for form in forms if form.startswith(fold(word))}
    return tuple(sorted(forms))


def _compile(target: Target, inflector: Inflector) -> Compiled:
    forms, split = _forms(target, inflector), inflector.language.split
    runs = sorted(
        {tuple(split(form)) for form in (*forms, target.word)}, key=lambda r: (-len(r), r)
    )
    patterns = []
    for number, sense in enumerate(target.senses):
        for seed in sense.seeds:
            tokens, anchor = split(seed), None
            inside = (
                (at, len(run))
                for run in runs
                for at in range(len(tokens))
                if len(run) < len(tokens) and tuple(tokens[at : at + len(run)]) == run
            )
            if found := next(inside, None):
                anchor, size = found
                del tokens[anchor : anchor + size]
            matching = tuple(tuple(sorted(inflector.of_form(token))) for token in tokens)
            patterns.append(Pattern(seed, number, matching, anchor))
    affixed = has_affixes(target.word, inflector.language.code)
    return Compiled(target, Forms(forms, target.case_sensitive, affixed), tuple(patterns))
