"""Opening datasets, projects, the demo and the sample downloads."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMainWindow

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.demo import demo_folder
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.downloads import Sample, download_sample
from bovw_studio.errors import DatasetError
from bovw_studio.gui import dialogs
from bovw_studio.gui.commands.base import AUDIT, DATASET, OPEN, STUDY, Commands
from bovw_studio.gui.commands.saving import Saving
from bovw_studio.gui.commands.studying import Studying
from bovw_studio.gui.document import Document, Link
from bovw_studio.gui.preparing import prepared_contents, prepared_dataset
from bovw_studio.gui.recent import remember_project
from bovw_studio.gui.tasks import Tasks
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import SUFFIX, open_project
from bovw_studio.project.freshness import find_again, read_again
from bovw_studio.study.settings import Settings
from bovw_studio.work.workers import Work

_DEMO_PRESET = "paper"


class Opening(Commands):
    """Whatever is open stays so until the new thing has loaded, so a failure loses nothing."""

    def __init__(self, window: QMainWindow, document: Document, tasks: Tasks) -> None:
        super().__init__(window, document, tasks)
        self._saving = Saving(window, document, tasks)
        self._studying = Studying(window, document, tasks)

    def open(self, path: Path) -> None:
        if path.suffix.lower() == SUFFIX:
            show = partial(self._guarded, partial(self._show_project, path))
            self.tasks.start(
                OPEN,
                lambda _: prepared_contents(open_project(path)),
                show,
                title="Opening the project",
            )
        else:
            self._open_dataset("Opening the dataset", lambda _: path)

    def open_demo(self) -> None:
        self._open_dataset("Drawing the demo", demo_folder, _DEMO_PRESET)

    def open_sample(self, sample: Sample) -> None:
        def download(work: Work) -> Path:
            return download_sample(sample, work.progress)

        self._open_dataset(f"Downloading {sample.name}", download, sample.preset)

    def check_again(self, *, groups_from_subfolders: bool | None = None) -> None:
        """Read the folder afresh, to notice what has changed in it."""
        dataset = self.document.dataset or (self.document.study and self.document.study.source)
        assert dataset
        if groups_from_subfolders is not None:
            dataset = replace(dataset, groups_from_subfolders=groups_from_subfolders)
        self._check(partial(read_again, dataset))

    def locate_dataset(self) -> None:
        study, contents = self.document.study, self.document.contents
        folder = dialogs.choose_folder(self.window, "Locate the dataset")
        if not (folder and study):
            return

        def look(work: Work) -> tuple[Dataset, Contents]:
            found = find_again(study.source, folder, work)
            return prepared_dataset(found), prepared_contents(contents.moved_to(found.root))

        def move(located: tuple[Dataset, Contents]) -> None:
            (found, moved), latest = located, self.document.contents
            self.document.contents = moved if latest is contents else latest.moved_to(found.root)
            self.document.set_dataset(found)

        self.work(DATASET, "Checking the folder", look, move)

    def _open_dataset(
        self, title: str, find: Callable[[Work], Path], preset: str | None = None
    ) -> None:
        """List the folder that `find` gives, and show it. With a preset, also start its study."""

        def show(dataset: Dataset) -> None:
            self._reset(Contents(), preset=preset)
            self.document.set_dataset(dataset)
            self.document.go(Link("Dataset"))
            if preset:
                self._studying.run(Settings.from_preset(preset))
            else:
                self._check(partial(check_dataset, dataset))

        def listing(work: Work) -> Dataset:
            return prepared_dataset(list_dataset(find(work), work.progress))

        self.work(OPEN, title, listing, partial(self._guarded, show))

    def _guarded(self, show: Callable[..., None], loaded: object) -> None:
        self._saving.before_losing(partial(show, loaded))

    def _show_project(self, path: Path, contents: Contents) -> None:
        remember_project(path)
        self._reset(contents, path)
        self.document.go(Link("Compare", title="Overview"))
        self.check_again()

    def _reset(
        self, contents: Contents, path: Path | None = None, preset: str | None = None
    ) -> None:
        self.tasks.cancel(DATASET, STUDY, AUDIT)
        self.document.reset(contents, path, preset)

    def _check(self, read: Callable[[Work], Dataset]) -> None:
        def failed(error: Exception) -> None:
            if isinstance(error, DatasetError) and self.document.study:
                self.document.set_dataset(None, missing_because=str(error))
            else:
                self.tasks.failed.emit(error)

        def check(work: Work) -> Dataset:
            return prepared_dataset(read(work))

        self.work(DATASET, "Checking images", check, self.document.set_dataset, failed=failed)
