"""Columns that describe each target without forecasting it, such as its cost or traded value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ridgeless.data.columns import Column, find
from ridgeless.data.per_asset import PLACEHOLDER
from ridgeless.data.sampling import sample
from ridgeless.data.target import Target
from ridgeless.tables.headings import key


@dataclass(frozen=True, eq=False)
class AssetColumns:
    """The columns that were read, and the targets under the names that their returns have."""

    columns: Sequence[Column]
    targets: Mapping[str, Column]
    target: Target

    def table(self, name: str) -> pd.DataFrame:
        """By period and target, the last value known.

        `name` is a column of a long table, a template such as ``cost_{}``, or one column for all.
        """
        own = {c.asset: c for c in self.columns if c.asset and key(c.field) == key(name)}
        values = {}
        for label, target in self.targets.items():
            asset = target.asset or target.heading
            column = own.get(asset) or find(self.columns, name.replace(PLACEHOLDER, asset))
            known = column.values()
            calendar = self.target.calendar_of(target.name)
            if len(known) > 1:
                values[label] = sample(known, calendar, fill=True).values
            else:
                values[label] = known.reindex(calendar.closes, method="ffill").set_axis(
                    calendar.periods
                )
        return pd.DataFrame(values)
