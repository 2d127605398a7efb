"""A model that is set up and has scored a study's images, and what its user must be told."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bovw_studio.arrays import Doubles
from bovw_studio.external.labels import OutputNaming
from bovw_studio.external.search import SetUpTrial, is_near_chance
from bovw_studio.predictors.predictor import Predictor
from bovw_studio.predictors.readout import Readout
from bovw_studio.study.set_up import BetterOrder, Origin, Overrules, SetUp
from bovw_studio.study.study import Study
from bovw_studio.wording import counted, listed

_KINDS = {
    "logits": "logits or log-probabilities",
    "probabilities": "probabilities",
    "sigmoid": "one probability",
    "logit": "one logit",
}
_CLEARLY_BETTER = 0.1
_NEAR_CHANCE = (
    "It is not clearly better than guessing, so it gets no verdicts. Check its labels and its "
    "input, and that it was made for such images."
)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A user's model that is ready to join a study, with its scores and how it was set up."""

    origin: Origin
    source: str
    predictor: Predictor
    scores: Doubles
    naming: OutputNaming
    readout: Readout
    trial: SetUpTrial | None
    """None where nothing was left to choose, or no training image to choose by."""
    choices: dict[str, str]
    warnings: Sequence[str] = ()

    def set_up(self, study: Study, overrules: Overrules, split: Path | None) -> SetUp:
        labels: dict[str, list[str]] = {}
        for label, at in zip(self.naming.labels, self.readout.categories, strict=True):
            if at >= 0:
                labels.setdefault(study.categories[at], []).append(label)
        is_guessing, better = self._is_guessing(study), self._better_order(study)
        about = {"output": _KINDS[self.readout.kind], "labels_from": self.naming.source or "order"}
        warnings = (
            better.sentence if better else "",
            _NEAR_CHANCE if is_guessing else "",
            self._order_warning(labels),
            self._unknown_category_warning(study),
            *self.warnings,
        )
        return SetUp(
            origin=self.origin,
            source=self.source,
            overrules=overrules,
            choices=about | self.choices,
            labels={name: tuple(labels[name]) for name in study.categories if name in labels},
            alternatives=self.trial.alternatives if self.trial else (),
            is_near_chance=is_guessing,
            split=str(split.absolute()) if split else "",
            warnings=tuple(filter(None, warnings)),
            better_order=better,
        )

    def _is_guessing(self, study: Study) -> bool:
        """Judge by the training images. Test images count only where a table has no others."""
        labels = study.dataset.labels
        usable = self.readout.known[labels] & ~np.isnan(self.scores[:, 0])
        train = usable & study.design.split.train
        rows = train if len(np.unique(labels[train])) > 1 else usable
        return is_near_chance(self.scores[rows].argmax(axis=1) == labels[rows], labels[rows])

    def _order_warning(self, labels: dict[str, list[str]]) -> str:
        if self.naming.source:
            return ""
        pairs = listed([f"“{own[0]}” is {name}" for name, own in labels.items()], 4)
        how = "by accuracy" if self.trial and self.trial.chosen.is_renamed else "in sorted order"
        return f"No labels name the categories, so its outputs were matched {how}: {pairs}."

    def _better_order(self, study: Study) -> BetterOrder | None:
        if not self.trial:
            return None
        chosen, others = self.trial.chosen, self.trial.others
        other = next((each for each in others if each.preprocessing is chosen.preprocessing), None)
        if not (other and other.is_renamed and other.accuracy > chosen.accuracy + _CLEARLY_BETTER):
            return None
        orders = zip(
            self.naming.labels, chosen.readout.categories, other.readout.categories, strict=True
        )
        meant = {label: study.categories[new] for label, old, new in orders if new != old}
        return BetterOrder(meant, chosen.accuracy, other.accuracy)

    def _unknown_category_warning(self, study: Study) -> str:
        known, labels = self.readout.known, study.dataset.labels
        unknown = [study.categories[at] for at in np.flatnonzero(~known)]
        rows = study.design.split.test & known[labels]
        if not unknown or not rows.any():
            return ""
        accuracy = np.mean(self.scores[rows].argmax(axis=1) == labels[rows])
        return (
            f"It has no label for {counted(len(unknown), 'category', 'categories')} "
            f"({listed(unknown)}), whose images count as its mistakes. On the test images of the "
            f"other {known.sum():,} it is right {accuracy:.1%} of the time."
        )


def common_size(study: Study) -> tuple[int, int] | None:
    """Return the rows and columns of the original images, if all of the study's share them."""
    if len({(entry.rows, entry.columns) for entry in study.dataset.entries}) > 1:
        return None
    rows, columns = study.read_at(0, None).shape[:2]
    return rows, columns
