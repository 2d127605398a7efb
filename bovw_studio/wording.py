"""Numbers and lists as they read in a sentence."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

YOURS = "mine"
"""The name of a model that came with its dataset to an audit. Later audits are of it too."""


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Put a number before its noun, as in "1 image" and "9,144 images" with the comma."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """Join names into a phrase, such as "a, b and c", or "a, b and 7 more" beyond `most`."""
    shown = list(names) if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def duration(seconds: float) -> str:
    """A rough length of time, as in "40 s", "3 min" and "1.5 h"."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} min"
    return f"{seconds / 3600:.1f} h"


def close_match(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, with a space after it, or nothing."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f"Did you mean “{by_lower_case[matches[0]]}”? " if matches else ""


def describe_changes(changes: Mapping[str, Sequence[str]]) -> str:
    """A warning, from the paths of the images that were "added", "removed" and so on."""
    parts = [f"{counted(len(paths), 'image')} {what}" for what, paths in changes.items() if paths]
    return f"The dataset has changed since this study: {listed(parts)}. Run it again to update it."


def describe_lost(names: Sequence[str]) -> str:
    """A warning about the edits whose image or category is no longer in the dataset."""
    return f"The edits to {listed(names)} do not apply, as those pictures are gone or have changed."


def capitalised(text: str) -> str:
    """Raise the first letter, and unlike `str.capitalize` leave the others as they are."""
    return text[:1].upper() + text[1:]


def uncapitalised(title: str) -> str:
    """A title for the middle of a sentence. A user's name within it keeps its capitals."""
    return title[:1].lower() + title[1:]


def describe_copy(counts: Mapping[str, Any], folder: Path) -> str:
    """Say what was written to a cleaned copy, from the counts that `Project.repair` returns."""
    moved = f" {counts['moved']:,} moved to another side," if counts["moved"] else ""
    return (
        f"Wrote {counted(counts['written'], 'image')} to {folder}: {counts['retouched']:,} retouched, "
        f"{counts['relabelled']:,} relabelled,{moved} and {counts['left_out']:,} left out."
    )


def named(category: str) -> str:
    """Return a category's name for a sentence, where a bare digit would read as a count."""
    return category if category[:1].isalpha() else f"“{category}”"
