"""Trying a repair by cross-validation within the training images, so that no test image decides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from bovw_studio.arrays import Bools, Floats, Ints
from bovw_studio.checks.findings import Finding
from bovw_studio.datasets.dataset import Entry
from bovw_studio.features.vectors import Inputs, vectors_of
from bovw_studio.models.problem import Problem
from bovw_studio.models.tuning import out_of_fold_labels, tune
from bovw_studio.reliance.ablation import planted
from bovw_studio.reliance.ablation_result import MIN_IMAGES
from bovw_studio.reliance.audit import Audit, check_input
from bovw_studio.reliance.repair_trial import RepairTrial
from bovw_studio.repair.plan import Repair, steps_of, strata_of, with_steps
from bovw_studio.storage.keys import content_key
from bovw_studio.study.design import Design
from bovw_studio.study.study import Study
from bovw_studio.study.training import grid_for
from bovw_studio.work.workers import Work

MAX_IMAGES = 4_000
_PLANTED = 100


def try_repair(study: Study, audit: Audit, repair: Repair, work: Work) -> RepairTrial | None:
    """Train the study's first model with and without a repair, and compare them out of fold.

    A region misleads where its category lacks it, and where another has it, so both models are shown
    images with it taken away or pasted on. Any other cue is judged on its counter-examples, and there
    is no trial if training has too few.
    """
    design, model = study.design, study.settings.first_model
    rows = np.sort(design.evenly_shuffled[:MAX_IMAGES])
    named = [f for f in audit.checks.findings if f.id in (*repair.findings, *repair.weights)]
    local, chosen = [f for f in named if f.intervention.is_local], repair.chosen(audit)
    weighted = replace(design, strata=strata_of(study, audit, repair, study.dataset.labels))
    misled = _misled(study, audit, repair, local)[rows]
    weighs_some = (
        weighted.strata is not None and (weighted.weights > design.weights).sum() >= MIN_IMAGES
    )
    if misled.sum() < MIN_IMAGES or not (chosen or weighs_some):
        return None
    # The plain model trains on the first and is shown the second. The last two are the repaired one's.
    without = _retouched(study, audit, local, rows, work)
    mended = without if chosen == local else _retouched(study, audit, chosen, rows, work)
    views = [
        _retouched(study, audit, [], rows, work),
        without,
        mended,
        mended if chosen else without,
    ]

    def compute() -> RepairTrial:
        plain, bare, repaired, shown = _vectors(study, views, work)
        pasted = dict(_planted(study, audit, local, rows[~misled], work))
        extra = np.searchsorted(rows, list(pasted)).astype(np.int64)
        cases = np.append(np.arange(len(rows)), extra)
        is_misled = np.append(misled, np.ones(len(extra), bool))
        before, after = (
            _right(study, each, rows, vectors, np.vstack([asked, *pasted.values()]), cases, work)
            for each, vectors, asked in ((design, plain, bare), (weighted, repaired, shown))
        )
        labels, groups = study.dataset.labels[rows], audit.checks.cases(design)[rows[cases]]
        changes = np.bincount(groups, is_misled * (after.astype(int) - before))
        return RepairTrial(
            model.id,
            int(is_misled.sum()),
            (float(before[is_misled].mean()), float(after[is_misled].mean())),
            (_per_class(before[: len(rows)], labels), _per_class(after[: len(rows)], labels)),
            int((changes > 0).sum()),
            int((changes < 0).sum()),
        )

    images = [[entry.key for entry in each] for each in views]
    key = content_key("trial of a repair", study.key, images, weighted.strata, misled)
    with work.progress.titled("Trying a repair"):
        return work.cache.fetch(key, RepairTrial, compute)


def _planted(
    study: Study, audit: Audit, findings: Sequence[Finding], rows: Ints, work: Work
) -> Iterator[tuple[int, Floats]]:
    """Yield some of these rows, each with its vector when a training image's artifact is pasted on."""
    train = study.design.split.train
    donors = [
        replace(f, images=f.images[train[f.images]])
        for f in findings
        if f.marks and train[f.images].any()
    ]

    def vector(job: tuple[int, Finding]) -> tuple[int, Floats]:
        view = study.features.encode(planted(study, audit.checks.regions, job[1], job[0]))
        return job[0], vectors_of(study.settings.first_model.reads, [view])

    chosen = np.random.default_rng(study.settings.seed).permutation(rows)[:_PLANTED].tolist()
    yield from work.map("Pasting the artifact", vector, [*zip(chosen, cycle(donors))], local=True)


def _misled(study: Study, audit: Audit, repair: Repair, local: Sequence[Finding]) -> Bools:
    """Which images the repair's cues mislead on, once the `local` findings have been taken away."""
    cues = audit.checks.cues(study.design)
    misled = np.isin(study.dataset.labels, [study.category_number(f.category) for f in local])
    for name in {*repair.weights, *(f.cue for f in repair.chosen(audit))} - {f.id for f in local}:
        misled |= name in cues and cues[name].misleads
    return misled


def _retouched(
    study: Study, audit: Audit, findings: Sequence[Finding], rows: Ints, work: Work
) -> list[Entry]:
    steps = steps_of(check_input(study, audit=audit), findings, work)
    return [with_steps(study.dataset.entries[row], steps.get(row, ())) for row in rows.tolist()]


def _vectors(study: Study, views: Sequence[Sequence[Entry]], work: Work) -> Iterator[Floats]:
    """Yield the first model's vectors of each list of images. What the lists share is encoded once."""
    distinct = {entry.key: entry for view in views for entry in view}
    places = {key: at for at, key in enumerate(distinct)}
    encoded = study.features.encode_all(study.dataset.root, list(distinct.values()), work)
    inputs, reads = Inputs.of(study.features, *encoded), study.settings.first_model.reads
    for view in views:
        yield inputs.read_as(reads, np.array([places[entry.key] for entry in view]))


def _right(
    study: Study, design: Design, rows: Ints, vectors: Floats, shown: Floats, of: Ints, work: Work
) -> Bools:
    """Which of the `shown` vectors are named rightly out of fold. Each is `of` one of the `rows`."""
    model, labels = study.settings.first_model, study.dataset.labels[rows]
    weights = None if design.strata is None else design.weights[rows]
    problem = Problem(vectors, labels, design.split.folds[rows], design.seed, work, weights)
    work.progress.begin("Cross-validating")
    parameters = study.trained[model.id].parameters[0]
    if design.strata is not study.design.strata:  # Weights call for a stiffer model.
        parameters = tune(model.fit, problem, grid_for(model, study.settings)).parameters
    return out_of_fold_labels(model.fit, problem, parameters, shown, of) == labels[of]


def _per_class(right: Bools, labels: Ints) -> float:
    sizes = np.bincount(labels)
    return float(np.mean(np.bincount(labels, right)[sizes > 0] / sizes[sizes > 0]))
