"""Clean a document into the text that a person reads, and map offsets back to the original.

`prose_of` removes markup, invisible characters, footnote marks and optional vowel marks. It spells
out entities and ligatures, and joins words that were hyphenated at the end of a line.

URLs, e-mail addresses, handles and encoded data stay in the text, but what is inside them does not
count as words. `in_addresses` finds the spans that lie in one.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import compress, count
from operator import itemgetter

from wsd_boot.corpus.documents import HIDDEN, Document
from wsd_boot.corpus.entities import ENTITY, unescape_entity
from wsd_boot.corpus.markup import BLOCKS, INLINE, PARAGRAPH
from wsd_boot.text.language import Language, fold_case, strip_typography
from wsd_boot.text.typography import TYPOGRAPHY, plain_text

Edit = tuple[int, int, str]
"""The start and the end of a span of the original text, and the text that replaces it."""
Change = tuple[int, int, int, int]
"""An edit's start and end in the cleaned text, and then in the text before it was made.

It is a plain tuple, since a page may have very many.
"""

LONGEST_HALF = 30
"""The most letters that are read on each side of a hyphen at the end of a line."""
_LETTERS = re.compile(rf"[^\W\d_]{{0,{LONGEST_HALF}}}")
"""A run of letters, which may be empty."""
_HIDDEN = re.compile(f"{HIDDEN}+")
"""A run of markup that a file's reader has masked."""
_TAG = re.compile(
    r"""</?(?P<name>[a-z][a-z0-9]{0,9})
    (?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*  # Attributes, with or without quotes.
    \s*/?>""",
    re.VERBOSE,
)
"""An opening or closing tag with a lower-case name."""
_LINE_END = r"[ \t]{0,3}(?:\r\n?|\n)[ \t]*(?=[^\W\d_])"
"""A line end with the spaces round it, when the next line starts with a letter."""
_HYPHEN = re.compile(rf"-{_LINE_END}")
"""An ASCII hyphen at the end of a line."""
_OTHER_HYPHEN = re.compile(rf"[\xad\u2010¬]{_LINE_END}")
"""A soft hyphen, a Unicode hyphen or the "¬" of scanned text, at the end of a line."""
_BRACKETED_NOTE = re.compile(
    r"\[(?<=[^\s\[]\[)(?:\^\w{1,20}|\d{1,3}(?:[,–-] ?\d{1,3}){0,9})\](?!\w)"
)
"""A footnote mark in square brackets that is attached to the text before it: "[1]" or "[^note]"."""

_URL_REST = r"""[^\s<>"\u3000-\u9fff\uff00-\uffef]*"""
"""The rest of a URL. It stops at Chinese or Japanese text, which puts no space after a URL."""
_DOMAIN_PART = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}"
"""One of the parts of a domain name between its dots."""
ADDRESS = re.compile(
    rf"""(?<![A-Za-z0-9])(?:
        [A-Za-z]{{2,10}}://{_URL_REST}  # A URL with its scheme.
        | (?:mailto:|data:[a-z]+/|[Ww]{{3}}\.)[A-Za-z0-9]{_URL_REST}
        | [A-Za-z0-9][A-Za-z0-9._%+-]{{0,63}}@{_DOMAIN_PART}(?:\.{_DOMAIN_PART})+  # E-mail.
        | @[A-Za-z0-9_]+  # A handle.
        | (?:{_DOMAIN_PART}\.){{1,5}}[a-z]{{2,6}}/{_URL_REST}  # A domain with a path.
        # A domain alone. It must be in lower case, since "Amazon.com" is a name.
        | (?:[a-z0-9][a-z0-9-]{{0,62}}\.){{1,5}}(?:com|org|net|edu|gov|io)\b
        | (?=[A-Za-z+/]{{0,59}}[0-9])[A-Za-z0-9+/]{{60,}}  # Base64.
    )""",
    re.VERBOSE,
)
"""A URL, an e-mail address, a handle, or encoded data."""
_ADDRESS_HINT = re.compile(r"[@:]|\.[A-Za-z]|\S{60}")
"""Something that every `ADDRESS` contains, and that is much quicker to search for."""
_CHUNK_END = re.compile(r"[ \n]|$")
"""A space, a line end, or the end of the text. No address goes past one."""


