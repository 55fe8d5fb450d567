"""Tell the sentences that are not English, in which WordNet's words would be false friends."""

from functools import lru_cache

from wsd_boot.wordnet.inventory import PARTS, get_inventory, normalise

FUNCTION_WORDS = frozenset(
    "the of and to that is was for with as his her their they she you it its this these those from "  # noqa: SIM905
    "which who whom whose what when where while how would could should shall will can must have has "
    "had been were are be not but or if than then into onto upon among between without because "
    "although though since until unless we our us your my him them himself herself itself "
    "themselves myself yourself something anything everything everyone anyone else others by at on "
    "does did don doesn didn isn wasn aren won hadn hasn haven couldn wouldn shouldn weren ll ve".split()
)
"""WordNet lacks many of these. Few are common in another language."""
UNKNOWN_SHARES = 0.1, 0.25
"""The identifier takes a third of a second and 100 MB, so it is loaded only for a sentence with this
share of unknown words. The second is for one that has as many function words as those."""
LEAD = 3.0
"""The log odds by which another language must lead, and by as much again for each function word."""


@lru_cache(2**15)
def _is_english_word(word: str) -> bool:
    return word in FUNCTION_WORDS or any(
        get_inventory().candidates(normalise(word), pos) for pos in PARTS
    )


def is_foreign(sentence: str, words: list[str], after_foreign: bool) -> bool:
    """A sentence of English-looking words is doubted only when it follows a foreign one."""
    words = [word for word in words if word.isalpha() and (len(word) > 1 or not word.isascii())]
    # A capital may mark a name, which could be from any language.
    shouted = sentence.isupper()
    plain = [word.lower() for word in words if shouted or not word[0].isupper()]
    unknown = sum(not _is_english_word(word) for word in plain)
    function_words = sum(word.lower() in FUNCTION_WORDS for word in words)
    if not plain or (len(words) < 2 and sentence.isascii()):
        return False
    allowed = UNKNOWN_SHARES[unknown <= function_words]
    if unknown < allowed * len(plain) and not after_foreign:
        return False
    import py3langid

    scores = dict(py3langid.rank(sentence.lower()))
    return max(scores.values()) - scores["en"] > LEAD * (1 + function_words)
