"""Writing a cleaned copy: the dataset as it is, but for the user's edits and the chosen repair."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.decisions import Decisions
from bovw_studio.datasets.discovery import list_dataset, tables_of
from bovw_studio.datasets.files import open_file
from bovw_studio.datasets.reading import is_array, is_file
from bovw_studio.datasets.tables.finding import CHANGES, CORRECTIONS
from bovw_studio.datasets.walking import Listing, list_files
from bovw_studio.errors import DatasetError, OutputError
from bovw_studio.reliance.audit import Audit
from bovw_studio.repair.cleaning.image_changes import (
    ImageChange,
    has_own_files,
    moves_subject,
    other_files,
    plan_image_changes,
    split_without_leaks,
)
from bovw_studio.repair.cleaning.image_files import write_image
from bovw_studio.repair.cleaning.image_table import corrections_table
from bovw_studio.repair.cleaning.label_tables import CopyTables, tables_in_copy
from bovw_studio.repair.cleaning.paths import paths_in_copy
from bovw_studio.repair.plan import Repair, plan_repair
from bovw_studio.storage.destinations import check_outside
from bovw_studio.storage.folders import new_folder
from bovw_studio.storage.names import FileNames
from bovw_studio.storage.tables import write_csv
from bovw_studio.study.added_images import lost_note
from bovw_studio.study.freshness import list_again, require_labels
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, describe_lost, listed
from bovw_studio.work.workers import Work

_USUAL_QUALITY = 90
_HEADINGS = ("original", "written as", "change")


@dataclass(frozen=True)
class Written:
    """The numbers of images that a cleaned copy holds, changes and lacks, and its warnings."""

    written: int
    retouched: int
    left_out: int
    relabelled: int
    moved: int
    """To another side of the dataset's own split."""
    warnings: tuple[str, ...]


def write_cleaned_copy(
    study: Study,
    audit: Audit,
    repair: Repair,
    decisions: Decisions,
    folder: Path,
    work: Work,
    *,
    split: bool = False,
) -> Written:
    """Write a copy with the dataset's layout, names, tables and other files, and list its changes.

    With `split`, it gets a split in which no group, copy or near-copy lies on two sides. It is read
    back before it is put in place. Raises OutputError if it would not say what it should.
    """
    root = study.dataset.root
    check_outside(folder, root)
    with new_folder(folder) as target:
        listing = list_again(study.source, work)
        found = list_files(root, work.progress, listing.choices.encoding)
        listing = listing.with_added(decisions.on(study.source).added)
        source = check_dataset(listing, work)
        require_labels(study, source)
        edits = replace(decisions.on(source), added=source.added)
        plan = plan_repair(study, audit, repair, edits, work)
        image_changes = plan_image_changes(source, study, plan, edits, work)
        if split:
            image_changes = split_without_leaks(image_changes, source, study, work)
        read = tables_of(listing, found, work.progress) if has_own_files(source) else ()
        others = other_files(source, found, image_changes, read)
        paths = paths_in_copy(source, image_changes, others)
        kept = [image.after for image in image_changes if image.after]
        _write_files(study, audit, kept, others, paths, target, work)

        names = FileNames()
        for name in (*(each.name for each in target.iterdir()), *source.tables):
            names.reserve(name)
        changes = _changes(source, image_changes, paths, found)
        write_csv(target / names.give(CHANGES, ".csv"), [_HEADINGS, *changes])
        if source.choices.crop_boxes:
            table = corrections_table(source, edits)
            write_csv(target / names.give(CORRECTIONS, ".csv"), [table.columns, *table.rows])
        choices = tables_in_copy(source, read, image_changes, paths, names.give("labels", ".csv"))
        tables = _write_tables(choices, target, partial(misreading, target, kept, paths, work))
    warnings = [*tables.warnings, *_of_formats(image_changes, paths), *_of_masks(source, paths)]
    warnings += _of_boxes(source, image_changes)
    if lost := decisions.lost_in(source):
        warnings.append(describe_lost(lost))
    warnings += filter(None, [lost_note(source)])
    images = len(listing.entries) - len(listing.positions.keys() & others)
    if repair.weights:
        warnings.append("Weights change no file. Retrain, and the table of images then lists them.")
    return _counted(image_changes, images, warnings)


def _write_files(
    study: Study,
    audit: Audit,
    kept: Sequence[Entry],
    others: Sequence[str],
    paths: dict[str, str],
    target: Path,
    work: Work,
) -> None:
    root, known = study.dataset.root, audit.checks.survey.reading("encoding", "quality")
    qualities = np.nan_to_num(known, nan=_USUAL_QUALITY)
    quality = dict(zip(study.dataset.positions, qualities.astype(int).tolist(), strict=True))
    jobs = [
        partial(_write_image, root, e, target / paths[e.path], quality.get(e.path, _USUAL_QUALITY))
        for e in kept
    ]
    jobs += [partial(_copy, root, path, target / paths[path]) for path in others]
    list(work.map("Writing the cleaned copy", lambda job: job(), jobs, local=True))