class Prose:
    """A cleaned document that can map its offsets back to those of the original.

    Args:
        given: The original document.
        edits: The first changes to make. See `edit`.

    Attributes:
        given: The original document.
        document: The cleaned document. Its offset is 0.
    """

    __slots__ = ("_passes", "document", "given")

    def __init__(self, given: Document, edits: list[Edit]) -> None:
        self.given = self.document = given
        self._passes: list[list[Change]] = []
        self.edit(edits)

    def edit(self, edits: list[Edit]) -> None:
        """Make more changes to the cleaned document.

        Args:
            edits: The changes, in any order, with offsets into the text as it has been cleaned so
                far. Of those that overlap, only the one that starts first is made, or the longest
                if they start together.
        """
        given = self.document
        changes = [(0, 0, 0, 0)]  # The empty first one gives every search a result.
        given_text = given.mask or given.text
        parts = []
        given_end = clean_end = 0
        for start, end, replacement in sorted(edits, key=_by_start_then_longest):
            if start >= given_end:
                parts += [given_text[given_end:start], replacement]
                clean_start = clean_end + start - given_end
                clean_end = clean_start + len(replacement)
                given_end = end
                changes.append((clean_start, clean_end, start, end))
        text = "".join([*parts, given_text[given_end:]])

        margins = given.margins
        if any(margins):
            own_start, own_end = (_clean_offset(changes, offset) for offset in given.own)
            margins = own_start, len(text) - own_end
        self.document = Document(given.id, text, 0, margins)
        self._passes.append(changes)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Convert a span of the cleaned text to the span of the original text that it came from.

        A span that starts or ends inside a replacement takes in all of the text that was replaced.

        Example:
            >>> prose = Prose(Document(0, "a caf&eacute; plant"), [(5, 13, "é")])
            >>> prose.document.text, prose.span(2, 6)
            ('a café plant', (2, 13))
        """
        for changes in reversed(self._passes):
            start, end = _given_span(changes, start, end)
        return start, end


def _clean_offset(changes: list[Change], given_offset: int) -> int:
    """Convert an offset in the text before some changes to one in the text after them.

    An offset inside a span that was replaced maps to the end of the replacement.
    """
    by_given_start = itemgetter(2)
    latest = bisect_right(changes, given_offset, key=by_given_start) - 1
    clean_start, clean_end, given_start, given_end = changes[latest]
    if given_offset == given_start:
        return clean_start
    return clean_end + max(given_offset - given_end, 0)


def _given_span(changes: list[Change], start: int, end: int) -> tuple[int, int]:
    """Convert a span of the text after some changes to one of the text before them."""
    by_clean_start = itemgetter(0)
    # Each end of the span is measured from the last change before it.
    before_start = bisect_right(changes, start, key=by_clean_start) - 1
    _, clean_end, given_start, given_end = changes[before_start]
    span_start = given_start if start < clean_end else given_end + start - clean_end
    before_end = bisect_left(changes, end, key=by_clean_start) - 1
    _, clean_end, _, given_end = changes[before_end]
    return span_start, given_end + max(end - clean_end, 0)


def prose_of(document: Document, language: Language) -> Prose | None:
    """Clean a document of markup, entities, split words and typography.

    Returns:
        The cleaned document, or None if there is nothing to change. A document of gold data is
        never changed, because its annotations are offsets into the text as it stands.
    """
    text = document.mask or document.text
    may_need_edits = document.mask or any(mark in text for mark in "&<\n\r[")
    if document.marked_words or (text.isascii() and not may_need_edits):
        return None
    edits = list(_find_edits(text, bool(document.mask), language))
    prose = Prose(document, edits) if edits else None
    # What a character means depends on its neighbours, which tags and entities would hide.
    edits = list(_typography_edits(prose.document.text if prose else text))
    if prose and edits:
        prose.edit(edits)
    return prose or (Prose(document, edits) if edits else None)


def _by_start_then_longest(edit: Edit) -> tuple[int, int]:
    """Return the key that sorts edits by their start, and then with the longest first."""
    start, end, _ = edit
    return start, -end


def _find_edits(text: str, is_masked: bool, language: Language) -> Iterator[Edit]:
    """Yield the edits that remove markup and join split words. They are unsorted, and may overlap.

    Most texts need none, so a slow pattern runs only if a quick test shows that it could match.

    Args:
        text: A document's text, or its mask if it has one.
        is_masked: Whether it is a mask, in which each character of markup is `HIDDEN`.
        language: Its lemma table helps to decide which hyphens split a word.
    """
    if is_masked:
        yield from ((*match.span(), "") for match in _HIDDEN.finditer(text))
    if "\r" in text:  # A carriage return by itself ends a line too.
        yield from ((*match.span(), "\n") for match in re.finditer("\r(?!\n)", text))
    if "&" in text:
        yield from _entity_edits(text)
    if "<" in text:
        yield from _tag_edits(text)
    yield from _hyphen_edits(text, _HYPHEN, language)
    if not text.isascii():
        yield from _hyphen_edits(text, _OTHER_HYPHEN, language)


def _entity_edits(text: str) -> Iterator[Edit]:
    """Yield the edits that replace each known HTML entity with the characters that it stands for."""
    for match in ENTITY.finditer(text):
        characters = unescape_entity(match[0])
        if characters != match[0]:
            yield *match.span(), characters


def _tag_edits(text: str) -> Iterator[Edit]:
    """Yield the edits that replace HTML tags with the paragraph break or the space that they show as.

    Only HTML's own elements are taken for tags, because something like <IBM> may be text.
    """
    for match in _TAG.finditer(text):
        name = match["name"]
        if name in BLOCKS:
            yield *match.span(), PARAGRAPH
        elif name in INLINE:
            yield *match.span(), ""
        elif name in ("br", "img"):
            yield *match.span(), " "


def _hyphen_edits(text: str, hyphen: re.Pattern[str], language: Language) -> Iterator[Edit]:
    """Yield the edits that join each word that was split at a line end with this kind of hyphen."""
    for match in hyphen.finditer(text):
        if _is_split_word(text, match, language):
            yield *match.span(), ""


def _is_split_word(text: str, hyphen: re.Match[str], language: Language) -> bool:
    """Return whether a hyphen at a line end splits one word ("trans-plant") or joins two.

    It is taken to join two, as in "plant-based", if each half is a known word and the whole is not,
    or if a capital follows a lower-case half.
    """
    # A pattern cannot match backwards, so the first half is read from the reversed text.
    reversed_before = text[max(hyphen.start() - LONGEST_HALF, 0) : hyphen.start()][::-1]
    first = _LETTERS.match(reversed_before)[0][::-1]  # type: ignore[index]
    second = _LETTERS.match(text, hyphen.end())[0]  # type: ignore[index]
    if not first or (first.islower() and second[0].isupper()):
        return False
    if hyphen[0].startswith(("\xad", "¬")):  # These are used only to split a word.
        return True
    if language.is_word(fold_case(first + second)):
        return True
    return not (language.is_word(fold_case(first)) and language.is_word(fold_case(second)))


def _typography_edits(text: str) -> Iterator[Edit]:
    """Yield the edits that remove marks and invisible characters, and spell out ligatures."""
    if "[" in text:
        yield from ((*match.span(), "") for match in _BRACKETED_NOTE.finditer(text))
    if text.isascii():
        return
    for match in TYPOGRAPHY.finditer(text):
        start, end = match.span()
        if match["marks"] and text[start - 1 : start].isalpha():
            # Replace the letter together with its marks, so that a word's span includes the last one.
            yield start - 1, end, strip_typography(text[start - 1 : end])
        elif (plain := plain_text(match)) != match[0]:
            yield start, end, plain


def without_addresses(text: str) -> str:
    """Return the text with spaces in place of each `ADDRESS`, such as a URL.

    Example:
        >>> without_addresses("See x.org/a now.")
        'See         now.'
    """
    if not _ADDRESS_HINT.search(text):
        return text
    chunks = re.split("([ \n])", text)
    for number in compress(count(), map(_ADDRESS_HINT.search, chunks)):
        chunks[number] = ADDRESS.sub(lambda address: " " * len(address[0]), chunks[number])
    return "".join(chunks)


def in_addresses(text: str, spans: list[list[int]]) -> list[bool]:
    """Return whether each span starts inside an `ADDRESS`, such as a URL, without being all of it.

    A span that is a whole address gives False, since a target may itself be one ("@plant").

    Args:
        text: The text. Only the chunks of it that hold a span are searched.
        spans: Pairs of a start and an end offset, sorted by start.

    Example:
        >>> in_addresses("x.org/plant (plant)", [[6, 11], [13, 18]])
        [True, False]
    """
    is_inside = []
    chunk_end = 0
    addresses: list[tuple[int, int]] = []  # Those of the current chunk, with the earliest last.
    for start, end in spans:
        if start >= chunk_end:
            # Searching back only to the previous chunk keeps the total time linear.
            chunk_start = max(text.rfind(" ", chunk_end, start) + 1, chunk_end)
            chunk_start = max(text.rfind("\n", chunk_start, start) + 1, chunk_start)
            chunk_end = _CHUNK_END.search(text, start).start()  # type: ignore[union-attr]
            addresses = []
            if _ADDRESS_HINT.search(text, chunk_start, chunk_end):
                matches = ADDRESS.finditer(text, chunk_start, chunk_end)
                addresses = [match.span() for match in matches][::-1]
        is_inside.append(bool(addresses) and _is_part_of_address(start, end, addresses))
    return is_inside


def _is_part_of_address(start: int, end: int, addresses: list[tuple[int, int]]) -> bool:
    """Return whether a span starts inside one of the addresses without being all of it.

    `addresses` holds their spans, with the earliest last. Those that end before this span starts are
    removed from the list, so that later spans need not pass over them again.
    """
    while addresses:
        address_start, address_end = addresses[-1]
        if start < address_end:
            return address_start <= start and (start, end) != (address_start, address_end)
        addresses.pop()
    return False
