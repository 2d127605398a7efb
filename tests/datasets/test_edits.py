from pathlib import Path

from bovw_studio.datasets.dataset import Dataset, Entry
from bovw_studio.datasets.edits import Edits

DATASET = Dataset(Path(), (Entry("1", "cat"), Entry("2", "cat", "test", "ann"), Entry("3", "dog")))


def labels_after(edits):
    return {entry.path: entry.category for entry in edits.apply(DATASET).entries}


def test_an_exclusion_can_be_undone():
    edits = Edits().excluding(["1", "3"])
    assert labels_after(edits) == {"2": "cat"}
    assert edits.excluding(["1", "3"], exclude=False).apply(DATASET) is DATASET


def test_relabelling_keeps_the_side_and_the_group():
    edited = Edits().relabelling(["2"], "dog").apply(DATASET)
    assert edited.entries[1] == Entry("2", "dog", "test", "ann")


def test_excluding_a_category_goes_by_the_new_labels():
    edits = Edits().relabelling(["1"], "dog").relabelling(["3"], "cat").excluding_category("cat")
    assert labels_after(edits) == {"1": "dog"}
    assert len(edits) == 3


def test_edits_of_images_that_are_gone_change_nothing():
    edits = Edits().excluding(["9"]).relabelling(["8"], "fox")
    assert edits.apply(DATASET).entries == DATASET.entries
