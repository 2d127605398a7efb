"""DINOv2 as nodes of an ONNX graph."""

import cv2
import numpy as np

from bovw_studio.arrays import Array
from bovw_studio.features.dinov2.shapes import CELLS, INPUT, WIDTH
from bovw_studio.features.networks.graph import HEAD, Layers

_LAYERS = 12
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class Transformer:
    """Adds the network to a graph, at the precision of the layers that it is given."""

    def __init__(self, layers: Layers) -> None:
        self.add, self.layers = layers.add, layers
        self._last_parts: list[str] = []

    def tokens(self, image: str = INPUT) -> str:
        """The class token and then the patch tokens, shaped (1, 1 + CELLS², WIDTH)."""
        add, layers, x = self.add, self.layers, self._embedded(image)
        for layer in range(_LAYERS):
            at = f"encoder.layer.{layer}."
            parts = [f"{at}attention.attention.{part}" for part in ("query", "key", "value")]
            self._last_parts = layers.thirds(layers.dense(layers.norm(x, at + "norm1"), *parts))
            attended, scale = layers.attention(*self._last_parts), at + "layer_scale1.lambda1"
            x = add("Add", x, layers.dense(attended, at + "attention.output.dense", scale=scale))
            hidden = layers.gelu(layers.dense(layers.norm(x, at + "norm2"), at + "mlp.fc1"))
            scale = at + "layer_scale2.lambda1"
            x = add("Add", x, layers.dense(hidden, at + "mlp.fc2", scale=scale))
        return layers.norm(x, "layernorm")

    def patch_tokens(self, tokens: str) -> str:
        return self.add("Gather", tokens, np.arange(1, 1 + CELLS**2), axis=1)

    def class_attention(self) -> str:
        """Add each patch's share of the class token's attention. Call `tokens` first.

        It is the last layer's, as a mean over the heads, and shaped (1, CELLS²).
        """
        add, (queries, keys) = self.add, map(self.layers.heads, self._last_parts[:2])
        products = add(
            "Mul", add("Gather", queries, np.array([0]), axis=1), self.patch_tokens(keys)
        )
        logits = add("ReduceSum", products, np.array([3]), keepdims=0)
        shares = add("Softmax", add("Mul", logits, np.array(HEAD**-0.5)), axis=1)
        return add("ReduceMean", shares, axes=[2], keepdims=0)

    def _embedded(self, image: str) -> str:
        add, weights = self.add, self.layers.weights
        image = add("Div", add("Sub", image, _MEAN[:, None, None]), _DEVIATION[:, None, None])
        patches = self.layers.patches(image, "embeddings.patch_embeddings.projection")
        tokens = add("Concat", weights["embeddings.cls_token"], patches, axis=1)
        return add("Add", tokens, _positions(weights["embeddings.position_embeddings"][0]))


def _positions(learned: Array) -> Array:
    """The position embeddings, which were learned on a finer grid, resized to ours."""
    side = round(np.sqrt(len(learned) - 1))
    planes = np.ascontiguousarray(learned[1:].T).reshape(WIDTH, side, side)
    resized = [cv2.resize(each, (CELLS, CELLS), interpolation=cv2.INTER_CUBIC) for each in planes]
    return np.vstack([learned[:1], np.reshape(resized, (WIDTH, -1)).T])
