"""Which columns hold the label, the split and the group: by the user's choice, heading and content."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bovw_studio.datasets.attributes import is_no_label
from bovw_studio.datasets.choices import NONE, Choices
from bovw_studio.datasets.names import part_named
from bovw_studio.datasets.tables.frame import Frame
from bovw_studio.datasets.tables.headings import ANNOTATION, bare, columns_headed, value_of
from bovw_studio.datasets.tables.label_cells import flags_in, one_hot_columns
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
    labels: tuple[int, ...] = ()
    """One column, or several that are one-hot, or none."""
    basis: Literal["heading", "likely", "list"] = "heading"
    """Why those are the labels: the user's choice or a heading that leaves no doubt; a heading such
    as "outcome", or a one-hot block; or being the only column beside the file."""
    split: int | None = None
    group: int | None = None
    warnings: tuple[str, ...] = ()
    is_one_hot: bool = False
    is_verbatim: bool = False
    is_chosen: bool = False
    """Whether the user named the label column."""


def roles_in(frame: Frame, choices: Choices) -> Roles:
    """Raises ChoiceError where two columns have an equal claim to be the label."""
    free = [at for at in range(len(frame.header)) if at != frame.file]
    given = {role: _called(frame, name) for role, name in choices.columns.items()}
    free = [at for at in free if not any(at in own for own in given.values())]
    labels, warnings = given.get("label", ()), list[str]()
    if "label" not in given:
        labels, warnings = _named_label(frame, free)
    if len(labels) > 1 and any(flags_in(frame.columns[at]) is None for at in labels):
        raise ChoiceError("Several label columns must be one-hot, with only 0 and 1. Choose one.")
    is_named, is_one_hot = bool(labels) or "label" in given, len(labels) > 1
    if not is_named:
        sides = [at for at in free if side_flagged(frame, at)]
        likely = [at for at in columns_headed(frame.header, "likely label") if at in free]
        labels = one_hot_columns(frame, [at for at in free if at not in sides])
        is_one_hot = bool(labels)
        labels = labels or _one_of(frame, [at for at in likely if _has_few(frame, at)])
    free = [at for at in free if at not in labels]
    split = given.get("split", _split_column(frame, free))
    free = [at for at in free if at not in split]
    group = given.get("group", _group_column(frame, free, labels))
    free = [at for at in free if at not in group]
    basis: Literal["heading", "likely", "list"] = "heading" if is_named else "likely"
    if not (is_named or labels) and (labels := _only_column(frame, free)):
        basis = "list"
    if not group and "group" not in given and (ids := _shared_ids(frame, free, labels)):
        warnings.append(
            f"Several images share each {listed([*map(frame.title, ids)])} in {frame.sheet.name}. "
            "If those show one thing, keep them on one side of the split with --group-column."
        )
    if split and is_numbered_split(frame, split[0]):
        warnings.append(
            f"The sides 0, 1 and 2 in {frame.sheet.name} are taken for train, validation and test. "
            "If they are not, give --split-column none."
        )
    for at in (*labels[:1], *split, *group):
        _check_single(frame, at)
    return Roles(
        labels,
        basis,
        next(iter(split), None),
        next(iter(group), None),
        tuple(warnings),
        is_one_hot,
        choices.verbatim,
        "label" in given,
    )


def _only_column(frame: Frame, free: list[int]) -> tuple[int, ...]:
    """The second column of a plain list, unless it holds captions, ids or a known attribute."""
    filled = [at for at in free if frame.header[at] == ANNOTATION] or [
        at for at in free if _values(frame, at)
    ]
    if len(filled) != 1 or _has_all_different(frame, filled[0]):
        return ()
    return () if is_no_label(frame.header[filled[0]]) else tuple(filled)


def side_flagged(frame: Frame, at: int) -> str:
    """The side that a yes stands for, in a column such as `is_train`."""
    match = _SIDE_FLAG.fullmatch(name := bare(frame.header[at]))
    # "train" alone may be a vehicle among one-hot columns.
    is_flag = match and name != match[1] and flags_in(frame.columns[at]) is not None
    return match[1] if match and is_flag else ""


def is_numbered_split(frame: Frame, at: int) -> bool:
    """As in CelebA and Waterbirds."""
    return _values(frame, at) == NUMBERED_SIDES.keys()


def are_one_to_one(first: Sequence[object], second: Sequence[object]) -> bool:
    """Whether two columns say the same in other words, in the rows that have both."""
    pairs = {pair for pair in zip(first, second, strict=True) if all(pair)}
    return len(pairs) == len({one for one, _ in pairs}) == len({other for _, other in pairs})


def _called(frame: Frame, name: str) -> tuple[int, ...]:
    """Empty where this table lacks it. Another may have it."""
    if (at := frame.column_called(name)) is not None:
        return (at,)
    parts = [] if name == NONE else map(frame.column_called, name.split(","))
    return tuple(at for at in parts if at is not None)


def _named_label(frame: Frame, free: list[int]) -> tuple[tuple[int, ...], list[str]]:
    headed = [at for at in columns_headed(frame.header, "label") if at in free]
    headed = [at for at in headed if _values(frame, at)] or headed
    if len(free) > 1:
        headed = [at for at in headed if not _has_all_different(frame, at)]
    if not headed or not bare(frame.header[headed[0]]).startswith("label"):
        return _one_of(frame, headed), []
    _check_single(frame, headed[0])
    warning = (
        f"The labels are the column “{frame.title(headed[0])}” of {frame.sheet.name}. To use "
        "“{}” instead, choose it with --label-column."
    )
    return (headed[0],), [warning.replace("{}", frame.title(at)) for at in _rivals(frame, headed)]


def _one_of(frame: Frame, ranked: Sequence[int]) -> tuple[int, ...]:
    """The first, unless another divides the images in some other way."""
    if rivals := _rivals(frame, ranked):
        _check_single(frame, ranked[0])
        names = listed([f"“{frame.title(at)}”" for at in (ranked[0], *rivals)], 8)
        raise ChoiceError(
            f"In {frame.sheet.name}, the columns {names} could each be the label. "
            "Choose one with --label-column."
        )
    return tuple(ranked[:1])


def _rivals(frame: Frame, ranked: Sequence[int]) -> list[int]:
    folded = [[(value_of(c) or "").casefold() for c in frame.columns[at]] for at in ranked]
    varied = [(at, own) for at, own in zip(ranked, folded, strict=True) if len(set(own)) > 1]
    return [at for at, own in varied if not are_one_to_one(folded[0], own)]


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
    return tuple(([at for at in headed if at in by_content] or by_content or headed)[:1])


def _group_column(frame: Frame, free: list[int], labels: tuple[int, ...]) -> tuple[int, ...]:
    """Not one that restates the label, as "control" and "treated" do."""
    headed = [at for at in columns_headed(frame.header, "group") if at in free]
    headed.sort(key=lambda at: _is_coarse(frame, at))  # A patient comes before an arm of a trial.
    if not labels:
        return tuple(at for at in headed if len(free) > 1 or not _is_coarse(frame, at))[:1]
    own = frame.columns[labels[0]]
    restating = [
        at for at in headed if _is_coarse(frame, at) and are_one_to_one(own, frame.columns[at])
    ]
    return tuple(at for at in headed if at not in restating)[:1]


def _is_coarse(frame: Frame, at: int) -> bool:
    return len(frame.lines) >= _ENOUGH_ROWS and len(_values(frame, at)) <= 3


def _shared_ids(frame: Frame, free: list[int], labels: tuple[int, ...]) -> list[int]:
    ids = [at for at in free if re.search(r"([\W_][iI][dD]|[a-z]I[dD]|UID)$", frame.header[at])]
    ids = [at for at in ids if 3 < len(_values(frame, at)) < sum(map(bool, frame.columns[at]))]
    return [
        at
        for at in ids
        if not any(are_one_to_one(frame.columns[at], frame.columns[own]) for own in labels)
    ]


def _has_few(frame: Frame, at: int) -> bool:
    """A label has few values, and an id or a measurement has many."""
    return 1 < len(_values(frame, at)) <= max(_ENOUGH_ROWS // 3, len(frame.lines) // 3)


def _has_all_different(frame: Frame, at: int) -> bool:
    return len(_values(frame, at)) >= max(_ENOUGH_ROWS, 0.95 * len(frame.lines))


def _values(frame: Frame, at: int) -> set[str]:
    return set(filter(None, map(value_of, set(frame.columns[at]))))


def _check_single(frame: Frame, at: int) -> None:
    name = frame.header[at].casefold()
    for other, column in zip(frame.header, frame.columns, strict=True):
        if name and other.casefold() == name and column != frame.columns[at]:
            raise ChoiceError(f'{frame.sheet.name} has two columns called "{other}". Remove one.')
