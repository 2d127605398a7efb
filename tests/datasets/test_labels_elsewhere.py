import pytest

import bovw_studio as bovw
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.path_labels import labels_in_names
from bovw_studio.errors import ChoiceError, DatasetError
from bovw_studio.work.progress import Progress
from tests.datasets.forms import as_csv, pixels_of, png, put

LABELS = ["cat", "dog"] * 8
COUNTS = {"cat": 8, "dog": 8}


def images(name):
    return {name.format(n=n, a=a, b=n // 8): png(pixels_of(n)) for n, a in enumerate(LABELS)}


def table(name):
    return as_csv([("file", "label"), *zip(images(name), LABELS, strict=True)])


def test_a_labelling_tools_tags_overrule_the_folders(tmp_path):
    rows = zip(images("lot_{b}/{n}.png"), LABELS, strict=True)
    tags = "".join(f'<image name="{file}"><tag label="{label}"/></image>' for file, label in rows)
    files = images("images/lot_{b}/{n}.png") | {"a.xml": f"<annotations>{tags}</annotations>"}
    assert bovw.scan(put(tmp_path, files))["classes"] == COUNTS


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("a/cat.12.jpg", "cat"),
        ("great_dane_100.jpg", "great_dane"),
        ("benign (3).png", "benign"),
        ("0012-Hot Dog.png", "Hot Dog"),
        ("cloudy12.jpg", "cloudy"),
        ("cat_a1b2c3d4e5.jpg", "cat"),
        ("cat_7_jpg.rf.0f3a9c77d2.jpg", "cat"),
        ("猫_1.jpg", "猫"),
        ("000123.jpg", ""),
    ],
)
def test_the_label_in_a_name_is_its_first_words(name, label):
    assert labels_in_names([name, "owl_1.jpg", "hen_1.jpg"])[name] == label


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("IMG_{n}_{a}.png", COUNTS),
        ("{b}_{n}.png", "01"),
        ("class{b}_{n}.png", ["class0", "class1"]),
    ],
)
def test_what_all_names_share_is_no_label(tmp_path, name, labels):
    found = bovw.scan(put(tmp_path, images(name)), labels_from_names=True)
    assert found["classes"] == dict.fromkeys(labels, 8)


def test_a_side_in_a_name_is_the_split(tmp_path):
    files = {
        k.replace("_0_", "_train_").replace("_1_", "_test_"): v
        for k, v in images("{a}_{b}_{n}.png").items()
    }
    found = bovw.scan(put(tmp_path, files), labels_from_names=True)
    assert (found["classes"], found["sides"]) == (COUNTS, {"train": 8, "test": 8})


def test_labels_in_names_are_offered_and_never_assumed(tmp_path):
    root = put(tmp_path, images("{a}.{n}.png"))
    with pytest.raises(DatasetError, match=r"cat and dog.*--labels-from-names"):
        bovw.run(root, preset="pixels")
    assert bovw.scan(root, labels_from_names=True)["classes"] == COUNTS


def test_subfolders_that_recur_are_asked_about_and_the_level_above_is_an_attribute(tmp_path):
    files = {
        k.replace("0/", "north/", 1).replace("1/", "south/", 1): v
        for k, v in images("{b}/{a}/{n}.png").items()
    }
    root = put(tmp_path, files)
    with pytest.raises(
        ChoiceError, match=r"north and south, or.*cat and dog.*--label-depth 1 or 2"
    ):
        list_dataset(root, Progress())
    assert list_dataset(root, Progress(), asks=False).counts == {"north": 8, "south": 8}
    dataset = list_dataset(root, Progress(), Choices(label_depth=2))
    assert (dataset.counts, dataset.entries[0].cells) == (COUNTS, ("north",))
    assert (
        list_dataset(put(tmp_path / "x", images("{a}/202{b}/{n}.png")), Progress()).counts == COUNTS
    )


def test_a_table_may_lie_anywhere_and_is_never_written_to(tmp_path):
    root, file = tmp_path / "photos", tmp_path / "test/labels.csv"
    put(tmp_path, images("photos/{n}.png") | {"test/labels.csv": table("{n}.png")})
    with pytest.raises(DatasetError, match=r"no images beside labels\.csv.*--table"):
        bovw.scan(file)
    project, before = bovw.run(root, table=file, preset="pixels"), file.read_bytes()
    project.edit(relabel={"0.png": "dog"})
    project.repair(tmp_path / "clean", findings=[])
    with pytest.raises(bovw.BovwError, match=r"labels\.csv"):
        project.table(file)
    assert file.read_bytes() == before
    file.unlink()
    assert bovw.scan(tmp_path / "clean")["classes"] == {"cat": 7, "dog": 9}


@pytest.mark.parametrize("start", ["../", "", "ABSOLUTE/"])
def test_an_opened_table_leads_to_its_images(tmp_path, start):
    written = table(start.replace("ABSOLUTE", tmp_path.as_posix()) + "photos/{b}/{n}.png")
    put(tmp_path, images("photos/{b}/{n}.png") | {"lists/labels.csv": written})
    assert bovw.scan(tmp_path / "lists/labels.csv")["classes"] == COUNTS
