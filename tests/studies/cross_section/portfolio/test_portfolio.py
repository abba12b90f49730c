"""Limits, costs and halts, checked on the weights that users see and by a share-by-share ledger."""

import numpy as np
import pandas as pd
import pytest

import ridgeless as rl
from ridgeless.cli import main

FIT = {"date": "date", "id": "stock", "target": "ret", "characteristics": ["fast", "slow"]}
FIT |= {"method": "pooled", "sizes": 6, "window": 12, "return_weights": True}
COSTS = {"cost": "spread", "traded_value": "volume", "capital": 1e7, "borrow_fee": 0.02}


def market(seed=0, months=40, stocks=80, ragged=True):
    """Stocks with a fast and a slow signal, which come and go if `ragged`."""
    rng = np.random.default_rng(seed)
    fast = rng.normal(size=(months, stocks))
    slow = rng.normal(size=stocks) + 0.15 * rng.normal(size=(months, stocks)).cumsum(0)
    returns = rng.normal(0, 0.07, (months, stocks))
    returns[1:] += 0.008 * fast[:-1] + 0.005 * slow[:-1]
    number = np.tile(np.arange(stocks), months)
    month = np.arange(months).repeat(stocks)
    table = pd.DataFrame(
        {
            "date": pd.date_range("2000-01-31", periods=months, freq="ME")[month],
            "stock": [f"S{each:03}" for each in number],
            "ret": returns.ravel(),
            "fast": fast.ravel(),
            "slow": slow.ravel(),
            "sector": np.array(list("ABCD"))[number % 4],
            "beta": rng.normal(1, 0.3, months * stocks),
            "member": (number + month // 9) % 11 > 0,
            "index_weight": 1.0 + number % 3,
            "spread": np.where(number % 2, 0.006, 0.0005),
            "volume": rng.uniform(1e6, 1e7, months * stocks),
        }
    )
    is_absent = ((number < 4) & (month > 18 + 3 * number)) | ((number > 75) & (month < 20))
    return table[~(is_absent & ragged)]


def known(table, result, column):
    """A column as it was known when each row of the weights was chosen."""
    wide = table.pivot(index="date", columns="stock", values=column).to_period("M").shift(1)
    return wide.reindex_like(result.weights.to_pandas())


def weights_of(result):
    return result.weights.to_pandas().fillna(0)


def headline(result, name):
    return result.history[name].sel(model="headline").to_numpy()


@pytest.mark.parametrize("method", ["pooled", "sdf"])
@pytest.mark.parametrize("cost", [0, 0.003])
@pytest.mark.parametrize("long_only", [False, True])
def test_all_limits_hold_at_every_date(method, cost, long_only):
    table = market()
    limits = {"universe": "member", "neutral": ["sector", "beta"], "max_weight": 0.07}
    limits |= {"max_names": 30, "max_turnover": 0.8, "long_only": long_only}
    benchmark = "index_weight" if long_only else None
    fit = FIT | {"method": method, "draws": 2}
    result = rl.cross_section(table, cost=cost, benchmark=benchmark, **limits, **fit)
    weights = weights_of(result)
    index = known(table, result, "index_weight").fillna(0)
    active = weights - long_only * index.div(index.sum(axis=1), axis=0)

    assert weights.abs().to_numpy().max() <= 0.07 + 1e-9
    assert (weights != 0).sum(axis=1).max() <= 30
    assert not weights.where(known(table, result, "member") != True, 0).to_numpy().any()  # noqa: E712
    assert (active * known(table, result, "beta")).sum(axis=1).abs().max() < 1e-7
    for sector in "ABCD":
        assert active[known(table, result, "sector") == sector].sum(axis=1).abs().max() < 1e-7
    assert headline(result, "traded")[long_only:].max() <= 0.8 + 1e-7
    gross = weights.abs().sum(axis=1)
    if long_only:
        assert weights.to_numpy().min() >= 0
        np.testing.assert_allclose(gross, 1, atol=1e-7)
    else:
        assert gross.median() > 1 and gross.max() <= 2 + 1e-7


def test_the_accounts_agree_with_a_ledger_of_shares():
    table = market(1)
    result = rl.cross_section(table, max_weight=0.08, **COSTS, **FIT)
    returns = table.pivot(index="date", columns="stock", values="ret").to_period("M").fillna(0)
    spread = known(table, result, "spread").ffill()
    volume = known(table, result, "volume").ffill()
    prices = dict.fromkeys(returns.columns, 20.0)
    shares = dict.fromkeys(returns.columns, 0.0)
    wealth = 1e7
    net, traded = [], []
    for month, weights in weights_of(result).iterrows():
        # Gains are paid out and losses made good, so that each month starts with the same capital.
        shares = {stock: count * 1e7 / wealth for stock, count in shares.items()}
        paid = turnover = gain = 0.0
        for stock, weight in weights.items():
            amount = abs(weight * 1e7 - shares[stock] * prices[stock])
            if amount:
                impact = 0.1 * amount / volume.at[month, stock]
                paid += amount * (spread.at[month, stock] + impact)
            turnover += amount
            shares[stock] = weight * 1e7 / prices[stock]
            paid += max(-shares[stock], 0) * prices[stock] * 0.02 / 12
            gain += shares[stock] * prices[stock] * returns.at[month, stock]
            prices[stock] *= 1 + returns.at[month, stock]
        wealth = 1e7 + gain
        net.append((gain - paid) / 1e7)
        traded.append(turnover / 1e7)
    np.testing.assert_allclose(headline(result, "net"), net, atol=1e-12)
    np.testing.assert_allclose(headline(result, "traded"), traded, atol=1e-12)
    assert result.capacity["blind_net_return"].is_monotonic_decreasing
    assert result.capacity["net_sharpe"].iloc[-1] > result.capacity["blind_net_sharpe"].iloc[-1]


@pytest.mark.parametrize("long_only", [False, True])
def test_no_weight_looks_ahead(long_only):
    table = market(2)
    options = FIT | COSTS | {"neutral": ["sector"], "max_turnover": 0.9, "long_only": long_only}
    is_past = table["date"] <= "2002-06-30"
    altered = pd.concat([table[is_past], market(3, ragged=False).query("date > '2002-06-30'")])
    whole = weights_of(rl.cross_section(table, **options)).loc[:"2002-07"]
    other = weights_of(rl.cross_section(altered, **options)).loc[:"2002-07"]
    np.testing.assert_allclose(other, whole, atol=1e-9)
    live = rl.cross_section(table[is_past], **options).next_weights["weight"]
    np.testing.assert_allclose(live, whole.loc["2002-07", live.index], atol=1e-9)


def test_the_portfolio_learns_which_signal_lasts_and_which_stocks_are_dear():
    table = market(4, months=72, stocks=200, ragged=False)
    blind, aware, mixed = (rl.cross_section(table, cost=c, **FIT) for c in (0, 0.008, "spread"))

    def slow_share(result):
        fast, slow = (
            (weights_of(result) * known(table, result, name)).to_numpy()[24:].sum()
            for name in ("fast", "slow")
        )
        return slow / (fast + slow)

    assert slow_share(aware) > slow_share(blind) + 0.2
    np.testing.assert_allclose(headline(aware, "blind_gross"), headline(blind, "gross"))
    assert aware.headline["net_sharpe"] > aware.headline["blind_net_sharpe"] + 1
    assert aware.headline["alpha_both_t"] == pytest.approx(blind.headline["alpha_both_t"])
    changes = weights_of(mixed).diff().abs().sum()
    assert changes[1::2].sum() < 0.8 * changes[::2].sum()


@pytest.mark.parametrize("sign", ["blank return", "flag", "no volume"])
def test_a_halted_stock_is_not_traded(sign):
    table = market(5, ragged=False).assign(stopped=0)
    table.loc[table["stock"] == "S010", ["fast", "slow"]] = 4.0
    table.loc[table["stock"] == "S010", "ret"] += 0.05
    is_halted = (table["stock"] == "S010") & table["date"].between("2002-01-01", "2002-03-31")
    table.loc[is_halted, ["fast", "slow"]] = -4.0
    table.loc[is_halted, "ret"] = np.nan if sign == "blank return" else 0.0
    table.loc[is_halted, "stopped"] = int(sign == "flag")
    table.loc[is_halted, "volume"] *= sign != "no volume"
    table.loc[(table["stock"] == "S010") & (table["date"] == "2002-04-30"), "ret"] = -0.3
    result = rl.cross_section(table, halted="stopped", neutral=["sector"], **COSTS, **FIT)
    weights = weights_of(result)
    returns = table.pivot(index="date", columns="stock", values="ret").to_period("M").fillna(0)
    gross = (weights * returns.loc[weights.index]).sum(axis=1)
    np.testing.assert_allclose(headline(result, "gross"), gross, atol=1e-12)
    held = (weights["S010"] / (1 + gross)).shift()
    assert weights.at["2002-01", "S010"] > 0.01
    np.testing.assert_allclose(weights["S010"]["2002-02":"2002-04"], held["2002-02":"2002-04"])
    assert weights.sum(axis=1).abs().max() < 1e-7


def test_a_halted_stock_stays_in_the_benchmark():
    table = market(6, ragged=False)
    is_giant = table["stock"] == "S010"
    table.loc[is_giant, ["index_weight", "member"]] = 30.0, False
    table.loc[is_giant & table["date"].between("2002-01-01", "2002-02-28"), "ret"] = np.nan
    limits = {"benchmark": "index_weight", "neutral": "sector", "universe": "member"}
    result = rl.cross_section(table, long_only=True, **limits, **FIT)
    index = known(table, result, "index_weight")
    index = index.div(index.sum(axis=1), axis=0)
    active = (weights_of(result) - index)[known(table, result, "sector") == "C"]
    assert active.sum(axis=1).abs().max() < 1e-7
    returns = table.pivot(index="date", columns="stock", values="ret").to_period("M")
    expected = (index * returns.loc[index.index]).sum(axis=1)
    np.testing.assert_allclose(headline(result, "benchmark"), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"long_only": True, "max_weight": 0.01}, "for 2001-02.*Loosen max_weight"),
        ({"universe": "member", "max_turnover": 1e-4}, r"for 2001-\d\d.*Loosen max_turnover"),
        ({"long_only": True, "neutral": "sector", "max_names": 3}, "max_names.* or neutral"),
        ({"universe": "sector"}, "holds 'a'. It must hold 1 and 0"),
        ({"cost": "beta"}, "Write it as a decimal"),
        ({"cost": "fast"}, "cannot be negative"),
        ({"cost": "10bp"}, "must be a number"),
        ({"neutral": "sectr"}, "sectr"),
        ({"traded_value": "volume"}, "Give capital"),
        ({"benchmark": "index_weight"}, "Add long_only"),
    ],
)
def test_what_cannot_be_done_is_named(options, message):
    table = market()
    table["beta"] = table["beta"].abs()
    with pytest.raises(rl.InputError, match=message):
        rl.cross_section(table, **options, **FIT)


