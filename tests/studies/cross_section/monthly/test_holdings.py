"""Holdings as people save them give the same weights, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

import ridgeless as rl
from ridgeless.studies.cross_section.monthly.holdings import read_holdings
from ridgeless.studies.cross_section.monthly.valuing import actions, in_money, valued

STOCKS = np.array(["000001", "AB", "NA"], object)
PRICES = pd.Series([10.0, 20.0, 50.0], STOCKS)


def value_of(tmp_path, text, capital=None):
    (tmp_path / "held.csv").write_text(text.replace("|", "\n") + "\n")
    return valued(read_holdings(tmp_path / "held.csv", STOCKS, "permno"), PRICES, capital, False)


@pytest.mark.parametrize(
    "text",
    [
        "asset,weight|000001,0.6|AB,-0.2|NA,0.1",
        "Ticker;Weight|1;60%|ab;-20%|NA;10%|Cash;50%|Total;100%",
        "Symbol,Weight (%)|000001,60|AB,(20)|NA,10",
        "PERMNO,weight|1,60|AB,-20|NA,10|cash,50",
        "asset,position|1,0.25|AB,-0.2|NA,0.1|000001,0.35",
        "stock,side,weight|1,Long,0.6|AB,Short,0.2|NA,Long,0.1",
        "Name,Code,Qty|Ping,1,600|Alpha,AB,-100|North,NA,20|Cash,USD,5000",
        "Name,Code,Qty|Ping,1,600|Alpha,AB,-100|North,NA,20|Cash,,5000",
        'id,Shares,Price|1,300,20|AB,-100,20|NA,20,50|CASH,"5,000.00",1',
        'Symbol,Quantity,Market Value|1,600,"$6,000.00"|AB,-100,"-$2,000.00"|NA,20,"$1,000.00"|'
        'Cash & Cash Equivalents,,"$5,000.00"|,,"$10,000.00"',
    ],
)
def test_the_same_portfolio_however_it_is_written(tmp_path, text):
    weights = value_of(tmp_path, text).weights
    assert weights.to_dict() == pytest.approx({"000001": 0.6, "AB": -0.2, "NA": 0.1})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("asset,weight|AB,30|NA,-20", "times the capital"),
        ("asset,position|AB,30|NA,20", "do not say how much"),
        ("asset,weight|AB,|NA,0.2", "Row 2 of the holdings has no weight"),
        ("asset,shares|AB,30|NA,-5", "how large the portfolio is"),
        ("asset,shares|AB,30|ZZ,5", "no price for the shares held of ZZ"),
        ("asset,weight|X,0.1|Y,0.1|Z,0.1", "No stock of the holdings is in the data"),
        ("date,asset,weight|2020-01-31,AB,0.1|2020-02-29,AB,0.2", "several dates"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, cause):
    with pytest.raises(rl.InputError, match=cause):
        value_of(tmp_path, text)


def test_holdings_with_their_cash_replace_the_backtests_capital(tmp_path):
    assert value_of(tmp_path, "asset,amount|AB,700|Cash,300", capital=5000).capital == 1000
    assert value_of(tmp_path, "asset,amount|AB,700", capital=5000).capital == 5000


def test_the_proceeds_of_short_sales_pay_for_purchases():
    held = pd.DataFrame({"asset": ["A", "C"], "shares": [80, 100]})
    prices = pd.Series({"A": 100.0, "B": 50.0, "C": 20.0})
    value = valued(read_holdings(held, prices.index.to_numpy(), None), prices, None, False)
    trades = pd.DataFrame({"weight": {"A": 1.3, "B": -0.3, "C": 0}, "held": value.weights}).fillna(
        0
    )
    trades = in_money(trades.assign(trade=trades["weight"] - trades["held"]), value)
    assert trades["shares"].to_dict() == {"A": 50, "B": -60, "C": -100}
    assert trades["target_shares"].to_dict() == {"A": 130, "B": -60, "C": 0}
    assert trades["amount"].abs().sum() == pytest.approx(10_000)
    assert trades["amount"].sum() == pytest.approx(0, abs=1e-9)


def test_each_trade_has_the_brokers_word():
    cases = {
        "buy": (0, 1),
        "sell": (2, 1),
        "short": (0, -1),
        "cover": (-1, 0),
        "sell and short": (1, -1),
        "cover and buy": (-1, 1),
        "": (1, 1),
    }
    trades = pd.DataFrame(cases.values(), columns=["held", "weight"]).eval("trade = weight - held")
    assert actions(trades).tolist() == list(cases)
