"""A model's surest mistakes, and the user's corrections."""

from contextlib import suppress
from functools import cache, partial

import numpy as np

from bovw_studio.arrays import Image, Ints, in_turns
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.edits import Edits
from bovw_studio.errors import ImageError
from bovw_studio.explain.heatmaps import Explainer
from bovw_studio.explain.painting import overlaid
from bovw_studio.report.figures.content import Montage, shortened
from bovw_studio.study.study import Study
from bovw_studio.table import Cell, Table
from bovw_studio.work.progress import Progress

_SHOWN, _SHOWN_WHERE_SLOW = 12, 3


def surest_mistakes(study: Study, model: str) -> Ints:
    """Return the test images that a model names wrongly: each category's surest, then its next."""
    result, rows = study.results[model], np.flatnonzero(study.scored_rows(model))
    if result.set_up:
        rows = rows[
            np.isin(study.categories, list(result.set_up.labels))[study.dataset.labels[rows]]
        ]
    rows = rows[result.labels(rows) != study.dataset.labels[rows]]
    sureness = result.calibration.probabilities(np.nan_to_num(result.scores[rows])).max(axis=1)
    rows = rows[np.argsort(-sureness, kind="stable")]
    return rows[in_turns(study.dataset.labels[rows])]


def mistakes_montage(study: Study, model: str, rows: Ints, progress: Progress) -> Montage:
    """Show some mistakes, each beside the evidence for its wrong answer if the model can give that."""
    predictor, explainer = study.predictor(model), cache(partial(Explainer, study, model))
    rows = rows[: _SHOWN_WHERE_SLOW if predictor.is_slow_to_explain else _SHOWN]
    pictures, captions = list[Image](), list[str]()
    for row, said in zip(rows.tolist(), study.results[model].labels(rows).tolist(), strict=True):
        progress.check()
        own, other = (
            shortened(study.categories[at], 14) for at in (study.dataset.labels[row], said)
        )
        with suppress(ImageError):
            shown = {f"{own} → {other}": study.read(row)}
            if not predictor.obstacle(said):
                shown[f"Why {other}"] = overlaid(explainer(said, "evidence").explain(row))
            pictures += shown.values()
            captions += shown
    if not pictures:
        raise ImageError(str(study.dataset.root), "none of its images can be read")
    return Montage("The surest mistakes", pictures, captions, 6)


def edits_table(dataset: Dataset, edits: Edits) -> Table:
    """List what the user has changed. The dataset's own folder holds none of it."""
    was = {path: dataset.entries[row].category for path, row in dataset.positions.items()}
    rows: list[tuple[Cell, ...]] = [
        *((path, "relabelled", was[path], name) for path, name in edits.labels.items()),
        *((path, "excluded", was[path], None) for path in edits.excluded),
        *((None, "category excluded", name, None) for name in edits.excluded_categories),
        *((entry.path, "added to training", None, entry.category) for entry in edits.added),
    ]
    caption = "A study includes the edits that were made before it was run or retrained."
    return Table("Your edits", ["Image", "Edit", "Old label", "New label"], rows, caption)
