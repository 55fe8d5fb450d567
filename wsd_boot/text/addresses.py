"""URLs, e-mail addresses, handles and encoded data. They are in the text, but are not its words."""

import re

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
_SIGN = re.compile(r"[@:]|\.[A-Za-z]|\S{60}")
"""What every address has."""
_CHUNK_END = re.compile(r"[ \n]|$")


def in_addresses(text: str, words: list[list[int]]) -> list[bool]:
    """For spans in rising order, whether each is only part of an address. Other text is not searched."""
    inside, high = [], 0
    spans: list[tuple[int, int]] = []
    for start, end in words:
        if start >= high:
            low = max(text.rfind(" ", high, start) + 1, high)
            low = max(text.rfind("\n", low, start) + 1, low)
            high = _CHUNK_END.search(text, start).start()  # type: ignore[union-attr]
            found = ADDRESS.finditer(text, low, high) if _SIGN.search(text, low, high) else ()
            spans = [match.span() for match in found][::-1]
        while spans and spans[-1][1] <= start:
            spans.pop()
        inside.append(bool(spans) and spans[-1][0] <= start and spans[-1] != (start, end))
    return inside
