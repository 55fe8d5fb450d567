"""Train the two classifiers that find parts of speech, names and phrases in raw text.

Wherever a function takes `vectors`, they are the standardised vectors of all the training words.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy, dropout
from torch_networks import Networks, minimise
from training_data import AnnotatedSegment

from wsd_boot.wordnet.bundle import KINDS, phrase_facts, word_facts
from wsd_boot.wordnet.inventory import Inventory
from wsd_boot.wordnet.segments import find_phrases

EPOCHS = 3
BATCH_SIZE = 256
LARGEST_COUNT = 255
"""A phrase's counts are capped at this, so that each is stored in one byte."""


def train_kinds(
    networks: Networks,
    items: list[AnnotatedSegment],
    vectors: Any,
    inventory: Inventory,
    disguised_share: float = 0,
) -> None:
    """Train the network that gives a word its part of speech, or the label "name" or "none".

    It learns from fully annotated segments only: from their single words, and each word of a name.
    `disguised_share` of the words labelled "none" get the facts of a random word that has senses.
    """
    content_forms = [
        sense.form for item in items for *_, sense in item.annotations if sense is not None
    ]
    rng = random.Random(0)
    rows, facts, labels = [], [], []
    for item in items:
        if not item.is_complete:
            continue
        segment = item.segment
        for first, last, kind, _ in item.annotations:
            if kind == "name" or first == last:
                for word in range(first, last + 1):
                    is_disguised = kind == "none" and rng.random() < disguised_share
                    form = rng.choice(content_forms) if is_disguised else segment.form(word, word)
                    rows.append([item.first_row + word])
                    facts.append(word_facts(form, segment.cases[word], inventory))
                    labels.append(KINDS.index(kind))
    _train_classifier(networks.kind, vectors, rows, facts, labels, input_dropout=0.1)


def train_phrases(
    networks: Networks, items: list[AnnotatedSegment], vectors: Any, inventory: Inventory
) -> Any:
    """Train the network that says whether words which spell a WordNet entry are meant as that entry.

    Returns:
        How often SemCor's annotators passed over each phrase and how often they took it, shape
        (all senses, 2). The counts are in the row of the phrase's first sense.
    """
    examples = []
    counts = np.zeros((len(inventory.keys), 2), int)
    counts_in_document: dict[tuple[int, int], Any] = defaultdict(lambda: np.zeros(2, int))
    for item in items:
        if item.is_from_wordnet:
            continue
        for first, last, pos in find_phrases(item.segment, inventory):
            is_taken = item.has_phrase(first, last, pos)
            if is_taken is not None:
                sense = inventory.candidates(item.segment.form(first, last), pos)[0]
                label = int(is_taken)
                counts[sense.number, label] += 1
                counts_in_document[sense.number, item.document][label] += 1
                examples.append((item, first, last, sense, label))

    rows, facts, labels = [], [], []
    for item, first, last, sense, label in examples:
        # A user's text is not among the counts, so an example's own document is left out of them.
        elsewhere = counts[sense.number] - counts_in_document[sense.number, item.document]
        rows.append([item.first_row + first, item.first_row + last])
        facts.append(
            phrase_facts(item.segment, first, last, sense, elsewhere.clip(0, LARGEST_COUNT))
        )
        labels.append(label)
    _train_classifier(networks.phrase, vectors, rows, facts, labels, input_dropout=0.4)
    return counts.clip(0, LARGEST_COUNT).astype(np.uint8)


def _train_classifier(
    network: Any,
    vectors: Any,
    rows: list[list[int]],
    facts: list[Any],
    labels: list[int],
    input_dropout: float,
) -> None:
    """Train a network to predict labels, by cross-entropy on shuffled batches.

    Args:
        network: The network, which is changed in place.
        vectors: The vectors of all the training words.
        rows: For each example, the rows of `vectors` that stand side by side in its input.
        facts: For each example, the numbers that follow those vectors in its input.
        labels: Each example's class.
        input_dropout: The dropout rate for the vectors. The facts get none.
    """
    row_tensor = torch.tensor(rows)
    fact_tensor = torch.tensor(facts).float()
    label_tensor = torch.tensor(labels)
    batches = [
        batch for _ in range(EPOCHS) for batch in torch.randperm(len(labels)).split(BATCH_SIZE)
    ]

    def losses() -> Iterator[Any]:
        """Yield each batch's loss under the current weights."""
        for batch in batches:
            words = dropout(vectors[row_tensor[batch]].flatten(1).float(), input_dropout)
            scores = network(torch.cat([words, fact_tensor[batch]], 1))
            yield cross_entropy(scores, label_tensor[batch])

    minimise(network.parameters(), losses(), len(batches), learning_rate=1e-3, weight_decay=0.1)
