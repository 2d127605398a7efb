"""Users' text as the names of files."""

import re

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)$)', re.I)
_MAX_BYTES = 150


class FileNames:
    """Gives each text a name that every system allows, and that differs from all given before."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def give(self, text: str, suffix: str = "") -> str:
        stem = safe_name(text)
        name, number = stem + suffix, 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{stem}-{number}{suffix}"
        self._taken.add(name.casefold())
        return name


def safe_name(text: str) -> str:
    return _UNSAFE.sub("_", text.encode()[:_MAX_BYTES].decode(errors="ignore")) or "_"
