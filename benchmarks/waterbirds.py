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

LEARNED = {"preset": "learned", "classifiers": ["adaboost"]}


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


def labels_of(project: bovw.Project, paths: list[Path]) -> list[str]:
    found = project.classify(paths, classifier="embedding")
    named = {Path(each["path"]).name: next(iter(each["probabilities"])) for each in found}
    return [named[path.name] for path in paths]


def groups_of(labels: list[str], rows: list[dict[str, str]]) -> list[str]:
    """The accuracy in each group, the worst and the mean."""
    groups: dict[tuple[str, str], list[bool]] = {}
    for label, row in zip(labels, rows, strict=True):
        groups.setdefault((row["label"], row["place"]), []).append(label == row["label"])
    shares = [np.mean(groups[group]) for group in sorted(groups)]
    return [f"{share:.1%}" for share in (*shares, min(shares), np.mean(shares))]


def audit_row(title: str, project: bovw.Project, classifier: str | None = "embedding") -> list[str]:
    audit = project.audit(classifier=classifier)
    scores = {
        name: f"{each['mean_class_accuracy']:.0%}" for name, each in audit["baselines"].items()
    }
    found = [f"{each['id']} {each['verdict']}" for each in audit["findings"]]
    blind = [scores.get(name, "") for name in ("file", "rim", "backdrop")]
    return [title, audit["summary"]["level"], *blind, ", ".join(found) or "none"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("waterbirds", type=Path, help="images/, and labels.csv with a column place")
    source = parser.parse_args().waterbirds
    with (source / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    validation = [row for row in rows if row["split"] != "train"]
    paths = [source / row["file"] for row in validation]
    with TemporaryDirectory() as scratch:
        blind = copy_with(source, Path(scratch, "all"), rows, ["file", "label", "split"])
        project = bovw.run(blind, **LEARNED)
        audits = [audit_row("`learned`", project)]
        named = {"Before": labels_of(project, paths)}
        project.repair(findings="backdrop", rerun=True)
        audits.append(audit_row("After the repair", project))
        named |= {"After": labels_of(project, paths), "Exported": exported_labels(project, paths)}
        agreed = np.equal(named["After"], named["Exported"]).mean()
        print(f"The exported model gives the app's label on {agreed:.1%} of the images.")
        groups = [[title, *groups_of(labels, validation)] for title, labels in named.items()]
        names = sorted({f"{row['label']} on {row['place']}" for row in rows})
        print_table(["`embedding`", *names, "Worst", "Mean"], groups)

        audits.append(audit_row("`standard`", bovw.run(blind, classifiers="adaboost"), None))
        even = copy_with(source, Path(scratch, "even"), validation, ["file", "label"])
        audits.append(audit_row("Validation images alone", bovw.run(even, **LEARNED)))
    print_table(["Study", "Summary", "`file`", "`rim`", "`backdrop`", "Findings"], audits)


if __name__ == "__main__":
    main()
