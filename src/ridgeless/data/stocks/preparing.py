"""Preparing a long table's columns: publication lags, extra columns and neutralising."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.stocks.compounding import Compounded
from ridgeless.data.stocks.grid import Grid
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.panel import ExtraColumn
from ridgeless.errors import OptionError
from ridgeless.tables.headings import key
from ridgeless.tables.records import Records
from ridgeless.words import listing, option

_SECTOR_HEADINGS = ("sector", "industry")


@dataclass(frozen=True, eq=False)
class Preparation:
    """The columns that the options name, as the table spells them."""

    records: Records
    grid: Grid  # Before any compounding, since a lag counts the table's own periods.
    lags: Mapping[str, int]
    groups: str | None
    neutralise: tuple[str, ...]
    extras: tuple[str, ...]  # The two above, and any others to carry.

    @classmethod
    def of(
        cls, records: Records, grid: Grid, options: PanelOptions, carry: Sequence[str] = ()
    ) -> "Preparation":
        """Find the columns that `options` and `carry` name."""
        names = records.names
        lags = {
            name: lag
            for pattern, lag in options.lags.items()
            for name in headings.matching(names, [pattern])
        }
        if options.groups:
            groups: str | None = records.find(options.groups)
        else:
            sectors = (name for name in names if key(name) in _SECTOR_HEADINGS)
            groups = next(filter(records.is_text, sectors), None)
        neutralise = tuple(headings.matching(names, options.neutralise))
        extras = [*filter(None, [groups]), *neutralise, *map(records.find, carry)]
        return cls(records, grid, lags, groups, neutralise, tuple(dict.fromkeys(extras)))

    def lagged(self, name: str, values: np.ndarray) -> np.ndarray:
        """A column in the file's order, each value moved to the row on which it was public."""
        lag = self.lags.get(name)
        if not lag:
            return values
        grid = self.grid
        keys = grid.steps * len(grid.names) + grid.stocks
        wanted = keys - lag * len(grid.names)
        found = keys.searchsorted(wanted)
        moved = np.full(len(values), np.nan)
        moved[grid.origins] = np.where(keys[found] == wanted, values[grid.origins[found]], np.nan)
        return moved

    def extra_columns(self, compounded: Compounded | None) -> dict[str, ExtraColumn]:
        """The extra columns, with a value for each row of the grid after any compounding."""

        def on_grid(name: str, values: np.ndarray) -> np.ndarray:
            values = self.lagged(name, values)
            if compounded is None:
                return values[self.grid.origins]
            return compounded.last_known(values[compounded.origins])

        return {name: self._extra_column(name, on_grid) for name in self.extras}

    def check_lags(self, used: Sequence[str | None]) -> None:
        """Refuse a lag that would do nothing."""
        unused = [name for name in self.lags if name not in used and name not in self.extras]
        if unused:
            raise OptionError(
                f"{option('lags')} names {unused[0]!r}, which is not a characteristic. Leave it "
                f"out, or name it in {option('characteristics')}."
            )

    def notes(self) -> list[str]:
        """Sentences on what was done."""
        notes = []
        if self.lags:
            lags = listing(f"{name} by {lag}" for name, lag in self.lags.items())
            notes.append(
                f"Lagged for publication, in {self.grid.calendar.frequency.unit}s: {lags}."
            )
        if self.neutralise:
            notes.append(f"Characteristics are neutralised by {listing(self.neutralise)}.")
        return notes

    def _extra_column(
        self, name: str, on_grid: Callable[[str, np.ndarray], np.ndarray]
    ) -> ExtraColumn:
        is_code = name == self.groups or key(name) in _SECTOR_HEADINGS or headings.is_label(name)
        if not is_code and not self.records.is_text(name):
            return on_grid(name, self.records.numbers(name))
        codes, labels = self.records.labels(name)
        codes = on_grid(name, np.where(codes < 0, np.nan, codes))
        return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), pd.Index(labels))
