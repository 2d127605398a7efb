import io
import os
import sys
import tempfile
from pathlib import Path

import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.formats import FORMAT_NAMES
from bovw_studio.datasets.walking import find_images
from bovw_studio.errors import CancelledError, DatasetError
from bovw_studio.work.progress import Progress

CATEGORIES = ["cat", "sea lion", "Émeu", "猫", "2", "10", "bus", "a#1"]
SPELLINGS = {
    "train": ["train", "Training", "TRAIN", "seg_train", "train_set", "trainingSet", "train2017"],
    "validation": ["val", "Valid", "validation", "dev"],
    "test": ["test", "Testing", "seg_test", "test-images"],
}
JUNK = [".DS_Store", "Thumbs.db", "._1.jpg", "__MACOSX/1.jpg", ".ipynb_checkpoints/1.jpg"]

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need special rights")


def make(root, *paths):
    """Listing never reads a file with an image's extension, so these can be empty."""
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    return root


def listing(root, **options):
    return list_dataset(root, Progress(), Choices(**options))


def meanings(dataset):
    return {entry.path: (entry.category, entry.part) for entry in dataset.entries}


def reasons(dataset):
    return {item.path: item.reason for item in dataset.skipped}


@given(
    layout=st.sampled_from(["{category}", "{split}/{category}", "{category}/{split}"]),
    categories=st.lists(st.sampled_from(CATEGORIES), min_size=2, max_size=4, unique=True),
    wrapper=st.sampled_from(["", "archive/", "My data/images/"]),
    data=st.data(),
)
def test_every_layout_gives_each_image_its_category_split_and_group(
    layout, categories, wrapper, data
):
    parts = data.draw(st.lists(st.sampled_from([*SPELLINGS]), min_size=2, unique=True))
    expected, junk = {}, []
    for part in parts if "split" in layout else [None]:
        split = part and data.draw(st.sampled_from(SPELLINGS[part]))
        present = (
            categories if part in (None, parts[0]) else categories[data.draw(st.integers(0, 1)) :]
        )
        for category in present:
            folder = wrapper + layout.format(category=category, split=split)
            junk.append(f"{folder}/{data.draw(st.sampled_from(JUNK))}")
            for below in data.draw(st.sets(st.sampled_from(["", "p1/", "p2/deep/"]), min_size=1)):
                expected[f"{folder}/{below}1.JPG"] = (category, part, below[:2] or None)
    with tempfile.TemporaryDirectory() as name:
        root = make(Path(name), *expected, *junk, *JUNK, "README.md")
        dataset = listing(root, groups_from_subfolders=True)
    assert {e.path: (e.category, e.part, e.group) for e in dataset.entries} == expected
    assert list(reasons(dataset)) == ["README.md"]
    assert dataset.root == root
    assert dataset.choices.groups_from_subfolders


def test_images_are_in_natural_order_and_ungrouped_unless_asked(tmp_path):
    paths = ["2/p/img2.png", "2/p/img10.png", "10/a.png", "10/B.png"]
    dataset = listing(make(tmp_path, *reversed(paths)))
    assert [entry.path for entry in dataset.entries] == paths
    assert {entry.group for entry in dataset.entries} == {None}


@pytest.mark.parametrize("below", ["", "steam/"])
def test_a_category_may_be_called_train(tmp_path, below):
    dataset = listing(make(tmp_path, f"train/{below}1.jpg", "train/tram/2.jpg", "car/1.jpg"))
    assert dataset.counts == {"car": 1, "train": 2}
    assert {entry.part for entry in dataset.entries} == {None}


def test_a_category_called_train_may_have_a_split(tmp_path):
    paths = [f"{name}/{part}/1.jpg" for name in ("train", "car") for part in ("train", "test")]
    assert meanings(listing(make(tmp_path, *paths))) == {p: tuple(p.split("/")[:2]) for p in paths}


def test_doubled_split_folders_are_seen_through_and_unlabelled_images_skipped(tmp_path):
    make(tmp_path, "seg_train/seg_train/sea/1.jpg", "seg_train/seg_train/forest/1.jpg")
    dataset = listing(make(tmp_path, "seg_test/seg_test/sea/1.jpg", "seg_pred/seg_pred/1.jpg"))
    assert dataset.counts == {"forest": 1, "sea": 2}
    assert list(reasons(dataset)) == ["seg_pred/seg_pred/1.jpg"]


def test_categories_match_across_the_split_whatever_their_case_or_accents(tmp_path):
    make(tmp_path, "train/Cat/1.jpg", "test/cat/1.jpg")
    make(tmp_path, "train/caf\u00e9/1.jpg", "test/cafe\u0301/1.jpg")
    assert listing(tmp_path).counts == {"caf\u00e9": 2, "Cat": 2}


