import argparse
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from data.goyal_files import assert_predictors, old_layout, write_csv

import ridgeless as rl
from ridgeless import InputError, ReadOptions, RidgelessWarning
from ridgeless.data.alignment import align
from ridgeless.errors import FileError, OptionError
from ridgeless.options import declared
from ridgeless.options.flags import add_flags, typed_values

pytestmark = pytest.mark.filterwarnings("error")


def noise(names, start="2001-01-01", periods=48, freq="ME", seed=0):
    dates = pd.date_range(start, periods=periods, freq=freq, name="date")
    values = np.random.default_rng(seed).normal(0, 0.02, (periods, len(names.split())))
    return pd.DataFrame(values, dates, names.split())


def stamps(name, start, end, freq):
    """Each value is its own date, as yyyymmdd."""
    dates = pd.date_range(start, end, freq=freq)
    return pd.Series(dates.strftime("%Y%m%d").astype(float), dates, name=name)


def monthly(**columns):
    table = pd.DataFrame(columns)
    return table.set_axis(pd.period_range("2020-01", periods=len(table), freq="M"))


def said(data):
    return " ".join(data.notes)


def test_files_join_on_the_month_and_say_so(tmp_path):
    returns, signals = noise("ret", freq="MS"), noise("x y", seed=1).assign(name="text")
    returns.to_csv(tmp_path / "returns.csv")
    signals.to_parquet(tmp_path / "signals.parquet")
    data = rl.read([tmp_path / "returns.csv", tmp_path / "signals.parquet"], "RET")
    np.testing.assert_array_equal(data.returns, returns["ret"])
    np.testing.assert_array_equal(data.predictors, np.c_[signals[["x", "y"]], returns])
    assert (str(data.last_period), data.incomplete) == ("2004-12", ())
    assert "text columns are not used: name" in said(data)
    assert data.notes[-3:] == (
        "Predictors (3): x, y, ret (the target's own return).",
        "Sample: 48 monthly periods, 2001-01 to 2004-12.",
        "The predictors of 2004-11 forecast the return of 2004-12.",
    )


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"predictors": ["y", "x"]}, "y x ret"),
        ({"predictors": "y,x"}, "y x ret"),
        ({"exclude": "x"}, "y ret"),
        ({"exclude": ["x", "y"]}, "ret"),
        ({"past_return": False}, "x y"),
    ],
)
def test_choosing_predictors(options, names):
    assert list(rl.read(noise("ret x y"), "ret", **options).predictors) == names.split()


def test_start_and_end():
    data = rl.read(noise("ret"), "ret", start=2002, end="2003-06")
    assert data.returns.index.equals(pd.period_range("2002-01", "2003-06", freq="M"))


def test_one_name_in_two_files(tmp_path):
    files = [tmp_path / "spy.csv", tmp_path / "qqq.csv"]
    for seed, path in enumerate(files):
        noise("ret", seed=seed).to_csv(path)
    assert list(rl.read(files, "spy:ret").predictors) == ["qqq:ret", "spy:ret"]
    with pytest.raises(
        InputError, match=r"2 columns are named 'ret'. Write 'spy:ret' or 'qqq:ret'"
    ):
        rl.read(files, "ret")


def test_a_bad_cell_matters_only_in_a_column_that_is_used():
    table = noise("ret x").astype(object)
    table.iloc[5, 1] = "soon"
    rl.read(table, "ret", exclude="x")
    with pytest.raises(InputError, match="row 7, column 'x', 'soon' is not a number"):
        rl.read(table, "ret")


def test_percent():
    table = monthly(ret=[2.96, -3.24, 4.10])
    assert rl.read(table, "ret", percent=True).returns.iloc[0] == pytest.approx(0.0296)
    with pytest.raises(InputError, match=r"too large .* pass percent \(--percent\)"):
        rl.read(table, "ret")


def test_daily_percent_is_not_taken_for_decimals():
    with pytest.raises(InputError, match="--percent"):
        rl.read(15 * noise("ret", freq="B"), "ret")


@pytest.mark.parametrize("percent", [False, True])
def test_percent_signs_divide_once(percent):
    data = rl.read(monthly(ret=["2.96%", "-3.24%"]), "ret", percent=percent)
    assert data.returns.tolist() == [0.0296, -0.0324]


