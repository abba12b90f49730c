"""A column of returns or prices to decimal excess returns by period."""

import re
import warnings
from dataclasses import dataclass, replace

import pandas as pd

from ridgeless.data.checks import units
from ridgeless.data.columns import WELCH_GOYAL, Column
from ridgeless.data.options import TARGET_FREQUENCIES, ReadOptions
from ridgeless.data.periods import (
    FREQUENCIES,
    LONGEST_WEEKEND_DAYS,
    Frequency,
    are_labels,
    find_frequency,
    last_days,
    to_periods,
)
from ridgeless.data.sampling import Calendar, days_later, next_trading_days, sample
from ridgeless.errors import InputError, RidgelessWarning
from ridgeless.words import listing, option

# Leverage can lose more than everything, but not as much as CRSP's codes, from -44 down.
_WORST_STATED_RETURN = -10
NO_RATE_NOTE = "No risk-free rate is subtracted: the returns are taken as excess returns."
_LONGEST_WEEKEND = pd.Timedelta(days=LONGEST_WEEKEND_DAYS)


@dataclass(frozen=True, eq=False)
class Target:
    returns: pd.DataFrame  # On the calendar's periods, NaN where there is none.
    calendar: Calendar
    days: pd.PeriodIndex  # Those with a value, if the column is daily.
    is_running: bool  # The period after the calendar's last has begun, and was left out.
    notes: list[str]
    last_row: pd.Period  # The last period that its file has a row for, even an empty one.
    last_date: pd.Timestamp  # Of its last value.


def read_targets(columns: list[Column], risk_free: Column | None, options: ReadOptions) -> Target:
    """The columns on one calendar. A period closes with the first of them to close."""
    each = [_read_target(column, risk_free, options, len(columns) == 1) for column in columns]
    if len(each) == 1:
        return each[0]
    frequency = each[0].calendar.frequency
    for column, target in zip(columns, each, strict=True):
        if target.calendar.frequency.name != frequency.name:
            raise InputError(
                f"{columns[0].name!r} is {frequency.name} and {column.name!r} is "
                f"{target.calendar.frequency.name}. Pass {option('frequency')} to compound the "
                "faster one, or run them apart."
            )
    returns = pd.concat([target.returns for target in each], axis=1, sort=True)
    if frequency.name != "daily":
        returns = returns.reindex(pd.period_range(returns.index[0], returns.index[-1]))
    closes = pd.concat([pd.Series(t.calendar.closes, t.calendar.periods) for t in each])
    closes = closes.groupby(level=0).min().reindex(returns.index)
    closes = closes.fillna(last_days(returns.index).to_series(returns.index))
    days = each[0].days.append([target.days for target in each[1:]]).unique().sort_values()
    names = listing(column.name for column in columns)
    notes = [f"Targets ({len(each):,}), each read as the first is: {names}.", *each[0].notes]
    calendar = Calendar(returns.index, pd.DatetimeIndex(closes), frequency, options.last_complete)
    is_running = any(target.is_running for target in each)
    last_row, last_date = max(t.last_row for t in each), max(t.last_date for t in each)
    return Target(returns, calendar, days, is_running, notes, last_row, last_date)


