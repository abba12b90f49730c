"""The statistics of track records that are on the same periods. Rows follow the records' order."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ridgeless.stats.comparing import (
    Reference,
    confidence_set,
    difference,
    mean_t,
    sharpe_terms,
    spanning,
    standard_error,
)
from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.stats.trading import drawdown
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.compare.record import TrackRecord

Columns = dict[str, np.ndarray]
# With fewer periods for each slope, a regression on all the others finds alphas that are not there.
_PERIODS_PER_SLOPE = 10
# Fewer outcomes that do not overlap are too few for any test of forecasts.
_FEWEST_HORIZONS = 8


def series(records: Sequence[TrackRecord], name: str) -> np.ndarray:
    """One column of each record's trades, (records, time). NaN where a record lacks it."""
    unknown = np.full(len(records[0].trades), np.nan)
    return np.array([np.asarray(each.trades.get(name, unknown)) for each in records])


def performance(records: Sequence[TrackRecord], per_year: float) -> Columns:
    """Each record's own statistics, after costs unless named `gross_`."""
    net = series(records, "net")
    reference = Reference(net.shape[1])
    sharpe = sharpe_ratio(net, per_year)
    margin = reference.critical * standard_error(sharpe_terms(net), reference) * np.sqrt(per_year)
    return {
        "sharpe": sharpe,
        "sharpe_low": sharpe - margin,
        "sharpe_high": sharpe + margin,
        "gross_sharpe": sharpe_ratio(series(records, "gross"), per_year),
        "expected_return": net.mean(1) * per_year,
        "volatility": net.std(1, ddof=1) * np.sqrt(per_year),
        "max_drawdown": drawdown(pd.DataFrame(net.T)).min().to_numpy(),
        "turnover": series(records, "traded").mean(1) * per_year,
    }


def mean_gap(name: str, gaps: np.ndarray, scale: float = 1.0) -> Columns:
    """The mean of gaps (..., time), its 95% interval and its two-sided p-value."""
    reference = Reference(gaps.shape[-1])
    mean = gaps.mean(-1) * scale
    margin = reference.critical * standard_error(gaps, reference) * scale
    return {
        name: mean,
        f"{name}_low": mean - margin,
        f"{name}_high": mean + margin,
        f"{name}_p": reference.p_either(mean_t(gaps, reference)),
    }


def against(net: np.ndarray, ic: np.ndarray | None, second: int, per_year: float) -> Columns:
    """Every row's paired tests of returns and of any rank ICs against one of them."""
    terms = sharpe_terms(net)
    columns = mean_gap("sharpe_difference", difference(terms, terms[second]), np.sqrt(per_year))
    alpha, t, p = spanning(net, _varying(net[[second]]), Reference(net.shape[1]))
    columns |= {"alpha": alpha * per_year, "alpha_t": t, "alpha_p": p}
    if ic is not None:
        columns |= mean_gap("ic_difference", difference(ic, ic[second]))
    return columns


def rank_ics(records: Sequence[TrackRecord]) -> np.ndarray | None:
    """Each record's rank IC, in the periods in which all that have any have one."""
    ic = series(records, "ic")
    has_any = ~np.isnan(ic).all(1)
    is_known = ~np.isnan(ic[has_any]).any(0)
    return ic[:, is_known] if has_any.any() and is_known.sum() >= FEWEST_FORECASTS else None


def over_all_others(net: np.ndarray, firsts: np.ndarray, is_rival: np.ndarray) -> Columns:
    """Each row's alpha over all rivals at once, other than itself and its copies."""
    reference = Reference(net.shape[1])
    found = np.full((2, len(net)), np.nan)
    for row in range(len(net)):
        others = net[np.unique(firsts[is_rival & (firsts != firsts[row])])]
        if 0 < len(others) <= reference.periods / _PERIODS_PER_SLOPE:
            found[:, row] = spanning(net[row], others, reference)[1:]
    return {"alpha_t": found[0], "alpha_p": found[1]}


def _varying(returns: np.ndarray) -> np.ndarray:
    return returns[np.ptp(returns, axis=1) > 0]


class ForecastErrors:
    """The errors of forecasts of one horizon, wherever all have a forecast and an outcome.

    Each period counts once. Among many assets, each is measured in its own standard deviations.
    """

    def __init__(self, records: Sequence[TrackRecord]) -> None:
        errors = np.array([_values(each.outcomes) - _values(each.forecasts) for each in records])
        is_known = ~np.isnan(errors).any(0)
        outcomes = np.where(is_known, _values(records[0].outcomes), np.nan)
        sizes = np.sqrt(pd.DataFrame(outcomes**2).mean().to_numpy())
        is_known &= sizes > 0
        rows = is_known.any(1)
        units = sizes * np.sqrt(is_known.sum(1, keepdims=True).clip(min=1))
        units = np.where(is_known, units, np.nan)
        self.errors = np.nan_to_num(errors / units)[:, rows]
        self.losses = np.vecdot(self.errors, self.errors)
        self.zero_losses = np.nansum((outcomes / units) ** 2, axis=1)[rows]
        self.reference = Reference(int(rows.sum()), records[0].horizon)

    @property
    def is_testable(self) -> bool:
        """Whether there are enough outcomes."""
        periods, horizon = self.reference.periods, self.reference.horizon
        return periods >= max(FEWEST_FORECASTS, _FEWEST_HORIZONS * horizon)

    def r2(self) -> np.ndarray:
        """Each forecast's R² against a forecast of zero."""
        return 1 - self.losses.sum(1) / self.zero_losses.sum()

    def confidence_set(self, is_rival: np.ndarray) -> np.ndarray:
        """The p-values of the model confidence set of squared errors, among the rivals."""
        p_values = np.full(len(is_rival), np.nan)
        if is_rival.any():
            p_values[is_rival] = confidence_set(self.losses[is_rival], self.reference.horizon)
        return p_values

    def against(self, second: int) -> Columns:
        """Every forecast's tests against one of them. A positive t-statistic is in its favour."""
        reference = self.reference
        accuracy = mean_t(-difference(self.losses, self.losses[second]), reference)
        products = np.vecdot(self.errors, self.errors[second])
        nested = mean_t(-2 * difference(products, self.losses[second]), reference)
        return {
            "diebold_mariano_t": accuracy,
            "diebold_mariano_p": reference.p_either(accuracy),
            "clark_west_t": nested,
            "clark_west_p": reference.p_above(nested),
        }


def _values(table: pd.DataFrame | None) -> np.ndarray:
    assert table is not None
    return table.sort_index(axis=1).to_numpy()