def test_decimals_taken_for_percent_are_pointed_out():
    with pytest.warns(RidgelessWarning, match="looks like decimals"):
        rl.read(noise("ret"), "ret", percent=True)


def test_prices_from_yfinance(tmp_path):
    path = tmp_path / "spy.csv"
    path.write_text("Price,Close\nTicker,SPY\nDate,\n2020-01-02,100\n2020-01-03,110\n")
    assert rl.read(path, "Close", prices=True).returns.tolist() == pytest.approx([0.1])
    with pytest.raises(InputError, match="--prices"):
        rl.read(path, "Close")


@pytest.mark.parametrize(
    ("rate", "unit"),
    [(0.0025, "decimal"), (0.25, "percent"), (0.03, "annual-decimal"), (3, "annual-percent")],
)
def test_risk_free_units(rate, unit):
    table = monthly(ret=[0.02, -0.01, 0.03, 0], rf=rate)
    data = rl.read(table, "ret", risk_free="rf", risk_free_unit=unit)
    assert 12**0.5 * data.returns.mean() / data.returns.std() == pytest.approx(1.4230, abs=5e-5)
    assert "3.00% a year" in said(data)
    assert list(data.predictors) == ["ret"]


def test_a_yield_is_earned_in_the_next_period():
    table = monthly(ret=[0.0, 0, 0], rf=[12, 24, 36])
    data = rl.read(table, "ret", risk_free="rf", risk_free_unit="annual-percent")
    assert data.returns.tolist() == pytest.approx([-0.01, -0.01, -0.02])


@pytest.mark.parametrize(
    ("freq", "lag", "period", "expected"),
    [
        ("B", 0, "2002-03", 20020329),
        ("B", 2, "2002-03", 20020327),
        ("W-MON", 0, "2002-04", 20020422),  # The week of the 29th ends in May.
        ("MS", 1, "2002-03", 20020201),
        ("QS", 0, "2002-02", 20011001),
        ("QS", 0, "2002-03", 20020101),
        ("QS", 1, "2002-03", 20011001),
        ("YS", 0, "2002-11", 20010101),
    ],
)
def test_what_a_month_knows(freq, lag, period, expected):
    signal = stamps("x", "1999-01-01", "2005-06-30", freq)
    data = rl.read([noise("ret"), signal], "ret", lags={"x": lag})
    assert data.predictors["x"][period] == expected


@pytest.mark.parametrize(
    ("target", "predictor", "days_old"),
    [("W-WED", "W-FRI", 5), ("W-FRI", "W-SUN", 5), ("W-FRI", "W-WED", 9), ("W-FRI", "W-FRI", 0)],
)
def test_a_weekly_predictor_is_the_last_one_dated_by_the_targets_day(target, predictor, days_old):
    returns, days = noise("ret", freq=target), stamps("x", "2000-12-01", "2002-03-01", predictor)
    expected = (returns.index - pd.Timedelta(days=days_old)).strftime("%Y%m%d").astype(float)
    data = rl.read([returns, days], "ret")
    np.testing.assert_array_equal(data.predictors["x"], expected)
    assert ("Dated later in the week than the target" in said(data)) == (days_old > 0)
    with pytest.warns(RidgelessWarning, match="dated after") if days_old else nullcontext():
        aligned = align(returns, days)
    np.testing.assert_array_equal(aligned.predictors["x"][data.returns.index], expected)


@pytest.mark.parametrize(("days_earlier", "known"), [(15, 20010228), (2, 20010331)])
def test_only_a_month_that_closes_early_misses_its_month_end(days_earlier, known):
    returns = noise("ret").shift(-days_earlier, freq="D")
    data = rl.read([returns, stamps("x", "2000-12-01", "2005-01-01", "ME")], "ret")
    assert data.predictors["x"]["2001-03"] == known


def test_a_week_that_closes_on_wednesday_does_not_know_friday():
    signal = stamps("x", "2001-01-01", "2002-01-01", "B")
    data = rl.read([noise("ret", freq="W-WED"), signal], "ret")
    assert data.predictors["x"].iloc[0] == 20010103


