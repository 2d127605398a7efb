"""The image formats that are read, and how to tell them from other files."""

from pathlib import Path

import PIL.Image
import pillow_heif

pillow_heif.register_heif_opener()

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "PPM", "WEBP", "AVIF", "HEIF")
"""Pillow's names, the commonest first. Its other decoders never see a user's file."""

FORMAT_NAMES = "JPEG, PNG, TIFF, BMP, GIF, WebP, AVIF, HEIC or PNM"

EXTENSIONS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".bmp", ".gif"),
    *(".webp", ".avif", ".heic", ".heif", ".hif", ".pbm", ".pgm", ".ppm", ".pnm"),
)


def may_be_image(folder: Path, name: str) -> bool:
    """Whether a file's extension or, failing that, its header says that it is an image."""
    if name.lower().endswith(EXTENSIONS):
        return True
    try:
        with (folder / name).open("rb") as file:
            PIL.Image.open(file, formats=FORMATS)
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning):
        return True
    except Exception:  # Decoders raise all kinds on what only begins like their format.
        return False
    return True
