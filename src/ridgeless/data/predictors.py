"""Selection, transformation and sampling of the predictors that all targets share."""

from collections.abc import Sequence

import pandas as pd

from ridgeless.data.checks import headings
from ridgeless.data.checks.leaks import future_predictors
from ridgeless.data.checks.outliers import without_wild_values
from ridgeless.data.checks.weeks import check_week_dates
from ridgeless.data.columns import Column, find, find_all, matches
from ridgeless.data.options import ReadOptions
from ridgeless.data.periods import LONGEST_CLOSURE_DAYS, Frequency
from ridgeless.data.sampling import IRREGULAR, Calendar, Sampled, describe_gaps, sample_each
from ridgeless.data.span import span_days
from ridgeless.data.transforms import transformed
from ridgeless.errors import InputError, Note, OptionError, warn
from ridgeless.words import listing, option

# A twelve-month signal needs this long to begin, and is worth the wait.
_LONGEST_WAIT = pd.Timedelta(days=370)


def choose_shared(
    columns: Sequence[Column],
    taken: Sequence[Column],
    templated: Sequence[str],
    options: ReadOptions,
    notes: list[Note],
) -> list[Column]:
    """The predictors that all targets share. `taken` are the columns that have another role."""
    if options.predictors:
        chosen = find_all(columns, [name for name in options.predictors if name not in templated])
    else:
        chosen = [column for column in columns if column.is_data]
    others = set(taken)
    chosen = [column for column in chosen if column not in others]
    if later := [column for column in chosen if headings.is_later_return(column.name)]:
        notes.append(warn("leak", headings.later_returns_note(column.name for column in later)))
    return [column for column in chosen if column not in later]


def find_transforms(
    columns: Sequence[Column], predictors: Sequence[Column], options: ReadOptions
) -> dict[Column, str]:
    """The transform of each predictor that has one. A column's own name outranks a pattern."""
    by_pattern: dict[Column, str] = {}
    by_name: dict[Column, str] = {}
    for name, value in options.transforms.items():
        transform = str(value)
        if any(name in (column.name, column.field) for column in columns):
            named = [column for column in predictors if name in (column.name, column.field)]
            by_name |= dict.fromkeys(named, transform)
        elif "{}" in name or "*" in name or "?" in name:
            named = [column for column in predictors if matches(column, name.replace("{}", "*"))]
            if transform == "fred-md":
                named = [column for column in named if column.transform_code]
            by_pattern |= dict.fromkeys(named, transform)
        else:
            found = find(columns, name)
            named = [found] if found in predictors else []
            by_name |= dict.fromkeys(named, transform)
        if not named:
            wanted = "a predictor with a FRED-MD code" if transform == "fred-md" else "a predictor"
            raise OptionError(f"{option('transforms')} names {name!r}, which is not {wanted}.")
    return by_pattern | by_name


def predictor_values(
    column: Column, transform: str | None, calendar: Calendar, options: ReadOptions
) -> pd.Series:
    """A predictor by its own dates."""
    first, _ = span_days(options, calendar.frequency.code)
    values = column.values()
    if transform == "fred-md":
        transform = column.transform_code
        if not transform:
            raise OptionError(
                f"The file gives no FRED-MD code for {column.name!r}. Name its transform."
            )
    if transform is None or values.empty:
        return values
    # A change would spread one wild value over two rows, where it passes for a shift of level.
    table, notes = without_wild_values(values.to_frame())
    for note in notes:
        warn(note.kind, note)
    return transformed(table.iloc[:, 0], transform, calendar, first)


