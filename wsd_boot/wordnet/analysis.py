"""Run the bundle's networks on encoded segments, to find words, phrases and their senses."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from wsd_boot.learners.prediction import Floats, logistic, softmax
from wsd_boot.settings import Grain
from wsd_boot.text.finder import UNSPACED_SCRIPT
from wsd_boot.text.occurrences import cut_into_lists
from wsd_boot.wordnet.bundle import (
    KINDS,
    Bundle,
    phrase_facts,
    spelling_class,
    word_facts,
)
from wsd_boot.wordnet.inventory import POS_TAGS, WordNetSense
from wsd_boot.wordnet.segments import CAPITALISED, UPPER, Segment, find_phrases, find_split_verbs

T = TypeVar("T")

WORDS_AT_ONCE = 4000
"""About this many words are encoded together, which bounds the memory that their vectors take."""
STOP_WORDS = frozenset(
    "an the be am is are was were been being not he it me us who in at as or and of to by".split()  # noqa: SIM905
)
"""Words that get no sense unless they are all in capitals.

WordNet lists most of them as units, elements or states: "in" is an inch, and "he" is helium."""
DETERMINERS = frozenset({"a", "an", "the", "my", "your", "his", "its", "our", "their"})
PRONOUNS = frozenset(
    "me you him her it us them this that these those one some all both something everything "  # noqa: SIM905
    "anything someone everyone myself yourself himself herself itself ourselves themselves".split()
)
NEGATION = re.compile(r"['’][tT]\b")
"""The "'t" of "don't"."""
HYPHENATED = re.compile(r"[^\W\d]+(-[^\W\d]+)+")
"""Two or more runs of letters that are joined by hyphens."""


class Analysis(NamedTuple):
    """A word or phrase of a segment, with the WordNet senses that it might have."""

    segment_index: int
    """Its segment's index in `EncodedSegments.segments`."""
    first: int
    """The index of its first word in the segment."""
    last: int
    """The index of its last word, which is included."""
    candidates: Sequence[WordNetSense]
    certainty: float = 1.0
    """The probability that these are the right words and the right part of speech."""
    is_split: bool = False
    """Whether it is only a verb (`first`) and its particle (`last`), without the words between."""
    chances: Any = None
    """Each candidate's probability, given that one is meant. None until `weigh` has run."""
    query: Any = None
    """The occurrence's query. None until `weigh` has run."""
    best_likeness: float = 0
    """The cosine of that query with the gloss of the likeliest candidate."""
    fit: float = 0
    """The probability that any of the candidates is the sense that is meant."""

    @property
    def word_indices(self) -> Sequence[int]:
        """Return the indices of its words in the segment, without the object of a split verb."""
        return (self.first, self.last) if self.is_split else range(self.first, self.last + 1)


class GivenTag(NamedTuple):
    """What a spaCy pipeline says of a word."""

    kind: str
    """One of `KINDS`."""
    lemma: str
    """Its lemma in WordNet's spelling, or "" if the pipeline gives none."""


class Choice(NamedTuple):
    """A sense, or a coarse group of senses, that is offered as the answer for an occurrence."""

    sense: WordNetSense
    """The sense. At the coarse grain, it is the first sense of the group."""
    confidence: float
    likeliest_member: WordNetSense
    """The group's most probable sense. At the fine grain, it is `sense`."""


def in_groups(pairs: Sequence[tuple[T, Segment]]) -> Iterator[Sequence[tuple[T, Segment]]]:
    """Split a list of segments into runs of about `WORDS_AT_ONCE` words, to be encoded together.

    Each segment is paired with any value that the caller wants to keep beside it.
    """
    start = word_count = 0
    for end, (_, segment) in enumerate(pairs, 1):
        word_count += len(segment.words)
        if word_count >= WORDS_AT_ONCE or end == len(pairs):
            yield pairs[start:end]
            start = end
            word_count = 0


