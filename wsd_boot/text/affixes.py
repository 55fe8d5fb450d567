"""Languages whose written words carry clitics or case endings that no table of forms lists.

Snowball's stemmers serve where they give all of a noun's forms one stem. Its Basque does not
("bidea", "bidean" and "bidetik" get three), and Arabic, Hebrew and Korean join closed classes of
particles to a word. Those affixes are listed here.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

SNOWBALL = {"tr": "turkish", "fi": "finnish", "hu": "hungarian", "ta": "tamil", "ne": "nepali"}
HANGUL = re.compile("[\uac00-\ud7af]")
LONGEST_WORD = 40


def _sequences(*slots: str) -> frozenset[str]:
    """Every string that takes at most one affix from each slot, in order."""
    return frozenset(map("".join, product(*(["", *slot.split()] for slot in slots))))


class Affixes(NamedTuple):
    before: frozenset[str]
    after: frozenset[str]
    shortest: int
    """Letters that must be left."""
    restore: Callable[[str, str], list[str]] = lambda stem, ending: []
    """Other spellings of a stem, which change before this ending."""

    def bases(self, word: str) -> Iterator[str]:
        for start in (n for n in range(len(word)) if word[:n] in self.before):
            for end in range(start + self.shortest, len(word) + 1):
                if word[end:] in self.after:
                    yield word[start:end]
                    yield from self.restore(word[start:end], word[end:]) if word[end:] else ()


def _arabic(stem: str, ending: str) -> list[str]:
    """Before a pronoun, ة is written ت, and ى is written ا."""
    return [stem[:-1] + letter for letter in {"ت": "ة", "ا": "ى"}.get(stem[-1], "")]


def _basque(stem: str, ending: str) -> list[str]:
    """A final a merges with the ending ("gela", "gelen"), and a final r may double ("lur", "lurra")."""
    return [stem + "a"] * (ending[0] in "aeo") + [stem[:-1]] * stem.endswith("rr")


ARABIC = Affixes(
    _sequences("و ف", "ب ك ل س ال بال كال لل"),
    _sequences("ه ها هما هم هن ك كما كم كن ي ني نا"),
    2,
    _arabic,
)
_ARABIC_PERFECT = _sequences("ت ا تا وا نا تم تما تن ن")
_ARABIC_IMPERFECT = _sequences("ون ين ان ن وا ا ي")
HEBREW = Affixes(_sequences("ו", "ש כש", "ב כ ל מ ה מה"), _sequences(), 2)
KOREAN = Affixes(
    _sequences(),
    _sequences(
        "들",
        "이 가 을 를 의 에 에서 에게 에게서 께 한테 로 으로 로서 으로서 로써 으로써 로부터 "
        "으로부터 와 과 랑 이랑 하고 보다 처럼 같이 만큼 까지 부터 마다 밖에 조차 마저 뿐 대로 "
        "나 이나 든지 이든지 라도 이라도 다 이다 입니다 였다 이었다 인 일 임 이고 이며 며 이라 "
        "라 이라고 라고 이라는 라는 이란 란 이지만 이면 인데 인가 이야 야 예요 이에요 엔 에선",
        "은 는 도 만 의 만이 만을 만은 요",
    ),
    1,
)
BASQUE = Affixes(
    _sequences(),
    _sequences(
        "a ak ek ok ik rik ari ei i ri aren en ren on arekin ekin rekin arentzat entzat rentzat "
        "arengan engan arengatik engatik agatik az ez an ean etan tan otan ko eko go etako tako otako "
        "ra era etara tara tik etik etatik tatik rantz erantz raino eraino rako erako etarako tarako "
        "azko ezko zko tzat z koa koak koen ekoa ekoak arena enak arekiko ekiko"
    ),
    2,
    _basque,
)
LISTED = {"ar": ARABIC, "he": HEBREW, "ko": KOREAN, "eu": BASQUE}


def arabic_verb_forms(verb: str) -> set[str]:
    """The regular persons of both tenses. The table of forms lacks many, or gives them other lemmas."""
    stem = verb[1:] if len(verb) > 3 and verb[0] in "اأ" else verb
    return {verb + ending for ending in _ARABIC_PERFECT} | {
        person + stem + ending for person in "يتنأ" for ending in _ARABIC_IMPERFECT
    }


@cache
def _stemmer(code: str) -> Callable[[str], str]:
    import Stemmer

    return Stemmer.Stemmer(SNOWBALL[code]).stemWord


def has_affixes(word: str, code: str) -> bool:
    """Hangul is Korean, whatever language was named."""
    return code in LISTED or code in SNOWBALL or bool(HANGUL.search(word))


def roots(form: str, code: str) -> set[str]:
    """What `bases` must find in a word for that to be this form with affixes."""
    return {form, _stemmer(code)(form)} if code in SNOWBALL else {form}


def bases(word: str, code: str) -> set[str]:
    """What the word may be without its affixes."""
    if len(word) > LONGEST_WORD or not has_affixes(word, code):
        return set()
    if code in SNOWBALL:
        return {_stemmer(code)(word)}
    return set(LISTED.get(code, KOREAN).bases(word))
