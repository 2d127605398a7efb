import errno

import pytest

from bovw_studio.errors import OutputError
from bovw_studio.storage.folders import check_vacant, new_folder


def test_a_new_folder_appears_only_once_it_is_whole(tmp_path):
    folder = tmp_path / "deep" / "out"
    with new_folder(folder) as target:
        (target / "a").write_text("a")
        assert not folder.exists()
    assert list(folder.parent.rglob("*")) == [folder, folder / "a"]


def test_an_empty_folder_is_filled_and_not_replaced(tmp_path):
    identity = tmp_path.stat().st_ino
    with new_folder(tmp_path) as target:
        (target / "a").write_text("a")
    assert (tmp_path.stat().st_ino, list(tmp_path.iterdir())) == (identity, [tmp_path / "a"])


@pytest.mark.parametrize("name", ["out", "."])
def test_a_failure_leaves_nothing_behind(tmp_path, name):
    def fill():
        with new_folder(tmp_path / name) as target:
            (target / "a").write_text("a")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OutputError, match="No space left"):
        fill()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "why"), [(".", "in use"), ("a", "in use"), ("a/b", "Cannot")])
def test_a_place_that_is_taken_or_cannot_be_made_is_refused(tmp_path, name, why):
    (tmp_path / "a").write_text("a")
    with pytest.raises(OutputError, match=why):
        check_vacant(tmp_path / name)


def test_what_a_killed_process_left_does_not_block_the_next(tmp_path):
    (tmp_path / ".0123456789abcdef.partial").mkdir()
    with new_folder(tmp_path) as target:
        (target / "a").write_text("a")
    assert (tmp_path / "a").is_file()
