"""What the pages and the table share: a sense's colour and name, and a line's direction."""

import unicodedata
from collections import Counter

from wsd_boot.records import Record

PALETTE = (
    "#3b7dd8", "#e8833a", "#2fa37a", "#c8559b", "#8a6fd1",
    "#b59a1f", "#d9534f", "#31a7b8", "#6aa329", "#8c6239",
)  # fmt: skip
OTHER_COLOUR = "#7d8b99"
GOLDEN_ANGLE = 137.508
"""Hues this far apart never repeat, and those that follow one another differ most."""
LIGHTNESSES = 45, 72, 58
SYNONYMS = 2


def colour(number: int) -> str:
    if number < len(PALETTE):
        return PALETTE[number]
    return f"oklch({LIGHTNESSES[number % 3]}% 0.15 {number * GOLDEN_ANGLE % 360:.1f})"


def direction(text: str) -> str | None:
    """That of most of the letters, or None. A browser would go by the first, which may be a name."""
    if text.isascii():
        return "ltr" if any(map(str.isalpha, text)) else None
    kinds = Counter(map(unicodedata.bidirectional, text))
    leftwards = kinds["R"] + kinds["AL"]
    return "rtl" if leftwards > kinds["L"] else "ltr" if kinds["L"] else None


def sense_label(record: Record) -> str:
    """A model's name for the sense; for WordNet's, "start (begin, get)" or "bank (kind of slope)"."""
    if not (record.sense and record.get("synset")):
        return record.sense or "?"
    own = next((lemma for lemma in record.lemmas if lemma.lower() == record.word), record.word)
    others = [lemma for lemma in record.lemmas if lemma != own][:SYNONYMS]
    kind = (record.hypernym or "").rsplit(".", 2)[0].replace("_", " ")
    told = ", ".join(others) or (kind and f"{'way to' if record.pos == 'v' else 'kind of'} {kind}")
    return f"{own} ({told})" if told else own
