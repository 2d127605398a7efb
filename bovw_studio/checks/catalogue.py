"""The list of checks. To add one, write its module and name its class here."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bovw_studio.checks.check import Check
    from bovw_studio.checks.kind import Kind

# They run in this order, and each may read the results of those above it.
_CHECKS = (
    "files:FaultyFiles",
    "copies:Duplicates",
    "copies:NearCopies",
    "groups:Groups",
    "hidden_groups:HiddenGroups",
    "artifacts.survey:Survey",
    "baselines:BlindBaselines",
    "columns:Columns",
    "marks.user_marks:UserMarks",
    "shifts:Shifts",
    "backdrops:Backdrops",
    "outliers:Outliers",
)


@cache
def all_checks() -> "tuple[type[Check], ...]":
    """Return the class of every check, in the order in which they run."""
    return tuple(resolve_name(f"{__package__}.{name}") for name in _CHECKS)


@cache
def all_kinds() -> "dict[str, Kind]":
    """Return every kind of finding that some check can give, by its name."""
    return {each.kind: each for check in all_checks() for each in check.kinds}
