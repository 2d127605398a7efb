"""Writing the test images of the experiments, for a model that cannot be added."""

from functools import partial
from pathlib import Path, PurePosixPath

import PIL.Image

from bovw_studio.arrays import Image
from bovw_studio.checks.findings import Finding
from bovw_studio.datasets.formats import EXTENSIONS
from bovw_studio.errors import SettingsError
from bovw_studio.predictors.image_predictor import TiledImage
from bovw_studio.reliance.ablation import Ablation
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.plan import Repair
from bovw_studio.storage.destinations import check_outside
from bovw_studio.storage.folders import new_folder
from bovw_studio.storage.names import FileNames
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work


def write_test_images(study: Study, audit: Audit, repair: Repair, folder: Path, work: Work) -> None:
    """For each masked finding, write its test images as they are, hidden, erased and planted.

    Each set is a folder of category folders, at the working size.
    """
    findings = [finding for finding in repair.chosen(audit) if finding.marks]
    if not findings:
        raise SettingsError(
            "Test images need a frame, rotation, vignette, overlay or mark finding."
        )
    check_outside(folder, study.dataset.root)
    ablation, sets = Ablation(study, audit.checks.regions, TiledImage, work.progress), FileNames()
    with new_folder(folder) as target:
        jobs = [(f, target / sets.give(f.id.replace(":", "-"))) for f in findings]
        list(
            work.map("Writing test images", partial(_write_experiment, ablation), jobs, local=True)
        )


def _write_experiment(ablation: Ablation, job: tuple[Finding, Path]) -> None:
    (finding, folder), study = job, ablation.study
    sample, names = ablation.sample_of(finding), FileNames(portable=False)
    categories = {name: names.give(name) for name in study.categories}
    files = {name: FileNames(portable=False) for name in study.categories}
    for row in sample.rows.tolist():
        ablation.progress.check()
        image, entry = study.read(row), study.dataset.entries[row]
        path = PurePosixPath(entry.path)
        stem = path.stem if path.suffix.lower() in EXTENSIONS else path.name
        name = f"{categories[entry.category]}/{files[entry.category].give(stem, '.png')}"
        mask = ablation.mask(finding, row, image.shape)
        _save(image, folder / "original" / name)
        _save(TiledImage(image).hiding(mask).pixels, folder / "hidden" / name)
        _save(ablation.erased(finding, row), folder / "erased" / name)
        if row in sample.negatives:
            _save(ablation.planted(finding, row), folder / "planted" / name)


def _save(image: Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(image).save(path)
