"""What the files' names, bytes and headers already show, before any study has finished."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from bovw_studio.checks.artifacts.blind_inputs import read_tags
from bovw_studio.checks.artifacts.encoding import format_and_quality
from bovw_studio.checks.baselines import blind_baseline, early_baseline_sentence, file_inputs
from bovw_studio.datasets.dataset import Dataset
from bovw_studio.datasets.splits import draw_split, given_test_images
from bovw_studio.study.design import Design
from bovw_studio.study.settings import Settings
from bovw_studio.wording import counted, uncapitalised
from bovw_studio.work.workers import Work

MAX_IMAGES = 3_000
"""Whose headers are read. The audit proper reads all."""


def first_look(dataset: Dataset, settings: Settings, work: Work) -> tuple[str, ...]:
    """Sentences on a checked dataset's identical files, their leaks, and the baseline of its files."""
    by_content = defaultdict(list)
    for row, entry in enumerate(dataset.entries):
        by_content[entry.digest].append(row)
    copies = [rows for rows in by_content.values() if rows[1:]]
    found = (_of_copies(dataset, copies),)

    firsts = np.array([rows[0] for rows in by_content.values()])
    drawn = np.sort(np.random.default_rng(settings.seed).permutation(firsts)[:MAX_IMAGES])
    sample = replace(dataset, entries=tuple(dataset.entries[row] for row in drawn))
    if len(sample.categories) < 2:
        return found
    tags = np.array([read_tags(sample.root, entry) for entry in sample.entries])
    encodings = np.array([format_and_quality(sample.root, entry) for entry in sample.entries])
    sizes = np.array([(entry.rows, entry.columns) for entry in sample.entries], float)
    codes = np.unique(tags, return_inverse=True)[1].reshape(tags.shape)
    split = draw_split(sample, seed=settings.seed, train_share=0.5, train_per_class=None)
    design = Design(sample, split, settings.seed, MAX_IMAGES)
    baseline = blind_baseline(design, file_inputs(sizes, encodings, codes), work)
    if not baseline:
        return found
    said = early_baseline_sentence("file", baseline)
    if len(drawn) < len(firsts):  # A slight effect may show only in the audit, on all of them.
        said = f"In a sample of {len(drawn):,} images, {uncapitalised(said)}"
    return (*found, said)


def _of_copies(dataset: Dataset, copies: list[list[int]]) -> str:
    if not copies:
        return "No two files are identical. Cropped and turned copies take longer to find."
    parts = [
        f"There {'is' if len(copies) == 1 else 'are'} {counted(len(copies), 'set')} of identical files."
    ]
    if mixed := sum(len(set(dataset.labels[rows])) > 1 for rows in copies):
        parts.append(f"The labels differ within {mixed:,}.")
    is_test = given_test_images(dataset)
    if is_test is not None and (
        leaks := sum(is_test[rows].sum() for rows in copies if not is_test[rows].all())
    ):
        parts.append(f"Training holds a copy of {counted(int(leaks), 'test image')}.")
    return " ".join(parts)
