"""A rough guess of the time from a folder to its verdict.

As in `study/estimate.py`, the constants are processor times on a 2020s server core.
"""

from bovw_studio.checks.artifacts.survey import SURVEYING
from bovw_studio.checks.backdrops import EMBEDDING_BACKDROPS, EMBEDDING_SUBJECTS, sample_size
from bovw_studio.datasets.copies.thumbnails import ICON_SIDE
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.reliance.verdicts import TESTING
from bovw_studio.study.estimate import estimate_stages, seconds_to_encode
from bovw_studio.study.settings import Settings

_SECONDS_TO_SEEK_COPIES = 0.008
_SECONDS_TO_SURVEY = 0.008, 0.001
"""For each photo, and for each icon."""
_SECONDS_BESIDE = 5
"""For starting up, learning watermarks, and the blind baselines."""
_SLOWEST = 2.2
"""For large sets, whose tuning takes longer, and for a processor without 8-bit instructions."""
_VIEWS_PER_CATEGORY, _MOST_VIEWS = 300, 4_000
"""The images that the experiments encode, where most categories have a finding."""


def audit_stages(dataset: Dataset, settings: Settings, jobs: int) -> dict[str, float]:
    """Guess the seconds of each stage, in order, once the checked dataset has been split."""
    images, one_pass = len(dataset.entries), seconds_to_encode(dataset, settings) / jobs
    photos, (per_photo, per_icon) = _count_photos(dataset), _SECONDS_TO_SURVEY
    stages = {SURVEYING: (per_photo * photos + per_icon * (images - photos)) / jobs}
    stages |= estimate_stages(dataset, settings, [settings.first_model], jobs)
    if "embedding" in settings.available:
        share = sample_size(images, len(dataset.categories)) / images
        stages[EMBEDDING_BACKDROPS] = share * one_pass
        stages |= {EMBEDDING_SUBJECTS: one_pass} if share == 1 else {}
    views = min(_MOST_VIEWS, _VIEWS_PER_CATEGORY * len(dataset.categories), 3 * images)
    return stages | {TESTING: one_pass * views / images}


def estimate_audit(dataset: Dataset, settings: Settings, jobs: int) -> tuple[float, float]:
    """Guess the least and the most seconds from a cold cache to the verdict."""
    stages = audit_stages(dataset, settings, jobs)
    usual = _SECONDS_BESIDE + _SECONDS_TO_SEEK_COPIES * _count_photos(dataset) / jobs
    # A dataset with no findings needs no experiment, and one with many needs trials of repairs too.
    least = sum(stages.values()) - stages[TESTING]
    most = sum(stages.values()) + stages[TESTING]
    if EMBEDDING_BACKDROPS in stages and EMBEDDING_SUBJECTS not in stages:
        most += 2 * seconds_to_encode(dataset, settings) / jobs  # The sample may leave a doubt.
    return usual + least, _SLOWEST * (usual + most)


def _count_photos(dataset: Dataset) -> int:
    return sum(max(entry.rows, entry.columns) > ICON_SIDE for entry in dataset.entries)
