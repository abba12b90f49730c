"""The next period's weights of the portfolio that a backtest of several assets trades."""

import numpy as np
import pandas as pd

from ridgeless.stats.portfolio import class_weights, combine_classes
from ridgeless.studies.adaptive.fitting import named_classes
from ridgeless.studies.backtest.assets import Panel
from ridgeless.studies.forecast.options import ForecastRequest


def next_weights(
    held: pd.DataFrame, panel: Panel, request: ForecastRequest, unshrunk: pd.DataFrame | None = None
) -> pd.Series | None:
    """Each asset's share of the capital, or None for one asset.

    `held` has the assets' stand-alone positions, by their places in the panel and by the row of
    its calendar in which they are held. The last is that of the period forecast. With price
    impact, `unshrunk` has the positions that would be held without it.
    """
    if panel.assets is None:
        return None
    # This loads xarray, which a forecast of one asset should not wait for.
    from ridgeless.studies.many_assets.classes import class_places

    sample = panel.sample
    places = range(len(panel.assets))
    held = held.reindex(columns=places).dropna(how="all")
    unshrunk = held if unshrunk is None else unshrunk.reindex_like(held).where(held.notna())
    returns = pd.DataFrame(sample.returns.to_numpy()).reindex(held.index)
    classes = class_places(panel.assets, named_classes(request, request.classes))
    per_year = sample.periods_per_year
    lag = request.execution_lag
    weights = [
        class_weights(held[own], returns[own], per_year, request, lag, unshrunk[own])
        for own in ([list(places)] if classes is None else classes.values())
    ]
    return pd.Series(np.array(combine_classes(weights).iloc[-1][places]), panel.assets)
