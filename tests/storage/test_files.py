import errno

import pytest

from bovw_studio.errors import OutputError
from bovw_studio.storage.destinations import check_outside, check_writable
from bovw_studio.storage.files import replacing


def write_half(path, failure):
    with replacing(path) as file:
        file.write(b"half")
        raise failure


def test_a_file_is_replaced_only_once_it_is_whole(tmp_path):
    path = tmp_path / "project"
    path.write_bytes(b"old")
    with replacing(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert path.read_bytes() == b"new"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), OutputError), (KeyboardInterrupt, KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    path = tmp_path / "project"
    path.write_bytes(b"old")
    with pytest.raises(raised):
        write_half(path, failure)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_unwritable_path_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match=r"Cannot write .*out\.bovw"):
        check_writable(tmp_path / "file" / "out.bovw")
    with pytest.raises(OutputError, match="is a folder"):
        check_writable(tmp_path)


def test_a_link_into_the_dataset_counts_as_inside_it(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "data")
    check_outside(tmp_path / "data.bovw", tmp_path / "data")
    with pytest.raises(OutputError, match="inside the dataset"):
        check_outside(tmp_path / "link" / "out.bovw", tmp_path / "data")
