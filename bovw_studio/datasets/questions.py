"""What to ask the user before a reading that may well be wrong is used."""

from collections import Counter
from collections.abc import Collection, Iterator

from bovw_studio.datasets.choices import NONE
from bovw_studio.datasets.dataset import FOLDERS, Dataset
from bovw_studio.datasets.names import are_sources, in_mask_folder, part_named, tidy
from bovw_studio.datasets.path_labels import labels_in_names
from bovw_studio.datasets.walking import Listing
from bovw_studio.wording import counted, listed

_RECURRING = 0.75
"""Of all pairs of a top folder and a subfolder's name, the share that exists in a crossed layout."""
_IMAGES_PER_NAME = 3


def questions_about(dataset: Dataset, listing: Listing) -> Iterator[str]:
    """Yield each doubt as a message that names the option which settles it."""
    choices = dataset.choices
    if listing.unreadable_names:
        yield (
            f"The names in {listing.unreadable_names} are not {choices.encoding} text. Choose their "
            "encoding (--encoding), such as cp850, shift_jis or gbk."
        )
    if dataset.with_several_labels > len(dataset.entries) and not choices.target:
        boxes = ", or make each box an image (--crop-boxes)" if "boxes" in dataset.origins else ""
        yield (
            f"Most images have several labels, among {listed(dataset.labels_on_offer, 8)}. Choose one "
            f"to study against the rest (--target){boxes}. To leave those images out, choose "
            "none as the target."
        )
    if not dataset.entries:
        example = dataset.skipped[0]
        yield (
            f"No image has a category ({example.path}: {example.reason}). "
            "Use one folder per category, or a table with the columns file and label, or choose "
            "the table (--table) and its label column (--label-column)."
        )
    is_confirmed = NONE in (choices.table, choices.label_column) or choices.groups_from_subfolders
    if dataset.origins.get("labels") == FOLDERS and dataset.has_labels and not is_confirmed:
        yield from _about_folders(dataset)


def names_on_offer(dataset: Dataset) -> Iterator[str]:
    """Yield a remark if the images have no labels, and their files' names may hold some."""
    if not (dataset.has_labels or dataset.choices.labels_from_names):
        names = Counter(labels_in_names(dataset.positions).values())
        if "" not in names and 1 < len(names) <= len(dataset.entries) / _IMAGES_PER_NAME:
            yield (
                f"The images have no labels, but their names suggest {listed(sorted(names))}. If those "
                "are the categories, take the labels from the names (--labels-from-names)."
            )


def _about_folders(dataset: Dataset) -> Iterator[str]:
    """Folders such as site_a/cat and site_b/cat could be read either way."""
    depth, pairs = 0, set[tuple[str, str]]()
    for folder, category in {(e.path.rpartition("/")[0], e.category) for e in dataset.entries}:
        names = [tidy(name).casefold() for name in folder.split("/")]
        if category.casefold() not in names:
            return
        depth = names.index(category.casefold()) + 1
        pairs.add((category, "".join(folder.split("/")[depth : depth + 1])))
    tops, inner = dataset.categories, {name for _, name in pairs}
    choose = f"Choose the level of folders that names them (--label-depth {depth}"
    is_crossed = len(inner) > 1 and len(pairs) >= _RECURRING * len(tops) * len(inner)
    are_plain = any(not name or part_named(name) or in_mask_folder(f"{name}/") for name in inner)
    if is_crossed and not are_plain and (_are_numbered(tops) or not _are_numbered(inner)):
        yield (
            f"The categories could be {listed(tops, 3)}, or the subfolders {listed(sorted(inner), 3)} "
            f"that recur in them. {choose} or {depth + 1})."
        )
    elif are_sources(tops):
        yield (
            f"The {counted(len(tops), 'folder')} {listed(tops, 3)} seem to say where the images came "
            f"from, and not what the categories are. {choose} for these), or add a table of labels."
        )


def _are_numbered(names: Collection[str]) -> bool:
    return all(any(map(str.isdecimal, name)) for name in names)
