"""Keeping the work of two programs that began from one project."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from bovw_studio.checks.annotations import Annotations, UserMark
from bovw_studio.checks.backdrops import Backdrops
from bovw_studio.datasets.decisions import Decision, Decisions
from bovw_studio.project.contents import Contents, Record
from bovw_studio.reliance.audit import Audit
from bovw_studio.storage.keys import content_key
from bovw_studio.storage.real_paths import real_path
from bovw_studio.study.study import Result, Study

K = TypeVar("K")
V = TypeVar("V")


def share_a_dataset(one: Contents, other: Contents) -> bool:
    """Whether they name the same folder, or saw the same images wherever those lay."""
    if not (one.source and other.source):
        return False
    same_images = one.source.is_checked and one.source.images_key == other.source.images_key
    return same_images or real_path(one.source.root) == real_path(other.source.root)


def merge(base: Contents, ours: Contents, theirs: Contents) -> Contents:
    """Their project with our changes made to it, as if we had begun only after they had saved.

    Their studies keep their numbers, and a new one of ours gets the next free number if its own is
    taken. Every study that we still hold stays, since we may be looking at it.
    """
    only_they_checked = theirs.checked and ours.checked in (None, base.checked)
    ours, theirs = _in_one_folder(base, ours, theirs)
    began, held, records = (_by_key(contents) for contents in (base, ours, theirs))
    taken = {record.number for record in theirs.records}
    numbers: dict[int | None, int] = {}
    for key in began.keys() - held.keys():
        records.pop(key, None)
    for key, record in held.items():
        if key in records:
            records[key] = _merge_record(began.get(key), record, records[key])
        else:
            number = max(taken) + 1 if record.number in taken else record.number
            repair_of = numbers.get(record.repair_of)
            records[key] = replace(record, number=number, repair_of=repair_of)
            taken.add(number)
        numbers[record.number] = records[key].number

    decisions = _merge_decisions(base.decisions, ours.decisions, theirs.decisions)
    known = _merge_annotations(base.annotations, ours.annotations, theirs.annotations)
    if not records:
        latest = theirs if only_they_checked else ours
        return Contents((), 0, decisions, latest.source, known, latest.checked)
    in_order = sorted(records.values(), key=lambda record: record.number)
    current = numbers.get(ours.current_number, in_order[-1].number)
    return Contents(tuple(in_order), current, decisions, annotations=known)


def _in_one_folder(base: Contents, ours: Contents, theirs: Contents) -> tuple[Contents, Contents]:
    assert ours.source
    assert theirs.source
    if ours.source.root == theirs.source.root:
        return ours, theirs
    if base.source and base.source.root == ours.source.root:
        return ours.moved_to(theirs.source.root), theirs
    return ours, theirs.moved_to(ours.source.root)


def _by_key(contents: Contents) -> dict[str, Record]:
    return {record.study.key: record for record in contents.records}


def _merge_record(base: Record | None, ours: Record, theirs: Record) -> Record:
    began, held = (_added_to(each.study) if each else {} for each in (base, ours))
    study = theirs.study.joined(ours.study)
    results = _merge_items(began, held, study.results)
    our_audit, their_audit = (_still_true(each, results) for each in (ours, theirs))
    audit, sweep = their_audit or our_audit, theirs.sweep or ours.sweep
    if our_audit and not (base and base.audit is ours.audit):
        audit = _merge_audits(our_audit, their_audit)
    if ours.sweep and not (base and base.sweep == ours.sweep):
        sweep = ours.sweep
    if results != study.results:
        study = replace(study, results=results)
    return replace(theirs, study=study, audit=audit, sweep=sweep)


def _added_to(study: Study) -> dict[str, Result]:
    return {name: result for name, result in study.results.items() if name not in study.trained}


def _still_true(record: Record, results: dict[str, Result]) -> Audit | None:
    """Without the verdicts of a model that the other program has removed or replaced."""
    outdated = {
        name
        for name, old in _added_to(record.study).items()
        if not (name in results and np.array_equal(old.scores, results[name].scores, True))
    }
    return record.audit and record.audit.without(outdated)


def _merge_audits(ours: Audit, theirs: Audit | None) -> Audit:
    if theirs is None:
        return ours
    found = [(c.findings, c.mark_matches, c.get(Backdrops)) for c in (ours.checks, theirs.checks)]
    if content_key(found[0]) == content_key(found[1]):
        return replace(
            ours, verdicts=theirs.verdicts | ours.verdicts, trials=theirs.trials | ours.trials
        )
    return min(ours, theirs, key=lambda audit: len(audit.checks.missing))


def _merge_decisions(base: Decisions, ours: Decisions, theirs: Decisions) -> Decisions:
    pictures = {
        digest: _merge_files(*(each.pictures.get(digest, {}) for each in (base, ours, theirs)))
        for digest in theirs.pictures | ours.pictures
    }
    return Decisions(
        {digest: files for digest, files in pictures.items() if any(files.values())},
        _merge_sets(base.excluded_categories, ours.excluded_categories, theirs.excluded_categories),
        theirs.sketches | ours.sketches,
        tuple(
            _merge_items(
                *({e.path: e for e in each.added} for each in (base, ours, theirs))
            ).values()
        ),
    )


def _merge_files(*sides: dict[str, Decision]) -> dict[str, Decision]:
    """Field by field, so that one program's relabel outlasts the other's exclusion."""
    _, ours, theirs = sides
    return {
        path: Decision(**_merge_items(*(vars(side.get(path, Decision())) for side in sides)))
        for path in theirs | ours
    }


def _merge_annotations(base: Annotations, ours: Annotations, theirs: Annotations) -> Annotations:
    moved = {
        key: _merge_items(*(each.moved_words.get(key, {}) for each in (base, ours, theirs)))
        for key in theirs.moved_words | ours.moved_words
    }
    marks = _merge_items(base.marks, ours.marks, theirs.marks)
    for name in ours.marks.keys() & theirs.marks.keys():
        marks[name] = _merge_marks(base.marks.get(name), ours.marks[name], theirs.marks[name])
    expected = _merge_items(base.expected, ours.expected, theirs.expected)
    latest = theirs if ours.labels_describe == base.labels_describe else ours
    selections = _merge_items(base.selections, ours.selections, theirs.selections)
    phrases = _merge_sets(base.phrases, ours.phrases, theirs.phrases)
    return Annotations(marks, expected, moved, latest.labels_describe, selections, phrases)


def _merge_marks(base: UserMark | None, ours: UserMark, theirs: UserMark) -> UserMark:
    if ours is base:
        return theirs
    if (ours.fixed, ours.words_key) != (theirs.fixed, theirs.words_key):
        return ours
    earlier, own, other = (
        {(each.path, each.box): each for each in mark.examples} if mark else {}
        for mark in (base, ours, theirs)
    )
    return replace(
        ours,
        examples=tuple(_merge_items(earlier, own, other).values()) or ours.examples,
        words=tuple(sorted({*ours.words, *theirs.words})),
        rejected=_merge_sets(base.rejected if base else (), ours.rejected, theirs.rejected),
        accepted=_merge_sets(base.accepted if base else (), ours.accepted, theirs.accepted),
    )


def _merge_items(base: dict[K, V], ours: dict[K, V], theirs: dict[K, V]) -> dict[K, V]:
    """Theirs, with what we added, changed and removed."""
    changed = {key: value for key, value in ours.items() if base.get(key) != value}
    return {key: value for key, value in theirs.items() if key in ours or key not in base} | changed


def _merge_sets(base: Iterable[str], ours: Iterable[str], theirs: Iterable[str]) -> tuple[str, ...]:
    added, removed = set(ours) - set(base), set(base) - set(ours)
    return tuple(sorted(set(theirs) - removed | added))
