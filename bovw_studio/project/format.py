"""The members of a .bovw file."""

import hashlib
import json
import os
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bovw_studio.arrays import require
from bovw_studio.checks.catalogue import all_checks
from bovw_studio.checks.check import Check
from bovw_studio.checks.intervention import Intervention
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.errors import NewerProjectError
from bovw_studio.features.extractor import Extractor
from bovw_studio.predictors import STORED_PREDICTORS
from bovw_studio.predictors.predictor import Predictor
from bovw_studio.project.added_models import finding_models_in
from bovw_studio.project.contents import Contents
from bovw_studio.project.migrations import STEPS
from bovw_studio.storage.archive import Subclasses, read_members, structure, write_archive
from bovw_studio.storage.real_paths import real_path
from bovw_studio.study.presets import PRESETS
from bovw_studio.version import __version__

FORMAT = 3
MANIFEST = "manifest.json"
SUBCLASSES: Subclasses = {
    Extractor: [preset.extractor for preset in PRESETS.values()],
    Predictor: STORED_PREDICTORS,
    Check: all_checks(),  # Loading the checks defines their interventions.
    Intervention: Intervention.__subclasses__(),
}

_MAX_MANIFEST_BYTES = 2**16
_LARGEST = np.float64(1e30)
_WITH_GAPS = ("scores", "readings")
"""In these fields, NaN stands for what was not computed or could not be measured."""


def write_contents(contents: Contents, file: BinaryIO, path: Path) -> str:
    """Write a project that will lie at `path`, and return its revision."""
    assert contents.source
    manifest = {
        "format": FORMAT,
        "written_by": __version__,
        "dataset": _relative(contents.source.root, real_path(path).parent),
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
        write_archive(archive, contents, Contents)
        return revision_of(archive)


def read_contents(archive: zipfile.ZipFile, path: Path) -> Contents:
    """Migrate, build and check a project. Damage may raise any kind of exception.

    The dataset is looked for relative to the project first, and then where it was.
    """
    with archive.open(MANIFEST) as member:
        manifest = json.loads(member.read(_MAX_MANIFEST_BYTES))
    if manifest["format"] > FORMAT:
        raise NewerProjectError(
            f"{path} comes from a newer version of BoVW Studio (project format "
            f"{manifest['format']}, and this one reads up to {FORMAT}). Upgrade to open it."
        )
    members = read_members(archive)
    for number in range(manifest["format"], FORMAT):
        STEPS[number](members)
    contents = structure(members, Contents, SUBCLASSES)
    require(contents.source, "list of studies")
    check_numbers(contents)
    contents = finding_models_in(contents, real_path(path).parent)
    assert contents.source
    beside = Path(os.path.normpath(real_path(path).parent / manifest["dataset"]))
    has_moved = beside != real_path(contents.source.root) and beside.exists()
    return contents.moved_to(beside) if has_moved else contents


def revision_of(archive: zipfile.ZipFile) -> str:
    """Return a hash that changes with the contents, where a file's size and time might not."""
    members = [(member.CRC, member.file_size) for member in archive.infolist()]
    return hashlib.sha256(repr(members).encode()).hexdigest()


def _relative(root: Path, folder: Path) -> str:
    root = real_path(root)
    same_drive = root.anchor == folder.anchor
    return (Path(os.path.relpath(root, folder)) if same_drive else root).as_posix()


def check_numbers(value: object, name: str = "contents") -> None:
    """Raise ValueError for an infinite or missing number anywhere in a stored value."""
    if isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
        sizes = np.abs(value)
        sound = ~(sizes > _LARGEST) if name in _WITH_GAPS else sizes <= _LARGEST
        require(sound.all(), f"numbers in {name}")
    elif isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            check_numbers(item, name)
    elif is_dataclass(value) and not isinstance(value, Dataset):  # Large, and free of arrays.
        for field in fields(value):
            check_numbers(getattr(value, field.name), field.name)
