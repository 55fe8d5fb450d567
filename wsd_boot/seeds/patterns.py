"""Compile targets and their seeds into every inflected form.

Models store the compiled forms, so that tagging with a saved model needs no inflection tables.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.seeds.targets import Target
from wsd_boot.text.abbreviations import is_acronym
from wsd_boot.text.affixes import arabic_verb_forms, has_affixes
from wsd_boot.text.features import Feature, Template
from wsd_boot.text.finder import TargetFinder, TargetForms
from wsd_boot.text.joints import open_joints, phrase_words
from wsd_boot.text.language import (
    Language,
    fold_case,
    get_language,
    normalise_unicode,
    strip_typography,
)

UNIVERSAL_TAGS = {"noun": "NOUN", "verb": "VERB", "adjective": "ADJ", "adverb": "ADV"}
"""The Universal Dependencies tag for each value of `Target.pos`."""
_BROADER_TAGS = {"PROPN": "NOUN", "AUX": "VERB"}
"""A proper noun counts as a noun, and an auxiliary as a verb."""


class SeedPattern(NamedTuple):
    """A seed with every form of each of its tokens spelt out.

    Attributes:
        text: The seed as the user wrote it.
        sense: The index of the sense that it is a clue to.
        tokens: For each of its tokens, the forms that match. The target's own tokens are left out.
        anchor: For a phrase that contains the target, how many of `tokens` come before the target:
            1 for "power plant", and 0 for "plant a tree". It is None for any other seed.
    """

    text: str
    sense: int
    tokens: tuple[tuple[str, ...], ...]
    anchor: int | None

    @property
    def is_phrase(self) -> bool:
        """Return whether the seed has several tokens, counting the target's own."""
        return len(self.tokens) > 1 or self.anchor is not None

    def feature(self, distance: int) -> Feature:
        """Return the feature that says that this seed fired at this distance from the target."""
        if self.anchor is not None and distance == 1:
            return Feature(Template.SEED_PHRASE, self.text)
        return Feature(Template.SEED_NEXT if distance == 1 else Template.SEED, self.text)


@dataclass(frozen=True)
class CompiledTarget:
    """A target with its own forms and those of its seeds spelt out, as a model stores it.

    Attributes:
        target: The target as it was declared.
        forms: The ways in which it may be written.
        patterns: The seeds of all its senses.
    """

    target: Target
    forms: TargetForms
    patterns: tuple[SeedPattern, ...]

    @cached_property
    def seed_sense_matrix(self) -> NDArray[np.float64]:
        """Return a matrix of shape (seeds, senses) that has a 1 at each seed's sense, and else 0."""
        return np.eye(len(self.target.senses))[[pattern.sense for pattern in self.patterns]]

    @cached_property
    def form_numbers(self) -> dict[str, int]:
        """Return the number of each of the target's forms in lower case, counted from 1."""
        return {fold_case(form): number for number, form in enumerate(self.forms.forms, 1)}

    def accepts(self, tag: str) -> bool:
        """Return whether an occurrence with this universal tag has the target's part of speech.

        It is True if the tag is "", or if the target was declared with no part of speech.
        """
        if not tag or not self.target.pos:
            return True
        return _BROADER_TAGS.get(tag, tag) == UNIVERSAL_TAGS[self.target.pos]


def finder_for(targets: Mapping[str, CompiledTarget], language: str) -> TargetFinder:
    """Return a finder for these targets, given by name, in the language with this code."""
    forms = {word: compiled.forms for word, compiled in targets.items()}
    plurals = {
        word: plural
        for word, compiled in targets.items()
        if (plural := abbreviation_plural(compiled.target))
    }
    return TargetFinder(forms, get_language(language), plurals)


def abbreviation_plural(target: Target) -> str | None:
    """Return the plural of a target that ends in an acronym, unless the user has listed its forms.

    Example:
        >>> abbreviation_plural(Target("PR", ())), abbreviation_plural(Target("New York", ()))
        ('PRs', None)
    """
    if target.forms or not is_acronym(target.word.split()[-1]) or target.word.endswith("s"):
        return None
    return f"{target.word}s"


def compile_targets(targets: Iterable[Target], code: str) -> dict[str, CompiledTarget]:
    """Spell out the forms of targets and their seeds in a language, and return them by name."""
    return {compiled.target.word: compiled for compiled in compile_each(targets, code)}


