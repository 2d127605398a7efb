"""Whether a batch of new images, as a whole, differs from the study's test images, and how."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.stats import fisher_exact, mannwhitneyu

from bovw_studio.arrays import Bools, Floats, Ints
from bovw_studio.errors import ImageError
from bovw_studio.study.classify import Prediction, look_of
from bovw_studio.study.novelty import NoveltyScore
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress

MIN_IMAGES = 20

_LOOKS = (("darker", "brighter"), ("less colourful", "more colourful"), ("blurrier", "sharper"))
_ERROR = 0.002
"""For each of the six tests, so that about one batch in a hundred is accused wrongly."""
_MIN_CHANGE = 0.1
"""In a share of the images."""
_MIN_AUC = 0.7
_MOST_COMPARED, _MOST_READ = 1_000, 150


@dataclass(frozen=True)
class ShareChange:
    """A share of the batch, beside the same share of the test images."""

    now: float
    usual: float


@dataclass(frozen=True)
class Drift:
    """Each way in which a batch clearly differs. It is false if there is none."""

    images: int
    novel: ShareChange | None = None
    """Of the images that are unlike anything in training."""
    category: str = ""
    """The one whose share of the model's answers has grown the most."""
    mix: ShareChange | None = None
    looks: tuple[str, ...] = ()
    """Such as "darker", beside test images that the model names alike."""
    separability: float | None = None
    """The AUC with which the features tell it from the test images, within each category."""

    def __bool__(self) -> bool:
        return bool(self.novel or self.mix or self.looks or self.separability)


def measure_drift(
    study: Study, model: str, predictions: Sequence[Prediction], progress: Progress
) -> Drift:
    """Compare a model's predictions with the test images. Under MIN_IMAGES, nothing is tested."""
    batch = [each for each in predictions if each.vector is not None]
    if len(batch) < MIN_IMAGES:
        return Drift(len(batch))
    random = np.random.default_rng(study.settings.seed)
    sample = [batch[at] for at in random.permutation(len(batch))[:_MOST_COMPARED]]
    rows = random.permutation(np.flatnonzero(study.design.split.test))[:_MOST_COMPARED]
    usual, usual_named = study.encoded.vectors(rows), study.results[model].labels(rows)
    new = np.array([each.vector for each in sample])
    named = np.array([study.category_number(next(iter(each.probabilities))) for each in sample])

    count = len(study.categories)
    shares = [np.bincount(each, minlength=count) / len(each) for each in (named, usual_named)]
    grown = int(np.subtract(*shares).argmax())
    mix = _growth(named == grown, usual_named == grown, count)
    novelty = NoveltyScore(study)
    return Drift(
        len(batch),
        _growth(novelty.of_vectors(new) > 1, novelty.of_vectors(usual) > 1),
        study.categories[grown] if mix else "",
        mix,
        _looks(study, np.array([each.look for each in sample]), named, rows, usual_named, progress),
        _separability(*_within_categories(new, named, usual, usual_named)),
    )


def _growth(now: Bools, usual: Bools, rivals: int = 1) -> ShareChange | None:
    table = [[each.sum(), (~each).sum()] for each in (now, usual)]
    is_clear = fisher_exact(table, alternative="greater").pvalue < _ERROR / rivals
    change = ShareChange(float(now.mean()), float(usual.mean()))
    return change if is_clear and change.now - change.usual >= _MIN_CHANGE else None


def _looks(
    study: Study, new: Floats, named: Ints, rows: Ints, usual_named: Ints, progress: Progress
) -> tuple[str, ...]:
    usual = {}
    for at in np.flatnonzero(np.isin(usual_named, named))[:_MOST_READ].tolist():
        progress.check()
        with suppress(ImageError):  # A project may be used without its dataset.
            usual[at] = look_of(study.read(rows[at]))
    if len(usual) < MIN_IMAGES:
        return ()
    sides = _within_categories(new, named, np.array([*usual.values()]), usual_named[[*usual]])
    aucs = (_clear_auc(*(side[:, at] for side in sides)) for at in range(len(_LOOKS)))
    return tuple(
        words[auc > 0.5] for words, auc in zip(_LOOKS, aucs, strict=True) if auc is not None
    )


def _separability(new: Floats, usual: Floats) -> float | None:
    from sklearn.linear_model import RidgeCV  # Every command would wait for it.
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    if min(len(new), len(usual)) < MIN_IMAGES // 2:
        return None
    is_new = np.arange(len(new) + len(usual)) < len(new)
    folds, model = StratifiedKFold(5), RidgeCV(np.logspace(-1, 2, 4))
    scores = cross_val_predict(
        model, np.vstack([new, usual]), is_new.astype(float), cv=[*folds.split(is_new, is_new)]
    )
    auc = _clear_auc(scores[is_new], scores[~is_new])
    return auc if auc and auc > 0.5 else None


def _within_categories(
    new: Floats, named: Ints, usual: Floats, usual_named: Ints
) -> tuple[Floats, Floats]:
    """Take away the mean of each category that both sides have, so that another mix is no change."""
    values, labels = np.vstack([new, usual]), np.append(named, usual_named)
    shared = np.intersect1d(named, usual_named)
    for label in shared:
        values[labels == label] -= values[labels == label].mean(axis=0)
    return values[: len(new)][np.isin(named, shared)], values[len(new) :][
        np.isin(usual_named, shared)
    ]


def _clear_auc(new: Floats, usual: Floats) -> float | None:
    """Return the chance that a new value is the higher of a pair, if that is far from a half."""
    test = mannwhitneyu(new, usual)
    auc = float(test.statistic) / (len(new) * len(usual))
    return auc if test.pvalue < _ERROR and max(auc, 1 - auc) >= _MIN_AUC else None
