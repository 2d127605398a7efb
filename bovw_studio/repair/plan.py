"""Repairs: which images to retouch and which to leave out, and the study that then results."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Bools, Ints
from bovw_studio.checks.artifacts.marks import union
from bovw_studio.checks.catalogue import all_kinds
from bovw_studio.checks.check import CheckInput
from bovw_studio.checks.copies import Duplicates
from bovw_studio.checks.findings import Finding
from bovw_studio.checks.groups import crossing_groups
from bovw_studio.checks.intervention import RepairStep
from bovw_studio.datasets.checking import with_checked
from bovw_studio.datasets.dataset import Entry
from bovw_studio.datasets.edits import Edits
from bovw_studio.datasets.reading import read_image
from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import KeepSubject, Mirror, PaintOver, Recompress, Stretch
from bovw_studio.errors import SettingsError
from bovw_studio.features.subjects import SubjectFinder, keeping
from bovw_studio.reliance.audit import Audit, check_input
from bovw_studio.repair.review import open_copies, open_suspects
from bovw_studio.study.added_images import with_added
from bovw_studio.study.design import Treatment
from bovw_studio.study.designing import edited
from bovw_studio.study.freshness import read_again, require_labels
from bovw_studio.study.pipeline import run_again, run_design
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed, uncapitalised
from bovw_studio.work.workers import Work

DUPLICATES = Duplicates.tag
SUSPECTS, WEIGHTS = "suspects", "weights"
# Regions are of the image as it was audited, so whatever moves its pixels comes after painting.
# Compression comes last, as it does in the file that is written. Any other retouch ranks 0.
_RANKS = {PaintOver: -3, Mirror: -2, KeepSubject: -1, SubjectFinder: -1, Recompress: 1}


@dataclass(frozen=True)
class Repair:
    """What the user has chosen to repair. It is false if that is nothing."""

    findings: tuple[str, ...] = ()
    """Their ids."""
    duplicates: bool = False
    suspects: bool = False
    weights: tuple[str, ...] = ()
    """The ids of the baselines and findings whose counter-examples are to weigh more in training."""

    def __bool__(self) -> bool:
        return bool(self.findings or self.duplicates or self.suspects or self.weights)

    def chosen(self, audit: Audit) -> list[Finding]:
        by_id = {finding.id: finding for finding in audit.checks.findings}
        return [by_id[each] for each in self.findings]

    def summary(self, audit: Audit) -> str:
        parts = [f"{uncapitalised(each.cause)} in {each.category}" for each in self.chosen(audit)]
        parts += [f"weights against {name}" for name in self.weights]
        others = {DUPLICATES: self.duplicates, "suspect labels": self.suspects}
        return listed([*parts, *filter(others.get, others)], 4)


def check_kinds(wanted: Iterable[str]) -> None:
    """Refuse what can be refused without waiting for an audit."""
    known = [*all_kinds(), WEIGHTS, DUPLICATES, SUSPECTS]
    for word in wanted:
        if word.partition(":")[0] not in known:
            choices = listed(known, len(known))
            raise SettingsError(f"There is no kind of finding “{word}”. Choose from {choices}.")


def needs_new_split(study: Study, audit: Audit) -> bool:
    """Whether the dataset's own split leaks in ways that leaving out copies cannot mend."""
    return study.design.is_given and bool(
        crossing_groups(study.design)
        or audit.leaks_near_copies(study)
        or audit.leaks_hidden_groups(study)
    )


def choose_repair(audit: Audit, wanted: Iterable[str]) -> Repair:
    """Make a repair of words such as "frame", "rotation:minaret", "weights:rim" and "duplicates"."""
    words, findings, weights = list(wanted), [], []
    check_kinds(words)
    for word in [word for word in words if word not in (DUPLICATES, SUSPECTS)]:
        kind, _, cue = word.partition(":")
        if kind != WEIGHTS:
            findings += _findings_named(audit, word)
        elif cue not in audit.checks.baselines:
            weights += _findings_named(audit, cue or word)
        elif audit.checks.baselines[cue].is_above_chance:
            weights.append(cue)
        else:
            raise SettingsError(f"The {cue} alone does not beat guessing, so weights cannot help.")
    unique = tuple(dict.fromkeys(findings)), tuple(dict.fromkeys(weights))
    return Repair(unique[0], DUPLICATES in words, SUSPECTS in words, unique[1])


