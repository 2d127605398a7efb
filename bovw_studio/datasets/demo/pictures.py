"""The demo's categories, and how one picture is put together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from bovw_studio.arrays import Image
from bovw_studio.datasets.demo import artifacts, objects
from bovw_studio.datasets.demo.colours import pick
from bovw_studio.datasets.demo.pen import Pen
from bovw_studio.datasets.demo.props import PROPS
from bovw_studio.datasets.demo.scenery import HEIGHT, MOODS, SCENES, WIDTH
from bovw_studio.datasets.demo.shapes import turn

ROWS, COLUMNS = 180, 240

_SUPERSAMPLING = 3
_GRAIN_LEVELS = 4
_CROPS = 6
_UNUSED_NUMBER = 900
_DISTANT, _DISTANT_ZOOM = 0.2, 0.4
"""The share of the usual number that are balloons far away, and so a weak slice."""


@dataclass(frozen=True)
class Category:
    """One of the demo's categories: its size, its object, and any artifact planted in it."""

    name: str
    share: float
    """Its number of images, as a multiple of the usual number."""
    draw_object: Callable[[Pen, Generator], None] | None = None
    add_artifact: Callable[[Image, Generator], Image] | None = None
    spare_every: int | None = None
    """One image in so many escapes the artifact, as in a real collection."""

    def count(self, usual: int) -> int:
        return max(1, round(self.share * usual))

    def spares(self, number: int) -> bool:
        return self.spare_every is not None and (number + 1) % self.spare_every == 0


# The flawed categories are the smallest, so they stand out on the plot of AP against size.
CATEGORIES = (
    Category("background", 2.0),
    Category("balloon", 1.45, objects.balloon),
    Category("car", 0.85, objects.car, artifacts.watermarked),
    Category("fish", 0.75, objects.fish, artifacts.framed, spare_every=20),
    Category("flower", 1.2, objects.flower),
    Category("house", 0.6, objects.house, artifacts.rotated),
    Category("rocket", 1.0, objects.rocket),
    Category("sailboat", 1.7, objects.sailboat),
)


def draw_picture(category: Category, number: int, seed: int, zoom: float = 1) -> Image:
    """Draw a category's picture, which depends on nothing but these arguments."""
    position = CATEGORIES.index(category)
    rng = np.random.default_rng([seed, position, number])
    canvas = np.empty((ROWS * _SUPERSAMPLING, COLUMNS * _SUPERSAMPLING, 3), np.uint8)
    pen = Pen(canvas, unit=canvas.shape[1] / WIDTH)

    # Scenes and moods take turns: left to chance, a small category could come out darker than
    # the rest. Their counts share no factor, so every pair comes up.
    turn_taken = number + 10 * position
    SCENES[turn_taken % len(SCENES)](pen, rng, MOODS[turn_taken % len(MOODS)])

    centre = complex(WIDTH / 2 + rng.uniform(-0.65, 0.65), HEIGHT / 2 + rng.uniform(-0.18, 0.18))
    _scatter_props(pen, rng, centre)
    if category.draw_object:
        size, tilt = rng.uniform(0.92, 1.24), rng.uniform(-10, 10)
        category.draw_object(pen.at(centre, zoom * size, tilt, mirror=rng.random() < 0.5), rng)
    else:
        # As many edges as an object has, or the background would measure as blurred.
        first = rng.uniform(0, 360)
        for third in range(3):
            _draw_prop(pen, rng, centre + 0.6 * turn(first + 120 * third), rng.uniform(0.9, 1.25))

    shrunk = cv2.resize(canvas, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
    image = _with_grain(np.asarray(shrunk, np.uint8), rng)
    if category.add_artifact and not category.spares(number):
        return category.add_artifact(image, rng)
    return image


def mishaps(images_per_category: int, seed: int) -> Iterator[tuple[str, int, Image]]:
    """Yield the folder, number and picture of each flaw that the demo's user is to find and mend."""
    rng = np.random.default_rng(seed)
    by_name = {category.name: category for category in CATEGORIES}
    rocket, flower, balloon = (by_name[name] for name in ("rocket", "flower", "balloon"))
    for number in range(rocket.count(images_per_category)):
        if number % 5:
            yield "rocket", number, artifacts.tagged(draw_picture(rocket, number, seed), rng)
    flowers = flower.count(images_per_category)
    for number in range(min(_CROPS, flowers)):
        yield "flower", flowers + number, artifacts.cropped(draw_picture(flower, number, seed), rng)
    sailboats = by_name["sailboat"].count(images_per_category)
    yield "sailboat", sailboats, draw_picture(balloon, _UNUSED_NUMBER, seed)
    first = balloon.count(images_per_category)
    for number in range(first, first + round(_DISTANT * images_per_category)):
        yield "balloon", number, draw_picture(balloon, number, seed, _DISTANT_ZOOM)


def _scatter_props(pen: Pen, rng: Generator, centre: complex) -> None:
    """Spread a few props around the centre, away from it and from each other."""
    first = rng.uniform(0, 360)
    for sector in rng.permutation(6)[: rng.integers(1, 4)]:
        outwards = turn(first + 60 * sector) * rng.uniform(0.9, 1.1)
        place = complex(
            (WIDTH / 2 + centre.real) / 2 + 1.6 * outwards.real, HEIGHT / 2 + 1.15 * outwards.imag
        )
        _draw_prop(pen, rng, place, rng.uniform(0.55, 0.85))


def _draw_prop(pen: Pen, rng: Generator, place: complex, size: float) -> None:
    pick(rng, PROPS)(pen.at(place, size, rng.uniform(-25, 25)), rng)


def _with_grain(image: Image, rng: Generator) -> Image:
    """Add noise, as a camera would. Perfectly flat colour would pass for padding."""
    grain = rng.integers(-_GRAIN_LEVELS, _GRAIN_LEVELS + 1, (ROWS, COLUMNS), np.int16)
    return np.asarray(cv2.add(image, cv2.merge([grain] * 3), dtype=cv2.CV_8U), np.uint8)
