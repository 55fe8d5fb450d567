"""Make the answer for each occurrence of a target.

`answer_occurrences` is the entry point. Its steps follow it in this order:

1. Read the contexts, which are the tokens round the occurrences.
2. Get the rules' chances. The word's scorer, a small network, turns the rules' measures into the
   probability of each sense. A word that one of Abney's variants learned has no scorer, and its
   chances are the learner's own π.
3. Ask the encoder where the rules are unsure. Its measures go to the same scorer.
4. Answer the glossary's words. They have no rules, so the scorer goes by their definitions.
5. Choose the sense with the highest chance. That chance is the answer's confidence.
6. Add the evidence, which says in words what moved the answer.

Steps 2, 3 and 4 each end with steps 5 and 6. The `measures` module lists the scorer's inputs, and
the `evidence` module has the wording of the evidence.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wsd_boot.encoding.encoder import Encoder, get_encoder
from wsd_boot.encoding.vectors import Vectors, sentence_encoder_name
from wsd_boot.learners.prediction import TINY, Floats, Labels, best_senses, normalise_rows
from wsd_boot.model import evidence, measures
from wsd_boot.model.descriptions import Descriptions, SentenceComparison, describe
from wsd_boot.model.dictionary import Dictionary, listed_synsets, senses_to_link
from wsd_boot.model.matching import RuleMatches, StackMatcher, match_rules
from wsd_boot.model.rulebook import Rulebook, runs_of
from wsd_boot.model.scorer import Measures, Scorer, weights_for
from wsd_boot.model.wordnet_link import WordNetLink, link_measures, link_senses
from wsd_boot.records import Answer
from wsd_boot.seeds.matching import seed_distances
from wsd_boot.seeds.patterns import CompiledTarget
from wsd_boot.settings import Engine, Settings
from wsd_boot.text.contexts import Contexts, read_contexts
from wsd_boot.text.occurrences import Occurrence, OccurrenceBatch
from wsd_boot.wordnet.bundle import get_bundle
from wsd_boot.wordnet.inventory import get_inventory
from wsd_boot.wordnet.predictions import WordNetPrediction

if TYPE_CHECKING:
    from wsd_boot.model.model import TrainedModel

ENCODED_AT_ONCE = 4096
"""The most occurrences that are encoded in one call, which bounds the memory for their vectors."""
SCORED_AT_ONCE = 1024
"""The most occurrences that the rules score at once, so that the arrays fit in the CPU's cache."""
CONFIDENCE_DECIMALS = 4
"""A confidence is rounded to this many decimal places."""


def answer_occurrences(
    model: "TrainedModel",
    batch: OccurrenceBatch,
    engine: Engine,
    closed: bool,
    cached: bool,
    docs: Sequence[Any],
) -> Iterator[Answer | None]:
    """Send each occurrence to the rules, the encoder or the glossary, and return the answers.

    The answers are in the batch's order, and are computed a slice at a time as they are taken.
    `TrainedModel.decide` describes the arguments, and says when an answer is None.
    """
    settings = model.settings

    def answer_learned_words(learned: OccurrenceBatch) -> Iterator[Answer | None]:
        """Yield the answers for occurrences of words that were learned from text."""
        for contexts in read_contexts(learned, settings, docs):
            decisions = Decisions(contexts, model.rulebook, closed, cached)
            if engine != "rules" and settings.encoder:
                decisions.ask_encoder(engine, partial(model.encode, cached=cached))
            answers = decisions.answers
            del decisions  # Free its large arrays before those of the next slice are made.
            yield from answers

    if model.glossary.keys().isdisjoint(batch.words):
        return answer_learned_words(batch)

    in_glossary = np.array([word in model.glossary for word in batch.words])
    learned_answers = answer_learned_words(batch.take(np.flatnonzero(~in_glossary)))
    glossary_answers: Iterator[Answer | None] = repeat(None)
    if engine != "rules":
        glossary_batch = batch.take(np.flatnonzero(in_glossary))
        glossary_answers = model.glossary_answerer.answers(glossary_batch, closed, cached)
    return (next(glossary_answers if is_entry else learned_answers) for is_entry in in_glossary)


