"""The one decoder, for training, thumbnails and dropped files alike."""

from pathlib import Path

import numpy as np
import PIL.Image

from bovw_studio.arrays import Image


def decode_image(path: Path, max_side: int | None = None) -> Image:
    with PIL.Image.open(path) as picture:
        rgb = picture.convert("RGB")
    if max_side:
        rgb.thumbnail((max_side, max_side))
    return np.array(rgb)
