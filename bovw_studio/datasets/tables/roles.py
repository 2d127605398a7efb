"""Finding the columns that hold a table's labels, split and groups."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from bovw_studio.datasets.attributes import is_no_label
from bovw_studio.datasets.choices import NONE, Choices
from bovw_studio.datasets.names import part_named, tidy
from bovw_studio.datasets.tables.file_index import is_number
from bovw_studio.datasets.tables.frame import Frame
from bovw_studio.datasets.tables.headings import ANNOTATION, bare, columns_headed, value_of
from bovw_studio.datasets.tables.label_cells import flag_columns, flags_in, one_hot_columns
from bovw_studio.errors import ChoiceError
from bovw_studio.wording import listed

NUMBERED_SIDES = {"0": "train", "1": "validation", "2": "test"}

_ENOUGH_ROWS = 12
"""To tell a column of ids from one of labels."""
_SIDE_FLAG = re.compile(
    r"(?:is|in|for)?(train|valid|val|test)(?:ing|ation)?(?:image|img|set|testsplit)?"
)


@dataclass(frozen=True)
class Roles:
    """The positions of the columns that hold a table's labels, split and groups."""

    labels: tuple[int, ...]
    """One column, or several that are one-hot, or none."""
    basis: Literal["heading", "likely", "list"]
    """Why those are the labels: the user's choice or a heading that leaves no doubt; a heading such
    as "outcome", a one-hot block, or boxes; or being the second column of a list."""
    is_one_hot: bool
    split: int | None
    group: int | None
    warnings: tuple[str, ...]


def roles_in(frame: Frame, choices: Choices, categories: Collection[str]) -> Roles:
    """Return the columns that the user chose, and find the rest by heading and content.

    `categories` are those that the folders name. Raises ChoiceError where two columns could each be
    the label.
    """
    given = {role: _called(frame, name) for role, name in choices.columns.items()}
    taken = {frame.file}.union(*given.values())
    free = [at for at in range(len(frame.header)) if at not in taken]
    labels = given["label"] if "label" in given else _only_label(frame, free, "label")
    if len(labels) > 1 and any(flags_in(frame.columns[at]) is None for at in labels):
        raise ChoiceError("Several label columns must be one-hot, with only 0 and 1. Choose one.")
    basis: Literal["heading", "likely", "list"] = "heading"
    is_one_hot = len(labels) > 1
    if "label" not in given and (flags := _flags_with_target(frame, free, choices)):
        labels, is_one_hot = flags, True
    elif frame.annotations and not labels and "label" not in given:
        labels, basis = (1,), "heading" if frame.annotations.has_tags else "likely"
    elif not labels and "label" not in given:
        labels = one_hot_columns(frame, [at for at in free if not side_flagged(frame, at)])
        basis, is_one_hot = "likely", bool(labels)
        few_valued = [at for at in free if _has_few_values(frame, at)]
        labels = labels or _only_label(frame, few_valued, "likely label")
    free = [at for at in free if at not in labels]
    split = given.get("split", _split_column(frame, free))
    free = [at for at in free if at not in split]
    group = given.get("group", _group_column(frame, free, labels))
    free = [at for at in free if at not in group]
    if not labels and "label" not in given:
        labels, basis = _list_column(frame, free, categories), "list"
    for at in (*labels[:1], *split, *group):
        _check_single(frame, at)

    warnings: tuple[str, ...] = ()
    if not group and "group" not in given and (ids := _shared_ids(frame, free, labels)):
        warnings += (
            f"Several images share each {listed([*map(frame.title, ids)])} in {frame.sheet.name}. "
            "If those show one thing, choose it as the group column (--group-column), which keeps "
            "them on one side of the split.",
        )
    if split and is_numbered_split(frame, split[0]):
        warnings += (
            f"The sides 0, 1 and 2 in {frame.sheet.name} are taken for train, validation and test. "
            "If they are not, choose none as the split column (--split-column).",
        )
    split_at, group_at = next(iter(split), None), next(iter(group), None)
    return Roles(labels, basis, is_one_hot, split_at, group_at, warnings)


def side_flagged(frame: Frame, at: int) -> str:
    """Return the side that a yes stands for in a column such as `is_train`, or else ""."""
    match = _SIDE_FLAG.fullmatch(name := bare(frame.header[at]))
    # "train" alone may be a vehicle among one-hot columns.
    is_flag = match and name != match[1] and flags_in(frame.columns[at]) is not None
    return match[1] if match and is_flag else ""


def is_numbered_split(frame: Frame, at: int) -> bool:
    """Return whether a column holds just 0, 1 and 2, as the splits of CelebA and Waterbirds do."""
    return _values(frame, at) == NUMBERED_SIDES.keys()


def are_one_to_one(first: Sequence[object], second: Sequence[object]) -> bool:
    """Return whether two columns say the same in other words, in the rows that have both."""
    pairs = {pair for pair in zip(first, second, strict=True) if all(pair)}
    return len(pairs) == len({one for one, _ in pairs}) == len({other for _, other in pairs})


def _called(frame: Frame, name: str) -> tuple[int, ...]:
    """Return the columns that the user named, or none if this table lacks them. Another may not."""
    if (at := frame.column_called(name)) is not None:
        return (at,)
    parts = [] if name == NONE else map(frame.column_called, name.split(","))
    return tuple(at for at in parts if at is not None)


