"""Everything that a study has to show, in the order of its report."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from bovw_studio.checks.outliers import Outliers
from bovw_studio.checks.results import CheckedDataset
from bovw_studio.explain.heatmaps import DEFAULT_CLASSIFIER, Explainer
from bovw_studio.explain.painting import DEFAULT_OPACITY
from bovw_studio.explain.telling import open_questions
from bovw_studio.explain.words import word_mosaics
from bovw_studio.explore.naming import MOST_NAMED
from bovw_studio.project.contents import Contents, Record
from bovw_studio.reliance.audit import Audit
from bovw_studio.report import sentences
from bovw_studio.report.explore_sentences import slice_item
from bovw_studio.report.figures import (
    audit_figures,
    charts,
    external_tables,
    mistakes,
    montages,
    subgroups,
    tables,
)
from bovw_studio.report.figures.content import Drawing, Panels
from bovw_studio.study.study import Study
from bovw_studio.study.subgroups import break_down
from bovw_studio.table import Table
from bovw_studio.wording import counted
from bovw_studio.work.workers import Work

ILLUSTRATED_FINDINGS = 8
FEATURED_CATEGORIES = 10
FEATURED_WHERE_SLOW = 3
_AUDIT, COMPARISON = "Audit", "The classifiers compared"


@dataclass(frozen=True)
class ReportItem:
    """One figure or table of an export, which is made only when it is asked for."""

    section: str
    name: str
    """For its file."""
    make: Callable[[], Drawing | Table]
    """One that shows images raises ImageError without them."""
    text: str = ""
    facts: tuple[tuple[str, str], ...] = ()
    in_report: bool = True


def report_items(contents: Contents, work: Work) -> list[ReportItem]:
    """List all that there is to show: one model's weaknesses, the edits, the evidence, the rest."""
    checks = [*_checks(checked)] if (checked := contents.checked_dataset) else []
    if not (record := contents.current):
        return checks
    study, featured = record.study, _featured(record)
    return [
        *_weaknesses(record, work),
        *_model(record, featured),
        *_changes(contents, record),
        *_audit(contents, record),
        *_telling_words(contents, record, work),
        *checks,
        *_external_models(study, record.model, featured),
        *_comparison(record),
        *_heat_maps(record, featured, work),
        _ready("Details", "categories", tables.category_table(study)),
        _ready("Details", "hyperparameters", tables.parameter_table(study), in_report=False),
        _ready("Details", "settings", tables.settings_table(study)),
    ]


def _ready(
    section: str, name: str, content: Drawing | Table, *, in_report: bool = True
) -> ReportItem:
    return ReportItem(section, name, lambda: content, in_report=in_report)


def _checks(checked: CheckedDataset) -> Iterator[ReportItem]:
    for name, table in tables.check_tables(checked).items():
        yield _ready(_AUDIT, name, table, in_report=bool(table.rows))
    if not checked.data.dataset.has_labels and (outliers := checked.checks.get(Outliers)):
        montage = partial(audit_figures.check_montage, checked.data, outliers)
        yield ReportItem(_AUDIT, "outliers", montage)


def _weaknesses(record: Record, work: Work) -> Iterator[ReportItem]:
    study, model = record.study, record.model
    for number, found in enumerate(record.audit.slices[:MOST_NAMED] if record.audit else (), 1):
        montage = partial(audit_figures.slice_montage, study, found)
        yield ReportItem("Weak slices", f"slice-{number}", montage, slice_item(number, found).text)
    if model in study.accuracies and len(rows := mistakes.surest_mistakes(study, model)):
        montage = partial(mistakes.mistakes_montage, study, model, rows, work.progress)
        text = (
            f"The model names {counted(len(rows), 'held-out image')} wrongly. In a heat-map, red speaks for "
            "its wrong answer, and blue against it."
        )
        yield ReportItem(_section_of(record), "mistakes", montage, text)


def _changes(contents: Contents, record: Record) -> Iterator[ReportItem]:
    if edits := contents.edits:
        yield _ready("Your edits", "edits", mistakes.edits_table(record.study.source, edits))
    for name, table in tables.repair_tables(contents, record, ["Before", "After"]).items():
        yield _ready("Before and after", name, table)


def _section_of(record: Record) -> str:
    return f"The model: {record.study.classifier(record.model).name}"


