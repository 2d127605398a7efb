"""Whatever keeps a split honest outlasts an awkward table, and a second run."""

import pytest

import bovw_studio as bovw
from tests.datasets.forms import pixels_of, png, put

PIXELS = {"preset": "pixels", "pixel_side": 4, "classifiers": "gaussian_nb"}
PATHS = [f"{'ab'[n % 2]}/p{n // 4}/{n}.png" for n in range(24)]


@pytest.fixture
def root(tmp_path):
    return put(tmp_path / "data", {path: png(pixels_of(n)) for n, path in enumerate(PATHS)})


def write_table(file, header, rows, encoding="utf-8"):
    file.write_text("\n".join([header, *rows]), encoding)


def test_lists_that_overlap_keep_their_test_images_and_are_reported(root):
    write_table(root / "train.csv", "file,label", [f"{p},{p[0]}" for p in PATHS[:20]])
    write_table(root / "test.csv", "file,label", [f"{p},{p[0]}" for p in PATHS[16:]])
    assert bovw.scan(root)["sides"] == {"train": 16, "test": 8}
    points = bovw.run(root, **PIXELS).audit()["summary"]["points"]
    assert "4 held-out images" in next(p["text"] for p in points if p["subject"] == "listed_twice")


def test_a_second_run_keeps_the_groups_until_it_is_told_otherwise(root, tmp_path):
    def groups(**options):
        rows = bovw.run(root, project=tmp_path / "p.bovw", **PIXELS, **options).table()
        return len({row["group"] for row in rows} - {None})

    assert groups(groups_from_subfolders=True) == groups(seed=1) == 6
    assert groups(groups_from_subfolders=False) == 0


def test_a_table_that_labels_few_images_still_gives_its_groups(root):
    write_table(
        root / "labels.csv", "file,label,patient", [f"{p},{p[0]},{p[2:4]}" for p in PATHS[:8]]
    )
    assert bovw.scan(root)["groups"] == 2


def test_a_table_of_groups_in_another_encoding_is_asked_about(root):
    write_table(root / "people.csv", "file,patient", [f"{p},é{p[2:4]}" for p in PATHS], "cp1252")
    with pytest.raises(bovw.BovwError, match="encoding"):
        bovw.scan(root)


def test_a_patient_comes_before_an_arm_that_is_headed_group(root):
    rows = [f"{p},{p[0]},arm{n // 12},{p[2:4]}" for n, p in enumerate(PATHS)]
    write_table(root / "labels.csv", "file,label,group,patient_id", rows)
    assert bovw.scan(root)["groups"] == 6


def test_a_category_that_the_sides_spell_differently_is_asked_about(tmp_path):
    folders = ["train/bird", "test/birds", "train/cat", "test/cat", "train/dog", "test/dog"]
    put(tmp_path, {f"{folders[n % 6]}/{n}.png": png(pixels_of(n)) for n in range(24)})
    with pytest.raises(bovw.BovwError, match="Did you mean “bird”"):
        bovw.run(tmp_path, **PIXELS)
