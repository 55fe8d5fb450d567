"""Convert one transformer layer to an ONNX graph whose matrix products are in 8-bit integers."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from wsd_boot.encoding.checkpoints import Affine, Array, Layer

MICROSOFT = "com.microsoft"
"""The domain of ONNX Runtime's fused operators."""
INT8_MAX = 127
ZERO_POINT = np.uint8(128)
"""The unsigned byte that stands for 0 in a token's quantised state."""
OMITTED = ""
"""The name that ONNX uses for an optional input that is left out."""


def layer_graph(layer: Layer, heads: int, epsilon: float, has_position_bias: bool) -> bytes:
    """Build the ONNX model of one transformer layer: attention, then a feed-forward block.

    Args:
        layer: The layer's parameters.
        heads: The number of attention heads.
        epsilon: The small constant that layer normalisation adds to the variance.
        has_position_bias: Whether attention scores get a bias for relative position, as in MPNet.

    Returns:
        The serialised model. Its input "states" has shape (rows, tokens, width). Its input "wanted"
        has the states of the tokens whose outputs are wanted, which may be all of them. A position
        bias is a third input, "bias", of shape (rows or 1, heads, wanted tokens, tokens).
    """
    graph = _GraphBuilder()
    for_query, for_key, for_value = np.split(layer.query_key_value.weight, 3)
    query = graph.quantised_product("wanted", for_query)
    keys_and_values = graph.quantised_product("states", np.vstack([for_key, for_value]))
    graph.nodes.append(helper.make_node("Split", [keys_and_values], ["key", "value"], axis=-1))
    padding_mask = OMITTED
    position_bias = "bias" if has_position_bias else OMITTED
    attended = graph.apply(
        "MultiHeadAttention", query, "key", "value", layer.query_key_value.bias, padding_mask,
        position_bias, num_heads=heads, domain=MICROSOFT,
    )  # fmt: skip
    after_attention = graph.project_add_and_norm(
        attended, "wanted", layer.attention_output, layer.attention_norm, epsilon
    )
    widened = graph.quantised_product(after_attention, layer.intermediate.weight)
    activated = graph.apply("BiasGelu", widened, layer.intermediate.bias, domain=MICROSOFT)
    output = graph.project_add_and_norm(
        activated, after_attention, layer.output, layer.output_norm, epsilon
    )
    return graph.serialise(["states", "wanted", *filter(None, [position_bias])], output)


class _GraphBuilder:
    """A growing list of an ONNX graph's nodes and constants. Values in it are known by their names."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node that applies an ONNX operator, and return the name of its output.

        Each input is either the name of an earlier value, or an array to store as a constant.
        """
        output = f"value{len(self.nodes)}"
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def quantised_product(self, x: str, weight: Array) -> str:
        """Add nodes that compute x Wᵀ in 8-bit integers, and return the name of the result.

        Each row of W is scaled by its own greatest magnitude before rounding, and so is each token
        of x. One scale for all of x would be less exact, and would make a token's result depend on
        the other passages in its batch.

        Args:
            x: The name of the input, whose shape is (rows, tokens, inputs).
            weight: W, shape (outputs, inputs).
        """
        step = np.float32(1 / INT8_MAX)
        weight_scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) * step
        integer_weight = np.rint(weight / weight_scales[:, None]).astype(np.int8).T
        token_scales = self.apply("ReduceMax", self.apply("Abs", x), axes=[-1])
        scaled_x = self.apply("Div", x, token_scales)
        integer_x = self.apply("QuantizeLinear", scaled_x, step, ZERO_POINT)
        product = self.apply(
            "MatMulIntegerToFloat", integer_x, integer_weight, step, weight_scales, ZERO_POINT,
            domain=MICROSOFT,
        )  # fmt: skip
        return self.apply("Mul", product, token_scales)

    def project_add_and_norm(
        self, x: str, residual: str, dense: Affine, norm: Affine, epsilon: float
    ) -> str:
        """Add nodes that compute LayerNorm(dense(x) + residual), and return the name of the result.

        Both the attention and the feed-forward block of a transformer layer end in this way.
        """
        projected = self.apply("Add", self.quantised_product(x, dense.weight), dense.bias)
        total = self.apply("Add", projected, residual)
        return self.apply("LayerNormalization", total, norm.weight, norm.bias, epsilon=epsilon)

    def serialise(self, inputs: list[str], output: str) -> bytes:
        """Return the bytes of an ONNX model of this graph, given the names of its inputs and output."""

        def declare(name: str) -> Any:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape=None)

        graph = helper.make_graph(
            self.nodes, "layer", list(map(declare, inputs)), [declare(output)], self.constants
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, ir_version=9, opset_imports=versions).SerializeToString()

    def _add_constant(self, value: Any) -> str:
        """Store an array in the graph, and return its name."""
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name
