"""Predictors that track later returns too closely to have been known at the time."""

import warnings

import numpy as np
import pandas as pd

from ridgeless.data.periods import Sample, sum_ahead
from ridgeless.errors import RidgelessWarning

# The best published predictors reach about 0.2. A short sample must also clear chance by far.
_SUSPICIOUS_CORRELATION = 0.6
_STANDARD_ERRORS = 5.0


def warn_of_leaks(
    sample: Sample, horizon: int, execution_lag: int, depth: int = 3
) -> tuple[str, ...]:
    """Warn of each predictor whose level or change nearly is a later return; return the names."""
    returns, predictors = sample.returns, sample.predictors
    spans: dict[bytes, list[int]] = {}
    for column, known in enumerate(returns.notna().to_numpy().T):
        spans.setdefault(known.tobytes(), []).append(column)
    strongest = np.max(
        [
            _suspicious(returns.iloc[:, columns], predictors, horizon, execution_lag)
            for columns in spans.values()
        ],
        axis=0,
    )
    suspects = pd.Series(strongest, predictors.columns)[strongest > 0]
    for name, correlation in suspects.items():
        warnings.warn(
            f"Predictor {name!r} looks like the future: its level or change has a rank correlation "
            f"of {correlation:.2f} with a later return. A row must hold only what was known at its "
            "period's end. Check the dates, lag the predictor or leave it out.",
            RidgelessWarning,
            stacklevel=depth,
        )
    return tuple(map(str, suspects.index))


def _suspicious(
    returns: pd.DataFrame, predictors: pd.DataFrame, horizon: int, execution_lag: int
) -> np.ndarray:
    """Each predictor's strongest correlation with assets of equal span, or 0 if it is plausible."""
    target = sum_ahead(returns, horizon).shift(-1 - execution_lag)
    futures = [returns.shift(-1), returns.shift(-2), target]
    # A price from the future shows in its change, not in its level.
    tables = [returns, predictors, predictors.diff(), *futures]
    known = np.all([table.notna().all(axis=1) for table in tables], axis=0)
    if known.sum() < _STANDARD_ERRORS**2:
        return np.zeros(predictors.shape[1])
    now, *ranks = (_standardised_ranks(table[known]) for table in tables)
    strongest = np.max(
        [_partial_correlation(now, x, y) for x in ranks[:2] for y in ranks[2:]], axis=(0, 2)
    )
    limit = max(_SUSPICIOUS_CORRELATION, _STANDARD_ERRORS / np.sqrt(known.sum()))
    return np.where(strongest > limit, strongest, 0.0)


def _standardised_ranks(table: pd.DataFrame) -> np.ndarray:
    ranks = table.rank().to_numpy() - (len(table) + 1) / 2
    return ranks / np.maximum(np.linalg.norm(ranks, axis=0), 1e-9)


def _partial_correlation(now: np.ndarray, x: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Absolute, (predictors, assets), given the current return.

    An asset with smooth returns is honestly forecast by anything that resembles its last one.
    """
    x_now, later_now = x.T @ now, np.vecdot(later.T, now.T)
    unexplained = np.maximum((1 - x_now**2) * (1 - later_now**2), 1e-9)
    return np.abs(x.T @ later - x_now * later_now) / np.sqrt(unexplained)
