"""Zip archives, read in place. Nothing is unpacked, so no member's name can lead a write astray."""

import errno
import threading
import zipfile
from pathlib import Path

from bovw_studio.datasets.containers.remembering import refusing_damage, remembering
from bovw_studio.errors import DatasetError

SUFFIX = ".zip"
MAX_ENTRIES = 1_000_000
MAX_BYTES = 100 * 2**30
MAX_MEMBER_BYTES = 2**30
MAX_RATIO = 200
"""Of unpacked to packed size, beyond the first gigabyte. Images barely compress."""

_ENCRYPTED = 0x1


class Archive:
    """An open zip file whose members have been checked for size and for unsafe paths."""

    def __init__(self, path: Path) -> None:
        with refusing_damage(path):
            try:  # macOS and Linux write UTF-8 names without the flag that says so.
                self._zip = zipfile.ZipFile(path, metadata_encoding="utf-8")
            except UnicodeDecodeError:
                self._zip = zipfile.ZipFile(path)
        infos = self._zip.infolist()
        _check_limits(path, infos)
        self._lock = threading.Lock()
        self.members: dict[str, zipfile.ZipInfo] = {}
        self.refused: dict[str, str] = {}
        """Why a member is not read."""
        for info in infos:
            name = info.filename.replace("\\", "/").removeprefix("./")
            if name.endswith("/") or not name:
                continue
            if {"", ".."} & set(name.split("/")) or name[1:2] == ":":
                self.refused[name] = "its path leads outside the archive"
            elif info.file_size > MAX_MEMBER_BYTES:
                self.refused[name] = "larger than the limit of 1 GB for a file in an archive"
            elif name in self.members and self.members[name].CRC != info.CRC:
                self.refused[name] = "the archive holds two files of this name"
            else:
                self.members[name] = info
        for name in self.refused:
            self.members.pop(name, None)

    def read(self, name: str) -> bytes:
        """Return a member's content. Raises OSError, as reading a plain file would."""
        if name not in self.members:
            raise FileNotFoundError(errno.ENOENT, "No such file in the archive", name)
        try:
            with self._lock, self._zip.open(self.members[name]) as member:
                # With a length, it never unpacks more than the archive has declared.
                return member.read(self.members[name].file_size + 1)
        except NotImplementedError as error:
            raise OSError(errno.EIO, "its compression is unknown; unpack it first") from error
        except Exception as error:
            raise OSError(errno.EIO, "it is damaged in the archive") from error


@remembering(files=32)
def archive_at(path: Path) -> Archive:
    """Return the open archive, which all readers share until the file changes."""
    return Archive(path)


def is_archive(name: str) -> bool:
    """Return whether a file's name ends in .zip, in any case."""
    return name.lower().endswith(SUFFIX)


def _check_limits(path: Path, infos: list[zipfile.ZipInfo]) -> None:
    size = sum(info.file_size for info in infos)
    plausible = max(2**30, MAX_RATIO * path.stat().st_size)
    faults = {
        f"has over {MAX_ENTRIES:,} entries": len(infos) > MAX_ENTRIES,
        f"unpacks to over {MAX_BYTES >> 30} GB": size > MAX_BYTES,
        f"unpacks to over {MAX_RATIO} times its size": size > plausible,
    }
    if fault := next(filter(faults.get, faults), None):
        raise DatasetError(f"{path.name} {fault}, which is the limit. Unpack what you need of it.")
    if any(info.flag_bits & _ENCRYPTED for info in infos):
        raise DatasetError(f"{path.name} has a password. Unpack it first.")
