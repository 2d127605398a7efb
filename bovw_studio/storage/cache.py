"""The results of finished stages, kept between runs in the user's cache folder."""

import logging
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import platformdirs

from bovw_studio.arrays import require
from bovw_studio.storage.archive import read_members, structure, write_archive
from bovw_studio.storage.files import remove_remains, replacing_hastily

T = TypeVar("T")

MAX_BYTES = 4 * 2**30

log = logging.getLogger(__name__)


def default_cache_folder() -> Path:
    """Return the folder that BOVW_CACHE_DIR names, or else the system's cache folder for the app."""
    return Path(os.environ.get("BOVW_CACHE_DIR") or platformdirs.user_cache_dir("bovw-studio"))


@dataclass(frozen=True)
class Cache:
    """A folder of results by key. Entries appear whole or not at all, so processes can share it."""

    folder: Path = field(default_factory=default_cache_folder)
    max_bytes: int = MAX_BYTES

    def get(self, key: str, kind: type[T]) -> T | None:
        """Return the entry, or None where it is missing or damaged."""
        path = self._path(key)
        try:
            with zipfile.ZipFile(path) as archive:
                require(archive.comment == key.encode(), "key")
                value = structure(read_members(archive), kind)
            with suppress(OSError):
                os.utime(path)  # Trimming drops the entries that were used longest ago.
        except FileNotFoundError:
            return None
        except Exception:
            log.info("Rebuilding the damaged cache entry %s", path, exc_info=True)
            return None
        return value

    def put(self, key: str, kind: type[T], value: T) -> None:
        """Keep an entry if there is room. A full or read-only cache never stops the work."""
        path = self._path(key)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing_hastily(path) as file, zipfile.ZipFile(file, "w") as archive:
                archive.comment = key.encode()
                write_archive(archive, value, kind)
        except OSError as error:
            log.info("Not cached: %s", error)

    def fetch(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        """Return the entry, computed and kept first if need be."""
        value = self.get(key, kind)
        if value is None:
            value = compute()
            self.put(key, kind, value)
        return value

    def trim(self) -> None:
        """Drop the least recently used entries until the rest fit."""
        remove_remains(self.folder / "stages")
        entries = []
        for path in (self.folder / "stages").glob("*.stage"):
            with suppress(OSError):  # Another process may be trimming too.
                entries.append((path.stat(), path))
        room = self.max_bytes
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            room -= status.st_size
            if room < 0:
                with suppress(OSError):
                    path.unlink()

    def _path(self, key: str) -> Path:
        return self.folder / "stages" / f"{key}.stage"
