"""Our graph of DINOv2-small beside its makers' implementation: agreement, and images a second.

    pip install torch transformers
    python -m benchmarks.network CALTECH

Both decode and resize the same files, and may use every core. PyTorch gets its best batch size.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import torch
from transformers import AutoModel

from benchmarks.running import print_table
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.features.dinov2.network import run_network, squeezed
from bovw_studio.features.dinov2.token_cache import WORKING_SIDE
from bovw_studio.features.networks.runtime import unit
from bovw_studio.features.networks.weights import DINOV2
from bovw_studio.work.progress import Progress
from bovw_studio.work.workers import in_chunks, working

IMAGES, ROUNDS = 128, 2
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    dataset = list_dataset(parser.parse_args().dataset, Progress())
    entries = dataset.entries[:: max(1, len(dataset.entries) // IMAGES)][:IMAGES]
    DINOV2.download(Progress())
    torch.set_num_threads(joblib.cpu_count())
    model = AutoModel.from_pretrained("facebook/dinov2-small").eval()

    def square(entry):
        return squeezed(read_image(dataset.root, entry, WORKING_SIDE))

    def theirs(batch, some):
        found = []
        for chunk in in_chunks(some, batch):
            pixels = (np.float32([square(entry) for entry in chunk]) / 255 - MEAN) / DEVIATION
            with torch.inference_mode():
                found += list(model(torch.from_numpy(pixels).permute(0, 3, 1, 2))[0].numpy())
        return found

    def ours(bits, some):
        with working() as work:
            return list(work.spread(lambda entry: run_network(square(entry), bits)[0], some))

    runs = {f"PyTorch, batches of {batch}": partial(theirs, batch) for batch in (1, 8)}
    runs |= {f"Here, {bits} bits": partial(ours, bits) for bits in (32, 8)}
    speeds, tokens = dict.fromkeys(runs, 0.0), {}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            run(entries[:2])
            began = time.perf_counter()
            found = run(entries)
            speeds[name] = max(speeds[name], len(entries) / (time.perf_counter() - began))
            tokens[name] = unit(np.array(found))
    peer = max(list(speeds)[:2], key=speeds.get)
    rows = []
    for name, speed in speeds.items():
        cosines = (tokens[name] * tokens[peer]).sum(axis=-1)
        agreement = cosines[:, 0].mean(), cosines[:, 1:].mean(), cosines.min()
        rows.append(
            [name, f"{speed:.1f}", f"{speed / speeds[peer]:.2f}", *map("{:.5f}".format, agreement)]
        )
    print_table(["", "Images/s", "Ratio", "Cosine: class", "Patches", "Worst token"], rows)


if __name__ == "__main__":
    main()
