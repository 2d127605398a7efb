"""Real networks as modules, as ONNX files and as probabilities. It needs torch, timm and transformers.

python -m benchmarks.routes agreement CALTECH [--per-category N]
python -m benchmarks.routes verdicts DATASET [--every N]
"""

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import PIL.Image
import timm
import torch
import transformers
from huggingface_hub import snapshot_download
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import bovw_studio as bovw
from benchmarks.running import print_table
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.external.labels import match_labels
from bovw_studio.work.progress import Progress

RESNET, VIT = "timm/resnet18.a1_in1k", "google/vit-base-patch16-224"


def network(name: str) -> tuple[Any, Any]:
    """Return the module, and its maker's function from a PIL image to a tensor."""
    if name == VIT:
        processor = transformers.AutoImageProcessor.from_pretrained(name)
        module = transformers.AutoModelForImageClassification.from_pretrained(name)
        return module.eval(), lambda image: processor(image, return_tensors="pt").pixel_values[0]
    module = timm.create_model(f"hf_hub:{name}", pretrained=True).eval()
    return module, timm.data.create_transform(**timm.data.resolve_model_data_config(module))


@torch.no_grad()
def own_pipeline(module: Any, transform: Any, files: Sequence[Path]) -> torch.Tensor:
    inputs = (transform(PIL.Image.open(file).convert("RGB"))[None] for file in files)
    return torch.cat([getattr(each, "logits", each) for each in map(module, inputs)])


def exported(name: str, module: Any, labels: Sequence[str], folder: Path) -> Path:
    """Write the module as ONNX, beside the configuration files of its repository."""
    shutil.copytree(snapshot_download(name, allow_patterns="*.json"), folder, ignore=_weights)
    if name == RESNET:  # timm's configuration lists no labels.
        (folder / "labels.txt").write_text("\n".join(labels))
    torch.onnx.export(module, (torch.zeros(1, 3, 224, 224),), folder / "model.onnx", dynamo=False)
    return folder / "model.onnx"


def _weights(_: str, names: list[str]) -> list[str]:
    return [name for name in names if not name.endswith(".json")]


def agreement(caltech: Path, per_category: int, scratch: Path) -> None:
    labels = [*transformers.AutoConfig.from_pretrained(VIT).id2label.values()]
    categories = sorted(each.name for each in caltech.iterdir() if each.is_dir())
    meant = np.array(match_labels(labels, categories))
    known = np.unique(meant[meant >= 0])
    for name in (categories[at] for at in known):
        files = sorted((caltech / name).glob("*.jpg"))
        for side, own in {"train": files[:3], "test": files[3 : 3 + per_category]}.items():
            (folder := scratch / "images" / side / name).mkdir(parents=True)
            for file in own:
                shutil.copy(file, folder)
    project = bovw.run(scratch / "images", preset="pixels", classifiers="gaussian_nb")
    rows = []
    for name in (RESNET, VIT):
        module, transform = network(name)
        file = exported(name, module, labels, scratch / name)
        project.add_model(module, name="module", transform=transform, labels=labels)
        project.add_model(file, name="ONNX")
        ours = [
            {row["path"]: row["predicted"] for row in project.table(classifier=route)}
            for route in ("module", "ONNX")
        ]
        paths = [path for path, answer in ours[0].items() if answer]
        logits = own_pipeline(module, transform, [scratch / "images" / path for path in paths])
        shares = logits.softmax(1).numpy() @ (meant[:, None] == known)
        theirs = np.array(categories)[known[shares.argmax(1)]]
        agreed = [np.mean(theirs == [answers[path] for path in paths]) for answers in ours]
        rows.append([name, len(known), len(paths), *(f"{share:.1%}" for share in agreed)])
    print_table(["Network", "Categories", "Images", "As a module", "As ONNX"], rows)


def verdicts(root: Path, every: int, scratch: Path) -> None:
    dataset = list_dataset(root, Progress())
    entries = dataset.entries[::every]
    files = [root / entry.path for entry in entries]
    labels = np.array(dataset.categories)[dataset.labels[::every]]
    taught = np.array([e.part == "train" if e.part else at % 4 > 0 for at, e in enumerate(entries)])
    module, transform = network(RESNET)
    module.reset_classifier(0)
    features = own_pipeline(module, transform, files).numpy()
    head = LogisticRegression(max_iter=2000).fit(features[taught], labels[taught])
    held_out = head.predict_proba(features)
    held_out[taught] = cross_val_predict(
        head, features[taught], labels[taught], method="predict_proba"
    )
    module.fc = torch.nn.Linear(*head.coef_.shape[::-1])
    module.fc.weight.data = torch.tensor(head.coef_, dtype=torch.float32)
    module.fc.bias.data = torch.tensor(head.intercept_, dtype=torch.float32)
    classes = head.classes_.tolist()
    routes = {
        "Probabilities": {"pred_probs": held_out},
        "ONNX": {"model": exported(RESNET, module, classes, scratch / "resnet")},
        "Module": {"model": module, "transform": transform, "classes": classes},
    }
    for route, given in routes.items():
        report = bovw.audit(files, labels, split=np.where(taught, "train", "test"), **given)
        print(f"{route}, {len(files):,} images: {report.level}. {report.sentence}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["agreement", "verdicts"])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--per-category", type=int, default=10**6)
    parser.add_argument("--every", type=int, default=1, help="take only every nth image")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if given.measure == "agreement":
            agreement(given.dataset, given.per_category, Path(scratch))
        else:
            verdicts(given.dataset, given.every, Path(scratch))


if __name__ == "__main__":
    main()
