"""Contextual vectors: an encoder's files, its two runtimes, and the caches."""
