"""Publication lags, neutralising and extra columns, against pandas and least squares."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ridgeless as rl
from ridgeless.data.stocks.reading import read_panel

KEYS = {"date": "date", "id": "id", "target": "ret", "min_stocks": 5}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    months = pd.period_range("2000-01", periods=30, freq="M")
    index = pd.MultiIndex.from_product([months, range(10, 50)], names=["date", "id"])
    rows = pd.DataFrame(rng.normal(0, 0.05, (1200, 3)), index, ["ret", "a", "b"]).reset_index()
    rows["me"] = rng.lognormal(0, 2, 1200)
    rows["sector"] = np.array(["oil", "tech", "bank"])[rows["id"] % 3]
    rows["a"] += 0.1 * (rows["sector"] == "oil") + 0.02 * np.log(rows["me"])
    rows.loc[rng.random(1200) < 0.1, "a"] = np.nan
    return rows.sample(frac=0.9, random_state=0)


def rows_of(panel, table):
    periods = panel.periods.repeat(np.diff(panel.offsets))
    keys = zip(periods, panel.stock_names[panel.stocks].astype(int), strict=True)
    return table.set_index(["date", "id"]).loc[list(keys)]


def test_a_lag_counts_calendar_periods_within_a_stock(table):
    published = table[["date", "id", "a"]].assign(date=table["date"] + 3)
    by_hand = table.drop(columns="a").merge(published, how="left")
    lagged = read_panel(table, lags={"a": 3}, **KEYS)
    assert_array_equal(lagged.characteristics, read_panel(by_hand, **KEYS).characteristics)
    assert not np.array_equal(lagged.characteristics, read_panel(table, **KEYS).characteristics)


def test_a_lagged_return_does_not_make_the_table_look_lagged(table):
    copied = table.assign(last=table["ret"])
    panel = read_panel(copied, lags={"last": 1}, **KEYS)
    assert_array_equal(panel.next_returns, read_panel(table, **KEYS).next_returns)


def test_neutralising_leaves_the_residuals_of_least_squares(table):
    panel = read_panel(table, neutralise=["sector", "me"], **KEYS)
    assert panel.characteristic_names == ("a", "b") and panel.market_values is not None
    expected = []
    for _, rows in rows_of(panel, table).groupby("date"):
        ranked = (rows[["a", "me"]].rank() - 0.5) / rows[["a", "me"]].count() - 0.5
        design = pd.get_dummies(rows["sector"], dtype=float).assign(me=ranked["me"])
        known = rows["a"].notna()
        left = ranked["a"] - design @ np.linalg.lstsq(design[known], ranked["a"][known])[0]
        expected.append(left.fillna(0) / max(2 * left.abs().max(), 1))
    assert_allclose(panel.characteristics[:, 0], pd.concat(expected), atol=1e-6)
    early = read_panel(table[table["date"] < "2001-06"], neutralise=["sector", "me"], **KEYS)
    assert_array_equal(early.characteristics, panel.characteristics[: len(early.stocks)])


def test_nothing_is_left_of_a_characteristic_that_only_repeats_the_exposures(table):
    twins = table.assign(a=np.log(table["me"]), b=table["id"] % 3 + 0.5)
    assert not read_panel(twins, neutralise=["sector", "me"], **KEYS).characteristics.any()


def test_extra_columns_follow_their_rows_and_are_no_characteristics(table):
    coded = table.assign(region=table["id"] % 2)
    panel = read_panel(coded, carry=["a", "sector"], groups="region", **KEYS)
    rows = rows_of(panel, coded)
    assert panel.characteristic_names == ("b", "me") and panel.groups == "region"
    assert_array_equal(panel.extras["a"], rows["a"])
    assert list(panel.extras["sector"]) == list(rows["sector"])
    assert list(panel.extras["region"]) == list(rows["region"].astype(str))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lags": {"ret": 1}}, "not a characteristic"),
        ({"lags": {"a": -1}}, "lags"),
        ({"neutralise": "country"}, "country"),
        ({"groups": "sector", "layout": "factors"}, "does not apply"),
    ],
)
def test_options_that_cannot_work_are_refused(table, options, message):
    with pytest.raises(rl.InputError, match=message):
        read_panel(table, **KEYS, **options)
