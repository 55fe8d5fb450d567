"""Three small networks over the encoder's word vectors, and the inputs that each takes."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from wsd_boot.wordnet.inventory import PARTS, Inventory, WordNetSense
from wsd_boot.wordnet.segments import CASES, Segment

Array = NDArray[np.float32]
KINDS = (*PARTS, "name", "none")
WORD_FACTS = len(CASES) + len(PARTS) + 1
PHRASE_FACTS = len(CASES) + len(PARTS) + 6
SPELLING_SCALE = 5
"""Multiplies the spelling biases, so that they learn as fast as the wide layers do."""


def _gelu(x: Array) -> Array:
    """The usual approximation by tanh, which is within 0.001."""
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


class Networks:
    """The weights that `build.networks` trained, under torch's names for them."""

    def __init__(self, path: Path) -> None:
        self.weights = {name: array.astype(np.float32) for name, array in load_file(path).items()}
        self.spelling_bias = SPELLING_SCALE * self.weights["spelling"]

    def standardise(self, vectors: Array) -> Array:
        return (vectors - self.weights["centre"]) / self.weights["spread"]

    def _linear(self, name: str, inputs: Array) -> Array:
        return inputs @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)

    def perceptron(self, name: str, inputs: Array) -> Array:
        """The scores of the network called "kind", "phrase" or "refine"."""
        return self._linear(f"{name}.3", _gelu(self._linear(f"{name}.0", inputs)))

    def query(self, target: Array, context: Array) -> Array:
        """The unit vector whose product with a sense's vector scores that sense."""
        query = self._linear("project", target) + self._linear("topic", context)
        query += self.perceptron("refine", np.hstack([target, context]))
        return query / np.linalg.norm(query, axis=1, keepdims=True)


def _one_hot(index: int, size: int) -> list[float]:
    return [float(index == position) for position in range(size)]


def word_facts(form: str, case: int, inventory: Inventory) -> list[float]:
    """Its letter case, how many senses each part of speech has, and whether all are names."""
    groups = [inventory.candidates(form, pos) for pos in PARTS]
    proper = all(sense.capitalised for group in groups for sense in group)
    return [*_one_hot(case, len(CASES)), *(math.log1p(len(group)) for group in groups), proper]


def phrase_facts(
    segment: Segment, first: int, last: int, sense: WordNetSense, seen: Sequence[int]
) -> list[float]:
    """`seen` is how often SemCor's annotators passed this phrase over, and how often they took it."""
    passed, taken = map(int, seen)
    written = segment.text[segment.words[first][0] : segment.words[last][1]]
    return [
        *_one_hot(segment.cases[last], len(CASES)),
        *_one_hot(PARTS.index(sense.pos), len(PARTS)),
        3 * math.log1p(passed),
        3 * math.log1p(taken),
        3 * math.log((taken + 0.5) / (passed + 0.5)),
        3 * (" " not in written),
        3 * sense.capitalised,
        3 * (last - first > 1),
    ]


def spelling_class(form: str, case: int, sense: WordNetSense) -> int:
    """Whether the word is capitalised and inflected, against whether the sense's lemma is."""
    return case * 4 + 2 * sense.capitalised + (form == sense.form)
