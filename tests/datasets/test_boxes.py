import csv
import io
import json
import re

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bovw_studio as bovw
from bovw_studio.checks.backdrops import Backdrops, given_patches
from bovw_studio.datasets.boxes import BadBoxError, Box
from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.choices import Choices
from bovw_studio.datasets.companions import images_of
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.given_subjects import given_subject
from bovw_studio.datasets.reading import read_image
from bovw_studio.errors import ChangedImageError, ChoiceError
from tests.datasets.detections import (
    COLOURS,
    FORMS,
    MIXED,
    SINGLE,
    coco,
    cvat,
    picture,
    pictures,
    voc,
    yolo,
)
from tests.datasets.forms import as_zip, png, put
from tests.small_projects import current, tree_digest

PIXELS = {"preset": "pixels", "pixel_side": 8}
every_form = pytest.mark.parametrize("form", FORMS, ids=lambda form: form.__name__)


@pytest.fixture
def read(tmp_path, work):
    def read(files, **choices):
        root = put(tmp_path / "set", files)
        return check_dataset(list_dataset(root, work.progress, Choices(**choices)), work)

    return read


def subject_of(dataset, row):
    return given_subject(dataset.root, dataset.entries[row], (40, 80))


def drawn(edges):
    mask = np.zeros((40, 80), bool)
    mask[edges[1] : edges[3], edges[0] : edges[2]] = True
    return mask


@every_form
def test_one_kind_of_object_is_an_images_label_and_its_subject(read, form):
    dataset = read(form(SINGLE))
    assert not dataset.warnings + dataset.skipped
    for row, [(label, edges)] in enumerate(SINGLE):
        assert dataset.entries[row].category == label
        assert np.array_equal(subject_of(dataset, row), drawn(edges))


@every_form
def test_each_box_becomes_an_image_that_stays_with_its_source(read, form):
    with pytest.raises(ChoiceError, match=r"several labels.*--target.*--crop-boxes"):
        read(form(MIXED))
    dataset = read({}, crop_boxes=True)
    objects = [(n, *each) for n, own in enumerate(MIXED) for each in own]
    for entry, (n, label, (left, top, right, bottom)) in zip(dataset.entries, objects, strict=True):
        image = read_image(dataset.root, entry)
        assert (entry.category, entry.group.rpartition("/")[2]) == (label, f"{n}.png")
        assert image.shape[:2] == (entry.rows, entry.columns) == (bottom - top, right - left)
        assert np.abs(image - np.array(COLOURS[label])).max() < 9


def test_boxes_are_read_inside_a_zip_and_a_changed_source_is_noticed(read):
    assert read({"a.zip": as_zip(yolo(MIXED))}, crop_boxes=True).counts["no"] == 12
    dataset = read(yolo(MIXED), crop_boxes=True)
    put(dataset.root, {"images/0.png": picture(99, [])})
    with pytest.raises(ChangedImageError):
        read_image(dataset.root, dataset.entries[0])


def test_bad_annotations_are_named_and_the_rest_goes_on(read):
    files = yolo(SINGLE)
    files["labels/0.txt"] += (
        "\n7 .5 .5 .1 .1\n1 1.5 .5 .2 .2\n1 .5 .5 0 .2\n1 .5 x .2 .2\n1 .95 .5 .2 .2"
    )
    dataset = read(files | {"labels/99.txt": "1 .5 .5 .1 .1"}, crop_boxes=True)
    assert {each.path: each.reason for each in dataset.skipped} == {
        "images/0.png#box2": "in labels/0.txt, the class 7 is unknown",
        "images/0.png#box3": "the box lies outside its image",
        "images/0.png#box4": "the box has no area",
        "images/0.png#box5": "in labels/0.txt, its edges are not four numbers",
        "labels/99.txt": "there is no one image of this name",
    }
    assert (len(dataset.entries), dataset.entries[1].crop.edges) == (17, "68 16 80 24")
    assert "3 bad annotations" in dataset.warnings[0]


def test_an_image_with_no_yolo_file_is_a_negative_unless_its_folder_has_none(read):
    files = yolo(SINGLE) | pictures([[]], "images/bare{}.png") | pictures([[]] * 3, "test/{}x.png")
    dataset = read(files, target="cat")
    assert dataset.counts == {"cat": 8, "not cat": 9}
    assert "images/bare0.png" in dataset.warnings[0]


