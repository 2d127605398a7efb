"""The manual's commands and snippets, run page by page in a folder with what they take for granted."""

import importlib.util
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import pytest

from bovw_studio.cli.app import main
from bovw_studio.datasets.demo import make_demo
from bovw_studio.datasets.demo.pictures import CATEGORIES
from bovw_studio.features.networks.weights import DINOV2
from bovw_studio.work.workers import working
from tests.datasets.detections import MIXED, yolo
from tests.datasets.forms import put
from tests.external.graphs import pooling_model

TOP = Path(__file__).parents[1]
PAGES = {page: page.read_text("utf-8") for page in [*TOP.glob("*.md"), *TOP.glob("docs/**/*.md")]}
NAMES = ["car", "fish", "house", "rocket"]


def blocks_of(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", PAGES[page], re.M | re.S)


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    with working() as work:
        make_demo(folder / "photos", work, images_per_category=14, with_mishaps=True)
        make_demo(folder / "new-photos", work, images_per_category=1, seed=1)
    for category in (each.name for each in CATEGORIES if each.name not in NAMES):
        shutil.rmtree(folder / "photos" / category)
    put(folder / "detections", yolo(MIXED))
    pooling_model(folder / "model.onnx", np.random.default_rng(0).normal(size=(3, 4)), [0] * 4)
    put(folder, {"model.txt": "\n".join(NAMES)})
    return folder


@pytest.fixture
def names(given, monkeypatch):
    """What a reader's notebook would hold by then. Every page gets one path, to share the cache."""
    shutil.rmtree(home := given.with_name("manual-home"), ignore_errors=True)
    monkeypatch.chdir(shutil.copytree(given, home))
    files = sorted(Path("photos").glob("*/*.jpg"))
    frame = pd.DataFrame({"path": map(str, files), "label": [file.parent.name for file in files]})
    frame.rename(columns={"label": "prediction"}).to_csv("predictions.csv", index=False)
    return {
        "frame": frame,
        "images": [*map(PIL.Image.open, files)],
        "labels": frame.label,
        "held_out": pd.get_dummies(frame.label).to_numpy(float),
        "module": lambda batch: batch.reshape(len(batch), -1)[:, :4] / 50,
        "preprocess": lambda image: image.resize((4, 4)),
        "names": NAMES,
    }


def run_line(line, monkeypatch):
    program, *arguments = shlex.split(line, comments=True)
    if program == "bovw":
        monkeypatch.setattr(sys, "argv", [program, *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        assert not ending.value.code, line
    else:  # The targets of make are what CI itself runs.
        assert program == "make", line
        subprocess.run([program, "--dry-run", *arguments], cwd=TOP, check=True)


@pytest.mark.parametrize("page", sorted(filter(blocks_of, PAGES)), ids=lambda page: page.stem)
def test_a_pages_commands_and_snippets_run(
    page, names, with_weights, real_weights, request, monkeypatch
):
    if "bovw download siglip-base" in PAGES[page]:
        request.getfixturevalue("with_text_weights")
        DINOV2.install(real_weights)
    for language, block in blocks_of(page):
        if language == "python":
            exec(block, names)
        for line in filter(None, block.splitlines()) if language == "sh" else ():
            run_line(line, monkeypatch)


def test_every_module_that_the_manual_runs_exists():
    modules = set(
        re.findall(r"python -m ((?:benchmarks|tests)\.[\w.]*\w)", "".join(PAGES.values()))
    )
    assert modules
    assert not [name for name in modules if not importlib.util.find_spec(name)]


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", PAGES[page], re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert not broken