def _findings_named(audit: Audit, word: str) -> list[str]:
    found = [case.finding for case in audit.cases]
    if matches := [each.id for each in found if word in _names_of(each)]:
        return matches
    known = listed([finding.id for finding in found], 8) or "nothing"
    raise SettingsError(f"The audit has no finding “{word}”. It found {known}.")


def _names_of(finding: Finding) -> list[str]:
    parts = ("", finding.name, finding.category)
    return [finding.id, finding.kind, *(f"{finding.kind}:{part}" for part in parts)]


@dataclass(frozen=True)
class Plan:
    """What a repair does to each of a study's images."""

    entries: tuple[Entry, ...]
    """All of the study's, with their retouches."""
    changes: dict[int, str]
    """For each retouched row, what was done."""
    dropped: dict[int, str]
    """For each row to leave out, why."""
    leaks: dict[int, str]
    """Likewise for copies under another label, which must go only because of their side."""
    added: tuple[Entry, ...]
    """The added images that the study does not have yet, with the retouches that all others get."""


def plan_repair(study: Study, audit: Audit, repair: Repair, edits: Edits, work: Work) -> Plan:
    """Work out each image's retouches, and which images to leave out. Nothing is written.

    What the user has decided in `edits` overrules the repair of suspects and duplicates.
    """
    entries = list(study.dataset.entries)
    given = check_input(study, audit=audit)
    steps = steps_of(given, repair.chosen(audit), work)
    for row, own in steps.items():
        entries[row] = with_steps(entries[row], own)
    changes = {row: ", ".join(step.purpose for step in own) for row, own in steps.items()}
    dropped, leaks = {}, {}
    for doubt in open_suspects(study, audit, edits) if repair.suspects else ():
        if doubt.is_strong:
            dropped[doubt.row] = f"its label is suspect: it looks like {doubt.suggested}"
    labels_kept = set()
    for pair in open_copies(study, audit, edits) if repair.duplicates else ():
        why, labelled = f"a copy of {entries[pair.beside].path}", (pair.beside, pair.label)
        if pair.label == pair.suggested or labelled in labels_kept:
            dropped[pair.row] = why
        elif study.design.side_of(pair.row) != study.design.side_of(pair.beside):
            leaks[pair.row] = why
        else:
            labels_kept.add(labelled)  # Which label is right is for the user to say.
    treatment = *study.design.treatment, *treatment_of(given, repair.chosen(audit))
    known = {(entry.path, entry.digest) for entry in study.dataset.added}
    new = (e for e in edits.added if (e.path, e.digest) not in known and not edits.excludes(e))
    added = tuple(_treated(study.dataset.root, entry, treatment, work) for entry in new)
    return Plan(tuple(entries), changes, dropped, leaks, added)


def retrain(
    study: Study,
    audit: Audit,
    repair: Repair,
    edits: Edits,
    work: Work,
    first: Collection[str] = (),
) -> Study:
    """The study again, on repaired and edited images. Only an edit takes a test image away.

    It trains the study's first model and those in `first`, or else those that the study has trained.
    """
    if not (repair or edits):
        raise SettingsError("Choose at least one thing to repair.")
    require_labels(study, read_again(study.source, work))
    source = with_checked(study.source, edits.added, work)
    edits = replace(edits, added=source.added)
    plan, design = plan_repair(study, audit, repair, edits, work), study.design
    dropped = np.array([*plan.dropped, *plan.leaks], np.int64)
    labels, train = study.dataset.labels, design.split.train
    lost = np.bincount(labels[dropped[train[dropped]]], minlength=len(study.categories))
    # A category that would lose all its training images keeps them.
    split = design.split.without(dropped[(lost < design.train_counts)[labels[dropped]]])
    what = repair.summary(audit)
    note = (
        f"Repaired: {what}. {counted(len(plan.changes), 'image')} retouched, and "
        f"{train.sum() - split.train.sum():,} left out of training."
    )
    dataset = replace(study.dataset, entries=plan.entries)
    findings, notes = repair.chosen(audit), [note] if repair else []
    given = check_input(study, audit=audit)
    numbers = {name: at for at, name in enumerate(study.categories)}
    relabelled = [numbers.get(edits.category_of(each), -1) for each in study.dataset.entries]
    strata = strata_of(study, audit, repair, np.array(relabelled))
    if strata is not design.strata:
        notes.append("In training, a category's exceptions weigh as much as its typical images.")
    design = replace(
        design,
        dataset=dataset,
        split=split,
        notes=(*notes, *design.notes),
        strata=strata,
        treatment=(*design.treatment, *treatment_of(given, findings)),
        is_repaired=True,
    )
    design = with_added(edited(design, source, edits), plan.added, source, work)
    wanted = {study.settings.first_model.id, *(first or study.results)}
    classifiers = [each for each in study.settings.chosen if each.id in wanted]
    if len(dropped):  # The words must not remember a leaked copy either.
        return run_design(source, design, study.settings, work, classifiers)
    return run_again(study, source, design, classifiers, work)


