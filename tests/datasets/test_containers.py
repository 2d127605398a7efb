import zipfile

import numpy as np
import pyarrow.parquet
import pytest

import bovw_studio as bovw
from bovw_studio.datasets.containers import archives, npz, parquet
from bovw_studio.errors import DatasetError
from tests.datasets import forms
from tests.datasets.forms import as_npz, as_parquet, as_zip, pixels_of, png, put

ITEMS = [(n, ("cat", "dog")[n % 2], ("train", "test")[n >= 12]) for n in range(20)]
PIXELS = {"preset": "pixels", "pixel_side": 4}


@pytest.mark.parametrize("form", [forms.zip_of_folders, forms.zip_with_a_table, forms.npz])
def test_a_container_opens_by_itself_and_its_project_may_lie_beside_it(tmp_path, form):
    (name,) = files = form(ITEMS)
    bovw.run(put(tmp_path, files) / name, project=tmp_path / "p.bovw", **PIXELS)
    project = bovw.load(tmp_path / "p.bovw")
    assert project.results()["categories"]["cat"] == {"train": 6, "test": 4}
    assert not any(project.changes().values())


@pytest.mark.parametrize("form", forms.FORMS, ids=lambda form: form.__name__)
def test_a_cleaned_copy_of_any_form_has_the_edits(tmp_path, form):
    project = bovw.run(put(tmp_path / "set", form(ITEMS)), **PIXELS)
    cats = [
        row["path"] for row in project.table() if row["label"] == "cat" and row["split"] == "train"
    ]
    project.edit(exclude=cats[:1], relabel={cats[1]: "dog"})
    project.repair(tmp_path / "clean", findings=[])
    found = bovw.scan(tmp_path / "clean")
    assert (found["classes"], found["sides"]) == ({"cat": 8, "dog": 11}, {"train": 11, "test": 8})
    assert not found["warnings"]


def test_a_path_that_leaves_the_archive_is_never_read_or_written(tmp_path):
    files = {f"{label}/{n}.png": png(pixels_of(n)) for n, label, _ in ITEMS}
    strays = dict.fromkeys(["../out.png", "cat/../../../out.txt", "/abs.png", "C:/x.png"], b"x")
    project = bovw.run(
        put(tmp_path / "in", {"set.zip": as_zip(files | strays)}) / "set.zip", **PIXELS
    )
    assert {item["path"] for item in project.results()["skipped"]} == set(strays)
    project.edit(exclude=["cat/0.png"])
    project.repair(tmp_path / "deep" / "clean", findings=[])
    assert {path.name for path in tmp_path.rglob("*.*")} == {
        *(f"{n}.png" for n in range(1, 20)),
        *("set.zip", "changes.csv"),
    }


def test_an_archive_beside_unpacked_images_is_left_alone(tmp_path):
    files = {f"{label}/{n}.png": png(pixels_of(n)) for n, label, _ in ITEMS}
    found = bovw.scan(put(tmp_path, files | {"old.zip": as_zip(files)}))
    assert found["classes"] == {"cat": 10, "dog": 10}
    assert [item["path"] for item in found["skipped"]] == ["old.zip"]


def test_a_bomb_is_refused_from_its_directory(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for name in ("cat/1.png", "dog/2.png", "dog/3.png"):
            archive.writestr(name, b"x")
            archive.getinfo(name).file_size = 2**30
    with pytest.raises(DatasetError, match="200 times its size"):
        bovw.scan(tmp_path)


@pytest.mark.parametrize(
    ("module", "limit", "form"),
    [(archives, "MAX_ENTRIES", forms.zip_of_folders), (npz, "MAX_BYTES", forms.npz)],
)
def test_a_container_past_a_limit_is_refused(tmp_path, monkeypatch, module, limit, form):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(DatasetError, match="limit"):
        bovw.scan(put(tmp_path, form(ITEMS)))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": np.zeros((2, 4, 4), "u1"), "y": np.array([{}, {}])}, "pickled"),
        ({"x": np.zeros((2, 9, 9, 9), "u1"), "y": [0, 1]}, "Of a volume"),
        ({"x": np.zeros((3, 4, 4), "u1"), "y": [0, 1]}, "3 images, but y holds 2 labels"),
        ({"weights": [1.0]}, "no pair of arrays"),
    ],
)
def test_an_npz_that_is_no_dataset_says_why(tmp_path, arrays, message):
    with pytest.raises(DatasetError, match=message):
        bovw.scan(put(tmp_path, {"set.npz": as_npz(**arrays)}))


