"""What goes wrong in a real collection besides artifacts, for the demo's user to find and mend."""

from collections.abc import Iterator

import numpy as np

from bovw_studio.arrays import Image
from bovw_studio.datasets.demo.artifacts import cropped, tagged
from bovw_studio.datasets.demo.pictures import CATEGORIES, draw_picture

_BY_NAME = {category.name: category for category in CATEGORIES}
_CROPS = 6
_UNUSED_NUMBER = 900


def mishaps(images_per_category: int, seed: int) -> Iterator[tuple[str, int, Image]]:
    """Pictures to add or replace, each with its folder and number."""
    rng = np.random.default_rng(seed)
    rocket, flower, balloon = (_BY_NAME[name] for name in ("rocket", "flower", "balloon"))
    for number in range(rocket.count(images_per_category)):
        if number % 5:
            yield "rocket", number, tagged(draw_picture(rocket, number, seed), rng)
    flowers = flower.count(images_per_category)
    for number in range(min(_CROPS, flowers)):
        yield "flower", flowers + number, cropped(draw_picture(flower, number, seed), rng)
    sailboats = _BY_NAME["sailboat"].count(images_per_category)
    yield "sailboat", sailboats, draw_picture(balloon, _UNUSED_NUMBER, seed)
