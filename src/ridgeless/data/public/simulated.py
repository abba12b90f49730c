"""A simulated panel of stocks with a known signal, for examples."""

import numpy as np
import pandas as pd

from ridgeless.options import Whole

_LAST_MONTH = "2024-12"
_SECTORS = ("energy", "finance", "health", "industry", "technology")
_CHARACTERISTICS = ("value", "momentum", "quality", "noise")
_PERSISTENCE = 0.9


def simulated_stocks(stocks: int = 200, months: int = 120, seed: int = 0) -> pd.DataFrame:
    """A long table of simulated stocks with a planted signal, for `ridgeless.cross_section`.

    Next month's expected return rises with `value`, and with the product of `momentum` and
    `quality`, which a linear model cannot see. `noise` predicts nothing. The signal is far
    stronger than in any real market.

    Parameters
    ----------
    stocks, months : int
        The size of the panel.
    seed : int
        The seed of the random numbers.

    Returns
    -------
    pandas.DataFrame
        A row for each `date` and `ticker`, up to 2024-12. It holds the `sector`, the month's
        decimal return `ret`, and the `price` and the characteristics at the month's end.
    """
    Whole(1).check("stocks", stocks)
    Whole(1).check("months", months)
    rng = np.random.default_rng(seed)

    # The first row is the month before the table starts.
    traits = rng.normal(size=(months + 1, len(_CHARACTERISTICS), stocks))
    for month in range(1, months + 1):
        news = np.sqrt(1 - _PERSISTENCE**2) * traits[month]
        traits[month] = _PERSISTENCE * traits[month - 1] + news
    value, momentum, quality, _ = traits[:-1].swapaxes(0, 1)
    signal = 0.003 * value + 0.006 * momentum * quality

    sector = np.arange(stocks) % len(_SECTORS)
    market = rng.normal(0.007, 0.04, (months, 1))
    sector_moves = rng.normal(0, 0.02, (months, len(_SECTORS)))
    returns = signal + market + sector_moves[:, sector] + rng.normal(0, 0.08, (months, stocks))

    dates = pd.period_range(end=_LAST_MONTH, periods=months, freq="M").astype(str)
    columns = {
        "date": dates.repeat(stocks),
        "ticker": np.tile([f"SIM{number:03}" for number in range(stocks)], months),
        "sector": np.tile(np.array(_SECTORS)[sector], months),
        "ret": returns.ravel(),
        "price": 50 * np.cumprod(1 + returns, axis=0).ravel(),
    }
    known = {name: traits[1:, place].ravel() for place, name in enumerate(_CHARACTERISTICS)}
    return pd.DataFrame(columns | known)
