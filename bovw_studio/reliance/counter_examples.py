"""Whether a model fails on the images where a cue misleads. It needs only the model's answers.

A cue is a blind baseline or a finding, and its *counter-examples* are the images that it would name
wrongly. The *plain gap* is how much less often the model is right on those than on the rest of their
categories. That cannot convict, since a hard or mislabelled image fools an honest model too. So the
*gap* is taken again among the images that the control, which sees only the subject, names rightly.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bovw_studio.arrays import Bools, Ints, require
from bovw_studio.checks.backdrops import BACKDROP, Backdrops
from bovw_studio.checks.check import Effort
from bovw_studio.checks.results import CheckResults, Cue
from bovw_studio.evaluation.gaps import Gap, stratified_gap
from bovw_studio.reliance.ablation_result import Verdict
from bovw_studio.study.study import Study

MIN_GAP = 0.15
SURE_GAP = 0.05
"""A gap convicts if it is MIN_GAP or more, and its whole interval lies above this."""
MIN_MISTAKES = 5
"""Among the counter-examples. The control names a wrong label now and then, by a mistake of its own."""
_ERROR = 0.05
_DOUBTFUL_GAP = 0.1


@dataclass(frozen=True, eq=False)
class CounterExamples:
    """How one model does on the held-out images where one cue misleads."""

    rows: Ints
    """The most telling first: those that the model names wrongly and the control rightly."""
    named: Ints
    """The category that the model gives each."""
    share: float
    """Of the held-out images that the cue says anything of."""
    accuracy: float
    rest_accuracy: float
    """On the other held-out images of the categories that have counter-examples."""
    plain: Gap
    controlled: Gap | None
    """None where there is no control, or where it names none of the counter-examples rightly."""
    error: float = _ERROR
    """The chance of missing that its verdict allows an interval. It is less for one cue of many."""

    def __post_init__(self) -> None:
        require(self.rows.ndim == 1 and self.rows.shape == self.named.shape, "counter-examples")
        require(0 < self.error < 1 and self.share > 0, "counter-examples")

    @property
    def gap(self) -> Gap:
        return self.controlled or self.plain

    @property
    def is_wide(self) -> bool:
        """Whether the model clearly does much worse where the cue misleads, for whatever reason."""
        gap = self.gap
        is_clear = gap.value >= MIN_GAP and gap.interval(self.error)[0] > SURE_GAP
        return is_clear and round((1 - gap.low) * gap.low_cases) >= MIN_MISTAKES

    @property
    def verdict(self) -> Verdict:
        if self.is_wide and self.controlled:
            return "relied_on"
        return "not_relied_on" if self.gap.interval()[1] < MIN_GAP else "undecided"


@dataclass(frozen=True, eq=False)
class Answers:
    """A model's answers on the images that it was not trained on, beside the control's."""

    named: Ints
    """Each entry's category by the model, or -1 where it gives no held-out answer."""
    by_subject: Ints | None
    labels: Ints
    is_test: Bools
    groups: Ints

    @classmethod
    def of(cls, study: Study, classifier: str, checks: CheckResults) -> "Answers":
        backdrops, design = checks.get(Backdrops), study.design
        return cls(
            held_out_answers(study, classifier),
            backdrops.by_subject if backdrops else None,
            study.dataset.labels,
            design.split.test,
            checks.cases(design),
        )

    @cached_property
    def right(self) -> Bools:
        return self.named == self.labels

    def counter_examples(self, cue: Cue, rivals: int = 1) -> CounterExamples | None:
        """Measure the model where a cue misleads, if it ever does. It is one of so many `rivals`."""
        judged = cue.applies & (self.named >= 0)
        if not (plain := self._gap(cue, judged)):
            return None
        is_solvable = self.labels == (-1 if self.by_subject is None else self.by_subject)
        rows = np.flatnonzero(judged & cue.misleads)
        rows = rows[np.lexsort((~is_solvable[rows], self.right[rows]))]
        rest = judged & ~cue.misleads & np.isin(self.labels, self.labels[rows])
        accuracy, of_rest = (float(self.right[each].mean()) for each in (rows, rest))
        controlled = self._gap(cue, judged & is_solvable)
        return CounterExamples(
            rows,
            self.named[rows],
            len(rows) / int(judged.sum()),
            accuracy,
            of_rest,
            plain,
            controlled,
            _ERROR / rivals,
        )

    def _gap(self, cue: Cue, among: Bools) -> Gap | None:
        # The sides are strata too, as test images may be harder and hold more counter-examples.
        strata = 2 * self.labels + self.is_test
        return stratified_gap(
            self.right[among], cue.misleads[among], strata[among], self.groups[among]
        )


def held_out_answers(study: Study, classifier: str) -> Ints:
    """Return the category that a model gives each image that did not train it, and else -1.

    The study's own models answer out of fold in training. A model of the user's may have seen those.
    """
    result, design = study.results[classifier], study.design
    is_held_out = study.scored_rows(classifier).copy()
    if result.set_up:
        is_held_out &= np.isin(study.categories, list(result.set_up.labels))[study.dataset.labels]
    elif classifier in study.trained:
        is_held_out |= ~np.isnan(result.scores[:, design.modelled]).any(axis=1)
    return np.where(is_held_out, result.calibration.labels(result.scores), -1)


def find_counter_examples(
    study: Study, answers: Answers, checks: CheckResults
) -> dict[str, CounterExamples]:
    """Measure a model on the counter-examples of every cue that has some, by the cue's id."""
    cues = checks.cues(study.design)
    baselines = cues.keys() & checks.baselines.keys()
    found = {
        name: answers.counter_examples(cue, len(baselines if name in baselines else cues))
        for name, cue in cues.items()
    }
    return {name: each for name, each in found.items() if each}


def sample_leaves_doubt(study: Study, classifier: str, checks: CheckResults) -> bool:
    """Say whether the backdrops or the control must be examined further than they have been.

    A small sample may clear a model, and never convicts it. Where counter-examples are rare it holds
    too few of them to clear anyone, so they are not overlooked.
    """
    backdrops = checks.get(Backdrops)
    if not backdrops or backdrops.effort == Effort.LARGE_SAMPLE:
        return False
    found = find_counter_examples(study, Answers.of(study, classifier, checks), checks)
    if BACKDROP.kind in checks.cues(study.design):
        own = found.get(BACKDROP.kind)
        if not own or own.verdict != "not_relied_on":
            return True
    return any(
        e.plain.value >= _DOUBTFUL_GAP and e.verdict != "not_relied_on" for e in found.values()
    )
