"""What to put behind an image that is partly transparent."""

import cv2
import numpy as np
import PIL.Image

_NEARLY_WHITE = 230
_LEAST_CLEAR = 0.05


def laid_on(picture: PIL.Image.Image, colour: str) -> PIL.Image.Image:
    """Composite a transparent picture over a plain colour, and return it as RGB."""
    layer = picture.convert("RGBA")
    ground = PIL.Image.new("RGB", layer.size, colour)
    ground.paste(layer, mask=layer)
    return ground


def visible_ground(picture: PIL.Image.Image) -> str:
    """Return "white", or "black" if the shape's outline would vanish on white."""
    layer = np.asarray(picture.convert("RGBA"))
    alpha = layer[..., 3]
    is_solid = alpha > alpha.max() // 2
    outline = is_solid > cv2.erode(is_solid.view(np.uint8), np.ones((5, 5), np.uint8))
    if is_solid.mean() > 1 - _LEAST_CLEAR or not outline.any():
        return "white"
    is_light = layer[outline, :3].min(axis=1) >= _NEARLY_WHITE
    # A photo that was cut out loosely has a white outline too, and plenty inside it.
    is_light_inside = layer[is_solid, :3].min(axis=1) >= _NEARLY_WHITE
    return "black" if is_light.mean() > 0.8 and is_light_inside.mean() > 0.5 else "white"
