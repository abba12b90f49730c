"""What a result keeps so that its scores can be traded again on paper, as the audit does."""

import numpy as np
import pandas as pd
import xarray as xr

from ridgeless.studies.cross_section.scores import FittedModel, Period


def paper_record(periods: list[Period], model: FittedModel, index: pd.PeriodIndex) -> xr.Dataset:
    """The rows of the stocks that could be held, and the returns of any grid of settings.

    A move across a halt is added to the return of the period in which the halt began.
    """
    returns = [p.returns if p.late is None else p.returns + p.late.sum(1) for p in periods]
    kept = xr.Dataset(
        {
            "score": ("row", np.concatenate([period.scores for period in periods])),
            "stock": ("row", np.concatenate([period.stocks for period in periods])),
            "next_return": ("row", np.concatenate(returns, dtype=np.float32)),
            "rows": ("time", [len(period.stocks) for period in periods]),
            "is_centred": int(model.job.centred),
        },
        {"time": index},
    )
    if model.job.panel.market_values is not None:
        values = [period.values for period in periods]
        kept["market_value"] = ("row", np.concatenate(values, dtype=np.float32))
    if model.has_grid:
        learnt = model.learnt or model
        apart = slice(None, None, learnt.job.horizon)  # These returns do not overlap.
        kept["grid"] = (("size", "ridge", "step"), learnt.recorded("returns").mean(0)[..., apart])
        kept["grid_market"] = ("step", learnt.job.market[learnt.times][apart])
    return kept


def paper_periods(kept: xr.Dataset) -> list[Period]:
    """The periods that `paper_record` was given, less any without a stock."""
    edges = kept["rows"].to_numpy().cumsum()[:-1]
    values = kept.get("market_value", kept["score"] * np.nan)
    columns = (kept["score"], kept["stock"], kept["next_return"].astype(float), values)
    parts = zip(*(np.split(column.to_numpy(), edges) for column in columns), strict=True)
    periods = (Period(time, *own, None) for time, own in enumerate(parts))  # type: ignore[call-arg]
    return [period for period in periods if len(period.stocks)]
