"""`ridgeless.everywhere` under the adaptive model: one shared fit for each class."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.data.own_past import own_past
from ridgeless.data.public.asset_classes.common import AssetClass
from ridgeless.machine.options import Machine
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.adaptive.fitting import fit_adaptive
from ridgeless.studies.backtest.options import RollingOptions, TimingData
from ridgeless.studies.backtest.preparation import check_data
from ridgeless.studies.many_assets.classes import ALL
from ridgeless.studies.many_assets.shared_classes import SharedGroup
from ridgeless.studies.many_assets.shared_run import modest_effort, papers_model

_MONTHS = (1, 3, 6, 12)
_VOLATILITY_HALF_LIFE = 6
_LEAST_MONTHS = 6


def shared_group(
    assets: AssetClass, model: RollingOptions, machine: Machine, rule: TradingRule
) -> SharedGroup:
    """A class's adaptive fit, beside the paper's model on that model's own predictors."""
    predictors = own_past(assets.returns, assets.carry, assets.shared)
    data = TimingData(assets.returns, predictors, check_units=False)
    rolling = papers_model(data, modest_effort(model, 12), machine, rule)[ALL]
    checked = check_data(replace(data, predictors=scaled_predictors(assets)), model)
    sectors: dict[Hashable, str] | None = dict(assets.sectors.items()) if assets.sectors else None
    adaptive = fit_adaptive(checked, model, sectors, threads=machine.threads)
    places = list(range(assets.returns.shape[1]))
    return SharedGroup(adaptive, places, rolling, rule, assets.description)


def scaled_predictors(assets: AssetClass) -> dict[Hashable, pd.DataFrame]:
    """Momentum and carry in units of each asset's volatility, so that assets can share slopes."""
    returns = assets.returns
    squares = (returns**2).ewm(halflife=_VOLATILITY_HALF_LIFE, min_periods=_LEAST_MONTHS).mean()
    volatility = squares.where((squares > 0) & returns.notna()) ** 0.5
    signals = {f"momentum_{n}": returns.rolling(n).sum() / volatility / n**0.5 for n in _MONTHS}
    if assets.carry is not None:
        signals["carry"] = assets.carry.reindex_like(returns) / volatility
    signals["volatility"] = (volatility / volatility.expanding().mean()).apply(np.log)
    tables = {}
    for asset in returns:
        own = pd.DataFrame({name: signal[asset] for name, signal in signals.items()})
        tables[asset] = own if assets.shared is None else own.join(assets.shared)
    return tables
