"""Show tagged text as HTML, with each sense highlighted in its own colour.

Pointing at a word, touching it or tabbing to it shows the evidence. The report and the terminal's
table use the same colours and labels.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from wsd_boot.corpus.documents import Document
from wsd_boot.records import Record
from wsd_boot.seeds.targets import OTHER
from wsd_boot.tagging.tagger import Tagged, Tagger
from wsd_boot.wordnet.inventory import get_inventory

UNNAMED = (0, "-")
"""The ids of a first text that has no name, and of standard input."""
PALETTE = (
    "#3b7dd8", "#e8833a", "#2fa37a", "#c8559b", "#8a6fd1",
    "#b59a1f", "#d9534f", "#31a7b8", "#6aa329", "#8c6239",
)  # fmt: skip
"""The colours of the first ten senses."""
OTHER_COLOUR = "#7d8b99"
"""The grey of the sense `other`."""
GOLDEN_ANGLE = 137.508
"""The step in hue, in degrees, between colours beyond the palette. It spreads them evenly."""
LIGHTNESSES = 45, 72, 58
"""The lightnesses, in percent, that those colours take in turn, so that similar hues still differ."""
DIRECTION_OVERRIDES = dict.fromkeys([0x202D, 0x202E])
"""A table for `str.translate` that drops Unicode's left-to-right and right-to-left overrides."""
MAX_SYNONYMS = 2
"""The label of a WordNet sense names at most this many synonyms."""


class TaggedText(list[Record]):
    """A list of one text's records, which a notebook shows as highlighted text."""

    def __init__(self, records: Iterable[Record], text: str, tagger: Tagger) -> None:
        super().__init__(records)
        self._text = text
        self._tagger = tagger

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as a plain list, so that the tagger and its models are left behind."""
        return list, (list(self),)

    def _repr_html_(self) -> str:
        """Return the highlighted text as HTML. Jupyter calls this to display the list."""
        return _style_element() + body([(Document(0, self._text), self)], self._tagger)


def page(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Yield a whole HTML page: its head, each batch's encoded `body`, and its closing tags."""
    yield (
        '<!doctype html><html><head><meta charset="utf-8"><title>Senses</title>'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
        """style-src 'unsafe-inline'"><meta name="viewport" content="width=device-width">"""
        f"{_style_element()}</head>"
        '<body style="max-width: 56em; margin: 2em auto 12em; padding: 0 1em">\n'
    ).encode()
    yield from parts
    yield b"</body></html>\n"


def body(tagged: Sequence[Tagged], tagger: Tagger) -> str:
    """Return the HTML of one batch: a legend of the senses in it, and then its highlighted texts."""
    parts = []
    legend = _Legend(tagger)
    for document, records in tagged:
        is_first_piece = not document.offset
        if is_first_piece and (len(tagged) > 1 or document.id not in UNNAMED):
            name = f"Text {document.id}" if isinstance(document.id, int) else str(document.id)
            parts.append(f'<h2 class="wsd" dir="auto">{_as_html(name)}</h2>')
        lines = _lines(_fragments(document, records, legend))
        # Neighbouring lines that run in the same direction share a block.
        for direction, block in groupby(lines, itemgetter(0)):
            content = "".join(html for _, html in block)
            parts.append(f'<div class="wsd" dir="{direction}">{content}</div>\n')
    return legend.html() + "".join(parts)


def _style_element() -> str:
    """Return highlight.css inside a `<style>` element, so that a page needs no other file."""
    return f"<style>{(files(__package__) / 'highlight.css').read_text(encoding='utf-8')}</style>"


class _LegendEntry(NamedTuple):
    """A name in the legend, with the look of the words that it stands for."""

    name: str
    attribute: str
    """The HTML attribute that gives that look: a `style` with a colour, or a `class`."""


class _Legend:
    """A legend that gives each record its colour, and remembers which colours were used.

    Each of a model's senses has a colour. WordNet has too many senses for that, so each of its
    supersenses (broad classes such as noun.animal) has one.
    """

    def __init__(self, tagger: Tagger) -> None:
        """Give a number to all that the tagger can answer, so colours are the same in every batch."""
        names = [
            f"{word}: {name}"
            for word, target in tagger.targets.items()
            for number, name in enumerate(target.sense_names)
            if number != target.other
        ]
        if tagger.uses_wordnet:
            names += get_inventory().supersenses
        self._number_of_name = {name: number for number, name in enumerate(names)}
        self._position_of_entry: dict[_LegendEntry, int] = {}

    def attribute_for(self, record: Record) -> str:
        """Return the HTML attribute that colours a record, and add its entry to the legend."""
        name = record.get("supersense") or f"{record.word}: {record.sense}"
        if not record.sense:
            entry = _LegendEntry("undecided", 'class="undecided"')
        elif name in self._number_of_name:
            entry = _LegendEntry(name, f'style="--c:{sense_colour(self._number_of_name[name])}"')
        else:
            entry = _LegendEntry(OTHER, f'style="--c:{OTHER_COLOUR}"')
        last_position = len(self._number_of_name)  # For "other" and "undecided".
        self._position_of_entry[entry] = self._number_of_name.get(entry.name, last_position)
        return entry.attribute

    def html(self) -> str:
        """Return the HTML of the entries that were used, or an empty string if none were."""
        entries = sorted(self._position_of_entry, key=self._position_of_entry.__getitem__)
        if not entries:
            return ""
        content = "".join(
            f'<span {entry.attribute} dir="auto">{_as_html(entry.name)}</span>' for entry in entries
        )
        return f'<p class="wsd-legend" aria-label="Legend">{content}</p>\n'


