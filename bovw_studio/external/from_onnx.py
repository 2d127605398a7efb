"""Setting up an ONNX classifier."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, product
from pathlib import Path
from typing import TypeVar, get_args

from bovw_studio.arrays import Doubles
from bovw_studio.errors import ModelError, SettingsError
from bovw_studio.external.fitting import Fitted, common_size
from bovw_studio.external.labels import GIVEN, labels_beside, labels_in_metadata, name_outputs
from bovw_studio.external.search import Preprocessing, SetUpTrial, search, training_sample
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.external_models import BATCH, OnnxModel
from bovw_studio.predictors.onnx_files import runner
from bovw_studio.predictors.onnx_files.input_spec import SCALES, Fit, InputSpec, Shape, shapes_for
from bovw_studio.predictors.onnx_files.signature import Signature
from bovw_studio.study.onnx_export import TRAINED_ON
from bovw_studio.study.outside import score_images
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study
from bovw_studio.wording import listed
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work

T = TypeVar("T", bound=str)

CHANNEL_ORDERS = ("rgb", "bgr")
FITS: tuple[Fit, ...] = get_args(Fit)

_USUAL_SIDE = 224
_UNUSUAL_PENALTY = 0.02
"""The penalty for the rarer order of channels, and for a crop, which would hide a frame or a mark."""
_AS_GOOD = 0.02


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
    file, read = signature.file, lru_cache(2 * BATCH)(study.read)
    shapes, width = _working_shapes(study, signature, given, work.progress)
    found = {
        GIVEN: given.labels,
        "its metadata": labels_in_metadata(signature.metadata),
        **labels_beside(path),
        "its graph": signature.labels,
    }
    naming = name_outputs(path.name, width, found, study.categories)

    def preprocessing(spec: InputSpec) -> Preprocessing:
        def run(rows: Sequence[int]) -> Doubles:
            return runner.outputs(file, spec, [read(row) for row in rows], work.progress)

        unusual = [spec.channels == ("rgb" if spec.scale == "caffe" else "bgr"), spec.fit == "crop"]
        return Preprocessing(spec.choices, run, _UNUSUAL_PENALTY * sum(unusual))

    specs = {preprocessing(spec): spec for spec in _input_specs(study, shapes, signature, given)}
    sample = training_sample(study, naming)
    trial = search(study, [*specs], naming, sample, work.progress, keep_order=given.keep_order)
    spec, readout = specs[trial.chosen.preprocessing], trial.chosen.readout
    has_maps = runner.activation_maps(file, spec, read(int(sample[0]))) is not None
    model = OnnxModel(info, readout, file, spec, has_maps)
    choices = spec.choices | {"heat_maps": "class activation" if has_maps else "hiding regions"}
    warnings = _scale_warning(trial), _size_warning(study, spec.shape)
    scores = score_images(study, model, work)
    return Fitted("onnx", str(path), model, scores, naming, readout, trial, choices, warnings)


def _working_shapes(
    study: Study, signature: Signature, given: Overrules, progress: Progress
) -> tuple[list[Shape], int]:
    """Return the shapes of input on which the model runs, and its number of outputs."""
    file = signature.file
    sizes = [(given.side,) * 2] if given.side else [common_size(study), (_USUAL_SIDE,) * 2]
    shapes = shapes_for(signature.shape, [size for size in sizes if size])
    if not shapes:
        axes = ", ".join(str(axis or "any") for axis in signature.shape)
        raise ModelError(
            f"The input of {file.path.name} is shaped ({axes}), which is no grey or RGB image of a "
            "usable size. Export it with the pixels as its input."
        )
    image, widths, errors = study.read(int(study.design.evenly_shuffled[0])), {}, []
    for shape in shapes:
        spec = InputSpec(shape, "bytes", "grey" if shape.is_grey else "rgb", "squeeze")
        try:
            widths[shape] = runner.outputs(file, spec, [image], progress).shape[1]
        except ModelError as error:
            errors.append(error)
    if not widths:
        raise errors[0]
    if given.side and all((shape.rows, shape.columns) != sizes[0] for shape in widths):
        raise SettingsError(f"The graph of {file.path.name} fixes its size. Leave out the side.")
    width = min(widths.values())
    return [shape for shape in widths if widths[shape] == width], width


def _input_specs(
    study: Study, shapes: Sequence[Shape], signature: Signature, given: Overrules
) -> Iterator[InputSpec]:
    def to_try(name: str, options: Sequence[T]) -> list[T]:
        """Keep the option that the user or else the file names, or all where neither does."""
        said = getattr(given, name) or signature.metadata.get(name)
        return [each for each in options if each == said] or list(options)

    if signature.takes_bytes and given.scale not in (None, "bytes"):
        raise SettingsError("This model takes whole bytes, so its scale can only be bytes.")
    size = common_size(study)
    for shape in shapes:
        has_its_proportions = size and size[0] * shape.columns == size[1] * shape.rows
        for scale, channels, fit in product(
            ["bytes"] if signature.takes_bytes else to_try("scale", list(SCALES)),
            ["grey"] if shape.is_grey else to_try("channels", CHANNEL_ORDERS),
            to_try("fit", FITS)[: 1 if has_its_proportions else None],
        ):
            yield InputSpec(shape, scale, channels, fit)  # type: ignore[arg-type]


def _scale_warning(trial: SetUpTrial) -> str:
    """Warn where another scale did as well: it changes the input far more than other choices do."""
    chosen, scale = trial.chosen, trial.chosen.choices["scale"]
    rivals = {
        each.choices["scale"]
        for each in trial.others
        if len(each.right) == len(chosen.right) and each.accuracy >= chosen.accuracy - _AS_GOOD
    } - {scale}
    if not rivals:
        return ""
    return (
        f"The scale {scale} was chosen, but {listed(sorted(rivals))} did about as well. If you know "
        "the scale that it was trained with, give it."
    )


def _size_warning(study: Study, shape: Shape) -> str:
    side = study.features.max_side
    is_reduced = any(max(entry.rows, entry.columns) > side for entry in study.dataset.entries)
    if is_reduced and max(shape.rows, shape.columns) > side:
        return (
            f"This study reduces images to {side} px, which is less than the model takes. It may do "
            "better in a study with a larger working size."
        )
    return ""