def _read_target(
    column: Column, risk_free: Column | None, options: ReadOptions, is_alone: bool
) -> Target:
    """Returns over the finished periods of the column, or of the slower frequency asked for."""
    values, what = column.values(), f"data in {column.name!r}"
    own = find_frequency(values.index, what, TARGET_FREQUENCIES)
    dates = values.index
    values = values.set_axis(to_periods(dates, own, what))
    days = values.index if own.name == "daily" else pd.PeriodIndex([], freq="D")
    closes = pd.Series(last_days(values.index) if are_labels(dates, own) else dates, values.index)
    if own.name != "daily":
        values = values.reindex(pd.period_range(values.index[0], values.index[-1]))
        closes = closes.reindex(values.index).fillna(
            last_days(values.index).to_series(values.index)
        )
    calendar = Calendar(values.index, pd.DatetimeIndex(closes), own, options.last_complete)

    if options.prices:
        check_prices(values)
        returns, unit = values / values.shift(1) - 1, "prices, of which the first gives no return"
    else:
        returns, unit = decimal_returns(values, column.has_percent_signs, own, options, is_alone)
    notes = [f"The target {column.name!r} is {own.name}, read as {unit}."]
    if own.name == "daily" and (
        blank := len(column.table.values[dates[0] : dates[-1]]) - len(dates)
    ):
        notes.append(f"{blank:,} dated rows have no {column.name!r} and are taken for holidays.")
    if earlier := (column.table.values.index < dates[0]).sum():
        notes.append(f"The file's first {earlier:,} rows have no {column.name!r}.")
    rate = pd.Series(0.0, returns.index)
    if risk_free:
        rate, note = risk_free_returns(
            risk_free, column.heading, calendar, str(options.risk_free_unit)
        )
        notes.append(note)
    elif (column.file, column.heading) == (WELCH_GOYAL, "mkt"):
        notes.append("It is the market's return less the risk-free rate in the same file.")
    else:
        notes.append(NO_RATE_NOTE)

    is_running = ends_unfinished(calendar)
    last_row = pd.Period(column.table.last_date or dates[-1], own.code)
    if options.frequency and options.frequency != own.name:
        slower = FREQUENCIES[options.frequency]
        returns, rate, calendar, is_partial = _compound(returns, rate, calendar, slower)
        is_running |= is_partial
        last_row = calendar.periods[0]  # An empty row among faster ones is a holiday.
        notes.append(f"Its returns are compounded to whole {slower.unit}s.")
    if is_running := is_running and not options.last_complete:
        notes.append(unfinished_note(calendar))
        calendar = replace(calendar, periods=calendar.periods[:-1], closes=calendar.closes[:-1])
    notes.append(f"A year counts as {calendar.frequency.per_year} periods.")
    excess = (returns - rate).reindex(calendar.periods).to_frame(column.name)
    return Target(excess, calendar, days, is_running, notes, last_row, dates[-1])


def check_prices(values: pd.Series) -> None:
    if len(wrong := values[values <= 0]):
        raise InputError(
            f"{values.name!r} is {wrong.iloc[0]:g} in {units.place(wrong.index[0])}, which is not "
            f"a price. Correct it, or leave out {option('prices')} if the column holds returns."
        )


def decimal_returns(
    values: pd.Series, has_signs: bool, frequency: Frequency, options: ReadOptions, is_alone: bool
) -> tuple[pd.Series, str]:
    """Returns as decimals, and their unit in words, unless the values do not fit that unit."""
    name = values.name
    divide = options.percent and not has_signs
    returns = values / 100 if divide else values
    is_percent = bool(options.percent or has_signs)
    if options.percent is False and not is_percent:
        units.check_rows(returns, "", jumps=False, worst=_WORST_STATED_RETURN)
        return returns, "decimal returns"
    insist = "" if is_percent else "For true decimals, pass percent=False (--no-percent)."
    limit = units.LARGEST_TYPICAL_MOVE if is_percent else units.LARGEST_UNSTATED_MOVE
    is_level, examples = units.are_levels(returns), units.examples(values)
    if units.are_too_large(returns, frequency.per_year, limit):
        hints = [] if is_percent else [f"{option('percent')} if they are in percent"]
        hints.insert(0 if is_level else 1, f"{option('prices')} if they are prices")
        message = (
            f"The values of {name!r} ({examples}) are too large for {frequency.name} returns in "
            f"{'percent' if is_percent else 'decimals'}. Pass {', or '.join(hints)}. {insist}"
        )
        raise InputError(message.strip())
    either = insist and f"If the whole column is in percent, pass {option('percent')}. {insist}"
    units.check_rows(returns, either, jumps=is_alone and not is_percent)
    # Gross returns and the prices of cheap things are small enough to pass for percentages.
    if is_level:
        _warn(f"{name!r} is always positive and moves slowly. If it holds prices, pass", "prices")
    elif divide and units.typical_move(returns, frequency.per_year) < units.SMALLEST_TYPICAL_MOVE:
        _warn(f"{name!r} ({examples}) looks like decimals. If it is, leave out", "percent")
    return returns, "percent" if is_percent else "decimal returns"


