"""The search for copies: on planted ones, on real ones, and at ten times the images.

python -m benchmarks.copies DATA planted [--seed N]
python -m benchmarks.copies DATA real
python -m benchmarks.copies DATA scale
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.random import Generator
from PIL import ImageEnhance, ImageOps

from benchmarks.planting import dataset_of, jpeg
from benchmarks.running import print_table
from bovw_studio.arrays import Image
from bovw_studio.datasets.copies.lookalikes import Lookalikes
from bovw_studio.datasets.copies.search import find_lookalikes
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.work.libraries import use_one_thread_per_chunk

PER_KIND = 40
Picture = PIL.Image.Image


def cropped(picture: Picture, rng: Generator) -> Picture:
    kept = rng.uniform(0.6, 0.95, 2)
    corner = rng.uniform(0, 1 - kept)
    crop = picture.crop((np.tile(picture.size, 2) * [*corner, *corner + kept]).tolist())
    return crop.resize(picture.size) if rng.random() < 0.5 else crop


def tilted(picture: Picture, rng: Generator) -> Picture:
    fill, expand = str(rng.choice(["black", "white"])), bool(rng.integers(2))
    return picture.rotate(rng.uniform(-30, 30), PIL.Image.BILINEAR, expand, fillcolor=fill)


def turned(picture: Picture, rng: Generator) -> Picture:
    return picture.transpose(PIL.Image.Transpose(rng.integers(7)))


def exposed(picture: Picture, rng: Generator) -> Picture:
    return ImageEnhance.Brightness(picture).enhance(rng.uniform(0.5, 1.3))


def resized(picture: Picture, rng: Generator) -> Picture:
    return picture.resize((rng.uniform(0.35, 1.6, 2) * picture.size).astype(int).tolist())


def compressed(picture: Picture, rng: Generator) -> Picture:
    options = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(15, 60))]
    return PIL.Image.fromarray(cv2.imdecode(cv2.imencode(".jpg", np.array(picture), options)[1], 1))


def all_at_once(picture: Picture, rng: Generator) -> Picture:
    return exposed(turned(tilted(cropped(picture, rng), rng), rng), rng)


def with_something_moved(picture: Picture, rng: Generator) -> Picture:
    """As in the next frame of a video: the camera shakes, and a part of the scene shifts."""
    side, frame = int(min(picture.size) * rng.uniform(0.15, 0.4)), picture.copy()
    left, top = rng.integers(0, np.subtract(picture.size, 1.5 * side)).tolist()
    frame.paste(
        picture.crop((left, top, left + side, top + side)), (left + side // 2, top + side // 3)
    )
    shake = rng.uniform(0, 0.05, 4) * [1, 1, -1, -1] + [0, 0, 1, 1]
    return frame.crop((np.tile(picture.size, 2) * shake).tolist())


def scratched(picture: Picture, rng: Generator) -> Picture:
    pixels = np.array(picture)
    start = (rng.uniform(0.3, 0.7, 2) * picture.size).astype(int)
    ink = 0 if pixels[start[1], start[0]].mean() > 128 else 255
    cv2.line(pixels, start.tolist(), (start + np.array([14, 8])).tolist(), (ink,) * 3, 2)
    return PIL.Image.fromarray(pixels)


ALTERATIONS: dict[str, Callable[[Picture, Generator], Picture]] = {
    "Cropped": cropped,
    "Tilted": tilted,
    "Turned or flipped": turned,
    "Dimmed or brightened": exposed,
    "Greyed": lambda picture, _: ImageOps.grayscale(picture).convert("RGB"),
    "Resized and stretched": resized,
    "JPEG quality 15 to 60": compressed,
    "Cropped, tilted, turned and dimmed": all_at_once,
    "No copy: something moved": with_something_moved,
    "No copy: a scratch of 16 px": scratched,
}


def pairs_of(found: Lookalikes) -> set[tuple[int, ...]]:
    return {pair for each in found.copies for pair in combinations(sorted(each.rows), 2)}


def planted(data: Path, seed: int) -> None:
    rng, paths = np.random.default_rng(seed), sorted(data.glob("caltech101/*/*.jpg"))
    paths = [path for path in paths if not path.parent.name.startswith(("Faces", "Leopards"))]
    kinds = np.repeat(list(ALTERATIONS), PER_KIND)
    images = [decode_image(paths[at], 600) for at in rng.choice(len(paths), len(kinds), False)]
    altered: list[Image] = [
        np.array(ALTERATIONS[kind](PIL.Image.fromarray(image), rng))
        for kind, image in zip(kinds, images, strict=True)
    ]
    files = {"a": [jpeg(each, 90) for each in images], "b": [jpeg(each, 80) for each in altered]}
    with dataset_of(files) as (dataset, work):
        found = find_lookalikes(dataset, replace(work, jobs=2))
    copies, near = pairs_of(found), found.scenes_in(dataset, dataset).groups
    tally = Counter(
        (kind, (at, at + len(kinds)) in copies, any({at, at + len(kinds)} <= {*g} for g in near))
        for at, kind in enumerate(kinds)
    )
    print_table(
        [f"Of {PER_KIND}", "Copies", "Near-copies", "Neither"],
        (
            [
                k,
                tally[k, True, True] + tally[k, True, False],
                tally[k, False, True],
                tally[k, False, False],
            ]
            for k in ALTERATIONS
        ),
    )


def real(data: Path) -> None:
    """The files' names give the truth. The search sees them shuffled, under numbers."""
    caltech, rows = sorted(data.glob("caltech101/*/*.jpg")), []
    for title, paths, name_of in (
        ("Tomato leaves", sorted(data.glob("tomato/*/*.jpg")), lambda p: p.name.split(".rf.")[0]),
        ("`Faces` and `Faces_easy`", caltech, lambda p: p.name if "Faces" in p.parent.name else p),
    ):
        paths = np.random.default_rng(0).permutation(paths).tolist()
        with dataset_of({"all": [path.read_bytes() for path in paths]}) as (dataset, work):
            found = pairs_of(find_lookalikes(dataset, replace(work, jobs=2)))
        namesakes = defaultdict(list)
        for row, path in enumerate(paths):
            namesakes[name_of(path)].append(row)
        known = {pair for each in namesakes.values() for pair in combinations(each, 2)}
        rows.append([title, f"{len(paths):,}", len(known), len(known & found), len(found - known)])
    print_table(["Copies", "Among", "Known pairs", "Found", "Other pairs"], rows)