@pytest.mark.parametrize("frequency", [None, "weekly", "monthly", "quarterly"])
@pytest.mark.parametrize("cut", ["2003-06-30", "2003-08-13"])
def test_the_future_changes_nothing(frequency, cut):
    prices = np.exp(noise("p", periods=900, freq="B").cumsum()) * 100
    files = [prices] + [
        noise(name, "2000-01-01", periods, freq, seed=periods)
        for name, periods, freq in [("d", 1900, "D"), ("w", 270, "W-FRI"), ("q", 21, "QE")]
    ]
    options = {"target": "p", "prices": True, "frequency": frequency}
    whole = rl.read(files, **options).predictors
    shorter = rl.read([file[:cut] for file in files], **options).predictors
    altered = [file.mul(np.where(file.index > cut, 1.1, 1), axis=0) for file in files]
    assert len(shorter) > 5
    for later in (whole, rl.read(altered, **options).predictors):
        pd.testing.assert_frame_equal(later.iloc[: len(shorter)], shorter)


def test_daily_prices_to_whole_months():
    prices = stamps("p", "2020-01-15", "2020-04-15", "B")
    data = rl.read(prices, "p", prices=True, frequency="monthly")
    assert data.returns.tolist() == pytest.approx(
        [20200228 / 20200131 - 1, 20200331 / 20200228 - 1]
    )
    assert "2020-04 is unfinished" in said(data)
    assert data.incomplete == ()


def test_a_last_price_from_the_middle_of_a_month_is_left_out():
    prices = stamps("p", "2020-01-01", "2020-12-31", "BME")
    prices[pd.Timestamp("2021-01-12")] = 20210112
    assert str(rl.read(prices, "p", prices=True).returns.index[-1]) == "2020-12"


def test_a_daily_predictor_that_stops_within_the_last_month():
    data = rl.read([noise("ret"), stamps("x", "2001-01-01", "2004-12-28", "B")], "ret")
    assert (str(data.returns.index[-1]), str(data.last_period)) == ("2004-11", "2004-12")
    assert data.incomplete == ("x",)


@pytest.mark.parametrize("name", ["ret", "x"])
def test_an_incomplete_last_row_is_named(name):
    table = noise("ret x y")
    table.loc[table.index[-1], name] = np.nan
    data = rl.read(table, "ret")
    assert (len(data.returns), str(data.last_period), data.incomplete) == (47, "2004-12", (name,))
    assert rl.read(table, "ret", end="2004-11").incomplete == ()


def test_holidays_that_differ_between_files():
    returns = noise("ret", freq="B").drop(pd.Timestamp("2001-01-10"))
    signal = stamps("x", "2001-01-01", "2001-03-07", "B").drop(pd.Timestamp("2001-01-15"))
    data = rl.read([returns, signal], "ret")
    assert data.predictors["x"]["2001-01-15"] == 20010112
    assert len(align(data.returns, data.predictors).returns) == len(returns)
    assert "carried over a holiday, for at most 21 days: x 1." in said(data)


def test_a_late_predictor_does_not_cost_the_early_sample():
    table = noise("ret x late")
    table.loc[:"2002-12", "late"] = np.nan
    with pytest.warns(RidgelessWarning, match=r"late \(2003-01\)\. .* \(--start\) 2003-01"):
        data = rl.read(table, "ret")
    assert len(data.returns) == 48
    assert list(data.predictors) == list(rl.read(table[:20], "ret").predictors) == ["x", "ret"]
    assert "late" in rl.read(table, "ret", start="2003-01").predictors
    chosen = rl.read(table, "ret", predictors=["late"])
    assert "first 24 of the target's months (2001-01 to 2002-12) are lost for lack" in said(chosen)


def test_a_predictor_that_ends_early_is_kept_with_a_warning():
    with pytest.warns(RidgelessWarning, match="last 24 .* lack of x"):
        assert len(rl.read([noise("ret"), noise("x", periods=24)], "ret").returns) == 24


def test_welch_goyal(tmp_path):
    rows = old_layout()
    path = write_csv(tmp_path / "goyal.csv", rows)
    data = rl.read(welch_goyal=path)
    assert_predictors(rl.datasets.Dataset(data.returns.rename("market"), data.predictors, ""), rows)
    assert rl.read(noise("ret", periods=30), "ret", welch_goyal=path).predictors.shape == (29, 16)


