"""How each class's returns are built: on made-up files, then against facts in the real ones."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from data.asset_files import MONTHS, PINK_SHEET, served, tables, write

import ridgeless as rl
from ridgeless.data.public.asset_classes import BUILDERS
from ridgeless.tables.dated import read_table

built = cache(rl.datasets.asset_class)
TABLES = tables()
TABLES["49_Industry_Portfolios"].iloc[30:33, 2] = np.nan
TABLES["prices"].loc[:"2003-12", "Gold"] = 35.0


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("files"), TABLES)


def test_equities_lose_the_bill_and_factors_do_not(folder):
    us, abroad = (built(name, folder).returns for name in ("us_equities", "international_equities"))
    assert list(us) == ["Agric", "Food", "Soda", "Mkt-RF", "SMB", "HML", "RMW", "CMA", "Mom"]
    np.testing.assert_allclose(us["Soda"], TABLES["49_Industry_Portfolios"]["Soda "] / 100 - 0.0025)
    np.testing.assert_allclose(us["SMB"], TABLES["F-F_Research_Data_Factors"]["SMB"] / 100)
    np.testing.assert_allclose(
        abroad["Switzerland"], TABLES["countries"]["Swtzrlnd"] / 100 - 0.0025
    )


@pytest.mark.parametrize(
    ("name", "asset", "months"), [("bonds", "10-year", 120), ("interest_rates", "3-month", 3)]
)
def test_a_treasury_is_bought_and_sold_a_month_shorter(folder, name, asset, months):
    then, now = (TABLES["curve"].iloc[row] / 100 for row in (40, 41))

    def price(curve, n):
        return np.exp(-curve[n] * n / 12)

    found, bill = built(name, folder), 1 / price(then, 1)
    sold, unchanged = (price(curve, months - 1) / price(then, months) for curve in (now, then))
    assert found.returns[asset].iloc[41] == pytest.approx(sold - bill)
    assert found.carry[asset].iloc[40] == pytest.approx(unchanged - bill)
    forwards = built("bonds", folder).shared.iloc[40]
    assert (forwards["forward_1y"], forwards["forward_5y"]) == pytest.approx(
        (then[12], 5 * then[60] - 4 * then[48])
    )


def test_a_currency_is_a_deposit_abroad_financed_at_home(folder):
    then, now = TABLES["euro"].loc["2005-03-31"], TABLES["euro"].loc["2005-04-29"]
    rates, found = TABLES["rates"].loc["2005-03"] / 1200, built("currencies", folder)
    yen = 1 / then["USD"] * then["JPY"] * (1 + rates["JPY"])
    dollars = yen / now["JPY"] * now["USD"]
    assert found.returns.loc["2005-04", "JPY"] == pytest.approx(dollars - 1 - rates["USD"])
    assert found.carry.loc["2005-03", "EUR"] == pytest.approx(rates["EUR"] - rates["USD"])
    assert found.returns.last_valid_index() == MONTHS[-2]  # The file stops in mid-April.


@pytest.mark.parametrize("code", ["USD", "JPY"])
def test_one_missing_rate_keeps_its_last_value(folder, tmp_path, code):
    holed = tables()
    holed["rates"].loc["2004-04", code] = np.nan
    whole, found = (built("currencies", f) for f in (folder, write(tmp_path, holed)))
    assert found.returns.count().equals(whole.returns.count())
    assert found.carry.count().equals(whole.carry.count())
    known = holed["rates"].loc["2004-03":"2004-04"].ffill().iloc[-1]
    assert found.carry.loc["2004-04", "JPY"] == pytest.approx((known["JPY"] - known["USD"]) / 1200)


def test_a_wrong_cell_in_a_publishers_file_is_refused(tmp_path):
    spiked = tables()
    spiked["prices"].loc["2004-04", "Copper"] *= 100
    with pytest.raises(rl.InputError, match=r"cannot be right.*Copper.*2004-04"):
        built("commodities", write(tmp_path, spiked))


def test_a_pegged_price_has_no_returns_until_it_has_been_seen_to_move(folder):
    gold, prices = built("commodities", folder).returns["Gold"], TABLES["prices"]["Gold"]
    assert str(gold.first_valid_index()) == "2004-08"
    assert gold["2005-01"] == pytest.approx(prices["2005-01"] / prices["2004-12"] - 1)


def test_altering_later_rows_of_the_files_changes_nothing_earlier(folder, tmp_path):
    other = tables(seed=1)
    spliced = {k: pd.concat([v[:"2004-03"], other[k]["2004-04":]]) for k, v in TABLES.items()}
    write(tmp_path, spliced)
    for name in BUILDERS:
        before, after = (
            pd.concat([c.returns, *rl.own_past(c.returns, c.carry, c.shared).values()], axis=1)
            for c in (built(name, folder), built(name, tmp_path))
        )
        pd.testing.assert_frame_equal(before[:"2004-03"], after[:"2004-03"], check_exact=True)
        assert not before.loc["2004-04"].equals(after.loc["2004-04"])


def test_the_default_earns_nothing_from_averaging_random_walks(tmp_path):
    months, names = pd.period_range("1820-01", periods=2400, freq="M"), TABLES["prices"].columns
    steps = np.random.default_rng(0).normal(0, 0.01, (21 * len(months), len(names)))
    averages = np.cumprod(1 + steps, 0).reshape(len(months), 21, -1).mean(1)
    table = pd.DataFrame(averages, months.strftime("%YM%m"), names)
    table.to_excel(tmp_path / PINK_SHEET, sheet_name="Monthly Prices")
    options = {"sizes": 200, "ridge": 1e3, "draws": 1}
    skipping = rl.everywhere(tmp_path, "commodities", **options).by_class().iloc[0]
    returns = built("commodities", tmp_path).returns
    naive = rl.backtest(returns, rl.own_past(returns), **rl.preset("everywhere", **options))
    # The standard error of either mean is about 0.02.
    assert abs(skipping["sharpe_largest"]) < 0.06
    assert naive.headline["sharpe"].mean() > 0.12


def test_downloads_match_the_folder_and_are_cached(folder, tmp_path, monkeypatch):
    with served(folder, tmp_path, monkeypatch):
        for name in BUILDERS:
            found = rl.datasets.asset_class(name).returns
            pd.testing.assert_frame_equal(found, built(name, folder).returns)
    assert rl.datasets.asset_class("bonds").returns.shape == (100, 7)


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [
        ("bonds", "other.csv", "There is no LW_monthly.xlsx in .* from https://sites.google.com"),
        ("bonds", "lw_monthly.XLSX", "Could not use .*XLSX. It has no column '.* m'. Get"),
        ("international_equities", "F-F_International_Countries.zip", "not a zip archive"),
        ("gold", "other.csv", "no asset class 'gold'. Choose from: us_equities"),
    ],
)
def test_refusals(tmp_path, name, file, message):
    (tmp_path / file).write_text("date,a\n2000-01,1\n2000-02,2\n2000-03,3\n")
    with pytest.raises(rl.InputError, match=message):
        rl.datasets.asset_class(name, tmp_path)
    with pytest.raises(rl.InputError, match="is not a folder"):
        rl.datasets.asset_class("bonds", tmp_path / file)


@pytest.mark.parametrize(
    ("name", "asset", "month", "least", "most"),
    [
        ("us_equities", "Mkt-RF", "1987-10", -0.25, -0.21),  # Black Monday
        ("us_equities", "Banks", "2009-01", -0.35, -0.2),
        ("international_equities", "Hong Kong", "1987-10", -0.46, -0.4),
        ("commodities", "Crude oil, Brent", "2020-03", -0.45, -0.35),
        ("currencies", "GBP", "2016-06", -0.1, -0.07),  # The referendum
        ("currencies", "CHF", "2015-01", 0.06, 0.1),  # The end of the cap against the euro
        ("currencies", "JPY", "2008-10", 0.04, 0.09),
    ],
)
def test_known_months(data_folder, name, asset, month, least, most):
    returns = built(name, data_folder).returns
    assert returns.shape[1] >= 4
    assert returns.min(axis=None) > -1
    assert least < returns.loc[month, asset] < most


def month_ends(path, heading):
    daily = read_table(path.read_bytes()).values[heading].dropna()
    return daily.groupby(daily.index.to_period("M")).last()[:-1]


@pytest.mark.parametrize(
    ("name", "asset", "code", "years"),
    [("bonds", "5-year", "Y05", 5), ("interest_rates", "12-month", "Y01", 1)],
)
def test_returns_are_duration_times_the_fall_in_the_feds_yields(
    data_folder, name, asset, code, years
):
    fall = -month_ends(data_folder / "rates/FRB_H15.csv", f"RIFLGFC{code}_N.B").diff() / 100
    found = built(name, data_folder)
    both = pd.concat([fall, found.returns[asset] - found.carry[asset].shift(1)], axis=1).dropna()
    assert both.corr().iloc[0, 1] > 0.95
    assert np.polyfit(*both.to_numpy().T, 1)[0] == pytest.approx(years - 1 / 12, rel=0.12)


@pytest.mark.parametrize(
    ("asset", "heading", "power"), [("JPY", "RXI_N.B.JA", -1), ("AUD", "RXI$US_N.B.AL", 1)]
)
def test_currencies_move_with_the_feds_quotes(data_folder, asset, heading, power):
    dollars = month_ends(data_folder / "currencies/FRB_H10_daily_resaved.csv", heading) ** power
    found = built("currencies", data_folder)
    assert found.returns[asset].corr(dollars / dollars.shift(1)) > 0.97
    assert np.sign(found.carry.loc["2007-06", asset]) == power  # The carry trade of 2007
