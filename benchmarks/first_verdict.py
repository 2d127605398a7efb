"""The wait for the first verdict, beside one plain pass of the network and beside cleanlab's Datalab.

pip install ".[benchmarks]" torch transformers
python -m benchmarks.first_verdict DATASET [--every N]

The peers' passes of the network run on every nth image, and are scaled up.
"""

import argparse
import io
import time
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import PIL.Image

from benchmarks.running import Run, bovw, print_table
from bovw_studio.features.dinov2.graph import Transformer
from bovw_studio.features.dinov2.shapes import CELLS, INPUT, SIDE, WIDTH
from bovw_studio.features.networks.graph import Graph, Layers
from bovw_studio.features.networks.weights import DINOV2
from bovw_studio.project.file import open_project
from bovw_studio.study.study import Study
from bovw_studio.work.workers import in_chunks

BATCH = 8


def plain_pass(files: Sequence[Path]) -> float:
    """Standard operators in 32 bits, in a session with its default threads."""
    network = Transformer(Layers(Graph(), DINOV2.load(), WIDTH))
    model = network.add.model(
        {INPUT: (1, 3, SIDE, SIDE)}, {network.tokens(): (1, 1 + CELLS**2, WIDTH)}
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    began = time.perf_counter()
    for file in files:
        square = PIL.Image.open(file).convert("RGB").resize((SIDE, SIDE))
        session.run(None, {INPUT: np.float32(square).transpose(2, 0, 1)[None] / 255})
    return time.perf_counter() - began


def pytorch_pass(files: Sequence[Path]) -> float:
    import torch
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained("facebook/dinov2-small")
    model = AutoModel.from_pretrained("facebook/dinov2-small").eval()
    began = time.perf_counter()
    with torch.inference_mode():
        for some in in_chunks(files, BATCH):
            model(
                **processor([PIL.Image.open(f).convert("RGB") for f in some], return_tensors="pt")
            )
    return time.perf_counter() - began


def datalab(study: Study, files: Sequence[Path]) -> float:
    """Our class tokens stand in for those of the pass in PyTorch."""
    import datasets
    from cleanlab import Datalab
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    features, labels = study.embeddings[:, :WIDTH].astype(np.float32), study.dataset.labels
    began = time.perf_counter()
    held_out = cross_val_predict(LogisticRegression(), features, labels, method="predict_proba")
    data = datasets.Dataset.from_dict({"image": [*map(str, files)], "label": labels})
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        lab = Datalab(
            data.cast_column("image", datasets.Image()), label_name="label", image_key="image"
        )
        lab.find_issues(pred_probs=held_out, features=features)
    assert "blurry" in set(lab.get_issue_summary().issue_type), "Its image checks did not run."
    return time.perf_counter() - began


def audit(dataset: Path, scratch: Path) -> Run:
    scratch.mkdir()
    return bovw("audit", dataset, "-o", scratch / "p.bovw", "--cache-dir", scratch)


def after_edit(scratch: Path, *edit: str) -> Run:
    bovw("edit", scratch / "p.bovw", *edit)
    return bovw("repair", scratch / "p.bovw", "--edits-only", "--rerun", "--cache-dir", scratch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--every", type=int, default=1)
    given = parser.parse_args()
    with TemporaryDirectory() as name:
        whole, tenth = Path(name, "whole"), Path(name, "tenth")
        bovw("download", "dinov2-small")
        runs = {"The first verdict": audit(given.dataset, whole)}
        study = open_project(whole / "p.bovw").contents.current.study
        one, other = study.design.training_entries[:2]
        wrong = next(each for each in study.categories if each != one.category)
        runs["After a new label"] = after_edit(whole, "--relabel", one.path, "--to", wrong)
        runs["After an exclusion"] = after_edit(whole, "--exclude", other.path)
        files = [study.dataset.root / entry.path for entry in study.dataset.entries]
        for entry in study.dataset.entries[::10]:
            (link := tenth / entry.path).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(study.dataset.root / entry.path)
        runs["A tenth of the images"] = audit(tenth, Path(name, "small"))
    first, some = runs["The first verdict"], files[:: given.every]
    rows = [
        [title, f"{run.seconds:.1f}", f"{run.seconds / first.seconds:.2f}", f"{run.gigabytes:.2f}"]
        for title, run in runs.items()
    ]
    print_table([f"{len(files):,} images", "Seconds", "Ratio to the first", "Peak GB"], rows)
    for title, run in runs.items():
        print(title, *(f"{stage}: {s:.1f} s" for stage, s in run.stages.most_common(12)), sep="; ")
    print("Level:", first.output["summary"]["level"], flush=True)
    scale = len(files) / len(some)
    peers = {"One plain pass in ONNX Runtime": scale * plain_pass(some)}
    peers["PyTorch and Datalab"] = scale * pytorch_pass(some) + datalab(study, files)
    rows = [[name, f"{own:.0f}", f"{first.seconds / own:.2f}"] for name, own in peers.items()]
    print_table(["Peer", "Seconds", "The first verdict's ratio to it"], rows)


if __name__ == "__main__":
    main()
