"""The public Python API. Results are plain data, with the keys of the command line's JSON."""

from pathlib import Path
from typing import Any, Unpack

from bovw_studio.api.keywords import AnyPath, Resources, using
from bovw_studio.api.project import Project
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.project.file import open_project
from bovw_studio.project.summary import Json, dataset_summary
from bovw_studio.storage.files import check_outside

__all__ = ["Project", "load", "run", "scan"]


def scan(
    dataset: AnyPath, *, groups_from_subfolders: bool = False, **resources: Unpack[Resources]
) -> Json:
    """Read every image of a dataset, and count what can and cannot be used."""
    with using(resources, Path(dataset)) as work:
        groups = groups_from_subfolders
        listing = list_dataset(Path(dataset), work.progress, groups_from_subfolders=groups)
        check_outside(work.cache.folder, listing.root)
        return dataset_summary(check_dataset(listing, work))


def run(dataset: AnyPath, *, preset: str = "standard", **options: Any) -> Project:
    """Run a study, as the first of a new project. The options are those of `Project.run`."""
    return Project().run(dataset, preset=preset, **options)


def load(path: AnyPath) -> Project:
    """Open a .bovw file."""
    project = Project()
    project._contents = open_project(Path(path))
    return project
