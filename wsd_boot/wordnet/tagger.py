"""Find the content words and phrases of raw text, and choose a WordNet sense for each."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wsd_boot.corpus.documents import Document
from wsd_boot.gold.instances import UNIVERSAL_POS
from wsd_boot.records import Record
from wsd_boot.settings import TaggingOptions
from wsd_boot.text.contexts import PIPELINE_LOCK
from wsd_boot.text.language import get_pipeline
from wsd_boot.wordnet.analysis import Analysis, Choice, EncodedSegments, GivenTag, in_groups
from wsd_boot.wordnet.bundle import Bundle
from wsd_boot.wordnet.inventory import POS_TAGS, Inventory, form_of, wordnet_spelling
from wsd_boot.wordnet.segments import (
    SEGMENT_WORDS,
    Segment,
    find_phrases,
    find_split_verbs,
    segments,
)

log = logging.getLogger(__name__)

POOR_FIT = 0.8
"""If the probability that WordNet has the intended sense is below this, the evidence says so."""
KIND_OF_TAG = {**UNIVERSAL_POS, "PROPN": "name", "NUM": "name"}
"""The one of `bundle.KINDS` for each universal part-of-speech tag. Any other tag means "none"."""


@dataclass
class WordNetTagger:
    """A tagger that gives a WordNet sense to each content word or phrase of documents."""

    options: TaggingOptions
    bundle: Bundle
    has_met_foreign: bool = False
    """Whether the warning about text that is not English has been given."""

    @property
    def inventory(self) -> Inventory:
        """Return the inventory of the words that get senses."""
        return self.bundle.inventory

    def knows(self, word: str) -> bool:
        """Return whether WordNet has this word or phrase, in any inflection or part of speech."""
        return self.inventory.is_word(form_of(word, self.inventory.language))

    def tag(
        self,
        documents: Sequence[Document],
        taken: Sequence[Sequence[tuple[int, int]]],
        parsed: Sequence[Any] = (),
    ) -> list[list[Record]]:
        """Return each document's records, in text order.

        Args:
            documents: The documents, or pieces of long ones.
            taken: For each document, the spans that a user's model has tagged. They are left alone.
            parsed: spaCy Docs, indexed by document id, whose part-of-speech tags should be used.
        """
        records: list[list[Record]] = [[] for _ in documents]
        numbered_segments = [
            (number, segment)
            for number, document in enumerate(documents)
            for segment in self._segments_to_encode(document)
        ]
        for group in in_groups(numbered_segments):
            encoded = EncodedSegments([segment for _, segment in group], self.bundle)
            given_tags = [
                self._given_tags(segment, documents[number], parsed) for number, segment in group
            ]
            taken_words = {
                (segment_index, word)
                for segment_index, (number, segment) in enumerate(group)
                for word in _words_in_spans(segment, documents[number], taken[number])
            }
            words = encoded.content_words(given_tags)
            by_priority = [*encoded.phrases(words), *encoded.split_verbs(words), *words]
            for analysis in self._without_overlaps(by_priority, taken_words):
                number, segment = group[analysis.segment_index]
                choices = encoded.choices(analysis, self.options.grain)
                records[number].append(self._record(documents[number], segment, analysis, choices))
        return records

    def _segments_to_encode(self, document: Document) -> Iterator[Segment]:
        """Yield a document's segments that may have a wanted word, and are in the right language.

        The margins, which belong to neighbouring pieces of a long document, are left out. Offsets
        count from the start of `document.text`.
        """
        start, end = document.own
        text = document.text[start:end]
        for segment in segments(text, SEGMENT_WORDS, self._warn_of_foreign_text, self.inventory):
            if self._may_have_wanted_word(segment):
                yield segment._replace(offset=segment.offset + start)

    def _warn_of_foreign_text(self) -> None:
        """Warn, the first time only, that a sentence was skipped because it is not English."""
        if not self.has_met_foreign:
            log.warning(
                "Some of the text is not English, so it got no WordNet senses. Give --language for another."
            )
        self.has_met_foreign = True

    @cached_property
    def _wanted_forms(self) -> frozenset[str]:
        """Return the lemmas that the option `words` asks for. An empty set means every word.

        A word that is not itself a lemma stands for its base forms. So "cranes" asks for "crane",
        but "rose" does not ask for "rise".
        """
        inventory = self.inventory
        forms = [form_of(word, inventory.language) for word in self.options.words]
        bases = (
            sense.form
            for form in forms
            if not inventory.entries(form)
            for pos in POS_TAGS
            for sense in inventory.candidates(form, pos)
        )
        return frozenset([*forms, *bases])

    def _may_have_wanted_word(self, segment: Segment) -> bool:
        """Return whether any word or phrase of a segment could be one that the user asked for.

        This needs only look-ups, which are much cheaper than encoding the segment.
        """
        if not self._wanted_forms:
            return True
        inventory = self.inventory
        readings = [
            (segment.form(word, word), pos)
            for word in range(len(segment.words))
            for pos in POS_TAGS
        ]
        for first, last, pos in find_phrases(segment, inventory):
            readings.append((segment.form(first, last), pos))
        for verb_and_particle in find_split_verbs(segment, inventory):
            readings.append((segment.joined_form(verb_and_particle), "v"))
        senses = (sense for form, pos in readings for sense in inventory.candidates(form, pos))
        return any(sense.form in self._wanted_forms for sense in senses)

    def _given_tags(
        self, segment: Segment, document: Document, parsed: Sequence[Any]
    ) -> dict[int, GivenTag]:
        """Return the tags that spaCy gives a segment's words, by word index.

        They come from the pipeline named in the options, or else from the document's Doc in
        `parsed`. With neither, the result is empty.
        """
        if self.options.pipeline:
            nlp = get_pipeline(self.options.pipeline)
            with PIPELINE_LOCK, nlp.memory_zone():
                return _tags_in_doc(segment, nlp(segment.text), 0)
        if parsed:
            return _tags_in_doc(segment, parsed[int(document.id)], document.offset + segment.offset)
        return {}

    def _without_overlaps(
        self, analyses: list[Analysis], taken_words: set[tuple[int, int]]
    ) -> list[Analysis]:
        """Choose analyses of wanted words so that none share a word, and put them in text order.

        Args:
            analyses: The possible words and phrases. Where two overlap, the earlier in the list wins.
            taken_words: The (segment index, word index) of each word that is not available.
        """
        wanted_forms = self._wanted_forms
        used = set(taken_words)
        chosen = []
        for analysis in analyses:
            if wanted_forms and not any(
                sense.form in wanted_forms for sense in analysis.candidates
            ):
                continue
            words = [(analysis.segment_index, word) for word in analysis.word_indices]
            if used.isdisjoint(words):
                used.update(words)
                chosen.append(analysis)
        return sorted(chosen, key=lambda analysis: (analysis.segment_index, analysis.first))

    def _record(
        self, document: Document, segment: Segment, analysis: Analysis, choices: list[Choice]
    ) -> Record:
        """Make the record of a word or phrase, whose answer is the first of its ranked choices."""
        best = choices[0]
        synset = self.inventory.synset(best.sense.synset)
        lemma = self.inventory.lemma(best.sense)
        evidence = _evidence(choices, analysis.fit, self.inventory)
        if analysis.is_split:
            # The record spans the verb alone, and its evidence names the particle.
            start, end = segment.words[analysis.first]
            evidence.insert(0, f"with '{segment.form(analysis.last, analysis.last)}'")
        else:
            start, end = segment.span(analysis.first, analysis.last)
            evidence[:0] = self.inventory.how_found(
                best.sense, segment.form(analysis.first, analysis.last)
            )
        if lemma.endswith(".") and segment.text[end : end + 1] == ".":
            end += 1  # The full stop belongs to an abbreviation such as "U.S.".
        record = Record(
            doc=document.id,
            start=document.offset + segment.offset + start,
            end=document.offset + segment.offset + end,
            text=segment.text[start:end],
            word=lemma,
            sense=best.sense.key,
            confidence=round(best.confidence, 4),
            evidence=evidence,
            engine="wordnet",
            synset=synset.name,
            offset=synset.offset,
            pos=best.sense.pos,
            supersense=synset.supersense,
            definition=synset.definition,
            lemmas=list(synset.lemmas),
            hypernym=synset.hypernym,
        )
        if self.options.grain == "coarse":
            record["members"] = [member.key for member in self.bundle.members(best.sense)]
        if self.options.alternatives:
            runners_up = choices[1 : 1 + self.options.alternatives]
            record["alternatives"] = [_alternative(choice, self.inventory) for choice in runners_up]
        return record


def _words_in_spans(
    segment: Segment, document: Document, spans: Sequence[tuple[int, int]]
) -> Iterator[int]:
    """Yield the indices of a segment's words that overlap some spans of the whole document."""
    for start, end in spans:
        if overlap := segment.words_overlapping(start - document.offset, end - document.offset):
            first, last = overlap
            yield from range(first, last + 1)


