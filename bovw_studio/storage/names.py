"""Users' text as the names of files."""

import re

from pathvalidate import sanitize_filename

_MAX_PORTABLE_BYTES = 150
_MAX_NAME_BYTES = 255
_MAX_BYTES = 240
"""Of a stem, which leaves room for a number and a suffix."""


class FileNames:
    """Gives each text a name, as `safe_name` does, that differs from all given before."""

    def __init__(self, *, portable: bool = True) -> None:
        self._portable = portable
        self._taken: set[str] = set()

    def reserve(self, name: str) -> None:
        self._taken.add(name.casefold())

    def give(self, text: str, suffix: str = "") -> str:
        stem = safe_name(text, portable=self._portable)
        name, number = stem + suffix, 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{stem}-{number}{suffix}"
        self.reserve(name)
        return name


def fits(name: str) -> bool:
    """Return whether a file system takes a name this long. An archive takes any."""
    return len(name.encode(errors="replace")) <= _MAX_NAME_BYTES


def safe_name(text: str, *, portable: bool = True) -> str:
    """Return a name that every system allows or, if it need not be portable, that this one does."""
    platform, most = ("universal", _MAX_PORTABLE_BYTES) if portable else ("auto", _MAX_BYTES)
    whole = text.encode(errors="replace").decode()  # pathvalidate refuses lone surrogates.
    name = sanitize_filename(whole, "_", platform, most, fs_encoding="utf-8")
    # A leading dot is allowed, but would hide the file from a dataset's listing.
    return re.sub(r"^\.", "_", name) or "_"
