"""A score's signature says what it was computed from, so that two can be compared."""

import hashlib
from importlib.metadata import version
from typing import Any

from wsd_boot import __version__


def digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()[:10]


def signature(*libraries: str, **parts: Any) -> str:
    """`name:value|...`, ending with our version and those of the libraries named."""
    parts |= {"wsd_boot": __version__} | {name: version(name) for name in libraries}
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value not in (None, ""))
