"""Writing figures, tables, reports and repaired datasets."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QInputDialog, QMenu

from bovw_studio import operations
from bovw_studio.errors import SettingsError
from bovw_studio.gui import dialogs, jobs
from bovw_studio.gui.commands.base import Commands
from bovw_studio.project.contents import Contents
from bovw_studio.repair.cleaning.cleaned_copy import Written
from bovw_studio.repair.plan import Repair
from bovw_studio.report.export import export_report
from bovw_studio.report.figures.content import Drawing
from bovw_studio.report.figures.saving import DEFAULT_DPI, DPI_LIMITS, FORMATS, render, save_figure
from bovw_studio.report.figures.tables import save_table
from bovw_studio.storage.destinations import check_not_input, check_outside
from bovw_studio.storage.names import safe_name
from bovw_studio.study.classify import Prediction, default_classifier
from bovw_studio.study.onnx_export import check_exportable, export_model
from bovw_studio.table import Table
from bovw_studio.wording import describe_copy
from bovw_studio.work.workers import Work


class Exporting(Commands):
    """Asks where an export should go, and has a worker write it."""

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

        self.work("copy", "Copying", partial(jobs.plainly, render, drawing, "png"), done)

    def save_figure(self, drawing: Drawing, file_format: str) -> None:
        if dpi := self._dpi(file_format):
            name = f"{safe_name(drawing.title.replace(':', ','))}.{file_format}"
            write = partial(jobs.plainly, partial(save_figure, drawing, dpi=dpi))
            self._write(name, file_format.upper(), write)

    def save_table(self, table: Table) -> None:
        write = partial(jobs.plainly, save_table, table)
        self._write(f"{safe_name(table.title)}.csv", "CSV", write)

    def save_labels(self, predictions: Sequence[Prediction]) -> None:
        self._write("Labels.csv", "CSV", partial(jobs.write_labels, predictions))

    def save_report(self) -> None:
        self._write(f"{self._name}-report.html", "HTML", partial(export_report, self._reported))

    def save_everything(self, file_format: str) -> None:
        if dpi := self._dpi(file_format):
            write = partial(jobs.write_everything, self._reported, file_format, dpi)
            self._write(f"{self._name}-figures", "New folder", write)

    def save_model(self) -> None:
        study = self.document.study
        assert study
        check_exportable(study, name := default_classifier(study))
        write = partial(jobs.plainly, export_model, study, name)
        self._write(f"{self._name}.onnx", "ONNX model", write)

    def save_copy(self, repair: Repair, *, split: bool) -> None:
        write = partial(operations.write_copy, self.document.contents, repair, split)
        self._write(f"{self._name}-cleaned", "New folder", write)

    def save_test_images(self, repair: Repair) -> None:
        write = partial(operations.write_test_images, self.document.contents, repair)
        self._write(f"{self._name}-test-images", "New folder", write)

    def save_image_table(self) -> None:
        write = partial(operations.write_image_table, self.document.contents, self.document.model)
        self._write(f"{self._name}-images.csv", "CSV", write)

    @property
    def _reported(self) -> Contents:
        """The contents for a report. It is about the header's model, which must have verdicts."""
        record = self.document.record
        if record and record.model != self.document.model:
            raise SettingsError("The report is about the chosen model. Audit that model first.")
        return self.document.contents

    @property
    def _name(self) -> str:
        assert self.document.root
        return safe_name(self.document.root.name).replace(".", "-")

    def _dpi(self, file_format: str) -> int | None:
        """Ask for a PNG's resolution. Returns None if the user backs out."""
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
        document = self.document
        if document.root:
            check_outside(path, document.root)
        check_not_input(path, document.files)
        job = partial(jobs.write_unless_image, document.dataset, write, path)

        def report(result: object) -> None:
            text = f"Wrote {path}"
            if isinstance(result, Written):
                text = describe_copy(asdict(result), path)
                if result.warnings:
                    whole = "\n\n".join([text, *result.warnings])
                    self.tasks.post(partial(dialogs.inform, self.window, whole))
            self.tasks.post(partial(self.say, text))

        self.work(path, f"Writing {path.name}", job, receive=report)
