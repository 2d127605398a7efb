"""Testing every model on images that the user's model never saw, and has predictions for."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Bools
from bovw_studio.datasets.names import part_named
from bovw_studio.errors import DatasetError, ModelError
from bovw_studio.external.image_table import ImageTable
from bovw_studio.study.designing import design_study
from bovw_studio.study.freshness import require_images
from bovw_studio.study.pipeline import run_design
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

MOST_TESTED = 2 / 3
"""A study that tested on more of the images would have too few to train its own models."""


def among(study: Study, paths: Collection[str]) -> Bools:
    """Mark which of the study's images have one of these paths."""
    wanted = set(paths)
    return np.array([entry.path in wanted for entry in study.dataset.entries])


def unseen_by(study: Study, table: ImageTable) -> Bools:
    """Mark the images that a model's split holds out. A plain list's name says which side it is."""
    whole = part_named(Path(table.name).stem)
    sides = {
        part: among(study, [line.path for line in table.lines if (line.part or whole) == part])
        for part in ("train", "validation", "test")
    }
    if not any(side.any() for side in sides.values()):
        raise ModelError(
            f"{table.name} does not say which images the model was trained on. Give it a column "
            "“split”, or call a plain list train.txt or test.txt."
        )
    is_unlisted_unseen = not (sides["test"].any() or sides["validation"].any())
    if is_unlisted_unseen and len(table.unmatched) > len(table.lines):
        raise ModelError(
            f"Most rows of {table.name}, such as {table.unmatched[0]}, match no image here, so the "
            "others may be in it under other names. Correct its paths, or list the test images."
        )
    held_out = next((sides[part] for part in ("test", "validation") if sides[part].any()), True)
    return held_out & ~sides["train"]


def tested_on(study: Study, usable: Bools, name: str, work: Work) -> Study:
    """Return the study if all its test images are `usable`, or else rerun it with ones that are."""
    test = study.design.split.test
    if usable[test].all():
        return study
    if study.design.is_repaired:
        raise ModelError(
            f"{name} needs other test images than this repaired study has. Add it to the study from "
            "before the repair."
        )
    test = usable if usable.mean() <= MOST_TESTED else usable & test
    if len(np.unique(study.dataset.labels[test])) < 2:
        raise ModelError(
            f"{name} cannot be measured: fewer than two categories have an image that it has a "
            "prediction for and was not trained on."
        )
    require_images(study, work)
    entries = tuple(
        replace(entry, part="test" if tests else "train")
        for entry, tests in zip(study.dataset.entries, test.tolist(), strict=True)
    )
    note = f"Its {test.sum():,} test images are those on which {name} can be measured."
    try:
        dataset = replace(study.dataset, entries=entries)
        design = design_study(dataset, study.settings, work, study.source, of_given_split=note)
    except DatasetError as error:
        raise ModelError(f"No study can test on the images that suit {name}. {error}") from error
    return run_design(study.source, design, study.settings, work, study.settings.chosen)
