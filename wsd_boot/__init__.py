"""Word-sense disambiguation from two seed words a sense."""

__version__ = "0.1.0"
