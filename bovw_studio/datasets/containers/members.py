"""The files in an archive. Nothing is unpacked, so no member's name can lead a write astray."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from bovw_studio.errors import DatasetError

T = TypeVar("T")

MAX_ENTRIES = 1_000_000
MAX_BYTES = 100 * 2**30
MAX_MEMBER_BYTES = 2**30


@dataclass
class Members(Generic[T]):
    """An archive's files by their paths, each checked for its size and for an unsafe path."""

    readable: dict[str, T] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    """Why a member is not read."""
    are_garbled: bool = False
    """Whether their names are not in the encoding that was given."""
    _marks: dict[str, object] = field(default_factory=dict)

    def add(self, written: str, size: int, mark: object, member: T) -> None:
        """Take in a member. Two of one name are the same file if their `mark` is."""
        name = written.replace("\\", "/").removeprefix("./")
        if name.endswith("/") or not name:
            return
        if {"", ".."} & set(name.split("/")) or name[1:2] == ":":
            self.refused[name] = "its path leads outside the archive"
        elif size > MAX_MEMBER_BYTES:
            self.refused[name] = "larger than the limit of 1 GB for a file in an archive"
        elif self._marks.setdefault(name, mark) != mark:
            self.refused[name] = "the archive holds two files of this name"
            self.readable.pop(name, None)
        elif name not in self.refused:
            self.readable[name] = member


def check_limits(
    path: Path, entries: int, size: int, more: Mapping[str, bool] | None = None
) -> None:
    """Refuse an archive that is past a limit. `more` says which limits of its own kind it passes."""
    faults = {
        f"has over {MAX_ENTRIES:,} entries": entries > MAX_ENTRIES,
        f"unpacks to over {MAX_BYTES >> 30} GB": size > MAX_BYTES,
        **(more or {}),
    }
    if fault := next(filter(faults.get, faults), None):
        raise DatasetError(f"{path.name} {fault}, which is the limit. Unpack what you need of it.")
