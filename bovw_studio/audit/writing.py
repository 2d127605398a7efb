"""Writing a cleaned copy of a dataset, and the test images of its proofs."""

from collections import defaultdict
from functools import cache, partial
from pathlib import Path, PurePosixPath

import numpy as np
import PIL.Image

from bovw_studio.arrays import Image
from bovw_studio.audit.ablation import Ablation
from bovw_studio.audit.audit import Audit
from bovw_studio.audit.findings import Finding
from bovw_studio.audit.repair import Repair, plan_repair
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.formats import EXTENSIONS
from bovw_studio.datasets.reading import read_bytes, read_image
from bovw_studio.errors import SettingsError
from bovw_studio.predictors.image_predictor import TiledImage
from bovw_studio.storage.destinations import check_outside
from bovw_studio.storage.folders import new_folder
from bovw_studio.storage.names import FileNames
from bovw_studio.storage.tables import write_csv
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work

CHANGES = "changes.csv"

_JPEG_SUFFIXES = (".jpg", ".jpeg")
_USUAL_QUALITY = 90


def write_cleaned_copy(
    study: Study, audit: Audit, repair: Repair, folder: Path, work: Work
) -> dict[str, int]:
    """Write category folders and a list of changes. Returns how many images met each fate."""
    check_outside(folder, study.dataset.root)
    with new_folder(folder) as target:
        plan, names = plan_repair(study, audit, repair, work), _Names(study)
        # A test set that the dataset brings is a benchmark, and keeps every image.
        dropped = {
            row: why for row, why in plan.dropped.items() if plan.entries[row].part != "test"
        }
        qualities = np.nan_to_num(audit.survey.reading("encoding", "quality"), nan=_USUAL_QUALITY)
        jobs = {
            row: (entry, names.in_copy(entry), int(qualities[row]))
            for row, entry in enumerate(plan.entries)
            if row not in dropped
        }
        work.progress.begin("Writing the cleaned copy", len(jobs))
        for _ in work.spread(partial(_write_entry, study.dataset.root, target), jobs.values()):
            work.progress.advance()

        changes = []
        for original in study.source.entries:
            row = study.dataset.positions.get(original.path)
            if row is None or row in dropped:
                why = "not part of the study" if row is None else dropped[row]
                changes.append((original.path, "", f"left out: {why}"))
                continue
            entry, path, _ = jobs[row]
            if entry.retouches:
                changes.append((entry.path, path, f"repaired: {plan.changes.get(row, 'earlier')}"))
            if entry.category != original.category:
                changes.append((entry.path, path, f"relabelled from {original.category}"))
        write_csv(target / CHANGES, [("original", "written as", "change"), *changes])
    retouched = sum(bool(entry.retouches) for entry, _, _ in jobs.values())
    left_out = len(study.source.entries) - len(jobs)
    return {"written": len(jobs), "retouched": retouched, "left_out": left_out}


def write_test_images(study: Study, audit: Audit, repair: Repair, folder: Path, work: Work) -> int:
    """For each masked finding, write its proof's images as they are, hidden, erased and planted.

    Returns the number of findings. Each set is a folder of category folders, at the working size.
    """
    findings = [finding for finding in repair.chosen(audit) if finding.marks]
    if not findings:
        raise SettingsError(
            "Test images need a frame, rotation, vignette, overlay or mark finding."
        )
    check_outside(folder, study.dataset.root)
    ablation, sets = Ablation(study, audit.survey, TiledImage, work.progress), FileNames()
    with new_folder(folder) as target:
        jobs = [(f, target / sets.give(f.id.replace(":", "-"))) for f in findings]
        work.progress.begin("Writing test images", len(jobs))
        for _ in work.spread(partial(_write_experiment, ablation), jobs):
            work.progress.advance()
    return len(findings)


class _Names:
    """Paths in an output folder, none of which collide."""

    def __init__(self, study: Study) -> None:
        # The copy is a dataset, in which a folder's name is a label: it changes only if it must.
        names = partial(FileNames, portable=False)
        categories = names()
        self._categories = {name: categories.give(name) for name in study.categories}
        self._group = cache(names().give)
        self._files: defaultdict[str, FileNames] = defaultdict(names)

    def in_copy(self, entry: Entry) -> str:
        suffix = PurePosixPath(entry.path).suffix
        if entry.recompressed_to:
            suffix = ".jpg"
        elif suffix.lower() not in (_JPEG_SUFFIXES if entry.retouches else EXTENSIONS):
            suffix = ".png"
        group = entry.group and self._group(entry.group)
        return self.under([entry.part, self._categories[entry.category], group], entry, suffix)

    def in_test_set(self, entry: Entry) -> str:
        return self.under([self._categories[entry.category]], entry, ".png")

    def under(self, folders: list[str | None], entry: Entry, suffix: str) -> str:
        folder, path = "/".join(filter(None, folders)), PurePosixPath(entry.path)
        stem = path.stem if path.suffix.lower() in EXTENSIONS else path.name
        return f"{folder}/{self._files[folder].give(stem, suffix)}"


def _write_entry(root: Path, target: Path, job: tuple[Entry, str, int]) -> None:
    entry, name, quality = job
    path = target / name
    keeps_format = path.suffix == PurePosixPath(entry.path).suffix and not entry.retouches
    if keeps_format and (data := read_bytes(root, entry)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return
    # The original's quality, since a new one would give the repaired images away.
    _save(read_image(root, entry), path, entry.recompressed_to or quality)


def _write_experiment(ablation: Ablation, job: tuple[Finding, Path]) -> None:
    (finding, folder), study = job, ablation.study
    sample, names = ablation.sample_of(finding), _Names(study)
    for row in sample.rows.tolist():
        ablation.progress.check()
        image, name = study.read(row), names.in_test_set(study.dataset.entries[row])
        mask = ablation.mask(finding, row, image.shape)
        _save(image, folder / "original" / name)
        _save(TiledImage(image).hiding(mask).pixels, folder / "hidden" / name)
        _save(ablation.erased(finding, row), folder / "erased" / name)
        if row in sample.negatives:
            _save(ablation.planted(finding, row), folder / "planted" / name)


def _save(image: Image, path: Path, quality: int = _USUAL_QUALITY) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(image).save(path, quality=quality)
