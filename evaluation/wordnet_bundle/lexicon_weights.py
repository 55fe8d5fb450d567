"""Fit the weights that score a lexicon's senses, on the English of SemEval-2007.

SemCor cannot serve, since the senses' vectors were trained on it. An English word stands in for a
foreign one when its senses are scored by their synsets alone, and for one with an added sense when
some of its senses are scored by their descriptions alone.
"""

import random
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from calibration import fit_regression
from nltk.corpus import wordnet
from scipy.optimize import minimize

from wsd_boot import read_gold
from wsd_boot.encoding.vectors import MULTILINGUAL_MINILM
from wsd_boot.wordnet.analysis import Analysis, EncodedSegments
from wsd_boot.wordnet.bundle import NETWORK_FILES, Bundle
from wsd_boot.wordnet.inventory import DATA, WordNetSense, get_inventory
from wsd_boot.wordnet.lexicon_bundle import (
    COUNTS_FILE,
    WEIGHTS_FILE,
    LexiconWeights,
    described_direction,
    synset_counts,
    synset_views,
)
from wsd_boot.wordnet.segments import segments

GOLD = "raganato/semeval2007/semeval2007.data.xml"
DESCRIBED_SHARE = 0.25
"""The share of the senses that are scored as if a user had added them."""


class Example(NamedTuple):
    """A gold instance, with its query and its candidates."""

    query: Any
    candidates: list[WordNetSense]
    is_right: Any
    """Marks the gold senses among the candidates."""


def write_synset_counts() -> None:
    """Write how often SemCor has each synset, which WordNet's index of senses says."""
    inventory = get_inventory()
    counts = np.zeros(inventory.synset_count, np.uint16)
    with wordnet.open("index.sense") as lines:
        for key, _, _, count in map(str.split, lines):
            if count != "0" and (sense := inventory.of_key(key)):
                counts[sense.synset] += int(count)
    np.save(DATA / COUNTS_FILE, counts)


def write_lexicon_weights(data: Path, encoders: tuple[str, ...] = tuple(NETWORK_FILES)) -> None:
    """Fit the weights of some encoders, and write them into the package beside the others'."""
    path = DATA / WEIGHTS_FILE
    weights = orjson.loads(path.read_bytes()) if path.exists() else {}
    for encoder in encoders:
        bundle = Bundle(DATA, encoder)
        weights[encoder] = _fit(bundle, _examples(bundle, data / GOLD), encoder)._asdict()
    path.write_bytes(orjson.dumps(weights, option=orjson.OPT_INDENT_2) + b"\n")


def _examples(bundle: Bundle, path: Path) -> list[Example]:
    """Encode the gold data, and return each of its instances that has several candidates."""
    examples = []
    encoded_texts = {}
    for instance in read_gold(path):
        if instance.text not in encoded_texts:
            encoded_texts[instance.text] = EncodedSegments(list(segments(instance.text)), bundle)
        encoded = encoded_texts[instance.text]
        candidates = list(bundle.inventory.of_lemma(instance.word, instance.pos))
        for index, segment in enumerate(encoded.segments):
            words = segment.words_overlapping(instance.start, instance.end)
            if words and len(candidates) > 1:
                (analysis,) = encoded.weigh([Analysis(index, *words, candidates)])
                is_right = np.array([sense.key in instance.senses for sense in candidates])
                examples.append(Example(analysis.query, candidates, is_right))
    return examples


def _fit(bundle: Bundle, examples: list[Example], encoder: str) -> LexiconWeights:
    """Fit one encoder's weights."""
    synset_weights, fit = [], list(bundle.calibration.fit)
    scores = [
        bundle.scores(query, np.array([s.number for s in senses])) for query, senses, _ in examples
    ]
    if encoder == MULTILINGUAL_MINILM:
        inputs = [_synset_inputs(example) for example in examples]
        synset_weights = _fit_softmax(examples, inputs, [0] * len(examples))
        scores = [each @ synset_weights for each in inputs]
        fit = fit_regression(_fit_examples(bundle, examples, scores))

    senses = sorted({sense for example in examples for sense in example.candidates})
    described = random.Random(0).sample(senses, int(DESCRIBED_SHARE * len(senses)))
    directions = {sense: _direction(bundle, sense) for sense in described}
    inputs, fixed, gloss_cosines, described_cosines = [], [], [], []
    for (query, candidates, is_right), trained_scores in zip(examples, scores, strict=True):
        is_described = np.array([sense in directions for sense in candidates])
        cosines = np.array([directions.get(sense, 0 * query) @ query for sense in candidates])
        inputs.append(np.column_stack([cosines, is_described]))
        fixed.append(trained_scores * ~is_described)
        glosses = bundle.glosses([sense.synset for sense in candidates])
        gloss_cosines += (glosses @ query)[is_described & is_right].tolist()
        described_cosines += cosines[is_described & is_right].tolist()
    ratio = round(sum(gloss_cosines) / sum(described_cosines), 4)
    return LexiconWeights(synset_weights, _fit_softmax(examples, inputs, fixed), ratio, fit)


def _synset_inputs(example: Example) -> Any:
    """Return, for each candidate, the numbers that `LexiconWeights.synset` multiplies."""
    rows = [sense.synset for sense in example.candidates]
    cosines = np.array([synset_views(row) @ example.query for row in rows])
    return np.column_stack([cosines, np.log1p(synset_counts()[rows])])


def _direction(bundle: Bundle, sense: WordNetSense) -> Any:
    """Return the vector that one of WordNet's senses would get if a user described it."""
    inventory = bundle.inventory
    synset = wordnet.synset(inventory.synset(sense.synset).name)
    ids = (f"wn:{above.offset():08}{above.pos()}" for above in synset.hypernyms())
    relatives = [inventory.synset_rows[synset_id] for synset_id in ids]
    lemma = inventory.lemma(sense)
    return described_direction(bundle, lemma, synset.definition(), synset.examples(), relatives)


def _fit_examples(bundle: Bundle, examples: list[Example], all_scores: list[Any]) -> list[Any]:
    """Return the likeliest candidate's cosine with its gloss, with the gold senses and without."""
    pairs = []
    for (query, candidates, is_right), scores in zip(examples, all_scores, strict=True):
        if not is_right.all():
            cosines = bundle.glosses([sense.synset for sense in candidates]) @ query
            best_wrong = np.where(is_right, -np.inf, scores).argmax()
            pairs += [(cosines[scores.argmax()], True), (cosines[best_wrong], False)]
    return pairs


def _fit_softmax(examples: list[Example], inputs: list[Any], fixed: list[Any]) -> list[float]:
    """Return the weights w that minimise the log loss of softmax(inputs × w + fixed)."""

    def loss(weights: Any) -> float:
        all_scores = (each @ weights + rest for each, rest in zip(inputs, fixed, strict=True))
        return np.mean(
            [
                np.logaddexp.reduce(scores) - np.logaddexp.reduce(scores[example.is_right])
                for scores, example in zip(all_scores, examples, strict=True)
            ]
        )

    return minimize(loss, np.ones(inputs[0].shape[1]), tol=1e-4).x.round(4).tolist()