def _model(record: Record, featured: list[int]) -> Iterator[ReportItem]:
    """List where the report's model is wrong, and what it looked at."""
    study, model = record.study, record.model
    section = _section_of(record)
    if model in study.accuracies:
        breakdowns = [break_down(study, model, each) for each in study.attributes.used]
        for each in breakdowns:
            chart = subgroups.groups_chart(study, model, each)
            yield _ready(section, f"groups-{each.attribute}", chart)
        if breakdowns:
            yield _ready(section, "attributes", subgroups.groups_table(study, model, breakdowns))
    wanted = {model, *charts.featured_matrices(study)}
    for name, matrix in charts.confusion_matrices(study).items():
        if name in wanted:
            show = partial(_ready, section, in_report=name == model)
            yield show(f"confusion-{name}", matrix)
            yield show(f"confused-pairs-{name}", tables.confused_pairs_table(matrix))
    if model != DEFAULT_CLASSIFIER:
        yield from _own_heat_maps(section, study, model, featured, in_report=True)


def _own_heat_maps(
    section: str, study: Study, name: str, featured: list[int], *, in_report: bool
) -> Iterator[ReportItem]:
    model = study.predictor(name)
    known = [at for at in featured if not model.obstacle(at)]
    for at in known[: FEATURED_WHERE_SLOW if model.is_slow_to_explain else FEATURED_CATEGORIES]:
        category, panels = study.categories[at], partial(_best_example, Explainer(study, name, at))
        yield ReportItem(section, f"heat-map-{name}-{category}", panels, in_report=in_report)


def _heat_maps(record: Record, featured: list[int], work: Work) -> Iterator[ReportItem]:
    """List the paper's heat-maps of AdaBoost. Another model's stand in only in the export."""
    study = record.study
    name = study.choose_classifier(None, DEFAULT_CLASSIFIER)
    section, is_paper = f"What {study.classifier(name).name} looked at", name == DEFAULT_CLASSIFIER
    for place, at in enumerate(featured):
        category, panels = study.categories[at], partial(_best_example, Explainer(study, name, at))
        curves = partial(charts.precision_recall_chart, study, at, list(study.results))
        is_shown = is_paper and place < FEATURED_CATEGORIES
        yield ReportItem(section, f"heat-map-{category}", panels, in_report=is_shown)
        yield ReportItem("", f"precision-recall-{category}", curves, in_report=False)
    for kind, montage in montages.template_montages(study).items():
        yield _ready(COMPARISON, f"pixels-{kind.lower()}", montage)
    if study.settings.has_words:
        yield ReportItem(section, "words", partial(_words, study, work), in_report=is_paper)


def _comparison(record: Record) -> list[ReportItem]:
    study = record.study
    show = partial(_ready, COMPARISON, in_report=len(study.results) > 1)
    flagged = record.audit.relied_on() if record.audit else ()
    found = [
        show("classifiers", tables.classifier_table(study)),
        show("map", charts.map_chart(study)),
        show("accuracy", charts.accuracy_chart(study)),
        show("ap-against-size", charts.size_chart(study, charts.best_and_worst(study), flagged)),
        show("accuracy-per-category", charts.class_accuracy_chart(study)),
    ]
    if attributes := study.attributes.used:
        found.append(show("worst-groups", subgroups.worst_groups_table(study, attributes)))
    for name, matrix in charts.confusion_matrices(study).items():
        found.append(show(f"confusion-{name}", tables.confusion_table(matrix), in_report=False))
    if tuning := charts.tuning_charts(study):
        found += [show(f"tuning-{name}", chart) for name, chart in tuning.items()]
        found.append(show("tuning", tables.tuning_table(study)))
    if record.sweep:
        found.append(show("sweep", charts.sweep_chart(study, record.sweep)))
        found.append(show("sweep", tables.sweep_table(study, record.sweep)))
    return found


def _external_models(study: Study, subject: str, featured: list[int]) -> Iterator[ReportItem]:
    section = "Your models"
    show = partial(_ready, section)
    for name, set_up in study.set_ups.items():
        yield show(f"set-up-{name}", external_tables.set_up_table(study, name))
        if len(set_up.alternatives) > 1:
            yield show(f"alternatives-{name}", external_tables.alternatives_table(study, name))
        yield show(f"labels-{name}", external_tables.labels_table(study, name), in_report=False)
        if name != subject:
            yield from _own_heat_maps(section, study, name, featured, in_report=False)


