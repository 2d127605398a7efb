"""Made-up photographs, and datasets of them."""

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from benchmarks.planting import decode_bytes, jpeg
from bovw_studio.datasets.checking import check_dataset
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
    ink = PIL.Image.new("L", (90, 24))  # OpenCV's own lettering differs between its versions.
    ImageDraw.Draw(ink).text((2, 1), text, 255, ImageFont.load_default(18), stroke_width=0.5)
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


def lettered(image, rng, letter="R"):
    """A white letter of any size in any place, and the box round it: x, y, width and height."""
    size = rng.uniform(0.9, 1.2)
    (width, height), _ = cv2.getTextSize(letter, cv2.FONT_HERSHEY_SIMPLEX, size, 3)
    x, y = rng.integers(6, (image.shape[1] - width - 6, len(image) - height - 6)).tolist()
    marked = cv2.putText(
        image // 4 * 3, letter, (x, y + height), 0, size, (255,) * 3, 3, cv2.LINE_AA
    )
    return marked, (x - 3, y - 4, width + 6, height + 8)


def write_lettered(root, count=30):
    """Two categories of the same scenes, of which one has a moving letter. Returns each one's box."""
    rng, boxes = np.random.default_rng(0), {}
    for number in range(2 * count):
        image, path = scene(number, 96, 128), f"{('plain', 'marked')[number % 2]}/{number}.png"
        if number % 2:
            image, boxes[path] = lettered(image, rng)
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(image if number % 2 else image // 4 * 3).save(root / path)
    return boxes


def creature_on(ground, kind, rng):
    """A face with ears that point up or down, in the middle of green blades or blue waves."""
    down, across = np.indices((112, 112))
    waves = np.sin((down if ground else across) / 2 + rng.uniform(0, 6))[..., None]
    tint = np.array([(60, 130, 50), (50, 100, 190)][ground]) + rng.normal(0, 12, 3)
    image = (tint + 18 * waves + rng.normal(0, 5, (112, 112, 1))).clip(0, 255).astype(np.uint8)
    (x, y), fur = rng.integers(46, 66, 2).tolist(), rng.integers(170, 256, 3).tolist()
    for side in (-1, 1):
        cv2.ellipse(image, (x + 12 * side, y + (12 if kind else -14)), (4, 9), 0, 0, 360, fur, -1)
    cv2.circle(image, (x, y), 14, fur, -1)
    for side in (-1, 1):
        cv2.circle(image, (x + 6 * side, y - 3), 2, (0, 0, 0), -1)
    for spot in rng.integers(-9, 10, (2, 2)):  # Or some would be copies.
        cv2.circle(image, np.add(spot, (x, y)).tolist(), 1, (90, 60, 30), -1)
    return cv2.line(image, (x - 4, y + 6), (x + 4, y + 6), (120, 0, 0), 2)


def write_creatures(root, count=40, exceptions=4):
    """Each kind stands on its own ground, but for its first few images."""
    rng = np.random.default_rng(0)
    for kind, number in np.ndindex(2, count):
        path = root / ("hare", "hound")[kind] / f"{number:02}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(creature_on(kind ^ (number < exceptions), kind, rng)).save(path)
    return root


def write_clinics(root, count=120):
    """Sick and well differ faintly, and clinics starkly. In training, most of the sick are in A."""
    rng, lines = np.random.default_rng(0), ["file,label,split,clinic,sex,code,row"]
    root.mkdir(parents=True)
    for number in range(2 * count):
        sick, tests = number % 2, number >= count
        in_a = sick ^ (rng.random() < (0.5 if tests else 0.1))
        image = rng.normal(120, 25, (12, 12, 3))
        image[4:8, 2:5] += 70 * in_a
        image[4:8, 7:10] += 14 * sick
        PIL.Image.fromarray(image.clip(0, 255).astype(np.uint8)).save(root / f"{number}.png")
        cells = ("well", "sick")[sick], ("train", "test")[tests], "BA"[in_a], rng.choice(["F", "M"])
        lines.append(",".join([f"{number}.png", *cells, str(sick), str(number)]))
    (root / "labels.csv").write_text("\n".join(lines))
    return root
