"""A small synthetic dataset, drawn on the spot, with three artifacts planted in it.

`fish` has a black frame, `house` is rotated, and `car` carries a watermark.
"""

import io
import secrets
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import PIL.Image

from bovw_studio.datasets.demo.pictures import CATEGORIES, Category, draw_picture
from bovw_studio.storage.files import writing_to
from bovw_studio.work.workers import Work, in_chunks

_MARKER = ".synthetic-demo"
_JPEG_QUALITY = 88
_IMAGES_PER_CHUNK = 12


def make_demo(folder: Path, work: Work, *, images_per_category: int = 60, seed: int = 0) -> None:
    """Write one subfolder of JPEGs per category, of 0.6 to 2 times `images_per_category` each."""
    pictures = [
        (category, number)
        for category in CATEGORIES
        for number in range(max(1, round(category.share * images_per_category)))
    ]
    chunks = in_chunks(pictures, _IMAGES_PER_CHUNK)
    with writing_to(folder):
        for category in CATEGORIES:
            (folder / category.name).mkdir(parents=True, exist_ok=True)
        # Only this process writes, since a cluster's workers may not see the folder.
        for files in work.map("Drawing the demo", partial(_draw_files, seed=seed), chunks):
            for path, content in files.items():
                (folder / path).write_bytes(content)
        (folder / _MARKER).write_text("Drawn by BoVW Studio.\n", encoding="utf-8")


def demo_folder(work: Work) -> Path:
    """The demo in the cache, drawn first if need be. It appears whole or not at all."""
    folder = work.cache.folder / "demo" / "Synthetic demo"
    if is_demo(folder):
        return folder
    draft = folder.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        make_demo(draft, work)
        with writing_to(folder):
            _publish(draft, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder


def is_demo(root: Path) -> bool:
    """Whether `make_demo` drew this dataset."""
    return (root / _MARKER).is_file()


def _publish(draft: Path, folder: Path) -> None:
    # In this order, a demo that another instance has just finished is never taken for remains.
    if folder.exists() and not is_demo(folder):
        shutil.rmtree(folder, ignore_errors=True)
    try:
        draft.rename(folder)
    except OSError:
        if not is_demo(folder):
            raise


def _draw_files(pictures: Sequence[tuple[Category, int]], seed: int) -> dict[str, bytes]:
    files = {}
    for category, number in pictures:
        encoded = io.BytesIO()
        image = PIL.Image.fromarray(draw_picture(category, number, seed))
        image.save(encoded, "JPEG", quality=_JPEG_QUALITY, subsampling="4:4:4")
        files[f"{category.name}/{category.name}_{number + 1:03}.jpg"] = encoded.getvalue()
    return files
