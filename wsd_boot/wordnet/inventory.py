"""Look up WordNet's senses and synsets in the tables that ship with the package.

A *form* is a word or phrase in the spelling used for look-up, such as "take_off". A *sense* is one
meaning of one lemma, and a *synset* is a set of senses that mean the same.
"""

import re
import unicodedata
import zlib
from bisect import bisect_left
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa

from wsd_boot.files.cache import cached_bytes
from wsd_boot.text.language import normalise_unicode, strip_typography

DATA = Path(__file__).with_name("data")
"""The folder of the shipped tables and networks."""
POS_TAGS = "nvar"
"""WordNet's letters for noun, verb, adjective and adverb. The tables store an index into this."""
SYMBOLS = {"%": "percent"}
"""The forms of the symbols that gold data uses as lemmas."""
ENDINGS: dict[str, dict[str, list[str]]] = {
    "n": {
        "s": [""],
        "ses": ["s"],
        "xes": ["x"],
        "zes": ["z"],
        "ches": ["ch"],
        "shes": ["sh"],
        "men": ["man"],
        "ies": ["y"],
    },
    "v": {"s": [""], "ies": ["y"], "es": [""], "ed": ["e", ""], "ing": ["e", ""]},
    "a": {"er": ["", "e"], "est": ["", "e"]},
    "r": {},
}
"""For each part of speech, its regular endings and what may replace each to give the base form."""
_ALL_ENDINGS = {pos: tuple(endings) for pos, endings in ENDINGS.items()}
_SEPARATORS = re.compile(r"[\s_\-‐‑]+")
"""A run of spaces, underscores and hyphens, including Unicode's two hyphens."""


class WordNetSense(NamedTuple):
    """One meaning of one lemma in WordNet."""

    number: int
    """The sense's row in the inventory."""
    key: str
    """WordNet's sense key, such as "bank%1:17:01::"."""
    form: str
    """The lemma, as `form_of` spells it."""
    pos: str
    """One of `POS_TAGS`. Satellite adjectives count as adjectives."""
    synset: int
    """The row of its synset, which `Inventory.synset` takes."""
    rank: int
    """Its place, from 1, among the lemma's senses of this part of speech. Common ones come first."""
    capitalised: bool
    """Whether WordNet writes the lemma only with capitals in this sense, as it does names."""


class Synset(NamedTuple):
    """A set of synonyms in WordNet, with their shared definition."""

    name: str
    """NLTK's name for it, such as "bank.n.01"."""
    offset: int | None
    """Its byte offset in WordNet's data file, which identifies it within a part of speech."""
    supersense: str | None
    """Its broad class, such as "noun.object"."""
    definition: str
    lemmas: tuple[str, ...]
    hypernym: str | None
    """The name of the more general synset above it. Of several, this is the alphabetically first."""


