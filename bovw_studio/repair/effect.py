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
            f"On {counted(self.images, 'test image')} without the artifact, the best model was right "
            f"{before / self.images:.0%} of the time, and now {after / self.images:.0%}."
        )


def repair_effect(before: Study, after: Study, repaired: Sequence[Finding]) -> RepairEffect | None:
    """None where the studies share no such image. Both are held to the later one's labels."""
    with_artifact = {before.dataset.entries[row].path for each in repaired for row in each.images}
    old, new = map(_predictions, (before, after))
    paths = sorted((old.keys() & new.keys()) - with_artifact)
    truth = [after.dataset.entries[after.dataset.positions[path]].category for path in paths]
    was, now = (np.array([each[path] for path in paths]) == truth for each in (old, new))
    counts = (int(each.sum()) for each in (was, was & ~now, now & ~was))
    return RepairEffect(len(paths), *counts) if paths else None


def _predictions(study: Study) -> dict[str, str]:
    """By path, for the test images. Release 1.0.0 did not name images by its binary models."""
    best = study.choose_classifier(None)
    named = study.test_labels(best if best in study.accuracies else next(iter(study.accuracies)))
    paths = (study.dataset.entries[row].path for row in np.flatnonzero(study.design.split.test))
    return {path: study.categories[label] for path, label in zip(paths, named, strict=True)}
