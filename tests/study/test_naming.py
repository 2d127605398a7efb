from itertools import pairwise

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score

import bovw_studio as bovw
from bovw_studio.evaluation.accuracy import Accuracy
from bovw_studio.evaluation.intervals import bootstrap_draws
from bovw_studio.models.multiclass import ridge
from bovw_studio.models.problem import Problem
from tests.small_projects import current, predictions, write_stripes


@pytest.mark.parametrize("background", [None, "background"])
def test_every_model_has_the_accuracy_of_the_labels_that_classify_would_give(demo_root, background):
    study = current(bovw.run(demo_root, words=48, sizes=[2, 4], background=background)).study
    rows = np.flatnonzero(study.design.split.test)
    images, labels = [study.read(row) for row in rows], study.dataset.labels[rows]
    assert study.accuracies.keys() == study.results.keys()
    for name in ("naive_bayes", "adaboost", "chi2_svm", "pyramid"):
        found = predictions(study, name, images)
        named = [study.category_number(next(iter(each.probabilities))) for each in found]
        accuracy = study.accuracies[name]
        assert accuracy.per_class == pytest.approx(balanced_accuracy_score(labels, named))
        assert accuracy.per_class_interval[0] < accuracy.per_class <= accuracy.per_class_interval[1]


def test_a_lead_is_real_only_where_the_paired_images_show_it():
    labels, groups = np.arange(400) % 4, np.arange(400)
    draws = bootstrap_draws(labels, groups, 0)
    best, near, far = (
        Accuracy.of(groups >= wrong, labels, groups, draws) for wrong in (80, 81, 95)
    )
    assert far.per_class_interval[1] > best.per_class_interval[0]
    assert (best.leads(far), best.leads(near), far.leads(best)) == (True, False, False)


def test_equal_models_rarely_lead_each_other_where_categories_have_one_test_image():
    labels, random = np.append(np.repeat([0, 1, 2], 5), np.arange(3, 13)), np.random.default_rng(0)
    groups = np.arange(len(labels))
    draws = bootstrap_draws(labels, groups, 0)
    models = [Accuracy.of(random.random(25) < 0.5, labels, groups, draws) for _ in range(201)]
    assert np.mean([one.leads(other) for one, other in pairwise(models)]) < 0.05


def test_ridge_agrees_with_scikit_learn(work):
    vectors = np.random.default_rng(0).normal(size=(60, 5)).astype(np.float32)
    labels, rows = np.repeat([0, 1, 2], [10, 20, 30]), np.arange(60)
    (ours,) = ridge(Problem(vectors, labels, rows, 0, work), rows, [{"λ": 3.0}])
    theirs = Ridge(3.0).fit(vectors, np.eye(3)[labels], 20 / np.bincount(labels)[labels])
    np.testing.assert_allclose(ours.score(vectors, vectors), theirs.predict(vectors), atol=1e-5)


def test_a_final_fit_changes_what_classifies_and_no_figure_or_verdict(tmp_path):
    root, options = write_stripes(tmp_path), {"words": 12, "sizes": [2]}
    plain, final = (bovw.run(root, **options, final_fit=each) for each in (False, True))
    assert final.results()["classifiers"] == plain.results()["classifiers"]
    assert final.audit() == plain.audit()
    study = current(final).study
    assert len(study.trained["knn"].final.scorer(0).rows) == len(study.dataset.entries)
    image = root / "down" / "down-0.png"
    assert final.classify(image)[0]["probabilities"] != plain.classify(image)[0]["probabilities"]