def test_two_datasets_in_one_folder_are_not_mixed(tmp_path):
    put(tmp_path, dict.fromkeys(["blood.npz", "skin.npz"], forms.npz(ITEMS)["set.npz"]))
    with pytest.raises(DatasetError, match="--table"):
        bovw.scan(tmp_path)
    assert bovw.scan(tmp_path, table="skin.npz")["classes"] == {"cat": 10, "dog": 10}


@pytest.mark.parametrize("as_dictionary", [False, True])
def test_an_image_that_parquet_repeats_is_decoded_once(tmp_path, monkeypatch, as_dictionary):
    image = png(np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8))
    images = pyarrow.array([image] * 300)
    table = pyarrow.table({"img": images.dictionary_encode() if as_dictionary else images})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    monkeypatch.setattr(parquet, "MAX_GROUP_BYTES", 10 * len(image))
    file = parquet.ParquetFile(tmp_path / "a.parquet")
    assert file[0] == image
    assert file[0] is file[299]


def test_a_hidden_label_in_parquet_is_no_category(tmp_path):
    records = [{"img": {"bytes": png(pixels_of(n))}, "label": n % 3 - 1} for n in range(9)]
    found = bovw.scan(
        put(tmp_path, {"a.parquet": as_parquet(records, ["cat", "dog"])}) / "a.parquet"
    )
    assert (found["classes"], len(found["skipped"])) == ({"cat": 3, "dog": 3}, 3)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_cleaned_copy_reads_as_its_original_was_told_to(tmp_path, name):
    rows = [
        ("file", "class", "grade", "pot"),
        *((f"{n}.png", n % 3, a, n // 2) for n, a, _ in ITEMS),
    ]
    table = forms.as_csv(rows) if name == "t.csv" else forms.as_workbook({"a": rows})
    root = put(
        tmp_path / "set", {f"{n}.png": png(pixels_of(n)) for n, _, _ in ITEMS} | {name: table}
    )
    chosen = {"label_column": "grade", "group_column": "pot"}
    project = bovw.run(root, **chosen, **PIXELS)
    project.edit(relabel={"0.png": "dog"})
    project.repair(tmp_path / "clean", findings=[])
    for options in ({}, chosen):
        found = bovw.scan(tmp_path / "clean", **options)
        assert (found["classes"], found["groups"]) == ({"cat": 9, "dog": 11}, 10)


@pytest.mark.parametrize(
    ("name", "table", "options"),
    [
        ("images_{part}/{label}/{n}.png", "", {}),
        ("{n}.png", "file,label,split", {"split_column": "none"}),
        ("{n}.png", "file,label,split", {"encoding": "utf-8-sig", "split_column": "none"}),
        ("{n}.png", "a,b,c", {"file_column": "1", "label_column": "2", "split_column": "none"}),
    ],
)
def test_a_cleaned_copy_with_a_new_split_reads_back_with_it(tmp_path, name, table, options):
    paths = [name.format(part=n // 10, label=label, n=n) for n, label, _ in ITEMS]
    files = {path: png(pixels_of(n)) for n, path in enumerate(paths)}
    rows = [f"{path},{label},train" for path, (_, label, _) in zip(paths, ITEMS, strict=True)]
    root = put(tmp_path / "set", files | ({"t.csv": "\n".join([table, *rows])} if table else {}))
    bovw.run(root, **options, **PIXELS).repair(tmp_path / "clean", findings=[], split=True)
    found = bovw.scan(tmp_path / "clean")
    assert (found["classes"], found["sides"]) == ({"cat": 10, "dog": 10}, {"train": 10, "test": 10})