@pytest.mark.skipif(sys.platform != "linux", reason="needs case-sensitive names")
def test_folders_side_by_side_stay_apart(tmp_path):
    dataset = listing(make(tmp_path, "train/A/1.jpg", "train/a/1.jpg", "test/a/1.jpg"))
    assert dataset.counts == {"A": 1, "a": 2}


def test_what_is_not_used_is_listed_with_a_reason(tmp_path):
    make(tmp_path, "cover.jpg", "set/cat/1.jpg", "set/dog/1.jpg", "set/dog/notes.pdf")
    dataset = listing(make(tmp_path, "set/owl/.DS_Store"))
    assert dataset.layout == "One folder per category, under set."
    assert reasons(dataset) == {
        "cover.jpg": "not inside a category's folder",
        "set/dog/notes.pdf": f"not a {FORMAT_NAMES} image",
        "set/owl": "the folder is empty",
    }


def test_an_image_is_known_by_its_content(tmp_path):
    file = io.BytesIO()
    PIL.Image.new("RGB", (2, 2)).save(file, "JPEG")
    make(tmp_path, "cat/1.jpg")
    for name in ("tmp", "photo.txt"):
        (tmp_path / "cat" / name).write_bytes(file.getvalue())
    (tmp_path / "cat" / "BMW").write_text("BMW begins like a bitmap")
    assert list(meanings(listing(tmp_path))) == ["cat/1.jpg", "cat/photo.txt", "cat/tmp"]


@pytest.mark.parametrize(
    "paths", [["1.jpg", "2.jpg"], ["cat/1.jpg", "cat/2.jpg"], ["cat/train/1.jpg", "cat/test/1.jpg"]]
)
def test_one_category_is_listed(tmp_path, paths):
    assert listing(make(tmp_path / "cat", *paths)).counts == {"cat": 2}


@needs_links
def test_links_are_followed_and_loops_end(tmp_path):
    root = make(tmp_path / "set", "cat/1.jpg")
    make(tmp_path / "elsewhere", "1.jpg")
    links = {"dog": "../elsewhere", "cat/2.jpg": "1.jpg", "cat/gone.jpg": "nothing"}
    links |= {"cat/up": "..", "cat/out": "../..", "cat/self": "self", "alias": "cat"}
    for link, target in links.items():
        (root / link).symlink_to(target)
    dataset = listing(root)
    assert list(meanings(dataset)) == ["cat/1.jpg", "cat/2.jpg", "dog/1.jpg"]
    assert list(reasons(dataset)) == ["alias", "cat/gone.jpg", "cat/out", "cat/self", "cat/up"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_text_is_skipped_printably(tmp_path):
    dataset = listing(make(tmp_path, "cat/1.jpg", os.fsdecode(b"cat/caf\xe9.jpg")))
    assert reasons(dataset) == {"cat/caf\\xe9.jpg": "its name is not valid UTF-8; rename it"}


@pytest.mark.parametrize(
    ("paths", "opened", "message"),
    [
        ([], "nowhere", "does not exist"),
        (["set.rar"], "set.rar", "is a file, not a folder"),
        (["cat/notes.txt"], ".", "holds no images"),
    ],
)
def test_what_is_no_dataset_gets_a_message(tmp_path, paths, opened, message):
    with pytest.raises(DatasetError, match=message):
        listing(make(tmp_path, *paths) / opened)


def test_folders_that_name_only_a_split_hold_images_without_labels(tmp_path):
    dataset = listing(make(tmp_path, "train/1.jpg", "test/1.jpg"))
    assert (len(dataset.entries), dataset.has_labels) == (2, False)


def test_a_relative_folder_gives_an_absolute_root(tmp_path, monkeypatch):
    monkeypatch.chdir(make(tmp_path, "cat/1.jpg", "dog/1.jpg") / "cat")
    assert listing(Path("..")).root == tmp_path


def test_listing_can_be_cancelled(tmp_path):
    progress = Progress(lambda status: progress.cancel())
    with pytest.raises(CancelledError):
        list_dataset(make(tmp_path, "cat/1.jpg"), progress)


def test_dropped_folders_are_searched_and_dropped_files_kept(tmp_path):
    make(tmp_path, "in/10.png", "in/2.png", "in/deep/1.png", "in/._2.png", "in/a.txt", "b.txt")
    found = find_images([tmp_path / name for name in ("gone.jpg", "in", "b.txt")], Progress())
    names = ["gone.jpg", "in/2.png", "in/10.png", "in/deep/1.png", "b.txt"]
    assert found == [tmp_path / name for name in names]


@pytest.mark.realdata
def test_caltech_101_is_listed_whole(real_data):
    dataset = listing(real_data / "caltech101")
    assert (len(dataset.entries), len(dataset.categories), dataset.skipped) == (9145, 102, ())
    assert "BACKGROUND_Google/tmp" in dataset.positions
