"""Artifacts, copies and look-alikes, made from real photographs for the audit's benchmarks.

A style is drawn once per dataset, as one source would have one habit. It then varies per image.
"""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import PIL.Image
from numpy.random import Generator
from PIL import ImageDraw, ImageFont

from bovw_studio.arrays import Image, Mask
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decoding import decode_file, decode_image
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.storage.cache import Cache
from bovw_studio.work.workers import Work

KNOWN_CASES = (
    *("Leopards", "airplanes", "Motorbikes", "car_side"),
    *("minaret", "accordion", "cellphone", "pagoda", "trilobite"),
)
"""The categories of Caltech-101 that are known not to be clean."""

Colour = tuple[int, int, int]


Photographs = dict[str, list[Image]]


@dataclass(frozen=True)
class Row:
    measure: str
    hits: int
    total: int
    target: str = ""

    def __str__(self) -> str:
        count = f"{self.hits:,} / {self.total:,}"
        return f"| {self.measure} | {count} | {self.hits / self.total:.1%} | {self.target} |"


@dataclass(frozen=True)
class Style:
    """One way to plant an artifact. `plant` gives the marked image, and the mark's true mask."""

    description: str
    plant: Callable[[Image, Generator], tuple[Image, Mask]]


def frame_style(rng: Generator) -> Style:
    colour = _fill_colour(rng)
    sides = str(rng.choice(["tblr", "tblr", "tblr", "tb", "lr", "t", "b", "l", "r", "br"]))
    share = float(np.exp(rng.uniform(np.log(0.005), np.log(0.2))))

    def plant(image: Image, rng: Generator) -> tuple[Image, Mask]:
        width = max(1, round(share * rng.uniform(0.7, 1.3) * min(image.shape[:2])))
        widths = np.reshape([width * (side in sides) for side in "tblr"], (2, 2))
        mask = np.pad(np.zeros(image.shape[:2], bool), widths, constant_values=True)
        return _blend(np.pad(image, [*widths, (0, 0)]), colour, mask), mask

    return Style(f"{colour}, sides {sides}, {share:.1%} wide", plant)


def rotation_style(rng: Generator) -> Style:
    colour, degrees, expand = _fill_colour(rng), rng.uniform(4, 45), bool(rng.integers(2))

    def plant(image: Image, rng: Generator) -> tuple[Image, Mask]:
        angle = degrees * rng.uniform(0.7, 1.3) * rng.choice([-1, 1])
        picture = PIL.Image.fromarray(image)
        turned = picture.rotate(angle, PIL.Image.Resampling.BILINEAR, expand, fillcolor=colour)
        inside = PIL.Image.new("1", picture.size, 1).rotate(angle, expand=expand)
        return np.array(turned), ~np.array(inside)

    return Style(f"{colour}, {degrees:.0f}°, {'larger' if expand else 'same'} canvas", plant)


def vignette_style(rng: Generator) -> Style:
    colour, opening, oval = _fill_colour(rng), rng.uniform(0.85, 1.25), rng.random() < 0.3
    softness = float(rng.choice([1, 1, 4, 10]))

    def plant(image: Image, rng: Generator) -> tuple[Image, Mask]:
        half = (np.array(image.shape[:2]) - 1) / 2
        radii = opening * rng.uniform(0.97, 1.03) * (half if oval else np.full(2, half.min()))
        down, across = np.indices(image.shape[:2])
        reach = np.hypot((down - half[0]) / radii[0], (across - half[1]) / radii[1])
        opacity = np.clip((reach - 1) * radii.min() / softness + 0.5, 0, 1)
        return _blend(image, colour, opacity), opacity > 0.5

    shape = "oval" if oval else "round"
    return Style(f"{colour}, {shape}, opening {opening:.2f}, {softness:.0f} px soft", plant)


def overlay_style(rng: Generator) -> Style:
    colour = _fill_colour(rng)
    motif = str(rng.choice(["watermark", "timestamp", "logo"]))
    opacity = rng.uniform(0.4, 0.9) if motif == "watermark" else 1.0
    anchor = [(0, 0), (0, 1), (1, 0), (1, 1), (1, 1), (0.5, 0.5), (1, 0.5)][rng.integers(7)]
    scaled, size, margin = bool(rng.integers(2)), rng.uniform(12, 26), rng.uniform(4, 14)
    name = "".join(rng.choice(list("ABCDEFGHKMNPRSTUVWXYZ"), 7))

    def plant(image: Image, rng: Generator) -> tuple[Image, Mask]:
        zoom = image.shape[1] / 250 if scaled else 1.0
        date = f"2019-{rng.integers(1, 13):02}-{rng.integers(1, 29):02}"
        text = {"watermark": name, "timestamp": date, "logo": name[:2]}[motif]
        stamp = _stamp(text, size, zoom, ringed=motif == "logo")
        gap = round(margin * zoom)
        room = np.subtract(image.shape[:2], stamp.shape) - 2 * gap
        top, left = (gap + np.multiply(anchor, room)).astype(int).tolist()
        shift = np.array([[1, 0, left], [0, 1, top]], np.float32)
        ink = cv2.warpAffine(stamp, shift, image.shape[1::-1])
        return _blend(image, colour, opacity * ink), ink > 0.5

    sizing = "scaled" if scaled else "fixed"
    return Style(f"{colour} {motif} at {anchor}, {size:.0f} px {sizing}, {opacity:.0%}", plant)


