"""Finding the files under a folder: without junk, through links, and never in circles."""

import os
import posixpath
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bovw_studio.datasets.containers.archives import archive_at, is_archive
from bovw_studio.datasets.dataset import Skipped, natural_order
from bovw_studio.datasets.files import open_file
from bovw_studio.datasets.formats import may_be_image
from bovw_studio.work.progress import Progress

_JUNK = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "icon\r"}
_LOOSE_PICTURES = 5
"""So many beside an archive are previews of it."""


@dataclass
class Listing:
    """What lies under a folder. Paths are relative to it, with "/", and in natural order."""

    images: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    unreadable_names: str = ""
    """An archive whose names are in another encoding than the one that was given."""

    @property
    def is_unpacked(self) -> bool:
        """Whether it has images of its own, so that an archive or a pack beside them is a leftover."""
        return len(self.images) > _LOOSE_PICTURES or len({*map(posixpath.dirname, self.images)}) > 1


def list_files(root: Path, progress: Progress, encoding: str = "utf-8") -> Listing:
    """List a dataset's files, and those in its archives where the images are not unpacked."""
    listing = Listing(others=[root.name]) if root.is_file() else walk(root, progress)
    is_unpacked = listing.is_unpacked
    archives = list(filter(is_archive, listing.others))
    for path in archives:
        listing.others.remove(path)
        folder = path.rpartition(".")[0]
        if is_unpacked or (root / folder).exists():
            reason = "an archive beside unpacked files; open it by itself to use it"
            listing.skipped.append(Skipped(path, reason))
        else:
            _list_archive(root, path, encoding, listing, progress)
    if archives:
        listing.images.sort(key=natural_order)
        listing.others.sort(key=natural_order)
    return listing


def walk(root: Path, progress: Progress) -> Listing:
    """List each folder once. Links come last, so that a folder keeps its own name if it has one."""
    listing = Listing()
    real_root = root.resolve()
    seen = set(real_root.parents)
    waiting = deque([("", real_root)])
    while waiting:
        prefix, folder = waiting.popleft()
        if folder in seen:
            reason = "a link to a folder that is already listed, or that holds the dataset"
            listing.skipped.append(Skipped(prefix[:-1], reason))
            continue
        seen.add(folder)
        for name, is_link in _list_folder(folder, prefix, listing, progress):
            if is_link:
                waiting.append((f"{prefix}{name}/", (folder / name).resolve()))
            else:
                waiting.appendleft((f"{prefix}{name}/", folder / name))
    listing.images.sort(key=natural_order)
    listing.others.sort(key=natural_order)
    return listing


def find_images(paths: Sequence[Path], progress: Progress) -> list[Path]:
    """Replace each folder with the images under it. The rest stay, for the decoder to judge."""
    progress.begin("Listing images")
    found = []
    for path in paths:
        is_folder = os.path.isdir(path)  # noqa: PTH112  # Path.is_dir raises where access is denied.
        found += [path / image for image in walk(path, progress).images] if is_folder else [path]
    return found


def printable(path: str) -> str:
    """Return the path with the bytes that are not text spelled out, as in "caf\\xe9"."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _list_folder(
    folder: Path, prefix: str, listing: Listing, progress: Progress
) -> list[tuple[str, bool]]:
    """Add one folder's files to the listing. Return its subfolders, and whether each is a link."""

    def skip(path: str, reason: str) -> None:
        listing.skipped.append(Skipped(printable(path).rstrip("/") or ".", reason))

    try:
        with os.scandir(folder) as found:
            items = [item for item in found if not is_junk(item.name)]
    except OSError as error:
        skip(prefix, f"cannot be read: {error.strerror}")
        return []
    if prefix and not items:
        skip(prefix, "the folder is empty")
    subfolders = []
    for item in items:
        progress.check()
        path = prefix + item.name
        try:
            if not path.isascii() and printable(path) != path:
                skip(path, "its name is not valid UTF-8; rename it")
            elif item.is_file():
                is_image = may_be_image(item.name, partial(open_file, folder, item.name))
                (listing.images if is_image else listing.others).append(path)
            elif item.is_dir():
                subfolders.append((item.name, item.is_symlink()))
            else:
                skip(path, "a broken link" if item.is_symlink() else "not an ordinary file")
        except OSError as error:
            skip(path, f"cannot be read: {error.strerror}")
    return sorted(subfolders)


def _list_archive(root: Path, path: str, encoding: str, into: Listing, progress: Progress) -> None:
    archive = archive_at(root if root.is_file() else root / path)
    prefix = "" if root.is_file() else path.rpartition(".")[0] + "/"
    members = archive.members(encoding)
    for name in members.readable:
        progress.check()
        if not any(map(is_junk, name.split("/"))):
            is_image = may_be_image(name, partial(open_file, root, prefix + name))
            (into.images if is_image else into.others).append(prefix + name)
    into.skipped += (Skipped(prefix + name, why) for name, why in members.refused.items())
    into.unreadable_names = path if members.are_garbled else into.unreadable_names


def is_junk(name: str) -> bool:
    """Return whether a file or folder is hidden, or is an operating system's own."""
    return name.startswith(".") or name.lower() in _JUNK
