"""DICOM, shown as its own tags ask: rescaled, windowed, and inverted where it is MONOCHROME1."""

import hashlib
import warnings
from typing import BinaryIO

import numpy as np
import pydicom
from pydicom import pixels

from bovw_studio.arrays import Array
from bovw_studio.datasets.pixels.ranges import Range
from bovw_studio.datasets.pixels.raster import Raster, UnusableError, check_size

_FAR = 1e12
_DISPLAY_TAGS = (
    "RescaleSlope",
    "RescaleIntercept",
    "WindowCenter",
    "WindowWidth",
    "VOILUTFunction",
)

# It warns of odd tags, and may quote a patient's name in doing so.
warnings.filterwarnings("ignore", module="pydicom")


def read_dicom(file: BinaryIO) -> Raster:
    """Read the first frame of a DICOM file, with a hash of its patient."""
    tags = pydicom.dcmread(file, force=True)
    # Older files have no preamble, and then the standard's default holds.
    tags.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)
    for name in _DISPLAY_TAGS:
        if name in tags and tags[name].is_empty:
            del tags[name]
    if "Rows" not in tags and tags.get("Modality") in ("SR", "PR", "KO", "RTSTRUCT", "RTPLAN"):
        raise UnusableError("a DICOM file that holds no image")
    check_size(tags.Rows, tags.Columns, tags.SamplesPerPixel * tags.BitsAllocated // 8)
    syntax = tags.file_meta.TransferSyntaxUID
    if not pixels.get_decoder(syntax).is_available:
        raise UnusableError(f"DICOM compressed as {syntax.name}; install python-gdcm to read it")
    values = pixels.pixel_array(tags, index=0)
    if tags.PhotometricInterpretation == "PALETTE COLOR":
        values = pixels.apply_color_lut(values, tags)[..., :3]
    elif values.ndim == 2:
        values = _grey(values, tags)
    frames = int(tags.get("NumberOfFrames") or 1)
    note = "several frames, of which the first is used" if frames > 1 else ""
    return Raster(values, note=note, patient=_patient(tags))


def _grey(stored: Array, tags: pydicom.Dataset) -> Array:
    """Return bytes where the file gives a window, and otherwise its units, to be scaled later."""
    values = pixels.apply_modality_lut(stored, tags)
    is_inverted = tags.PhotometricInterpretation == "MONOCHROME1"
    if shown := _window(tags):
        whole = np.rint(values).astype(np.int64) if tags.get("VOILUTSequence") else values
        grey = shown.to_bytes(_windowed(whole, tags))
        return 255 - grey if is_inverted else grey
    if is_inverted:
        least = -(2 ** (tags.BitsStored - 1)) * tags.PixelRepresentation
        ends = pixels.apply_modality_lut(np.array([least, least + 2**tags.BitsStored - 1]), tags)
        values = (ends.sum() - values).astype(values.dtype)
    # A rescale makes floats, yet files with one and without are in the same units.
    is_whole = values.dtype.kind == "f" and float(tags.get("RescaleSlope") or 0) >= 1
    values = np.rint(values).astype(np.int32) if is_whole else values
    is_padding = stored == tags.get("PixelPaddingValue")
    return values if is_padding.all() else np.where(is_padding, values[~is_padding].min(), values)


def _window(tags: pydicom.Dataset) -> Range | None:
    """Return the values that the file's window shows as black and white, if it has one."""
    if table := tags.get("VOILUTSequence"):
        return Range(0, 2 ** table[0].LUTDescriptor[2] - 1, of_floats=False)
    if tags.get("WindowCenter") is None or not tags.get("WindowWidth"):
        return None
    if np.min(tags.WindowWidth) < 1:  # Too narrow for the usual function.
        tags.VOILUTFunction = "LINEAR_EXACT"
    black, white = _windowed(np.array([-_FAR, _FAR]), tags).tolist()
    return Range(black, white, of_floats=True)


def _windowed(values: Array, tags: pydicom.Dataset) -> Array:
    with np.errstate(over="ignore"):  # In the far tail of a sigmoid.
        return pixels.apply_voi_lut(values, tags).astype(np.float64)


def _patient(tags: pydicom.Dataset) -> str:
    """Return a hash that is equal for one patient's files, and reveals no id or name."""
    known = str(tags.get("PatientID") or tags.get("PatientName") or "").strip()
    return known and hashlib.sha256(known.encode(errors="replace")).hexdigest()[:16]
