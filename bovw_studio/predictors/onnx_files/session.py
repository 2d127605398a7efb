"""An ONNX classifier in ONNX Runtime. All of this runs in the model's own process."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import onnx
import onnxruntime
from onnxruntime import InferenceSession

from bovw_studio.arrays import Array, Doubles, Image
from bovw_studio.errors import ModelError
from bovw_studio.predictors.onnx_files.graph import (
    Head,
    ends_linearly,
    find_head,
    labels_in,
    read_graph,
)
from bovw_studio.predictors.onnx_files.input_spec import InputSpec
from bovw_studio.predictors.onnx_files.signature import NAMES_SCORES, OnnxFile, Output, Signature
from bovw_studio.wording import listed
from bovw_studio.work.workers import in_chunks

_PIXEL_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_SCORE_TYPES = (*_PIXEL_TYPES, "seq(map")
_ONLY_CLASSIFIERS = "Only an image classifier can be added."


class Session:
    """A loaded ONNX file, with the input that takes pixels and the output that gives scores."""

    def __init__(self, path: Path, expected: OnnxFile | None = None) -> None:
        """A file that is not the `expected` one is refused before any of it runs."""
        self._path = path
        if expected and expected.state() == "changed":
            raise ModelError(
                f"{path} has changed since it was added, so the project's results are of another "
                "model. Put the earlier file back, or add this one again."
            )
        graph, found = read_graph(path)
        self._runtime = _start(path, str(path))
        metadata = {each.key: each.value for each in graph.metadata_props}
        self._input = _image_input(path.name, self._runtime.get_inputs())
        names = _score_outputs(path.name, self._runtime.get_outputs())
        outputs = tuple(Output(n, "logit" in n.lower() or ends_linearly(graph, n)) for n in names)
        self._tapped = cache(self._tap)
        shape = tuple(n if isinstance(n, int) and n > 0 else None for n in self._input.shape)
        takes_bytes = self._input.type == "tensor(uint8)"
        self.signature = Signature(found, shape, takes_bytes, metadata, outputs, labels_in(graph))

    def outputs(self, spec: InputSpec, images: Sequence[Image]) -> Doubles:
        """Return (images, outputs). A free batch holds one image, which no other can then sway."""
        batches = in_chunks(images, spec.batch)
        with ThreadPoolExecutor(joblib.cpu_count()) as threads:
            return np.concatenate(list(threads.map(partial(self._outputs, spec), batches)))

    def activation_maps(self, spec: InputSpec, image: Image) -> Array | None:
        """Return class activation maps (Zhou et al., 2016), shaped (outputs, rows, columns).

        There are none unless the graph ends in the mean over a map of features, and a linear layer.
        """
        if not (tapped := self._tapped(self._output_for(spec))):
            return None
        head, runtime = tapped
        features, pooled = self._run(runtime, [head.features, head.pooled], spec, [image])
        if features.ndim != 4 or pooled[0].size != len(head.weights):
            return None
        own, pooled = features[0].astype(np.float32), pooled[0].ravel()
        for maps in (own, own.transpose(2, 0, 1)):
            tolerance = 0.01 * np.abs(pooled).max()
            if len(maps) == len(pooled) and np.allclose(maps.mean((1, 2)), pooled, atol=tolerance):
                shares = np.tensordot(head.weights.astype(np.float32), maps, (0, 0)) / maps[0].size
                return shares if shares[0].size > 1 else None
        return None

    def _output_for(self, spec: InputSpec) -> str:
        return spec.output or self.signature.outputs[0].name

    def _tap(self, output: str) -> tuple[Head, InferenceSession] | None:
        """Start a second session, which also outputs the features before the pooling."""
        graph, _ = read_graph(self._path)
        if not (head := find_head(graph, output, self._path.parent)):
            return None
        given = {each.name for each in graph.graph.output}
        graph.graph.output.extend(
            onnx.ValueInfoProto(name=name) for name in {head.features, head.pooled} - given
        )
        return head, _start(self._path, graph.SerializeToString())

    def _outputs(self, spec: InputSpec, images: Sequence[Image]) -> Doubles:
        (found,) = self._run(self._runtime, [self._output_for(spec)], spec, images)
        if isinstance(found, list):  # scikit-learn gives a dictionary for each image.
            # ONNX Runtime sorts its keys, so go by the order of the labels.
            keys = sorted(found[0], key=lambda key: self.signature.labels.index(str(key)))
            found = np.array([[row[key] for key in keys] for row in found])
        if np.squeeze(found).ndim > 1 + (spec.batch > 1) or found.size % spec.batch:
            raise _not_a_classifier(self._path.name, found.shape)
        return found.reshape(spec.batch, -1)[: len(images)].astype(np.float64)

    def _run(
        self, runtime: InferenceSession, names: list[str], spec: InputSpec, images: Sequence[Image]
    ) -> list[Any]:
        tensor = spec.tensor(images).astype(_PIXEL_TYPES[self._input.type])
        with _as_model_error(f"{self._path.name} failed on an input shaped {tensor.shape}"):
            return runtime.run(names, {self._input.name: tensor})


def session_of(file: OnnxFile) -> Session:
    """Return a cached session, which is loaded again whenever one of its files changes."""
    stats = [part.stat() for part in file.parts if part.is_file()]
    return _remembered(file, tuple((each.st_mtime_ns, each.st_size) for each in stats))


@lru_cache(2)
def _remembered(file: OnnxFile, _stamps: object) -> Session:
    return Session(file.path, file)


def _start(path: Path, model: str | bytes) -> InferenceSession:
    onnxruntime.disable_telemetry_events()  # Some Windows builds ignore ORT_DISABLE_TELEMETRY.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Our own threads fill the cores, each with an image.
    options.log_severity_level = 4
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(path.parent)
    )
    with _as_model_error(f"{path.name} cannot be loaded"):
        return InferenceSession(model, options, ["CPUExecutionProvider"])


@contextmanager
def _as_model_error(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no other base.
        said = str(error).split(" : ", 3)[-1].strip()
        unknown = re.search(
            r"(\S+?)\(-?\d+\) is not a registered function|No Op registered for (\S+)", said
        )
        if unknown:
            said = (
                f"it uses the operator {(unknown[1] or unknown[2]).lstrip(':')}, which ONNX Runtime "
                "does not know. Export it with standard operators only"
            )
        elif re.search("failed to allocate|bad_alloc|bad allocation", said, re.IGNORECASE):
            said = "it needs more memory than this computer has"
        raise ModelError(f"{what}: {said.rstrip('.')}.") from error


def _image_input(file: str, inputs: Sequence[Any]) -> Any:
    names = listed([each.name for each in inputs]) or "nothing"
    if inputs and all(each.type not in _PIXEL_TYPES for each in inputs):
        is_text = all(len(each.shape) <= 2 for each in inputs)
        what = "seems to be a text model" if is_text else f"takes {inputs[0].type}"
        raise ModelError(
            f"{file} {what}: its input ({names}) is not pixels as floats or bytes. "
            + _ONLY_CLASSIFIERS
        )
    if len(inputs) != 1:
        raise ModelError(f"{file} takes {names}. Export it with an image as its one input.")
    return inputs[0]


def _score_outputs(file: str, outputs: Sequence[Any]) -> list[str]:
    """The likeliest first. Beside scores, a graph may give its label, or the features behind them."""
    if boxes := [each.name for each in outputs if "box" in each.name.lower()]:
        raise ModelError(f"{file} seems to be a detector: it gives {boxes[0]}. {_ONLY_CLASSIFIERS}")
    numeric = [each for each in outputs if each.type.startswith(_SCORE_TYPES)]
    if not numeric:
        raise ModelError(f"{file} gives no scores. Export it with its logits or probabilities.")

    def widths(output: Any) -> list[int]:
        return [n for n in output.shape[1:] if isinstance(n, int) and n > 1]

    flat = [each for each in numeric if len(widths(each)) <= 1]
    if not flat:
        raise _not_a_classifier(file, numeric[0].shape)
    return [
        e.name for e in sorted(flat, key=lambda e: (not NAMES_SCORES.search(e.name), widths(e)))
    ]


def _not_a_classifier(file: str, shape: Sequence[object]) -> ModelError:
    return ModelError(
        f"{file} seems to be a detector or a segmenter: its output is shaped {tuple(shape)}, and "
        f"is not one score for each label. {_ONLY_CLASSIFIERS}"
    )
