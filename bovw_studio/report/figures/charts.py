"""The charts of a study."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.evaluation.intervals import Interval, share_interval
from bovw_studio.evaluation.precision import precision_recall
from bovw_studio.explain.deletion import DELETED_SHARES, DeletionCurve
from bovw_studio.models.catalogue import ClassifierInfo
from bovw_studio.report.figures.content import (
    NEUTRAL,
    WARNING,
    Axis,
    Chart,
    ConfusionMatrix,
    Note,
    Series,
    shortened,
)
from bovw_studio.study.study import Study
from bovw_studio.study.sweep import Sweep

_OUTLIERS_ABOVE = 6
_OUTLIERS_BELOW = 2
_NAMED_CATEGORIES = 20
_FINE_TICKS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)
_CURVE_POINTS = 1_500
_SHARE_TICKS = tuple((tick / 5, f"{tick / 5:g}") for tick in range(6))


def marked_name(study: Study, name: str) -> str:
    """Return a classifier's name, marked if it is the user's or goes beyond the paper."""
    info = study.classifier(name)
    if name in study.set_ups:
        return f"{info.name} (yours)"
    return f"{info.name} (addition)" if info.is_addition else info.name


def best_and_worst(study: Study) -> list[str]:
    """Pick the best and the worst of the paper's classifiers, or all where the study has none."""
    ranking = [name for name in study.ranking if not study.classifier(name).is_addition]
    return list(dict.fromkeys([*ranking[:1], *ranking[-1:]])) or study.ranking


def map_chart(study: Study) -> Chart:
    """Rank the models by mean average precision, as bars with 95% intervals."""
    measures = {name: study.results[name].measures for name in study.ranking}
    bars = {n: (m.map, m.map_interval, study.ties_with_best(n)) for n, m in measures.items()}
    return _ranking_chart(study, "Mean average precision", "mAP", bars)


def accuracy_chart(study: Study) -> Chart:
    """Rank the models by mean accuracy per class, as bars with 95% intervals."""
    bars = {
        name: (each.per_class, each.per_class_interval, not study.most_accurate.leads(each))
        for name, each in study.accuracies.items()
    }
    chart = _ranking_chart(study, "Test images named rightly", "Accuracy per class", bars)
    if len(bars) < len(study.results):
        return replace(chart, caption="Run this study again to measure its other models too.")
    return chart


def _ranking_chart(
    study: Study, title: str, measure: str, bars: dict[str, tuple[float, Interval, bool]]
) -> Chart:
    """`bars` holds each model's value and interval, and whether it ties with the first."""
    series, notes = [], []
    names = list(bars)[::-1]
    for place, name in enumerate(names):
        classifier, (value, (low, high), ties) = study.classifier(name), bars[name]
        x, y, span = np.array([value]), np.array([place]), np.array([[low, high]])
        tip = f"{measure} {value:.3f} ({low:.3f} to {high:.3f}). {classifier.description}"
        series.append(Series("", x, y, classifier.colour, None, "bar", span, [name], [tip]))
        notes.append(Note(high, place, f"{value:.3f} ★" if ties else f"{value:.3f}", beside=True))
    labels = [(at, marked_name(study, name)) for at, name in enumerate(names)]
    return Chart(
        title,
        Axis(measure, (0, max(note.x for note in notes) * 1.3), _SHARE_TICKS),
        Axis("", (-0.6, len(names) - 0.4), labels),
        series,
        notes,
        "Lines are 95% intervals. ★ is the best, or cannot be told from it.",
    )


