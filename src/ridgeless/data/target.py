"""Conversion of columns of returns or prices to decimal excess returns by period."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.checks.prices import price_returns
from ridgeless.data.checks.rolls import check_rolls
from ridgeless.data.checks.targets import check_target
from ridgeless.data.checks.units import check_unit
from ridgeless.data.columns import WELCH_GOYAL, Column
from ridgeless.data.compounding import compound
from ridgeless.data.holidays import on_common_days
from ridgeless.data.options import ReadOptions
from ridgeless.data.periods import (
    FREQUENCIES,
    LONGEST_WEEKEND_DAYS,
    Frequency,
    find_frequency,
    last_days,
    period_code,
)
from ridgeless.data.risk_free import NO_RATE_NOTE, refuse_excess, risk_free_returns
from ridgeless.data.sampling import LONGEST_GAP, Calendar, days_later, next_trading_days
from ridgeless.data.target_rows import TargetRows, target_rows
from ridgeless.errors import InputError, Note
from ridgeless.words import listing, option

_LONGEST_WEEKEND = pd.Timedelta(days=LONGEST_WEEKEND_DAYS)


@dataclass(frozen=True, eq=False)
class Target:
    """The excess returns of one or more targets, on one calendar."""

    returns: pd.DataFrame  # On the calendar's periods, NaN where there is none.
    calendar: Calendar
    closes: pd.DataFrame  # The day on which each period closed for each column.
    days: pd.PeriodIndex  # Those with a value, if the columns are daily.
    is_unfinished: bool  # The period after the calendar's last has begun, and was left out.
    notes: list[Note]
    last_row: pd.Period  # The last period that its file has a row for, even an empty one.
    last_date: pd.Timestamp  # Of its last value.
    new_names: dict[str, str]  # Of the columns whose own names no longer say what they hold.

    def calendar_of(self, name: str) -> Calendar:
        """The calendar with one column's own closes."""
        closes = self.closes[name].fillna(self.calendar.closes.to_series(self.calendar.periods))
        return replace(self.calendar, closes=pd.DatetimeIndex(closes))


def read_targets(columns: list[Column], risk_free: Column | None, options: ReadOptions) -> Target:
    """Read the targets onto one calendar. A period closes when the first of them closes."""
    is_lead = not options.prices and all(headings.is_next_return(c.field) for c in columns)
    groups = target_rows(columns, options, is_lead)
    parts = [_excess_returns(rows, risk_free, options) for rows in groups]
    frequency, notes = parts[0].frequency, parts[0].notes
    if others := [part for part in parts if part.frequency.name != frequency.name]:
        raise InputError(
            f"{parts[0].returns.columns[0]!r} is {frequency.name} and "
            f"{others[0].returns.columns[0]!r} is {others[0].frequency.name}. Pass "
            f"{option('frequency')} to compound the faster one, or run them apart."
        )
    returns = pd.concat([part.returns for part in parts], axis=1, sort=True)
    returns = returns[[column.name for column in columns if column.name in returns]]
    if frequency.name != "daily":
        returns = returns.reindex(pd.period_range(returns.index[0], returns.index[-1]))
    closes = pd.concat([part.closes for part in parts], axis=1).reindex(returns.index)
    is_compounded = any(rows.frequency.name != frequency.name for rows in groups)
    calendar = Calendar(
        returns.index, _first_closes(closes), frequency, options.last_complete, is_compounded
    )
    if len(columns) > 1:
        names = listing(returns.columns)
        notes.insert(
            0,
            Note(f"Targets ({returns.shape[1]:,}), each read as the first is: {names}.", "sample"),
        )
    if is_lead:
        notes.append(
            Note(
                "By its name it holds the next period's return, so it is moved to that period.",
                "timing",
            )
        )

    latest = [part for part in parts if part.returns.index[-1] == returns.index[-1]]
    is_unfinished = all(part.is_unfinished for part in latest) and not options.last_complete
    if is_unfinished:
        notes.append(unfinished_note(calendar))
        returns, closes = returns.iloc[:-1], closes.iloc[:-1]
    # An empty row among faster ones is a holiday.
    last_rows = [rows.last_row for rows in groups if rows.frequency.name == frequency.name]
    last_row = max(last_rows, default=calendar.periods[0])
    code = period_code(calendar.closes, frequency)
    periods = returns.index.asfreq(code, "start")
    notes.append(Note(f"A year counts as {frequency.per_year} periods.", "dates"))
    daily = [rows.values.index for rows in groups if rows.frequency.name == "daily"]
    return Target(
        returns.set_axis(periods),
        replace(calendar, periods=periods, closes=calendar.closes[: len(periods)]),
        closes.set_axis(periods),
        daily[0] if daily else pd.PeriodIndex([], freq="D"),
        is_unfinished,
        notes,
        last_row.asfreq(code, "start"),
        max(rows.last_date for rows in groups),
        _new_names(columns),
    )


