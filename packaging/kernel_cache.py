"""Where the frozen app keeps its compiled kernels."""

from hashlib import sha256
from pathlib import Path

from numba.core.caching import UserWideCacheLocator

from bovw_studio.version import __version__


class BySource(UserWideCacheLocator):
    """numba stamps a frozen app's kernels with its executable, and this app has two."""

    def get_source_stamp(self) -> tuple[str, str]:
        return __version__, sha256(Path(self._py_file).read_bytes()).hexdigest()
