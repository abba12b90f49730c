"""The rolling model's next forecast and position, from only the windows that they need."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ridgeless.data.sampling import next_trading_days
from ridgeless.engine.problem import GivenColumns, Problem
from ridgeless.errors import InputError
from ridgeless.stats.market import Market
from ridgeless.stats.portfolio import asset_positions, periods_per_weight
from ridgeless.stats.trading import forecasts_per_position
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.backtest.assets import Panel, joint_settings
from ridgeless.studies.backtest.job import BacktestJob
from ridgeless.studies.backtest.origin import timing_recipe
from ridgeless.studies.backtest.preparation import prepare
from ridgeless.studies.forecast.last_row import (
    check_last_row,
    smoothing,
    why_missing,
)
from ridgeless.studies.forecast.options import ForecastRequest
from ridgeless.studies.forecast.result import Forecast
from ridgeless.studies.forecast.weights import next_weights
from ridgeless.studies.solving import Solve, solver

_TOO_SHORT = "Its last unbroken stretch does not yet outlast the warm-up and the window."


def forecast_rolling(request: ForecastRequest) -> Forecast:
    """`ridgeless.forecast` for the paper's model."""
    extend = partial(_with_future, periods=request.horizon + request.execution_lag)
    ready = prepare(request, request, extend=extend)
    panel = ready.panel
    returns = panel.sample.returns
    period = ready.jobs[0].sample.returns.index[-request.horizon]
    jobs = [job for job in ready.jobs if job.scaled.labels[-1] == period]
    if not jobs:
        raise InputError(
            f"No asset has a forecast for {period}: each lacks a value in the last row, or has "
            "too short a stretch before it. Supply the values, or end the data earlier."
        )

    settings = joint_settings(jobs)
    rule = request.part(TradingRule)
    values = np.full((3, returns.shape[1]), np.nan)
    calendar = ready.jobs[0].sample.returns.index
    held, unshrunk = np.full((2, len(calendar), returns.shape[1]), np.nan)
    wanted = 1
    if panel.assets is not None:
        # The portfolio's risk is that of its past positions, in assets that have stopped too.
        wanted = periods_per_weight(settings.periods_per_year, request.execution_lag)
        jobs = list(ready.jobs)
    with solver(request, settings.draws * len(jobs)) as solve:
        for job in jobs:
            recent = _recent(job, wanted, settings.draws, rule, solve)
            rows = calendar.get_indexer(job.scaled.labels[-recent.shape[1] :])
            held[np.ix_(rows, panel.places(job))] = recent[2]
            unshrunk[np.ix_(rows, panel.places(job))] = recent[3]
            if job.scaled.labels[-1] == period:
                values[:, panel.places(job)] = recent[:3, -1]
    scaled, expected_return, position = (
        float(row[0]) if panel.assets is None else pd.Series(row, panel.assets) for row in values
    )
    absent = np.flatnonzero(np.isnan(values[0])).tolist()
    return Forecast(
        as_of=returns.index[-1],
        period=period,
        forecast=scaled,
        expected_return=expected_return,
        position=position,
        settings=settings,
        missing={returns.columns[i]: why_missing(panel, i) or _TOO_SHORT for i in absent},
        suspects=ready.suspects,
        smoothing=smoothing(returns, request.execution_lag),
        recipe=timing_recipe("forecast", ready.origin, settings, rule),
        weights=next_weights(pd.DataFrame(held), panel, request, pd.DataFrame(unshrunk)),
    )


def _recent(
    job: BacktestJob, wanted: int, draws: int, rule: TradingRule, solve: Solve
) -> np.ndarray:
    """A job's last `wanted` periods, as (4, time, assets).

    They hold the forecasts, the expected returns, the positions, and those without price impact.
    """
    per_year = job.settings.periods_per_year
    horizon = job.settings.horizon
    count = job.problem.windows
    if not rule.is_cost_aware:  # Otherwise the position depends on all that went before.
        count = min(forecasts_per_position(per_year, horizon) + wanted - 1, count)
    forecasts = solve(_last_windows(job.problem, count), draws).forecasts
    recent = forecasts[: job.problem.targets.shape[1], -1, -1].T
    volatility = job.scaled.volatility[-count:]

    def positions(by: TradingRule) -> np.ndarray:
        return asset_positions(recent, volatility, per_year, by, horizon, _market(job, recent, by))

    held = positions(rule)
    unshrunk = positions(rule.without_impact()) if rule.has_impact else held
    expected = recent * job.scaled.return_scale[-count:]
    return np.array([recent, expected, held, unshrunk])[:, -wanted:]


def _market(job: BacktestJob, forecasts: np.ndarray, rule: TradingRule) -> Market:
    """The market in the periods of a job's last forecasts."""
    lag = job.settings.execution_lag
    calendar = job.sample.returns.index
    rows = calendar.get_indexer(job.scaled.labels[-len(forecasts) :])
    values = np.where(np.isnan(forecasts), np.nan, job.scaled.period_returns[-len(forecasts) :])
    returns = pd.DataFrame(values, calendar[rows - 1 - lag], job.sample.returns.columns)
    return Market.of(rule, returns, job.settings.periods_per_year, lag, dated_when_chosen=True)


def _with_future(panel: Panel, periods: int) -> Panel:
    """The data with placeholders for the returns to come. No window or scale uses them."""
    check_last_row(panel)
    sample = panel.sample
    known = sample.returns.index
    future = pd.period_range(known[-1] + 1, periods=min(periods, len(known)))
    if sample.frequency == "daily":
        future = next_trading_days(known.to_timestamp(), len(future)).to_period("D")
    calendar = known.append(future)
    extended = replace(
        sample,
        # A large one would be warned of as a broken peg, and zeros as a stale series.
        returns=sample.returns.reindex(calendar, fill_value=1e-9),
        predictors=sample.predictors.reindex(calendar),
        labels=calendar.to_series(),
    )
    return replace(panel, sample=extended)


def _last_windows(problem: Problem, count: int) -> Problem:
    """The problem cut down to its last `count` forecasts."""
    skipped = problem.windows - count
    model = problem.model
    if problem.expanding:
        return replace(problem, window=problem.window + skipped)
    if isinstance(model, GivenColumns):
        # A user's feature may depend on any earlier row.
        make = model.make
        model = GivenColumns(lambda _, draw: make(problem.inputs, draw)[skipped:])
    return replace(
        problem, inputs=problem.inputs[skipped:], targets=problem.targets[skipped:], model=model
    )
