"""An encoder's files: where they are, how to fetch them, and what they hold."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson

from wsd_boot.files.cache import cached_bytes

TEXT_FILES = ["*.json", "*.txt", "*.model"]
WEIGHT_FILES = (["model.safetensors"], ["model-*.safetensors"], ["pytorch_model*.bin"])
"""In order of preference. A repository often has the same weights several times."""
REVISION_SUFFIXES = {".json", ".safetensors", ".bin"}
"""The files whose digest a model records as the revision of a local folder."""
ENCODER_SUFFIXES = REVISION_SUFFIXES | {".txt", ".model"}


def _file_digest(path: Path) -> bytes:
    """Reading the weights would double the time of a short job, so their digest is remembered."""

    def compute() -> bytes:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest()

    status = path.stat()
    state = path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return cached_bytes(f"digest {state}", compute) if status.st_size > 2**24 else compute()


@dataclass(frozen=True)
class Checkpoint:
    """A folder in Hugging Face's layout. It may be incomplete."""

    folder: Path
    commit: str | None = None
    """None for a folder that the user named."""

    @cached_property
    def config(self) -> dict[str, Any]:
        return orjson.loads((self.folder / "config.json").read_bytes())

    @cached_property
    def digest(self) -> str:
        """Changes whenever any file of the network or the tokenizer does."""
        return self._digest_of(ENCODER_SUFFIXES)

    @cached_property
    def revision(self) -> str:
        return self.commit or self._digest_of(REVISION_SUFFIXES)

    def has(self, patterns: Iterable[str]) -> bool:
        return any(path.is_file() for pattern in patterns for path in self.folder.glob(pattern))

    def _digest_of(self, suffixes: set[str]) -> str:
        paths = (path for path in sorted(self.folder.iterdir()) if path.suffix in suffixes)
        return hashlib.sha256(b"".join(map(_file_digest, paths))).hexdigest()


def in_hub_cache(name: str, revision: str | None) -> Checkpoint | None:
    """What earlier downloads left, found without the network."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    if (reference := repository / "refs" / (revision or "main")).is_file():
        revision = reference.read_text().strip()
    # An encoder that was only ever fetched by its commit has no reference called main.
    snapshots = list(repository.glob(f"snapshots/{revision or '*'}"))
    newest = max(snapshots, key=lambda folder: folder.stat().st_mtime, default=None)
    return Checkpoint(newest, newest.name) if newest else None


def download(name: str, revision: str | None, patterns: list[str]) -> Checkpoint:
    """Fetch the files at the top of a repository that match. The hub's client resumes and locks."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    with disable_progress_bars():
        folder = Path(
            snapshot_download(
                name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"
            )
        )
    return Checkpoint(folder, folder.name)
