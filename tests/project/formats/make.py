"""Write a project in the current format, and the numbers that it must give for good.

Run `python -m tests.project.formats.make` from the top of the repository when FORMAT goes up.
The files of earlier formats stay as they are.
"""

import contextlib
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import bovw_studio as bovw
from bovw_studio.project.file import FORMAT, open_project, save_project
from tests.small_projects import full_project, save_image, write_stripes


def numbers_of(path, scratch):
    """Each study's mAPs, and its models' probabilities for a picture that arithmetic alone draws."""
    down, across, channel = np.indices((64, 80, 3))
    probe = 60 + 25 * (across // 2 % 5) + down * across % 23 + 9 * channel
    save_image(probe.astype(np.uint8), scratch / "probe.png")
    project, numbers = bovw.load(path), {}
    for number in project.studies():
        for name, result in project.select(number).results()["classifiers"].items():
            (found,) = project.classify(scratch / "probe.png", classifier=name)
            numbers[f"{number} {name}"] = {"map": result["map"], **found["probabilities"]}
    return numbers


def main():
    target = Path(__file__).resolve().with_name(f"format-{FORMAT}.bovw")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        root, draft = write_stripes(Path("stripes")), Path("draft.bovw")
        full_project(root).save(draft)
        # A relative root, so that the file names no folder of the machine that made it.
        save_project(open_project(draft).moved_to(root), draft)
        shutil.copyfile(draft, target)
        numbers = numbers_of(target, Path(folder))
    target.with_suffix(".json").write_text(json.dumps(numbers, indent=1) + "\n")


if __name__ == "__main__":
    main()
