import ast
import gc
import inspect
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bovw_studio.arrays import Ints
from bovw_studio.storage.cache import Cache

VALUE = np.arange(5_000)

WRITER = """
import sys, pathlib, numpy
from bovw_studio.arrays import Ints
from bovw_studio.storage.cache import Cache
cache = Cache(pathlib.Path(sys.argv[1]))
for _ in range(300):
    cache.put("key", Ints, numpy.arange(5_000))
    cache.trim()
"""


def entries(cache):
    return sorted(cache.folder.rglob("*.stage"))


def test_an_entry_is_computed_once(tmp_path):
    Cache(tmp_path).fetch("key", Ints, lambda: VALUE)
    np.testing.assert_array_equal(Cache(tmp_path).fetch("key", Ints, pytest.fail), VALUE)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-500], lambda data: data[:999] + b"!" + data[1000:]],
    ids=["emptied", "cut short", "one byte changed"],
)
def test_a_damaged_entry_is_rebuilt(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.put("key", Ints, VALUE)
    (path,) = entries(cache)
    path.write_bytes(damage(path.read_bytes()))
    assert cache.get("key", Ints) is None
    cache.fetch("key", Ints, lambda: VALUE)
    np.testing.assert_array_equal(cache.get("key", Ints), VALUE)


def test_an_entry_under_the_name_of_another_is_not_trusted(tmp_path):
    cache = Cache(tmp_path)
    cache.put("key", Ints, VALUE)
    (path,) = entries(cache)
    path.rename(path.with_stem("other"))
    assert cache.get("other", Ints) is None


def test_a_cache_that_cannot_be_written_does_not_stop_the_work(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file")
    assert cache.fetch("key", Ints, lambda: VALUE) is VALUE
    cache.trim()


def test_trimming_drops_the_entries_used_longest_ago(tmp_path):
    cache = Cache(tmp_path, max_bytes=int(2.5 * VALUE.nbytes))
    for key in "abcd":
        cache.put(key, Ints, VALUE)
    for age, path in enumerate(entries(cache)):
        os.utime(path, (age, age))
    cache.get("a", Ints)
    cache.trim()
    assert [path.stem for path in entries(cache)] == ["a", "d"]


def test_threads_and_processes_sharing_an_entry_always_see_it_whole(tmp_path):
    cache = Cache(tmp_path)
    cache.put("key", Ints, VALUE)

    def read_and_write(other):
        whole = []
        while other.poll() is None or not whole:
            whole.append(np.array_equal(cache.get("key", Ints), VALUE))
            cache.put("key", Ints, VALUE)
        return all(whole)

    command = [sys.executable, "-c", WRITER, tmp_path]
    with subprocess.Popen(command) as other, ThreadPoolExecutor(2) as threads:
        assert all(threads.map(read_and_write, [other] * 2))
    assert other.returncode == 0
    assert list((tmp_path / "stages").iterdir()) == entries(cache)


def test_two_threads_that_read_at_once_both_find_the_entry(tmp_path):
    """Python 3.11's parser fails if a collection within it lets another thread parse too."""
    cache = Cache(tmp_path)
    cache.put("key", Ints, VALUE)

    def give_way(*_):
        caller = inspect.currentframe().f_back
        if caller and caller.f_code is ast.parse.__code__:
            time.sleep(0.003)

    def read(_):
        return [cache.get("key", Ints) is not None for _ in range(120)]

    usual = gc.get_threshold()
    gc.callbacks.append(give_way)
    gc.set_threshold(7)
    try:
        with ThreadPoolExecutor(2) as threads:
            found = list(threads.map(read, range(2)))
    finally:
        gc.set_threshold(*usual)
        gc.callbacks.remove(give_way)
    assert np.all(found)
