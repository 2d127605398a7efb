import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from bovw_studio.datasets.decoding import decode_image
from bovw_studio.features.clustering import learn_codebook
from bovw_studio.features.codebook import Codebook, root_sift
from bovw_studio.features.sift import LENGTH, dense_sift


def learn(descriptors, words, work, root=False):
    return learn_codebook(descriptors, words, root=root, seed=0, work=work, stage="Clustering")


@pytest.mark.parametrize("words", [1, 7, 8, 100])
def test_the_search_finds_the_nearest_word(words):
    random = np.random.default_rng(words)
    descriptors = random.integers(0, 60, (1_100, LENGTH), np.uint8)
    centres = random.integers(0, 60, (words, LENGTH)).astype(np.float32)
    expected = cdist(descriptors, centres, "sqeuclidean").argmin(axis=1)
    np.testing.assert_array_equal(Codebook(centres).assign(descriptors), expected)


def test_the_first_of_equal_words_wins():
    centres = np.array([[9, 9]] * 3 + [[1, 1]] * 10, np.float32)
    assert Codebook(centres).assign(np.array([[0, 0], [9, 8]], np.uint8)).tolist() == [3, 0]


def test_root_sift_is_the_root_of_the_shares():
    roots = root_sift(np.array([[255, 255, 0], [0, 0, 0], [9, 16, 0]], np.uint8))
    np.testing.assert_allclose(roots**2, [[0.5, 0.5, 0], [0, 0, 0], [0.36, 0.64, 0]], atol=1e-6)


def test_clusters_are_as_tight_as_scikit_learns(demo_root, work):
    images = [decode_image(path, 320)[..., :1] for path in sorted(demo_root.glob("*/*_001.jpg"))]
    descriptors = np.concatenate([dense_sift(image, 8, 2).reshape(-1, LENGTH) for image in images])
    ours = cdist(descriptors, learn(descriptors, 30, work).centres, "sqeuclidean").min(axis=1)
    theirs = KMeans(30, n_init=1, random_state=0).fit(descriptors.astype(np.float32))
    assert ours.sum() <= 1.02 * theirs.inertia_


@pytest.mark.parametrize("root", [False, True])
@pytest.mark.parametrize("distinct", [1, 5])
def test_there_are_no_more_words_than_distinct_descriptors(work, distinct, root):
    few = np.random.default_rng(0).integers(0, 256, (distinct, LENGTH), np.uint8)
    codebook = learn(np.tile(few, (40, 1)), 16, work, root)
    assert sorted(codebook.assign(few)) == list(range(len(codebook))) == list(range(distinct))
