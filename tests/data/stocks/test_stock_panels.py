"""Long and wide tables to ranked panels: timing, the universe, and the columns chosen."""

import numpy as np
import pandas as pd
import pytest
from data.stock_tables import are_halted, as_frame, assert_same, by_hand, long_table, read
from scipy.stats import rankdata

from ridgeless import InputError, RidgelessWarning
from ridgeless.data.checks import headings
from ridgeless.data.stocks import assembly
from ridgeless.data.stocks.ranking import ranks
from ridgeless.data.stocks.reading import read_panel

pytestmark = pytest.mark.filterwarnings("error")
TABLE, FULL = long_table(), long_table(ragged=False)
# Without blank returns, which a lead target cannot show on the row after a gap.
TRADED = TABLE.dropna(subset="ret").reset_index(drop=True)
NAMES = ["me", "score", "value"]


def ahead(table, column, periods=1):
    later = table[["date", "ticker", column]].assign(
        date=table["date"] - pd.offsets.MonthEnd(periods)
    )
    return table[["date", "ticker"]].merge(later, how="left")[column].to_numpy()


def wide(table=FULL):
    return table.pivot(index="date", columns="ticker", values="ret")


@pytest.mark.parametrize("seed", range(3))
def test_a_ragged_panel_in_any_order_matches_the_row_by_row_answer(seed):
    table = long_table(seed=seed)
    panel = read(table.sample(frac=1, random_state=seed).iloc[:, ::-1])
    frame, expected = as_frame(panel), by_hand(table, NAMES)
    assert list(frame.index) == sorted(expected)
    np.testing.assert_allclose(frame.iloc[:, :4], [expected[k] for k in frame.index], atol=1e-7)
    assert panel.counts["next_returns_filled"] == (frame["next"] == 0).sum() > 0
    assert panel.is_open and panel.return_periods.equals(panel.periods + 1)
    assert_same(panel, read(table))


def test_ranks_are_exact_for_ties_infinities_and_neighbouring_floats():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6, 300))
    values[1] = values[1].round()
    values[2] = 1 + np.finfo(float).eps * rng.permutation(300)
    values[3, :8] = [np.inf, -np.inf, 0.0, -0.0, 5e-324, np.inf, np.nan, 1e300]
    values[4], values[5, 1:] = 3, np.nan
    for rows in (values, values[[0, 1, 3]]):
        count = (~np.isnan(rows)).sum(1, keepdims=True)
        expected = (rankdata(rows, axis=1, nan_policy="omit") - 0.5) / count - 0.5
        np.testing.assert_array_equal(ranks(rows), np.nan_to_num(expected).astype(np.float32))
    assert not ranks(np.full((1, 4), np.nan)).any()


def test_a_rising_transformation_changes_no_rank():
    assert_same(read(TABLE.assign(value=np.exp(TABLE["value"]))), read(TABLE))


@pytest.mark.parametrize("options", [{}, {"past_returns": True}, {"max_missing": 0}])
def test_the_future_changes_neither_ranks_nor_the_universe(options):
    later = long_table(seed=5).query("date > '2002-06-30' and ticker != 'S1'")
    later = later.replace({"ticker": {"S2": "A"}})
    changed = pd.concat([TABLE.query("date <= '2002-06-30'"), later])
    before, after = (as_frame(read(t, **options)).loc[:"2002-06"] for t in (TABLE, changed))
    pd.testing.assert_frame_equal(
        before.drop(columns="next"), after.drop(columns="next"), check_exact=True
    )
    pd.testing.assert_series_equal(before.loc[:"2002-05", "next"], after.loc[:"2002-05", "next"])


def test_an_index_of_dates_and_stocks_needs_no_names():
    for keys in (["date", "ticker"], ["ticker", "date"]):
        indexed = TABLE.set_index(keys)
        for frame in (indexed, indexed.rename_axis([None, None])):
            assert_same(read_panel(frame, target="ret", min_stocks=3), read(TABLE))
    assert_same(read(TABLE.assign(date=TABLE["date"].dt.to_period("M"))), read(TABLE))
    assert_same(read(TABLE.astype({"ticker": "category", "score": "Int64"})), read(TABLE))


