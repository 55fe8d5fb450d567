"""Find the content words and phrases of raw text, and choose a WordNet sense for each."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wsd_boot.corpus.documents import Document
from wsd_boot.gold.instances import UNIVERSAL_POS, Instance
from wsd_boot.learners.prediction import Floats
from wsd_boot.records import Record
from wsd_boot.settings import Tagging
from wsd_boot.text.language import get_pipeline
from wsd_boot.wordnet.analysis import Analysis, Encoded, get_bundle
from wsd_boot.wordnet.inventory import PARTS, WordNetSense, form_of, get_inventory
from wsd_boot.wordnet.segments import Segment, phrases, segments, split_verbs

WORDS_AT_ONCE = 4000


def _groups(parts: Sequence[tuple[int, Segment]]) -> Iterator[Sequence[tuple[int, Segment]]]:
    first = held = 0
    for last, (_, part) in enumerate(parts, 1):
        held += len(part.words)
        if held >= WORDS_AT_ONCE or last == len(parts):
            yield parts[first:last]
            first, held = last, 0


def _taken_words(
    part: Segment, document: Document, spans: Sequence[tuple[int, int]]
) -> Iterator[int]:
    for start, end in spans:
        if words := part.covering(start - document.offset, end - document.offset):
            yield from range(words[0], words[1] + 1)


def _pipeline_kinds(part: Segment, doc: Any, offset: int) -> dict[int, str]:
    """`doc` is a tagged spaCy Doc in which the segment starts at `offset`."""
    spans = (doc.char_span(offset + a, offset + b, alignment_mode="expand") for a, b in part.words)
    tags = (span[0].pos_ if span else "" for span in spans)
    kinds = {**UNIVERSAL_POS, "PROPN": "name", "NUM": "name"}
    return {word: kinds.get(tag, "none") for word, tag in enumerate(tags) if tag}


@dataclass(frozen=True)
class WordNetTagger:
    options: Tagging

    @property
    def fingerprint(self) -> str:
        return get_bundle().encoder.fingerprint

    def knows(self, word: str) -> bool:
        return any(get_inventory().candidates(form_of(word), pos) for pos in PARTS)

    @cached_property
    def _wanted(self) -> frozenset[str]:
        inventory = get_inventory()
        forms = [form_of(word) for word in self.options.words]
        # "cranes" asks for "crane", but "rose" does not ask for "rise".
        bases = (
            s.form
            for f in forms
            if not inventory.entries(f)
            for p in PARTS
            for s in inventory.candidates(f, p)
        )
        return frozenset([*forms, *bases])

    def _worth_encoding(self, part: Segment) -> bool:
        if not self._wanted:
            return True
        inventory = get_inventory()
        forms = [
            *((part.form(w, w), pos) for w in range(len(part.words)) for pos in PARTS),
            *((part.form(a, b), pos) for a, b, pos in phrases(part, inventory)),
            *((part.spell(places), "v") for places in split_verbs(part, inventory)),
        ]
        senses = (sense for form in forms for sense in inventory.candidates(*form))
        return any(sense.form in self._wanted for sense in senses)

    def _kinds(self, part: Segment, document: Document, parsed: Sequence[Any]) -> dict[int, str]:
        if self.options.pipeline:
            nlp = get_pipeline(self.options.pipeline)
            with nlp.memory_zone():
                return _pipeline_kinds(part, nlp(part.text), 0)
        if parsed:
            return _pipeline_kinds(part, parsed[int(document.id)], document.offset + part.offset)
        return {}

    def tag(
        self,
        documents: Sequence[Document],
        taken: Sequence[Sequence[tuple[int, int]]],
        parsed: Sequence[Any] = (),
    ) -> list[list[Record]]:
        """Each document's records, apart from the spans that a user's model has `taken`."""
        records: list[list[Record]] = [[] for _ in documents]
        parts = [
            (number, part._replace(offset=part.offset + document.own[0]))
            for number, document in enumerate(documents)
            for part in segments(document.text[slice(*document.own)])
            if self._worth_encoding(part)
        ]
        for group in _groups(parts):
            encoded = Encoded([part for _, part in group])
            tags = [self._kinds(part, documents[number], parsed) for number, part in group]
            used = {
                (index, word)
                for index, (number, part) in enumerate(group)
                for word in _taken_words(part, documents[number], taken[number])
            }
            words = list(encoded.words(tags))
            chosen = self._choose([*encoded.phrases(), *encoded.split_verbs(words), *words], used)
            for found, chances in zip(chosen, encoded.weigh(chosen), strict=True):
                number, part = group[found.part]
                records[number].append(self._record(documents[number], part, found, chances))
        return records

    def _choose(self, options: list[Analysis], used: set[tuple[int, int]]) -> list[Analysis]:
        """In text order, the wanted options that overlap neither `used` nor an earlier option."""
        chosen = []
        for found in options:
            words = [(found.part, word) for word in found.places]
            wanted = not self._wanted or any(s.form in self._wanted for s in found.candidates)
            if wanted and used.isdisjoint(words):
                used.update(words)
                chosen.append(found)
        return sorted(chosen, key=lambda found: found[:2])

    def _record(
        self, document: Document, part: Segment, found: Analysis, chances: Floats
    ) -> Record:
        inventory = get_inventory()
        order = np.argsort(-chances, kind="stable")[: 1 + self.options.alternatives].tolist()
        ranked = [
            (found.candidates[i], round(float(chances[i]) * found.certainty, 4)) for i in order
        ]
        (sense, confidence), others = ranked[0], ranked[1:]
        synset, lemma = inventory.synset(sense.synset), sense.key.partition("%")[0]
        last = found.first if found.split else found.last
        start, end = part.words[found.first][0], part.words[last][1]
        end += lemma.endswith(".") and part.text[end : end + 1] == "."
        size = len(found.candidates)
        reason = (
            f"fits the context best of {size} senses"
            if size > 1
            else "its only sense as this part of speech"
        )
        record = Record(
            doc=document.id,
            start=document.offset + part.offset + start,
            end=document.offset + part.offset + end,
            text=part.text[start:end],
            word=lemma.replace("_", " "),
            sense=sense.key,
            confidence=confidence,
            evidence=[f"with '{part.form(found.last, found.last)}'"] * found.split + [reason],
            engine="wordnet",
            synset=synset.name,
            offset=synset.offset,
            pos=sense.pos,
            supersense=synset.supersense,
            definition=synset.definition,
        )
        if self.options.alternatives:
            described = (
                (other, inventory.synset(other.synset), chance) for other, chance in others
            )
            record["alternatives"] = [
                {
                    "sense": other.key,
                    "synset": its.name,
                    "definition": its.definition,
                    "confidence": chance,
                }
                for other, its, chance in described
            ]
        return record


def rank_senses(instances: Sequence[Instance]) -> list[list[tuple[WordNetSense, float]]]:
    """For targets whose span, lemma and perhaps part of speech are given: senses, the best first."""
    inventory = get_inventory()
    cut: dict[str, list[Segment]] = {}
    asked: dict[tuple[str, int], list[tuple[int, Analysis]]] = {}
    for number, instance in enumerate(instances):
        parts = cut[instance.text] = cut.get(instance.text) or list(segments(instance.text))
        index = max(bisect_right(parts, instance.start, key=lambda part: part.offset) - 1, 0)
        words = parts and parts[index].covering(instance.start, instance.end)
        if words and (candidates := inventory.of_lemma(instance.word, instance.pos)):
            asked.setdefault((instance.text, index), []).append(
                (number, Analysis(0, *words, candidates))
            )
    ranked: list[list[tuple[WordNetSense, float]]] = [[] for _ in instances]
    questions = list(asked.values())
    for group in _groups([(n, cut[text][index]) for n, (text, index) in enumerate(asked)]):
        some = [
            (number, f._replace(part=at))
            for at, (n, _) in enumerate(group)
            for number, f in questions[n]
        ]
        weighed = Encoded([part for _, part in group]).weigh([found for _, found in some])
        for (number, found), chances in zip(some, weighed, strict=True):
            ranked[number] = sorted(
                zip(found.candidates, chances.tolist(), strict=True), key=lambda pair: -pair[1]
            )
    return ranked
