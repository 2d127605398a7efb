"""Uncompressed tar archives, such as the shards of a WebDataset, read in place."""

import errno
import tarfile
from pathlib import Path

from bovw_studio.datasets.containers.members import Members, check_limits
from bovw_studio.datasets.containers.remembering import refusing_damage, remembering

_COMPRESSED = (".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")


class Tar:
    """Where each file lies in a tar. It holds no file open, since a dataset may have thousands."""

    def __init__(self, path: Path) -> None:
        self._path, self._members = path, Members[tuple[int, int]]()
        check_limits(path, 0, path.stat().st_size)
        with refusing_damage(path), tarfile.open(path, "r:", errors="backslashreplace") as tar:
            for count, info in enumerate(tar, 1):
                check_limits(path, count, 0)
                if info.isfile() and not info.issparse():
                    self._members.add(
                        info.name, info.size, info.offset, (info.offset_data, info.size)
                    )
                elif not info.isdir():
                    self._members.refused[info.name] = "not an ordinary file"

    def members(self, encoding: str) -> Members[tuple[int, int]]:
        """List the files. A tar's names are UTF-8, whatever the encoding of its tables."""
        return self._members

    def read(self, name: str) -> bytes:
        """Return a member's content. Raises OSError, as reading a plain file would."""
        if name not in self._members.readable:
            raise FileNotFoundError(errno.ENOENT, "No such file in the archive", name)
        start, size = self._members.readable[name]
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(size)


@remembering(files=4096)
def tar_at(path: Path) -> Tar:
    """Return the archive's index, which all readers share until the file changes."""
    return Tar(path)


def is_compressed_tar(name: str) -> bool:
    """Return whether a file is named as a tar that was compressed as a whole."""
    return name.lower().endswith(_COMPRESSED)


def cannot_seek(name: str) -> str:
    """Return the message for a compressed tar."""
    return f"{name} is compressed as a whole, so no image in it can be read alone. Unpack it first."
