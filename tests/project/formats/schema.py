"""The shape of a project's JSON, with no class's name in it."""

from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

from bovw_studio.project.contents import Contents
from bovw_studio.project.format import SUBCLASSES
from bovw_studio.storage.archive import choices, is_array, is_choice


def project_schema():
    return {place: what for place, what, _ in walk(Contents)}


def stored_classes():
    return {kind for *_, kind in walk(Contents) if is_dataclass(kind)}


def walk(kind, place="", seen=None):
    """Each place in the JSON, what it holds, and its annotation. A class is spelled out once."""
    seen = {} if seen is None else seen
    origin, arguments, within = get_origin(kind), get_args(kind), {}
    if is_array(kind):
        what = f"array of {get_args(arguments[1])[0].__name__}"
    elif is_choice(kind):
        what, within = "tagged", {f"<{tag}>": c for tag, c in choices(kind, SUBCLASSES).items()}
    elif is_dataclass(kind) and kind in seen:
        what = f"as {seen[kind]}"
    elif is_dataclass(kind):
        seen[kind], hints = place, get_type_hints(kind)
        what, within = "object", {f".{each.name}": hints[each.name] for each in fields(kind)}
    elif origin is Literal:
        what = f"one of {sorted(arguments)}"
    elif origin:
        what = "either" if origin in (UnionType, Union) else origin.__name__
        within = {f"[{at}]": each for at, each in enumerate(arguments)}
    else:
        what = "more" if kind is ... else kind.__name__
    yield place, what, kind
    for step, inner in within.items():
        yield from walk(inner, place + step, seen)