def _flags_with_target(frame: Frame, free: list[int], choices: Choices) -> tuple[int, ...]:
    """Return all columns of yes and no, if the target is the heading of one."""
    wanted = tidy(choices.target).casefold()
    headed = [at for at in free if choices.has_target and frame.title(at).casefold() == wanted]
    if headed and flags_in(frame.columns[headed[0]]) is None:
        raise ChoiceError(
            f"The column “{choices.target}” of {frame.sheet.name} holds more than yes and no. Choose "
            "it as the label column (--label-column), and one of its values as the target (--target)."
        )
    among = (at for at in free if headed and not side_flagged(frame, at))
    return tuple(flag_columns(frame, among))


def _only_label(frame: Frame, free: list[int], role: str) -> tuple[int, ...]:
    """Return the column whose heading best fits the role. Ask if another such disagrees with it."""
    headed = [at for at in columns_headed(frame.header, role) if at in free]
    headed = [at for at in headed if _values(frame, at)] or headed
    labels = {at: [(value_of(c) or "").casefold() for c in frame.columns[at]] for at in headed}
    varied = [at for at in headed if len(set(labels[at])) > 1]
    if not all(are_one_to_one(labels[headed[0]], labels[at]) for at in varied):
        _check_single(frame, headed[0])
        names = listed([f"“{frame.title(at)}”" for at in headed], 8)
        raise ChoiceError(
            f"In {frame.sheet.name}, the columns {names} could each be the label. "
            "Choose the label column (--label-column)."
        )
    return tuple(headed[:1])


def _list_column(frame: Frame, free: list[int], categories: Collection[str]) -> tuple[int, ...]:
    """Return the second column of a plain list, or else the one that holds only categories."""
    filled = [at for at in free if _values(frame, at)]
    only = [at for at in free if frame.header[at] == ANNOTATION] or filled
    if len(only) == 1 and not is_no_label(frame.header[at := only[0]]):
        holds_captions = len(_values(frame, at)) >= max(_ENOUGH_ROWS, 0.95 * len(frame.lines))
        return () if holds_captions else (at,)
    if all(map(is_number, categories)):  # Any column may hold numbers.
        return ()
    naming = [at for at in filled if set(frame.columns[at]).issubset(categories)]
    return tuple(naming) if len(naming) == 1 else ()


def _split_column(frame: Frame, free: list[int]) -> tuple[int, ...]:
    def names_sides(at: int) -> bool:
        values = _values(frame, at)
        sides = {part_named(value) for value in values} if len(values) < 10 else {None}
        return None not in sides and len(sides) > 1

    headed = [at for at in columns_headed(frame.header, "split") if at in free]
    # A "set" of years is no split, but a "split" that holds no side is a fault to be told of.
    headed = [
        at
        for at in headed
        if "split" in bare(frame.header[at])
        or any(map(part_named, _values(frame, at)))
        or is_numbered_split(frame, at)
    ]
    by_content = [at for at in free if names_sides(at) or side_flagged(frame, at)]
    if not any(frame.header) and re.search("partition|split", frame.sheet.path, re.IGNORECASE):
        by_content += [at for at in free if is_numbered_split(frame, at)]
    return tuple(([at for at in headed if at in by_content] or by_content or headed)[:1])


def _group_column(frame: Frame, free: list[int], labels: tuple[int, ...]) -> tuple[int, ...]:
    """Find the group column, but not one that restates the label, as "control" and "treated" do."""
    headed = [at for at in columns_headed(frame.header, "group") if at in free]
    headed.sort(key=lambda at: _is_coarse(frame, at))  # A patient comes before an arm of a trial.
    if not labels:
        return tuple(at for at in headed if len(free) > 1 or not _is_coarse(frame, at))[:1]
    kept = (at for at in headed if not (_is_coarse(frame, at) and _restates(frame, at, labels[:1])))
    return tuple(kept)[:1]


def _restates(frame: Frame, at: int, labels: tuple[int, ...]) -> bool:
    return any(are_one_to_one(frame.columns[at], frame.columns[own]) for own in labels)


def _is_coarse(frame: Frame, at: int) -> bool:
    return len(frame.lines) >= _ENOUGH_ROWS and len(_values(frame, at)) <= 3


def _shared_ids(frame: Frame, free: list[int], labels: tuple[int, ...]) -> list[int]:
    ids = [at for at in free if re.search(r"([\W_][iI][dD]|[a-z]I[dD]|UID)$", frame.header[at])]
    ids = [at for at in ids if 3 < len(_values(frame, at)) < sum(map(bool, frame.columns[at]))]
    return [at for at in ids if not _restates(frame, at, labels)]


def _has_few_values(frame: Frame, at: int) -> bool:
    """A label has few values, and an id or a measurement has many."""
    return 1 < len(_values(frame, at)) <= max(_ENOUGH_ROWS // 3, len(frame.lines) // 3)


def _values(frame: Frame, at: int) -> set[str]:
    return set(filter(None, map(value_of, set(frame.columns[at]))))


def _check_single(frame: Frame, at: int) -> None:
    name = frame.header[at].casefold()
    for other, column in zip(frame.header, frame.columns, strict=True):
        if name and other.casefold() == name and column != frame.columns[at]:
            raise ChoiceError(f'{frame.sheet.name} has two columns called "{other}". Remove one.')
