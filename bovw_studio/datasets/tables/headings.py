"""What a column's heading suggests, and which cells stand for no value."""

import re
from functools import lru_cache

from bovw_studio.datasets.names import tidy

_HEADINGS = {  # For each role, the likeliest first.
    "file": ("path|filepath", "file", "image|img|photo|picture", "id|name|fname"),
    "label": ("label", "category", "class|classification", "target|species|breed|diagnosis"),
    "split": ("split", "set|subset|partition"),
    "group": (
        "group",
        "patient|subject|video|burst",
        "(person|participant|individual|animal|plant|case|lesion|slide|specimen)(?=id)",
        "(study|series|scan|session|sequence|seq|scene|track)(?=id)",
    ),
    "likely label": ("dx|groundtruth|truth|gt|y|outcome|finding|disease|pathology|choice|tag",),
}
ANNOTATION = "annotation"
"""Heads what a JSON file says of each image under no name. It may as well be a side or a caption."""

_BEFORE = "(image|img|relative|rel|class|data)?"
_AFTER = ("(names?|paths?|file|filename)", "s?", "id")
_PATTERNS = {
    role: [re.compile(f"{_BEFORE}({words}){after}") for words in ranked for after in _AFTER]
    for role, ranked in _HEADINGS.items()
}
_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}


def columns_headed(header: list[str], role: str) -> list[int]:
    """Return the columns whose headings fit a role, the best first. Names are better than ids."""
    ranked = ((_rank(heading, role), at) for at, heading in enumerate(header))
    return [at for _, at in sorted(each for each in ranked if each[0] >= 0)]


def count_roles(cells: list[str]) -> int:
    """Count the roles that a row's cells could head. A title, with only one cell, has none."""
    roles = ("file", "label", "split", "group")
    return sum(bool(columns_headed(cells, role)) for role in roles) if cells[1:] else 0


def bare(heading: str) -> str:
    """Reduce a heading to its letters and digits, as in "filename" for "File Name (jpg)"."""
    return re.sub(r"\(.*\)|[\W_]", "", heading.casefold())


@lru_cache(1024)
def value_of(cell: str) -> str | None:
    """Return a cell's tidied text, or None if it is empty or a placeholder such as "n/a"."""
    return None if cell.casefold() in _NO_VALUE else tidy(cell)


@lru_cache(4096)
def _rank(heading: str, role: str) -> int:
    name = bare(heading[:200])
    return next((at for at, wanted in enumerate(_PATTERNS[role]) if wanted.fullmatch(name)), -1)
