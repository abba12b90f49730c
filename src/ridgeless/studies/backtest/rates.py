"""Finds each asset's cost, fee and traded value, in whatever form a user gave them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ridgeless.data.frames import numeric_table
from ridgeless.data.reading import Reading
from ridgeless.errors import FileError, InputError, OptionError
from ridgeless.options import declared
from ridgeless.options.by_asset import AssetValues, NumberByAsset
from ridgeless.stats.market import stamps
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.tables.headings import key
from ridgeless.tables.records import read_records
from ridgeless.words import listing, option

_Rule = TypeVar("_Rule", bound=TradingRule)
_BEFORE_ALL = pd.DatetimeIndex(np.array(["0001-01-01"], "datetime64[us]"))


def with_rates(rule: _Rule, returns: pd.Series | pd.DataFrame, data: object = None) -> _Rule:
    """The rule with each file, column and mapping as a table for the assets of these returns.

    `data` may be the `Reading` that holds the columns.
    """
    found: dict[str, Any] = {}
    for name, declaration in declared(TradingRule).items():
        kind = declaration.kind
        given = getattr(rule, name)
        if not isinstance(kind, NumberByAsset) or given is None:
            continue
        if isinstance(given, float) and name != "traded_value":
            continue
        table = numeric_table(returns, "returns")
        assets = [str(asset) for asset in table.columns]
        if isinstance(given, float):
            values = pd.DataFrame(given, _BEFORE_ALL, assets)
        elif isinstance(given, Mapping) or kind.names_path(given):
            by_asset = given if isinstance(given, Mapping) else _read_file(given, name)
            values = _of_assets(pd.DataFrame(by_asset, _BEFORE_ALL), assets, name)
        else:
            dated = numeric_table(_dated_values(given, name, data), name).rename(columns=str)
            if name == "traded_value":
                dated = dated.where(dated != 0)  # A day without trades says nothing of the next.
            is_for_all = isinstance(given, AssetValues) and isinstance(given.table, pd.Series)
            values = _on_calendar(dated if is_for_all else _of_assets(dated, assets, name), table)
        _check_range(values, name, kind)
        so_far = _on_calendar(table.notna().cummax().sum(axis=1).to_frame(), table)
        found[name] = AssetValues(None if isinstance(given, AssetValues) else given, values, so_far)
    if not found:
        return rule
    matched = replace(rule, **found)
    object.__setattr__(matched, "passed", rule.passed)
    return matched


def _read_file(path: str, name: str) -> dict[str, float]:
    """A table of assets, with the numbers under the option's name or in its only such column."""
    records = read_records(path)
    numeric = [heading for heading in records.names[1:] if not records.is_text(heading)]
    named = [heading for heading in records.names[1:] if key(heading) == key(name)] or numeric
    if len(named) != 1:
        raise FileError(
            f"{path} has the columns {listing(records.names)}. Put the assets in the first, and "
            f"their numbers in one named {name!r}."
        )
    codes, labels = records.labels(records.names[0])
    values = pd.Series(records.numbers(named[0]), labels[codes])[codes >= 0].dropna()
    if records.has_percent_signs(named[0]):
        values /= 100
    if values.index.has_duplicates:
        twice = values.index[values.index.duplicated()][0]
        raise FileError(f"{path} lists {twice!r} twice. Give each asset one row.")
    return {str(asset): float(value) for asset, value in values.items()}


def _dated_values(given: AssetValues | str, name: str, data: object) -> object:
    if isinstance(given, AssetValues):
        return given.table
    if not isinstance(data, Reading) or data.asset_columns is None:
        raise OptionError(
            f"{option(name)} is {given!r}, which would be a column of what ridgeless.read gives. "
            "With tables in memory, pass a number, or a dict, Series or DataFrame by asset."
        )
    return data.asset_columns.table(given)


def _of_assets(table: pd.DataFrame, assets: list[str], name: str) -> pd.DataFrame:
    if assets == ["returns"] and table.shape[1] == 1:  # A Series of returns need have no name.
        return table
    absent = [repr(asset) for asset in assets if asset not in table]
    if absent:
        raise InputError(
            f"{option(name)} has no value for {listing(absent)}. Give every asset one. It has: "
            f"{listing(table.columns)}."
        )
    return table[assets]


def _on_calendar(values: pd.DataFrame, returns: pd.DataFrame) -> pd.DataFrame:
    """The last value known at each return's date, after any earlier values and a blank row."""
    known = values.set_axis(stamps(values.index)).ffill()
    dates = stamps(returns.index)
    calendar = _BEFORE_ALL.append(known.index[known.index < dates[0]]).append(dates)
    return known.reindex(calendar, method="ffill")


def _check_range(values: pd.DataFrame, name: str, kind: NumberByAsset) -> None:
    for extremes in (values.min(), values.max()):
        for asset, value in extremes.dropna().items():
            kind.number.check(f"{name} of {asset!r}", value)
