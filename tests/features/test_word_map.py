import numpy as np
import pytest

from bovw_studio.features.grid import grid_shape
from bovw_studio.features.sift_descriptor import DenseSift
from bovw_studio.features.word_map import WordMap, histograms, pyramid_vectors

GRID = DenseSift(320, 5, (1.0, 2.5), "words", root=True).grid
WORDS = 7


@pytest.fixture(params=[(1, 1), (3, 90), (47, 61)], ids=str)
def word_map(request):
    grid = (3, *grid_shape(*request.param, GRID.step))
    words = np.random.default_rng(0).integers(0, WORDS + 1, grid, np.uint8)
    return WordMap(words, WORDS, request.param, GRID)


def square(row, column, before, after):
    centre = GRID.step * row, GRID.step * column
    return tuple(slice(max(0, at - before), at + after + 1) for at in centre)


def test_the_pyramid_counts_each_cell(word_map):
    _, rows, columns = word_map.words.shape
    levels = [np.zeros((side, side, WORDS + 1), int) for side in (1, 2, 4)]
    for (_, row, column), word in np.ndenumerate(word_map.words):
        for level in levels:
            level[row * len(level) // rows, column * len(level) // columns, word] += 1
    expected = np.concatenate([level.reshape(-1, WORDS + 1) for level in levels])[:, :WORDS]
    np.testing.assert_array_equal(word_map.pyramid_counts(), expected)
    np.testing.assert_array_equal(word_map.counts(), expected[0])
    assert np.linalg.norm(pyramid_vectors([word_map])) == pytest.approx(1)


def test_painting_adds_each_value_over_its_patch(word_map):
    values = word_map.lookup(np.array([0, 0, 0, 0, 0, 0.3, -1.1]))
    expected = np.zeros(word_map.image_shape)
    for (layer, row, column), value in np.ndenumerate(values):
        width = GRID.widths[layer]
        expected[square(row, column, (width - 1) // 2, width // 2)] += value
    np.testing.assert_allclose(word_map.paint(values), expected, rtol=1e-6)


def test_touching_finds_the_patches_that_reach_a_region(word_map):
    mask = np.zeros(word_map.image_shape, bool)
    mask[0, 0] = mask[mask.shape[0] // 2, mask.shape[1] * 2 // 3] = True
    touching = word_map.touching(mask)
    assert touching.shape == word_map.words.shape
    for (layer, row, column), touches in np.ndenumerate(touching):
        reach = GRID.reaches[layer]
        assert touches == mask[square(row, column, reach // 2, (reach - 1) // 2)].any()


def test_a_wholly_hidden_map_gives_vectors_of_zeros(word_map):
    hidden = word_map.without(word_map.present)
    assert not histograms(hidden.counts()).any()
    assert not pyramid_vectors([hidden]).any()
    assert word_map.present.any()
