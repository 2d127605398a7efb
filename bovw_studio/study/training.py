"""Tuning and fitting one classifier for a study, and scoring the study's images with it."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from bovw_studio.arrays import Array, Doubles, Floats, Ints, require
from bovw_studio.evaluation.confusion import Confusion
from bovw_studio.features.vectors import Inputs, dimensions
from bovw_studio.models.calibration import Calibration, log_odds_line
from bovw_studio.models.catalogue import Classifier
from bovw_studio.models.model import Model, MultiClass, PerCategory
from bovw_studio.models.problem import Grid, Parameters, Problem
from bovw_studio.models.scorers import KernelExpansion, Neighbours, Scorer
from bovw_studio.models.tuning import Tuned, fits_needed, tune
from bovw_studio.study.design import Design
from bovw_studio.study.settings import Settings
from bovw_studio.work.workers import Work, slices

MAX_PYRAMID_IMAGES = 6_000
MAX_PYRAMID_BYTES = 2**30

_CALIBRATION_IMAGES = 500
_IMAGES_PER_CHUNK = 500


@dataclass(frozen=True)
class Trial:
    """One point of a multi-class model's grid. Only the held-out accuracy decides anything."""

    parameters: Parameters
    held_out_accuracy: float
    test_accuracy: float


@dataclass(frozen=True, eq=False)
class Trained:
    """A model that the study fitted, with the settings that tuning chose and its times."""

    tag: ClassVar[str] = "trained"

    model: Model
    parameters: tuple[Parameters, ...]
    """What tuning chose, for each category."""
    train_seconds: float
    """Processor time, with tuning. So is the time to score the test images."""
    predict_seconds: float
    trials: tuple[Trial, ...] = ()
    final: PerCategory | MultiClass | None = None
    """The same settings fitted to the test images too. No figure ever comes from it."""

    def __post_init__(self) -> None:
        for trial in self.trials:
            require(trial.parameters.keys() == self.parameters[0].keys(), "trials")
            (value,) = trial.parameters.values()
            require(value > 0, "trials")


Training = tuple[Trained, Floats, Calibration]
"""A model, its scores of the study's images, and their way to probabilities."""


def stage_of(classifier: Classifier) -> str:
    """Name the stage in which a classifier trains, for the progress bar and its estimate."""
    return f"Training: {classifier.name}"


def train(
    classifier: Classifier, design: Design, inputs: Inputs, settings: Settings, work: Work
) -> Training:
    """Tune the classifier by cross-validation, fit it, and score the study's images."""
    trainer = _train_multiclass if classifier.is_multiclass else _train_per_category
    return trainer(classifier, design, inputs, settings, work)


def grid_for(classifier: Classifier, settings: Settings) -> Grid:
    """Return the settings to try: the paper's grid if as published, or else any smaller one."""
    return (not settings.rules.as_published and classifier.small_grid) or classifier.grid