def test_a_target_that_is_next_periods_return_gives_the_same_panel():
    table = TRADED.assign(ret=ahead(TRADED, "ret"))
    assert_same(read(table, lead=True), read(TRADED))
    named = table.rename(columns={"ret": "ret_exc_lead1m"})
    assert_same(read(named, target="ret_exc_lead1m"), read(TRADED))
    assert_same(read(named, target="ret_exc_lead1m", lead=False), read(table))
    assert_same(read(table, lead=True, end="2002-03"), read(TRADED, end="2002-03"))
    assert not read(table.query("date < '2003'"), lead=True).is_open
    with pytest.raises(InputError, match="next period's return, and so no characteristic"):
        read(table, lead=True, characteristics=["ret", "value"])


def test_a_period_that_nobody_has_is_skipped_and_never_bridged():
    panel = read(FULL[FULL["date"] != "2001-06-30"])
    assert list(panel.periods.astype(str)[3:5]) == ["2001-04", "2001-07"]
    assert (panel.counts["periods_without_returns"], panel.counts["next_returns_filled"]) == (1, 0)


def test_small_periods_and_thin_rows_are_left_out_and_counted():
    sizes = np.diff(read(TABLE).offsets)
    assert read(TABLE, min_stocks=11).counts["periods_too_small"] == (sizes < 11).sum() > 0
    strict = read(TABLE, max_missing=0.3)
    is_out = TABLE[NAMES].isna().any(axis=1) | are_halted(TABLE)
    assert strict.counts["rows_left_out"] == is_out.sum()
    assert len(strict.stocks) == (~is_out).sum()
    with pytest.raises(InputError, match="30 stocks with characteristics; the fullest has 12"):
        read(TABLE, min_stocks=30)


def test_start_keeps_the_history_that_past_returns_need():
    whole, late = (as_frame(read(FULL, past_returns=True, start=s)) for s in (None, "2002-06"))
    pd.testing.assert_frame_equal(whole.loc["2002-06":], late)


def test_market_values_are_those_at_formation():
    table = FULL.assign(worth=FULL["me"] * 2).sort_values(["date", "ticker"])
    np.testing.assert_array_equal(read(table).market_values, table["me"])
    np.testing.assert_array_equal(read(table, market_value="worth").market_values, table["worth"])
    assert read(table.assign(me=table["value"])).market_values is None


def test_units_and_rates():
    expected = read(FULL).next_returns
    percent = FULL.assign(ret=FULL["ret"] * 100)
    np.testing.assert_allclose(read(percent, percent=True).next_returns, expected)
    with pytest.raises(InputError, match=r"too large .* percent \(--percent\)"):
        read(percent)
    prices = FULL.assign(ret=50 * (1 + FULL["ret"]).groupby(FULL["ticker"]).cumprod())
    np.testing.assert_allclose(read(prices, prices=True).next_returns, expected, atol=1e-12)
    gap = as_frame(read(prices.drop(index=24), prices=True))
    assert gap.loc[("2001-02", "NA"), "next"] == 0
    rated = FULL.assign(bill=FULL["date"].dt.month / 10)
    panel = read(rated, risk_free="bill", risk_free_unit="percent")
    months = panel.return_periods.month.repeat(12)
    np.testing.assert_allclose(panel.next_returns, expected - months / 1000)
    yearly = read(rated, risk_free="bill", risk_free_unit="annual-percent")
    np.testing.assert_allclose(
        yearly.next_returns, expected - panel.periods.month.repeat(12) / 12000
    )
    assert "bill" not in panel.characteristic_names


