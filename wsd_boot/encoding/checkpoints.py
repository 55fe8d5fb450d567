"""Find or download an encoder's files (its checkpoint), and read BERT or MPNet weights from them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors import safe_open

from wsd_boot.files.cache import cached_bytes

Array = NDArray[np.float32]

TEXT_FILES = ["*.json", "*.txt", "*.model"]
"""The patterns of the small files: the configuration and the tokenizer."""
SINGLE_SAFETENSORS = ["model.safetensors"]
"""The only form of weights that can be read without torch."""
WEIGHT_FILES = (SINGLE_SAFETENSORS, ["model-*.safetensors"], ["pytorch_model*.bin"])
"""The patterns of each form of weights, the preferred first. A repository often has several forms."""
REVISION_SUFFIXES = {".json", ".safetensors", ".bin"}
"""The suffixes of the files whose digest a model records as the revision of a local folder."""
ENCODER_SUFFIXES = REVISION_SUFFIXES | {".txt", ".model"}
"""The suffixes of all the files that can affect an encoder's vectors."""
LARGE_FILE_BYTES = 2**23
"""The size above which a file's digest is cached."""
SCALES = ".scales"
"""The suffix of the tensor that has the scale of each row of an 8-bit matrix."""
SMALL = "small"
"""The name of our own small encoder for English, which was trained to stand in for BERT-base."""
SMALL_LAYERS = Path(__file__).with_name("small.safetensors")
"""The small encoder's layers. Its metadata names the hub's model that has its other files."""


class Architecture(NamedTuple):
    """The ways in which the checkpoints of one architecture differ from those of another.

    Attributes:
        query_key_value: The names of the attention's three input projections.
        attention_output: The name of the attention's output projection.
        attention_norm: The name of the layer normalisation that follows the attention.
        first_position: The row of the position embeddings that the first token uses.
    """

    query_key_value: tuple[str, str, str]
    attention_output: str
    attention_norm: str
    first_position: int


ARCHITECTURES = {
    "bert": Architecture(
        ("self.query", "self.key", "self.value"), "output.dense", "output.LayerNorm", 0
    ),
    "mpnet": Architecture(("attn.q", "attn.k", "attn.v"), "attn.o", "LayerNorm", 2),
}
"""The architectures that run without torch, by the `model_type` in their config.json."""


@dataclass(frozen=True)
class Checkpoint:
    """A folder that holds an encoder's files in Hugging Face's layout. Some may be missing.

    Attributes:
        folder: The folder.
        commit: The commit on the Hugging Face hub that the files come from, or None for a folder
            that the user named.
        changes: A safetensors file whose tensors replace those of the same names in the folder.
    """

    folder: Path
    commit: str | None = None
    changes: Path | None = None

    @cached_property
    def config(self) -> dict[str, Any]:
        """Return the contents of config.json, which describes the network."""
        return orjson.loads((self.folder / "config.json").read_bytes())

    @cached_property
    def digest(self) -> str:
        """Return a digest of all the network's and the tokenizer's files, for use in cache keys."""
        return self._digest_of(ENCODER_SUFFIXES)

    @cached_property
    def revision(self) -> str:
        """Return the version that a trained model records: the commit, or a digest of local files."""
        if self.changes:
            return _file_digest(self.changes).hex()
        return self.commit or self._digest_of(REVISION_SUFFIXES)

    def has(self, patterns: Iterable[str]) -> bool:
        """Return whether any file in the folder matches any of these glob patterns."""
        return any(path.is_file() for pattern in patterns for path in self.folder.glob(pattern))

    def _digest_of(self, suffixes: set[str]) -> str:
        """Return one SHA-256 digest of the contents of all the files that have these suffixes."""
        paths = [path for path in sorted(self.folder.iterdir()) if path.suffix in suffixes]
        if self.changes:
            paths.append(self.changes)
        return hashlib.sha256(b"".join(map(_file_digest, paths))).hexdigest()

    def changed_tensors(self) -> dict[str, Array]:
        """Return every tensor of `changes` by its name, or nothing if there is no such file."""
        if not self.changes:
            return {}
        with safe_open(self.changes, "numpy") as file:
            names = [name for name in file.keys() if not name.endswith(SCALES)]  # noqa: SIM118
        return {name: _read_tensor(self.changes, name) for name in names}


