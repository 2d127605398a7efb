"""`SubjectFinder.apply` as ONNX nodes, so that an exported model repairs its own input.

It gets a squeezed image, so it cannot give the subject its true proportions as the app does.
"""

import numpy as np

from bovw_studio.arrays import Array
from bovw_studio.datasets.retouches import HIDDEN_GREY, SUBJECT_MARGIN
from bovw_studio.features.dinov2.graph import Transformer
from bovw_studio.features.dinov2.shapes import CELLS, INPUT, SIDE
from bovw_studio.features.networks.graph import Graph
from bovw_studio.features.subjects import MIN_PATCHES, MIN_PIECE, OUTLINE, SHARPNESS, SubjectFinder

ZOOM = 2
INPUT_SIDE = ZOOM * SIDE
"""More than the network takes, since a small subject is enlarged."""

_PATCHES = CELLS**2
_AT_EDGE = np.pad(np.zeros((CELLS - 2, CELLS - 2), bool), 1, constant_values=True)
_ZERO, _ONE = np.array(0.0), np.array(1.0)


def subject_alone(network: Transformer, finder: SubjectFinder) -> str:
    """Add nodes that lead from the graph's input to the image that the network is to classify."""
    add = network.add
    tokens = add("LpNormalization", network.patch_tokens(network.tokens(_shrunk(add, INPUT))))
    cosines = add("MatMul", tokens, add("Transpose", tokens, perm=[0, 2, 1]))
    weights = add("Softmax", add("Mul", cosines, np.array(SHARPNESS)))
    attention = add("Mul", network.class_attention(), np.array(float(_PATCHES)))
    salience = add("ReduceSum", add("Mul", weights, attention), np.array([2]), keepdims=0)
    words = add("ArgMax", add("MatMul", tokens, finder.vocabulary.centres.T), axis=2, keepdims=0)
    is_salient = add("Greater", add("Add", salience, add("Gather", finder.bonuses, words)), _ONE)
    patches = tidied(add, add("Where", is_salient, _ONE, _ZERO))
    return _shrunk(add, enlarged(add, INPUT, patches))


def tidied(add: Graph, patches: str) -> str:
    """Add the nodes of `subjects.tidied`. Masks are zeros and ones, shaped (1, CELLS²)."""
    backdrop = _pieces(add, add("Sub", _ONE, patches), reach=1)
    outside = add("Min", add("MatMul", _AT_EDGE.reshape(1, -1).astype(float), backdrop), _ONE)
    pieces = _pieces(add, add("Sub", _ONE, outside), reach=1.5)
    sizes = add("ReduceSum", pieces, np.array([0]))
    largest = add("ReduceMax", sizes)
    is_large = add("GreaterOrEqual", sizes, add("Mul", largest, np.array(MIN_PIECE)))
    has_none = add("Less", largest, np.array(float(MIN_PATCHES)))
    return add("Where", add("Or", is_large, has_none), _ONE, _ZERO)


def enlarged(add: Graph, image: str, patches: str) -> str:
    """Add the nodes of `KeepSubject.apply`, for an image of INPUT_SIDE."""
    grid = add("Reshape", patches, np.array([1, 1, CELLS, CELLS]))
    smooth = add("Resize", grid, "", "", np.array([1, 1, INPUT_SIDE, INPUT_SIDE]), mode="linear")
    mask = add("Where", add("Greater", smooth, np.array(OUTLINE)), _ONE, _ZERO)

    # Sampling gives zero beyond the image, so grey is zero for that while.
    grey = np.array(HIDDEN_GREY / 255)
    alone = add("Mul", add("Sub", image, grey), mask)
    return add("Add", add("GridSample", alone, _square_round(add, mask), mode="bicubic"), grey)


def _pieces(add: Graph, mask: str, reach: float) -> str:
    """(CELLS², CELLS²): 1 where steps of at most `reach` within the mask join two patches.

    Each squaring doubles the length of the paths, so it needs no loop in the graph.
    """
    places = np.argwhere(np.ones((CELLS, CELLS)))
    near = np.linalg.norm(places[:, None] - places, axis=2) <= reach
    joined = add("Mul", add("MatMul", add("Transpose", mask), mask), near.astype(float))
    for _ in range((_PATCHES - 1).bit_length()):
        joined = add("Min", add("MatMul", joined, joined), _ONE)
    return joined


def _square_round(add: Graph, mask: str) -> str:
    """Where each pixel of a square round the mask lies in the image: x and y, from -1 to 1."""
    line: Array = (2 * np.arange(INPUT_SIDE) + 1) / INPUT_SIDE - 1
    square = np.stack(np.meshgrid(line, line), axis=-1)[None]
    spans = (add("ReduceMax", mask, axes=[0, 1, axis], keepdims=0) for axis in (2, 3))
    inside = add("Concat", *(add("Unsqueeze", span, np.array([0])) for span in spans), axis=0)
    first, last = (
        add("Gather", line, add("ArgMax", inside, axis=1, keepdims=0, select_last_index=end))
        for end in (0, 1)
    )
    longer = add("Add", add("ReduceMax", add("Sub", last, first)), np.array(2 / INPUT_SIDE))
    share, pixels = SUBJECT_MARGIN
    half = add("Add", add("Mul", longer, np.array(0.5 + share)), np.array(2 * pixels / INPUT_SIDE))
    return add("Add", add("Mul", square, half), add("Mean", first, last))


def _shrunk(add: Graph, image: str) -> str:
    return add("AveragePool", image, kernel_shape=(ZOOM, ZOOM), strides=(ZOOM, ZOOM))
