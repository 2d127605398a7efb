"""Assembling a transformer as an ONNX graph, from its makers' weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bovw_studio.arrays import Array
from bovw_studio.storage.keys import content_key

HEAD = 64
"""The numbers in one head of attention."""

Shapes = Mapping[str, Sequence[int]]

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

    def model(self, inputs: Shapes, outputs: Shapes) -> onnx.ModelProto:
        """Finish the graph as a model with these inputs and outputs, which are all of floats."""
        ends = (
            [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in each.items()]
            for each in (inputs, outputs)
        )
        constants = list(self._constants.values())
        graph = helper.make_graph(self._nodes, "network", next(ends), next(ends), constants)
        versions = {"": 17} | {node.domain: 1 for node in self._nodes if node.domain}
        opsets = [helper.make_opsetid(*each) for each in versions.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _constant(self, array: Array) -> str:
        """Equal ones are stored once, so a second pass of the network adds no weights."""
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        key, name = content_key(array), f"constant_{len(self._constants)}"
        return self._constants.setdefault(key, numpy_helper.from_array(array, name)).name


class Layers:
    """Adds a transformer's layers in standard operators and 32 bits, which any runtime can run."""

    def __init__(self, graph: Graph, weights: Mapping[str, Array], width: int) -> None:
        self.add, self.weights, self.width = graph, weights, width

    def patches(self, image: str, name: str) -> str:
        """Cut an image into patches, and project each. They are shaped (1, patches, width)."""
        add, (kernels, bias) = self.add, self._pair(name)
        grid = add("Conv", image, kernels, bias, strides=kernels.shape[2:])
        return add("Transpose", add("Reshape", grid, np.array([1, self.width, -1])), perm=(0, 2, 1))

    def dense(self, x: str, *names: str, scale: str = "") -> str:
        """Add the named layers side by side, with the scale that follows them folded in."""
        matrix, bias = map(np.concatenate, zip(*map(self._pair, names), strict=True))
        factors = self.weights[scale] if scale else np.ones_like(bias)
        return self.linear(x, matrix * factors[:, None], bias * factors)

    def linear(self, x: str, matrix: Array, bias: Array) -> str:
        """Add a linear layer, whose `matrix` is shaped (outputs, inputs)."""
        return self.add("Add", self.add("MatMul", x, matrix.T), bias)

    def norm(self, x: str, name: str) -> str:
        return self.add("LayerNormalization", x, *self._pair(name), epsilon=1e-6)

    def thirds(self, packed: str) -> list[str]:
        """Part the queries, keys and values that lie side by side."""
        ends = self.width * np.arange(4)[:, None]
        return [self.add("Slice", packed, *ends[at : at + 2], np.array([2])) for at in range(3)]

    def heads(self, x: str) -> str:
        return self.add("Reshape", x, np.array([1, -1, self.width // HEAD, HEAD]))

    def attention(self, *parts: str) -> str:
        """Add attention of queries, keys and values, which are given in that order."""
        add, orders = self.add, [(0, 2, 1, 3), (0, 2, 3, 1), (0, 2, 1, 3)]
        queries, keys, values = (
            add("Transpose", self.heads(part), perm=order)
            for part, order in zip(parts, orders, strict=True)
        )
        logits = add("MatMul", add("Mul", queries, np.array(HEAD**-0.5)), keys)
        mixed = add("Transpose", add("MatMul", add("Softmax", logits), values), perm=(0, 2, 1, 3))
        return add("Reshape", mixed, np.array([1, -1, self.width]))

    def gelu(self, x: str) -> str:
        add = self.add
        gate = add("Add", add("Erf", add("Div", x, np.array(np.sqrt(2)))), np.array(1.0))
        return add("Mul", add("Mul", x, gate), np.array(0.5))

    def _pair(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]


class FusedLayers(Layers):
    """The layers in ONNX Runtime's own operators, which pass over memory fewer times."""

    def attention(self, *parts: str) -> str:
        return self.add("MultiHeadAttention", *parts, num_heads=self.width // HEAD, domain=_RUNTIME)

    def gelu(self, x: str) -> str:
        return self.add("Gelu", x, domain=_RUNTIME)

    def tanh_gelu(self, x: str) -> str:
        return self.add("FastGelu", x, domain=_RUNTIME)


class QuantisedLayers(FusedLayers):
    """The layers with 8-bit products. Each output has a scale, and so has each image's input."""

    def linear(self, x: str, matrix: Array, bias: Array) -> str:
        scales = np.abs(matrix).max(axis=1).clip(min=1e-12) / 127
        whole = np.rint(matrix.T / scales).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", x, whole, scales, "", bias, domain=_RUNTIME)


LAYERS_BY_BITS = {8: QuantisedLayers, 32: FusedLayers}
