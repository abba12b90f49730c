"""Reads a netCDF file's structure in another process, before this one trusts HDF5 with it.

On some damaged files HDF5 loops for ever, deaf to Ctrl-C, or crashes. Only a process can be stopped
then. This module imports little, since that process runs it.
"""

import faulthandler
import os
import subprocess
import sys
from pathlib import Path

_SECONDS_PER_STEP = 3
_STARTED = "started"
_FINISHED = "finished"


def is_safe_to_read(path: Path) -> bool:
    """False if HDF5 hung, crashed or failed on the structure of a file that ridgeless wrote."""
    search_path = os.pathsep.join(os.fspath(entry) for entry in sys.path)
    trial = subprocess.run(
        [sys.executable, "-P", __file__, path],
        env=os.environ | {"PYTHONPATH": search_path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    # A trial that could not start says nothing about the file.
    return _STARTED not in trial.stdout or _FINISHED in trial.stdout


def _read_structure(path: Path) -> None:
    import h5netcdf

    with path.open("rb") as stream:
        print(_STARTED, flush=True)
        _restart_watchdog()
        with h5netcdf.File(stream, "r", decode_vlen_strings=True) as file:
            if str(file.attrs.get("format")).startswith("ridgeless"):
                dict(file.attrs)
                for group in file.groups.values():
                    dict(group.attrs)
                    for variable in group.variables.values():
                        _restart_watchdog()
                        _ = variable.dimensions, variable.shape, dict(variable.attrs)
    print(_FINISHED, flush=True)


def _restart_watchdog() -> None:
    faulthandler.dump_traceback_later(_SECONDS_PER_STEP, exit=True)


if __name__ == "__main__":
    _read_structure(Path(sys.argv[1]))