def base_of(changes: Path) -> tuple[str, str]:
    """Return the name and the commit of the hub's model that a file of changes applies to."""
    with safe_open(changes, "numpy") as file:
        return file.metadata()["base"], file.metadata()["commit"]


def _read_tensor(path: Path, name: str) -> Array:
    """Read a tensor from a safetensors file as float32. One in 8 bits is multiplied by its scales."""
    with safe_open(path, "numpy") as file:
        values = file.get_tensor(name)
        if values.dtype == np.int8:
            values = values * file.get_tensor(name + SCALES)
        return values.astype(np.float32)


def _file_digest(path: Path) -> bytes:
    """Return the SHA-256 digest of a file.

    Reading an encoder's weights would double the time of a short job. So a large file's digest is
    cached until the file's size or timestamps change.
    """

    def compute() -> bytes:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest()

    status = path.stat()
    if status.st_size <= LARGE_FILE_BYTES:
        return compute()
    identity = path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return cached_bytes(f"digest {identity}", compute)


def in_hub_cache(name: str, revision: str | None) -> Checkpoint | None:
    """Find an encoder among earlier downloads from the Hugging Face hub, without using the network.

    Args:
        name: The repository, such as "google-bert/bert-base-uncased".
        revision: A commit, branch or tag. None means "main", or if that was never downloaded, the
            newest commit that was.

    Returns:
        The checkpoint, which may be incomplete, or None if there is none.
    """
    # This reads the cache's folders itself, because the hub's own look-ups miss a common case.
    # Tagging downloads an encoder by the commit that a model records, which leaves no reference
    # called "main". Asked for no revision, `try_to_load_from_cache` and
    # `snapshot_download(local_files_only=True)` then find nothing, so training would fail offline.
    # Importing either would also add 0.1 s or more to every run that uses an encoder.
    from huggingface_hub.constants import HF_HUB_CACHE

    # The layout is models--OWNER--NAME/snapshots/COMMIT/, and the file refs/BRANCH holds a commit.
    repository = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
    reference = repository / "refs" / (revision or "main")
    commit = reference.read_text().strip() if reference.is_file() else revision
    snapshots = list(repository.glob(f"snapshots/{commit or '*'}"))
    newest = max(snapshots, key=lambda folder: folder.stat().st_mtime, default=None)
    return Checkpoint(newest, newest.name) if newest else None


def download(name: str, revision: str | None, patterns: list[str]) -> Checkpoint:
    """Download the files of a hub repository that match these glob patterns, ignoring subfolders.

    The hub's client skips the files that it has already, and is safe to run in several processes.
    """
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    with disable_progress_bars():
        folder = Path(
            snapshot_download(
                name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"
            )
        )
    return Checkpoint(folder, folder.name)


