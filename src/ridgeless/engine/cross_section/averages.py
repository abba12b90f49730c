"""Each stock's moving average of its own earlier characteristics."""

import numpy as np

from ridgeless.data.stocks.panel import StockPanel

HALF_LIFE = 4


def moving_averages(panel: StockPanel) -> np.ndarray:
    """For each row, the exponential average of its stock's earlier rows, starting from 0."""
    rate = np.float32(1 - 0.5 ** (1 / HALF_LIFE))
    latest = np.zeros((len(panel.stock_names), panel.characteristics.shape[1]), np.float32)
    averages = np.empty(panel.characteristics.shape, np.float32)
    for period in range(len(panel.periods)):
        rows = panel.rows(period)
        before = latest[panel.stocks[rows]]
        averages[rows] = before
        latest[panel.stocks[rows]] = before + rate * (panel.characteristics[rows] - before)
    return averages