class EncodedSegments:
    """A group of segments with a vector for every word, on which the bundle's networks are run."""

    def __init__(self, segments: Sequence[Segment], bundle: Bundle, vectors: Any = None) -> None:
        """Encode the segments, unless their vectors are given.

        Args:
            segments: The segments to analyse.
            bundle: The bundle whose encoder and networks to use.
            vectors: The standardised vectors of all the words in order, shape (words, encoder width).
        """
        self.segments = segments
        self.bundle = bundle
        self.inventory = self.bundle.inventory
        if vectors is None:
            passages = [segment.passage for segment in segments]
            vectors = bundle.networks.standardise(bundle.encoder.encode(passages, bundle.layers))
        self.vectors = vectors
        self._first_rows = [0, *accumulate(len(segment.words) for segment in segments)]
        by_segment = np.split(vectors, self._first_rows[1:-1])
        self._segment_means = np.array([word_vectors.mean(0) for word_vectors in by_segment])

    def content_words(self, given: Sequence[dict[int, GivenTag]]) -> list[Analysis]:
        """Return a weighed analysis of each single word that should get a sense.

        Args:
            given: For each segment, what a spaCy pipeline says of its words, by their index. The kind
                network decides for the words that are missing.
        """
        forms = {}
        for segment_index, segment in enumerate(self.segments):
            for word, written in enumerate(segment.forms()):
                form = self._form_to_look_up(written, given[segment_index].get(word))
                if self.inventory.has_word(form, segment.cases[word]) and _may_have_sense(
                    segment, word, form
                ):
                    forms[segment_index, word] = form
        analyses = []
        kind_chances = self._kind_chances(list(forms))
        for ((segment_index, word), form), chances in zip(forms.items(), kind_chances, strict=True):
            tag = given[segment_index].get(word)
            if chosen := self._choose_pos(form, chances, tag.kind if tag else None):
                pos, certainty = chosen
                candidates = self.inventory.candidates(form, pos)
                analyses.append(Analysis(segment_index, word, word, candidates, certainty))
        return self.weigh(analyses)

    def _form_to_look_up(self, written: str, tag: GivenTag | None) -> str:
        """Return a pipeline's lemma if the inventory has it, and otherwise the word as written.

        In English the inventory knows every inflection itself, and weighs the written form.
        """
        if tag and tag.kind in POS_TAGS and self.inventory.language != "en":
            senses = self.inventory.entries(tag.lemma)
            if any(sense.pos == tag.kind for sense in senses):
                return tag.lemma
        return written

    def _choose_pos(
        self, form: str, chances: dict[str, float], given_kind: str | None
    ) -> tuple[str, float] | None:
        """Choose a word's part of speech, among those in which WordNet has the word.

        Args:
            form: The word, in WordNet's spelling.
            chances: The kind network's probability for each of `KINDS`.
            given_kind: A spaCy pipeline's opinion, if any. It wins if the word has such a sense.

        Returns:
            The part of speech and its probability, or None if the word should get no sense.
        """
        if given_kind == "none":
            return None
        if given_kind in (None, "name") and chances["none"] + chances["name"] > 0.5:
            return None
        possible = {
            pos: chances[pos] + 1e-9 for pos in POS_TAGS if self.inventory.candidates(form, pos)
        }
        if given_kind is not None and given_kind in possible:
            return given_kind, 1.0
        pos = max(possible, key=possible.__getitem__)
        if self.inventory.language != "en":  # Its wordnet may lack the word's true part of speech.
            return pos, possible[pos]
        is_content_word = 1 - chances["none"] - chances["name"]
        return pos, is_content_word * possible[pos] / sum(possible.values())

    def by_part_of_speech(self, analysis: Analysis) -> list[Analysis]:
        """Split an analysis into one for each part of speech that its candidates have.

        If there are several, the `certainty` of each is the probability of its part of speech.
        """
        senses_by_pos = {
            pos: [sense for sense in analysis.candidates if sense.pos == pos] for pos in POS_TAGS
        }
        present = [pos for pos in POS_TAGS if senses_by_pos[pos]]
        if len(present) == 1:
            return [analysis]
        (chances,) = self._kind_chances([(analysis.segment_index, analysis.first)])
        total = sum(chances[pos] for pos in present)
        return [
            analysis._replace(candidates=senses_by_pos[pos], certainty=chances[pos] / total)
            for pos in present
        ]

    def phrases(self, words: Sequence[Analysis]) -> list[Analysis]:
        """Return the entries of several adjacent words that the text seems to mean.

        They may overlap. The longest come first, and among equals the most certain.

        Args:
            words: The result of `content_words`.
        """
        meant = self._keep_meant(self.possible_phrases(), words)
        return sorted(meant, key=lambda phrase: (phrase.first - phrase.last, -phrase.certainty))

    def possible_phrases(self) -> list[Analysis]:
        """Return a weighed analysis of every run of words that spells an entry, meant or not."""
        analyses = []
        for segment_index, segment in enumerate(self.segments):
            for first, last, pos in find_phrases(segment, self.inventory):
                candidates = self.inventory.candidates(segment.form(first, last), pos)
                analyses.append(Analysis(segment_index, first, last, candidates))
        return self.weigh(analyses)

    def split_verbs(self, words: Sequence[Analysis]) -> list[Analysis]:
        """Return the phrasal verbs that have their object inside them: "turned the light off".

        Args:
            words: The result of `content_words`, which gives each word's part of speech.
        """
        pos_of = {(word.segment_index, word.first): word.candidates[0].pos for word in words}
        analyses = []
        for index, segment in enumerate(self.segments):
            for verb, particle in find_split_verbs(segment, self.inventory):
                between = {word: pos_of.get((index, word)) for word in range(verb + 1, particle)}
                if pos_of.get((index, verb)) == "v" and _is_noun_phrase(segment, between):
                    senses = self.inventory.candidates(segment.joined_form((verb, particle)), "v")
                    analyses.append(Analysis(index, verb, particle, senses, is_split=True))
        return self._keep_meant(self.weigh(analyses), words)

    def _keep_meant(self, phrases: Sequence[Analysis], words: Sequence[Analysis]) -> list[Analysis]:
        """Keep the phrases that are probably meant as one entry, and set their `certainty`.

        A hyphenated compound is always kept, with a certainty of at least a half. The arguments are
        those of `phrase_measures`.
        """
        all_log_odds = self.phrase_measures(phrases, words) @ self.bundle.calibration.phrase
        return [
            phrase._replace(certainty=max(float(logistic(log_odds)), 0.5))
            for phrase, log_odds in zip(phrases, all_log_odds.tolist(), strict=True)
            if log_odds > 0
            or _is_compound(self.segments[phrase.segment_index], phrase.first, phrase.last)
        ]

    def phrase_measures(self, phrases: Sequence[Analysis], words: Sequence[Analysis]) -> Floats:
        """Return the inputs of the regression that decides whether each phrase is meant.

        Args:
            phrases: Weighed analyses of possible phrases.
            words: The result of `content_words`. A phrase competes with its own words.

        Returns:
            Shape (phrases, 3). The columns are the phrase network's log odds, how far the phrase's
            `best_likeness` exceeds the highest of its words', and 1 for the intercept.
        """
        word_likeness = {(word.segment_index, word.first): word.best_likeness for word in words}
        rows, facts, leads = [], [], []
        for phrase in phrases:
            index = phrase.segment_index
            sense = phrase.candidates[0]
            counts = self.bundle.phrase_counts(sense)
            # The network learned from adjacent words, so a split verb is described as if it were so.
            first = phrase.last - 1 if phrase.is_split else phrase.first
            facts.append(phrase_facts(self.segments[index], first, phrase.last, sense, counts))
            rows.append([self._row(index, phrase.first), self._row(index, phrase.last)])
            rivals = [
                word_likeness[index, word]
                for word in phrase.word_indices
                if (index, word) in word_likeness
            ]
            leads.append(phrase.best_likeness - max(rivals, default=phrase.best_likeness))
        log_passed, log_taken = np.log(self._classify("phrase", rows, facts)[:, :2] + 1e-12).T
        return np.column_stack([log_taken - log_passed, leads, np.ones(len(phrases))])

    def weigh(self, analyses: Sequence[Analysis]) -> list[Analysis]:
        """Score every candidate sense, and return the analyses with the fields from `chances` on set."""
        if not analyses:
            return []
        # All are scored at once, in flat arrays that have a row for each candidate of each analysis.
        sizes = [len(analysis.candidates) for analysis in analyses]
        bounds = np.cumsum([0, *sizes])
        senses = [sense for analysis in analyses for sense in analysis.candidates]
        queries = self._queries(analyses)
        spellings = [number for analysis in analyses for number in self._spelling_classes(analysis)]
        numbers = np.array([sense.number for sense in senses])
        scores = self.bundle.scores(np.repeat(queries, sizes, axis=0), numbers, spellings)
        # Take a softmax within each analysis's rows.
        weights = np.exp(scores - np.repeat(np.maximum.reduceat(scores, bounds[:-1]), sizes))
        chances = weights / np.repeat(np.add.reduceat(weights, bounds[:-1]), sizes)

        best_rows = np.flatnonzero(weights == 1)
        best_synsets = [
            senses[row].synset for row in best_rows[best_rows.searchsorted(bounds[:-1])]
        ]
        likeness = np.vecdot(self.bundle.glosses(best_synsets), queries).astype(float)
        slope, intercept = self.bundle.calibration.fit
        results = zip(
            cut_into_lists(chances.tolist(), np.array(sizes)),
            queries,
            likeness.tolist(),
            logistic(slope * likeness + intercept).tolist(),
            strict=True,
        )
        unweighed = Analysis._fields.index("chances")
        return [
            Analysis._make(analysis[:unweighed] + result)
            for analysis, result in zip(analyses, results, strict=True)
        ]

    def _queries(self, analyses: Sequence[Analysis]) -> Any:
        """Return each analysis's query, made from the mean vectors of its words and its segment."""
        first_rows = [self._row(analysis.segment_index, analysis.first) for analysis in analyses]
        targets = self.vectors[first_rows]
        for number, analysis in enumerate(analyses):
            if analysis.last > analysis.first:
                rows = [self._row(analysis.segment_index, word) for word in analysis.word_indices]
                targets[number] = self.vectors[rows].mean(0)
        segment_indices = [analysis.segment_index for analysis in analyses]
        return self.bundle.networks.query(targets, self._segment_means, segment_indices)

    def _spelling_classes(self, analysis: Analysis) -> list[int]:
        """Return the `spelling_class` of the words as written, against each candidate sense."""
        segment = self.segments[analysis.segment_index]
        if analysis.is_split:
            form = segment.joined_form(analysis.word_indices)
        else:
            form = segment.form(analysis.first, analysis.last)
        case = self.inventory.telling_case(form, segment.cases[analysis.first])
        return [spelling_class(form, case, sense) for sense in analysis.candidates]

    def choices(self, analysis: Analysis, grain: Grain) -> list[Choice]:
        """Return a weighed analysis's senses, or its coarse groups, with the most confident first.

        A sense's confidence is the product of three probabilities: that the words and part of speech
        are right, that WordNet has the sense that is meant, and that it is this one. A group's
        confidence is the sum of its members'.
        """
        any_is_right = analysis.certainty * analysis.fit
        senses = zip(analysis.chances, analysis.candidates, strict=True)
        by_chance = sorted(senses, key=itemgetter(0), reverse=True)
        if grain == "fine":
            return [Choice(sense, chance * any_is_right, sense) for chance, sense in by_chance]
        groups: dict[WordNetSense, Choice] = {}
        # The likeliest senses come first, so the sense that opens a group is its likeliest member.
        for chance, sense in by_chance:
            head = self.bundle.head(sense)
            group = groups.get(head, Choice(head, 0, sense))
            groups[head] = group._replace(confidence=group.confidence + chance * any_is_right)
        return sorted(groups.values(), key=lambda choice: -choice.confidence)

    def _kind_chances(self, words: Sequence[tuple[int, int]]) -> list[dict[str, float]]:
        """Return the probability of each of `KINDS` for words given as (segment index, word index)."""
        rows, facts = [], []
        for segment_index, word in words:
            segment = self.segments[segment_index]
            rows.append([self._row(segment_index, word)])
            facts.append(word_facts(segment.form(word, word), segment.cases[word], self.inventory))
        chances = self._classify("kind", rows, facts).tolist()
        return [dict(zip(KINDS, row, strict=True)) for row in chances]

    def _classify(self, network: str, rows: list[list[int]], facts: list[Any]) -> Floats:
        """Run the "kind" or "phrase" network, and return probabilities, shape (items, classes).

        An item's input is its `rows` of the word vectors side by side, followed by its `facts`.
        """
        if not rows:
            return np.zeros((0, len(KINDS)))
        inputs = np.hstack([self.vectors[rows].reshape(len(rows), -1), np.array(facts, np.float32)])
        return softmax(self.bundle.networks.perceptron(network, inputs).astype(float))

    def _row(self, segment_index: int, word: int) -> int:
        """Return the row of `vectors` that belongs to a word of a segment."""
        return self._first_rows[segment_index] + word


