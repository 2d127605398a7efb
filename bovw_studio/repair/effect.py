"""What a repair did to the model, on the test images that never had the artifact."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom

from bovw_studio.checks.findings import Finding
from bovw_studio.study.study import Study
from bovw_studio.wording import counted

_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class RepairEffect:
    """How a model does before and after a repair, on test images without the artifact."""

    images: int
    right_before: int
    lost: int
    """Named rightly before the repair, and wrongly after it."""
    gained: int

    @property
    def is_worse(self) -> bool:
        """By McNemar's exact test, one-sided."""
        return bool(binom.sf(self.lost - 1, self.lost + self.gained, 0.5) < _SIGNIFICANCE)

    def sentence(self) -> str:
        before, after = self.right_before, self.right_before - self.lost + self.gained
        return (
            f"On {counted(self.images, 'test image')} without the artifact, the model was right "
            f"{before / self.images:.0%} of the time, and now {after / self.images:.0%}."
        )


def repair_effect(
    before: Study, after: Study, repaired: Sequence[Finding], model: str
) -> RepairEffect | None:
    """Compare two studies under the later one's labels, or return None if they share no image."""
    with_artifact = {before.dataset.entries[row].path for each in repaired for row in each.images}
    if not (model in before.accuracies and model in after.accuracies):
        model = after.settings.first_model.id
    old, new = _predictions(before, model), _predictions(after, model)
    paths = sorted((old.keys() & new.keys()) - with_artifact)
    truth = [after.dataset.entries[after.dataset.positions[path]].category for path in paths]
    was, now = (np.array([each[path] for path in paths]) == truth for each in (old, new))
    counts = (int(each.sum()) for each in (was, was & ~now, now & ~was))
    return RepairEffect(len(paths), *counts) if paths else None


def _predictions(study: Study, model: str) -> dict[str, str]:
    """Return the category that a model gives each test image, by its path."""
    named = study.test_labels(model)
    paths = (study.dataset.entries[row].path for row in np.flatnonzero(study.design.split.test))
    return {path: study.categories[label] for path, label in zip(paths, named, strict=True)}
