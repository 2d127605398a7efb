"""Labels in a part of each image's path that the user has named: its file's name, or a deeper folder."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import FOLDERS, SUBFOLDERS, Dataset, Entry, Part, Skipped
from bovw_studio.datasets.names import categories_of, part_in_path, part_named, tidy

_WORD = r"[^\W\d_]+"
_WORDS = re.compile(rf"(?<![^\W_]){_WORD}(?:[ _-]+{_WORD}(?![^\W_]))*")
_BEFORE_SERIAL = re.compile(r"^([^\W\d_]*\d+)[ ._-]+\(?\d+\)?$")
_SIDE = re.compile(r"^(train|val|test)[ _-]+|[ _-]+(train|val|test)$", re.IGNORECASE)
_HASH = re.compile(r"(?<![^\W_])(?=[a-f]*\d)[0-9a-f]{8,}(?![^\W_])", re.IGNORECASE)


def labels_in_names(paths: Collection[str]) -> dict[str, str]:
    """Return the first words in each file's name that are not the same in all, or else "".

    That is "great_dane" in great_dane_12.jpg, and "dog" in IMG_3_dog.jpg. Where the words never differ,
    it is what stands before the serial number, as in class2_120.jpg and 3_120.jpg.
    """
    stems = [_HASH.sub("0", tidy(posixpath.splitext(posixpath.basename(p))[0])) for p in paths]
    runs = ([_SIDE.sub("", each) for each in _WORDS.findall(stem)] for stem in stems)
    starts = ["".join(_BEFORE_SERIAL.findall(stem)) for stem in stems]
    columns = (*zip_longest(*runs, fillvalue=""), starts)
    varied = next((own for own in columns if len(set(own) - {""}) > 1), [""] * len(stems))
    return dict(zip(paths, varied, strict=True))


def _side_in_name(path: str) -> Part | None:
    """As in cat_train_1.jpg. Alone, "train" may be the label."""
    found = (_SIDE.search(words) for words in _WORDS.findall(posixpath.basename(path)))
    return next((part_named(side[0]) for side in found if side), None)


def from_paths(root: Path, images: Sequence[str], choices: Choices) -> Dataset:
    """Return the dataset that is labelled by the files' names, or by the chosen level of folders."""
    depth = 0 if choices.labels_from_names else choices.label_depth
    folders = {path: [*map(tidy, path.split("/")[:-1])] for path in images}
    if depth:
        labels = {path: "".join(own[depth - 1 : depth]) for path, own in folders.items()}
    else:
        labels = labels_in_names(images)
    spelling = categories_of([*filter(None, labels.values())])
    sides = {
        p: part_in_path("/".join(name for at, name in enumerate(own, 1) if at != depth))
        for p, own in folders.items()
    }
    if not (depth or any(sides.values())):
        sides = {path: _side_in_name(path) for path in images}
    is_split = len(set(sides.values())) > 1
    entries = []
    for path in filter(labels.get, images):
        below = [name for name in folders[path][depth:] if not part_named(name)]
        group = below[0] if below and choices.groups_from_subfolders else None
        entries.append(
            Entry(path, spelling[labels[path]], sides[path] if is_split else None, group)
        )
    why = f"it lies in fewer than {depth} folders" if depth else "its name holds no label"
    skipped = tuple(Skipped(path, why) for path in images if not labels[path])
    origins = {"labels": f"the folders at level {depth}" if depth else "the files' names"}
    origins |= {"split": FOLDERS} if is_split else {}
    origins |= {"groups": SUBFOLDERS} if any(entry.group for entry in entries) else {}
    layout = f"Images labelled by {origins['labels']}."
    return Dataset(root, tuple(entries), skipped, layout, choices, origins=origins)


def folders_above(dataset: Dataset) -> dict[str, Mapping[str, str]]:
    """Return the levels above the categories as columns, since they may be sites or devices."""
    columns = {
        f"folder {at + 1}": {path: path.split("/")[at] for path in dataset.positions}
        for at in range(0 if dataset.choices.labels_from_names else dataset.choices.label_depth - 1)
    }
    names = {heading: set(own.values()) for heading, own in columns.items()}
    return {
        heading: own
        for heading, own in columns.items()
        if len(names[heading]) > 1 and not all(map(part_named, names[heading]))
    }
