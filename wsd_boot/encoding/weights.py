"""The weights of a BERT or MPNet checkpoint, read by name and checked against its configuration."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from wsd_boot.encoding.checkpoints import Checkpoint

Array = NDArray[np.float32]


class Architecture(NamedTuple):
    """What an architecture calls the parts of its attention, and where its positions start."""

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


class Affine(NamedTuple):
    weight: Array
    bias: Array


class Layer(NamedTuple):
    query_key_value: Affine
    attention_output: Affine
    attention_norm: Affine
    intermediate: Affine
    output: Affine
    output_norm: Affine


def has_known_architecture(checkpoint: Checkpoint) -> bool:
    config = checkpoint.config
    return (
        config.get("model_type") in ARCHITECTURES
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


class Weights:
    """Each read maps the file afresh, so that the pages that it touched are given back."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.config, self.path = checkpoint.config, checkpoint.folder / "model.safetensors"
        self.architecture = ARCHITECTURES[self.config["model_type"]]
        self.width = self.config["hidden_size"]
        self._file = safe_open(self.path, "numpy")
        self._names = {self._usual_name(name): name for name in self._file.keys()}  # noqa: SIM118
        shape = self.config["vocab_size"], self.width
        self._words = self._stored_name("embeddings.word_embeddings.weight", shape)

    def _usual_name(self, name: str) -> str:
        """Without the prefix of a model that has a head, or TensorFlow's words for a norm's parts."""
        name = name.removeprefix(f"{self.config['model_type']}.")
        return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")

    def numpy_can_read(self) -> bool:
        return all(self._file.get_slice(n).get_dtype() != "BF16" for n in self._names.values())

    def _stored_name(self, name: str, shape: tuple[int, ...]) -> str:
        if name not in self._names:
            raise ValueError(f"its weights lack {name}")
        if tuple(self._file.get_slice(self._names[name]).get_shape()) != shape:
            raise ValueError(f"its weights have another shape of {name} than config.json says")
        return self._names[name]

    def tensor(self, name: str, *shape: int) -> Array:
        with safe_open(self.path, "numpy") as file:
            values = file.get_tensor(self._stored_name(name, shape)).astype(np.float32)
        if not np.isfinite(values).all():
            raise ValueError(f"its weights have values in {name} that are not numbers")
        return values

    def word_embeddings(self, ids: NDArray[np.intp]) -> Array:
        distinct, places = np.unique(ids, return_inverse=True)
        with safe_open(self.path, "numpy") as file:
            table = file.get_slice(self._words)
            rows = np.concatenate([table[n : n + 1] for n in distinct.tolist()], dtype=np.float32)
        return rows[places.reshape(ids.shape)]

    def affine(self, name: str, *shape: int) -> Affine:
        return Affine(self.tensor(f"{name}.weight", *shape), self.tensor(f"{name}.bias", shape[0]))

    def layer(self, number: int) -> Layer:
        names, width, wide = self.architecture, self.width, self.config["intermediate_size"]
        layer = f"encoder.layer.{number}"
        parts = [self.affine(f"{layer}.attention.{n}", width, width) for n in names.query_key_value]
        return Layer(
            Affine(*map(np.concatenate, zip(*parts, strict=True))),
            self.affine(f"{layer}.attention.{names.attention_output}", width, width),
            self.affine(f"{layer}.attention.{names.attention_norm}", width),
            self.affine(f"{layer}.intermediate.dense", wide, width),
            self.affine(f"{layer}.output.dense", width, wide),
            self.affine(f"{layer}.output.LayerNorm", width),
        )