def _warn(text: str, name: str) -> None:
    warnings.warn(f"{text} {option(name)}.", RidgelessWarning, stacklevel=6)


def risk_free_returns(
    column: Column, target: str, calendar: Calendar, unit: str
) -> tuple[pd.Series, str]:
    """The risk-free return of each period."""
    if re.search(r"[-_ ]rf$|excess|^ret_exc(_|$)", target, re.IGNORECASE):
        raise InputError(
            f"By its name, {target!r} is already an excess return. Leave out "
            f"{option('risk_free')}, or rename the column."
        )
    sampled, frequency = sample(column.values(), calendar), calendar.frequency
    divide = unit.endswith("percent") and not column.has_percent_signs
    rate = sampled.values / 100 if divide else sampled.values
    is_annual = unit.startswith("annual")
    if is_annual:
        # A yield quoted at one period's end is earned during the next. The first has only its own.
        is_first = rate.notna().cumsum() == 1
        rate = rate.shift(1).fillna(rate.where(is_first)) / frequency.per_year
    elif sampled.frequency.name != frequency.name:
        raise InputError(
            f"{column.name!r} is {sampled.frequency.name} and the target is {frequency.name}, so "
            f"it is not a return per period. Use a rate per year, with {option('risk_free_unit')} "
            "'annual-percent' or 'annual-decimal'."
        )
    yearly = rate.mean() * frequency.per_year
    if yearly > (1 if is_annual else 0.2):
        raise InputError(
            f"Read as {unit!r}, {column.name!r} averages {yearly:.0%} a year. Check "
            f"{option('risk_free_unit')}: a rate per year is 'annual-percent' or 'annual-decimal'."
        )
    return rate, f"{column.name!r} is subtracted, read as {unit}: {yearly:.2%} a year on average."


def ends_unfinished(calendar: Calendar) -> bool:
    """Whether the last row is a period so far, as in a download made in the middle of a month."""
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


def unfinished_note(calendar: Calendar) -> str:
    return (
        f"{calendar.periods[-1]} is unfinished and is left out. If it is over, pass "
        f"{option('last_complete')}."
    )


def _compound(
    returns: pd.Series, rate: pd.Series, calendar: Calendar, slower: Frequency
) -> tuple[pd.Series, pd.Series, Calendar, bool]:
    """Returns and rates by slower period, its calendar, and whether its last period is partial."""
    own = calendar.frequency
    if slower.per_year > own.per_year or own.name == "weekly":
        raise InputError(
            f"The target is {own.name}, and its returns do not add up to {slower.name} ones. "
            f"Leave out {option('frequency')}, or supply daily data."
        )
    groups = calendar.periods.asfreq(slower.code)
    if own.name == "daily":
        before = days_later(calendar.closes[:1], -1, own.week).to_period(slower.code)[0]
        after = next_trading_days(calendar.closes, 1).to_period(slower.code)[0]
    else:
        before, after = (
            (calendar.periods[at] + by).asfreq(slower.code) for at, by in ((0, -1), (-1, 1))
        )
    both = pd.DataFrame({"returns": returns, "rate": rate}).set_axis(groups)
    whole = both.notna().groupby(level=0).all() & (groups.unique() != before)[:, None]
    both = ((1 + both).groupby(level=0).prod() - 1).where(whole)
    closes = pd.DatetimeIndex(calendar.closes.to_series(groups).groupby(level=0).last())
    calendar = Calendar(both.index, closes, slower, calendar.is_complete)
    return both["returns"], both["rate"], calendar, after == groups[-1]