class Decisions:
    """The answers for some occurrences of learned words, while they are being made.

    The rules answer every occurrence when this is constructed. `ask_encoder` then replaces some of
    their answers. The occurrences are kept sorted by stack and by word, so that each word's are one
    slice of every array.

    Args:
        contexts: The tokens round the occurrences.
        rulebook: The models of their words.
        closed: Never answer `other`.
        cached: Keep the encoders' vectors in the cache on disk.
    """

    def __init__(self, contexts: Contexts, rulebook: Rulebook, closed: bool, cached: bool) -> None:
        self._cached = cached
        self._rulebook = rulebook
        self._closed = closed
        self._order, parts = rulebook.sort(contexts.batch.words)
        self._contexts = contexts.take(self._order)
        self._features, self._matchers = match_rules(self._contexts, parts, rulebook.static_vectors)
        self._senses = np.zeros(len(self._order), np.intp)
        self._is_unsure = np.zeros(len(self._order), bool)
        self._answers: list[Answer | None] = []
        self._ask_rules()

    @property
    def answers(self) -> list[Answer | None]:
        """The answers, in the order in which the contexts were given.

        An answer is None where a spaCy pipeline found another part of speech than the target's.
        """
        return list(map(self._answers.__getitem__, np.argsort(self._order).tolist()))

    def _ask_rules(self) -> None:
        """Answer every occurrence by the rules, and mark those of which the rules are unsure."""
        confidences = np.zeros(len(self._senses))
        for matcher in self._matchers:
            chances = _rules_chances(matcher.matches)
            is_other = matcher.matches.stack.is_other[matcher.matches.words]
            chosen = choose(chances, is_other, self._closed)
            self._senses[matcher.rows], confidences[matcher.rows] = chosen

        context_words = self._supporting_words(np.ones(len(self._senses), bool))
        for matcher in self._matchers:
            rows = matcher.rows
            self._answers += self._rule_answers(matcher, confidences[rows], context_words[rows])

    def _rule_answers(
        self, matcher: StackMatcher, confidences: Floats, context_words: list[list[str]]
    ) -> list[Answer | None]:
        """Return the rules' answers for one stack, and mark those below their word's threshold as unsure.

        Where no rule matched, the prior alone chose the sense. That is no reason to be confident,
        so the confidence there is lowered, in place, to at most that of a random guess.
        """
        matches, senses = matcher.matches, self._senses[matcher.rows]
        stack, words = matches.stack, matches.words
        reasons = evidence.rule_evidence(matches, senses, context_words)
        unexplained = np.flatnonzero(np.fromiter(map(len, reasons), int) == 0)
        for row in unexplained.tolist():
            reasons[row] = [evidence.NO_RULE]
        random_guess = 1 / max(stack.sense_names.shape[1], 2)
        confidences[unexplained] = np.minimum(confidences[unexplained], random_guess)
        self._is_unsure[matcher.rows] = confidences < stack.threshold[words]
        names = stack.sense_names[words, senses]
        answers: list[Answer | None] = list(with_evidence(names, confidences, reasons, "rules"))
        if self._rulebook.settings.pipeline:
            # A pipeline has tagged the text, so pass over the other parts of speech.
            for row, tag in enumerate(self._contexts.pos[matcher.rows]):
                if not stack.words[words[row]].compiled.accepts(tag):
                    answers[row] = None
        return answers

    def ask_encoder(
        self, engine: Engine, encode: Callable[[Sequence[Occurrence]], Vectors]
    ) -> None:
        """Replace the rules' unsure answers with the encoder's.

        Args:
            engine: With "encoder", replace the sure answers too.
            encode: A function that returns a contextual vector for each of some occurrences.
        """
        is_asked = np.array([answer is not None for answer in self._answers], bool)
        if engine != "encoder":
            is_asked &= self._is_unsure
        if not is_asked.any():
            return

        # The slices follow the text, so that targets which share a passage are encoded together.
        in_text_order = np.argsort(self._order)
        asked_rows = in_text_order[is_asked[in_text_order]]
        answers: dict[int, Answer] = {}
        for first in range(0, len(asked_rows), ENCODED_AT_ONCE):
            rows = np.sort(asked_rows[first : first + ENCODED_AT_ONCE])
            occurrences = self._contexts.batch.take(rows).occurrences()
            vectors = encode(occurrences)
            for part, matches in self._by_word(rows):
                word_answers = self._encoder_answers(
                    matches, rows[part], occurrences[part], vectors[part]
                )
                answers.update(zip(rows[part].tolist(), word_answers, strict=True))

        # The supporting words depend on the final senses, and are found for all rows in one pass.
        context_words = self._supporting_words(is_asked)
        for row, answer in answers.items():
            reasons = evidence.with_context_words(answer.evidence, context_words[row])
            self._answers[row] = answer._replace(evidence=reasons)

    def _by_word(self, rows: Labels) -> Iterator[tuple[slice, RuleMatches]]:
        """Yield each word's slice of some ascending rows, with what matched in those rows."""
        for matcher in self._matchers:
            start, stop = rows.searchsorted([matcher.rows.start, matcher.rows.stop]).tolist()
            stack_rows = rows[start:stop] - matcher.rows.start
            for _, run in runs_of(matcher.matches.words[stack_rows]):
                yield (
                    slice(start + run.start, start + run.stop),
                    matcher.matches.take(stack_rows[run]),
                )

    def _encoder_answers(
        self, matches: RuleMatches, rows: Labels, occurrences: list[Occurrence], vectors: Vectors
    ) -> Iterator[Answer]:
        """Return the encoder's answers for some rows of one word, and store the senses it chose.

        Their evidence may still hold the placeholder `evidence.CONTEXT_WORDS`.

        Args:
            matches: What matched in the contexts of those rows.
            rows: The rows to answer, numbered in the whole sorted batch.
            occurrences: The occurrence in each of those rows.
            vectors: The contextual vector of each of those occurrences.
        """
        word = matches.stack.words[matches.words[0]]
        assert word.scorer
        dictionary = word.dictionary(self._rulebook.settings)
        prediction = dictionary.predict(occurrences, vectors, self._cached) if dictionary else None
        measured = measures.encoder_measures(
            word, self._rulebook.static_vectors, matches, occurrences, vectors, prediction
        )
        senses, confidences = choose(word.scorer.chances(measured), measured["other"], self._closed)
        self._senses[rows] = senses
        reasons = evidence.encoder_evidence(
            word, measured, senses, occurrences, matches, vectors, prediction
        )
        return with_evidence(np.array(word.senses, object)[senses], confidences, reasons, "encoder")

    def _supporting_words(self, is_wanted: NDArray[np.bool_]) -> list[list[str]]:
        """Describe, for each row, the features that most support the sense chosen for it.

        A row that `is_wanted` does not mark gets an empty list.
        """
        support = np.concatenate(
            [matcher.support(self._senses[matcher.rows]) for matcher in self._matchers]
        )
        wanted_support = support * is_wanted[self._features.row]
        return evidence.strongest_rules(self._contexts, self._features, wanted_support)


