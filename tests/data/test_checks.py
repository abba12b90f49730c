"""The checks on targets, prices and predictors: planted faults, and their clean twins."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from ridgeless.data.alignment import align
from ridgeless.data.checks import headings, leaks, outliers, panels, targets, units
from ridgeless.data.checks.overlap import overlapping
from ridgeless.data.checks.prices import padded, price_returns
from ridgeless.data.checks.rolls import check_rolls
from ridgeless.data.checks.screening import holds_dates
from ridgeless.data.public.welch_goyal import welch_goyal
from ridgeless.errors import InputError


def noise(rows=360, assets=1, scale=0.04, seed=0):
    values = scale * np.random.default_rng(seed).standard_normal((rows, assets))
    months = pd.period_range("1980-01", periods=rows, freq="M")
    return pd.DataFrame(values, months, [f"S{number}" for number in range(assets)])


def prices_of(moves):
    return 50 * np.exp(moves.cumsum())


@pytest.mark.parametrize("assets", [1, 30])
@pytest.mark.parametrize("span", [2, 3, 6, 12, 36])
def test_the_span_of_overlapping_returns_is_found(span, assets):
    returns = np.expm1(noise(assets=assets).rolling(span).sum())
    assert overlapping(returns)["S0"] == span
    with pytest.raises(InputError, match=f"about {span} periods"):
        targets.check_target(returns, 12)
    targets.check_target(returns, 12, check_units=False, horizon=span)


@pytest.mark.parametrize("assets", [1, 30])
def test_momentum_and_averaged_prices_do_not_overlap(assets):
    shocks = noise(assets=assets)
    assert not overlapping(shocks.apply(lambda column: lfilter([1], [1, -0.6], column)))
    assert not overlapping(shocks + 0.27 * shocks.shift(1))


def test_a_yield_is_refused_even_if_negative():
    with pytest.raises(InputError, match="yield"):
        targets.check_target(noise(scale=0.002).cumsum(), 12, check_units=False)
    with pytest.raises(InputError, match="is a yield"):
        price_returns(prices_of(noise()).set_axis(["DGS10"], axis=1) / 20, 12)


def test_the_unit_is_asked_only_where_values_fit_either():
    returns = noise(1000, scale=0.04)
    units.check_unstated_unit(returns, 252)
    for ambiguous in (returns.round(2), returns + 0.01):
        with pytest.raises(InputError, match="in percent or in decimals"):
            units.check_unstated_unit(ambiguous, 252)


@pytest.mark.parametrize("factor", [1 / 2, 1 / 3, 1 / 10, 1 / 100, 5, 100])
def test_a_split_is_refused_at_its_date(factor):
    prices = prices_of(noise())
    prices.iloc[200:] *= factor
    with pytest.raises(InputError, match="'S0' in 1996-09"):
        price_returns(prices, 12)
    with pytest.raises(InputError, match="'S0' in 1996-09"):
        targets.check_target(prices.pct_change(), 12)


def test_a_crash_over_two_periods_is_no_split():
    returns = noise()
    returns.iloc[200:202, 0] = [-0.46, -0.52]
    pd.testing.assert_frame_equal(price_returns((1 + returns).cumprod(), 12)[1:], returns[1:])


def test_a_tenfold_stock_passes_unless_it_is_undone():
    prices = prices_of(noise(assets=30, scale=0.08))
    prices.iloc[100:, 3] *= 10
    prices.iloc[150:, 4] *= 0.05
    assert price_returns(prices, 12).iloc[100, 3] > 7
    prices.iloc[101:, 3] /= 10
    with pytest.raises(InputError, match=r"undone.*'S3' in 1988-05"):
        price_returns(prices, 12)


def test_only_a_last_price_may_be_zero():
    prices = prices_of(noise(assets=2))
    prices.iloc[100:, 0] = 0
    returns = price_returns(prices, 12)["S0"]
    assert returns.iloc[100] == -1
    assert returns.iloc[101:].isna().all()
    prices.iloc[-1, 0] = 3
    with pytest.raises(InputError, match="is 0 in 1988-05"):
        price_returns(prices, 12)


def test_padding_is_judged_from_the_past():
    returns = noise(assets=2)
    returns.iloc[100:200, 0] = 0
    whole = padded(returns, 12)
    assert np.flatnonzero(whole["S0"]).tolist() == list(range(101, 200))
    pd.testing.assert_frame_equal(padded(returns[:102], 12), whole[:102])


def test_only_a_roll_with_a_gap_is_refused():
    moves = noise()
    labels = pd.DataFrame({"label": [f"CL{row // 3}" for row in range(360)]}, moves.index)
    check_rolls(moves, lambda _: labels)
    moves.iloc[::3] += 0.03
    with pytest.raises(InputError, match="jumps where 'label' changes"):
        check_rolls(moves, lambda _: labels)


def test_later_returns_and_prices_are_found_among_predictors():
    returns = noise()
    own, price = returns["S0"], prices_of(returns)["S0"]
    future = {"a": own.shift(-1), "b": price.shift(-6) / price - 1, "c": price.shift(-1)}
    signal = own.shift(-1) + noise(seed=1)["S0"]
    honest = {"price": price, "past": own.rolling(12).sum(), "own": own, "signal": signal}
    assert leaks.future_predictors(returns, pd.DataFrame(future | honest)) == ["a", "b", "c"]


def test_columns_that_rebuild_the_target_are_found():
    table = np.exp(noise(assets=3))
    target = table["S0"] / table["S1"] - 1
    assert leaks.copies_of_target(table, target) == []
    assert leaks.copies_of_target(table, target, together=True) == ["S0", "S1"]
    assert leaks.copies_of_target(table, 3 * table["S2"]) == ["S2"]


def test_a_wild_value_is_replaced_from_the_past_and_a_new_level_is_kept():
    table = noise(assets=2)
    table.iloc[40, 0] = 9999
    table.iloc[100:, 1] += 500
    cleaned, notes = outliers.without_wild_values(table)
    assert np.argwhere((cleaned != table).to_numpy()).tolist() == [[40, 0], [100, 1]]
    assert cleaned.iloc[40, 0] == table.iloc[39, 0]
    assert "9999 in 'S0' at 1983-05" in notes[0]
    pd.testing.assert_frame_equal(outliers.without_wild_values(table[:101])[0], cleaned[:101])


def test_blocks_give_every_row_back(monkeypatch):
    monkeypatch.setattr(panels, "_MOST_CELLS", 300)
    table = noise(10, 70)
    steps, stocks = np.nonzero(table.to_numpy() > -0.04)
    values = table.to_numpy()[steps, stocks]
    blocks = list(panels.wide_blocks(values, steps, stocks, table.index, table.columns.to_numpy()))
    found = np.full(len(values), np.nan)
    for block, rows, columns in blocks:
        found[rows] = block.to_numpy()[steps[rows], columns]
    assert len(blocks) == 3
    np.testing.assert_array_equal(found, values)


def test_names_and_dates():
    assert headings.says_lead("63D")
    assert headings.says_lead("ret_nxt")
    assert not headings.says_lead("mom12m")
    assert headings.is_log_return("logRet")
    assert not headings.is_log_return("catalog")
    assert headings.matches("ret[m]_*", "RET[m]_a")
    assert holds_dates(np.array([20131031.0, 20200229, 99991231]))
    assert not holds_dates(np.array([20131031.0, 20201329, 20050131]))


def test_welch_and_goyal_raise_no_alarm(data_folder):
    data = welch_goyal(data_folder / "welch_goyal" / "PredictorData2021_Monthly.csv")
    assert not outliers.wild_values(data.predictors["1985":]).to_numpy().any()
    sample = align(data.returns["1995":], data.predictors["1995":])
    assert leaks.warn_of_leaks(sample, 24, 0) == ()
