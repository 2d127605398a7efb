"""The tables of a study and of its audit."""

from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from statistics import mode

import numpy as np

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.results import CheckedDataset
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.identity import follow
from bovw_studio.explore.label_next import label_next
from bovw_studio.models.problem import Parameters
from bovw_studio.project.contents import Contents, Record
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.remedies import remedies
from bovw_studio.report import sentences
from bovw_studio.report.figures import external_tables, subgroups
from bovw_studio.report.figures.charts import featured_matrices, marked_name
from bovw_studio.report.figures.content import ConfusionMatrix
from bovw_studio.storage.tables import write_csv
from bovw_studio.study.classify import Prediction
from bovw_studio.study.comparison import AccuracyChange, accuracy_changes
from bovw_studio.study.study import Study
from bovw_studio.study.subgroups import break_down
from bovw_studio.study.sweep import Sweep
from bovw_studio.table import Cell, Table
from bovw_studio.wording import counted

_CONFUSED_PAIRS = 12
_CHOICES = 3


def save_table(table: Table, path: Path) -> None:
    """Write a table's headings and rows as CSV."""
    write_csv(path, [table.columns, *table.rows])


def audit_tables(contents: Contents) -> dict[str, Table]:
    """Return the tables of the current audit and of its checks, by name."""
    found, record = {}, contents.current and contents.reviewed(contents.current)
    if record and (audit := record.audit):
        found["baselines"] = subgroups.baselines_table(record.study, audit)
        found["findings"] = findings_table(record.study, audit, contents.annotations.expected)
        if len(audit.verdicts) > 1:
            found["verdicts"] = external_tables.verdicts_table(record.study, audit)
        found["repairs"] = remedies_table(record.study, audit, contents.annotations)
        found["label-suspects"] = suspects_table(record.study, audit)
    return found | (check_tables(checked) if (checked := contents.checked_dataset) else {})


def check_tables(checked: CheckedDataset) -> dict[str, Table]:
    """Return the table of each check that has one, by its tag with hyphens."""
    tables = {each.tag: each.table(checked.data) for each in checked.checks.results}
    return {tag.replace("_", "-"): table for tag, table in tables.items() if table}


def study_tables(contents: Contents, record: Record) -> dict[str, Table]:
    """Return the tables that sum up a study, by name."""
    study = record.study
    found = {"categories": category_table(study), "classifiers": classifier_table(study)}
    if study.attributes.used:
        best = record.model
        breakdowns = [break_down(study, best, each) for each in study.attributes.used]
        found["attributes"] = subgroups.groups_table(study, best, breakdowns)
    if (tuning := tuning_table(study)).rows:
        found["tuning"] = tuning
    if record.sweep:
        found["sweep"] = sweep_table(study, record.sweep)
    found |= repair_tables(contents, record, ["Before", "After"])
    for name in study.set_ups:
        found[f"set-up-{name}"] = external_tables.set_up_table(study, name)
        found[f"alternatives-{name}"] = external_tables.alternatives_table(study, name)
    return found


def repair_tables(contents: Contents, record: Record, titles: Sequence[str]) -> dict[str, Table]:
    """Compare a repaired study with its original. Any other study has no such tables."""
    if not (original := contents.numbered(record.repair_of)):
        return {}
    change = {
        "repair-accuracy": accuracy_comparison_table(
            record.study, accuracy_changes(original.study, record.study), titles
        ),
        "repair": map_comparison_table(original.study, record.study, titles),
    }
    relabelled = relabelled_table(original.study, record.study, titles)
    return change | {"relabelled": relabelled} if relabelled.rows else change


def skipped_table(dataset: Dataset) -> Table:
    """List the files that are not used, each with the reason."""
    return Table("Skipped", ["File", "Reason"], [(s.path, s.reason) for s in dataset.skipped])


def classifier_table(study: Study) -> Table:
    """List each model's mAP, accuracy and times, the best mAP first."""
    rows: list[list[Cell]] = []
    for name in study.ranking:
        measures = study.results[name].measures
        counts, ties = measures.confusion, "yes" if study.ties_with_best(name) else "no"
        accuracies = (counts.accuracy, counts.mean_class_accuracy) if counts else (None, None)
        figures: list[Cell] = [measures.map, *measures.map_interval, ties, *accuracies]
        rows.append([marked_name(study, name), *figures, *_training_cells(study, name)])
    columns = ["Classifier", "mAP", "Low", "High", "As good as best", "Accuracy", "Per class"]
    return Table(
        "Classifiers",
        [*columns, "Usual setting", "Training, s", "Scoring, ms"],
        rows,
        "Low and High bound the 95% interval. Times are processor time: for training with tuning, "
        "and for scoring one test image.",
    )


def _training_cells(study: Study, name: str) -> list[Cell]:
    if name not in study.trained:
        return [None] * 3
    trained, tested = study.trained[name], int(study.design.test_counts.sum())
    usual = mode([_parameters(chosen) for chosen in trained.parameters if chosen] or [""])
    return [usual, trained.train_seconds, 1000 * trained.predict_seconds / tested]


