"""Running the network: one image at a time, so that no image's tokens depend on another's."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from bovw_studio.arrays import Array, Bytes, Floats, Image
from bovw_studio.datasets.decoding import resized
from bovw_studio.errors import ClusterError
from bovw_studio.features.dinov2.shapes import CELLS, INPUT, SIDE, WIDTH
from bovw_studio.features.dinov2.weights import load_weights, read_weights, weights_folder
from bovw_studio.storage.cache import Cache
from bovw_studio.storage.keys import content_key

Bits = Literal[8, 32]
Tokens = np.ndarray[Any, np.dtype[np.int8]]
"""(1 + CELLS², WIDTH), the class token first. Only a token's direction counts, and bytes hold that."""

_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_LOADING = threading.Lock()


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
    with _LOADING:
        session = _session(weights_folder(), bits)
    batch = square.transpose(2, 0, 1)[None] / np.float32(255)
    (tokens,), (attention,) = session.run(None, {INPUT: batch})
    return tokens, attention


def network_output(square: Image, bits: Bits) -> NetworkOutput:
    """Run the network on a square image, and round the direction of each token to bytes."""
    tokens, attention = run_network(square, bits)
    directions = np.rint(127 * tokens / np.abs(tokens).max(axis=1, keepdims=True))
    return NetworkOutput(directions.astype(np.int8), attention * len(attention))


def unit(vectors: Array) -> Floats:
    """Scale vectors to unit length along the last axis, as float32."""
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def embedding_of(tokens: Tokens) -> Array:
    """Join the class token and the mean patch token, each of unit length, as float16."""
    directions = unit(tokens)
    return np.append(directions[0], unit(directions[1:].mean(axis=0))).astype(np.float16)


def best_bits() -> Bits:
    """Choose 8 bits, unless the user wants 32, a GPU works, or this processor's sums saturate."""
    wants_32 = os.environ.get("BOVW_NETWORK_BITS") == "32"
    return 32 if wants_32 or _gpus() or not adds_bytes_exactly() else 8


@cache
def adds_bytes_exactly() -> bool:
    """Test for overflow: without VNNI, x86 adds pairs of 8-bit products in only 16 bits."""
    (found,) = _start(_probe_graph).run(None, {INPUT: np.ones((1, 3, SIDE, SIDE), np.float32)})
    return bool(np.allclose(found, SIDE, rtol=1e-3))


@cache
def _session(folder: Path, bits: Bits) -> Any:
    read_weights(folder)
    if bits == 8 and not adds_bytes_exactly():
        raise ClusterError(
            "A worker's processor cannot run the network in 8 bits. Set BOVW_NETWORK_BITS=32 where "
            "you start the study."
        )
    return _start(_tokens_and_attention, bits, gpus=_gpus() if bits == 32 else ())


def _probe_graph() -> bytes:
    from bovw_studio.features.dinov2.graph import Graph, QuantisedTransformer

    graph = Graph()
    sums = QuantisedTransformer(graph, {}).linear(INPUT, np.ones((16, SIDE)), np.zeros(16))
    return graph.model({sums: (1, 3, SIDE, 16)}).SerializeToString()


def _tokens_and_attention(bits: Bits) -> bytes:
    from bovw_studio.features.dinov2.graph import FusedTransformer, Graph, QuantisedTransformer

    graph, kind = Graph(), QuantisedTransformer if bits == 8 else FusedTransformer
    network = kind(graph, load_weights(weights_folder()))
    outputs = {network.tokens(): (1, 1 + CELLS**2, WIDTH), network.class_attention(): (1, CELLS**2)}
    return graph.model(outputs).SerializeToString()


def _start(assemble: Callable[..., bytes], *arguments: object, gpus: Sequence[str] = ()) -> Any:
    """A session of a graph, which is kept beside the weights: importing onnx stalls the window."""
    import onnxruntime

    key = content_key(assemble.__name__, arguments)
    graph = Cache(weights_folder()).fetch(
        key, Bytes, lambda: np.frombuffer(assemble(*arguments), np.uint8)
    )
    # ORT_DISABLE_TELEMETRY comes too late where the user's program imported ONNX Runtime first.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Our own threads fill the cores, each with an image.
    return onnxruntime.InferenceSession(graph.tobytes(), options, [*gpus, "CPUExecutionProvider"])


def _gpus() -> list[str]:
    import onnxruntime

    return [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
