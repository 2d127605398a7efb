"""What a model's own files say of how it is fed: Hugging Face's, timm's, Ultralytics' and ours."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from bovw_studio.errors import ModelError
from bovw_studio.predictors.onnx_files.input_spec import (
    MIN_CROP_SHARE,
    SCALES,
    Normal,
    Resampling,
    Scale,
    scale_of,
)
from bovw_studio.study.set_up import Overrules

PROCESSOR, CONFIG = "preprocessor_config.json", "config.json"

_RESAMPLINGS: tuple[Resampling, ...] = get_args(Resampling)
_CONVNEXT_WARPS_FROM = 384


@dataclass(frozen=True, kw_only=True)
class Stated:
    """The parts of a model's preprocessing that somebody has stated. The others are None."""

    source: str = ""
    size: tuple[int, int] | None = None
    scale: tuple[Scale, Normal | None] | None = None
    channels: str | None = None
    fit: tuple[str, float] | None = None
    """With the share of the resized image that is kept."""
    resampling: Resampling | None = None

    def overruled(self, given: Overrules) -> "Stated":
        """Put whatever the user has said in place of what the files say."""
        named = next(((name, None) for name in SCALES if name == given.scale), None)
        keeps_fit = not given.fit or (self.fit and self.fit[0] == given.fit)
        theirs = Stated(
            size=(given.side, given.side) if given.side else None,
            scale=scale_of(_normal(given.mean, given.std)) if given.mean else named,
            channels=given.channels,
            fit=None if keeps_fit else (str(given.fit), 1.0),
        )
        said = {each.name: getattr(theirs, each.name) for each in fields(theirs)}
        return replace(self, **{name: value for name, value in said.items() if value})


def folder_of_configs(model: Path) -> Path:
    """Return the model's own folder or, as in a Hugging Face repository, the one above its `onnx`."""
    own = model.absolute().parent
    has_own = any((own / name).is_file() for name in (PROCESSOR, CONFIG))
    return own.parent if "onnx" in own.name.lower() and not has_own else own


def stated_by_files(model: Path, metadata: Mapping[str, str]) -> Stated:
    """Read the preprocessing from the graph's metadata, or from a file beside it."""
    if "scale" in metadata:
        own = Overrules(
            scale=metadata["scale"], channels=metadata.get("channels"), fit=metadata.get("fit")
        )
        return Stated(source="its metadata").overruled(own)
    readers = {PROCESSOR: _of_hugging_face, CONFIG: _of_timm}
    source = "its metadata"
    try:
        if metadata.get("task") == "classify" and "imgsz" in metadata:
            return replace(_of_ultralytics(metadata), source=source)
        for source, read in readers.items():
            file = folder_of_configs(model) / source
            if file.is_file() and (found := read(json.loads(file.read_bytes()))):
                return replace(found, source=source)
    except (
        OSError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ZeroDivisionError,
    ) as error:
        raise ModelError(
            f"The preprocessing of {model.name} cannot be read from {source}: {error!r}. Mend that, or "
            "move the model to a folder of its own."
        ) from error
    return Stated()


def _of_ultralytics(metadata: Mapping[str, str]) -> Stated:
    size = _pair(json.loads(metadata["imgsz"]))
    return Stated(
        size=size, scale=("unit", None), channels="rgb", fit=("crop", 1.0), resampling="bilinear"
    )


def _of_timm(config: Any) -> Stated | None:
    own = config.get("pretrained_cfg", config) if isinstance(config, dict) else {}
    if not {"input_size", "mean", "std"} <= own.keys():
        return None
    filter_name = own.get("interpolation", "bicubic")
    return Stated(
        size=_pair(own["input_size"][-2:]),
        scale=scale_of(_normal(own["mean"], own["std"])),
        channels="rgb",
        fit=(
            "squeeze" if own.get("crop_mode") == "squash" else "crop",
            _share(own.get("crop_pct", 0.875)),
        ),
        resampling=next((each for each in _RESAMPLINGS if each == filter_name), "bicubic"),
    )


def _of_hugging_face(config: Any) -> Stated:
    size, crop = config.get("size"), config.get("do_center_crop", "crop_size" in config)
    has_crop_share = config.get("crop_pct") is not None
    if isinstance(size, int):  # Older files give one number, whose meaning depends on the model.
        is_warped = not (crop or has_crop_share) or "DeiT" in str(
            config.get("feature_extractor_type")
        )
        size = {"height": size, "width": size} if is_warped else {"shortest_edge": size}
    stated = Stated(
        scale=_scale_of_processor(config),
        channels="bgr" if config.get("do_flip_channel_order") else "rgb",
        resampling=_RESAMPLINGS[config.get("resample", 2)],
    )
    if not (size and config.get("do_resize", True)):
        return stated
    edge = size.get("shortest_edge")
    resized, fit = ((edge, edge), "crop") if edge else (_pair(size), "squeeze")
    if crop and config.get("crop_size"):
        kept = _pair(config["crop_size"])
        return replace(stated, size=kept, fit=(fit, _share(kept[0] / resized[0])))
    if has_crop_share and edge:
        share = (
            ("crop", _share(config["crop_pct"]))
            if edge < _CONVNEXT_WARPS_FROM
            else ("squeeze", 1.0)
        )
        return replace(stated, size=resized, fit=share)
    return replace(stated, size=resized, fit=(fit, 1.0))


def _scale_of_processor(config: Any) -> tuple[Scale, Normal | None] | None:
    factor = config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1
    mean, std = np.zeros(3), np.ones(3)
    # MobileViT, which alone flips the channels, lists a mean and never uses it.
    if config.get("do_normalize", "image_mean" in config and "do_flip_channel_order" not in config):
        if not (config.get("image_mean") and config.get("image_std")):
            return None
        mean, std = mean + config["image_mean"], std * config["image_std"]
    if config.get("include_top"):  # EfficientNet divides a second time.
        std = std * config["image_std"]
    mean = mean + bool(config.get("rescale_offset"))
    return scale_of(_normal(mean / (255 * factor), std / (255 * factor)))


def _normal(mean: Any, std: Any) -> Normal:
    means, deviations = (tuple((255 * np.ones(3) * each).tolist()) for each in (mean, std))
    if not (np.isfinite([means, deviations]).all() and min(deviations) > 0):
        raise ValueError("a deviation must be above 0")
    return means, deviations


def _pair(size: Any) -> tuple[int, int]:
    if isinstance(size, dict):
        size = size["height"], size["width"]
    rows, columns = np.broadcast_to(size, 2).astype(int).tolist()
    return rows, columns


def _share(value: Any) -> float:
    return float(np.clip(value, MIN_CROP_SHARE, 1))
