"""Decide words by their definitions alone. Each answer depends only on its own context."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wsd_boot.encoding import sentences, vectors
from wsd_boot.encoding.encoder import LAST_FOUR, Encoder, get_encoder
from wsd_boot.learners.prediction import Labels
from wsd_boot.model import evidence, measures
from wsd_boot.model.deciding import as_answers, choose
from wsd_boot.model.descriptions import Descriptions, SentenceComparison, describe
from wsd_boot.model.dictionary import Link, link_measures, link_senses, synsets_of
from wsd_boot.model.scorer import Measures, Scorer, weights_for
from wsd_boot.records import Answer
from wsd_boot.seeds.patterns import Compiled, seed_distances
from wsd_boot.settings import Settings
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.wordnet.bundle import bundled_encoder
from wsd_boot.wordnet.views import WordNetView


class Entry(NamedTuple):
    """A word of a glossary, as a model keeps it."""

    compiled: Compiled
    scorer: Scorer

    def uses_dictionary(self, language: str) -> bool:
        """Whether WordNet helps with this word. If not, a larger sentence encoder stands alone."""
        reads_it = language == "en" and "dictionary" in self.scorer.measures
        return reads_it and bool(synsets_of(self.compiled.target))


def entries_for(targets: Mapping[str, Compiled], settings: Settings) -> dict[str, Entry]:
    """Give each word the package's scorer."""
    return {word: Entry(one, weights_for(word, settings).scorer) for word, one in targets.items()}


class EncodedEntry:
    """A word of a glossary whose definitions have been encoded and linked to WordNet."""

    def __init__(self, entry: Entry, settings: Settings, linker: Scorer, cached: bool) -> None:
        self.compiled, self.scorer = entry
        target, uses_dictionary = self.compiled.target, entry.uses_dictionary(settings.language)
        self.comparison = SentenceComparison.of(
            target, settings.language, not uses_dictionary, cached
        )
        self.settings = with_taggers_encoder(settings)
        self.descriptions: Descriptions | None = None
        self.link: Link | None = None
        if uses_dictionary:
            self.descriptions = describe(target, self.settings, None, cached)
            measured = link_measures(target, self.descriptions, cached=cached)
            self.link = link_senses(target, measured, linker, cached)

    def measure(
        self, occurrences: Sequence[Occurrence], cached: bool
    ) -> tuple[Measures, Labels, WordNetView | None]:
        """Return the occurrences' measures, the distances of their seeds, and the tagger's view."""
        target, view = self.compiled.target, None
        seeds = seed_distances(self.compiled, occurrences, self.settings)
        if self.link:
            encoded = vectors.encode(occurrences, self.settings, cached)
            view = measures.view_for(target, self.descriptions, occurrences, encoded)
        measured = measures.of_target(self.compiled, seeds)
        measured |= measures.of_dictionary(target, self.descriptions, self.link, occurrences, view)
        measured |= self.comparison.measures(occurrences, cached)
        return measured, seeds, view

    def answers(
        self, occurrences: Sequence[Occurrence], closed: bool, cached: bool
    ) -> list[Answer]:
        """Return an answer for each occurrence."""
        measured, seeds, view = self.measure(occurrences, cached)
        senses, confidences = choose(self.scorer.chances(measured), self.compiled.target, closed)
        reasons = evidence.of_glossary(
            self.compiled, self.scorer, measured, senses, occurrences, seeds, self.link, view
        )
        return list(as_answers(self.compiled.target, senses, confidences, reasons, "glossary"))


def with_taggers_encoder(settings: Settings) -> Settings:
    """Return the settings with the encoder and the layers that the WordNet tagger reads."""
    encoder, revision = bundled_encoder()
    return settings.replace(encoder=encoder, revision=revision, layers=LAST_FOUR)


class Glossary:
    """A word's definitions are encoded when it is first met, so unused entries cost nothing."""

    def __init__(self, entries: Mapping[str, Entry], settings: Settings) -> None:
        self._entries, self._settings = entries, settings
        self._encoded: dict[str, EncodedEntry] = {}

    def encoders(self) -> list[Encoder]:
        """Load and return every encoder that some entry needs."""
        language = self._settings.language
        linked = {entry.uses_dictionary(language) for entry in self._entries.values()}
        found = [get_encoder(sentences.encoder_name(language, not one)) for one in sorted(linked)]
        return [*found, get_encoder(*bundled_encoder())] if True in linked else found

    def decide(self, occurrences: Sequence[Occurrence], closed: bool, cached: bool) -> list[Answer]:
        """Return an answer for each occurrence of any of the glossary's words."""
        rows_of = defaultdict(list)
        answers: dict[int, Answer] = {}
        for row, occurrence in enumerate(occurrences):
            rows_of[occurrence.word].append(row)
        for word, rows in rows_of.items():
            if word not in self._encoded:
                linker = weights_for(word, self._settings).linker
                self._encoded[word] = EncodedEntry(
                    self._entries[word], self._settings, linker, cached
                )
            own = self._encoded[word].answers([occurrences[row] for row in rows], closed, cached)
            answers.update(zip(rows, own, strict=True))
        return [answers[row] for row in range(len(occurrences))]
