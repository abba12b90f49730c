"""Classes of assets: who is in each, and its forecasts, positions and statistics by asset."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.data.checks.smoothing import Echo, serial_dependence
from ridgeless.errors import OptionError
from ridgeless.stats.market import Market
from ridgeless.stats.portfolio import asset_positions, class_weights
from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.stats.trailing import delayed
from ridgeless.studies.backtest.decision import one_period_returns

if TYPE_CHECKING:
    from ridgeless.studies.backtest.result import Study
    from ridgeless.studies.backtest.settings import Settings

# The one class of assets that were not divided.
ALL = "all"
# Several classes taken together.
OVERALL = "overall"


@dataclass(frozen=True, eq=False)
class Group:
    """One class: its backtest, the same on time-shifted predictors, and how it is traded."""

    study: Study
    shifted: Study | None
    rule: TradingRule
    description: str = ""

    @property
    def settings(self) -> Settings:
        return self.study.settings

    @cached_property
    def forecasts(self) -> dict[str, pd.DataFrame]:
        """Each strategy's forecasts in scaled units, (time, assets)."""
        model = _table(self.study.forecasts[:, -1, -1])
        strategies = {"model": model, "always_long": model * 0 + 1}
        if self.study.history is not None:
            strategies["trailing_mean"] = self.history("trailing_mean")
        if self.shifted is not None:
            strategies["shifted"] = _table(self.shifted.forecasts[:, -1, -1])
        return strategies

    def history(self, name: str) -> pd.DataFrame:
        """A variable of `Study.history`, (time, assets)."""
        assert self.study.history is not None
        return _table(self.study.history[name])

    def gains(self, strategy: str, skipping: bool = False) -> pd.DataFrame:
        """Forecast times scaled return, before costs; with `skipping`, `skipped` periods late."""
        forecasts = self.forecasts[strategy]
        if skipping:
            columns = zip(forecasts.to_numpy().T, self.skipped, strict=True)
            late = np.column_stack([delayed(column, periods) for column, periods in columns])
            forecasts = pd.DataFrame(late, forecasts.index, forecasts.columns)
        return forecasts * _table(self.study.returns).to_numpy()

    @cached_property
    def echo(self) -> Echo:
        """Any smoothing or bounce that the assets have in common."""
        return serial_dependence(one_period_returns(self.study))

    @cached_property
    def skipped(self) -> np.ndarray:
        """By asset, how many periods of smoothing or bounce outlast the execution lag."""
        own = [
            serial_dependence(column[:, None]).periods
            for column in one_period_returns(self.study).T
        ]
        periods = np.maximum(own, self.echo.periods)
        return np.maximum(periods - self.study.settings.execution_lag, 0)

    def positions(self, strategy: str = "model") -> pd.DataFrame:
        """Each asset's position if it were traded alone."""
        forecasts = self.forecasts[strategy]
        settings = self.study.settings
        volatility = self.history("volatility").to_numpy()
        held = asset_positions(
            forecasts.to_numpy(),
            volatility,
            settings.periods_per_year,
            self.rule,
            settings.horizon,
            self.market,
        )
        return pd.DataFrame(held, forecasts.index, forecasts.columns)

    def weights(self, strategy: str = "model") -> pd.DataFrame:
        """The class portfolio's share of capital in each asset."""
        settings = self.study.settings
        positions = self.positions(strategy)
        return class_weights(
            positions,
            self.returns,
            settings.periods_per_year,
            self.rule,
            settings.execution_lag,
            self.without_impact().positions(strategy) if self.rule.has_impact else None,
        )

    def without_impact(self) -> Group:
        """The class as a capital that is too small to move prices would trade it."""
        return replace(self, rule=self.rule.without_impact())

    @cached_property
    def returns(self) -> pd.DataFrame:
        """Decimal excess returns in the periods that have a forecast."""
        return self.history("period_return")

    @cached_property
    def market(self) -> Market:
        """The returns, and what trading costs."""
        settings = self.settings
        return Market.of(self.rule, self.returns, settings.periods_per_year, settings.execution_lag)

    @cached_property
    def in_means(self) -> np.ndarray:
        """By asset, whether it has enough forecasts to enter a mean."""
        return self.study.in_means.to_numpy()


def class_places(
    assets: pd.Index, classes: Mapping[Hashable, str] | None
) -> dict[str, list[int]] | None:
    """The positions of each class's assets."""
    if classes is None:
        return None
    places: dict[str, list[int]] = {}
    for place, asset in enumerate(assets):
        name = classes.get(asset) if isinstance(classes, Mapping | pd.Series) else None
        if not isinstance(name, str) or name in ("", OVERALL):
            raise OptionError(
                f"classes gives {name!r} for the asset {asset!r}. Map every asset to the name of "
                f"its class, which may not be {OVERALL!r}."
            )
        places.setdefault(name, []).append(place)
    return places


def asset_statistics(group: Group) -> pd.DataFrame:
    """Each asset's span, Sharpe ratios before costs, and the t-statistic of its alpha."""
    study = group.study
    returns = _table(study.returns)
    per_year = study.settings.periods_per_year / study.settings.horizon
    columns = {
        "periods": returns.count(),
        "in_means": group.in_means,
        "start": [column.first_valid_index() for _, column in returns.items()],
        "end": [column.last_valid_index() for _, column in returns.items()],
    }
    for prefix, each in (("sharpe", study), ("sharpe_shifted", group.shifted)):
        if each is not None:
            curve = each.metrics["sharpe"].isel(ridge=-1).mean("draw").to_numpy()
            columns |= {f"{prefix}_smallest": curve[0], f"{prefix}_largest": curve[-1]}
    columns["sharpe_always_long"] = study.market["sharpe"]
    if "trailing_mean" in group.forecasts:
        gains = group.gains("trailing_mean").to_numpy().T
        columns["sharpe_trailing_mean"] = sharpe_ratio(gains, per_year)
    columns["alpha_t_hac"] = study.headline["alpha_t_hac"]
    return pd.DataFrame({name: np.asarray(v) for name, v in columns.items()}, returns.columns)


def _table(array: xr.DataArray) -> pd.DataFrame:
    return pd.DataFrame(array.to_numpy(), array.indexes["time"], array.indexes["asset"])
