"""What a repair did for a model when it was tried within the training images."""

from dataclasses import dataclass

from scipy.special import bdtrc

MIN_GAIN = 0.05
MAX_COST = 0.05
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class RepairTrial:
    """Accuracies by cross-validation, each before and after the repair."""

    model: str
    misled: int
    """How many training images the cue misleads on. A region is taken away or pasted on."""
    where_misled: tuple[float, float]
    overall: tuple[float, float]
    """On all of the training images, with each category counting equally."""
    gained: int
    """The independent cases among the misled that the repair turns right. `lost` it turns wrong."""
    lost: int

    @property
    def helps(self) -> bool:
        """Whether it gains clearly where the cue misleads, by McNemar's exact test."""
        before, after = self.where_misled
        chance = bdtrc(self.gained - 1, self.gained + self.lost, 0.5)
        return bool(after - before >= MIN_GAIN and chance < _SIGNIFICANCE)

    @property
    def costs_little(self) -> bool:
        return self.overall[0] - self.overall[1] <= MAX_COST
