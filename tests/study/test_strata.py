from pathlib import Path

import numpy as np
import pytest

from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.splits import Split
from bovw_studio.study.design import Design


def test_strata_weigh_alike_within_a_category_and_binary_models_draw_them_evenly():
    rows = np.arange(400)
    dataset = Dataset(Path(), tuple(Entry(str(row), "ab"[row // 200]) for row in rows))
    strata = ((rows < 40) | (rows == 399)).astype(np.int64)
    design = Design(dataset, Split(rows % 3, rows), 0, 1000, strata=strata)
    assert design.weights[:40].sum() == pytest.approx(100) == design.weights[40:200].sum()
    assert design.weights[399] < 10 * design.weights[200]
    assert np.bincount(design.train_rows(0) // 200).tolist() == [80, 200]
