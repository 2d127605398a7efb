"""Writing a study's figures, tables and report."""

import base64
import hashlib
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import jinja2
import PIL.Image

from bovw_studio.assets import asset
from bovw_studio.checks.summary_item import LEVELS, SummaryItem
from bovw_studio.datasets.checking import changes_since
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decoding import scale_down
from bovw_studio.datasets.demo import is_demo
from bovw_studio.errors import DatasetError, ImageError, ModelError, OutputError, WeightsError
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import check_destination
from bovw_studio.report.figures.audit_figures import item_montage
from bovw_studio.report.figures.content import Chart, Drawing
from bovw_studio.report.figures.saving import check_format, render, save_figure
from bovw_studio.report.figures.tables import save_table
from bovw_studio.report.headline import headline
from bovw_studio.report.report_items import COMPARISON, ReportItem, report_items
from bovw_studio.report.summary import summarise
from bovw_studio.storage.files import copy_permissions, drafting, replacing, writing_to
from bovw_studio.storage.names import FileNames
from bovw_studio.storage.real_paths import real_path
from bovw_studio.study.freshness import read_again
from bovw_studio.table import Table, cell_text
from bovw_studio.wording import describe_changes, listed
from bovw_studio.work.workers import Work

_REPORT_DPI = 130
_REPORT_ROWS = 300
_ILLUSTRATED = 6
_THUMBNAIL_SIDE = 240

_Made = tuple[ReportItem, Drawing | Table]
REPORT = "report.html"

_MANIFEST = re.compile(rb"(?s)(.*)\n<!-- Digests of this export's files: (\{.*\}) -->\n")
"""It ends the report. A file whose digest differs from the one in it is the user's by now."""


def check_export(root: Path, folder: Path, file_format: str, dpi: int) -> None:
    """Refuse what can be refused before anything is drawn."""
    check_format(file_format, dpi)
    check_destination(folder / REPORT, root)
    if _is_taken(folder / REPORT, _earlier_digests(folder).get(REPORT)):
        raise _refusal(folder, [REPORT])


def export_all(
    contents: Contents, folder: Path, file_format: str, dpi: int, work: Work
) -> list[Path]:
    """Write every figure, every table and the report, and return the files."""
    assert contents.source
    check_export(contents.source.root, folder, file_format, dpi)
    names, written, made = FileNames(), [], []
    with exporting_to(folder) as draft:
        for report_item, content in _make(report_items(contents, work), work):
            if isinstance(content, Table):
                written.append(names.give(report_item.name, ".csv"))
                save_table(content, draft / written[-1])
            else:
                written.append(names.give(report_item.name, f".{file_format}"))
                save_figure(content, draft / written[-1], dpi)
            if report_item.in_report:
                made.append((report_item, content))
        _write_report(contents, made, draft / REPORT, work)
    return [folder / name for name in (*written, REPORT)]


def export_report(contents: Contents, path: Path, work: Work) -> None:
    """Write the report as one HTML file that needs nothing else."""
    assert contents.source
    check_destination(path, contents.source.root)
    wanted = [e for e in report_items(contents, work) if e.in_report]
    _write_report(contents, list(_make(wanted, work)), path, work)


def summary_html(contents: Contents) -> str:
    """Return the verdict with its pictures, as HTML that can stand in the report or in a notebook."""
    summary = summarise(contents)
    illustrated = *summary.items[:_ILLUSTRATED], *summary.slices[:_ILLUSTRATED]
    pictures = {each.subject: _thumbnails(contents, each) for each in illustrated}
    return _template("summary.html").render(summary=summary, levels=LEVELS, pictures=pictures)


def _template(name: str) -> jinja2.Template:
    return jinja2.Template(asset(name).read_text("utf-8"), autoescape=True, trim_blocks=True)


def _caution(source: Dataset, work: Work) -> str:
    try:
        changes = changes_since(source, read_again(source, work))
    except DatasetError:
        return (
            "The dataset could not be read, so this report lacks the figures that show its images."
        )
    return describe_changes(vars(changes)) if changes else ""


