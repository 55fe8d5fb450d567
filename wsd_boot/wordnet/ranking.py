"""Rank the WordNet senses of occurrences that the caller points out, as gold data and `lesk` do."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from wsd_boot.files.locations import find_nltk_corpus
from wsd_boot.gold.instances import Instance, pos_letter
from wsd_boot.settings import Grain
from wsd_boot.text.language import strip_typography
from wsd_boot.wordnet.analysis import Analysis, EncodedSegments, in_groups
from wsd_boot.wordnet.bundle import Bundle
from wsd_boot.wordnet.inventory import POS_TAGS, Inventory, WordNetSense, form_of, get_inventory
from wsd_boot.wordnet.lexicon_bundle import bundle_for
from wsd_boot.wordnet.segments import PLAIN, Segment, find_phrases, segments

Ranked = list[tuple[WordNetSense, float]]
"""Senses with their confidences, the best first."""


class Question(NamedTuple):
    """An occurrence, `text[start:end]`, and the senses to choose among for it."""

    text: str
    start: int
    end: int
    candidates: Sequence[WordNetSense]


def rank_senses(
    instances: Sequence[Instance], bundle: Bundle, grain: Grain = "fine"
) -> list[Ranked]:
    """Rank each instance's senses, given its span, its lemma and perhaps its part of speech.

    An instance whose lemma WordNet lacks gets an empty list. At the coarse grain, each group of
    senses is represented by its first.
    """
    of_lemma = bundle.inventory.of_lemma
    questions = [
        Question(instance.text, instance.start, instance.end, of_lemma(instance.word, instance.pos))
        for instance in instances
    ]
    return _rank_questions(questions, bundle, grain)


def lesk(
    context_sentence: Iterable[str] | str,
    ambiguous_word: str,
    pos: str | None = None,
    synsets: Iterable[Any] | None = None,
    lang: str = "eng",
    encoder: str | None = None,
) -> Any:
    """Return the WordNet synset that a word has at its first occurrence in a sentence.

    This replaces `nltk.wsd.lesk` and takes the same arguments, but it answers with the WordNet
    tagger's networks and not with Lesk's algorithm. It needs NLTK's `wordnet` corpus on disk.

    Args:
        context_sentence: A list of tokens, or a string.
        ambiguous_word: The word's lemma, or its form in the sentence.
        pos: Its part of speech, if that is known: WordNet's letter, or a Penn or universal tag.
        synsets: NLTK synsets to choose among, in place of all the word's.
        lang: The code of the language, such as "spa". Its wordnet must be on disk.
        encoder: "small" for the small encoder, or None for BERT-base.

    Returns:
        NLTK's `Synset`, or None if the word has no sense in that part of speech.

    Example:
        >>> lesk("She sat on the bank of the river", "bank").name()  # doctest: +SKIP
        'bank.n.01'
    """
    from nltk.corpus import wordnet

    find_nltk_corpus("wordnet")
    bundle = bundle_for(lang, encoder=encoder)
    text = context_sentence if isinstance(context_sentence, str) else " ".join(context_sentence)
    # A tag such as "DT" has no letter in WordNet, so no sense matches it.
    pos_letters = (pos_letter(pos) or "") if pos else POS_TAGS
    allowed = None if synsets is None else list(synsets)
    question = _first_occurrence(
        strip_typography(text), ambiguous_word, pos_letters, bundle.inventory
    )
    (ranked,) = _rank_questions([question], bundle)
    for sense, _ in ranked:
        synset = wordnet.synset(get_inventory().synset(sense.synset).name)
        if allowed is None or synset in allowed:
            return synset
    # None of the allowed synsets belongs to the word. Take the first of the right part of speech,
    # counting a satellite ("s") as an adjective.
    for synset in allowed or []:
        if synset.pos().replace("s", "a") in pos_letters:
            return synset
    return None


def _first_occurrence(text: str, word: str, pos_letters: str, inventory: Inventory) -> Question:
    """Make a question of the first occurrence of a word or phrase in a text, in any inflection.

    Where the text has `word` exactly, every lemma of that form is a candidate: "saw" may be "see".
    If the text lacks the word, the word is put in front of it, so that it still serves as context.
    """
    form = form_of(word, inventory.language) or word
    for segment in segments(text, inventory=inventory):
        single_words = {(index, index) for index in range(len(segment.words))}
        phrases = {(first, last) for first, last, _ in find_phrases(segment, inventory)}
        for first, last in sorted(single_words | phrases):
            written = segment.form(first, last)
            senses = [
                sense
                for sense in _candidates(written, pos_letters, inventory)
                if form in (written, sense.form)
            ]
            if senses:
                start, end = segment.span(first, last)
                return Question(text, segment.offset + start, segment.offset + end, senses)
    return Question(f"{word}: {text}", 0, len(word), _candidates(form, pos_letters, inventory))


def _candidates(form: str, pos_letters: str, inventory: Inventory) -> list[WordNetSense]:
    """Return the senses that a form may have in any of some parts of speech, such as "nv"."""
    return [sense for pos in pos_letters for sense in inventory.candidates(form, pos)]


def _rank_questions(
    questions: Sequence[Question], bundle: Bundle, grain: Grain = "fine"
) -> list[Ranked]:
    """Rank each question's candidates. One with no candidates or an empty span gets an empty list."""
    ranked: dict[int, Ranked] = defaultdict(list)
    for group in in_groups(_group_by_segment(questions, bundle.inventory)):
        encoded = EncodedSegments([segment for _, segment in group], bundle)
        # A question has an analysis for each part of speech among its candidates.
        analyses, question_numbers = [], []
        for segment_index, (numbers, segment) in enumerate(group):
            for number in numbers:
                question = questions[number]
                first, last = segment.words_overlapping(question.start, question.end) or (0, 0)
                whole = Analysis(segment_index, first, last, question.candidates)
                for analysis in encoded.by_part_of_speech(whole):
                    analyses.append(analysis)
                    question_numbers.append(number)
        for number, analysis in zip(question_numbers, encoded.weigh(analyses), strict=True):
            choices = encoded.choices(analysis, grain)
            ranked[number] += [(choice.sense, choice.confidence) for choice in choices]
    return [sorted(ranked[number], key=lambda pair: -pair[1]) for number in range(len(questions))]


