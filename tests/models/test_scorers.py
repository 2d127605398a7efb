"""Each classifier, fitted to some of a problem's rows and saved, scores as scikit-learn's does."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import additive_chi2_kernel, chi2_kernel
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC

from bovw_studio.models import binary, multiclass, one_against_all
from bovw_studio.models.scorers import Gaussian, KernelExpansion, Linear, Neighbours, Trees

ROWS = np.arange(30, 150)


@pytest.fixture
def fitted(problem_of, saved):
    """Gives our scores of new vectors for each point, then what scikit-learn needs for its own."""

    def fit_and_score(fit, grid, categories=2):
        problem, new, _ = problem_of(categories)
        scorers = list(map(saved, fit(problem, ROWS, grid)))
        for scorer in scorers:
            scorer.check(20, 150, () if categories == 2 else (categories,))
        scores = [scorer.score(new, problem.vectors) for scorer in scorers]
        return scores, problem.vectors[ROWS].astype(float), problem.labels[ROWS], new.astype(float)

    return fit_and_score


def test_naive_bayes_gives_the_log_odds(fitted):
    (ours,), x, y, new = fitted(binary.naive_bayes, [{"α": 0.1}])
    logs = MultinomialNB(alpha=0.1, fit_prior=False).fit(x, y).predict_log_proba(new)
    assert_allclose(ours, logs[:, 1] - logs[:, 0], atol=1e-9)


@pytest.mark.parametrize("k", [1, 9, 500])
def test_neighbours_vote_by_distance(fitted, k):
    (ours,), x, y, new = fitted(binary.nearest_neighbours, [{"k": k}])
    theirs = KNeighborsClassifier(min(k, len(x)), weights="distance").fit(x, y)
    assert_allclose(ours + 0.5, theirs.predict_proba(new)[:, 1], atol=1e-9)


def test_logistic_regression_is_liblinears_on_centred_vectors(fitted):
    (ours,), x, y, new = fitted(binary.logistic_regression, [{"C": 100}])
    theirs = LogisticRegression(C=100, solver="liblinear", tol=1e-9).fit(x - x.mean(axis=0), y)
    assert_allclose(ours, theirs.decision_function(new - x.mean(axis=0)), atol=1e-6)
    assert_allclose(ours, LogisticRegression(C=100).fit(x, y).decision_function(new), atol=0.03)


def test_the_linear_svm_gives_the_decision_function(fitted):
    (ours,), x, y, new = fitted(binary.linear_svm, [{"C": 100}])
    theirs = LinearSVC(C=100, dual=False, tol=1e-9).fit(x - x.mean(axis=0), y)
    assert_allclose(ours, theirs.decision_function(new - x.mean(axis=0)), atol=1e-4)


def test_the_gaussian_svm_gives_the_decision_function_at_each_point(fitted):
    grid = [{"γ": gamma, "C": cost} for gamma in (1, 10) for cost in (10, 100)]
    scores, x, y, new = fitted(binary.rbf_svm, grid)
    for point, ours in zip(grid, scores, strict=True):
        theirs = SVC(C=point["C"], gamma=point["γ"]).fit(x, y)
        assert_allclose(ours, theirs.decision_function(new), atol=0.01)


def test_the_chi2_svm_is_as_wide_as_the_mean_distance(fitted):
    (ours,), x, y, new = fitted(binary.chi2_svm, [{"C": 10}])
    gamma = -1 / additive_chi2_kernel(x)[np.triu_indices(len(x), 1)].mean()
    theirs = SVC(C=10, kernel=lambda a, b: chi2_kernel(a, b, gamma)).fit(x, y)
    assert_allclose(ours, theirs.decision_function(new), atol=0.01)


@pytest.mark.parametrize("smoothing", [1e-9, 0.1])
def test_gaussian_naive_bayes_gives_the_log_odds_with_equal_priors(fitted, smoothing):
    (ours,), x, y, new = fitted(multiclass.gaussian_naive_bayes, [{"smoothing": smoothing}], 4)
    theirs = GaussianNB(priors=[0.25] * 4, var_smoothing=smoothing).fit(x, y)
    logs = theirs.predict_joint_log_proba(new)
    rivals = np.transpose([logsumexp(np.delete(logs, at, axis=1), axis=1) for at in range(4)])
    assert_allclose(ours, logs - rivals, rtol=1e-4, atol=1e-4)


def test_tied_gaussians_have_even_odds_however_far_the_image_lies():
    scorer = Gaussian(np.zeros((2, 3)), np.full((2, 3), 1e-20))
    assert_allclose(scorer.score(np.ones((1, 3), np.float32), None), 0, atol=1e-9)


@pytest.mark.parametrize("block", [50, 512])
def test_least_squares_is_kernel_ridge_with_balanced_categories(fitted, monkeypatch, block):
    monkeypatch.setattr(multiclass, "_GRAM_BLOCK", block)
    (ours,), x, y, new = fitted(multiclass.least_squares, [{"λ": 0.1}], 4)
    sizes = np.bincount(y)
    theirs = KernelRidge(alpha=0.1, kernel="poly", degree=1, gamma=1, coef0=1)
    theirs.fit(x, np.eye(4)[y], sample_weight=np.median(sizes) / sizes[y])
    assert_allclose(ours, theirs.predict(new), atol=1e-3)


def test_one_against_all_finds_scikit_learns_weights(problem_of, saved, monkeypatch):
    monkeypatch.setattr(one_against_all, "_CHUNK", 70)
    problem, _, _ = problem_of(4)
    problem = replace(problem, vectors=5 * problem.vectors)
    grid = [{"λ": 10}, {"λ": 1}, {"λ": 0.1}]
    scorers = map(saved, one_against_all.logistic_sweep(problem, ROWS, grid))
    for point, ours in zip(grid, scorers, strict=True):
        for category in range(4):
            theirs = LogisticRegression(C=1 / point["λ"], tol=1e-8, max_iter=1_000)
            theirs.fit(problem.vectors[ROWS].astype(float), problem.labels[ROWS] == category)
            assert_allclose(ours.weights[:, category], theirs.coef_[0], atol=0.02)
            assert_allclose(ours.bias[category], theirs.intercept_[0], atol=0.03)


def int32(*values):
    return np.array(values, np.int32)


LINEAR = Linear(np.ones(3), np.ones(1))
KERNEL = KernelExpansion("chi2", 1.0, np.array([0, 4]), np.ones(2), 0.0)
NEIGHBOURS = Neighbours(2, np.array([0, 4]), np.array([True, False]))
STUMP = Trees(int32(2, -1, -1), np.ones(3), int32(1, 0, 0), np.array([0]), np.ones(1), np.ones(3))


@pytest.mark.parametrize(
    ("scorer", "fault"),
    [
        (LINEAR, {"weights": np.ones(4)}),
        (LINEAR, {"bias": np.ones(2)}),
        (KERNEL, {"rows": np.array([0, 5])}),
        (KERNEL, {"rows": np.array([0, -1])}),
        (KERNEL, {"coefficients": np.ones(3)}),
        (NEIGHBOURS, {"k": 3}),
        (NEIGHBOURS, {"k": 0}),
        (NEIGHBOURS, {"positive": np.array([True])}),
        (STUMP, {"features": int32(3, -1, -1)}),
        (STUMP, {"features": int32(-2, -1, -1)}),
        (STUMP, {"lefts": int32(0, 0, 0)}),
        (STUMP, {"lefts": int32(2, 0, 0)}),
        (STUMP, {"roots": np.array([3])}),
        (STUMP, {"weights": np.ones(2)}),
        (STUMP, {"values": np.ones(2)}),
        (STUMP, {"importances": np.ones(2)}),
    ],
)
def test_an_inconsistent_binary_scorer_is_refused(scorer, fault):
    scorer.check(3, 5, ())
    with pytest.raises(ValueError, match="inconsistent"):
        replace(scorer, **fault).check(3, 5, ())


@pytest.mark.parametrize(
    ("scorer", "outputs"),
    [
        (Gaussian(np.ones((2, 3)), np.zeros((2, 3))), (2,)),
        (Gaussian(np.ones(3), np.ones(3)), ()),
        *[(scorer, (2,)) for scorer in (LINEAR, KERNEL, NEIGHBOURS, STUMP)],
    ],
)
def test_a_scorer_that_cannot_give_the_outputs_is_refused(scorer, outputs):
    with pytest.raises(ValueError, match="inconsistent"):
        scorer.check(3, 5, outputs)