def _rules_chances(matches: RuleMatches) -> Floats:
    """Return the rules' probability of each sense: the scorer's, or with none the learner's own."""
    stack = matches.stack
    if not stack.scorer:
        return matches.rule_chances
    chances = []
    for first in range(0, len(matches.words), SCORED_AT_ONCE):
        part = matches.take(slice(first, first + SCORED_AT_ONCE))
        fixed_sums = stack.fixed_sums[part.words]
        chances.append(stack.scorer.chances(measures.rule_measures(part), fixed_sums))
    return np.concatenate(chances)


class Glossary:
    """A set of words that are answered from their senses' definitions, with no training text.

    A word's definitions are encoded when it is first met, so unused entries cost nothing. Each
    answer depends only on its own context.
    """

    def __init__(self, entries: Mapping[str, "GlossaryEntry"], settings: Settings) -> None:
        self._entries = entries
        self._settings = settings
        self._encoded: dict[str, EncodedEntry] = {}

    def answers(self, batch: OccurrenceBatch, closed: bool, cached: bool) -> Iterator[Answer]:
        """Yield an answer for each occurrence, in order. All must be of the glossary's words.

        Args:
            batch: The occurrences. They are encoded in slices, to bound the memory used.
            closed: Never answer `other`.
            cached: Keep the encoders' vectors in the cache on disk.
        """
        count = len(batch.words)
        for rows in np.array_split(np.arange(count), count // ENCODED_AT_ONCE + 1):
            yield from self._answer_slice(batch.take(rows).occurrences(), closed, cached)

    def _answer_slice(
        self, occurrences: Sequence[Occurrence], closed: bool, cached: bool
    ) -> list[Answer]:
        """Answer each word's occurrences together, and return the answers in the given order."""
        rows_by_word = defaultdict(list)
        for row, occurrence in enumerate(occurrences):
            rows_by_word[occurrence.word].append(row)
        answers: dict[int, Answer] = {}
        for word, rows in rows_by_word.items():
            entry = self._encoded_entry(word, cached)
            word_answers = entry.answers([occurrences[row] for row in rows], closed, cached)
            answers.update(zip(rows, word_answers, strict=True))
        return [answers[row] for row in range(len(occurrences))]

    def _encoded_entry(self, word: str, cached: bool) -> "EncodedEntry":
        """Return the word's entry with its definitions encoded, which is done on the first call."""
        if word not in self._encoded:
            linker = weights_for(word, self._settings).linker
            self._encoded[word] = EncodedEntry(self._entries[word], self._settings, linker, cached)
        return self._encoded[word]

    def encoders(self) -> list[Encoder]:
        """Load and return every encoder that some entry needs.

        Each needs a sentence encoder, and one that WordNet helps with needs the tagger's too.
        """
        settings = self._settings
        encoders = []
        for uses_dictionary in sorted(
            {e.uses_dictionary(settings.language) for e in self._entries.values()}
        ):
            encoders.append(get_encoder(sentence_encoder_name(settings, not uses_dictionary)))
            if uses_dictionary and settings.language == "en":
                encoders.append(get_bundle(settings.encoder).encoder)
        return encoders


class GlossaryEntry(NamedTuple):
    """A word of a glossary as a model keeps it: its target, and the scorer that answers for it."""

    compiled: CompiledTarget
    scorer: Scorer

    def uses_dictionary(self, language: str) -> bool:
        """Return whether WordNet helps to answer for this word.

        That needs a word that the language's wordnet has, and a scorer that was fitted with such
        help, as one from an earlier release may not be. Otherwise a sentence encoder works alone.
        """
        target = self.compiled.target
        if language == "en":
            return "dictionary" in self.scorer.measures and bool(
                senses_to_link(target, get_inventory())
            )
        is_fitted = "multilingual dictionary" in self.scorer.measures
        return is_fitted and listed_synsets(target, language) is not None


def glossary_entries(
    targets: Mapping[str, CompiledTarget], settings: Settings
) -> dict[str, GlossaryEntry]:
    """Return a glossary entry for each target, with the scorer that comes with the package."""
    return {
        word: GlossaryEntry(compiled, weights_for(word, settings).scorer)
        for word, compiled in targets.items()
    }


class EncodedEntry:
    """A word of a glossary whose definitions have been encoded and, if possible, linked to WordNet.

    Args:
        entry: The word and its scorer.
        settings: The model's settings. Their encoder is replaced by the WordNet tagger's.
        linker: The network that links the word's senses to WordNet's synsets.
        cached: Keep the definitions' vectors in the cache on disk.
    """

    def __init__(
        self, entry: GlossaryEntry, settings: Settings, linker: Scorer, cached: bool
    ) -> None:
        self.compiled = entry.compiled
        self.scorer = entry.scorer
        target = entry.compiled.target
        uses_dictionary = entry.uses_dictionary(settings.language)
        self.comparison = SentenceComparison.of(
            target, settings, by_definitions=not uses_dictionary, cached=cached
        )
        self.settings = settings
        self.descriptions: Descriptions | None = None
        self.dictionary: Dictionary | None = None
        self.link: WordNetLink | None = None
        if uses_dictionary:
            if settings.language == "en":
                settings = get_bundle(settings.encoder).with_own_encoder(settings)
            self.descriptions = describe(target, settings, None, cached)
            self.dictionary = self.descriptions.dictionary(target, settings)
            assert self.dictionary
            measured = link_measures(target, self.dictionary, self.descriptions, cached=cached)
            self.link = link_senses(target, self.dictionary, measured, linker, cached)

    def answers(
        self, occurrences: Sequence[Occurrence], closed: bool, cached: bool
    ) -> list[Answer]:
        """Measure and score some occurrences of this word, and return an answer for each."""
        target = self.compiled.target
        measured, distances, prediction = self.measure(occurrences, cached)
        senses, confidences = choose(self.scorer.chances(measured), measured["other"], closed)
        wordings = evidence.common_wordings(
            self.compiled, occurrences, distances, senses, self.link, prediction
        )
        reasons = evidence.glossary_evidence(self.scorer, measured, senses, wordings)
        names = np.array(target.sense_names, object)[senses]
        return list(with_evidence(names, confidences, reasons, "glossary"))

    def measure(
        self, occurrences: Sequence[Occurrence], cached: bool
    ) -> tuple[Measures, Labels, WordNetPrediction | None]:
        """Compute the scorer's measures for some occurrences of this word.

        Returns:
            The measures, and two things that the evidence needs: how many tokens from the target
            each seed fires, of shape (occurrences, seeds), and the WordNet tagger's prediction,
            which is None for a word that is not linked to WordNet.
        """
        target = self.compiled.target
        distances = seed_distances(self.compiled, occurrences, self.settings)
        prediction = (
            self.dictionary.predict(occurrences, cached=cached) if self.dictionary else None
        )
        measured = measures.target_measures(self.compiled, distances)
        measured |= measures.wordnet_measures(
            target, self.descriptions, self.link, occurrences, prediction
        )
        measured |= self.comparison.measures(occurrences, cached)
        return measured, distances, prediction


def choose(chances: Floats, is_other: NDArray[np.bool_], closed: bool) -> tuple[Labels, Floats]:
    """Return each occurrence's likeliest sense, and that sense's chance.

    Args:
        chances: The probability of each sense, of shape (occurrences, senses).
        is_other: Marks the sense `other`, and broadcasts to the same shape.
        closed: Rule out `other`, and share its chance among the listed senses in proportion.
    """
    if closed:
        # TINY keeps a row from being all zeros when `other` had the whole chance.
        chances = normalise_rows((chances + TINY) * ~is_other)
    return best_senses(chances)


def with_evidence(
    senses: NDArray[np.object_], confidences: Floats, reasons: list[list[str]], engine: str
) -> Iterator[Answer]:
    """Return an `Answer` for each occurrence, from its sense's name, confidence and evidence."""
    rounded = confidences.round(CONFIDENCE_DECIMALS).tolist()
    return map(Answer, senses.tolist(), rounded, reasons, repeat(engine))
