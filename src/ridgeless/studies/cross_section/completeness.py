"""Refuses a last period that is incomplete, since its gaps would be traded as if they were news."""

import numpy as np
import pandas as pd

from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.errors import InputError
from ridgeless.studies.cross_section.options import CrossSectionRequest
from ridgeless.studies.cross_section.portfolio.terms import flags
from ridgeless.words import listing, option

# A count is compared with the highest of this many earlier ones, in case the last is short too.
_RECENT = 3
# It is short if it has fallen by this share, and by more than chance: this many times its root.
_LARGEST_FALL, _DEVIATIONS = 0.15, 2.5


def check_last_period(data: StockPanel | FactorReturns, request: CrossSectionRequest) -> None:
    """Stop if the last period has far fewer rows, returns, signals or limits than those before.

    With `allow_incomplete`, only a period that leaves nothing to hold stops the run.
    """
    is_allowed = request.allow_incomplete
    if isinstance(data, FactorReturns):
        counts = data.returns.count(axis=1).to_frame("a return")
        _refuse_falls(counts, data.periods_per_year, is_allowed, "factors")
        return
    per_year = data.periods_per_year
    table = data.coverage.stocks
    if table.empty:  # The panel was not read from a table.
        return
    # A stock without a row lacks all the rest too, so only the first cause is named.
    if table.index[-1] != data.periods[-1]:
        least = data.origin.options.min_stocks
        last = table.iloc[-1]
        cause = last.index[last < least][0]
        raise InputError(
            f"{table.index[-1]} is incomplete: {last[cause]:,} stocks have {cause}, and a period "
            f"needs {least:,}. {_advice(data.periods[-1])}"
        )
    for name in table:
        _refuse_falls(table[[name]], per_year, is_allowed)
    limits = _limit_counts(data, request)
    if empty := [name for name in limits if not limits[name].iloc[-1]]:
        raise InputError(
            f"{data.periods[-1]} is incomplete: no stock has {listing(empty)}. "
            f"{_advice(data.periods[-2])}"
        )
    _refuse_falls(limits, per_year, is_allowed)
    # The list rests on the signals from before any lag.
    signals = _signal_counts(data).iloc[: len(data.periods) - request.execution_lag]
    _refuse_falls(signals, per_year, is_allowed)


def why_no_weights(data: StockPanel | FactorReturns, request: CrossSectionRequest) -> str:
    """Why a backtest must withhold its next weights, or "". Its earlier periods still stand."""
    try:
        check_last_period(data, request)
    except InputError as error:
        return f"No weights are given for the next period. {error}"
    return ""


def _limit_counts(panel: StockPanel, request: CrossSectionRequest) -> pd.DataFrame:
    """The stocks that have what the limits need. Costs are left out, since the last ones serve."""
    rows = {f"a value in {name!r}": pd.notna(panel.extra(name)) for name in request.neutral}
    if request.benchmark:
        rows[f"a value in {request.benchmark!r}"] = pd.notna(panel.extra(request.benchmark))
    if request.universe:
        rows[f"a 1 in {request.universe!r}"] = flags(panel, request.universe)
    return _counts(panel, rows)


def _signal_counts(panel: StockPanel) -> pd.DataFrame:
    if panel.scores is not None:
        return _counts(panel, {"a score": ~np.isnan(panel.scores)})
    known = panel.coverage.known
    columns = {f"a value in {name!r}": known[name] for name in panel.characteristic_names}
    return pd.DataFrame(columns, panel.periods)


def _counts(panel: StockPanel, rows: dict[str, np.ndarray]) -> pd.DataFrame:
    starts = panel.offsets[:-1]
    columns = {name: np.add.reduceat(has, starts, dtype=int) for name, has in rows.items()}
    return pd.DataFrame(columns, panel.periods)


def _refuse_falls(
    counts: pd.DataFrame, per_year: int, is_allowed: bool, things: str = "stocks"
) -> None:
    """Stop if a column, of the stocks that have something in each period, ends far too low."""
    if is_allowed or counts.empty:
        return
    last, usual = _last_and_usual(counts.to_numpy())
    expected = usual.astype(float)
    if len(counts) > per_year:
        # What falls at this time every year, as a quarterly figure does, is expected to.
        then, usual_then = _last_and_usual(counts.to_numpy()[:-per_year])
        expected *= np.divide(then, usual_then, out=np.ones(len(then)), where=then < usual_then)
    margin = np.maximum(_LARGEST_FALL * expected, _DEVIATIONS * np.sqrt(expected))
    is_short = (last < expected - margin) | ((last == 0) & (expected > 0))
    if not is_short.any():
        return
    facts = [
        f"{last[at]:,} {things} have {counts.columns[at]} (lately {usual[at]:,})"
        for at in np.flatnonzero(is_short)
    ]
    raise InputError(
        f"{counts.index[-1]} looks incomplete: {listing(facts, 5)}. {_advice(counts.index[-2])} If "
        f"the data are right as they are, pass {option('allow_incomplete')}."
    )


def _last_and_usual(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The last row of (periods, counts), and the highest of the rows just before it."""
    return counts[-1], counts[-1 - _RECENT : -1].max(axis=0, initial=0)


def _advice(before: pd.Period) -> str:
    return f"Complete the data, or set {option('end')} to {before} for the period before."
