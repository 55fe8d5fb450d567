"""Run one batch function over a corpus: here, in worker processes, or on Ray."""
