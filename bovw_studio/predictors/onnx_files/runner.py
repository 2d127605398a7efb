"""Asking the model's process for a result. A crash there is an error here, and no more."""

import atexit
import threading
from collections.abc import Callable, Sequence
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

from bovw_studio.arrays import Array, Doubles, Image
from bovw_studio.errors import ModelError, WorkerError
from bovw_studio.predictors.onnx_files.input_spec import InputSpec
from bovw_studio.predictors.onnx_files.signature import OnnxFile, Signature
from bovw_studio.work.processes import WorkerPool
from bovw_studio.work.progress import Progress

_PROCESS = WorkerPool()
_ONE_AT_A_TIME = threading.Lock()
"""So that one process serves all threads, and a large model is in memory once."""
atexit.register(_PROCESS.close)


def read_signature(path: Path, progress: Progress) -> Signature:
    """Load an ONNX file in the model's process, and return what it says about itself."""
    return _ask(path, partial(_signature, path), progress)


def outputs(
    file: OnnxFile, spec: InputSpec, images: Sequence[Image], progress: Progress | None = None
) -> Doubles:
    """Run the model on images of any size, and return its raw outputs as (images, outputs)."""
    question = methodcaller("outputs", spec, [spec.fitted(image) for image in images])
    return _ask(file.path, partial(_answer, file, question), progress)


def activation_maps(file: OnnxFile, spec: InputSpec, image: Image) -> Array | None:
    """Return class activation maps, (outputs, rows, columns), or None if the graph allows none."""
    question = methodcaller("activation_maps", spec, spec.fitted(image))
    return _ask(file.path, partial(_answer, file, question), None)


def _ask(path: Path, job: Callable[[Progress], Any], progress: Progress | None) -> Any:
    try:
        with _ONE_AT_A_TIME:
            # The process writes no files, so a cancel need not wait for it to tidy up.
            return _PROCESS.run(job, progress or Progress(), patience=0)
    except (WorkerError, MemoryError) as error:
        raise ModelError(
            f"{path.name} crashed the process that ran it, or used up the computer's memory. "
            "Your project is unharmed."
        ) from error


def _signature(path: Path, _: Progress) -> Signature:
    from bovw_studio.predictors.onnx_files.session import Session  # Only that process loads onnx.

    return Session(path).signature


def _answer(file: OnnxFile, question: Callable[[Any], Any], _: Progress) -> Any:
    from bovw_studio.predictors.onnx_files.session import session_of

    return question(session_of(file))
