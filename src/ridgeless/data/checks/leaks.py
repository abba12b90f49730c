"""Predictors that track later returns too closely to have been known at the time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ridgeless.data.periods import Sample, sum_ahead
from ridgeless.data.stocks import ranking
from ridgeless.errors import warn
from ridgeless.machine.threads import one_blas_thread

# The best published predictors reach about 0.2. A short sample must also clear chance by far.
_SUSPICIOUS_CORRELATION = 0.6
_STANDARD_ERRORS = 5.0
_COPY = 0.95
_EXACT = 0.999
_ROWS_EXAMINED = 60
_FEWEST_ROWS = 24
_FURTHEST_LEAD = 63
_MOST_ROWS = 5000
# Later returns explain under two thirds of even a very strong honest signal.
_EXPLAINED = 0.8
_STEPS_EXPLAINED = 0.35
_ROWS_REGRESSED = 1200
_ROWS_PER_LEAD = 8
_MOST_ASSETS = 10


class _RankedForms(NamedTuple):
    """The first rows of some predictors: the ranks of their levels, changes and ratios."""

    ranks: np.ndarray  # (forms, predictors, rows)
    is_varied: np.ndarray


def future_predictors(returns: pd.DataFrame, predictors: pd.DataFrame) -> list[str]:
    """The predictors that are a later return, a sum of later returns or a later price.

    Only the first rows of each count, so that later rows cannot change the choice.
    """
    values = predictors.reindex(returns.index).to_numpy(float)
    is_future = np.zeros(values.shape[1], bool)
    has_value = ~np.isnan(values)
    # Assets that start together are set against the same rows, which are then ranked only once.
    ranked: dict[tuple[int, bytes], _RankedForms] = {}
    for own in returns.to_numpy(float).T:
        starts = (has_value & ~np.isnan(own)[:, None]).argmax(axis=0)
        for start in np.unique(starts):
            chosen = starts == start
            key = (int(start), chosen.tobytes())
            if key not in ranked:
                ranked[key] = _rank_forms(values[start : start + _ROWS_EXAMINED, chosen])
            is_future[chosen] |= _copy_later_returns(ranked[key], own[start:])
    return [str(name) for name in predictors.columns[is_future]]


@np.errstate(all="ignore")
def _rank_forms(predictors: np.ndarray) -> _RankedForms:
    before = _moved(predictors, -1)
    is_varied = (np.abs(predictors - before) > 0).sum(axis=0) >= _FEWEST_ROWS
    ranks = _standardised_ranks(np.hstack([predictors, predictors - before, predictors / before]))
    return _RankedForms(ranks.T.reshape(3, *predictors.T.shape), is_varied)


def _copy_later_returns(forms: _RankedForms, returns: np.ndarray) -> np.ndarray:
    ranks, is_varied = forms
    rows = ranks.shape[-1]
    if not is_varied.any():
        return is_varied
    returns = np.append(returns, np.full(_FURTHEST_LEAD, np.nan))
    later = returns[np.arange(rows)[:, None] + np.arange(1, _FURTHEST_LEAD + 1)]
    # From row to row, a sum of later returns takes in the furthest and drops the current one.
    futures = _standardised_ranks(np.hstack([later, later - returns[:rows, None]]))
    # Anything that resembles a smooth current return honestly resembles the next one too.
    current = _standardised_ranks(returns[:rows, None])[:, 0]
    limit = np.maximum(_COPY, np.abs(ranks @ current).max(axis=0))
    return is_varied & (np.abs(ranks @ futures).max(axis=(0, 2)) > limit)


@one_blas_thread()
def averages_of_future(returns: pd.DataFrame, predictors: pd.DataFrame) -> list[str]:
    """The predictors that mix several later returns, as a centred mean or a two-sided filter does.

    No one return stands out in them. But together, later returns explain nearly all that earlier
    ones do not. It takes many rows to see that.
    """
    is_future = np.zeros(predictors.shape[1], bool)
    assets = list(returns.to_numpy(float).T[:_MOST_ASSETS])
    if len(assets) > 1:
        assets.append(returns.mean(axis=1).to_numpy(float))
    table = predictors.to_numpy(float)
    has_value = ~np.isnan(table).all(axis=1)
    for own in assets:
        rows = np.flatnonzero(~np.isnan(own) & has_value)[:_ROWS_REGRESSED]
        if len(rows) < _ROWS_EXAMINED:
            continue
        values = table[rows]
        logs = np.log(np.where((values <= 0).any(axis=0), 1, values))
        changes = np.diff(np.hstack([values, logs]), axis=0, prepend=np.nan)
        forms = np.hstack([values, changes])
        own_returns = own[rows]
        is_explained = _explained_by_future(forms, own_returns, 0.02) > _EXPLAINED
        if is_explained.any():
            # Sums of returns can fit a slow series by chance, but not its steps too.
            steps = np.diff(forms, axis=0, prepend=np.nan)
            is_explained &= _explained_by_future(steps, own_returns, 0.001) > _STEPS_EXPLAINED
        is_future |= is_explained.reshape(3, -1).any(axis=0)
    return [str(name) for name in predictors.columns[is_future]]


def _explained_by_future(columns: np.ndarray, returns: np.ndarray, least: float) -> np.ndarray:
    """Each column's adjusted partial R² on later returns, given the current and earlier ones.

    It is 0 where they explain less than the `least` share of the whole column.
    """
    leads = len(returns) // _ROWS_PER_LEAD
    if returns.min() > -1:
        returns = np.log1p(returns)
    windows = np.lib.stride_tricks.sliding_window_view(returns, 2 * leads + 1)
    windows = windows - windows.mean(axis=0)
    gram = windows.T @ windows
    # A Cholesky factor orthogonalises in time order as QR would, in a tenth of the time.
    factor = np.linalg.cholesky(gram + (1e-12 * gram.trace() + 1e-300) * np.eye(len(gram)))
    table = columns[leads:-leads]
    means = np.nansum(table, axis=0) / np.maximum((~np.isnan(table)).sum(axis=0), 1)
    centred = table - means
    centred[np.isnan(centred)] = 0
    parts = np.linalg.solve(factor, windows.T @ centred) ** 2
    total = (centred**2).sum(axis=0)
    by_future = parts[-leads:].sum(axis=0)
    left = total - parts.sum(axis=0)
    freedom = len(windows) - len(gram) - 1
    ratio = left / np.maximum(left + by_future, 1e-300) * (freedom + leads) / freedom
    return np.where(by_future > least * total, 1 - ratio, 0)


def copies_of_target(
    features: pd.DataFrame, target: pd.Series, *, together: bool = False
) -> list[str]:
    """The columns that rank the rows as the target does or, with `together`, jointly rebuild it.

    A sum or a product of columns may well be an ordinary table's target, but is never a return.
    """
    rows = np.flatnonzero(target.notna())[:_MOST_ROWS]
    features, target = features.iloc[rows].astype(float), target.iloc[rows].astype(float)
    if len(rows) < _FEWEST_ROWS:
        return []
    ranks = _standardised_ranks(np.column_stack([target, features]))
    copies = list(features.columns[np.abs(ranks[:, 0] @ ranks[:, 1:]) > _EXACT])
    if together:
        others = features.drop(columns=copies)
        copies += _linear_terms(others, target)
        if target.min() > -1:
            copies += _linear_terms(np.log(others.abs().where(others != 0)), np.log1p(target))
    return list(dict.fromkeys(map(str, copies)))


def _linear_terms(features: pd.DataFrame, target: pd.Series) -> list[str]:
    """The columns of a linear combination that gives the target, if there is one."""
    features = features.loc[:, (features.notna().mean() > 0.8) & (features.std() > 0)]
    is_known = np.isfinite(features.to_numpy()).all(axis=1)
    x, y = features.to_numpy()[is_known], target.to_numpy()[is_known]
    if not x.size or len(y) < 3 * x.shape[1] + _FEWEST_ROWS or not y.std():
        return []
    x = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-300)
    y = (y - y.mean()) / y.std()
    weights = np.linalg.lstsq(x, y)[0]
    if np.var(y - x @ weights) > 0.01:
        return []
    return list(features.columns[np.abs(weights) > 0.1])


def warn_of_leaks(sample: Sample, horizon: int, execution_lag: int) -> tuple[str, ...]:
    """Warn of each predictor that is nearly made of later returns, and return the names."""
    returns, predictors = sample.returns, sample.predictors
    values = predictors.to_numpy(float)
    earned = returns.to_numpy(float)
    targets = _moved(sum_ahead(returns, horizon).to_numpy(float), 1 + execution_lag)
    spans: dict[bytes, list[int]] = {}
    for column, unknown in enumerate(np.isnan(earned).T):
        spans.setdefault(unknown.tobytes(), []).append(column)
    strongest = np.max(
        [
            _suspicious_correlations(earned[:, columns], targets[:, columns], values, horizon)
            for columns in spans.values()
        ],
        axis=0,
    )
    suspects = {
        name: found for name, found in zip(predictors.columns, strongest, strict=True) if found > 0
    }
    for name, correlation in suspects.items():
        warn(
            "leak",
            f"Predictor {name!r} looks like the future: its level or change has a rank correlation "
            f"of {correlation:.2f} with a later return. A row must hold only what was known at its "
            "period's end. Check the dates, lag the predictor or leave it out.",
        )
    names = tuple(map(str, suspects))
    averages = [name for name in averages_of_future(returns, predictors) if name not in names]
    for name in averages:
        warn(
            "leak",
            f"Predictor {name!r} looks like the future: it is made of later returns, as a centred "
            "average or a two-sided filter is. Compute it from each row's past, or leave it out.",
        )
    return (*names, *averages)


def _suspicious_correlations(
    returns: np.ndarray, targets: np.ndarray, predictors: np.ndarray, horizon: int
) -> np.ndarray:
    """Each predictor's strongest correlation with assets of equal span, or 0 if it is plausible."""
    # A price from the future shows in its change, not in its level.
    changes = predictors - _moved(predictors, -1)
    tables = [returns, predictors, changes, _moved(returns, 1), _moved(returns, 2), targets]
    known = ~np.any([np.isnan(table).any(axis=1) for table in tables], axis=0)
    if known.sum() < _STANDARD_ERRORS**2:
        return np.zeros(predictors.shape[1])
    now, *ranks = (_standardised_ranks(table[known]) for table in tables)
    strongest = np.zeros(predictors.shape[1])
    for later, span in zip(ranks[2:], (1, 1, horizon), strict=True):
        # Overlapping sums hold fewer independent values, which a slow predictor can fit by chance.
        by_chance = min(_STANDARD_ERRORS / np.sqrt(known.sum() / span), _COPY)
        found = np.max([_partial_correlation(now, x, later) for x in ranks[:2]], axis=(0, 2))
        is_suspect = found > max(_SUSPICIOUS_CORRELATION, by_chance)
        strongest = np.maximum(strongest, np.where(is_suspect, found, 0.0))
    return strongest


def _moved(table: np.ndarray, lead: int) -> np.ndarray:
    """In each row the values of `lead` rows later, and NaN where there is no such row."""
    rows = np.arange(len(table)) + lead
    moved = table.take(rows, axis=0, mode="clip")
    moved[(rows < 0) | (rows >= len(table))] = np.nan
    return moved


def _standardised_ranks(table: np.ndarray) -> np.ndarray:
    """Columns of unit length and zero mean, with zeros for the missing values."""
    centred = ranking.ranks(np.ascontiguousarray(table.T)).astype(float)
    return centred.T / np.maximum(np.linalg.norm(centred, axis=1), 1e-9)


def _partial_correlation(now: np.ndarray, x: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The absolute correlations of (predictors, assets), controlling for the current return.

    Without that control, any predictor that resembles the last of some smooth returns would
    look like a leak.
    """
    x_now = x.T @ now
    later_now = np.vecdot(later.T, now.T)
    unexplained = np.maximum((1 - x_now**2) * (1 - later_now**2), 1e-9)
    return np.abs(x.T @ later - x_now * later_now) / np.sqrt(unexplained)
