"""An inventory of the words of another language, or of English with a user's additions."""

import logging
import threading
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from wsd_boot.errors import InputError
from wsd_boot.text.language import get_language
from wsd_boot.wordnet.inventory import (
    POS_TAGS,
    Inventory,
    Synset,
    WordNetSense,
    form_of,
    get_inventory,
    wordnet_spelling,
)
from wsd_boot.wordnet.lexicon_files import Gloss, LexiconFile
from wsd_boot.wordnet.segments import CAPITALISED, INITIAL, PLAIN, UPPER

log = logging.getLogger(__name__)

SHORTEST_PART = 3
"""The fewest letters in the head of a compound, and in what comes before it."""
LINKING_LETTERS = 2
"""This many letters may join a compound's parts, as the "s" of "Arbeitsplatz" does."""
LONGEST_WORD = 60
"""A longer word is not searched for a head."""


class Entry(NamedTuple):
    """One sense that a lexicon's files give."""

    form: str
    synset: int
    """The synset's row. Those that WordNet 3.0 lacks follow its own."""
    lemma: str
    """The lemma as it is written."""
    sources: int
    """How many of the files have this sense. Several wordnets agree on the common ones."""


class Lexicon(Inventory):
    """The senses that some lexicon files give, as an inventory. In English they add to WordNet's.

    Args:
        files: The files' contents.
        language: The short code of their language.

    Attributes:
        added: The senses from the files, in order. They are numbered from `first_number`.
        glosses: What the files say of a synset, by its row.
        new_ids: The ids of the synsets that WordNet 3.0 lacks, in the order of their rows.
    """

    def __init__(self, files: Sequence[LexiconFile], language: str) -> None:
        self._wordnet = wordnet = get_inventory()
        self.language = language
        self.keys, self.irregular = wordnet.keys, wordnet.irregular
        self.first_number = len(wordnet.keys)
        self.glosses: dict[int, Gloss] = {}
        self.new_ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._lemmas: dict[int, dict[str, str]] = defaultdict(dict)
        self._stemmer_lock = threading.Lock()
        sources: Counter[tuple[str, int]] = Counter()
        for file in files:
            sources.update(self._read(file))
        self.added = [
            Entry(form, row, self._lemmas[row][form], sources[form, row])
            for form, row in sorted(sources)
            if language != "en" or all(sense.synset != row for sense in wordnet.entries(form))
        ]
        self._forms = [entry.form for entry in self.added]
        self._cache_lookups()

    def _read(self, file: LexiconFile) -> set[tuple[str, int]]:
        """Take in a file's lemmas and glosses, and return the (form, synset's row) of its senses."""
        senses, unknown = set(), []
        for written, synset_id in file.entries:
            lemma = " ".join(written.replace("_", " ").split())
            form = form_of(lemma, self.language)
            row = self._find_row(synset_id, file.glosses.get(synset_id), form)
            if row is None:
                unknown.append(synset_id)
            elif form:
                senses.add((form, row))
                self._lemmas[row].setdefault(form, lemma)
        for synset_id, gloss in file.glosses.items():
            if gloss.definition and (row := self.row_of(synset_id)) is not None:
                self.glosses.setdefault(row, gloss)
        if len(unknown) > len(senses):
            raise InputError(
                f"{file.name}: most of its synsets, such as {unknown[0]}, have no definition and "
                "are not WordNet 3.0's. Define them, or give WordNet 3.0's offsets."
            )
        if unknown and file.is_users:
            log.warning(
                "%s: %d senses are left out, since their synsets (such as %s) have no definition "
                "and are not WordNet 3.0's.", file.name, len(unknown), unknown[0],
            )  # fmt: skip
        return senses

    def _find_row(self, synset_id: str, gloss: Gloss | None, form: str) -> int | None:
        """Return the row of a synset that has this form, giving a new one a row if it is defined."""
        row = self.row_of(synset_id)
        if row is not None or not (gloss and gloss.definition and gloss.pos in POS_TAGS):
            return row
        # A later edition of WordNet may repeat a synset of 3.0 under an id of its own.
        for sense in self._wordnet.entries(form):
            if self._wordnet.synset(sense.synset).definition == gloss.definition:
                return self._rows.setdefault(synset_id, sense.synset)
        self.new_ids.append(synset_id)
        return self._rows.setdefault(synset_id, self._wordnet.synset_count + len(self.new_ids) - 1)

    def row_of(self, synset_id: str) -> int | None:
        """Return the row of a synset, given its id in a `LexiconFile`, or None if it has none."""
        return self._wordnet.synset_rows.get(synset_id, self._rows.get(synset_id))

    def is_new(self, row: int) -> bool:
        """Return whether the synset in this row is one that WordNet 3.0 lacks."""
        return row >= self._wordnet.synset_count

    def sense(self, row: int) -> WordNetSense:
        """Return the sense that has this number."""
        if row < self.first_number:
            english = self._wordnet.sense(row)
            if self.language == "en":
                return english
            return english._replace(key=self._wordnet.synset_ids[english.synset])
        form, synset, lemma, _ = self.added[row - self.first_number]
        if self.is_new(synset):
            key = self.new_ids[synset - self._wordnet.synset_count]
            return WordNetSense(
                row, key, form, self.glosses[synset].pos, synset, 1, lemma[0].isupper()
            )
        key = self._wordnet.synset_ids[synset]
        # Some languages write every noun with a capital, so English says whether this is a name.
        is_name = lemma[0].isupper() and self._wordnet.synset(synset).lemmas[0][0].isupper()
        return WordNetSense(row, key, form, key[-1], synset, 1, is_name)

    def lemma(self, sense: WordNetSense) -> str:
        """Return a sense's lemma, as records give it."""
        if sense.number < self.first_number:
            return self._wordnet.lemma(self._wordnet.sense(sense.number))
        written = self.added[sense.number - self.first_number].lemma
        return written.lower() if self.language == "en" else written

    def has_prefix(self, prefix: str) -> bool:
        """Return whether any form starts with this prefix."""
        in_english = self.language == "en" and self._wordnet.has_prefix(prefix)
        return in_english or super().has_prefix(prefix)

    def phrases_with(self, form: str) -> list[WordNetSense]:
        """Return nothing, since only WordNet's own phrases help with a user's senses."""
        return []

    def telling_case(self, form: str, case: int) -> int:
        """Return a word's letter case, or `PLAIN` if its capital is only that of a common noun."""
        if case not in (INITIAL, CAPITALISED) or self.language == "en":
            return case
        nouns = self.candidates(form, "n")
        has_capital = nouns and all(self.lemma(sense)[0].isupper() for sense in nouns)
        return PLAIN if has_capital and not all(sense.capitalised for sense in nouns) else case

    def has_word(self, form: str, case: int) -> bool:
        """Return whether a word has any sense. Spanish "de" does not have that of the acronym "DE"."""
        if self.language == "en" or case == UPPER:
            return self.is_word(form)
        senses = (sense for pos in POS_TAGS for sense in self.candidates(form, pos))
        return any(not self.lemma(sense).isupper() for sense in senses)

    def base_forms(self, word: str, pos: str) -> list[str]:
        """Return the word, then every form that it might be an inflection of."""
        if self.language == "en":
            return super().base_forms(word, pos)
        language = get_language(self.language)
        lemma = "_".join(language.look_up(part) for part in word.split("_"))
        bases = [word, wordnet_spelling(lemma, self.language), *sorted(language.bases[word])]
        # The table has one lemma for each form, but "cuentas" is of both "contar" and "cuenta".
        if not self.entries(word) and not any(self._exact(base, pos) for base in bases):
            bases += self._with_same_stem(word, pos)
        return list(dict.fromkeys(bases))

    def _candidates(self, form: str, pos: str) -> tuple[WordNetSense, ...]:
        """Return the senses that a form may have.

        A word that the lexicon lacks gets those of the English word with the same spelling, as a
        name or a loanword should, or else those of its head if it is a compound.
        """
        senses = super()._candidates(form, pos)
        if senses or self.language == "en" or len(form) > LONGEST_WORD or self._is_listed(form):
            return senses
        if len(form) > SHORTEST_PART and (english := self._wordnet.entries(wordnet_spelling(form))):
            return tuple(self.sense(sense.number) for sense in english if sense.pos == pos)
        for head in self._possible_heads(form):
            if self._is_listed(head):
                return super()._candidates(head, pos)
        return ()

    def how_found(self, sense: WordNetSense, form: str) -> list[str]:
        """Return evidence that says how a candidate was found, if the lexicon lacks the form."""
        if self.language == "en" or self._is_listed(form):
            return []
        if sense.number < self.first_number:
            return ["read as the English word"]
        if any(sense.form in self.bases(head) for head in self._possible_heads(form)):
            return [f"read as a compound of '{self.lemma(sense)}'"]
        return []

    def _possible_heads(self, form: str) -> Iterator[str]:
        """Yield each end of a word that follows another word, the longest first."""
        language = get_language(self.language)
        for cut in range(SHORTEST_PART, len(form) - SHORTEST_PART + 1):
            starts = (form[: cut - link] for link in range(LINKING_LETTERS + 1))
            if "_" not in form and any(
                len(start) > SHORTEST_PART and (self.entries(start) or language.is_word(start))
                for start in starts
            ):
                yield form[cut:]

    def _is_listed(self, form: str) -> bool:
        """Return whether the lexicon has a form or one of its base forms, in any part of speech."""
        return any(map(self.entries, self.bases(form)))

    def _exact(self, form: str, pos: str) -> bool:
        """Return whether exactly this form has a sense in this part of speech."""
        return any(sense.pos == pos for sense in self.entries(form))

    def _with_same_stem(self, word: str, pos: str) -> list[str]:
        """Return the lemma that is most like a word, if one has its stem and differs only at the end."""
        with self._stemmer_lock:
            stem = self._stemmer.stemWord(word) if self._stemmer else ""
        near = [
            lemma
            for lemma in self._forms_near(stem)
            if len(lemma) <= len(word) and word.startswith(lemma[:-1]) and self._exact(lemma, pos)
        ]
        return sorted(near, key=lambda lemma: (word.startswith(lemma), len(lemma)), reverse=True)[
            :1
        ]

    def _forms_near(self, stem: str) -> list[str]:
        """Return the forms whose stem is this one. They are among those that start with it."""
        if len(stem) < SHORTEST_PART:
            return []
        first, end = bisect_left(self._forms, stem), bisect_left(self._forms, stem + "\uffff")
        forms = list(dict.fromkeys(self._forms[first:end]))
        with self._stemmer_lock:
            stems = self._stemmer.stemWords(forms)
        return [form for form, own in zip(forms, stems, strict=True) if own == stem]

    @cached_property
    def _stemmer(self) -> Any:
        """Return Snowball's stemmer for the language, or None if there is none."""
        import Stemmer

        try:
            return Stemmer.Stemmer(self.language)
        except KeyError:
            return None

    def _entries(self, form: str) -> tuple[WordNetSense, ...]:
        """Return the senses of exactly this form, in every part of speech."""
        own = tuple(self.sense(self.first_number + row) for row in self._rows_of(form))
        return self._wordnet.entries(form) + own if self.language == "en" else own

    def _synset(self, row: int) -> Synset:
        """Return a synset with its lemmas in this language, and its own definition if it has one."""
        lemmas = tuple(self._lemmas.get(row, {}).values())
        gloss = self.glosses.get(row)
        if not self.is_new(row):
            synset = self._wordnet.synset(row)
            if self.language == "en":
                return synset._replace(lemmas=tuple(dict.fromkeys(synset.lemmas + lemmas)))
            return synset._replace(
                lemmas=lemmas or synset.lemmas, definition=(gloss or synset).definition
            )
        assert gloss
        above = self.row_of(gloss.hypernym or "")
        hypernym = (
            gloss.hypernym if above is None or self.is_new(above) else self.synset(above).name
        )
        name = self.new_ids[row - self._wordnet.synset_count]
        return Synset(name, None, gloss.supersense, gloss.definition, lemmas, hypernym)
