"""How much more memory this process may use, which a container or a job may hold far down."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from ridgeless.errors import LimitError

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# The files of the limit and the usage, and the prefix of the statistics, in each version.
_VERSION_1 = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
_VERSION_2 = ("memory.max", "memory.current", "")


def available_memory() -> int:
    """Bytes free under the tightest of the machine's, cgroups', SLURM's and `ulimit`'s limits."""
    rooms = [psutil.virtual_memory().available, *_cgroup_rooms(), *_slurm_rooms(), *_ulimit_rooms()]
    return max(min(rooms), 0)


def require_memory(needed: int, advice: str) -> None:
    """Refuse a job that needs more bytes than are free."""
    available = available_memory()
    if needed > available:
        raise LimitError(
            f"This job needs about {needed / 2**30:,.1f} GiB of memory and "
            f"{available / 2**30:,.1f} GiB is free. {advice}"
        )


def _cgroup_rooms() -> Iterator[int]:
    """The room in this process's group and in each group above it."""
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root, files = _CGROUPS, _VERSION_2
        elif "memory" in controllers.split(","):
            root, files = _CGROUPS / "memory", _VERSION_1
        else:
            continue
        # A container sees its own group at the root, whatever the path says.
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):
            yield from _group_room(root / level, *files)


def _group_room(group: Path, limit_file: str, usage_file: str, prefix: str) -> Iterator[int]:
    limit = _read(group / limit_file)
    if not limit.isdecimal():
        return
    statistics = dict(line.split() for line in _read(group / "memory.stat").splitlines())
    # The usage counts cached files, which the system drops when memory is wanted.
    cached = sum(int(statistics.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
    yield int(limit) - int(_read(group / usage_file) or 0) + cached


def _slurm_rooms() -> Iterator[int]:
    """Some clusters enforce a job's memory by watching it, with no cgroup. Zero means all of it."""
    mebibytes = _variable("SLURM_MEM_PER_NODE")
    if not mebibytes:
        mebibytes = _variable("SLURM_MEM_PER_CPU") * (_variable("SLURM_CPUS_ON_NODE") or 1)
    if mebibytes:
        yield mebibytes * 2**20 - psutil.Process().memory_info().rss


def _ulimit_rooms() -> Iterator[int]:
    if sys.platform != "linux":  # No other system enforces these.
        return
    import resource

    used = psutil.Process().memory_info()
    for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            yield limit - taken


def _variable(name: str) -> int:
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else 0


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
