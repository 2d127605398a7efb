import pytest

from bovw_studio.errors import ModelError
from bovw_studio.external.labels import GIVEN, match_labels, name_outputs, parse_labels


@pytest.mark.parametrize(
    "text",
    [
        "cat\r\ndog\r\n\r\n",
        "cat, dog",
        '["cat", "dog"]',
        "{1: 'dog', 0: 'cat'}",
        '{"dog": 1, "cat": 0}',
        '{"hidden": 8, "id2label": {"0": "cat", "1": "dog"}}',
        '{"0": ["n01", "cat"], "1": ["n02", "dog"]}',
    ],
)
def test_labels_are_read_as_each_library_writes_them(text):
    assert parse_labels(text) == ("cat", "dog")


def test_only_whole_names_match_and_a_closer_spelling_wins():
    labels = ["sea lion", "n02128385 leopard, Panthera pardus", "Grand piano", "grand_piano", "1.0"]
    assert match_labels(labels, ["lion", "Leopards", "grand_piano", "1"]) == (-1, 1, -1, 2, 3)


@pytest.mark.parametrize(
    ("labels", "order"), [(["other", "cat"], (1, 0)), (["other", "dog"], (0, 1))]
)
def test_one_known_label_of_two_settles_the_other(labels, order):
    assert name_outputs("m", 2, {GIVEN: labels}, ["cat", "dog"]).orders == (order,)


def test_the_users_labels_never_give_way_to_the_files_own():
    found = {GIVEN: ["a", "b", "c"], "its metadata": ["cat", "dog", "fox"]}
    with pytest.raises(ModelError, match="Fewer than two of the labels"):
        name_outputs("m", 3, found, ["cat", "dog"])
