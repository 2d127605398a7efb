"""The images on which a finding is put to the test, as they are and with the artifact taken away."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import cv2
import numpy as np

from bovw_studio.arrays import Image, Ints, Mask
from bovw_studio.checks.artifacts.equalise import EqualiseTrait
from bovw_studio.checks.artifacts.hide_region import HideRegion
from bovw_studio.checks.artifacts.marks import Regions, union
from bovw_studio.checks.findings import Finding
from bovw_studio.datasets.regions import Region
from bovw_studio.datasets.retouches import Retouch, retouched
from bovw_studio.features.learned_vocabulary import LearnedMap
from bovw_studio.features.view import View
from bovw_studio.predictors.image_predictor import TiledImage
from bovw_studio.predictors.predictor import Encoder
from bovw_studio.study.study import Study
from bovw_studio.work.progress import Progress

MAX_POSITIVES = 60
MAX_NEGATIVES = 150
MAX_SIDE = 1_024
"""Of the images in the experiments on a model that takes originals. Painting larger ones is slow."""

_REMEMBERED_BYTES = 2**29
_REMEMBERED_VIEWS = 8_000


@dataclass(frozen=True, eq=False)
class TestSample:
    """The test images of one category's experiment."""

    category: int
    positives: Ints
    negatives: Ints

    @property
    def rows(self) -> Ints:
        return np.concatenate([self.positives, self.negatives])


class Ablation:
    """Encodes test images, plain and treated, and remembers them: findings share their negatives."""

    def __init__(
        self,
        study: Study,
        regions: Regions,
        encode: Encoder,
        progress: Progress,
        side: int | None = None,
    ) -> None:
        """The images are read at this `side`, or else at the working size."""
        self.study, self.regions, self.encode, self.progress = study, regions, encode, progress
        self._side = side or study.features.max_side
        random = np.random.default_rng(study.settings.seed)
        self._test_order = random.permutation(np.flatnonzero(study.design.split.test))
        self._marked = cache(regions.marked)
        self._view = lru_cache(_views_that_fit(self.encode, self._side))(self._encode)

    def sample(
        self, category: int, eligible: Ints, most_positives: int = MAX_POSITIVES
    ) -> TestSample:
        """Some of a category's `eligible` test images, and some of its negatives."""
        rows = self._test_order[self.study.design.concerns(category)[self._test_order]]
        own = self.study.dataset.labels[rows] == category
        positives = rows[own & np.isin(rows, eligible)][:most_positives]
        return TestSample(category, positives, rows[~own][:MAX_NEGATIVES])

    def sample_of(self, finding: Finding) -> TestSample:
        return self.sample(self.study.category_number(finding.category), finding.images)

    def view_of(self, row: int, image: Image) -> View:
        """Encode an image that was made from this row's, whose path a model's error can name."""
        view, path = self.encode(image), self.study.dataset.entries[row].path
        return replace(view, path=path) if isinstance(view, TiledImage) else view

    def plain(self, row: int) -> View:
        return self._view(row)

    def treated(self, finding: Finding, row: int) -> View:
        """An image with the finding's region hidden, or its trait made like every other image's."""
        if isinstance(finding.intervention, EqualiseTrait):
            return self._view(row, finding.intervention.retouch)
        view = self.plain(row)
        # These views hide by painting grey, and to a network a grey vignette is still a vignette.
        if isinstance(view, LearnedMap | TiledImage):
            return self.view_of(row, self.erased(finding, row))
        return view.hiding(self.mask(finding, row, view.mask_shape))

    def erased(self, finding: Finding, row: int) -> Image:
        """An image with the region of `mask` cropped away or painted over."""
        assert isinstance(finding.intervention, HideRegion)
        self.progress.check()
        image, region = self.study.read_at(row, self._side), self._region(finding, row)
        return finding.intervention.erasure(image, region).apply(image)

    def mask(self, finding: Finding, row: int, shape: tuple[int, ...]) -> Mask:
        """All that the image has of the artifact, and a donor's shape unless it is marked."""
        return self._region(finding, row).mask(*shape[:2])

    def planted(self, finding: Finding, row: int) -> Image:
        """An image with a donor's artifact pasted on."""
        self.progress.check()
        return planted(self.study, self.regions, finding, row, self._side)

    def _region(self, finding: Finding, row: int) -> Region:
        # Hiding leaves a patch, which would give the marked images away if only they had one.
        is_marked = row in self._marked(finding.marks)
        rows = [row] if is_marked else [row, _donor(finding, row)]
        return union([own for at in rows if (own := self.regions.region(finding.marks, at))])

    def _encode(self, row: int, *retouches: Retouch) -> View:
        self.progress.check()
        image = retouched(self.study.read_at(row, self._side), retouches, self._side)
        return self.view_of(row, image)


def planted(
    study: Study, regions: Regions, finding: Finding, row: int, side: int | None = None
) -> Image:
    """Return an image with the artifact of one of the finding's images pasted on."""
    side = side or study.features.max_side
    image, donor = study.read_at(row, side), _donor(finding, row)
    artifact, region = (
        cv2.resize(study.read_at(donor, side), image.shape[1::-1]),
        regions.region(finding.marks, donor),
    )
    assert region
    return np.where(region.mask(*image.shape[:2])[..., None], artifact, image)


def _views_that_fit(encode: Encoder, side: int) -> int:
    """A word map is small, but a view that is hidden on pixels must hold them."""
    view = encode(np.zeros((side, side, 3), np.uint8))
    size = sum(each.nbytes for each in vars(view).values() if isinstance(each, np.ndarray))
    return min(_REMEMBERED_VIEWS, _REMEMBERED_BYTES // size)


def _donor(finding: Finding, row: int) -> int:
    return int(finding.images[row % len(finding.images)])
