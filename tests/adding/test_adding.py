import shutil

import numpy as np
import pytest
from onnx import TensorProto, helper

import bovw_studio as bovw
from bovw_studio.errors import ModelError
from tests.adding.graphs import (
    TINTS,
    brightness_model,
    by_colour,
    colour_model,
    save_graph,
    write_tints,
)
from tests.small_projects import QUICK, current


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adding")
    bovw.run(write_tints(folder / "tints"), **QUICK).save(folder / "p.bovw")
    return folder / "p.bovw"


@pytest.fixture
def project(saved):
    return bovw.load(saved)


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


def test_labels_out_of_order_are_rearranged_unless_they_are_to_be_kept(project):
    wrong = ["green", "red", "blue"]
    added = project.add_model(by_colour, name="m", labels=wrong)
    assert added["accuracy"] == 1
    assert "out of order" in added["set_up"]["warnings"][0]
    kept = project.add_model(by_colour, name="m", labels=wrong, keep_order=True)
    assert (kept["accuracy"], kept["set_up"]["is_near_chance"]) == (0, True)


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


def test_a_table_of_other_test_images_gets_a_study_that_tests_on_them(project, tmp_path):
    lines = ["image,label,prob_blue,prob_green,prob_red"]
    for at, name in enumerate(TINTS):
        for number in range(8):
            scores = ",".join(map(str, np.roll([0.98, 0.01, 0.01], at + (number == 0))))
            lines.append(f"C:\\elsewhere\\{name}-{number}.png,{name},{scores}")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    added = project.add_model(tmp_path / "t.csv", name="t")
    assert (added["study"], added["accuracy"]) == (2, 7 / 8)
    suspects = {each["path"] for each in project.audit(classifier="t")["label_suspects"]}
    assert suspects == {f"{name}/{name}-0.png" for name in TINTS}
