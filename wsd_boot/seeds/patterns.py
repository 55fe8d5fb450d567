"""Seeds and targets with their inflections spelt out, and the test of whether a seed fires."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from wsd_boot.seeds.targets import Target
from wsd_boot.text.features import Context, Feature, Template
from wsd_boot.text.inflection import UNIVERSAL, Inflector
from wsd_boot.text.language import fold, get_language
from wsd_boot.text.occurrences import Finder, Forms


class Pattern(NamedTuple):
    """One seed: for each of its tokens, the forms that match."""

    text: str
    sense: int
    tokens: tuple[tuple[str, ...], ...]
    anchor: int | None
    """How many of the tokens come before the target, in a phrase that contains it."""

    def distance(self, left: list[str], right: list[str]) -> int:
        """How many tokens from the target it fires, at the nearest; 0 if it does not."""
        size = len(self.tokens)
        if self.anchor is not None:
            run = left[max(len(left) - self.anchor, 0) :] + right[: size - self.anchor]
            return int(self._matches(run))
        gaps = [
            at + 1 if side is right else len(left) - size - at + 1
            for side in (left, right)
            for at, token in enumerate(side)
            if token in self.tokens[0] and self._matches(side[at : at + size])
        ]
        return min(gaps, default=0)

    def feature(self, distance: int) -> Feature:
        if self.anchor is not None and distance == 1:
            return Feature(Template.SEED_PHRASE, self.text)
        return Feature(Template.SEED_NEXT if distance == 1 else Template.SEED, self.text)

    def _matches(self, run: list[str]) -> bool:
        return len(run) == len(self.tokens) and all(map(tuple.__contains__, self.tokens, run))


@dataclass(frozen=True)
class Compiled:
    """A target as a model keeps it, so that tagging needs no inflection tables."""

    target: Target
    forms: Forms
    patterns: tuple[Pattern, ...]

    @cached_property
    def _by_token(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for number, pattern in enumerate(self.patterns):
            for form in pattern.tokens[0]:
                index[form].append(number)
        return dict(index)

    def fired(self, context: Context, window: int) -> list[tuple[Pattern, int]]:
        """The seeds that fire within `window` tokens, each with its distance."""
        left, right = context.left[-window:], context.right[:window]
        if not (present := self._by_token.keys() & (left + right)):
            return []
        numbers = sorted({number for token in present for number in self._by_token[token]})
        found = [(self.patterns[n], self.patterns[n].distance(left, right)) for n in numbers]
        return [hit for hit in found if hit[1]]

    def features(self, context: Context, fired: list[tuple[Pattern, int]]) -> list[Feature]:
        seeds = [pattern.feature(distance) for pattern, distance in fired]
        return context.features(self.target.word) + seeds

    def accepts(self, context: Context) -> bool:
        """False when a pipeline says that this is another part of speech than the user asked for."""
        tag = {"PROPN": "NOUN", "AUX": "VERB"}.get(context.pos, context.pos)
        return not (tag and self.target.pos) or tag == UNIVERSAL[self.target.pos or ""]


def finder_for(targets: Mapping[str, Compiled], language: str) -> Finder:
    return Finder({word: target.forms for word, target in targets.items()}, get_language(language))


def compile_targets(targets: Iterable[Target], code: str) -> dict[str, Compiled]:
    targets, language = list(targets), get_language(code)
    texts = [seed for target in targets for sense in target.senses for seed in sense.seeds]
    words = [token for text in texts for token in language.split(text)]
    inflector = Inflector(language, words + [w for t in targets for w in fold(t.word).split()])
    return {target.word: _compile(target, inflector) for target in targets}


def _forms(target: Target, inflector: Inflector) -> tuple[str, ...]:
    if target.forms:
        return target.forms
    word = target.word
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
    return Compiled(target, Forms(forms, target.case_sensitive), tuple(patterns))
