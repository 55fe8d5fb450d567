"""Define the tagger's networks in torch, and the loop that trains them.

`wsd_boot.wordnet.bundle.Networks` runs the saved weights in NumPy, and finds them by their names here.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import nn

from wsd_boot.encoding.torch_runtime import fastest_device
from wsd_boot.wordnet.bundle import (
    KINDS,
    PHRASE_FACTS,
    SPELLING_CLASSES,
    SPELLING_SCALE,
    WORD_FACTS,
)

ENCODER_WIDTH = 768
"""The dimensions of the encoder's word vectors."""
SENSE_WIDTH = 256
"""The dimensions of the space that queries, senses and glosses share."""


class Networks(nn.Module):
    """The networks whose weights are saved in the bundle.

    Attributes:
        centre, spread: The mean and standard deviation of each dimension of the encoder's vectors.
        kind: Scores each of `KINDS` (the parts of speech, a name, no sense) for a word.
        phrase: Scores whether some words are separate (class 0) or one WordNet entry (class 1).
        project, topic, refine: The three terms of `query`.
        spelling: A bias for each `spelling_class`, before it is scaled.
    """

    def __init__(self, width: int = ENCODER_WIDTH) -> None:
        """Make untrained networks for an encoder whose word vectors have this many dimensions."""
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.kind = perceptron(width + WORD_FACTS, width // 3, len(KINDS))
        self.phrase = perceptron(2 * width + PHRASE_FACTS, 64, 2)
        self.project = nn.Linear(width, SENSE_WIDTH, bias=False)
        self.topic = nn.Linear(width, SENSE_WIDTH, bias=False)
        self.refine = perceptron(2 * width, 2 * width // 3, SENSE_WIDTH)
        self.spelling = nn.Parameter(torch.zeros(SPELLING_CLASSES))

    def standardise(self, vectors: Any) -> Any:
        """Centre and scale the encoder's vectors, by the mean and deviation of the training data."""
        return (torch.as_tensor(vectors).float() - self.centre) / self.spread

    def spelling_bias(self) -> Any:
        """Return what each `spelling_class` adds to a sense's score."""
        return SPELLING_SCALE * self.spelling

    def query(self, target: Any, context: Any) -> Any:
        """Return each occurrence's query: a unit vector whose product with a sense's vector scores it.

        Args:
            target: The standardised vector of each occurrence, shape (occurrences, encoder width).
            context: The mean standardised vector of each one's segment, in the same shape.
        """
        both = torch.cat([target, context], dim=1)
        query = self.project(target) + self.topic(context) + self.refine(both)
        return nn.functional.normalize(query.float(), dim=1)


def perceptron(inputs: int, hidden: int, outputs: int, dropout: float = 0.2) -> nn.Module:
    """Make a network of two linear layers of the given widths, with GELU and dropout between them."""
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.GELU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )


def fast_arithmetic() -> Any:
    """Return a context in which torch computes in bfloat16, if this CPU is fast at that."""
    return torch.autocast("cpu", enabled=fastest_device() == ("cpu", torch.bfloat16))


def write_networks(networks: Networks, path: Path) -> None:
    """Write the networks' weights to a safetensors file, in half precision."""
    path.write_bytes(save({name: value.half() for name, value in networks.state_dict().items()}))


def minimise(
    parameters: Any, losses: Iterator[Any], steps: int, learning_rate: float, weight_decay: float
) -> None:
    """Train parameters with AdamW, taking one step for each loss.

    Args:
        parameters: The tensors to update.
        losses: A generator, which must compute each batch's loss only when it is asked for.
        steps: How many losses there will be.
        learning_rate: The peak rate. It rises for the first 5% of the steps, and then falls.
        weight_decay: AdamW's weight decay.
    """
    optimiser = torch.optim.AdamW(parameters, learning_rate, weight_decay=weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, learning_rate, steps + 1, pct_start=0.05, anneal_strategy="linear"
    )
    for loss in losses:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
