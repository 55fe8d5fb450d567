"""From a corpus and seeds to a model."""