def compile_each(targets: Iterable[Target], code: str) -> list[CompiledTarget]:
    """Spell out the forms of targets and their seeds in a language, and return them in order.

    All their words are collected first, so that one pass over the lemma table serves them all.
    """
    targets = list(targets)
    language = get_language(code)
    seeds = [seed for target in targets for sense in target.senses for seed in sense.seeds]
    seed_words = [token for seed in seeds for token in _phrase_tokens(seed, language)]
    names = [fold_case(strip_typography(target.word)) for target in targets]
    target_words = [word for name in names for word in (*name.split(), *phrase_words(name))]
    inflector = Inflector(language, seed_words + target_words)
    return [_compile_target(target, inflector) for target in targets]


def with_labelled_forms(
    compiled: CompiledTarget, heads: Iterable[str], code: str
) -> CompiledTarget:
    """Return the target with the forms added that it has in labelled data.

    The name that a data set gives a target may not be how its texts write it. A target whose forms
    the user has listed is returned unchanged.

    Args:
        compiled: The target.
        heads: The text that is marked as the target in each labelled instance.
        code: The language's code.
    """
    language = get_language(code)
    known = compiled.forms
    written = {" ".join(strip_typography(normalise_unicode(head)).split()) for head in heads}
    if not known.case_sensitive:
        written = set(map(fold_case, written))
    # A head that is a stop word or no word at all was marked by mistake.
    new_forms = {
        head
        for head in written - set(known.forms)
        if head.replace(" ", "").isalpha() and language.lemmas[fold_case(head)]
    }
    if compiled.target.forms or not new_forms:
        return compiled
    affixed = known.affixed or any(has_affixes(form, code) for form in new_forms)
    forms = TargetForms((*known.forms, *sorted(new_forms)), known.case_sensitive, affixed)
    return replace(compiled, forms=forms)


class Inflector:
    """A source of the inflected forms of lower-case words.

    English forms come from LemmInflect. Those of other languages come from the lemma table, by
    collecting the forms that it maps to each lemma.

    Args:
        language: The language of the words.
        words: All the words that will be asked about. Only their forms are taken from the table.
    """

    def __init__(self, language: Language, words: Iterable[str]) -> None:
        self.language = language
        self._forms_by_lemma: dict[str, set[str]] = defaultdict(set)
        if language.code != "en":
            wanted_lemmas = {lemma for word in words for lemma in (word, language.look_up(word))}
            for form, lemma in language.dictionary.items():
                if lemma.lower() in wanted_lemmas:
                    self._forms_by_lemma[lemma.lower()].add(form.lower())

    def of_lemma(self, word: str, pos: str | None = None) -> set[str]:
        """Return the forms of a word that is taken to be a lemma, including the word itself.

        In English, a part of speech limits the forms: the noun "plant" does not give "planted".
        """
        if self.language.code == "ar" and pos == "verb":
            return arabic_verb_forms(word) | self._forms_by_lemma.get(word, set())
        if self.language.code != "en" or not word.isalpha():
            return {word} | self._forms_by_lemma.get(word, set())
        import lemminflect

        tag = UNIVERSAL_TAGS.get(pos or "")
        inflections = lemminflect.getAllInflections(word, tag)
        is_unknown = not inflections and (tag is not None or not lemminflect.getAllLemmas(word))
        # Guess an unknown word's forms by rule, unless it is as short as "MS" or "AI".
        if is_unknown and len(word) > 2:
            inflections = lemminflect.getAllInflectionsOOV(word, tag or "NOUN")
        return {word, *(form for forms in inflections.values() for form in forms)}

    def of_form(self, word: str) -> set[str]:
        """Return the forms of a word that may itself be inflected, such as "drums" or "elected".

        An English word is traced back to other lemmas only if it looks inflected or has no forms of
        its own. So the seed "ground" does not fire on "grinding".
        """
        lemmas = {word}
        if self.language.code != "en":
            lemmas.add(self.language.look_up(word))
        elif word.endswith(("s", "ed", "ing")) or self.of_lemma(word) == {word}:
            import lemminflect

            lemmas_by_tag = lemminflect.getAllLemmas(word)
            lemmas.update(spellings[0] for spellings in lemmas_by_tag.values())
            lemmas.add(self.language.look_up(word))
        return {form for lemma in lemmas for form in self.of_lemma(lemma)}

    def of_target(self, target: str, pos: str | None) -> set[str]:
        """Return the forms of a target, which may be a phrase.

        A phrase inflects at its first word ("took off") or at its last ("interest rates"). In
        languages other than English, it may also inflect at both. A hyphen or a dash parts its
        words as a space does, and is kept in the forms.
        """
        words = phrase_words(target)
        if len(words) == 1:
            return self.of_lemma(words[0], pos)
        first, last = words[0], words[-1]
        middle = " ".join(target.split()).removeprefix(first).removesuffix(last)
        ends = {(form, last) for form in self.of_lemma(first, pos)}
        if self.language.code != "en":
            ends |= set(product(self.of_lemma(first), self.of_lemma(last)))
        elif pos in (None, "noun"):
            ends |= {(first, form) for form in self.of_lemma(last, "noun")}
        # A lemma table may have the whole of a hyphenated word, such as "e-mail".
        listed_whole = self._forms_by_lemma.get(target, set())
        return listed_whole | {first_form + middle + last_form for first_form, last_form in ends}