def _treated(root: Path, entry: Entry, treatment: Sequence[Treatment], work: Work) -> Entry:
    for step in treatment:
        work.progress.check()
        if isinstance(step, SubjectFinder):
            image = read_image(root, entry, step.vocabulary.max_side)
            step = keeping(step.patches(step.vocabulary.encode(image).output))
        entry = with_steps(entry, [RepairStep(0, step, "")])
    return entry


def strata_of(study: Study, audit: Audit, repair: Repair, labels: Ints) -> Ints | None:
    """Number each combination of the cues that are to count evenly, an earlier repair's too."""
    cues, earlier = audit.checks.cues(study.design, labels), study.design.strata
    traits = [cue.misleads for name, cue in cues.items() if name in _weighted(audit, repair)]
    if not traits:
        return earlier
    table = np.column_stack(traits if earlier is None else [*traits, earlier])
    return np.unique(table, axis=0, return_inverse=True)[1].ravel().astype(np.int64)


def without_cues(study: Study, audit: Audit, repair: Repair) -> Bools:
    """Return the images on which no repaired cue could help a model. A repair must not harm them."""
    cues, helped = audit.checks.cues(study.design), np.zeros(len(study.dataset.entries), bool)
    for finding in (each for each in audit.checks.findings if each.id in repair.findings):
        helped[finding.images] = True
    for cue in (cues[name] for name in _weighted(audit, repair) if name in cues):
        helped |= cue.applies & ~cue.misleads
    return ~helped


def _weighted(audit: Audit, repair: Repair) -> set[str]:
    """The ids of the cues that a repair weighs. Cutting out the subjects weighs the backdrop's."""
    chosen = (each for each in audit.checks.findings if each.id in repair.findings)
    return {*repair.weights, *(each.cue for each in chosen if each.intervention.has_exceptions)}


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group the findings that share a cause, and so an intervention."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.cause_id].append(finding)
    return [groups[cause] for cause in sorted(groups)]


def steps_of(
    given: CheckInput, findings: Sequence[Finding], work: Work
) -> dict[int, list[RepairStep]]:
    """Return the steps that repair these findings, in order, for each row that has any."""
    steps = defaultdict(list)
    for own in by_cause(findings):
        for step in own[0].intervention.steps(own, given, work):
            steps[step.row].append(step)
    ranked = {row: sorted(steps[row], key=lambda s: _rank(s.retouch)) for row in sorted(steps)}
    return {row: _painted_once(own) for row, own in ranked.items()}


def treatment_of(given: CheckInput, findings: Sequence[Finding]) -> list[Treatment]:
    """Return the steps that every image gets, in a form that suits a new image too."""
    treatments = (own[0].intervention.treatment(given) for own in by_cause(findings))
    return sorted(filter(None, treatments), key=_rank)


def with_steps(entry: Entry, steps: Sequence[RepairStep]) -> Entry:
    """Return the entry with these retouches, and with the size that they leave it."""
    rows, columns, retouches = entry.rows, entry.columns, [step.retouch for step in steps]
    for retouch in retouches:
        if isinstance(retouch, Stretch):
            rows, columns = retouch.rows, retouch.columns
        elif isinstance(retouch, KeepSubject):
            rows = columns = max(rows, columns)
    return replace(entry, retouches=(*entry.retouches, *retouches), rows=rows, columns=columns)


def _rank(step: Treatment) -> int:
    return _RANKS.get(type(step), 0)


def _painted_once(steps: list[RepairStep]) -> list[RepairStep]:
    """Join an image's paintings, with its border: no artifact may bleed into another's fill."""
    painted = [step.retouch.region for step in steps if isinstance(step.retouch, PaintOver)]
    if not painted:
        return steps
    places = np.arange(painted[0].rows * painted[0].columns).reshape(painted[0].rows, -1)
    mirrors = (step.retouch for step in steps if isinstance(step.retouch, Mirror))
    borders = [Region.of(mirror.apply_to_values(places) != places) for mirror in mirrors]
    purpose = ", ".join(step.purpose for step in steps[: len(painted)])
    painting = RepairStep(steps[0].row, PaintOver(union([*painted, *borders])), purpose)
    return [painting, *steps[len(painted) :]]
