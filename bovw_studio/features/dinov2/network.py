"""Running the network: one image at a time, so that no image's tokens depend on another's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bovw_studio.arrays import Array, Floats, Image
from bovw_studio.datasets.decoding import resized
from bovw_studio.features.dinov2.shapes import CELLS, INPUT, SIDE, WIDTH
from bovw_studio.features.networks.runtime import Bits, run, unit
from bovw_studio.features.networks.weights import DINOV2

Tokens = np.ndarray[Any, np.dtype[np.int8]]
"""(1 + CELLS², WIDTH), the class token first. Only a token's direction counts, and bytes hold that."""


def squeezed(image: Image) -> Image:
    """Resize the whole image to the network's square. A crop would cut off frames and marks."""
    return resized(image, SIDE, SIDE)


@dataclass(frozen=True, eq=False)
class NetworkOutput:
    """What is kept of the network's pass over one image."""

    tokens: Tokens
    attention: Floats
    """The class token's attention on each patch. An even spread is 1."""


def run_network(square: Image, bits: Bits) -> tuple[Floats, Floats]:
    """Return the raw tokens and attention of a square. Raises WeightsError without weights."""
    batch = square.transpose(2, 0, 1)[None] / np.float32(255)
    (tokens,), (attention,) = run(DINOV2, _tokens_and_attention, bits, batch)
    return tokens, attention


def network_output(square: Image, bits: Bits) -> NetworkOutput:
    """Run the network on a square image, and round the direction of each token to bytes."""
    tokens, attention = run_network(square, bits)
    directions = np.rint(127 * tokens / np.abs(tokens).max(axis=1, keepdims=True))
    return NetworkOutput(directions.astype(np.int8), attention * len(attention))


def embedding_of(tokens: Tokens) -> Array:
    """Join the class token and the mean patch token, each of unit length, as float16."""
    directions = unit(tokens)
    return np.append(directions[0], unit(directions[1:].mean(axis=0))).astype(np.float16)


def _tokens_and_attention(bits: Bits) -> bytes:
    from bovw_studio.features.dinov2.graph import Transformer
    from bovw_studio.features.networks.graph import LAYERS_BY_BITS, Graph

    network = Transformer(LAYERS_BY_BITS[bits](Graph(), DINOV2.load(), WIDTH))
    outputs = {network.tokens(): (1, 1 + CELLS**2, WIDTH), network.class_attention(): (1, CELLS**2)}
    return network.add.model({INPUT: (1, 3, SIDE, SIDE)}, outputs).SerializeToString()
