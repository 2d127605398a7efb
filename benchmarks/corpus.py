"""The audit's level and figures on real datasets, as they are and with known changes.

python -m benchmarks.corpus FOLDER [--waterbirds FOLDER] [--seeds N] [--flipped NAME ...]

FOLDER holds one dataset of category folders in each subfolder. docs/benchmarks.md names their sources.
"""

import argparse
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

import bovw_studio as bovw
from benchmarks import waterbirds
from benchmarks.running import print_table
from bovw_studio.arrays import Image
from bovw_studio.checks.artifacts.blind_inputs import thumbnail_of
from bovw_studio.reliance.counter_examples import Answers
from bovw_studio.report.as_json import Json

FLIPPED = ["flowers", "eurosat", "cifar10", "hands", "potato"]
SHUFFLES = 500
COLUMNS = [
    "Set",
    "Seed",
    "Level",
    "Score",
    "Blind baselines: accuracy, and gap",
    "Causes",
    "Repairs",
]


def row_of(name: str, seed: int, audit: Json) -> list[object]:
    baselines = [
        f"{cue} {each['mean_class_accuracy']:.0%}, {_gap(each['counter_examples'])}"
        for cue, each in audit["baselines"].items()
        if each["is_above_chance"]
    ]
    causes = [f"{each['subject']} ({each['level']})" for each in audit["summary"]["points"]]
    causes += [
        f"{each['groups']} groups: {each['accuracy_with']:.0%} with the leak"
        for each in audit["hidden_groups"]
    ]
    repairs = [each["id"] for each in audit["repairs"] if each["recommended"]]
    score = f"{audit['score']['mean_class_accuracy']:.0%}"
    row = [
        name,
        seed,
        audit["summary"]["level"],
        score,
        *map("; ".join, (baselines, causes, repairs)),
    ]
    print(*row, sep=" | ", flush=True)
    return row


def _gap(found: Json | None) -> str:
    if not found:
        return "none"
    low, high = (100 * end for end in found["interval"])
    return f"{100 * found['gap']:z.0f} ({low:z.0f} to {high:z.0f})"


def flipped(root: Path, to: Path, seed: int) -> Path:
    """Copy a dataset with 5% of its images moved to another category."""
    random, names = np.random.default_rng(seed), sorted(each.name for each in root.iterdir())
    files = sorted(root.glob("*/*"))
    moved = set(random.permutation(len(files))[: len(files) // 20].tolist())
    for at, file in enumerate(files):
        others = [name for name in names if name != file.parent.name]
        folder = to / (random.choice(others) if at in moved else file.parent.name)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / (f"moved {at}{file.suffix}" if at in moved else file.name))
    return to


def renamed(root: Path, to: Path, seed: int) -> Path:
    """Copy a dataset with the file names shuffled within each category."""
    for folder in sorted(root.iterdir()):
        files = sorted(folder.iterdir())
        (to / folder.name).mkdir(parents=True)
        for file, at in zip(
            files, np.random.default_rng(seed).permutation(len(files)), strict=True
        ):
            shutil.copy(file, to / folder.name / files[at].name)
    return to


def with_thumbnails(project: bovw.Project, seed: int) -> Json:
    """Add a model that sees only 10 × 10 thumbnails, and audit that."""

    def vectors(images: list[Image]) -> np.ndarray:
        return np.array([thumbnail_of(image).ravel() for image in images])

    study = project._record.study
    rows = np.flatnonzero(study.design.split.train)
    forest = ExtraTreesClassifier(min_samples_leaf=2, random_state=seed)
    forest.fit(vectors([*map(study.read, rows)]), study.dataset.labels[rows])
    project.add_model(
        lambda images: forest.predict_proba(vectors(images)),
        name="thumbnails",
        labels=study.categories,
        keep_order=True,
    )
    return project.audit(classifier="thumbnails")


def false_convictions(project: bovw.Project, seed: int) -> Iterator[int]:
    """For each model and baseline, count the convictions with its answers shuffled within categories."""
    study, audit, random = project._record.study, project._record.audit, np.random.default_rng(seed)
    labels, cues = study.dataset.labels, audit.checks.cues(study.design)
    baselines = [cues[name] for name in audit.checks.baselines if name in cues]
    for model in audit.verdicts:
        answers = Answers.of(study, model, audit.checks)
        for cue in baselines:
            convictions = 0
            for _ in range(SHUFFLES):
                order = np.empty_like(labels)
                order[labels.argsort()] = np.lexsort((random.random(len(labels)), labels))
                shuffled = replace(cue, applies=cue.applies[order], misleads=cue.misleads[order])
                found = answers.counter_examples(shuffled, len(baselines))
                convictions += bool(found and found.verdict == "relied_on")
            yield convictions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument(
        "--waterbirds", type=Path, help="images/, and labels.csv with a column place"
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--flipped", nargs="*", default=FLIPPED, help="sets to flip labels in")
    parser.add_argument("--only", nargs="*", help="sets to run. Default: all")
    given = parser.parse_args()

    sets = [each for each in sorted(given.corpus.iterdir()) if each.is_dir()]
    plain, changed, weak, convictions = [], [], [], []
    for root in (each for each in sets if given.only is None or each.name in given.only):
        for seed in range(given.seeds):
            report = bovw.audit(root, seed=seed)
            plain.append(row_of(root.name, seed, audit := report.to_dict()))
            weak.append(row_of(root.name, seed, with_thumbnails(report.project, seed)))
            convictions += false_convictions(report.project, seed)
            changes = {flipped: root.name in given.flipped, renamed: audit["hidden_groups"]}
            for change in filter(changes.get, changes):
                with TemporaryDirectory() as scratch:
                    found = bovw.audit(change(root, Path(scratch), seed), seed=seed).to_dict()
                changed.append(row_of(f"{root.name}, {change.__name__}", seed, found))
    worst = []
    for seed in range(given.seeds if given.waterbirds else 0):
        audits, groups = waterbirds.audited_and_repaired(given.waterbirds, seed)
        plain += [row_of(name, seed, audit) for name, audit in audits.items()]
        worst += [[seed, title, *figures] for title, figures in groups.items()]

    titles = "The model embedding", "With labels flipped or files renamed", "A model of thumbnails"
    for title, rows in zip(titles, (plain, changed, weak), strict=True):
        print(f"\n{title}\n")
        print_table(COLUMNS, rows)
    if worst:
        print_table(["Seed", "Waterbirds", *waterbirds.GROUPS], worst)
    if convictions:
        print(
            f"With a baseline's answers shuffled, {sum(convictions)} of {SHUFFLES * len(convictions):,} "
            f"runs convict, and at most {max(convictions)} of any {SHUFFLES}."
        )


if __name__ == "__main__":
    main()
