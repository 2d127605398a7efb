"""Whether the tables or the folders give the labels. Where both could, the user must say."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from bovw_studio.datasets.choices import NONE, Choices
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.names import are_sources, categories_of, in_mask_folder
from bovw_studio.datasets.tables.file_index import FileIndex
from bovw_studio.datasets.tables.frame import Frame
from bovw_studio.datasets.tables.label_cells import flag_columns
from bovw_studio.datasets.tables.label_table import LabelTable, label_table
from bovw_studio.datasets.tables.roles import are_one_to_one, roles_in
from bovw_studio.errors import ChoiceError
from bovw_studio.wording import close_match, listed

_IMAGES = re.compile(r"(jpeg|png)?images", re.IGNORECASE)


@dataclass(frozen=True)
class LabelSource:
    """Where each image's label comes from."""

    tables: Sequence[LabelTable] = ()
    """Those to use. Only the ones that give labels have them."""
    from_folders: Collection[str] = ()
    """The images whose folders give their labels."""


def names_categories(by_folders: Dataset) -> bool:
    """Return whether the folders can be categories. Batches, such as images_part_1, cannot."""
    names = by_folders.categories
    has_images = any(name.lower().endswith("images") for name in names)
    if has_images and any(in_mask_folder(f"{name}/") for name in names):
        return False
    return len(names) > 1 and not are_sources(names)


def choose_label_source(
    by_folders: Dataset, frames: Sequence[Frame], index: FileIndex
) -> LabelSource:
    """Take the labels from the tables that have some, and otherwise from the folders.

    Raises ChoiceError where neither has any, or where the two disagree and either could be meant.
    """
    choices, folders = by_folders.choices, {each.path: each.category for each in by_folders.entries}
    _check_chosen(frames, choices)
    categories = by_folders.categories if names_categories(by_folders) else ()
    tables = [
        label_table(each, roles_in(each, choices, categories), index, choices) for each in frames
    ]
    if choices.label_column == NONE:
        return LabelSource(tables, folders)
    # A test.csv that hides its labels may still have one other column.
    if any(each.roles.basis != "list" for each in tables if each.roles.labels):
        tables = [_without_labels(each) if each.roles.basis == "list" else each for each in tables]
    annotated = {p: row for t in tables if t.frame.annotations for p, row in t.by_image.items()}
    if annotated and all(
        row.part or _IMAGES.fullmatch(folders.get(p, "")) for p, row in annotated.items()
    ):
        categories = ()  # The other folders are the tool's own, such as its predictions.
    tables = _without_box_labels(tables, len(folders) if categories else 0, choices)
    is_chosen = bool(choices.table or choices.label_column or choices.crop_boxes)
    is_chosen |= choices.has_target and choices.target not in categories
    if any(each.roles.labels for each in tables) and (is_chosen or not categories):
        return LabelSource(tables)
    if categories:
        return _beside_folders(by_folders, tables, folders)
    frame = max(frames, key=lambda each: len(each.lines))
    titles = listed(frame.titles, 12)
    has_flags = flag_columns(frame, range(len(frame.header)))
    target = ", or a column of yes and no to study against the rest (--target)" if has_flags else ""
    raise ChoiceError(
        f"{frame.sheet.name} has no column that is clearly the label. Its columns are {titles}. "
        f"Choose the label column (--label-column), or none to use the folders{target}."
    )


def _without_box_labels(
    tables: list[LabelTable], in_folders: int, choices: Choices
) -> list[LabelTable]:
    """Boxes only show the subject where another table labels the images.

    So they do beside folders that label so many images, if few have boxes, or all say "object".
    """
    boxed = [each for each in tables if each.frame.annotations and each.roles.basis == "likely"]
    labels = {label for table in boxed for row in table.rows for label in row.labels}
    others = [each for each in tables if each.roles.labels and each not in boxed]
    are_wanted = choices.target in labels or (choices.crop_boxes and len(labels) > 1)
    are_few = 2 * sum(len(each.by_image) for each in boxed) <= in_folders
    only_show = others or (in_folders and (len(labels) < 2 or are_few))
    unused = others if are_wanted else boxed if only_show else []
    return [_without_labels(each) if each in unused else each for each in tables]


def _beside_folders(
    by_folders: Dataset, tables: list[LabelTable], folders: Mapping[str, str]
) -> LabelSource:
    """A column headed as labels overrules the folders, if it labels most of their images."""
    headed = [each for each in tables if each.roles.labels and each.roles.basis == "heading"]
    labelled = {path for table in headed for path in table.by_image}
    if 2 * len(labelled & folders.keys()) > len(folders):
        touched = {entry.part for entry in by_folders.entries if entry.path in labelled}
        return LabelSource(
            [each if each in headed else _without_labels(each) for each in tables],
            {entry.path for entry in by_folders.entries if entry.part not in {None, *touched}},
        )
    return LabelSource([_reconciled(each, folders) for each in tables], folders)


def _reconciled(table: LabelTable, folders: Mapping[str, str]) -> LabelTable:
    """A table may repeat the folders' labels, or give those labels to images that lie in none."""
    if 2 * sum(row.group == folders.get(p, "") for p, row in table.by_image.items()) > len(folders):
        raise ChoiceError(
            f"The folders are named after the groups in {table.name}. Choose the label column "
            "(--label-column) or, if the folders are categories, none as the group column "
            "(--group-column)."
        )
    labels = {path: row.labels[0] for path, row in table.by_image.items() if row.labels}
    shared = [path for path in labels if path in folders]
    if 2 * len(shared) < len(labels):
        categories = set(folders.values())
        names = set(categories_of([*labels.values()], categories).values())
        if 2 * len(names & categories) >= len(names):
            return table
    else:
        ours, theirs = ([each[path].casefold() for path in shared] for each in (labels, folders))
        # A code for each category agrees too, but a few rows that differ are corrections.
        if ours == theirs or (2 * len(shared) > len(folders) and are_one_to_one(ours, theirs)):
            return _without_labels(table)
    titles = ",".join(map(table.frame.title, table.roles.labels))
    raise ChoiceError(
        f"The folders and {table.describe(table.roles.labels)} of {table.name} could each give the "
        f"labels. Choose “{titles}” as the label column (--label-column), or none to use the folders."
    )


def _without_labels(table: LabelTable) -> LabelTable:
    rows = [replace(row, labels=()) for row in table.rows] if table.roles.labels else table.rows
    return LabelTable(table.frame, replace(table.roles, labels=()), rows)


def _check_chosen(frames: Sequence[Frame], choices: Choices) -> None:
    titles = [title for frame in frames for title in frame.titles]

    def is_known(name: str) -> bool:
        return any(frame.column_called(name) is not None for frame in frames)

    for role, name in choices.columns.items():
        for part in [name] if is_known(name) or role != "label" else name.split(","):
            if not is_known(part) and (name != NONE or role == "file"):
                names = listed([frame.sheet.name for frame in frames])
                raise ChoiceError(
                    f"There is no “{part}” in {names} to be the {role} column (--{role}-column). "
                    f"{close_match(part, titles)}The columns are {listed([*dict.fromkeys(titles)], 20)}."
                )
