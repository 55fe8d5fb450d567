"""Cut raw text into segments and words, and find the phrases in them that WordNet lists.

A segment is a few whole sentences that the encoder reads at once. Sentences that are not English
can be left out, because some of their words would be mistaken for English ones.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from wsd_boot.encoding.encoder import Passage
from wsd_boot.text.finder import UNSPACED_SCRIPT
from wsd_boot.text.occurrences import CONTEXT_BREAK
from wsd_boot.text.prose import without_addresses
from wsd_boot.wordnet.inventory import POS_TAGS, Inventory, get_inventory, wordnet_spelling

WordSpans = list[tuple[int, int]]
"""The start and end offset of each of some words."""

WORD = re.compile(
    r"""
    \d+(?:[.,]\d+)+                         # a number such as 3.5 or 1,000
    | [^\W_](?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0e4e])*  # letters and digits, with marks
    """,
    re.VERBOSE,
)
SENTENCE_END = re.compile(
    r"""
    [.!?] ["'”’)\]]*    # the final mark, and any closing quotes or brackets
    \s+
    ["'“‘(\[¿¡«„]* $    # any quotes or brackets that open the next sentence
    | [。！？]          # or else a final mark of a script without spaces
    """,
    re.VERBOSE,
)
"""Matches the gap between two words if a sentence may end there."""
ABBREVIATIONS = frozenset({"mr", "mrs", "ms", "dr", "st", "sen", "rep", "gov", "gen", "jr", "vs"})
"""A full stop after one of these does not end a sentence."""
SEGMENT_WORDS = 100
"""Sentences are packed into a segment up to this many words."""
LONGEST_SENTENCE = 150
"""A sentence is cut after this many words."""
LONGEST_GAP = 40
"""More characters than this between two words end a paragraph."""

PARTICLES = frozenset({"up", "down", "off", "out", "away", "back", "aside", "apart"})
"""Words that may follow a verb's object and belong to the verb: "turned the light off"."""
CLOSING_PARTICLES = frozenset({"on", "in", "over", "around"})
"""Words that count as particles only at the end of a clause. Elsewhere they are prepositions."""
CLAUSE_END = re.compile(r"[.,;:!?]|\s*$|\s+(and|but)\b")
"""Matches what follows a clause's last word: punctuation, the end of the text, "and" or "but"."""
LONGEST_OBJECT = 3
"""The most words that may stand between a verb and its particle."""

CASES = range(4)
"""The letter cases that a word may have. The networks take them as inputs."""
PLAIN = 0
"""The word does not start with a capital."""
INITIAL = 1
"""The word has a capital where any word would, as at the start of a sentence."""
CAPITALISED = 2
"""The word starts with a capital in mid-sentence, as a name does."""
UPPER = 3
"""The word is all in capitals, as an acronym is."""

FUNCTION_WORDS = frozenset(
    "the of and to that is was for with as his her their they she you it its this these those from "  # noqa: SIM905
    "which who whom whose what when where while how would could should shall will can must have has "
    "had been were are be not but or if than then into onto upon among between without because "
    "although though since until unless we our us your my him them himself herself itself "
    "themselves myself yourself something anything everything everyone anyone else others by at on "
    "does did don doesn didn isn wasn aren won hadn hasn haven couldn wouldn shouldn weren ll ve".split()
)
"""Words that are signs of English. WordNet lacks many of them, and few are common in other languages."""
UNKNOWN_SHARE = 0.1
"""A sentence goes to the language identifier if at least this share of its words is unknown."""
UNKNOWN_SHARE_WITH_FUNCTION_WORDS = 0.25
"""Replaces `UNKNOWN_SHARE` for a sentence that has at least as many function words as unknown ones."""
FOREIGN_LEAD = 3.0
"""The log odds by which another language must beat English. Each function word adds as much again."""


class Segment(NamedTuple):
    """A few whole sentences that are encoded together. Its words are referred to by index."""

    offset: int
    """Where `text` starts in the text that it was cut from."""
    text: str
    words: WordSpans
    """The span of each word in `text`."""
    cases: list[int]
    """Each word's letter case, one of `CASES`. An uncased encoder cannot see it."""
    language: str = "en"

    @property
    def passage(self) -> Passage:
        """Return the encoder's input, which asks for a vector for every word."""
        return Passage(self.text, self.words)

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Return the span in `text` of the words from `first` to `last`, both included."""
        return self.words[first][0], self.words[last][1]

    def form(self, first: int, last: int) -> str:
        """Return WordNet's spelling of the words from `first` to `last`, both included."""
        return wordnet_spelling(
            self.text[self.words[first][0] : self.words[last][1]], self.language
        )

    def forms(self) -> list[str]:
        """Return WordNet's spelling of each word."""
        return [wordnet_spelling(self.text[start:end], self.language) for start, end in self.words]

    def joined_form(self, indices: Iterable[int]) -> str:
        """Return WordNet's spelling of words that need not be adjacent, such as "turned_off"."""
        return "_".join(self.form(index, index) for index in indices)

    def words_overlapping(self, start: int, end: int) -> tuple[int, int] | None:
        """Return the indices of the first and last word that overlap a span, or None if none does.

        The span counts from the start of the text that the segment was cut from.
        """
        low, high = start - self.offset, end - self.offset
        if high <= 0 or low >= len(self.text):
            return None
        indices = [
            index
            for index, (word_start, word_end) in enumerate(self.words)
            if word_start < high and word_end > low
        ]
        return (indices[0], indices[-1]) if indices else None


def segments(
    text: str,
    size: int = SEGMENT_WORDS,
    on_foreign: Callable[[], None] | None = None,
    inventory: Inventory | None = None,
) -> Iterator[Segment]:
    r"""Cut text into segments, each of which has whole sentences from one paragraph.

    Args:
        text: Raw text.
        size: The most words in a segment. A longer sentence gets a segment to itself.
        on_foreign: If given, each sentence that is not English is left out and this is called.
        inventory: The inventory of the text's language. None means English.

    Example:
        >>> [segment.text for segment in segments("It rained. We left.\n\nThe end.")]
        ['It rained. We left.', 'The end.']
    """
    pending: list[WordSpans] = []
    foreign = False
    inventory = inventory or get_inventory()
    language = inventory.language
    for sentence, ends_paragraph in _sentences(text, inventory if language != "en" else None):
        if on_foreign and language == "en":
            words = [text[start:end] for start, end in sentence]
            foreign = _is_foreign(_sentence_text(text, sentence), words, foreign, inventory)
            if foreign:
                on_foreign()
        if pending and (foreign or sum(map(len, pending)) + len(sentence) > size):
            yield _make_segment(text, pending, language)
            pending = []
        if not foreign:
            pending.append(sentence)
        if pending and ends_paragraph:
            yield _make_segment(text, pending, language)
            pending = []


def _sentences(text: str, lexicon: Inventory | None) -> Iterator[tuple[WordSpans, bool]]:
    """Yield the spans of each sentence's words, and whether a paragraph ends with the sentence."""
    words: WordSpans = []
    # An address, such as a URL, is blanked. It gives no words, and a long one leaves a gap that
    # ends the paragraph, so it is never encoded.
    for start, end in _word_spans(without_addresses(text), lexicon):
        if words:
            previous_start, previous_end = words[-1]
            gap = text[previous_end:start]
            if gap != " ":
                ends_paragraph = len(gap) > LONGEST_GAP or bool(CONTEXT_BREAK.search(gap))
                previous_word = text[previous_start:previous_end]
                if ends_paragraph or _ends_sentence(previous_word, gap, text[start:end]):
                    yield words, ends_paragraph
                    words = []
        if len(words) == LONGEST_SENTENCE:
            yield words, False
            words = []
        words.append((start, end))
    if words:
        yield words, True


def _word_spans(text: str, lexicon: Inventory | None) -> Iterator[tuple[int, int]]:
    """Yield the span of each word. In a script without spaces, it is the lexicon's longest match."""
    for match in WORD.finditer(text):
        start, stop = match.span()
        if lexicon and UNSPACED_SCRIPT.search(match[0]):
            while start < stop:
                end = _longest_word(text, start, stop, lexicon)
                yield start, end
                start = end
        else:
            yield start, stop


def _longest_word(text: str, start: int, stop: int, lexicon: Inventory) -> int:
    """Return where the lexicon's longest word from `start` ends, or else the end of one character."""
    if latin := re.compile("[A-Za-z0-9]+").match(text, start, stop):
        return latin.end()
    longest = start + 1
    for end in range(start + 1, stop + 1):
        form = wordnet_spelling(text[start:end], lexicon.language)
        if not lexicon.has_prefix(form):
            break
        if lexicon.entries(form):
            longest = end
    return longest


def _ends_sentence(word: str, gap: str, next_word: str) -> bool:
    """Return whether a sentence ends in the gap of punctuation and spaces between two words.

    Example:
        >>> _ends_sentence("left", ". ", "Then"), _ends_sentence("Mr", ". ", "Brown")
        (True, False)
    """
    is_initial = len(word) == 1 and word.isupper()
    if gap.startswith(".") and (is_initial or word.lower() in ABBREVIATIONS):
        return False
    return bool(SENTENCE_END.search(gap)) and not next_word.islower()


def _sentence_text(text: str, sentence: WordSpans) -> str:
    """Return the text from the start of a sentence's first word to the end of its last."""
    return text[sentence[0][0] : sentence[-1][1]]


def _make_segment(text: str, sentences: list[WordSpans], language: str) -> Segment:
    """Make a segment of consecutive sentences of a text.

    It includes an opening quote, bracket or dollar sign, and up to three closing punctuation marks.
    """
    spans = [span for sentence in sentences for span in sentence]
    start, end = spans[0][0], spans[-1][1]
    if start > 0 and text[start - 1] in "\"'“‘([$":
        start -= 1
    if closing_marks := re.match(r"[^\w\s]+", text[end : end + 3]):
        end += closing_marks.end()
    words = [(word_start - start, word_end - start) for word_start, word_end in spans]
    cases = [case for sentence in sentences for case in _sentence_cases(text, sentence)]
    return Segment(start, text[start:end], words, cases, language)


def _sentence_cases(text: str, sentence: WordSpans) -> list[int]:
    """Return the letter case of each word of a sentence.

    A word that follows an opening quote or a colon is treated as if it started the sentence.
    """
    if _sentence_text(text, sentence).isupper():
        # In a heading set in capitals, letter case tells nothing.
        return [INITIAL] * len(sentence)
    cases = [PLAIN] * len(sentence)
    for word, (start, end) in enumerate(sentence):
        if not text[start:end].islower():
            initial = (
                word == 0 or text[start - 1] in '"“‘' or ":" in text[sentence[word - 1][1] : start]
            )
            cases[word] = case_of(text[start:end], initial)
    return cases


def case_of(word: str, initial: bool) -> int:
    """Return which of `CASES` a word has. `initial` says whether it starts a sentence."""
    if word.isupper() and len(word) > 1:
        return UPPER
    if not word[0].isupper():
        return PLAIN
    return INITIAL if initial else CAPITALISED


def _is_foreign(sentence: str, words: list[str], after_foreign: bool, inventory: Inventory) -> bool:
    """Return whether a sentence is in a language other than English.

    The language identifier takes a third of a second and 100 MB to load. So it is asked only if the
    sentence has many unknown words, or if the sentence before it was foreign (`after_foreign`).
    """
    words = [word for word in words if word.isalpha() and (len(word) > 1 or not word.isascii())]
    # A capital may mark a name, which could be from any language.
    all_capitals = sentence.isupper()
    common_words = [word.lower() for word in words if all_capitals or not word[0].isupper()]
    if not common_words or (len(words) < 2 and sentence.isascii()):
        return False
    unknown_count = sum(
        word not in FUNCTION_WORDS and not inventory.is_word(wordnet_spelling(word))
        for word in common_words
    )
    function_count = sum(word.lower() in FUNCTION_WORDS for word in words)
    share = UNKNOWN_SHARE_WITH_FUNCTION_WORDS if unknown_count <= function_count else UNKNOWN_SHARE
    if unknown_count < share * len(common_words) and not after_foreign:
        return False
    import py3langid

    scores = dict(py3langid.rank(sentence.lower()))
    return max(scores.values()) - scores["en"] > FOREIGN_LEAD * (1 + function_count)


def find_phrases(segment: Segment, inventory: Inventory) -> Iterator[tuple[int, int, str]]:
    """Find every run of two or more words that spells a WordNet entry, in any inflection.

    Yields:
        The index of the first word, that of the last, and the entry's part of speech.

    Example:
        >>> (segment,) = segments("The plane took off.")
        >>> list(find_phrases(segment, get_inventory()))
        [(2, 3, 'v')]
    """
    text, words, forms = segment.text, segment.words, segment.forms()
    for first in range(len(words) - 1):
        _, first_end = words[first]
        for last in range(first + 1, len(words)):
            last_start, _ = words[last]
            middle = wordnet_spelling(text[first_end:last_start], segment.language)
            # Stop as soon as no entry starts with the words before the last one.
            starts = _entry_starts(inventory, forms[first], middle)
            if not starts or "--" in text[words[last - 1][1] : last_start]:
                break
            ends = inventory.bases(forms[last])
            if any(inventory.has_prefix(start + end) for start in starts for end in ends):
                form = segment.form(first, last)
                yield from (
                    (first, last, pos) for pos in POS_TAGS if inventory.candidates(form, pos)
                )


@lru_cache(2**15)
def _entry_starts(inventory: Inventory, first: str, middle: str) -> list[str]:
    """Return the ways in which entries start with a base form of the word `first`, and then `middle`."""
    starts = (base + middle for base in inventory.bases(first))
    return list(filter(inventory.has_prefix, starts)) if middle else []


def find_split_verbs(segment: Segment, inventory: Inventory) -> Iterator[tuple[int, int]]:
    """Find WordNet's phrasal verbs that may have an object between the verb and its particle.

    Yields:
        The index of the verb and that of the particle.

    Example:
        >>> (segment,) = segments("She turned it off.")
        >>> list(find_split_verbs(segment, get_inventory()))
        [(1, 3)]
    """
    text = segment.text
    for particle, (start, end) in enumerate(segment.words if segment.language == "en" else ()):
        word = text[start:end].lower()
        is_particle = word in PARTICLES or (
            word in CLOSING_PARTICLES and CLAUSE_END.match(text, end)
        )
        # It may instead start a compound, as in "off-white".
        if is_particle and not re.match(r"-\w", text[end : end + 2]):
            for verb in range(max(particle - 1 - LONGEST_OBJECT, 0), particle - 1):
                verb_start, _ = segment.words[verb]
                unpunctuated = re.fullmatch(r"[\w\s]+", text[verb_start:end])
                if unpunctuated and inventory.candidates(
                    segment.joined_form((verb, particle)), "v"
                ):
                    yield verb, particle
