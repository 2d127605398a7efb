from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from bovw_studio.checks.artifacts.detector import Trait
from bovw_studio.checks.association import Candidate, fisher
from bovw_studio.checks.columns import Reweigh
from bovw_studio.checks.findings import find_findings
from bovw_studio.checks.shifts import find_shifts
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.splits import TEST, Split
from bovw_studio.study.design import Design

ROWS = np.arange(200)
LABELS, TESTS = ROWS % 2, ROWS >= 100


def design_of(labels=LABELS, groups=ROWS):
    entries = tuple(Entry(str(row), "ab"[label]) for row, label in enumerate(labels))
    return Design(Dataset(Path(), entries), Split(np.where(TESTS, TEST, ROWS % 3), groups), 0, 100)


def candidates(present):
    trait = Trait.where(present, "have it", 0.3)
    return [Candidate("attribute", trait, Reweigh(), "it")]


@given(st.lists(st.integers(1, 40), min_size=4, max_size=4))
def test_the_p_value_is_fishers(cells):
    a, b, c, d = cells
    expected = fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    assert fisher((a / (a + b), c / (c + d)), (a + b, c + d)) == pytest.approx(expected)


def test_a_trait_that_the_test_images_reverse_is_found_in_training_and_as_a_shift():
    design, flipped = design_of(), candidates((LABELS == 1) ^ TESTS)
    assert not find_findings(flipped, LABELS, "ab")
    (finding,) = find_findings(flipped, LABELS, "ab", design.split)
    assert (finding.id, finding.in_training, finding.prevalence) == ("attribute:it:b", True, 1)
    (shift,) = find_shifts(flipped, design)
    assert (shift.category, shift.in_training, shift.in_test) == ("a", 0, 1)


def test_an_attribute_of_a_few_patients_is_no_finding():
    sex, patients = candidates(LABELS == 1), 2 * (ROWS // 100) + LABELS
    assert find_findings(sex, LABELS, "ab", design_of().split)
    assert not find_findings(sex, LABELS, "ab", design_of(groups=patients).split)


def test_a_trait_of_the_test_images_is_a_shift_but_another_mix_of_categories_is_not():
    (shift,) = find_shifts(candidates(TESTS), design_of())
    assert (shift.category, shift.images.tolist()) == (None, ROWS[TESTS].tolist())
    labels = ((ROWS % 10 == 0) ^ TESTS).astype(int)
    assert not find_shifts(candidates(labels == 1), design_of(labels))
