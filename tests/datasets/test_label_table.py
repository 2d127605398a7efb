import csv
import io
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.errors import DatasetError
from bovw_studio.work.progress import Progress

ENTRIES = (
    Entry("images/a 1.jpg", "cat", "train", "p1"),
    Entry("images/café.png", "tench, Tinca; tinca", "test", "p2"),
    Entry("images/more/7.jpg", "cat", "validation", None),
)
HEADERS = [
    ["file", "label", "split", "group"],
    ["File Name", "CLASS", "Set", "Patient ID"],
    ["image_id", "category", "subset", "group_id"],
    ["img_path", "class_name", "Partition", "video"],
]
WAYS_TO_NAME = [
    lambda path: path,
    lambda path: ".\\" + path.replace("/", "\\"),
    lambda path: "C:\\Users\\me\\" + path.replace("/", "\\"),
    lambda path: Path(path).name.upper(),
    lambda path: Path(path).stem,
    lambda path: path.replace("é", "e\u0301"),
]
FLAT = ["a.jpg", "b.jpg", "c.jpg"]


def listing(root, images, tables, opened="", **options):
    if not isinstance(tables, dict):
        tables = {"labels.csv": tables}
    for path, content in (dict.fromkeys(images, "") | tables).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list_dataset(root / opened, Progress(), Choices(**options))


def labels(dataset):
    return {entry.path: entry.category for entry in dataset.entries}


def reasons(dataset):
    return {item.path: item.reason for item in dataset.skipped}


@given(
    header=st.sampled_from(HEADERS),
    name=st.sampled_from(WAYS_TO_NAME),
    order=st.permutations(range(4)),
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    preamble=st.sampled_from(["", "\ufeff", "Labels\n\n", "sep=;\n", "Exported by Jo, in May\n"]),
    padding=st.sampled_from(["", " "]),
    opened=st.sampled_from(["", "labels.csv"]),
)
def test_a_table_means_the_same_however_it_is_saved(
    header, name, order, delimiter, ending, preamble, padding, opened
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending)
    rows = [[name(e.path), e.category, e.part.title(), e.group or ""] for e in reversed(ENTRIES)]
    for row in (header, *rows):
        writer.writerows([[padding + row[at] + padding for at in order], ["", ""]])
    with tempfile.TemporaryDirectory() as folder:
        images = [entry.path for entry in ENTRIES]
        dataset = listing(Path(folder), images, preamble + text.getvalue(), opened)
    assert (dataset.root, dataset.entries, dataset.skipped) == (Path(folder), ENTRIES, ())


@pytest.mark.parametrize(
    "header", ["", "Datei,Art\n", "id,animal\n"], ids=["none", "unknown", "half known"]
)
def test_two_columns_need_no_known_header(tmp_path, header):
    dataset = listing(tmp_path, FLAT[:2], header + "a.jpg,cat\nb.jpg,dog\n")
    assert labels(dataset) == {"a.jpg": "cat", "b.jpg": "dog"}


def test_names_are_preferred_to_numbers(tmp_path):
    table = "id,class_id,filename,class_name\n1,1,2.jpg,cat\n2,2,1.jpg,dog\n"
    assert labels(listing(tmp_path, ["1.jpg", "2.jpg"], table)) == {"1.jpg": "dog", "2.jpg": "cat"}


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        (["cat", "Cat", "cat"], {"cat": 3}),
        (["a", "A", "a"], {"A": 1, "a": 2}),
        (["1", "1.0", "2.0"], {"1": 2, "2": 1}),
        (["cat", "NaN", ""], {"cat": 1}),
    ],
)
def test_spellings_of_a_label_are_one_category(tmp_path, cells, counts):
    rows = "".join(f"{file},{cell}\n" for file, cell in zip(FLAT, cells, strict=True))
    assert listing(tmp_path, FLAT, "file,label\n" + rows).counts == counts


