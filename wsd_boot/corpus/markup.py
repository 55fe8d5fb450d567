"""Find the prose in HTML, XML and CoNLL-U.

Each reader gives a mask: the file's text at the same length, with `HIDDEN` in place of its markup.
So offsets into the mask are offsets into the file.
"""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from itertools import accumulate, groupby
from pathlib import Path

from wsd_boot.corpus.documents import HIDDEN
from wsd_boot.errors import InputError

PARAGRAPH = "\n\n"
INLINE = frozenset(
    "a abbr b bdi bdo big cite code del dfn em emph font hi i ins kbd mark q s samp small span "  # noqa: SIM905
    "strong sub sup time tt u var wbr".split()
)
"""Elements that may stand inside a word."""
BLOCKS = frozenset(
    "article aside blockquote body button caption dd div dl dt figcaption footer form h1 h2 h3 h4 "  # noqa: SIM905
    "h5 h6 head header hr html li main nav ol option p pre section table td th title tr ul".split()
)
"""Elements that end a context."""
NOT_PROSE = frozenset({"script", "style", "template"})
CONLLU_COLUMNS = 10


def _gap(length: int, space: str) -> str:
    return (space + HIDDEN * length)[:length]


class _Masker(HTMLParser):
    """Collects the stretches of text. Entities stay as written, for `text.prose` to read."""

    def __init__(self, source: str, is_xml: bool) -> None:
        super().__init__(convert_charrefs=True)
        self.is_xml = is_xml
        self.events: list[tuple[int, str | None]] = []
        """Where each thing starts, and its tag: "" for other markup, and None for text."""
        self._lines = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self._inside = ""

    def _note(self, tag: str | None, shift: int = 0) -> None:
        line, column = self.getpos()
        self.events.append((self._lines[line - 1] + column + shift, tag))

    def set_cdata_mode(self, *arguments: object, **options: object) -> None:
        """In XML, an element called script or title is like any other."""
        if not self.is_xml:
            super().set_cdata_mode(*arguments, **options)  # type: ignore[arg-type]

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in NOT_PROSE and not (self.is_xml or self._inside):
            self._inside = tag
        self._note(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._inside:
            self._inside = ""
        self._note(tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._note(tag)

    def handle_data(self, data: str) -> None:
        self._note("" if self._inside else None)

    def handle_comment(self, data: str) -> None:
        self._note("")

    def unknown_decl(self, data: str) -> None:
        self._note("")
        if data.startswith("CDATA["):
            self._note(None, len("<![CDATA["))
            self._note("", len("<![") + len(data))

    handle_decl = handle_pi = handle_comment  # type: ignore[assignment]


def _space_for(tags: list[str], spaced: bool, before: str, is_xml: bool) -> str:
    """What a run of tags amounts to. XML's may mark single words, or the fields of a record."""
    others = [tag for tag in tags if tag and (tag not in INLINE or (is_xml and tag == "s"))]
    ends_field = is_xml and len(others) > 1 and len(before.split(maxsplit=1)) > 1
    if ends_field or not BLOCKS.isdisjoint(tags) or tags.count("br") > 1 or len(others) > 2:
        return PARAGRAPH
    return " " * bool(others or spaced)


def mask_tags(source: str, path: Path, is_xml: bool) -> str:
    parser = _Masker(source, is_xml)
    # The parser would search to the end for each "<" that is never closed.
    closed = source.rfind(">") + 1
    try:
        parser.feed(source[:closed])
        parser.close()
    except AssertionError as error:  # That is how it refuses a malformed declaration.
        raise InputError(f"{path}, line {parser.lineno}: {error}. Mend the markup.") from error
    starts, tags = zip((0, ""), *parser.events, (closed, None), strict=True)
    ends = [*starts[1:], len(source)]
    things = [(source[a:b], tag) for a, b, tag in zip(starts, ends, tags, strict=True)]
    parts = [""]
    for is_text, run in groupby(things, lambda thing: thing[1] is None and bool(thing[0].strip())):
        texts, names = zip(*run, strict=True)
        written = "".join(texts)
        if not is_text:
            named = [name for name in names if name is not None]
            written = _gap(len(written), _space_for(named, None in names, parts[-1], is_xml))
        parts.append(written)
    return "".join(parts)


def _mask_sentence(lines: list[tuple[int, str]], path: Path) -> str:
    """Its `# text` comment, or with none its words."""
    has_text = any(re.match(r"\ufeff?#\s*text\s*=", line) for _, line in lines)
    parts, covered = [], 0
    for number, line in lines:
        before, shown, space = "", "", ""
        cells = line.removeprefix("\ufeff").split("\t")
        if comment := re.match(r"(\ufeff?#\s*text\s*=\s*)(.*\S)", line):
            before, shown = comment.groups()
        elif not cells[0].startswith("#"):
            place = re.fullmatch(r"(\d{1,9})(?:([-.])(\d{1,9}))?", cells[0])
            if not place or len(cells) != CONLLU_COLUMNS:
                raise InputError(
                    f"{path}, line {number}: not CoNLL-U, which has a number and nine more columns "
                    "with tabs between them. Mend it, or give --input-format text."
                )
            # A range such as 1-2 is the written form of the next words. 1.1 is an unwritten word.
            if not has_text and place[2] != "." and int(place[1]) > covered:
                before, shown = line[: line.index("\t") + 1], cells[1]
                space, covered = " " * ("SpaceAfter=No" not in cells[-1]), int(place[3] or 0)
        parts.append(_gap(len(line), HIDDEN * len(before) + shown + space))
    return "".join(parts)


def mask_conllu(lines: Iterable[tuple[int, str]], path: Path) -> Iterator[tuple[str, str]]:
    """Each sentence's lines, with their mask."""
    for is_blank, group in groupby(lines, lambda line: not line[1].strip("\ufeff \t\r\n")):
        some = list(group)
        text = "".join(line for _, line in some)
        if is_blank:
            yield text, _gap(len(text), "\n")
        else:
            mask = _mask_sentence(some, path)
            yield text, mask[:-1] + "\n" if text.endswith("\n") else mask
