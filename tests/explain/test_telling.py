from dataclasses import replace

import numpy as np
import pytest

import bovw_studio as bovw
from bovw_studio.datasets.splits import TEST, Split
from bovw_studio.explain.telling import PER_CATEGORY, in_context, telling_words
from bovw_studio.features.dinov2.shapes import WIDTH
from bovw_studio.features.encoded_dataset import EncodedDataset
from bovw_studio.features.learned_vocabulary import LearnedVocabulary
from tests.small_projects import CATEGORIES, QUICK, current, write_stripes

WORDS = 40


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("telling")
    bovw.run(write_stripes(folder / "data", count=20), **QUICK).save(folder / "p.bovw")
    return folder / "p.bovw"


@pytest.fixture
def project(file):
    return bovw.load(file)


@pytest.fixture
def data(project):
    """Ten training images and ten test images in each category, each in a group of its own."""
    rows = np.arange(60)
    split = Split(np.where(rows % 2, TEST, 0), rows)
    return replace(current(project).study.design, split=split)


def rows_of(data, category, *, test=False):
    return np.flatnonzero((data.dataset.labels == category) & (data.split.test == test))


def encoded(data, planted, salience=None):
    """Words 1 and 2 are alike, and each word is only where it is planted."""
    centres = np.eye(WORDS, WIDTH, dtype=np.float32)
    centres += np.random.default_rng(0).normal(0, 1e-3, centres.shape)
    centres[2] = 0.9 * centres[1] + 0.1 * centres[2]
    # The last words are crowded together, as those of a common texture are.
    centres[30:] = 0.7 * centres[30] + 0.3 * centres[30:]
    counts, ones = np.zeros((len(data.dataset.entries), WORDS), np.uint32), np.ones(WORDS)
    for word, rows in planted.items():
        counts[rows, word] = 5
    vocabulary = LearnedVocabulary(centres, 32, ones if salience is None else salience)
    return EncodedDataset(vocabulary, counts)


def test_like_words_are_merged_and_counted_in_training_images_alone(data, work):
    own, other = rows_of(data, 1), rows_of(data, 0)
    planted = {1: own[:3], 2: [*own[3:8], other[0]], 3: rows_of(data, 2, test=True)}
    (found,) = telling_words(data, encoded(data, planted), work)
    assert (found.words, found.figure) == ((2, 1), "in 80% of down images, 5% of the others")
    assert set(found.rows) < set(own[:8])


def test_a_group_counts_once_and_gives_one_example(data, work):
    own, groups = rows_of(data, 1), data.split.groups.copy()
    groups[own[:6]] = groups[own[0]]
    grouped = replace(data, split=Split(data.split.folds, groups))
    (found,) = telling_words(grouped, encoded(data, {3: own[:8], 4: own[:7]}), work)
    assert (found.words, found.prevalence, len(found.rows)) == ((3,), pytest.approx(3 / 5), 3)


def test_categories_take_turns_and_what_draws_attention_comes_first(data, work):
    planted = dict.fromkeys(range(3, 15), rows_of(data, 0)) | {20: rows_of(data, 2)[:4]}
    salience = np.where(np.arange(WORDS) == 9, 1.4, 1)
    found = telling_words(data, encoded(data, planted, salience), work)
    assert [each.words for each in found[:2]] == [(9,), (20,)]
    assert len(found) == PER_CATEGORY + 1


def test_words_that_go_with_two_categories_are_listed_under_both(data, work):
    planted = {3: [*rows_of(data, 0), *rows_of(data, 1)[:9]]}
    found = telling_words(data, encoded(data, planted), work)
    assert [(each.category, each.words) for each in found] == [("across", (3,)), ("down", (3,))]


def test_a_crop_shows_the_words_outlined(project):
    study, first = current(project).study, project.telling_words()[0]
    row = study.dataset.positions[first["images"][0]]
    is_outline = (in_context(study, first["words"], row) == (255, 45, 190)).all(axis=2)
    assert 0 < is_outline.mean() < 0.5
    assert not (in_context(study, [], row) == (255, 45, 190)).all(axis=2).any()


def test_either_answer_takes_words_off_the_list_and_is_saved(project, tmp_path):
    found = project.telling_words()
    first, second = found[:2]
    rest = [each for each in found if each["words"] not in (first["words"], second["words"])]
    assert {each["category"] for each in found} == set(CATEGORIES)
    assert project.subject_words(add=first["words"]) == sorted(first["words"])
    project.mark(name="bars", words=second["words"])
    project.save(tmp_path / "p.bovw")
    project = bovw.load(tmp_path / "p.bovw")
    assert project.telling_words() == rest
    project.subject_words(remove=first["words"])
    assert first in project.telling_words()


def test_the_report_shows_them_and_pixels_have_none(project, tmp_path):
    project.audit()
    project.report(tmp_path / "report.html")
    assert "What gives each category away" in (tmp_path / "report.html").read_text("utf-8")
    assert project.run(preset="pixels", pixel_side=4).telling_words() == []
