"""Build the bundle, the WordNet tagger's tables and networks, from NLTK's WordNet 3.0 and SemCor.

The steps, in order, are in these modules:

1. `inventory_tables` writes WordNet's senses and synsets.
2. `training_data` collects annotated text, and encodes it.
3. `sense_profiles` describes each ambiguous sense by vectors.
4. `classifiers` and `sense_network` train the networks that `torch_networks` defines.
5. `sense_tables` writes what was learned of each sense.
6. `calibration` fits the confidence.
"""

import copy
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import torch
from calibration import calibrate
from classifiers import train_kinds, train_phrases
from inventory_tables import write_inventory
from nltk.corpus import wordnet
from sense_network import SenseNetwork, SenseTrainingSet, train_senses
from sense_profiles import FOLDS, Centroids, SenseProfiles, collect_occurrences
from sense_tables import LearnedSenses, write_sense_tables
from torch_networks import Networks, write_networks
from training_data import (
    AnnotatedSegment,
    ambiguous_senses,
    definition_segments,
    encode_cached,
    example_segments,
    relatives_matrix,
    semcor_segments,
    set_first_rows,
)

from wsd_boot.encoding.encoder import ENGLISH, Encoder, get_encoder
from wsd_boot.encoding.vectors import MULTILINGUAL_MINILM
from wsd_boot.errors import InputError
from wsd_boot.files.locations import find_nltk_corpus
from wsd_boot.gold.all_words import semcor_texts
from wsd_boot.gold.sources import data_files
from wsd_boot.wordnet.bundle import NETWORK_FILES, Bundle, Calibration
from wsd_boot.wordnet.inventory import Inventory

ROWS_AT_ONCE = 4096
"""Large matrices are processed this many rows at a time, to bound the memory."""


def build(folder: Path, synsets: list[Any] | None = None, documents: int | None = None) -> None:
    """Train a bundle and write all its files.

    Args:
        folder: Where to write. It is made if need be, and files in it are overwritten.
        synsets: For a small bundle, the NLTK synsets to include in place of all of them.
        documents: For a small bundle, how many of SemCor's first documents to learn from.
    """
    sources = {name: find_nltk_corpus(name) for name in ("wordnet", "semcor")}
    if wordnet.get_version() != "3.0":
        raise InputError("NLTK's `wordnet` must be version 3.0, which SemCor's keys refer to.")
    torch.manual_seed(0)
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in sources.items():
        _, licence = next(data_files(path, "/LICENSE$"))
        (folder / f"LICENSE-{name}").write_bytes(licence)
    synsets = synsets or list(wordnet.all_synsets())
    write_inventory(wordnet, synsets, folder)

    inventory = Inventory(folder)
    encoder = get_encoder(ENGLISH)
    networks = Networks()
    relatives = relatives_matrix(synsets)
    sentences = [
        *semcor_segments(islice(semcor_texts(sources["semcor"]), documents), inventory),
        *example_segments(synsets, inventory),
    ]
    definitions = list(definition_segments(synsets, relatives, inventory))
    items = sentences + definitions
    vectors = _encode(encoder, networks, [sentences, definitions])
    profiles = SenseProfiles(ambiguous_senses(inventory), synsets, relatives, encoder, networks)

    # The networks are trained twice. The first ones leave some documents out, on which confidence
    # is calibrated. The final ones learn from everything, and reuse that calibration.
    held_out = [item for item in items if item.is_held_out]
    held_in = [item for item in items if not item.is_held_out]
    _train_and_write(folder, copy.deepcopy(networks), profiles, held_in, vectors)
    _write_about(folder, encoder, Calibration())
    calibration = calibrate(Bundle(folder), held_out, vectors)
    _train_and_write(folder, networks, profiles, items, vectors)
    _write_about(folder, encoder, calibration)


def _encode(encoder: Encoder, networks: Networks, corpora: list[list[AnnotatedSegment]]) -> Any:
    """Return the standardised vector of every word of some corpora, shape (words, encoder width).

    This also sets each segment's `first_row`, and the mean and deviation by which the networks
    standardise. Those are measured on every tenth word of the first corpus.
    """
    set_first_rows(item for corpus in corpora for item in corpus)
    encoded = [
        torch.from_numpy(encode_cached(encoder, [item.segment.passage for item in corpus]))
        for corpus in corpora
    ]
    networks.spread, networks.centre = torch.std_mean(encoded[0][::10].float(), dim=0)
    chunks = (chunk for vectors in encoded for chunk in vectors.split(ROWS_AT_ONCE))
    return torch.cat([networks.standardise(chunk).bfloat16() for chunk in chunks])


def _train_and_write(
    folder: Path,
    networks: Networks,
    profiles: SenseProfiles,
    items: list[AnnotatedSegment],
    vectors: Any,
) -> None:
    """Train all the networks on some segments, and write their weights and the senses' tables.

    `folder` must already have the inventory, and `vectors` is the result of `_encode`.
    """
    inventory = Inventory(folder)
    train_kinds(networks, items, vectors, inventory)
    phrase_counts = train_phrases(networks, items, vectors, inventory)
    occurrences = collect_occurrences(items, vectors)
    without_fold = [
        profiles.centroids(occurrences, occurrences.folds != fold) for fold in range(FOLDS)
    ]
    training_set = SenseTrainingSet(occurrences, profiles, inventory)
    sense_network = train_senses(networks, profiles, training_set, without_fold).eval()
    of_all_folds = profiles.centroids(occurrences, occurrences.folds >= 0)
    write_sense_tables(folder, _learned_senses(sense_network, of_all_folds), phrase_counts)
    write_networks(networks, folder / NETWORK_FILES[ENGLISH])


@torch.no_grad()
def _learned_senses(network: SenseNetwork, centroids: Centroids) -> LearnedSenses:
    """Run the trained sense network on every ambiguous sense and every synset's gloss."""
    profiles = network.profiles
    vectors, biases = [], []
    for rows in torch.arange(len(profiles.senses)).split(ROWS_AT_ONCE):
        chunk_vectors, chunk_biases, _ = network(rows, centroids)
        vectors.append(chunk_vectors)
        biases.append(chunk_biases)
    glosses = [network.gloss(chunk.float()) for chunk in profiles.glosses.split(ROWS_AT_ONCE)]
    return LearnedSenses(
        senses=profiles.senses,
        vectors=torch.cat(vectors).numpy(),
        biases=torch.cat(biases).numpy()[:, 0],  # The bias for running text.
        counts=centroids.log_counts[:, 0].expm1().numpy(),
        glosses=torch.nn.functional.normalize(torch.cat(glosses), dim=1).numpy(),
    )


def _write_about(folder: Path, encoder: Encoder, calibration: Calibration) -> None:
    """Write about.json, which has the revisions of the hub's encoders, and the calibration."""
    revisions = {each.name: each.revision for each in (encoder, get_encoder(MULTILINGUAL_MINILM))}
    about = {"revisions": revisions, "calibration": list(calibration)}
    (folder / "about.json").write_bytes(orjson.dumps(about))
