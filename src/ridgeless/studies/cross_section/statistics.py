"""The statistics of the fitted models and of their portfolios, gathered into the result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.pooled import refits
from ridgeless.machine.threads import one_blas_thread
from ridgeless.stats.pricing import pricing_error
from ridgeless.stats.statistics import (
    forecast_statistics,
    holding_statistics,
    sharpe_ratio,
)
from ridgeless.stats.stocks import DECILES, decile_numbers, rank_correlations
from ridgeless.stats.trading import Trading, return_statistics
from ridgeless.studies.cross_section.analysis import by_group, mean_and_t, persistence
from ridgeless.studies.cross_section.attribution import attribute
from ridgeless.studies.cross_section.fitting import Fits
from ridgeless.studies.cross_section.methods import best_pricing_returns
from ridgeless.studies.cross_section.paper import paper_record
from ridgeless.studies.cross_section.portfolio.manager import Manager, Positions
from ridgeless.studies.cross_section.portfolio.measures import active_statistics, capacity
from ridgeless.studies.cross_section.portfolio.options import PortfolioOptions
from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.portfolio.traded import Traded
from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.cross_section.score_table import score_rows
from ridgeless.studies.cross_section.scores import SIZE_GROUPS, FittedModel, Period, by_size
from ridgeless.studies.cross_section.settings import CrossSectionSettings
from ridgeless.studies.cross_section.skipping import skipping_statistics
from ridgeless.studies.cross_section.trading import (
    Strategy,
    decile_returns,
    market_returns,
    proportional_returns,
    shown_scores,
)
from ridgeless.studies.cross_section.verdict import guarded_alpha

Arrays = dict[str, np.ndarray]

_GRID_STATISTICS = ("sharpe", "expected_return", "volatility")
_GROUP_STATISTICS = (*_GRID_STATISTICS, "net_sharpe", "turnover", "ic", "ic_t")


@one_blas_thread()
def build_result(
    fits: Fits,
    strategy: Strategy,
    terms: Terms,
    settings: CrossSectionSettings,
    options: PortfolioOptions,
    return_weights: bool,
) -> CrossSection:
    """Trade both models' scores, and compute every statistic."""
    headline = fits.headline
    panel = headline.job.panel
    index = panel.return_periods[headline.times]
    models = fits.models
    is_cost_aware = options.is_cost_aware(settings.ready_made)
    traded = {
        name: Traded.by(Manager(model.periods, terms, strategy, options), is_cost_aware)
        for name, model in models.items()
    }
    series = {name: _series(model, traded[name], strategy) for name, model in models.items()}
    own = traded["headline"]
    positions = own.held.positions
    weights = [
        held.weights[: len(p.stocks)] for held, p in zip(positions, headline.periods, strict=True)
    ]
    metrics = linear_metrics = xr.Dataset()
    if fits.linear is not None:
        metrics = _metrics(headline, fits.test_assets)
        linear_metrics = _metrics(fits.linear, fits.test_assets).isel(size=0, draw=0, drop=True)
    result = CrossSection(
        metrics=metrics,
        linear_metrics=linear_metrics,
        history=_history(headline, series, index),
        statistics=_statistics(fits, strategy, traded, series, settings),
        latest=_latest(headline, positions[-1], strategy),
        portfolio=options,
        suspects=panel.suspects,
        settings=settings,
        provenance=fits.provenance,
        notes=(*panel.notes, *_partial_spans(series["headline"], index)),
        counts=panel.counts,
    )
    if fits.is_brief:
        return result
    return replace(
        result,
        groups=None if panel.market_values is None else _size_groups(fits, strategy),
        weights=_weight_table(headline, positions, index) if return_weights else None,
        _positions=_position_rows(headline, positions, index),
        scored=scored(headline, strategy, index),
        persistence=persistence(headline.realised, panel, headline.times),
        sectors=by_group(headline.realised, weights, panel, headline.times),
        attribution=attribute(headline.realised, panel, headline.times),
        room=capacity(own.manager, own.blind, own.held),
        paper=paper_record(own.eligible, headline, index),
    )


