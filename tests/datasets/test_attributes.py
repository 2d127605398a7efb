from pathlib import Path

import numpy as np
import pytest

from bovw_studio.datasets.attributes import attributes_of
from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.work.progress import Progress

COUNT = 120
LABELS = np.repeat(["cat", "dog", "fox"], COUNT // 3)
RANDOM = np.random.default_rng(0)
DAYS = (np.datetime64("2020-01-01") + np.arange(COUNT) * 7 % COUNT).tolist()


def with_column(heading, cells):
    entries = (Entry(f"{at}.png", LABELS[at], cells=(str(cell),)) for at, cell in enumerate(cells))
    return attributes_of(Dataset(Path(), tuple(entries), other_columns=(heading,)))


@pytest.mark.parametrize(
    ("heading", "cells", "why"),
    [
        ("second_opinion", np.roll(LABELS, 9), "another label"),
        ("view_label", np.arange(COUNT) // 40, "another label"),
        ("x_min", np.arange(COUNT) // 3, "box"),
        ("n", np.arange(COUNT), "too few"),
        ("lesion_id", np.arange(COUNT) // 2, "too few"),
        ("url", [f"https://example.org/{at}" for at in range(COUNT)], "too few"),
        ("licence", ["CC0"] * COUNT, "one value"),
    ],
)
def test_a_column_that_restates_the_label_or_the_file_is_left_out(heading, cells, why):
    found = with_column(heading, cells)
    assert not found.used
    assert why in found.left_out[heading]


@pytest.mark.parametrize("heading", ["hospital", "facility", "y"])
def test_a_column_that_follows_the_label_exactly_is_kept(heading):
    (attribute,) = with_column(heading, [f"place {at // 40}" for at in range(COUNT)]).used
    assert attribute.values == ("place 0", "place 1", "place 2")


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (RANDOM.permutation(COUNT) // 2 + 20, "20 to 35"),
        ([f"{day:%Y%m%d}" for day in DAYS], "2020-01-01 to 2020-01-31"),
        ([f"{day:%d.%m.%Y}" for day in DAYS], "2020-01-01 to 2020-01-31"),
        ([f"{day.month}/{day.day}/{day.year}" for day in DAYS], "2020-01-01 to 2020-01-31"),
        ([f"{at},5" for at in RANDOM.permutation(COUNT)], "0.5 to 30.5"),
        (
            np.datetime64("2020-01-01T08:00") + 1440 * RANDOM.permutation(COUNT),
            "2020-01-01 to 2020-01-31",
        ),
    ],
)
def test_measurements_and_dates_are_cut_into_quarters(cells, first):
    (attribute,) = with_column("taken", cells).used
    assert attribute.values[0] == first
    assert np.bincount(attribute.codes).tolist() == pytest.approx([30] * 4, abs=2)


def test_dates_whose_day_and_month_could_be_either_are_cut_by_year():
    cells = [f"{1 + at % 12}/{1 + at % 5}/{2020 + at // 30}" for at in range(COUNT)]
    assert with_column("taken", cells).used[0].values == ("2020 to 2021", "2022", "2023")


def test_spellings_are_one_value_and_gaps_and_rare_values_have_their_own():
    (attribute,) = with_column(
        "sex", ["Male", "male", "Male", "F", "F", ""] * 19 + [*"uvwxyz"]
    ).used
    assert attribute.values == ("F", "Male", "(none)", "(others)")
    assert np.bincount(attribute.codes).tolist() == [38, 57, 19, 6]


def test_other_columns_are_read_and_rows_that_disagree_in_one_keep_their_image(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.png").touch()
    rows = [
        "file;site;label;site",
        "a.png;x;cat;1",
        "b.png;NA;dog;2",
        "c.png;y;dog;3",
        "c.png;z;dog;3",
    ]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    dataset = list_dataset(tmp_path, Progress())
    assert dataset.other_columns == ("site", "site (4)")
    assert [entry.cells for entry in dataset.entries] == [("x", "1"), ("", "2"), ("", "3")]
