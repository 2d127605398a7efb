"""Running the checks, and holding their results together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Bools, Ints, require, within
from bovw_studio.checks.annotations import Annotations
from bovw_studio.checks.artifacts.marks import Regions
from bovw_studio.checks.artifacts.survey import Survey
from bovw_studio.checks.backdrops import BACKDROP, MIN_LIKENESS, Backdrops, IsolateSubject
from bovw_studio.checks.baselines import MIN_TRANSFER, Baseline
from bovw_studio.checks.catalogue import all_checks
from bovw_studio.checks.check import C, Check, CheckInput, regions_of
from bovw_studio.checks.copies import Duplicates, NearCopies
from bovw_studio.checks.findings import Finding, find_findings
from bovw_studio.checks.marks.user_marks import MARK, MarkMatches, UserMarks
from bovw_studio.datasets.copies.graphs import components
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.wording import listed, uncapitalised
from bovw_studio.work.workers import Work


@dataclass(frozen=True, eq=False)
class Cue:
    """Something besides the subject by which images could be named: a baseline or a finding."""

    applies: Bools
    """The images that it says anything of."""
    misleads: Bools
    """Its counter-examples, which it would name wrongly."""


@dataclass(frozen=True, eq=False)
class CheckResults:
    """All that the checks found in a split dataset, whatever any model makes of it."""

    results: tuple[Check, ...]
    inapplicable: tuple[str, ...]
    """The tags of the checks that had nothing to say of this dataset."""
    findings: tuple[Finding, ...]

    def get(self, check: type[C]) -> C | None:
        return next((each for each in self.results if isinstance(each, check)), None)

    @property
    def survey(self) -> Survey:
        """Only a dataset with labels has one."""
        survey = self.get(Survey)
        assert survey
        return survey

    @property
    def duplicates(self) -> Duplicates:
        return self.get(Duplicates) or Duplicates(())

    @property
    def near_copies(self) -> NearCopies:
        return self.get(NearCopies) or NearCopies((), ())

    @property
    def mark_matches(self) -> dict[str, MarkMatches]:
        return (self.get(UserMarks) or UserMarks({})).matches

    @cached_property
    def baselines(self) -> dict[str, Baseline]:
        return {name: own for each in self.results for name, own in each.baselines().items()}

    @cached_property
    def regions(self) -> Regions:
        return regions_of(self.results)

    def cues(self, data: SplitDataset, labels: Ints | None = None) -> dict[str, Cue]:
        """Return each baseline and finding that goes with the labels, which may have been edited."""
        labels, cues = data.dataset.labels if labels is None else labels, {}
        for name, baseline in self.baselines.items():
            # Near chance, the few images that a baseline names rightly are merely the easy ones.
            if (guessed := baseline.guessed) is not None and baseline.is_above_chance:
                cues[name] = Cue(guessed >= 0, (guessed >= 0) & (guessed != labels))
        everywhere = np.ones(len(labels), bool)
        for finding in (each for each in self.findings if each.is_associated):
            is_own = labels == data.dataset.categories.index(finding.category)
            has_trait = np.isin(np.arange(len(labels)), finding.carriers)
            applies = cues[finding.cue].applies if finding.cue in cues else everywhere
            cues[finding.id] = Cue(applies, applies & (is_own != has_trait))
        return cues

    @property
    def rim_is_like_middle(self) -> bool:
        rim = self.baselines.get("rim")
        return bool(rim and (rim.transfer or 0) >= MIN_TRANSFER)

    @property
    def seem_scenes(self) -> bool:
        """Whether the pictures are so alike all over that a label can only be about the whole."""
        backdrops, rim = self.get(Backdrops), self.baselines.get("rim")
        rim_differs = rim and rim.is_above_chance and not self.rim_is_like_middle
        return bool(backdrops and backdrops.likeness >= MIN_LIKENESS and not rim_differs)

    def excused(self, known: Annotations) -> set[str]:
        """Return the ids of the cues that are no fault: those expected, and those of the subject.

        The user's word on what the labels describe overrules what has been measured.
        """
        described, excused = known.labels_describe, set(known.expected)
        if described == "scene" or (not described and self.seem_scenes):
            excused |= {"rim", BACKDROP.kind}
            excused |= {each.id for each in self.findings if each.definition.may_be_subject}
        elif not described and self.rim_is_like_middle:
            excused.add("rim")
        return excused | {each.id for each in self.findings if each.cue in excused}

    def exceptions(self, data: SplitDataset, finding: Finding) -> Ints:
        """Return the rows of a finding's category that break its pattern."""
        is_own = data.dataset.labels == data.dataset.categories.index(finding.category)
        if (baseline := self.baselines.get(finding.cue)) and baseline.guessed is not None:
            is_own &= baseline.guessed >= 0  # An image with no backdrop is neither way.
        return np.setdiff1d(np.flatnonzero(is_own), finding.images)

    def cases(self, data: SplitDataset) -> Ints:
        """Number the independent cases: an image shares its number with its group and its copies."""
        return _cases(data, self.results)

    @property
    def absent(self) -> list[type[Check]]:
        """The checks that did not exist yet when these ran."""
        known = {*(each.tag for each in self.results), *self.inapplicable}
        return [check for check in all_checks() if check.tag not in known]

    @property
    def missing(self) -> dict[str, str]:
        """The title, by name, of each newer check without which these give no all-clear."""
        parts = {name: title for each in self.results for name, title in each.lacking().items()}
        return parts | {check.tag: check.title for check in self.absent if not check.is_advisory}

    @property
    def is_complete(self) -> bool:
        return not (self.absent or self.missing)

    def is_current(self, given: CheckInput) -> bool:
        """Say whether they were made with all that the user has told the audit by now."""
        return all(each.is_current(given) for each in self.results)

    def validate(self, data: SplitDataset) -> None:
        """Raise ValueError if stored results cannot be of this dataset."""
        count, survey = len(data.dataset.entries), self.get(Survey)
        require(len({each.tag for each in self.results}) == len(self.results), "checks")
        for each in self.results:
            each.validate(data)
        require(bool(survey) == data.dataset.has_labels, "survey")
        require(not self.baselines or (survey and survey.blind), "baselines")
        for guessed in (each.guessed for each in self.baselines.values()):
            require(guessed is None or guessed.shape == (count,), "baselines")
        require(len({finding.id for finding in self.findings}) == len(self.findings), "findings")
        for finding in self.findings:
            require(finding.category in data.dataset.categories, "finding")
            require(within(finding.images, count) and within(finding.others, count), "finding")
            require(finding.kind not in self.missing, "finding")
            require(finding.kind != MARK.kind or finding.name in self.mark_matches, "finding")
            is_backdrop = isinstance(finding.intervention, IsolateSubject)
            require(is_backdrop == (finding.kind == BACKDROP.kind), "finding")
            require(self.get(Backdrops) or not is_backdrop, "finding")
            if finding.marks:
                marked = self.regions.marked(finding.marks)
                require(np.isin(finding.images, marked).all(), "finding")