def test_xml_with_entities_is_never_expanded(read, tmp_path):
    entities = '<!DOCTYPE a [<!ENTITY cat "cat">]>'
    files = voc(SINGLE)
    files["Annotations/0.xml"] = entities + files["Annotations/0.xml"].replace("cat", "&cat;")
    dataset = read(files)
    assert dataset.counts["cat"] == 7
    assert "declares entities" in dataset.skipped[0].reason
    files = cvat(SINGLE)
    files["annotations.xml"] = entities + files["annotations.xml"]
    with pytest.raises(ChoiceError, match="declares entities"):
        bovw.scan(put(tmp_path / "other", files))


def test_boxes_drawn_before_a_photo_was_turned_are_refused(read):
    dataset = read(voc(SINGLE, (40, 80)))
    assert not any(entry.boxes for entry in dataset.entries)
    assert "on its side" in dataset.skipped[0].reason


def test_of_two_sets_of_annotations_the_fuller_is_used_and_either_can_be_chosen(read):
    files = yolo(SINGLE) | coco([[("no", (1, 1, 9, 9))]] * 10) | pictures(SINGLE)
    assert read(files).counts == {"cat": 8, "dog": 8}
    assert read({}, table="annotations/instances.json").counts == {"no": 10}


def test_boxes_of_one_class_leave_the_folders_in_charge(read):
    files = {}
    for n, [(label, _)] in enumerate(SINGLE):
        files |= {f"{label}/{n // 2}.png": picture(n, []), f"{label}/{n // 2}.txt": "0 .5 .5 .5 .5"}
    dataset = read(files)
    assert dataset.counts == {"cat": 8, "dog": 8}
    assert all(entry.has_subject for entry in dataset.entries)


def test_a_file_is_never_given_to_a_namesake_in_another_folder():
    files = ["labels/train/1.txt", "labels/train/2.txt", "far/away/3.txt"]
    images = ["images/train/1.png", "images/val/1.png", "images/val/2.png", "images/val/3.png"]
    assert images_of(files, images) == {files[0]: images[0], files[2]: images[3]}


