"""Find targets in raw text. Only the text round them is ever tokenised."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple, Self

from ahocorasick_rs import AhoCorasick

from wsd_boot.corpus.documents import DocId, Document
from wsd_boot.text.language import Language, fold, plain

CONTEXT_CHARACTERS = 400
"""Characters of context that an occurrence keeps on each side."""
BREAK = re.compile(
    r"""\n(?:(?<=[.!?。！？]\n)|(?<=[.!?。！？]["'”’)\r ]\n)|(?<=[.!?]["'”’) ]\r\n)|[^\S\n]*\n)"""
)
"""Context stops at an empty line, and at a line that ends a sentence."""
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")


class Forms(NamedTuple):
    """How a target may be written."""

    forms: tuple[str, ...]
    case_sensitive: bool = False


class Occurrence(NamedTuple):
    """A target and its context: all that training and tagging ever see of a document."""

    doc: DocId
    start: int
    end: int
    word: str
    left: str
    text: str
    right: str

    @classmethod
    def at(cls, doc: DocId, text: str, start: int, end: int, word: str, offset: int = 0) -> Self:
        """The occurrence at `text[start:end]`, where `text` starts at `offset` in its document."""
        left, right = (
            text[max(start - CONTEXT_CHARACTERS, 0) : start],
            text[end : end + CONTEXT_CHARACTERS],
        )
        if "\n" in left:
            left = BREAK.split(left)[-1]
        if "\n" in right and (stop := BREAK.search(right)):
            right = right[: stop.start()]
        return cls(doc, start + offset, end + offset, word, left, text[start:end], right)

    @property
    def context(self) -> tuple[str, str, str]:
        return self.left, self.text, self.right

    def line(self, characters: int = 60) -> tuple[str, str, str]:
        """Whole words of context on each side, on one line."""
        left, text, right = (re.sub(r"\s+", " ", plain(part)) for part in self.context)
        if len(left) > characters:
            left = left[-characters:].split(" ", 1)[-1]
        if len(right) > characters:
            right = right[:characters].rsplit(" ", 1)[0]
        return left.lstrip(), text, right.rstrip()


def _spellings(form: str, case_sensitive: bool) -> set[str]:
    forms = {form} if case_sensitive else {fold(form), fold(form.upper())}
    return {unicodedata.normalize(kind, f) for f in forms for kind in ("NFC", "NFD")}


class Finder:
    """One pass over a text finds every form of every target."""

    def __init__(self, targets: Mapping[str, Forms], language: Language) -> None:
        self.targets, self.language = targets, language
        self._words = {
            fold(plain(form)): word for word, (forms, _) in targets.items() for form in forms
        }
        self._words |= {fold(word): word for word in targets} | {word: word for word in targets}
        # The automaton finds a form's first word. A pattern checks the rest, and the letter case.
        checks: dict[str, list[tuple[str, re.Pattern[str] | None, bool]]] = defaultdict(list)
        for word, (forms, cased) in targets.items():
            spellings = {spelling for form in forms for spelling in _spellings(plain(form), cased)}
            for spelling in sorted(spellings, key=lambda form: (-len(form), form)):
                parts = spelling.split()
                pattern = r"\s{1,40}".join(re.escape(part).replace("'", "['’]") for part in parts)
                check = re.compile(pattern) if cased or len(parts) > 1 else None
                checks[fold(parts[0])].append((word, check, cased))
        self._automaton, self._checks = AhoCorasick(list(checks)), list(checks.values())

    def __reduce__(self) -> tuple[object, ...]:
        return Finder, (self.targets, self.language)

    def word_for(self, name: str) -> str | None:
        """The target that an annotated corpus means by a lemma or a form."""
        return self._words.get(name) or self._words.get(fold(plain(name)))

    def find(self, documents: Iterable[Document]) -> list[Occurrence]:
        return list(chain.from_iterable(map(self.find_in, documents)))

    def find_in(self, document: Document) -> Iterator[Occurrence]:
        """The document's occurrences in order. Of a target's overlapping forms, the longest."""
        text = document.text
        if not text.isascii():
            text = text.encode(errors="replace").decode()  # Rust takes no lone surrogates.
        spans = self._search(text)
        if document.marked_words:
            spans = [span for span in spans if span[2] not in document.marked_words]
            spans += [(a, -b, word) for a, b, word in document.marks if word in self.targets]
        low, high = document.own
        taken: dict[str, int] = {}
        for start, negative_end, word in sorted(spans):
            if start >= taken.get(word, 0):
                taken[word] = -negative_end
                if low <= start < high:
                    yield Occurrence.at(
                        document.id, text, start, -negative_end, word, document.offset
                    )

    def _search(self, text: str) -> list[tuple[int, int, str]]:
        folded, spans = fold(text), []
        for index, start, stop in self._automaton.find_matches_as_indexes(folded, overlapping=True):
            before = folded[start - 1 : start]
            if "a" <= before <= "z" and folded[start] <= "z":
                continue
            for word, check, cased in self._checks[index]:
                end = stop
                if check:
                    if not (match := check.match(text if cased else folded, start)):
                        continue
                    end = match.end()
                if (
                    (before == " " or self._edge(folded, start))
                    and (folded[end : end + 1] == " " or self._edge(folded, end))
                    and not (check and BREAK.search(text, start, end))
                ):
                    spans.append((start, -end, word))
        return spans

    def _edge(self, text: str, at: int) -> bool:
        """Whether a word may start or end here."""
        if at in (0, len(text)):
            return True
        pair = text[at - 1 : at + 1]
        if pair == "n'":
            return text[at + 1 : at + 2] != "t"  # "can't", "won't"
        if pair.isascii():
            return not pair.isalnum()
        if not all(unicodedata.category(letter)[0] in "LMN" for letter in pair):
            return True
        return bool(_UNSPACED.search(pair)) and self.language.splits_at(
            text[max(at - 20, 0) : at], text[at : at + 20]
        )
