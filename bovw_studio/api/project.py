"""A project, as a script sees it."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from bovw_studio.api.keywords import AnyPath, Resources, settings_and_resources, several, using
from bovw_studio.arrays import Floats, Image
from bovw_studio.audit.audit import Audit, run_audit
from bovw_studio.audit.repair import check_kinds, choose_repair, retrain
from bovw_studio.audit.writing import write_cleaned_copy, write_test_images
from bovw_studio.datasets.checking import changes_since
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.walking import find_images
from bovw_studio.errors import ImageError, OutputError, SettingsError
from bovw_studio.explain import heatmaps
from bovw_studio.explain.importance import UPPER_QUARTILE
from bovw_studio.explain.painting import DEFAULT_OPACITY
from bovw_studio.figures.content import Panels
from bovw_studio.project.contents import Contents, Record
from bovw_studio.project.file import check_destination, save_project
from bovw_studio.project.freshness import find_again, read_again, require_images
from bovw_studio.project.summary import Json, audit_summary, study_summary
from bovw_studio.storage.files import check_outside, replacing
from bovw_studio.storage.folders import check_vacant
from bovw_studio.study import classify
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.sweep import DEFAULT_SIZES, run_sweep
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import Work

_HEAT_MAP_SUFFIXES = (".png", ".svg", ".pdf", ".npy")


class Project:
    """The studies of one dataset. Methods act on the current one, which is the latest run."""

    def __init__(self) -> None:
        self._contents = Contents()

    def __repr__(self) -> str:
        record = self._contents.current
        about = f" of {record.study.dataset.root.name}, at study {record.title}" if record else ""
        return f"<Project{about}>"

    def run(
        self,
        dataset: AnyPath | None = None,
        *,
        preset: str = "standard",
        groups_from_subfolders: bool = False,
        **options: Any,
    ) -> "Project":
        """Add a study, with the project's edits applied, and return the project.

        `options` are `Resources`, and changes to the preset: classifiers, words, step, sizes,
        colour, max_side, pixel_side, smoothing, train_share, train_per_class, background and seed.
        """
        settings, resources = settings_and_resources(preset, options)
        if dataset is None:
            listing = self._record.study.source
        else:
            progress, groups = resources.get("progress") or Progress(), groups_from_subfolders
            listing = list_dataset(Path(dataset), progress, groups_from_subfolders=groups)
        earlier = self._contents.current
        if earlier and earlier.study.dataset.root.resolve() != listing.root.resolve():
            raise SettingsError(
                f"This project studies {earlier.study.dataset.root}. Start another with "
                "bovw_studio.run, or call locate if the dataset has moved."
            )
        with using(resources, listing.root) as work:
            listing = read_again(listing, work) if dataset is None else listing
            study = run_study(listing, settings, work, self._contents.edits)
        self._contents = self._contents.adding(study)
        return self

    def save(self, path: AnyPath) -> None:
        """Write a .bovw file. A failure leaves an earlier one whole."""
        check_destination(Path(path), self._record.study.dataset.root)
        save_project(self._contents, Path(path))

    def locate(self, dataset: AnyPath, **resources: Unpack[Resources]) -> None:
        """Tell the project which folder its dataset has moved to."""
        with using(resources, Path(dataset)) as work:
            found = find_again(self._record.study.source, Path(dataset), work)
        self._contents = self._contents.moved_to(found.root)

    def studies(self) -> dict[int, str]:
        """Each study's number and title."""
        return {record.number: record.title for record in self._contents.records}

    def select(self, number: int) -> "Project":
        """Make another study the current one, and return the project."""
        if number not in self.studies():
            known = "; ".join(self.studies().values()) or "none"
            raise SettingsError(f"There is no study {number}. The project has: {known}.")
        self._contents = replace(self._contents, current_number=number)
        return self

    def edit(
        self,
        *,
        exclude: Iterable[str] = (),
        exclude_categories: Iterable[str] = (),
        relabel: dict[str, str] | None = None,
    ) -> None:
        """Correct the dataset for the next run. Images are named by their paths within it."""
        source, edits = self._record.study.source, self._contents.edits
        paths = several("exclude", exclude, str)
        categories = several("exclude_categories", exclude_categories, str)
        labels = relabel or {}
        if not all(several("relabel", labels.values(), str)):
            raise SettingsError("Give each relabelled image the name of a category.")
        unknown = ({*paths, *labels} - source.positions.keys()) | ({*categories} - {*source.counts})
        if unknown:
            raise SettingsError(f"The dataset has no image or category “{min(unknown)}”.")
        for name in categories:
            edits = edits.excluding_category(name)
        edits = replace(edits.excluding(paths), labels=edits.labels | labels)
        self._contents = replace(self._contents, edits=edits)

    def results(self) -> Json:
        return study_summary(self._record.study)

    def changes(self, **resources: Unpack[Resources]) -> dict[str, list[str]]:
        """The images added, changed, removed and relabelled on disk since the study."""
        source = self._record.study.source
        with self._working(resources) as work:
            changes = changes_since(source, read_again(source, work))
        return {what: list(paths) for what, paths in asdict(changes).items()}

    def explain(
        self,
        image: AnyPath | Image,
        category: str,
        *,
        classifier: str | None = None,
        method: Literal["importance", "evidence"] = "importance",
        quantile: float = UPPER_QUARTILE,
        save_to: AnyPath | None = None,
        dpi: int = 200,
    ) -> Floats:
        """The heat-map, rows × columns at the working size, of a file, an entry or an RGB array.

        Only tree ensembles have importances; other classifiers give signed evidence.
        `save_to` writes the figure (.png, .svg, .pdf) or the array (.npy).
        """
        study = self._record.study
        if not 0 <= quantile <= 1 or method not in ("importance", "evidence"):
            raise SettingsError(
                "The quantile runs from 0 to 1. The method is importance or evidence."
            )
        name = study.choose_classifier(classifier, heatmaps.DEFAULT_CLASSIFIER)
        explainer = heatmaps.Explainer(
            study, name, study.category_number(category), method, quantile
        )
        heat_map = explainer.explain(self._image(image))
        if save_to is not None:
            path = Path(save_to)
            if path.suffix.lower() not in _HEAT_MAP_SUFFIXES:
                raise OutputError(f"End {path} in .png, .svg or .pdf, or in .npy for the array.")
            check_destination(path, study.dataset.root)
            if path.suffix.lower() == ".npy":
                with replacing(path) as file:
                    np.save(file, heat_map.heat)
            else:
                from bovw_studio.figures.saving import save_figure  # matplotlib loads slowly.

                save_figure(Panels(heat_map, DEFAULT_OPACITY), path, dpi)
        return heat_map.heat

    def classify(
        self,
        images: AnyPath | Iterable[AnyPath],
        *,
        classifier: str | None = None,
        **resources: Unpack[Resources],
    ) -> list[Json]:
        """Label files, and the images in folders. An unreadable file gets a note and no label."""
        study = self._record.study
        labeller = classify.Labeller(
            study, study.choose_classifier(classifier, classify.DEFAULT_CLASSIFIER)
        )
        given = [images] if isinstance(images, str | PathLike) else images
        with using(resources) as work:
            paths = find_images([Path(path) for path in given], work.progress)
            return [asdict(found) for some in labeller.label_files(paths, work) for found in some]

    def audit(self, *, classifier: str | None = None, **resources: Unpack[Resources]) -> Json:
        """Find the artifacts, copies and suspect labels, and test what the classifier relies on.

        The default is the best classifier by cross-validation. The project keeps the audit.
        """
        name = self._record.study.choose_classifier(classifier)
        with self._working(resources) as work:
            return audit_summary(self._record.study, self._audit(work, name))

    def repair(
        self,
        folder: AnyPath | None = None,
        *,
        findings: Iterable[str] | None = None,
        test_images: AnyPath | None = None,
        rerun: bool = False,
        **resources: Unpack[Resources],
    ) -> Json:
        """Write a cleaned copy to `folder`, the proofs' `test_images`, or `rerun` as a new study.

        `findings` holds "KIND", "KIND:CATEGORY", "duplicates" and "suspects". The default is every
        finding with a mask, and the duplicates.
        """
        record, study = self._record, self._record.study
        outputs = [Path(output) for output in (folder, test_images) if output]
        if not (outputs or rerun):
            raise SettingsError(
                "Give a folder for the cleaned copy, or test_images, or rerun=True."
            )
        _check_folders(outputs, study.dataset.root)
        wanted = None if findings is None else several("findings", findings, str)
        check_kinds(wanted or ())
        with self._working(resources) as work:
            require_images(study, work)
            audit = self._audit(work)
            repair = choose_repair(audit, wanted)
            done: Json = {"findings": [":".join(pair) for pair in repair.findings]}
            if test_images:
                write_test_images(study, audit, repair, Path(test_images), work)
            if folder:
                done |= write_cleaned_copy(study, audit, repair, Path(folder), work)
            if rerun:
                repaired = retrain(study, audit, repair, work)
                self._contents = self._contents.adding(repaired, repair, record.number)
                done |= {"study": self._record.number, "results": self.results()}
        return done

    def sweep(self, words: Sequence[int] = DEFAULT_SIZES, **resources: Unpack[Resources]) -> Json:
        """Each classifier's mAP for several sizes of vocabulary. The project keeps the sweep."""
        sizes = several("words", words, int)
        with self._working(resources) as work:
            require_images(self._record.study, work)
            sweep = run_sweep(self._record.study, sizes, work)
        self._contents = self._contents.updating(replace(self._record, sweep=sweep))
        return {"words": list(sweep.words), "map": {n: list(m) for n, m in sweep.maps.items()}}

    def export(
        self,
        folder: AnyPath,
        *,
        format: str = "png",
        dpi: int = 200,
        **resources: Unpack[Resources],
    ) -> list[Path]:
        """Write every figure and table, and report.html. Returns the files."""
        from bovw_studio.figures.export import export_all  # matplotlib loads slowly.

        with self._working(resources) as work:
            return export_all(self._contents, self._record, Path(folder), format, dpi, work)

    @property
    def _record(self) -> Record:
        if not self._contents.current:
            raise SettingsError("The project has no study yet. Run one on a dataset.")
        return self._contents.current

    def _working(self, resources: Resources) -> AbstractContextManager[Work]:
        return using(resources, self._record.study.dataset.root)

    def _audit(self, work: Work, classifier: str | None = None) -> Audit:
        """The kept audit, if it is about this classifier or none is named, and else a new one."""
        audit, study = self._record.audit, self._record.study
        if not audit or classifier not in (None, audit.classifier):
            require_images(study, work)
            audit = run_audit(study, study.choose_classifier(classifier), work)
            self._contents = self._contents.updating(replace(self._record, audit=audit))
        return audit

    def _image(self, image: AnyPath | Image) -> Image:
        study = self._record.study
        if isinstance(image, np.ndarray):
            if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
                raise ImageError("the array", "it must be uint8, shaped (rows, columns, 3)")
            return classify.working_image(study, np.ascontiguousarray(image))
        path = Path(image)
        if not path.exists() and path.as_posix() in study.dataset.positions:
            return study.read(study.dataset.positions[path.as_posix()])
        return classify.working_image(study, path)


def _check_folders(folders: list[Path], dataset_root: Path) -> None:
    for folder in folders:
        check_outside(folder, dataset_root)
        check_vacant(folder)
    places = sorted(folder.resolve() for folder in folders)
    if len(places) == 2 and places[1].is_relative_to(places[0]):
        raise OutputError("The cleaned copy and the test images each need a folder of their own.")


def current(project: Project) -> Record:
    """The study behind the facade, for the command line's tables. This is not public API."""
    return project._record
