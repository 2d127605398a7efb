"""Both kinds of heat-map of an outside network in the deletion check, beside RISE and a random order.

python -m benchmarks.outside_heat PROJECT MODEL [--images N] [--rise N] [--seed N]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.special import expit

from benchmarks.running import print_table
from bovw_studio.arrays import Doubles, Image
from bovw_studio.datasets.retouches import HIDDEN_GREY
from bovw_studio.evaluation.intervals import percentile_interval
from bovw_studio.explain.deletion import deletion_curve
from bovw_studio.predictors.external_models import BATCH
from bovw_studio.predictors.image_predictor import ImagePredictor, TiledImage
from bovw_studio.predictors.occlusion import PASSES
from bovw_studio.project.file import open_project

RISE_MASKS, RISE_CELLS = 4_000, 7
PIXEL_SHARES = np.linspace(0, 1, 21)


def rise(model: ImagePredictor, image: Image, category: int, rng: Generator) -> Doubles:
    """Petsiuk, Das and Saenko (2018): smooth random masks, weighted by the probability."""
    size = np.array(image.shape[:2])
    cell, heat, seen = -(-size // RISE_CELLS), np.zeros(size), np.zeros(size)
    for _ in range(RISE_MASKS // BATCH):
        masks = []
        for cells in np.float32(rng.random((BATCH, RISE_CELLS, RISE_CELLS)) < 0.5):
            top, left = rng.integers(cell)
            large = cv2.resize(cells, (cell * (RISE_CELLS + 1))[::-1].tolist())
            masks.append(large[top : top + size[0], left : left + size[1]])
        change = np.float32(image) - HIDDEN_GREY
        shown = [np.uint8(HIDDEN_GREY + mask[..., None] * change) for mask in masks]
        heat += np.tensordot(expit(model.predict(shown)[:, category]), masks, 1)
        seen += np.sum(masks, axis=0)
    return heat / seen


def deletion_score(model: ImagePredictor, image: Image, category: int, heat: Doubles) -> float:
    """RISE's own measure: the mean probability as pixels go, the hottest first. Lower is better."""
    ranks = np.argsort(np.argsort(-heat, axis=None)).reshape(heat.shape) / heat.size
    views = [TiledImage(image).hiding(ranks < share) for share in PIXEL_SHARES]
    return float(np.trapezoid(expit(model.score(views, category)), PIXEL_SHARES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("model", help="an ONNX model that was added, with activation maps")
    parser.add_argument("--images", type=int, default=100)
    parser.add_argument("--rise", type=int, default=20, help="how many of them RISE explains too")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    study, rng = (
        open_project(arguments.project).contents.current.study,
        np.random.default_rng(arguments.seed),
    )
    model, labels = study.predictor(arguments.model), study.dataset.labels
    eligible = np.flatnonzero(study.design.split.test & model.readout.known[labels])
    weights = 1 / np.bincount(labels[eligible])[labels[eligible]]
    rows = rng.choice(eligible, arguments.images, replace=False, p=weights / weights.sum())
    kinds = {"Class activation": model, "Hiding regions": replace(model, has_activation_maps=False)}
    wins, scores = dict.fromkeys(kinds, 0), {name: [] for name in ("RISE", *kinds)}
    for at, row in enumerate(rows):
        view, category = TiledImage(study.read(row)), int(labels[row])
        heats = {}
        for name, kind in kinds.items():
            values = kind.evidence(view, category)
            wins[name] += deletion_curve(model, category, view, values, at).advantage > 0
            heats[name] = view.spread(values)
        if at < arguments.rise:
            for name, heat in (heats | {"RISE": rise(model, view.pixels, category, rng)}).items():
                scores[name].append(deletion_score(model, view.pixels, category, heat))
    passes, table = {"RISE": RISE_MASKS, "Class activation": 1, "Hiding regions": PASSES}, []
    for name, own in scores.items():
        gaps = np.subtract(own, scores["RISE"])
        low, high = percentile_interval(gaps.mean(), rng.choice(gaps, (2_000, len(gaps))).mean(1))
        beats = f"{wins[name]} of {len(rows)}" if name in wins else ""
        gap = f"{gaps.mean():+.3f} ({low:+.3f} to {high:+.3f})" * (name in wins)
        table.append([name, f"{passes[name]:,}", beats, f"{np.mean(own):.3f}", gap])
    print_table(["Heat-map", "Passes", "Beats random", "Deletion score", "Less RISE's"], table)


if __name__ == "__main__":
    main()
