"""Finding the groups that a dataset does not declare, and keeping them together in a split."""

import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL.ExifTags import IFD, Base

from bovw_studio.datasets import hidden_groups
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.splits import FOLDS, TEST, draw_split
from tests.clips import frame, write_clips
from tests.small_projects import save_image


def found_in(root, work):
    dataset = check_dataset(list_dataset(root, work.progress), work)
    groupings = hidden_groups.find_hidden_groups(dataset, dataset, work)
    return {each.by: sorted(map(len, each.sets)) for each in groupings}


@pytest.mark.parametrize(
    ("pattern", "by"),
    [
        ("{label}/{clip}_{at}.png", "the first part of the file name"),
        ("{label}/clip{clip}-{at}.png", "the first two parts of the file name"),
        ("{label}/cam_b_{clip}_{at}.png", "the first three parts of the file name"),
        ("{label}/take {clip}/{at}.png", "the subfolder"),
    ],
)
def test_clips_that_are_numbered_anew_in_each_category_are_groups(tmp_path, work, pattern, by):
    assert found_in(write_clips(tmp_path, pattern), work) == {by: [6] * 20}


@pytest.mark.parametrize(
    ("heading", "cell", "expected"),
    [
        ("tree", "t{clip}", {"the column “tree”": [6] * 20}),
        ("taken", "2020-05-01 1{clip}:00:0{at}", {"the time in the column “taken”": [6] * 20}),
        ("width", "10{clip}", {}),
    ],
)
def test_a_tables_ids_and_times_are_candidates(tmp_path, work, heading, cell, expected):
    rows = [f"file,label,{heading}"]
    for number, (label, clip, at) in enumerate(np.ndindex(2, 10, 6)):
        save_image(frame(10 * label + clip, at), tmp_path / f"{number}.png")
        rows.append(f"{number}.png,{'ab'[label]},{cell.format(clip=clip, at=at)}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    assert found_in(tmp_path, work) == expected


def test_bursts_of_photos_are_groups(tmp_path, work):
    for number, (label, clip, at) in enumerate(np.ndindex(2, 10, 6)):
        exif = PIL.Image.Exif()
        exif[IFD.Exif] = {Base.DateTimeOriginal: f"2020:05:0{label + 1} 1{clip}:00:0{at}"}
        (tmp_path / "ab"[label]).mkdir(exist_ok=True)
        picture = PIL.Image.fromarray(frame(10 * label + clip, at))
        picture.save(tmp_path / "ab"[label] / f"{number}.jpg", exif=exif)
    assert found_in(tmp_path, work) == {"the time of the photo": [6] * 20}


def test_names_that_do_not_follow_the_pictures_are_no_groups(tmp_path, work):
    assert not found_in(write_clips(tmp_path, look=lambda label, clip, at: 10 * label + at), work)


def test_a_few_sources_are_no_groups(tmp_path, work):
    assert not found_in(write_clips(tmp_path, clips=4), work)


def test_a_prefix_of_half_a_category_is_not_among_the_groups(tmp_path, work):
    write_clips(tmp_path)
    for at in range(60):
        save_image(frame(99, at), tmp_path / f"a/IMG_{at}.png")
    assert [*found_in(tmp_path, work).values()] == [[6] * 20]


def test_copies_alone_make_no_groups(tmp_path, work):
    for path in [*write_clips(tmp_path, frames=1, clips=20).glob("*/*")]:
        shutil.copy(path, path.with_stem(f"{path.stem} copy"))
    assert not found_in(tmp_path, work)


def test_a_person_in_every_category_is_one_group(tmp_path, work):
    root = write_clips(tmp_path, look=lambda label, clip, at: clip)
    assert [*found_in(root, work).values()] == [[12] * 10]


def test_one_patient_with_two_labels_stays_whole(tmp_path, work):
    write_clips(tmp_path, "{label}/{serial}_{at}.png")
    (tmp_path / "a/0_0.png").rename(tmp_path / "b/0_0.png")
    assert [*found_in(tmp_path, work).values()] == [[6] * 20]


def test_clips_that_are_numbered_anew_on_each_side_do_not_cross_it(tmp_path, work):
    write_clips(tmp_path / "train")
    write_clips(tmp_path / "test", look=lambda label, clip, at: 50 + 10 * label + clip)
    assert [*found_in(tmp_path, work).values()] == [[6] * 40]


def test_without_a_candidate_no_image_is_read(tmp_path, work, monkeypatch):
    monkeypatch.delattr(hidden_groups, "read_image")
    monkeypatch.delattr(hidden_groups, "find_lookalikes")
    assert not found_in(write_clips(tmp_path, "{label}/img{serial}0{at}.png"), work)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5)), max_size=80), st.integers(0, 99))
def test_no_hidden_groups_leave_a_category_without_a_fold_or_a_test(images, seed):
    images = [*images, *((label, 0) for label in range(3) for _ in range(6))]
    dataset = Dataset(Path(), tuple(Entry(str(at), str(own[0])) for at, own in enumerate(images)))
    hidden = [[at for at, own in enumerate(images) if own[1] == group] for group in range(6)]
    folds = draw_split(dataset, seed=seed, hidden=hidden).folds
    for label in range(3):
        assert {*folds[dataset.labels == label]} == {TEST, *range(FOLDS)}


def test_five_groups_fill_three_folds_and_stay_whole():
    dataset = Dataset(Path(), tuple(Entry(str(at), "a") for at in range(50)))
    folds = draw_split(dataset, seed=0, hidden=np.arange(50).reshape(5, 10).tolist()).folds
    assert sorted(np.unique(own).item() for own in folds.reshape(5, 10)) == [TEST, TEST, 0, 1, 2]
