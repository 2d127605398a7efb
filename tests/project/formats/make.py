"""Write sample projects in the current format, and the numbers that they must give for good.

Run `python -m tests.project.formats.make` from the top of the repository after a change of the
schema. The samples of a released format are never made again.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import bovw_studio as bovw
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.retouches import retouched
from bovw_studio.project.file import open_project, save_project
from bovw_studio.project.format import FORMAT
from tests.audit.scenes import rotated, scene, stamped, vignetted, write_creatures, write_lettered
from tests.external.graphs import TINTS, by_colour, colour_model, write_tints
from tests.project.formats.schema import project_schema
from tests.small_projects import (
    QUICK,
    TABLE,
    current,
    full_project,
    save_image,
    with_frame,
    with_scores_only,
    write_stripes,
)

RELEASED_FORMAT = 2
"""The newest format that users have. Raise it with a release."""
FOLDER = Path(__file__).resolve().parent
_FLAWS = {
    "frame": with_frame,
    "rotation": lambda image: rotated(image)[0],
    "vignette": lambda image: vignetted(image)[0],
    "overlay": lambda image: stamped(image)[0],
    "greyscale": lambda image: image[..., [1, 1, 1]],
    "size": lambda image: image[:100, :100],
    "encoding": lambda image: image,
    "brightness": lambda image: image // 4,
    "blur": lambda image: cv2.GaussianBlur(image, (0, 0), 3),
}


def stripes_project():
    return full_project(write_stripes(Path("stripes")))


def repairs_project():
    """Every kind of finding and its repair, with copies, suspect labels and a skipped file."""
    root = Path("flawed")
    for at, (kind, flaw) in enumerate(_FLAWS.items()):
        for number in range(14):
            name = f"{number}.{'jpg' if kind == 'encoding' else 'png'}"
            save_image(flaw(scene(100 * at + number, 120, 160)), root / kind / name)
    shutil.copy(root / "frame" / "0.png", root / "frame" / "copy.png")
    (root / "blur" / "broken.png").write_bytes(b"not an image")
    project = bovw.run(root, **QUICK)
    project.repair(findings=[*_FLAWS, "duplicates", "suspects"], rerun=True)
    project.audit(classifier="logistic")
    project.edit(exclude_categories="size")
    return project.select(1)


def glyphs_project():
    """Digits on a plain ground, in groups, with their own split and a model from outside."""
    root, random = Path("glyphs"), np.random.default_rng(0)
    for part, digit, number in np.ndindex(2, 3, 12):
        page, place = np.zeros((28, 28, 3), np.uint8), random.integers((4, 20), (10, 25))
        cv2.putText(page, str(digit), place.tolist(), 0, random.uniform(0.6, 0.8), (255,) * 3, 2)
        writer = f"writer-{part}-{number % 4}"
        save_image(page, root / ("train", "test")[part] / str(digit) / writer / f"{number}.png")
    cv2.imwrite(str(root / "train" / "2" / "deep.png"), page[..., 0].astype(np.uint16) * 16)
    project = bovw.run(root, preset="pixels", pixel_side=8, groups_from_subfolders=True)
    project.audit()
    return with_scores_only(project)


def learned_project():
    """Backdrops, a moved word, and the repair that keeps only subjects."""
    root = write_creatures(Path("creatures"))
    project = bovw.run(root, preset="learned", words=24, classifiers="knn", final_fit=True)
    project.subject_words(add=project.subject_words()[:1])
    project.repair(findings="backdrop", rerun=True)
    return project.select(1)


def annotated_project():
    """Attributes, boxes, marks of each sort, an expected baseline, and their repairs."""
    root = Path("lettered")
    boxes, lines = write_lettered(root, 20), ["file,label,split,clinic"]
    for number in range(40):
        label, part = ("plain", "marked")[number % 2], "train" if number < 20 else "test"
        lines.append(f"{label}/{number}.png,{label},{part},{'C' if part == 'test' else label}")
        (root / label / f"{number}.txt").write_text("0 0.5 0.5 0.6 0.6")
    (root / "labels.csv").write_text("\n".join(lines))
    project = bovw.run(root, **QUICK)
    project.mark("marked/1.png", boxes["marked/1.png"], name="R", reject="marked/3.png")
    project.mark("marked/1.png", (0, 0, 20, 20), name="corner", fixed=True)
    project.mark(name="words", words=[1, 2])
    project.repair(findings=["mark", "attribute"], rerun=True)
    project.expect("rim", "They are scenes")
    return project.select(1)


def own_models_project():
    """An ONNX file, a table and a function, each with its verdicts."""
    root = write_tints(Path("tints"), count=12)
    project = bovw.run(root, **QUICK)
    rows = [f"{path},{path.parent.name.replace('red', 'blue')}" for path in root.glob("*/*")]
    Path("table.csv").write_text("\n".join(["file,prediction", *sorted(rows)]))
    project.add_model(colour_model(Path("colour.onnx")), name="file", labels=TINTS)
    project.add_model(by_colour, name="swapped", labels=TINTS[::-1])
    project.add_model("table.csv", name="table")
    project.add_model(by_colour, name="function")
    project.audit(classifier="file")
    record = current(project)
    results = {name: _without_folders(result) for name, result in record.study.results.items()}
    study = replace(record.study, results=results)
    project._contents = project._contents.updating(replace(record, study=study))
    return project


def _without_folders(result):
    if not result.set_up:
        return result
    model, name = result.source, Path(result.set_up.source).name
    if result.set_up.origin == "onnx":
        model = replace(model, file=replace(model.file, path=Path("gone", name + ".gone")))
    return replace(result, source=model, set_up=replace(result.set_up, source=name))


SAMPLES = {
    "": stripes_project,
    "-repairs": repairs_project,
    "-glyphs": glyphs_project,
    "-learned": learned_project,
    "-annotated": annotated_project,
    "-own": own_models_project,
}


def _probe():
    """A picture that arithmetic alone draws."""
    down, across, channel = np.indices((64, 80, 3))
    return (60 + 25 * (across // 2 % 5) + down * across % 23 + 9 * channel).astype(np.uint8)


def numbers_of(path, scratch):
    """Each study's mAPs, and the probe's probabilities from the models that need no download."""
    save_image(_probe(), scratch / "probe.png")
    project, numbers = bovw.load(path), {}
    for number in project.studies():
        for name, result in project.select(number).results()["classifiers"].items():
            numbers[f"{number} {name}"] = {"map": result["map"]}
            if (
                name != TABLE.id
                and "set_up" not in result
                and "embedding" not in project.results()["classifiers"]
            ):
                (found,) = project.classify(scratch / "probe.png", classifier=name)
                numbers[f"{number} {name}"] |= found["probabilities"]
    return numbers


def reports_of(path):
    """Each study's results and audit as a script gets them, and what its retouches do."""
    project, reports = bovw.load(path), {}
    project._contents = replace(project._contents, decisions=Decisions())  # They settle suspects.
    for record in open_project(path).contents.records:
        steps = {e.path: e.retouches for e in record.study.dataset.entries[::5] if e.retouches}
        reports[record.title] = {
            "results": project.select(record.number).results(),
            "audit": record.audit and project.audit(classifier=record.audit.classifier),
            "retouched": {name: retouched(_probe(), s, 80).mean() for name, s in steps.items()},
        }
    return json.loads(json.dumps(reports))


def write_sample(name, make):
    target = FOLDER / f"format-{FORMAT}{name}.bovw"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        draft = Path("draft.bovw")
        make().save(draft)
        contents = open_project(draft).contents
        # A relative root, so that the file names no folder of the machine that made it.
        save_project(contents.moved_to(Path(contents.source.root.name)), draft)
        shutil.copyfile(draft, target)
        numbers = numbers_of(target, Path(folder))
    target.with_suffix(".json").write_text(json.dumps(numbers, indent=1) + "\n")
    target.with_suffix(".reports.json").write_text(json.dumps(reports_of(target)) + "\n")


def main():
    if FORMAT <= RELEASED_FORMAT:
        sys.exit(f"Format {FORMAT} is released, and stays as it is. Raise FORMAT, and add a step.")
    for sample in SAMPLES.items():
        write_sample(*sample)
    (FOLDER / f"schema-{FORMAT}.json").write_text(json.dumps(project_schema(), indent=1) + "\n")


if __name__ == "__main__":
    main()
