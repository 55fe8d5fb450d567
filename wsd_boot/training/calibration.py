"""Fit, on SemCor, the weights that say whether a use fits a sense: python -m this module.

For each noun, a profile is made from some documents' uses of its commonest sense. The regressions
learn to tell that sense's uses in the other documents from the uses of the word's unrelated senses.
It takes about four minutes.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, islice, product
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression, Ridge

from wsd_boot.encoding import sentences, vectors
from wsd_boot.encoding.encoder import LAST_FOUR, MULTILINGUAL
from wsd_boot.encoding.passages import Passage
from wsd_boot.encoding.static import word_vectors
from wsd_boot.encoding.vectors import unit
from wsd_boot.files.locations import nltk_corpus
from wsd_boot.gold.all_words import read_semcor
from wsd_boot.learners.prediction import Floats
from wsd_boot.model import fitted
from wsd_boot.model.glossary import weights_name
from wsd_boot.model.shared import Shared
from wsd_boot.seeds.patterns import compile_targets
from wsd_boot.seeds.targets import Sense, Target
from wsd_boot.settings import Settings
from wsd_boot.text.occurrences import Occurrence
from wsd_boot.training.examples import prepare
from wsd_boot.training.profiling import profile
from wsd_boot.training.setup import settled
from wsd_boot.wordnet.bundle import get_bundle
from wsd_boot.wordnet.inventory import WordNetSense, get_inventory

FEWEST_USES, MOST_USES = 16, 60
"""Of a sense that is profiled."""
OTHER_USES = 20
UNRELATED = 0.7
"""Senses whose WordNet vectors have a higher cosine are ones that few users would tell apart."""
PROFILE_SIZES = (1, 3, 8, 20, MOST_USES)
DEFINED_USES = 8
PROJECTION_PENALTY = 2000
PROJECTION_PASSAGES = 2500
CONTENT_WORD = re.compile(r"[A-Za-z]{4,}")


class Word(NamedTuple):
    own: list[Occurrence]
    others: list[Occurrence]
    definitions: tuple[str, str]
    """Of the sense that `own` has, and of the commonest of the others."""


def semcor_words() -> dict[str, Word]:
    uses: dict[str, dict[WordNetSense, list[Occurrence]]] = defaultdict(lambda: defaultdict(list))
    for instance in read_semcor(nltk_corpus("semcor")):
        senses = [s for s in get_inventory().entries(instance.word) if s.key == instance.senses[0]]
        use = Occurrence.at(
            instance.doc, instance.text, instance.start, instance.end, instance.word
        )
        if senses and use.text.lower().startswith(use.word[:2]) and use.text.isalpha():
            uses[use.word][senses[0]].append(use)
    bundle, words = get_bundle(), {}
    for word, by_sense in uses.items():
        main = max(by_sense, key=lambda sense: len(by_sense[sense]) * (sense.pos == "n"))
        own, *all_ = unit(
            bundle.vectors[bundle.senses["row"][[s.number for s in (main, *by_sense)]]].astype(
                float
            )
        )
        unrelated = list(compress(by_sense, (v.any() and v @ own < UNRELATED for v in all_)))
        fitting, others = by_sense[main], [use for sense in unrelated for use in by_sense[sense]]
        if main.pos == "n" and own.any() and len(fitting) >= FEWEST_USES and len(others) >= 3:
            rival = max(unrelated, key=lambda sense: len(by_sense[sense]))
            first, second = (get_inventory().synset(s.synset).definition for s in (main, rival))
            words[word] = Word(
                _some(fitting, MOST_USES), _some(others, OTHER_USES), (first, second)
            )
    return dict(islice(words.items(), 0, None, 2))  # Half are plenty for three weights.


def _some(uses: list[Occurrence], most: int) -> list[Occurrence]:
    return random.Random(0).sample(uses, min(len(uses), most))


def fit_projection(uses: list[Occurrence], settings: Settings) -> np.ndarray:
    """A linear map from the model's vectors to the WordNet tagger's query, which needs more layers."""
    bundle, texts = get_bundle(), [vectors.passage(use).text for use in uses]
    passages = [
        Passage(
            text,
            [
                span
                for word in CONTENT_WORD.finditer(text)
                for span in (word.span(), (0, len(text)))
            ],
        )
        for text in texts
    ]
    inputs, deep = (
        bundle.encoder.encode(passages, layers).reshape(-1, 2 * bundle.encoder.runtime.width)
        for layers in (settings.layers, LAST_FOUR)
    )
    queries = bundle.networks.query(*map(bundle.networks.standardise, np.hsplit(deep, 2)))
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0)
    ridge = Ridge(PROJECTION_PENALTY).fit((inputs - centre) / spread, queries)
    weights = ridge.coef_.T / spread[:, None]
    joined = np.vstack([weights, ridge.intercept_ - centre @ weights])
    return (joined / np.abs(joined).max()).astype(np.float16)


def lessons(
    name: str, word: Word, settings: Settings, shared: Shared
) -> Iterator[tuple[Floats, Floats, np.ndarray]]:
    """For profiles of several sizes: both engines' measures of other uses, and which of them fit."""
    uses, own = word.own + word.others, len(word.own)
    compiled = compile_targets([Target(name, (Sense("own"),))], "en")[name]
    examples, encoded = prepare(compiled, uses, [], settings), vectors.encode(uses, settings)
    documents, rows = np.array([use.doc for use in uses]), np.arange(len(uses))
    for turn, size in enumerate(PROFILE_SIZES):
        random_order = np.random.default_rng(turn).permutation
        held = np.isin(documents, random_order(np.unique(documents[:own]))[::3]) | (rows >= own)
        if not len(members := random_order(rows[~held])[:size]):
            continue
        profiles = profile(examples, members, np.zeros(len(members), int), encoded[members], shared)
        X = examples.X[held]
        meanings = shared.meanings(encoded[held], profiles.origin, profiles.scale)
        wording = profiles.by_wording(X @ profiles.lemma_odds, X @ examples.is_lemma.astype(int))
        yield wording[:, 0], profiles.by_meaning(meanings)[:, 0], rows[held] < own


