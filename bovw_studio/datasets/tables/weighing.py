"""Whether the tables or the folders give the labels. Where both are plausible, the user must say."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from bovw_studio.datasets.choices import NONE, Choices
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.names import are_batches, categories_of, in_mask_folder
from bovw_studio.datasets.tables.file_index import FileIndex, is_number
from bovw_studio.datasets.tables.frame import Frame
from bovw_studio.datasets.tables.headings import ANNOTATION
from bovw_studio.datasets.tables.label_table import LabelTable, label_table
from bovw_studio.datasets.tables.roles import are_one_to_one, guess_label, roles_in
from bovw_studio.errors import ChoiceError
from bovw_studio.wording import capitalised, close_match, listed

_SOURCE = re.compile(
    r"(.*[\W_])?(set|day|week|session|patient|subject|case|video|scan|site|cam(era)?)[\W_]*\d+|"
    r"\d{4}[-_.]\d\d([-_.]\d\d)?",
    re.IGNORECASE,
)
"""Such folders say where images came from, and only now and then what they show."""


@dataclass(frozen=True)
class Weighed:
    tables: Sequence[LabelTable] = ()
    """Those to use. Only the ones that give labels have them."""
    kept: Collection[str] = ()
    """The images whose folders give their labels."""
    warnings: Sequence[str] = ()


def names_categories(by_folders: Dataset) -> bool:
    """Not where the folders are batches, such as images_part_1 and images_part_2."""
    names = by_folders.categories
    if "images" in map(str.lower, names) and any(in_mask_folder(f"{name}/") for name in names):
        return False
    return len(names) > 1 and not (are_batches(names) or all(map(_SOURCE.fullmatch, names)))


def weigh(by_folders: Dataset, frames: Sequence[Frame], index: FileIndex) -> Weighed:
    """Raises ChoiceError where no reading, or more than one, is plausible."""
    choices = by_folders.choices
    _check_chosen(frames, choices)
    tables = [label_table(frame, roles_in(frame, choices), index) for frame in frames]
    folders = {entry.path: entry.category for entry in by_folders.entries}
    if not choices.group_column and names_categories(by_folders) and len(by_folders.categories) < 4:
        # A "group" that repeats so few folders is an arm of a trial, and no patient.
        ungrouped = replace(choices, group_column=NONE)
        tables = [
            label_table(t.frame, roles_in(t.frame, ungrouped), index)
            if _are_groups(t, folders) and not t.roles.labels
            else t
            for t in tables
        ]
    is_trusted = names_categories(by_folders) and not any(_are_groups(t, folders) for t in tables)
    if choices.label_column == NONE:
        return Weighed(tables, folders)
    if choices.table or choices.label_column or not is_trusted:
        _check_no_rival(tables, by_folders, folders)
        tables = _with_guesses(tables, by_folders, index)
        if any(table.roles.labels for table in tables):
            return Weighed(tables, ())
        if not is_trusted and (
            len(by_folders.categories) < 2 or any(t.roles.candidates for t in tables)
        ):
            titles = listed([*map(frames[0].title, range(len(frames[0].header)))], 12)
            raise ChoiceError(
                f"{tables[0].name} has no column that is clearly the label. Its columns are {titles}. "
                "Choose one with --label-column, or give --label-column none to use the folders."
            )
    return _beside_folders(by_folders, tables, index, folders)


def _check_no_rival(
    tables: Sequence[LabelTable], by_folders: Dataset, folders: dict[str, str]
) -> None:
    """Folders such as subject01 have as good a claim as a column with an unknown heading."""
    names, choices = by_folders.categories, by_folders.choices
    is_settled = choices.table or any(t.roles.labels or _are_groups(t, folders) for t in tables)
    if not is_settled and names[1:] and all(map(_SOURCE.fullmatch, names)):
        for table in tables:
            if _doubt(table, folders):
                titles = listed([f"“{table.frame.title(at)}”" for at in table.roles.candidates])
                raise ChoiceError(
                    f"The folders, and {titles} in {table.name}, could each give the labels. "
                    "Choose with --label-column: a heading, or none for the folders."
                )


def _beside_folders(
    by_folders: Dataset, tables: list[LabelTable], index: FileIndex, folders: dict[str, str]
) -> Weighed:
    """Tables overrule folders that name categories only if they plainly label most images."""
    named = [table for table in tables if table.roles.labels and table.roles.basis == "named"]
    if 2 * len({path for table in named for path in table.by_image if path in folders}) > len(
        folders
    ):
        tables = [table if table in named else _unlabelling(table) for table in tables]
        labelled = {path for table in named for path in table.by_image}
        return Weighed(tables, _on_other_sides(by_folders, labelled))
    used, warnings = [], []
    for table in tables:
        is_for_the_rest = 2 * sum(path in folders for path in table.by_image) < len(table.by_image)
        kept, warning = (
            _for_the_rest(table, by_folders, index)
            if is_for_the_rest
            else _as_facts(table, folders)
        )
        used += [kept] if kept else []
        warnings += [warning] if warning else []
    return Weighed(used, folders, warnings)


def _on_other_sides(by_folders: Dataset, labelled: set[str]) -> set[str]:
    """The images of the sides that no table touches, such as train/ beside a val.csv."""
    touched = {entry.part for entry in by_folders.entries if entry.path in labelled}
    return {entry.path for entry in by_folders.entries if entry.part not in {None, *touched}}


def _for_the_rest(
    table: LabelTable, by_folders: Dataset, index: FileIndex
) -> tuple[LabelTable | None, str]:
    """A table of images that lie in no category's folder. It must know the folders' categories."""
    try:
        table = _guessing(table, by_folders, index)
    except ChoiceError as error:
        return None, str(error)
    labels = [label for row in table.rows for label in row.labels]
    known = set(categories_of(labels, by_folders.categories).values())
    if 2 * len(known.intersection(by_folders.categories)) >= len(known) > 0:
        return replace(table, roles=replace(table.roles, warnings=())), ""
    return None, (
        f"{table.name} names images that lie in no category's folder, but gives them none of the "
        "folders' categories, so they are left out."
    )


def _as_facts(table: LabelTable, folders: dict[str, str]) -> tuple[LabelTable | None, str]:
    """A table of images that their folders label."""
    is_numbered = all(is_number(row.file) for row in table.rows)
    if is_numbered and 2 * len(table.by_image) < len(folders):
        return None, ""  # A list of classes, whose numbers match a few files.
    doubt = _doubt(table, folders)
    prevents_leaks = table.roles.group is not None or table.roles.split is not None
    is_unused = doubt and table.roles.labels and not prevents_leaks
    return None if is_unused else _unlabelling(table), doubt


def _doubt(table: LabelTable, folders: dict[str, str]) -> str:
    """Why the user should know that the folders were preferred to this table."""
    own = [folders.get(row.images[0], "") if len(row.images) == 1 else "" for row in table.rows]
    if table.roles.labels:
        labels = [row.labels if len(row.labels) == 1 else () for row in table.rows]
        is_named = table.roles.basis == "named"
        if is_named and any(
            a and b and a[0].casefold() != b.casefold() for a, b in zip(labels, own, strict=True)
        ):
            return f"{table.name} labels too few images, so the folders do. Choose it with --table."
        if not is_named and _agreement(labels, own) < 0.9:
            raise ChoiceError(
                f"The folders and {table.describe(table.roles.labels)} of {table.name} could each "
                "give the labels. Choose with --label-column: that heading, or none for the folders."
            )
        return ""
    columns = [table.frame.columns[at] for at in table.roles.candidates]
    if not columns or any(are_one_to_one(own, column) for column in columns):
        return ""
    titles = listed([f"“{table.frame.title(at)}”" for at in table.roles.candidates])
    return (
        f"The labels are the folders' names. If they should be {titles} in {table.name}, "
        "choose that with --label-column."
    )


def _agreement(labels: Sequence[object], folders: Sequence[str]) -> float:
    """The share of rows that would be left if each label stood for one folder, and no more."""
    pairs = Counter(pair for pair in zip(labels, folders, strict=True) if all(pair))
    seen, agreeing = set[object](), 0
    for (label, folder), count in pairs.most_common():
        if seen.isdisjoint((label, folder)):
            seen |= {label, folder}
            agreeing += count
    return agreeing / max(1, pairs.total())


def _are_groups(table: LabelTable, folders: dict[str, str]) -> bool:
    """As where each patient has a folder."""
    same = sum(row.group == folders.get(path, "") for path, row in table.by_image.items())
    return 2 * same > len(folders)


def _with_guesses(
    tables: list[LabelTable], by_folders: Dataset, index: FileIndex
) -> list[LabelTable]:
    """One guess serves all, since a test.csv that hides its labels still has other columns."""
    if by_folders.choices.label_column:
        return tables
    named = [table for table in tables if table.roles.labels and table.roles.basis == "named"]
    if labelled := named or [table for table in tables if table.roles.labels]:
        return [table if table in labelled else _unlabelling(table) for table in tables]
    ranked = sorted(tables, key=lambda table: (table.frame.side != "train", -len(table.rows)))
    guesses = (_guessing(table, by_folders, index) for table in ranked)
    if not (first := next((table for table in guesses if table.roles.labels), None)):
        return tables
    choices = replace(by_folders.choices, label_column=first.frame.title(first.roles.labels[0]))
    return [
        first
        if table.frame is first.frame
        else label_table(table.frame, roles_in(table.frame, choices), index)
        for table in tables
    ]


def _guessing(table: LabelTable, by_folders: Dataset, index: FileIndex) -> LabelTable:
    frame, roles = table.frame, table.roles
    if roles.labels or (at := guess_label(frame, roles, by_folders.categories)) is None:
        return table
    warning = (
        f"{capitalised(table.describe([at]))} of {table.name} is the only one that could be the "
        "label. To use another, choose it with --label-column."
    )
    warnings = (
        *roles.warnings,
        *[warning] * (len(table.others) > 1 and frame.header[at] != ANNOTATION),
    )
    return label_table(frame, replace(roles, labels=(at,), warnings=warnings), index)


def _unlabelling(table: LabelTable) -> LabelTable:
    """With only its other facts."""
    rows = [replace(row, labels=()) for row in table.rows] if table.roles.labels else table.rows
    return LabelTable(table.frame, replace(table.roles, labels=()), rows)


def _check_chosen(frames: Sequence[Frame], choices: Choices) -> None:
    titles = [frame.title(at) for frame in frames for at in range(len(frame.header))]

    def is_known(name: str) -> bool:
        return any(frame.column_called(name) is not None for frame in frames)

    for role, name in choices.columns.items():
        for part in [name] if is_known(name) or role != "label" else name.split(","):
            if not is_known(part) and (name != NONE or role == "file"):
                names = listed([frame.sheet.name for frame in frames])
                raise ChoiceError(
                    f"There is no column “{part}” in {names}, for --{role}-column. "
                    f"{close_match(part, titles)}The columns are {listed([*dict.fromkeys(titles)], 20)}."
                )
