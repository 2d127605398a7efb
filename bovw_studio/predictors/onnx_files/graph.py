"""Reading a graph without running it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import external_data_helper, helper, numpy_helper

from bovw_studio.arrays import Array
from bovw_studio.errors import ModelError
from bovw_studio.predictors.onnx_files.signature import OnnxFile
from bovw_studio.storage.real_paths import real_path

_LINEAR = ("Gemm", "MatMul", "Conv")
_POOLS = ("GlobalAveragePool", "AveragePool", "ReduceMean")
_RESHAPES = ("Identity", "Dropout", "Flatten", "Reshape", "Squeeze", "Unsqueeze", "Cast")
_AFTER_LINEAR = (*_RESHAPES, "Softmax", "LogSoftmax", "Sigmoid")


@dataclass(frozen=True, eq=False)
class Head:
    """Average pooling and one linear layer, at the end of a graph."""

    features: str
    pooled: str
    weights: Array
    """(channels, outputs)"""


def read_graph(path: Path) -> tuple[onnx.ModelProto, OnnxFile]:
    """Parse an ONNX file without its external weights, and take the digest of all its files."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
        if not model.graph.node:
            raise DecodeError
        return model, OnnxFile.of(path, tuple(_external_files(model, path)))
    except OSError as error:
        raise ModelError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except DecodeError as error:
        raise ModelError(f"{path.name} is damaged, or is no ONNX file. Export it again.") from error


def _external_files(model: onnx.ModelProto, path: Path) -> Iterator[str]:
    """ONNX Runtime itself refuses the same places, for tensors that lie deeper in the graph."""
    external = filter(external_data_helper.uses_external_data, model.graph.initializer)
    for name in sorted({external_data_helper.ExternalDataInfo(t).location for t in external}):
        file = path.parent / name
        if not real_path(file).is_relative_to(real_path(path.parent)):
            raise ModelError(f"{path.name} names weights outside its own folder: {name}.")
        if not file.is_file():
            raise ModelError(f"{path.name} keeps its weights in {name}. Put that file beside it.")
        yield name


def labels_in(model: onnx.ModelProto) -> tuple[str, ...]:
    """Return the labels that a scikit-learn classifier keeps in an attribute of its node."""
    for node in reversed(model.graph.node):
        for attribute in node.attribute:
            if attribute.name.startswith("classlabels_"):
                values = helper.get_attribute_value(attribute)
                return tuple(v.decode() if isinstance(v, bytes) else str(v) for v in values)
    return ()


def find_head(model: onnx.ModelProto, output: str, folder: Path) -> Head | None:
    """Trace an output back to a linear layer after average pooling, if the graph ends in those."""
    makers = {name: node for node in model.graph.node for name in node.output}
    constants = {tensor.name: tensor for tensor in model.graph.initializer}

    def maker(name: str, skipping: tuple[str, ...]) -> onnx.NodeProto | None:
        node = makers.get(name)
        while node and (node.op_type in skipping or _adds_bias(node, constants)):
            node = makers.get(next(each for each in node.input if each not in constants))
        return node

    linear = maker(output, _AFTER_LINEAR)
    if not linear or linear.op_type not in _LINEAR:
        return None
    pool = maker(linear.input[0], _RESHAPES)
    if not pool or pool.op_type not in _POOLS or linear.input[1] not in constants:
        return None
    weights = numpy_helper.to_array(constants[linear.input[1]], str(folder))
    options = {each.name: helper.get_attribute_value(each) for each in linear.attribute}
    weights = weights.reshape(len(weights), -1) * options.get("alpha", 1)
    is_transposed = linear.op_type == "Conv" or options.get("transB")
    return Head(pool.input[0], pool.output[0], weights.T if is_transposed else weights)


def ends_linearly(model: onnx.ModelProto, output: str) -> bool:
    """Say whether an output comes straight from a linear layer, with no softmax or sigmoid after it."""
    makers = {name: node for node in model.graph.node for name in node.output}
    constants, node = (
        {tensor.name: tensor for tensor in model.graph.initializer},
        makers.get(output),
    )
    while node and (node.op_type in (*_RESHAPES, *_POOLS) or _adds_bias(node, constants)):
        node = makers.get(next(each for each in node.input if each not in constants))
    return bool(node and node.op_type in _LINEAR)


def _adds_bias(node: onnx.NodeProto, constants: dict[str, onnx.TensorProto]) -> bool:
    return node.op_type == "Add" and sum(name in constants for name in node.input) == 1
