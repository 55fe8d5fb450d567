"""Settings of the whole process. All but `collection_paused` are for one that is ours alone."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


def collect_less_often() -> None:
    """Imports and batches make many small objects and few cycles."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Records and rules have no cycles, and looking for some would take a fifth of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def keep_torch_out() -> None:
    """spaCy imports torch if it is installed, which doubles its start-up. Make it think not.

    Afterwards spaCy cannot run a transformer pipeline.
    """
    if "torch" not in sys.modules and "spacy" not in sys.modules:
        sys.meta_path.insert(0, _NoTorchForThinc())


def torch_is_kept_out() -> bool:
    return any(isinstance(finder, _NoTorchForThinc) for finder in sys.meta_path)


class _NoTorchForThinc:
    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name == "torch" and "thinc" in sys.modules and not hasattr(sys.modules["thinc"], "api"):
            raise ModuleNotFoundError(name=name)
