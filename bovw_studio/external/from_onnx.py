"""Setting up an ONNX classifier."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import compress, product
from pathlib import Path
from typing import TypeVar, get_args

from bovw_studio.arrays import Doubles, Image
from bovw_studio.errors import ModelError, SettingsError
from bovw_studio.external.fitting import Fitted
from bovw_studio.external.labels import labels_beside, labels_in_metadata
from bovw_studio.external.naming import GIVEN, name_outputs
from bovw_studio.external.search import Preprocessing, SetUpTrial, search, training_sample
from bovw_studio.external.sizes import common_size
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.external_models import BATCH, OnnxModel
from bovw_studio.predictors.onnx_files import runner
from bovw_studio.predictors.onnx_files.input_spec import SCALES, Fit, InputSpec, Shape, shapes_for
from bovw_studio.predictors.onnx_files.signature import OnnxFile, Signature
from bovw_studio.study.onnx_export import TRAINED_ON
from bovw_studio.study.outside import score_images
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.study import Study
from bovw_studio.wording import listed
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work

T = TypeVar("T", bound=str)

ORDERS = ("rgb", "bgr")
FITS: tuple[Fit, ...] = get_args(Fit)

_USUAL_SIDE = 224
_UNUSUAL = 0.02
"""The handicap of BGR, and of a crop, which would hide a frame or a mark from the model."""
_AS_GOOD = 0.02


def check_overrules(given: Overrules) -> None:
    for name, known in {"scale": tuple(SCALES), "channels": ORDERS, "fit": FITS}.items():
        if (value := getattr(given, name)) not in (None, *known):
            raise SettingsError(f"There is no {name} “{value}”. There are {listed(known)}.")


def fit_onnx(
    study: Study, path: Path, info: ClassifierInfo, given: Overrules, work: Work
) -> Fitted:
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
    shapes, width = _working_shapes(study, file, signature, given, work.progress)
    found = {
        GIVEN: given.labels,
        "its metadata": labels_in_metadata(signature.metadata),
        **labels_beside(path),
        "its graph": signature.labels,
    }
    naming = name_outputs(path.name, width, found, study.categories)
    feeds = {
        Preprocessing(
            feed.choices, partial(_outputs, file, feed, read, work.progress), _handicap(feed)
        ): feed
        for feed in _feeds(study, shapes, signature, given)
    }
    sample = training_sample(study, naming)
    outcome = search(study, [*feeds], naming, sample, work.progress, keep_order=given.keep_order)
    feed, readout = feeds[outcome.chosen.way], outcome.chosen.readout
    has_maps = runner.activation_maps(file, feed, read(int(sample[0]))) is not None
    model = OnnxModel(info, readout, file, feed, has_maps)
    choices = feed.choices | {"heat_maps": "class activation" if has_maps else "hiding regions"}
    warnings = tuple(filter(None, [_of_rivals(outcome), _of_detail(study, feed.shape)]))
    scores = score_images(study, model, work)
    return Fitted("onnx", str(path), model, scores, naming, readout, outcome, choices, warnings)


def _outputs(
    file: OnnxFile,
    feed: InputSpec,
    read: Callable[[int], Image],
    progress: Progress,
    rows: Sequence[int],
) -> Doubles:
    return runner.outputs(file, feed, [read(row) for row in rows], progress)


def _working_shapes(
    study: Study, file: OnnxFile, signature: Signature, given: Overrules, progress: Progress
) -> tuple[list[Shape], int]:
    """The shapes of input on which the model runs, and its number of outputs."""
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
        feed = InputSpec(shape, "bytes", "grey" if shape.is_grey else "rgb", "squeeze")
        try:
            widths[shape] = runner.outputs(file, feed, [image], progress).shape[1]
        except ModelError as error:
            errors.append(error)
    if not widths:
        raise errors[0]
    if given.side and all((shape.rows, shape.columns) != sizes[0] for shape in widths):
        raise SettingsError(f"The graph of {file.path.name} fixes its size. Leave out the side.")
    width = min(widths.values())
    return [shape for shape in widths if widths[shape] == width], width


def _feeds(
    study: Study, shapes: Sequence[Shape], signature: Signature, given: Overrules
) -> Iterator[InputSpec]:
    def open_to(name: str, options: Sequence[T]) -> list[T]:
        """What the user says, else what the file says, else all."""
        said = getattr(given, name) or signature.metadata.get(name)
        return [each for each in options if each == said] or list(options)

    if signature.takes_bytes and given.scale not in (None, "bytes"):
        raise SettingsError("This model takes whole bytes, so its scale can only be bytes.")
    size = common_size(study)
    for shape in shapes:
        has_its_proportions = size and size[0] * shape.columns == size[1] * shape.rows
        for scale, channels, fit in product(
            ["bytes"] if signature.takes_bytes else open_to("scale", list(SCALES)),
            ["grey"] if shape.is_grey else open_to("channels", ORDERS),
            open_to("fit", FITS)[: 1 if has_its_proportions else None],
        ):
            yield InputSpec(shape, scale, channels, fit)  # type: ignore[arg-type]


def _handicap(feed: InputSpec) -> float:
    usual_order = "bgr" if feed.scale == "caffe" else "rgb"
    return _UNUSUAL * ((feed.channels not in (usual_order, "grey")) + (feed.fit == "crop"))


def _of_rivals(outcome: SetUpTrial) -> str:
    """Another scale changes what a model sees far more than the other choices do."""
    chosen = outcome.chosen
    scales = {
        each.way.choices["scale"]
        for each in outcome.others
        if len(each.right) == len(chosen.right) and each.accuracy >= chosen.accuracy - _AS_GOOD
    } - {chosen.way.choices["scale"]}
    if not scales:
        return ""
    return (
        f"The scale {chosen.way.choices['scale']} was chosen, but {listed(sorted(scales))} did about "
        "as well. If you know the scale that it was trained with, give it."
    )


def _of_detail(study: Study, shape: Shape) -> str:
    side = study.features.max_side
    is_reduced = any(max(entry.rows, entry.columns) > side for entry in study.dataset.entries)
    if is_reduced and max(shape.rows, shape.columns) > side:
        return (
            f"This study reduces images to {side} px, which is less than the model takes. It may do "
            "better in a study with a larger working size."
        )
    return ""