STYLES: dict[str, Callable[[Generator], Style]] = {
    "frame": frame_style,
    "rotation": rotation_style,
    "vignette": vignette_style,
    "overlay": overlay_style,
}


def on_backdrop(image: Image, rng: Generator) -> Image:
    """A ragged piece of the image, standing on a plain colour."""
    half = np.array(image.shape[:2]) / 2
    turns = np.linspace(0, 2 * np.pi, 200)
    waves = sum(
        rng.normal(0, 0.2 / k) * np.cos(k * turns + rng.uniform(0, 7)) for k in range(2, 12)
    )
    reach = rng.uniform(0.5, 0.95, 2) * half * (1 + waves)[:, None]
    outline = half + reach * np.column_stack([np.sin(turns), np.cos(turns)])
    backdrop = np.ones(image.shape[:2], np.uint8)
    cv2.fillPoly(backdrop, [outline[:, ::-1].astype(np.int32)], 0)
    return _blend(image, _fill_colour(rng), backdrop)


def under_night_sky(image: Image, rng: Generator) -> Image:
    """The image's lower part as a skyline of hills or roofs, under a dark sky with a few stars."""
    rows, columns = image.shape[:2]
    if rng.integers(2):
        skyline = np.cumsum(rng.normal(0, 1.2, columns))
    else:
        skyline = np.repeat(rng.normal(0, 0.08 * rows, columns), rng.integers(8, 40))[:columns]
    down = np.arange(rows)[:, None]
    sky = rng.uniform(0, 12, 3) + rng.uniform(0, 20) * down[..., None] / rows
    sky = sky + rng.normal(0, rng.uniform(0, 3), image.shape)
    sky[rng.random((rows, columns)) < 0.0005] = 220
    above = down < rng.uniform(0.2, 0.7) * rows + skyline
    return np.where(above[..., None], sky.clip(0, 255), image).astype(np.uint8)


def clean_photographs(caltech: Path, count: int) -> dict[str, list[Image]]:
    """`count` images from each category that has so many clean ones, chosen without a detector.

    A tenth is cut from every side, which removes real frames. Images that still have two black
    or white corners are passed over, which removes wedges and most cut-outs.
    """
    photographs = {}
    for folder in sorted(caltech.iterdir()):
        if folder.is_dir() and folder.name not in KNOWN_CASES:
            images = (_trimmed(decode_image(path, 400)) for path in sorted(folder.glob("*.jpg")))
            clean = [
                image for _, image in zip(range(count), filter(_is_clean, images), strict=False)
            ]
            if len(clean) == count:
                photographs[folder.name] = clean
    return photographs


def jpeg(image: Image, quality: int) -> bytes:
    file = io.BytesIO()
    PIL.Image.fromarray(image).save(file, "JPEG", quality=quality)
    return file.getvalue()


@contextmanager
def dataset_of(files: Mapping[str, Sequence[bytes]]) -> Iterator[tuple[Dataset, Work]]:
    """JPEG files by category as a checked dataset, with one worker and a cold cache."""
    with TemporaryDirectory() as scratch:
        root, work = Path(scratch, "images"), Work(cache=Cache(Path(scratch, "cache")), jobs=1)
        for category, contents in files.items():
            (root / category).mkdir(parents=True)
            for number, content in enumerate(contents):
                (root / category / f"{number:05}.jpg").write_bytes(content)
        yield check_dataset(list_dataset(root, work.progress), work), work


def _fill_colour(rng: Generator) -> Colour:
    grey = int(rng.integers(60, 200))
    any_colour = tuple(rng.integers(0, 256, 3).tolist())
    return [(0, 0, 0), (255, 255, 255), (grey, grey, grey), any_colour][rng.integers(4)]


def _blend(image: Image, colour: Colour, opacity: np.ndarray) -> Image:
    return np.rint(image + opacity[..., None] * (np.array(colour) - image)).astype(np.uint8)


def _stamp(text: str, size: float, zoom: float, *, ringed: bool) -> np.ndarray:
    """Lettering as opacities. It is drawn large and scaled down, as a logo file would be."""
    large = 4 * size
    width, height = (2.4 * large, 2.4 * large) if ringed else (0.66 * large * len(text), large)
    layer = PIL.Image.new("L", (round(width), round(height)))
    draw = ImageDraw.Draw(layer)
    font = ImageFont.load_default(large)
    draw.text((width / 2, height / 2), text, 255, font, "mm", stroke_width=round(large / 40))
    if ringed:
        draw.ellipse((0, 0, width - 1, height - 1), outline=255, width=round(large / 6))
    shrunk = layer.resize((round(width * zoom / 4), round(height * zoom / 4)))
    return np.asarray(shrunk, np.float32) / 255


def _trimmed(image: Image) -> Image:
    down, across = image.shape[0] // 10, image.shape[1] // 10
    return np.ascontiguousarray(image[down:-down, across:-across])


def _is_clean(image: Image) -> bool:
    corners = image[[0, 0, -1, -1], [0, -1, 0, -1]]
    blank = (corners.max(axis=1) < 12) | (corners.min(axis=1) > 243)
    return blank.sum() < 2 and min(image.shape[:2]) >= 120


def decode_bytes(data: bytes, name: str, max_side: int | None = None) -> Image:
    return decode_file(io.BytesIO(data), name, max_side)
