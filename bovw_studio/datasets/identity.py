"""Finding a picture again after files have been renamed, moved, copied or deleted."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from posixpath import basename, dirname
from typing import TypeVar

from bovw_studio.datasets.dataset import Dataset, natural_order

T = TypeVar("T")

ByPicture = dict[str, dict[str, T]]
"""A value for each file: by the digest of its bytes, and then by its path at the time."""

UNKNOWN = ""
"""In place of the digest of a file that had not been read. Only its path can find it again."""

_CLUES: tuple[Callable[[str], str], ...] = (dirname, str, lambda _: "", basename)
"""What tells identical files apart, in the order in which it is trusted."""


def follow(known: Mapping[str, Collection[str]], dataset: Dataset) -> dict[tuple[str, str], str]:
    """Return the present path of each file that is still there, by its digest and former path."""
    found: dict[tuple[str, str], str] = {}
    for digest, paths in known.items():
        if digest == UNKNOWN:
            found |= {(digest, path): path for path in paths if path in dataset.positions}
        else:
            pairs = _pair_up(paths, dataset.paths_by_digest.get(digest, ()))
            found |= {(digest, old): new for old, new in pairs}
    return found


def _pair_up(before: Collection[str], after: Collection[str]) -> Iterator[tuple[str, str]]:
    """Match the paths of identical files. Those that no clue settles stay unmatched."""
    if len(before) == len(after) == 1:
        yield from zip(before, after, strict=True)
        return
    olds, news = set(before), set(after)
    for clue in _CLUES:
        alike = defaultdict[str, tuple[list[str], list[str]]](lambda: ([], []))
        for side, paths in enumerate((olds, news)):
            for path in sorted(paths, key=natural_order):
                alike[clue(path)][side].append(path)
        for old, new in alike.values():
            if len(old) == len(new):  # Renumbering keeps the order.
                yield from zip(old, new, strict=True)
                olds, news = olds.difference(old), news.difference(new)
