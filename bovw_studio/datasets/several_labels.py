"""Making one label an image of several: one label against the rest, or each box as an image."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bovw_studio.datasets.attributes import ABSENT, MIN_IMAGES, PRESENT
from bovw_studio.datasets.boxes import crop_path
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.names import tidy
from bovw_studio.errors import ChoiceError, DatasetError
from bovw_studio.wording import close_match, listed

MAX_CROPS = 1_000_000
MAX_OTHER_LABELS = 100


def against_the_rest(dataset: Dataset, labels: Mapping[str, Sequence[str]]) -> Dataset:
    """Label each image by whether it has the target. One that `labels` lacks has only its category.

    The labels that ever come with the target become columns. One that excludes it would follow the
    new label whatever the images show.
    """
    every = {entry.path: labels.get(entry.path, [entry.category]) for entry in dataset.entries}
    counts = Counter(label for own in every.values() for label in own)
    offered = [label for label, _ in counts.most_common()]
    target = _spelled_as_in(offered, dataset.choices.target)
    companions = {label for own in every.values() if target in own for label in own} - {target}
    others = [label for label in offered if label in companions and counts[label] >= MIN_IMAGES]
    columns = {
        label: {path: PRESENT if label in own else ABSENT for path, own in every.items()}
        for label in others[:MAX_OTHER_LABELS]
    }
    entries = (
        replace(entry, category=target if target in every[entry.path] else f"not {target}")
        for entry in dataset.entries
    )
    origin = f"“{target}” against the rest, from {dataset.origins['labels']}"
    return replace(
        dataset,
        entries=tuple(entries),
        choices=replace(dataset.choices, target=target),
        origins=dataset.origins | {"labels": origin},
        labels_on_offer=tuple(offered),
    ).with_columns(columns)


def cropped(dataset: Dataset, *, by_boxes: bool) -> Dataset:
    """Make each box an image, grouped by its source. Without `by_boxes`, it has its source's label."""
    if not (count := sum(len(entry.boxes) for entry in dataset.entries)):
        raise ChoiceError("No image has a box, so there is none to crop (--crop-boxes).")
    if count > MAX_CROPS:
        raise DatasetError(f"There are {count:,} boxes, and the limit is {MAX_CROPS:,}. Use fewer.")
    entries = (
        replace(
            entry,
            path=crop_path(entry.path, box.number),
            category=box.label if by_boxes else entry.category,
            group=entry.group or entry.path,
            boxes=(box,),
        )
        for entry in dataset.entries
        for box in entry.boxes
    )
    origins = {"groups": "the image that each box lies in"} | dataset.origins
    origins["files"] = "each box, as an image of its own"
    bare = {entry.path: "it has no box" for entry in dataset.entries if not entry.boxes}
    return replace(dataset, entries=tuple(entries), origins=origins).skipping(bare)


def _spelled_as_in(labels: Sequence[str], target: str) -> str:
    alike = [label for label in labels if label.casefold() == tidy(target).casefold()]
    if not alike:
        raise ChoiceError(
            f"No image has the label “{target}” (--target). {close_match(target, labels)}"
            f"The labels are {listed(labels, 12)}."
        )
    return target if target in alike else alike[0]
