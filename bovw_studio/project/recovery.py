"""Copies of unsaved work in the user's data folder, which outlast a crash."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

import cattrs
import platformdirs
from filelock import FileLock

from bovw_studio.datasets.decisions import Decisions
from bovw_studio.project.contents import Contents
from bovw_studio.project.file import Saved, open_project, save_project
from bovw_studio.storage.files import replacing, writing_to

_COPY, _ORIGIN, _LOCK = "unsaved.bovw", "origin.json", "lock"


def recovery_folder() -> Path:
    """Return the folder in which every window keeps its copy of unsaved work."""
    return platformdirs.user_data_path("bovw-studio") / "recovery"


@dataclass(frozen=True)
class Origin:
    """The project file that a copy of unsaved work belongs to."""

    name: str
    path: str | None = None
    """The project file that the work was meant for, with its revision and decisions at that time."""
    revision: str | None = None
    decisions: Decisions = field(default_factory=Decisions)


class Slot:
    """The folder of one window's copy. It is locked for as long as that window lives."""

    def __init__(self, folder: Path) -> None:
        """Raises OSError if it cannot be made, or is a live window's."""
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder / _LOCK, thread_local=False)
        self._lock.acquire(timeout=0)

    @staticmethod
    def new() -> "Slot":
        with writing_to(recovery_folder()):
            return Slot(recovery_folder() / secrets.token_hex(8))

    @property
    def copy(self) -> Path:
        return self.folder / _COPY

    def describe(self) -> str:
        """As in "pets.bovw, from 2026-03-01 14:05"."""
        written = datetime.fromtimestamp(self.copy.stat().st_mtime)
        return f"{_origin(self.folder).name}, from {written:%Y-%m-%d %H:%M}"

    def release(self) -> None:
        """Leave the copy for another time."""
        self._lock.release()

    def discard(self) -> None:
        with suppress(OSError):
            self.copy.unlink()  # While it is still locked, or another window might offer it.
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)


def abandoned_slots() -> Iterator[Slot]:
    """Take hold of each copy that no live window has, the newest first."""
    written = {}
    for copy in recovery_folder().glob(f"*/{_COPY}"):
        with suppress(OSError):
            written[copy.parent] = copy.stat().st_mtime
    for folder in sorted(written, key=lambda folder: -written[folder]):
        with suppress(OSError):
            slot = Slot(folder)
            if slot.copy.exists():
                yield slot
            else:
                slot.discard()


def write_copy(folder: Path, contents: Contents, origin: Origin) -> None:
    """Write unsaved work into a window's slot, with a note of the file that it belongs in."""
    # The copy first: under an older origin it is at worst merged, and never replaces newer work.
    save_project(contents, folder / _COPY)
    with replacing(folder / _ORIGIN) as file:
        file.write(json.dumps(asdict(origin)).encode())


def read_copy(folder: Path) -> tuple[Contents, Saved | None]:
    """Return the work, and the file that it belongs in. Its studies all count as unsaved."""
    origin, contents = _origin(folder), open_project(folder / _COPY).contents
    base = Contents(decisions=origin.decisions)
    return contents, Saved(Path(origin.path), base, origin.revision) if origin.path else None


def _origin(folder: Path) -> Origin:
    try:
        return cattrs.structure(json.loads((folder / _ORIGIN).read_bytes()), Origin)
    except (OSError, ValueError, TypeError, cattrs.BaseValidationError):
        return Origin("a project")
