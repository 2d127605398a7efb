"""How well the audit finds planted artifacts, copies and wrong labels, and how rarely it cries wolf.

python -m benchmarks.audit CALTECH_FOLDER [--trials N] [--seed N]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.planting import (
    KNOWN_CASES,
    STYLES,
    Photographs,
    Row,
    clean_photographs,
    dataset_of,
    decode_bytes,
    jpeg,
    on_backdrop,
    under_night_sky,
)
from benchmarks.verdicts import all_verdicts, flipped_labels
from bovw_studio.arrays import Image
from bovw_studio.checks.artifacts import REGION_DETECTORS
from bovw_studio.checks.artifacts.borders import find_border
from bovw_studio.checks.artifacts.detector import WORKING_SIDE
from bovw_studio.checks.artifacts.marks import Regions
from bovw_studio.checks.artifacts.survey import survey_images
from bovw_studio.checks.findings import find_findings
from bovw_studio.datasets.decoding import decode_image
from bovw_studio.work.libraries import use_one_thread_per_chunk

PER_CATEGORY = 30
SHUFFLES = 100
LOOK_ALIKES = 500


def planted_artifacts(
    photographs: Photographs, kind: str, trials: int, rng: Generator
) -> Iterator[Row]:
    """Each trial marks half or more of one category, beside one clean category."""
    found = stray = marked = seen = unmarked = false = 0
    for _ in range(trials):
        style, quality = STYLES[kind](rng), int(rng.integers(60, 96))
        target, other = (photographs[name] for name in rng.choice(list(photographs), 2, False))
        count = int(rng.choice([0.5, 0.5, 0.75, 1.0]) * len(target))
        planted = [style.plant(image, rng)[0] for image in target[:count]] + target[count:]
        files = {"a": planted, "b": other}
        encoded = {name: [jpeg(image, quality) for image in files[name]] for name in files}
        with dataset_of(encoded) as (dataset, work):
            survey = survey_images(dataset, work)
        findings = find_findings([*survey.candidates()], dataset.labels, dataset.categories)
        masked = {(f.kind, f.category) for f in findings if f.kind in REGION_DETECTORS}
        flagged = Regions(survey.marks).marked(kind)
        found += (kind, "a") in masked
        stray += bool(masked - {(kind, "a")})
        marked, seen = marked + count, seen + int((flagged < count).sum())
        unmarked, false = unmarked + survey.count - count, false + int((flagged >= count).sum())
        if masked != {(kind, "a")}:
            print(f"{kind} ({style.description}) on {count} images gave {sorted(masked)}")
    yield Row(f"{kind}: finding made", found, trials, "≥ 95%")
    yield Row(f"{kind}: another masked finding made", stray, trials)
    yield Row(f"{kind}: planted images flagged", seen, marked)
    yield Row(f"{kind}: other images flagged", false, unmarked)


def shuffled_labels(photographs: Photographs, rng: Generator) -> Iterator[Row]:
    """Every kind is planted on one of eight categories, so that there are traits to misplace."""
    names = rng.choice(list(photographs), 8, replace=False)
    files = {name: photographs[name] for name in names}
    for name, style in zip(names, (make(rng) for make in STYLES.values()), strict=False):
        files[name] = [style.plant(image, rng)[0] for image in files[name]]
    encoded = {name: [jpeg(i, int(rng.integers(60, 96))) for i in files[name]] for name in files}
    with dataset_of(encoded) as (dataset, work):
        survey = survey_images(dataset, work)
    shuffles = (rng.permutation(dataset.labels) for _ in range(SHUFFLES))
    quiet = sum(
        not find_findings([*survey.candidates()], labels, dataset.categories) for labels in shuffles
    )
    yield Row("shuffled labels: runs without a finding", quiet, SHUFFLES, "≥ 95%")


def has_plain_backdrop(image: Image) -> bool:
    """Whether a quarter of the image, and nearly all of its edge, has one colour that also reaches
    into its middle half. The last rule keeps out most framed pictures."""
    rows, columns = image.shape[:2]
    edge = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    colour = np.median(edge, axis=0)

    def share(pixels: Image) -> float:
        return (np.abs(pixels - colour).max(axis=-1) <= 10).mean()

    middle = image[rows // 4 : -rows // 4 : 3, columns // 4 : -columns // 4 : 3]
    return share(edge) >= 0.9 and share(image[::3, ::3]) >= 0.25 and share(middle) >= 0.05


def has_dark_sky(image: Image) -> bool:
    return np.percentile(image[: len(image) // 4 : 3, ::3].max(axis=2), 90) < 40


def real_look_alikes(caltech: Path) -> Iterator[tuple[Path, Image]]:
    """The images that the two rules above pick. A few of them do have an artifact."""
    for path in sorted(caltech.glob("*/*.jpg")):
        if path.parent.name not in KNOWN_CASES:
            image = decode_image(path, WORKING_SIDE)
            if has_plain_backdrop(image) or has_dark_sky(image):
                yield path, image


def look_alikes(caltech: Path, photographs: Photographs, rng: Generator) -> Iterator[Row]:
    flags = [find_border(image) is not None for _, image in real_look_alikes(caltech)]
    yield Row("real backdrops and dark skies: flagged, true artifacts too", sum(flags), len(flags))
    images = [image for category in photographs.values() for image in category]
    for name, compose in (("backdrops", on_backdrop), ("night skies", under_night_sky)):
        flagged = 0
        for index in rng.choice(len(images), LOOK_ALIKES):
            file = jpeg(compose(images[index], rng), int(rng.integers(60, 96)))
            flagged += find_border(decode_bytes(file, name, WORKING_SIDE)) is not None
        yield Row(f"composited {name}: flagged", flagged, LOOK_ALIKES, "≤ 2%")


def measure(caltech: Path, trials: int, seed: int) -> Iterator[Row]:
    photographs = clean_photographs(caltech, PER_CATEGORY)
    streams = iter(np.random.default_rng(seed).spawn(len(REGION_DETECTORS) + 5))
    for kind in REGION_DETECTORS:
        yield from planted_artifacts(photographs, kind, trials, next(streams))
    yield from shuffled_labels(photographs, next(streams))
    yield from look_alikes(caltech, photographs, next(streams))
    larger = clean_photographs(caltech, 2 * PER_CATEGORY)
    yield from flipped_labels(larger, next(streams))
    yield from all_verdicts(larger, max(1, trials // 6), next(streams))


def print_table(rows: list[Row]) -> None:
    print("| Measure | Count | Share | Target |", "| --- | --- | --- | --- |", *rows, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caltech", type=Path, help="the folder of Caltech-101's categories")
    parser.add_argument("--trials", type=int, default=50, help="planted datasets per kind")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with use_one_thread_per_chunk():
        print_table(list(measure(arguments.caltech, arguments.trials, arguments.seed)))


if __name__ == "__main__":
    main()
