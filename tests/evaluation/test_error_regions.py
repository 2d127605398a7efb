import numpy as np
import pytest
from sklearn.linear_model import Ridge

from bovw_studio.evaluation.error_regions import find_error_region, kinds_in


def cloud(seed, count=200, kinds=(), width=30):
    """Noise, in which the first runs of these sizes each lie in a direction of their own."""
    vectors, start = np.random.default_rng(seed).normal(size=(count, width)), 0
    for axis, size in enumerate(kinds):
        vectors[start : start + size, axis] += 7
        start += size
    return vectors.astype(np.float32)


def test_a_kind_that_the_model_misses_is_found_whole():
    wrong = (np.arange(200) < 20) ^ (np.arange(200) % 25 == 3)
    region = find_error_region(cloud(0, kinds=[20]), wrong, np.arange(200), 0)
    assert region.p_value < 0.001
    assert len(set(region.members) ^ set(range(20))) <= 2


def test_mistakes_that_fall_at_random_give_even_p_values():
    p_values = []
    for seed in range(120):
        wrong = np.random.default_rng(seed).permutation(80) < 14
        region = find_error_region(cloud(seed, 80, [15, 15]), wrong, np.arange(80), seed)
        p_values.append(region.p_value)
    assert np.mean(np.array(p_values) < 0.05) <= 0.09
    assert 0.4 < np.mean(p_values) < 0.65


def test_copies_of_one_mistake_are_no_region():
    vectors, wrong = cloud(0), np.arange(200) % 20 == 0
    vectors[:15], wrong[:15] = vectors[0], True
    assert find_error_region(vectors, wrong, np.arange(200), 0).p_value < 0.01
    assert find_error_region(vectors, wrong, np.arange(200).clip(min=14), 0).p_value > 0.05


def test_each_image_is_ranked_by_a_plain_fit_that_never_saw_it():
    vectors, wrong = cloud(1, 60, [12]).astype(float), np.arange(60) % 7 < 1
    wrong[:9] = True
    centred = vectors - vectors.mean(axis=0)
    centred /= np.sqrt(np.square(centred).sum(axis=1).mean())
    scores = [
        Ridge(fit_intercept=False)
        .fit(np.delete(centred, at, axis=0), np.delete(wrong - wrong.mean(), at))
        .predict(centred[[at]])[0]
        for at in range(60)
    ]
    members = find_error_region(vectors.astype(np.float32), wrong, np.arange(60), 0).members
    assert members.tolist() == np.argsort(scores)[::-1][: len(members)].tolist()


@pytest.mark.parametrize("mistakes", [0, 3, 198])
def test_too_few_mistakes_or_successes_are_not_searched(mistakes):
    assert find_error_region(cloud(0), np.arange(200) < mistakes, np.arange(200), 0) is None


@pytest.mark.parametrize(("kinds", "sizes"), [([30], [30]), ([18, 12], [12, 18])])
def test_a_region_is_parted_only_into_unlike_kinds(kinds, sizes):
    found = kinds_in(np.arange(30), cloud(0, kinds=kinds), np.arange(200) < 30)
    assert sorted(map(len, found)) == sizes
