"""The pictures that show what an audit found."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from bovw_studio.arrays import Image, Ints
from bovw_studio.checks.artifacts.detector import WORKING_SIDE
from bovw_studio.checks.artifacts.encoding import ENCODING
from bovw_studio.checks.backdrops import BACKDROP, Backdrops, without_subject
from bovw_studio.checks.check import Check, FlaggedImage
from bovw_studio.checks.findings import Finding
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.errors import ImageError
from bovw_studio.explain.painting import outlined
from bovw_studio.project.contents import Contents
from bovw_studio.reliance.audit import Audit
from bovw_studio.reliance.slices import Slice
from bovw_studio.repair.plan import SUSPECTS
from bovw_studio.repair.preview import Preview
from bovw_studio.report.explore_sentences import SLICE, slice_title
from bovw_studio.report.figures.content import Montage
from bovw_studio.study.study import Study

_PREVIEW_COLUMNS = 6
_EXAMPLES = 4
_NAME_LENGTH = 22
_CARD = 200

Pictures = list[tuple[str, Callable[[int], Image], int]]
"""Each caption, with the way from a row to its picture, and that row."""


def finding_title(finding: Finding) -> str:
    """Name a finding by its cause and its category."""
    return f"{finding.cause}: {finding.category}"


def finding_montage(study: Study, audit: Audit, finding: Finding) -> Montage:
    """Show some images that have a finding's trait, beside their category's mean image."""
    mean = audit.checks.survey.mean_images[study.category_number(finding.category)]
    pictures: Pictures = [("Mean image", lambda _: mean, 0), *_of_finding(study, audit, finding)]
    return _montage(finding_title(finding), pictures, _EXAMPLES + 1)


def baseline_montage(study: Study, audit: Audit, name: str) -> Montage:
    """Show what a blind baseline saw of the categories that it knows best."""
    pictures = _of_baseline(study, audit, name, 10)
    return _montage(f"What the {name} baseline was allowed to see", pictures, 5)


def counter_examples_montage(study: Study, audit: Audit, cue: str, count: int = 10) -> Montage:
    """Show images on which a cue misleads, led by those that cost the model an answer."""
    images = counter_example_images(study, audit, cue)[:count]
    return _montage("Where it misleads", _of_rows(study.dataset, images), min(count, 5))


def counter_example_images(study: Study, audit: Audit, cue: str) -> list[FlaggedImage]:
    """Return a cue's counter-examples, each with its label and with any other that the model gave."""
    found, names = audit.counter_examples[cue], study.categories
    return [
        FlaggedImage(
            row, names[own] if own == said else f"{names[own]} → {names[said]}", own != said
        )
        for row, own, said in zip(
            *(
                each.tolist()
                for each in (found.rows, study.dataset.labels[found.rows], found.named)
            ),
            strict=True,
        )
    ]


def slice_montage(study: Study, found: Slice, count: int = 10) -> Montage:
    """Show a slice's most typical mistakes, and then its other images."""
    images = [
        FlaggedImage(row, "wrong" if at < found.mistakes else "right")
        for at, row in enumerate(found.rows[:count].tolist())
    ]
    return _montage(slice_title(found), _of_rows(study.dataset, images), min(count, 5))


def check_montage(data: SplitDataset, result: Check) -> Montage:
    """Return the first images that a check has flagged."""
    return _montage(result.title, _of_rows(data.dataset, result.images(data)[:20]), 5)


def _of_rows(dataset: Dataset, images: Sequence[FlaggedImage]) -> Pictures:
    def read(row: int) -> Image:
        return read_image(dataset.root, dataset.entries[row], WORKING_SIDE)

    return [(each.caption, read, each.row) for each in images]


def mean_images_montage(study: Study, audit: Audit) -> Montage:
    """Show each category's mean image, in which a fixed artifact stands out."""
    means = list(audit.checks.survey.mean_images)
    return Montage("Each category's mean image", means, study.categories, 10)


def preview_montage(study: Study, preview: Preview) -> Montage:
    """Each image before, and to its right after."""
    names = [study.dataset.entries[row].category for row in preview.rows]
    captions = [f"{when}: {name}" for name in names for when in ("Before", "After")]
    pictures = [each for pair in zip(preview.before, preview.after, strict=True) for each in pair]
    title = (
        f"The repair changes {preview.changed:,} of {len(study.dataset.entries):,} images. "
        "These change most"
    )
    return Montage(title, pictures, captions, _PREVIEW_COLUMNS)


