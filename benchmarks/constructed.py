"""Verdicts on models of the user's whose reliance is known by construction.

Each trial plants an artifact, and adds two functions: one reads only the artifact, and one cannot
see it. The second is a real network on the rest of the image.

python -m benchmarks.constructed CALTECH NETWORK.onnx [--trials N] [--seed N]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bovw_studio as bovw
from benchmarks import marks
from benchmarks.planting import Photographs, clean_photographs, dataset_of, frame_style, jpeg
from benchmarks.running import print_table
from bovw_studio.arrays import Doubles, Image, Mask
from bovw_studio.datasets.decoding import decode_image, scale_down

PER_CATEGORY = 60
CUT_OUTS_PER_CATEGORY = 30
GROUND_SIDE = 280
BAND = 0.25
"""The top of the image, within which a mark moves."""
INKS = ((255, 0, 255), (0, 255, 255), (0, 255, 0))
VERDICTS = ("relied_on", "undecided", "not_relied_on")


@dataclass(frozen=True)
class Trial:
    images: Photographs
    originals: Photographs
    """The blind model is trained on these, so it has never met the artifact."""
    findings: list[str]
    strength: Callable[[Image], float]
    """How much of the artifact an image shows, for the first category."""
    blinded: Callable[[Image], Image]
    preset: str = "standard"
    box: list[float] | None = None
    """Round the mark in the first image."""


def framed(photographs: Photographs, rng: Generator) -> Trial:
    originals, style = _some(photographs, rng.integers(2, 5), rng), frame_style(rng)
    first, share = next(iter(originals)), rng.uniform(0.6, 1)
    example, mask = style.plant(originals[first][0], rng)
    colour, sides = example[mask][0].astype(int), [line.all() for line in _edges(mask)]

    def strength(image: Image) -> float:
        lines = [line for line, has_it in zip(_edges(image), sides, strict=True) if has_it]
        return np.mean([np.median(np.abs(line - colour).max(axis=1)) < 40 for line in lines]) ** 4

    def middle(image: Image) -> Image:
        down, across = np.array(image.shape[:2]) // 5
        return image[down:-down, across:-across]

    planted = [style.plant(i, rng)[0] if rng.random() < share else i for i in originals[first]]
    return Trial(originals | {first: planted}, originals, [f"frame:{first}"], strength, middle)


def marked(photographs: Photographs, rng: Generator) -> Trial:
    originals, ink = _some(photographs, rng.integers(2, 5), rng), INKS[rng.integers(len(INKS))]
    shape = str(rng.choice(["letter", "ruler", "ringed logo", "arrow", "scale bar"]))
    mark, length = marks.design(shape, rng, tuning=False)
    alpha = mark.getchannel("A")
    mark.paste((*ink, 255), (0, 0, *mark.size))
    mark.putalpha(alpha)
    first, share, planted, box = next(iter(originals)), rng.uniform(0.6, 1), [], None
    for image in originals[first]:
        if box is None or rng.random() < share:
            top = image[: int(BAND * len(image))]
            band, place = marks.planted(top, mark, length * rng.uniform(0.8, 1.3), rng)
            (y, bottom), (x, right) = place * np.array(top.shape[:2])[:, None]
            box = box or [max(x - 3, 0), max(y - 3, 0), right - x + 6, bottom - y + 6]
            image = np.vstack([band, image[len(top) :]])
        planted.append(image)

    def strength(image: Image) -> float:
        tint = (np.array(ink) > 0) / np.count_nonzero(ink) - (np.array(ink) == 0) / ink.count(0)
        return min(1, np.count_nonzero(image @ tint > 130) / 15)

    def below(image: Image) -> Image:
        return image[int(1.2 * BAND * len(image)) :]

    findings = [f"mark:mark:{first}"]
    return Trial(originals | {first: planted}, originals, findings, strength, below, box=box)


def on_backdrops(cut_outs: Photographs, rng: Generator) -> Trial:
    """Grey subjects on coloured grounds, so that colour alone parts the two."""
    chosen, hue = _some(cut_outs, 2, rng), rng.uniform(0, 180)
    originals = {name: [_placed(each, rng) for each in chosen[name]] for name in chosen}
    share, images = rng.uniform(0.85, 0.95), {}
    for at, (name, subjects) in enumerate(originals.items()):
        grounds = np.where(rng.random(len(subjects)) < share, at, 1 - at)
        images[name] = [
            np.where(_is_white(subject)[..., None], _ground(subject, hue, ground, rng), subject)
            for subject, ground in zip(subjects, grounds, strict=True)
        ]

    def strength(image: Image) -> float:
        hues = cv2.cvtColor(image, cv2.COLOR_RGB2HSV)[_is_coloured(image), 0]
        return float(np.mean(np.cos((hues - hue) * np.pi / 90) > 0)) if hues.size else 0.5

    def subject_alone(image: Image) -> Image:
        grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        return np.where(_is_coloured(image)[..., None], np.uint8(255), grey)

    findings = [f"backdrop:{name}" for name in images]
    return Trial(images, originals, findings, strength, subject_alone, "learned")


def verdicts(trial: Trial, network: Callable[[Image], Doubles]) -> Iterator[dict[str, str]]:
    """Of both models, for each planted finding that the audit made."""
    names = list(trial.images)
    features = [network(trial.blinded(i)) for name in names for i in trial.originals[name]]
    labels = np.repeat(range(len(names)), [len(trial.originals[name]) for name in names])
    files = {name: [jpeg(image, 95) for image in trial.images[name]] for name in names}
    with dataset_of(files) as (dataset, work):
        cache = {"cache_dir": work.cache.folder}
        words = {} if trial.preset == "learned" else {"words": 64}
        project = bovw.run(
            dataset.root, preset=trial.preset, classifiers=["logistic"], **words, **cache
        )
        train = project._record.study.design.split.train
        by_row = [names.index(entry.category) for entry in dataset.entries]
        order = np.argsort(by_row, kind="stable")
        head = make_pipeline(StandardScaler(), LogisticRegression(C=0.01))
        head.fit(np.array(features)[train[order]], labels[train[order]])

        def reader(images: list[Image]) -> Doubles:
            return np.outer([8 * trial.strength(i) - 4 for i in images], np.eye(len(names))[0])

        def blind(images: list[Image]) -> Doubles:
            return head.predict_log_proba([network(trial.blinded(image)) for image in images])

        for model in (reader, blind):
            project.add_model(model, name=model.__name__, labels=names, keep_order=True, **cache)
        if trial.box:
            project.mark(f"{names[0]}/00000.jpg", trial.box, name="mark", **cache)
        findings = project.audit(classifier="blind", **cache)["findings"]
    yield from (each["verdicts"] for each in findings if each["id"] in trial.findings)


def cut_outs(caltech: Path) -> Photographs:
    """Grey subjects on white, from the categories that have enough."""
    found = {}
    for folder in sorted(filter(Path.is_dir, caltech.iterdir())):
        images = (decode_image(path, 240) for path in sorted(folder.glob("*.jpg"))[:200])
        greys = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images)
        on_white = [
            cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
            for grey in greys
            if np.mean(np.concatenate(_edges(grey)) > 240) > 0.7
        ]
        subjects = [image for image in on_white if 0.3 < _is_white(image).mean() < 0.8]
        if len(subjects) >= CUT_OUTS_PER_CATEGORY and not folder.name.startswith("BACKGROUND"):
            found[folder.name] = subjects[:PER_CATEGORY]
    return found


def _placed(subject: Image, rng: Generator) -> Image:
    """Anywhere and at any size, or its outline alone would tell the category."""
    small = scale_down(subject, int(GROUND_SIDE * rng.uniform(0.35, 0.6)))
    room = GROUND_SIDE - np.array(small.shape[:2])
    before = (room * rng.uniform(0.15, 0.85, 2)).astype(int)
    return np.pad(small, [*zip(before, room - before, strict=True), (0, 0)], constant_values=255)


def _some(photographs: Photographs, count: int, rng: Generator) -> Photographs:
    return {str(n): photographs[n] for n in rng.choice(list(photographs), count, replace=False)}


def _edges(image: Image | Mask) -> list[np.ndarray]:
    return [image[0], image[-1], image[:, 0], image[:, -1]]


def _is_white(image: Image) -> Mask:
    return image.min(axis=2) > 240


def _is_coloured(image: Image) -> Mask:
    return np.ptp(image, axis=2) > 30


def _ground(like: Image, hue: float, kind: int, rng: Generator) -> Image:
    """Blotches of one hue, or streaks of the opposite one."""
    noise = rng.uniform(0, 1, (*[(12, 12), (40, 4)][kind], 3))
    hsv = [hue + 90 * kind + rng.uniform(-15, 0), 150, 130] + noise * [15, 100, 120]
    small = cv2.cvtColor((hsv % [180, 256, 256]).astype(np.uint8), cv2.COLOR_HSV2RGB)
    return cv2.resize(small, like.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _network(path: Path) -> Callable[[Image], Doubles]:
    session = onnxruntime.InferenceSession(path)
    (given,) = session.get_inputs()
    side, mean, deviation = given.shape[-1], [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]

    def logits(image: Image) -> Doubles:
        scaled = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA) / 255 - mean
        planes = np.float32(scaled / deviation).transpose(2, 0, 1)
        return session.run(None, {given.name: planes[None]})[0][0]

    return logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caltech", type=Path)
    parser.add_argument("network", type=Path, help="an ImageNet classifier, channels first")
    parser.add_argument("--trials", type=int, default=20, help="of each artifact")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    photographs, network = (
        clean_photographs(arguments.caltech, PER_CATEGORY),
        _network(arguments.network),
    )
    plans = {
        "Frames": (framed, photographs),
        "Marks": (marked, photographs),
        "Backdrops": (on_backdrops, cut_outs(arguments.caltech)),
    }
    rows = []
    for at, (title, (plant, source)) in enumerate(plans.items()):
        streams = np.random.default_rng([arguments.seed, at]).spawn(arguments.trials)
        trials = [plant(source, rng) for rng in streams]
        found = [each for trial in trials for each in verdicts(trial, network)]
        tallies = (Counter(each[model] for each in found) for model in ("reader", "blind"))
        made = f"{len(found)} of {sum(len(trial.findings) for trial in trials)}"
        rows.append([title, made, *(" / ".join(str(t[v]) for v in VERDICTS) for t in tallies)])
    print(f"Counts are {' / '.join(VERDICTS)}.\n")
    print_table(["Artifact", "Found", "Reads only the artifact", "Cannot see it"], rows)


if __name__ == "__main__":
    main()
