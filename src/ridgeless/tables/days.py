"""The day of each row of a table, from its column of dates."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ridgeless.errors import LimitError
from ridgeless.tables.columns import as_list, distinct, with_stamps
from ridgeless.tables.dates import read_dates
from ridgeless.tables.numerals import cell_text
from ridgeless.tables.sheets import Cells
from ridgeless.tables.stamps import local_days

_MOST_DATES = 250_000
_ROWS_EXAMINED = 100_000
_NO_DAY = np.datetime64("NaT", "D")
_CENTURIES = r"(1[6-9]|2[01])\d\d"
_CLOCK = r"[T ](?P<hour>\d\d?):(?P<minute>\d\d)(?P<rest>.*)"
_UTC = r"(Z|UTC|GMT|\+00:?(00)?)$"


def read_days(
    cells: Cells, day_first: bool | None, counts_from_1904: bool
) -> tuple[np.ndarray, list[str]]:
    """Each row's day, NaT where it has none, and a note on each thing that was inferred."""
    codes, labels = distinct(cells)
    if len(labels) > _MOST_DATES:
        raise LimitError(
            f"It has over {_MOST_DATES:,} dates or times, which is the limit. Keep one row a day."
        )
    notes: list[str] = []
    stamps = _typed_stamps(labels)
    if stamps is None:
        days = _iso_days(labels)
        if days is None:
            if len(cells) < 2 * len(labels):  # One series, in which Jan-21 may come twice.
                codes = np.arange(len(cells))
                labels = cells
            dates, notes = read_dates(as_list(labels), day_first, counts_from_1904)
            days = np.array(dates, "datetime64[D]")
        stamps = _with_times(days, labels)
    days = local_days(stamps).to_numpy("datetime64[D]")
    if (days > stamps.tz_localize(None).to_numpy("datetime64[D]")).any():
        notes.append("times late in the day are read as the next day's midnight in another zone")
    days = np.append(days, _NO_DAY)
    if (restored := _unswapped(days, codes[:_ROWS_EXAMINED])) is not None:
        days = restored
        notes.append("day and month were swapped on days 1 to 12, and are put back")
    return days[codes], notes


def joined_parts(parts: Sequence[Cells]) -> pa.ChunkedArray:
    """Columns of years, months and perhaps days as one column of text."""
    texts = []
    for cells in parts:
        codes, labels = distinct(cells)
        spelt = pa.array(
            [cell_text(label).strip() or None for label in as_list(labels)], pa.string()
        )
        texts.append(spelt.take(pa.array(codes, mask=codes < 0)))
    return pa.chunked_array([pc.binary_join_element_wise(*texts, "-", null_handling="replace")])


def _typed_stamps(labels: Cells) -> pd.DatetimeIndex | None:
    if not isinstance(labels, pd.Series):
        return None
    stamps = with_stamps(labels)
    return pd.DatetimeIndex(stamps) if stamps.dtype.kind == "M" else None


def _iso_days(labels: Cells) -> np.ndarray | None:
    """The commonest spellings, 2020-12-31 and 20201231, converted in bulk."""
    if isinstance(labels, pd.Series):
        return None

    def all_match(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(labels, pattern)).as_py())

    if all_match(rf"^{_CENTURIES}-\d\d-\d\d($|[T ]\d\d:)"):
        text = pc.utf8_slice_codeunits(labels, 0, 10)
    elif all_match(rf"^{_CENTURIES}\d{{4}}$"):
        text = pc.utf8_replace_slice(pc.utf8_replace_slice(labels, 6, 6, "-"), 4, 4, "-")
    else:
        return None
    with suppress(pa.ArrowInvalid):
        return text.cast(pa.date32()).to_numpy()
    return None


def _with_times(days: np.ndarray, labels: Cells) -> pd.DatetimeIndex:
    """The days with the times that their labels give, in UTC if they all say so."""
    if isinstance(labels, pd.Series):
        labels = pa.chunked_array([list(map(str, as_list(labels)))], pa.string())
    if not pc.any(pc.match_substring(labels, ":")).as_py():
        return pd.DatetimeIndex(days)
    clock = pc.extract_regex(labels, _CLOCK)
    hour, minute = (
        pc.struct_field(clock, name).cast(pa.int64()).fill_null(0).to_numpy()
        for name in ("hour", "minute")
    )
    stamps = pd.DatetimeIndex(days + ((60 * hour + minute) % 1440).astype("timedelta64[m]"))
    is_utc = pc.all(pc.match_substring_regex(pc.struct_field(clock, "rest"), _UTC)).as_py()
    return stamps.tz_localize("UTC") if is_utc else stamps


def _unswapped(days: np.ndarray, codes: np.ndarray) -> np.ndarray | None:
    """The true days, if a spreadsheet of another locale swapped day and month wherever it could.

    The swap shows in rows that are out of order, in weekends that only such days fall on, or in
    a monthly series that has become the first twelve days of each January.
    """
    is_dated = ~np.isnat(days)
    if is_dated.sum() < 24:
        return None
    written = pd.DatetimeIndex(days[is_dated])
    day, month = written.day.to_numpy(), written.month.to_numpy()
    true_months = days[is_dated].astype("datetime64[Y]").astype("datetime64[M]") + (day - 1)
    true_days = true_months.astype("datetime64[D]") + (month - 1)
    swapped = days.copy()
    swapped[is_dated] = np.where(day <= 12, true_days, days[is_dated])
    if day.max() <= 12:
        return swapped if month.max() == 1 and len(set(day)) == 12 else None
    rows = codes[is_dated[codes]]
    before, after = _reversals(days[rows]), _reversals(swapped[rows])
    weekends = [np.count_nonzero(~np.is_busday(each[is_dated])) for each in (days, swapped)]
    is_ordered = before >= 3 and 3 * after < before
    return swapped if is_ordered or (weekends[0] >= 10 and weekends[1] == 0) else None


def _reversals(days: np.ndarray) -> int:
    """How many steps go against the direction of the others."""
    steps = np.diff(days.view(np.int64))
    return int(min(np.sum(steps > 0), np.sum(steps < 0)))
