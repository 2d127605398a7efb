import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, LinearSVC

from bovw_studio.models.linear import fit_linear
from bovw_studio.models.svm import fit_svms

COSTS = (0.1, 10, 1_000)


def histograms(words):
    random = np.random.default_rng(words)
    positive = np.arange(60) < 15
    counts = random.gamma(1 + np.outer(positive, np.arange(words) < 5))
    return (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32), positive


@pytest.mark.parametrize("words", [20, 200])
@pytest.mark.parametrize(
    ("loss", "theirs"),
    [("log", LogisticRegression(solver="liblinear")), ("squared_hinge", LinearSVC(dual=False))],
)
def test_every_warm_started_linear_fit_is_liblinears(loss, theirs, words):
    vectors, positive = histograms(words)
    centred = vectors - vectors.mean(axis=0, dtype=float)
    fits = fit_linear(vectors, positive, loss, COSTS)
    for cost, (weights, bias) in zip(COSTS, fits, strict=True):
        theirs.set_params(C=cost, tol=1e-10).fit(centred, positive)
        assert_allclose(vectors @ weights + bias, theirs.decision_function(centred), atol=1e-4)


def test_every_warm_started_kernel_fit_is_libsvms():
    vectors, positive = histograms(20)
    table = np.exp(-10 * np.square(vectors[:, None] - vectors).sum(axis=2, dtype=float))
    for cost, (coefficients, bias) in zip(COSTS, fit_svms(table, positive, COSTS), strict=True):
        theirs = SVC(C=cost, kernel="precomputed", tol=1e-8).fit(table, positive)
        assert_allclose(table @ coefficients + bias, theirs.decision_function(table), atol=5e-3)
