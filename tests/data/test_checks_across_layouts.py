"""Faults that hide in a layout, a few columns or the last rows, and their clean twins."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import ridgeless as rl
from ridgeless.data.alignment import align
from ridgeless.data.checks import leaks, units
from ridgeless.data.checks.jumps import check_jumps
from ridgeless.data.checks.overlap import overlapping
from ridgeless.data.frames import dated, dated_predictors


def noise(rows=240, assets=1, scale=0.04, seed=0, frequency="ME"):
    values = scale * np.random.default_rng(seed).standard_normal((rows, assets))
    dates = pd.date_range("1990-01-01", periods=rows, freq=frequency, name="date")
    return pd.DataFrame(values, dates, [f"S{number}" for number in range(assets)])


def prices_of(moves):
    return 50 * np.exp(moves.cumsum())


def long_table(**fields):
    stacked = pd.concat({name: table.stack() for name, table in fields.items()}, axis=1)
    return stacked.rename_axis(["date", "id"]).reset_index()


@pytest.mark.parametrize("spelling", [int, "CL{}".format])
@pytest.mark.parametrize("assets", [1, 3, 30])
def test_rolls_are_found_in_every_layout(assets, spelling):
    def table(gap):
        moves = noise(120, assets)
        moves.iloc[::3] += gap
        long = long_table(close=prices_of(moves), x=noise(120, assets, seed=1))
        return long.assign(contract=[spelling(1000 + n // (3 * assets)) for n in range(len(long))])

    def run(long):
        if assets == 30:
            keys = {"date": "date", "id": "id", "sizes": [4], "draws": 1}
            return rl.cross_section(long, target="close", prices=True, **keys)
        return rl.read(long.drop(columns="id") if assets == 1 else long, "close", prices=True)

    run(table(0))
    with pytest.raises(rl.InputError, match="jumps where 'contract' changes"):
        run(table(0.08))


def test_averages_of_the_future_are_found_and_strong_signals_are_not():
    returns = noise(480)
    own, price = returns["S0"], (1 + returns["S0"]).cumprod()
    future = {
        "gap": price.rolling(13, center=True).mean() / price - 1,
        "trend": price.rolling(25, center=True).mean(),
        "noisy": own.rolling(12).sum().shift(-12) + noise(480, scale=0.03, seed=1)["S0"],
    }
    past = {"mean": price.rolling(13).mean() / price - 1, "price": price, "own": own}
    assert leaks.averages_of_future(returns, pd.DataFrame(future | past)) == list(future)
    signal = noise(480, seed=2).apply(lambda shocks: lfilter([0.31], [1, -0.95], shocks))
    assert leaks.averages_of_future(returns + signal.shift(1), signal) == []
    with pytest.warns(rl.RidgelessWarning, match="made of later returns"):
        assert leaks.warn_of_leaks(align(own, future["trend"].to_frame("a")), 1, 0) == ("a",)


@pytest.mark.parametrize("day", ["FRI", "WED"])
def test_a_week_dated_by_its_first_day_is_refused(day):
    days = noise(2000, scale=0.01, frequency="B")
    flow = (days + noise(2000, scale=0.012, seed=1, frequency="B")).set_axis(["z"], axis=1)
    prices = prices_of(days) if day == "FRI" else prices_of(days).resample("W-WED").last()[:-1]
    by_first = flow.resample(f"W-{day}", label="left", closed="left").sum()
    with pytest.raises(rl.InputError, match="first day of its week"):
        rl.read([prices, by_first], "S0", prices=True)
    for lag in (0, 1):
        rl.read([prices, by_first], "S0", prices=True, lags={"z": lag})
    rl.read([prices, flow.resample(f"W-{day}").sum()], "S0", prices=True)
    if day == "FRI":
        with pytest.raises(rl.InputError, match="first day of its week"):
            align(days, by_first)


@pytest.mark.parametrize("frequency", ["B", "W-FRI"])
def test_a_strong_signal_dated_on_fridays_is_kept(frequency):
    returns = noise(1000, scale=0.01, frequency=frequency)
    weeks = returns.resample("W-FRI").sum()["S0"]
    signal = weeks.shift(-1) + 2 * weeks.std() * noise(len(weeks), scale=1, seed=1)["S0"].to_numpy()
    data = rl.read([returns, signal.dropna().to_frame("z")], "S0")
    assert data.predictors["z"].iloc[-1] == signal.dropna().iloc[-1]


@pytest.mark.parametrize(("rows", "factor"), [(1, 100), (3, 100), (3, 0.01)])
def test_a_change_of_unit_in_the_last_rows_is_refused(rows, factor):
    prices = prices_of(noise(assets=30))
    prices.iloc[-rows:, 7] *= factor
    with pytest.raises(rl.InputError, match=r"round factor.*'S7'"):
        rl.read(prices, "S*", prices=True)
    accepted = rl.read(prices, "S*", prices=True, percent=False).returns
    np.testing.assert_allclose(accepted, prices.pct_change()[1:])


@pytest.mark.parametrize("months", [1, 3])
def test_the_move_across_a_halt_is_earned(months):
    prices = prices_of(noise(assets=3))
    prices.iloc[150:, 2] *= 0.5
    prices.iloc[150 - months : 150, 2] = np.nan
    returns = rl.read(prices, "S*", prices=True).returns
    np.testing.assert_allclose(returns, prices.ffill().pct_change()[1:])


def test_splits_among_many_stocks_are_found_where_values_tell():
    calm = noise(700, 30, scale=0.015)
    for size, is_split in ((0.1, True), (0.29, False), (0.5, False)):
        moves = calm.copy()
        moves.iloc[400, 7] += np.log(size)
        if is_split:
            with pytest.raises(rl.InputError, match=r"round factor.*'S7'"):
                check_jumps(np.expm1(moves))
        else:
            check_jumps(np.expm1(moves))
    wild = noise(assets=30, scale=0.09)
    check_jumps(np.expm1(wild))
    for stock in range(30):
        wild.iloc[[3 * stock + 5, 3 * stock + 125], stock] -= np.log(2)
    with pytest.raises(rl.InputError, match="round factor"):
        check_jumps(np.expm1(wild))


@pytest.mark.parametrize(("size", "unrest"), [(1.5, 1), (2, 0.1), (0.5, 5)])
def test_takeovers_and_turbulent_crashes_are_no_splits(size, unrest):
    moves = noise(500, scale=0.015)
    moves.iloc[301:310] *= unrest
    moves.iloc[300] = np.log(size)
    check_jumps(np.expm1(moves))


def test_a_few_overlapping_columns_are_found_among_many():
    returns = noise(assets=50)
    assert overlapping(returns) == {}
    returns.iloc[:, :5] = returns.iloc[:, :5].rolling(6).sum()
    found = overlapping(returns)
    assert set(found.values()) == {6}
    assert set(found) <= set(returns.columns[:5])


def test_common_days_depend_only_on_the_past():
    returns = noise(200, 3, scale=0.01, frequency="B")

    def first_asset(pause, rows=200):
        paused = returns.copy()
        paused.iloc[100 : 100 + pause, 1:] = np.nan
        return rl.read(paused[:rows], "S*").returns["S0"]

    short, long = first_asset(10), first_asset(30)
    last = str(returns.index[109].date())
    pd.testing.assert_series_equal(short[:last], long[:last])
    for rows in (102, 108):
        cut = first_asset(10, rows)
        pd.testing.assert_series_equal(cut, short[: len(cut)])


def test_wild_decimals_are_not_asked_for_their_unit():
    units.check_unstated_unit(noise(300, scale=0.15).round(3), 12)
    moves = noise(200, scale=0.3)
    units.check_unstated_unit(np.expm1(moves), 12)
    with pytest.raises(rl.InputError, match="too large"):
        units.check_unstated_unit(moves, 12)


@pytest.mark.parametrize("layout", ["columns", "index", "numbers"])
def test_long_frames_are_taken_as_wide_ones(layout):
    returns, signals = noise(assets=3), noise(assets=3, seed=1)
    long = long_table(ret=returns, a=signals)
    if layout == "numbers":
        long["id"] = long["id"].str[1:].astype(int)
    parts = [long[["date", "id", name]] for name in ("ret", "a")]
    if layout == "index":
        parts = [part.set_index(["id", "date"]).squeeze() for part in parts]
    np.testing.assert_array_equal(dated(parts[0]), returns)
    np.testing.assert_array_equal(np.hstack(list(dated_predictors(parts[1]).values())), signals)
    own, wide = (list(rl.own_past(table).values()) for table in (parts[0], returns))
    np.testing.assert_array_equal(own, wide)
    with pytest.raises(rl.InputError, match=r"ridgeless\.read"):
        dated(long)


def test_a_rate_listed_every_six_weeks_is_carried_forward():
    returns = noise(60)
    rate = noise(45, seed=1, frequency="42D").set_axis(["rate"], axis=1)
    found = rl.read([returns, rate], "S0").predictors["rate"]
    np.testing.assert_array_equal(found, rate["rate"].asof(returns.index))


def test_factors_of_two_countries_are_told_apart():
    tables = {"gbr": noise(assets=2), "usa": noise(assets=2, seed=1)}
    long = pd.concat(long_table(ret=t).assign(location=place) for place, t in tables.items())
    returns = rl.read(long, "ret", id="id").returns
    assert list(returns) == ["gbr_S0", "gbr_S1", "usa_S0", "usa_S1"]
    np.testing.assert_array_equal(returns, np.hstack(list(tables.values())))


@pytest.mark.parametrize("assets", [1, 30])
def test_the_option_that_a_stop_names_accepts_a_real_crash(assets, tmp_path):
    prices = prices_of(noise(120, assets, scale=0.015))
    prices.iloc[80:, 0] *= 0.1
    prices.to_csv(tmp_path / "prices.csv")
    sizes = {"window": 24, "sizes": [4], "draws": 1}

    def run(**options):
        if assets == 1:
            return rl.read(tmp_path / "prices.csv", "S0", prices=True, **options)
        return rl.cross_section(tmp_path / "prices.csv", prices=True, **sizes, **options)

    with pytest.raises(rl.InputError, match=r"round factor.*percent=False"):
        run()
    run(percent=False)
