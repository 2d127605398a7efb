"""Finding and repairing Waterbirds' backdrops, without reading the column that names them.

python -m benchmarks.waterbirds WATERBIRDS_FOLDER
"""

import argparse
import csv
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import bovw_studio as bovw
from benchmarks.refusal import exported_labels
from benchmarks.running import print_table
from bovw_studio.report.as_json import Json

GROUPS = ["Landbird on land", "On water", "Waterbird on land", "On water", "Worst", "Mean"]


def copy_with(source: Path, folder: Path, rows: list[dict[str, str]], columns: list[str]) -> Path:
    """A dataset of the same images, with only these rows and columns."""
    (folder / "images").mkdir(parents=True)
    for row in rows:
        (folder / row["file"]).symlink_to((source / row["file"]).resolve())
    with (folder / "labels.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return folder


def labels_of(project: bovw.Project, rows: list[dict[str, str]]) -> list[str]:
    named = {each["path"]: each["predicted"] for each in project.table(classifier="embedding")}
    return [named[row["file"]] for row in rows]


def groups_of(labels: list[str], rows: list[dict[str, str]]) -> list[str]:
    """The accuracy in each group, the worst and the mean."""
    groups: dict[tuple[str, str], list[bool]] = {}
    for label, row in zip(labels, rows, strict=True):
        groups.setdefault((row["label"], row["place"]), []).append(label == row["label"])
    shares = [np.mean(groups[group]) for group in sorted(groups)]
    return [f"{share:.1%}" for share in (*shares, min(shares), np.mean(shares))]


def audited_and_repaired(
    source: Path, seed: int, *, exported: bool = False
) -> tuple[dict[str, Json], dict[str, list[str]]]:
    """Return the audits by their titles, and the accuracy of each group under each repair."""
    with (source / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    sides = {side: [r for r in rows if (r["split"] == "train") == side] for side in (True, False)}
    training, validation, audits = sides[True], sides[False], {}
    with TemporaryDirectory() as scratch:
        for title, own in {"training": training, "validation": validation}.items():
            alone = copy_with(source, Path(scratch, title), own, ["file", "label"])
            audits[f"Waterbirds, {title} images"] = bovw.audit(alone, seed=seed).to_dict()
        blind = copy_with(source, Path(scratch, "all"), rows, ["file", "label", "split"])
        report = bovw.audit(blind, seed=seed, classifiers="naive_bayes")
        audits["Waterbirds"], project = report.to_dict(), report.project
        named = {"Before": labels_of(project, validation)}
        for title, findings in {"default repair": None, "subjects cut out": "backdrop"}.items():
            project.select(1).repair(findings=findings, rerun=True)
            audits[f"Waterbirds, {title}"] = project.audit(classifier="embedding")
            named[title.capitalize()] = labels_of(project, validation)
        if exported:
            named["Exported"] = exported_labels(project, [source / r["file"] for r in validation])
    return audits, {title: groups_of(labels, validation) for title, labels in named.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("waterbirds", type=Path, help="images/, and labels.csv with a column place")
    audits, groups = audited_and_repaired(parser.parse_args().waterbirds, 0, exported=True)
    print_table(["`embedding`", *GROUPS], [[title, *figures] for title, figures in groups.items()])
    print_table(["Study", "Level"], [[title, a["summary"]["level"]] for title, a in audits.items()])


if __name__ == "__main__":
    main()