TABLE = noise("ret x")
RATE = {"risk_free": "rf", "risk_free_unit": "decimal"}
REFUSED = {
    r"Name the column .* one of ret, x": (TABLE, {"target": None}),
    "No column is named 'rets'. Did you mean 'ret'": (TABLE, {"target": "rets"}),
    "no option 'lag'": (TABLE, {"lag": 1}),
    "percent must be True or False": (TABLE, {"percent": "no"}),
    "lags must map": (TABLE, {"lags": {"x": -1}}),
    "names 'ret', which is not a predictor": (TABLE, {"lags": {"ret": 1}}),
    "is 'May'. Write it as 1990": (TABLE, {"start": "May"}),
    "no return in the periods asked for": (TABLE, {"start": 2010}),
    "No file has dates headed 'day'": (TABLE, {"date_column": "day"}),
    "No predictor is left": (TABLE[["ret"]], {"past_return": False}),
    "nothing to read": ([], {}),
    "which is not a price": (TABLE, {"prices": True}),
    "do not add up to daily": (TABLE, {"frequency": "daily"}),
    "'ret' has no value for 2001-06 .* Nothing is filled": (TABLE.drop(TABLE.index[5]), {}),
    "'y' has no value for 2001-09 .*--exclude": ([TABLE, noise("y").drop(TABLE.index[5:9])], {}),
    "two rows for 2001-01": (pd.concat([TABLE, noise("ret x", "2001-01-07", 1, "D")]), {}),
    "gap from 2001-01-05 to 2001-01-29": (noise("ret", freq="B").iloc[np.r_[:5, 20:48]], {}),
    "No period of the target has every column": ([noise("ret"), noise("x", "1990")], {}),
    "risk-free-unit.* together": (TABLE, {"risk_free": "x"}),
    "averages 36% a year": (TABLE.assign(rf=0.03), RATE),
    "not a return per period": ([TABLE, noise("rf", freq="B")], RATE),
    "already an excess return": (noise("Mkt-RF rf"), {"target": "Mkt-RF", **RATE}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    files, options = REFUSED[message]
    with pytest.raises(InputError, match=message):
        rl.read(files, **{"target": "ret", **options})


def test_typed_options_override_stored_ones():
    parser = argparse.ArgumentParser()
    flags = declared(ReadOptions).values()
    add_flags(parser, flags)
    typed = ["--no-percent", "--lags", "cpi=1", "--exclude", "x", "y", "--welch-goyal"]
    stored = ReadOptions(target="ret", percent=True)
    options = replace(stored, **typed_values(parser.parse_args(typed), flags))
    assert options == ReadOptions(
        target="ret", percent=False, lags={"cpi": 1}, exclude=["x", "y"], welch_goyal=True
    )
    assert ReadOptions(**asdict(options)) == options


def test_only_the_keywords_that_are_passed_override_stored_options():
    stored = ReadOptions(target="ret", start="2002", own_past=True)
    assert rl.read(TABLE, options=stored).options == stored
    assert rl.read(TABLE, None, options=stored).options == stored
    # These are the defaults, but they were passed.
    changed = rl.read(TABLE, "x", options=stored, start=None, own_past=False)
    assert changed.options == ReadOptions(target="x")


def test_a_reading_names_its_files(tmp_path):
    path = tmp_path / "table.csv"
    TABLE.to_csv(path)
    from_file = rl.read(path, "ret")
    assert (from_file.files, from_file.in_memory) == ((str(path),), False)
    mixed = rl.read([path, noise("y")], "ret")
    assert (mixed.files, mixed.in_memory) == ((str(path),), True)


def test_notes_warnings_and_errors_have_a_kind(tmp_path):
    with pytest.warns(RidgelessWarning) as caught:
        data = rl.read([TABLE, noise("late", "2003-01", 24)], "ret")
    assert [(each.message.kind, each.filename) for each in caught] == [("left_out", __file__)]
    assert {note.kind for note in data.notes} >= {"file", "units", "left_out", "sample", "timing"}
    with pytest.raises(OptionError):
        rl.read(TABLE, "absent")
    (tmp_path / "empty.csv").touch()
    with pytest.raises(FileError):
        rl.read(tmp_path / "empty.csv", "ret")


def test_the_arguments_load_nothing_heavy():
    code = "import sys, ridgeless.data.options; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
