"""The folder of an export, in which only the files of an earlier export may be replaced."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bovw_studio.errors import OutputError
from bovw_studio.storage.files import copy_permissions, drafting, writing_to

REPORT = "report.html"

_MANIFEST = re.compile(rb"(?s)(.*)\n<!-- Digests of this export's files: (\{.*\}) -->\n")
"""It ends the report. A file whose digest differs from the one in it is the user's by now."""
_REPORT_OF_1_0 = re.compile(rb'initial-scale=1">\s<title>[^<]*: BoVW Studio report</title>')


class ExportFolder:
    def __init__(self, folder: Path, draft: Path) -> None:
        self._folder, self._draft = folder, draft
        self._digests = earlier_files(folder)
        self.written: list[Path] = []

    def claim(self, name: str) -> Path:
        """The path to write for now, of a file that appears when the export is whole."""
        check_ours(self._folder / name, self._digests)
        self.written.append(self._folder / name)
        return self._draft / name

    def publish(self) -> None:
        self._digests |= {path.name: _digest(self._draft / path.name) for path in self.written}
        with (self._draft / REPORT).open("ab") as report:
            listing = json.dumps(self._digests).encode()
            report.write(b"\n<!-- Digests of this export's files: %b -->\n" % listing)
        for path in self.written:
            copy_permissions(path, self._draft / path.name)
            (self._draft / path.name).replace(path)


@contextmanager
def exporting_to(folder: Path) -> Iterator[ExportFolder]:
    """A refusal, a failure or a cancel within the block leaves the folder's files as they were."""
    with writing_to(folder), drafting(folder.resolve(), folder, 0) as draft:
        draft.mkdir()
        export = ExportFolder(folder, draft)
        yield export
        export.publish()


def check_ours(path: Path, digests: dict[str, str]) -> None:
    """Refuse a path that is taken by anything but our own, unchanged file."""
    is_ours = path.is_file() and digests.get(path.name) == _digest(path)
    if path.is_symlink() or (path.exists() and not is_ours):
        raise OutputError(
            f"{path} is not from an earlier export, or has been edited since, and this export "
            "would replace it. Move it, or choose another folder."
        )


def earlier_files(folder: Path) -> dict[str, str]:
    """The digests of the files that earlier exports wrote. There are none if the report has been edited."""
    report = folder / REPORT
    html = report.read_bytes() if report.is_file() else b""
    if found := _MANIFEST.fullmatch(html):
        with suppress(ValueError):
            digests = json.loads(found[2])
            if digests.get(REPORT) == hashlib.sha256(found[1]).hexdigest():
                return digests | {REPORT: _digest(report)}
    elif _REPORT_OF_1_0.search(html):
        # Release 1.0.0 listed nothing. It wrote its figures and tables just before the report.
        ended, files = report.stat().st_mtime, filter(Path.is_file, folder.iterdir())
        return {f.name: _digest(f) for f in files if 0 <= ended - f.stat().st_mtime < 3_600}
    return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
