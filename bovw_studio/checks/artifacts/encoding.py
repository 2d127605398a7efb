"""The file's format and JPEG quality, which leave fine patterns that a model can learn."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from bovw_studio.checks.artifacts import detector
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.reading import header_of
from bovw_studio.datasets.retouches import Recompress

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "HEIF", "AVIF", "PPM", "DICOM")
"""Projects store positions in this list, so add only at its end."""
QUALITIES = (40, 60, 73, 83, 93)
"""Between the usual settings."""
_BEST_COMMON_QUALITY = 75
_STANDARD_TABLE_SUM = 3688
"""Of the JPEG standard's luminance table, which encoders scale by quality and use as is at 50."""


def format_and_quality(root: Path, entry: Entry) -> tuple[float, float]:
    """Read a file's position in FORMATS and its JPEG quality from its header, or give NaN."""
    if quality := entry.recompressed_to:
        return FORMATS.index("JPEG"), quality
    with header_of(root, entry) as (kind, file):
        if isinstance(file, JpegImageFile):
            return FORMATS.index("JPEG"), _quality(file)
        return FORMATS.index(kind) if kind in FORMATS else math.nan, math.nan


def _quality(file: JpegImageFile) -> float:
    """The libjpeg setting whose table is as coarse as this file's."""
    if not file.quantization:
        return math.nan
    percent = 100 * sum(file.quantization[min(file.quantization)]) / _STANDARD_TABLE_SUM
    return round(100 - percent / 2 if percent <= 100 else 5000 / percent)


def _describe(reading: detector.Reading) -> tuple[str, str]:
    code, quality = reading["format"], reading["quality"]
    return "Format", _name(code) + ("" if math.isnan(quality) else f", quality {quality:.0f}")


def _traits(readings: detector.Readings) -> Iterator[detector.Trait]:
    codes, qualities = (np.nan_to_num(readings[name], nan=-1) for name in ("format", "quality"))
    for code, images in detector.common_values(codes):
        if code >= 0:
            yield detector.Trait(
                f"are {_name(float(code))} files", images, detector.MIN_J_OF_A_VALUE
            )
    for quality, images in detector.common_values(qualities):
        if quality >= 0:
            yield detector.Trait(
                f"are JPEG files of quality {quality:.0f}", images, detector.MIN_J_OF_A_VALUE
            )
    phrases = "are JPEG files of a quality under {}", "are JPEG files of quality {} or more"
    yield from detector.either_side(readings["quality"], QUALITIES, *phrases)


def _name(code: float) -> str:
    return FORMATS[int(code)] if 0 <= code < len(FORMATS) else "not an image file of its own"


def _equalise(readings: detector.Readings) -> EqualiseTrait:
    # Quality can only be taken away, so all go down to that of the worst few.
    worst = np.quantile(np.nan_to_num(readings["quality"], nan=100), 0.05)
    return EqualiseTrait(Recompress(int(np.clip(worst, 10, _BEST_COMMON_QUALITY))))


ENCODING = detector.TraitDetector(
    kind="encoding",
    title="File format",
    treatment="all images compressed alike",
    repair="Compresses every image of the dataset to the same JPEG quality.",
    fields=("format", "quality"),
    measure=lambda given: format_and_quality(given.root, given.entry),
    describe=_describe,
    traits=_traits,
    equalise=_equalise,
)
