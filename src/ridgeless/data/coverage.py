"""The periods that a target and all of its predictors cover."""

from collections.abc import Sequence

import pandas as pd

from ridgeless.data.options import ReadOptions
from ridgeless.data.periods import trading_days
from ridgeless.data.sampling import Sampled
from ridgeless.data.span import bound
from ridgeless.data.target import Target
from ridgeless.errors import InputError, Note, warn
from ridgeless.words import listing, option


def complete_span(
    needed: pd.DataFrame, target: Target, codes: dict[str, str], notes: list[Note]
) -> pd.PeriodIndex:
    """The periods in which every column has a value. A gap among them is an error."""
    known = needed.notna()
    frequency = target.calendar.frequency
    complete = needed.index[known.all(axis=1)]
    if complete.empty:
        spans = listing(
            f"{name} {column.first_valid_index()} to {column.last_valid_index()}"
            if column.notna().any()
            else f"{name} none"
            for name, column in needed.items()
        )
        raise InputError(
            f"No period of the target has every column. Their spans: {spans}. Check the dates, or "
            f"leave a predictor out with {option('exclude')}."
        )
    inside = known.loc[complete[0] : complete[-1]]
    broken = inside.columns[~inside.all()]
    if len(broken):
        name = broken[-1]
        holes = inside.index[~inside[name]]
        advice = "Nothing is filled in: supply the values, "
        if name != needed.columns[-1]:
            advice = (
                "Only a short gap is filled in: supply the values, leave the column out with "
                f"{option('exclude')}, pass {option('ragged')} for the adaptive model, "
            )
        raise InputError(
            f"{name!r} has no value for {holes[0]} ({len(holes):,} missing in all, the last in "
            f"{holes[-1]}). {advice}or keep one side of the gap with {option('start')} or "
            f"{option('end')}.{explain_codes(codes, [name])}"
        )
    first_day, last_day = complete[0].asfreq("D", "start"), complete[-1].asfreq("D", "end")
    days = target.days[(target.days >= first_day) & (target.days <= last_day)]
    if len(days):
        trading_days(days, days)
    before = known.loc[: complete[0]].iloc[:-1]
    if len(before):
        notes.append(_lost_periods_note("first", before.index, before.iloc[-1], frequency.unit))
    after = known.loc[complete[-1] :].iloc[1:]
    if len(after):
        note = _lost_periods_note("last", after.index, after.iloc[0], frequency.unit)
        notes.append(note)
        if len(after) > frequency.per_year:
            warn(note.kind, note)
    return complete


def _lost_periods_note(side: str, lost: pd.PeriodIndex, is_known: pd.Series, unit: str) -> Note:
    """`is_known` says which columns have a value in the lost period nearest to the sample."""
    return Note(
        f"The {side} {len(lost):,} of the target's {unit}s ({lost[0]} to {lost[-1]}) are lost for "
        f"lack of {listing(is_known.index[~is_known])}. To keep them, supply the values or "
        f"{option('exclude')} such a predictor.",
        "sample",
    )


def describe_missing(predictors: pd.DataFrame, unit: str) -> list[Note]:
    """A note on any values that the kept periods lack."""
    missing = predictors.isna().sum()
    if not missing.any():
        return []
    counts = listing(f"{name} {count:,}" for name, count in missing.items() if count)
    return [Note(f"Kept despite {unit}s without a value: {counts}.", "missing")]


def last_row(
    needed: pd.DataFrame, sampled: dict[str, Sampled], target: Target, options: ReadOptions
) -> tuple[pd.Period, tuple[str, ...]]:
    """The last period that the target, or a predictor of its frequency, has, and what it lacks."""
    frequency = target.calendar.frequency
    last = needed.index[-1]
    ends = {
        name: found.last_period.asfreq(last.freq, "start")
        for name, found in sampled.items()
        if found.frequency == frequency
    }
    latest = max([last, target.last_row, *ends.values()])
    if end := bound("end", options.end):
        latest = min(latest, end.asfreq(last.freq, "end"))
    if latest > last and last == target.calendar.periods[-1] and not target.is_unfinished:
        behind = [name for name, period in ends.items() if period < latest]
        return latest, (needed.columns[-1], *behind)
    return last, tuple(needed.columns[needed.iloc[-1].isna()])


def explain_codes(codes: dict[str, str], names: Sequence[str]) -> str:
    """A sentence to add to a message about values that these columns lack."""
    coded = listing(f"{codes[name]} in {name!r}" for name in names if name in codes)
    if not coded:
        return ""
    return f" Read as missing, for lying far below the other values: {coded}."
