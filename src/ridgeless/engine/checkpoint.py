"""Finished draws on disk, so that a run can be resumed or extended.

A checkpoint is `<fingerprint>-<draws>.npz`, in format 1, without pickles. The fingerprint is a hash
of the scaled data and of every setting that a draw depends on. The file holds `format_version`,
`fingerprint`, the finished `draws`, their `moments`, and the sum of their forecasts as `high` +
`low`. Two floats make that sum exact in any order of the draws.

It is saved every 1.5 seconds, or less often if that would take over 5% of the time. A damaged file
is reported, and its draws run again.
"""

import dataclasses
import hashlib
import time
import zipfile
from pathlib import Path

import numpy as np

from ridgeless.engine.arrays import to_numpy
from ridgeless.engine.problem import GivenColumns, Problem
from ridgeless.engine.tally import Tally
from ridgeless.errors import RidgelessError, warn
from ridgeless.files import atomic_path

FORMAT_VERSION = 1
_SECONDS_BETWEEN_SAVES = 1.5
# On a slow disk, saves spread out so that they take no more than this share of the time.
_SHARE_SPENT_SAVING = 0.05


def fingerprint(problem: Problem) -> str:
    """A digest of everything that a draw's result depends on."""
    model = problem.model
    # A function cannot be compared with an earlier one, but what it makes can.
    of_model = (
        [model.make(problem.inputs, 0)] if isinstance(model, GivenColumns) else _fields(model)
    )
    *fields, precision = (value for value in _fields(problem) if value is not model)
    # Float64 keeps the names that it had as the only precision.
    named = [precision] if precision == "float32" else []
    return digest_of(type(model).__name__, *of_model, *fields, *named)


def digest_of(*parts: object) -> str:
    """A digest of arrays, and of values whose `repr` says all about them."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr(part.shape).encode())
            digest.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        else:
            digest.update(f"{part!r};".encode())
    return digest.hexdigest()[:32]


def _fields(value: object) -> list[object]:
    assert dataclasses.is_dataclass(value)
    return [getattr(value, field.name) for field in dataclasses.fields(value)]


class Checkpoint:
    """One job's file in a folder that the caller holds: `<fingerprint>-<draws asked for>.npz`."""

    def __init__(self, folder: Path, fingerprint: str, draws: int) -> None:
        self._fingerprint = fingerprint
        self._draws = draws
        self._path = folder / f"{self._fingerprint}-{draws}.npz"
        self._saved = 0
        self._due = time.monotonic() + _SECONDS_BETWEEN_SAVES

    def restore(self) -> Tally:
        """The fullest saved run of this job that holds no draw beyond those asked for."""
        best = Tally()
        for path in sorted(self._path.parent.glob(f"{self._fingerprint}-*.npz")):
            try:
                best = self._better(best, path)
            except RidgelessError:
                raise
            except Exception as error:  # Damage shows as almost any kind of error.
                message = f"The checkpoint {path} is damaged ({error}); its draws will run again."
                warn("file", message)
        self._saved = len(best.moments)
        return best

    def _better(self, best: Tally, path: Path) -> Tally:
        with zipfile.ZipFile(path) as archive:
            # NumPy stops reading where an array's header says, which can be short of the checksum.
            member = archive.testzip()
            if member is not None:
                raise ValueError(f"{member} does not match its checksum")
        with path.open("rb") as file, np.load(file) as saved:
            if saved["format_version"] > FORMAT_VERSION:
                raise RidgelessError(
                    f"The checkpoint {path} is from a newer ridgeless. Upgrade, or choose "
                    "another folder."
                )
            draws = saved["draws"].tolist()
            usable = saved["fingerprint"] == self._fingerprint and max(draws) < self._draws
            if not usable or len(draws) <= len(best.moments):
                return best
            by_draw = dict(zip(draws, saved["moments"], strict=True))
            return Tally(by_draw, saved["high"], saved["low"])

    def save_if_due(self, tally: Tally) -> None:
        if time.monotonic() >= self._due:
            self.save(tally)

    def save(self, tally: Tally) -> None:
        if len(tally.moments) == self._saved or not tally.whole:
            return
        started = time.monotonic()
        with atomic_path(self._path) as scratch:
            np.savez(
                scratch,
                format_version=FORMAT_VERSION,
                fingerprint=self._fingerprint,
                draws=list(tally.moments),
                moments=np.stack(list(tally.moments.values())),
                high=to_numpy(tally.high),
                low=to_numpy(tally.low),
            )
        self._saved = len(tally.moments)
        spent = time.monotonic() - started
        self._due = started + max(_SECONDS_BETWEEN_SAVES, spent / _SHARE_SPENT_SAVING)
