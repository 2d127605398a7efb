"""A project, as a script sees it."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from pydantic import PositiveInt

from bovw_studio import operations
from bovw_studio.api import arguments, exploring, keywords
from bovw_studio.api.editing import edits_summary, review_summary, with_edits
from bovw_studio.api.keywords import AnyPath, Resources, Several, chosen, using, validated
from bovw_studio.arrays import Floats, Image
from bovw_studio.checks.annotations import Annotations, Described
from bovw_studio.checks.backdrops import moving_words, subject_finder
from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.columns import ATTRIBUTE
from bovw_studio.checks.marks.pointing import check_words
from bovw_studio.checks.marks.user_marks import seek
from bovw_studio.datasets.checking import changes_since
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.in_memory.staging import Staged
from bovw_studio.datasets.names import tidy
from bovw_studio.datasets.reading import files_of
from bovw_studio.datasets.starting_point import starting_point
from bovw_studio.datasets.walking import find_images
from bovw_studio.errors import DatasetError, ImageError, SettingsError, WeightsError
from bovw_studio.explain import heatmaps
from bovw_studio.explain.heatmaps import UPPER_QUARTILE
from bovw_studio.explain.on_subject import on_subject_table
from bovw_studio.explain.telling import open_questions
from bovw_studio.explore.naming import describe
from bovw_studio.external import add
from bovw_studio.external.callables import Transform, live_model
from bovw_studio.external.from_table import Predictions
from bovw_studio.external.labels import read_labels
from bovw_studio.features.networks.weights import weights_in
from bovw_studio.project.added_models import state_of, without_model
from bovw_studio.project.contents import Contents, Record
from bovw_studio.project.file import (
    Saved,
    back_up,
    can_be_made_again,
    check_destination,
    save_project,
)
from bovw_studio.reliance.audit import Audit, check_input
from bovw_studio.repair import adding
from bovw_studio.repair.cleaning.image_table import corrections_table, image_table
from bovw_studio.repair.plan import check_kinds, choose_repair, needs_new_split
from bovw_studio.repair.preview import warnings_of
from bovw_studio.repair.remedies import default_repair
from bovw_studio.report.as_json import Json, audit_summary, study_summary, trial_summary
from bovw_studio.report.figures import tables
from bovw_studio.report.figures.audit_figures import preview_montage
from bovw_studio.report.figures.charts import sweep_chart
from bovw_studio.report.headline import headline
from bovw_studio.storage.destinations import check_not_input
from bovw_studio.storage.real_paths import real_path
from bovw_studio.study import classify
from bovw_studio.study.classify import Prediction
from bovw_studio.study.freshness import find_again, read_again, require_images
from bovw_studio.study.onnx_export import export_model
from bovw_studio.study.set_up import Overrules
from bovw_studio.study.settings import Settings
from bovw_studio.study.study import Study
from bovw_studio.study.sweep import DEFAULT_SIZES
from bovw_studio.table import Table
from bovw_studio.typed_lists import labels_or_file
from bovw_studio.wording import YOURS, close_match, listed
from bovw_studio.work.workers import Work

Operation = Callable[[Contents, Path, Choices, Settings, Work], operations.Change]


class Project:
    """The studies of one dataset. Methods act on the current one, which is the latest run or selected."""

    def __init__(self) -> None:
        self._contents = Contents()
        self._saved: Saved | None = None
        self._files: dict[Path, Saved] = {}
        """Each file that it was read from or saved to, as that was then."""
        self._staged: Staged | None = None
        """Where the images lie, if they were given in a call and not as a folder."""

    @classmethod
    def _of(cls, saved: Saved) -> "Project":
        project = cls()
        project._note(saved)
        return project

    def _note(self, saved: Saved) -> None:
        self._contents, self._saved, self._files[saved.path] = saved.contents, saved, saved

    def __repr__(self) -> str:
        record = self._contents.current
        about = f" of {record.study.dataset.root.name}, at study {record.title}" if record else ""
        return f"<Project{about}>"

    @validated
    def run(
        self,
        dataset: AnyPath | None = None,
        *,
        preset: str = "standard",
        **options: Unpack[keywords.StudyOptions],
    ) -> "Project":
        """Add a study, with the project's edits applied, and return the project.

        `dataset` may be left out once the project has one. An exact repeat of a study only selects
        the original. The `options` are changes to the preset, such as `words` and `seed`, and the
        way to read the dataset, which the project keeps.
        """
        root = self._source.root if dataset is None else dataset
        return self._study(operations.run_study, root, preset, options)

    def save(self, path: AnyPath) -> None:
        """Write a .bovw file. A failure leaves an earlier one whole.

        If the project was loaded from that file or saved to it, and another program has saved there
        since, the file and this project end up with the work of both. A new study may then get
        another number. Any other file there is kept as a `.bak`, unless it is a project of this
        dataset with no edits or marks. Images that were given in a call go to a folder beside it.
        """
        file, root = Path(path), self._source.root
        check_destination(file, root)
        if self._staged and root == self._staged.root:
            self._contents = self._contents.moved_to(root := self._staged.kept_beside(file))
        since = self._files.get(real_path(file))
        if not since and file.is_file() and not can_be_made_again(file, root):
            check_not_input(file, files_of(self._source))
            back_up(file)
        self._note(save_project(self._contents, file, since))

    @property
    def is_modified(self) -> bool:
        """Whether it holds work that has not been saved."""
        return self._contents.differs_from(self._saved.contents if self._saved else Contents())

    @validated
    def locate(self, dataset: AnyPath, **resources: Unpack[Resources]) -> None:
        """Tell the project where its dataset has moved to. The folder must hold most of its images."""
        with using(resources, Path(dataset)) as work:
            found = find_again(self._source, Path(dataset), work)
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

    @validated
    def edit(
        self,
        *,
        exclude: Several[str] = (),
        exclude_categories: Several[str] = (),
        relabel: dict[str, str] | None = None,
        keep_labels: Several[str] = (),
        keep_copies: Several[str] = (),
        restore: Several[str] = (),
    ) -> None:
        """Correct the dataset, for the next run, repair or cleaned copy. Its folder is not touched.

        Images are named by their paths within it, and `relabel` maps each to its new category.
        A suspect label or a copy that is kept leaves `review`, and no repair drops it. `restore`
        takes back every decision about an image, or a category's exclusion. A decision follows its
        picture when the file is renamed or moved.
        """
        decisions = with_edits(
            self._contents.decisions,
            self._source,
            relabel or {},
            exclude=exclude,
            exclude_categories=exclude_categories,
            keep_labels=keep_labels,
            keep_copies=keep_copies,
            restore=restore,
        )
        self._contents = replace(self._contents, decisions=decisions)

    def edits(self) -> Json:
        """All decisions so far, under the keywords of `edit`."""
        return edits_summary(self._contents.edits)

    def lost_edits(self) -> list[str]:
        """The former paths, and the categories, whose edits found no picture in this study.

        They apply again if the picture returns. `edit(restore=...)` forgets them.
        """
        return self._contents.decisions.lost_in(self._source)

    @validated
    def review(self, *, classifier: str | None = None, **resources: Unpack[Resources]) -> Json:
        """The "suspects" and "copies" that no edit has settled, the most likely first.

        The "sentence" says how far to trust the suspects. It audits first if need be.
        """
        self._having(classifier, resources)
        with self._working(resources) as work:
            audit = self._audit(work, classifier)
        return review_summary(self._record.study, audit, self._contents.edits)

    def table(self, save_to: AnyPath | None = None, *, classifier: str | None = None) -> list[Json]:
        """A row for each image, with the edits applied. `save_to` also writes them as CSV.

        Each has its "path", "label", "split", "group" and "predicted", which is out of fold for a
        training image. An audit and a repair add columns.
        """
        study, audit = self._having(classifier), self._record.audit
        name = study.choose_classifier(classifier, self._record.model)
        found = image_table(study, audit, self._contents.edits, name)
        if save_to is not None:
            self._check_output(Path(save_to))
            tables.save_table(found, Path(save_to))
        return [dict(zip(found.columns, row, strict=True)) for row in found.rows]

    def corrections(self, save_to: AnyPath | None = None) -> list[Json]:
        """Your edits, each with its "source", "number", "box", "old_label" and "new_label", also as CSV.

        The number is a box's place in its image's annotations, from 1. The box is its left, top, right
        and bottom. Both are None for a whole image. An exclusion has no new label.
        """
        found = corrections_table(self._source, self._contents.edits)
        if save_to is not None:
            self._check_output(Path(save_to))
            tables.save_table(found, Path(save_to))
        return [dict(zip(found.columns, row, strict=True)) for row in found.rows]

    @validated
    def heat_on_subject(self, **resources: Unpack[Resources]) -> dict[str, Json]:
        """For each model, the share of its "heat" that lies on the dataset's boxes or masks.

        Each also has the subjects' share of the "area", and the number of test "images" measured.
        """
        with self._working(resources) as work:
            require_images(self._record.study, work)
            rows = on_subject_table(self._record.study, work).rows
        return {
            str(row[0]): dict(zip(("heat", "area", "images"), row[2:], strict=True)) for row in rows
        }

    def results(self) -> Json:
        """The study's figures: "classifiers" holds each model's "map", "ap" and their intervals.

        The other keys are "study", "headline", "categories", "background", "settings", "notes",
        "skipped" and "default_classifiers".
        """
        study = self._record.study
        defaults = {
            "explain": study.choose_classifier(None, heatmaps.DEFAULT_CLASSIFIER),
            "classify": classify.default_classifier(study),
            "audit": study.choose_classifier(None, YOURS),
        }
        about = {"study": self._record.number, "headline": headline(study)}
        return study_summary(study) | about | {"default_classifiers": defaults}

    def tables(self, *, audit_only: bool = False) -> dict[str, Json]:
        """The study's tables for people to read, each with "title", "columns", "rows" and "caption".

        "classifiers" and "categories" are always there. Others come with attributes, a sweep, a
        repair, an audit or a model of yours, and `audit_only` gives just the audit's. Names, wording
        and columns may change between releases: a program should read `results` and `audit`.
        """
        found = tables.audit_tables(self._contents)
        if not (audit_only or self._contents.checked):
            found = tables.study_tables(self._contents, self._record) | found
        return {name: asdict(table) for name, table in found.items()}

    @validated
    def changes(self, **resources: Unpack[Resources]) -> dict[str, list[str]]:
        """The images added, changed, removed and relabelled on disk since the study."""
        source = self._source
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
        study = self._having(classifier)
        if not 0 <= quantile <= 1 or method not in ("importance", "evidence"):
            raise SettingsError(
                "The quantile runs from 0 to 1. The method is importance or evidence."
            )
        name = study.choose_classifier(classifier, heatmaps.DEFAULT_CLASSIFIER)
        at = study.category_number(category)
        explainer = heatmaps.Explainer(study, name, at, method, quantile)
        heat_map = explainer.explain(arguments.image_for(study, image))
        if save_to is not None:
            inputs = [] if isinstance(image, np.ndarray) else [Path(image)]
            self._check_output(Path(save_to), inputs)
            arguments.save_heat_map(heat_map, Path(save_to), dpi)
        return heat_map.heat

    @validated
    def classify(
        self,
        images: AnyPath | Several[AnyPath],
        *,
        classifier: str | None = None,
        save_to: AnyPath | None = None,
        **resources: Unpack[Resources],
    ) -> list[Json]:
        """Label files, and the images in folders. `save_to` also writes the labels as CSV.

        Each image gets its "path", "label", "probabilities" and "note". The label is None where the
        model is not sure or the file is unreadable, and the note then says which. A "novelty" above 1
        is unlike anything in training. "label_next" ranks the images from 1 by their worth as labels.
        """
        self._having(classifier, resources)
        with using(resources) as work:
            _, found = self._predict(images, classifier, save_to, work)
        if save_to is not None and (len(found) > 1 or any(each.probabilities for each in found)):
            tables.save_table(tables.predictions_table(found), Path(save_to))
        return exploring.predictions_summary(found)

    @validated
    def drift(
        self,
        images: AnyPath | Several[AnyPath],
        *,
        classifier: str | None = None,
        **resources: Unpack[Resources],
    ) -> Json:
        """Say whether 20 or more new images, as a whole, differ from the test images.

        Returns "has_drifted" and a "sentence". "novel", "mix", "looks" and "separability" say how.
        """
        self._having(classifier, resources)
        with using(resources) as work:
            name, found = self._predict(images, classifier, None, work)
            return exploring.drift_summary(self._record.study, name, found, work)

    @validated
    def add_images(
        self,
        labels: AnyPath | dict[AnyPath, str],
        *,
        encoding: str = "utf-8",
        **resources: Unpack[Resources],
    ) -> Json:
        """Add images from outside the dataset to the training side of the next run, repair or copy.

        `labels` maps each file to its category, or names a table with the columns path and label.
        The files stay where they are. Returns the paths "added", the "new_categories", and the reason
        for each image "refused", such as its being a copy of a test image.
        """
        study, edits = self._record.study, self._contents.edits
        if isinstance(labels, dict):
            given = {Path(path): label for path, label in labels.items()}
        else:
            given = adding.read_new_labels(Path(labels), study.source.categories, encoding)
        with self._working(resources) as work:
            found = adding.without_leaks(
                study, edits, adding.admit(study, edits, given, work), work
            )
        decisions = self._contents.decisions.updated(study.source, edits.adding(found.entries))
        self._contents = replace(self._contents, decisions=decisions)
        new = sorted(
            {entry.category for entry in found.entries} - edits.categories_in(study.source)
        )
        added = [entry.path for entry in found.entries]
        return {"added": added, "new_categories": new, "refused": found.refused}

    @validated
    def search(
        self,
        text: str | None = None,
        *,
        like: AnyPath | None = None,
        top: PositiveInt = 20,
        **resources: Unpack[Resources],
    ) -> list[Json]:
        """Find the images that fit an English text, or that are `like` an image, the best first.

        Each has its "path" and a "score". A text needs `download("siglip-base")`.
        """
        if (text is None) == (like is None):
            raise SettingsError("Give either a text, or an image that the others should be like.")
        if like is not None:
            return exploring.by_example(self._record.study, Path(like), top)
        with self._working(resources) as work:
            return exploring.by_text(self._record.study, str(text), top, work)

    @validated
    def map(self, save_to: AnyPath | None = None, **resources: Unpack[Resources]) -> list[Json]:
        """Each image's "path", "label" and "novelty", and its "x" and "y" on the map, from 0 to 1."""
        if save_to is not None:
            self._check_output(Path(save_to))
        with self._working(resources) as work:
            rows = exploring.map_rows(self._record.study, work)
        if save_to is not None:
            cells = [list(row.values()) for row in rows]
            tables.save_table(Table("Map", list(rows[0]), cells), Path(save_to))
        return rows

    @validated
    def name_images(self, name: str, images: Several[AnyPath]) -> None:
        """Name some of the dataset's images, or with none forget the name.

        The next audit tests them as an attribute, and gives their accuracy under "selections".
        """
        digests = (entry.digest for entry in arguments.entries_named(self._source, images))
        self._annotate(self._contents.annotations.with_selection(name, digests))

    @validated
    def describe(self, images: Several[AnyPath], **resources: Unpack[Resources]) -> list[str]:
        """The phrases that set some of the dataset's images apart from the rest of their categories."""
        dataset = self._record.study.dataset
        chosen = arguments.entries_named(dataset, images)
        with self._working(resources) as work:
            return [*describe(dataset, chosen, self._contents.annotations.phrases, work)]

    @validated
    def phrases(self, *, add: Several[str] = (), remove: Several[str] = ()) -> list[str]:
        """Your own phrases for naming images, after these changes. Each completes "a photo of"."""
        known, gone = self._contents.annotations, set(remove)
        self._annotate(known.with_phrases(p for p in (*known.phrases, *add) if p not in gone))
        return list(self._contents.annotations.phrases)

    @validated
    def audit(
        self,
        *,
        classifier: str | None = None,
        update: bool = False,
        labels_describe: Described | None = None,
        **resources: Unpack[Resources],
    ) -> Json:
        """Find the shortcuts, copies and suspect labels, and test what the classifier relies on.

        Read "summary" first: its "level" is "shortcuts", "inconclusive", "caution" or "none_found".
        The other keys are "score", "baselines", "findings", "slices", "repairs", "hidden_groups",
        "marks", "shifts", "duplicates", "leak", "outliers", "label_suspects" and "classifier": the
        one named, else your model "mine", else the best by cross-validation. `labels_describe` is
        "object" or "scene". The project keeps that, and the audit with every model's verdicts. One
        that an earlier release saved is returned as it was, with its "missing_checks", unless
        `update` makes up for them.
        """
        self._describe_labels(labels_describe)
        if not self._contents.checked or classifier:
            name = self._having(classifier, resources).choose_classifier(classifier, YOURS)
            with self._working(resources) as work:
                self._audit(work, name, update=update)
                self._find_words(work)
        return audit_summary(self._contents)

    @validated
    def mark(
        self,
        image: AnyPath | None = None,
        box: Several[float] | None = None,
        *,
        name: str,
        fixed: bool = False,
        words: Several[int] = (),
        reject: Several[AnyPath] = (),
        accept: Several[AnyPath] = (),
        **resources: Unpack[Resources],
    ) -> Json:
        """Point at a ruler, a letter or a logo, and find it in every image. The next audit tests it.

        `box` is x, y, width and height, in the pixels of the upright `image`. With `fixed`, the mark
        is that same part of every image. Or give the study's visual `words`. A second call with the
        same `name` adds an example. `reject` names wrong matches, and `accept` near misses.
        Returns the "matches", the best first, and their number in each of the "categories".
        """
        given = self._given
        known = arguments.marking(given, name, image, box, [*words], reject, accept, fixed=fixed)
        with self._working(resources) as work:
            require_images(self._record.study, work)
            seen = seek(replace(given, annotations=known), name, work)
        arguments.check_accepted(given.data.dataset, seen, accept)
        self._annotate(known)
        return {"name": name} | seen.as_json(self._record.study.dataset)

    def unmark(self, name: str) -> None:
        """Forget a mark. The next audit drops its findings."""
        known = self._contents.annotations
        if name not in known.marks:
            marks = listed(list(known.marks)) or "none"
            raise SettingsError(f"There is no mark “{name}”. The project has: {marks}.")
        self._annotate(known.with_mark(name, None))

    @validated
    def expect(self, subject: str, reason: str | None) -> None:
        """Say why a finding or a baseline of the audit is no fault, or with None take that back.

        `subject` is its id, such as "greyscale:zebra" or "rim". It then leaves the summary and the
        default repair, in every study of the project. "attribute:COLUMN" stands for all findings
        about a column, such as one that is only another name for the label.
        """
        audit, known = self._record.audit, self._contents.annotations
        findings = audit.checks.findings if audit else ()
        ids = [*audit.checks.baselines, *(each.id for each in findings)] if audit else []
        of_column = [f.id for f in findings if (f.kind, f.cause_id) == (ATTRIBUTE.kind, subject)]
        if not of_column and subject not in (*ids, *known.expected):
            hint = close_match(subject, ids) or ("" if audit else "Audit the study first.")
            raise SettingsError(f"There is no finding or baseline “{subject}”. {hint}".strip())
        if reason is not None and not reason.strip():
            raise SettingsError("Give a reason, such as “zebras are black and white”.")
        self._annotate(known.expecting(of_column or [subject], reason and reason.strip()))

    @validated
    def telling_words(self, **resources: Unpack[Resources]) -> list[Json]:
        """The visual words that give each category away: every category's first, then its second.

        Each has its "category", some like "words", and the share of training images that have them
        in that category ("prevalence") and "elsewhere". "images" names a few examples. Words
        leave the list once they are given to `subject_words(add=...)` or to `mark(words=...)`.
        """
        study = self._record.study
        with self._working(resources) as work:
            found = open_questions(study, self._contents.annotations, work)
        return [
            {
                "category": each.category,
                "words": list(each.words),
                "prevalence": each.prevalence,
                "elsewhere": each.elsewhere,
                "images": [study.dataset.entries[row].path for row in each.rows],
            }
            for each in found
        ]

    @validated
    def subject_words(self, *, add: Several[int] = (), remove: Several[int] = ()) -> list[int]:
        """The words that count as the subject, after these have moved to and from it.

        With learned words all others are backdrop, and the next audit follows a move. SIFT's words
        have no backdrop: only those that were added are listed, and they leave `telling_words`.
        """
        key = check_words(self._given, ())
        if moved := dict.fromkeys(add, True) | dict.fromkeys(remove, False):
            self._annotate(moving_words(self._given, moved))
        if finder := subject_finder(self._given):
            return np.flatnonzero(finder.subject_words).tolist()
        return sorted(self._contents.annotations.subject_words(key))

    @validated
    def repair(
        self,
        folder: AnyPath | None = None,
        *,
        findings: Several[str] | None = None,
        test_images: AnyPath | None = None,
        rerun: bool = False,
        preview: AnyPath | None = None,
        split: bool | None = None,
        **resources: Unpack[Resources],
    ) -> Json:
        """Write a cleaned copy to `folder`, the experiments' `test_images`, or `rerun` as a new study.

        Look at a `preview` first: a figure of the images that change most. `findings` holds ids,
        "KIND", "weights:ID", "duplicates" and "suspects". The default is the duplicates, and those of
        the audit's "repairs" that are "default". Only "backdrop" cuts out subjects.
        Edits always apply, and `findings=[]` applies only those. With `split`, the copy gets a split
        that has no leaks. The default repair does so unasked if the dataset's own split leaks.
        Returns the ids of the "findings" repaired and of the "weights", and "warnings"; with a preview,
        its "trial" and the images "previewed"; with a copy, the images "written", "retouched",
        "relabelled", "moved" and "left_out"; and with a rerun, its "study" number, "results",
        "baselines" and "summary".
        """
        study = self._record.study
        outputs = [Path(output) for output in (folder, test_images) if output]
        if not (outputs or rerun or preview):
            raise SettingsError(
                "Give a folder for the cleaned copy, or test_images, a preview, or rerun=True."
            )
        if split and not folder:
            raise SettingsError("The split is that of a cleaned copy. Give a folder for it.")
        arguments.check_folders(outputs, study.dataset.root)
        if preview:
            self._check_figure(Path(preview))
        check_kinds(findings or ())
        with self._working(resources) as work:
            audit = self._audit(work)
            if findings is None:
                self._apply(operations.try_remedies(self._contents, work))
                repair = default_repair(self._audit(work), self._contents.annotations)
            else:
                repair = choose_repair(audit, findings)
            edits = self._contents.edits
            if not (repair or edits or split):
                raise SettingsError("Choose at least one thing to repair.")
            if split is None:
                split = findings is None and bool(folder) and needs_new_split(study, audit)
            require_images(study, work)
            warnings = warnings_of(study, audit, repair, changes_more=bool(edits or split))
            done: Json = {
                "findings": [*repair.findings],
                "weights": [*repair.weights],
                "warnings": warnings,
            }
            if preview:
                tried = operations.preview_repair(self._contents, repair, split, work)
                done |= {"trial": trial_summary(study, tried.trial), "previewed": len(tried.rows)}
                if tried.rows:
                    arguments.save_figure(preview_montage(study, tried), Path(preview))
                elif not tried.trial:
                    raise SettingsError("This repair changes no image, so it has no preview.")
            if test_images:
                operations.write_test_images(self._contents, repair, Path(test_images), work)
            if folder:
                written = operations.write_copy(self._contents, repair, split, Path(folder), work)
                done |= asdict(written) | {"warnings": [*warnings, *written.warnings]}
            if rerun:
                self._apply(operations.retrain(self._contents, repair, work))
                left = audit_summary(self._contents)
                done |= {"study": self._record.number, "results": self.results()}
                done |= {key: left[key] for key in ("baselines", "summary")}
        return done

    @validated
    def sweep(
        self,
        words: Several[int] = DEFAULT_SIZES,
        *,
        save_to: AnyPath | None = None,
        **resources: Unpack[Resources],
    ) -> Json:
        """Repeat the study with vocabularies of several sizes. The project keeps the sweep.

        Returns the "words" and each classifier's "map" at each. `save_to` writes the plot.
        """
        if save_to is not None:
            self._check_figure(Path(save_to))
        with self._working(resources) as work:
            self._apply(operations.sweep(self._contents, [*words], work))
        study, sweep = self._record.study, self._record.sweep
        assert sweep
        if save_to is not None:
            arguments.save_figure(sweep_chart(study, sweep), Path(save_to))
        return {"words": list(sweep.words), "map": {n: list(m) for n, m in sweep.maps.items()}}

    @validated
    def export(
        self,
        folder: AnyPath,
        *,
        format: str = "png",
        dpi: int = 200,
        audit: bool = False,
        **resources: Unpack[Resources],
    ) -> list[Path]:
        """Write every figure and table, and report.html, and return the files, the report last.

        It replaces the files of an earlier export, and refuses to replace any other. With `audit`,
        a study that has none is audited first, if its images are still there.
        """
        from bovw_studio.report.export import check_export, export_all  # matplotlib loads slowly.

        check_export(self._source.root, Path(folder), format, dpi)
        with self._working(resources) as work:
            if audit and self._contents.current:
                with suppress(DatasetError, WeightsError):  # The report says that it has none.
                    self._audit(work)
            return export_all(self._contents, Path(folder), format, dpi, work)

    @validated
    def report(self, path: AnyPath, **resources: Unpack[Resources]) -> None:
        """Write the study, with its audit if it has one, as one HTML file that needs nothing else."""
        from bovw_studio.report.export import export_report  # matplotlib loads slowly.

        self._check_output(Path(path))
        with self._working(resources) as work:
            export_report(self._contents, Path(path), work)

    @validated
    def add_model(
        self,
        model: Any,
        *,
        name: str,
        transform: Transform | None = None,
        labels: AnyPath | Several[Any] | None = None,
        keep_order: bool = False,
        scale: str | None = None,
        channels: str | None = None,
        fit: str | None = None,
        side: int | None = None,
        mean: Several[float] | None = None,
        std: Several[float] | None = None,
        output: str | None = None,
        split: AnyPath | None = None,
        encoding: str = "utf-8",
        **resources: Unpack[Resources],
    ) -> Json:
        """Add an .onnx file, a table of predictions or a model in memory. `name` is then a classifier.

        A PyTorch module needs its `transform`, from a PIL image to its input. An estimator or a
        function may have one too, and otherwise gets a batch of the original uint8 RGB images. `labels`
        lists the model's outputs, or names a file that does. What neither you nor the model's files
        state is chosen by accuracy on training images. `mean` and `std` are on the scale of 0 to 1,
        and `output` names a graph's output or a table's column. `split` is a table or a list of the
        images that the model was trained on. If that holds test images, the model goes into a new study.
        Returns the "name", the "study" number, and the model's figures as `results` gives them. Read
        the "warnings" of its "set_up". A second call with the same name replaces the model.
        """
        source: add.Source = model
        if isinstance(model, str | PathLike):
            if transform:
                raise SettingsError(
                    "The argument “transform” is for a model in memory, not a file."
                )
            source = Path(model)
        elif not isinstance(model, Predictions):
            source = live_model(model, transform)
        typed = labels_or_file(labels) if isinstance(labels, str) else labels
        names = read_labels(Path(typed)) if isinstance(typed, PathLike) else typed or ()
        outputs, normal = (
            tuple(tidy(str(each)) for each in names),
            (tuple(mean or ()), tuple(std or ())),
        )
        given = Overrules(
            outputs, keep_order, scale, channels, fit, side, encoding, *normal, output or ""
        )
        with self._working(resources) as work:
            trained_on = Path(split) if split else None
            self._apply(operations.add_model(self._contents, source, name, given, trained_on, work))
        figures = study_summary(self._record.study)["classifiers"][name]
        return {"name": name, "study": self._record.number} | figures

    def models(self) -> dict[str, str]:
        """The state of each model that was added, found without running it.

        It is "ready", "changed" or "gone", or "scores" for a table of predictions.
        """
        if not (record := self._contents.current):
            return {}
        return {name: state_of(record.study, name) for name in record.study.set_ups}

    def remove_model(self, name: str) -> None:
        """Take a model that was added, and its verdicts, out of the study."""
        if name not in (added := self._record.study.set_ups):
            known = listed(list(added)) or "none"
            raise SettingsError(f"No model “{name}” was added to this study. It has: {known}.")
        self._contents = self._contents.updating(without_model(self._record, name))

    def export_model(self, path: AnyPath, *, classifier: str | None = None) -> Json:
        """Write the model "embedding" of a learned study as one ONNX file.

        It takes one float32 RGB image in [0, 1], shaped (1, 3, side, side), and gives probabilities.
        Returns the "path", the "classifier", the "side" and the "labels", which the file holds too.
        """
        study = self._record.study
        name = study.choose_classifier(classifier, classify.default_classifier(study))
        self._check_output(Path(path))
        side = export_model(study, name, Path(path))
        return {"path": str(path), "classifier": name, "side": side, "labels": [*study.categories]}

    @property
    def _record(self) -> Record:
        return operations.current(self._contents)

    @property
    def _source(self) -> Dataset:
        return self._contents.source or self._record.study.source

    @property
    def _given(self) -> CheckInput:
        return check_input(self._record.study, self._contents.annotations)

    def _apply(self, change: operations.Change) -> None:
        self._contents = change(self._contents)

    def _study(
        self, operation: Operation, dataset: AnyPath, preset: str, options: keywords.StudyOptions
    ) -> "Project":
        """Run an operation that begins with a dataset and settings."""
        settings = Settings.from_preset(preset, **chosen(options, keywords.PresetChanges))
        if weights := options.get("weights"):
            weights_in(Path(weights)).install(Path(weights))
        source = self._contents.source
        root, reading = Path(dataset), chosen(options, keywords.Reading)
        choices = replace(source.choices if source else Choices(), **reading)
        if not (source and root == source.root):
            root, choices = starting_point(root, choices)
        with using(options, root) as work:
            self._apply(operation(self._contents, root, choices, settings, work))
            self._find_words(work)
        self._describe_labels(options.get("labels_describe"))
        return self

    def _find_words(self, work: Work) -> None:
        if operations.lacks_words(self._contents):
            with suppress(ImageError):  # A saved audit can be read without its dataset.
                self._apply(operations.find_words(self._contents, work))

    def _predict(
        self,
        images: AnyPath | Iterable[AnyPath],
        classifier: str | None,
        save_to: AnyPath | None,
        work: Work,
    ) -> tuple[str, list[Prediction]]:
        study = self._record.study
        name = study.choose_classifier(classifier, classify.default_classifier(study))
        labeller = classify.Labeller(study, name)
        given = [images] if isinstance(images, str | PathLike) else images
        paths = find_images([Path(path) for path in given], work.progress)
        if save_to is not None:
            self._check_output(Path(save_to), paths)
        return name, [each for some in labeller.label_files(paths, work) for each in some]

    def _having(self, classifier: str | None, resources: Resources | None = None) -> Study:
        """Return the current study, after training its pending classifiers if this is one."""
        if any(each.id == classifier for each in self._record.study.pending):
            with self._working(resources or {}) as work:
                self._apply(operations.train_pending(self._contents, work))
        return self._record.study

    def _check_output(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        source = self._source
        check_destination(path, source.root, chain(self._files, inputs, files_of(source)))

    def _check_figure(self, path: Path) -> None:
        arguments.check_figure_format(path)
        self._check_output(path)

    def _annotate(self, known: Annotations) -> None:
        self._contents = replace(self._contents, annotations=known)

    def _describe_labels(self, described: Described | None) -> None:
        if described:
            self._annotate(replace(self._contents.annotations, labels_describe=described))

    def _working(self, resources: Resources) -> AbstractContextManager[Work]:
        return using(resources, self._source.root)

    def _audit(self, work: Work, classifier: str | None = None, *, update: bool = False) -> Audit:
        """The kept audit wherever it will do. With no classifier named, any of its models will."""
        name = self._record.study.choose_classifier(classifier, self._record.model)
        self._apply(operations.audit(self._contents, name, update, work))
        assert self._record.audit
        return self._record.audit
