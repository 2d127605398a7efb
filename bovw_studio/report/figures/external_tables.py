"""The tables about the user's own models, and about their verdicts beside the study's."""

from pathlib import PurePath

import numpy as np

from bovw_studio.predictors.onnx_files.input_spec import SCALES
from bovw_studio.reliance.audit import Audit
from bovw_studio.report.sentences import VERDICTS
from bovw_studio.study.study import Study
from bovw_studio.table import Cell, Table
from bovw_studio.wording import listed

_TITLES = {
    "labels_from": "Labels from",
    "heat_maps": "Heat-maps by",
    "output": "It gives",
    "input_from": "Input as stated in",
    "head": "Output read",
    "crop_share": "Share kept by the crop",
    "std": "Deviation",
}
_WORDS = {
    "scale": {name: f"{name}: {words}" for name, words in SCALES.items()},
    "labels_from": {"order": "the order of the categories"},
}


def set_up_facts(study: Study, name: str) -> list[tuple[str, str]]:
    """List how an added model is fed and read, and mark what the user chose."""
    set_up = study.set_ups[name]
    facts = [("Function" if set_up.origin == "function" else "File", PurePath(set_up.source).name)]
    for key, value in set_up.choices.items():
        words = _WORDS.get(key, {}).get(value, value)  # type: ignore[attr-defined]
        option = {"head": "output", "output": ""}.get(key, key)
        yours = " (your choice)" if getattr(set_up.overrules, option, None) else ""
        facts.append((_TITLES.get(key, key.capitalize()), words + yours))
    return facts


def remarks(study: Study, name: str) -> list[str]:
    """Return the warnings about an added model, and then when its figures can be trusted."""
    return [*study.set_ups[name].warnings, study.set_ups[name].caveat]


def set_up_table(study: Study, name: str) -> Table:
    """Tabulate the facts of an added model's set-up, with the remarks as the caption."""
    facts, caption = set_up_facts(study, name), " ".join(remarks(study, name))
    return Table(f"How {name} is set up", ["Setting", "Value"], facts, caption)


def alternatives_table(study: Study, name: str) -> Table:
    """List each set-up that was tried for an added model, with its accuracy."""
    tried = study.set_ups[name].alternatives
    keys = (
        [key for key in tried[0].choices if all(key in e.choices for e in tried)] if tried else []
    )
    varied = [key for key in keys if len({each.choices[key] for each in tried}) > 1]
    rows: list[list[Cell]] = [
        ["" if at else "chosen", *(each.choices[key] for key in varied), each.accuracy, each.images]
        for at, each in enumerate(tried)
    ]
    return Table(
        f"Set-ups tried for {name}",
        ["Set-up", *map(str.capitalize, varied), "Accuracy", "Images"],
        rows,
        "On training images. One that falls behind is dropped early. Among equals, the usual one wins.",
    )


def labels_table(study: Study, name: str) -> Table:
    """List which of an added model's labels stand for each category."""
    known = study.set_ups[name].labels
    rows = [(each, listed([f"“{label}”" for label in own], 9)) for each, own in known.items()]
    return Table(f"The labels of {name}", ["Category", "Its label"], rows)


def verdicts_table(study: Study, audit: Audit) -> Table:
    """Each model's verdict on each finding, and its accuracy on the images that have the trait."""
    test, columns = np.flatnonzero(study.design.split.test), ["Finding"]
    right = {name: study.test_labels(name) == study.dataset.labels[test] for name in audit.verdicts}
    for name in audit.verdicts:
        columns += [study.classifier(name).name, f"{study.classifier(name).name}: accuracy"]
    rows: list[list[Cell]] = []
    for case in audit.cases:
        has = np.isin(test, case.finding.images)
        rows.append([case.finding.id])
        for name, verdicts in audit.verdicts.items():
            accuracy = float(right[name][has].mean()) if has.any() else None
            rows[-1] += [VERDICTS[verdicts.ablations[case.finding.id].verdict], accuracy]
    caption = "Accuracy is on the category's test images that have the trait."
    return Table("All models side by side", columns, rows, caption)