def item_montage(contents: Contents, subject: str) -> Montage:
    """Return a few pictures for an item of the summary, or none where there is nothing to show."""
    checked = contents.checked_dataset
    record = contents.current and contents.reviewed(contents.current)
    assert checked
    dataset, flagged = checked.data.dataset, list[FlaggedImage]()
    if record and (audit := record.audit):
        if subject.startswith(SLICE):
            return slice_montage(
                record.study, audit.slices[int(subject[len(SLICE) :]) - 1], _EXAMPLES
            )
        findings = {finding.id: finding for finding in audit.checks.findings}
        found = audit.counter_examples.get(subject)
        if found and found.verdict == "relied_on":
            return counter_examples_montage(record.study, audit, subject, _EXAMPLES)
        if subject in findings:
            return _montage("", _of_finding(record.study, audit, findings[subject]), _EXAMPLES)
        if subject in audit.checks.baselines:
            return _montage("", _of_baseline(record.study, audit, subject, _EXAMPLES), _EXAMPLES)
        if subject == SUSPECTS:
            rows = (each.row for each in audit.suspects[:_EXAMPLES])
            flagged = [FlaggedImage(row, f"{dataset.entries[row].category}?") for row in rows]
    for result in checked.checks.results:
        if result.tag == subject:
            flagged = result.images(checked.data)
    return _montage("", _of_rows(dataset, flagged[:_EXAMPLES]), _EXAMPLES)


def example(study: Study, audit: Audit, finding: Finding, row: int) -> Image:
    """One of a finding's images, with a line round its artifact if that has a region."""
    image, region = study.read(row), finding.intervention.region_in(audit.checks.regions, row)
    return outlined(image, region.mask(*image.shape[:2]), bold=True) if region else image


def blind_view(study: Study, audit: Audit, name: str, row: int) -> Image:
    """All that a baseline was given of an image."""
    survey = audit.checks.survey
    assert survey.blind
    if name == BACKDROP.kind and (backdrops := audit.checks.get(Backdrops)):
        return without_subject(study.read(row), backdrops.subjects[row])
    if name == "rim":
        cells, size = survey.blind.thumbnail(row), (_CARD, _CARD)
        return np.asarray(cv2.resize(cells, size, interpolation=cv2.INTER_NEAREST), np.uint8)
    entry = study.dataset.entries[row]
    reading = {field: float(survey.reading("encoding", field)[row]) for field in ENCODING.fields}
    lines = [f"{entry.columns} x {entry.rows}", *ENCODING.describe(reading)[1].split(", ")]
    return _card(entry.rows, entry.columns, [*lines, *filter(None, survey.blind.tags_of(row))])


def _card(rows: int, columns: int, lines: Sequence[str]) -> Image:
    """A blank of the image's shape, with its file's properties written on it."""
    card = PIL.Image.new("RGB", (_CARD, _CARD), "#e9ebef")
    draw, middle = ImageDraw.Draw(card), _CARD / 2
    down, across = (middle * side / max(rows, columns) for side in (rows, columns))
    draw.rectangle((middle - across, middle - down, middle + across, middle + down), "#b9c0cb")
    text, font = "\n".join(line[:14] for line in lines[:5]), ImageFont.load_default(27)
    draw.multiline_text((middle, middle), text, "black", font, "mm", align="center")
    return np.array(card)


def _of_baseline(study: Study, audit: Audit, name: str, count: int) -> Pictures:
    """From the categories that it knows best."""
    recalls, rows = audit.checks.baselines[name].held_out.per_category, study.design.evenly_shuffled
    best = [*map(study.category_number, sorted(recalls, key=lambda each: -recalls[each])[:count])]
    if name == BACKDROP.kind and (backdrops := audit.checks.get(Backdrops)):
        rows = rows[backdrops.suggested[rows] >= 0]  # A subject's box may fill its image.
    rows = rows[np.isin(study.dataset.labels[rows], best)][:count]
    view, entries = partial(blind_view, study, audit, name), study.dataset.entries
    by_category = sorted(rows.tolist(), key=study.dataset.labels.item)
    return [(entries[row].category, view, row) for row in by_category]


def _of_finding(study: Study, audit: Audit, finding: Finding) -> Pictures:
    show = partial(example, study, audit, finding)
    if finding.intervention.has_exceptions:
        rare = _some(audit.checks.exceptions(study.design, finding), _EXAMPLES // 2)
        usual = _some(finding.images, _EXAMPLES - len(rare))
        pictures: Pictures = [
            ("Exception" if row in rare else "Typical", show, row) for row in usual + rare
        ]
        if finding.kind == BACKDROP.kind:  # So that a subject that was missed shows at a glance.
            seen = partial(blind_view, study, audit, "backdrop")
            pictures[1:2] = [("Its backdrop", seen, usual[0])]
        return pictures
    return [(_file_name(study, row), show, row) for row in _some(finding.images)]


def _some(rows: Ints, count: int = _EXAMPLES) -> list[int]:
    return rows[:: max(1, len(rows) // count)][:count].tolist()


def _file_name(study: Study, row: int) -> str:
    """The end of a name is what tells it from its neighbours."""
    name = study.dataset.entries[row].path.rpartition("/")[2]
    return name if len(name) <= _NAME_LENGTH else f"…{name[1 - _NAME_LENGTH :]}"


def _montage(title: str, pictures: Pictures, columns: int) -> Montage:
    """Of those whose files are still there."""
    images, captions, rows = [], [], []
    for caption, load, row in pictures:
        with suppress(ImageError):
            images.append(load(row))
            captions.append(caption)
            rows.append(row)
    return Montage(title, images, captions, columns, rows)