def sample_shared(
    chosen: Sequence[Column],
    lags: dict[Column, int],
    transforms: dict[Column, str],
    calendar: Calendar,
    first_day: pd.Timestamp,
    options: ReadOptions,
    notes: list[Note],
) -> dict[str, Sampled]:
    """The predictors on the target's calendar, but for those that start late and were not named.

    Only first dates decide which are late, so appending rows cannot change the choice.
    """
    if unknown := [column.name for column in lags if column not in chosen]:
        raise OptionError(f"{option('lags')} names {unknown[0]!r}, which is not a predictor.")
    dates = {column: column.values().index for column in chosen}
    starts = {column: index[0] for column, index in dates.items() if len(index)}
    if empty := [column.name for column in chosen if column not in starts]:
        if options.predictors or not starts:
            raise InputError(
                f"There are no values in {listing(empty)}. Fill them in, or leave them out with "
                f"{option('exclude')}."
            )
        notes.append(Note(f"Left out for having no values: {listing(empty)}.", "left_out"))
    if starts and not (options.predictors or options.ragged):
        begins = max(first_day, min(starts.values()))
        late = {c: day for c, day in starts.items() if day > begins + _LONGEST_WAIT}
        if late:
            listed = listing(f"{column.name} ({day:%Y-%m})" for column, day in late.items())
            message = (
                f"Left out for starting over a year after {begins:%Y-%m}: {listed}. To use them "
                f"on a shorter sample, pass {option('start')} {max(late.values()):%Y-%m} or name "
                f"the {option('predictors')}. For the adaptive model, pass {option('ragged')}."
            )
            notes.append(warn("left_out", message))
            starts = {column: day for column, day in starts.items() if column not in late}
    series = (
        (predictor_values(column, transforms.get(column), calendar, options), lags.get(column, 0))
        for column in starts
    )
    each = zip(starts, sample_each(series, calendar), strict=True)
    sampled = {column.name: found for column, found in each}
    for column, lag in lags.items():
        if lag and column in starts:
            unit = sampled[column.name].frequency.unit
            if lag > 1:
                unit += "s"
            notes.append(Note(f"{column.name!r} is published {lag} {unit} late.", "timing"))
    return sampled


def check_weekly(column: Column, found: Sampled, returns: pd.DataFrame, calendar: Calendar) -> None:
    """Refuse a weekly predictor whose values show that it is dated by its week's first day."""
    if found.frequency.name == "weekly":
        advice = (
            f"If so, pass {option('lags')} {column.name}=1. If each value was known on its date, "
            f"pass {column.name}=0 there."
        )
        values = found.values.loc[returns.index].rename(column.name)
        check_week_dates(values, column.values().index, returns, calendar, advice)


def screen_predictors(
    predictors: pd.DataFrame, returns: pd.DataFrame, options: ReadOptions, notes: list[Note]
) -> pd.DataFrame:
    """The predictors without wild values, and without those that contain a later return."""
    if predictors.empty:
        return predictors
    predictors, found = without_wild_values(predictors)
    if later := future_predictors(returns, predictors):
        if options.predictors:
            raise InputError(
                f"By their values, these predictors contain a later return: {listing(later)}. "
                f"Give them {option('lags')}, or take them out of {option('predictors')}."
            )
        found.append(Note(f"Left out for containing a later return: {listing(later)}.", "leak"))
    for note in found:
        warn(note.kind, note)
    notes += found
    return predictors.drop(columns=later)


def describe_transforms(chosen: Sequence[Column], transforms: dict[Column, str]) -> list[Note]:
    """A note on the transforms made, or on a file's codes if none was."""
    if transforms:
        made = dict.fromkeys(f"{column.field} ({how})" for column, how in transforms.items())
        return [Note(f"Transformed at their own frequency: {listing(made)}.", "units")]
    if any(column.transform_code for column in chosen):
        return [
            Note(
                f"To apply the file's FRED-MD codes, pass {option('transforms')} '*=fred-md'.",
                "units",
            )
        ]
    return []


def describe_sampling(
    sampled: dict[str, Sampled], kept: pd.PeriodIndex, frequency: Frequency
) -> list[Note]:
    """Notes on how predictors of other frequencies, or with gaps, reach the kept periods."""
    notes = []
    for name in dict.fromkeys(s.frequency.name for s in sampled.values()):
        group = {n: s.frequency for n, s in sampled.items() if s.frequency.name == name}
        own = next(iter(group.values()))
        if own is IRREGULAR:
            notes.append(
                Note(
                    f"Listed on irregular dates, and so carried forward: {listing(group)}.",
                    "timing",
                )
            )
        elif name != frequency.name:
            rule = (
                f"each {frequency.unit} takes the last value known by its end"
                if own.per_year > frequency.per_year
                else f"a value is used once its {own.unit} has ended"
            )
            notes.append(
                Note(f"{name.capitalize()} predictors ({listing(group)}): {rule}.", "timing")
            )
    if late := [name for name, s in sampled.items() if s.is_late]:
        notes.append(
            Note(
                f"Dated later in the {frequency.unit} than the target, and so taken from the "
                f"{frequency.unit} before wherever they are: {listing(late)}.",
                "timing",
            )
        )
    carried = {
        name: int(found.carried.loc[kept].sum())
        for name, found in sampled.items()
        if found.frequency.name == "daily" and found.carried.any()
    }
    if any(carried.values()):
        counts = listing(f"{name} {count:,}" for name, count in carried.items() if count)
        notes.append(
            Note(
                f"Periods in which a value is carried over a holiday, for at most "
                f"{LONGEST_CLOSURE_DAYS} days: {counts}.",
                "missing",
            )
        )
    return notes + describe_gaps(sampled, kept)