def test_a_cap_on_a_long_only_portfolio_takes_the_next_best_stocks():
    result = rl.cross_section(market(), cost=0, long_only=True, max_weight=0.05, **FIT)
    weights = result.next_weights["weight"]
    assert weights.is_monotonic_decreasing and weights.iloc[:15].eq(0.05).all()
    assert not weights.iloc[30:].any()
    active = headline(result, "net") - result.history["market"].to_numpy()
    assert result.headline["active_return"] == pytest.approx(12 * active.mean())
    assert result.headline["tracking_error"] == pytest.approx(12**0.5 * active.std(ddof=1))


@pytest.mark.usefixtures("without_figures")
def test_the_shell_and_a_saved_result_keep_the_limits_and_costs(tmp_path):
    market().to_csv(tmp_path / "panel.csv", index=False)
    flags = "--date date --id stock --target ret --characteristics fast slow --method pooled "
    flags += "--sizes 6 --window 12 --long-only --neutral Sector beta --max-weight 0.1 "
    flags += "--universe member --cost spread --traded-value volume --capital 1e7"
    first, second = (str(tmp_path / name) for name in ("first", "second"))
    assert main(["cross-section", str(tmp_path / "panel.csv"), *flags.split(), "--out", first]) == 0
    assert main(["cross-section", "--settings", first, "--out", second]) == 0
    limits = {"long_only": True, "neutral": ["sector", "beta"], "max_weight": 0.1}
    costs = COSTS | {"borrow_fee": 0, "universe": "member"}
    expected = rl.cross_section(market(), **limits, **costs, **FIT)
    loaded = rl.load(tmp_path / "second" / "studies" / "study.nc")
    np.testing.assert_allclose(headline(loaded, "net"), headline(expected, "net"), atol=1e-9)
    assert loaded.portfolio.max_weight == 0.1
    pd.testing.assert_frame_equal(loaded.capacity, expected.capacity)
    assert "Against the benchmark" in (tmp_path / "second" / "report.html").read_text()
