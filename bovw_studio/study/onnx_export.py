"""The model `embedding` as one ONNX file, which needs nothing but a runtime."""

import json
from heapq import nsmallest
from itertools import compress
from pathlib import Path

import numpy as np

from bovw_studio.errors import SettingsError
from bovw_studio.features.dinov2.shapes import INPUT, SIDE, WIDTH
from bovw_studio.features.networks.weights import DINOV2
from bovw_studio.models.scorers import Linear
from bovw_studio.storage.files import replacing
from bovw_studio.study.study import Study
from bovw_studio.version import __version__

EXPORTABLE = "embedding"
OUTPUT = "probabilities"
TRAINED_ON = "trained_on"
"""In the metadata of a final fit: the digests of a few of the test images that trained it."""
_DIGESTS = 16


def check_exportable(study: Study, classifier: str) -> None:
    """Raise SettingsError, with the remedy, unless this model can be written as ONNX."""
    if classifier != EXPORTABLE or EXPORTABLE not in study.trained:
        remedy = "Choose it." if EXPORTABLE in study.trained else "Run a study with that preset."
        raise SettingsError(
            f"“{classifier}” cannot be exported. Only “{EXPORTABLE}” can, which preset learned "
            f"trains. {remedy}"
        )
    if study.design.treatment not in ((), (study.design.subject_finder,)):
        raise SettingsError(
            "This model cannot be exported. It was trained on repaired images, and needs the same "
            "repair of each new image. An ONNX file can make only that of backdrops. Classify here, "
            "or export a study without the other repairs."
        )


def export_model(study: Study, classifier: str, path: Path) -> int:
    """Write the network, the linear model and its calibration, in 32 bits and standard operators.

    The file takes one RGB image in [0, 1], shaped (1, 3, side, side), and gives the probabilities
    of the categories that its metadata lists under "labels". It is the final fit, if there is one.
    Returns that side.
    """
    from onnx import helper  # It loads slowly, and most studies need none of it.

    from bovw_studio.features.dinov2.graph import Transformer
    from bovw_studio.features.networks.graph import Graph, Layers
    from bovw_studio.features.subject_graph import INPUT_SIDE, subject_alone

    check_exportable(study, classifier)
    trained, calibration = study.trained[EXPORTABLE], study.results[EXPORTABLE].calibration
    scorer = (trained.final or trained.model).scorer(0)
    assert isinstance(scorer, Linear)

    add = Graph()
    network = Transformer(Layers(add, DINOV2.load(), WIDTH))
    finder = study.design.subject_finder
    image, side = (subject_alone(network, finder), INPUT_SIDE) if finder else (INPUT, SIDE)
    tokens = add("LpNormalization", network.tokens(image))
    patches = network.patch_tokens(tokens)
    mean = add("LpNormalization", add("ReduceMean", patches, axes=[1], keepdims=0))
    embedding = add("Concat", add("Gather", tokens, np.array(0), axis=1), mean, axis=1)
    scores = network.layers.linear(embedding, scorer.weights.T, scorer.bias)
    logits = add("Asinh", add("Add", add("Mul", scores, calibration.slopes), calibration.offsets))
    add("Softmax", add("Mul", logits, np.array(calibration.sharpness)), output=OUTPUT)

    model = add.model({INPUT: (1, 3, side, side)}, {OUTPUT: (1, len(study.categories))})
    model.producer_name, model.producer_version = "BoVW Studio", __version__
    about = {
        "labels": json.dumps(study.categories),
        "input": f"The whole image, upright, squeezed to {side} × {side}: RGB in [0, 1]",
        "scale": "unit",
        "channels": "rgb",
        "fit": "squeeze",
        "network": f"{DINOV2.name} ({DINOV2.credit})",
    }
    if trained.final:
        tested = compress(study.dataset.entries, study.design.split.test)
        about[TRAINED_ON] = " ".join(nsmallest(_DIGESTS, {entry.digest for entry in tested}))
    helper.set_model_props(model, about)
    with replacing(path) as file:
        file.write(model.SerializeToString())
    return side