def _write_tables(
    choices: Iterable[CopyTables], target: Path, read_back: Callable[[], str]
) -> CopyTables:
    """The first of the choices under which the copy reads as it should."""
    for tables in choices:
        for path, content in tables.contents.items():
            _made_ready(target / path).write_bytes(content)
        if not (fault := read_back()):
            return tables
        for path in tables.contents:
            (target / path).unlink()
    raise OutputError(f"The copy was not kept, since {fault}. Rename or exclude what causes that.")


def _changes(
    source: Dataset, image_changes: Sequence[ImageChange], paths: dict[str, str], found: Listing
) -> Iterator[tuple[str, str, str]]:
    """A row for every image."""
    for image in image_changes:
        path = image.before.path
        yield path, paths.get(path, ""), "; ".join(image.changes) or "unchanged"
    reasons = {each.path: each.reason for each in source.skipped}
    for path in sorted(found.images - source.positions.keys()):
        what = "unchanged, and not used" if path in paths else "left out"
        yield path, paths.get(path, ""), f"{what}: {reasons.get(path, 'it has no label')}"


def _counted(image_changes: Sequence[ImageChange], images: int, warnings: list[str]) -> Written:
    kept = [(image.before, image.after) for image in image_changes if image.after]
    for part in ("test", "validation"):
        if lost := sum(not image.after and image.before.part == part for image in image_changes):
            some = counted(lost, f"{part} image")
            warnings.append(f"The copy lacks {some}, so its scores differ from the dataset's.")
    tested = {after.category for _, after in kept if after.part in ("test", "validation")}
    if tested and (untested := sorted({after.category for _, after in kept} - tested)):
        warnings.append(f"It has no test images of {listed(untested)}.")
    if spared := sum(image.is_spared for image in image_changes):
        some = counted(spared, "test image")
        warnings.append(f"It keeps {some} that the repair would drop. Exclude any that should go.")
    return Written(
        written=len(kept),
        retouched=sum(bool(after.retouches) for _, after in kept),
        left_out=images - len(kept),
        relabelled=sum(before.category != after.category for before, after in kept),
        moved=sum(before.part not in (None, after.part) for before, after in kept),
        warnings=tuple(warnings),
    )


def _of_formats(image_changes: Sequence[ImageChange], paths: dict[str, str]) -> Iterator[str]:
    files = [image.after.path for image in image_changes if image.after and is_file(image.after)]
    changed = sum(Path(path).suffix != Path(paths[path]).suffix for path in files)
    if changed and len({Path(paths[path]).suffix.lower() for path in files}) > 1:
        some = counted(changed, "repaired image")
        yield f"The format of {some} had to change. Do not let a model see the format."


def _of_masks(source: Dataset, paths: dict[str, str]) -> Iterator[str]:
    if lost := sum(each.fault == "mask" and each.path not in paths for each in source.skipped):
        yield f"It lacks {counted(lost, 'mask')}, of images that were changed or left out."


def _of_boxes(source: Dataset, image_changes: Sequence[ImageChange]) -> Iterator[str]:
    kept = [(image.before, image.after) for image in image_changes if image.after]
    if "boxes" in source.origins and has_own_files(source):
        if any(moves_subject(after) for _, after in kept):
            yield "The repair has moved the subjects, so the boxes no longer fit their images."
        elif any(before.category != after.category for before, after in kept):
            yield "Its boxes keep their old labels. Mend them by the list of changes."


def _write_image(root: Path, entry: Entry, path: Path, quality: int) -> None:
    write_image(root, entry, _made_ready(path), quality)


def _copy(root: Path, path: str, to: Path) -> None:
    with open_file(root, path) as file, _made_ready(to).open("wb") as copy:
        shutil.copyfileobj(file, copy)


def _made_ready(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def misreading(folder: Path, kept: Sequence[Entry], paths: Mapping[str, str], work: Work) -> str:
    """Read a copy back, and say in a clause how it first differs from `kept`, or return "".

    `paths` says where each of them lies in the folder.
    """
    try:
        copy = check_dataset(list_dataset(folder, work.progress), work)
    except DatasetError as error:
        return f"it cannot be read ({str(error).rstrip('.')})"
    if strays := copy.positions.keys() - {paths[entry.path] for entry in kept}:
        return f"{min(strays)} would count as one of its images"
    groups, groups_back = dict[str | None, str | None](), dict[str | None, str | None]()
    for wanted in kept:
        path = paths[wanted.path]
        if path not in copy.positions:
            return f"{path} would be missing"
        found = copy.entries[copy.positions[path]]
        if found.category != wanted.category:
            return f"{path} would be labelled “{found.category}”, and not “{wanted.category}”"
        if found.part != wanted.part:
            return f"{path} would lie on another side of the split"
        # Groups may get new names, as long as the same images share them.
        if (
            groups.setdefault(wanted.group, found.group) != found.group
            or groups_back.setdefault(found.group, wanted.group) != wanted.group
        ):
            return f"{path} would be in another group"
        is_rewritten = wanted.retouches or wanted.crop or is_array(wanted.path)
        if found.digest != wanted.digest and not is_rewritten:
            return f"{path} would hold another picture"
    return ""
