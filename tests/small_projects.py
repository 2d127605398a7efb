"""Datasets of stripes, and projects of them, that take a second or two to make."""

import hashlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import PIL.Image

import bovw_studio as bovw
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.predictors.external_models import ScoresOnly
from bovw_studio.study.classify import Labeller
from bovw_studio.study.outside import with_predictor
from bovw_studio.work.workers import Work

CATEGORIES = ("across", "down", "slanted")
AWKWARD_NAMES = ("<b>x", "=1+1", "a_b$c$", "50%", "猫", "[red]x", "_hidden", "a&b")
TABLE = ClassifierInfo(id="table", name="My table", description="", colour="#333333", marker="o")
QUICK = {"words": 12, "sizes": [2], "classifiers": ["logistic"]}


def stripes(angle, random, shape=(64, 80)):
    """Noisy stripes on a mottled ground, so that no two pictures are copies."""
    mottle = PIL.Image.fromarray(random.integers(70, 186, (4, 5, 3), np.uint8))
    ground = np.array(mottle.resize(shape[::-1], PIL.Image.Resampling.BICUBIC))
    across = np.tensordot([np.cos(angle), np.sin(angle)], np.indices(shape), 1)
    waves = 30 * np.sin(across / 1.5 + random.uniform(0, 6))[..., None]
    return (ground + waves + random.normal(0, 8, (*shape, 1))).clip(0, 255).astype(np.uint8)


def with_frame(image, width=6):
    inside = image[width:-width, width:-width]
    return np.pad(inside, ((width, width), (width, width), (0, 0)))


def save_image(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(image).save(path, **options)


def write_stripes(root, names=CATEGORIES, count=16, seed=0):
    """One angle for each category. The first has a black frame."""
    random = np.random.default_rng(seed)
    for at, name in enumerate(names):
        for number in range(count):
            image = stripes(np.pi * at / len(names), random)
            save_image(image if at else with_frame(image), root / name / f"{name}-{number}.png")
    return root


def full_project(root):
    """All that a project can hold: nine word models, audit, sweep, repair, edits, and pixels."""
    project = bovw.run(root, words=12, sizes=[2])
    project.audit()
    project.sweep([6, 12])
    project.repair(findings="frame", rerun=True)
    project.edit(exclude=["down/down-0.png"], relabel={"down/down-1.png": "slanted"})
    return project.run(preset="pixels", pixel_side=6)


def with_scores_only(project):
    """Add a model that is known only by its scores, which name most images rightly."""
    record = current(project)
    study = record.study
    right = np.eye(len(study.categories))[study.dataset.labels]
    scores = right + np.random.default_rng(0).normal(0, 0.3, right.shape)
    study = with_predictor(study, ScoresOnly(TABLE), scores, Work(jobs=1))
    project._contents = project._contents.updating(replace(record, study=study))
    return project


def current(project):
    """The record behind the public API."""
    return project._record


def tree_digest(root):
    """Changes with any file's name or content."""
    files = sorted(path for path in root.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def predictions(study, classifier, images):
    """What Classify makes of some arrays, each saved as a file first."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{at}.png") for at in range(len(images))]
        for image, path in zip(images, paths, strict=True):
            save_image(image, path)
        chunks = Labeller(study, classifier).label_files(paths, Work(jobs=1))
        return [each for chunk in chunks for each in chunk]
