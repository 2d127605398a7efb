"""Setting up an ONNX classifier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import compress, product
from pathlib import Path
from typing import get_args

import numpy as np

from bovw_studio.arrays import Doubles, Ints
from bovw_studio.datasets.decoding import resized
from bovw_studio.errors import ModelError, SettingsError
from bovw_studio.external.fitting import Fitted, common_size
from bovw_studio.external.labels import GIVEN, labels_beside, labels_in_metadata, name_outputs
from bovw_studio.external.search import (
    LAST_RESORT,
    Candidate,
    Preprocessing,
    SetUpTrial,
    is_near_chance,
    search,
    training_sample,
    undecided_rivals,
)
from bovw_studio.external.stated import Stated, stated_by_files
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.external_models import BATCH, OnnxModel
from bovw_studio.predictors.onnx_files import runner
from bovw_studio.predictors.onnx_files.input_spec import (
    SCALES,
    Fit,
    InputSpec,
    Normal,
    Scale,
    Shape,
    shapes_for,
)
from bovw_studio.predictors.onnx_files.signature import NAMES_SCORES, Output, Signature
from bovw_studio.study.onnx_export import TRAINED_ON
from bovw_studio.study.outside import score_images
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study
from bovw_studio.wording import listed
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work

CHANNEL_ORDERS = ("rgb", "bgr")
FITS: tuple[Fit, ...] = get_args(Fit)

_USUAL_SIDE = 224
_UNUSUAL_PENALTY = 0.02
"""The penalty for the rarer order of channels, and for a crop, which would hide a frame or a mark."""
_AS_GOOD = 0.02
_MEASURED = 96
_OPTIONS = {"scale": "--scale", "channels": "--channels", "fit": "--fit", "size": "--side"}


def fit_onnx(
    study: Study, path: Path, info: ClassifierInfo, given: Overrules, work: Work
) -> Fitted:
    """Find an ONNX classifier's labels and best preprocessing, and score the study's images."""
    work.progress.begin("Reading the model")
    signature = runner.read_signature(path, work.progress)
    if (task := signature.metadata.get("task")) in ("detect", "segment", "pose", "obb"):
        raise ModelError(f"{path.name} is a detector, made to {task}. Export a classifier.")
    seen = set(signature.metadata.get(TRAINED_ON, "").split())
    if any(e.digest in seen for e in compress(study.dataset.entries, study.design.split.test)):
        raise ModelError(
            f"{path.name} is a final fit, which was trained on this study's test images too, so "
            "they cannot measure it. Export the model of a study without a final fit."
        )
    file, stated = signature.file, stated_by_files(path, signature.metadata).overruled(given)
    read = lru_cache(BATCH)(partial(study.read_at, max_side=None))
    found = {
        GIVEN: given.labels,
        "its metadata": labels_in_metadata(signature.metadata),
        **labels_beside(path),
        "its graph": signature.labels,
    }
    shapes, widths = _working_shapes(study, signature, stated, given, work.progress)
    output = _choose_output(path.name, widths, given.output, [*found.values()], study.categories)
    naming = name_outputs(path.name, widths[output], found, study.categories)
    sample = training_sample(study, naming)

    def preprocessing(spec: InputSpec) -> Preprocessing:
        def run(rows: Sequence[int]) -> Doubles:
            return runner.outputs(file, spec, [read(row) for row in rows], work.progress)

        unusual = [spec.channels == ("rgb" if spec.scale == "caffe" else "bgr"), spec.fit == "crop"]
        is_guess = spec.scale == "own" and not stated.scale
        penalty = _UNUSUAL_PENALTY * sum(unusual) + LAST_RESORT * is_guess
        return Preprocessing(spec.choices, run, penalty, output.gives_logits)

    options = _input_specs(study, shapes, signature, stated, sample)
    specs = {
        preprocessing(spec): spec for spec in (replace(s, output=output.name) for s in options)
    }
    trial = search(study, [*specs], naming, sample, work.progress, keep_order=given.keep_order)
    if not is_near_chance(
        trial.chosen.right, study.dataset.labels[sample[: len(trial.chosen.right)]]
    ):
        _refuse_to_guess(path.name, trial, undecided_rivals(study, trial, work.progress))
    spec, readout = specs[trial.chosen.preprocessing], trial.chosen.readout

    has_maps = runner.activation_maps(file, spec, read(int(sample[0]))) is not None
    model = OnnxModel(info, readout, file, spec, has_maps)
    choices = spec.choices | {"heat_maps": "class activation" if has_maps else "hiding regions"}
    choices |= {"input_from": stated.source} if stated.source else {}
    choices |= {"head": output.name} if len(widths) > 1 else {}
    scores, warnings = score_images(study, model, work), [_scale_warning(trial)]
    return Fitted("onnx", str(path), model, scores, naming, readout, trial, choices, warnings)


def _working_shapes(
    study: Study, signature: Signature, stated: Stated, given: Overrules, progress: Progress
) -> tuple[list[Shape], dict[Output, int]]:
    """Return the shapes of input on which the model runs, and the width of each of its outputs."""
    file = signature.file
    sizes = [stated.size] if stated.size else [common_size(study), (_USUAL_SIDE,) * 2]
    shapes = shapes_for(signature.shape, [size for size in sizes if size])
    if not shapes:
        axes = ", ".join(str(axis or "any") for axis in signature.shape)
        raise ModelError(
            f"The input of {file.path.name} is shaped ({axes}), which is no grey or RGB image of a "
            "usable size. Export it with the pixels as its input."
        )
    image, errors = study.read(int(study.design.evenly_shuffled[0])), []
    widths: dict[Shape, dict[Output, int]] = {}
    for shape, output in product(shapes, signature.outputs):
        spec = InputSpec(
            shape, "bytes", "grey" if shape.is_grey else "rgb", "squeeze", output=output.name
        )
        try:
            width = runner.outputs(file, spec, [image], progress).shape[1]
            widths.setdefault(shape, {})[output] = width
        except ModelError as error:
            errors.append(error)
    if not widths:
        raise errors[0]
    if given.side and all((shape.rows, shape.columns) != sizes[0] for shape in widths):
        raise SettingsError(f"The graph of {file.path.name} fixes its size. Leave out the side.")
    narrowest = min(widths.values(), key=lambda each: [*each.values()])
    return [shape for shape in widths if widths[shape] == narrowest], narrowest


def _choose_output(
    file: str,
    widths: Mapping[Output, int],
    asked: str,
    labels: Sequence[Sequence[str]],
    categories: Sequence[str],
) -> Output:
    """Take the output that the user names, or the only one that fits the labels. Otherwise ask."""
    heads = listed([f"“{each.name}” ({width:,} wide)" for each, width in widths.items()], 8)
    if asked:
        if chosen := next((each for each in widths if each.name == asked), None):
            return chosen
        raise SettingsError(f"{file} has no output “{asked}”. It has {heads}.")
    fitting = (
        [e for e in widths if max(2, widths[e]) == len(own)] for own in (*labels, categories)
    )
    found = next(filter(None, fitting), list(widths))
    found = [each for each in found if NAMES_SCORES.search(each.name)] or found
    logits = [each for each in found if each.gives_logits]
    is_one_head = len(found) == 2 and len(logits) == 1 and len({widths[e] for e in found}) == 1
    if len(found) > 1 and not is_one_head:
        raise ModelError(
            f"{file} has the outputs {heads}. Name the one with its scores, by --output."
        )
    return (logits or found)[0]


def _input_specs(
    study: Study, shapes: Sequence[Shape], signature: Signature, stated: Stated, sample: Ints
) -> Iterator[InputSpec]:
    """Yield every way to feed the model that agrees with what has been stated."""
    scales: list[tuple[Scale, Normal | None]] = [("bytes", None)]
    if not signature.takes_bytes:
        scales = (
            [stated.scale] if stated.scale else [*((n, None) for n in SCALES), _own(study, sample)]
        )
    elif stated.scale and stated.scale not in scales and not stated.source:
        raise SettingsError("This model takes whole bytes, so its scale can only be bytes.")
    size = common_size(study)
    for shape in shapes:
        has_its_proportions = size and size[0] * shape.columns == size[1] * shape.rows
        fits = [(each, 1.0) for each in FITS[: 1 if has_its_proportions else None]]
        for (scale, normal), channels, (fit, share) in product(
            scales,
            ["grey"] if shape.is_grey else [stated.channels] if stated.channels else CHANNEL_ORDERS,
            [stated.fit] if stated.fit else fits,
        ):
            yield InputSpec(shape, scale, channels, fit, normal, share, stated.resampling)  # type: ignore[arg-type]


def _own(study: Study, sample: Ints) -> tuple[Scale, Normal]:
    """Many models are normalised by the mean and deviation of their own training images."""
    pixels = np.array([resized(study.read(row), 64, 64) for row in sample[:_MEASURED]]).reshape(
        -1, 3
    )
    return "own", (
        tuple(pixels.mean(axis=0).tolist()),
        tuple(pixels.std(axis=0).clip(min=1).tolist()),
    )


def _refuse_to_guess(file: str, trial: SetUpTrial, rivals: Mapping[Candidate, float]) -> None:
    if not rivals:
        return
    options = {name: {e.choices[name] for e in (trial.chosen, *rivals)} for name in _OPTIONS}
    asked = [f"{_OPTIONS[n]} ({' or '.join(sorted(v))})" for n, v in options.items() if len(v) > 1]
    if not asked:  # They differ only in the layout, which the user cannot give.
        return
    raise ModelError(
        f"Several ways to feed {file} tie on the training images, and answer differently on up to "
        f"{max(rivals.values()):.0%} of the others. Say how it was trained: give {listed(asked)}."
    )


def _scale_warning(trial: SetUpTrial) -> str:
    """Warn where another scale did as well: it changes the input far more than other choices do."""
    chosen, scale = trial.chosen, trial.chosen.choices["scale"]
    if scale == "own" and trial.others and len({e.choices["scale"] for e in trial.others}) > 1:
        return (
            "No usual scale did as well as the mean and deviation of these images, so those were taken. "
            "If you know the ones that it was trained with, give them."
        )
    rivals = {
        each.choices["scale"]
        for each in trial.others
        if len(each.right) == len(chosen.right) and each.accuracy >= chosen.accuracy - _AS_GOOD
    } - {scale, "own"}
    if not rivals:
        return ""
    return (
        f"The scale {scale} was chosen, but {listed(sorted(rivals))} did about as well. If you know "
        "the scale that it was trained with, give it."
    )