def test_a_crsp_extract_needs_only_its_three_names(tmp_path):
    (file := tmp_path / "crsp.csv").write_text(
        "PERMNO,date,SHRCD,TICKER,PERMCO,DLSTCD,DLRET,PRC,RET,SHROUT,CFACPR\n"
        "10001,20200131,11,NA,501,,,-4,C,100,2\n10001,20200228,11,NA,501,,,5,0.25,100,2\n"
        "10001,20200331,11,NA,501,,,5,-66,100,1\n10001,20200430,11,NA,501,100,A,6,0.2,100,1\n"
        "10002,20200131,11,B,502,,,10,0.01,10,1\n10002,20200228,11,B,502,233,0.1,11,0.1,10,1\n"
        "10003,20200131,11,C,503,,,2,0.02,10,1\n10003,20200214,11,C,503,574,S,,B,10,1\n"
        "10004,20200131,11,D,504,,,3,-0.1,10,1\n10004,20200228,11,D,504,,,3,0,10,1\n"
        "10004,20200331,11,D,504,552,-0.5,,,10,1\n"
        + "".join(
            f"{stock},{day},11,E,{stock},,,20,0.03,10,1\n"
            for stock in (10005, 10006)
            for day in (20200131, 20200228, 20200331, 20200430)
        )
    )
    panel = read(file, id="permno", target="RET")
    frame = as_frame(panel)
    np.testing.assert_allclose(frame.loc["2020-01", "next"], [0.25, 0.21, -0.3, 0, 0.03, 0.03])
    assert frame.loc["2020-02", "next"].to_dict() == pytest.approx(
        {"10001": 0, "10004": -0.5, "10005": 0.03, "10006": 0.03}
    )
    assert frame.loc[("2020-01", "10001"), "size"] == 400
    assert frame.loc["2020-01", "PRC"].idxmin() == "10003"
    assert panel.characteristic_names[:3] == ("PRC", "SHROUT", "return_1_0")
    counts = [panel.counts[n] for n in ("delistings", "failures_filled", "next_returns_filled")]
    assert counts == [3, 1, 1]
    renamed = pd.read_csv(file).rename(
        columns={"DLRET": "last", "DLSTCD": "why", "PRC": "p", "SHROUT": "n", "RET": "r"}
    )
    roles = {"delisting_return": "last", "delisting_code": "why", "price": "p", "shares": "n"}
    other = read(renamed, id="PERMNO", target="r", **roles)
    np.testing.assert_array_equal(
        as_frame(other)[["p", "n", "next", "size"]], frame[["PRC", "SHROUT", "next", "size"]]
    )


def test_newer_crsp_returns_have_their_delisting_already():
    names = {"date": "MthCalDt", "ticker": "PERMNO", "ret": "MthRet", "me": "MthCap"}
    table = FULL.rename(columns=names).assign(DLRET=-0.5, YYYYMM=1, MthPrcDt=20010131)
    panel = read(table, date="mthcaldt", id="permno", target="mthret")
    assert panel.characteristic_names == ("MthCap", "score", "value")
    np.testing.assert_array_equal(as_frame(panel), as_frame(read(FULL)))


@pytest.mark.parametrize("target", ["ret_exc", "ret_exc_lead1m"])
def test_a_global_factor_file_keeps_its_future_and_its_flags_out(target):
    table = TRADED.rename(columns={"ret": "ret_exc", "ticker": "id", "date": "eom"})
    flags = "permno permco gvkey obs_main exch_main common primary_sec source_crsp ff49 sic naics"
    flags += " gics crsp_shrcd crsp_exchcd comp_exchg adjfct fx bidask ret_lag_dif"
    table = table.assign(ret_exc_lead1m=ahead(TRADED, "ret"), **dict.fromkeys(flags.split(), 1))
    table = table.assign(excntry="USA", size_grp="mega", date=table["eom"] - pd.Timedelta(days=2))
    exclude = ["ret_exc"] if "lead" in target else []
    for date in ("eom", None):
        assert_same(read(table, date=date, id="id", target=target, exclude=exclude), read(TRADED))
    patterned = read(table, date="eom", id="id", target="ret_exc", characteristics=["ret*", "me"])
    assert patterned.characteristic_names == ("me",)


def test_headings_that_tell_of_the_future_and_those_that_do_not():
    later = "ret_exc_lead1m fwd_ret NextReturn ret_t+1 R12M_Usd future_12m DLRET retlead fwdret1m"
    known = "ret_12_1 ret_1_0 forward_pe leader seas_1_1an rmax1_21d be_me bidaskhl_21d dolvol_126d"
    assert all(map(headings.holds_future, later.split()))
    assert not any(headings.holds_future(n) or headings.is_label(n) for n in known.split())


@pytest.mark.parametrize("horizon", [1, 3, 12])
def test_a_later_return_is_left_out_whatever_it_is_called(horizon):
    table = long_table(40, 100, ragged=False)
    leaky = table.assign(y=sum(ahead(table, "ret", k + 1) for k in range(horizon)))
    with pytest.warns(RidgelessWarning, match="Left out for containing next period's return: y"):
        assert_same(read(leaky), read(table))
    with pytest.warns(RidgelessWarning, match="Suspiciously high .*: y"):
        assert read(leaky, characteristics=["y"]).counts["future_characteristics"] == 1


def test_a_strong_true_signal_stays_in():
    table = long_table(40, 100, ragged=False)
    table["ret"] += 0.04 * np.nan_to_num(ahead(table, "value", -1))
    with pytest.warns(RidgelessWarning, match="Suspiciously high .*: value"):
        assert "value" in read(table).characteristic_names


