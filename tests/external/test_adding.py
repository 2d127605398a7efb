import shutil

import numpy as np
import pytest
from onnx import TensorProto, helper

import bovw_studio as bovw
from bovw_studio.errors import ModelError
from bovw_studio.predictors.onnx_files import runner
from tests.external.graphs import (
    TINTS,
    brightness_model,
    by_colour,
    colour_model,
    crash,
    save_graph,
)
from tests.small_projects import current


@pytest.mark.parametrize(
    ("shape", "scale", "ending", "kind"),
    [
        ((None, 3, 16, 16), "unit", None, TensorProto.FLOAT),
        ((4, 16, 16, 3), "signed", "Softmax", TensorProto.FLOAT),
        ((None, 256), "bytes", "LogSoftmax", TensorProto.FLOAT),
        ((1, 1, None, None), "bytes", None, TensorProto.UINT8),
    ],
)
def test_a_model_is_set_up_from_its_labels(project, tmp_path, shape, scale, ending, kind):
    file = brightness_model(tmp_path / "m.onnx", shape, scale, ending, kind)
    added = project.add_model(file, name="m", labels=TINTS)
    assert (added["set_up"]["choices"]["scale"], added["accuracy"]) == (scale, 1)


def test_labels_are_measured_as_stated_and_a_better_order_is_a_finding(project, tmp_path):
    file = brightness_model(tmp_path / "m.onnx", scale="signed")
    added = project.add_model(file, name="m", labels=["green", "blue", "red"])
    assert (added["accuracy"], added["set_up"]["choices"]["scale"]) == (1 / 3, "signed")
    assert "right 33.3%" in project.results()["headline"]
    points = project.audit(classifier="m")["summary"]["points"]
    (text,) = [each["text"] for each in points if each["subject"] == "label_order"]
    assert "“green” as blue and “blue” as green would give 100%" in text


def test_outputs_without_labels_are_matched_by_accuracy_unless_their_order_is_kept(project):
    def reversed_order(images):
        return by_colour(images)[:, ::-1]

    assert project.add_model(reversed_order, name="m")["accuracy"] == 1
    assert project.add_model(reversed_order, name="m", keep_order=True)["accuracy"] == 1 / 3


def test_no_held_out_figure_comes_from_images_that_may_have_trained_a_model(project):
    assert project.add_model(by_colour, name="m", labels=TINTS)["held_out_map"] is None
    assert {row["split"] for row in project.table(classifier="m") if row["predicted"]} == {"test"}


def test_a_misspelled_label_is_asked_about(project):
    with pytest.raises(bovw.BovwError, match="Did you mean “green”"):
        project.add_model(by_colour, name="m", labels=["blue", "grene", "red"])


def test_a_training_list_that_mostly_matches_nothing_clears_no_image(project, tmp_path):
    (tmp_path / "train.txt").write_text(
        "\n".join(["red/red-0.png", "x/1.png", "x/2.png", "x/3.png"])
    )
    with pytest.raises(bovw.BovwError, match="match no image"):
        project.add_model(by_colour, name="m", labels=TINTS, split=tmp_path / "train.txt")


@pytest.mark.parametrize("options", [{}, {"layout": "NHWC"}, {"pools": False}])
def test_the_heat_lies_on_the_patch_of_colour(project, saved, tmp_path, options):
    file = colour_model(tmp_path / "m.onnx", **options)
    added = project.add_model(file, name="m", labels=TINTS, fit="squeeze")
    by_activation = added["set_up"]["choices"]["heat_maps"] == "class activation"
    assert by_activation == options.get("pools", True)
    heat, study = project.explain("red/red-0.png", "red", classifier="m"), current(project).study
    image = study.read(study.dataset.positions["red/red-0.png"])
    patch = image[..., 0] > image[..., 1]
    assert heat[patch].mean() > 3 * np.abs(heat[~patch]).mean()


def test_results_outlive_the_model_and_a_changed_file_is_noticed(project, tmp_path):
    file = colour_model(tmp_path / "m.onnx")
    project.add_model(file, name="file", labels=TINTS)
    project.add_model(by_colour, name="function")
    before = project.audit(classifier="function")
    project.save(tmp_path / "p.bovw")
    colour_model(file, channels="bgr")
    opened = bovw.load(tmp_path / "p.bovw")
    assert opened.models() == {"file": "changed", "function": "gone"}
    with pytest.raises(ModelError, match="has changed"):
        opened.explain("red/red-0.png", "red", classifier="file")
    file.unlink()
    assert opened.audit(classifier="function") == before
    assert opened.results()["classifiers"]["file"]["accuracy"] == 1
    opened.remove_model("function")
    assert opened.models() == {"file": "gone"}


