"""How far an average over random draws may lie from the average over all possible draws."""

import numpy as np
import xarray as xr


def monte_carlo_error(per_draw: xr.DataArray) -> xr.DataArray:
    """Standard error of the mean over `draw`; NaN where fewer than two draws have a value.

    To first order this is also the error of a smooth statistic of the averaged forecast, because
    a draw moves that statistic by 1/draws of what it moves its own. That holds where draws differ
    little from one another, as they do in large models.
    """
    count = per_draw.count("draw")
    squares = ((per_draw - per_draw.mean("draw")) ** 2).sum("draw")
    return np.sqrt(squares / (count * (count - 1)).where(count > 1))  # type: ignore[return-value]
