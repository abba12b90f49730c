"""The next period's forecast and position, from only the windows that they need."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ridgeless.data.periods import FREQUENCIES, Sample, align
from ridgeless.data.sampling import days_later
from ridgeless.engine.problem import GivenColumns, Problem
from ridgeless.errors import InputError
from ridgeless.evaluation.trading import TradingRule, forecasts_per_position, positions
from ridgeless.studies.job import Computing, ModelOptions, one_asset, plan_job, split_options
from ridgeless.studies.leaks import warn_of_leaks
from ridgeless.studies.settings import Settings


@dataclass(frozen=True)
class Forecast:
    """The headline model's view of the next period.

    Attributes
    ----------
    as_of : pandas.Period
        The last row of the data.
    period : pandas.Period
        The period forecast, or the first of the horizon. For daily data, holidays are not known.
    forecast : float
        In scaled units: what `Study.forecasts` will later show at the largest size and ridge.
    expected_return : float
        The same as a decimal excess return over the horizon.
    position : float
        The share of capital to hold in the asset during `period`.
    settings : Settings
    """

    as_of: pd.Period
    period: pd.Period
    forecast: float
    expected_return: float
    position: float
    settings: Settings


def forecast(returns: pd.Series, predictors: pd.Series | pd.DataFrame, **options: Any) -> Forecast:
    """Forecast the return after the last row, and size a position on it.

    Both numbers equal what `ridgeless.evaluate` shows for that period once its return is added.

    Parameters
    ----------
    returns, predictors
        As in `ridgeless.backtest`, for one asset. Pass the whole history: it sets the scaling.
    **options
        Any option of `ridgeless.backtest` or field of `ridgeless.TradingRule`.

    Returns
    -------
    Forecast

    Raises
    ------
    InputError
        If the last row lacks the return or a predictor, and as `ridgeless.backtest` does.
    """
    model, rule, computing = split_options(options, ModelOptions, TradingRule, Computing)
    sample = align(one_asset(returns, "forecast"), predictors)
    as_of = _complete_last_period(sample)
    horizon, lag = model.timing()
    job = plan_job(_with_future(sample, horizon + lag), model)
    warn_of_leaks(sample, horizon, lag)

    per_year, draws = sample.periods_per_year, job.settings.draws
    count = min(forecasts_per_position(per_year, horizon), job.problem.windows)
    with computing.solver(draws) as solve:
        recent = solve(_last_windows(job.problem, count), draws).forecasts[0, -1, -1]
    held = positions(recent, job.scaled.volatility[-count:, 0], per_year, rule, horizon)
    return Forecast(
        as_of=as_of,
        period=job.scaled.labels[-1],
        forecast=float(recent[-1]),
        expected_return=float(recent[-1] * job.scaled.return_scale[-1, 0]),
        position=float(held[-1]),
        settings=job.settings,
    )


def _complete_last_period(sample: Sample) -> pd.Period:
    last = pd.concat([sample.returns.iloc[-1], sample.predictors.iloc[-1]])
    if last.hasnans:
        raise incomplete_row(sample.returns.index[-1], tuple(last.index[last.isna()].unique()))
    return sample.returns.index[-1]


def incomplete_row(period: pd.Period, columns: tuple[Any, ...]) -> InputError:
    """The refusal to pass off an older forecast as the latest."""
    return InputError(
        f"The last row, {period}, is incomplete: it lacks {', '.join(map(repr, columns))}. Supply "
        "the values, lag a predictor that is published late, or end the data a period earlier."
    )


def _with_future(sample: Sample, periods: int) -> Sample:
    """The sample with zeros for the returns to come. No training window or scale reaches them."""
    known = sample.returns.index
    future = pd.period_range(known[-1] + 1, periods=min(periods, len(known)))
    if sample.frequency == "daily":
        daily = FREQUENCIES["daily"]._replace(per_year=sample.periods_per_year)
        today = known[-1:].to_timestamp()
        days = [days_later(today, count + 1, daily)[0] for count in range(len(future))]
        future = pd.PeriodIndex(days, freq="D")
    calendar = known.append(future)
    return replace(
        sample,
        returns=sample.returns.reindex(calendar, fill_value=0.0),
        predictors=sample.predictors.reindex(calendar),
        labels=calendar.to_series(),
    )


def _last_windows(problem: Problem, count: int) -> Problem:
    skipped, model = problem.windows - count, problem.model
    if problem.expanding:
        return replace(problem, window=problem.window + skipped)
    if isinstance(model, GivenColumns):
        # A user's feature may depend on any earlier row.
        make = model.make
        model = GivenColumns(lambda _, draw: make(problem.inputs, draw)[skipped:])
    inputs, targets = problem.inputs[skipped:], problem.targets[skipped:]
    return replace(problem, inputs=inputs, targets=targets, model=model)