def test_a_file_that_is_no_classifier_gets_its_cause_named(project, tmp_path):
    def graph(name, node, given, taken, **options):
        return save_graph(tmp_path / name, [node], [("x", *given)], [("y", *taken)], **options)

    image, ids = (TensorProto.FLOAT, (1, 3, 8, 8)), (TensorProto.INT64, (1, 9))
    same = helper.make_node("Identity", ["x"], ["y"])
    strange = helper.make_node("Magic", ["x"], ["y"], domain="mine")
    damaged = shutil.copy(colour_model(tmp_path / "whole.onnx"), tmp_path / "cut.onnx")
    damaged.write_bytes(damaged.read_bytes()[:200])
    causes = {
        "damaged": damaged,
        "text model": graph("a.onnx", same, ids, ids),
        "detector": graph("b.onnx", same, image, image),
        "operator mine:Magic": graph("c.onnx", strange, image, image, domains=["mine"]),
        "NaN": lambda images: np.full((len(images), 3), np.nan),
    }
    for cause, model in causes.items():
        with pytest.raises(ModelError, match=cause):
            project.add_model(model, name="m")


def test_one_sigmoid_is_the_second_label_and_unknown_categories_are_mistakes(project, tmp_path):
    file = brightness_model(tmp_path / "m.onnx", ending="Sigmoid", classes=(0, 2))
    added = project.add_model(file, name="m", labels=["blue", "red"])
    assert added["set_up"]["choices"]["output"] == "one probability"
    assert added["mean_class_accuracy"] == pytest.approx(2 / 3)
    assert "no label for 1 category (green)" in added["set_up"]["warnings"][0]


def test_labels_come_from_the_metadata_or_from_beside_the_file(project, tmp_path):
    names = "{0: 'Blue', 1: 'Green', 2: 'Red', 3: 'Mauve'}"
    inside = colour_model(tmp_path / "a.onnx", extra=1, metadata={"names": names})
    (tmp_path / "labels.txt").write_text("0 Blue\n1 Green\n2 Red\n")
    for file, source in (
        (inside, "its metadata"),
        (colour_model(tmp_path / "b.onnx"), "labels.txt"),
    ):
        added = project.add_model(file, name="m")
        assert (added["set_up"]["choices"]["labels_from"], added["accuracy"]) == (source, 1)


def test_a_scale_that_only_saturates_the_model_is_not_chosen(project, tmp_path):
    added = project.add_model(colour_model(tmp_path / "m.onnx"), name="m", labels=TINTS)
    assert added["set_up"]["choices"]["scale"] not in ("bytes", "caffe")


def test_the_user_overrules_the_search(project, tmp_path):
    file = brightness_model(tmp_path / "m.onnx", scale="unit")
    added = project.add_model(file, name="m", labels=TINTS, scale="bytes")
    assert added["set_up"]["choices"]["scale"] == "bytes"
    assert added["set_up"]["is_near_chance"]
    assert "not clearly better than guessing" in str(project.audit()["summary"]["not_checked"])


def test_a_model_trained_on_test_images_gets_a_study_that_tests_on_others(project, tmp_path):
    seen = [f"{name}/{name}-{number}.png" for name in TINTS for number in range(14)]
    (tmp_path / "train.txt").write_text("\n".join(seen))
    added = project.add_model(by_colour, name="m", split=tmp_path / "train.txt")
    study = current(project).study
    tested = {study.dataset.entries[row].path for row in np.flatnonzero(study.design.split.test)}
    assert (added["study"], len(tested), tested & set(seen)) == (2, 30, set())


def test_training_images_under_other_names_get_a_warning(project, tmp_path):
    (tmp_path / "train.txt").write_text("red/red-0.png\nIMG_0001.png")
    added = project.add_model(by_colour, name="m", split=tmp_path / "train.txt")
    assert "no image here matches 1 row, such as IMG_0001.png" in str(added["set_up"]["warnings"])


def test_a_crash_of_the_model_harms_neither_the_project_nor_the_next_model(
    project, tmp_path, monkeypatch
):
    file = colour_model(tmp_path / "m.onnx")
    with monkeypatch.context() as patch:
        patch.setattr(runner, "_answer", crash)
        with pytest.raises(ModelError, match="crashed the process"):
            project.add_model(file, name="m", labels=TINTS)
    assert not project.is_modified
    assert project.add_model(file, name="m", labels=TINTS)["accuracy"] == 1


def test_opening_and_reading_a_project_runs_none_of_its_models(project, tmp_path, monkeypatch):
    project.add_model(colour_model(tmp_path / "m.onnx"), name="<b>m", labels=TINTS)
    audit = project.audit(classifier="<b>m")
    project.save(tmp_path / "p.bovw")
    monkeypatch.setattr(runner, "_ask", lambda *_: pytest.fail("The model was run."))
    opened = bovw.load(tmp_path / "p.bovw")
    assert opened.models() == {"<b>m": "ready"}
    assert (opened.results(), opened.tables()) == (project.results(), project.tables())
    assert opened.audit(classifier="<b>m") == audit
    (tmp_path / "m.onnx").unlink()
    report = opened.export(tmp_path / "out")[-1].read_text()
    assert "&lt;b&gt;m" in report
    assert "<b>m" not in report
    assert "never saw" in report


def test_two_programs_that_each_add_a_model_keep_both(saved, tmp_path):
    path = shutil.copy(saved, tmp_path / "p.bovw")
    one, other = bovw.load(path), bovw.load(path)
    for name, project in {"one": one, "other": other}.items():
        project.add_model(by_colour, name=name)
        project.audit(classifier=name)
        project.save(path)
    assert current(bovw.load(path)).audit.verdicts.keys() == {"logistic", "one", "other"}