class Inventory:
    """A read-only table of WordNet's senses that is searched by written form.

    Senses are sorted by form, part of speech and rank, so a binary search finds them and no
    dictionary has to be built at start-up.

    Attributes:
        language: The code of its words' language.
        keys: Every sense's key, in the order of the rows.
        supersenses: The names of the broad classes of synsets.
        irregular: For each part of speech, a map from an irregular form to its base forms.
        entries, candidates, is_word, bases, synset: Cached versions of the private methods that
            have these names.
    """

    language = "en"

    def __init__(self, folder: Path) -> None:
        """Open the tables in a folder such as `DATA`."""
        senses = read_table(folder / "senses.arrow")
        synsets = read_table(folder / "synsets.arrow")
        self.keys = senses["key"].chunk(0)
        self._sense_columns = [
            numeric_column(senses, name).data for name in ("pos", "synset", "rank", "capital")
        ]
        self._synset_columns = {name: synsets[name].chunk(0) for name in Synset._fields}
        self.supersenses: list[str] = synsets["supersense"].chunk(0).dictionary.to_pylist()
        self.irregular = orjson.loads((folder / "irregular.json").read_bytes())
        self.synset_count = len(synsets)
        self._forms = _forms_of_keys(self.keys)
        self._cache_lookups()

    def _cache_lookups(self) -> None:
        """Make the cached versions of the look-ups."""
        self.entries = lru_cache(2**15)(self._entries)
        self.candidates = lru_cache(2**16)(self._candidates)
        self.is_word = lru_cache(2**15)(self._is_word)
        self.bases = lru_cache(2**15)(self._bases)
        self.synset = lru_cache(2**14)(self._synset)

    def sense(self, row: int) -> WordNetSense:
        """Return the sense in this row of the table."""
        pos, synset, rank, capital = self._sense_columns
        key, form = self.keys[row].as_py(), self._forms[row]
        return WordNetSense(
            row, key, form, POS_TAGS[pos[row]], synset[row], rank[row], capital[row] > 0
        )

    def lemma(self, sense: WordNetSense) -> str:
        """Return a sense's lemma, as records give it."""
        return sense.key.partition("%")[0].replace("_", " ")

    def senses_of(self, synset: int) -> list[WordNetSense]:
        """Return the senses of the synset in this row."""
        rows, bounds = self._senses_by_synset
        return list(map(self.sense, rows[bounds[synset] : bounds[synset + 1]].tolist()))

    @cached_property
    def _senses_by_synset(self) -> tuple[Any, Any]:
        """The senses' rows in the order of their synsets, and where each synset's start among them."""
        _, synsets, _, _ = self._sense_columns
        return np.argsort(synsets, kind="stable"), np.r_[0, np.bincount(synsets).cumsum()]

    @cached_property
    def synset_ids(self) -> list[str]:
        """The id of each synset as SemEval's keys write it, such as "wn:08420278n"."""
        names, offsets = (self._synset_columns[name].to_pylist() for name in ("name", "offset"))
        letters = (name.rsplit(".", 2)[1].replace("s", "a") for name in names)
        return [f"wn:{offset:08}{pos}" for offset, pos in zip(offsets, letters, strict=True)]

    @cached_property
    def synset_rows(self) -> dict[str, int]:
        """The row of each synset, by its id and by its id in the Interlingual Index, such as "i35545".

        That index numbers the adjectives, adverbs, verbs and nouns in turn, in order of offset.
        """
        rows = {synset_id: row for row, synset_id in enumerate(self.synset_ids)}
        in_order = sorted(rows, key=lambda synset_id: ("arvn".index(synset_id[-1]), synset_id))
        return rows | {
            f"i{number}": rows[synset_id] for number, synset_id in enumerate(in_order, 1)
        }

    def telling_case(self, form: str, case: int) -> int:
        """Return a word's letter case as a sign of its sense. In English it is the case as written."""
        return case

    def has_word(self, form: str, case: int) -> bool:
        """Return whether a word of a text, in one of `segments.CASES`, has any sense."""
        return self.is_word(form)

    def how_found(self, sense: WordNetSense, form: str) -> list[str]:
        """Return evidence that says how a candidate was found, which in WordNet needs no saying."""
        return []

    def has_prefix(self, prefix: str) -> bool:
        """Return whether any form in WordNet starts with this prefix."""
        row = bisect_left(self._forms, prefix)
        return row < len(self._forms) and self._forms[row].startswith(prefix)

    def of_lemma(self, lemma: str, pos: str | None) -> tuple[WordNetSense, ...]:
        """Return a lemma's senses, allowing for a lemma or a part of speech that is wrong.

        If WordNet lacks the lemma in this part of speech, it is read as an inflected form. If that
        fails too, or `pos` is None, the senses of every part of speech are returned.
        """
        form = form_of(lemma, self.language)
        senses = tuple(sense for sense in self.entries(form) if sense.pos == pos)
        if pos and not senses:
            senses = self.candidates(form, pos)
        return senses or tuple(sense for tag in POS_TAGS for sense in self.candidates(form, tag))

    def of_key(self, key: str) -> WordNetSense | None:
        """Return the sense that has this sense key, or None. SemCor's variant keys match too."""
        wanted = _normalise_key(key)
        senses = self.entries(form_of(key))
        return next((sense for sense in senses if _normalise_key(sense.key) == wanted), None)

    def phrases_with(self, form: str) -> list[WordNetSense]:
        """Return the senses of the two-word entries that have this word first or last.

        For "arms" they include those of "arms_race" and "small_arms".
        """
        word = re.escape(form)
        pattern = re.compile(f"{word}_[a-z]+|[a-z]+_{word}")
        rows = self._phrase_rows
        near = {*rows.get(form.partition("_")[0], ()), *rows.get(form.rpartition("_")[2], ())}
        return [self.sense(row) for row in sorted(near) if pattern.fullmatch(self._forms[row])]

    @cached_property
    def _phrase_rows(self) -> dict[str, list[int]]:
        """Map a word to the rows of the entries of several words that start or end with it."""
        rows = defaultdict(list)
        for row, form in enumerate(self._forms):
            if "_" in form:
                first, *_, last = form.split("_")
                rows[first].append(row)
                rows[last].append(row)
        return dict(rows)

    def base_forms(self, word: str, pos: str) -> list[str]:
        """Return the word, then every form that it might be an inflection of.

        The forms are guesses, which WordNet may lack. A listed irregular word gets no regular ones.

        Example:
            >>> get_inventory().base_forms("hoping", "v")
            ['hoping', 'hope', 'hop']
        """
        if word in self.irregular[pos]:
            return list(dict.fromkeys([word, *self.irregular[pos][word]]))
        bases = [word]
        if word.endswith(_ALL_ENDINGS[pos]) and not word.endswith("ss"):
            for ending, replacements in ENDINGS[pos].items():
                if word.endswith(ending) and len(word) > len(ending) + 1:
                    bases += [word.removesuffix(ending) + new for new in replacements]
        return bases

    def _bases(self, word: str) -> frozenset[str]:
        """Return the word's `base_forms` in all parts of speech together."""
        return frozenset().union(*(self.base_forms(word, pos) for pos in POS_TAGS))

    def _is_word(self, form: str) -> bool:
        """Return whether a possibly inflected form has a sense in any part of speech."""
        return any(self.candidates(form, pos) for pos in POS_TAGS)

    def _candidates(self, form: str, pos: str) -> tuple[WordNetSense, ...]:
        """Return the senses, of one part of speech, that a possibly inflected form may have.

        A verb phrase may inflect its first word ("took_off"), and a noun phrase its first or its
        last ("attorneys_general", "interest_rates").
        """
        bases = self.base_forms(form, pos)
        if "_" in form and pos in "nv":
            first, _, after_first = form.partition("_")
            bases += [f"{base}_{after_first}" for base in self.base_forms(first, pos)]
            if pos == "n":
                before_last, _, last = form.rpartition("_")
                bases += [f"{before_last}_{base}" for base in self.base_forms(last, pos)]
        return tuple(
            [
                sense
                for base in dict.fromkeys(bases)
                for sense in self.entries(base)
                if sense.pos == pos
            ]
        )

    def _entries(self, form: str) -> tuple[WordNetSense, ...]:
        """Return the senses of exactly this form, in every part of speech."""
        return tuple(map(self.sense, self._rows_of(form)))

    def _rows_of(self, form: str) -> range:
        """Return the rows of the sorted forms that are exactly this one."""
        first = end = bisect_left(self._forms, form)
        while end < len(self._forms) and self._forms[end] == form:
            end += 1
        return range(first, end)

    def _synset(self, row: int) -> Synset:
        """Return the synset in this row of the synsets' table."""
        name, offset, supersense, definition, lemmas, hypernym_row = (
            column[row].as_py() for column in self._synset_columns.values()
        )
        words = tuple([lemma.replace("_", " ") for lemma in lemmas.split()])
        hypernym = self._synset_columns["name"][hypernym_row].as_py() if hypernym_row >= 0 else None
        return Synset(name, offset, supersense, definition, words, hypernym)


