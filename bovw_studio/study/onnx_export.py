"""The model `embedding` as one ONNX file, which needs nothing but a runtime."""

import json
from pathlib import Path

import numpy as np

from bovw_studio.errors import SettingsError
from bovw_studio.features.dinov2.shapes import CELLS, SIDE
from bovw_studio.features.dinov2.weights import CREDIT, NAME, load_weights, weights_folder
from bovw_studio.models.scorers import Linear
from bovw_studio.storage.files import replacing
from bovw_studio.study.study import Study
from bovw_studio.version import __version__

EXPORTABLE = "embedding"
OUTPUT = "probabilities"


def check_exportable(study: Study, classifier: str) -> None:
    if classifier != EXPORTABLE or EXPORTABLE not in study.trained:
        remedy = "Choose it." if EXPORTABLE in study.trained else "Run a study with that preset."
        raise SettingsError(
            f"“{classifier}” cannot be exported. Only “{EXPORTABLE}” can, which preset learned "
            f"trains. {remedy}"
        )
    if study.design.treatment:
        raise SettingsError(
            "This model cannot be exported. It was trained on repaired images, and needs the same "
            "repair of each new image, which an ONNX file cannot make. Classify here, which does, "
            "or export the study from before the repair."
        )


def export_model(study: Study, classifier: str, path: Path) -> None:
    """Write the network, the linear model and its calibration, in 32 bits and standard operators.

    The file takes one RGB image in [0, 1], shaped (1, 3, SIDE, SIDE), and gives the probabilities
    of the categories that its metadata lists under "labels". It is the final fit, if there is one.
    """
    from onnx import helper  # It loads slowly, and most studies need none of it.

    from bovw_studio.features.dinov2.graph import Graph, Transformer

    check_exportable(study, classifier)
    trained, calibration = study.trained[EXPORTABLE], study.results[EXPORTABLE].calibration
    scorer = (trained.final or trained.model).scorer(0)
    assert isinstance(scorer, Linear)

    add = Graph()
    network = Transformer(add, load_weights(weights_folder()))
    tokens = add("LpNormalization", network.tokens())
    patches = add("Gather", tokens, np.arange(1, 1 + CELLS**2), axis=1)
    mean = add("LpNormalization", add("ReduceMean", patches, axes=[1], keepdims=0))
    embedding = add("Concat", add("Gather", tokens, np.array(0), axis=1), mean, axis=1)
    scores = network.linear(embedding, scorer.weights.T, scorer.bias)
    logits = add("Asinh", add("Add", add("Mul", scores, calibration.slopes), calibration.offsets))
    add("Softmax", add("Mul", logits, np.array(calibration.sharpness)), output=OUTPUT)

    model = add.model({OUTPUT: (1, len(study.categories))})
    model.producer_name, model.producer_version = "BoVW Studio", __version__
    about = {
        "labels": json.dumps(study.categories),
        "input": f"The whole image, upright, squeezed to {SIDE} × {SIDE}: RGB in [0, 1]",
        "scale": "unit",
        "channels": "rgb",
        "fit": "squeeze",
        "network": f"{NAME} ({CREDIT})",
    }
    helper.set_model_props(model, about)
    with replacing(path) as file:
        file.write(model.SerializeToString())
