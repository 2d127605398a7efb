"""One row for each image, for those who fix their data with a script of their own."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from bovw_studio.checks.backdrops import Backdrops
from bovw_studio.checks.copies import Copies
from bovw_studio.datasets.boxes import source_of
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.edits import Edits
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.suspects import find_suspects, out_of_fold_probabilities
from bovw_studio.repair.review import settled_rows
from bovw_studio.study.study import Study
from bovw_studio.table import Cell, Table

Column = dict[int, Cell]
"""By the study's rows."""


def image_table(study: Study, audit: Audit | None, edits: Edits, classifier: str) -> Table:
    """List the dataset with the edits applied. An image that the study left out has few cells."""
    own = _of_model(study, classifier, edits)
    own |= (_of_audit(study, audit) if audit else {}) | _of_repair(study)
    if study.source.choices.crop_boxes:
        crops = {row: entry for row, entry in enumerate(study.dataset.entries) if entry.crop}
        own["source"] = {row: source_of(entry.path) for row, entry in crops.items()}
        own["box"] = {row: entry.boxes[0].edges for row, entry in crops.items()}
    first = ["path", "label", "split", "group"]
    taken = {*first, *own, "original_label"}
    others = [f"{name} (yours)" if name in taken else name for name in study.source.other_columns]
    sizes = np.bincount(study.design.split.groups)

    def cells(entry: Entry) -> list[Cell]:
        row = study.dataset.positions.get(entry.path)
        side = None if row is None else study.design.side_of(row)
        group = entry.group
        if not group and row is not None and sizes[number := study.design.split.groups[row]] > 1:
            group = f"alike {number}"
        found = [None if row is None else column.get(row) for column in own.values()]
        label = edits.category_of(entry)
        return [entry.path, label, side, group, *found, entry.category, *entry.cells]

    rows = [cells(entry) for entry in study.source.entries if not edits.excludes(entry)]
    return Table("Images", [*first, *own, "original_label", *others], rows)


def corrections_table(source: Dataset, edits: Edits) -> Table:
    """List the edits by image and box, for a script that mends a detection set's own files."""
    rows: list[list[Cell]] = []
    for entry in source.entries:
        new = None if edits.excludes(entry) else edits.category_of(entry)
        if new != entry.category:
            number, edges = (entry.crop.number, entry.crop.edges) if entry.crop else (None, None)
            rows.append([source_of(entry.path), number, edges, entry.category, new])
    return Table("Corrections", ["source", "number", "box", "old_label", "new_label"], rows)


def _of_model(study: Study, classifier: str, edits: Edits) -> dict[str, Column]:
    probabilities = out_of_fold_probabilities(study, classifier)
    # A model from outside may have been trained on any image but the test images.
    is_held_out = study.scored_rows(classifier) | (classifier in study.trained)
    rows = np.flatnonzero(is_held_out & ~np.isnan(probabilities[:, 0])).tolist()
    best, surest = probabilities.argmax(axis=1), probabilities.max(axis=1).round(6).tolist()
    settled = settled_rows(study, edits)
    suspects = (each for each in find_suspects(study, classifier) if each.row not in settled)
    return {
        "predicted": {row: study.categories[best[row]] for row in rows},
        "probability": {row: surest[row] for row in rows},
        "suspect_rank": {s.row: at for at, s in enumerate(suspects, 1)},
    }


def _of_audit(study: Study, audit: Audit) -> dict[str, Column]:
    def numbered(sets: Iterable[Copies]) -> Column:
        return {row: number for number, each in enumerate(sets, 1) for row in each.rows}

    findings = defaultdict(list)
    for finding in audit.checks.findings:
        for row in finding.images.tolist():
            findings[row].append(finding.id)
    columns: dict[str, Column] = {
        "copies": numbered(audit.checks.duplicates.sets),
        "near_copies": numbered(audit.checks.near_copies.sets),
        "findings": {row: "; ".join(ids) for row, ids in findings.items()},
    }
    if backdrops := audit.checks.get(Backdrops):
        suggested = enumerate(backdrops.suggested.tolist())
        columns["backdrop"] = {row: study.categories[at] for row, at in suggested if at >= 0}
    return columns


def _of_repair(study: Study) -> dict[str, Column]:
    """What a repair trained with, for the user's own training."""
    design = study.design
    if design.strata is None:
        return {}
    rows = np.flatnonzero(design.split.train).tolist()
    return {
        "stratum": dict(enumerate(design.strata.tolist())),
        "weight": {row: round(float(design.weights[row]), 6) for row in rows},
    }
