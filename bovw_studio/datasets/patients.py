"""Groups from the patients that DICOM files name."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from bovw_studio.datasets.choices import NONE
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decoding import Facts

PATIENTS = "the patient in each DICOM file"


def grouped_by_patient(dataset: Dataset, facts: Mapping[str, Facts]) -> Dataset:
    """Unless it has groups already. A group is named after its first file, and never its patient."""
    patients = [facts[entry.path].patient for entry in dataset.entries]
    is_grouped = any(entry.group for entry in dataset.entries)
    if is_grouped or dataset.choices.group_column == NONE or not any(patients):
        return dataset
    if len(set(filter(None, patients))) == 1:
        return dataset.warning(
            "All DICOM files name the same patient, as they do once anonymised, so there are no groups."
        )
    names: dict[str, str | None] = {"": None}
    for path, patient in zip(dataset.positions, patients, strict=True):
        names.setdefault(patient, f"patient-{hashlib.sha256(path.encode()).hexdigest()[:10]}")
    entries = (replace(e, group=names[p]) for e, p in zip(dataset.entries, patients, strict=True))
    origins = dataset.origins | {"groups": PATIENTS}
    return replace(dataset, entries=tuple(entries), origins=origins)
