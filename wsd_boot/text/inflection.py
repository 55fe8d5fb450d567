"""Every inflection of a word. Models store the result, so only training needs this."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product

from wsd_boot.text.affixes import arabic_verb_forms
from wsd_boot.text.language import Language

UNIVERSAL = {"noun": "NOUN", "verb": "VERB", "adjective": "ADJ", "adverb": "ADV"}


class Inflector:
    """English comes from LemmInflect; other languages from the lemmatiser's table, read backwards."""

    def __init__(self, language: Language, words: Iterable[str]) -> None:
        self.language = language
        self._forms: dict[str, set[str]] = defaultdict(set)
        if language.code != "en":
            wanted = {form for word in words for form in (word, language.look_up(word))}
            for form, lemma in language.dictionary.items():
                if lemma.lower() in wanted:
                    self._forms[lemma.lower()].add(form.lower())

    def of_lemma(self, word: str, pos: str | None = None) -> set[str]:
        """The forms of a lower-case word that is taken to be a lemma."""
        if (self.language.code, pos) == ("ar", "verb"):
            return arabic_verb_forms(word) | self._forms.get(word, set())
        if self.language.code != "en" or not word.isalpha():
            return {word} | self._forms.get(word, set())
        import lemminflect

        part = UNIVERSAL.get(pos or "")
        table = lemminflect.getAllInflections(word, part)
        if not table and (part or not lemminflect.getAllLemmas(word)):
            # "kgs" is the plural of "kg", but "MS" and "AI" are better left as they are.
            table = lemminflect.getAllInflectionsOOV(word, part or "NOUN") if len(word) > 2 else {}
        return {word, *(form for forms in table.values() for form in forms)}

    def of_form(self, word: str) -> set[str]:
        """The forms of a word that may itself be inflected: "drums", "elected"."""
        lemmas = {word}
        if self.language.code != "en":
            lemmas.add(self.language.look_up(word))
        elif word.endswith(("s", "ed", "ing")) or self.of_lemma(word) == {word}:
            # Not every reading: the seed "ground" should not fire on "grinding".
            import lemminflect

            lemmas.update(found[0] for found in lemminflect.getAllLemmas(word).values())
            lemmas.add(self.language.look_up(word))
        return {form for lemma in lemmas for form in self.of_lemma(lemma)}

    def of_target(self, target: str, pos: str | None) -> set[str]:
        """A phrase inflects at either end: "took off", "interest rates"."""
        first, *rest = target.split()
        if not rest:
            return self.of_lemma(first, pos)
        *middle, last = rest
        pairs = {(form, last) for form in self.of_lemma(first, pos)}
        if self.language.code != "en":
            pairs |= set(product(self.of_lemma(first), self.of_lemma(last)))
        elif pos in (None, "noun"):
            pairs |= {(first, form) for form in self.of_lemma(last, "noun")}
        return {" ".join([a, *middle, b]) for a, b in pairs}
