"""How well one loose box finds a mark that moves and changes size, planted on real photographs.

The search's constants were chosen with --tuning. Without it, the photographs and the designs of
the marks are other ones.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.random import Generator
from PIL import ImageDraw, ImageFont

from benchmarks.planting import dataset_of, decode_bytes, jpeg
from bovw_studio.arrays import Bools, Doubles, Image
from bovw_studio.checks.marks.example import Example
from bovw_studio.checks.marks.search import Matches, find_mark
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.work.libraries import use_one_thread_per_chunk

IMAGES = 120
SHARES = (0.05, 0.4, 0.9)
"""Of the images that carry the mark."""
MIN_FOUND, MAX_FLAGGED = 0.9, 0.01
MIN_CONTRAST = 15
"""The median change in grey levels of the pixels that a visible mark touches."""
SIDE = 300
"""Of the image for which a design's length is given."""

TUNING_SHAPES = ("letter", "ruler", "ringed logo", "arrow", "see-through word", "sticker")
SHAPES = (*TUNING_SHAPES, "scale bar", "outlined text", "see-through star")
TUNING_PHOTOS = ("caltech", "caltech, grey", "waterbirds")
PHOTOS = (*TUNING_PHOTOS, "tomato")


@dataclass(frozen=True)
class Trial:
    files: list[bytes]
    marked: Bools
    visible: Bools
    """White ink may land on a white backdrop."""
    centres: Doubles
    """Of each mark, as shares of its image's sides."""
    example: Example


@dataclass(frozen=True)
class PairedScores:
    shape: str
    photos: str
    share: float
    found: int
    planted: int
    visible_found: int
    visible: int
    flagged: int
    clean: int

    @property
    def met(self) -> bool:
        return self.found >= MIN_FOUND * self.planted and self.flagged <= MAX_FLAGGED * self.clean


def design(shape: str, rng: Generator, *, tuning: bool) -> tuple[PIL.Image.Image, float]:
    """A mark drawn large with transparency, and its usual length in pixels."""
    colours = [(255,) * 3, (255,) * 3, (0,) * 3, (int(rng.integers(90, 190)),) * 3]
    colour = [*colours, tuple(rng.permutation([230, 30, rng.integers(256)]).tolist())][
        rng.integers(5)
    ]
    layer = PIL.Image.new("RGBA", (600, 300), (*colour, 0))
    draw, font = ImageDraw.Draw(layer), ImageFont.load_default
    name = "".join(rng.choice(list("ABCDEGHKMNPRS" if tuning else "abdefghkpqty24TWZ"), 6))
    opacity, length = 1.0, rng.uniform(28, 44)
    if shape == "letter":
        letter = str(rng.choice(list("LRA" if tuning else "FPTK4")))
        draw.text((300, 150), letter, colour, font(240), "mm", stroke_width=int(rng.integers(2, 9)))
        length = rng.uniform(22, 36)
    elif shape == "ruler":
        gap, long_every = (50, 2) if tuning else (36, 5)
        draw.rectangle((40, 100, 552, 110), colour)
        for tick, left in enumerate(range(40, 545, gap)):
            draw.rectangle((left, 100, left + 9, 150 if tick % long_every else 185), colour)
        length = rng.uniform(75, 110)
    elif shape == "ringed logo":
        draw.ellipse((160, 10, 440, 290), outline=colour, width=20 if tuning else 14)
        draw.text((300, 150), name[:2], colour, font(130), "mm", stroke_width=3)
    elif shape == "arrow":
        shaft, head = (20, 70) if tuning else (13, 55)
        half = [(180, shaft), (330, shaft), (330, head), (430, 0)]
        draw.polygon(
            [(x, 150 + y) for x, y in half] + [(x, 150 - y) for x, y in half[::-1]], colour
        )
        layer = layer.rotate(0 if tuning else rng.uniform(0, 360), fillcolor=(*colour, 0))
    elif shape == "see-through word":
        draw.text((300, 150), name, colour, font(110), "mm", stroke_width=3)
        opacity, length = rng.uniform(0.4, 0.7), rng.uniform(75, 110)
    elif shape == "sticker":
        paper = tuple(rng.permutation([240, 40, rng.integers(256)]).tolist())
        draw.rounded_rectangle((170, 40, 430, 260), 110 if tuning else 30, paper)
        draw.text((300, 150), name[0], colour, font(150), "mm", stroke_width=4)
    elif shape == "scale bar":
        draw.rectangle((100, 190, 500, 212), colour)
        draw.text((300, 125), "50 mm", colour, font(100), "mm", stroke_width=2)
        length = rng.uniform(55, 80)
    elif shape == "outlined text":
        draw.text(
            (300, 150), name[:3], "white", font(160), "mm", stroke_width=10, stroke_fill="black"
        )
        length = rng.uniform(45, 65)
    else:
        turns, radii = np.arange(10) * np.pi / 5, np.tile([140, 58], 5)
        corners = np.column_stack([300 + radii * np.sin(turns), 150 - radii * np.cos(turns)])
        draw.polygon(corners.ravel().tolist(), colour)
        opacity = rng.uniform(0.5, 0.8)
    layer.putalpha(layer.getchannel("A").point(lambda alpha: round(alpha * opacity)))
    return layer.crop(layer.getbbox()), length


