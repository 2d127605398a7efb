"""The passes over every image that the pages need. Tasks make them, so the window never has to."""

import gc
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from bovw_studio.arrays import Ints, in_turns
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.describing import reading_of
from bovw_studio.datasets.splits import given_test_images
from bovw_studio.project.contents import Contents
from bovw_studio.study.presets import suggested_preset


@dataclass(frozen=True, eq=False)
class DatasetOverview:
    """Holds the facts about a dataset that take a pass over all its images to find."""

    preset: str
    brings_split: bool
    reading: dict[str, str]
    order: Ints
    """One image of each category in turn, so that a first screen shows the whole dataset."""


_SLOW_TO_SCAN = 20_000
_OVERVIEWS: WeakKeyDictionary[Dataset, DatasetOverview] = WeakKeyDictionary()


def overview(dataset: Dataset) -> DatasetOverview:
    """Return a dataset's overview, which takes no time once the dataset has been prepared."""
    if dataset not in _OVERVIEWS:
        brings_split = given_test_images(dataset) is not None
        preset, reading = suggested_preset(dataset), reading_of(dataset)
        order = in_turns(dataset.labels)
        _OVERVIEWS[dataset] = DatasetOverview(preset, brings_split, reading, order)
    return _OVERVIEWS[dataset]


def prepare_dataset(dataset: Dataset) -> None:
    """Compute a dataset's cached properties, which the GUI thread will then find ready."""
    overview(dataset)
    _ = dataset.positions, dataset.images_key, dataset.paths_by_digest, dataset.sketches  # Cached.
    _spare_collector(len(dataset.entries))


def _spare_collector(new_objects: int) -> None:
    """Entries and suspects hold no cycles, and scanning many would stall every full collection."""
    if new_objects > _SLOW_TO_SCAN:
        gc.freeze()


def prepare_contents(contents: Contents) -> None:
    """Compute the cached properties of a project's studies and datasets."""
    for record in contents.records:
        study = record.study
        prepare_dataset(study.source)
        prepare_dataset(study.dataset)
        _ = study.key, study.encoded.words_key, study.headline_scores, study.attributes
        _spare_collector(len(record.audit.suspects) if record.audit else 0)
    if contents.dataset:
        prepare_dataset(contents.dataset)
