"""DICOM, shown as its own tags ask: rescaled, windowed, and inverted where it is MONOCHROME1."""

import hashlib
import logging
import warnings
from typing import BinaryIO

import numpy as np
import pydicom
from pydicom import pixels

from bovw_studio.arrays import Array, Bytes
from bovw_studio.datasets.pixels import dicom_codecs
from bovw_studio.datasets.pixels.ranges import Range
from bovw_studio.datasets.pixels.raster import Raster, UnusableError, check_size

_WITHOUT_IMAGES = ("SR", "PR", "KO", "RTSTRUCT", "RTPLAN", "ECG", "DOC")
_WINDOW_TAGS = ("WindowCenter", "WindowWidth", "VOILUTFunction")
_DISPLAY_TAGS = ("RescaleSlope", "RescaleIntercept", *_WINDOW_TAGS)

# It warns of odd tags, and may quote a patient's name in doing so.
warnings.filterwarnings("ignore", module="pydicom")
logging.getLogger("pydicom").setLevel(logging.CRITICAL)
dicom_codecs.register()


def read_dicom(file: BinaryIO) -> Raster:
    """Read the first frame of a DICOM file, with a hash of its patient."""
    tags = pydicom.dcmread(file, force=True)
    # Older files have no preamble, and then the standard's default holds.
    tags.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)
    _lift_functional_groups(tags)
    for name in _DISPLAY_TAGS:
        if name in tags and tags[name].is_empty:
            del tags[name]
    if "Rows" not in tags and tags.get("Modality") in _WITHOUT_IMAGES:
        raise UnusableError("a DICOM file that holds no image")
    check_size(tags.Rows, tags.Columns, tags.SamplesPerPixel * tags.BitsAllocated // 8)
    syntax = tags.file_meta.TransferSyntaxUID
    try:
        pixels.get_decoder(syntax)
    except NotImplementedError as error:
        raise UnusableError(f"DICOM compressed as {syntax.name}, which is not read") from error
    values = pixels.pixel_array(tags, index=0)
    if tags.PhotometricInterpretation == "PALETTE COLOR":
        values = pixels.apply_color_lut(values, tags)[..., :3]
    elif values.ndim == 2:
        values = _grey(values, tags)
    frames = int(tags.get("NumberOfFrames") or 1)
    note = "several frames, of which the first is used" if frames > 1 else ""
    return Raster(values, note=note, patient=_patient(tags))


def _lift_functional_groups(tags: pydicom.Dataset) -> None:
    """An enhanced file keeps its rescale and its window in nested groups, which pydicom leaves alone."""
    for groups in ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"):
        for group in (tags.get(groups) or [])[:1]:
            for name in ("PixelValueTransformationSequence", "FrameVOILUTSequence"):
                for item in (group.get(name) or [])[:1]:
                    tags.update(item)


def _grey(stored: Array, tags: pydicom.Dataset) -> Array:
    """Return bytes where the file gives a window, and otherwise its units, to be scaled later."""
    values = pixels.apply_modality_lut(stored, tags)
    is_inverted = tags.PhotometricInterpretation == "MONOCHROME1"
    is_inverted |= tags.get("PresentationLUTShape") == "INVERSE"
    if tags.get("VOILUTSequence") or (
        tags.get("WindowCenter") is not None and tags.get("WindowWidth")
    ):
        grey = _by_table(values, tags) if tags.get("VOILUTSequence") else _by_window(values, tags)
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


def _by_window(values: Array, tags: pydicom.Dataset) -> Bytes:
    """pydicom stretches a window over the stored range, which a negative slope turns upside down."""
    plain = pydicom.Dataset()
    for name in filter(tags.__contains__, _WINDOW_TAGS):
        plain.add(tags[name])
    plain.PhotometricInterpretation, plain.BitsStored, plain.PixelRepresentation = (
        "MONOCHROME2",
        8,
        0,
    )
    if np.min(plain.WindowWidth) < 1:  # Too narrow for the usual function.
        plain.VOILUTFunction = "LINEAR_EXACT"
    with np.errstate(over="ignore"):  # In the far tail of a sigmoid.
        return Range(0, 255, of_floats=True).to_bytes(pixels.apply_windowing(values, plain))


def _by_table(values: Array, tags: pydicom.Dataset) -> Bytes:
    """pydicom counts a table's entries in the table's own type, so it is given one of 16 bits."""
    table = tags.VOILUTSequence[0]
    (length, first, depth), data = table.LUTDescriptor, table.LUTData
    length = length or 2**16
    if isinstance(data, bytes):
        words = "<u2" if tags.file_meta.TransferSyntaxUID.is_little_endian else ">u2"
        data = np.frombuffer(data, "u1" if len(data) < 2 * length else words).tolist()
    table.add_new("LUTData", "US", data)
    table.LUTDescriptor = [length % 2**16, first, 16]
    within = np.rint(values).clip(first, first + length - 1).astype(np.int64)
    white = 2 ** max(depth, int(max(data)).bit_length()) - 1
    return Range(0, white, of_floats=False).to_bytes(pixels.apply_voi(within, tags).astype(float))


def _patient(tags: pydicom.Dataset) -> str:
    """Return a hash that is equal for one patient's files, and reveals no id or name."""
    known = str(tags.get("PatientID") or tags.get("PatientName") or "").strip()
    return known and hashlib.sha256(known.encode(errors="replace")).hexdigest()[:16]
