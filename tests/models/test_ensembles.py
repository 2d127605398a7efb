import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.metrics import average_precision_score
from sklearn.tree import DecisionTreeClassifier

from bovw_studio.models.binary import fit_adaboost, fit_forest
from bovw_studio.models.trees import presort
from bovw_studio.work.progress import Progress


def noisy_data(count, seed):
    """Enough noise that nodes stay large and mixed, so that no two splits tie."""
    random = np.random.default_rng(seed)
    vectors = random.normal(size=(count, 20)).astype(np.float32)
    signal = vectors[:, 0] + vectors[:, 1] * vectors[:, 2] + vectors[:, 19] / 2
    return vectors, signal + random.normal(size=count) > 0.3


@pytest.mark.parametrize("levels", [None, 2], ids=["distinct values", "repeated values"])
def test_one_tree_equals_scikit_learns(saved, levels):
    (x, y), (new, _) = noisy_data(1_000, 0), noisy_data(500, 1)
    x = np.round(levels * x) / levels if levels else x
    (ours,) = map(saved, fit_adaboost(presort(x, y), [1], 3, 0, Progress()))
    theirs = DecisionTreeClassifier(max_depth=3, random_state=0).fit(x, y)
    assert ((ours.score(new, x) > 0) == theirs.predict(new)).all()
    assert_allclose(ours.importances, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize(("depth", "sizes"), [(1, [10, 60]), (2, [5, 15])])
def test_adaboost_equals_scikit_learns_at_each_size(saved, depth, sizes):
    (x, y), (new, _) = noisy_data(600, 2), noisy_data(500, 1)
    boosters = map(saved, fit_adaboost(presort(x, y), sizes, depth, 0, Progress()))
    for size, ours in zip(sizes, boosters, strict=True):
        tree = DecisionTreeClassifier(max_depth=depth)
        theirs = AdaBoostClassifier(tree, n_estimators=size, random_state=0).fit(x, y)
        assert_allclose(2 * ours.score(new, x), theirs.decision_function(new), atol=1e-9)
        assert_allclose(ours.importances, theirs.feature_importances_, atol=1e-9)


def test_boosting_stops_at_a_perfect_tree():
    x, _ = noisy_data(50, 0)
    (booster,) = fit_adaboost(presort(x, x[:, 3] > 0), [50], 2, 0, Progress())
    assert len(booster.roots) == 1
    assert np.flatnonzero(booster.importances).tolist() == [3]


def test_equal_vectors_give_ensembles_without_an_opinion():
    x = np.ones((10, 4), np.float32)
    examples = presort(x, np.arange(10) < 5)
    (booster,) = fit_adaboost(examples, [50], 2, 0, Progress())
    (forest,) = fit_forest(examples, [200], 0, Progress())
    for trees in (booster, forest):
        assert_allclose(trees.score(x, x), 0, atol=0.05)
        assert not trees.importances.any()


def test_the_forest_is_as_accurate_as_scikit_learns(saved):
    (x, y), (new, truth) = noisy_data(300, 0), noisy_data(2_000, 1)
    (ours,) = map(saved, fit_forest(presort(x, y), [200], 0, Progress()))
    theirs = RandomForestClassifier(200, random_state=0).fit(x, y)
    scores, expected = ours.score(new, x) + 0.5, theirs.predict_proba(new)[:, 1]
    assert average_precision_score(truth, scores) > average_precision_score(truth, expected) - 0.015
    assert np.abs(scores - expected).mean() < 0.05
    assert_allclose(ours.importances, theirs.feature_importances_, atol=0.02)
