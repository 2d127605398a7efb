"""Results as plain data. These keys are the command line's JSON, and so a contract."""

import json
from collections import Counter
from dataclasses import asdict
from typing import Any

from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.baselines import Baseline
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.marks.user_marks import MarkMatches
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.describing import reading_of
from bovw_studio.project.contents import Contents, Record
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.counter_examples import exceptions_to, typical_and_exceptions
from bovw_studio.report.sentences import (
    baseline_sentence,
    sentence,
    shift_sentence,
    suspects_sentence,
)
from bovw_studio.report.summary_items import model_accuracy
from bovw_studio.study.presets import suggested_preset
from bovw_studio.study.study import Study
from bovw_studio.study.subgroups import Breakdown, break_down

Json = dict[str, Any]


def dataset_summary(dataset: Dataset) -> Json:
    return {
        "classes": dataset.counts,
        "skipped": [asdict(skipped) for skipped in dataset.skipped],
        "layout": dataset.layout,
        "reading": dict(reading_of(dataset)),
        "sides": dict(Counter(entry.part for entry in dataset.entries if entry.part)),
        "groups": len({entry.group for entry in dataset.entries} - {None}),
        "tables": list(dataset.tables),
        "warnings": list(dataset.warnings),
        "background": dataset.likely_background,
        "suggested_preset": suggested_preset(dataset),
    }


def study_summary(study: Study) -> Json:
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


def matches_summary(study: Study, seen: MarkMatches) -> Json:
    entries = study.dataset.entries
    counts = Counter(entries[row].category for row in seen.rows)
    return {
        "fixed": seen.mark.fixed,
        "categories": {name: counts[name] for name in study.categories},
        "matches": [
            {
                "path": entries[row].path,
                "label": entries[row].category,
                "score": float(seen.scores[row]),
            }
            for row in seen.rows
        ],
    }


def _baseline_summary(name: str, baseline: Baseline, model: float, known: Annotations) -> Json:
    return _plain(baseline.held_out) | {
        "is_above_chance": baseline.is_above_chance,
        "test": _plain(baseline.test),
        "control": baseline.control and _plain(baseline.control),
        "test_shares_it": baseline.test_shares_it if baseline.is_above_chance else None,
        "carried_by": list(baseline.carried_by),
        "model": model,
        "expected": known.expected.get(name),
        "sentence": baseline_sentence(name, baseline, model),
    }


def _exceptions_summary(study: Study, audit: Audit, finding: Finding) -> Json:
    sides = typical_and_exceptions(study, audit, finding)
    summary: Json = {"accuracy": {side.value: _plain(side) for side in sides}}
    if finding.has_exceptions:
        rows = exceptions_to(study, audit, finding)
        summary["exceptions"] = [study.dataset.entries[row].path for row in rows]
    return summary


def audit_summary(contents: Contents, record: Record) -> Json:
    study, audit, known = record.study, contents.reviewed(record).audit, contents.annotations
    assert audit
    entries, model = study.dataset.entries, model_accuracy(study, audit)
    return {
        "summary": _plain(contents.summary_of(record)),
        "baselines": {
            name: _baseline_summary(name, baseline, model, known)
            for name, baseline in audit.baselines.items()
        },
        "classifier": audit.classifier,
        "missing_checks": audit.missing_checks,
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
                "sentence": sentence(case.finding, case.evidence),
                "images": [entries[row].path for row in case.finding.images],
                "name": case.finding.name or None,
                "expected": known.expected.get(case.finding.id),
                **_exceptions_summary(study, audit, case.finding),
            }
            for case in audit.cases
        ],
        "marks": {name: matches_summary(study, seen) for name, seen in audit.mark_matches.items()},
        "shifts": [
            {
                "kind": shift.kind,
                "name": shift.name or None,
                "category": shift.category,
                "train": shift.in_training,
                "test": shift.in_test,
                "sentence": shift_sentence(shift),
            }
            for shift in audit.shifts
        ],
        "duplicates": [
            {
                "images": [entries[row].path for row in copies.rows],
                "crosses_split": copies.crosses_split,
                "crosses_classes": copies.crosses_classes,
            }
            for copies in audit.copies
        ],
        "near_copies": [
            {
                "images": [entries[row].path for row in near.rows],
                "crosses_split": near.crosses_split,
            }
            for near in audit.near_copies
        ],
        "alike_categories": list(audit.alike_categories),
        "leak": asdict(audit.leak),
        "near_leak": asdict(audit.near_leak) if audit.near_leak else None,
        "suspects_by": {
            "classifier": audit.label_checker(study),
            "sentence": suspects_sentence(study, audit),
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
