import numpy as np

from bovw_studio.explain import words
from bovw_studio.explain.words import PATCH_SIDE, word_frequencies, word_mosaics, words_at


def test_each_categorys_word_frequencies_sum_to_one(demo_study):
    frequencies = word_frequencies(demo_study)
    assert frequencies.shape == (len(demo_study.categories), len(demo_study.features))
    np.testing.assert_allclose(frequencies.sum(axis=1), 1, rtol=1e-5)


def test_every_word_gets_a_full_mosaic_even_from_few_images(demo_study, work, monkeypatch):
    monkeypatch.setattr(words, "_IMAGES", 12)
    last_patches = word_mosaics(demo_study, work)[:, -PATCH_SIDE:, -PATCH_SIDE:]
    assert len(last_patches) == len(demo_study.features)
    assert (last_patches != 128).any(axis=(1, 2, 3)).all()


def test_a_pixel_leads_to_the_words_of_its_nearest_grid_point(demo_study):
    word_map = demo_study.features.encode(demo_study.read(0))
    step = word_map.grid.step
    expected = list(dict.fromkeys(word_map.words[:, 4, 6].tolist()))
    assert words_at(word_map, 4 * step + 1, 6 * step - 1) == expected
