"""Find a target's synsets, in WordNet or in its language's open wordnets, and predict among them."""

import logging
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from wsd_boot.encoding.vectors import MULTILINGUAL_MINILM, Vectors, encode_occurrences
from wsd_boot.errors import InputError
from wsd_boot.learners.prediction import Labels
from wsd_boot.seeds.targets import Target
from wsd_boot.settings import Settings
from wsd_boot.text.abbreviations import is_acronym
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.wordnet.bundle import Bundle, get_bundle
from wsd_boot.wordnet.inventory import Inventory, WordNetSense, get_inventory
from wsd_boot.wordnet.lexicon import Lexicon
from wsd_boot.wordnet.lexicon_bundle import LexiconBundle, bundle_for
from wsd_boot.wordnet.lexicon_files import LexiconFile
from wsd_boot.wordnet.predictions import WordNetPrediction, candidate_senses, predict_wordnet

log = logging.getLogger(__name__)


class Dictionary(NamedTuple):
    """What the WordNet tagger has for one target."""

    bundle: Bundle
    candidates: list[WordNetSense]
    """The senses to link, one for each synset. An English word may have none."""
    settings: Settings
    """The settings that give the vectors which the bundle's networks read."""

    def predict(
        self, occurrences: Sequence[Occurrence], vectors: Vectors | None = None, cached: bool = True
    ) -> WordNetPrediction:
        """Run the WordNet tagger on some occurrences of the target.

        Args:
            occurrences: The occurrences.
            vectors: Their vectors from the model's own encoder, if those are at hand. In English
                that encoder is the tagger's, so they save a pass.
            cached: Keep any new vectors in the cache on disk.
        """
        if vectors is None or self.settings.language != "en":
            vectors = encode_occurrences(occurrences, self.settings, cached)
        return predict_wordnet(self.bundle, occurrences, vectors, self.candidates)


def dictionary_for(target: Target, settings: Settings, synsets: Labels | None) -> Dictionary | None:
    """Return a target's dictionary, or None if the WordNet tagger cannot help with it.

    Args:
        target: The word.
        settings: The model's settings. In English, they must give vectors that the tagger reads.
        synsets: For another language, what `listed_synsets` returned when the word was learned.
    """
    if settings.language == "en":
        bundle = get_bundle(settings.encoder)
        candidates = senses_to_link(target, bundle.inventory)
        return Dictionary(bundle, candidates, settings) if bundle.can_read(settings) else None
    if synsets is None:
        return None
    bundle = _bundle_of_word(target.word, settings.language, tuple(map(tuple, synsets.tolist())))
    candidates = senses_to_link(target, bundle.inventory)
    return Dictionary(bundle, candidates, bundle.with_own_encoder(settings))


def senses_to_link(target: Target, inventory: Inventory) -> list[WordNetSense]:
    """Return a target's senses in an inventory. An acronym has none, since the tagger ignores case."""
    return [] if is_acronym(target.word) else candidate_senses(target.word, target.pos, inventory)


def listed_synsets(target: Target, language: str) -> Labels | None:
    """Look a target up in the open wordnets of a language other than English.

    A model keeps the result, so that it needs no wordnet to tag.

    Returns:
        For each synset, its row and how many wordnets list it, shape (synsets, 2). None if the
        language is English, has no wordnet on disk, or lacks the word.
    """
    lexicon = inventory_of(language)
    if not isinstance(lexicon, Lexicon):
        return None
    # A name that is read as the English word has no entry of its own to keep.
    senses = [s for s in senses_to_link(target, lexicon) if s.number >= lexicon.first_number]
    rows = [
        (sense.synset, lexicon.added[sense.number - lexicon.first_number].sources)
        for sense in senses
    ]
    return np.array(rows) if rows else None


def inventory_of(language: str) -> Inventory | None:
    """Return the inventory of a language's words, or None if it has no wordnet on disk."""
    if language == "xx":  # spaCy's code for any language.
        return None
    try:
        return bundle_for(language).inventory
    except InputError as error:
        _say_once(str(error))
        return None


@cache
def _say_once(reason: str) -> None:
    """Tell the user why the senses are not linked to a wordnet."""
    log.info("The senses get no help from a wordnet. %s", reason)


@lru_cache(256)
def _bundle_of_word(word: str, language: str, synsets: tuple[tuple[int, int], ...]) -> Bundle:
    """Return a bundle whose lexicon has only one word, with the result of `listed_synsets`."""
    ids = get_inventory().synset_ids
    files = [
        LexiconFile(
            word, entries=[(word, ids[row]) for row, sources in synsets if sources > number]
        )
        for number in range(max(sources for _, sources in synsets))
    ]
    return LexiconBundle(Lexicon(files, language), MULTILINGUAL_MINILM)
