"""Datasets that can barely carry a study, or cannot."""

from dataclasses import replace

import numpy as np
import pytest

from bovw_studio.errors import DatasetError
from bovw_studio.explain.heatmaps import Explainer
from tests.small_projects import predictions

pytestmark = [
    pytest.mark.parametrize("preset", ["paper", "standard", "pixels"]),
    pytest.mark.filterwarnings("error::UserWarning"),
]


@pytest.fixture
def work(work):
    """Studies this small take less time than starting threads does."""
    return replace(work, jobs=1)


def notes_of_sound(study):
    """The study's notes, once all that it can show has proved to be numbers."""
    image = study.read(0)
    for name, result in study.results.items():
        measures = result.measures
        figures = [measures.map, measures.held_out_map, *measures.ap.values()]
        figures += [*measures.map_interval, *np.ravel(list(measures.ap_intervals.values()))]
        (prediction,) = predictions(study, name, [image])
        assert all(0 <= figure <= 1 + 1e-9 for figure in figures)
        assert sum(prediction.probabilities.values()) == pytest.approx(1)
        assert np.isfinite(study.gap_to_best(name)).all()
        assert np.isfinite(Explainer(study, name, 0).explain(image).heat).all()
    return " ".join(study.notes)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({}, "holds no images"),
        ({"a": 6}, "only “a” is usable"),
        ({"a": 6, "b": 0}, "only “a” is usable"),
        ({"a": 6, "b": 2}, "fewer than 3 images: b"),
        ({"a": 1, "b": 2}, "none is usable"),
        ({"train/a": 4, "train/b": 4, "test/a": 3}, "Fewer than two categories have test images"),
    ],
)
def test_a_hopeless_dataset_is_refused_with_the_cause(write_images, run, preset, counts, message):
    with pytest.raises(DatasetError, match=message):
        run(write_images(counts), preset)


def test_empty_and_tiny_categories_are_left_out_by_name(write_images, run, preset):
    study = run(write_images({"a": 3, "b": 3, "empty": 0, "one": 1, "two": 2}), preset)
    assert study.categories == ("a", "b")
    assert "fewer than 3 images: one and two" in notes_of_sound(study)
    assert [item.path.rstrip("/") for item in study.source.skipped] == ["empty"]


def test_three_test_images_give_no_confident_figure(write_images, run, preset):
    study = run(write_images({"a": 6, "b": 6}), preset)
    assert "Rough figures" in notes_of_sound(study)
    for result in study.results.values():
        assert result.measures.map_interval[0] < 0.65
        assert all(low < 0.5 for low, _ in result.measures.ap_intervals.values())


def test_black_images_are_refused_as_copies_or_else_score_as_chance(write_images, run, preset):
    root = write_images({"a": 6, "b": 6}, draw=lambda _: np.zeros((24, 24, 3)))
    if preset != "paper":  # That one splits as the paper did, whatever is a copy.
        with pytest.raises(DatasetError, match="copies of each other"):
            run(root, preset)
        return
    study = run(root, preset)
    assert "few distinct patches" in notes_of_sound(study)
    assert {result.measures.map for result in study.results.values()} == {0.5}


def test_fewer_descriptors_than_words_shrink_the_vocabulary(write_images, run, preset):
    study = run(write_images({"a": 3, "b": 3}), preset, words=1_000)
    assert ("not 1,000" in notes_of_sound(study)) == (preset != "pixels")


def test_one_training_image_per_category_is_enough(write_images, run, preset):
    study = run(write_images({"a": 4, "b": 4, "c": 4}), preset, train_per_class=1)
    assert study.design.train_counts.tolist() == [1, 1, 1]
    assert "Barely tuned" in notes_of_sound(study)


def test_categories_that_one_side_lacks_are_named(write_images, run, preset):
    counts = dict.fromkeys(["train/a", "train/b", "train/d", "test/b", "test/c", "test/d"], 4)
    study = run(write_images(counts), preset)
    assert "no test images: a." in notes_of_sound(study)
    assert "no training images: c." in " ".join(study.notes)
    assert all(list(result.measures.ap) == ["b", "d"] for result in study.results.values())


def test_a_thousand_to_one_imbalance_passes(write_images, run, preset):
    random = np.random.default_rng(0)
    counts = {"train/a": 1_000, "train/b": 1, "test/a": 20, "test/b": 2}
    study = run(write_images(counts, draw=lambda _: random.integers(0, 256, (8, 8, 3))), preset)
    assert "training images: b" in notes_of_sound(study)


def test_specks_strips_and_blank_images_pass(write_images, run, preset):
    random = np.random.default_rng(0)
    odd = [random.integers(0, 256, (*shape, 3)) for shape in [(1, 1), (10_000, 10), (10, 10_000)]]
    images = iter([*odd, np.full((30, 30, 3), 255)] * 2)
    write_images({"a": 7, "b": 7})
    study = run(write_images({"a": 4, "b": 4}, draw=lambda _: next(images)), preset)
    assert "Left out" not in notes_of_sound(study)
    assert len(study.counts) == 14
