"""The examples of docs/reference/architecture.md, put into a copy of the package just as it says."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
ADDITIONS = [
    # The example, where it goes, what it defines, the file of the list, and the line after ours.
    ("colour_cells", "features", "ColourCells", "study/presets.py", '    "pixels": Preset('),
    (
        "nearest_thumbnail",
        "predictors",
        "NearestThumbnail",
        "predictors/__init__.py",
        "    ScoresOnly,",
    ),
    ("red_cast", "checks/artifacts", "RED_CAST", "checks/artifacts/__init__.py", "    BLUR,"),
]
ENTRIES = {"ColourCells": '"cells": Preset("Cells", ColourCells, "Plain colours.")'}
RENAMED = {"Desaturate": "TurnGrey", "Trees": "TreeEnsemble", "Pixels": "RawPixels"}


def test_each_seam_takes_one_file_and_one_entry_and_old_projects_still_open(tmp_path):
    for name in ("bovw_studio", "resources"):
        shutil.copytree(TOP / name, tmp_path / name)
    package = tmp_path / "bovw_studio"
    for example, folder, name, listing, next_line in ADDITIONS:
        shutil.copy(TOP / "docs" / "examples" / f"{example}.py", package / folder)
        source = (package / listing).read_text("utf-8")
        module = f"bovw_studio.{folder.replace('/', '.')}.{example}"
        source = source.replace("\nfrom ", f"\nfrom {module} import {name}\nfrom ", 1)
        source = source.replace(next_line, f"    {ENTRIES.get(name, name)},\n{next_line}")
        (package / listing).write_text(source, "utf-8")
    shutil.copy(TOP / "docs" / "examples" / "tiny_images.py", package / "checks")
    catalogue = package / "checks" / "catalogue.py"
    line = '_CHECKS = (\n    "tiny_images:TinyImages",'
    catalogue.write_text(catalogue.read_text("utf-8").replace("_CHECKS = (", line), "utf-8")
    _rename_classes(package)

    trials = Path(__file__).with_name("trials.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", trials]
    command += ["-o", f"pythonpath='{tmp_path}' '{TOP}'", "--basetemp", tmp_path / "scratch"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def _rename_classes(package):
    """In code, and not within the quotes of a title or of a migration."""
    names = re.compile(r'(?<!")\b({})\b(?!")'.format("|".join(RENAMED)))
    for path in package.rglob("*.py"):
        source = path.read_text("utf-8")
        # An untouched file keeps its compiled kernels.
        if (renamed := names.sub(lambda found: RENAMED[found[0]], source)) != source:
            path.write_text(renamed, "utf-8")