def pyramid_capacity(pyramid_dimensions: int) -> int:
    """The most images that the pyramid model trains on, for its vectors and Gram matrix to fit."""
    return min(MAX_PYRAMID_IMAGES, MAX_PYRAMID_BYTES // (4 * pyramid_dimensions))


def fit_final(
    classifier: Classifier, trained: Trained, design: Design, inputs: Inputs, work: Work
) -> Trained:
    """Fit again, to training and test images together, with the settings that tuning chose."""
    design = replace(design, split=design.split.with_test_in_training())
    labels, folds = design.dataset.labels, design.split.folds

    def fit(category: int, rows: Ints, targets: Array) -> Scorer:
        vectors = inputs.read_as(classifier.reads, rows)
        problem = Problem(vectors, targets, folds[rows], design.seed, work, _weights(design, rows))
        (scorer,) = classifier.fit(problem, np.arange(len(rows)), [trained.parameters[category]])
        return _pointing_at(rows, scorer)

    def fit_binary(category: int) -> Scorer | None:
        if category not in design.modelled:
            return None
        rows = design.train_rows(category)
        return fit(category, rows, labels[rows] == category)

    stage, categories = f"Final fit: {classifier.name}", range(len(design.dataset.categories))
    if classifier.is_multiclass:
        work.progress.begin(stage)
        rows = _multiclass_rows(classifier, design, inputs)
        return replace(trained, final=MultiClass(fit(0, rows, labels[rows])))
    scorers = work.map(stage, fit_binary, categories, local=True)
    return replace(trained, final=PerCategory(tuple(scorers)))


def _weights(design: Design, rows: Ints) -> Floats | None:
    return None if design.strata is None else design.weights[rows]


def _multiclass_rows(classifier: Classifier, design: Design, inputs: Inputs) -> Ints:
    rows = design.evenly_shuffled
    if classifier.reads == "pyramid":
        capacity = pyramid_capacity(dimensions("pyramid", inputs.features))
        rows = rows[: max(len(design.dataset.categories), capacity)]
    return np.sort(rows)


def _train_per_category(
    classifier: Classifier, design: Design, inputs: Inputs, settings: Settings, work: Work
) -> Training:
    labels, examples = design.dataset.labels, inputs.examples
    shape = len(labels), len(design.dataset.categories)
    rows_of = {category: design.train_rows(category) for category in design.modelled}
    problems = (
        Problem(examples[rows], labels[rows] == at, design.split.folds[rows], settings.seed, work)
        for at, rows in rows_of.items()
    )
    fit = partial(_timed_tuning, classifier, grid_for(classifier, settings))
    work.progress.begin(stage_of(classifier), 5 * len(rows_of))
    tuned, train_seconds = {}, 0.0
    for at, (result, seconds) in zip(rows_of, work.spread(fit, problems, local=False), strict=True):
        tuned[at] = replace(result, scorer=_pointing_at(rows_of[at], result.scorer))
        train_seconds += seconds
        work.progress.advance(4)
    model = PerCategory(tuple(tuned[at].scorer if at in tuned else None for at in range(shape[1])))

    # Every model scores these, for the calibration: a training image that it did not see will do.
    sample = np.sort(design.evenly_shuffled[:_CALIBRATION_IMAGES])
    scores, sample_scores = np.full(shape, np.nan, np.float32), np.zeros((len(sample), shape[1]))
    slopes, offsets = np.zeros((2, shape[1]))

    def score_category(category: int) -> float:
        rows, held_out = rows_of[category], tuned[category].held_out_scores
        began, test_rows = time.thread_time(), np.flatnonzero(design.split.test)
        for chunk in slices(len(test_rows), _IMAGES_PER_CHUNK):
            work.progress.check()
            vectors = examples[test_rows[chunk]]
            scores[test_rows[chunk], category] = model.score(vectors, examples, category)
        seconds = time.thread_time() - began
        scores[rows, category] = held_out
        unseen = np.isnan(scores[sample, category])
        sample_scores[:, category] = scores[sample, category]
        sample_scores[unseen, category] = model.score(examples[sample[unseen]], examples, category)
        slopes[category], offsets[category] = log_odds_line(held_out, labels[rows] == category)
        return seconds

    predict_seconds = 0.0
    for seconds in work.spread(score_category, design.modelled):
        predict_seconds += seconds
        work.progress.advance()
    parameters = tuple(tuned[at].parameters if at in tuned else {} for at in range(shape[1]))
    calibration = Calibration(slopes, offsets).sharpened_to(sample_scores, labels[sample])
    return Trained(model, parameters, train_seconds, predict_seconds), scores, calibration


def _timed_tuning(classifier: Classifier, grid: Grid, problem: Problem) -> tuple[Tuned, float]:
    began = time.thread_time()
    return tune(classifier.fit, problem, grid), time.thread_time() - began


def _pointing_at(rows: Ints, scorer: Scorer) -> Scorer:
    """Make a scorer refer to the study's rows, in place of its problem's."""
    if isinstance(scorer, KernelExpansion | Neighbours):
        return replace(scorer, rows=rows[scorer.rows])
    return scorer


def _train_multiclass(
    classifier: Classifier, design: Design, inputs: Inputs, settings: Settings, work: Work
) -> Training:
    labels, categories = design.dataset.labels, len(design.dataset.categories)
    rows = _multiclass_rows(classifier, design, inputs)
    grid = grid_for(classifier, settings)
    work.progress.begin(stage_of(classifier))

    began = time.process_time()
    vectors = inputs.read_as(classifier.reads, rows)
    folds, weights = design.split.folds[rows], _weights(design, rows)
    problem = Problem(vectors, labels[rows], folds, settings.seed, work, weights)
    work.progress.begin(stage_of(classifier), fits_needed(problem, grid) + 1)
    # Smoothing is a setting, so that the published behaviour stays the default.
    fixed = {"smoothing": settings.smoothing} if "smoothing" in grid[0] else None
    tuned = tune(classifier.fit, problem, grid, fixed)
    train_seconds = time.process_time() - began
    del problem, vectors

    def score(scorer: Scorer, wanted: Ints) -> Doubles:
        def score_chunk(chunk: slice) -> Doubles:
            return scorer.score(inputs.read_as(classifier.reads, wanted[chunk]), inputs.examples)

        parts = work.spread(score_chunk, slices(len(wanted), _IMAGES_PER_CHUNK))
        return np.concatenate([np.empty((0, categories)), *parts])

    scores = np.empty((len(labels), categories), np.float32)
    test_rows = np.flatnonzero(design.split.test)
    began = time.process_time()
    scores[test_rows] = score(tuned.scorer, test_rows)
    predict_seconds = time.process_time() - began
    unseen = np.setdiff1d(np.flatnonzero(~design.split.test), rows)
    scores[rows], scores[unseen] = tuned.held_out_scores, score(tuned.scorer, unseen)

    trials = []
    if classifier.reads == "pixels" and tuned.cv_scores is not None:
        for point, cv_score, scorer in zip(grid, tuned.cv_scores, tuned.candidates, strict=True):
            predicted = score(scorer, test_rows).argmax(axis=1)
            accuracy = Confusion.of(labels[test_rows], predicted, categories).accuracy
            trials.append(Trial(point, float(cv_score), accuracy))
    model, parameters = MultiClass(tuned.scorer), (tuned.parameters,) * categories
    trained = Trained(model, parameters, train_seconds, predict_seconds, tuple(trials))
    calibration = Calibration.plain(categories).sharpened_to(tuned.held_out_scores, labels[rows])
    return trained, scores, calibration
