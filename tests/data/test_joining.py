"""What people bring, through `read` and through `align`, which must agree."""

import tomllib
from dataclasses import asdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tomli_w

import ridgeless as rl
from ridgeless.data.alignment import align
from ridgeless.data.checks import headings

pytestmark = pytest.mark.filterwarnings("ignore::ridgeless.RidgelessWarning")


def noise(names, periods=60, freq="ME", start="2001-01-01", seed=0):
    dates = pd.date_range(start, periods=periods, freq=freq, name="date")
    values = np.random.default_rng(seed).normal(0, 0.02, (periods, len(names.split())))
    return pd.DataFrame(values, dates, names.split())


@pytest.fixture(params=["read", "align"])
def known(request):
    """The value of the predictor `x` that each period of the returns gets."""

    def sample(returns, x):
        if request.param == "read":
            return rl.read([returns, x.rename("x")], "ret").predictors["x"]
        found = align(returns["ret"], x.rename("x"))
        return found.predictors["x"].loc[found.labels.index].dropna()

    return sample


def ordinals(dates):
    return pd.Series(dates.to_period("D").asi8.astype(float), dates)


@pytest.mark.parametrize("day", ["SAT", "SUN", "MON", "TUE", "WED", "THU"])
@pytest.mark.parametrize("freq", ["B", "D", "W-FRI"])
def test_a_weekly_bar_waits_for_its_last_trading_day(known, day, freq):
    returns = noise("ret", freq=freq)
    firsts = pd.date_range("2000-11-01", "2002-06-01", freq=f"W-{day}")
    lasts = firsts + pd.Timedelta(days=6)
    if freq != "D":
        lasts = pd.DatetimeIndex([pd.offsets.BDay().rollback(last) for last in lasts])
    x = known(returns, ordinals(lasts).set_axis(firsts))
    age = returns.index.to_period("D").asi8 - x.to_numpy()
    assert age.min() >= 0
    assert age.max() < 7


def test_a_monthly_bar_dated_by_its_first_trading_day(known):
    returns = noise("ret").shift(-14, freq="D")
    firsts = pd.date_range("2000-12-01", periods=62, freq="BMS")
    x = known(returns, pd.Series(firsts.month.astype(float), firsts))
    np.testing.assert_array_equal(x, (returns.index.month - 2) % 12 + 1)


def test_utc_stamps_of_local_midnight(known):
    returns, x = noise("ret", 200, "B"), noise("x", 200, "B", seed=1)["x"]
    stamped = x.tz_localize("Europe/Berlin").tz_convert("UTC")
    np.testing.assert_array_equal(known(returns, stamped), x)


def test_a_short_gap_keeps_the_last_value_and_a_long_one_stops(known):
    returns, x = noise("ret"), noise("x", seed=1)["x"]
    np.testing.assert_array_equal(
        known(returns, x.drop(x.index[30])), x.iloc[np.r_[:30, 29, 31:60]]
    )
    with pytest.raises(rl.InputError, match="2003-10"):
        known(returns, x.drop(x.index[30:34]))


def test_a_rate_listed_only_when_it_changed(known):
    steps = np.cumsum([0, 42, 49, 200, 13, 400, 91, 56, 7, 300, 35])
    rate = pd.Series(np.arange(11.0), pd.Timestamp("2000-12-05") + pd.to_timedelta(steps, "D"))
    returns = noise("ret")
    np.testing.assert_array_equal(known(returns, rate), rate.asof(returns.index))


def test_a_monthly_predictor_beside_a_daily_target(known):
    returns, x = noise("ret", 100, "B"), ordinals(pd.date_range("2000-01-31", "2002", freq="ME"))
    np.testing.assert_array_equal(known(returns, x), x.asof(returns.index))


def test_a_predictor_that_becomes_daily(known):
    dates = pd.date_range("1999-12-31", "2004-12-31", freq="ME")
    x = ordinals(dates.append(pd.date_range("2005-01-01", "2006-01-31")))
    returns = noise("ret")
    np.testing.assert_array_equal(known(returns, x), x[returns.index])


