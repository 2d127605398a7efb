"""Results as plain data. These keys are the command line's JSON, and so a contract."""

import json
from collections import Counter
from dataclasses import asdict
from typing import Any

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.baselines import Baseline
from bovw_studio.checks.findings import Finding
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.describing import reading_of
from bovw_studio.explore.collection import selection_tallies
from bovw_studio.project.contents import Contents
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.leaks import hidden_groups_in
from bovw_studio.reliance.repair_trial import RepairTrial
from bovw_studio.repair.remedies import Remedy, remedies
from bovw_studio.report import sentences
from bovw_studio.report.summary import summarise
from bovw_studio.study.presets import suggested_preset
from bovw_studio.study.study import Study
from bovw_studio.study.subgroups import Breakdown, Subgroup, break_down

Json = dict[str, Any]

_LISTS = (
    "findings",
    "repairs",
    "shifts",
    "near_copies",
    "alike_categories",
    "hidden_groups",
    "label_suspects",
    "outliers",
    "slices",
    "selections",
)
"""These keys of an audit are there even where their check did not run."""


def dataset_summary(dataset: Dataset) -> Json:
    """Return how a checked dataset was read, as `bovw scan --json` prints it."""
    return {
        "classes": dataset.counts,
        "skipped": [asdict(skipped) for skipped in dataset.skipped],
        "layout": dataset.layout,
        "reading": dict(reading_of(dataset)),
        "sides": dict(Counter(entry.part for entry in dataset.entries if entry.part)),
        "groups": len({entry.group for entry in dataset.entries} - {None}),
        "tables": list(dataset.tables),
        "targets": list(dataset.labels_on_offer),
        "warnings": list(dataset.warnings),
        "background": dataset.likely_background,
        "suggested_preset": suggested_preset(dataset),
    }


def study_summary(study: Study) -> Json:
    """Return a study's figures and settings, as `bovw results --json` prints them."""
    design = study.design
    sizes = zip(design.train_counts.tolist(), design.test_counts.tolist(), strict=True)
    return {
        "classifiers": {name: _classifier_summary(study, name) for name in study.results},
        "categories": {
            name: {"train": train, "test": test}
            for name, (train, test) in zip(study.categories, sizes, strict=True)
        },
        "background": design.background,
        "settings": asdict(study.settings),
        "notes": list(study.notes),
        "columns_left_out": dict(study.attributes.left_out),
        "skipped": [asdict(skipped) for skipped in study.source.skipped],
    }


def _classifier_summary(study: Study, name: str) -> Json:
    measures = study.results[name].measures
    summary: Json = {
        "map": measures.map,
        "map_interval": list(measures.map_interval),
        "ap": dict(measures.ap),
        "ap_interval": {category: list(ends) for category, ends in measures.ap_intervals.items()},
        "held_out_map": measures.held_out_map,
        "ties_with_best": study.ties_with_best(name),
    }
    if set_up := study.set_ups.get(name):
        summary["set_up"] = _plain(set_up) | {"caveat": set_up.caveat}
    if trained := study.trained.get(name):
        chosen = zip(study.categories, trained.parameters, strict=True)
        summary["parameters"] = {category: dict(own) for category, own in chosen if own}
        summary["train_seconds"] = trained.train_seconds
        summary["predict_seconds"] = trained.predict_seconds
    if accuracy := study.accuracies.get(name):
        summary["accuracy"] = accuracy.overall
        summary["accuracy_interval"] = list(accuracy.overall_interval)
        summary["mean_class_accuracy"] = accuracy.per_class
        summary["mean_class_accuracy_interval"] = list(accuracy.per_class_interval)
        summary["ties_with_most_accurate"] = not study.most_accurate.leads(accuracy)
        breakdowns = (break_down(study, name, each) for each in study.attributes.used)
        summary["attributes"] = {each.attribute: _breakdown_summary(each) for each in breakdowns}
    return summary


def _breakdown_summary(breakdown: Breakdown) -> Json:
    return {
        "values": [*map(_plain, breakdown.values)],
        "groups": [*map(_plain, breakdown.groups)],
        "worst_group": breakdown.worst and _plain(breakdown.worst),
    }


def _plain(value: Any) -> Json:
    """A dataclass as JSON would give it back, with lists for tuples."""
    return json.loads(json.dumps(asdict(value)))


def _baseline_summary(name: str, baseline: Baseline, model: float, known: Annotations) -> Json:
    return _plain(baseline.held_out) | {
        "is_above_chance": baseline.is_above_chance,
        "test": _plain(baseline.test),
        "transfer": baseline.transfer,
        "test_shares_it": baseline.test_shares_it if baseline.is_above_chance else None,
        "carried_by": list(baseline.carried_by),
        "model": model,
        "expected": known.expected.get(name),
        "sentence": sentences.baseline_sentence(name, baseline, model),
    }


def _counter_examples(study: Study, audit: Audit, cue: str) -> Json:
    if not (found := audit.counter_examples.get(cue)):
        return {"counter_examples": None}
    return {
        "counter_examples": {
            "images": len(found.rows),
            "accuracy": found.accuracy,
            "rest_accuracy": found.rest_accuracy,
            "gap": found.gap.value,
            "interval": list(found.gap.interval()),
            "plain_gap": found.plain.value,
            "has_control": found.controlled is not None,
            "verdict": found.verdict,
            "paths": [study.dataset.entries[row].path for row in found.rows],
        }
    }


