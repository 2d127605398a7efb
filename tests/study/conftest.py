import numpy as np
import PIL.Image
import pytest

from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.study.pipeline import run_study
from bovw_studio.study.settings import Settings


@pytest.fixture
def write_images(tmp_path):
    """Fills subfolders with noisy stripes, at one angle for each category, and gives the root."""

    def write(counts, seed=0, draw=None):
        random, root = np.random.default_rng(seed), tmp_path / "dataset"
        root.mkdir(exist_ok=True)
        for folder, count in counts.items():
            (root / folder).mkdir(parents=True, exist_ok=True)
            angle = ord(folder[-1])
            across = np.tensordot([np.cos(angle), np.sin(angle)], np.indices((24, 24)), 1)
            for number in range(count):
                stripes = 128 + 40 * np.sin(across / 2 + random.uniform(0, 2))[..., None]
                image = draw(folder) if draw else stripes + random.uniform(-85, 85, (24, 24, 3))
                PIL.Image.fromarray(image.astype(np.uint8)).save(root / folder / f"{number}.png")
        return root

    return write


@pytest.fixture
def run(work):
    """Runs a small study of a folder."""

    def run_small(root, preset="standard", work=work, edits=None, **changes):
        settings = Settings.from_preset(preset, **{"words": 12, "pixel_side": 6} | changes)
        listing = list_dataset(root, work.progress)
        decisions = Decisions().updated(listing, edits) if edits else None
        return run_study(listing, settings, work, decisions)

    return run_small
