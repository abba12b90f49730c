"""Predictors from each asset's own history: momentum, and carry where it is given."""

from collections.abc import Hashable

import pandas as pd

from ridgeless.data.alignment import join
from ridgeless.data.frames import dated, numeric_table
from ridgeless.errors import InputError

_MONTHS = (1, 3, 6, 12)


def own_past(
    returns: pd.Series | pd.DataFrame,
    carry: pd.Series | pd.DataFrame | None = None,
    shared: pd.Series | pd.DataFrame | None = None,
) -> pd.DataFrame | dict[Hashable, pd.DataFrame]:
    """Each asset's mean return over the last 1, 3, 6 and 12 months, for `ridgeless.backtest`.

    A mean includes its row's own period, and is missing if any of its periods is.

    Parameters
    ----------
    returns : Series or DataFrame
        As in `ridgeless.backtest`.
    carry : Series or DataFrame, optional
        Known at each period's end, in columns named as the assets are. It is averaged over the
        same spans. An asset may have none.
    shared : Series or DataFrame, optional
        Further predictors, which every asset gets in the periods in which it has a return.

    Returns
    -------
    dict of DataFrame, or DataFrame
        The predictors of each asset, named by their span in periods, as ``momentum_12``. For a
        Series of returns, its predictors alone.
    """
    returns = dated(returns)
    return_table = numeric_table(returns, "returns")
    sample = join(return_table)
    assets = sample.returns.columns
    per_year = sample.periods_per_year
    signals = {"momentum": sample.returns}
    if carry is not None:
        table = numeric_table(carry, "predictors")
        if isinstance(returns, pd.Series) and table.shape[1] == 1:
            table = table.set_axis(assets, axis=1)
        unknown = table.columns.difference(assets, sort=False)
        if len(unknown):
            raise InputError(
                f"The carry has a column {unknown[0]!r}, and the returns have none. Name each "
                "column of carry after its asset."
            )
        signals["carry"] = join(return_table, table, by_asset=True).predictors
    means = {
        f"{name}_{span}": signal.rolling(span).mean()
        for name, signal in signals.items()
        for span in sorted({max(round(per_year * months / 12), 1) for months in _MONTHS})
    }
    common = []
    if shared is not None:
        common.append(join(return_table, numeric_table(shared, "predictors")).predictors)
    by_asset = {}
    for asset in assets:
        own = pd.DataFrame({name: mean[asset] for name, mean in means.items() if asset in mean})
        table = while_live(pd.concat([own, *common], axis=1), sample.returns[asset])
        table = table.loc[sample.labels.index]
        by_asset[asset] = table.set_axis(pd.Index(sample.labels))
    return by_asset if isinstance(returns, pd.DataFrame) else by_asset[assets[0]]


def while_live(predictors: pd.DataFrame, returns: pd.Series) -> pd.DataFrame:
    """The predictors, with NaN in the periods in which the asset has no return."""
    return predictors.loc[returns.dropna().index].reindex(predictors.index)
