"""Rebuild a part of the WordNet tagger's data: python evaluation/wordnet_bundle [PART] [options]

The files that ship in the package are overwritten. Each part depends on those before it. It needs
the torch extra.
"""

import argparse
from pathlib import Path

from build_bundle import build
from lexicon_weights import write_lexicon_weights, write_synset_counts
from multilingual import teach_function_words, train_multilingual
from small_encoder import annotated_corpora, distil, training_corpora
from teacher import teach
from torch_networks import write_networks

from wsd_boot.encoding.vectors import MULTILINGUAL_MINILM
from wsd_boot.files.locations import cache_folder, find_nltk_corpus
from wsd_boot.wordnet.bundle import NETWORK_FILES, get_bundle
from wsd_boot.wordnet.inventory import DATA, get_inventory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "part", nargs="?", default="english", choices=["english", "small", "multilingual", "lexicons"]
)
parser.add_argument("--data", type=Path, default=cache_folder("data"), help="The data sets.")
arguments = parser.parse_args()
match arguments.part:
    case "english":
        build(DATA)
    case "small":
        distil(training_corpora(get_inventory()))
    case "multilingual":
        semcor, examples = annotated_corpora(get_inventory())
        taught = [*teach(get_bundle(), semcor), *teach(get_bundle(), examples)]
        networks = train_multilingual(taught, get_bundle())
        teach_function_words(networks, semcor, get_inventory())
        write_networks(networks, DATA / NETWORK_FILES[MULTILINGUAL_MINILM])
    case "lexicons":
        find_nltk_corpus("wordnet")
        write_synset_counts()
        write_lexicon_weights(arguments.data)
