"""Distil the small encoder from BERT-base and the shipped bundle.

all-MiniLM-L6-v2 (the student) is trained, with networks of its own, to give what BERT and its
networks (the teacher) give for each word. The text is SemCor, WordNet's examples and definitions,
and the State of the Union and inaugural addresses, whose licences all allow the weights to ship.
"""

import random
from collections.abc import Iterator
from pathlib import Path

import torch
from nltk.corpus import wordnet
from safetensors.torch import save
from student import Student, epoch, tokenised, train
from teacher import teach
from torch_networks import write_networks
from training_data import (
    AnnotatedSegment,
    definition_segments,
    example_segments,
    relatives_matrix,
    semcor_segments,
)

from wsd_boot.corpus.sources import read_documents
from wsd_boot.encoding.checkpoints import SCALES, SMALL, SMALL_LAYERS
from wsd_boot.encoding.encoder import Encoder, get_encoder
from wsd_boot.encoding.onnx_graph import INT8_MAX
from wsd_boot.encoding.vectors import MINILM
from wsd_boot.files.locations import find_nltk_corpus
from wsd_boot.gold.all_words import semcor_texts
from wsd_boot.wordnet.bundle import NETWORK_FILES, get_bundle
from wsd_boot.wordnet.inventory import DATA, Inventory
from wsd_boot.wordnet.segments import segments

EPOCHS = 5
SPEECH_SEGMENT_WORDS = 50
"""The speeches are cut into segments of this many words, about as long as a target's window."""


def annotated_corpora(inventory: Inventory) -> Iterator[list[AnnotatedSegment]]:
    """Yield SemCor, and then WordNet's example sentences."""
    yield list(semcor_segments(semcor_texts(find_nltk_corpus("semcor")), inventory))
    find_nltk_corpus("wordnet")
    yield list(example_segments(list(wordnet.all_synsets()), inventory))


def training_corpora(inventory: Inventory) -> Iterator[list[AnnotatedSegment]]:
    """Yield each corpus that the student learns from."""
    yield from annotated_corpora(inventory)
    for name in ("nltk:state_union", "nltk:inaugural"):
        yield [
            AnnotatedSegment(segment, [], number)
            for number, document in enumerate(read_documents(name))
            for segment in segments(document.text, SPEECH_SEGMENT_WORDS)
        ]
    synsets = list(wordnet.all_synsets())
    yield list(definition_segments(synsets, relatives_matrix(synsets), inventory))


def distil(corpora: Iterator[list[AnnotatedSegment]], folder: Path | None = None) -> None:
    """Train the student on some corpora, and write its files to a folder, or else into the package."""
    torch.manual_seed(0)
    bundle, base = get_bundle(), get_encoder(MINILM)
    singles = tokenised([taught for corpus in corpora for taught in teach(bundle, corpus)], base)
    rng = random.Random(0)
    student = Student(base, bundle)
    for share in train(student, [batch for _ in range(EPOCHS) for batch in epoch(singles, rng)]):
        print(f"\rTrained {share:.1%}", end="", flush=True)
    write_student(student, base, folder)


def write_student(student: Student, base: Encoder, folder: Path | None = None) -> None:
    """Write the student's layers and its networks. Its embeddings are still those of `base`.

    Each matrix is stored in 8 bits with a scale for each row, just as the encoder's runtime uses it.
    """
    layers = {}
    for name, values in student.transformer.encoder.state_dict(prefix="encoder.").items():
        if values.ndim == 2:
            scales = values.abs().amax(dim=1, keepdim=True) / INT8_MAX
            layers |= {name: (values / scales).round().to(torch.int8), name + SCALES: scales}
        else:
            layers[name] = values
    layers_path = folder / SMALL_LAYERS.name if folder else SMALL_LAYERS
    layers_path.write_bytes(save(layers, {"base": base.name, "commit": base.revision}))
    write_networks(student.networks, (folder or DATA) / NETWORK_FILES[SMALL])
