"""How well a trained classifier does on a study's test images."""

from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Bytes, Doubles, Floats
from bovw_studio.datasets.splits import FOLDS
from bovw_studio.evaluation import intervals
from bovw_studio.evaluation.confusion import Confusion
from bovw_studio.evaluation.precision import average_precision, resampled_average_precision
from bovw_studio.models.calibration import Calibration
from bovw_studio.study.design import Design
from bovw_studio.work.workers import Work


@dataclass(frozen=True, eq=False)
class Measures:
    """One model's average precision and confusion on the test images, with intervals."""

    ap: dict[str, float]
    """For each category that has test images. The intervals are 95% ones."""
    ap_intervals: dict[str, intervals.Interval]
    map: float
    map_interval: intervals.Interval
    resampled_map: Doubles
    """In each bootstrap sample. All of a study's classifiers share the samples."""
    held_out_map: float | None
    """From cross-validation among the training images, so that it may choose a default model.
    None for a model from outside, which may have been trained on them."""
    confusion: Confusion | None
    """None for a binary model that release 1.0.0 trained."""


def study_draws(design: Design) -> Bytes:
    """The bootstrap draws of the test images, in the order of their rows."""
    test = design.split.test
    return intervals.bootstrap_draws(
        design.dataset.labels[test], design.split.groups[test], design.seed
    )


def measure(
    scores: Floats, calibration: Calibration, design: Design, draws: Bytes, work: Work
) -> Measures:
    """Measure scores shaped (images, categories), under the bootstrap draws of `study_draws`."""
    labels, groups, test = design.dataset.labels, design.split.groups, design.split.test
    row_in_draws = np.cumsum(test) - 1

    def measure_category(category: int) -> tuple[float, Doubles, int]:
        rows = design.test_rows(category)
        own, positive = scores[rows, category], labels[rows] == category
        ap = average_precision(own, positive)
        resampled = resampled_average_precision(own, positive, draws, row_in_draws[rows])
        return ap, np.nan_to_num(resampled, nan=ap), len(np.unique(groups[rows[positive]]))

    names = [design.dataset.categories[category] for category in design.tested]
    measured = dict(zip(names, work.spread(measure_category, design.tested), strict=True))
    aps, resampled, independent = zip(*measured.values(), strict=True)
    mean = float(np.mean(aps))
    resampled_mean = intervals.mean_of_small_samples(
        np.array(aps), np.array(resampled), np.array(independent), design.seed
    )
    # A mean over categories is as uncertain as its small ones make it.
    effective_count = round(len(aps) ** 2 / sum(1 / count for count in independent))
    confusion = Confusion.of(labels[test], calibration.labels(scores[test]), scores.shape[1])
    return Measures(
        ap=dict(zip(names, aps, strict=True)),
        ap_intervals={name: intervals.score_interval(*found) for name, found in measured.items()},
        map=mean,
        map_interval=intervals.score_interval(mean, resampled_mean, effective_count),
        resampled_map=resampled_mean,
        held_out_map=_held_out_map(scores, design),
        confusion=confusion,
    )


def _held_out_map(scores: Floats, design: Design) -> float:
    """On the binary models' training images, whatever the model, so that all can be compared."""
    aps = []
    for category in design.modelled:
        training = design.train_rows(category)
        for fold in range(FOLDS):
            rows = training[design.split.folds[training] == fold]
            positive = design.dataset.labels[rows] == category
            if positive.any():
                aps.append(average_precision(scores[rows, category], positive))
    return float(np.mean(aps))
