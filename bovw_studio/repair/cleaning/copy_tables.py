"""The tables of a cleaned copy: the user's own where they can hold the changes, or else a new one."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bovw_studio.datasets.choices import NONE, NOTE, ROLES, Choices, Role, note_of
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.files import read_file
from bovw_studio.datasets.tables.finding import SUPERSEDED
from bovw_studio.datasets.tables.label_table import LabelTable
from bovw_studio.repair.cleaning.image_changes import ImageChange, has_own_files
from bovw_studio.repair.cleaning.label_tables import TableWriter, can_rewrite
from bovw_studio.wording import listed


@dataclass(frozen=True)
class CopyTables:
    """One set of label tables that a cleaned copy could be given."""

    contents: dict[str, bytes]
    """By path."""
    warnings: tuple[str, ...] = ()


def tables_in_copy(
    source: Dataset,
    tables: Sequence[LabelTable],
    image_changes: Sequence[ImageChange],
    paths: Mapping[str, str],
    name: str,
) -> Iterator[CopyTables]:
    """The ways to hold the labels, sides and groups, the closest to the original first.

    `paths` says where each file lies in the copy, and `name` is free for a new table.
    """
    is_packed, choices = not has_own_files(source), source.choices
    own = {} if is_packed else {path: read_file(source.root, path) for path in source.tables}
    masks = Choices(skip_masks_and_blanks=choices.skip_masks_and_blanks)
    noted = masks if is_packed else choices
    note = {} if noted == Choices() else {NOTE: note_of(noted)}
    kept = [image.after for image in image_changes if image.after]
    is_same = all(
        image.after
        and paths[image.after.path] == image.before.path
        and (image.after.category, image.after.part) == (image.before.category, image.before.part)
        for image in image_changes
    )
    if is_same or not (tables or source.other_columns):
        yield CopyTables(own | note)
    elif tables and can_rewrite(tables, image_changes):
        with suppress(UnicodeError):
            rewritten = TableWriter(tables, image_changes, paths).rewritten(
                source.root, choices.encoding
            )
            yield CopyTables(own | note | rewritten)

    headings = _headings(choices)
    contents = {f"{SUPERSEDED}/{path}": data for path, data in own.items()}
    contents[name] = _whole_table(source, kept, paths, headings)
    superseded = f" The folder “{SUPERSEDED}” keeps {listed([*own])}." if own else ""
    warnings = () if is_packed else (f"Its labels are in {name}.{superseded}",)
    if choices == Choices():
        yield CopyTables(contents, warnings)
    exact = replace(
        masks,
        table=name,
        file_column=headings["file"],
        label_column=headings["label"],
        split_column=headings["split"] if any(entry.part for entry in kept) else NONE,
        group_column=headings["group"] if any(entry.group for entry in kept) else NONE,
        verbatim=True,
    )
    yield CopyTables(contents | {NOTE: note_of(exact)}, warnings)


def _headings(choices: Choices) -> dict[Role, str]:
    """Any that the user chose stay, so that the same options open the copy."""
    chosen = {
        role: name
        for role, name in choices.columns.items()
        if name != NONE and not name.isdecimal()
    }
    return {role: chosen.get(role, role) for role in ROLES}


def _whole_table(
    source: Dataset, entries: Sequence[Entry], paths: Mapping[str, str], headings: dict[Role, str]
) -> bytes:
    own: dict[str, list[str]] = {
        headings["file"]: [paths[entry.path] for entry in entries],
        headings["label"]: [entry.category for entry in entries],
        headings["split"]: [entry.part or "" for entry in entries],
        headings["group"]: [entry.group or "" for entry in entries],
    }
    columns: dict[str, list[str]] = {
        heading: [*cells] for heading, cells in own.items() if any(cells)
    }
    for at, heading in enumerate(source.other_columns):
        is_taken = heading.casefold() in (*ROLES, *map(str.casefold, own))
        columns[f"former {heading}" if is_taken else heading] = [e.cells[at] for e in entries]
    out = io.StringIO()
    csv.writer(out).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return out.getvalue().encode("utf-8-sig")