def test_strong_reversal_is_not_taken_for_the_future():
    """Like a future return, a past one changes with the next return."""
    returns = np.random.default_rng(0).normal(0, 0.05, (41, 100))
    returns = (returns[1:] - 0.4 * returns[:-1]).ravel()
    table = long_table(40, 100, ragged=False).assign(ret=returns, reversal=returns)
    with pytest.warns(RidgelessWarning, match="Suspiciously high"):
        panel = read(table, past_returns=True)
    assert {"reversal", "return_1_0"} <= set(panel.characteristic_names)
    assert panel.counts["future_characteristics"] == 0


def test_a_period_that_most_stocks_leave_is_still_traded():
    table = long_table(ragged=False)
    fewer = table.query("date <= '2002-06-30' or ticker in ['S1', 'S2', 'S3', 'S4']")
    before, after = (as_frame(read(t)).loc["2002-06"] for t in (table, fewer))
    pd.testing.assert_frame_equal(before.drop(columns="next"), after.drop(columns="next"))
    assert (after["next"] == 0).sum() == 8


@pytest.mark.parametrize("keys", [["year"], ["ticker"], ["year", "date"]])
def test_a_partitioned_parquet_folder_is_one_table(keys, tmp_path):
    table = TABLE.assign(year=TABLE["date"].dt.year, date=TABLE["date"].dt.date)
    table.to_parquet(tmp_path, partition_cols=keys, index=False)
    assert_same(read(tmp_path), read(TABLE))


def test_parquet_files_in_a_folder_may_differ_in_their_columns(tmp_path):
    with pytest.raises(InputError, match="folder without Parquet files"):
        read(tmp_path)
    is_early = TABLE["date"] < "2002"
    TABLE[is_early].drop(columns="value").to_parquet(tmp_path / "a.parquet", index=False)
    TABLE[~is_early].to_parquet(tmp_path / "b.parquet", index=False)
    assert_same(read(tmp_path), read(TABLE.assign(value=TABLE["value"].mask(is_early))))


def test_a_second_identifier_is_no_characteristic_but_a_fixed_trait_is():
    numbers = pd.factorize(TABLE["ticker"])[0]
    panel = read(TABLE.assign(firm=numbers + 900, beta=numbers / 7, listed=numbers % 2))
    assert panel.characteristic_names == ("beta", "listed", *NAMES)


def test_past_returns_of_a_wide_table():
    returns = wide(long_table(40, ragged=False))
    returns.iloc[33, 0] = np.nan
    frame = as_frame(read_panel(returns, min_stocks=3)).loc["2004-03"]
    known = returns.iloc[:39]

    def compound(start, stop):
        return (1 + known.iloc[39 - start : 39 - stop]).prod(skipna=False)

    spans = [(1, 0), (3, 1), (6, 1), (12, 1), (12, 7), (36, 12)]
    expected = {f"return_{start}_{stop}": compound(start, stop) for start, stop in spans}
    expected["volatility_12"] = known.iloc[-12:].std(skipna=False)
    expected["best_12"] = known.iloc[-12:].max(skipna=False)
    expected["seasonal_12"] = known.loc["2003-04-30"]
    for name, values in expected.items():
        ranked = ((values.rank() - 0.5) / values.count() - 0.5).fillna(0)
        np.testing.assert_allclose(frame[name], ranked, atol=1e-7, err_msg=name)
    np.testing.assert_array_equal(frame["next"], returns.iloc[39])


def test_wide_and_long_tables_of_returns_or_prices_agree():
    panel = read_panel(wide().iloc[:, ::-1], min_stocks=3)
    assert_same(panel, read(FULL[["date", "ticker", "ret"]]))
    priced = read_panel((1 + wide()).cumprod(), prices=True, min_stocks=3)
    np.testing.assert_allclose(priced.next_returns, panel.next_returns[12:], atol=1e-12)
    numbered = wide().set_axis(range(10001, 10013), axis=1).rename_axis(None)
    np.testing.assert_array_equal(
        read_panel(numbered, min_stocks=3).next_returns, panel.next_returns
    )
    fewer = read_panel(wide(), min_stocks=3, exclude="S*", characteristics="return_1_0")
    assert (list(fewer.stock_names), fewer.characteristics.shape[1]) == (["007", "7", "NA"], 1)


