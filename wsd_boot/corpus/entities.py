"""Read HTML's entities, such as "&amp;", as the characters that they stand for."""

import html
import re
from functools import lru_cache
from html.entities import html5

ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
"""An HTML entity in decimal, in hexadecimal or by name: "&#233;", "&#xE9;" or "&eacute;"."""


@lru_cache(2**12)
def unescape_entity(entity: str) -> str:
    """Return the characters that an HTML entity stands for, or the entity itself if it is unknown.

    `html.unescape` alone would convert the start of an unknown name, and turn "&notit;" into "¬it;".
    """
    if entity.startswith("&#") or entity.removeprefix("&") in html5:
        return html.unescape(entity)
    return entity


def unescape_entities(text: str) -> str:
    """Return a text with each of its entities spelt out.

    Example:
        >>> unescape_entities("R&amp;D at the caf&eacute; &notit;")
        'R&D at the café &notit;'
    """
    return ENTITY.sub(lambda match: unescape_entity(match[0]), text)