def _statistics(
    fits: Fits,
    strategy: Strategy,
    traded: dict[str, Traded],
    series: dict[str, Arrays],
    settings: CrossSectionSettings,
) -> xr.Dataset:
    """The statistics of the headline, the linear model and the market."""
    job = fits.headline.job
    per_year = job.panel.periods_per_year
    market = job.market[fits.headline.times]
    table = {}
    for name, model in fits.models.items():
        table[name] = _portfolio_statistics(series[name], market, per_year)
        if fits.test_assets is None:
            table[name] |= _r2_statistics(model) if model.has_grid else {}
            table[name] |= _spread_statistics(series[name], per_year)
        else:
            table[name] |= _sdf_statistics(model, series[name], fits.test_assets)

    # A decile spread wastes part of a forecast, so that any other spread on the same linear signal
    # would have an alpha over it. The linear forecasts are therefore also held in proportion.
    # The blind portfolios are compared, since two speeds of trading would also differ by an alpha.
    alphas = {"alpha_market": [market]}
    if "linear" in traded:
        linear = [traded["linear"].blind.series["gross"]]
        if strategy.by_decile:
            linear.append(series["linear"]["proportional"])
        alphas = {"alpha_linear": linear, "alpha_both": [*linear, market]}
    gains = traded["headline"].blind.series["gross"]
    # That fit learns from the ranks of the returns.
    is_robust = settings.is_structured and not settings.ready_made
    for name, rivals in alphas.items():
        table["headline"] |= guarded_alpha(name, gains, rivals, per_year, is_robust)
    if not fits.is_brief:
        table["headline"] |= skipping_statistics(
            job,
            strategy,
            traded["headline"].eligible,
            traded["linear"].eligible if "linear" in traded else [],
            settings.execution_lag,
        )

    table["market"] = {name: float(v) for name, v in holding_statistics(market, per_year).items()}
    if fits.test_assets is not None:
        learnt = fits.headline.learnt or fits.headline
        priced = _market_sdf(learnt.job) * learnt.job.market[learnt.times]
        table["market"]["hjd"] = float(pricing_error(priced, fits.test_assets))
    return by_name(table, "model")


def _history(headline: FittedModel, series: dict[str, Arrays], index: pd.PeriodIndex) -> xr.Dataset:
    """Both models' series side by side, with the market's."""
    variables = {}
    for name, values in series["headline"].items():
        dimensions = ("time", "model") if values.ndim == 1 else ("time", "model", "decile")
        variables[name] = (dimensions, np.stack([own[name] for own in series.values()], 1))
    labels = {"time": index, "model": list(series)}
    if "decile_return" in variables:
        labels["decile"] = np.arange(1, DECILES + 1)
    return xr.Dataset(variables, labels).assign(
        market=("time", headline.job.market[headline.times]),
        stocks=("time", headline.job.counts[headline.times]),
    )


def _partial_spans(series: Arrays, index: pd.PeriodIndex) -> list[str]:
    """A note for each statistic that only some of the tested periods have."""
    subjects = {
        "value_weighted": "The value-weighted spread needs market values in both end deciles",
        "ic": "The rank IC needs forecasts and returns that differ between stocks",
    }
    notes = []
    for name, subject in subjects.items():
        if name not in series or not np.isnan(series[name]).any():
            continue
        known = index[~np.isnan(series[name])]
        span = f", from {known[0]} to {known[-1]}" if len(known) else ""
        notes.append(f"{subject}. It covers {len(known):,} of the {len(index):,} periods{span}.")
    return notes


def _market_sdf(job: CrossSectionJob) -> np.ndarray:
    """The weight in each realised period of an SDF that holds only the market."""
    known = job.market[: job.panel.realised - 1 - job.gap]
    windows = sliding_window_view(job.padded(known), job.window)
    squares = np.vecdot(windows, windows)
    return windows.sum(1) / np.where(squares > 0, squares, np.inf)


def _metrics(fitted: FittedModel, assets: np.ndarray | None) -> xr.Dataset:
    """The statistics of every size, penalty and draw, on the returns that it forecasts."""
    fitted = fitted.learnt or fitted
    job = fitted.job
    per_year = job.panel.periods_per_year / job.horizon
    returns = fitted.recorded("returns")
    # Holding a return is forecasting it for an asset that always pays one.
    found = forecast_statistics(returns, np.ones(returns.shape[-1]), per_year)
    found = {name: found[name] for name in _GRID_STATISTICS}
    if assets is None:
        found |= _ic_statistics(fitted.recorded("ic"), job.horizon)
        found["r2"] = 1 - fitted.recorded("errors").sum(-1) / fitted.variation
    else:
        found["hjd"] = pricing_error(returns, assets)
    labels = {"size": list(job.sizes), "ridge": list(job.ridge), "draw": np.arange(len(returns))}
    arrays = {name: (tuple(labels), np.moveaxis(values, 0, -1)) for name, values in found.items()}
    return xr.Dataset(arrays, labels)


