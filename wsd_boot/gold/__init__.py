"""Sense-annotated data: the formats that it comes in, and where to get it."""
