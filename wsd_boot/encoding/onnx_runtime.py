"""The default way to run an encoder's network: BERT or MPNet in 8-bit integers, on ONNX Runtime."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsd_boot.encoding.checkpoints import Array, Checkpoint, CheckpointWeights
from wsd_boot.files.cache import cached_bytes

GRAPH_VERSION = 2
"""Raise this when `onnx_graph` builds another graph, so that cached graphs are remade."""
VECTORS_VERSION = 1
"""Raise this when that graph gives other values, so that cached vectors are remade."""
MOST_THREADS = 32
"""The most batches that run at once, unless OMP_NUM_THREADS asks for more."""
BUCKETS = 32
"""MPNet sorts the distances between tokens into this many buckets, each with an attention bias."""
FARTHEST_BUCKET = 128
"""The distance in tokens at which MPNet's last bucket ends. Greater distances fall in it too."""


class OnnxRuntime:
    """A runner of a BERT or MPNet network on the CPU, which needs no torch.

    Each layer is its own ONNX session, so the layers above the wanted ones are never loaded or run.

    A session uses only its caller's thread, and `Encoder` runs several batches at once. That is
    faster than threads inside one matrix product. It also leaves no thread pool, which a forked
    process would wait on for ever.

    Attributes:
        name: A description of this runtime and its version, which goes into cache keys.
        width: The size of a token's vector.
        depth: The number of transformer layers.
    """

    batch_tokens = 384
    """Roughly how many tokens a batch should have."""

    def __init__(self, checkpoint: Checkpoint, weights: CheckpointWeights) -> None:
        """Read the weights that come before the first layer. `prepare` loads the layers later."""
        config = checkpoint.config
        self.name = f"onnxruntime {_onnxruntime().__version__} int8 graph {VECTORS_VERSION}"
        self.width = weights.width
        self.depth = config["num_hidden_layers"]
        self._weights = weights
        self._cache_key = f"{checkpoint.digest} graph {GRAPH_VERSION}"
        self._heads = config["num_attention_heads"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._embedding_norm = weights.affine("embeddings.LayerNorm", self.width)
        self._position_embeddings = weights.tensor(
            "embeddings.position_embeddings.weight", config["max_position_embeddings"], self.width
        )[weights.architecture.first_position :]
        self._attention_bias = None
        if config["model_type"] == "mpnet":
            name = "encoder.relative_attention_bias.weight"
            self._attention_bias = weights.tensor(name, BUCKETS, self._heads).T
        else:
            # Every token is of BERT's first type, so that embedding is added here once and for all.
            name = "embeddings.token_type_embeddings.weight"
            type_embeddings = weights.tensor(name, config.get("type_vocab_size", 2), self.width)
            self._position_embeddings += type_embeddings[0]
        self._sessions: list[Any] = []

    @property
    def threads(self) -> int:
        """Return how many batches to run at once: OMP_NUM_THREADS if it is set, or one for each core.

        Our worker processes and Ray's get their share of the cores through that variable.
        """
        requested = os.environ.get("OMP_NUM_THREADS", "")
        if requested.isdecimal():
            return max(int(requested), 1)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, MOST_THREADS)

    def prepare(self, depth: int) -> None:
        """Load any of the first `depth` layers that are not loaded yet. Call this before `forward`."""
        for number in range(len(self._sessions), depth):
            self._sessions.append(self._load_layer(number))

    def forward(
        self, ids: NDArray[np.intp], layers: Sequence[int], wanted: NDArray[np.intp] | None = None
    ) -> tuple[Array, Array]:
        """Run the network on a batch, and return the tokens' states in some layers.

        Args:
            ids: Token ids with no padding, shape (rows, tokens).
            layers: The layers, in ascending order. Layer 0 is the embeddings.
            wanted: The positions in each row for which the top one of those layers is run, shape
                (rows, positions). None means all of them.

        Returns:
            The sum of the states in all but the top layer, shape (rows, tokens, width), and the
            states in that layer, shape (rows, positions, width).
        """
        *lower_layers, top_layer = layers
        states = self._embed(ids)
        total = states * lower_layers.count(0)
        positions = np.arange(ids.shape[1])[None]
        for number in range(1, top_layer):
            states = self._run_layer(number, states, states, positions)
            if number in lower_layers:
                total += states
        top = states if wanted is None else states[np.arange(len(ids))[:, None], wanted]
        if top_layer > 0:
            top = self._run_layer(top_layer, states, top, positions if wanted is None else wanted)
        return total, top

    def _run_layer(
        self, number: int, states: Array, wanted: Array, positions: NDArray[np.intp]
    ) -> Array:
        """Return a layer's outputs for the tokens whose states are `wanted`, at these positions."""
        inputs = {"states": states, "wanted": wanted}
        if self._attention_bias is not None:
            buckets = _distance_buckets(states.shape[1])[positions]
            inputs["bias"] = self._attention_bias[:, buckets].swapaxes(0, 1).copy()
        (outputs,) = self._sessions[number - 1].run(None, inputs)
        return outputs

    def _embed(self, ids: NDArray[np.intp]) -> Array:
        """Return the input of the first layer: LayerNorm(word embedding + position embedding)."""
        states = self._weights.word_embeddings(ids) + self._position_embeddings[: ids.shape[1]]
        states -= states.mean(axis=2, keepdims=True)
        states /= np.sqrt(states.var(axis=2, keepdims=True) + self._epsilon)
        return states * self._embedding_norm.weight + self._embedding_norm.bias

    def _load_layer(self, number: int) -> Any:
        """Return an ONNX session for one transformer layer, of which the first is number 0.

        The layer is converted to ONNX the first time, and is read from the disk cache after that.
        """

        def convert() -> bytes:
            """Build the layer's graph. Only this needs the onnx library, so it is imported here."""
            from wsd_boot.encoding.onnx_graph import layer_graph

            has_bias = self._attention_bias is not None
            return layer_graph(self._weights.layer(number), self._heads, self._epsilon, has_bias)

        runtime = _onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.use_env_allocators", "1")
        # The graph already uses the fused operators that help, so optimising it would gain nothing.
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        graph = cached_bytes(f"{self._cache_key} layer {number}", convert)
        return runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@cache
def _onnxruntime() -> Any:
    """Import and return the onnxruntime module, with its telemetry off and one pool of memory."""
    # Unless this is set before it is imported, ONNX Runtime reports its use to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    # All the layers share one pool (arena). A pool for each would hold far more memory, and having
    # no pool would be slower.
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
    return onnxruntime


@lru_cache(8)
def _distance_buckets(length: int) -> NDArray[np.intp]:
    """Return MPNet's bucket of relative position for each pair of tokens, shape (length, length).

    Half the buckets are for looking back and half for looking ahead. In each half, the short
    distances have a bucket each, and the longer ones share buckets on a logarithmic scale.

    Example:
        >>> _distance_buckets(3)[1]
        array([ 1,  0, 17])
    """
    per_direction = BUCKETS // 2
    exact = BUCKETS // 4
    offsets = np.arange(length) - np.arange(length)[:, None]
    distances = np.abs(offsets)
    log_fraction = np.log2(np.maximum(distances, 1) / exact) / np.log2(FARTHEST_BUCKET / exact)
    far_buckets = exact + (log_fraction * (per_direction - exact)).astype(np.intp)
    buckets = np.where(distances < exact, distances, np.minimum(far_buckets, per_direction - 1))
    return np.where(offsets > 0, per_direction + buckets, buckets)
