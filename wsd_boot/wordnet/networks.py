"""Three small networks over the encoder's word vectors, and the inputs that each takes."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from wsd_boot.wordnet.inventory import PARTS, Inventory, Sense
from wsd_boot.wordnet.segments import CASES, Segment

WIDTH = 768
SENSE_WIDTH = 256
KINDS = (*PARTS, "name", "none")
WORD_FACTS = len(CASES) + len(PARTS) + 1
PHRASE_FACTS = len(CASES) + len(PARTS) + 6


def perceptron(inputs: int, hidden: int, outputs: int, dropout: float = 0.2) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(WIDTH))
        self.register_buffer("spread", torch.ones(WIDTH))
        self.kind = perceptron(WIDTH + WORD_FACTS, 256, len(KINDS))
        self.phrase = perceptron(2 * WIDTH + PHRASE_FACTS, 64, 2)
        self.project = nn.Linear(WIDTH, SENSE_WIDTH, bias=False)
        self.topic = nn.Linear(WIDTH, SENSE_WIDTH, bias=False)
        self.refine = perceptron(2 * WIDTH, 512, SENSE_WIDTH)
        self.spelling = nn.Parameter(torch.zeros(len(CASES) * 4))

    def standardise(self, vectors: Any) -> Any:
        return (torch.as_tensor(vectors).float() - self.centre) / self.spread

    def spelling_bias(self) -> Any:
        return 5 * self.spelling  # So that it learns as fast as the wide layers do.

    def query(self, target: Any, context: Any) -> Any:
        """The unit vector whose product with a sense's vector scores that sense."""
        both = torch.cat([target, context], dim=1)
        query = self.project(target) + self.topic(context) + self.refine(both)
        return nn.functional.normalize(query.float(), dim=1)


def _one_hot(index: int, size: int) -> list[float]:
    return [float(index == position) for position in range(size)]


def word_facts(form: str, case: int, inventory: Inventory) -> list[float]:
    """Its letter case, how many senses each part of speech has, and whether all are names."""
    groups = [inventory.candidates(form, pos) for pos in PARTS]
    proper = all(sense.capitalised for group in groups for sense in group)
    return [*_one_hot(case, len(CASES)), *(math.log1p(len(group)) for group in groups), proper]


def phrase_facts(
    segment: Segment, first: int, last: int, sense: Sense, seen: Sequence[int]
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


def spelling_class(form: str, case: int, sense: Sense) -> int:
    """Whether the word is capitalised and inflected, against whether the sense's lemma is."""
    return case * 4 + 2 * sense.capitalised + (form == sense.form)
