"""Score the senses of a lexicon, which have no trained vectors of their own.

A sense in another language is scored by its synset: by the vectors of the synset's English senses and
of its gloss, and by how common the synset is. A sense that is added to English, or whose synset is new,
is scored by a vector that is made from its definition, its examples and its relatives.
"""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from wsd_boot.encoding.checkpoints import SMALL
from wsd_boot.encoding.encoder import ENGLISH, Passage, check_encoder_knows
from wsd_boot.encoding.vectors import MULTILINGUAL_MINILM, unit_length
from wsd_boot.errors import InputError
from wsd_boot.wordnet.bundle import Array, Bundle, get_bundle, pretrained_encoder
from wsd_boot.wordnet.inventory import DATA, WordNetSense, get_inventory
from wsd_boot.wordnet.lexicon import Lexicon
from wsd_boot.wordnet.lexicon_files import LexiconFile, read_lexicon
from wsd_boot.wordnet.open_wordnets import NoWordNet, language_code, open_wordnets

WEIGHTS_FILE = "lexicons.json"
"""The bundle's file that has the `LexiconWeights` of each encoder."""
COUNTS_FILE = "synset-counts.npy"
"""The bundle's file that says how often SemCor has each synset."""
EXAMPLES_USED = 5
"""The most example sentences that go into a sense's vector."""
LONGEST_TEXT = 1000
"""A definition or an example is cut after this many characters."""


class LexiconWeights(NamedTuple):
    """The weights of the scores of a lexicon's senses, which are fitted on English for each encoder."""

    synset: Sequence[float]
    """The weights of the query's cosines with the two `synset_views`, and of the synset's log count."""
    described: Sequence[float]
    """The slope and intercept of a score, from the query's cosine with a `described_direction`."""
    described_gloss: float
    """The factor that puts that cosine on the scale of one with a gloss."""
    fit: Sequence[float]
    """What `Calibration.fit` is for this encoder."""


class LexiconBundle(Bundle):
    """The bundle with a lexicon for its inventory."""

    inventory: Lexicon

    def __init__(self, lexicon: Lexicon, encoder: str) -> None:
        super().__init__(DATA, encoder)
        self.inventory = lexicon
        self.weights = LexiconWeights(**orjson.loads((DATA / WEIGHTS_FILE).read_bytes())[encoder])
        self.calibration = self.calibration._replace(fit=tuple(self.weights.fit))
        self._vector_and_prior = lru_cache(2**15)(self._make_vector_and_prior)
        self._direction = lru_cache(2**14)(self._make_direction)

    @cached_property
    def fingerprint(self) -> str:
        """Return a string for cache keys that changes with the encoder or the lexicon."""
        lexicon = self.inventory
        described = repr(
            (lexicon.language, lexicon.added, lexicon.new_ids, lexicon.glosses, self.weights)
        )
        return f"{self.encoder.fingerprint} {hashlib.sha256(described.encode()).hexdigest()}"

    def scores(self, queries: Any, senses: NDArray[np.intp], spellings: Any = None) -> NDArray[Any]:
        """Score senses for occurrences, as `Bundle.scores` does."""
        distinct, places = np.unique(senses, return_inverse=True)
        vectors, priors = zip(*map(self._vector_and_prior, distinct.tolist()), strict=True)
        products = np.vecdot(np.array(vectors)[places], queries) if np.ndim(queries) else 0
        return products + np.array(priors)[places] + self.spelling_scores(spellings)

    def sense_vectors(self, senses: Sequence[WordNetSense]) -> Array:
        """Return the vectors whose products with a query score these senses."""
        return np.array([self._vector_and_prior(sense.number)[0] for sense in senses])

    def glosses(self, synsets: list[int]) -> Array:
        """Return the vectors of some synsets' glosses. That of a new synset comes from its text."""
        lexicon = self.inventory
        vectors = super().glosses([0 if lexicon.is_new(row) else row for row in synsets])
        for place, row in enumerate(synsets):
            if lexicon.is_new(row):
                direction = self._direction(lexicon.synset(row).lemmas[0], row)
                vectors[place] = self.weights.described_gloss * direction
        return vectors

    def head(self, sense: WordNetSense) -> WordNetSense:
        """Return the first sense of this sense's coarse group. An added sense is a group by itself."""
        return super().head(sense) if sense.number < self.inventory.first_number else sense

    def phrase_counts(self, sense: WordNetSense) -> tuple[int, int]:
        """Return `Bundle.phrase_counts`, which are 0 for an added phrase."""
        return (
            super().phrase_counts(sense) if sense.number < self.inventory.first_number else (0, 0)
        )

    def _make_vector_and_prior(self, number: int) -> tuple[Array, float]:
        """Return a sense's vector, and what is added to its product with a query."""
        lexicon, english = self.inventory, get_bundle()
        sense = lexicon.sense(number)
        if number < lexicon.first_number:
            (vector,) = english.sense_vectors([sense])
            # WordNet's sense has no vector if it was the only one, and needs none if it still is.
            rivals = lexicon.entries(sense.form)
            if vector.any() or all(rival.number < lexicon.first_number for rival in rivals):
                return vector, float(english.scores(0, np.array([number]))[0])
        elif lexicon.language != "en" and not lexicon.is_new(sense.synset):
            *view_weights, count_weight = self.weights.synset
            sources = lexicon.added[number - lexicon.first_number].sources
            prior = count_weight * np.log1p(synset_counts()[sense.synset]) + np.log(sources)
            return np.array(view_weights, np.float32) @ synset_views(sense.synset), float(prior)
        slope, intercept = self.weights.described
        return slope * self._direction(lexicon.lemma(sense), sense.synset), intercept

    def _make_direction(self, lemma: str, row: int) -> Array:
        """Return the `described_direction` of a lemma in the synset of this row."""
        lexicon = self.inventory
        gloss = lexicon.glosses.get(row)
        relatives: Any = [row]
        if gloss and lexicon.is_new(row):
            relatives = map(lexicon.row_of, gloss.relatives)
        known = [other for other in relatives if other is not None and not lexicon.is_new(other)]
        examples = gloss.examples if gloss else []
        return described_direction(self, lemma, lexicon.synset(row).definition, examples, known)