def _group_by_segment(
    questions: Sequence[Question], inventory: Inventory
) -> list[tuple[list[int], Segment]]:
    """Find the segment of each answerable question, so that a shared one is encoded only once.

    Returns:
        For each distinct segment, the indices of its questions and the segment itself.
    """
    segments_of: dict[str, list[Segment]] = {}
    groups: dict[tuple[object, ...], tuple[list[int], Segment]] = {}
    for number, question in enumerate(questions):
        if question.candidates and question.start < question.end:
            if question.text not in segments_of:
                segments_of[question.text] = list(segments(question.text, inventory=inventory))
            segment = _segment_of(question, segments_of[question.text])
            key = (segment.text, segment.offset, *segment.words)
            numbers, _ = groups.setdefault(key, ([], segment))
            numbers.append(number)
    return list(groups.values())


def _segment_of(question: Question, text_segments: list[Segment]) -> Segment:
    """Return the one of a text's segments that has the question's occurrence.

    An occurrence that is not a word, such as "%", is added as one to a copy of the segment, so that
    it gets a vector.
    """
    if text_segments:
        after = bisect_right(text_segments, question.start, key=lambda segment: segment.offset)
        segment = text_segments[max(after - 1, 0)]
    else:
        segment = Segment(question.start, "", [], [])
    if segment.words_overlapping(question.start, question.end):
        return segment
    low = min(segment.offset, question.start)
    high = max(segment.offset + len(segment.text), question.end)
    shift = segment.offset - low
    spans = [(start + shift, end + shift) for start, end in segment.words]
    spans.append((question.start - low, question.end - low))
    words = sorted(zip(spans, [*segment.cases, PLAIN], strict=True))
    return Segment(
        low,
        question.text[low:high],
        [span for span, _ in words],
        [case for _, case in words],
        segment.language,
    )
