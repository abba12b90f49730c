"""Checks for stocks' scores, made elsewhere, that knew the returns which they forecast.

They decide only the verdict, and never a weight, so they may look at the whole sample.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.special import chdtr

from ridgeless.data.checks.screening import PERIODS_EXAMINED, future_columns
from ridgeless.data.stocks.panel import StockPanel
from ridgeless.data.stocks.ranking import rank_columns, ranks

# Of each sign of a fit in sample, on honest scores.
_FALSE_ALARMS = 0.002
_FEWEST_PERIODS = 12
# A rank IC that starts above this, and falls by so many standard errors to nothing.
_HIGH_IC, _CLEAR_BREAK = 0.08, 6.0
_MOST_LEFT = 0.2


def doubt_about(panel: StockPanel, scores: np.ndarray) -> str:
    """Why the scores look like the future or like a fit in sample; empty if they do not.

    `scores` has a value or NaN for each row of the panel.
    """
    ranked = rank_columns(lambda _: scores, ["scores"], panel.offsets, 1)
    return _future(panel, ranked) or _fitted(panel, scores) or _stops(panel, ranked[:, 0])


def _future(panel: StockPanel, ranked: np.ndarray) -> str:
    """Each stretch is checked as a characteristic would be, since a leak may start late."""
    alone = replace(panel, characteristics=ranked, characteristic_names=("scores",))
    first = int(panel.period_of_rows[(ranked != 0).argmax()])
    for start in range(first, panel.realised, PERIODS_EXAMINED):
        found = future_columns(alone, start)
        for correlation in (found.future | found.suspects).values():
            return (
                f"They look like the future: from {panel.periods[start]}, their rank correlation "
                f"with the next return is {correlation:.2f}."
            )
    return ""


def _fitted(panel: StockPanel, scores: np.ndarray) -> str:
    """A fit leaves errors that have no mean, and that its inputs cannot explain at all.

    An honest forecast's errors show some of both, by chance alone.
    """
    width = len(panel.characteristic_names)
    moments = np.zeros((width + 2, width + 2))
    mean_errors, counts = [], []
    for period in range(panel.realised):
        rows = panel.rows(period)
        is_scored = ~np.isnan(scores[rows])
        if is_scored.sum() < 2:
            continue
        columns = [scores[rows], panel.next_returns[rows], panel.characteristics[rows]]
        table = np.column_stack(columns)[is_scored]
        means = table.mean(0)
        moments += (table - means).T @ (table - means)
        mean_errors.append(means[1] - means[0])
        counts.append(len(table))
    if len(counts) < _FEWEST_PERIODS or not (moments[0, 0] > 0 and moments[1, 1] > 0):
        return ""

    sums = np.multiply(mean_errors, counts)
    by_chance = np.linalg.norm(sums)
    # Scores and returns that are both centred in every period have no mean to compare.
    is_centred = by_chance**2 < 1e-3 * moments[1, 1]
    if not is_centred and chdtr(1, (sums.sum() / by_chance) ** 2) < _FALSE_ALARMS:
        return (
            "They look like a fit to these same returns: their mean equals the mean return more "
            "closely than a forecast could."
        )
    inverse = np.linalg.pinv(moments[2:, 2:], 1e-9, hermitian=True)
    rank = round(float(np.sum(inverse * moments[2:, 2:])))
    # The scores as they are, and at the scale that fits best.
    for slope, freedom in ((1.0, rank), (moments[0, 1] / moments[0, 0], rank - 1)):
        errors = np.array([-slope, 1.0])
        products = errors @ moments[:2, 2:]
        variance = errors @ moments[:2, :2] @ errors / sum(counts)
        explained = products @ inverse @ products
        # Scores in another unit, made of other data, leave little to explain too.
        is_return_sized = 0 < variance < moments[1, 1] / sum(counts)
        if freedom > 1 and is_return_sized and chdtr(freedom, explained / variance) < _FALSE_ALARMS:
            return (
                "They look like a fit to these same returns: the characteristics explain less of "
                "their errors than chance alone would."
            )
    return ""


def _stops(panel: StockPanel, ranked: np.ndarray) -> str:
    """A model that scores its own training periods does well in them, and then not at all."""
    periods, correlations = [], []
    for period, (start, stop) in enumerate(pairwise(panel.offsets[: panel.realised + 1])):
        own = ranked[start:stop].astype(float)
        returns = ranks(np.where(own != 0, panel.next_returns[start:stop], np.nan)[None])[0]
        if returns.any():
            periods.append(period)
            correlations.append(own @ returns / np.sqrt((own @ own) * (returns @ returns)))
    ic = np.array(correlations)
    if len(ic) < 3 * _FEWEST_PERIODS:
        return ""
    cuts = np.arange(_FEWEST_PERIODS, len(ic) - _FEWEST_PERIODS + 1)
    sums = np.cumsum(ic - ic.mean())[cuts - 1]
    cut = cuts[np.argmax(sums / np.sqrt(cuts * (len(ic) - cuts)))]
    early, late = ic[:cut], ic[cut:]
    late_variance = late.var(ddof=1) / len(late)
    error = np.sqrt(early.var(ddof=1) / len(early) + late_variance)
    is_break = early.mean() > _HIGH_IC and early.mean() - late.mean() > _CLEAR_BREAK * error
    is_gone = (
        late.mean() < max(_MOST_LEFT * early.mean(), 0) and late.mean() < 3 * late_variance**0.5
    )
    if not (is_break and is_gone):
        return ""
    return (
        f"Their first part looks like a fit in sample: the rank IC is {early.mean():.2f} before "
        f"{panel.periods[periods[cut]]}, and {late.mean():z.2f} from then on."
    )
