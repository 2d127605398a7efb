"""Reading categories, the split and groups from the folders in which images lie."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, get_args

from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import FOLDERS, SUBFOLDERS, Dataset, Entry, Part, Skipped
from bovw_studio.datasets.names import are_batches, common_spellings, part_named, tidy
from bovw_studio.datasets.walking import printable
from bovw_studio.wording import listed

Folder: TypeAlias = tuple[str, ...]
"""The names on the way down to a folder."""

_UNLABELLED = re.compile(r"(.*[\W_])?(pred(ict(ions?)?)?|unlabell?ed|inference)", re.IGNORECASE)
_CONTAINERS = {"images", "imgs", "data"}
_NO_CATEGORY = "not inside a category's folder"


@dataclass(frozen=True)
class _Place:
    """What a folder says of the images in it."""

    category: str
    part: Part | None
    below: Folder


def from_folders(root: Path, images: Sequence[str], choices: Choices) -> Dataset:
    """The dataset that the folders describe. It is empty where they name only a split."""
    parents = [path.rpartition("/")[0] for path in images]
    folders = {parent: tuple(filter(None, parent.split("/"))) for parent in set(parents)}
    sizes = Counter(folders[parent] for parent in parents)
    wrapper, sizes = _unwrap(sizes)
    places, layout = _interpret(sizes, printable(root.name) or "images")
    spelling = _match_across_parts(
        [place for place in places.values() if not isinstance(place, str)]
    )

    entries, skipped = [], []
    for path, parent in zip(images, parents, strict=True):
        folder = folders[parent]
        place = (
            places[folder[len(wrapper) :]] if folder[: len(wrapper)] == wrapper else _NO_CATEGORY
        )
        if isinstance(place, str):
            skipped.append(Skipped(path, place))
        else:
            group = tidy(place.below[0]) if choices.groups_from_subfolders and place.below else None
            entries.append(Entry(path, spelling[place.category], place.part, group))
    inside = f", under {'/'.join(wrapper)}" if wrapper else ""
    origins = {"labels": FOLDERS}
    origins |= {"split": FOLDERS} if any(entry.part for entry in entries) else {}
    origins |= {"groups": SUBFOLDERS} if any(entry.group for entry in entries) else {}
    layout = f"{layout}{inside}."
    return Dataset(root, tuple(entries), tuple(skipped), layout, choices, origins=origins)


def without_labels(empty: Dataset, images: Sequence[str]) -> Dataset:
    """Take the images as one category, where their folders name only the sides of a split."""
    name = printable(empty.root.name) or "images"
    sides = (next(filter(None, map(part_named, path.split("/")[:-1])), None) for path in images)
    entries = tuple(Entry(path, name, side) for path, side in zip(images, sides, strict=True))
    layout = "The folders name a split and no categories, so the images have no labels."
    return Dataset(empty.root, entries, (), layout, empty.choices, origins={"split": FOLDERS})


def _unwrap(sizes: Counter[Folder]) -> tuple[Folder, Counter[Folder]]:
    """Descend through lone folders that are not categories. Count the images from there."""
    wrapper: Folder = ()
    while len(names := {folder[0] for folder in sizes if folder}) == 1:
        inner = Counter({folder[1:]: size for folder, size in sizes.items() if folder})
        is_split_category = all(len(folder) == 1 and part_named(folder[0]) for folder in inner)
        if is_split_category or 2 * inner[()] >= inner.total():
            break
        wrapper, sizes = (*wrapper, *names), inner
    return wrapper, sizes


def _interpret(sizes: Counter[Folder], root_name: str) -> tuple[dict[Folder, _Place | str], str]:
    """For each folder its meaning, or why it is not used; and the layout in words."""
    if set(sizes) == {()}:
        return {(): _Place(root_name, None, ())}, "One folder of images, taken as one category"
    if _are_batches_of_categories(sizes):
        inner = Counter[Folder]()
        for folder, size in sizes.items():
            inner[folder[1:]] += size
        within, layout = _interpret(inner, root_name)
        return {folder: within[folder[1:]] for folder in sizes}, f"{layout}, in several batches"
    if _is_split_first(sizes):
        children = Counter(top for top, _ in {folder[:2] for folder in sizes if folder[1:]})
        places = {folder: _split_first(folder, children) for folder in sizes}
        return places, f"One folder per category in {_parts(places)}"
    is_split = _is_split_second(sizes)
    places = {folder: _category_first(folder, is_split) for folder in sizes}
    split = f", each split into {_parts(places)}" if is_split else ""
    return places, f"One folder per category{split}"


def _are_batches_of_categories(sizes: Counter[Folder]) -> bool:
    """As in images_1/cat, images_1/dog and images_2/cat."""
    pairs = {folder[:2] for folder in sizes if folder}
    batches, names = {pair[0] for pair in pairs}, {pair[1:] for pair in pairs}
    are_categories = () not in names and not any(part_named(name) for (name,) in names)
    return are_batches(batches) and are_categories and 1 < len(names) < len(pairs)


def _is_split_first(sizes: Counter[Folder]) -> bool:
    """Whether the top folders are a split. "train" alone may as well be a category of vehicles."""
    names = {folder[0] for folder in sizes if folder}
    splits = set(filter(part_named, names))
    if all(map(_UNLABELLED.fullmatch, names - splits)):
        return bool(splits) and len(names) > 1
    inner = {folder[:2] for folder in sizes if len(folder) > 1 and folder[0] in splits}
    categories = {name for _, name in inner if not part_named(name)}
    return len(categories) > 1 and len(set(map(part_named, splits))) > 1


def _is_split_second(sizes: Counter[Folder]) -> bool:
    """Whether most images lie in a split within their category."""
    parts: Counter[Part | None] = Counter()
    for folder, size in sizes.items():
        parts[part_named(folder[1]) if len(folder) > 1 else None] += size
    return parts[None] == 0 or (len(parts) > 2 and 2 * parts[None] <= parts.total())


def _split_first(folder: Folder, children: Counter[str]) -> _Place | str:
    part = part_named(folder[0]) if folder else None
    if not part:
        return "outside the folders of the split"
    inner = folder[1:]
    # Unpacking an archive often doubles the folder, as in seg_train/seg_train.
    is_doubled = (
        inner[1:]
        and children[folder[0]] == 1
        and inner[0].lower() in folder[0].lower()
        and part_named(inner[0]) == part
    )
    if is_doubled or (inner and inner[0].lower() in _CONTAINERS):
        inner = inner[1:]
    return _Place(tidy(inner[0]) or inner[0], part, inner[1:]) if inner else _NO_CATEGORY


def _category_first(folder: Folder, is_split: bool) -> _Place | str:
    if not folder:
        return _NO_CATEGORY
    part = part_named(folder[1]) if is_split and folder[1:] else None
    return _Place(tidy(folder[0]) or folder[0], part, folder[2 if part else 1 :])


def _match_across_parts(places: Sequence[_Place]) -> dict[str, str]:
    """Take train/Cat and test/cat for one category, but not A and a where they lie side by side."""
    pairs = sorted({(place.part or "", place.category) for place in places}, reverse=True)

    def share_a_part(spellings: list[str]) -> bool:
        parts = [part for part, category in pairs if category in spellings]
        return len(set(parts)) < len(parts)

    return common_spellings((category for _, category in pairs), share_a_part)


def _parts(places: dict[Folder, _Place | str]) -> str:
    found = {place.part for place in places.values() if not isinstance(place, str)}
    return listed([part for part in get_args(Part) if part in found])