def _exceptions_summary(study: Study, audit: Audit, finding: Finding) -> Json:
    """The accuracy on the category's test images that follow the pattern, and on those that do not."""
    split, exceptions = study.design.split, audit.checks.exceptions(study.design, finding)
    summary: Json = {"accuracy": {}}
    for name, rows in {"typical": finding.images, "exceptions": exceptions}.items():
        if len(tested := rows[split.test[rows]]):
            right = study.results[audit.classifier].labels(tested) == study.dataset.labels[tested]
            side = Subgroup.of(name, finding.category, right, split.groups[tested])
            summary["accuracy"][name] = _plain(side)
    if finding.intervention.has_exceptions:
        summary["exceptions"] = [study.dataset.entries[row].path for row in exceptions]
    return summary


def _remedy_summary(study: Study, audit: Audit, remedy: Remedy) -> Json:
    return {
        "id": remedy.id,
        "title": sentences.remedy_title(audit, remedy),
        "changes_pixels": remedy.changes_pixels,
        "recommended": remedy.is_recommended,
        "default": remedy.is_default,
        "trial": trial_summary(study, remedy.trial),
    }


def trial_summary(study: Study, trial: RepairTrial | None) -> Json | None:
    """Return a repair's trial: its accuracies "where_misled" and "overall", each before and after."""
    return _plain(trial) | {"sentence": sentences.trial_sentence(study, trial)} if trial else None


def _hidden_groups_summary(study: Study, audit: Audit) -> list[Json]:
    """All groupings share one pair of figures, since a split keeps all together or none."""
    hidden, figures = hidden_groups_in(audit.checks), dict[str, Any]()
    if found := audit.random_split or audit.inflation:
        figures = {"accuracy_with": found.with_leak, "accuracy_without": found.without_leak}
        figures |= {"interval": list(found.interval), "classifier": found.model}
    elif accuracy := study.accuracies.get(audit.classifier):
        side = "accuracy_with" if hidden.leaked(study.design).any() else "accuracy_without"
        figures = {side: accuracy.per_class, "classifier": audit.classifier}
    unknown = dict.fromkeys(("accuracy_with", "accuracy_without", "interval", "classifier"))
    return [{"by": e.by, "groups": len(e.sets)} | unknown | figures for e in hidden.groupings]


def audit_summary(contents: Contents) -> Json:
    """Return the current study's audit, or else the checks of a dataset without labels."""
    checked, summary = contents.checked_dataset, _plain(summarise(contents))
    assert checked
    summary["points"] = summary.pop("items")
    found: Json = {"summary": summary, "missing_checks": list(checked.checks.missing)}
    found |= dict.fromkeys(
        ("score", "classifier", "labels_describe", "leak", "near_leak", "suspects_by")
    )
    found |= {key: {} for key in ("baselines", "marks")} | {key: [] for key in _LISTS}
    for result in checked.checks.results:
        found |= result.as_json(checked.data)
    if contents.current and (audit := contents.reviewed(contents.current).audit):
        found |= _model_summary(contents.current.study, audit, contents.annotations)
    return found


def _model_summary(study: Study, audit: Audit, known: Annotations) -> Json:
    entries, model = study.dataset.entries, sentences.model_accuracy(study, audit)
    score = None
    if accuracy := study.headline_scores.get(audit.classifier):
        ends, images = (
            list(accuracy.per_class_interval),
            int(study.scored_rows(audit.classifier).sum()),
        )
        score = {"mean_class_accuracy": accuracy.per_class, "interval": ends, "images": images}
    return {
        "score": score,
        "baselines": {
            name: _baseline_summary(name, baseline, model, known)
            | _counter_examples(study, audit, name)
            for name, baseline in audit.checks.baselines.items()
        },
        "classifier": audit.classifier,
        "findings": [
            {
                "id": case.finding.id,
                "kind": case.finding.kind,
                "category": case.finding.category,
                "prevalence": case.finding.prevalence,
                "elsewhere": case.finding.elsewhere,
                "verdict": case.evidence.verdict,
                "verdicts": {
                    name: verdicts.ablations[case.finding.id].verdict
                    for name, verdicts in audit.verdicts.items()
                },
                "sentence": sentences.sentence(case.finding, case.evidence),
                "images": [entries[row].path for row in case.finding.images],
                "name": case.finding.name or None,
                "expected": known.expected.get(case.finding.id),
                "words": list(audit.finding_words.get(case.finding.id, ())),
                "changes_answers": case.evidence.changes_answers,
                **_exceptions_summary(study, audit, case.finding),
                **_counter_examples(study, audit, case.finding.id),
            }
            for case in audit.cases
        ],
        "repairs": [_remedy_summary(study, audit, each) for each in remedies(audit, known)],
        "slices": [
            {
                "category": each.category,
                "images": [entries[row].path for row in each.rows],
                "accuracy": each.accuracy,
                "rest_accuracy": each.rest_accuracy,
                "words": list(each.words),
                "taken_for": each.taken_for,
                "has_wrong_labels": each.has_wrong_labels,
            }
            for each in audit.slices
        ],
        "selections": [
            {
                "name": n,
                "images": own.images,
                "accuracy": own.accuracy,
                "rest_accuracy": rest.accuracy,
            }
            for n, (own, rest) in selection_tallies(
                study, audit.classifier, known.selections
            ).items()
        ],
        "labels_describe": known.labels_describe,
        "leak": asdict(audit.leak),
        "near_leak": asdict(audit.near_leak) if audit.near_leak else None,
        "hidden_groups": _hidden_groups_summary(study, audit),
        "suspects_by": {
            "classifier": audit.label_checker,
            "sentence": sentences.suspects_sentence(study, audit),
        },
        "label_suspects": [
            {
                "path": entries[suspect.row].path,
                "label": entries[suspect.row].category,
                "suggested": suspect.suggested,
                "probability": suspect.probability,
                "strong": suspect.is_strong,
            }
            for suspect in audit.suspects
        ],
    }