def planted(
    image: Image, mark: PIL.Image.Image, length: float, rng: Generator
) -> tuple[Image, Doubles]:
    """The image with the mark somewhere on it, and [[top, bottom], [left, right]] as shares."""
    tilted = mark.rotate(rng.uniform(-2, 2), PIL.Image.Resampling.BILINEAR, expand=True)
    picture = PIL.Image.fromarray(image)
    zoom = min(length / max(mark.size), *np.divide(picture.size, tilted.size))
    size = np.maximum(np.multiply(tilted.size, zoom), 1).astype(int)
    small = tilted.resize(size.tolist(), PIL.Image.Resampling.LANCZOS)
    corner = rng.integers(0, picture.size - size + 1)
    picture.paste(small, corner.tolist(), small)
    box = np.column_stack([corner, corner + size]) / np.array(picture.size)[:, None]
    return np.array(picture), box[::-1]


def photographs(data: Path, kind: str, rng: Generator, *, tuning: bool) -> list[Image]:
    folder = {"waterbirds": "waterbirds/images", "tomato": "tomato"}.get(kind, "caltech101")
    paths = sorted(path for path in (data / folder).rglob("*") if path.suffix in (".jpg", ".webp"))
    half = paths[: len(paths) // 2] if tuning else paths[len(paths) // 2 :]
    images = (decode_image(half[at], 400) for at in rng.permutation(len(half)))
    large = (image for image in images if min(image.shape[:2]) >= 120)
    chosen = [next(large) for _ in range(IMAGES)]
    if kind.endswith("grey"):
        greys = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in chosen)
        return [cv2.cvtColor((0.85 * grey).astype(np.uint8), cv2.COLOR_GRAY2RGB) for grey in greys]
    return chosen


def make_trial(
    images: Sequence[Image], shape: str, share: float, rng: Generator, *, tuning: bool
) -> Trial:
    """The first image holds the example. With the shape "", that is a piece of the photograph."""
    marked = np.arange(len(images)) <= share * len(images)
    mark, length = design(shape or "letter", rng, tuning=tuning)
    scaled, quality = rng.random() < 0.5, int(rng.integers(65, 93))
    files, boxes = [], np.zeros((len(images), 2, 2))
    contrasts = np.zeros(len(images))
    for row, image in enumerate(images):
        shown = image
        if marked[row]:
            zoom = np.sqrt(image.shape[0] * image.shape[1]) / (0.87 * SIDE) if scaled else 1
            zoom *= np.exp(rng.uniform(np.log(0.65), np.log(1.5))) if row else 1
            # Nobody would draw a box round a mark that they can hardly see.
            for _ in range(1 if row else 20):
                shown, boxes[row] = planted(image, mark, length * zoom, rng)
                change = cv2.absdiff(shown, image).max(axis=2)
                contrasts[row] = np.median(change[change > 0]) if change.any() else 0
                if contrasts[row] > 2 * MIN_CONTRAST:
                    break
        files.append(jpeg(shown if shape else image, quality))
    first = decode_bytes(files[0], "example")
    sides = np.array(first.shape[:2])[:, None]
    slack = rng.uniform(0.05, 0.5, (2, 2)) * np.sqrt((np.diff(boxes[0]) * sides).prod()) / sides
    box = (boxes[0] + slack * [-1, 1]).ravel().tolist()
    example = Example.of("all/00000.jpg", first, tuple(box))
    return Trial(files, marked, contrasts >= MIN_CONTRAST, boxes.mean(axis=2), example)


