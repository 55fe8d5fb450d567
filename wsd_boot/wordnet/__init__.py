"""Tag every content word with a WordNet 3.0 sense, with no seeds and no training."""
