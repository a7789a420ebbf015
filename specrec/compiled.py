"""The one way to compile a function with numba.

Give each kernel one set of argument types: every further set is compiled and cached anew.
"""

import hashlib
import json
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.runtime import rtsys
from numba.extending import is_jitted

_FLAGS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Reordering lets sums vectorise. NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    # Unless it is inlined, a callee rounds otherwise when just compiled than when read from disk.
    "forceinline": True,
}
_CPU_NAME = os.environ.get("NUMBA_CPU_NAME") or get_host_cpu_name()
_CPU = hashlib.sha256(f"{_CPU_NAME} {get_host_cpu_features()}".encode()).hexdigest()[:8]


class _FilesOfThisCpu(CompileResultCacheImpl):
    """numba's index has no lock, so two kinds of CPU that shared one could swap their code."""

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"{super().get_filename_base(fullname, abiflags)}.{_CPU}"


@cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).warning(
        "note: compiling code for this machine. That is done once, and may take a minute."
    )


class _Cache(FunctionCache):
    _impl_class = _FilesOfThisCpu

    def _index_key(self, sig: Any, codegen: Any) -> tuple:
        """numba sees edits only in a kernel's own file: not in its callees', nor in the flags."""
        kernels = (each for each in self._py_func.__globals__.values() if is_jitted(each))
        files = sorted({each.py_func.__code__.co_filename for each in kernels})
        sources = b"".join(Path(each).read_bytes() for each in files)
        flags = json.dumps(_FLAGS, default=sorted).encode()  # a set's order differs by process
        return *super()._index_key(sig, codegen), hashlib.sha256(sources + flags).hexdigest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first import all that compiling needs, which costs each job 0.3 s."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if (loaded := self._load_overload(sig, target_context)) is not None:
                return loaded
        _announce_compiling()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full quota costs only the next process's time
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call and cache on disk. Division by zero gives infinity, as in NumPy."""
    jit: Any = numba.njit(**_FLAGS)
    compiled = jit(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        compiled._cache = _Cache(function)
    return compiled