def size_chart(study: Study, shown: Sequence[str], flagged: Collection[str] = ()) -> Chart:
    """Plot each category's AP against its number of training images: the paper's figure 3."""
    design = study.design
    names = [study.categories[category] for category in design.tested]
    sizes = design.train_counts[design.tested].astype(float)
    order = np.argsort(sizes, kind="stable")
    chance = np.array([design.chance(category) for category in design.tested])
    series = [Series("Chance", sizes[order], chance[order], NEUTRAL, line="dashed")]
    for name in shown:
        classifier, ap = study.classifier(name), study.results[name].measures.ap
        tips = [
            f"{category}\n{classifier.name}: AP {ap[category]:.3f}, {size:.0f} training images"
            for category, size in zip(names, sizes, strict=True)
        ]
        aps = np.array(list(ap.values()))
        colour, marker = classifier.colour, classifier.marker
        series.append(Series(classifier.name, sizes, aps, colour, marker, names=names, tips=tips))
    notes = []
    if shown:
        table = np.array([each.y for each in series[1:]])
        top = table.max(axis=0)
        outliers = _outliers(sizes, table.mean(axis=0))
        notes = [Note(sizes[at], top[at], shortened(names[at])) for at in outliers]
        if marked := [at for at, name in enumerate(names) if name in flagged]:
            series.append(Series("Has a shortcut", sizes[marked], top[marked], WARNING, ring=True))
    return Chart(
        "Average precision against training size",
        _log_axis("Training images in the category", sizes),
        Axis("AP", (0, 1.14), _SHARE_TICKS),
        series,
        notes,
        "One point per category and classifier. Those named lie furthest from the trend.",
    )


def _outliers(sizes: Doubles, aps: Doubles) -> list[int]:
    trend = np.column_stack([np.ones(len(sizes)), np.log(sizes)])
    order = np.argsort(trend @ np.linalg.lstsq(trend, aps)[0] - aps).tolist()
    return list(dict.fromkeys(order[:_OUTLIERS_ABOVE] + order[-_OUTLIERS_BELOW:]))


def precision_recall_chart(study: Study, category: int, shown: Sequence[str]) -> Chart:
    """Plot one category's precision-recall curve on the test images, for each shown model."""
    rows, name = study.design.test_rows(category), study.categories[category]
    positive = study.dataset.labels[rows] == category
    chance = np.full(2, study.design.chance(category))
    series = [Series("Chance", np.array([0.0, 1.0]), chance, NEUTRAL, line="dashed")]
    for classifier in map(study.classifier, shown):
        result = study.results[classifier.id]
        precision, recall = precision_recall(result.scores[rows, category], positive)
        # The steps whose area is the AP: each precision holds back to the recall before it.
        steps = np.flatnonzero(np.diff(recall, prepend=0))
        steps = steps[np.unique(np.linspace(0, len(steps) - 1, _CURVE_POINTS).astype(int))]
        x, y = np.repeat(np.append(0, recall[steps]), 2)[1:-1], np.repeat(precision[steps], 2)
        label = f"{classifier.name} (AP {result.measures.ap[name]:.2f})"
        series.append(Series(label, x, y, classifier.colour, line="solid"))
    return Chart(
        f"Precision and recall: {shortened(name)}",
        Axis("Recall: the share found", (0, 1.01), _SHARE_TICKS),
        Axis("Precision", (0, 1.03), _SHARE_TICKS),
        series,
    )


def confusion_matrices(study: Study) -> dict[str, ConfusionMatrix]:
    """Return the confusion matrix of each model that has one, by its id."""
    return {
        name: ConfusionMatrix(
            f"{study.classifier(name).name}: {confusion.accuracy:.1%} right, "
            f"{confusion.mean_class_accuracy:.1%} per class",
            study.categories,
            confusion,
        )
        for name, result in study.results.items()
        if (confusion := result.measures.confusion)
    }


def featured_matrices(study: Study) -> dict[str, ConfusionMatrix]:
    """Keep the matrices of the multi-class models and the most accurate: all would crowd a plot."""
    return {
        name: matrix
        for name, matrix in confusion_matrices(study).items()
        if study.classifier(name).is_multiclass or study.accuracies[name] is study.most_accurate
    }


