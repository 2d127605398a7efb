"""Zip archives, read in place."""

import errno
import threading
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from encodings.aliases import aliases
from itertools import chain
from pathlib import Path

from bovw_studio.datasets.containers.members import Members, check_limits
from bovw_studio.datasets.containers.remembering import refusing_damage, remembering
from bovw_studio.errors import DatasetError

MAX_RATIO = 200
"""Of unpacked to packed size, beyond the first gigabyte. Images barely compress."""
_ENCRYPTED, _IS_UTF_8 = 0x1, 0x800
_AS_READ = "cp437"
"""What zipfile decodes a name with, unless a flag says that it is UTF-8. It keeps every byte."""


class Zip:
    """An open zip file."""

    def __init__(self, path: Path) -> None:
        with refusing_damage(path):
            self._zip = zipfile.ZipFile(path)
        infos, self._lock = self._zip.infolist(), threading.Lock()
        size, plausible = (
            sum(i.file_size for i in infos),
            max(2**30, MAX_RATIO * path.stat().st_size),
        )
        ratio = {f"unpacks to over {MAX_RATIO} times its size": size > plausible}
        check_limits(path, len(infos), size, ratio)
        if any(info.flag_bits & _ENCRYPTED for info in infos):
            raise DatasetError(f"{path.name} has a password. Unpack it first.")
        self._by_bytes = {
            _bytes_of(info).replace(b"\\", b"/").removeprefix(b"./")
            for info in infos
            if not info.flag_bits & _IS_UTF_8
        }
        self._members = self._decoded("utf-8")

    def members(self, encoding: str) -> Members[zipfile.ZipInfo]:
        """List the files. Names that are not UTF-8, as older Windows writes them, are in `encoding`."""
        self._members = self._decoded(encoding)
        return self._members

    def read(self, name: str) -> bytes:
        """Return a member's content. Raises OSError, as reading a plain file would."""
        every = chain([self._members], map(self.members, self._encodings_of(name)))
        if not (info := next(filter(None, (each.readable.get(name) for each in every)), None)):
            raise FileNotFoundError(errno.ENOENT, "No such file in the archive", name)
        try:
            with self._lock, self._zip.open(info) as member:
                # With a length, it never unpacks more than the archive has declared.
                return member.read(info.file_size + 1)
        except NotImplementedError as error:
            raise OSError(errno.EIO, "its compression is unknown; unpack it first") from error
        except Exception as error:
            raise OSError(errno.EIO, "it is damaged in the archive") from error

    def _decoded(self, encoding: str) -> Members[zipfile.ZipInfo]:
        infos = self._zip.infolist()
        # macOS and Linux write UTF-8 names without the flag that says so.
        for tried in ("utf-8", encoding, _AS_READ):
            with suppress(UnicodeError):
                names = [_name_of(info, tried) for info in infos]
                break
        members = Members[zipfile.ZipInfo](are_garbled=tried not in ("utf-8", encoding))
        for name, info in zip(names, infos, strict=True):
            members.add(name, info.file_size, info.CRC, info)
        return members

    def _encodings_of(self, name: str) -> Iterator[str]:
        """A path that a project has stored gives back the encoding that it was listed in."""
        for encoding in () if name.isascii() else sorted(set(aliases.values())):
            with suppress(LookupError, UnicodeError):
                if name.encode(encoding).replace(b"\\", b"/") in self._by_bytes:
                    yield encoding


@remembering(files=32)
def zip_at(path: Path) -> Zip:
    """Return the open archive, which all readers share until the file changes."""
    return Zip(path)


def _bytes_of(info: zipfile.ZipInfo) -> bytes:
    return info.orig_filename.encode(_AS_READ)


def _name_of(info: zipfile.ZipInfo, encoding: str) -> str:
    return info.filename if info.flag_bits & _IS_UTF_8 else _bytes_of(info).decode(encoding)
