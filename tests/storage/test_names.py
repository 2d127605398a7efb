import os

import pytest

from bovw_studio.storage.names import FileNames, safe_name
from tests.small_projects import AWKWARD_NAMES


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("<b>x", "_b_x"),
        ("../up", "_._up"),
        ("end. ", "end"),
        ("NUL", "NUL_"),
        ("com1.png", "com1_.png"),
        ("", "_"),
        ("caf\udce9", "caf_"),
        ("猫" * 100, "猫" * 50),
        *((text, text) for text in AWKWARD_NAMES[1:]),
    ],
    ids=ascii,
)
def test_a_portable_name_changes_only_what_some_system_forbids(text, name):
    assert safe_name(text) == name


@pytest.mark.skipif(os.name == "nt", reason="Windows allows only portable names")
def test_a_local_name_changes_only_what_would_move_or_hide_the_file():
    texts = ["<b>x", "why?", "aux", "a/b", ".."]
    assert [safe_name(t, portable=False) for t in texts] == ["<b>x", "why?", "aux", "a_b", "_."]


def test_names_never_collide_even_where_case_is_ignored():
    names = FileNames()
    given = [names.give(text, ".png") for text in ("a?", "a*", "A_", "a_-2")]
    assert given == ["a_.png", "a_-2.png", "A_-3.png", "a_-2-2.png"]
