"""The record of the device, the inputs and the libraries that gave a result."""

import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from ridgeless import __version__


@dataclass(frozen=True)
class Provenance:
    """Where a result came from: the device, SHA-256 of each input, and library versions."""

    device: str
    input_hashes: dict[str, str]
    versions: dict[str, str]


@cache
def library_versions() -> dict[str, str]:
    """The versions of ridgeless, Python and the numerical libraries."""
    libraries = {name: version(name) for name in ("numba", "numpy", "pandas", "scipy", "xarray")}
    return {"ridgeless": __version__, "python": platform.python_version(), **libraries}
