"""Every reader: what is written reads back, and what is damaged is refused in good time."""

import tempfile
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bovw_studio.datasets.checking import check_dataset
from bovw_studio.datasets.discovery import list_dataset
from bovw_studio.datasets.reading import read_image
from bovw_studio.errors import DatasetError
from bovw_studio.work.workers import working
from tests.datasets.forms import FORMS, SIDES, pixels_of, put

LABELS = ["cat", "Émeu", "sea lion", "犬", "O'Neil & co"]
MOST_BYTES = 500 * 2**20
each_form = pytest.mark.parametrize("form", FORMS, ids=lambda form: form.__name__)


@st.composite
def datasets(draw):
    names = draw(st.lists(st.sampled_from(LABELS), min_size=2, max_size=3, unique=True))
    every = [(name, side) for name in names for side in SIDES] * 2
    items = draw(st.permutations(every + draw(st.lists(st.sampled_from(every), max_size=4))))
    return [(number, *item) for number, item in enumerate(items)]


def read_back(files):
    """The dataset, and each image's label and side by its pixels."""
    with tempfile.TemporaryDirectory() as name:
        root = put(Path(name, "set"), files)
        with working(root, cache_dir=Path(name, "cache"), jobs=1) as work:
            dataset = check_dataset(list_dataset(root, work.progress), work)
        return dataset, {
            read_image(root, entry)[..., 0].tobytes(): (entry.category, entry.part)
            for entry in dataset.entries
        }


@each_form
@settings(max_examples=5, deadline=None)
@given(items=datasets())
def test_a_dataset_reads_back_as_itself(form, items):
    dataset, found = read_back(form(items))
    assert found == {pixels_of(n).tobytes(): (label, side) for n, label, side in items}
    assert (dataset.skipped, dataset.warnings) == ((), ())


@each_form
@settings(max_examples=10, deadline=20_000)
@given(
    items=datasets(), place=st.floats(0, 0.99), junk=st.none() | st.binary(min_size=1, max_size=4)
)
def test_a_cut_or_altered_file_is_named_or_still_readable(form, items, place, junk):
    files = form(items)
    path, content = files.popitem()
    content = content.encode() if isinstance(content, str) else content
    at, before = int(place * len(content)), psutil.Process().memory_info().rss
    damaged = content[:at] + (junk + content[at + len(junk) :] if junk else b"")
    try:
        dataset, found = read_back(files | {path: damaged})
        said = " ".join([*dataset.warnings, *(item.path for item in dataset.skipped)])
    except DatasetError as error:
        found, said = {}, str(error)
    assert psutil.Process().memory_info().rss < before + MOST_BYTES
    # A changed letter or pixel may leave a sound file, but no image goes missing in silence.
    assert said or len(found) == len(items)
    if not junk and not path.endswith((".csv", ".txt", ".jsonl")):
        assert Path(path).stem in said
