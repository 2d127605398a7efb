"""A scrap of work for every kernel, which leaves it compiled in numba's cache on disk."""

import numpy as np

from bovw_studio.evaluation.precision import resampled_average_precision
from bovw_studio.features.clustering import learn_codebook
from bovw_studio.features.sift import LENGTH, dense_sift
from bovw_studio.models.catalogue import catalogue
from bovw_studio.models.problem import Problem
from bovw_studio.work.workers import Work


def precompile() -> None:
    """Compile every kernel, in the order in which the demo needs them."""
    work = Work(jobs=1)
    noise = np.random.default_rng(0).integers(256, size=(12, 12, 1), dtype=np.uint8)
    descriptors = dense_sift(noise, 6, 1).reshape(-1, LENGTH)
    learn_codebook(descriptors, 2, root=False, seed=0, work=work, stage="")
    rows = np.arange(len(descriptors))
    problem = Problem(descriptors.astype(np.float32), rows < 2, rows, 0, work)
    resampled_average_precision(problem.vectors[:, 0], problem.labels, descriptors, rows)
    for classifier in catalogue(["histogram", "pyramid"]).values():
        if not classifier.is_multiclass:
            for scorer in classifier.fit(problem, rows, classifier.grid[:1]):
                scorer.score(problem.vectors, problem.vectors)
    learn_codebook(descriptors, 2, root=True, seed=0, work=work, stage="")