@dataclass(frozen=True, eq=False)
class _FrequencyGroup:
    """The excess returns of the columns that share a frequency."""

    returns: pd.DataFrame
    closes: pd.DataFrame
    frequency: Frequency
    is_unfinished: bool
    notes: list[Note]


def _excess_returns(
    rows: TargetRows, risk_free: Column | None, options: ReadOptions
) -> _FrequencyGroup:
    """Returns over the columns' own periods, or over those of the slower frequency asked for."""
    first = rows.columns[0]
    own = rows.frequency
    closes = rows.closes
    returns, unit = _simple_returns(rows, options)
    notes = [
        Note(f"The target {first.name!r} is {own.name}, read as {unit}.", "units"),
        *rows.notes,
    ]
    slower = FREQUENCIES[options.frequency or own.name]
    if slower.name == "daily" == own.name and returns.shape[1] > 1:
        common = on_common_days(returns)
        if len(common) < len(returns):
            notes.append(
                Note(
                    f"The markets' holidays differ. The returns of {len(returns) - len(common):,} "
                    "days are compounded into the next day that they share.",
                    "dates",
                )
            )
            own = find_frequency(common.index, "targets")
        returns = common
        closes = closes.loc[common.index]
    calendar = Calendar(returns.index, _last_closes(closes), own, options.last_complete)
    rate = pd.Series(0.0, returns.index)
    if risk_free:
        for name in dict.fromkeys(column.field for column in rows.columns):
            refuse_excess(name)
        rate, note = risk_free_returns(
            risk_free, first.field, calendar, str(options.risk_free_unit)
        )
        notes.append(note)
    elif (first.file, first.heading) == (WELCH_GOYAL, "mkt"):
        notes.append(
            Note("It is the market's return less the risk-free rate in the same file.", "units")
        )
    else:
        notes.append(NO_RATE_NOTE)
    is_unfinished = not rows.has_later_values and ends_unfinished(calendar)
    if slower.name == own.name:
        return _FrequencyGroup(returns.sub(rate, axis=0), closes, own, is_unfinished, notes)

    if slower.per_year > own.per_year or own.name == "weekly":
        raise InputError(
            f"The target is {own.name}, and its returns do not add up to {slower.name} ones. "
            f"Leave out {option('frequency')}, or supply daily data."
        )
    excess = _compounded_excess(returns, rate, rows, slower)
    closes = closes.groupby(closes.index.asfreq(slower.code)).max()
    if not rows.has_later_values and _next_period(calendar).asfreq(slower.code) == excess.index[-1]:
        is_unfinished = True
    notes.append(Note(f"Its returns are compounded to whole {slower.unit}s.", "dates"))
    return _FrequencyGroup(excess, closes, slower, is_unfinished, notes)


def _simple_returns(rows: TargetRows, options: ReadOptions) -> tuple[pd.DataFrame, str]:
    """Checked decimal returns, and the columns' unit in words."""
    values = rows.values
    per_year = rows.frequency.per_year
    if options.prices:
        return _price_returns(rows, options), "prices, of which the first gives no return"
    values = values.where(pd.Series(rows.is_in_span, values.index), axis=0)
    is_alone = len(rows.columns) == 1
    has_signs = np.array([column.has_percent_signs for column in rows.columns])
    is_log = np.array([_is_log(column, options) for column in rows.columns])
    returns = values / np.where(bool(options.percent) & ~has_signs, 100, 1)
    if is_log.any():
        with np.errstate(over="ignore"):  # The checks below refuse such values.
            returns.loc[:, is_log] = np.expm1(returns.loc[:, is_log])
    if has_signs.any():
        check_unit(returns.loc[:, has_signs], per_year, True, is_alone)
    if not has_signs.all():
        check_unit(returns.loc[:, ~has_signs], per_year, options.percent, is_alone)
    check_target(returns, per_year, check_units=options.percent is not False)
    unit = "percent" if options.percent or has_signs[0] else "decimal returns"
    return returns, f"log returns ({unit}), and turned into simple ones" if is_log[0] else unit


def _price_returns(rows: TargetRows, options: ReadOptions) -> pd.DataFrame:
    """The returns of prices, which stand over a holiday or a halt so that the next one spans it."""
    values = rows.values
    frequency = rows.frequency
    standing = values.ffill(limit_area="inside")
    prices = standing if frequency.name == "daily" else values
    returns = price_returns(prices, frequency.per_year, check_jumps=options.percent is not False)
    returns = returns.where(values.notna())
    check_rolls(returns, rows.labels_of)
    if frequency.name == "daily":
        return returns
    places = values.notna().mul(np.arange(len(values)), axis=0).where(values.notna())
    is_short = places.bfill() - places.ffill() <= LONGEST_GAP[frequency.name] + 1
    # A period that every asset lacks is a fault of the file, and no halt.
    is_halted = values.isna() & is_short & values.notna().any(axis=1).to_numpy()[:, None]
    prices = values.mask(is_halted, standing)
    spans_halt = is_halted | is_halted.shift(1, fill_value=False)
    return returns.mask(spans_halt, prices / prices.where(prices > 0).shift(1) - 1)


