"""The folder of an export, in which only the files of an earlier export may be replaced."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bovw_studio.errors import OutputError
from bovw_studio.storage.files import copy_permissions, drafting, writing_to
from bovw_studio.storage.real_paths import real_path
from bovw_studio.wording import listed

REPORT = "report.html"

_MANIFEST = re.compile(rb"(?s)(.*)\n<!-- Digests of this export's files: (\{.*\}) -->\n")
"""It ends the report. A file whose digest differs from the one in it is the user's by now."""


@contextmanager
def exporting_to(folder: Path) -> Iterator[Path]:
    """A folder to write the report and its files in, which then appear in `folder` together.

    A refusal, a failure or a cancel leaves the files there as they were.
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


def check_report(folder: Path) -> None:
    """Refuse a folder whose report is the user's own, which can be told before any work."""
    if _is_taken(folder / REPORT, _earlier_digests(folder).get(REPORT)):
        raise _refusal(folder, [REPORT])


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
