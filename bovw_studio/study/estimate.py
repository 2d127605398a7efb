"""A rough guess of how long each stage of a study takes, and of the memory that it needs.

The constants are processor times measured on a 2020s server core. The progress bar corrects for
the machine at hand as the stages go by.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.splits import given_test_images
from bovw_studio.errors import SettingsError
from bovw_studio.features.extractor import Workload
from bovw_studio.features.word_map import PYRAMID_CELLS
from bovw_studio.models.catalogue import Classifier
from bovw_studio.study.settings import Settings
from bovw_studio.study.training import grid_for, pyramid_capacity, stage_of

_NANOSECOND = 1e-9
_DECODE_PER_PIXEL = 3
_OVERHEAD_PER_IMAGE = 100_000
_OVERHEAD_PER_FIT = 1_500_000
_PROGRAM_BYTES = 300 * 2**20
_BYTES_PER_COUNT = 16
"""The count, its histogram, and the copies that a model and the saving make."""
_USABLE = 0.8


def estimate_stages(
    dataset: Dataset, settings: Settings, classifiers: Sequence[Classifier], jobs: int
) -> dict[str, float]:
    """Guess the seconds of each stage, in order, from a cold cache. The dataset must be checked."""
    stages = settings.rules.extractor.estimate(_workload(dataset, settings)[0], settings.features)
    return _in_seconds(stages, jobs) | estimate_training(dataset, settings, classifiers, jobs)


def estimate_training(
    dataset: Dataset, settings: Settings, classifiers: Sequence[Classifier], jobs: int
) -> dict[str, float]:
    """Guess the seconds that each of these classifiers takes, once the features are known."""
    training, stages = _workload(dataset, settings)[1], {}
    sizes = np.array(list(dataset.counts.values()))
    length = settings.rules.extractor.planned_length(settings.features)

    background = dataset.counts.get(settings.background_in(dataset) or "", 0)
    negatives = background * training.sum() / sizes.sum() or training.sum() - training
    most = settings.rules.max_per_side
    binary_rows = (np.minimum(training, most) + np.minimum(negatives, most)).sum()
    for classifier in classifiers:
        grid = grid_for(classifier, settings)
        if classifier.reads == "histogram":
            effort = classifier.cost * binary_rows * length * len(grid) / len(classifier.grid)
            effort += _OVERHEAD_PER_FIT * len(sizes) * 3 * len(grid)
        elif classifier.reads == "pyramid":
            rows = min(training.sum(), pyramid_capacity(PYRAMID_CELLS * length))
            effort = classifier.cost * rows * length * (len(sizes) + rows / 20)
        else:
            effort = classifier.cost * training.sum() * length * len(sizes)
        stages[stage_of(classifier)] = effort
    return _in_seconds(stages, jobs)


def seconds_to_encode(dataset: Dataset, settings: Settings) -> float:
    """Guess the processor time of one pass of the features over all the images."""
    unlearned = replace(_workload(dataset, settings)[0], training_images=0)
    *_, encoding = settings.rules.extractor.estimate(unlearned, settings.features).values()
    return _NANOSECOND * encoding


def _in_seconds(nanoseconds: dict[str, float], jobs: int) -> dict[str, float]:
    return {stage: float(effort) * _NANOSECOND / jobs for stage, effort in nanoseconds.items()}


def check_memory(dataset: Dataset, settings: Settings, jobs: int, limit: int) -> None:
    """Refuse settings that would need more than `limit` bytes, and say what to change."""
    workload, extractor = _workload(dataset, settings)[0], settings.rules.extractor
    length = extractor.planned_length(settings.features)
    vectors: float = _BYTES_PER_COUNT * workload.images * length
    if "pyramid" in extractor.reads:
        wide = PYRAMID_CELLS * length
        rows = min(workload.training_images, pyramid_capacity(wide))
        vectors += 4 * rows * (2 * wide + 3 * rows) + 16 * wide * len(dataset.categories)
    needs = defaultdict(float, extractor.memory(workload, settings.features, jobs))
    remedy = "Use fewer words" if settings.has_words else "Use a smaller square (pixel side)"
    needs[remedy] += vectors
    if (total := _PROGRAM_BYTES + sum(needs.values())) > _USABLE * limit:
        raise SettingsError(
            f"These settings need about {total / 2**30:,.1f} GB for {workload.images:,} images, and "
            f"this machine has {limit / 2**30:,.1f} GB. {max(needs, key=needs.__getitem__)}."
        )


def _workload(dataset: Dataset, settings: Settings) -> tuple[Workload, Doubles]:
    """Also each category's number of training images."""
    shapes = np.fromiter(((entry.rows, entry.columns) for entry in dataset.entries), (float, 2))
    areas = shapes.prod(axis=1)
    working_areas = areas * np.minimum(1, settings.max_side / shapes.max(axis=1)) ** 2
    decoding = _DECODE_PER_PIXEL * areas.sum() + _OVERHEAD_PER_IMAGE * len(areas)
    sizes = np.array(list(dataset.counts.values()))
    given = given_test_images(dataset)
    training = sizes * (settings.train_share if given is None else 1 - given.mean())
    if settings.train_per_class:
        training = np.minimum(sizes, settings.train_per_class)

    workload = Workload(
        images=len(areas),
        training_images=training.sum(),
        working_pixels=working_areas.sum(),
        largest_pixels=working_areas.max(),
        decoding_nanoseconds=decoding,
    )
    return workload, training
