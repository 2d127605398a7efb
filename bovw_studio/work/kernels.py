"""The one way in which this package compiles a function."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing calls a kernel from C, and that wrapper takes time to compile.
_njit = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def kernel(function: Function) -> Function:
    """Compile to serial, GIL-free machine code, cached on disk. Threads supply the parallelism.

    Division follows NumPy and not Python, since a test for zero would stop loops vectorising.
    """
    return _compile(function)


def fast_kernel(function: Function) -> Function:
    """Compile a kernel whose sums may be taken in any order, which lets them vectorise."""
    return _compile(function, fastmath={"reassoc"})


def _compile(function: Function, **options: Any) -> Function:
    try:
        return _njit(cache=True, **options)(function)
    except RuntimeError:  # No folder may be written, so each process compiles for itself.
        return _njit(**options)(function)