def _audit(contents: Contents, record: Record) -> list[ReportItem]:
    study, audit = record.study, contents.reviewed(record).audit
    if not audit:
        return []
    expected = contents.annotations.expected
    found = [
        ReportItem(
            _AUDIT,
            f"finding-{case.finding.id.replace(':', '-')}",
            partial(audit_figures.finding_montage, study, audit, case.finding),
            f"{sentences.VERDICTS[case.evidence.verdict]} ({study.classifier(audit.classifier).name}). "
            + sentences.explained(audit, case)
            + sentences.expectation(expected, case.finding.id)
            + f" {sentences.side_by_side(study, audit, case.finding)}".rstrip(),
            tuple(sentences.details(case.finding, case.evidence)),
        )
        for case in audit.cases[:ILLUSTRATED_FINDINGS]
    ]
    if len(audit.verdicts) > 1:
        found.append(_ready(_AUDIT, "verdicts", external_tables.verdicts_table(study, audit)))
    if (repairs := tables.remedies_table(study, audit, contents.annotations)).rows:
        found.append(_ready(_AUDIT, "repairs", repairs))
    return [
        *_baselines(study, audit, expected),
        *found,
        _ready(_AUDIT, "findings", tables.findings_table(study, audit, expected)),
        _ready(_AUDIT, "mean-images", audit_figures.mean_images_montage(study, audit)),
        _ready(_AUDIT, "label-suspects", tables.suspects_table(study, audit)),
    ]


def _telling_words(contents: Contents, record: Record, work: Work) -> Iterator[ReportItem]:
    study = record.study
    if not (record.audit and (found := open_questions(study, contents.annotations, work))):
        return
    text = (
        "Each picture outlines some like visual words. Its figures are the share of the category's "
        "training images that have them, and the share of the others."
    )
    yield ReportItem(_AUDIT, "telling-words", partial(montages.telling_montage, study, found), text)
    rows = [
        (each.category, ", ".join(map(str, each.words)), each.prevalence, each.elsewhere)
        for each in found
    ]
    columns = ["Category", "Words", "In its images", "In the others"]
    yield _ready(_AUDIT, "telling-words", Table("The most telling words", columns, rows))


def _baselines(study: Study, audit: Audit, expected: Mapping[str, str]) -> Iterator[ReportItem]:
    if not (names := list(audit.checks.baselines)):
        return
    model, show = sentences.model_accuracy(study, audit), partial(_ready, _AUDIT)
    yield show("baselines", subgroups.baselines_chart(study, audit, names))
    yield show("baselines", subgroups.baselines_table(study, audit), in_report=False)
    for name, baseline in audit.checks.baselines.items():
        montage = partial(audit_figures.baseline_montage, study, audit, name)
        text = sentences.baseline_sentence(name, baseline, model)
        text += sentences.expectation(expected, name)
        yield ReportItem(_AUDIT, f"baseline-{name}", montage, text)
        if name in audit.counter_examples:
            montage = partial(audit_figures.counter_examples_montage, study, audit, name)
            text = sentences.counter_examples_sentence(audit, name)
            yield ReportItem(_AUDIT, f"counter-examples-{name}", montage, text)
    yield show("baselines-per-category", subgroups.baseline_categories_table(study, audit, names))


def _featured(record: Record) -> list[int]:
    """List the tested categories, led by those with harmful findings and those learned best."""
    study = record.study
    ap = study.results[record.model].measures.ap
    flawed = [case.finding.category for case in record.audit.cases] if record.audit else []
    names = dict.fromkeys([*flawed, *sorted(ap, key=lambda name: -ap[name])])
    first = [study.category_number(name) for name in names if name in ap][:FEATURED_CATEGORIES]
    return list(dict.fromkeys([*first, *study.design.tested]))


def _best_example(explainer: Explainer) -> Panels:
    study, category = explainer.study, explainer.category
    rows = np.flatnonzero(study.design.split.test & (study.dataset.labels == category))
    scores = study.results[explainer.classifier].scores[rows, category]
    return Panels(explainer.explain(rows[scores.argmax()]), DEFAULT_OPACITY)


def _words(study: Study, work: Work) -> Drawing:
    study.read(0)  # Fails at once without the dataset, where the mosaics would come out blank.
    classifier, shares = study.choose_classifier(None, DEFAULT_CLASSIFIER), []
    for category in study.design.modelled:
        work.progress.check()
        shares.append(Explainer(study, classifier, category).word_importances())
    title = f"The words that matter most to {study.classifier(classifier).name}"
    return montages.words_montage(title, word_mosaics(study, work), np.mean(shares, axis=0))
