"""The paper's study as a textbook would write it: OpenCV, KMeans and GridSearchCV, on all cores.

In full it takes most of an hour, so each stage runs on a stated share and is scaled up.
"""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from bovw_studio.models.catalogue import catalogue
from bovw_studio.study.study import Study

IMAGE_STRIDE = 12
CLUSTERED = 100_000
CATEGORIES = 4

ESTIMATORS = {
    "naive_bayes": (MultinomialNB(fit_prior=False), {"α": "alpha"}),
    "knn": (KNeighborsClassifier(weights="distance"), {"k": "n_neighbors"}),
    "logistic": (LogisticRegression(max_iter=1_000), {"C": "C"}),
    "linear_svm": (LinearSVC(dual=False), {"C": "C"}),
    "rbf_svm": (SVC(), {"C": "C", "γ": "gamma"}),
    "random_forest": (RandomForestClassifier(), {"trees": "n_estimators"}),
    "adaboost": (
        AdaBoostClassifier(DecisionTreeClassifier()),
        {"trees": "n_estimators", "depth": "estimator__max_depth"},
    ),
    "chi2_svm": (SVC(kernel="precomputed"), {"C": "C"}),
}


def opencv_sift(image: np.ndarray, step: int, size: float) -> np.ndarray:
    rows, columns, _ = image.shape
    grid = [
        cv2.KeyPoint(x, y, size, 0) for y in range(0, rows, step) for x in range(0, columns, step)
    ]
    return np.hstack([cv2.SIFT_create().compute(plane, grid)[1] for plane in cv2.split(image)])


def textbook_seconds(study: Study) -> dict[str, float]:
    """Each stage's time at full size. Training uses the study's histograms and split."""
    seconds = dict.fromkeys(["Features", "Vocabulary", *ESTIMATORS], 0.0)

    @contextmanager
    def timed(stage: str, scale: float) -> Iterator[None]:
        began = time.perf_counter()
        yield
        seconds[stage] += scale * (time.perf_counter() - began)

    # Images above the working size are left out, since the product would scale them down.
    small = [e for e in study.dataset.entries if max(e.rows, e.columns) <= study.settings.max_side]
    paths = [study.dataset.root / entry.path for entry in small[::IMAGE_STRIDE]]
    image_scale = len(study.dataset.entries) / len(paths)
    pool = Parallel(n_jobs=-1)
    pool(map(delayed(_describe), paths[:8]))  # Starting the processes must not be scaled up.
    with timed("Features", image_scale):
        descriptors = pool(map(delayed(_describe), paths))
    everything = np.concatenate(descriptors)
    sample = (
        np.random.default_rng(0).choice(everything, CLUSTERED, replace=False).astype(np.float32)
    )
    with timed("Vocabulary", study.settings.rules.samples / CLUSTERED):
        centres = (
            KMeans(study.settings.words, n_init=1, random_state=0).fit(sample).cluster_centers_
        )
    with timed("Features", image_scale):
        for own in descriptors:
            np.bincount(pairwise_distances_argmin(own.astype(np.float32), centres))

    # The middle of each quarter of the categories, by size.
    by_size = sorted(study.design.tested, key=lambda category: study.design.train_counts[category])
    chosen = [part[len(part) // 2] for part in np.array_split(by_size, CATEGORIES)]
    _search(study, "naive_bayes", chosen[0])
    for name in ESTIMATORS:
        for category in chosen:
            with timed(name, len(by_size) / CATEGORIES):
                _search(study, name, category)
    return seconds


def _describe(path: Path) -> np.ndarray:
    return opencv_sift(cv2.imread(str(path)), 6, 1).astype(np.uint8)


def _search(study: Study, name: str, category: int) -> None:
    estimator, names = ESTIMATORS[name]
    whole = ("k", "trees", "depth")
    grid = [
        {names[key]: [int(value) if key in whole else value] for key, value in point.items()}
        for point in catalogue(["histogram", "pyramid"])[name].grid
    ]
    rows = study.design.train_rows(category)
    train, test = study.examples[rows], study.examples[study.design.test_rows(category)]
    if name == "chi2_svm":
        among, across = -additive_chi2_kernel(train), -additive_chi2_kernel(test, train)
        train, test = np.exp(-among / among.mean()), np.exp(-across / among.mean())
    search = GridSearchCV(estimator, grid, scoring="average_precision", cv=3, n_jobs=-1)
    with warnings.catch_warnings(action="ignore"):
        search.fit(train, study.dataset.labels[rows] == category).predict(test)