def _tags_in_doc(segment: Segment, doc: Any, offset: int) -> dict[int, GivenTag]:
    """Map the index of each word that spaCy has tagged to its kind and its lemma.

    Args:
        segment: The segment whose words are looked up.
        doc: A spaCy Doc that contains the segment's text.
        offset: The character at which the segment starts in the Doc.
    """
    tags = {}
    for word, (start, end) in enumerate(segment.words):
        tokens = doc.char_span(offset + start, offset + end, alignment_mode="expand")
        if tokens and tokens[0].pos_:
            lemma = wordnet_spelling(tokens[0].lemma_, segment.language)
            tags[word] = GivenTag(KIND_OF_TAG.get(tokens[0].pos_, "none"), lemma)
    return tags


def _evidence(choices: list[Choice], fit: float, inventory: Inventory) -> list[str]:
    """Return the phrases that tell a user why the first of the ranked choices is the answer."""
    best = choices[0]
    if len(choices) > 1:
        evidence = [f"fits the context best of {len(choices)} senses"]
    else:
        evidence = ["its only sense as this part of speech"]
    if best.likeliest_member != best.sense:
        definition = inventory.synset(best.likeliest_member.synset).definition
        evidence.append(f'nearest to "{definition}"')
    if fit < POOR_FIT:
        evidence.append("but WordNet may lack the sense that is meant")
    return evidence


def _alternative(choice: Choice, inventory: Inventory) -> dict[str, Any]:
    """Describe a choice that did not win, as an item of a record's `alternatives`."""
    synset = inventory.synset(choice.sense.synset)
    return {
        "sense": choice.sense.key,
        "synset": synset.name,
        "definition": synset.definition,
        "confidence": round(choice.confidence, 4),
    }
