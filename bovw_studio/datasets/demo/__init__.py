"""A small synthetic dataset, drawn on the spot, with three artifacts planted in it.

`fish` has a black frame, `house` is rotated, and `car` carries a watermark. With its mishaps, most
rockets also bear a letter, some flowers are crops of others, a balloon lies among the sailboats, and
some balloons are so far away that a model misses them.
"""

import io
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import PIL.Image

from bovw_studio.arrays import Image
from bovw_studio.datasets.demo.pictures import CATEGORIES, Category, draw_picture, mishaps
from bovw_studio.storage.files import drafting, writing_to
from bovw_studio.work.workers import Work, in_chunks

_MARKER = ".synthetic-demo"
_EDITION = b"Drawn by BoVW Studio, with distant balloons.\n"
"""A later edition may only add images, since saved projects need the earlier ones."""
_JPEG_QUALITY = 88
_IMAGES_PER_CHUNK = 12
_SECONDS_TO_WAIT = 120


def make_demo(
    folder: Path,
    work: Work,
    *,
    images_per_category: int = 60,
    seed: int = 0,
    with_mishaps: bool = False,
) -> None:
    """Write one subfolder of JPEGs per category, of 0.6 to 2 times `images_per_category` each."""
    pictures = [
        (category, number)
        for category in CATEGORIES
        for number in range(category.count(images_per_category))
    ]
    chunks = in_chunks(pictures, _IMAGES_PER_CHUNK)
    with writing_to(folder):
        for category in CATEGORIES:
            (folder / category.name).mkdir(parents=True, exist_ok=True)
        # Only this process writes, since a cluster's workers may not see the folder.
        for files in work.map("Drawing the demo", partial(_draw_files, seed=seed), chunks):
            for path, content in files.items():
                (folder / path).write_bytes(content)
        for name, number, image in mishaps(images_per_category, seed) if with_mishaps else ():
            work.progress.check()
            (folder / _path(name, number)).write_bytes(_jpeg(image))
        (folder / _MARKER).write_bytes(_EDITION)


def demo_folder(work: Work) -> Path:
    """Return the demo's folder in the cache, drawn first if need be. It appears whole or not at all."""
    # Not the folder of release 1.0.0, whose saved projects need its images as they were.
    folder = work.cache.folder / "demo" / "Drawn demo"
    if _is_current(folder):
        return folder
    with writing_to(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with drafting(folder, folder.parent, _SECONDS_TO_WAIT) as draft:
            if not _is_current(folder):  # Another instance may have drawn it while this one waited.
                make_demo(draft, work, with_mishaps=True)
                shutil.rmtree(folder, ignore_errors=True)
                draft.rename(folder)
    return folder


def is_demo(root: Path) -> bool:
    """Return whether `make_demo` drew this dataset."""
    return (root / _MARKER).is_file()


def _is_current(folder: Path) -> bool:
    return is_demo(folder) and (folder / _MARKER).read_bytes() == _EDITION


def _draw_files(pictures: Sequence[tuple[Category, int]], seed: int) -> dict[str, bytes]:
    return {_path(c.name, number): _jpeg(draw_picture(c, number, seed)) for c, number in pictures}


def _path(category: str, number: int) -> str:
    return f"{category}/{category}_{number + 1:03}.jpg"


def _jpeg(image: Image) -> bytes:
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "JPEG", quality=_JPEG_QUALITY, subsampling="4:4:4")
    return file.getvalue()
