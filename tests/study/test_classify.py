import cv2
import numpy as np
import pytest

from bovw_studio.study.classify import Labeller, working_image
from bovw_studio.study.novelty import nearest_images
from tests.small_projects import predictions


def photographed(digit, random, *, chalk=False, thin=False):
    """A digit enlarged, off-centre on a noisy and unevenly lit page, through JPEG."""
    side = int(random.integers(150, 300))
    ink = cv2.resize(digit[..., 0] / np.float32(255), (side, side))
    if thin:
        ink = cv2.erode(ink, np.ones((side // 20,) * 2))
    top, left = random.integers(0, 350 - side, 2)
    ink = np.pad(ink, ((top, 350 - side - top), (left, 420 - side - left)))
    page = (50 + 180 * ink if chalk else 240 - 180 * ink) * np.linspace(1, 0.65, 420)
    page = np.clip(random.normal(page, 3), 0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR)


def test_files_are_labelled_in_order_and_an_unreadable_one_gets_a_note(demo_study, work, tmp_path):
    entries = [demo_study.dataset.entries[row] for row in demo_study.design.test_rows(0)[::4]]
    paths = [demo_study.dataset.root / entry.path for entry in entries]
    (tmp_path / "empty.jpg").touch()
    chunks = Labeller(demo_study, "pyramid").label_files([tmp_path / "empty.jpg", *paths], work)
    unreadable, *found = (prediction for chunk in chunks for prediction in chunk)
    assert (unreadable.label, unreadable.note.split(":")[0]) == (None, "unreadable")
    assert [prediction.path for prediction in found] == list(map(str, paths))
    right = [p.label == entry.category for p, entry in zip(found, entries, strict=True) if p.label]
    assert len(right) > 0.6 * len(found)
    assert np.mean(right) > 0.8


def test_images_unlike_any_training_image_are_not_sure(demo_study):
    noise = np.random.default_rng(0).integers(0, 256, (150, 200, 3), np.uint8)
    for name in demo_study.results:
        for found in predictions(demo_study, name, [noise, noise[:1, :1], 0 * noise]):
            assert (found.label, found.note.split(":")[0]) == (None, "not sure")


@pytest.mark.parametrize("classifier", ["logistic", "gaussian_nb"])
def test_an_empty_page_is_no_digit(digits_study, classifier):
    page = photographed(np.zeros((28, 28, 3), np.uint8), np.random.default_rng(0))
    assert predictions(digits_study, classifier, [page])[0].label is None


@pytest.mark.parametrize("style", [{}, {"chalk": True}, {"thin": True}], ids=str)
def test_a_photographed_digit_is_read_about_as_well_as_the_datasets_own(digits_study, style):
    random, rows = np.random.default_rng(0), digits_study.design.test_rows(0)[::15]
    own = [digits_study.read(row) for row in rows]
    accuracies = []
    for images in (own, [photographed(image, random, **style) for image in own]):
        found = predictions(digits_study, "logistic", images)
        likeliest = [int(next(iter(prediction.probabilities))) for prediction in found]
        accuracies.append(np.mean(likeliest == digits_study.dataset.labels[rows]))
    assert accuracies[1] >= max(0.7, accuracies[0] - 0.15), accuracies


def test_an_image_in_the_datasets_own_style_is_left_as_it_is(digits_study):
    image = digits_study.read(0)
    np.testing.assert_array_equal(working_image(digits_study, image), image)


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (10, 10_000), (10_000, 10), (28, 28)])
def test_any_shape_can_be_made_a_digit(digits_study, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert working_image(digits_study, noise).shape == (28, 28, 3)


@pytest.mark.parametrize("fixture", ["demo_study", "digits_study"])
def test_similar_images_are_training_images_with_a_copy_first(request, fixture):
    study = request.getfixturevalue(fixture)
    row = study.design.evenly_shuffled[3]
    (new,) = predictions(study, study.ranking[0], [study.read(row)])
    similar, _ = nearest_images(study, new.vector, np.flatnonzero(study.design.split.train))
    assert (similar[0], len(set(similar[:8]))) == (row, 8)
    assert study.design.split.train[similar].all()
