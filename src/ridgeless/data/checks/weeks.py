"""Weekly predictors that are dated by their week's first day, where the dates do not show it."""

import numpy as np
import pandas as pd

from ridgeless.data.periods import usual_weekday
from ridgeless.data.sampling import FRIDAY, Calendar
from ridgeless.errors import InputError

_OTHER_DAYS = 4
_LEAST_CORRELATION = 0.2
_STANDARD_ERRORS = 4


def check_week_dates(
    values: pd.Series, dates: pd.Index, returns: pd.DataFrame, calendar: Calendar, advice: str
) -> None:
    """Refuse a weekly predictor that moves with the week after its date, and not the one before.

    `values` are on the periods of the `returns`, and `dates` are the predictor's own. Only dates
    that were taken for a week's last day are in doubt. Fridays beside weekly returns are not: such
    a predictor cannot be told from a true signal.
    """
    if not isinstance(dates, pd.DatetimeIndex):
        return
    weekday = usual_weekday(dates)
    market = returns.mean(axis=1)
    if calendar.frequency.name == "daily" and weekday == FRIDAY:
        values = values[values.index.day_of_week == FRIDAY]
        sums = market.rolling(_OTHER_DAYS).sum()
        before, after = sums.shift(1), sums.shift(-_OTHER_DAYS)
    elif calendar.frequency.name == "weekly" and FRIDAY != weekday == usual_weekday(
        calendar.closes
    ):
        before, after = market, market.shift(-1)
    else:
        return
    for form in (values, values.diff()):
        table = pd.DataFrame({"x": form, "before": before, "on": market, "after": after}).dropna()
        found = table.rank().corr()["x"]
        strength = abs(found["after"])
        least = max(_LEAST_CORRELATION, _STANDARD_ERRORS / np.sqrt(max(len(table), 1)))
        # A week holds its first day as much as any other, and a true signal does not.
        holds_its_date = found["on"] * np.sign(found["after"]) > strength / 4
        if strength > max(least, 2 * abs(found["before"])) and (
            holds_its_date or calendar.frequency.name == "weekly"
        ):
            raise InputError(
                f"{values.name!r} seems to be dated by the first day of its week: its rank "
                f"correlation is {found['after']:.2f} with the return after its date, and "
                f"{found['before']:.2f} with the one before. {advice}"
            )
