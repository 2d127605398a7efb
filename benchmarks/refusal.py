"""How often "not sure" is said of unknown categories and of known ones, and an export's agreement.

    python -m benchmarks.refusal CALTECH [--preset learned] [--seeds 1 2]

Each seed draws ten known categories, and five images of every other.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import PIL.Image

import bovw_studio as bovw
from benchmarks.running import print_table
from bovw_studio.datasets.discovery import list_dataset

KNOWN, STRANGERS = 10, 5
TWINS = {"Faces": "Faces_easy", "Faces_easy": "Faces"}
"""Caltech-101 holds the same photographs under both names."""


def exported_labels(project: bovw.Project, paths: list[Path]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        exported = project.export_model(Path(folder, "model.onnx"))
        session, labels = onnxruntime.InferenceSession(exported["path"]), []
    for path in paths:
        with PIL.Image.open(path) as file:
            square = np.float32(file.convert("RGB").resize((exported["side"],) * 2)) / 255
        (probabilities,) = session.run(None, {"image": square.transpose(2, 0, 1)[None]})
        labels.append(exported["labels"][probabilities.argmax()])
    return labels


def measure(root: Path, preset: str, seed: int) -> list[str]:
    dataset, random = list_dataset(root, bovw.Progress()), np.random.default_rng(seed)
    names = [name for name in dataset.categories if name != dataset.likely_background]
    known = set(random.choice(names, KNOWN, replace=False).tolist())
    others = set(names) - known - {TWINS.get(name) for name in known}
    files = {name: [e.path for e in dataset.entries if e.category == name] for name in names}
    strangers = [p for name in sorted(others) for p in random.choice(files[name], STRANGERS, False)]
    with tempfile.TemporaryDirectory() as folder:
        for name in known:
            Path(folder, name).symlink_to(root.resolve() / Path(files[name][0]).parent)
        project = bovw.run(
            folder, preset=preset, classifiers="naive_bayes", train_per_class=30, seed=seed
        )
        study = project._record.study
        tests = [
            Path(folder, study.dataset.entries[row].path)
            for row in np.flatnonzero(study.design.split.test)
        ]
        own, strange = project.classify(tests), project.classify([root / p for p in strangers])
        shares = [np.mean([each["label"] is None for each in found]) for found in (strange, own)]
        if preset == "learned":
            likeliest = [next(iter(each["probabilities"])) for each in own]
            shares.append(np.mean(np.array(exported_labels(project, tests)) == likeliest))
    return [str(seed), f"{len(strangers)} and {len(tests)}", *(f"{share:.1%}" for share in shares)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--preset", default="learned")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    given = parser.parse_args()
    rows = [measure(given.dataset, given.preset, seed) for seed in given.seeds]
    header = ["Seed", "Images", "Others refused", "Known refused", "Export agrees"]
    print_table(header[: len(rows[0])], rows)


if __name__ == "__main__":
    main()
