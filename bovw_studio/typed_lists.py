"""Parsing the lists of names that users type."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path


def labels_or_file(typed: str) -> tuple[str, ...] | Path:
    """Return the labels in a comma-separated list, or the path if the text names a file."""
    if typed.lower().endswith((".txt", ".json")) or os.path.isfile(typed):  # noqa: PTH113
        return Path(typed)  # `Path.is_file` would fail on a list that is too long for a name.
    return tuple(comma_list(typed.splitlines()))


def comma_list(lines: Sequence[str]) -> list[str]:
    """Split lines at their commas, except within double quotes, as in a CSV file."""
    rows = csv.reader(lines, skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]