@lru_cache(1)
def synset_counts() -> NDArray[np.float32]:
    """Return how often SemCor has each of WordNet's synsets."""
    return np.load(DATA / COUNTS_FILE).astype(np.float32)


@lru_cache(2**14)
def synset_views(row: int) -> Array:
    """Return two unit vectors for one of WordNet's synsets: its senses' mean, and its gloss's.

    A sense counts by its prior. If no sense of the synset has a vector, the gloss stands in.
    """
    bundle = get_bundle()
    senses = get_inventory().senses_of(row)
    priors = np.exp(bundle.senses["bias"][[sense.number for sense in senses]].astype(np.float32))
    mean = priors @ unit_length(bundle.sense_vectors(senses))
    (gloss,) = bundle.glosses([row])
    return unit_length(np.array([mean if mean.any() else gloss, gloss]))


def described_direction(
    bundle: Bundle, lemma: str, definition: str, examples: Sequence[str], relatives: Sequence[int]
) -> Array:
    """Return a unit vector for a sense that has no trained one.

    It is the mean of three unit vectors, of which the last two may be missing: the query for the
    lemma before its definition, the mean query for the lemma in its examples, and the mean vector
    of its relatives, which are rows of WordNet's synsets.
    """
    # An example may have the lemma in another form, so its last letter is left open.
    any_form = re.compile(rf"(?<!\w){re.escape(lemma[: max(len(lemma) - 1, 3)])}\w*", re.IGNORECASE)
    passages = []
    for whole in [f"{lemma}: {definition}", *examples[:EXAMPLES_USED]]:
        text = whole[:LONGEST_TEXT]
        match = any_form.search(text)
        if not match:
            text = f"{lemma}: {text}"
        passages.append(Passage(text, [match.span() if match else (0, len(lemma)), (0, len(text))]))
    vectors = bundle.networks.standardise(bundle.encoder.encode(passages, bundle.layers))
    queries = bundle.networks.query(vectors[::2], vectors[1::2])
    related = [synset_views(row).sum(axis=0) for row in relatives]
    parts = [queries[:1], queries[1:], np.reshape(related, (-1, queries.shape[1]))]
    directions = unit_length(np.array([part.sum(axis=0) for part in parts], np.float32))
    return unit_length(directions.sum(axis=0))


def bundle_for(
    language: str | None = None, lexicon: str | None = None, encoder: str | None = None
) -> Bundle:
    """Return the bundle that tags every word of a language. Each is opened once.

    Args:
        language: Any code of the language. None means the lexicon's, or else English.
        lexicon: A user's file, whose senses are added to those of the language's open wordnets.
        encoder: "small" for the small encoder, or None for the default.
    """
    encoder = pretrained_encoder(encoder)
    code = language and language_code(language)
    if not lexicon and code in (None, "en"):
        return get_bundle(encoder)
    path = Path(lexicon) if lexicon else None
    status = path.stat() if path and path.exists() else None
    version = status and (status.st_ino, status.st_mtime_ns, status.st_size)
    return _open_lexicon_bundle(code, path, version, encoder)


@lru_cache(4)
def _open_lexicon_bundle(
    language: str | None, path: Path | None, version: Any, encoder: str | None
) -> LexiconBundle:
    """Open the bundle that `bundle_for` describes. `version` changes when the file does."""
    files: list[LexiconFile] = [read_lexicon(path)] if path else []
    declared = files and files[0].language and language_code(files[0].language)
    if language and declared and language != declared:
        raise InputError(f"{path}: its language is {declared!r}, not {language!r}. Give another.")
    language = language or declared or "en"
    if language == "en":
        return LexiconBundle(Lexicon(files, language), SMALL if encoder == SMALL else ENGLISH)
    if encoder:
        check_encoder_knows(language, encoder)
    try:
        files += open_wordnets(language)
    except NoWordNet:
        if not files:
            raise
    return LexiconBundle(Lexicon(files, language), MULTILINGUAL_MINILM)
