"""The track record of each kind of result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.data.periods import FREQUENCIES, sum_ahead
from ridgeless.stats.statistics import SIGNIFICANT_T, hac_alpha_t
from ridgeless.stats.trading import Trading
from ridgeless.studies.backtest.decision import Claim, decide
from ridgeless.studies.compare.record import TrackRecord

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.result import CrossSection
    from ridgeless.studies.evaluate.rolling import RollingEvaluation
    from ridgeless.studies.evaluate.traded import TradedForecasts
    from ridgeless.studies.many_assets.classes import Group
    from ridgeless.studies.many_assets.result import PanelEvaluation
    from ridgeless.studies.many_assets.shared_classes import SharedGroup

LEAKS = "its inputs look like the future"
_LEVELS = "its returns look like prices or yields"
_SMOOTHED = "its gains may come from smoothed or bouncing prices, which cannot be traded"
# Markets differ in their number of days a year, so any other number means daily.
_FREQUENCIES = {frequency.per_year: name for name, frequency in FREQUENCIES.items()}


def doubt(claim: Claim, is_smoothed: bool) -> str:
    """Why a result with this verdict may not win a comparison, if it may not."""
    if claim is Claim.UNTRUSTED:
        return LEAKS
    if claim is Claim.LEVELS:
        return _LEVELS
    return _SMOOTHED if is_smoothed and not claim.is_evidence else ""


def one_asset(
    trading: Trading, forecasts: pd.Series, horizon: int, cost: float | None, doubt: str = ""
) -> TrackRecord:
    """The record of any strategy for one asset. `forecasts` are in the units of its returns."""
    trades = trading.trades
    returns = trades["asset"].to_frame("asset")
    return TrackRecord(
        trades=trades[["net", "gross", "traded"]].assign(holding=trades["asset"]),
        frequency=_FREQUENCIES.get(trading.periods_per_year, "daily"),
        periods_per_year=trading.periods_per_year,
        returns=returns,
        forecasts=forecasts.reindex(trades.index).to_frame("asset"),
        outcomes=sum_ahead(returns, horizon),
        horizon=horizon,
        cost=cost,
        doubt=_unless_harmless(doubt, trades["gross"], trades["asset"]),
    )


def of_rolling(result: RollingEvaluation) -> TrackRecord:
    """The record of the paper's model."""
    study = result.study
    decision = decide(study, result.longer_window)
    forecasts = result.forecasts["model"] * study.return_scale.to_numpy()
    why = doubt(decision.claim, decision.headline.skipped > 0)
    trading = result.strategies["model"]
    return one_asset(trading, forecasts, study.settings.horizon, result.rule.flat_cost, why)


def of_traded(result: TradedForecasts) -> TrackRecord:
    """The record of a table of forecasts."""
    headline = result.headline
    why = doubt(headline.claim, headline.skipped > 0)
    forecasts = headline.table["expected_return"]
    trading = result.strategies["model"]
    return one_asset(trading, forecasts, headline.timing.horizon, result.rule.flat_cost, why)


def of_panel(result: PanelEvaluation) -> TrackRecord:
    """The record of the portfolio of all assets, under the paper's model."""
    groups = list(result.classes.values())
    why = doubt(result.claim(), any(group.echo.periods and group.skipped.any() for group in groups))
    return _many_assets(result, [_rolling_forecasts(group) for group in groups], why)


def of_shared(result: PanelEvaluation, groups: Sequence[SharedGroup], doubt: str) -> TrackRecord:
    """The record of the portfolio of all assets, under a model that they share."""
    return _many_assets(result, [group._forecast("expected_return") for group in groups], doubt)


def of_stocks(result: CrossSection) -> TrackRecord:
    """The record of a cross section's headline portfolio."""
    from ridgeless.studies.cross_section.verdict import Outcome

    history = result.history.sel(model="headline", drop=True)
    # Release 0.1.0 kept no rank IC for the discount factor.
    columns = [name for name in ("net", "gross", "traded", "ic", "market") if name in history]
    trades = history[columns].to_dataframe()
    if "benchmark" in history:
        trades["holding"] = history["benchmark"].to_numpy()
    doubts = {Outcome.LEAK: LEAKS, Outcome.ONLY_WITHOUT_SKIPPING: _SMOOTHED}
    return TrackRecord(
        trades=trades,
        frequency=result.settings.frequency,
        periods_per_year=result.settings.periods_per_year,
        horizon=result.settings.span,
        # A column gives each stock its own cost, so there is no one figure.
        cost=None if isinstance(result.settings.cost, str) else result.settings.cost,
        doubt=LEAKS if result.counts.get("suspects") else doubts.get(result.outcome, ""),
    )


def _rolling_forecasts(group: Group) -> pd.DataFrame:
    return group.forecasts["model"] * group.study.return_scale.to_numpy()


def _many_assets(
    result: PanelEvaluation, forecasts: Sequence[pd.DataFrame], doubt: str
) -> TrackRecord:
    groups = list(result.classes.values())
    settings = groups[0].settings
    trades = result.portfolio()[["net", "gross", "traded"]]
    holding = result.portfolio(strategy="always_long")["net"].reindex(trades.index)
    returns = _side_by_side([group.returns for group in groups])
    costs = {group.rule.flat_cost for group in groups}
    return TrackRecord(
        trades=trades.assign(holding=holding),
        frequency=settings.frequency,
        periods_per_year=settings.periods_per_year,
        returns=returns,
        forecasts=_side_by_side(forecasts),
        outcomes=sum_ahead(returns, settings.horizon),
        horizon=settings.horizon,
        cost=costs.pop() if len(costs) == 1 else None,
        doubt=_unless_harmless(doubt, trades["gross"], holding),
    )


def _unless_harmless(doubt: str, gains: pd.Series, holding: pd.Series) -> str:
    """Smoothing casts no doubt on a strategy that gains nothing over holding."""
    if doubt == _SMOOTHED and hac_alpha_t(gains.to_numpy(), holding.to_numpy()) < SIGNIFICANT_T:
        return ""
    return doubt


def _side_by_side(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(tables, axis=1, sort=True)
    return joined.set_axis([str(asset) for asset in joined.columns], axis=1)
