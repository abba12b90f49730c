"""What a holder of each stock earns: across halts and holidays, by month, and at the end."""

import numpy as np
import pandas as pd
import pytest
from data.stock_tables import as_frame, assert_same, long_table, read

import ridgeless as rl
from ridgeless import InputError
from ridgeless.data.stocks.reading import read_panel

pytestmark = pytest.mark.filterwarnings("error")
FULL = long_table(ragged=False)
MONTHS = pd.date_range("2001-01-31", periods=40, freq="ME")
DAYS = pd.bdate_range("2019-12-31", "2020-12-31")


def walks(dates, stocks=12, volatility=0.01, seed=0):
    moves = np.random.default_rng(seed).normal(0, volatility, (len(dates), stocks))
    names = [f"S{number:02}" for number in range(stocks)]
    return pd.DataFrame(50 * np.exp(moves.cumsum(0)), dates.rename("date"), names)


def as_long(table):
    return table.rename_axis(columns="ticker").stack().dropna().rename("ret").reset_index()


def priced(table, **options):
    return read_panel(table, **{"prices": True, "min_stocks": 3} | options)


def late(panel):
    """Each late return, by the period of its position, its stock and the period that books it."""
    held = as_frame(panel).index[panel.late.rows]
    booked = panel.return_periods[panel.late.periods].astype(str)
    return {(*a, b): r for a, b, r in zip(held, booked, panel.late.returns, strict=True)}


def stocks_in(panel, period):
    return set(as_frame(panel).loc[period].index)


@pytest.mark.parametrize("form", ["wide", "long", "returns", "blank", "lead", "padded"])
def test_a_halted_stock_is_not_traded_and_earns_its_move_when_it_resumes(form):
    prices = walks(MONTHS, volatility=0.05)
    prices.iloc[22:, 0] *= 0.4
    prices.iloc[20:22, 0] = np.nan
    move = prices.iloc[22, 0] / prices.iloc[19, 0] - 1
    returns = prices.ffill().pct_change().where(prices.notna()).iloc[1:]
    blank = (
        returns.rename_axis(columns="ticker")
        .stack(future_stack=True)
        .rename("ret")
        .reset_index()
        .assign(x=1.5)
    )
    panel = {
        "wide": lambda: priced(prices),
        "long": lambda: read(as_long(prices), prices=True),
        "returns": lambda: read(as_long(returns)),
        "blank": lambda: read(blank),
        "lead": lambda: read(blank.assign(ret=blank.groupby("ticker")["ret"].shift(-1)), lead=True),
        "padded": lambda: priced(prices.ffill()),
    }[form]()
    # One unchanged price does not show a halt yet.
    held = "2002-09" if form == "padded" else "2002-08"
    assert late(panel) == {(held, "S00", "2002-11"): pytest.approx(move)}
    assert as_frame(panel).loc[(held, "S00"), "next"] == 0
    assert "S00" in stocks_in(panel, "2002-11") - stocks_in(panel, "2002-10")


@pytest.mark.parametrize("method", ["sdf", "pooled"])
def test_the_end_of_a_halt_changes_no_earlier_weight_or_return(method):
    prices = walks(MONTHS, 40, 0.05)
    prices.iloc[26:30, :8] = np.nan
    fallen, dead = prices.copy(), prices.copy()
    fallen.iloc[30:, :8] *= np.linspace(0.1, 0.7, 8)
    dead.iloc[30:, :8] = np.nan
    options = {"window": 12, "sizes": [4, 20], "ridge": 1, "draws": 1, "refit": 1, "threads": 1}
    first, *others = (
        rl.cross_section(table, prices=True, method=method, return_weights=True, **options)
        for table in (prices, fallen, dead, prices.iloc[:30])
    )
    gross = first.history["gross"].sel(model="headline").to_series()
    for other in others:
        np.testing.assert_allclose(
            other.weights.loc[:"2003-06"], first.weights.loc[:"2003-06"], atol=1e-9
        )
        own = other.history["gross"].sel(model="headline").to_series()
        np.testing.assert_allclose(own[:"2003-06"], gross[:"2003-06"], atol=1e-9)
    lost = (fallen.iloc[30] - prices.iloc[30]) / prices.iloc[25]
    after = others[0].history["gross"].sel(model="headline").to_series()
    expected = first.weights.to_pandas().loc["2003-03"].fillna(0) @ lost.fillna(0)
    assert after["2003-07"] - gross["2003-07"] == pytest.approx(expected)


