"""Made-up photographs, and datasets of them."""

import cv2
import numpy as np
import PIL.Image

from benchmarks.planting import jpeg
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.decoding import decode_bytes
from bovw_studio.datasets.discovery import list_dataset


def scene(seed, rows=150, columns=200):
    """Coloured shapes on a mottled ground."""
    rng = np.random.default_rng(seed)
    ground = cv2.resize(rng.uniform(50, 205, (5, 6, 3)), (columns, rows))
    for _ in range(12):
        centre = rng.integers(0, (columns, rows)).tolist()
        axes = rng.integers(4, 30, 2).tolist()
        colour = rng.uniform(30, 225, 3).tolist()
        cv2.ellipse(ground, centre, axes, rng.uniform(0, 180), 0, 360, colour, cv2.FILLED)
    grain = rng.normal(0, 3, (rows, columns, 1))
    return (cv2.GaussianBlur(ground, (0, 0), 0.7) + grain).clip(0, 255).astype(np.uint8)


def compressed(image, quality=70):
    return decode_bytes(jpeg(image, quality), "scene")


def filled(image, mask, colour):
    return np.where(mask[..., None], np.array(colour, np.uint8), image), mask


def framed(image, colour=(0, 0, 0), widths=(6, 6, 6, 6)):
    top, bottom, left, right = widths
    mask = np.ones(image.shape[:2], bool)
    mask[top : len(image) - bottom, left : image.shape[1] - right] = False
    return filled(image, mask, colour)


def rotated(image, colour=(0, 0, 0), degrees=20, expand=False):
    picture = PIL.Image.fromarray(image)
    turned = picture.rotate(degrees, PIL.Image.Resampling.BILINEAR, expand, fillcolor=colour)
    inside = PIL.Image.new("1", picture.size, 1).rotate(degrees, expand=expand)
    return np.array(turned), ~np.array(inside)


def vignetted(image, colour=(0, 0, 0), opening=1.1, softness=1):
    half = (np.array(image.shape[:2]) - 1) / 2
    down, across = np.indices(image.shape[:2])
    beyond = np.hypot(down - half[0], across - half[1]) - opening * half.min()
    opacity = np.clip(beyond / softness + 0.5, 0, 1)[..., None]
    return (image + opacity * (np.array(colour) - image)).round().astype(np.uint8), beyond > 0


def stamped(image, colour=(255, 255, 255), text="ACME 24", zoom=1.0):
    """Text near the bottom right corner."""
    ink = np.zeros((24, 90), np.uint8)
    cv2.putText(ink, text, (2, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255, 2)
    ink = cv2.resize(np.pad(ink, ((0, 8), (0, 8))), None, fx=zoom, fy=zoom) > 127
    mask = np.zeros(image.shape[:2], bool)
    mask[-len(ink) :, -ink.shape[1] :] = ink
    return filled(image, mask, colour)


PLANTERS = {"frame": framed, "rotation": rotated, "vignette": vignetted, "overlay": stamped}


def saved(folder, work, images, suffixes=None):
    """A checked dataset of these images by category, as JPEG files unless told otherwise."""
    for category, pictures in images.items():
        (folder / category).mkdir(parents=True)
        suffix = (suffixes or {}).get(category, "jpg")
        for number, picture in enumerate(pictures):
            PIL.Image.fromarray(picture).save(folder / category / f"{number:03}.{suffix}")
    return check_dataset(list_dataset(folder, work.progress), work)
