"""Weak slices: what is found on real data, with mistakes shuffled, and where one has been planted.

python -m benchmarks.slices real PROJECT... [--places LABELS.csv]
python -m benchmarks.slices planted CALTECH [--trials N] [--seed N]

Each PROJECT is audited. LABELS.csv is Waterbirds' own table, whose column place is only read here.
"""

import argparse
import contextlib
import csv
import io
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
from sklearn.linear_model import LogisticRegression

import bovw_studio as bovw
from benchmarks.running import print_table
from bovw_studio.reliance.counter_examples import Answers
from bovw_studio.reliance.slices import find_slices
from bovw_studio.work.workers import Work, working

SHUFFLES = 200
MERGED, KINDS, EACH, RARE = 4, 4, 40, 8
"""So many categories of so many kinds. Half of each kind's images are held out, beside the rare ones."""


def real(files: list[Path], places: Path | None, work: Work) -> None:
    place = {row["file"]: row["place"] for row in csv.DictReader(places.open())} if places else {}
    rows, nulls = [], []
    for file in files:
        project = bovw.load(file)
        project.audit(classifier=project._record.model)
        study, audit = project._record.study, project._record.audit
        answers = Answers.of(study, audit.classifier, audit.checks)
        where = np.array([place.get(entry.path, "") for entry in study.dataset.entries])
        for each in audit.slices:
            own = (answers.labels == study.category_number(each.category)) & (answers.named >= 0)
            usual = max(set(where[own]), key=list(where[own]).count)
            figures = (
                each.accuracy,
                each.rest_accuracy,
                each.mistakes / (own & ~answers.right).sum(),
            )
            elsewhere = f"{np.mean(where[each.rows] != usual):.0%}" if usual else ""
            shares = (f"{share:.0%}" for share in figures)
            rows.append(
                [
                    file.stem,
                    each.category,
                    len(each.rows),
                    *shares,
                    elsewhere,
                    ", ".join(each.words),
                ]
            )
        nulls.append(
            [file.stem, sum(shuffled(study, answers, seed, work) for seed in range(SHUFFLES))]
        )
    columns = [
        "Set",
        "Category",
        "Images",
        "Right",
        "The rest",
        "Of its mistakes",
        "Other place",
        "Words",
    ]
    print_table(columns, rows)
    print_table(["Set", f"Of {SHUFFLES} shuffles, those with a slice"], nulls)


def shuffled(study: object, answers: Answers, seed: int, work: Work) -> bool:
    """Deal each category's answers out at random among its held-out images, and seek slices."""
    named, random = answers.named.copy(), np.random.default_rng(seed)
    for label in np.unique(answers.labels):
        own = (answers.labels == label) & (named >= 0)
        named[own] = random.permutation(named[own])
    return bool(find_slices(study, replace(answers, named=named), (), work))


def planted(caltech: Path, trials: int, seed: int, work: Work) -> None:
    folders = [each for each in sorted(caltech.iterdir()) if len([*each.glob("*.jpg")]) >= EACH]
    with TemporaryDirectory() as scratch:
        for folder in folders[1::3]:
            Path(scratch, folder.name).mkdir()
            for file in sorted(folder.glob("*.jpg"))[:EACH]:
                Path(scratch, folder.name, file.name).symlink_to(file.resolve())
        pool = bovw.run(scratch, preset="learned", classifiers="embedding", words=20)._record.study
    vectors, rows = pool.embeddings.astype(np.float32), []
    for noise in (0, 0.1):
        random = np.random.default_rng(seed)
        found = [trial(vectors, pool.dataset.labels, noise, random, work) for _ in range(trials)]
        rows.append([f"{noise:.0%}", *np.sum(found, axis=0).tolist()])
    print_table(["Mistakes at random", f"Found here, of {trials}", "By cleanlab"], rows)


def trial(vectors, kinds, noise, random, work) -> list[bool]:
    """Train without a rare kind of the first category, which the model takes for another category."""
    from cleanlab import Datalab

    rare, *others = random.permutation(kinds.max() + 1)[: 1 + MERGED * KINDS]
    rows = np.flatnonzero(np.isin(kinds, others))
    labels = np.array([others.index(kind) % MERGED for kind in kinds[rows]])
    trains = random.random(len(rows)) < 0.5
    planted_rows = np.flatnonzero(kinds == rare)[:RARE]
    model = LogisticRegression(C=10).fit(vectors[rows[trains]], labels[trains])
    truth = (np.bincount(model.predict(vectors[planted_rows]), minlength=MERGED)).argmin()
    features = vectors[np.append(planted_rows, rows[~trains])]
    labels = np.append(np.full(RARE, truth), labels[~trains])
    probabilities = model.predict_proba(features)
    for at in np.flatnonzero(random.random(len(labels)) < noise):
        probabilities[at] = np.roll(probabilities[at], random.integers(1, MERGED))

    study = SimpleNamespace(
        settings=SimpleNamespace(seed=0),
        categories=[*map(str, range(MERGED))],
        encoded=SimpleNamespace(vectors=features.__getitem__),
    )
    answers = Answers(
        probabilities.argmax(axis=1), None, labels, labels >= 0, np.arange(len(labels))
    )
    ours = [each.rows for each in find_slices(study, answers, (), work)]
    with contextlib.redirect_stdout(io.StringIO()):
        lab = Datalab({"label": labels.tolist()}, label_name="label")
        lab.find_issues(
            features=features, pred_probs=probabilities, issue_types={"underperforming_group": {}}
        )
    theirs = [np.flatnonzero(lab.get_issues()["is_underperforming_group_issue"])]
    # A slice counts if it holds half of the planted images, and they make up half of it.
    return [
        any(2 * (each < RARE).sum() >= max(RARE, len(each)) for each in side)
        for side in (ours, theirs)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["real", "planted"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--places", type=Path)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with working() as work:
        if given.what == "real":
            real(given.paths, given.places, work)
        else:
            planted(given.paths[0], given.trials, given.seed, work)


if __name__ == "__main__":
    main()
