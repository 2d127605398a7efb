"""Running a network's graph in ONNX Runtime, at the precision that suits this machine."""

import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from bovw_studio.arrays import Array, Bytes, Floats
from bovw_studio.errors import ClusterError
from bovw_studio.features.networks.weights import DINOV2, Weights
from bovw_studio.storage.cache import Cache
from bovw_studio.storage.keys import content_key

Bits = Literal[8, 32]
Assemble = Callable[[Bits], bytes]
"""Builds a graph of one input. It imports onnx only when called, since that stalls the window."""

_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_PROBE = (1, 16, 224)
_LOADING = threading.Lock()


def run(weights: Weights, assemble: Assemble, bits: Bits, batch: Array) -> list[Floats]:
    """Return a graph's outputs for one input. Raises WeightsError without the weights."""
    with _LOADING:
        session = _session(weights, weights.folder, assemble, bits)
    return session.run(None, {session.get_inputs()[0].name: batch})


def best_bits() -> Bits:
    """Choose 8 bits, unless the user wants 32, a GPU works, or this processor's sums saturate."""
    wants_32 = os.environ.get("BOVW_NETWORK_BITS") == "32"
    return 32 if wants_32 or _gpus() or not adds_bytes_exactly() else 8


@cache
def adds_bytes_exactly() -> bool:
    """Test for overflow: without VNNI, x86 adds pairs of 8-bit products in only 16 bits."""
    (found,) = _start(DINOV2.folder, _probe, 8).run(None, {"ones": np.ones(_PROBE, np.float32)})
    return bool(np.allclose(found, _PROBE[-1], rtol=1e-3))


def unit(vectors: Array) -> Floats:
    """Scale vectors to unit length along the last axis, as float32."""
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


@cache
def _session(weights: Weights, folder: Path, assemble: Assemble, bits: Bits) -> Any:
    weights.verify(folder)
    if bits == 8 and not adds_bytes_exactly():
        raise ClusterError(
            "A worker's processor cannot run the network in 8 bits. Set BOVW_NETWORK_BITS=32 where "
            "you start the study."
        )
    return _start(folder, assemble, bits)


def _probe(bits: Bits) -> bytes:
    from bovw_studio.features.networks.graph import LAYERS_BY_BITS, Graph

    graph = Graph()
    sums = LAYERS_BY_BITS[bits](graph, {}, 0).linear("ones", np.ones(_PROBE[1:]), np.zeros(16))
    return graph.model({"ones": _PROBE}, {sums: (1, 16, 16)}).SerializeToString()


def _start(folder: Path, assemble: Assemble, bits: Bits) -> Any:
    """Start a session of a graph, which is assembled once and then kept beside the weights."""
    import onnxruntime

    key = content_key(assemble.__name__, bits)
    graph = Cache(folder).fetch(key, Bytes, lambda: np.frombuffer(assemble(bits), np.uint8))
    # ORT_DISABLE_TELEMETRY comes too late where the user's program imported ONNX Runtime first.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Our own threads fill the cores, each with an image.
    providers = [*(_gpus() if bits == 32 else ()), "CPUExecutionProvider"]
    return onnxruntime.InferenceSession(graph.tobytes(), options, providers)


def _gpus() -> list[str]:
    import onnxruntime

    return [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
