import io
import tarfile
import zipfile

import h5py
import numpy as np
import openpyxl
import pyarrow.parquet
import pytest

import bovw_studio as bovw
from bovw_studio.datasets.containers import array_files, members, parquet
from bovw_studio.datasets.containers.zips import Zip
from bovw_studio.datasets.reading import read_image
from bovw_studio.errors import DatasetError
from tests.datasets import forms
from tests.datasets.forms import as_npz, as_parquet, as_zip, pixels_of, png, put
from tests.small_projects import current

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
    [(members, "MAX_ENTRIES", forms.zip_of_folders), (array_files, "MAX_BYTES", forms.npz)],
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
    assert file[299] == image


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


def as_tar(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def tar_shards(root, suffix="cls", content="{}"):
    for at in range(4):
        items = ITEMS[4 * at : 4 * at + 4 + 4 * (at == 3)]
        files = {f"{n}.png": png(pixels_of(n)) for n, _, _ in items}
        files |= {f"{n}.{suffix}": content.replace("{}", label).encode() for n, label, _ in items}
        put(root, {f"pets-{items[0][2]}-{at:04}.tar": as_tar(files)})


def tar_shards_with_json(root):
    tar_shards(root, "json", '{"key": 1, "label": "{}"}')


def hdf5_columns(root):
    with h5py.File(put(root, {"README": ""}) / "set.h5", "w") as file:
        numbers, file["labels"], file["split"] = map(list, zip(*ITEMS, strict=True))
        file["images"] = np.stack([*map(pixels_of, numbers)])


def hdf5_groups(root):
    with h5py.File(put(root, {"README": ""}) / "set.h5", "w") as file:
        for side in ("train", "test"):
            numbers = [n for n, _, own in ITEMS if own == side]
            file[f"{side}/images"] = np.stack([*map(pixels_of, numbers)])
            file[f"{side}/labels"] = np.array(numbers) % 2
        file.attrs["class_names"] = ["cat", "dog"]


def parquet_of_paths(root):
    rows = [
        {"image": {"bytes": None, "path": f"i/{n}.png"}, "label": n % 2, "split": s}
        for n, _, s in ITEMS
    ]
    files = {f"i/{n}.png": png(pixels_of(n)) for n, _, _ in ITEMS}
    put(root, files | {"data.parquet": as_parquet(rows, ["cat", "dog"])})


def hub_cache(root):
    put(root, {"refs/main": "abc", "snapshots/old/README.md": ""})
    for at, (path, content) in enumerate(forms.parquet(ITEMS).items()):
        (link := root / "snapshots/abc" / path).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(put(root, {f"blobs/{at}": content}) / f"blobs/{at}")


@pytest.mark.parametrize(
    "write",
    [tar_shards, tar_shards_with_json, hdf5_columns, hdf5_groups, parquet_of_paths, hub_cache],
)
def test_more_containers_give_their_labels_sides_and_pixels(tmp_path, write):
    write(tmp_path / "set")
    bovw.run(tmp_path / "set", project=tmp_path / "p.bovw", **PIXELS)
    project = bovw.load(tmp_path / "p.bovw")
    source = current(project).study.source
    found = {
        read_image(source.root, e)[..., 0].tobytes(): (e.category, e.part) for e in source.entries
    }
    assert found == {pixels_of(n).tobytes(): (label, side) for n, label, side in ITEMS}
    project.edit(exclude=[next(e.path for e in source.entries if e.part == "train")])
    project.repair(tmp_path / "clean", findings=[])
    assert bovw.scan(tmp_path / "clean")["sides"] == {"train": 11, "test": 8}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tar", as_tar({"cat/1.png": bytes(2000)})[:1500], "truncated"),
        ("a.tar.gz", b"", "Unpack it first"),
        ("a.h5", b"x", "damaged"),
    ],
    ids=["tar", "compressed", "hdf5"],
)
def test_a_container_that_cannot_be_read_is_named(tmp_path, name, content, message):
    for place in (put(tmp_path, {name: content}), tmp_path / name):
        with pytest.raises(DatasetError, match=f"{name}.*{message}"):
            bovw.scan(place)


def test_legacy_names_in_a_zip_are_asked_about_and_found_again_by_a_later_process(tmp_path):
    names = {"aaaaaa": "ソーダ", "bbbbbb": "ソフト"}  # The second byte of ソ is a backslash.
    data = as_zip({f"{[*names][n % 2]}/{n}.png": png(pixels_of(n)) for n in range(8)})
    for stand_in, name in names.items():
        data = data.replace(stand_in.encode(), name.encode("shift_jis"))
    root = put(tmp_path, {"a.zip": data})
    with pytest.raises(DatasetError, match="--encoding"):
        bovw.scan(root)
    assert bovw.scan(root, encoding="shift_jis")["classes"] == dict.fromkeys(names.values(), 4)
    assert Zip(root / "a.zip").read("ソフト/1.png") == png(pixels_of(1))


def test_shuffled_parquet_decodes_each_row_group_once_while_there_is_room(tmp_path, monkeypatch):
    images = [png(pixels_of(n)) for n in range(30)]
    file = parquet.ParquetFile(
        put(tmp_path, {"a.parquet": as_parquet([{"img": i} for i in images])}) / "a.parquet"
    )
    decoded, decode = [], parquet._images_in
    monkeypatch.setattr(
        parquet, "_images_in", lambda *given: decoded.append(given) or decode(*given)
    )
    order = np.random.default_rng(0).permutation(30).tolist()
    assert ([file[n] for n in order], len(decoded)) == ([images[n] for n in order], 10)
    monkeypatch.setattr(parquet, "_UNPACKED", parquet._Unpacked())
    monkeypatch.setattr(parquet, "MAX_UNPACKED_BYTES", 5 * len(images[0]))
    assert [file[n] for n in order] == [images[n] for n in order]


def test_a_workbook_gives_the_labels_that_a_person_sees(tmp_path):
    book = openpyxl.Workbook()
    old, shown = book.active, book.create_sheet("now")
    for n in range(-1, 8):
        old.append((f"{n}.png", "old") if n >= 0 else ("file", "label"))
        shown.append(
            (f"{n}.png", {0: "cat", 5: "dog"}.get(n, "stale")) if n >= 0 else ("file", "label")
        )
    old.sheet_state, book.active = "hidden", 1
    shown.merged_cells.add("B2:B6")
    shown.merged_cells.add("B7:B9")
    book.save(put(tmp_path, {f"{n}.png": png(pixels_of(n)) for n in range(8)}) / "t.xlsx")
    assert bovw.scan(tmp_path)["classes"] == {"cat": 5, "dog": 3}
