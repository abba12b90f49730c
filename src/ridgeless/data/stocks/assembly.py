"""Assembling a ranked panel: which stocks and periods are in it, and which returns are filled."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ridgeless.data.checks.screening import holds_dates, names_stocks
from ridgeless.data.span import within
from ridgeless.data.stocks.grid import Grid
from ridgeless.data.stocks.holding import LEAST_KNOWN_SHARE, Holdings, Timing
from ridgeless.data.stocks.neutralising import Neutraliser
from ridgeless.data.stocks.options import PanelOptions
from ridgeless.data.stocks.panel import Coverage, ExtraColumn, LateReturns, PanelOrigin, StockPanel
from ridgeless.data.stocks.ranking import rank_columns
from ridgeless.errors import InputError, LimitError
from ridgeless.machine.threads import in_threads
from ridgeless.words import listing, option

MOST_CELLS = 2_000_000_000  # 8 GB of ranks.


@dataclass(frozen=True, eq=False)
class PanelInputs:
    """What a panel is assembled from."""

    grid: Grid
    holdings: Holdings
    market_values: np.ndarray | None
    # A characteristic's values in these rows of the file. Several threads call it at once.
    load: Callable[[str, np.ndarray], np.ndarray]
    options: PanelOptions
    threads: int
    extras: Mapping[str, ExtraColumn] = field(default_factory=dict)  # For each row of the grid.
    groups: str | None = None
    neutralise: tuple[str, ...] = ()
    shows_halts: bool = False  # In a wide table, a blank cell may as well be a delisting.


def assemble(
    inputs: PanelInputs, names: Sequence[str], unvetted: Collection[str] = ()
) -> tuple[StockPanel, list[str]]:
    """The panel, and those of the `unvetted` characteristics that are identifiers or dates."""
    grid = inputs.grid
    holdings = inputs.holdings
    options = inputs.options
    calendar = grid.calendar
    if len(grid.steps) * len(names) > MOST_CELLS:
        raise LimitError(
            f"The panel has {len(grid.steps):,} rows of {len(names):,} characteristics, and the "
            f"limit is {MOST_CELLS:,} cells. Name fewer {option('characteristics')}, or pass "
            f"{option('end')}."
        )
    is_wanted = within(calendar.periods, options.read_options())
    is_listed = holdings.can_hold | (holdings.is_halted & inputs.shows_halts)
    is_described = _has_characteristics(inputs, names, is_listed & is_wanted[grid.steps])
    is_in = is_described & holdings.can_hold
    sizes = np.bincount(grid.steps[is_in], minlength=len(is_wanted))
    is_large = sizes >= options.min_stocks
    if is_large.sum() < 2:
        raise InputError(
            f"Fewer than two periods have {options.min_stocks} stocks with characteristics; the "
            f"fullest has {sizes.max():,}. Supply more stocks, or lower {option('min_stocks')}."
        )
    known = np.bincount(grid.steps[is_in & ~np.isnan(holdings.next)], minlength=len(is_wanted))
    if not (is_large & (2 * known >= sizes)).any():
        raise InputError(
            "No period has the next period's return for half of its stocks. Check the "
            f"{option('target')}, and that a stock keeps its {option('id')} from period to period."
        )
    # Only a hole in the data is skipped. To skip a period that many stocks leave is hindsight.
    is_realised = is_large & (known >= LEAST_KNOWN_SHARE * sizes)
    last = np.flatnonzero(is_large)[-1]
    is_kept = is_realised | (np.arange(len(sizes)) == last)
    rows = np.flatnonzero(is_in & is_kept[grid.steps])
    offsets = np.append(0, np.cumsum(sizes[is_kept]))
    is_due = is_realised[grid.steps[rows]]
    is_filled = is_due & np.isnan(holdings.next[rows])
    used, stocks = np.unique(grid.stocks[rows], return_inverse=True)
    origins = grid.origins[rows]
    identifiers = []
    known_values = {}

    def load(name: str) -> np.ndarray:
        values = inputs.load(name, origins)
        known_values[name] = np.add.reduceat(~np.isnan(values), offsets[:-1], dtype=int)
        if name in unvetted and (holds_dates(values) or names_stocks(values, stocks, offsets)):
            identifiers.append(name)
        return values

    characteristics = rank_columns(load, names, offsets, inputs.threads)
    extras = {name: column[rows] for name, column in inputs.extras.items()}
    if inputs.neutralise:
        neutraliser = Neutraliser({name: extras[name] for name in inputs.neutralise}, offsets)

        def neutralise(place: int) -> None:
            is_known = ~np.isnan(inputs.load(names[place], origins))
            characteristics[:, place] = neutraliser.residuals(
                characteristics[:, place].copy(), is_known
            )

        list(in_threads(neutralise, range(len(names)), inputs.threads))

    late = _late_returns(holdings.late, rows, is_kept, is_realised)
    halted = np.flatnonzero(is_described & ~is_in & is_kept[grid.steps])
    halted = halted[np.isin(grid.stocks[halted], used)]
    halts = [(np.cumsum(is_kept) - 1)[grid.steps[halted]], used.searchsorted(grid.stocks[halted])]
    periods, return_periods = calendar.periods, grid.periods_after
    if holdings.timing is Timing.LAGGED:
        periods, return_periods = grid.periods_before, calendar.periods
    counts = holdings.counts | {
        "rows_left_out": int((is_wanted[grid.steps] & ~is_in).sum()),
        "periods_too_small": int(((sizes > 0) & ~is_large).sum()),
        "periods_without_returns": int((is_large & ~is_kept).sum()),
        "departures": int((is_due & (grid.following[rows] < 0) & (grid.steps[rows] < last)).sum()),
        "next_returns": int(is_due.sum()),
        "next_returns_filled": int(is_filled.sum()),
    }
    if len(late.rows):
        counts["late_returns"] = len(late.rows)
    has = {
        "a row": is_listed,
        "a return": is_listed & ~np.isnan(holdings.previous),
        "a price or a return to trade on": holdings.can_hold,
        "characteristics": is_in,
    }
    by_period = {n: np.bincount(grid.steps[own], minlength=len(sizes)) for n, own in has.items()}
    undescribed = grid.names[grid.stocks[is_listed & ~is_described & (grid.steps == last)]]
    coverage = Coverage(
        pd.DataFrame(by_period, periods)[is_wanted], known_values, tuple(undescribed)
    )
    panel = StockPanel(
        periods=periods[is_kept],
        return_periods=return_periods[is_kept],
        frequency=calendar.frequency.name,
        periods_per_year=calendar.frequency.per_year,
        offsets=offsets,
        stocks=stocks.astype(np.int32),
        stock_names=grid.names[used],
        characteristics=characteristics,
        characteristic_names=tuple(names),
        next_returns=np.where(is_due, np.nan_to_num(holdings.next[rows]), np.nan),
        late=late,
        halts=np.array(halts),
        market_values=None if inputs.market_values is None else inputs.market_values[rows],
        extras=extras,
        groups=inputs.groups,
        is_open=not is_realised[last],
        counts=counts,
        coverage=coverage,
        origin=PanelOrigin(options=replace(options, characteristics=names)),
    )
    return panel, sorted(identifiers)


def describe(panel: StockPanel, options: PanelOptions) -> list[str]:
    """Sentences on the sample, and on what was filled in or left out."""
    counts = panel.counts
    sizes = np.diff(panel.offsets)
    names = panel.characteristic_names
    due = counts["next_returns"]
    inputs = "characteristics" if options.scores is None else "scores"
    sentences = {
        "delistings": "Delistings, each compounded into the stock's last return: {:,}.",
        "delistings_included": "Delisting returns that the row's return holds already: {:,}.",
        "failures_filled": "Failures without a delisting return, given -30%: {:,}.",
        "other_delistings_filled": "Other delistings without one, given 0: {:,}.",
        "rows_left_out": "Rows left out (no characteristics, no price, halted or delisted): {:,}.",
        "late_returns": "Moves across halts, each booked when its stock trades again: {:,}.",
        "periods_too_small": f"Periods skipped, with under {options.min_stocks} stocks: {{:,}}.",
        "periods_without_returns": "Periods skipped, with next returns all but absent: {:,}.",
    }
    return [
        f"Characteristics ({len(names)}), ranked within each period: {listing(names) or 'none'}.",
        *(text.format(counts[name]) for name, text in sentences.items() if counts.get(name)),
        f"Of {due:,} next returns, {counts['next_returns_filled']:,} are missing and count as 0.",
        f"Sample: {len(sizes):,} {panel.frequency} periods, {panel.periods[0]} to "
        f"{panel.periods[-1]}, with {how_many(sizes, len(panel.stock_names))} stocks each.",
        _Pairing.of(panel, inputs, panel.span, 0),
    ]


def with_timing(panel: StockPanel, horizon: int, execution_lag: int) -> StockPanel:
    """The panel, with its note on which row forecasts which returns true of this timing."""
    notes = (
        _Pairing.of(panel, note.inputs, horizon, execution_lag)
        if isinstance(note, _Pairing)
        else note
        for note in panel.notes
    )
    return replace(panel, notes=tuple(notes))


class _Pairing(str):
    """The note on the last `inputs` whose returns are known, and on which returns those are."""

    inputs: str

    @classmethod
    def of(cls, panel: StockPanel, inputs: str, horizon: int, lag: int) -> "_Pairing":
        # A panel that is too short for this timing is refused later.
        first = max(panel.realised - max(horizon // panel.span, 1), 0)
        formed = panel.periods[max(first - lag, 0)]
        earned = str(panel.return_periods[first])
        if horizon > 1:
            earned = f"the {horizon} periods from {earned} on"
        note = cls(f"The {inputs} of {formed} forecast the returns of {earned}.")
        note.inputs = inputs
        return note


def how_many(counts: np.ndarray, total: int) -> str:
    """The range of a count by period, and what it is out of."""
    least, most = counts.min(), counts.max()
    return f"{total:,}" if least == total else f"{least:,} to {most:,} of {total:,}"


def _late_returns(
    late: LateReturns, rows: np.ndarray, is_kept: np.ndarray, is_realised: np.ndarray
) -> LateReturns:
    """The moves across halts of the panel's `rows`. One in a skipped period waits for the next."""
    realised = np.flatnonzero(is_realised)
    due = realised.searchsorted(late.periods)
    is_booked = np.isin(late.rows, rows) & (due < len(realised))
    periods = np.cumsum(is_kept)[realised[due[is_booked]]] - 1
    return LateReturns(rows.searchsorted(late.rows[is_booked]), periods, late.returns[is_booked])


def _has_characteristics(
    inputs: PanelInputs, names: Sequence[str], among: np.ndarray
) -> np.ndarray:
    """Which rows have enough characteristics. It reads only as many columns as settle that."""
    share = 1 if inputs.options.max_missing is None else inputs.options.max_missing
    # Scores made elsewhere need no characteristic.
    needed = max(len(names) - int(share * len(names) + 1e-9), int(inputs.options.scores is None))
    known = np.where(among, 0, needed).astype(np.int32)
    for first in range(0, len(names), inputs.threads):
        if not (known < needed).any():
            break
        # All the rows, since a code such as -99 is told from the values before it.
        for values in in_threads(
            lambda name: inputs.load(name, inputs.grid.origins),
            names[first : first + inputs.threads],
            inputs.threads,
        ):
            known += ~np.isnan(values)
    return among & (known >= needed)
