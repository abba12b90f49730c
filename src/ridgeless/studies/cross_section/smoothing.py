"""Whether a panel's returns are smoothed or bounce: in all its stocks, or in a kind of them."""

import math
from statistics import NormalDist

import numpy as np

from ridgeless.data.checks.panels import wide_sample
from ridgeless.data.checks.smoothing import Echo, serial_dependence
from ridgeless.data.stocks.panel import StockPanel
from ridgeless.data.stocks.ranking import ranks
from ridgeless.engine.cross_section.job import CrossSectionJob

# Centred ranks beyond these are a characteristic's outer fifths and tenths.
_EDGES = (0.3, 0.4)
_LEAST_AUTOCORRELATION = 0.05
_FALSE_ALARMS = 0.005
_FEWEST_PERIODS = 24
_MOST_STOCKS = 1000


def panel_echo(job: CrossSectionJob) -> Echo:
    """The autocorrelation of returns less their period's mean, which choosing stocks earns."""
    panel = job.panel
    relative = panel.next_returns - job.mean_returns.repeat(job.counts)
    steps = np.arange(job.periods).repeat(job.counts)
    table = wide_sample(relative, steps, panel.stocks, panel.return_periods, panel.stock_names)
    echo = serial_dependence(table)
    return echo if echo.periods else _echo_within_groups(panel)


def _echo_within_groups(panel: StockPanel) -> Echo:
    """The clearest autocorrelation among the stocks at either end of a characteristic.

    A bounce is often confined to illiquid stocks. It then hardly shows in the whole panel, but a
    model can single those stocks out.
    """
    if not panel.characteristic_names or panel.realised <= _FEWEST_PERIODS:
        return Echo()
    sums = np.array([_group_products(panel, period) for period in range(1, panel.realised)])
    products, squares = sums[:, 0], sums[:, 1]
    correlations = products.sum(0) / np.maximum(squares.sum(0), 1e-300)
    t = np.abs(products.sum(0)) / np.maximum(np.linalg.norm(products, axis=0), 1e-300)
    bound = NormalDist().inv_cdf(1 - _FALSE_ALARMS / (2 * len(t)))
    is_clear = (t > bound) & (np.abs(correlations) >= _LEAST_AUTOCORRELATION)
    if not is_clear.any():
        return Echo()
    return Echo(float(correlations[np.where(is_clear, t, 0).argmax()]), 1)


def _group_products(panel: StockPanel, period: int) -> np.ndarray:
    """The covariance of the last return's rank with the next's, and their variance: (2, groups).

    Both are sums over the group's stocks, about the group's own means.
    """
    earlier, rows = panel.rows(period - 1), panel.rows(period)
    _, before, now = np.intersect1d(
        panel.stocks[earlier], panel.stocks[rows], assume_unique=True, return_indices=True
    )
    if len(now) < 2:
        return np.zeros((2, 2 * len(_EDGES) * len(panel.characteristic_names)))
    step = math.ceil(len(now) / _MOST_STOCKS)
    before, now = before[::step], now[::step]
    returns = np.stack([panel.next_returns[earlier][before], panel.next_returns[rows][now]])
    last, following = ranks(returns).astype(float)
    values = panel.characteristics[rows][now]
    groups = np.hstack([side * values > edge for side in (1, -1) for edge in _EDGES])
    terms = [np.ones(len(now)), last, following, last * following, (last**2 + following**2) / 2]
    count, first, second, products, squares = np.stack(terms) @ groups
    count = np.maximum(count, 1)
    return np.stack(
        [products - first * second / count, squares - (first**2 + second**2) / (2 * count)]
    )