def category_table(study: Study) -> Table:
    """List each category's numbers of images, and its AP under each model."""
    design, matrices = study.design, featured_matrices(study)
    aps = [result.measures.ap for result in study.results.values()]
    accuracies = [np.diag(matrix.confusion.shares).tolist() for matrix in matrices.values()]
    rows: list[list[Cell]] = [
        [
            name,
            int(design.train_counts[at]),
            int(design.test_counts[at]),
            *(ap.get(name) for ap in aps),
            *(accuracy[at] if design.test_counts[at] else None for accuracy in accuracies),
        ]
        for at, name in enumerate(study.categories)
    ]
    columns = [study.classifier(name).name for name in study.results]
    columns += [f"Accuracy: {study.classifier(name).name}" for name in matrices]
    return Table("Average precision per category", ["Category", "Train", "Test", *columns], rows)


def parameter_table(study: Study) -> Table:
    """List the hyperparameters that tuning chose, by category and classifier."""
    chosen = [trained.parameters for trained in study.trained.values()]
    rows = [
        [name, *(_parameters(parameters[at]) for parameters in chosen)]
        for at, name in enumerate(study.categories)
    ]
    columns = [study.classifier(name).name for name in study.trained]
    return Table("Chosen hyperparameters", ["Category", *columns], rows)


def confusion_table(matrix: ConfusionMatrix) -> Table:
    """Give a confusion matrix as counts, with a row for each true category."""
    counts = matrix.confusion.counts.tolist()
    rows = [[name, *row] for name, row in zip(matrix.categories, counts, strict=True)]
    return Table(matrix.title, ["True category", *matrix.categories], rows)


def confused_pairs_table(matrix: ConfusionMatrix) -> Table:
    """List the pairs of categories that are most often taken for each other."""
    names, pairs = matrix.categories, matrix.confusion.confused_pairs(_CONFUSED_PAIRS)
    rows = [(names[a], names[b], count) for a, b, count in pairs]
    return Table("Most confused pairs", ["Category", "Confused with", "Mistakes"], rows)


def tuning_table(study: Study) -> Table:
    """List the accuracy of each setting that was tried for the pixel models."""
    trials = [(study.classifier(n).name, t) for n, own in study.trained.items() for t in own.trials]
    rows = [(n, _parameters(t.parameters), t.held_out_accuracy, t.test_accuracy) for n, t in trials]
    return Table("Accuracy by setting", ["Classifier", "Setting", "Held out", "Test"], rows)


def sweep_table(study: Study, sweep: Sweep) -> Table:
    """List each classifier's mAP at each size of the vocabulary."""
    rows: list[list[Cell]] = [[study.classifier(name).name, *m] for name, m in sweep.maps.items()]
    return Table("mAP by number of words", ["Classifier", *(f"{w:,}" for w in sweep.words)], rows)


def settings_table(study: Study) -> Table:
    """List what someone would need to know to repeat the study."""
    settings, design = study.settings, study.design
    features: dict[str, tuple[str, Cell]] = {
        "words": ("Words", len(study.features)),
        "pixel_side": ("Pixel values", len(study.features)),
        "step": ("Step", f"{settings.step} px"),
        "sizes": ("Keypoint sizes", ", ".join(f"{size:g}" for size in settings.sizes)),
        "colour": ("Colour", settings.colour),
        "max_side": ("Working size", f"{settings.max_side} px"),
        "smoothing": ("Smoothing", f"{settings.smoothing:g}"),
    }
    facts: dict[str, Cell] = {
        "Dataset": study.dataset.root.name,
        "Preset": settings.preset,
        **dict(features[name] for name in study.features.uses),
        "Training images": int(design.train_counts.sum()),
        "Test images": int(design.test_counts.sum()),
        "Negatives": design.background or "all other categories",
        "Seed": str(settings.seed),
        "Run on": study.created,
        **study.versions,
    }
    return Table("Settings and versions", ["Setting", "Value"], list(facts.items()))


def accuracy_comparison_table(
    after: Study, by_model: Mapping[str, AccuracyChange], titles: Sequence[str]
) -> Table:
    """Compare each model's accuracy per class in two studies, on the test images that both have."""
    changes = by_model.values()
    rows = [
        [*_difference(after.classifier(each.model).name, each.before, each.after), *each.interval]
        for each in changes
    ]
    shared = counted(max((each.images for each in changes), default=0), "test image")
    caption = (
        f"On the {shared} that both studies have under the same label. Low and High bound the "
        "95% interval of the change."
    )
    return Table(
        "Accuracy per class", ["Classifier", *titles, "Change", "Low", "High"], rows, caption
    )


def map_comparison_table(before: Study, after: Study, titles: Sequence[str]) -> Table:
    """Compare two studies' mAPs, and say whether their test images are the same."""
    maps = [{n: r.measures.map for n, r in study.results.items()} for study in (before, after)]
    names = {name: s.classifier(name).name for s in (before, after) for name in s.results}
    rows = [_difference(title, *(each.get(name) for each in maps)) for name, title in names.items()]
    return Table("mAP", ["Classifier", *titles, "Change"], rows, _same_images(before, after))


