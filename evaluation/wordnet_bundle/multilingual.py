"""Train the networks that tag other languages, on English text alone.

The multilingual sentence encoder gives a word and its translations similar vectors. It is left as it
is, so networks that learn to imitate BERT's from its English vectors can read its others too.
"""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from classifiers import train_kinds
from student import Imitator
from teacher import Taught
from torch.nn.functional import dropout
from torch_networks import Networks, fast_arithmetic, minimise
from training_data import AnnotatedSegment, encode_cached, set_first_rows

from wsd_boot.encoding.encoder import LAST_LAYER, get_encoder
from wsd_boot.encoding.vectors import MULTILINGUAL_MINILM
from wsd_boot.wordnet.bundle import COUNT_FACTS, Bundle
from wsd_boot.wordnet.inventory import Inventory

EPOCHS = 4
BATCH_SEGMENTS = 48
INPUT_DROPOUT = 0.2
"""The dropout rate for the words' vectors, which in other languages are only roughly like these."""
DISGUISED_SHARE = 0.1
"""The share of function words that are shown as if they had senses. More would lose content words."""


def train_multilingual(taught: list[Taught], bundle: Bundle) -> Networks:
    """Return networks that give the teacher's outputs from the multilingual encoder's vectors."""
    torch.manual_seed(0)
    encoded = _encode(taught)
    imitator = Imitator(encoded.shape[1], bundle)
    networks = imitator.networks
    networks.spread, networks.centre = torch.std_mean(encoded[::10].float(), dim=0)
    by_segment = encoded.split([len(item.segment.words) for item in taught])
    for item in taught:
        item.phrases.facts[:, COUNT_FACTS] = 0  # No other language's phrases have been counted.

    rng = random.Random(0)
    order = [
        number for _ in range(EPOCHS) for number in rng.sample(range(len(taught)), len(taught))
    ]
    batches = np.array_split(order, max(len(order) // BATCH_SEGMENTS, 1))

    def losses() -> Iterator[Any]:
        """Yield each batch's loss under the current weights."""
        for batch in batches:
            vectors = networks.standardise(torch.cat([by_segment[number] for number in batch]))
            with fast_arithmetic():
                loss = imitator.loss(dropout(vectors, INPUT_DROPOUT), [taught[n] for n in batch])
            yield loss / len(vectors)

    minimise(imitator.parameters(), losses(), len(batches), learning_rate=2e-3, weight_decay=0.1)
    return networks


def teach_function_words(
    networks: Networks, items: list[AnnotatedSegment], inventory: Inventory
) -> None:
    """Train the kind network further on SemCor, so that it knows a function word by its vector.

    In English such a word seldom has a sense in WordNet, and the network learns to rely on that.
    Other wordnets list them: the French "la" is Louisiana.
    """
    torch.manual_seed(0)
    complete = [item for item in items if item.is_complete]
    set_first_rows(complete)
    vectors = networks.standardise(_encode(complete))
    train_kinds(networks, complete, vectors, inventory, DISGUISED_SHARE)


def _encode(items: list[Taught] | list[AnnotatedSegment]) -> Any:
    """Return the multilingual encoder's vector of every word of some segments."""
    passages = [item.segment.passage for item in items]
    return torch.from_numpy(encode_cached(get_encoder(MULTILINGUAL_MINILM), passages, LAST_LAYER))