def test_one_wild_value_is_replaced_from_the_past(known):
    x = noise("x", seed=1)["x"]
    wild = x.mask(x.index == x.index[30], 9999)
    with pytest.warns(rl.RidgelessWarning, match="9999 in 'x' at 2003-07"):
        np.testing.assert_array_equal(known(noise("ret"), wild), x.iloc[np.r_[:30, 29, 31:60]])


def test_a_target_of_next_returns_is_lagged_once():
    table = noise("ret x")
    ahead = table.assign(ret=table["ret"].shift(-1)).rename(columns={"ret": "ret_next"})
    data = rl.read(ahead, "ret_next")
    np.testing.assert_array_equal(align(data.returns, data.predictors).returns, table[["ret"]][1:])
    np.testing.assert_array_equal(data.predictors["x"], table["x"][1:])
    with pytest.raises(rl.InputError, match=r"shift\(1\)"):
        align(ahead["ret_next"], ahead["x"])


def test_a_predictor_named_as_a_later_return_is_left_out():
    table = noise("ret x fwd_ret_3m")
    assert list(rl.read(table, "ret").predictors) == ["x", "ret"]
    assert list(align(table["ret"], table[["x", "fwd_ret_3m"]]).predictors) == ["x"]


@pytest.mark.parametrize("name", ["Lead", "Next", "bund_future_ret", "forward_pe", "VOD LN Equity"])
def test_names_of_assets_say_nothing(name):
    assert not headings.is_later_return(name)
    assert not headings.is_log_return(name)


@pytest.mark.parametrize(("name", "stated"), [("log_return", None), ("logret", None), ("r", True)])
def test_log_returns_add_up(name, stated):
    logs = noise(name, 365, "D")[name]
    data = rl.read(logs, name, frequency="monthly", log_returns=stated)
    aligned = align(data.returns, data.predictors).returns.squeeze()
    np.testing.assert_allclose(aligned, np.expm1(logs.resample("ME").sum()))


def test_weeks_dated_on_wednesday_start_on_thursday():
    table = noise("ret x", freq="W-WED")
    for returns in (rl.read(table, "ret").returns, align(table["ret"], table["x"]).returns):
        assert str(returns.index[0]) == "2000-12-28/2001-01-03"


def test_an_asset_that_ends_keeps_its_last_part_month():
    returns = noise("a b", 130, "B")
    returns.loc["2001-03-15":, "a"] = np.nan
    data = rl.read(returns, "*", frequency="monthly")
    assert data.returns["a"]["2001-03"] == pytest.approx((1 + returns["a"]["2001-03"]).prod() - 1)
    assert np.isnan(data.returns["a"]["2001-04"])


@pytest.mark.parametrize("names", ["coin a", "coin a b c"])
def test_differing_holidays_lose_no_return(names):
    returns = noise(names, 201, "D")
    returns.iloc[returns.index.day_of_week > 4, 1:] = np.nan
    returns.loc["2001-02-10":"2001-02-28", "a"] = np.nan
    for joined in (rl.read(returns, "*").returns, align(returns, returns, ragged=True).returns):
        assert joined.notna().all(axis=None)
        assert joined.index.day_of_week.max() == 4
        np.testing.assert_allclose((1 + joined).prod(), (1 + returns).prod())


@pytest.mark.parametrize("identifier", [None, "name"])
def test_a_long_table_is_read_as_the_wide_one(identifier):
    returns, carry, vix = noise("A B C"), noise("A B C", seed=1), noise("vix", seed=2)
    long = pd.concat({"ret": returns.stack(), "carry": carry.stack()}, axis=1)
    long = long.rename_axis(["date", "name"]).reset_index().join(vix, on="date")
    data = rl.read(long.sample(frac=1, random_state=0), "ret", id=identifier, lags={"carry": 1})
    np.testing.assert_array_equal(data.returns, returns)
    for asset, table in data.predictors.items():
        np.testing.assert_array_equal(table, np.c_[carry[asset].shift(1), vix])
    again = rl.read(long, options=data.pinned)
    pd.testing.assert_frame_equal(again.predictors["B"], data.predictors["B"])
    with pytest.raises(rl.InputError, match="two rows for 'A' on 2001-01-31"):
        rl.read(pd.concat([long, long[:1]]), "ret", id=identifier)