def _fragments(
    document: Document, records: list[Record], legend: _Legend
) -> Iterator[tuple[str, str]]:
    """Cut a document into its targets and the text between them, and yield each as (text, HTML).

    The text between targets is also cut after each line end. If two targets overlap, only the first
    is highlighted.
    """

    def plain(start: int, end: int) -> Iterator[tuple[str, str]]:
        lines = document.shown(start, end).splitlines(keepends=True)
        return ((line, _as_html(line)) for line in lines)

    # A piece of a long document overlaps its neighbours, so show only the part that is its own.
    position, end = document.own
    for record in records:
        start = record.start - document.offset
        if start >= position:
            yield from plain(position, start)
            position = record.end - document.offset
            word = document.shown(start, position)
            yield word, _highlighted_word(word, record, legend)
    yield from plain(position, max(end, position))


def _highlighted_word(word: str, record: Record, legend: _Legend) -> str:
    """Return the HTML of one target: a coloured `<mark>`, and a tooltip with its sense and evidence."""
    label = sense_label(record)
    heading = f"{label if record.sense else 'Undecided'}, confidence {record.confidence:.2f}"
    lines = filter(None, [record.get("definition"), record.get("synset"), *record.evidence])
    details = "".join(f"<span>{_as_html(line)}</span>" for line in lines)
    return (
        f'<mark {legend.attribute_for(record)} tabindex="0" data-sense="{_as_html(label)}">'
        f'{_as_html(word)}</mark><span class="wsd-why" role="tooltip" dir="ltr">'
        f"<b>{_as_html(heading)}</b>{details}</span>"
    )


def _as_html(text: str) -> str:
    """Escape a user's text for HTML, and drop any character that would reverse what follows it."""
    return escape(text.translate(DIRECTION_OVERRIDES))


def _lines(fragments: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Join (text, HTML) fragments into lines, and yield each line's writing direction and HTML.

    A line with no letters takes the direction of the line before it.
    """
    text = html = ""
    direction = "ltr"
    for fragment_text, fragment_html in fragments:
        text += fragment_text
        html += fragment_html
        if text.endswith("\n"):
            direction = text_direction(text) or direction
            yield direction, html
            text = html = ""
    if text:
        yield text_direction(text) or direction, html


def text_direction(text: str) -> str | None:
    """Return "ltr" or "rtl", the writing direction of most of the letters, or None with no letters.

    A browser would go by the first letter, which may be part of a foreign name.

    Example:
        >>> text_direction("BBC شرب من عين الماء"), text_direction("1987")
        ('rtl', None)
    """
    left_to_right, right_to_left = _letters_by_direction(text)
    if right_to_left > left_to_right:
        return "rtl"
    return "ltr" if left_to_right else None


def mixes_directions(text: str) -> bool:
    """Return whether a text has both left-to-right and right-to-left letters."""
    return all(_letters_by_direction(text))


def _letters_by_direction(text: str) -> tuple[int, int]:
    """Count a text's left-to-right letters, and its right-to-left ones."""
    if text.isascii():
        return sum(map(str.isalpha, text)), 0
    # Unicode's class L is left-to-right. R (such as Hebrew) and AL (Arabic) are right-to-left.
    classes = Counter(map(unicodedata.bidirectional, text))
    return classes["L"], classes["R"] + classes["AL"]


def sense_colour(number: int) -> str:
    """Return the CSS colour of the sense with this index. Beyond the palette, one is generated."""
    if number < len(PALETTE):
        return PALETTE[number]
    lightness = LIGHTNESSES[number % len(LIGHTNESSES)]
    hue = number * GOLDEN_ANGLE % 360
    return f"oklch({lightness}% 0.15 {hue:.1f})"


def sense_label(record: Record) -> str:
    """Return a short name of a record's sense for people to read, or "?" if it has no sense.

    A model's sense has the name that the user gave it. A WordNet sense is explained by its synonyms,
    as in "start (begin, get)", or else by its hypernym, as in "bank (kind of slope)".
    """
    if not (record.sense and record.get("synset")):
        return record.sense or "?"
    # Use WordNet's spelling of the word, which may have capitals.
    word = next(
        (lemma for lemma in record.lemmas if lemma.lower() == record.word.lower()), record.word
    )
    synonyms = [lemma for lemma in record.lemmas if lemma != word][:MAX_SYNONYMS]
    if synonyms:
        return f"{word} ({', '.join(synonyms)})"
    # A synset's name such as "body_of_water.n.01" becomes "body of water".
    hypernym = (record.hypernym or "").rsplit(".", 2)[0].replace("_", " ")
    if hypernym:
        return f"{word} ({'way to' if record.pos == 'v' else 'kind of'} {hypernym})"
    return word
