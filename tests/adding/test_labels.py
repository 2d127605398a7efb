import pytest

from bovw_studio.adding.labels import match_labels, parse_labels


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
