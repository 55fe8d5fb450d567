"""Rebuild the WordNet tagger's data, or the small encoder: python evaluation/wordnet_bundle [FOLDER]

With no folder, the files that ship in the package are overwritten. It needs the torch extra.
"""

import argparse
from pathlib import Path

from build_bundle import build
from small_encoder import distil, training_corpora

from wsd_boot.wordnet.inventory import DATA, get_inventory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", type=Path)
parser.add_argument("--small", action="store_true", help="Distil the small encoder instead.")
arguments = parser.parse_args()
if arguments.small:
    distil(training_corpora(get_inventory()), arguments.folder)
else:
    build(arguments.folder or DATA)
