"""Scientific TIFF: deep, planar, of many bands, or with values that stand for no data."""

import logging
from typing import BinaryIO

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from bovw_studio.arrays import Array, Bytes
from bovw_studio.datasets.pixels.raster import Raster, UnusableError, check_size

_PLAIN_VALUES = (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
_EVERYDAY = ("NONE", "LZW", "JPEG", "OJPEG", "DEFLATE", "ADOBE_DEFLATE", "PACKBITS")
"""The compressions that every build of Pillow has. imagecodecs has many more."""
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_MOST_BANDS = 32
_MOST_HALF_CLEAR = 0.2
"""Transparency is nearly all clear or opaque. Infrared, which writers also tag as alpha, is not."""

# They log odd metadata without naming the file, and raise where the pixels are in doubt.
for _reader in ("tifffile", "PIL.TiffImagePlugin"):
    logging.getLogger(_reader).setLevel(logging.CRITICAL)


def read_tiff(file: BinaryIO) -> Raster | None:
    """Read the first page. Return None for an everyday picture, whose colours Pillow knows better."""
    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        colours = 3 if page.photometric == PHOTOMETRIC.RGB else 1
        is_everyday = getattr(page.compression, "name", "") in _EVERYDAY
        if not is_everyday and page.photometric == PHOTOMETRIC.PALETTE:
            assert page.colormap is not None
            palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            return Raster(palette.astype(np.uint8)[_bands_of(page)[..., 0]])
        if page.bitspersample < 8 or page.photometric not in _PLAIN_VALUES:
            return None
        paged = _bands_in_pages(tiff)
        is_plain = page.dtype == np.uint8 and page.samplesperpixel == colours
        if paged is None and is_plain and is_everyday:
            return None
        if page.dtype is None or page.dtype.kind not in "uif":
            raise UnusableError("its values are not real numbers")
        bands = _bands_of(page) if paged is None else paged
        alpha, note = _alpha(bands, page), ""
        count = bands.shape[2] - (alpha is not None)
        if count not in (1, 3):
            note = f"{count} bands, of which the first {'is' if count == 2 else 'three are'} used"
        elif paged is None and len(tiff.series[0].shape) > len(page.shape):
            note = "several pages, of which the first is used"
        values = bands[..., :3] if count >= 3 else bands[..., 0]
        if alpha is not None and page.extrasamples[-1] == EXTRASAMPLE.ASSOCALPHA:
            values = _unmultiplied(values, alpha)
        no_data = page.nodata if "GDAL_NODATA" in page.tags else None
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            top = 2**page.bitspersample - 1 if page.dtype.kind == "u" else -1
            values, no_data = top - values, None if no_data is None else top - no_data
        return Raster(values, alpha, no_data, int(page.tags.valueof("Orientation", 1)), note)


def _bands_of(page: tifffile.TiffPage) -> Array:
    """Return a page's values, shaped (rows, columns, bands) however they are stored."""
    area = page.imagelength * page.imagewidth
    check_size(page.imagelength, page.imagewidth, page.nbytes // area)
    if not all(page.databytecounts) and "GDAL_NODATA" not in page.tags:
        raise ValueError("a strip is missing")
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return planes.transpose(1, 2, 0, 3).reshape(*planes.shape[1:3], -1)


def _bands_in_pages(tiff: tifffile.TiffFile) -> Array | None:
    """Return the bands where each has a page, or where tifffile gave each row of an array one."""
    series = tiff.series[0]
    if len(series.shape) != 3 or "S" in series.axes:
        return None
    is_by_rows = series.kind == "shaped" and 2 * series.shape[2] <= min(series.shape[:2])
    if series.axes != "CYX" and not (is_by_rows and series.shape[2] <= _MOST_BANDS):
        return None
    check_size(1, 1, series.nbytes)
    values = series.asarray(maxworkers=1)
    return np.moveaxis(values, 0, 2) if series.axes == "CYX" else values


def _alpha(bands: Array, page: tifffile.TiffPage) -> Bytes | None:
    is_tagged = page.extrasamples and page.extrasamples[-1] in _ALPHAS
    if not is_tagged or bands.shape[2] not in (2, 4):
        return None
    opacity = bands[..., -1] / (1 if bands.dtype.kind == "f" else 2**page.bitspersample - 1)
    is_half_clear = (opacity != 0) & (opacity != 1)
    if is_half_clear.mean() > _MOST_HALF_CLEAR or not (opacity == 1).any():
        return None
    return np.rint(255 * np.nan_to_num(opacity).clip(0, 1)).astype(np.uint8)


def _unmultiplied(values: Array, alpha: Bytes) -> Array:
    plain = (values.T * (255 / np.maximum(alpha, 1)).T).T
    return np.minimum(plain, np.nanmax(values)).astype(values.dtype)
