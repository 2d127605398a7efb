"""What copies would add to the score, if the split did not keep them together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.checks.copies import Copies
from bovw_studio.datasets.splits import Split
from bovw_studio.reliance.leaks import NEGLIGIBLE_SHARE, Leak
from bovw_studio.study.pipeline import inputs_of, train_and_measure
from bovw_studio.study.study import Study
from bovw_studio.work.workers import Work


def measure_random_split(study: Study, sets: Sequence[Copies], work: Work) -> Leak | None:
    """Train the study's first model again, with the images of these sets dealt out to the sides one by one.

    All other images stay where they are. None where the split is not one that kept the sets
    together, or where they are too few to matter.
    """
    design, labels = study.design, study.dataset.labels
    rows = np.unique([row for each in sets for row in each.rows]).astype(np.int64)
    is_ours = not (design.is_given or study.settings.rules.as_published)
    if not is_ours or len(rows) <= 2 * NEGLIGIBLE_SHARE * len(labels):
        return None
    folds, random = design.split.folds.copy(), np.random.default_rng(study.settings.seed)
    for label in np.unique(labels[rows]):
        own = rows[labels[rows] == label]
        folds[own] = random.permutation(folds[own])
    split = Split(folds, design.split.groups)
    crossing = {row for each in sets if split.train[[*each.rows]].any() for row in each.rows}

    model, inputs = study.settings.first_model, inputs_of(design, study.features, work)
    settings = replace(study.settings, final_fit=False)
    with work.progress.titled("A random split"):
        leaky = train_and_measure(replace(design, split=split), inputs, settings, work, [model])
    pair = leaky[model.id].measures, study.results[model.id].measures
    accuracies = (each.confusion.accuracy if each.confusion else None for each in pair)
    return Leak(int(split.test[[*crossing]].sum()), pair[0].map, pair[1].map, *accuracies)
