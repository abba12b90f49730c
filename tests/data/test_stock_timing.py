"""Stock panels whose columns belong to another period than their row's."""

import numpy as np
import pandas as pd
import pytest
from data.stock_tables import as_frame, assert_same, long_table, read

from ridgeless import InputError

pytestmark = pytest.mark.filterwarnings("error")
TABLE = long_table(40, 60, ragged=False)
TABLE["mom1m"] = TABLE["ret"]
NAMES = ["me", "mom1m", "score", "value"]
# As Gu, Kelly and Xiu publish theirs: beside each return, what was known a month before.
LAGGED = TABLE.assign(**TABLE.groupby("ticker")[NAMES].shift()).dropna()


def test_characteristics_that_are_lagged_already_are_not_lagged_again():
    panel, expected = read(LAGGED), as_frame(read(TABLE))
    pd.testing.assert_frame_equal(as_frame(panel), expected.loc[:"2004-03"])
    assert panel.return_periods.equals(panel.periods + 1)
    assert "lagged already" in repr(panel)


def test_a_lagged_row_is_held_whatever_happens_in_its_period():
    table = LAGGED.query("ticker != 'S0' or date <= '2003-06-30'")
    table = table.assign(dlret=np.where(table.eval("ticker == 'S0' and date > '2003-06'"), -1, 0))
    table.loc[table.eval("ticker == 'S1' and date > '2003-06' and date < '2003-07'"), "ret"] = (
        np.nan
    )
    frame = as_frame(read(table, characteristics="value"))
    assert frame.loc[[("2003-05", "S0"), ("2003-05", "S1")], "next"].tolist() == [-1, 0]
    assert ("2003-06", "S1") not in frame.index


def test_a_closing_market_value_does_not_weight_its_own_return():
    growth = (1 + LAGGED["ret"]).groupby(LAGGED["ticker"]).cumprod()
    table = LAGGED.assign(me=LAGGED.groupby("ticker")["me"].transform("first") * growth)
    with pytest.raises(InputError, match="worked out from me"):
        read(table, lead=True)
    assert read(table, lead=True, exclude="me").market_values is None


def test_in_doubt_they_are_lagged():
    one_lag = TABLE.assign(mom1m=LAGGED["mom1m"])
    prices = (1 + TABLE["ret"]).groupby(TABLE["ticker"]).cumprod()
    for table in (one_lag.assign(close=prices), one_lag.rename(columns={"mom1m": "ret_lag1"})):
        assert_same(read(table), read(table, lead=False))


def test_later_rows_do_not_change_the_timing():
    mixed = pd.concat([TABLE.query("date < '2003-04'"), LAGGED.query("date >= '2003-04'")])
    pd.testing.assert_frame_equal(
        as_frame(read(mixed)).loc[:"2003-02"], as_frame(read(TABLE)).loc[:"2003-02"]
    )


@pytest.mark.parametrize("names", [("PRC", "SHROUT"), ("p", "n")])
def test_a_closing_price_beside_its_own_return_is_refused(names):
    shares = np.random.default_rng(0).lognormal(5, 1, len(LAGGED))
    price = LAGGED["me"] * (1 + LAGGED["ret"]) / shares
    table = LAGGED.assign(**dict(zip(names, (price, shares), strict=True)))
    with pytest.raises(InputError, match="worked out from {}, {}".format(*sorted(names))):
        read(table, lead=True)
    assert_same(read(table, lead=True, exclude=names), read(LAGGED, lead=True))
    assert_same(read(table), read(table, lead=False))


@pytest.mark.parametrize("months", [3, 6])
def test_a_target_of_several_months_is_refused_whatever_its_name(months):
    later = sum(TABLE.groupby("ticker")["ret"].shift(-k - 1) for k in range(months))
    for options in ({}, {"lead": True}):
        with pytest.raises(InputError, match="overlap"):
            read(TABLE.assign(ret=later).drop(columns="mom1m"), **options)


def test_dates_and_forward_returns_are_no_characteristics():
    ends = 20100131 + 10000 * (pd.factorize(TABLE["ticker"])[0] % 7)
    table = TABLE.assign(until=ends, SecurityEndDt=ends, **{"63D": TABLE["value"]})
    assert_same(read(table), read(TABLE))
