"""Laying a program's images out as a folder with a label table, which the rest of the app can read."""

import csv
import filecmp
import io
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import PIL.Image

from bovw_studio.datasets.checking import added_path
from bovw_studio.datasets.choices import NONE, NOTE, ROLES, Choices, note_of
from bovw_studio.datasets.in_memory.columns import ImageColumns, cell_of
from bovw_studio.datasets.names import part_named
from bovw_studio.datasets.walking import is_junk
from bovw_studio.errors import SettingsError
from bovw_studio.storage.folders import new_folder
from bovw_studio.work.progress import Progress

_TABLE = "labels.csv"
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


@dataclass(frozen=True, eq=False)
class Staged:
    """A temporary dataset. A file of the user's is linked to, and any other image is written out."""

    folder: TemporaryDirectory[str]
    paths: list[str]
    """Of each image within it, in the order in which they were given."""
    files: list[str | None]
    """Each image's own path, as it was given."""

    @property
    def root(self) -> Path:
        return Path(self.folder.name, "images")

    def kept_beside(self, project: Path) -> Path:
        """Copy it to a folder beside a project file, unless an earlier save has, and return that."""
        names = (f"{project.stem}-images" + (f"-{at}" if at > 1 else "") for at in count(1))
        places = (project.absolute().with_name(name) for name in names)
        place = next(each for each in places if not each.exists() or self._is_copied_to(each))
        if not place.exists():
            with new_folder(place) as draft:
                shutil.copytree(self.root, draft, symlinks=True, dirs_exist_ok=True)
        return place

    def _is_copied_to(self, place: Path) -> bool:
        return not any(filecmp.cmpfiles(self.root, place, [_TABLE, *self.paths], shallow=False)[1:])


def stage(columns: ImageColumns, progress: Progress) -> Staged:
    """Write the images and their table. Raises SettingsError, naming it, for an image of no known kind."""
    sides = [*map(cell_of, columns.roles.get("split", ()))]
    if unknown := sorted(side for side in set(sides) if not part_named(side)):
        raise SettingsError(
            f"The argument “split” has “{unknown[0]}”. Give train, validation or test."
        )
    staged = Staged(TemporaryDirectory(prefix="bovw-"), [], [])
    staged.root.mkdir()
    progress.begin("Taking in the images", columns.count)
    for number, image in enumerate(columns.images):
        is_file = isinstance(image, str | os.PathLike)
        staged.files.append(os.fspath(image) if is_file else None)
        staged.paths.append("" if is_file else _write(image, staged.root, number))
        progress.advance()
    for number, path in _link(staged.files, staged.root):
        staged.paths[number] = path

    cells = {
        "label": columns.labels,
        "split": sides,
        "group": [*map(cell_of, columns.roles.get("group", ()))],
    }
    table = {"file": staged.paths} | {role: own for role, own in cells.items() if any(own)}
    if "label" not in table:
        table["label"] = ["images"] * columns.count
    for name, values in columns.others.items():
        table[f"{name} (yours)" if name.casefold() in ROLES else name] = [*map(cell_of, values)]
    with (staged.root / _TABLE).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(table), *zip(*table.values(), strict=True)])
    chosen: dict[str, Any] = {f"{role}_column": role if role in table else NONE for role in ROLES}
    (staged.root / NOTE).write_bytes(note_of(Choices(table=_TABLE, verbatim=True, **chosen)))
    return staged


def _link(files: list[str | None], root: Path) -> Iterator[tuple[int, str]]:
    """The folders below the one that holds all files are kept, since they may mark hidden groups."""
    places = {
        at: Path(added_path(Path(file).expanduser()))
        for at, file in enumerate(files)
        if file is not None
    }
    if missing := [at for at, file in places.items() if not file.is_file()]:
        raise SettingsError(
            f"In the argument “dataset”, {len(missing):,} of the paths name no file, such as "
            f"“{files[missing[0]]}” at position {missing[0]}."
        )
    levels = zip(*(file.parts[:-1] for file in places.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    for at, file in places.items():
        # A hidden folder would be passed over, and a drive's name is none that a folder can have.
        names = [f"_{n}" if is_junk(n) else n.strip(":\\") for n in file.parts[shared:]]
        link = root.joinpath(*names)
        link = link.with_stem(f"{link.stem} ({at})") if os.path.lexists(link) else link
        link.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copyfile if os.name == "nt" else os.symlink)(
            file, link
        )  # Links need a privilege there.
        yield at, link.relative_to(root).as_posix()


def _write(image: Any, root: Path, number: int) -> str:
    try:
        if isinstance(image, bytes):
            kind = str(PIL.Image.open(io.BytesIO(image)).format)
            name = f"{number:06}.{'jpeg' if kind == 'MPO' else kind.lower()}"
            (root / name).write_bytes(image)
            return name
        picture = image if isinstance(image, PIL.Image.Image) else _picture_of(image)
        picture = picture if picture.mode in _PNG_MODES else picture.convert("RGB")
    except (ValueError, TypeError, PIL.UnidentifiedImageError) as error:
        raise SettingsError(
            f"In the argument “dataset”, image {number} cannot be used: {error}."
        ) from error
    picture.save(root / (name := f"{number:06}.png"), compress_level=1)
    return name


def _picture_of(image: Any) -> PIL.Image.Image:
    values = np.asarray(image.detach().cpu() if hasattr(image, "detach") else image)
    if values.ndim == 3 and values.shape[2] not in (1, 3, 4) and values.shape[0] in (1, 3, 4):
        values = values.transpose(1, 2, 0)
    values = values[..., 0] if values.shape[2:] == (1,) else values
    if values.shape[2:] not in ((), (3,), (4,)) or values.ndim < 2 or not values.size:
        raise ValueError(
            f"it is shaped {values.shape}, and not as rows and columns with 1, 3 or 4 channels"
        )
    if values.dtype == np.uint16 and values.ndim == 2:
        return PIL.Image.fromarray(values)
    low, high = float(values.min()), float(values.max())
    is_unit = values.dtype.kind in "fb" and high <= 1
    if not 0 <= low <= high <= 255 or not (is_unit or (values % 1 == 0).all()):
        raise ValueError(
            f"its values run from {low:.3g} to {high:.3g}. Give the images before they are normalised, "
            "as whole numbers up to 255 or as floats from 0 to 1"
        )
    return PIL.Image.fromarray(np.rint(values * (255.0 if is_unit else 1)).astype(np.uint8))
