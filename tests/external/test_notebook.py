"""Images, labels and models as a program holds them."""

import gc
import json
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import bovw_studio as bovw
from tests.external.graphs import TINTS, by_colour, tinted
from tests.small_projects import save_image

FAST = {"preset": "pixels", "pixel_side": 8, "classifiers": "gaussian_nb"}
LABELS = list(TINTS[::-1] * 14)
IMAGES = [tinted(name, np.random.default_rng(at)) for at, name in enumerate(LABELS)]
SCORES = np.roll(np.eye(3), 1, axis=1)[
    [TINTS.index(name) - (at >= 6) for at, name in enumerate(LABELS)]
]
"""In sorted order of the labels. The first six are wrong."""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """In two unrelated folders, with names that repeat."""
    folders = [tmp_path_factory.mktemp(name) for name in ("here", "there")]
    paths = [folders[at % 2] / ".hidden" / f"{at // 2}.png" for at in range(len(IMAGES))]
    for image, path in zip(IMAGES, paths, strict=True):
        save_image(image, path)
    return [*map(str, paths)]


FORMS = {
    "arrays": lambda _: (np.array(IMAGES), np.array(LABELS)),
    "floats by channel": lambda _: (np.array(IMAGES).transpose(0, 3, 1, 2) / 255, LABELS),
    "pictures": lambda _: ([*map(PIL.Image.fromarray, IMAGES)], pd.Series(LABELS)),
    "paths": lambda files: ([*map(Path, files)], LABELS),
    "pairs": lambda _: ([*zip(IMAGES, LABELS, strict=True)],),
    "pandas": lambda files: (
        pd.DataFrame({"path": files, "label": LABELS}, index=range(42, 0, -1)),
    ),
    "polars": lambda files: (pl.DataFrame({"image": files, "kind": LABELS}), "kind"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_score_on_every_row_in_its_order(files, form):
    report = bovw.audit(*FORMS[form](files), pred_probs=SCORES, **FAST)
    assert (report.score["images"], report.score["mean_class_accuracy"]) == (
        42,
        pytest.approx(6 / 7),
    )
    assert "all 42 images" in report.to_dict()["summary"]["score"]
    table = report.to_pandas()
    assert table.label.tolist() == LABELS
    assert (table.label != table.predicted).tolist() == [True] * 6 + [False] * 36
    study = report.project._record.study
    np.testing.assert_array_equal(
        study.read_at(study.dataset.positions[table.path[5]], None), IMAGES[5]
    )


def test_numbers_are_sorted_as_numbers_and_classes_overrule_that():
    numbers = [{"blue": 2, "green": 10, "red": 100}[name] for name in LABELS]
    plain = bovw.audit(IMAGES, numbers, pred_probs=SCORES, **FAST)
    turned = bovw.audit(IMAGES, numbers, pred_probs=SCORES[:, ::-1], classes=[100, 10, 2], **FAST)
    assert plain.score == turned.score
    assert plain.score["mean_class_accuracy"] == pytest.approx(6 / 7)


def test_a_frames_split_groups_and_columns_are_used(files):
    frame = pd.DataFrame({"path": files, "label": LABELS, "site": ["a", "b", None] * 14})
    sides, patients = ["train"] * 24 + ["test"] * 18, np.arange(42) // 6
    table = bovw.audit(frame, split=sides, groups=patients, **FAST).to_pandas()
    assert (table.split.tolist(), table.group.tolist()) == (sides, [*map(str, patients)])
    assert (table.file.tolist(), table.site.tolist()[:3]) == (files, ["a", "b", ""])
    assert bovw.run(frame, **FAST).results()["categories"]["red"] == {"train": 7, "test": 7}


def test_images_without_labels_get_their_checks():
    report = bovw.audit([*IMAGES, IMAGES[0]], **FAST)
    assert (report.level, report.score, len(report.rows())) == ("caution", None, 43)


def test_a_saved_report_outlives_its_program_and_is_saved_once(tmp_path):
    report = bovw.audit(IMAGES, LABELS, pred_probs=SCORES, **FAST)
    for _ in range(2):
        report.save(tmp_path / "p.bovw")
    bovw.audit(IMAGES[::-1], LABELS[::-1], project=tmp_path / "q.bovw", **FAST)
    score, staged = report.score, report.project._staged.root
    del report
    gc.collect()
    assert not staged.exists()
    assert {each.name for each in tmp_path.iterdir()} == {
        "p.bovw",
        "p-images",
        "q.bovw",
        "q-images",
    }
    project = bovw.load(tmp_path / "p.bovw")
    assert (project.audit()["classifier"], project.audit()["score"]) == ("mine", score)
    assert not any(project.changes().values())


def test_the_score_says_whether_the_model_is_known_not_to_have_seen_its_images():
    model = {"model": by_colour, "classes": TINTS}
    unknown = bovw.audit(IMAGES, LABELS, **model, **FAST).to_dict()
    assert "21 test images that were drawn here" in unknown["summary"]["score"]
    assert "not known whether it was trained on them" in unknown["summary"]["score"]
    tests = bovw.audit(IMAGES, LABELS, split="test", **model, **FAST).to_dict()
    assert (tests["score"]["images"], "never saw them" in tests["summary"]["score"]) == (42, True)


@pytest.mark.parametrize(("root", "inner"), [("photos", "test"), ("val", "")])
def test_a_lone_folder_of_test_images_is_scored_whole(tmp_path, root, inner):
    for at, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
        save_image(image, tmp_path / root / inner / label / f"{at}.png")
    report = bovw.audit(tmp_path / root, model=by_colour, classes=TINTS, **FAST)
    assert report.score["images"] == len(IMAGES)


def test_an_estimator_brings_its_classes_and_a_function_gets_the_originals():
    def colour(picture):
        return np.asarray(picture).mean(axis=(0, 1))

    estimator = LogisticRegression().fit([*map(colour, IMAGES)], LABELS)
    report = bovw.audit(IMAGES, LABELS, model=estimator, transform=colour, **FAST)
    assert report.score["mean_class_accuracy"] == 1
    assert report.project.explain(IMAGES[0], "red", classifier="mine").any()

    sizes = set()
    large = [image.repeat(12, 0).repeat(12, 1) for image in IMAGES[:18]]
    project = bovw.run([*zip(large, LABELS, strict=False)], **FAST)
    project.add_model(
        lambda batch: sizes.add(batch.shape[1:]) or by_colour(batch), name="f", labels=TINTS
    )
    assert sizes == {(576, 768, 3)}


@pytest.mark.parametrize(
    ("arguments", "keywords", "cause"),
    [
        ((IMAGES, LABELS[1:]), {}, "“labels” has 41 values, and there are 42"),
        ((IMAGES, SCORES), {}, "“labels” has several values"),
        ((LABELS, IMAGES), {}, "“labels” has several values"),
        ((IMAGES, LABELS), {"groups": [1]}, "“groups” has 1 values"),
        ((IMAGES, LABELS), {"split": ["later"] * 42}, "“split” has “later”"),
        ((IMAGES, LABELS), {"pred_probs": SCORES.T}, "“pred_probs” is shaped.*transposed"),
        ((IMAGES, LABELS), {"pred_probs": SCORES[:, :2]}, "“pred_probs” is shaped"),
        ((IMAGES, LABELS), {"pred_probs": SCORES * np.nan}, "“pred_probs” has NaN"),
        ((IMAGES, LABELS), {"pred_probs": SCORES, "classes": "abc"}, "“pred_probs” is shaped"),
        ((IMAGES, LABELS), {"pred_probs": SCORES, "classes": [*"abc"]}, "“classes” lacks"),
        ((IMAGES,), {"pred_probs": SCORES}, "“pred_probs”.*“labels”"),
        ((IMAGES, LABELS), {"transform": abs}, "“transform” needs"),
        ((IMAGES, LABELS), {"model": 3}, "“model” is a int"),
        ((np.array(IMAGES) - 128.0, LABELS), {}, r"image \d.*before they are normalised"),
        ((np.zeros((42, 64)), LABELS), {}, "image 0.*shaped"),
        ((["nowhere.png"] * 42, LABELS), {}, "nowhere.png"),
        ((pd.DataFrame({"a": [1], "b": [2]}),), {}, "no column “path”"),
        ((pd.DataFrame({"path": [1], "b": [2]}), "c"), {}, "“labels” names no column"),
        (("folder", LABELS), {}, "go with a frame"),
        ((7,), {}, "“dataset” is a int"),
    ],
)
def test_a_wrong_argument_is_named(arguments, keywords, cause):
    with pytest.raises(bovw.BovwError, match=cause):
        bovw.audit(*arguments, **keywords, **FAST)


def test_probabilities_in_another_order_are_reported_and_not_rearranged():
    report = bovw.audit(IMAGES, LABELS, pred_probs=np.roll(SCORES, 1, axis=1), **FAST)
    assert report.score["mean_class_accuracy"] < 0.2
    assert "out of order" in str(report.to_dict()["summary"]["points"])


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    notebook = json.loads(
        (Path(__file__).parents[2] / "docs/examples/audit.ipynb").read_text("utf-8")
    )
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in (each for each in notebook["cells"] if each["cell_type"] == "code"):
        exec("".join(cell["source"]), names)
    assert names["report"].score["images"] == len(names["table"]) == 600
    assert "data:image/jpeg" in names["report"]._repr_html_()
    assert bovw.load("digits.bovw").models() == {"mine": "scores"}