def _series(fitted: FittedModel, traded: Traded, strategy: Strategy) -> Arrays:
    """A model's series over its realised periods."""
    periods = fitted.realised
    series = traded.series()
    series["ic"] = _rank_ic(periods)
    series["ridge"] = fitted.ridge[: len(periods)]
    if strategy.by_decile:
        series["proportional"] = proportional_returns(traded.eligible, strategy.horizon)
    else:
        series["sdf_exposure"] = fitted.recorded("exposure").mean(0)
    series["decile_return"], by_value = decile_returns(periods)
    if fitted.job.panel.market_values is not None:
        series["decile_return_value"] = by_value
        if strategy.by_decile:
            series["value_weighted"] = by_value[:, -1] - by_value[:, 0]
    return series


def _rank_ic(periods: list[Period]) -> np.ndarray:
    """Each period's rank correlation of the scores with the returns."""
    return np.array([rank_correlations(each.scores[None], each.returns)[0] for each in periods])


def _ic_statistics(ic: np.ndarray, horizon: int = 1) -> Arrays:
    """The mean and t-statistic of (..., time), over the periods that have a correlation."""
    found = np.apply_along_axis(lambda row: np.array(mean_and_t(row, horizon)), -1, ic)
    return {"ic": found[..., 0], "ic_t": found[..., 1]}


def _portfolio_statistics(series: Arrays, market: np.ndarray, per_year: int) -> dict[str, float]:
    trades = pd.DataFrame({name: series[name] for name in ("gross", "net", "traded")})
    trades["asset"] = market
    net = Trading(trades, per_year).statistics
    found = return_statistics(trades["gross"], trades["asset"], per_year)
    found |= {f"net_{name}": net[name] for name in ("sharpe", "expected_return")}
    found |= {name: net[name] for name in ("max_drawdown", "turnover", "break_even_cost")}
    found["gross_exposure"] = float(series["exposure"].mean())
    if "blind_net" in series:
        found["blind_sharpe"] = float(sharpe_ratio(series["blind_gross"], per_year))
        found["blind_net_sharpe"] = float(sharpe_ratio(series["blind_net"], per_year))
        found["blind_turnover"] = float(series["blind_traded"].mean()) * per_year
    if "benchmark" in series:
        found |= active_statistics(series, per_year)
    if "ic" in series:
        found |= {name: float(value) for name, value in _ic_statistics(series["ic"]).items()}
    return found


def _sdf_statistics(fitted: FittedModel, series: Arrays, assets: np.ndarray) -> dict[str, float]:
    fitted = fitted.learnt or fitted
    if fitted.job.shrinkage == "record":
        returns = best_pricing_returns(fitted.recorded("returns")[:, -1], fitted.job.gap)
    else:
        returns = fitted.recorded("priced")
    error = pricing_error(returns, assets).mean()
    return {"hjd": float(error), "sdf_exposure": float(series["sdf_exposure"].mean())}


def _r2_statistics(fitted: FittedModel) -> dict[str, float]:
    """The R² of pooled forecasts."""
    fitted = fitted.learnt or fitted
    job = fitted.job
    relative = absolute = squares = 0.0
    windows = [job.training(fit.start) for fit in refits(job) for _ in fit]
    for window, period in zip(windows, fitted.realised, strict=False):
        returns = period.returns
        errors = returns - period.scores
        # A centred fit forecasts no level, so the mean return of its window stands in.
        if job.centred:
            errors -= job.market[window.start : window.stop].mean()
        relative += errors.var() * len(errors)
        absolute += errors @ errors
        squares += returns @ returns
    return {"r2": 1 - relative / fitted.variation, "r2_zero": 1 - absolute / (squares or np.nan)}


