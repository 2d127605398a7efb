"""What the user has said of how to read a dataset. Whatever is left unsaid is worked out."""

import codecs
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

import cattrs

from bovw_studio.errors import DatasetError, SettingsError

Role = Literal["file", "label", "split", "group"]
ROLES: tuple[Role, ...] = ("file", "label", "split", "group")

NONE = "none"
"""In place of a table, a column or a target: use none."""
NOTE = ".bovw-reading.json"
"""Holds the choices under which a cleaned copy reads as its original did."""


@dataclass(frozen=True, kw_only=True)
class Choices:
    """The user's options for reading a dataset. An empty one is worked out from the files."""

    table: str = ""
    """The path of the one table or container to read: within the dataset, or else absolute."""
    file_column: str = ""
    """A heading or, in a table without, a number from 1. So are the other columns."""
    label_column: str = ""
    """Several, with commas between them, are one-hot."""
    split_column: str = ""
    group_column: str = ""
    encoding: str = "utf-8"
    """Of text tables, and of the names in a zip that does not state its own."""
    labels_from_names: bool = False
    label_depth: int = 0
    """The level of folders that names the categories, from 1."""
    target: str = ""
    """The one label to study against the rest."""
    crop_boxes: bool = False
    groups_from_subfolders: bool = False
    skip_masks_and_blanks: bool | None = None
    """None leaves out the masks, and keeps the blanks."""
    subtypes: bool = False
    """Whether what looks like hidden groups is subtypes, such as breeds, which a split may part."""
    verbatim: bool = False
    """Whether each label and group is exactly its cell, even "NA" or "a, b", as in a cleaned copy."""

    def __post_init__(self) -> None:
        codec_named(self.encoding)
        if self.label_depth < 0:
            raise SettingsError("The label depth counts folders from 1, the topmost.")

    @property
    def has_target(self) -> bool:
        return self.target not in ("", NONE)

    @property
    def has_labels_in_paths(self) -> bool:
        """Whether the user has said where in each image's path its label stands."""
        return self.labels_from_names or bool(self.label_depth)

    @property
    def columns(self) -> dict[Role, str]:
        """Return the columns that the user chose, by role."""
        chosen = self.file_column, self.label_column, self.split_column, self.group_column
        return {role: name for role, name in zip(ROLES, chosen, strict=True) if name}


def codec_named(encoding: str) -> codecs.CodecInfo:
    """Return the codec of a text encoding. Raises SettingsError if there is none."""
    try:
        "a".encode(encoding)  # Refuses codecs that are not for text, such as base64.
    except (LookupError, ValueError) as error:
        raise SettingsError(
            f"There is no encoding “{encoding}”. Try utf-8, cp1252, shift_jis or gbk."
        ) from error
    return codecs.lookup(encoding)


def note_of(choices: Choices) -> bytes:
    """Return the content of the file in which a cleaned copy records these choices."""
    return json.dumps(asdict(choices), indent=1).encode()


def with_those_noted(root: Path, choices: Choices) -> Choices:
    """Fill in the choices that the user left open from a cleaned copy's note, if it has one."""
    if not (root / NOTE).is_file():
        return choices
    try:
        noted = cattrs.structure(json.loads((root / NOTE).read_bytes()), Choices)
    except (OSError, ValueError, TypeError, cattrs.BaseValidationError) as error:
        raise DatasetError(f"{root / NOTE} is damaged. Remove it.") from error
    said = {name: own for name, own in asdict(choices).items() if own != getattr(Choices(), name)}
    return replace(noted, **said)
