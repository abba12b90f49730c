"""A last period with gaps, or holdings in another unit, never become trades unremarked."""

import numpy as np
import pandas as pd
import pytest
from studies.cross_section.monthly.test_trade_list import FIT, LIMITS, stored, until

import ridgeless as rl

TABLE = until("2001-06")
IS_LAST = TABLE["date"] == "2001-06-30"
IS_HALF = IS_LAST & (TABLE["stock"] >= "S040")


def blank(columns, rows=IS_LAST):
    return TABLE.assign(**{name: TABLE[name].mask(rows) for name in columns.split()})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    stored(folder, TABLE, **LIMITS | {"neutral": ["sector", "beta"], "max_turnover": None})
    return folder


@pytest.mark.parametrize(
    ("table", "cause", "can_pass"),
    [
        (TABLE[~IS_HALF], r"40 stocks have a row \(lately 76\)", True),
        (blank("ret"), "0 stocks have a return", True),
        (blank("ret", IS_HALF), "40 stocks have a return", True),
        (blank("fast"), "0 stocks have a value in 'fast'", True),
        (blank("fast", TABLE["date"] > "2001-05"), "0 stocks have a value in 'fast'", True),
        (blank("fast slow", IS_HALF), "40 stocks have characteristics", True),
        (blank("beta", IS_HALF), "40 stocks have a value in 'beta'", True),
        (blank("fast slow"), "0 stocks have characteristics", False),
        (TABLE[~IS_LAST | (TABLE["stock"] < "S005")], "5 stocks have a row", False),
        (blank("beta"), "no stock has a value in 'beta'", False),
        (blank("sector"), "no stock has a value in 'sector'", False),
        (TABLE.assign(member=TABLE["member"] & ~IS_LAST), "no stock has a 1 in 'member'", False),
    ],
)
def test_an_incomplete_month_stops_with_advice_that_works(model, table, cause, can_pass):
    with pytest.raises(rl.InputError, match=f"2001-06 .*incomplete: {cause}.* to 2001-05") as stop:
        rl.forecast(table, settings=model)
    assert ("allow_incomplete" in str(stop.value)) == can_pass
    if can_pass:
        assert str(rl.forecast(table, settings=model, allow_incomplete=True).period) == "2001-07"
    else:
        with pytest.raises(rl.InputError, match=cause):
            rl.forecast(table, settings=model, allow_incomplete=True)
        assert str(rl.forecast(table, settings=model, end="2001-05").period) == "2001-06"


@pytest.mark.parametrize(
    "source", [{}, {"scores": "slow", "sizes": None, "rivals": ["ridge"]}, {"horizon": 2}]
)
def test_a_backtest_withholds_the_weights_of_an_incomplete_month(source, tmp_path):
    whole = rl.cross_section(TABLE, **FIT | source)
    assert not whole.incomplete
    result = rl.cross_section(blank("slow", IS_HALF), **FIT | source)
    np.testing.assert_allclose(result.returns, whole.returns)
    for each in (result, rl.load(result.save(tmp_path / "study.nc")), *result.rivals.values()):
        with pytest.raises(rl.InputError, match="2001-06 looks incomplete: 40 stocks have a"):
            _ = each.next_weights


def test_withheld_weights_replace_older_ones_and_can_be_asked_for(tmp_path):
    allowed = rl.cross_section(TABLE[~IS_HALF], **FIT, allow_incomplete=True)
    allowed._write_own_files(tmp_path)
    assert len(pd.read_csv(tmp_path / "next_weights.csv")) == 40
    result = rl.cross_section(TABLE[~IS_HALF], **FIT)
    result._write_own_files(tmp_path)
    written = pd.read_csv(tmp_path / "next_weights.csv")
    assert written.to_dict("list") == {"incomplete": [result.to_dict()["incomplete"]]}
    assert "40 stocks have a row" in result.report(tmp_path / "report.html").read_text()


def test_a_gap_that_comes_every_year_is_expected(model):
    assert rl.forecast(blank("fast", TABLE["date"].dt.month == 6), settings=model).turnover > 0


@pytest.mark.parametrize("source", [{}, {"scores": "slow", "sizes": None}])
def test_a_holding_without_a_score_is_not_said_to_have_left(tmp_path, source):
    stored(tmp_path, TABLE, **source)
    table = blank("fast slow", IS_LAST & (TABLE["stock"] == "S020"))
    result = rl.forecast(table, settings=tmp_path, holdings={"S020": 0.1})
    assert (result.to_dict()["unscored"], result.to_dict()["departed"]) == (["S020"], [])
    assert any("no score" in caution and "S020" in caution for caution in result.cautions)
    with pytest.raises(rl.InputError, match="looks incomplete: 40 stocks have a"):
        rl.forecast(blank("slow", IS_HALF), settings=tmp_path)


def test_a_price_far_from_the_datas_is_named_and_one_in_pence_stops(model):
    def run(price):
        held = pd.DataFrame({"asset": ["S020", "S030"], "shares": 100, "price": [price, 50]})
        return rl.forecast(TABLE, settings=model, holdings=held, capital=1e7)

    assert not run(42).odd_prices
    assert "S020 (4 against 40)" in run(4).cautions[-1]
    for price in (4000, 0.4):
        with pytest.raises(rl.InputError, match="disagree on the price of S020"):
            run(price)


def test_each_strategy_keeps_its_own_log(model, tmp_path):
    rl.forecast(until("2001-05"), settings=model, out=tmp_path)
    with pytest.warns(rl.RidgelessWarning, match="another strategy"):
        other = rl.forecast(TABLE, settings=model, long_only=True, out=tmp_path)
    assert list(other.record.index) == ["2001-07"]
    assert pd.read_csv(tmp_path / "log.csv")["weight"].min() == 0
    with pytest.warns(rl.RidgelessWarning, match="another strategy"):
        again = rl.forecast(TABLE, settings=model, max_weight=0.08, out=tmp_path)
    assert list(again.record.index) == ["2001-06", "2001-07"]
    assert len(pd.read_csv(tmp_path / "log.csv")) == len(again.log)


def test_a_long_only_list_fits_its_capital_and_counts_only_real_orders(model):
    for capital in (2e3, 1e5, 1e7):
        result = rl.forecast(TABLE, settings=model, long_only=True, capital=capital)
        trades = result.trades
        assert capital - 300 < trades["target_shares"] @ trades["price"] <= capital
        assert (trades["target_shares"] >= 0).all()
        sides = np.sign(trades["shares"]).map({1: "buy", -1: "sell", 0: ""})
        assert trades["action"].tolist() == sides.tolist()
        assert f"sell {(trades['shares'] < 0).sum()}." in repr(result)
    with pytest.raises(rl.InputError, match="max_weight must be"):
        rl.forecast(TABLE, settings=model, max_weight=2)