@dataclass(frozen=True, eq=False)
class CheckedDataset:
    """A split dataset with the results of its checks."""

    data: SplitDataset
    checks: CheckResults

    def moved_to(self, root: Path) -> "CheckedDataset":
        return replace(self, data=replace(self.data, dataset=replace(self.data.dataset, root=root)))


def run_checks(given: CheckInput, work: Work, earlier: Iterable[Check] = ()) -> CheckResults:
    """Run every check that can run on what is given, and test their traits against the categories.

    The `earlier` results must be of the same split dataset, and each is kept if it is still current.
    Checks that need features wait for a later call if there are none yet.
    """
    kept, inapplicable = {type(each): each for each in earlier}, []
    given, dataset = replace(given, results=()), given.data.dataset
    for check in all_checks():
        if check.needs_features and not given.encoded:
            continue
        result = kept.get(check)
        if not result or check.is_derived or not result.is_current(given):
            applies = dataset.has_labels or not check.needs_labels
            if not (result := check.run(given, work) if applies else None):
                inapplicable.append(check.tag)
                continue
            for sentence in result.first_news(given.data):
                work.progress.announce(sentence)
        given = replace(given, results=(*given.results, result))

    work.progress.begin("Comparing the categories")
    candidates, split = (
        given.candidates(),
        replace(given.data.split, groups=_cases(given.data, given.results)),
    )
    findings = find_findings(candidates, dataset.labels, dataset.categories, split)
    causes = listed([*dict.fromkeys(uncapitalised(each.cause) for each in findings)])
    if causes and given.encoded:
        work.progress.announce(f"Some categories go with {causes}. The model is being tested.")
    return CheckResults(given.results, tuple(inapplicable), findings)


def _cases(data: SplitDataset, results: Iterable[Check]) -> Ints:
    """A split that is drawn as published knows nothing of copies, so they are joined here."""
    groups = data.split.groups
    sets = (
        s.rows for each in results if isinstance(each, Duplicates | NearCopies) for s in each.sets
    )
    links = [(groups[row], groups[rows[0]]) for rows in sets for row in rows]
    return components(np.array(links), int(groups.max()) + 1).astype(np.int64)[groups]