def test_only_the_closes_of_several_tickers_are_traded():
    fields = {
        name: np.exp(noise("A B", seed=n).cumsum()) for n, name in enumerate(["Open", "Close"])
    }
    for target in ("Close", "*"):
        data = rl.read(pd.concat(fields, axis=1), target, prices=True)
        np.testing.assert_allclose(data.returns, fields["Close"].pct_change()[1:])
        assert "Open A" not in data.predictors["Close A"]


def test_an_arrow_table_has_its_dates_in_a_column():
    table = noise("ret x")
    returns, x = (pa.Table.from_pandas(table[[name]].reset_index()) for name in table)
    np.testing.assert_array_equal(rl.read([returns, x], "ret").predictors, table[["x", "ret"]])
    np.testing.assert_array_equal(align(returns, x).predictors, table[["x"]])


ORACLES = {
    "difference": lambda x: x.diff(),
    "log": np.log,
    "log-change": lambda x: np.log(x).diff(),
    "year-change": lambda x: x.diff(4),
    "year-log-change": lambda x: np.log(x).diff(4),
    3: lambda x: x.diff().diff(),
    6: lambda x: np.log(x).diff().diff(),
    7: lambda x: x.pct_change().diff(),
}


@pytest.mark.parametrize("transform", ORACLES)
def test_transforms_are_made_at_the_predictors_frequency(transform):
    returns, x = noise("ret"), np.exp(noise("x", 32, "QE", "1999", seed=1)["x"].cumsum())
    data = rl.read([returns, x], "ret", transforms={"x": transform})
    np.testing.assert_allclose(data.predictors["x"], ORACLES[transform](x).asof(returns.index))


def test_the_codes_of_a_fred_md_file(tmp_path):
    levels = np.exp(noise("a b", 70, "MS", "2000-07", seed=1))
    path = tmp_path / "md.csv"
    rows = levels.to_csv(header=False, date_format="%m/%d/%Y")
    path.write_text(f"sasdate,a,b\nTransform:,5,2\n{rows}")
    data = rl.read([noise("ret"), path], "ret", transforms={"*": "fred-md"})
    expected = np.c_[np.log(levels["a"]).diff(), levels["b"].diff()][6:66]
    np.testing.assert_allclose(data.predictors[["a", "b"]], expected)


def test_pinned_options_read_back_from_toml():
    table = noise("ret x y").rename(columns={"x": "x {}"})
    data = rl.read(table, "ret", transforms={"x {}": "difference"}, lags={"x {}": 1})
    text = tomli_w.dumps({k: v for k, v in asdict(data.pinned).items() if v is not None})
    again = rl.read(table, options=rl.ReadOptions(**tomllib.loads(text)))
    pd.testing.assert_frame_equal(again.predictors, data.predictors)
    np.testing.assert_allclose(data.predictors["x {}"], table["x {}"].diff().shift(1)[2:])


def test_rows_outside_the_span_cannot_stop_a_run():
    clean = np.exp(noise("p x", 400, "B").cumsum())
    early = np.exp(noise("p x", 80, "ME", "1990"))
    faulty = pd.concat([early, clean[:1], clean]).astype(object)
    faulty.iloc[100] = [0, "soon"]
    faulty.iloc[-5, 0] = -1
    options = {"target": "p", "prices": True, "start": "2001-06", "end": "2002-03"}
    data = rl.read(faulty, **options)
    np.testing.assert_allclose(data.returns, clean["p"].pct_change()["2001-06":"2002-03"])
    np.testing.assert_array_equal(data.predictors["x"], clean["x"]["2001-06":"2002-03"])


def test_annual_returns_are_named_as_the_obstacle():
    with pytest.raises(rl.InputError, match="Annual data"):
        rl.read(noise("ret", freq="YE"), "ret")