def class_accuracy_chart(study: Study) -> Chart:
    """Plot each category's test accuracy under the models of `featured_matrices`."""
    matrices, counts = featured_matrices(study), study.design.test_counts
    tested = np.flatnonzero(counts)
    accuracies = {name: np.diag(found.confusion.shares) for name, found in matrices.items()}
    mean = np.mean(list(accuracies.values()), axis=0)
    many = len(tested) > _NAMED_CATEGORIES
    order = tested[np.argsort(-mean[tested], kind="stable")] if many else tested
    names, places = [study.categories[at] for at in order], np.arange(len(order), dtype=float)
    series = []
    for name, accuracy in accuracies.items():
        classifier, own = study.classifier(name), accuracy[order]
        tips = [f"{c}\n{a:.0%} of {n:,}" for c, a, n in zip(names, own, counts[order], strict=True)]
        intervals = None if many else np.array(list(map(share_interval, own, counts[order])))
        look = classifier.colour, classifier.marker
        series.append(Series(classifier.name, places, own, *look, None, intervals, names, tips))
    room = max(3, 90 // len(names))
    ticks = [] if many else [(at, shortened(name, room)) for at, name in enumerate(names)]
    worst = range(len(order) - 4, len(order)) if many else ()
    return Chart(
        "Accuracy per category",
        Axis("Categories, from the best" if many else "Category", (-1, len(order)), ticks),
        Axis("Accuracy", (-0.02, 1.05), _SHARE_TICKS),
        series,
        [Note(at, mean[order[at]], shortened(names[at])) for at in worst],
    )


def tuning_charts(study: Study) -> dict[str, Chart]:
    """Plot accuracy against the one hyperparameter of each pixel model."""
    charts = {}
    for name, trained in study.trained.items():
        if trials := trained.trials:
            classifier, (parameter,) = study.classifier(name), trials[0].parameters
            values = np.array([trial.parameters[parameter] for trial in trials])
            held_out = np.array([trial.held_out_accuracy for trial in trials])
            test = np.array([trial.test_accuracy for trial in trials])
            used = trained.parameters[0][parameter]
            look = classifier.colour, classifier.marker
            charts[name] = Chart(
                f"{classifier.name}: accuracy against {parameter}",
                _log_axis(parameter, values),
                Axis("Accuracy", _padded(np.append(held_out, test))),
                [
                    Series("Held out from training", values, held_out, *look, "solid"),
                    Series("Test images", values, test, NEUTRAL, classifier.marker, "dashed"),
                ],
                [Note(used, accuracy, f"used: {used:g}") for accuracy in held_out[values == used]],
                "These models left a third of the training images out. The test curve decides nothing.",
            )
    return charts


def sweep_chart(study: Study, sweep: Sweep) -> Chart:
    """Plot each model's mean average precision against the size of the vocabulary."""
    x, series = np.array(sweep.words, float), []
    for name, maps in sweep.maps.items():
        info, y, intervals = study.classifier(name), np.array(maps), np.array(sweep.intervals[name])
        tips = [f"{info.name}\nmAP {m:.3f} with {w:,.0f} words" for m, w in zip(y, x, strict=True)]
        look = info.colour, info.marker
        series.append(Series(info.name, x, y, *look, "solid", intervals, tips=tips))
    ticks = [(size, f"{size:,}") for size in sweep.words]
    return Chart(
        "Mean average precision against vocabulary size",
        Axis("Words", (x[0] / 1.2, x[-1] * 1.2), ticks, log=True),
        Axis("mAP", _padded(np.array(list(sweep.intervals.values())))),
        series,
        caption="The same images and split at every size. Lines are 95% intervals.",
    )


def deletion_chart(classifier: ClassifierInfo, curve: DeletionCurve) -> Chart:
    """Plot the score as parts of an image are removed, by their evidence and at random."""
    x = DELETED_SHARES
    solid = Series("By evidence", x, curve.by_evidence, classifier.colour, line="solid")
    dashed = Series("At random", x, curve.at_random, NEUTRAL, line="dashed")
    return Chart(
        "Deletion curve",
        Axis("Share of the image removed", (0, DELETED_SHARES[-1] * 1.02)),
        Axis("Score", _padded(np.append(curve.by_evidence, curve.at_random))),
        [solid, dashed],
        caption="The further the solid line falls below the dashed one, the more the evidence "
        "can be trusted.",
    )


def _padded(values: Doubles) -> tuple[float, float]:
    margin = 0.1 * float(np.ptp(values)) or 0.1
    return float(values.min()) - margin, float(values.max()) + margin


def _log_axis(label: str, values: Doubles) -> Axis:
    margin = float(np.clip(values.max() / values.min(), 1.1, 1.4))
    low, high = float(values.min()) / margin, float(values.max()) * margin
    leading = (1,) if high / low > 300 else (1, 2, 5) if high / low > 6 else _FINE_TICKS
    powers = range(int(np.floor(np.log10(low))), int(np.ceil(np.log10(high))) + 1)
    ticks = [lead * 10.0**power for power in powers for lead in leading]
    return Axis(label, (low, high), [(t, f"{t:,g}") for t in ticks if low <= t <= high], log=True)