def _forms_of_keys(keys: Any) -> list[str]:
    """Return the form of each sense key in an Arrow array. That is slow, so they are cached on disk."""
    checksum = zlib.crc32(keys.buffers()[-1])
    joined = cached_bytes(
        f"WordNet's forms {checksum}", lambda: "\n".join(map(form_of, keys.to_pylist())).encode()
    )
    return joined.decode().split("\n")


def get_inventory(folder: Path = DATA) -> Inventory:
    """Return the inventory in a folder, by default the shipped one. Each is opened once."""
    return _open_inventory(folder)


@cache
def _open_inventory(folder: Path) -> Inventory:
    """Open an inventory and cache it.

    A cache on `get_inventory` itself would treat calls with and without its default as different.
    """
    return Inventory(folder)


@lru_cache(2**15)
def wordnet_spelling(text: str, language: str = "en") -> str:
    """Spell text for look-up: in lower case, and with `_` for spaces and hyphens.

    English loses its accents too, since WordNet has none.

    Example:
        >>> wordnet_spelling("Far-off Café"), wordnet_spelling("Café", "es")
        ('far_off_cafe', 'café')
    """
    if language != "en":
        text = strip_typography(normalise_unicode(text))
    elif not text.isascii():
        letters = unicodedata.normalize("NFKD", text.replace("’", "'"))
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return _SEPARATORS.sub("_", text.lower())


def form_of(lemma_or_key: str, language: str = "en") -> str:
    """Return the form under which the inventory lists a lemma, or the lemma of a sense key.

    A final full stop is dropped, because words cut from a text never include one.

    Example:
        >>> form_of("bank%1:17:01::"), form_of("U.S."), form_of("%")
        ('bank', 'u.s', 'percent')
    """
    lemma = lemma_or_key.partition("%")[0]
    return wordnet_spelling(lemma, language).rstrip(".") or SYMBOLS.get(lemma_or_key, "")


def _normalise_key(key: str) -> str:
    """Remove the two ways in which SemCor's sense keys differ from WordNet's.

    SemCor writes some satellite adjectives (%5) as plain ones (%3), and some keys keep a marker of
    the adjective's position: "(a)", "(p)" or "(ip)".
    """
    return re.sub(r"\((a|p|ip)\)", "", key.replace("%5", "%3"))


def read_table(path: Path) -> pa.Table:
    """Read a whole Arrow file, without starting Arrow's threads."""
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_file(pa.memory_map(str(path)), options=options).read_all()


def numeric_column(table: pa.Table, name: str) -> np.ndarray:
    """Return a column of numbers as a NumPy array, without copying it.

    Arrow's own `to_numpy` would spend a second importing pandas.
    """
    return np.from_dlpack(table[name].chunk(0))
