import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import (
    Crop,
    Desaturate,
    Expose,
    Mirror,
    PaintOver,
    Recompress,
    Soften,
    Stretch,
    retouched,
)
from tests.audit.scenes import framed, scene, stamped

CORNER = Region.of(np.pad(np.ones((4, 4), bool), (0, 12)))
RETOUCHES = [
    Crop(0.1, 0.9, 0.2, 1),
    PaintOver(CORNER),
    Desaturate(),
    Expose(0.3),
    Soften(),
    Recompress(30),
]


def gap(first, second):
    return np.abs(first.astype(float) - second).mean()


@pytest.mark.parametrize("retouch", RETOUCHES, ids=lambda retouch: type(retouch).__name__)
@pytest.mark.parametrize("shape", [(1, 1), (2, 1500), (150, 200)], ids=str)
def test_a_retouch_keeps_any_shape_and_leaves_its_input_alone(retouch, shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    before, after = image.copy(), retouch.apply(image)
    assert (after.shape, after.dtype) == (image.shape, np.uint8)
    assert np.array_equal(image, before)


def test_a_crop_takes_the_frame_away():
    image, _ = framed(scene(0))
    assert Crop(0.05, 0.95, 0.04, 0.96).apply(image).max(axis=2).min() > 20


def test_painting_over_restores_the_region_and_touches_nothing_else():
    clean = scene(0)
    image, mask = stamped(clean)
    painted = PaintOver(Region.of(mask)).apply(image)
    assert np.array_equal(painted[~mask], image[~mask])
    assert gap(painted[mask], clean[mask]) < gap(image[mask], clean[mask]) / 5


@pytest.mark.parametrize("level", [0.25, 0.7])
def test_exposing_reaches_the_level(level):
    assert Desaturate().apply(Expose(level).apply(scene(0))).mean() / 255 == pytest.approx(
        level, abs=0.03
    )


def test_recompressing_keeps_the_colours_and_loses_more_at_a_lower_quality():
    image = scene(0)
    assert gap(Recompress(90).apply(image), image) < gap(Recompress(20).apply(image), image) < 8


def test_a_stretch_stays_within_the_working_size():
    assert retouched(scene(0), (Stretch(400, 800),), None).shape == (400, 800, 3)
    assert retouched(scene(0), (Stretch(400, 800),), 100).shape == (50, 100, 3)


@pytest.mark.parametrize(
    ("kind", "fields"), [(Crop, (0.5, 0.5, 0, 1)), (Stretch, (0, 5)), (Stretch, (10**6, 10**6))]
)
def test_an_impossible_retouch_is_refused(kind, fields):
    with pytest.raises(ValueError, match="inconsistent"):
        kind(*fields)


@given(st.tuples(*[st.integers(0, 25)] * 4), st.integers(2, 9), st.integers(2, 9))
def test_mirroring_into_a_frame_is_reflection_padding(widths, rows, columns):
    top, bottom, left, right = widths
    picture, pads = np.arange(rows * columns).reshape(rows, columns), [widths[:2], widths[2:]]
    framed = np.pad(picture, pads, constant_values=-1)
    box = np.add([[0, 0], [columns, 0], [columns, rows], [0, rows]], (left, top))
    mirror = Mirror(tuple(map(tuple, box / (left + columns + right, top + rows + bottom))))

    np.testing.assert_array_equal(
        mirror.apply_to_values(framed), np.pad(picture, pads, "symmetric")
    )


def test_mirroring_into_wedges_keeps_the_picture_and_leaves_no_wedge():
    down, across = np.mgrid[:60, :60] + 0.5
    inside = abs(down - 30) + abs(across - 30) <= 32
    values = np.where(inside, np.random.default_rng(0).integers(1, 2**16, (60, 60)), 0)

    filled = Mirror(((0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5))).apply_to_values(values)

    kept = abs(down - 30) + abs(across - 30) < 30
    assert filled.all()
    np.testing.assert_array_equal(filled[kept], values[kept])
