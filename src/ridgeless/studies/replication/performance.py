"""Table I, and the same model beside other strategies and on other samples."""

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.stats.monte_carlo import monte_carlo_error
from ridgeless.stats.statistics import alpha_statistics
from ridgeless.stats.trading import return_statistics
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.replication import published
from ridgeless.studies.replication.plan import FEWEST_MONTHS
from ridgeless.studies.replication.published import MONTHS_A_YEAR

_WITH_ERRORS = ("r2_paper", "sharpe", "information_ratio", "alpha_t")


def position(study: Study) -> pd.Series:
    """The headline forecast, which is the position in the scaled market, by the month held."""
    return study.forecasts.isel(size=-1, ridge=-1).to_series()


def table_one(complex_model: Study, linear_model: Study) -> pd.DataFrame:
    """One window's rows: the scaled market, the linear model at each ridge, the complex model."""
    market = complex_model.returns.to_series()
    rows: list[dict[str, object]] = [
        {"model": "market", "ridge": np.nan, **return_statistics(market, market, MONTHS_A_YEAR)}
    ]
    for ridge in linear_model.settings.ridge:
        cell = linear_model.ensemble.isel(size=-1).sel(ridge=ridge)
        rows.append({"model": "linear", "ridge": ridge, **_floats(cell)})
    gains, linear_gains = ((position(s) * market).to_numpy() for s in (complex_model, linear_model))
    over_linear = alpha_statistics(gains, linear_gains, MONTHS_A_YEAR)
    per_draw = complex_model.metrics.isel(size=-1, ridge=-1)
    rows.append(
        {
            "model": "complex",
            "ridge": published.RIDGE,
            **_floats(complex_model.headline),
            **{f"{name}_vs_linear": float(value) for name, value in over_linear.items()},
            "draws": complex_model.settings.draws,
            **{f"{name}_error": float(monte_carlo_error(per_draw[name])) for name in _WITH_ERRORS},
        }
    )
    table = pd.DataFrame(rows).astype({"draws": "Int64"})
    table.insert(1, "window", complex_model.settings.window)
    table.insert(4, "sharpe_t", table["sharpe"] * np.sqrt(len(market) / MONTHS_A_YEAR))
    return published.beside(table, published.TABLE_ONE)


def strategy_returns(complex_model: Study, linear_model: Study) -> pd.DataFrame:
    """Monthly excess returns by strategy. All but `buy_and_hold` trade the scaled market."""
    market = complex_model.returns.to_series()
    held = position(complex_model)
    timed = held * market
    linear = position(linear_model) * market
    return pd.DataFrame(
        {
            "buy_and_hold": market * complex_model.return_scale.to_series(),
            "market": market,
            "complex": timed,
            "floored": held.clip(lower=0) * market,
            "linear": linear,
            "mix": (timed / timed.std() + linear / linear.std()) / 2,
        }
    )


def strategies(complex_model: Study, linear_model: Study) -> pd.DataFrame:
    """Statistics of each of `strategy_returns`, with alphas on the scaled market."""
    returns = strategy_returns(complex_model, linear_model)
    rows = [
        {"window": complex_model.settings.window, "strategy": name}
        | return_statistics(gains, returns["market"], MONTHS_A_YEAR)
        for name, gains in returns.items()
    ]
    return published.beside(pd.DataFrame(rows), published.STRATEGIES)


def samples(complex_model: Study, lagged: Study | None, later: Study | None) -> pd.DataFrame:
    """The complex model on the whole sample, its halves, with inflation lagged, and after it."""
    months = complex_model.returns.indexes["time"]
    early = months <= published.LAST_MONTH_OF_FIRST_HALF
    parts = {"whole": (complex_model, months)}
    if min(early.sum(), (~early).sum()) >= FEWEST_MONTHS:
        parts["first_half"] = complex_model, months[early]
        parts["second_half"] = complex_model, months[~early]
    for name, study in (("inflation_lagged", lagged), ("later", later)):
        if study is not None:
            parts[name] = study, study.returns.indexes["time"]
    return pd.DataFrame(_sample_row(name, *part) for name, part in parts.items())


def _sample_row(name: str, study: Study, months: pd.Index) -> dict[str, object]:
    market = study.returns.to_series().loc[months]
    return {
        "window": study.settings.window,
        "sample": name,
        "start": str(months[0]),
        "end": str(months[-1]),
        "months": len(months),
        **return_statistics(position(study).loc[months] * market, market, MONTHS_A_YEAR),
        "market_sharpe": return_statistics(market, market, MONTHS_A_YEAR)["sharpe"],
    }


def _floats(cell: xr.Dataset) -> dict[str, float]:
    return {str(name): float(value) for name, value in cell.items()}
