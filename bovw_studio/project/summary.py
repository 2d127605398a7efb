"""Results as plain data. These keys are the command line's JSON, and so a contract."""

from dataclasses import asdict
from typing import Any

from bovw_studio.audit.audit import Audit
from bovw_studio.audit.sentences import sentence
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.study.presets import suggested_preset
from bovw_studio.study.study import Study

Json = dict[str, Any]


def dataset_summary(dataset: Dataset) -> Json:
    return {
        "classes": dataset.counts,
        "skipped": [asdict(skipped) for skipped in dataset.skipped],
        "layout": dataset.layout,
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
    return summary


def audit_summary(study: Study, audit: Audit) -> Json:
    entries = study.dataset.entries
    return {
        "classifier": audit.classifier,
        "missing_checks": audit.missing_checks,
        "findings": [
            {
                "id": case.finding.id,
                "kind": case.finding.kind,
                "category": case.finding.category,
                "prevalence": case.finding.prevalence,
                "elsewhere": case.finding.elsewhere,
                "verdict": case.proof.verdict,
                "verdicts": {
                    name: verdicts.proofs[case.finding.id].verdict
                    for name, verdicts in audit.verdicts.items()
                },
                "sentence": sentence(case.finding, case.proof),
                "images": [entries[row].path for row in case.finding.images],
            }
            for case in audit.cases
        ],
        "duplicates": [
            {
                "images": [entries[row].path for row in copies.rows],
                "crosses_split": copies.crosses_split,
                "crosses_classes": copies.crosses_classes,
            }
            for copies in audit.copies
        ],
        "leak": asdict(audit.leak),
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