def test_rows_that_settle_nothing_are_skipped_by_line(tmp_path):
    images = ["a.jpg", "b.jpg", "c.jpg", "d.jpg", "x/e.jpg", "x/e.png"]
    table = "file,label\na.jpg,cat\na.jpg,cat\nb.jpg,cat\nb.jpg,dog\nc.jpg,\ny/e.jpg,cat\ne,cat\n"
    dataset = listing(tmp_path, images, table)
    assert labels(dataset) == {"a.jpg": "cat"}
    assert reasons(dataset) == {
        "b.jpg": "listed as cat on line 4 of labels.csv and dog on line 5 of labels.csv; keep one",
        "c.jpg": "line 6 of labels.csv gives it no label",
        "d.jpg": "not listed in labels.csv",
        "e": "line 8 of labels.csv could mean x/e.jpg and x/e.png; give the whole path",
        "x/e.jpg": "not listed in labels.csv",
        "x/e.png": "not listed in labels.csv",
        "y/e.jpg": "named on line 7 of labels.csv, but there is no such image",
    }


def test_one_table_per_side_gives_the_split(tmp_path):
    tables = {
        "set/train.csv": "id,label\n1,cat\n2,dog\n",
        "set/test_labels.csv": "id,label\n1,dog\n",
        "set/sample_submission.csv": "id,label\n1,0\n",
    }
    dataset = listing(tmp_path, ["set/train/1.jpg", "set/train/2.jpg", "set/test/1.jpg"], tables)
    assert dataset.entries == (
        Entry("set/test/1.jpg", "dog", "test"),
        Entry("set/train/1.jpg", "cat", "train"),
        Entry("set/train/2.jpg", "dog", "train"),
    )


def test_folders_give_the_split_and_groups_that_the_table_lacks(tmp_path):
    images = ["test/p2/b.jpg", "train/c.jpg", "train/p1/a.jpg"]
    table = "file,label\na,cat\nb,cat\nc,dog\n"
    dataset = listing(tmp_path, images, table, groups_from_subfolders=True)
    expected = [("test", "p2"), ("train", None), ("train", "p1")]
    assert [(entry.part, entry.group) for entry in dataset.entries] == expected


def test_a_table_that_labels_most_images_overrules_their_folders(tmp_path):
    dataset = listing(tmp_path, ["may/a.jpg", "june/b.jpg"], "file,Class\na,cat\nb,dog\n")
    assert dataset.categories == ("cat", "dog")
    assert dataset.layout == 'Images labelled by the column "Class" of labels.csv.'


@pytest.mark.parametrize(
    "table",
    [
        "",
        "id,label\n0,cat\n1,dog\n",
        "prix;café".encode("cp1252"),
        '"' + "x" * 200_000,
    ],
    ids=["empty", "class list", "not UTF-8", "not CSV"],
)
def test_other_tables_leave_a_folder_layout_alone(tmp_path, table):
    dataset = listing(tmp_path, ["cat/a.jpg", "cat/b.jpg", "dog/c.jpg"], table)
    assert dataset.counts == {"cat": 2, "dog": 1}
    assert list(reasons(dataset)) == ["labels.csv"]


def test_the_table_that_is_opened_is_the_one_used(tmp_path):
    tables = {"labels.csv": "file,label\na,cat\n", "other.csv": "file,label\na,owl\n"}
    assert listing(tmp_path, FLAT, tables, "other.csv").counts == {"owl": 1}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,label\na.jpg,Émeu\n".encode("cp1252"), "--encoding"),
        ("file,label\na.jpg,cat\n".encode("utf-16-le"), "--encoding"),
        ("file,label,split\na.jpg,cat,2\n", 'Line 2 of labels.csv gives the split "2"'),
        ("file,cat,dog\na.jpg,1,1\n", "Its columns are file, cat and dog"),
        ("file,label,label\na.jpg,cat,dog\n", 'two columns called "label"'),
        ("file,label\na.jpg,tench, Tinca\n", "Line 2 of labels.csv has more cells"),
        ('file,label\na.jpg,"cat\nb.jpg,dog\n', "line 2 of labels.csv runs on"),
        ("file,label\nz.jpg,cat\n", "names none of the images"),
        ("file,label\n", "names none of the images"),
        ("file,label\na.jpg,\n", "line 2 of labels.csv gives it no label"),
    ],
)
@pytest.mark.parametrize("opened", ["", "labels.csv"])
def test_a_faulty_table_gets_a_message_that_names_the_cause(tmp_path, table, message, opened):
    with pytest.raises(DatasetError, match=message):
        listing(tmp_path, FLAT, table, opened)
