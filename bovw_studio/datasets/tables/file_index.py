"""Finding the image that a table's cell names, however much of its path the cell gives."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from urllib.parse import unquote

from bovw_studio.datasets.formats import EXTENSIONS

_NUMBER = re.compile(r"\d+([.,]0+)?")
_UPLOAD_PREFIX = re.compile(r"/upload/\d+/[0-9a-f]{8}-")
_PADDED = re.compile(r"0*(\d+?)(?:[.,]0+)?((?:\.[a-z]+)?)")


class FileIndex:
    """The images of a dataset, by every ending of their paths."""

    def __init__(self, images: Sequence[str]) -> None:
        self.images = dict.fromkeys(images)

    def has_name(self, cell: str) -> bool:
        """Whether any image has the name that the cell ends in, whatever its folder or format."""
        if cell in self.images:
            return True
        names = (_folded(path).rpartition("/")[2] for path in _spellings(cell))
        return any(_key_of(name) in self._names for name in names)

    def has_folder(self, cell: str) -> bool:
        """Whether the cell is a path that ends in two of the images' folders."""
        names = _folded(cell).strip("/").split("/")
        return len(names) > 1 and self._folders.issuperset(names[-2:])

    def find(self, cell: str, folder: str) -> list[str]:
        """Return every image that the cell may mean, in a table that lies in `folder`."""
        written = posixpath.normpath(cell.replace("\\", "/"))
        for path in (posixpath.normpath(posixpath.join(folder, written)), written):
            if path in self.images:
                return [path]
        endings = _endings(_folded(written))
        if found := self._named(endings[0]):
            return found
        # A path from another machine ends with the whole of ours. Less would not do: dog/1.jpg
        # must never stand in for a missing cat/1.jpg.
        for ending in endings[1:]:
            for whole in (ending, posixpath.join(_folded(folder), ending)):
                if found := self._by_path.get(whole, []):
                    return found
        return []

    def find_moved(self, cell: str, folder: str = "") -> list[str]:
        """Find as `find` does, in a table from a machine with other folder names or formats."""
        return next(filter(None, (self._moved(path, folder) for path in _spellings(cell))), [])

    def _moved(self, cell: str, folder: str) -> list[str]:
        if found := self.find(cell, folder):
            return found
        endings = _endings(_without_extension(_folded(cell)))
        if found := self._named(endings[0]):
            return self._of_format(found, cell)
        for longer, ending in pairwise(endings):
            if found := self._named(ending):
                # One of our folders, which lacks the file: dog/1.jpg is not cat/1.jpg.
                is_ours = longer.partition("/")[0] in self._folders
                return [] if is_ours else self._of_format(found, cell)
        return []

    def find_within(self, folder: str, cell: str) -> list[str]:
        """Return the images of this name that lie in a folder of that name."""
        return self._by_ending.get(_folded(f"{folder}/{cell}"), [])

    @staticmethod
    def _of_format(found: list[str], cell: str) -> list[str]:
        suffix = posixpath.splitext(cell)[1].lower()
        return [path for path in found if path.lower().endswith(suffix)] or found

    def _named(self, ending: str) -> list[str]:
        """A spreadsheet drops an id's leading zeros, and pandas may add ".0"."""
        if found := self._by_ending.get(ending):
            return found
        return self._by_number.get(number, []) if (number := _unpadded(ending)) else []

    @cached_property
    def _names(self) -> set[str]:
        return {_key_of(_folded(path.rpartition("/")[2])) for path in self.images}

    @cached_property
    def _folders(self) -> set[str]:
        return {name for path in self._by_path for name in path.split("/")[:-1]}

    @cached_property
    def _by_path(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self.images:
            index[_folded(path)].append(path)
        return index

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        index = defaultdict[str, list[str]](list)
        for folded, paths in self._by_path.items():
            for ending in {*_endings(folded), *_endings(_without_extension(folded))}:
                index[ending] += paths
        return index

    @cached_property
    def _by_number(self) -> dict[str, list[str]]:
        index = defaultdict[str, list[str]](list)
        for ending, paths in self._by_ending.items():
            if number := _unpadded(ending):
                index[number] += paths
        return index


def is_number(cell: str) -> bool:
    """Return whether a cell is a whole number, which a spreadsheet may have written as 7.0."""
    return bool(_NUMBER.fullmatch(cell))


def _spellings(cell: str) -> list[str]:
    """Return the cell, the file in it if it is a web address, and its name before Label Studio."""
    if "://" not in cell and not cell.startswith("/data/"):
        return [cell]
    path = unquote(cell.rpartition("?d=")[2].partition("?")[0])
    return [*dict.fromkeys([cell, path, _UPLOAD_PREFIX.sub("/", path)])]


def _key_of(name: str) -> str:
    stem = _without_extension(name)
    return _unpadded(stem) or stem


def _unpadded(name: str) -> str:
    match = _PADDED.fullmatch(name)
    return match[1] + match[2] if match else ""


def _without_extension(path: str) -> str:
    return path.rpartition(".")[0] if path.endswith(EXTENSIONS) else path


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/")).casefold()


def _endings(path: str) -> list[str]:
    """Return a path's suffixes, as in "a/b/c", "b/c" and "c"."""
    names = path.split("/")
    return ["/".join(names[start:]) for start in range(len(names))]
