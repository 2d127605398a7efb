"""The image formats that are read, and how to tell them from other files."""

from collections.abc import Callable
from typing import BinaryIO, Literal

import PIL.Image
import pillow_heif

pillow_heif.register_heif_opener()

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "PPM", "WEBP", "AVIF", "HEIF")
"""Pillow's names, the commonest first. Its other decoders never see a user's file."""

FORMAT_NAMES = "JPEG, PNG, TIFF, BMP, GIF, WebP, AVIF, HEIC, PNM or DICOM"

EXTENSIONS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".bmp", ".gif"),
    *(".webp", ".avif", ".heic", ".heif", ".hif", ".pbm", ".pgm", ".ppm", ".pnm", ".dcm", ".dicom"),
)

_BARE_DICOM = tuple(b"\x08\0%c\0" % element for element in (0x00, 0x05, 0x08, 0x16))
"""The first tag of a file with no preamble."""
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def scientific_format(file: BinaryIO) -> Literal["DICOM", "TIFF"] | None:
    """Name the format if Pillow reads it only in part or not at all, and rewind the file."""
    file.seek(0)
    head = file.read(132)
    file.seek(0)
    # DICOM's first 128 bytes are free, and some writers put a TIFF header there.
    is_dicom = head[128:] == b"DICM" or head.startswith(_BARE_DICOM)
    return "DICOM" if is_dicom else "TIFF" if head.startswith(_TIFF) else None


def may_be_image(name: str, opener: Callable[[], BinaryIO]) -> bool:
    """Return whether a file's extension or, failing that, its header says that it is an image."""
    if name.lower().endswith(EXTENSIONS):
        return True
    try:
        with opener() as file:
            if scientific_format(file) == "DICOM":
                return name.upper() != "DICOMDIR"
            PIL.Image.open(file, formats=FORMATS)
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning):
        return True
    except Exception:  # Decoders raise all kinds on what only begins like their format.
        return False
    return True