def _may_have_sense(segment: Segment, word: int, form: str) -> bool:
    """Return whether the word at this index, spelt `form`, is of a sort that can get a sense.

    Numbers and single letters cannot. Nor, in English, can stop words, what follows an apostrophe,
    and the "don" of "don't".
    """
    start, end = segment.words[word]
    if not form or form[0].isdigit() or (len(form) < 2 and not UNSPACED_SCRIPT.match(form)):
        return False
    if segment.language != "en":
        return True
    if word > 0:
        _, previous_end = segment.words[word - 1]
        if segment.text[previous_end:start] in ("'", "’"):
            return False
    if NEGATION.match(segment.text, end):
        return False
    return form not in STOP_WORDS or segment.cases[word] == UPPER


def _is_noun_phrase(segment: Segment, pos_of: dict[int, str | None]) -> bool:
    """Return whether some adjacent words could be a whole noun phrase, such as a verb's object.

    Each must be a noun, an adjective, a name, a pronoun, or a determiner that is not the last.

    Args:
        segment: The segment that has the words.
        pos_of: A map from each word's index to its part of speech, or to None if it has no sense.
    """
    return all(
        pos in ("n", "a")
        or segment.cases[word] == CAPITALISED
        or segment.form(word, word) in PRONOUNS
        or (segment.form(word, word) in DETERMINERS and word + 1 in pos_of)
        for word, pos in pos_of.items()
    )


def _is_compound(segment: Segment, first: int, last: int) -> bool:
    """Return whether hyphens join the words from `first` to `last`, and no more: "far-reaching"."""
    start, end = segment.span(first, last)
    if "-" in (segment.text[start - 1 : start], segment.text[end : end + 1]):
        return False
    return bool(HYPHENATED.fullmatch(segment.text[start:end]))
