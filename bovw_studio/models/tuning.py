"""Grid search by cross-validation, inside the training images."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bovw_studio.arrays import Array, Doubles, Floats, Ints
from bovw_studio.evaluation.precision import average_precision
from bovw_studio.models.problem import Fitter, Grid, Parameters, Problem
from bovw_studio.models.scorers import Scorer

ENOUGH_HELD_OUT = 10_000
"""Once this many images have judged the grid, further folds would not change the choice."""

_BOUNDARY_WEIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Tuned:
    """The result of a grid search: the final scorer, and the scores of held-out rows."""

    scorer: Scorer
    """Fitted to every row."""
    parameters: Parameters
    held_out_scores: Doubles
    """Each row's score from a model that did not see it, wherever its fold could be held out."""
    cv_scores: Doubles | None
    """How each point of the grid did, or None where no fold could be held out."""
    candidates: list[Scorer]
    """The first fold's scorer for each point of the grid. Kept for multi-class problems only."""


def tune(fit: Fitter, problem: Problem, grid: Grid, fixed: Parameters | None = None) -> Tuned:
    """Fit at the best point of the grid, or at `fixed`, with the grid tried only to be shown."""
    folds = list(_usable_folds(problem))
    tried: list[list[Doubles]] = []
    cv_scores, candidates = [], list[Scorer]()
    for rows, held in folds[: _folds_to_try([len(held) for _, held in folds])]:
        scorers = _fit(fit, problem, rows, grid)
        vectors, labels = problem.vectors[held], problem.labels[held]
        tried.append([scorer.score(vectors, problem.vectors) for scorer in scorers])
        weights = problem.weights_of(held)
        cv_scores.append([_cv_score(scores, labels, weights) for scores in tried[-1]])
        candidates = candidates or ([] if problem.is_binary else scorers)
    mean_cv_scores = np.mean(cv_scores, axis=0) if cv_scores else None
    best = len(grid) // 2 if mean_cv_scores is None else int(np.argmax(mean_cv_scores.round(9)))
    chosen = fixed or grid[best]

    (final,) = _fit(fit, problem, np.arange(len(problem.labels)), [chosen])
    scores = np.empty(problem.labels.shape + (() if problem.is_binary else (problem.classes,)))
    never_held = np.ones(len(scores), bool)
    for at, (rows, held) in enumerate(folds):
        never_held[held] = False
        if at < len(tried) and chosen in grid:
            scores[held] = tried[at][grid.index(chosen)]
        else:
            (scorer,) = _fit(fit, problem, rows, [chosen])
            scores[held] = scorer.score(problem.vectors[held], problem.vectors)
    if never_held.any():
        scores[never_held] = final.score(problem.vectors[never_held], problem.vectors)
    return Tuned(final, chosen, scores, mean_cv_scores, candidates)


def out_of_fold_labels(
    fit: Fitter, problem: Problem, parameters: Parameters, shown: Floats, of: Ints
) -> Ints:
    """Name each `shown` vector by a multi-class model that never saw the row that it is `of`, or -1."""
    labels = np.full(len(shown), -1)
    for rows, held in _usable_folds(problem):
        (scorer,) = _fit(fit, problem, rows, [parameters])
        asked = np.isin(of, held)
        labels[asked] = scorer.score(shown[asked], problem.vectors).argmax(axis=1)
    return labels


def fits_needed(problem: Problem, grid: Grid) -> int:
    """Estimate how many steps of progress `tune` reports for a multi-class problem."""
    sizes = [len(held) for _, held in _usable_folds(problem)]
    tried = _folds_to_try(sizes)
    return tried * len(grid) + len(sizes) - tried + 1


def _fit(fit: Fitter, problem: Problem, rows: Ints, grid: Grid) -> list[Scorer]:
    scorers, progress = [], problem.work.progress
    for scorer in fit(problem, rows, grid):
        scorers.append(scorer)
        # Binary problems are many, and each counts as one step for whoever runs them.
        if problem.is_binary:
            progress.check()
        else:
            progress.advance()
    return scorers


def _folds_to_try(sizes: list[int]) -> int:
    return min(len(sizes), int(np.searchsorted(np.cumsum(sizes), ENOUGH_HELD_OUT)) + 1)


def _usable_folds(problem: Problem) -> Iterator[tuple[Ints, Ints]]:
    """The rows that train and those held out, where each side has more than one class."""
    for fold in np.unique(problem.folds):
        sides = np.flatnonzero(problem.folds != fold), np.flatnonzero(problem.folds == fold)
        if all(len(np.unique(problem.labels[side])) > 1 for side in sides):
            yield sides


def _cv_score(scores: Doubles, labels: Array, weights: Floats) -> float:
    """Mean accuracy per class for a multi-class model, and AP for a binary one.

    AP ignores the decision boundary, so a model that ranks well but says no to everything could
    win by a hair. A little balanced accuracy settles such near ties.
    """
    if scores.ndim == 2:
        sizes = np.bincount(labels, weights)
        hits = np.bincount(labels, weights * (scores.argmax(axis=1) == labels))
        return float(np.mean(hits[sizes > 0] / sizes[sizes > 0]))
    rejected, false_alarms, missed, found = np.bincount(2 * labels + (scores > 0), None, 4).tolist()
    balanced = (found / (found + missed) + rejected / (rejected + false_alarms)) / 2
    return average_precision(scores, labels) + _BOUNDARY_WEIGHT * balanced