def as_jpeg(pixels):
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("{}/{}_mask.png", lambda mask: png(255 * mask)),
        ("{}/masks/{}.png", png),
        ("{}/{}_trimap.png", lambda mask: png(2 - mask)),
        ("{}/{}_seg.jpg", lambda mask: as_jpeg(255 * mask)),
    ],
)
def test_a_mask_beside_an_image_is_its_subject(read, name, content):
    files = {}
    for n, [(label, edges)] in enumerate(SINGLE):
        files[f"{label}/{n // 2}.png"] = picture(n, [])
        files[name.format(label, n // 2)] = content(drawn(edges).astype(np.uint8))
    dataset = read(files)
    assert dataset.counts == {"cat": 8, "dog": 8}
    assert np.array_equal(
        subject_of(dataset, dataset.positions["dog/2.png"]), drawn(SINGLE[5][0][1])
    )


def test_an_empty_mask_does_not_give_its_label_away(read, work):
    files = {}
    for n, [(label, edges)] in enumerate(SINGLE):
        mask = png(255 * drawn(edges).astype(np.uint8) * (label == "cat"))
        files |= {f"{label}/{n}.png": picture(n, []), f"{label}/{n}_mask.png": mask}
    dataset = read(files)
    patches = given_patches(dataset.root, dataset.entries, work)
    assert np.array_equal(patches[:8], patches[8:])


@given(st.lists(st.floats(-2, 3), min_size=4, max_size=4), st.integers(1, 50), st.integers(1, 50))
def test_a_fitted_box_covers_pixels_and_fits_again_as_it_is(edges, rows, columns):
    try:
        box = Box("a", 1, *edges, 1, 1).fitted(rows, columns)
    except BadBoxError:
        return
    assert np.ones((rows, columns))[box.window(rows, columns)].size
    assert box.fitted(rows, columns) == box


def test_corrections_of_boxes_come_out_as_a_table_and_with_the_cleaned_copy(tmp_path):
    root = put(tmp_path / "set", voc(MIXED))
    before = tree_digest(root)
    bovw.run(root, project=tmp_path / "p.bovw", crop_boxes=True, **PIXELS)
    project = bovw.load(tmp_path / "p.bovw")
    sides = {(row["source"], row["split"]) for row in project.table()}
    assert len(sides) == len(MIXED)
    project.edit(relabel={"JPEGImages/1.png#box2": "cat"}, exclude=["JPEGImages/2.png#box1"])
    rows = [
        ["JPEGImages/1.png", "2", "60 10 78 38", "no", "cat"],
        ["JPEGImages/2.png", "1", "10 4 42 30", "cat", ""],
    ]
    assert [[str(cell or "") for cell in row.values()] for row in project.corrections()] == rows
    project.repair(tmp_path / "clean", findings=[])
    with (tmp_path / "clean/changes-to-boxes.csv").open(encoding="utf-8-sig") as file:
        assert [*csv.reader(file)][1:] == rows
    found = bovw.scan(tmp_path / "clean")
    assert (found["classes"], found["groups"]) == ({"cat": 8, "dog": 8, "no": 11}, 16)
    assert tree_digest(root) == before


def test_a_cleaned_copy_is_still_a_detection_set(tmp_path):
    project = bovw.run(put(tmp_path / "set", yolo(SINGLE)), **PIXELS)
    project.edit(exclude=["images/0.png"])
    project.repair(tmp_path / "a", findings=[])
    assert {path.stem for path in (tmp_path / "a/labels").iterdir()} == {*map(str, range(1, 16))}
    assert bovw.scan(tmp_path / "a")["classes"] == {"cat": 7, "dog": 8}
    project.edit(relabel={"images/2.png": "dog"})
    assert "old labels" in json.dumps(project.repair(tmp_path / "b", findings=[])["warnings"])
    assert bovw.scan(tmp_path / "b")["classes"] == {"cat": 6, "dog": 9}


def test_heat_is_measured_on_the_given_subject(tmp_path):
    project = bovw.run(put(tmp_path / "set", yolo(SINGLE)), **PIXELS)
    folders = {f"{'ab'[n % 2]}/{n}.png": picture(n, []) for n in range(12)}
    with pytest.raises(bovw.BovwError, match="boxes or masks"):
        bovw.run(put(tmp_path / "plain", folders), **PIXELS).heat_on_subject()
    for name, corner in {"looks": np.s_[8:26, 26:38], "cheats": np.s_[:, 60:]}.items():

        def model(images, corner=corner):
            return np.array([image[corner].mean(axis=(0, 1))[:2] for image in images]) / 20

        project.add_model(model, name=name, labels=["cat", "dog"])
    found = project.heat_on_subject()
    assert found["looks"]["heat"] / 2 > found["looks"]["area"] > found["cheats"]["heat"]


def test_given_boxes_overrule_the_networks_guess_at_the_subject(tmp_path, with_weights):
    corner = [[(label, (0, 0, 20, 20))] for [(label, _)] in SINGLE]
    files = yolo(corner) | pictures(SINGLE)
    subjects = (
        current(bovw.audit(put(tmp_path, files)).project).audit.checks.get(Backdrops).subjects
    )
    assert subjects[:, :8, :4].all()
    assert subjects.mean() == 1 / 8


def test_lists_of_names_that_disagree_are_asked_about(read):
    with pytest.raises(
        ChoiceError, match=r"coco\.yaml and data\.yaml name the classes differently"
    ):
        read(yolo(SINGLE) | {"coco.yaml": "names: [person, bicycle, car]"})
    assert read({}, table="data.yaml").counts == {"cat": 8, "dog": 8}


def test_yolos_own_file_gives_the_split_whatever_else_lies_beside_it(read):
    files = {
        re.sub(r"/(\d+)\.", lambda n: f"/{'ab'[int(n[1]) > 9]}/{n[1]}.", path): content
        for path, content in yolo(SINGLE).items()
    }
    files["data.yaml"] += "\ntrain: ../images/a\nval: images/b"
    dataset = read(files | pictures([[]], "runs/predict/x{}.png"))
    assert dataset.counts == {"cat": 8, "dog": 8}
    assert [entry.part for entry in dataset.entries] == ["train"] * 10 + ["validation"] * 6


def test_a_turned_box_is_the_upright_one_round_it(read):
    files = cvat([[("cat", (12, 16, 42, 24))]])
    files["annotations.xml"] = files["annotations.xml"].replace("<box", '<box rotation="90"')
    assert read(files).entries[0].boxes[0].edges == "23 5 31 35"
