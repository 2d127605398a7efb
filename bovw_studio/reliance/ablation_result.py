"""What a test of reliance found: its verdict, and the measurements behind it."""

from dataclasses import dataclass
from typing import Literal

from bovw_studio.arrays import require
from bovw_studio.evaluation.intervals import Interval

Verdict = Literal["relied_on", "not_relied_on", "undecided"]

MARGIN = 0.1
"""The share of its lead that a model must lose, beyond the control's loss, to rely on a finding."""
MIN_ANSWERS = 0.1
"""The share of its answers that it must lose likewise, for that to matter to its score."""
MIN_IMAGES = 5


@dataclass(frozen=True)
class Estimate:
    """A measured value with its 95% interval."""

    value: float
    interval: Interval


@dataclass(frozen=True)
class Change:
    """One measure, before and after the treatment."""

    before: Estimate
    after: Estimate


@dataclass(frozen=True)
class AblationResult:
    """The verdict on whether a model relies on a finding, with the evidence for it."""

    verdict: Verdict
    obstacle: str = ""
    """Why the experiment could not be made, or settles nothing."""
    images: int = 0
    ap: Change | None = None
    recall: Change | None = None
    loss: Estimate | None = None
    control_loss: Estimate | None = None
    control_recall: Change | None = None
    excess_loss: Estimate | None = None
    false_alarms: Change | None = None
    """On negatives, as they are and with the artifact planted."""
    heat_share: float | None = None
    area_share: float | None = None
    answers_lost: Estimate | None = None
    """The fall in recall and the rise in false alarms together, less the control's."""

    @property
    def loses_answers(self) -> bool:
        """Whether the model clearly names fewer images rightly without the finding."""
        lost = self.answers_lost
        return lost is not None and lost.value >= MIN_ANSWERS and lost.interval[0] > 0

    @property
    def is_fooled_by_planting(self) -> bool:
        """Whether the artifact clearly makes the model take other images for the category."""
        if not self.false_alarms:
            return False
        before, after = self.false_alarms.before, self.false_alarms.after
        return after.value - before.value >= MIN_ANSWERS and after.value > before.interval[1]

    @property
    def changes_answers(self) -> bool:
        """Whether the model relies on the finding for its answers, and not only for its scores."""
        return self.verdict == "relied_on" and (self.loses_answers or self.is_fooled_by_planting)

    @property
    def cost(self) -> float:
        """The larger of the shares of answers that removing and planting the artifact turn wrong."""
        alarms = self.false_alarms
        planted = alarms.after.value - alarms.before.value if alarms else 0.0
        return max(planted, self.answers_lost.value if self.answers_lost else 0.0)

    def __post_init__(self) -> None:
        require(self.heat_share is None or self.area_share is not None, "ablation")
