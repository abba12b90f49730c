"""The next period's forecast by any model but the rolling one, and the position on it."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.errors import InputError
from ridgeless.options.models import Horizon
from ridgeless.stats.market import Market
from ridgeless.stats.trading import risk_positions
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.adaptive.fitting import fit_adaptive, named_classes
from ridgeless.studies.adaptive.forecast_study import ForecastStudy
from ridgeless.studies.backtest.assets import Panel
from ridgeless.studies.backtest.origin import adaptive_recipe
from ridgeless.studies.backtest.preparation import check_data
from ridgeless.studies.evaluate.options import AssetClasses
from ridgeless.studies.forecast.last_row import check_last_row, smoothing, why_missing
from ridgeless.studies.forecast.options import ForecastRequest
from ridgeless.studies.forecast.result import Forecast
from ridgeless.studies.forecast.weights import next_weights
from ridgeless.studies.recipe import Recipe

_TOO_SHORT = "It has too few returns so far: the model takes about a year of them."


def forecast_adaptive(request: ForecastRequest) -> Forecast:
    """`ridgeless.forecast` for the adaptive model, which all the assets share."""
    timing = request.part(Horizon)
    rule = request.part(TradingRule)
    checked = check_data(request, timing)
    panel = checked.panel
    check_last_row(panel)
    classes = named_classes(request, request.classes)
    study = fit_adaptive(checked, timing, classes, threads=request.threads)

    recipe = adaptive_recipe("forecast", checked.origin, timing, rule, request.part(AssetClasses))
    return replace(_from_study(study, panel, request, recipe), adaptive=study)


def forecast_any_model(request: ForecastRequest) -> Forecast:
    """`ridgeless.forecast` for a scikit-learn model, a named rival or forecasts from elsewhere."""
    # scikit-learn is slow to import, and the other models need none of it.
    from ridgeless.studies.any_model.run import study_any_model

    study = study_any_model(request, check_last_row)
    rule = request.part(TradingRule)
    recipe = study.recipe("forecast", rule, request.part(AssetClasses))
    return _from_study(study, study.panel, request, recipe)


def _from_study(
    study: ForecastStudy, panel: Panel, request: ForecastRequest, recipe: Recipe
) -> Forecast:
    rule = request.part(TradingRule)
    latest = study.latest.set_axis(panel.sample.returns.columns)
    latest["forecast"] = latest["expected_return"] / latest["deviation"]

    def positions(by: TradingRule) -> np.ndarray:
        return np.column_stack([_positions(study, place, by) for place in range(len(latest))])

    held = positions(rule)
    latest["position"] = held[-1]
    absent = latest["forecast"].isna().to_numpy() | _lacks_latest_value(panel)
    if absent.all():
        raise InputError(
            f"No asset has a forecast for {study.next_period}: each lacks a value in the last "
            "row, or has under a year of returns. Supply the values, or end the data earlier."
        )
    latest.loc[absent] = np.nan
    held[-1, absent] = np.nan
    rows = np.arange(len(held)) + 1 + request.execution_lag
    unshrunk = pd.DataFrame(positions(rule.without_impact()), rows) if rule.has_impact else None
    missing: dict[Hashable, str] = {
        latest.index[place]: why_missing(panel, place) or _TOO_SHORT
        for place in np.flatnonzero(absent).tolist()
    }

    def values(name: str) -> float | pd.Series:
        if panel.assets is None:
            return float(latest[name].iloc[0])
        return pd.Series(latest[name].to_numpy(), panel.assets)

    return Forecast(
        as_of=study.as_of,
        period=study.next_period,
        forecast=values("forecast"),
        expected_return=values("expected_return"),
        position=values("position"),
        settings=study.settings,
        missing=missing,
        suspects=study.suspects,
        smoothing=smoothing(panel.sample.returns, study.settings.execution_lag),
        baseline=values("baseline"),
        deviation=values("deviation"),
        model=study.name,
        recipe=recipe,
        weights=next_weights(pd.DataFrame(held, rows), panel, request, unshrunk),
        study=study,
    )


def _lacks_latest_value(panel: Panel) -> np.ndarray:
    """By asset, whether one of its own predictors has begun and has no value in the last row."""
    known = panel.sample.predictors.notna().to_numpy()
    is_lacking = known.any(axis=0) & ~known[-1]
    return np.array([is_lacking[own].any() for own in panel.own_columns] or [False])


def _positions(study: ForecastStudy, place: int, rule: TradingRule) -> np.ndarray:
    """An asset's positions as a later backtest will have them, by the row they are chosen in."""
    paths = study.paths
    settings = study.settings
    ahead = 1 + settings.execution_lag
    # A row is dated when its forecast was made. The last ones are for returns still to come.
    has_return = paths.returns.iloc[ahead:, place].notna().to_numpy()
    expected = paths.expected_return.iloc[:, place].to_numpy()
    deviation = paths.deviation.iloc[:, place].to_numpy()
    traded = np.pad(has_return, (0, ahead), constant_values=True) & ~np.isnan(expected)
    held = np.full(len(traded), np.nan)
    if not traded.any():
        return held
    per_year = settings.periods_per_year
    # No position reads the returns that are still to come.
    returns = paths.returns.iloc[:, [place]].shift(-ahead, fill_value=0.0)[traded]
    market = Market.of(rule, returns, per_year, settings.execution_lag, dated_when_chosen=True)
    own = expected[traded], deviation[traded]
    held[traded] = risk_positions(*own, per_year, rule, settings.horizon, market[:, 0])
    return held
