"""The record of the device, the inputs and the libraries that gave a result."""

import hashlib
import platform
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import pandas as pd

from ridgeless import __version__


@dataclass(frozen=True)
class Provenance:
    """Where a result came from: the device, SHA-256 of each input, and library versions."""

    device: str
    input_hashes: dict[str, str]
    versions: dict[str, str]


def table_digest(table: pd.DataFrame) -> str:
    """The SHA-256 of a table's periods and values."""
    return hashlib.sha256(table.index.asi8.tobytes() + table.to_numpy().tobytes()).hexdigest()


@cache
def library_versions() -> dict[str, str]:
    """The versions of ridgeless, Python and the numerical libraries."""
    libraries = {name: version(name) for name in ("numba", "numpy", "pandas", "scipy", "xarray")}
    return {"ridgeless": __version__, "python": platform.python_version(), **libraries}
