"""What an audit learns of a dataset, whatever any model makes of it."""

from dataclasses import dataclass, field

import numpy as np

from bovw_studio.arrays import require, within
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.artifacts import DETECTORS
from bovw_studio.checks.artifacts.survey import USER_MARK, Survey, survey_images
from bovw_studio.checks.backdrops import Backdrops, find_backdrops, subject_finder
from bovw_studio.checks.baselines import SEES, Baseline, blind_baselines, early_baseline_sentence
from bovw_studio.checks.findings import Finding, find_findings
from bovw_studio.checks.interventions import HideRegion, IsolateSubject
from bovw_studio.checks.kinds import BACKDROP, KINDS, MARK
from bovw_studio.checks.marks.user_marks import (
    MarkMatches,
    findings_anyway,
    mark_candidate,
    marks_for,
    seek,
)
from bovw_studio.checks.shifts import Shift, find_shifts
from bovw_studio.reliance.confounders import attribute_candidates
from bovw_studio.reliance.leaks import Copies, copies_sentence, find_copies
from bovw_studio.storage.keys import content_key
from bovw_studio.study.study import Study
from bovw_studio.wording import listed, uncapitalised
from bovw_studio.work.workers import Work

CHANGED_CHECKS = {"columns": "Columns that follow the label exactly"}
NEWER_CHECKS = {
    "baselines": "Blind baselines",
    "near_copies": "Cropped and turned copies",
    "shifts": "Differences between training and test images",
}
"""What the audits of release 1.0.0 lack."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CheckResults:
    survey: Survey
    findings: tuple[Finding, ...]
    copies: tuple[Copies, ...]
    baselines: dict[str, Baseline] = field(default_factory=dict)
    shifts: tuple[Shift, ...] = ()
    mark_matches: dict[str, MarkMatches] = field(default_factory=dict)
    """Of the user's marks, by name."""
    backdrops: Backdrops | None = None
    near_copies: tuple[Copies, ...] = ()
    alike_categories: tuple[str, ...] = ()
    """Those that are mostly one scene, which is then no group of near-copies."""
    outdated_checks: tuple[str, ...] = ()
    """Those of CHANGED_CHECKS that an earlier release made in its own way."""

    @property
    def missing_checks(self) -> list[str]:
        """The checks that did not exist yet when the audit was made."""
        kinds = [kind for kind in DETECTORS if kind not in self.survey.kinds]
        return [*kinds, *(() if self.survey.blind else NEWER_CHECKS), *self.outdated_checks]

    def follows(self, study: Study, known: Annotations) -> bool:
        """Whether it was made with these marks, and with these words on the subject's side."""
        sought = sorted((name, seen.mark) for name, seen in self.mark_matches.items())
        wanted = sorted(marks_for(study, known).items())
        same_marks = sought == wanted or content_key(sought) == content_key(wanted)
        return same_marks and self._parts_images_as(study, known)

    def _parts_images_as(self, study: Study, known: Annotations) -> bool:
        if not (finder := subject_finder(study, known.moved_words)):
            return True
        return bool(
            self.backdrops and np.array_equal(self.backdrops.subject_words, finder.subject_words)
        )

    def check(self, study: Study) -> None:
        """Refuse facts that are not of this study."""
        count, survey, backdrops = len(study.dataset.entries), self.survey, self.backdrops
        sets = (*self.copies, *self.near_copies)
        rows = np.array([row for found in sets for row in found.rows])
        require(survey.count == count and within(rows, count), "audit")
        require(len(survey.mean_images) == len(study.categories), "mean images")
        require(all(len(found.rows) > 1 for found in sets), "copies")
        require(len({finding.id for finding in self.findings}) == len(self.findings), "findings")
        require(
            self.baselines.keys() <= SEES.keys() and (survey.blind or not self.baselines),
            "baselines",
        )
        require(backdrops or "backdrop" not in self.baselines, "baselines")
        if backdrops:
            require(len(backdrops.suggested) == count, "backdrops")
            require(backdrops.suggested.max() < len(study.categories), "backdrops")
            require(within(np.array(backdrops.unsegmented), len(study.categories)), "backdrops")
        for name, seen in self.mark_matches.items():
            require(len(seen.scores) == count and within(seen.rows, count), "sightings")
            require(USER_MARK + name in survey.marks, "sightings")
        for shift in self.shifts:
            require(shift.kind in KINDS and shift.images.ndim == 1, "shift")
            require(within(shift.images, count), "shift")
        for finding in self.findings:
            require(finding.category in study.categories, "finding")
            require(finding.kind in survey.kinds or finding.kind not in DETECTORS, "finding")
            require(within(finding.images, count) and within(finding.others, count), "finding")
            require(finding.kind != MARK.kind or finding.name in self.mark_matches, "finding")
            is_backdrop = isinstance(finding.intervention, IsolateSubject)
            require(is_backdrop == (finding.kind == BACKDROP.kind), "finding")
            require(backdrops or not is_backdrop, "finding")
            if isinstance(finding.intervention, HideRegion):
                require(np.isin(finding.images, survey.marked(finding.marks)).all(), "finding")


def gather_facts(
    study: Study, known: Annotations, work: Work, earlier: CheckResults | None
) -> CheckResults:
    """Run every check of the dataset. What an `earlier` audit found is kept where it still holds."""
    design = study.design
    if earlier and not earlier.missing_checks:
        survey, baselines = earlier.survey, dict(earlier.baselines)
        copies, near_copies, alike = earlier.copies, earlier.near_copies, earlier.alike_categories
    else:
        survey = survey_images(study.dataset, work)
        baselines, earlier = blind_baselines(design, survey, work), None
        for name, blind in baselines.items():
            work.progress.announce(early_baseline_sentence(name, blind))
        copies, near_copies, alike = find_copies(study, work)
        work.progress.announce(copies_sentence(copies))

    backdrops = None
    if earlier and earlier._parts_images_as(study, known):
        backdrops = earlier.backdrops
    elif finder := subject_finder(study, known.moved_words):
        backdrops, baseline = find_backdrops(study, finder, work)
        baselines.pop("backdrop", None)
        if baseline:
            baselines["backdrop"] = baseline

    sought = {name: seek(study, name, mark, work) for name, mark in marks_for(study, known).items()}
    mark_matches = {name: seen for name, (seen, _) in sought.items()}
    survey = survey.with_user_marks({name: marks for name, (_, marks) in sought.items()})

    work.progress.begin("Comparing the categories")
    candidates = [*survey.candidates(), *attribute_candidates(study)]
    candidates += [mark_candidate(name, seen) for name, seen in mark_matches.items()]
    shifts = find_shifts(candidates, design)
    if backdrops and "backdrop" in baselines:
        candidates += backdrops.candidates(study.categories, baselines["backdrop"])
    findings = [*find_findings(candidates, study.dataset.labels, study.categories, design.split)]
    for name, seen in mark_matches.items():
        if not any((each.kind, each.name) == (MARK.kind, name) for each in findings):
            findings += findings_anyway(study, name, seen)
    causes = listed([*dict.fromkeys(uncapitalised(each.cause) for each in findings)])
    if causes:
        work.progress.announce(f"Some categories go with {causes}. The model is being tested.")
    return CheckResults(
        survey=survey,
        findings=tuple(findings),
        copies=copies,
        baselines=baselines,
        shifts=shifts,
        mark_matches=mark_matches,
        backdrops=backdrops,
        near_copies=near_copies,
        alike_categories=alike,
    )
