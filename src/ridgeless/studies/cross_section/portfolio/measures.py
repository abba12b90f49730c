"""What limits and costs add to a study's statistics: the benchmark, and the room for capital."""

import numpy as np
import xarray as xr

from ridgeless.options.costs import CAPITAL_MULTIPLES
from ridgeless.stats.statistics import hac_mean_t, sharpe_ratio
from ridgeless.studies.cross_section.portfolio.manager import Manager, Portfolio


def active_statistics(series: dict[str, np.ndarray], per_year: int) -> dict[str, float]:
    """A long-only portfolio's returns after costs, against its benchmark's."""
    active = series["net"] - series["benchmark"]
    gain = float((series["gross"] - series["benchmark"]).sum())
    return {
        # The benchmark's return needs no trading, so it pays for none.
        "break_even_cost": gain / (float(series["traded"].sum()) or np.nan),
        "benchmark_sharpe": float(sharpe_ratio(series["benchmark"], per_year)),
        "active_return": float(active.mean()) * per_year,
        "tracking_error": float(active.std(ddof=1) * per_year**0.5),
        "active_information_ratio": float(sharpe_ratio(active, per_year)),
        "active_t": float(hac_mean_t(active)),
        "active_share": float(series["active_share"].mean()),
    }


def capacity(manager: Manager, blind: Portfolio, traded: Portfolio) -> xr.Dataset | None:
    """The results after costs at other amounts of capital. None without price impact."""
    options = manager.options
    if not (options.traded_value and options.capital):
        return None
    per_year = manager.terms.panel.periods_per_year
    net, blind_net = [], []
    for multiple in CAPITAL_MULTIPLES:
        blind_net.append(blind.series["net"] - (multiple - 1) * blind.series["impact"])
        if traded is blind:
            net.append(blind_net[-1])
        else:
            net.append((traded if multiple == 1 else manager.aware(multiple)).series["net"])
    columns = {}
    for name, rows in (("net", np.array(net)), ("blind_net", np.array(blind_net))):
        columns[f"{name}_sharpe"] = ("capital", sharpe_ratio(rows, per_year))
        columns[f"{name}_return"] = ("capital", rows.mean(1) * per_year)
    return xr.Dataset(columns, {"capital": options.capital * np.array(CAPITAL_MULTIPLES)})
