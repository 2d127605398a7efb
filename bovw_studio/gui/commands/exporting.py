"""Writing figures, tables, reports and repaired datasets."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QInputDialog, QMenu

from bovw_studio.audit.repair import Repair
from bovw_studio.audit.writing import write_cleaned_copy, write_test_images
from bovw_studio.figures.content import Drawing, Table
from bovw_studio.figures.export import export_all, export_report
from bovw_studio.figures.saving import DEFAULT_DPI, DPI_LIMITS, FORMATS, render, save_figure
from bovw_studio.figures.tables import predictions_table, save_table
from bovw_studio.gui import dialogs
from bovw_studio.gui.commands.base import Commands
from bovw_studio.project.freshness import require_images
from bovw_studio.storage.files import check_outside
from bovw_studio.storage.folders import new_folder
from bovw_studio.storage.names import safe_name
from bovw_studio.study.classify import Prediction
from bovw_studio.work.workers import Work


class Exporting(Commands):
    def fill_menu(self, menu: QMenu, content: Drawing | Table) -> None:
        if isinstance(content, Table):
            menu.addAction("Save as CSV…", partial(self.save_table, content))
            return
        menu.addAction("Copy", partial(self.copy, content))
        for file_format in FORMATS:
            save = partial(self.save_figure, content, file_format)
            menu.addAction(f"Save as {file_format.upper()}…", save)

    def copy(self, drawing: Drawing) -> None:
        def done(data: bytes) -> None:
            QApplication.clipboard().setImage(QImage.fromData(data))
            self.say("Copied the figure")

        self.tasks.start("copy", lambda _: render(drawing, "png"), done, title="Copying")

    def save_figure(self, drawing: Drawing, file_format: str) -> None:
        if dpi := self._dpi(file_format):
            name = f"{safe_name(drawing.title.replace(':', ','))}.{file_format}"
            self._write(name, file_format.upper(), lambda path, _: save_figure(drawing, path, dpi))

    def save_table(self, table: Table) -> None:
        self._write(f"{safe_name(table.title)}.csv", "CSV", lambda path, _: save_table(table, path))

    def save_labels(self, predictions: Sequence[Prediction]) -> None:
        self._write(
            "Labels.csv", "CSV", lambda path, _: save_table(predictions_table(predictions), path)
        )

    def save_report(self) -> None:
        contents, record = self.document.contents, self.document.record
        assert record
        self._write(f"{self._name}-report.html", "HTML", partial(export_report, contents, record))

    def save_everything(self, file_format: str) -> None:
        contents, record = self.document.contents, self.document.record
        assert record
        if dpi := self._dpi(file_format):

            def write(folder: Path, work: Work) -> None:
                with new_folder(folder) as draft:  # So that a cancel leaves no half of it.
                    export_all(contents, record, draft, file_format, dpi, work)

            self._write(f"{self._name}-figures", "New folder", write)

    def save_repair(self, repair: Repair, *, test_images: bool = False) -> None:
        study, audit = self.document.study, self.document.audit
        assert study
        assert audit

        def write(folder: Path, work: Work) -> None:
            require_images(study, work)
            writer = write_test_images if test_images else write_cleaned_copy
            writer(study, audit, repair, folder, work)

        self._write(
            f"{self._name}-{'test-images' if test_images else 'cleaned'}", "New folder", write
        )

    @property
    def _name(self) -> str:
        assert self.document.root
        return safe_name(self.document.root.name).replace(".", "-")

    def _dpi(self, file_format: str) -> int | None:
        """None where the user cancels."""
        if file_format != "png":
            return DEFAULT_DPI
        last = int(str(QSettings().value("dpi", DEFAULT_DPI)))
        dpi, accepted = QInputDialog.getInt(self.window, "PNG", "Dots per inch:", last, *DPI_LIMITS)
        if accepted:
            QSettings().setValue("dpi", dpi)
        return dpi if accepted else None

    def _write(self, name: str, kind: str, write: Callable[[Path, Work], object]) -> None:
        path = dialogs.choose_destination(self.window, "Export", name, kind)
        if not path:
            return
        if self.document.root:
            check_outside(path, self.document.root)

        def run(work: Work) -> None:
            write(path, work)
            # Posted, since the file is there even if a cancel came too late to stop it.
            self.tasks.post(partial(self.say, f"Wrote {path}"))

        self.work(path, f"Writing {path.name}", run)
