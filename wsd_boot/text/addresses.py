"""URLs, e-mail addresses, handles and encoded data. They are in the text, but are not its words."""

import re
from collections.abc import Iterator

# Chinese and Japanese put no space after a URL.
_REST = r"""[^\s<>"\u3000-\u9fff\uff00-\uffef]*"""
_NAME = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}"
ADDRESS = re.compile(
    rf"""(?<![A-Za-z0-9])(?:
        [A-Za-z]{{2,10}}://{_REST} | (?:mailto:|data:[a-z]+/|[Ww]{{3}}\.)[A-Za-z0-9]{_REST}
        | [A-Za-z0-9][A-Za-z0-9._%+-]{{0,63}}@{_NAME}(?:\.{_NAME})+
        | @[A-Za-z0-9_]+
        | (?:{_NAME}\.){{1,5}}[a-z]{{2,6}}/{_REST}
        | (?:[a-z0-9][a-z0-9-]{{0,62}}\.){{1,5}}(?:com|org|net|edu|gov|io)\b  # Amazon.com is a name.
        | (?=[A-Za-z+/]{{0,59}}[0-9])[A-Za-z0-9+/]{{60,}}  # Base64.
    )""",
    re.VERBOSE,
)
REACH = 2000
"""How far before a word to look for the start of its address."""
AFTER = 330
"""And how far after it, for the rest: the longest e-mail address."""


def addresses(text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in ADDRESS.finditer(text))


def in_address(text: str, start: int) -> bool:
    """Whether the word that starts here is part of one."""
    low = max(start - REACH, 0)
    low = max(text.rfind(" ", low, start), text.rfind("\n", low, start), low - 1) + 1
    high = text.find(" ", start, start + AFTER)
    around = text[low : high if high >= 0 else start + AFTER]
    if len(around) < 60 and not ("." in around or "@" in around or ":" in around):
        return False
    return any(a <= start - low < b for a, b in addresses(around))
