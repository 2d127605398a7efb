"""A dataset of tinted images, and small ONNX classifiers of it in every shape that exporters give."""

import os

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tests.small_projects import save_image

TINTS = ("blue", "green", "red")
SIDE = 16
MEANS = {"unit": 0.5, "bytes": 128, "signed": 0, "imagenet": 0.2, "caffe": 13}
SPREADS = {"unit": 1 / 255, "bytes": 1, "signed": 2 / 255, "imagenet": 1 / 57, "caffe": 1}


def tinted(name, random, shape=(48, 64)):
    """Grey noise with a patch of one colour. Each tint also has a brightness of its own."""
    at = TINTS.index(name)
    image = random.normal(80 + 48 * at, 12, (*shape, 1)).repeat(3, axis=2)
    top, left = random.integers(4, 20), random.integers(12, 28)
    image[top : top + 24, left : left + 24, 2 - at] += 70
    return image.clip(0, 255).astype(np.uint8)


def write_tints(root, count=24, names=TINTS):
    random = np.random.default_rng(0)
    for name in names:
        for number in range(count):
            save_image(tinted(name, random), root / name / f"{name}-{number}.png")
    return root


def save_graph(path, nodes, inputs, outputs, constants=(), metadata=None, domains=(), **options):
    """`inputs` and `outputs` are (name, type, shape)."""
    graph = helper.make_graph(
        nodes,
        "test",
        *([helper.make_tensor_value_info(*each) for each in side] for side in (inputs, outputs)),
        [numpy_helper.from_array(value, name) for name, value in dict(constants).items()],
    )
    opsets = [helper.make_opsetid("", 17), *(helper.make_opsetid(each, 1) for each in domains)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path, **options)
    return path


def brightness_model(
    path,
    shape=(None, 3, SIDE, SIDE),
    scale="unit",
    ending=None,
    kind=TensorProto.FLOAT,
    classes=(0, 1, 2),
    **options,
):
    """It names an image by its mean alone, and so is right under one scale only."""
    levels = MEANS[scale] + SPREADS[scale] * (np.array([84, 132, 180])[list(classes)] - 128)
    weight = 2 / (20 * SPREADS[scale]) ** 2
    batch = [0, -1] if len(shape) != 3 or shape[0] != 3 else [1, -1]
    nodes = [
        helper.make_node("Cast", ["x"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Reshape", ["floats", "batch"], ["flat"]),
        helper.make_node("ReduceMean", ["flat"], ["mean"], axes=[1]),
        helper.make_node("Gemm", ["mean", "w", "b"], ["logits"]),
        helper.make_node(ending or "Identity", ["logits"], ["y"]),
    ]
    w, b = weight * levels[None], -weight * levels**2 / 2
    if ending == "Sigmoid":
        w, b = np.diff(w), np.diff(b)
    constants = {"batch": np.array(batch), "w": np.float32(w), "b": np.float32(b)}
    output = ("y", TensorProto.FLOAT, (None, len(b)))
    return save_graph(path, nodes, [("x", kind, shape)], [output], constants, **options)


def colour_model(path, *, channels="rgb", layout="NCHW", pools=True, extra=0, **options):
    """It finds the patch of colour. With `pools` it ends in average pooling and a linear layer."""
    contrast = np.eye(3)[:: -1 if channels == "rgb" else 1] - 1 / 3
    order = [0, 1, 2, 3] if layout == "NCHW" else [0, 3, 1, 2]
    nodes = [
        helper.make_node("Transpose", ["x"], ["planes"], perm=order),
        helper.make_node("Conv", ["planes", "filters"], ["edges"]),
        helper.make_node("Relu", ["edges"], ["maps"]),
    ]
    if layout == "NHWC":
        nodes.append(helper.make_node("Transpose", ["maps"], ["last"], perm=[0, 2, 3, 1]))
        nodes.append(helper.make_node("ReduceMean", ["last"], ["pooled"], axes=[1, 2]))
    else:
        nodes.append(helper.make_node("GlobalAveragePool", ["maps"], ["pooled"]))
    nodes += [
        helper.make_node("Flatten", ["pooled"], ["vector"]),
        helper.make_node("Identity" if pools else "Abs", ["vector"], ["features"]),
        helper.make_node("MatMul", ["features", "w"], ["product"]),
        helper.make_node("Add", ["product", "b"], ["y"]),
    ]
    constants = {
        "filters": np.float32(contrast[..., None, None]),
        "w": np.float32(100 * np.eye(3, 3 + extra)),
        "b": np.zeros(3 + extra, np.float32),
    }
    shape = (None, 3, 32, 32) if layout == "NCHW" else (None, 32, 32, 3)
    sides = [("x", TensorProto.FLOAT, shape)], [("y", TensorProto.FLOAT, (None, 3 + extra))]
    return save_graph(path, nodes, *sides, constants, **options)


def by_colour(images):
    """The same, as a function."""
    means = np.array([image.mean(axis=(0, 1)) for image in images])
    return (means - means.mean(axis=1, keepdims=True))[:, ::-1] / 2


def crash(*_):
    """In place of a model, in the process that runs it."""
    os._exit(139)


def pooling_model(path, weights, bias):
    nodes = [
        helper.make_node("ReduceMean", ["x"], ["colour"], axes=[2, 3], keepdims=0),
        helper.make_node("Gemm", ["colour", "w", "b"], ["y"]),
    ]
    ends = (
        [("x", TensorProto.FLOAT, (None, 3, 8, 8))],
        [("y", TensorProto.FLOAT, (None, len(bias)))],
    )
    return save_graph(path, nodes, *ends, {"w": np.float32(weights), "b": np.float32(bias)})
