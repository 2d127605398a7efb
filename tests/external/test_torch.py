"""They skip without PyTorch, torchvision and Hugging Face's libraries, none of which is a dependency."""

import json

import numpy as np
import PIL.Image
import pytest

import bovw_studio as bovw
from bovw_studio.external.stated import stated_by_files
from bovw_studio.predictors.onnx_files.input_spec import InputSpec, Shape
from tests.external.graphs import TINTS, write_tints
from tests.external.test_notebook import FAST, IMAGES, LABELS

torch = pytest.importorskip("torch")
vision = pytest.importorskip("torchvision")


def colour_module():
    head = torch.nn.Linear(3, 3)
    head.weight.data, head.bias.data = 50 * (torch.eye(3).flip(0) - 1 / 3), torch.zeros(3)
    pool = torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()
    return torch.nn.Sequential(torch.nn.BatchNorm2d(3), torch.nn.Dropout(0.9), *pool, head)


def test_a_module_is_run_for_evaluation_and_left_as_it_was(tmp_path):
    module, to_tensor = colour_module().double(), vision.transforms.ToTensor()
    module[1].eval()
    root = write_tints(tmp_path / "data", 12)
    with pytest.raises(bovw.BovwError, match="needs the argument “transform”"):
        bovw.audit(root, model=module, **FAST)
    report = bovw.audit(root, model=module, transform=to_tensor, classes=TINTS, **FAST)
    assert report.score["mean_class_accuracy"] == 1
    assert report.project.explain("red/red-0.png", "red", classifier="mine").max() > 0
    assert [part.training for part in (module, module[0], module[1])] == [True, True, False]
    assert not module[0].running_mean.any()


def test_a_subset_of_an_image_folder_gives_its_files_and_names(tmp_path):
    folder = vision.datasets.ImageFolder(write_tints(tmp_path, 12), vision.transforms.ToTensor())
    table = bovw.audit(torch.utils.data.Subset(folder, range(35, 5, -1)), **FAST).to_pandas()
    assert table.file.tolist() == [path for path, _ in folder.samples[35:5:-1]]
    assert table.label.tolist() == ["red"] * 12 + ["green"] * 12 + ["blue"] * 6


def test_a_dataset_is_read_without_its_transform_and_keeps_it():
    steps = vision.transforms.ToTensor(), vision.transforms.Normalize(0.5, 0.2)
    data = vision.datasets.FakeData(24, (3, 16, 16), 2, vision.transforms.Compose(steps))
    assert bovw.audit(data, **FAST).to_pandas().label.tolist() == [str(label) for _, label in data]
    assert data[0][0].min() < 0


def test_splits_of_hugging_face_keep_their_names_sides_and_pictures():
    hub = pytest.importorskip("datasets")
    features = hub.Features({"img": hub.Image(), "y": hub.ClassLabel(names=TINTS[::-1])})
    columns = {"img": [*map(PIL.Image.fromarray, IMAGES)], "y": [0, 1, 2] * 14}
    whole = hub.Dataset.from_dict(columns, features)
    splits = hub.DatasetDict(train=whole.select(range(24)), test=whole.select(range(24, 42)))
    table = bovw.audit(splits, **FAST).to_pandas()
    assert (table.label.tolist(), table.split.tolist()) == (LABELS, ["train"] * 24 + ["test"] * 18)
    assert (
        bovw.audit(whole, pred_probs=np.eye(3)[columns["y"]], **FAST).score["mean_class_accuracy"]
        == 1
    )


def fed_by_files(folder, image):
    stated = stated_by_files(folder / "m.onnx", {})
    (scale, normal), (fit, share) = stated.scale, stated.fit
    spec = InputSpec(
        Shape("NCHW", *stated.size, False),
        scale,
        stated.channels,
        fit,
        normal,
        share,
        stated.resampling,
    )
    return spec.tensor([spec.fitted(image)])[0]


@pytest.mark.parametrize(
    "model", ["ViT", "ConvNext", "DeiT", "CLIP", "MobileViT", "MobileNetV2", "EfficientNet"]
)
def test_an_image_is_fed_as_hugging_faces_processor_would(tmp_path, model):
    processor = getattr(pytest.importorskip("transformers"), f"{model}ImageProcessorPil")()
    if edge := {"ConvNext": 224, "MobileViT": 288}.get(model):  # As the published models have it.
        processor.size.shortest_edge = edge
    processor.save_pretrained(tmp_path)
    image = np.asarray(PIL.Image.fromarray(IMAGES[0]).resize((400, 300)))
    theirs = np.asarray(processor(PIL.Image.fromarray(image))["pixel_values"][0])
    assert np.abs(fed_by_files(tmp_path, image) - theirs).mean() < 0.03 * theirs.std()


@pytest.mark.parametrize("mode", ["center", "squash"])
def test_an_image_is_fed_as_timm_would(tmp_path, mode):
    timm = pytest.importorskip("timm")
    config = {
        "input_size": [3, 96, 96],
        "crop_pct": 0.95,
        "crop_mode": mode,
        "interpolation": "bicubic",
    }
    config |= {"mean": [0.4, 0.5, 0.6], "std": [0.3, 0.2, 0.1]}
    (tmp_path / "config.json").write_text(json.dumps({"pretrained_cfg": config}))
    theirs = timm.data.create_transform(**config)(PIL.Image.fromarray(IMAGES[0]))
    np.testing.assert_allclose(fed_by_files(tmp_path, IMAGES[0]), theirs, atol=1e-4)
