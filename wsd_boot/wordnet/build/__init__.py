"""Rebuild the bundled inventory and sense vectors: `python -m wsd_boot.wordnet.build`."""
