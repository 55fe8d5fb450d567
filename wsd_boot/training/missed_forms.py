"""Name the words of a corpus that look like forms of a target, but were not taken for it."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Sized

from wsd_boot.corpus.documents import Document
from wsd_boot.text.finder import UNSPACED, WORD, Finder
from wsd_boot.text.language import fold, spelt_out

SEARCHED = 200_000
"""Characters of each batch."""
LONGEST_PREFIX, LONGEST_ENDING = 3, 7
WORTH_TELLING = 0.1
"""The share of a target's occurrences that the words must amount to."""
SHOWN = 8


def _stem(word: str) -> str:
    """An ending may take the place of a word's last letter, and in Korean of a verb's 다."""
    return word[:-1] if len(word) > 3 or (len(word) > 1 and word.endswith("다")) else word


def _takes_prefixes(word: str) -> bool:
    """Arabic and Hebrew do, and their tables list many such forms as lemmas."""
    return unicodedata.bidirectional(word[0]) in ("R", "AL")


def _possible_stems(word: str) -> Iterator[str]:
    for start in range(LONGEST_PREFIX + 1 if _takes_prefixes(word) else 1):
        for end in range(max(len(word) - LONGEST_ENDING, start + 1), len(word) + 1):
            yield word[start:end]


def similar_words(finder: Finder, documents: Sequence[Document]) -> Counter[tuple[str, str]]:
    """Counts of (target, word), for words that have the target's stem and that no dictionary explains.

    English has all its inflections listed.
    """
    language, stems = finder.language, defaultdict(list)
    for target in finder.targets:
        if (language.code != "en" or not target.isascii()) and not UNSPACED.search(target):
            stems[_stem(fold(spelt_out(target)))].append(target)
    if not stems:
        return Counter()
    text = "\n".join(document.mask or document.text for document in documents if not document.marks)
    candidates = {
        (target, word): count
        for word, count in Counter(WORD.findall(fold(spelt_out(text[:SEARCHED])))).items()
        for stem in _possible_stems(word)
        for target in stems.get(stem, ())
        if not language.is_word(word) or (_takes_prefixes(word) and word != stem)
    }
    found = {(o.word, fold(o.text)) for o in finder.find([Document(0, w) for _, w in candidates])}
    return Counter({pair: count for pair, count in candidates.items() if pair not in found})


def missed_forms(found: Mapping[str, Sized], similar: Counter[tuple[str, str]]) -> Iterator[str]:
    by_target: dict[str, Counter[str]] = defaultdict(Counter)
    for (target, word), count in similar.items():
        by_target[target][word] = count
    for target, words in by_target.items():
        if words.total() >= WORTH_TELLING * len(found[target]):
            listed = ", ".join(f"{word!r} ({count})" for word, count in words.most_common(SHOWN))
            yield (
                f"Target {target!r}: these may be forms of it, and were passed over: {listed}. "
                "Check --language, or list all its `forms` in the seed file."
            )