def scale(data: Path) -> None:
    """At both sizes, every tenth image is a cropped copy."""
    rng, rows, seconds = np.random.default_rng(0), [], []
    paths = [*data.glob("caltech101/*/*.jpg"), *data.glob("waterbirds/images/**/*.*")]
    paths = sorted(p for p in paths if not p.parent.name.startswith(("Faces", "Leopards")))
    paths = rng.permutation(paths).tolist()
    for count in (len(paths) // 10, len(paths) // 10 * 10):
        files = [path.read_bytes() for path in paths[:count]]
        originals = (PIL.Image.fromarray(decode_image(path, 600)) for path in paths[:count:9])
        files += [jpeg(np.array(cropped(picture, rng)), 85) for picture in originals]
        with dataset_of({"all": files}) as (dataset, work):
            began = time.perf_counter()
            find_lookalikes(dataset, replace(work, jobs=2))
            seconds.append(time.perf_counter() - began)
        rows.append([f"{len(files):,}", f"{seconds[-1]:.1f}", f"{seconds[-1] / seconds[0]:.1f}"])
    print_table(["Images", "Seconds", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of caltech101, waterbirds and tomato")
    parser.add_argument("part", choices=["planted", "real", "scale"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with use_one_thread_per_chunk():
        if arguments.part == "planted":
            planted(arguments.data, arguments.seed)
        else:
            {"real": real, "scale": scale}[arguments.part](arguments.data)


if __name__ == "__main__":
    main()
