"""Accuracy beside chance and by attribute, as bars with intervals and as tables."""

from collections.abc import Sequence

import numpy as np

from bovw_studio.checks.baselines import DOUBTFUL_Z
from bovw_studio.datasets.attributes import MIN_IMAGES, Attribute
from bovw_studio.evaluation.intervals import Interval
from bovw_studio.reliance.audit import Audit
from bovw_studio.report.figures.content import (
    NEUTRAL,
    WARNING,
    Axis,
    Chart,
    Note,
    Series,
    shortened,
)
from bovw_studio.report.sentences import model_accuracy
from bovw_studio.study.study import Study
from bovw_studio.study.subgroups import Breakdown, Subgroup, break_down
from bovw_studio.table import Cell, Table

MOST_BARS = 16
_TICKS = [(share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)]

Bar = tuple[str, float, Interval, str]
"""A label, a share, its interval and a colour."""


def groups_chart(study: Study, classifier: str, breakdown: Breakdown) -> Chart:
    """Plot a model's accuracy for each category and value of an attribute, the worst first."""
    worst, model = breakdown.worst, study.classifier(classifier)
    measured = [group for group in breakdown.groups if group.images >= MIN_IMAGES]
    shown = sorted(measured, key=lambda group: group.accuracy)[:MOST_BARS]
    bars = [
        (group_name(each), each.accuracy, each.interval, WARNING if each is worst else model.colour)
        for each in shown
    ]
    left_out = len(breakdown.groups) - len(shown)
    caption = f"The worst group is {group_name(worst)}." if worst else "No group can be measured."
    caption += " Lines are 95% intervals."
    if left_out:
        caption += f" {left_out:,} small or better groups are not drawn."
    return _bars(f"{model.name}, by category and {shortened(breakdown.attribute)}", bars, caption)


def group_name(group: Subgroup) -> str:
    """Name a subgroup by its category and its value, briefly enough for an axis."""
    return f"{shortened(group.category or 'All', 16)} · {shortened(group.value, 24)}"


def groups_table(study: Study, classifier: str, breakdowns: Sequence[Breakdown]) -> Table:
    """List a model's accuracy for each value of each attribute, overall and by category."""
    rows: list[list[Cell]] = [
        [each.attribute, g.value, g.category or "All", g.images, g.accuracy, *g.interval]
        for each in breakdowns
        for g in (*each.values, *each.groups)
    ]
    columns = ["Attribute", "Value", "Category", "Test images", "Accuracy", "Low", "High"]
    title = f"Accuracy per attribute: {study.classifier(classifier).name}"
    return Table(title, columns, rows, "Low and High bound the 95% interval.")


def worst_groups_table(study: Study, attributes: Sequence[Attribute]) -> Table:
    """List each model's worst subgroup under each attribute."""
    rows: list[list[Cell]] = [
        [study.classifier(name).name, each.name, group_name(worst), worst.accuracy, *worst.interval]
        for each in attributes
        for name in study.accuracies
        if (worst := break_down(study, name, each).worst)
    ]
    columns = ["Classifier", "Attribute", "Worst group", "Accuracy", "Low", "High"]
    caption = f"Among groups of {MIN_IMAGES} or more test images."
    return Table("Each model's worst group", columns, rows, caption)


def baselines_chart(study: Study, audit: Audit, names: Sequence[str]) -> Chart:
    """Plot these blind baselines between the real model and guessing."""
    real = study.accuracies.get(audit.classifier, study.most_accurate)
    colour = study.classifier(audit.classifier).colour
    bars = [("The real model, on test images", real.per_class, real.per_class_interval, colour)]
    for name in names:
        baseline = audit.checks.baselines[name]
        for side, score in {"training": baseline.held_out, "test": baseline.test}.items():
            colour = WARNING if baseline.is_above_chance and score.z > DOUBTFUL_Z else NEUTRAL
            label = f"Only the {name}, on {side} images"
            bars.append((label, score.mean_class_accuracy, score.interval, colour))
    chance = audit.checks.baselines[names[0]].held_out.chance
    bars.append(("Guessing", chance, (chance, chance), NEUTRAL))
    return _bars("Models that cannot see the subject", bars, "Lines are 95% intervals.")


def baselines_table(study: Study, audit: Audit) -> Table:
    """List each blind baseline's accuracy beside chance and the real model's."""
    rows: list[list[Cell]] = [
        [
            name,
            each.held_out.mean_class_accuracy,
            *each.held_out.interval,
            each.test.mean_class_accuracy,
            each.held_out.chance,
            model_accuracy(study, audit),
            "yes" if each.is_above_chance else "no",
        ]
        for name, each in audit.checks.baselines.items()
    ]
    columns = ["Sees only", "Training", "Low", "High", "Test", "Chance", "Real model"]
    caption = "Accuracy per class. In training it is cross-validated, with a 95% interval."
    return Table("Blind baselines", [*columns, "Above chance"], rows, caption)


def baseline_categories_table(study: Study, audit: Audit, names: Sequence[str]) -> Table:
    """List these baselines' accuracy by category, led by those that the first knows best."""
    real = study.results[audit.classifier].measures.confusion
    recalls = np.diag(real.shares).tolist() if real else None
    baselines = [audit.checks.baselines[name] for name in names]
    scores = [score for each in baselines for score in (each.held_out, each.test)]
    rows: list[list[Cell]] = [
        [
            category,
            *(score.per_category.get(category) for score in scores),
            recalls[at] if recalls and study.design.test_counts[at] else None,
        ]
        for at, category in enumerate(study.categories)
    ]
    rows.sort(key=lambda row: -float(row[1] or 0))
    columns = [f"{name.capitalize()}, {side}" for name in names for side in ("training", "test")]
    return Table("Accuracy per category", ["Category", *columns, "Real model"], rows)


def _bars(title: str, bars: Sequence[Bar], caption: str) -> Chart:
    series, notes, labels = [], [], []
    for place, (label, share, (low, high), colour) in enumerate(reversed(bars)):
        tip = f"{label}: {share:.1%} ({low:.1%} to {high:.1%})"
        x, y, ends = np.array([share]), np.array([place]), np.array([[low, high]])
        series.append(Series("", x, y, colour, None, "bar", ends, [label], [tip]))
        notes.append(Note(high, place, f"{share:.0%}", beside=True))
        labels.append((place, label))
    rows = Axis("", (-0.6, max(1, len(bars)) - 0.4), labels)
    return Chart(title, Axis("Named rightly", (0, 1.15), _TICKS), rows, series, notes, caption)
