"""SigLIP's two towers as nodes of an ONNX graph. Each ends in one vector, shaped (1, 1, width)."""

import numpy as np

from bovw_studio.features.networks.graph import FusedLayers

_LAYERS = 12


def image_tower(layers: FusedLayers, image: str) -> str:
    """Embed an RGB image in [−1, 1]. A learned query pools its patches by attention."""
    add, weights = layers.add, layers.weights
    x = _encoded(layers, layers.patches(image, "embeddings.patch_embedding"))
    x = layers.norm(x, "post_layernorm")
    matrices, biases = (
        np.split(weights[f"head.attention.in_proj_{name}"], 3) for name in ("weight", "bias")
    )
    query = add("Identity", weights["head.probe"] @ matrices[0].T + biases[0])
    keys, values = (layers.linear(x, matrices[at], biases[at]) for at in (1, 2))
    pooled = layers.dense(layers.attention(query, keys, values), "head.attention.out_proj")
    return add("Add", pooled, _perceptron(layers, layers.norm(pooled, "head.layernorm"), "head."))


def text_tower(layers: FusedLayers, ids: str) -> str:
    """Embed a text's padded ids, which come as floats. The last position is the one to read."""
    add, table = layers.add, layers.weights["embeddings.token_embedding.weight"]
    x = _encoded(layers, add("Gather", table, add("Cast", ids, to=7)))  # ONNX's code for int64.
    last = add("Gather", x, np.array([-1]), axis=1)
    return layers.dense(layers.norm(last, "final_layer_norm"), "head")


def _encoded(layers: FusedLayers, tokens: str) -> str:
    add = layers.add
    x = add("Add", tokens, layers.weights["embeddings.position_embedding.weight"])
    for layer in range(_LAYERS):
        at = f"encoder.layers.{layer}."
        parts = [f"{at}self_attn.{part}_proj" for part in "qkv"]
        packed = layers.dense(layers.norm(x, at + "layer_norm1"), *parts)
        attended = layers.attention(*layers.thirds(packed))
        x = add("Add", x, layers.dense(attended, at + "self_attn.out_proj"))
        x = add("Add", x, _perceptron(layers, layers.norm(x, at + "layer_norm2"), at))
    return x


def _perceptron(layers: FusedLayers, x: str, at: str) -> str:
    return layers.dense(layers.tanh_gelu(layers.dense(x, at + "mlp.fc1")), at + "mlp.fc2")