def _is_log(column: Column, options: ReadOptions) -> bool:
    if options.log_returns is None:
        return headings.is_log_return(column.field)
    return options.log_returns


def _new_names(columns: list[Column]) -> dict[str, str]:
    """New names for converted targets, whose old ones said "next" or "log"."""
    new_names = {}
    for column in columns:
        words = []
        if headings.is_later_return(column.name) or headings.is_next_return(column.name):
            words.append(headings.REALISED)
        if headings.is_log_return(column.name):
            words.append(headings.SIMPLE)
        if words:
            new_names[column.name] = f"{column.name} ({', '.join(words)})"
    return new_names


def _compounded_excess(
    returns: pd.DataFrame, rate: pd.Series, rows: TargetRows, slower: Frequency
) -> pd.DataFrame:
    """Excess returns by slower period. An asset's first part-period is dropped."""
    is_listed = rows.values.notna()
    is_live = is_listed.cummax() & returns.notna()[::-1].cummax()[::-1]
    rates = is_live.mul(rate, axis=0).where(is_live)
    # A day without a return is a holiday, unless it has the first price.
    is_due = is_listed & (is_listed.cumsum() == 1) if rows.frequency.name == "daily" else is_live
    is_missing = (is_due & returns.isna()) | (is_live & rates.isna())
    excess = compound(returns, slower.code) - compound(rates, slower.code)
    excess = excess.mask(is_missing.groupby(returns.index.asfreq(slower.code)).any())
    firsts = returns.index[is_listed.to_numpy().argmax(axis=0)]
    if rows.frequency.name == "daily":
        before = days_later(firsts.to_timestamp(), -1, rows.frequency.week).to_period(slower.code)
    else:
        before = (firsts - 1).asfreq(slower.code)
    return excess.mask(excess.index.asi8[:, None] == before.asi8)


def _next_period(calendar: Calendar) -> pd.Period:
    if calendar.frequency.name == "daily":
        return next_trading_days(calendar.closes, 1).to_period("D")[0]
    return calendar.periods[-1] + 1


def _first_closes(closes: pd.DataFrame) -> pd.DatetimeIndex:
    """Each period's earliest close. An asset that ends within a period does not close it."""
    days = closes.to_numpy("datetime64[D]").copy()
    latest = np.fmax.reduce(days, axis=1)
    final_rows = len(days) - 1 - np.isnat(days[::-1]).argmin(axis=0)
    has_ended = days[final_rows, np.arange(days.shape[1])] < latest[final_rows] - _LONGEST_WEEKEND
    days[final_rows[has_ended], np.flatnonzero(has_ended)] = np.datetime64("NaT", "D")
    return _fill_with_period_ends(np.fmin.reduce(days, axis=1), closes.index)


def _last_closes(closes: pd.DataFrame) -> pd.DatetimeIndex:
    return _fill_with_period_ends(
        np.fmax.reduce(closes.to_numpy("datetime64[D]"), axis=1), closes.index
    )


def _fill_with_period_ends(days: np.ndarray, periods: pd.PeriodIndex) -> pd.DatetimeIndex:
    ends = last_days(periods).to_numpy("datetime64[D]")
    return pd.DatetimeIndex(np.where(np.isnat(days), ends, days))


def ends_unfinished(calendar: Calendar) -> bool:
    """Whether the last period is unfinished, as in a download made in the middle of a month."""
    if calendar.frequency.name == "daily":
        return False
    ends = last_days(calendar.periods)
    today = pd.Timestamp.today().normalize()
    if calendar.frequency.name == "weekly":
        # Only a week dated on its Monday is dated before it closes.
        is_label = (calendar.closes[-4:].day_of_week == 0).all()
        return bool(is_label and calendar.closes[-1] <= today < ends[-1] - pd.Timedelta(days=2))
    early = ends[-13:] - calendar.closes[-13:]
    stops_short = early[:-1].max() <= _LONGEST_WEEKEND < early[-1]
    last_weekday = pd.offsets.BDay().rollback(ends[-1])
    return bool(stops_short or calendar.periods[-1].start_time <= today < last_weekday)


def unfinished_note(calendar: Calendar) -> Note:
    """The note that the calendar's last period is left out."""
    return Note(
        f"{calendar.periods[-1]} is unfinished and is left out. If it is over, pass "
        f"{option('last_complete')}.",
        "sample",
    )
