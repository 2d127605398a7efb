"""A rough guess of how long each stage of a study takes.

The constants are processor times measured on a 2020s server core. The progress bar corrects for
the machine at hand as the stages go by.
"""

import numpy as np

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.splits import given_test_images
from bovw_studio.features.clustering import FULL_PASSES, PROJECTED_DIMENSIONS, SUBSET, SUBSET_PASSES
from bovw_studio.features.extraction import EXTRACTING
from bovw_studio.features.pixels import READING
from bovw_studio.features.vocabulary import CLUSTERING, MAX_SAMPLED_IMAGES, SAMPLING
from bovw_studio.features.word_map import PYRAMID_CELLS
from bovw_studio.study.settings import Settings
from bovw_studio.study.training import grid_for, pyramid_capacity, stage_of

_NANOSECOND = 1e-9
_DECODE_PER_PIXEL = 3
_SIFT_PER_PIXEL = 11
_SEARCH_PER_PRODUCT = 0.03
_OVERHEAD_PER_IMAGE = 100_000
_OVERHEAD_PER_FIT = 1_500_000


def estimate_stages(dataset: Dataset, settings: Settings, jobs: int) -> dict[str, float]:
    """Seconds for each stage, in order, from a cold cache. The dataset must be checked."""
    shapes = np.fromiter(((entry.rows, entry.columns) for entry in dataset.entries), (float, 2))
    areas = shapes.prod(axis=1)
    working_areas = areas * np.minimum(1, settings.max_side / shapes.max(axis=1)) ** 2
    decoding = _DECODE_PER_PIXEL * areas.sum() + _OVERHEAD_PER_IMAGE * len(areas)
    sizes = np.array(list(dataset.counts.values()))
    given = given_test_images(dataset)
    training = sizes * (settings.train_share if given is None else 1 - given.mean())
    if settings.train_per_class:
        training = np.minimum(sizes, settings.train_per_class)

    if settings.uses_pixels:
        stages, length = {READING: decoding}, settings.pixel_side**2
    else:
        patches, length = settings.patches, settings.words
        layers = len(settings.sizes)
        channels = 3 if settings.colour == "rgb" else 1
        describing = decoding + _SIFT_PER_PIXEL * channels * layers * working_areas.sum()
        reduced = PROJECTED_DIMENSIONS if patches.root else patches.shape_length
        search = _SEARCH_PER_PRODUCT * reduced * (length + patches.shape_length * patches.root)
        points = layers * working_areas.sum() / settings.step**2
        samples = min(settings.rules.samples, points / 2)
        stages = {
            SAMPLING: describing * min(training.sum(), MAX_SAMPLED_IMAGES) / len(areas),
            CLUSTERING: search * (SUBSET_PASSES * min(SUBSET, samples) + FULL_PASSES * samples),
            EXTRACTING: describing + search * points,
        }

    background = dataset.counts.get(settings.background_in(dataset) or "", 0)
    negatives = background * training.sum() / sizes.sum() or training.sum() - training
    most = settings.rules.max_per_side
    binary_rows = (np.minimum(training, most) + np.minimum(negatives, most)).sum()
    for classifier in settings.chosen:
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
    return {stage: float(effort) * _NANOSECOND / jobs for stage, effort in stages.items()}
