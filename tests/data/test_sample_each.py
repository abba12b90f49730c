import numpy as np
import pandas as pd

from ridgeless.data.periods import FREQUENCIES, last_days
from ridgeless.data.sampling import Calendar, sample, sample_each


def test_sharing_the_work_changes_no_column():
    months = pd.period_range("2000-01", periods=14, freq="M")
    calendar = Calendar(months, last_days(months), FREQUENCIES["monthly"])
    days, rng = pd.bdate_range("2000-02-01", "2001-01-31"), np.random.default_rng(0)
    shapes = [(days, 0), (days, 0), (days, 2), (days[40:], 2), (last_days(months), 2), (days, 0)]
    columns = [(pd.Series(rng.normal(size=len(d)), d), lag) for d, lag in shapes]
    for (series, lag), shared in zip(columns, sample_each(columns, calendar), strict=True):
        alone = sample(series, calendar, lag)
        pd.testing.assert_series_equal(shared.values, alone.values)
        assert (shared.frequency, shared.last_period) == (alone.frequency, alone.last_period)
