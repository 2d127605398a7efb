"""Reading a cleaned copy as a user would, to see that it says what it was meant to."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.reading import is_array
from bovw_studio.errors import DatasetError
from bovw_studio.work.workers import Work


def misreading(folder: Path, kept: Sequence[Entry], paths: Mapping[str, str], work: Work) -> str:
    """The first difference from the `kept` entries, as a clause. Empty where there is none.

    `paths` says where each of them lies in the folder.
    """
    try:
        copy = check_dataset(list_dataset(folder, work.progress), work)
    except DatasetError as error:
        return f"it cannot be read ({str(error).rstrip('.')})"
    if strays := copy.positions.keys() - {paths[entry.path] for entry in kept}:
        return f"{min(strays)} would count as one of its images"
    groups, groups_back = dict[str | None, str | None](), dict[str | None, str | None]()
    for wanted in kept:
        path = paths[wanted.path]
        if path not in copy.positions:
            return f"{path} would be missing"
        found = copy.entries[copy.positions[path]]
        if found.category != wanted.category:
            return f"{path} would be labelled “{found.category}”, and not “{wanted.category}”"
        if found.part != wanted.part:
            return f"{path} would lie on another side of the split"
        # Groups may get new names, as long as the same images share them.
        if (
            groups.setdefault(wanted.group, found.group) != found.group
            or groups_back.setdefault(found.group, wanted.group) != wanted.group
        ):
            return f"{path} would be in another group"
        if found.digest != wanted.digest and not (wanted.retouches or is_array(wanted.path)):
            return f"{path} would hold another picture"
    return ""
