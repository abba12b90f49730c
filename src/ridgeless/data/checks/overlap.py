"""Returns over several periods, given every period, so that each overlaps the next.

From one row to the next such a return takes in one period and drops another. What it takes in, it
drops h rows later, so its changes have an autocorrelation of -0.5 at lag h and none at any other.
Smoothing and momentum fade instead, and leave no such mark.
"""

import numpy as np
import pandas as pd

from ridgeless.data.checks.panels import MANY_ASSETS
from ridgeless.data.stocks.ranking import ranks

_FEWEST_PAIRS = 24
_LONGEST_SPAN = 756


def overlapping(returns: pd.DataFrame) -> dict[str, int]:
    """The periods that each overlapping column spans. Many assets are first judged together."""
    values = returns.to_numpy(float)
    if np.nanmin(values, initial=0) >= -1:
        values = np.log1p(np.maximum(values, -0.99))  # Compounded returns add up as logarithms.
    if values.shape[1] < MANY_ASSETS:
        spans = {str(name): _overlap_length(values[:, [at]]) for at, name in enumerate(returns)}
        return {name: span for name, span in spans.items() if span > 1}
    # Without their common part, the assets are nearly independent samples.
    table = pd.DataFrame(values)
    span = _overlap_length(values - table.mean(axis=1).to_numpy()[:, None])
    if span > 1:
        return dict.fromkeys(map(str, returns.columns), span)
    # A few columns may overlap among many that do not. They are then the persistent ones.
    signs = np.sign(values - table.median().to_numpy())
    agreement = signs[1:] * signs[:-1]
    is_persistent = np.nansum(agreement, axis=0) > 4 * np.sqrt((~np.isnan(agreement)).sum(axis=0))
    persistent = np.flatnonzero(is_persistent)[: 2 * MANY_ASSETS]
    spans = {str(returns.columns[at]): _overlap_length(values[:, [at]]) for at in persistent}
    found = {name: span for name, span in spans.items() if span > 1}
    return found if 2 * len(found) > len(spans) else {}


def common_span(returns: pd.DataFrame) -> int:
    """The periods that every column's values span, or 1 unless most columns overlap."""
    spans = list(overlapping(returns).values())
    return int(np.bincount(spans).argmax()) if 2 * len(spans) > returns.shape[1] else 1


def persistence(table: np.ndarray) -> tuple[float, int]:
    """The pooled rank correlation of each value with the one before, and the number of pairs."""
    values = _percentiles(table.T).T if table.shape[1] == 1 else _percentiles(table)
    is_pair = ~np.isnan(values[1:] + values[:-1])
    now, before = values[1:][is_pair], values[:-1][is_pair]
    if len(now) < _FEWEST_PAIRS or not (now.std() and before.std()):
        return 0.0, len(now)
    return float(np.corrcoef(now, before)[0, 1]), len(now)


def _percentiles(table: np.ndarray) -> np.ndarray:
    """Ranks along each row, over the number of values in it. NaN stays."""
    is_known = ~np.isnan(table)
    counts = np.maximum(is_known.sum(axis=1, keepdims=True), 1)
    return np.where(is_known, ranks(np.ascontiguousarray(table)) + (0.5 + 0.5 / counts), np.nan)


def _overlap_length(table: np.ndarray) -> int:
    """The number of periods that the values span, which is 1 unless they clearly overlap."""
    correlation, count = persistence(table)
    if correlation < 0.35 or correlation * np.sqrt(count) < 3.5:
        return 1
    changes = pd.DataFrame(table).diff()
    changes = (changes / changes.abs().mean()).to_numpy()
    is_known = np.isfinite(changes)
    changes = np.where(is_known, changes, 0)
    pairs = np.maximum(_lagged_sums(is_known, is_known).round(), 1)
    # Each lag is scaled by the rows that it pairs, since volatility changes over time.
    early, late = _lagged_sums(changes**2, is_known), _lagged_sums(is_known, changes**2)
    correlations = _lagged_sums(changes, changes) / np.sqrt(np.maximum(early * late, 1e-9))
    lags = np.arange(len(pairs))
    # Averaged prices leave -0.17 at lag 2, and a search over many lags finds more by chance.
    errors = 1 / np.sqrt(pairs)
    is_clear = correlations < np.where(lags == 2, -0.17 - 2.7 * errors, -3.5 * errors)
    is_deep = correlations < np.clip(-0.5 + 2 * errors, -0.41, -0.38)
    is_persistent = correlation > 0.8 * (1 - 1 / np.maximum(lags, 1))
    is_overlap = is_clear & is_deep & is_persistent & (lags > 1) & (pairs >= _FEWEST_PAIRS)
    return int(np.where(is_overlap, correlations / errors, 0).argmin()) if is_overlap.any() else 1


def _lagged_sums(early: np.ndarray, late: np.ndarray) -> np.ndarray:
    """For each lag, the sum over rows and columns of `early` times `late` that many rows later."""
    size = 1 << (2 * len(early)).bit_length()
    spectrum = np.fft.rfft(early, size, axis=0).conj() * np.fft.rfft(late, size, axis=0)
    return np.fft.irfft(spectrum.sum(axis=1), size)[: min(len(early) // 2, _LONGEST_SPAN) + 1]
