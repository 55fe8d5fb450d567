"""Text with its senses highlighted, and the evidence on hover."""

import zlib
from collections.abc import Iterable
from html import escape

from wsd_boot.corpus.documents import Document
from wsd_boot.records import Record
from wsd_boot.tagging.tagger import Tagger

PALETTE = (
    "#3b7dd8", "#e8833a", "#2fa37a", "#c8559b", "#8a6fd1",
    "#b59a1f", "#d9534f", "#31a7b8", "#7d8b99", "#8c6239",
)  # fmt: skip
STYLE = """<style>
.wsd { font: 16px/2.1 system-ui, sans-serif; white-space: pre-wrap; overflow-wrap: anywhere; }
h2.wsd { font: 600 13px system-ui, sans-serif; opacity: .6; margin: 2em 0 .3em; }
.wsd mark { color: inherit; padding: .15em .3em; border-radius: .3em; cursor: help;
  background: color-mix(in srgb, var(--c) 20%, transparent); border-bottom: 2px solid var(--c); }
.wsd mark::after { content: attr(data-sense); font-size: .7em; font-weight: 600; opacity: .75;
  margin-left: .4em; }
</style>"""


PAGE_END = "</body></html>\n"


def page_start() -> str:
    return (
        '<!doctype html><html><head><meta charset="utf-8"><title>Senses</title>'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
        """style-src 'unsafe-inline'"><meta name="viewport" content="width=device-width">"""
        f'{STYLE}</head><body style="max-width: 56em; margin: 2em auto; padding: 0 1em">\n'
    )


def _mark(record: Record, tagger: Tagger) -> str:
    label = record.get("synset") or record.sense or "?"
    senses = tagger.senses_of(record.word)
    shade = (
        senses.index(label)
        if label in senses
        else zlib.crc32((record.get("supersense") or label).encode())
    )
    tip = [f"{label} ({record.confidence:.2f})", record.get("definition"), *record.evidence]
    title = escape("\n".join(filter(None, tip)))
    return (
        f'<mark style="--c:{PALETTE[shade % len(PALETTE)]}" data-sense="{escape(label)}" '
        f'title="{title}">{escape(record.text)}</mark>'
    )


def body(
    tagged: Iterable[tuple[Document, list[Record]]],
    tagger: Tagger,
    titles: bool = True,
) -> str:
    """Where two targets overlap, the first and longer one is shown."""
    parts = []
    for document, records in tagged:
        if titles and not document.offset:
            parts.append(f'<h2 class="wsd">{escape(str(document.id))}</h2>')
        at, high = document.own
        parts.append('<div class="wsd">')
        for record in records:
            if (start := record.start - document.offset) >= at:
                parts += [escape(document.text[at:start]), _mark(record, tagger)]
                at = record.end - document.offset
        parts.append(f"{escape(document.text[at:high])}</div>\n")
    return "".join(parts)


class TaggedText(list[Record]):
    """The list of one text's records. A notebook shows it as highlighted text."""

    def __init__(self, records: Iterable[Record], text: str, tagger: Tagger) -> None:
        super().__init__(records)
        self._text, self._tagger = text, tagger

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)

    def _repr_html_(self) -> str:
        return STYLE + body([(Document(0, self._text), self)], self._tagger, titles=False)