def test_a_last_part_month_counts_and_a_halt_within_months_loses_nothing():
    prices = walks(DAYS)
    prices.loc["2020-06-10":, "S00"] *= 0.07
    prices.loc["2020-06-13":, "S00"] = np.nan
    prices.loc["2020-03-11":"2020-05-12", "S01"] = np.nan
    panel = priced(prices, frequency="monthly")
    frame, ends = as_frame(panel), prices.resample("ME").last().to_period("M")
    crash = ends.loc["2020-06", "S00"] / ends.loc["2020-05", "S00"] - 1
    assert frame.loc[("2020-05", "S00"), "next"] == pytest.approx(crash)
    assert "S00" not in stocks_in(panel, "2020-06") and "S01" not in stocks_in(panel, "2020-03")
    earned = frame.loc[("2020-02", "S01"), "next"] + late(panel)["2020-02", "S01", "2020-05"]
    assert earned == pytest.approx(ends.loc["2020-05", "S01"] / ends.loc["2020-02", "S01"] - 1)


def test_another_company_under_the_same_ticker_gives_no_return():
    prices = walks(DAYS)
    prices.loc["2020-03-04":"2020-04-27", "S00"] = np.nan
    prices.loc["2020-04-28":, "S00"] *= 20
    with pytest.raises(InputError, match=r"S00 \(from .* in 2020-03-03 to .* in 2020-04-28, \+"):
        priced(prices, frequency="monthly")
    (gain,) = late(priced(prices, frequency="monthly", reused_tickers=False)).values()
    assert gain > 10
    assert not late(priced(prices.assign(S00=prices["S00"].drop(DAYS[80:110]))))
    panel = priced(prices, frequency="monthly", reused_tickers=True)
    assert not late(panel) and np.nanmax(panel.next_returns) < 0.2
    assert "another company after a gap, with no return across it: S00" in repr(panel)


def test_a_last_price_of_zero_is_a_total_loss():
    prices = walks(MONTHS, volatility=0.05)
    prices.iloc[20:, 0] = 0
    panel = priced(prices)
    assert as_frame(panel).loc[("2002-08", "S00"), "next"] == -1
    assert "S00" not in stocks_in(panel, "2002-09") | stocks_in(panel, "2003-01")


def test_long_tables_compound_as_wide_ones_do_and_keep_their_last_values():
    prices = walks(DAYS)
    table = as_long(prices)
    assert_same(read(table, prices=True, frequency="monthly"), priced(prices, frequency="monthly"))
    table["x"] = np.random.default_rng(0).normal(size=len(table))
    table = table.assign(x=table["x"].mask(table.index % 5 == 0), me=table["ret"] * 2)
    monthly = table.groupby([table["date"].dt.to_period("M"), "ticker"])[["ret", "x", "me"]].last()
    expected = as_frame(read(monthly.reset_index(), prices=True))
    found = as_frame(read(table, prices=True, frequency="monthly"))
    pd.testing.assert_frame_equal(found, expected, atol=1e-12)


def test_a_long_table_of_factors_is_the_wide_one():
    returns = walks(MONTHS, volatility=0.05).pct_change().iloc[1:]
    returns.iloc[:7, 2] = np.nan
    factors = read(as_long(returns), layout="factors", exclude="S1*")
    np.testing.assert_array_equal(factors.returns, returns.iloc[:, :10])


@pytest.mark.parametrize("calendar", ["two exchanges", "a coin", "a long closure"])
def test_differing_holidays_lose_no_return(calendar):
    prices = walks(pd.date_range(DAYS[0], DAYS[-1]) if calendar == "a coin" else DAYS)
    if calendar == "a coin":
        prices.loc[prices.index.day_of_week > 4, "S01":] = np.nan
    elif calendar == "two exchanges":
        prices.iloc[10::17, :6] = prices.iloc[11::34, 6:] = np.nan
    else:
        prices.loc["2020-01-24":"2020-02-11", :"S05"] = np.nan
    monthly = priced(prices, frequency="monthly", min_stocks=10)
    expected = prices.resample("ME").last().pct_change().iloc[2:]
    np.testing.assert_allclose(monthly.next_returns[:-12], expected.to_numpy().ravel(), atol=1e-12)
    daily = priced(prices, min_stocks=10)
    growth = (1 + as_frame(daily)["next"]).groupby(level=1).prod()
    np.testing.assert_allclose(growth, prices.iloc[-1] / prices.loc[str(daily.periods[0])])
    assert daily.periods_per_year == 252


