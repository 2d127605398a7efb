"""Finding the image that a table's cell names, however much of its path the cell gives."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from bovw_studio.datasets.formats import EXTENSIONS


class FileIndex:
    """The images of a dataset, by every ending of their paths."""

    def __init__(self, images: Sequence[str]) -> None:
        self.images = dict.fromkeys(images)

    def find(self, cell: str, folder: str) -> list[str]:
        """Every image that the cell may mean, in a table that lies in `folder`."""
        written = posixpath.normpath(cell.replace("\\", "/"))
        for path in (posixpath.normpath(posixpath.join(folder, written)), written):
            if path in self.images:
                return [path]
        endings = _endings(_folded(written))
        if found := self._by_ending.get(endings[0]):
            return found
        # A path from another machine ends with the whole of ours. Less would not do: dog/1.jpg
        # must never stand in for a missing cat/1.jpg.
        for ending in endings[1:]:
            whole = (ending, posixpath.join(_folded(folder), ending))
            found = [path for path in self._by_ending.get(ending, ()) if _folded(path) in whole]
            if found:
                return found
        return []

    def find_moved(self, cell: str) -> list[str]:
        """Like `find`, where the other machine kept the images in folders of other names."""
        found = self.find(cell, "")
        endings = _endings(_folded(cell.replace("\\", "/")))
        for longer, ending in pairwise(endings):
            if found or (longer.partition("/")[0] in self._folders and ending in self._by_ending):
                break  # One of our folders, which lacks the file: dog/1.jpg is not cat/1.jpg.
            found = self._by_ending.get(ending, [])
        return found

    @cached_property
    def _folders(self) -> set[str]:
        return {name for path in self.images for name in _folded(path).split("/")[:-1]}

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self.images:
            folded = _folded(path)
            for ending in _endings(folded):
                index[ending].append(path)
                if folded.endswith(EXTENSIONS):
                    index[ending.rpartition(".")[0]].append(path)
        return index


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _endings(path: str) -> list[str]:
    """As in "a/b/c", "b/c" and "c"."""
    names = path.split("/")
    return ["/".join(names[start:]) for start in range(len(names))]