def has_known_architecture(checkpoint: Checkpoint) -> bool:
    """Return whether the network is a standard BERT or MPNet, which can run without torch."""
    config = checkpoint.config
    return (
        config.get("model_type") in ARCHITECTURES
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


class Affine(NamedTuple):
    """The parameters of a dense layer or of a layer normalisation.

    Attributes:
        weight: Shape (outputs, inputs) for a dense layer, and (outputs,) for a normalisation.
        bias: Shape (outputs,).
    """

    weight: Array
    bias: Array


class Layer(NamedTuple):
    """The parameters of one transformer layer, in the order in which they are applied.

    Attributes:
        query_key_value: The attention's three input projections, stacked as one dense layer.
        attention_output: The attention's output projection.
        attention_norm: The layer normalisation after the attention.
        intermediate: The first dense layer of the feed-forward block, which widens the states.
        output: The second dense layer of the feed-forward block, which narrows them again.
        output_norm: The layer normalisation after the feed-forward block.
    """

    query_key_value: Affine
    attention_output: Affine
    attention_norm: Affine
    intermediate: Affine
    output: Affine
    output_norm: Affine


class CheckpointWeights:
    """A reader of the tensors in a BERT or MPNet model.safetensors, which checks their shapes.

    Each read maps the file into memory and then closes it. If the file stayed mapped, every page
    that was ever read would count towards this process's memory.

    Attributes:
        width: The size of a token's vector.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.config = checkpoint.config
        self.path = checkpoint.folder / "model.safetensors"
        self.architecture = ARCHITECTURES[self.config["model_type"]]
        self.width = self.config["hidden_size"]
        self._header = safe_open(self.path, "numpy")  # Used only for names, shapes and types.
        stored_names = self._header.keys()
        self._stored_names = {self._standard_name(name): name for name in stored_names}
        self._changes = checkpoint.changes
        self._changed_names = safe_open(self._changes, "numpy").keys() if self._changes else []
        shape = self.config["vocab_size"], self.width
        self._word_embeddings_name = self._find_tensor("embeddings.word_embeddings.weight", shape)
        # Zeros take no memory until they are written to.
        self._word_embeddings = np.zeros(shape, np.float32)
        self._is_read = np.zeros(len(self._word_embeddings), bool)

    def numpy_can_read(self) -> bool:
        """Return whether no tensor is stored as bfloat16, a type that NumPy does not have."""
        names = self._stored_names.values()
        return all(self._header.get_slice(name).get_dtype() != "BF16" for name in names)

    def tensor(self, name: str, *shape: int) -> Array:
        """Read a tensor as float32. Raise ValueError unless it exists, has this shape and is finite."""
        path = self._changes if self._changes and name in self._changed_names else self.path
        values = _read_tensor(path, self._find_tensor(name, shape))
        if not np.isfinite(values).all():
            raise ValueError(f"its weights have values in {name} that are not numbers")
        return values

    def word_embeddings(self, ids: NDArray[np.intp]) -> Array:
        """Return the embedding of each token id, shape (*ids.shape, width).

        The table is large, so each row is read from the file only when it is first needed.
        """
        if unread := set(ids[~self._is_read[ids]].tolist()):
            with safe_open(self.path, "numpy") as file:
                table = file.get_slice(self._word_embeddings_name)
                for row in unread:
                    self._word_embeddings[row] = table[row : row + 1]
                    self._is_read[row] = True
        return self._word_embeddings[ids]

    def affine(self, name: str, *shape: int) -> Affine:
        """Read the weight and bias of a dense layer or a normalisation. `shape` is the weight's."""
        return Affine(self.tensor(f"{name}.weight", *shape), self.tensor(f"{name}.bias", shape[0]))

    def layer(self, number: int) -> Layer:
        """Read all the parameters of one transformer layer. The first layer is number 0."""
        names = self.architecture
        width = self.width
        inner_width = self.config["intermediate_size"]
        prefix = f"encoder.layer.{number}"
        attention = f"{prefix}.attention"
        projections = [
            self.affine(f"{attention}.{name}", width, width) for name in names.query_key_value
        ]
        return Layer(
            query_key_value=Affine(
                np.concatenate([projection.weight for projection in projections]),
                np.concatenate([projection.bias for projection in projections]),
            ),
            attention_output=self.affine(f"{attention}.{names.attention_output}", width, width),
            attention_norm=self.affine(f"{attention}.{names.attention_norm}", width),
            intermediate=self.affine(f"{prefix}.intermediate.dense", inner_width, width),
            output=self.affine(f"{prefix}.output.dense", width, inner_width),
            output_norm=self.affine(f"{prefix}.output.LayerNorm", width),
        )

    def _standard_name(self, stored_name: str) -> str:
        """Return the name that this class uses for a tensor, given its name in the file.

        A model that was saved with a task's head has a prefix such as "bert." on each name. One that
        came from TensorFlow calls a normalisation's weight "gamma" and its bias "beta".
        """
        name = stored_name.removeprefix(f"{self.config['model_type']}.")
        return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")

    def _find_tensor(self, name: str, shape: tuple[int, ...]) -> str:
        """Return a tensor's name in the file. Raise ValueError if it is absent or of another shape."""
        if name not in self._stored_names:
            raise ValueError(f"its weights lack {name}")
        stored_name = self._stored_names[name]
        if tuple(self._header.get_slice(stored_name).get_shape()) != shape:
            raise ValueError(f"its weights have another shape of {name} than config.json says")
        return stored_name
