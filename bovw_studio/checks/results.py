"""Running the checks, and holding their results together."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bovw_studio.arrays import require, within
from bovw_studio.checks.artifacts.marks import Regions
from bovw_studio.checks.artifacts.survey import Survey
from bovw_studio.checks.backdrops import BACKDROP, Backdrops, IsolateSubject
from bovw_studio.checks.baselines import Baseline
from bovw_studio.checks.catalogue import all_checks
from bovw_studio.checks.check import C, Check, CheckInput, regions_of
from bovw_studio.checks.copies import Duplicates, NearCopies
from bovw_studio.checks.findings import Finding, find_findings
from bovw_studio.checks.marks.user_marks import MARK, MarkMatches, UserMarks
from bovw_studio.datasets.split_dataset import SplitDataset
from bovw_studio.wording import listed, uncapitalised
from bovw_studio.work.workers import Work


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
    candidates, split = given.candidates(), given.data.split
    findings = find_findings(candidates, dataset.labels, dataset.categories, split)
    causes = listed([*dict.fromkeys(uncapitalised(each.cause) for each in findings)])
    if causes and given.encoded:
        work.progress.announce(f"Some categories go with {causes}. The model is being tested.")
    return CheckResults(given.results, tuple(inapplicable), findings)
