"""Everything that a study has to show, in the order of its report."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from bovw_studio.explain.heatmaps import DEFAULT_CLASSIFIER, Explainer
from bovw_studio.explain.painting import DEFAULT_OPACITY
from bovw_studio.explain.words import word_mosaics
from bovw_studio.project.contents import Contents, Record
from bovw_studio.reliance.audit import Audit
from bovw_studio.report.figures import (
    audit_figures,
    charts,
    external_tables,
    montages,
    subgroups,
    tables,
)
from bovw_studio.report.figures.content import Drawing, Panels
from bovw_studio.report.sentences import (
    VERDICTS,
    baseline_sentence,
    details,
    expectation,
    explained,
    side_by_side,
)
from bovw_studio.report.summary_items import model_accuracy
from bovw_studio.study.study import Study
from bovw_studio.study.subgroups import break_down
from bovw_studio.table import Table
from bovw_studio.work.workers import Work

ILLUSTRATED_FINDINGS = 8
FEATURED_CATEGORIES = 10
FEATURED_WHERE_SLOW = 3


@dataclass(frozen=True)
class ReportItem:
    section: str
    name: str
    """For its file."""
    make: Callable[[], Drawing | Table]
    text: str = ""
    facts: tuple[tuple[str, str], ...] = ()
    in_report: bool = True


def report_items(
    contents: Contents, record: Record, work: Work, *, every_category: bool
) -> list[ReportItem]:
    """Each is made only when asked for. Those that need images fail with ImageError without them."""
    study = record.study
    featured = _featured(record)
    categories = featured + [
        at for at in study.design.tested if every_category and at not in featured
    ]
    found = [*_results(contents, record), *_own_models(study, featured), *_audit(contents, record)]
    explain = partial(Explainer, study, study.choose_classifier(None, DEFAULT_CLASSIFIER))
    for at in categories:
        name, in_report = study.categories[at], at in featured
        curves = partial(charts.precision_recall_chart, study, at, list(study.results))
        panels = partial(_best_example, explain(at))
        found.append(
            ReportItem("What the model looked at", f"heat-map-{name}", panels, in_report=in_report)
        )
        found.append(ReportItem("", f"precision-recall-{name}", curves, in_report=False))
    for kind, montage in montages.template_montages(study).items():
        found.append(_ready("What the model looked at", f"pixels-{kind.lower()}", montage))
    if study.settings.has_words:
        found.append(ReportItem("What the model looked at", "words", partial(_words, study, work)))
    return [
        *found,
        _ready("Details", "categories", tables.category_table(study)),
        _ready("Details", "hyperparameters", tables.parameter_table(study), in_report=False),
        _ready("Details", "settings", tables.settings_table(study)),
    ]


def _ready(
    section: str, name: str, content: Drawing | Table, *, in_report: bool = True
) -> ReportItem:
    return ReportItem(section, name, lambda: content, in_report=in_report)


def _results(contents: Contents, record: Record) -> list[ReportItem]:
    study, show = record.study, partial(_ready, "Results")
    flagged = record.audit.relied_on() if record.audit else ()
    found = [
        show("classifiers", tables.classifier_table(study)),
        show("map", charts.map_chart(study)),
        show("accuracy", charts.accuracy_chart(study)),
        show("ap-against-size", charts.size_chart(study, charts.best_and_worst(study), flagged)),
        show("accuracy-per-category", charts.class_accuracy_chart(study)),
    ]
    best = study.choose_classifier(None)
    if breakdowns := [break_down(study, best, each) for each in study.attributes.used]:
        found += [
            show(f"groups-{b.attribute}", subgroups.groups_chart(study, best, b))
            for b in breakdowns
        ]
        found.append(
            show("worst-groups", subgroups.worst_groups_table(study, study.attributes.used))
        )
        found.append(show("attributes", subgroups.groups_table(study, best, breakdowns)))
    for name, matrix in charts.featured_matrices(study).items():
        found.append(show(f"confusion-{name}", matrix))
        found.append(show(f"confused-pairs-{name}", tables.confused_pairs_table(matrix)))
    for name, matrix in charts.confusion_matrices(study).items():
        found.append(show(f"confusion-{name}", tables.confusion_table(matrix), in_report=False))
    if tuning := charts.tuning_charts(study):
        found += [show(f"tuning-{name}", chart) for name, chart in tuning.items()]
        found.append(show("tuning", tables.tuning_table(study)))
    if record.sweep:
        found.append(show("sweep", charts.sweep_chart(study, record.sweep)))
        found.append(show("sweep", tables.sweep_table(study, record.sweep)))
    if original := contents.numbered(record.repair_of):
        change = tables.map_comparison_table(original.study, study, ["Before repair", "After"])
        found.append(show("repair", change))
        relabelled = tables.relabelled_table(original.study, study, ["Before repair", "After"])
        found += [show("relabelled", relabelled)] * bool(relabelled.rows)
    return found


def _own_models(study: Study, featured: list[int]) -> Iterator[ReportItem]:
    section = "Your models"
    for name in study.set_ups:
        yield _ready(section, f"set-up-{name}", external_tables.set_up_table(study, name))
        if len(study.set_ups[name].alternatives) > 1:
            yield _ready(
                section, f"alternatives-{name}", external_tables.alternatives_table(study, name)
            )
        yield _ready(
            section, f"labels-{name}", external_tables.labels_table(study, name), in_report=False
        )
        model = study.predictor(name)
        known = [
            at for at in dict.fromkeys([*featured, *study.design.tested]) if not model.obstacle(at)
        ]
        for at in known[: FEATURED_WHERE_SLOW if model.is_slow_to_explain else FEATURED_CATEGORIES]:
            panels = partial(_best_example, Explainer(study, name, at))
            yield ReportItem(section, f"heat-map-{name}-{study.categories[at]}", panels)


def _audit(contents: Contents, record: Record) -> list[ReportItem]:
    study, audit = record.study, contents.reviewed(record).audit
    if not audit:
        return []
    expected = contents.annotations.expected
    found = [
        ReportItem(
            "Audit",
            f"finding-{case.finding.id.replace(':', '-')}",
            partial(audit_figures.finding_montage, study, audit, case.finding),
            f"{VERDICTS[case.evidence.verdict]} ({study.classifier(audit.classifier).name}). "
            + explained(case.finding, case.evidence)
            + expectation(expected, case.finding.id)
            + f" {side_by_side(study, audit, case.finding)}".rstrip(),
            tuple(details(case.finding, case.evidence)),
        )
        for case in audit.cases[:ILLUSTRATED_FINDINGS]
    ]
    return [
        *_baselines(study, audit, expected),
        *found,
        _ready("Audit", "findings", tables.findings_table(study, audit, expected)),
        *[_ready("Audit", "verdicts", external_tables.verdicts_table(study, audit))]
        * (len(audit.verdicts) > 1),
        _ready("Audit", "differences", tables.shifts_table(audit)),
        _ready("Audit", "mean-images", audit_figures.mean_images_montage(study, audit)),
        _ready("Audit", "duplicates", tables.copies_table(study, audit)),
        *[_ready("Audit", "near-copies", tables.near_copies_table(study, audit))]
        * bool(audit.near_copies),
        _ready("Audit", "label-suspects", tables.suspects_table(study, audit)),
    ]


def _baselines(study: Study, audit: Audit, expected: Mapping[str, str]) -> list[ReportItem]:
    names, model, show = (
        list(audit.baselines),
        model_accuracy(study, audit),
        partial(_ready, "Audit"),
    )
    if not names:
        return []
    return [
        show("baselines", subgroups.baselines_chart(study, audit, names)),
        show("baselines", subgroups.baselines_table(study, audit), in_report=False),
        *(
            ReportItem(
                "Audit",
                f"baseline-{name}",
                partial(audit_figures.baseline_montage, study, audit, name),
                baseline_sentence(name, baseline, model) + expectation(expected, name),
            )
            for name, baseline in audit.baselines.items()
        ),
        show("baselines-per-category", subgroups.baseline_categories_table(study, audit, names)),
    ]


def _featured(record: Record) -> list[int]:
    """The categories with the most harmful findings, and then those that are learned best."""
    study = record.study
    ap = study.results[study.ranking[0]].measures.ap
    flawed = [case.finding.category for case in record.audit.cases] if record.audit else []
    names = dict.fromkeys([*flawed, *sorted(ap, key=lambda name: -ap[name])])
    return [study.category_number(name) for name in names if name in ap][:FEATURED_CATEGORIES]


def _best_example(explainer: Explainer) -> Panels:
    study, category = explainer.study, explainer.category
    rows = np.flatnonzero(study.design.split.test & (study.dataset.labels == category))
    scores = study.results[explainer.classifier].scores[rows, category]
    return Panels(explainer.explain(study.read(rows[scores.argmax()])), DEFAULT_OPACITY)


def _words(study: Study, work: Work) -> Drawing:
    study.read(0)  # Fails at once without the dataset, where the mosaics would come out blank.
    classifier, shares = study.choose_classifier(None, DEFAULT_CLASSIFIER), []
    for category in study.design.modelled:
        work.progress.check()
        shares.append(Explainer(study, classifier, category).word_importances())
    title = f"The words that matter most to {study.classifier(classifier).name}"
    return montages.words_montage(title, word_mosaics(study, work), np.mean(shares, axis=0))