def relabelled_table(before: Study, after: Study, titles: Sequence[str]) -> Table:
    """List the test images whose label differs between two studies."""
    old, new = _test_labels(before, after)
    rows = [(path, name, new[path]) for path, name in old.items() if new.get(path, name) != name]
    caption = "A label that was changed to a model's suggestion raises that model's score."
    return Table("Relabelled test images", ["Image", *titles], rows, caption)


def ap_comparison_table(
    before: Study, after: Study, classifier: str, titles: Sequence[str]
) -> Table:
    """Compare one classifier's AP in two studies, the largest change first."""
    old, new = (study.results[classifier].measures.ap for study in (before, after))
    rows = [_difference(name, old.get(name), new.get(name)) for name in old | new]
    rows.sort(key=lambda row: -abs(float(row[-1] or 0)))
    title = f"AP of {after.classifier(classifier).name}"
    return Table(title, ["Category", *titles, "Change"], rows, "The largest changes first.")


def findings_table(study: Study, audit: Audit, expected: Mapping[str, str]) -> Table:
    """List the findings with the audited model's verdicts, the most harmful first."""
    rows = [
        (
            case.finding.cause,
            case.finding.category,
            case.finding.prevalence,
            case.finding.elsewhere,
            sentences.VERDICTS[case.evidence.verdict],
            sentences.sentence(case.finding, case.evidence)
            + sentences.expectation(expected, case.finding.id),
        )
        for case in audit.cases
    ]
    columns = ["Kind", "Category", "Share", "Elsewhere", "Verdict", "In words"]
    about = f"Verdicts are about {study.classifier(audit.classifier).name}."
    return Table(
        "Findings", columns, rows, f"{about} {sentences.missing_checks(audit.checks)}".strip()
    )


def remedies_table(study: Study, audit: Audit, known: Annotations) -> Table:
    """List the repairs that were tried for what the audited model relies on."""
    rows = [
        (
            each.id,
            "yes" if each.is_recommended else "no",
            f"{sentences.remedy_title(audit, each)}. {sentences.trial_sentence(study, each.trial)}",
        )
        for each in remedies(audit, known)
    ]
    return Table("Repairs", ["Repair", "Recommended", "In words"], rows)


def suspects_table(study: Study, audit: Audit) -> Table:
    """List the suspect labels, each with the model's suggestion."""
    entries = study.dataset.entries
    rows = [
        (entries[s.row].path, entries[s.row].category, s.suggested, s.probability)
        for s in audit.suspects
    ]
    columns = ["Image", "Label", "Suggested", "Probability"]
    return Table("Label suspects", columns, rows, sentences.suspects_sentence(study, audit))


def predictions_table(predictions: Sequence[Prediction]) -> Table:
    """List each classified image with its label and its likeliest categories."""
    top = min(_CHOICES, max((len(each.probabilities) for each in predictions), default=0))
    rows = []
    for prediction, rank in zip(predictions, label_next(predictions), strict=True):
        ranked = [cell for pair in list(prediction.probabilities.items())[:top] for cell in pair]
        blanks = [None] * (2 * top - len(ranked))
        last = prediction.note, prediction.novelty, rank
        rows.append([prediction.path, prediction.label, *ranked, *blanks, *last])
    columns = [f"{what} {at + 1}" for at in range(top) for what in ("Choice", "Probability")]
    return Table("Labels", ["Image", "Label", *columns, "Note", "Novelty", "Rank to label"], rows)


def _parameters(parameters: Parameters) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in parameters.items())


def _difference(name: str, old: float | None, new: float | None) -> list[Cell]:
    return [name, old, new, None if old is None or new is None else new - old]


def _test_labels(before: Study, after: Study) -> tuple[dict[str, str], dict[str, str]]:
    """Each study's, with a picture that both have under its path in the later one."""
    moved = follow(before.dataset.paths_by_digest, after.dataset)
    old, new = (compress(each.dataset.entries, each.design.split.test) for each in (before, after))
    return (
        {moved.get((e.digest, e.path), f"{e.path} (gone)"): e.category for e in old},
        {entry.path: entry.category for entry in new},
    )


def _same_images(before: Study, after: Study) -> str:
    if before.design.background != after.design.background:
        return "The two studies rank against different negatives, so their APs are not comparable."
    old, new = _test_labels(before, after)
    shared = old.keys() & new.keys()
    changed = sum(old[path] != new[path] for path in shared)
    relabelled = f" The label of {counted(changed, 'test image')} was changed." if changed else ""
    if old.keys() == new.keys():
        return f"Both on the same test images.{relabelled}"
    return (
        f"Their test images differ: they share {len(shared):,}, of {len(old):,} and "
        f"{len(new):,}.{relabelled}"
    )
