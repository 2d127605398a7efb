from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.splits import FOLDS, TEST, UNUSED, Split, draw_split

seeds = st.integers(0, 2**31 - 1)
sizes = st.lists(st.integers(2, 30), min_size=1, max_size=4)
groups = st.none() | st.sampled_from("pqrstuvwxyz")


def dataset_of(rows):
    """From (category, part, group) for each image."""
    return Dataset(Path(), tuple(Entry(f"{at}.png", *row) for at, row in enumerate(rows)))


def plain(counts):
    return dataset_of([(f"c{at}",) for at, count in enumerate(counts) for _ in range(count)])


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.none(), groups), min_size=10, max_size=60),
    st.lists(st.lists(st.integers(0, 9), min_size=2, max_size=3, unique=True), max_size=4),
    st.none() | st.integers(1, 8),
    seeds,
)
def test_groups_and_copies_never_cross_a_side_or_a_fold(rows, copies, per_class, seed):
    split = draw_split(dataset_of(rows), seed=seed, train_per_class=per_class, copies=copies)
    named = [[at for at, row in enumerate(rows) if row[2] == name] for name in "pqrstuvwxyz"]
    for together in filter(None, named + copies):
        assert len(set(split.folds[together])) == len(set(split.groups[together])) == 1
    assert (split.train | split.test).all()


@given(sizes, st.floats(0.05, 0.95), seeds)
def test_every_category_trains_its_share_and_keeps_a_test_image(counts, share, seed):
    dataset = plain(counts)
    split = draw_split(dataset, seed=seed, train_share=share)
    for label, count in enumerate(counts):
        own = split.folds[(dataset.labels == label) & split.train]
        assert len(own) == min(np.ceil(share * count), count - 1)
        assert np.ptp(np.bincount(own, minlength=FOLDS)) <= 1


@given(sizes, st.integers(1, 12), seeds)
def test_train_per_class_is_exact(spare, per_class, seed):
    dataset = plain([per_class + count - 1 for count in spare])
    split = draw_split(dataset, seed=seed, train_per_class=per_class)
    assert np.bincount(dataset.labels[split.train]).tolist() == [per_class] * len(spare)


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from(["train", "validation", "test"]), groups),
        max_size=60,
    ),
    seeds,
)
def test_a_given_split_is_honoured(rows, seed):
    rows = [("a", "train", None), ("a", "test", None), *rows]
    split = draw_split(dataset_of(rows), seed=seed)
    assert split.test.tolist() == [part == "test" for _, part, _ in rows]
    assert (split.train == ~split.test).all()
    for group in split.groups:
        assert len(set(split.folds[(split.groups == group) & split.train])) <= 1


def test_validation_images_test_where_nothing_else_does():
    split = draw_split(dataset_of([("a", "train"), ("a", "validation")] * 3), seed=0)
    assert split.test.tolist() == [False, True] * 3


def test_training_images_beyond_train_per_class_do_not_join_a_given_test_side():
    dataset = dataset_of([("a", "train")] * 8 + [("a", "test")] * 2)
    split = draw_split(dataset, seed=0, train_per_class=3)
    assert (split.train.sum(), split.test.sum(), (split.folds == UNUSED).sum()) == (3, 2, 5)


def test_only_the_seed_reshuffles_a_category():
    dataset = plain([20, 20])
    folds = draw_split(dataset, seed=0).folds
    alone = replace(dataset, entries=dataset.entries[20:])
    assert draw_split(alone, seed=0).folds.tolist() == folds[20:].tolist()
    assert draw_split(dataset, seed=1).folds.tolist() != folds.tolist()


def test_taking_images_out_of_training_spares_test_images():
    split = Split(np.array([0, 1, TEST]), np.arange(3))
    assert split.without(np.array([0, 2])).folds.tolist() == [UNUSED, 1, TEST]


def test_a_fold_out_of_range_is_refused():
    with pytest.raises(ValueError, match="folds"):
        Split(np.array([FOLDS]), np.zeros(1, np.int64))
