"""What an export states of its input, its outputs and its labels, and what is asked where it does not."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import bovw_studio as bovw
from bovw_studio.errors import ModelError
from bovw_studio.external.labels import read_labels
from bovw_studio.external.stated import stated_by_files
from tests.external.graphs import TINTS, brightness_model, colour_model, pooling_model
from tests.small_projects import QUICK, save_image

SIGNED = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3, "do_normalize": True}


def choices_of(project, file, **given):
    added = project.add_model(file, name="m", **given)
    return added["set_up"]["choices"] | {
        "accuracy": added["accuracy"],
        "tried": len(added["set_up"]["alternatives"]),
    }


def test_a_repositorys_files_are_read_from_above_its_onnx_folder_and_the_user_overrules_them(
    project, tmp_path
):
    (tmp_path / "onnx").mkdir()
    file = brightness_model(tmp_path / "onnx/model.onnx", (None, 3, None, None), "signed")
    (tmp_path / "config.json").write_text(json.dumps({"id2label": dict(enumerate(TINTS))}))
    (tmp_path / "preprocessor_config.json").write_text(json.dumps({"size": 20} | SIGNED))
    found = choices_of(project, file)
    assert (found["size"], found["scale"], found["accuracy"], found["tried"]) == (
        "20 × 20",
        "signed",
        1,
        1,
    )
    found = choices_of(project, file, mean=[0.1, 0.2, 0.3], std=0.5)
    assert (found["size"], found["mean"], found["std"]) == (
        "20 × 20",
        "0.1, 0.2, 0.3",
        "0.5, 0.5, 0.5",
    )


@pytest.mark.parametrize(
    ("name", "config", "size", "fit"),
    [
        ("preprocessor_config.json", {"size": 224, "crop_pct": 0.875}, 224, ("crop", 0.875)),
        (
            "preprocessor_config.json",
            {"size": {"shortest_edge": 384}, "crop_pct": 0.875},
            384,
            ("squeeze", 1),
        ),
        (
            "preprocessor_config.json",
            {"size": {"shortest_edge": 256}, "crop_size": 224},
            224,
            ("crop", 0.875),
        ),
        (
            "config.json",
            {"pretrained_cfg": {"input_size": [3, 160, 160], "mean": [0] * 3, "std": [1] * 3}},
            160,
            ("crop", 0.875),
        ),
    ],
)
def test_each_way_to_state_a_size_is_read(tmp_path, name, config, size, fit):
    (tmp_path / name).write_text(json.dumps(config))
    stated = stated_by_files(tmp_path / "m.onnx", {})
    assert (stated.size, stated.fit, stated.scale) == ((size, size), fit, ("unit", None))


def test_ultralytics_metadata_is_read(project, tmp_path):
    metadata = {"task": "classify", "imgsz": "[32, 32]", "names": str(dict(enumerate(TINTS)))}
    found = choices_of(project, colour_model(tmp_path / "m.onnx", metadata=metadata))
    assert (found["fit"], found["scale"], found["accuracy"], found["tried"]) == (
        "crop",
        "unit",
        1,
        1,
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", "2 red\n0 blue\n1 green"),
        ("l.txt", "1: 'blue'\n2: 'green'\n3: 'red'"),
        ("l.csv", "index,name\n1,green\n0,blue\n2,red"),
        ("l.csv", "red,2\nblue,0\ngreen,1"),
        ("l.json", '{"class_to_idx": {"red": 2, "blue": 0, "green": 1}}'),
        ("l.yaml", "nc: 3\nnames:\n  0: blue\n  1: green\n  2: red"),
    ],
)
def test_the_usual_forms_of_label_file_agree(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_labels(tmp_path / name) == TINTS


def test_a_label_file_that_is_one_short_is_named(project, tmp_path):
    (tmp_path / "labels.txt").write_text("\n".join(TINTS))
    with pytest.raises(ModelError, match=r"4 outputs, and labels.txt lists 3.*background"):
        project.add_model(colour_model(tmp_path / "m.onnx", extra=1), name="m")


def with_second_head(file, weights):
    model = onnx.load(file)
    model.graph.initializer.append(numpy_helper.from_array(np.float32(weights), "other"))
    model.graph.node.append(helper.make_node("MatMul", ["features", "other"], ["z"]))
    model.graph.output.insert(
        0, helper.make_tensor_value_info("z", TensorProto.FLOAT, (None, weights.shape[1]))
    )
    onnx.save(model, file)
    return file


def test_of_two_heads_the_one_that_fits_is_taken_and_else_it_asks(project, tmp_path):
    given = {"labels": TINTS, "scale": "unit"}
    file = with_second_head(colour_model(tmp_path / "m.onnx"), np.ones((3, 2)))
    assert choices_of(project, file, **given)["head"] == "y"
    file = with_second_head(colour_model(tmp_path / "n.onnx"), -np.eye(3))
    with pytest.raises(ModelError, match=r"“z” \(3 wide\) and “y”.*--output"):
        project.add_model(file, name="m", **given)
    right, wrong = (choices_of(project, file, output=name, **given)["accuracy"] for name in "yz")
    assert right == 1
    assert wrong < 0.5


def test_logits_that_lie_between_0_and_1_are_still_logits(project, tmp_path):
    file = pooling_model(tmp_path / "m.onnx", np.eye(3)[::-1] - 1 / 3, [0.5] * 3)
    found = choices_of(project, file, labels=TINTS, scale="unit")
    assert (found["output"].split()[0], found["accuracy"]) == ("logits", 1)


def test_scales_that_tie_in_training_and_answer_differently_are_asked_about(tmp_path):
    random = np.random.default_rng(0)
    levels = {"train/dark": 20, "train/light": 235, "test/dark": 100, "test/light": 155}
    for number in range(40):
        folder = list(levels)[number % 4]
        image = random.normal(levels[folder], 4, (32, 32, 1)).repeat(3, 2).astype(np.uint8)
        save_image(image, tmp_path / f"data/{folder}/{number}.png")
    project = bovw.run(tmp_path / "data", **QUICK)
    file = pooling_model(tmp_path / "m.onnx", [[-1, 1]] * 3, [1, -1])
    with pytest.raises(
        ModelError, match=r"tie on the training images.*--scale \(.*signed or unit\)"
    ):
        project.add_model(file, name="m", labels=["dark", "light"])
    assert (
        project.add_model(file, name="m", labels=["dark", "light"], scale="imagenet")["accuracy"]
        == 1
    )


@pytest.mark.parametrize(
    "given", [{"mean": 0.5}, {"mean": [124, 116, 104], "std": 0.2}, {"mean": 0.5, "std": [1, 1]}]
)
def test_a_wrong_mean_or_deviation_is_named(project, tmp_path, given):
    with pytest.raises(bovw.BovwError, match=r"mean|std"):
        project.add_model(colour_model(tmp_path / "m.onnx"), name="m", **given)