def _make(wanted: list[ReportItem], work: Work) -> Iterator[_Made]:
    for done, report_item in enumerate(wanted):
        # Begun each time, since an item may run a stage of its own.
        work.progress.begin("Drawing figures", len(wanted))
        work.progress.advance(done)
        try:
            yield report_item, report_item.make()
        except (ImageError, ModelError, WeightsError):
            continue  # Without its dataset or a network, a project still has its results to export.


def _thumbnails(contents: Contents, item: SummaryItem) -> list[tuple[str, str]]:
    """Each picture's caption, and the picture as an address."""
    montage, found = item_montage(contents, item.subject), []
    for caption, picture in zip(montage.captions, montage.pictures, strict=True):
        file = io.BytesIO()
        PIL.Image.fromarray(scale_down(picture, _THUMBNAIL_SIDE)).save(file, "JPEG", quality=90)
        data = base64.b64encode(file.getvalue()).decode()
        found.append((caption, f"data:image/jpeg;base64,{data}"))
    return found


def _write_report(contents: Contents, made: list[_Made], path: Path, work: Work) -> None:
    assert contents.source
    caution = _caution(contents.source, work)
    work.progress.begin("Writing the report", len(made))
    sections: dict[str, list[dict[str, Any]]] = {}
    for report_item, content in made:
        item: dict[str, Any] = {"report_item": report_item, "title": content.title}
        if isinstance(content, Table):
            item["table"] = content
        else:
            kind, media = ("svg", "svg+xml") if isinstance(content, Chart) else ("png", "png")
            data = base64.b64encode(render(content, kind, _REPORT_DPI)).decode()
            item["source"] = f"data:image/{media};base64,{data}"
        sections.setdefault(report_item.section, []).append(item)
        work.progress.advance()
    record, checked = contents.current, contents.checked_dataset
    html = _template(REPORT).render(
        dataset=record.study.dataset if record else contents.source,
        record=record,
        study=record and record.study,
        synthetic=is_demo(contents.source.root),
        comparison=COMPARISON,
        headline=record and headline(record.study),
        caution=caution,
        summary=checked and summary_html(contents),
        sections=sections,
        cell_text=cell_text,
        most_rows=_REPORT_ROWS,
    )
    with replacing(path) as file:
        file.write(html.encode())


@contextmanager
def exporting_to(folder: Path) -> Iterator[Path]:
    """Yield a draft folder, whose files then appear in `folder` together.

    Only an earlier export's files are replaced. A refusal, a failure or a cancel changes nothing.
    """
    with writing_to(folder), drafting(real_path(folder), folder, 0) as draft:
        draft.mkdir()
        yield draft
        fresh = {path.name: _digest(path) for path in sorted(draft.iterdir())}
        earlier = _earlier_digests(folder)
        in_the_way = [
            name for name in fresh if _is_taken(folder / name, earlier.get(name), fresh[name])
        ]
        if in_the_way:
            raise _refusal(folder, in_the_way)
        with (draft / REPORT).open("ab") as report:
            manifest = json.dumps(earlier | fresh).encode()
            report.write(b"\n<!-- Digests of this export's files: %b -->\n" % manifest)
        for name in fresh:
            copy_permissions(folder / name, draft / name)
            (draft / name).replace(folder / name)


def _is_taken(path: Path, *our_digests: str | None) -> bool:
    is_ours = path.is_file() and _digest(path) in our_digests
    return path.is_symlink() or (path.exists() and not is_ours)


def _refusal(folder: Path, names: list[str]) -> OutputError:
    return OutputError(
        f"This export would replace {listed(names, 3)} in {folder}. What lies there is not from an "
        "earlier export, or has been edited since. Choose another folder."
    )


def _earlier_digests(folder: Path) -> dict[str, str]:
    """The files that earlier exports wrote. There are none if the report has been edited."""
    report = folder / REPORT
    if report.is_file() and (found := _MANIFEST.fullmatch(report.read_bytes())):
        with suppress(ValueError):
            digests = json.loads(found[2])
            if digests.get(REPORT) == hashlib.sha256(found[1]).hexdigest():
                return digests | {REPORT: _digest(report)}
    return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