def _spread_statistics(series: Arrays, per_year: int) -> dict[str, float]:
    """The statistics of the decile spread, with equal weights and with value weights."""
    found = {}
    spread = series["decile_return"][:, -1] - series["decile_return"][:, 0]
    found["spread_sharpe"] = float(sharpe_ratio(spread, per_year))
    found["spread_return"] = float(spread.mean()) * per_year
    if "value_weighted" in series:
        known = series["value_weighted"][~np.isnan(series["value_weighted"])]
        found["value_weighted_sharpe"] = found["value_weighted_return"] = np.nan
        if len(known) > 1:
            held = holding_statistics(known, per_year)
            found["value_weighted_sharpe"] = float(held["sharpe"])
            found["value_weighted_return"] = float(held["expected_return"])
    return found


def _size_groups(fits: Fits, strategy: Strategy) -> xr.Dataset:
    """The statistics of the same scores, traded within each third by market value."""
    per_year = fits.headline.job.panel.periods_per_year
    table = {}
    linear = by_size(fits.linear.realised) if fits.linear else None
    for place, headline in enumerate(by_size(fits.headline.realised)):
        name = SIZE_GROUPS[place]
        if len(headline) < 2:
            table[name] = {"sharpe": np.nan}
            continue
        market = market_returns(headline)
        series = strategy.history(headline)
        series["ic"] = _rank_ic(headline)
        found = _portfolio_statistics(series, market, per_year)
        table[name] = {key: found[key] for key in _GROUP_STATISTICS if key in found}
        if linear:
            linear_returns = strategy.history(linear[place])["gross"]
            table[name]["linear_sharpe"] = float(sharpe_ratio(linear_returns, per_year))
        table[name]["market_sharpe"] = float(sharpe_ratio(market, per_year))
    return by_name(table, "group")


def by_name(table: dict[str, dict[str, float]], dimension: str) -> xr.Dataset:
    """Rows of statistics, along a dimension of their names."""
    frame = pd.DataFrame(list(table.values()), dtype=float)
    columns = {name: (dimension, values.to_numpy()) for name, values in frame.items()}
    return xr.Dataset(columns, {dimension: list(table)})


def _latest(fitted: FittedModel, positions: Positions, strategy: Strategy) -> xr.Dataset:
    """The weights and scores of the last period, best first. Halted stocks have no score."""
    panel = fitted.job.panel
    scores = fitted.periods[-1].scores
    stocks = positions.stocks
    halted = (0, len(stocks) - len(scores))
    shown = shown_scores(fitted, fitted.periods[-1], strategy)
    columns = {"weight": positions.weights, "score": np.pad(shown, halted, constant_values=np.nan)}
    if strategy.by_decile:
        columns["decile"] = np.pad(decile_numbers(scores), halted)
    order = np.argsort(-columns["score"], kind="stable")
    return xr.Dataset(
        {name: ("asset", values[order]) for name, values in columns.items()}
        | {"ridge": ("time", fitted.ridge[-1:])},
        {"asset": _names(fitted, stocks[order]), "time": panel.return_periods[-1:]},
    )


def scored(fitted: FittedModel, strategy: Strategy, index: pd.PeriodIndex) -> xr.Dataset:
    """The scores of the realised periods."""
    scores = [shown_scores(fitted, period, strategy) for period in fitted.realised]
    assets = _names(fitted, np.arange(len(fitted.job.panel.stock_names)))
    return score_rows(scores, [period.stocks for period in fitted.realised], index, assets)


def _position_rows(
    fitted: FittedModel, positions: list[Positions], index: pd.PeriodIndex
) -> pd.DataFrame:
    """The `time`, `asset` and `weight` of each position of the realised periods."""
    realised = positions[: len(index)]
    stocks, weights = map(np.concatenate, zip(*realised, strict=True))
    time = index.repeat([len(each.stocks) for each in realised])
    assets = pd.Categorical.from_codes(stocks, pd.Index(fitted.job.panel.stock_names))
    return pd.DataFrame({"time": time, "asset": assets, "weight": weights})[weights != 0]


def _weight_table(
    fitted: FittedModel, positions: list[Positions], index: pd.PeriodIndex
) -> xr.DataArray:
    """The weight of every stock in every realised period, NaN where it is not in the panel."""
    table = np.full((len(index), len(fitted.job.panel.stock_names)), np.nan)
    for row, held in zip(table, positions, strict=False):
        row[held.stocks] = held.weights
    labels = {"time": index, "asset": _names(fitted, np.arange(table.shape[1]))}
    return xr.DataArray(table, labels, tuple(labels), "weight")


def _names(fitted: FittedModel, stocks: np.ndarray) -> pd.Index:
    return pd.Index(fitted.job.panel.stock_names[stocks].tolist())
