"""Lists as users type them."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path


def labels_or_file(typed: str) -> tuple[str, ...] | Path:
    if typed.lower().endswith((".txt", ".json")) or os.path.isfile(typed):  # noqa: PTH113
        return Path(typed)  # `Path.is_file` would fail on a list that is too long for a name.
    return tuple(comma_list(typed.splitlines()))


def comma_list(lines: Sequence[str]) -> list[str]:
    """A comma parts two names, unless the name is in double quotes, as in a CSV file."""
    rows = csv.reader(lines, skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]
