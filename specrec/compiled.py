"""The one way to compile a function with numba.

numba notices edits only in a kernel's own file, so a kernel calls no kernel from another file.
Give each kernel one set of argument types: every further set is compiled and cached anew.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

# Reordering lets sums vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call and cache on disk. Division by zero gives infinity, as in NumPy."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=_FAST_MATH)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        compiled.enable_caching()
    return compiled