def _compile_target(target: Target, inflector: Inflector) -> CompiledTarget:
    """Spell out the forms of one target, and make a pattern for each of its seeds."""
    language = inflector.language
    forms = _target_forms(target, inflector)
    spellings = (*forms, target.word, abbreviation_plural(target) or target.word)
    tokenised_forms = sorted(
        {tuple(_phrase_tokens(spelling, language)) for spelling in spellings},
        key=lambda tokens: (-len(tokens), tokens),
    )
    patterns = []
    for sense_index, sense in enumerate(target.senses):
        for seed in sense.seeds:
            tokens, anchor = _remove_target(_phrase_tokens(seed, language), tokenised_forms)
            token_forms = tuple(_token_forms(token, seed, inflector) for token in tokens)
            patterns.append(SeedPattern(seed, sense_index, token_forms, anchor))
    affixed = has_affixes(target.word, language.code)
    return CompiledTarget(
        target, TargetForms(forms, target.case_sensitive, affixed), tuple(patterns)
    )


def _phrase_tokens(phrase: str, language: Language) -> list[str]:
    """Return the tokens of a seed or a form, without the hyphens and dashes that join its words."""
    return language.split(open_joints(phrase))


def _token_forms(token: str, seed: str, inflector: Inflector) -> tuple[str, ...]:
    """Return the lower-case forms of one of a seed's tokens.

    An acronym has a plural too, unless that is an ordinary word: the seed "IT" must not fire on "its".
    """
    forms = inflector.of_form(token)
    acronyms = map(fold_case, filter(is_acronym, phrase_words(seed)))
    if token in acronyms and not inflector.language.is_word(f"{token}s"):
        forms.add(f"{token}s")
    return tuple(sorted(forms))


def _target_forms(target: Target, inflector: Inflector) -> tuple[str, ...]:
    """Return the forms that the user listed for a target, or else all its inflections."""
    if target.forms:
        return target.forms
    word = strip_typography(target.word)
    folded = fold_case(word)
    forms = inflector.of_target(folded, target.pos)
    if target.case_sensitive:
        # Keep the forms that only add an ending, and restore the capitals: "gpus" becomes "GPUs".
        forms = {word + form[len(word) :] for form in forms if form.startswith(folded)}
    return tuple(sorted(forms))


def _remove_target(
    seed_tokens: list[str], tokenised_forms: list[tuple[str, ...]]
) -> tuple[list[str], int | None]:
    """Take the target's own tokens out of a seed phrase that contains them.

    Args:
        seed_tokens: The tokens of the seed.
        tokenised_forms: The tokens of each form of the target. The first that matches is removed.

    Returns:
        The other tokens, and how many of them came before the target. A seed that does not contain
        the target, or has nothing else, is returned whole, with None.

    Example:
        >>> _remove_target(["power", "plant"], [("plant",)])
        (['power'], 1)
    """
    for form in tokenised_forms:
        if len(form) >= len(seed_tokens):
            continue
        for start in range(len(seed_tokens)):
            end = start + len(form)
            if tuple(seed_tokens[start:end]) == form:
                return seed_tokens[:start] + seed_tokens[end:], start
    return seed_tokens, None
