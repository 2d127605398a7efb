"""The network as an ONNX graph, assembled from its makers' weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper

from bovw_studio.arrays import Array
from bovw_studio.features.dinov2.shapes import CELLS, INPUT, PATCH, SIDE, WIDTH
from bovw_studio.storage.keys import content_key

_LAYERS, _HEADS = 12, 6
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_RUNTIME = "com.microsoft"


class Graph:
    """An ONNX graph being built. Each call adds a node, and returns the name of its output."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, onnx.TensorProto] = {}

    def __call__(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = attributes.pop("output", f"{operator}_{len(self._nodes)}")
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def model(self, outputs: Mapping[str, Sequence[int]], side: int = SIDE) -> onnx.ModelProto:
        """Finish the graph as a model. `outputs` gives the name and shape of each output."""
        image, *results = (
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
            for name, shape in {INPUT: (1, 3, side, side), **outputs}.items()
        )
        constants = list(self._constants.values())
        graph = helper.make_graph(self._nodes, "dinov2-small", [image], results, constants)
        versions = {"": 17} | {node.domain: 1 for node in self._nodes if node.domain}
        opsets = [helper.make_opsetid(*each) for each in versions.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _constant(self, array: Array) -> str:
        """Equal ones are stored once, so a second pass of the network adds no weights."""
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        key, name = content_key(array), f"constant_{len(self._constants)}"
        return self._constants.setdefault(key, numpy_helper.from_array(array, name)).name


class Transformer:
    """Adds DINOv2 to a graph in standard operators and 32 bits, which any runtime can run."""

    def __init__(self, graph: Graph, weights: Mapping[str, Array]) -> None:
        self.add, self._weights = graph, weights
        self._last_packed = ""

    def tokens(self, image: str = INPUT) -> str:
        """The class token and then the patch tokens, shaped (1, 1 + CELLS², WIDTH)."""
        add, x = self.add, self._patches(image)
        for layer in range(_LAYERS):
            at = f"encoder.layer.{layer}."
            parts = [f"{at}attention.attention.{part}" for part in ("query", "key", "value")]
            self._last_packed = self._dense(self._norm(x, at + "norm1"), *parts)
            attended = self.attention(self._last_packed)
            scale = at + "layer_scale1.lambda1"
            x = add("Add", x, self._dense(attended, at + "attention.output.dense", scale=scale))
            hidden = self.gelu(self._dense(self._norm(x, at + "norm2"), at + "mlp.fc1"))
            scale = at + "layer_scale2.lambda1"
            x = add("Add", x, self._dense(hidden, at + "mlp.fc2", scale=scale))
        return self._norm(x, "layernorm")

    def patch_tokens(self, tokens: str) -> str:
        return self.add("Gather", tokens, np.arange(1, 1 + CELLS**2), axis=1)

    def class_attention(self) -> str:
        """Add each patch's share of the class token's attention. Call `tokens` first.

        It is the last layer's, as a mean over the heads, and shaped (1, CELLS²).
        """
        add, shape = self.add, np.array([1, -1, _HEADS, WIDTH // _HEADS])
        queries, keys, _ = (add("Reshape", part, shape) for part in self.thirds(self._last_packed))
        query = add("Gather", queries, np.array([0]), axis=1)
        products = add("Mul", query, self.patch_tokens(keys))
        logits = add("ReduceSum", products, np.array([3]), keepdims=0)
        shares = add("Softmax", add("Mul", logits, np.array((WIDTH // _HEADS) ** -0.5)), axis=1)
        return add("ReduceMean", shares, axes=[2], keepdims=0)

    def linear(self, x: str, matrix: Array, bias: Array) -> str:
        """Add a linear layer, whose `matrix` is shaped (outputs, inputs)."""
        return self.add("Add", self.add("MatMul", x, matrix.T), bias)

    def attention(self, packed: str) -> str:
        """Add self-attention. `packed` holds the queries, keys and values side by side."""
        add, shape = self.add, np.array([1, -1, _HEADS, WIDTH // _HEADS])
        orders = [(0, 2, 1, 3), (0, 2, 3, 1), (0, 2, 1, 3)]
        queries, keys, values = (
            add("Transpose", add("Reshape", part, shape), perm=order)
            for part, order in zip(self.thirds(packed), orders, strict=True)
        )
        logits = add("MatMul", add("Mul", queries, np.array((WIDTH // _HEADS) ** -0.5)), keys)
        mixed = add("Transpose", add("MatMul", add("Softmax", logits), values), perm=(0, 2, 1, 3))
        return add("Reshape", mixed, np.array([1, -1, WIDTH]))

    def gelu(self, x: str) -> str:
        add = self.add
        gate = add("Add", add("Erf", add("Div", x, np.array(np.sqrt(2)))), np.array(1.0))
        return add("Mul", add("Mul", x, gate), np.array(0.5))

    def thirds(self, packed: str) -> list[str]:
        ends = WIDTH * np.arange(4)[:, None]
        return [self.add("Slice", packed, *ends[at : at + 2], np.array([2])) for at in range(3)]

    def _patches(self, image: str) -> str:
        add, weights = self.add, self._weights
        image = add("Div", add("Sub", image, _MEAN[:, None, None]), _DEVIATION[:, None, None])
        kernels, bias = self._pair("embeddings.patch_embeddings.projection")
        grid = add("Conv", image, kernels, bias, strides=(PATCH, PATCH))
        patches = add("Transpose", add("Reshape", grid, np.array([1, WIDTH, -1])), perm=(0, 2, 1))
        tokens = add("Concat", weights["embeddings.cls_token"], patches, axis=1)
        return add("Add", tokens, _positions(weights["embeddings.position_embeddings"][0]))

    def _dense(self, x: str, *names: str, scale: str = "") -> str:
        """The named layers side by side, with the scale that follows them folded in."""
        matrix, bias = map(np.concatenate, zip(*map(self._pair, names), strict=True))
        factors = self._weights[scale] if scale else np.ones_like(bias)
        return self.linear(x, matrix * factors[:, None], bias * factors)

    def _norm(self, x: str, name: str) -> str:
        return self.add("LayerNormalization", x, *self._pair(name), epsilon=1e-6)

    def _pair(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


class FusedTransformer(Transformer):
    """The network in ONNX Runtime's own operators, which pass over memory fewer times."""

    def attention(self, packed: str) -> str:
        parts = self.thirds(packed)
        return self.add("MultiHeadAttention", *parts, num_heads=_HEADS, domain=_RUNTIME)

    def gelu(self, x: str) -> str:
        return self.add("Gelu", x, domain=_RUNTIME)


class QuantisedTransformer(FusedTransformer):
    """The network with 8-bit products. Each output has a scale, and so has each image's input."""

    def linear(self, x: str, matrix: Array, bias: Array) -> str:
        scales = np.abs(matrix).max(axis=1).clip(min=1e-12) / 127
        whole = np.rint(matrix.T / scales).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", x, whole, scales, "", bias, domain=_RUNTIME)


def _positions(learned: Array) -> Array:
    """The position embeddings, which were learned on a finer grid, resized to ours."""
    side = round(np.sqrt(len(learned) - 1))
    planes = np.ascontiguousarray(learned[1:].T).reshape(WIDTH, side, side)
    resized = [cv2.resize(each, (CELLS, CELLS), interpolation=cv2.INTER_CUBIC) for each in planes]
    return np.vstack([learned[:1], np.reshape(resized, (WIDTH, -1)).T])
