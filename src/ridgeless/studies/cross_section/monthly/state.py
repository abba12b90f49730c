"""What a fit leaves for the next period's, and how much of that later data still bear out.

It is `state/fit.npz` in the output folder, in format 1, without pickles. The file holds
`format_version`, the `scores`, the fit's `records`, and as JSON in `about` a digest of the model
and checksums of each period's data. A state that is missing, damaged or from another release only
causes a refit. Fourier features, ready-made factors, a pooled fit with several ridge values and a
user's model are always refitted in full.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ridgeless import __version__
from ridgeless.data.checks.headings import says_lead
from ridgeless.data.stocks.panel import ExtraColumn, StockPanel
from ridgeless.engine.checkpoint import digest_of
from ridgeless.engine.cross_section.run import record
from ridgeless.errors import warn
from ridgeless.files import atomic_path
from ridgeless.studies.cross_section.scores import FittedModel
from ridgeless.studies.cross_section.settings import CrossSectionSettings

# It has a folder to itself, since a damaged one is replaced, unlike an output that was edited.
STATE_FILE = Path("state", "fit.npz")
FORMAT_VERSION = 1
# What a later fit takes from a draw's record.
_KEPT = ("chosen", "exposure", "factors", "coefficients", "slopes", "forms", "pair_moments")
_STOCKS, _RETURNS = "stocks", "returns"
_UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Checksums:
    """A checksum of each part of a panel in each period."""

    periods: list[str]
    columns: list[str]  # The characteristics.
    parts: dict[str, list[int]]  # The returns' is `_UNKNOWN` until they are earned.

    @classmethod
    def of(cls, panel: StockPanel) -> "Checksums":
        """The checksums, which stay the same as later periods and stocks are added."""
        names = pd.util.hash_array(panel.stock_names)
        columns = {f"column {name}": _comparable(each) for name, each in panel.extras.items()}
        if panel.market_values is not None:
            columns["market values"] = _comparable(panel.market_values)
        if panel.scores is not None:
            columns["scores"] = _comparable(panel.scores)
        parts: dict[str, list[int]] = {name: [] for name in (_STOCKS, _RETURNS, "halts", *columns)}
        late = panel.late
        for period in range(len(panel.periods)):
            rows, due = panel.rows(period), late.periods == period
            returns = _checksum(
                panel.next_returns[rows], late.returns[due], names[panel.stocks[late.rows[due]]]
            )
            parts[_STOCKS].append(_checksum(names[panel.stocks[rows]], panel.characteristics[rows]))
            parts[_RETURNS].append(returns if period < panel.realised else _UNKNOWN)
            parts["halts"].append(_checksum(names[panel.halted_in(period)]))
            for name, column in columns.items():
                parts[name].append(_checksum(column[rows]))
        return cls(list(map(str, panel.periods)), list(panel.characteristic_names), parts)

    def unchanged(self, later: "Checksums") -> tuple[int, int]:
        """How many of the first periods have the same rows, and how many the same returns too."""
        rows = complete = 0
        for place, (old, new) in enumerate(zip(self.periods, later.periods, strict=False)):
            if old != new or self.parts[_STOCKS][place] != later.parts[_STOCKS][place]:
                break
            rows += 1
            returns = self.parts[_RETURNS][place]
            if returns == _UNKNOWN or returns != later.parts[_RETURNS][place]:
                break
            complete += 1
        return rows, complete

    def revised(self, later: "Checksums", panel: StockPanel) -> list[str]:
        """The table's dates whose rows differ in `later`, the checksums of `panel`."""
        options = panel.origin.options
        is_lead = says_lead(options.target or "") if options.lead is None else options.lead
        earned = list(map(str, panel.periods if is_lead else panel.return_periods))
        last = min(self.periods[-1], later.periods[-1])
        dates = {date for date in set(self.periods) ^ set(later.periods) if date <= last}
        for old, new in self._common(later):
            changed = {
                name
                for name in self.parts.keys() & later.parts.keys()
                if self.parts[name][old] != later.parts[name][new]
                and _UNKNOWN not in (self.parts[name][old], later.parts[name][new])
            }
            if changed - {_RETURNS}:
                dates.add(later.periods[new])
            # A row that comes or goes takes its next return with it.
            if _RETURNS in changed and _STOCKS not in changed:
                dates.add(earned[new])
        return sorted(dates)

    def _common(self, later: "Checksums") -> Iterator[tuple[int, int]]:
        places = {date: place for place, date in enumerate(later.periods)}
        return ((old, places[date]) for old, date in enumerate(self.periods) if date in places)


@dataclass(frozen=True, eq=False)
class State:
    """A model's scores and latest fit, with what they were made from."""

    model: str  # From `model_key`.
    checksums: Checksums
    scores: np.ndarray
    records: np.ndarray

    @classmethod
    def of(
        cls, learnt: FittedModel, settings: CrossSectionSettings, checksums: Checksums
    ) -> "State":
        """The state of a model, on the panel that it learnt from."""
        names = [name for name in learnt.records.dtype.names or () if name in _KEPT]
        records = [record(**{name: own[name] for name in names}) for own in learnt.records]
        return cls(model_key(settings), checksums, learnt.scores, np.stack(records))

    @classmethod
    def without_fit(cls, checksums: Checksums) -> "State":
        """The state of scores from elsewhere, which serves only to notice revisions."""
        return cls("", checksums, np.empty(0), np.empty(0))

    def write(self, folder: Path) -> None:
        """Write it in an output folder."""
        about = {"model": self.model, **vars(self.checksums)}
        with atomic_path(folder / STATE_FILE) as scratch:
            np.savez(
                scratch,
                format_version=FORMAT_VERSION,
                about=np.frombuffer(json.dumps(about).encode(), np.uint8),
                scores=self.scores,
                records=self.records,
            )


def model_key(settings: CrossSectionSettings) -> str:
    """A digest of all that shapes the scores, other than the data."""
    return digest_of(__version__, settings.essentials(), settings.draws)


def read_state(folder: Path) -> State | None:
    """The state in an output folder, unless it is missing, damaged or of another format."""
    path = folder / STATE_FILE
    if not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            if member := archive.testzip():
                raise ValueError(f"{member} does not match its checksum")
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            if saved["format_version"] != FORMAT_VERSION:
                return None
            about = json.loads(saved["about"].tobytes())
            checksums = Checksums(about["periods"], about["columns"], about["parts"])
            return State(about["model"], checksums, saved["scores"], saved["records"])
    except Exception as error:  # Damage shows as almost any kind of error.
        warn("file", f"{path} is damaged ({error}), and is not used.")
        return None


def _comparable(column: ExtraColumn) -> np.ndarray:
    """Values that depend neither on the column's other labels nor on the kind of a NaN."""
    if isinstance(column, pd.Categorical):
        return pd.util.hash_array(column)
    return np.where(np.isnan(column), np.inf, column)


def _checksum(*arrays: np.ndarray) -> int:
    checksum = 0
    for array in arrays:
        checksum = zlib.crc32(array.tobytes(), checksum)
    return checksum