@pytest.mark.parametrize("options", [{}, {"frequency": "weekly"}, {"frequency": "monthly"}])
def test_later_prices_change_no_earlier_row(options):
    prices = walks(DAYS)
    prices.loc["2020-06-15":"2020-07-10", ["S00", "S01"]] = np.nan
    prices.loc["2020-05-15":"2020-07-20", "S02"] = prices.loc["2020-05-15", "S02"]
    prices.iloc[7::9, 5:] = np.nan
    altered = prices.assign(A=prices.loc["2020-08":, "S03"])
    altered.loc["2020-07":, "S00"] *= 30
    options = options | {"reused_tickers": True}
    altered.loc["2020-07":, ["S01", "S04"]] = np.nan
    first, *others = (
        as_frame(priced(table, **options)).drop(columns="next")
        for table in (prices, altered, prices.loc[:"2020-06"])
    )
    past = others[-1]
    for frame in (first, others[0]):
        pd.testing.assert_frame_equal(frame.iloc[: len(past)], past, check_exact=True)


@pytest.mark.parametrize("order", [("field", "ticker"), ("ticker", "field")])
def test_of_price_bars_only_the_adjusted_closes_are_traded(order):
    prices, other = (walks(MONTHS, volatility=0.05, seed=seed) for seed in (0, 1))
    fields = {"Open": other, "Close": other * 1.01, "Adj Close": prices, "Volume": other * 1e4}
    bars = pd.concat(fields, axis=1, names=["field", "ticker"]).reorder_levels(order, axis=1)
    assert_same(priced(bars), priced(prices))
    assert_same(priced(bars.drop(columns="Adj Close", level="field")), priced(fields["Close"]))


def test_log_returns_are_known_by_name_or_by_option():
    logs = FULL.assign(ret=np.log1p(FULL["ret"]))
    named = logs.rename(columns={"ret": "log_ret"})
    for panel in (read(logs, log_returns=True), read(named, target="log_ret")):
        np.testing.assert_allclose(panel.next_returns, read(FULL).next_returns, atol=1e-15)
    assert_same(read(named, target="log_ret", log_returns=False), read(logs))


def test_a_delisting_return_counts_once():
    table = FULL.query("ticker != 'S0' or date <= '2002-03-31'").assign(dlret=np.nan)
    is_last = (table["ticker"] == "S0") & (table["date"] == "2002-03-31")

    def earned(own, **options):
        table.loc[is_last, ["ret", "dlret"]] = own, -0.5
        return as_frame(read(table, **options)).loc[("2002-02", "S0"), "next"]

    assert (earned(-0.5), earned(-0.5, delistings=True)) == (-0.5, -0.75)
    assert (earned(-0.2), earned(-0.6, delistings=False)) == (pytest.approx(-0.6), -0.6)


def test_identifiers_that_lose_their_zeros_stay_one_stock():
    numbers = pd.Series(pd.factorize(FULL["ticker"])[0] + 1).astype(str)
    padded = FULL.assign(ticker=numbers.str.zfill(6))
    mixed = padded.assign(ticker=padded["ticker"].where(FULL["date"] < "2002", numbers))
    assert_same(read(mixed), read(padded))
    both = pd.concat([padded, FULL.assign(ticker=numbers).query("date > '2002'")])
    assert len(read(both).stock_names) == 24


@pytest.mark.parametrize("fault", ["n0ne", "-5", "inf", "repeat"])
@pytest.mark.parametrize("layout", ["long", "wide"])
def test_rows_out_of_range_and_unused_columns_stop_nothing(fault, layout, tmp_path):
    def saved(table):
        if layout == "wide":
            table = table.assign(n=table.groupby(["date", "ticker"]).cumcount())
            table = table.pivot(index=["date", "n"], columns="ticker", values="ret").droplevel(1)
        table.assign(junk=["1"] * (len(table) - 9) + ["1x"] * 9).to_csv(
            tmp_path / "a.csv", index=layout == "wide"
        )
        keys = {"id": "ticker", "target": "ret"} if layout == "long" else {}
        return lambda **span: read_panel(
            tmp_path / "a.csv", min_stocks=3, exclude="junk", **keys, **span
        )

    span = {"start": "2001-06", "end": "2003-03"}
    expected = saved(FULL)(**span)
    table = FULL.astype({"ret": object})
    if fault == "repeat":
        table = pd.concat([table, table.iloc[[14, -3]].assign(ret=0.5)])
    else:
        table.iloc[[14, -3], 2] = fault
    np.testing.assert_array_equal(saved(table)(**span).next_returns, expected.next_returns)
    with pytest.raises(InputError):
        saved(table)(end="2003-03")


def test_arrow_tables_and_brackets_in_patterns():
    import pyarrow as pa

    assert_same(read(pa.Table.from_pandas(FULL)), read(FULL))
    table = FULL.rename(columns={"value": "ret[m]_a", "score": "retm_b"})
    assert read(table, characteristics="ret[m]_*").characteristic_names == ("ret[m]_a",)