def test_daily_rows_are_lagged_by_trading_day():
    days = pd.bdate_range("2021-03-01", periods=31).delete(10)
    panel = read(FULL.assign(date=days.repeat(12), ret=FULL["ret"] / 8))
    np.testing.assert_array_equal(panel.next_returns, read(FULL).next_returns / 8)
    assert list(panel.return_periods.astype(str)[[9, -1]]) == ["2021-03-16", "2021-04-13"]


def test_daily_prices_compound_to_months():
    days = pd.bdate_range("2019-12-31", "2021-06-30")
    prices = pd.DataFrame(
        np.exp(np.random.default_rng(0).normal(0, 0.02, (len(days), 5)).cumsum(0)), days
    )
    prices = prices.add_prefix("s")
    panel = read_panel(prices, prices=True, frequency="monthly", min_stocks=3)
    monthly = read_panel(prices.resample("ME").last(), prices=True, min_stocks=3)
    np.testing.assert_allclose(as_frame(panel).iloc[:, :-1], as_frame(monthly).iloc[:, :-1])


def test_returns_may_begin_with_any_number_of_letters():
    table = long_table(stocks=50, ragged=False)
    lettered = table["ret"].astype(str).mask(table.index < 50, "C")
    assert_same(read(table.assign(ret=lettered, share_class="A")), read(table))


def test_an_unfinished_month_is_left_out():
    table = FULL.replace({"date": {FULL["date"].max(): pd.Timestamp("2003-06-10")}})
    assert str(read(table).periods[-1]) == "2003-05"
    assert str(read(table, last_complete=True).periods[-1]) == "2003-06"


def test_ready_made_factors_stay_ragged():
    table = wide(TABLE)
    factors = read_panel(
        (100 * table).fillna(-99.99).assign(RF=0.2), layout="factors", percent=True
    )
    np.testing.assert_allclose(factors.returns, table)
    assert str(factors.next_period) == "2003-07"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (pd.concat([FULL, FULL.iloc[[13]]]), {}, "'007' has two rows for 2001-02: row 15, .* 362"),
        (FULL.replace({"ticker": {"NA": None}}), {}, "Row 2 .* no 'ticker'"),
        (FULL.assign(date=FULL["date"].mask(FULL.index == 5)), {}, "Row 7 has numbers"),
        (FULL.assign(ret=FULL["ret"].mask(FULL.index == 12, -3)), {}, "-300% in 2001-02 for NA"),
        (FULL.assign(ret=np.inf), {}, "infinite in 2001-01"),
        (FULL.assign(ret=np.nan), {}, "no return at all"),
        (FULL.assign(dlstcd=552), {}, "repeated in the next period"),
        (FULL.iloc[:0], {}, "no header with rows"),
        (FULL, {"target": "rets"}, "Did you mean 'ret'"),
        (FULL, {"target": None}, "Name the column of returns"),
        (FULL, {"id": None}, "Dates repeat"),
        (FULL, {"id": "date"}, "three different columns"),
        (FULL, {"exclude": "*", "past_returns": False}, "No characteristic is left"),
        (FULL, {"risk_free": "value", "risk_free_unit": "decimal"}, "differs between the stocks"),
        (FULL, {"start": "2010"}, "nothing in the periods asked for"),
        (FULL, {"layout": "wide"}, r"id \(--id\) does not apply"),
        (FULL, {"max_missing": 30}, "from 0 to 1"),
        (FULL, {"frequency": "weekly"}, "do not add up to weekly"),
        (FULL, {"colour": 1}, "no option 'colour'"),
    ],
)
def test_bad_input_says_what_to_do(table, options, message):
    with pytest.raises(InputError, match=message):
        read(table, **options)


def test_too_many_cells_are_refused(monkeypatch):
    monkeypatch.setattr(assembly, "MOST_CELLS", 1000)
    with pytest.raises(InputError, match="360 rows of 3 characteristics, and the limit is 1,000"):
        read(FULL)


def test_the_public_panels(data_folder):
    file = data_folder / "stocks" / "us_stocks_characteristics.csv.gz"
    frame = as_frame(read_panel(file, date="Date", id="Tick", target="Close", prices=True))
    assert frame.shape == (384 * 85, 7)
    assert frame.loc[("2014-02", "A"), "next"] == pytest.approx(37.4436 / 38.1199 - 1)
    file = data_folder / "portfolios" / "PredictorLSretWide.csv"
    assert read_panel(file, layout="factors", percent=True).returns.shape == (1188, 212)
