"""The one way in which this package compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile to serial, GIL-free machine code, cached on disk. Threads supply the parallelism.

    Division follows NumPy and not Python, since a test for zero would stop loops vectorising.
    """
    return numba.njit(nogil=True, cache=True, error_model="numpy")(function)


def fast_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, which lets them vectorise."""
    return numba.njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc"})(function)
