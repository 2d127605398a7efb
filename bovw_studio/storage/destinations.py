"""Refusing a place to write, before the work and not after it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bovw_studio.errors import OutputError
from bovw_studio.storage.files import check_replaceable, try_writing_in, writing_to
from bovw_studio.storage.real_paths import real_path


def check_outside(path: Path, dataset_root: Path) -> None:
    """Refuse a path inside the dataset, which is never written to."""
    if real_path(path).is_relative_to(real_path(dataset_root)):
        raise OutputError(
            f"{path} lies inside the dataset, which is never written to. "
            f"Choose a place outside {dataset_root}."
        )


def check_not_input(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that is one of the inputs, under whatever name or link."""
    try:
        status = path.stat()
    except OSError:
        return
    for source in inputs:
        with suppress(OSError):
            if os.path.samestat(status, source.stat()):
                raise OutputError(
                    f"Writing {path} would destroy {source}, which this work reads. "
                    "Choose another name."
                )


def check_writable(path: Path) -> None:
    """Make the file's folder, and try it."""
    with writing_to(path):
        check_replaceable(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try_writing_in(path.parent)