def count(trial: Trial, matches: Matches) -> list[int]:
    """A mark is found only if its box is in the right place. The example's own is not counted."""
    flagged = matches.scores >= matches.threshold
    within = (matches.boxes[:, ::2] <= trial.centres) & (trial.centres <= matches.boxes[:, 1::2])
    found, clean = (flagged & within.all(axis=1) & trial.marked)[1:], ~trial.marked
    visible = trial.visible[1:]
    groups = found, trial.marked[1:], found & visible, visible, flagged & clean, clean
    return [int(group.sum()) for group in groups]


def trials(data: Path, seed: int, *, tuning: bool) -> Iterator[tuple[str, str, float, Trial]]:
    shapes, kinds = (TUNING_SHAPES, TUNING_PHOTOS) if tuning else (SHAPES, PHOTOS)
    for (at, shape), (column, kind) in product(enumerate([*shapes, "", ""]), enumerate(kinds)):
        rng = np.random.default_rng([seed, at, column, tuning])
        share = SHARES[(at + column + seed) % len(SHARES)] if shape else 0
        images = photographs(data, kind, rng, tuning=tuning)
        yield shape, kind, share, make_trial(images, shape, share, rng, tuning=tuning)


def print_table(outcomes: Sequence[PairedScores]) -> None:
    print(
        "| Trials | Marks found | Visible marks found | Clean images flagged | Met both targets |"
    )
    print("| --- | --- | --- | --- | --- |")
    marked = [each for each in outcomes if each.shape]
    groupings: list[tuple[Sequence[PairedScores], Callable[[PairedScores], str]]] = [
        (marked, lambda each: each.shape),
        (marked, lambda each: each.photos),
        (
            sorted(marked, key=lambda each: each.share),
            lambda each: f"on {each.share:.0%} of images",
        ),
        (marked, lambda _: "all marks"),
        ([each for each in outcomes if not each.shape], lambda _: "a box round no mark"),
    ]
    for among, name_of in groupings:
        for name in dict.fromkeys(map(name_of, among)):
            group = [each for each in among if name_of(each) == name]
            counts = np.sum([astuple(each)[3:] for each in group], axis=0).reshape(3, 2)
            shares = [f"{hits / total:.2%} of {total:,}" if total else "" for hits, total in counts]
            met = f"{sum(each.met for each in group)} / {len(group)}"
            print(f"| {name} | {' | '.join(shares)} | {met} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of caltech101, waterbirds and tomato")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--tuning", action="store_true", help="use the photographs and marks tuned on"
    )
    arguments = parser.parse_args()
    outcomes, seconds = [], 0.0
    with use_one_thread_per_chunk():
        for *names, trial in trials(arguments.data, arguments.seed, tuning=arguments.tuning):
            with dataset_of({"all": trial.files}) as (dataset, work):
                start = time.process_time()
                matches = find_mark(dataset, [trial.example], [], work)
                seconds += time.process_time() - start
            outcomes.append(PairedScores(*names, *count(trial, matches)))
    print_table(outcomes)
    print(
        f"\n{1000 * seconds / IMAGES / len(outcomes):.0f} ms an image, with learning, on one core."
    )


if __name__ == "__main__":
    main()
