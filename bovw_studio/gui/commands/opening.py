"""Opening datasets, projects, the demo and the sample downloads."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.demo import demo_folder
from bovw_studio.datasets.downloads import Sample, sample_folder
from bovw_studio.datasets.preview import ReadingPreview
from bovw_studio.errors import ChoiceError, DatasetError
from bovw_studio.gui import dialogs, jobs
from bovw_studio.gui.commands.base import AUDIT, CLASSIFIERS, DATASET, OPEN, STUDY, Commands
from bovw_studio.gui.document import Link
from bovw_studio.gui.preparing import prepare_contents, prepare_dataset
from bovw_studio.gui.reading_form import ReadingForm
from bovw_studio.gui.recent import remember_project
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import SUFFIX, Saved, open_project
from bovw_studio.study.freshness import find_again, read_again
from bovw_studio.study.settings import Settings
from bovw_studio.work.workers import Work

_DEMO_PRESET = "standard"
_PREVIEW = "reading"


class Opening(Commands):
    """Opens datasets and projects. The open one stays until then, so a failure loses nothing."""

    def open(self, path: Path) -> None:
        if path.suffix.lower() != SUFFIX:
            self._open_dataset("Opening the dataset", path)
            return
        self.work(
            OPEN,
            "Opening the project",
            partial(jobs.plainly, open_project, path),
            lambda saved: self.show_project(saved.contents, saved, partial(remember_project, path)),
            receive=lambda saved: prepare_contents(saved.contents),
        )

    def open_demo(self) -> None:
        self._open_dataset("Drawing the demo", demo_folder, _DEMO_PRESET)

    def open_sample(self, sample: Sample) -> None:
        download = partial(jobs.download, sample, sample_folder(sample).parent)
        self._open_dataset(f"Downloading {sample.name}", download, sample.preset)

    def show_project(
        self, contents: Contents, saved: Saved | None, then: Callable[[], None]
    ) -> None:
        """Replace what is open, unless the user keeps that, and then call back."""

        def show() -> None:
            self._reset(contents, saved)
            unaudited = "Compare" if contents.records else "Dataset"
            self.document.go(Link("Audit" if contents.checked_dataset else unaudited))
            self.check_again()
            then()

        self.studio.saving.before_losing(show)

    def change_reading(self) -> None:
        dataset = self.document.dataset or self.document.contents.source
        assert dataset
        self._ask_how(dataset.root, dataset.choices, lambda _, chosen: self.check_again(chosen))

    def check_again(self, choices: Choices | None = None) -> None:
        """Read the folder afresh, to notice what has changed in it."""
        dataset = self.document.dataset or self.document.contents.source
        assert dataset
        self._check(partial(read_again, replace(dataset, choices=choices) if choices else dataset))

    def locate_dataset(self) -> None:
        contents, moved = self.document.contents, list[Contents]()
        folder = dialogs.choose_folder(self.window, "Locate the dataset")
        if not (folder and contents.source):
            return

        def prepare(found: Dataset) -> None:
            moved.append(contents.moved_to(found.root))
            prepare_dataset(found)
            prepare_contents(moved[0])

        def move(found: Dataset) -> None:
            latest = self.document.contents
            self.document.contents = moved[0] if latest is contents else latest.moved_to(found.root)
            self.document.set_dataset(found)

        look = partial(find_again, contents.source, folder)
        self.work(DATASET, "Checking the folder", look, move, receive=prepare)

    def _open_dataset(
        self,
        title: str,
        place: Path | Callable[[Work], Path],
        preset: str | None = None,
        choices: Choices | None = None,
    ) -> None:
        """List a folder, or the one that a job gives. With a preset, also start its study."""

        def show(dataset: Dataset) -> None:
            self._reset(Contents(), None, preset)
            self.document.set_dataset(dataset)
            self.document.go(Link("Dataset"))
            if preset:
                page = "Audit" if self.document.is_synthetic else "Compare"
                self.studio.studying.run(Settings.from_preset(preset), page)
            else:
                self._check(partial(check_dataset, dataset))

        def guarded(dataset: Dataset) -> None:
            self.studio.saving.before_losing(partial(show, dataset))

        def open_as_chosen(root: Path, chosen: Choices) -> None:
            self._open_dataset(title, root, None, chosen)

        def failed(error: Exception) -> None:
            if isinstance(error, ChoiceError) and isinstance(place, Path):
                self._ask_how(place, given, open_as_chosen)
            else:
                self.tasks.failed.emit(error)

        given = choices or Choices()
        job = partial(jobs.listing, place, given)
        self.work(OPEN, title, job, guarded, receive=prepare_dataset, failed=failed)

    def _ask_how(self, place: Path, choices: Choices, use: Callable[[Path, Choices], None]) -> None:
        """Open the reading form. `use` gets the root, as the user may choose another table in it."""
        form, root = ReadingForm(self.window, choices), place

        def show(preview: ReadingPreview) -> None:
            nonlocal root
            root = preview.root
            form.show_preview(preview)

        def look(chosen: Choices) -> None:
            self.work(_PREVIEW, "Reading the dataset", partial(jobs.previewing, root, chosen), show)

        form.changed.connect(look)
        form.chosen.connect(lambda chosen: use(root, chosen))
        form.finished.connect(lambda: self.tasks.cancel(_PREVIEW))
        form.open()
        look(choices)

    def _reset(self, contents: Contents, saved: Saved | None, preset: str | None = None) -> None:
        self.tasks.cancel(DATASET, STUDY, AUDIT, CLASSIFIERS)
        self.document.reset(contents, saved, preset)

    def _check(self, read: Callable[[Work], Dataset]) -> None:
        def failed(error: Exception) -> None:
            if isinstance(error, DatasetError) and self.document.contents.source:
                self.document.set_dataset(None, error)
            else:
                self.tasks.failed.emit(error)

        show = self.document.set_dataset
        self.work(DATASET, "Checking images", read, show, receive=prepare_dataset, failed=failed)
