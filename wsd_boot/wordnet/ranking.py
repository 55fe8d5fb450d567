"""Rank the senses of targets whose place is given, as gold data and `lesk` give it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from wsd_boot.gold.instances import Instance
from wsd_boot.settings import Grain
from wsd_boot.wordnet.analysis import Analysis, Encoded, in_groups
from wsd_boot.wordnet.inventory import WordNetSense, get_inventory
from wsd_boot.wordnet.segments import PLAIN, Segment, segments

Ranked = list[tuple[WordNetSense, float]]
"""Senses with their confidences, the best first."""


class Question(NamedTuple):
    text: str
    start: int
    end: int
    candidates: Sequence[WordNetSense]


def _passage_of(question: Question, parts: list[Segment]) -> Segment:
    """The passage that has the target. One that is no word, such as "%", is made one."""
    start, end = question.start, question.end
    index = max(bisect_right(parts, start, key=lambda part: part.offset) - 1, 0)
    part = parts[index] if parts else Segment(start, "", [], [])
    if part.covering(start, end):
        return part
    low, high = min(part.offset, start), max(part.offset + len(part.text), end)
    spans = [(a + part.offset - low, b + part.offset - low) for a, b in part.words]
    words = sorted(zip([*spans, (start - low, end - low)], [*part.cases, PLAIN], strict=True))
    return Segment(low, question.text[low:high], [w for w, _ in words], [case for _, case in words])


def answer(questions: Sequence[Question], grain: Grain = "fine") -> list[Ranked]:
    cut: dict[str, list[Segment]] = {}
    passages: dict[tuple[object, ...], tuple[Segment, list[int]]] = {}
    for number, question in enumerate(questions):
        if question.candidates and question.start < question.end:
            cut[question.text] = cut.get(question.text) or list(segments(question.text))
            part = _passage_of(question, cut[question.text])
            passages.setdefault((part.text, part.offset, *part.words), (part, []))[1].append(number)
    ranked: dict[int, Ranked] = defaultdict(list)
    for group in in_groups([(numbers, part) for part, numbers in passages.values()]):
        encoded, owners, asked = Encoded([part for _, part in group]), [], []
        for index, (numbers, part) in enumerate(group):
            for number in numbers:
                _, start, end, candidates = questions[number]
                first, last = part.covering(start, end) or (0, 0)
                some = encoded.by_part_of_speech(Analysis(index, first, last, candidates))
                owners += [number] * len(some)
                asked += some
        for number, found in zip(owners, encoded.weigh(asked), strict=True):
            ranked[number] += [choice[:2] for choice in encoded.choices(found, grain)]
    return [sorted(ranked[n], key=lambda pair: -pair[1]) for n in range(len(questions))]


def rank_senses(instances: Sequence[Instance], grain: Grain = "fine") -> list[Ranked]:
    """For targets whose span, lemma and perhaps part of speech are given."""
    of_lemma = get_inventory().of_lemma
    return answer(
        [Question(i.text, i.start, i.end, of_lemma(i.word, i.pos)) for i in instances], grain
    )
