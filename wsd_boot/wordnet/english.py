"""Tell the sentences that are not English, in which WordNet's words would be false friends."""

from functools import lru_cache

from wsd_boot.wordnet.inventory import PARTS, get_inventory, normalise

FUNCTION_WORDS = frozenset(
    "the of and to that is was for with as his her their they she you it its this these those from "  # noqa: SIM905
    "which who whom whose what when where while how would could should shall will can must have has "
    "had been were are be not but or if than then into onto upon among between without because "
    "although though since until unless we our us your my him them himself herself itself "
    "themselves myself yourself something anything everything everyone anyone else others by at on "
    "does did don doesn didn isn wasn aren won ll ve".split()
)
"""WordNet lacks many of these. None is common in another language."""
UNKNOWN_SHARE = 0.1
"""The identifier is loaded and asked only when this share of a sentence's words are not English ones."""
LEAD = 3.0
"""The log odds by which another language must lead, and by as much again for each function word."""
NAME_LEAD = 12.0
"""And by this more when only the first word is unknown, since that may be a name."""


@lru_cache(2**15)
def _is_english_word(word: str) -> bool:
    return word in FUNCTION_WORDS or any(
        get_inventory().candidates(normalise(word), pos) for pos in PARTS
    )


def is_foreign(sentence: str, words: list[str], after_foreign: bool) -> bool:
    """A sentence of English-looking words is doubted only when it follows a foreign one."""
    words = [word for word in words if word.isalpha() and (len(word) > 1 or not word.isascii())]
    # A capital inside a sentence marks a name, which may be from any language.
    shouted = sentence.isupper()
    plain = [w.lower() for n, w in enumerate(words) if shouted or not (n and w[0].isupper())]
    unknown = [word for word in plain if not _is_english_word(word)]
    is_lone_word = len(words) < 2 and sentence.isascii()
    if (
        not plain
        or is_lone_word
        or (len(unknown) < UNKNOWN_SHARE * len(plain) and not after_foreign)
    ):
        return False
    import py3langid

    scores = dict(py3langid.rank(sentence.lower()))
    needed = LEAD * (1 + sum(word in FUNCTION_WORDS for word in plain))
    if unknown == [words[0].lower()] and words[0].isascii() and not after_foreign:
        needed += NAME_LEAD
    return max(scores.values()) - scores["en"] > needed
