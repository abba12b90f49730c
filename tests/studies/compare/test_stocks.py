"""`ridgeless.compare` on long-only portfolios, and on targets that span several periods."""

import pytest
from numpy.testing import assert_allclose
from studies.cross_section.test_outside import KEYS, planted, wide

import ridgeless as rl


def test_returns_that_overlap_count_once():
    table = planted(months=124)
    table["ret_lead3m"] = wide(table, "ret").rolling(3).sum().shift(-3).to_numpy().ravel()
    panel = table[["date", "id", "ret_lead3m", "a", "b"]].dropna()
    options = KEYS | {"target": "ret_lead3m", "horizon": 3, "cost": 0}
    results = {
        name: rl.cross_section(panel.drop(columns=other), scores=name, **options)
        for name, other in ("ab", "ba")
    }
    quarters = 3 * results["a"].history["net"].sel(model="headline").to_series()[::3]
    league = rl.compare(results)
    assert league.summary().loc["a", "sharpe"] == pytest.approx(
        quarters.mean() / quarters.std() * 4**0.5
    )
    assert_allclose(league.returns["a"], quarters)
    with pytest.raises(rl.InputError, match="span 3 periods"):
        rl.compare({"a": results["a"], "plain": results["b"].returns["headline"]})


def test_a_long_only_portfolio_must_beat_its_benchmark_and_not_cash():
    table = planted(ic=0)
    results = {
        name: rl.cross_section(table.drop(columns=other), scores=name, long_only=True, **KEYS)
        for name, other in ("ab", "ba")
    }
    league = rl.compare(results)
    assert league.to_dict()["benchmark_sharpe"] == pytest.approx(
        results["a"].headline["benchmark_sharpe"]
    )
    assert "cash" not in league.verdict
