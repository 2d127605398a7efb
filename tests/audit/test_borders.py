import numpy as np
import pytest

from benchmarks.planting import on_backdrop, under_night_sky
from bovw_studio.checks.artifacts.borders import find_border
from bovw_studio.checks.artifacts.fill import COLOURS
from tests.audit.scenes import compressed, filled, framed, rotated, scene, vignetted

FILLS = {"black": (0, 0, 0), "white": (255, 255, 255), "coloured": (250, 10, 10)}


def assert_found(kind, colour, planted, overlap=0.85):
    image, mask = planted
    border = find_border(compressed(image))
    assert (border.kind, COLOURS[border.colour]) == (kind, colour)
    assert (border.mask & mask).sum() / (border.mask | mask).sum() >= overlap


@pytest.mark.parametrize("colour", FILLS)
@pytest.mark.parametrize("widths", [(2, 2, 2, 2), (30, 30, 40, 40), (20, 20, 0, 0), (0, 0, 0, 9)])
def test_frames_and_padding_are_outlined(colour, widths):
    assert_found("frame", colour, framed(scene(1), FILLS[colour], widths))


@pytest.mark.parametrize("colour", FILLS)
@pytest.mark.parametrize(("degrees", "expand"), [(5, True), (-12, False), (30, True), (45, False)])
def test_wedges_are_outlined(colour, degrees, expand):
    assert_found("rotation", colour, rotated(scene(2), FILLS[colour], degrees, expand))


@pytest.mark.parametrize("colour", FILLS)
@pytest.mark.parametrize(("opening", "softness"), [(0.9, 1), (1.15, 1), (1.1, 12)])
def test_vignettes_are_outlined(colour, opening, softness):
    assert_found("vignette", colour, vignetted(scene(3), FILLS[colour], opening, softness), 0.7)


def test_a_wedge_that_merges_with_a_dark_picture_is_still_masked():
    dark = scene(4)
    dark[:60, :90] = 0
    assert_found("rotation", "black", rotated(dark, degrees=15))


@pytest.mark.parametrize("compose", [lambda image, _: image, on_backdrop, under_night_sky])
def test_scenes_backdrops_and_night_skies_are_left_alone(compose):
    rng = np.random.default_rng(0)
    assert not any(find_border(compressed(compose(scene(seed), rng))) for seed in range(30))


def test_a_ball_on_a_backdrop_is_no_vignette():
    assert find_border(vignetted(scene(5), FILLS["white"], opening=0.6)[0]) is None


def test_a_tilted_card_on_a_backdrop_is_no_rotation():
    card, _ = rotated(scene(6), FILLS["white"], expand=True)
    assert find_border(np.pad(card, ((25, 25), (25, 25), (0, 0)), constant_values=255)) is None


def test_a_sky_that_fades_to_white_is_no_padding():
    fade = np.clip(np.linspace(-0.5, 2, 150), 0, 1)[:, None, None]
    assert find_border(compressed((255 + fade * (scene(7) - 255.0)).astype(np.uint8))) is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 320), (320, 2), (32, 32), (33, 320)])
def test_blank_noisy_and_speckled_images_of_any_shape_have_no_border(shape):
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 256, (*shape, 3), np.uint8)
    speckled, _ = filled(noise, rng.random(shape) < 0.97, (0, 0, 0))
    assert not any(map(find_border, [noise, speckled, np.zeros_like(noise)]))