def regressions(words: dict[str, Word], settings: Settings, shared: Shared) -> list[Floats]:
    """The rules' weights and the encoder's. Each profile's fits and misfits weigh the same."""
    taught = [
        lesson for name, word in words.items() for lesson in lessons(name, word, settings, shared)
    ]
    *measures, fits = map(np.concatenate, zip(*taught, strict=True))
    weights = np.concatenate([1 / np.bincount(fit)[fit.astype(int)] for *_, fit in taught])
    regression = LogisticRegression(fit_intercept=False, max_iter=1000)
    return [regression.fit(X, fits, 100 * weights).coef_[0] for X in measures]


def definition_regressions(words: dict[str, Word]) -> dict[str, Floats]:
    """From a use's cosines with definitions to log odds.

    The three weights are a slope for choosing between two, and a slope and a bias for fitting one.
    """
    uses = [
        (use, word) for word in words.values() for some in word[:2] for use in some[:DEFINED_USES]
    ]
    fits = np.array([use in word.own for use, word in uses])
    texts = [(use.word, text) for use, word in uses for text in word.definitions]
    weights = {}
    for language, kind in product(("en", "xx"), ("word", "ACRONYM")):
        encoded = sentences.of_uses([use._replace(word=kind) for use, _ in uses], language)
        defined = sentences.of_definitions(texts, language).reshape(len(uses), 2, -1)
        own, rival = np.einsum("ik,ijk->ji", encoded, defined)
        regression = LogisticRegression(C=1000, class_weight="balanced")
        (choosing,) = regression.fit((own - rival)[:, None], fits).coef_
        regression.fit(own[:, None], fits)
        weights[weights_name(kind, language)] = np.r_[
            choosing, regression.coef_[0], regression.intercept_
        ]
    return weights


def calibrate() -> None:
    words, english = semcor_words(), settled(Settings())
    uses = [use for word in words.values() for use in word.own + word.others]
    projection = fit_projection(_some(uses, PROJECTION_PASSAGES), english)
    unfitted = Shared(*word_vectors(english, "LATIN"), np.zeros(3), np.zeros(3))
    rules, projected = regressions(words, english, replace(unfitted, projection=projection))
    half = dict(islice(words.items(), 0, None, 2))
    _, plain = regressions(half, settled(Settings(encoder=MULTILINGUAL)), unfitted)
    saved = {"rules": rules, "projected": projected, "plain": plain, "projection": projection}
    saved |= definition_regressions(words)
    save_file({name: np.ascontiguousarray(array) for name, array in saved.items()}, fitted.PATH)


if __name__ == "__main__":
    calibrate()
