"""Normalise, tokenise and lemmatise the text of a language.

Tokens come from spaCy's tokeniser, and lemmas from simplemma's table of forms. The results are
memoised, so that each distinct string is analysed only once.
"""

import gc
import re
import threading
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Mapping, Set
from functools import cache, cached_property, partial
from typing import Any, TypeVar

import orjson

from wsd_boot.errors import InputError
from wsd_boot.files.cache import cached_bytes, installed_version
from wsd_boot.text import affixes
from wsd_boot.text.features import NUMBER
from wsd_boot.text.plain_english import english_lists, plain_tokens
from wsd_boot.text.typography import TYPOGRAPHY, plain_text

V = TypeVar("V")
MEMO_SIZE = 100_000
"""The most results that a `Memo` holds before it is emptied."""
BUCKETS = 1024
"""The number of parts into which a `LemmaTable` is split, each of which is parsed when needed."""
SIMPLEMMA_CODES = {"hr": "hbs", "sr": "hbs", "bs": "hbs", "no": "nb"}
"""Maps spaCy's code for a language to simplemma's, where they differ."""
_PLAIN_CHARACTERS = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "\ufeff": None, "\xad": None}
)
"""Straightens curly quotes, and removes byte order marks and soft hyphens."""
_HAN = re.compile("[\u3400-\u9fff]")
"""A Chinese character."""
MEASURE_WORDS = "个只条张件位本把块片朵束枝棵株根颗种些盆杯瓶家座场次"
"""Common Chinese measure words. The segmenter's dictionary joins some of them to their nouns."""
RULE_BASED_TOKENISER = {"nlp": {"tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}}
"""The spaCy configuration for Korean, whose default tokeniser needs MeCab, which pip cannot install."""


def strip_typography(text: str) -> str:
    r"""Remove vowel marks, footnote marks and invisible characters, and spell out ligatures.

    Example:
        >>> strip_typography("ﬂow\xader")
        'flower'
    """
    return text if text.isascii() else TYPOGRAPHY.sub(plain_text, text)


def normalise_unicode(text: str) -> str:
    """Compose accents and straighten quotes, so that text matches however it was typed.

    Byte order marks and soft hyphens are removed.

    Example:
        >>> normalise_unicode("“plant”")
        '"plant"'
    """
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).translate(_PLAIN_CHARACTERS)


def fold_case(text: str) -> str:
    """Return the text in lower case, with straight apostrophes, and with its length unchanged.

    An offset in the result is therefore valid in the original. `str.lower` alone would turn "İ" into
    two characters.

    Example:
        >>> fold_case("İzmir’s")
        "izmir's"
    """
    return text.lower() if text.isascii() else text.replace("İ", "i").replace("’", "'").lower()


class Memo(dict[str, V]):
    """A dictionary that computes and stores the value of each missing key.

    Looking up a known key runs no Python code, so `map(memo.__getitem__, keys)` is very fast. To
    limit its memory, the dictionary is emptied whenever it reaches `MEMO_SIZE` entries.

    Args:
        compute: Returns the value for a key.
        on_clear: Called each time that the dictionary has been emptied.
    """

    def __init__(
        self, compute: Callable[[str], V], on_clear: Callable[[], None] | None = None
    ) -> None:
        self.compute = compute
        self.on_clear = on_clear

    def __missing__(self, key: str) -> V:
        """Compute, store and return the value of a new key, emptying a full dictionary first."""
        if len(self) >= MEMO_SIZE:
            self.clear()
            if self.on_clear:
                self.on_clear()
        value = self[key] = self.compute(key)
        return value


class Language:
    """The tokeniser and lemmatiser of one language. Get the shared one from `get_language`.

    Attributes:
        code: spaCy's code for the language, such as "en".
        tokens: Maps a chunk of text that is already split at white space to its lower-case tokens.
        lemmas: Maps a lower-case token to the result of `lemmatise`.
        bases: Maps a lower-case word to what it may be without its clitics or case endings.
    """

    def __init__(self, code: str) -> None:
        self.code = code
        self._tokeniser_lock = threading.Lock()
        self.tokens = Memo(self._tokenise, on_clear=self._drop_nlp)
        self.lemmas = Memo(self.lemmatise)
        self.bases = Memo(self._find_bases)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the code, so that another process uses its own shared `Language`."""
        return get_language, (self.code,)

    @cached_property
    def nlp(self) -> Any:
        """Return a blank spaCy pipeline, which has the language's tokeniser and stop words."""
        import spacy
        from spacy.attrs import LANG

        config = RULE_BASED_TOKENISER if self.code == "ko" else {}
        try:
            nlp: Any = spacy.blank(self.code, config=config)
        except ImportError as error:
            raise InputError(
                f"spaCy cannot tokenise the language {self.code!r}: {error}\n"
                'Give a code such as "en" or "es", or "xx" for any language written with spaces.'
            ) from error
        # Working out each new word's shape, norm and so on would be half the cost of tokenising.
        nlp.vocab.lex_attr_getters = {LANG: nlp.vocab.lex_attr_getters[LANG]}
        return nlp

    @cached_property
    def stop_words(self) -> Set[str]:
        """Return spaCy's stop words for the language."""
        return english_lists().stop_words if self.code == "en" else self.nlp.Defaults.stop_words

    @cached_property
    def dictionary(self) -> "LemmaTable":
        """Return the language's table from each form to its lemma, loading it on first use."""
        return LemmaTable(self.code)

    def split(self, text: str) -> list[str]:
        """Return the tokens of a text, in lower case."""
        return [token for chunk in text.split() for token in self.tokens[chunk]]

    def lemmatise(self, token: str) -> str:
        """Return the lemma that stands for a lower-case token among a context's nearby words.

        Every number gives `NUMBER`. Punctuation and spaCy's stop words give "", because they say
        little about a sense unless they are next to the target.
        """
        if not any(map(str.isalpha, token)):
            return NUMBER if any(map(str.isdigit, token)) else ""
        return "" if token in self.stop_words else self.look_up(token)

    def look_up(self, token: str) -> str:
        """Return the lemma of a lower-case word, or the word itself if the table does not have it."""
        if not token.isalpha():
            return token
        # German nouns are listed with a capital.
        lemma = self.dictionary.get(token) or self.dictionary.get(token.capitalize()) or token
        return fold_case(lemma).replace(" ", "_")

    def is_word(self, token: str) -> bool:
        """Return whether the lemma table has this lower-case word, as it is or with a capital."""
        return token in self.dictionary or token.capitalize() in self.dictionary

    def is_separate_word(self, before: str, word: str, after: str) -> bool:
        """Return whether a segmenter finds `word` as a word between the text before and after it.

        This is for scripts without spaces. In Chinese, 花 (flower) is not a word in 花生 (peanut).
        """
        text = before + word + after
        start, end = len(before), len(before) + len(word)
        if _HAN.search(word) and self.code != "ja":
            spans = _chinese_word_spans(text, "default")
            # The search mode adds the words inside a compound, such as 银行 in 中国银行.
            if (start, end) in _chinese_word_spans(text, "search"):
                return True
            if before[-1:] in MEASURE_WORDS and (start - 1, end) in spans:
                return True
        else:
            with self._tokeniser_lock:
                spans = [(token.idx, token.idx + len(token)) for token in self.nlp.tokenizer(text)]
        boundaries = {offset for span in spans for offset in span}
        return start in boundaries and end in boundaries

    def _tokenise(self, chunk: str) -> tuple[str, ...]:
        """Split a chunk of text into normalised, lower-case tokens. `tokens` memoises the result."""
        if self.code == "en" and (tokens := plain_tokens(chunk)):
            return tokens
        with self._tokeniser_lock:
            doc = self.nlp.tokenizer(strip_typography(normalise_unicode(chunk)))
            return tuple([fold_case(token.text) for token in doc if not token.text.isspace()])

    def _drop_nlp(self) -> None:
        """Free the spaCy pipeline, whose vocabulary only ever grows. Its next use makes a new one."""
        self.__dict__.pop("nlp", None)
        gc.collect()

    def _find_bases(self, word: str) -> frozenset[str]:
        """Return what a word may be without its affixes. A word that is itself a lemma is not split."""
        is_lemma = self.dictionary.get(word) == word
        return frozenset(() if is_lemma else affixes.bases(word, self.code))


@cache
def get_language(code: str) -> Language:
    """Return the `Language` with this spaCy code. The whole process shares it and its memos."""
    return Language(code)


@cache
def get_pipeline(name: str) -> Any:
    """Load the trained spaCy pipeline with this name or path, once in each process.

    Its entity recogniser and any wsd_boot component are left out, since no feature needs them.
    """
    import spacy

    try:
        return spacy.load(name, exclude=["ner", "wsd_boot"])
    except (OSError, ImportError, ValueError, AttributeError) as error:
        raise InputError(
            f"Cannot load the spaCy pipeline {name!r}: {error}\n"
            f"Install it with `python -m spacy download {name}`, or train without --pipeline."
        ) from error


def _chinese_word_spans(text: str, mode: str) -> list[tuple[int, int]]:
    """Return the span of each word that jieba finds in Chinese text, in "default" or "search" mode."""
    import rjieba

    guess_unknown_words = False
    return [(start, end) for _, start, end in rjieba.tokenize(text, mode, guess_unknown_words)]


class LemmaTable(Mapping[str, str]):
    """A mapping from each form of a language to its lemma, which holds simplemma's table.

    simplemma takes from a quarter of a second to several seconds to load a table, in every process.
    So a copy is cached on disk in `BUCKETS` parts, and a part is parsed only when a form in it is
    looked up. The table is empty for a language that simplemma does not have.
    """

    def __init__(self, code: str) -> None:
        code = SIMPLEMMA_CODES.get(code, code)
        key = f"lemmas {code} {BUCKETS} {installed_version('simplemma')}"
        lines = cached_bytes(key, partial(_serialise_buckets, code)).split(b"\n")
        self._bucket = cache(lambda number: orjson.loads(lines[number]))

    def __getitem__(self, form: str) -> str:
        return self._bucket(_bucket_of(form))[form]

    def __iter__(self) -> Iterator[str]:
        return (form for number in range(BUCKETS) for form in self._bucket(number))

    def __len__(self) -> int:
        return sum(len(self._bucket(number)) for number in range(BUCKETS))

    def __bool__(self) -> bool:
        """Return whether the table has any form, without parsing every bucket as `len` would."""
        return any(map(self._bucket, range(BUCKETS)))


def _bucket_of(form: str) -> int:
    """Return the number of the lemma table's bucket for a form. It is the same in every process."""
    return zlib.crc32(form.encode(errors="replace")) % BUCKETS


def _serialise_buckets(code: str) -> bytes:
    """Return simplemma's table for a language as one line of JSON for each bucket of forms.

    Every bucket is empty for a language that simplemma does not have.
    """
    from simplemma.strategies.dictionaries.dictionary_factory import (
        SUPPORTED_LANGUAGES,
        DefaultDictionaryFactory,
    )

    buckets: list[dict[str, str]] = [{} for _ in range(BUCKETS)]
    if code in SUPPORTED_LANGUAGES:
        for form, lemma in DefaultDictionaryFactory().get_dictionary(code).items():
            buckets[_bucket_of(form)][form] = lemma
    return b"\n".join(map(orjson.dumps, buckets))
