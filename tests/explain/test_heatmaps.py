import numpy as np
import pytest

from bovw_studio.errors import ImageError
from bovw_studio.explain.heatmaps import Explainer, keep_upper
from bovw_studio.explain.painting import coloured, colours_of, overlaid
from bovw_studio.report.figures.montages import template_montages
from bovw_studio.work.progress import Progress


def test_the_upper_quartile_is_kept_and_never_a_word_of_no_importance():
    assert keep_upper(np.arange(8.0)).tolist() == [0] * 6 + [6, 7]
    assert np.flatnonzero(keep_upper(np.eye(100)[7])).tolist() == [7]


def test_heat_lies_only_on_words_that_the_trees_use(demo_study):
    explainer = Explainer(demo_study, "adaboost", demo_study.category_number("fish"), quantile=0)
    image = demo_study.features.encode(demo_study.read(demo_study.design.test_rows(0)[0]))
    used = image.lookup(explainer.word_importances()) > 0
    assert (image.present & ~used).any()
    assert not explainer.heat(image.without(used)).any()
    np.testing.assert_array_equal(explainer.heat(image) > 0, image.paint(used * 1.0) > 0)


def test_a_categorys_images_share_one_colour_scale(demo_study):
    rows = np.flatnonzero(demo_study.dataset.labels == 1)[:3]
    maps = [Explainer(demo_study, "adaboost", 1).explain(demo_study.read(row)) for row in rows]
    assert len({heat_map.scale for heat_map in maps}) == 1
    for heat_map in maps:
        assert heat_map.heat.min() >= 0
        assert coloured(heat_map).shape == overlaid(heat_map).shape == heat_map.image.shape


def test_a_model_without_trees_gives_signed_evidence(demo_study):
    explainer = Explainer(demo_study, "chi2_svm", 1)
    heat_map = explainer.explain(demo_study.read(0))
    assert heat_map.method == "evidence"
    assert heat_map.heat.min() < 0 < heat_map.heat.max()
    assert explainer.word_importances().sum() == pytest.approx(1)


@pytest.mark.parametrize("method", ["importance", "evidence"])
def test_no_heat_is_white_and_more_is_darker(method):
    lightness = colours_of(np.linspace(0, 1, 9), method).sum(axis=1, dtype=int)
    assert lightness[0] == 3 * 255
    assert (np.diff(lightness) < 0).all()


def test_the_mean_heat_map_averages_the_training_images(demo_study):
    mean = Explainer(demo_study, "adaboost", 1).mean(Progress())
    assert mean.title.endswith(f"mean of {demo_study.design.train_counts[1]} images")
    assert mean.heat.shape == mean.image.shape[:2]


def test_a_new_image_is_explained_without_the_dataset(demo_study, tmp_path):
    explainer = Explainer(demo_study.moved_to(tmp_path), "adaboost", 1)
    assert explainer.explain(demo_study.read(0)).scale > 0
    with pytest.raises(ImageError, match="none of its images"):
        explainer.mean(Progress())


def test_a_pixel_study_has_three_pictures_of_each_category(digits_study):
    templates = {kind: each.pictures for kind, each in template_montages(digits_study).items()}
    assert list(templates) == ["Mean", "Variance", "Weights"]
    assert np.shape(list(templates.values())) == (3, 10, 28, 28, 3)
    zeros = digits_study.design.split.train & (digits_study.dataset.labels == 0)
    expected = digits_study.counts[zeros].mean(axis=0)
    np.testing.assert_allclose(templates["Mean"][0][..., 0].ravel(), expected, atol=0.51)
