"""How kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

_HERE = Path(__file__).parent
_KERNEL_FILES = [*_HERE.glob("*.py"), _HERE.parent / "arrays.py", _HERE.parent / "windows.py"]
# Numba notices a change only in the file that defines a cached function. Each cached kernel
# therefore closes over this digest, which joins its cache key and covers the helpers as well.
SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(_KERNEL_FILES)))

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

# A helper is called only from other kernels and never allocates.
_HELPER_OPTIONS: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
helper: Callable[[Any], Any] = njit(**_HELPER_OPTIONS)
inlined: Callable[[Any], Any] = njit(forceinline=True, **_HELPER_OPTIONS)


def named_for(variant: object, function: Any) -> Any:
    """Give one of several closures of the same function a name of its own.

    Numba names machine code after its function and a count that each process keeps. Kernels that
    different processes cached could otherwise call each other's variants, with wrong results.
    """
    function.__qualname__ += f"_{zlib.crc32(repr(variant).encode()):08x}"
    return function


def kernel(function: Any) -> Any:
    """Compile a serial kernel that releases the GIL: safe under threads and after a fork."""
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable, so compile once per process.
        compiled._cache = _QuickCache(function)  # type: ignore[no-untyped-call]
    return compiled


class _QuickCache(FunctionCache):
    """Numba's cache, which here loads machine code without first importing the whole compiler."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        return None
