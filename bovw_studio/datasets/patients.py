"""Groups from the patients that DICOM files name."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.decoding import ImageFacts
from bovw_studio.datasets.splits import group_numbers

PATIENTS = "the patient in each DICOM file"
_ANONYMISED = (
    "All DICOM files name the same patient, as they do once anonymised, so there are no groups."
)


def grouped_by_patient(dataset: Dataset, facts: Mapping[str, ImageFacts]) -> Dataset:
    """Join each patient's images, and with them any groups that the dataset has already.

    A group is named after its first file, and never its patient. A chosen group column overrules.
    """
    patients = [facts[entry.path].patient for entry in dataset.entries]
    is_grouped = any(entry.group for entry in dataset.entries)
    if dataset.choices.group_column or not any(patients):
        return dataset
    if len(set(filter(None, patients))) == 1:
        return dataset if is_grouped else dataset.warning(_ANONYMISED)
    rows = defaultdict(list)
    for row, patient in enumerate(patients):
        rows[patient].append(row)
    numbers = group_numbers(dataset, (own for patient, own in rows.items() if patient)).tolist()
    if is_grouped and len(set(numbers)) == len(set(group_numbers(dataset, ()).tolist())):
        return dataset
    names, entries = dict[int, str](), []
    for entry, patient, number in zip(dataset.entries, patients, numbers, strict=True):
        digest = hashlib.sha256(entry.path.encode()).hexdigest()
        name = names.setdefault(number, f"patient-{digest[:10]}")
        entries.append(replace(entry, group=name) if patient or entry.group else entry)
    origin = f"{dataset.origins['groups']} and {PATIENTS}" if is_grouped else PATIENTS
    return replace(dataset, entries=tuple(entries), origins=dataset.origins | {"groups": origin})
