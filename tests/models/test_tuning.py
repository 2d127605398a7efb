from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from bovw_studio.models import binary, multiclass, tuning
from bovw_studio.models.tuning import tune

GRID = [{"k": 1}, {"k": 25}, {"k": 3}]


def test_tuning_agrees_with_scikit_learns_grid_search(problem_of):
    problem, _, _ = problem_of()
    tuned = tune(binary.nearest_neighbours, problem, GRID)
    x, y, folds = problem.vectors.astype(float), problem.labels, PredefinedSplit(problem.folds)
    model, grid = KNeighborsClassifier(weights="distance"), {"n_neighbors": [1, 25, 3]}
    search = GridSearchCV(model, grid, scoring="average_precision", cv=folds).fit(x, y)
    assert tuned.parameters == GRID[search.best_index_]
    held_out = cross_val_predict(search.best_estimator_, x, y, cv=folds, method="predict_proba")
    assert_allclose(tuned.held_out_scores + 0.5, held_out[:, 1], atol=1e-9)
    assert len(tuned.scorer.rows) == len(x)


def test_the_middle_of_the_grid_serves_where_no_fold_can_be_held_out(problem_of):
    problem, _, _ = problem_of()
    tuned = tune(binary.nearest_neighbours, replace(problem, folds=np.zeros(150, int)), GRID)
    assert (tuned.parameters, tuned.cv_scores) == (GRID[1], None)


def test_a_fixed_point_is_used_whatever_the_grid_shows(problem_of):
    problem, _, _ = problem_of(4)
    grid, fixed = [{"smoothing": 1e-3}, {"smoothing": 1.0}], {"smoothing": 50.0}
    tuned = tune(multiclass.gaussian_naive_bayes, problem, grid, fixed)
    alone = tune(multiclass.gaussian_naive_bayes, problem, [fixed])
    assert (tuned.parameters, len(tuned.cv_scores)) == (fixed, 2)
    assert_allclose(tuned.held_out_scores, alone.held_out_scores)


def test_every_row_is_held_out_when_one_fold_judges_the_grid(problem_of, monkeypatch):
    problem, _, _ = problem_of()
    monkeypatch.setattr(tuning, "ENOUGH_HELD_OUT", 50)
    quick = tune(binary.nearest_neighbours, problem, GRID)
    monkeypatch.undo()
    full = tune(binary.nearest_neighbours, problem, [quick.parameters])
    assert_allclose(quick.held_out_scores, full.held_out_scores)
