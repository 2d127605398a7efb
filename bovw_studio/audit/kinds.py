"""The kinds of artifact that the audit knows."""

from typing import Literal, get_args

Kind = Literal[
    "frame",
    "rotation",
    "vignette",
    "overlay",
    "greyscale",
    "size",
    "encoding",
    "brightness",
    "blur",
]

KINDS: tuple[Kind, ...] = get_args(Kind)

MASKED_KINDS: tuple[Kind, ...] = ("frame", "rotation", "vignette", "overlay")
"""These cover a region of the image, which can be hidden, planted or erased."""

TITLES: dict[Kind, str] = {
    "frame": "Frame or padding",
    "rotation": "Corner wedges",
    "vignette": "Round vignette",
    "overlay": "Watermark or stamp",
    "greyscale": "Greyscale or colour",
    "size": "Size and shape",
    "encoding": "File format",
    "brightness": "Brightness",
    "blur": "Sharpness",
}
