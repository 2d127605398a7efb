import numpy as np
import pytest

from bovw_studio.checks.artifacts.borders import find_border
from bovw_studio.checks.artifacts.canvas import WorkingImage
from bovw_studio.checks.artifacts.overlay_learning import learn_overlays
from tests.audit.scenes import compressed, scene, stamped

GREY = (128, 128, 128)


def learn(sheets):
    return learn_overlays(sheets, find_border)


def sheets_of(images):
    return [WorkingImage(compressed(image, 80), image.shape[1]) for image in images]


def scenes_of_many_sizes(count):
    shapes = np.random.default_rng(0).integers((120, 160), (220, 300), (count, 2)).tolist()
    return [scene(seed, *shape) for seed, shape in enumerate(shapes)]


@pytest.mark.parametrize("colour", [(255, 255, 255), GREY, (255, 140, 0)])
@pytest.mark.parametrize("scaled", [False, True])
def test_a_stamp_on_half_the_images_is_learned_and_found_in_new_ones(colour, scaled):
    images = scenes_of_many_sizes(40)
    marked = [stamped(i, colour, zoom=i.shape[1] / 200 if scaled else 1) for i in images[::2]]
    carriers, clean = sheets_of(image for image, _ in marked), sheets_of(images[1::2])

    found = learn(carriers[:12] + clean[:12])
    learned = found[0]

    assert learned.place.startswith("at the bottom")
    assert sum(map(learned.overlay.is_on, carriers)) >= 18
    assert not any(map(learned.overlay.is_on, clean))
    mask, ink = np.any([each.overlay.mask(carriers[-1]) for each in found], axis=0), marked[-1][1]
    # Ink as light as its backgrounds is outlined only where it shows.
    assert mask[ink].mean() > (0.4 if colour == GREY else 0.95)
    assert mask.sum() < 6 * ink.sum()


def test_a_timestamp_is_covered_with_its_changing_digits():
    marked = [stamped(scene(seed), text=f"2019 {seed * 37 % 90 + 10}") for seed in range(20)]
    sheets = sheets_of(image for image, _ in marked)
    overlay = learn(sheets)[0].overlay
    assert all(map(overlay.is_on, sheets))
    assert overlay.mask(sheets[0])[marked[0][1]].mean() > 0.9


def test_unrelated_images_have_no_overlay():
    assert not learn(sheets_of(scenes_of_many_sizes(24)))


def test_the_scene_of_a_fixed_camera_is_no_overlay():
    frames = [scene(0) for _ in range(20)]
    for number, frame in enumerate(frames):
        frame[50:90, 8 * number : 8 * number + 40] = scene(number + 1, 40, 40)
    assert not learn(sheets_of(frames))


def test_a_shared_horizon_is_no_overlay():
    images = [scene(seed) for seed in range(20)]
    for image in images:
        image[70:] //= 3
    assert not learn(sheets_of(images))
