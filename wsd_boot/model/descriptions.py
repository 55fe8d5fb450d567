"""Turn what the user wrote about each sense into vectors that an occurrence can be compared with.

A sense's description is one text that joins its name, definition, first examples and seeds.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wsd_boot.encoding.vectors import (
    Vectors,
    embed_definitions,
    embed_neighbours,
    embed_occurrences,
    embed_texts,
    encode_occurrences,
    passage_of,
    sentence_encoder_name,
    unit_length,
)
from wsd_boot.learners.prediction import Labels
from wsd_boot.model.dictionary import Dictionary, dictionary_for, listed_synsets
from wsd_boot.model.parameters import ReadOnlyArrays, StaticVectors
from wsd_boot.model.scorer import Measures
from wsd_boot.seeds.targets import OTHER, Sense, Target
from wsd_boot.settings import Settings
from wsd_boot.text.abbreviations import is_acronym
from wsd_boot.text.language import fold_case, get_language
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.wordnet.predictions import wordnet_queries

EXAMPLES_USED = 2
"""A description includes this many of the sense's example sentences."""
NAME_WORD = re.compile(r"[^\W\d_]{2,}")
"""Matches a run of two or more letters, in any alphabet."""


@dataclass(frozen=True)
class Descriptions(ReadOnlyArrays):
    """The descriptions of a target's senses, as vectors in two spaces.

    Each array has a row for each sense. The row is zero for a sense that has no description.
    """

    static: Vectors | None = None
    """The sum of its words' static vectors, scaled to unit length. None for a glossary."""
    queries: Vectors | None = None
    """The vector of "word: description" in the space where the WordNet tagger compares senses.

    None if the tagger cannot help with this word.
    """
    synsets: Labels | None = None
    """The word's `listed_synsets`, in a language other than English."""

    def dictionary(self, target: Target, settings: Settings) -> Dictionary | None:
        """Return the dictionary that these descriptions were encoded for, if there was one."""
        return None if self.queries is None else dictionary_for(target, settings, self.synsets)


def describe(
    target: Target, settings: Settings, static_vectors: StaticVectors | None, cached: bool = True
) -> Descriptions:
    """Encode the descriptions of a target's senses, in each space that is available.

    Args:
        target: The word and its senses.
        settings: The model's settings, which give the language and the encoder.
        static_vectors: The model's static word vectors, if it has any.
        cached: Keep the encoder's vectors in the cache on disk.
    """
    word, texts = target.word, descriptions_of(target)
    language = get_language(settings.language)
    static = queries = None
    if static_vectors:
        sums = []
        for text in texts:
            lemmas = {language.lemmas[token] for token in language.split(text)} - {word}
            rows = static_vectors.rows(lemmas)
            sums.append(static_vectors.table[rows[rows >= 0]].sum(axis=0))
        static = unit_length(np.array(sums, np.float32))
    synsets = listed_synsets(target, settings.language)
    if dictionary := dictionary_for(target, settings, synsets):
        made_up = [Occurrence.at("", f"{word}: {text}", 0, len(word), word) for text in texts]
        queries = wordnet_queries(
            dictionary.bundle, encode_occurrences(made_up, dictionary.settings, cached)
        )
        queries[[not text for text in texts]] = 0
    return Descriptions(static, queries, synsets)


def descriptions_of(target: Target) -> list[str]:
    """Return one text for each sense, with its name, definition, first examples and seeds.

    Example:
        >>> descriptions_of(Target("crane", (Sense("bird", ("nest", "bird"), "a tall wader"),)))
        ['bird, a tall wader, nest']
    """
    descriptions = []
    for sense in target.senses:
        parts = [name_words(sense, target.word), definition_of(sense), *sense.seeds]
        distinct_parts = dict.fromkeys(part for part in parts if part)
        descriptions.append(", ".join(distinct_parts))
    return descriptions


def name_words(sense: Sense, word: str) -> str:
    """Return the words of a sense's name that may say what it means.

    Numbers, single letters, the target `word` itself and "other" are left out.

    Example:
        >>> name_words(Sense("crane_(bird)_2"), "crane")
        'bird'
    """
    ignored = (fold_case(word), OTHER)
    parts = NAME_WORD.findall(sense.name)
    return " ".join(part for part in parts if fold_case(part) not in ignored)


def definition_of(sense: Sense) -> str:
    """Return a sense's definition and its first examples as one text, which may be empty."""
    # An example may have asterisks round its target.
    examples = (text.replace("*", "") for text in sense.examples[:EXAMPLES_USED])
    return " ".join(text for text in (sense.definition, *examples) if text)


def measures_of_senses(target: Target) -> Measures:
    """Return the measures that say what kind of sense each is, such as whether it is defined.

    They do not depend on any occurrence. The scorer and the linker both read them.
    """
    return {
        "other": np.arange(len(target.senses)) == target.other,
        "described": np.array([bool(text) for text in descriptions_of(target)]),
        "defined": np.array([bool(sense.definition) for sense in target.senses]),
        "one sense": len(target.listed().senses) == 1,
    }


def measures_of_target(target: Target) -> Measures:
    """Return the scorer's measures that depend only on how the target was declared."""
    return measures_of_senses(target) | {
        "senses": np.log(len(target.senses)),
        "acronym": is_acronym(target.word),
    }


@dataclass(frozen=True)
class SentenceComparison:
    """A target's senses as a sentence encoder's vectors, ready to be compared with contexts."""

    measure: str
    """The name under which the scorer knows the cosines: "definition" or "description"."""
    encoder: str
    """The name of the sentence encoder."""
    senses: Vectors
    """A vector for each sense."""
    bare_word: Vectors | None
    """Each sense's cosine with the word alone, which shows the sense that the encoder leans to.

    It is None unless the encoder is the multilingual one.
    """

    @classmethod
    def of(
        cls, target: Target, settings: Settings, by_definitions: bool, cached: bool = True
    ) -> "SentenceComparison":
        """Encode the target's senses with a sentence encoder.

        Args:
            target: The word and its senses.
            settings: The model's settings, which give the language and the encoder.
            by_definitions: Encode the definitions instead of the descriptions. A sense with no
                definition keeps its description.
            cached: Keep the vectors in the cache on disk.
        """
        encoder = sentence_encoder_name(settings, by_definitions)
        texts = descriptions_of(target)
        if by_definitions:
            texts = [
                definition_of(sense) or description
                for sense, description in zip(target.senses, texts, strict=True)
            ]
        measure = "definition" if by_definitions else "description"
        senses = embed_definitions(target.word, texts, encoder, cached)
        bare_word = None
        if settings.language != "en":
            bare_word = senses @ embed_texts([target.word], encoder, cached)[0]
        return cls(measure, encoder, senses, bare_word)

    def measures(self, occurrences: Sequence[Occurrence], cached: bool = True) -> Measures:
        """Measure the cosine of each occurrence's context with each sense, and the context's length.

        The multilingual encoder takes "Bank" for a lender even on a bench in the park. So for it
        there are also the cosines of the word without its context, and of the context without it.
        """
        contexts = embed_occurrences(occurrences, self.encoder, cached).astype(float)
        lengths = [[len(passage_of(occurrence).text)] for occurrence in occurrences]
        measures: Measures = {
            self.measure: contexts @ self.senses.T,
            "window length": np.log1p(lengths),
            "multilingual": self.bare_word is not None,
        }
        if self.bare_word is not None:
            neighbours = embed_neighbours(occurrences, self.encoder, cached).astype(float)
            measures |= {"bare word": self.bare_word, "neighbours": neighbours @ self.senses.T}
        return measures
