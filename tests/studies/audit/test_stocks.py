"""The audit of a cross section."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cli.test_own_signals import run_json
from studies.cross_section.test_horizon import ahead, long_table

import ridgeless as rl
from ridgeless.stats.statistics import newey_west_lags

pytestmark = pytest.mark.usefixtures("without_figures")

KEYS = {"date": "date", "id": "id", "target": "ret", "cost": 0, "threads": 1}
MONTHS, STOCKS = 81, 50


def panel(strength=0.15, persistence=0.95):
    """Returns that follow `a`, and a factor to which `a` is the exposure."""
    rng = np.random.default_rng(1)
    a, noise = rng.normal(size=(2, MONTHS, STOCKS))
    for month in range(1, MONTHS):
        a[month] = persistence * a[month - 1] + (1 - persistence**2) ** 0.5 * a[month]
    factor = 1 + rng.normal(size=(MONTHS, 1))
    ret = 0.05 * (strength * factor * np.roll(a, 1, 0) + noise)
    me = np.tile(np.arange(1.0, STOCKS + 1), (MONTHS, 1))
    dates = pd.period_range("2000-01", periods=MONTHS, freq="M")
    return long_table(ret=ret, a=a, me=me), pd.DataFrame({"value": factor[:, 0] / 100}, dates)


def verdicts(table, **options):
    result = rl.cross_section(table, scores="a", exclude="me", **KEYS)
    return rl.audit(result, **options).tests["verdict"]


def test_a_lasting_signal_passes_all_but_its_own_factor():
    table, factors = panel()
    result = rl.cross_section(table, scores="a", exclude="me", **KEYS)
    audit = rl.audit(result, factors=factors)
    found = audit.tests["verdict"]
    assert list(found.index[found != "ruled out"]) == ["linear_model", "factor_alpha", "search"]
    assert found["search"] == "skipped" and found["factor_alpha"] == "not ruled out"
    returns = result.returns
    inputs = sm.add_constant(returns[["market"]].join(factors))
    errors = {"maxlags": newey_west_lags(len(returns)), "use_correction": True}
    fit = sm.OLS(returns["headline"], inputs).fit(cov_type="HAC", cov_kwds=errors)
    assert audit.evidence["factor_alpha"].statistic == pytest.approx(fit.tvalues["const"], 1e-4)
    assert audit.evidence["market"].statistic == pytest.approx(result.headline["alpha_market_t"])


def test_alpha_is_yearly_where_the_span_does_not_divide_the_year():
    noise, a = np.random.default_rng(0).normal(size=(2, 190, 30))
    table = long_table(ret_lead5m=ahead(0.05 * noise, 5), a=a).dropna()
    result = rl.cross_section(table, scores="a", **KEYS | {"target": "ret_lead5m", "horizon": 5})
    found = rl.audit(result, tests="market").evidence["market"]
    fit = sm.OLS(found.data["model"], sm.add_constant(found.data["holding"])).fit()
    assert found.figures["alpha"] == pytest.approx(fit.params["const"] * 12 / 5)


def test_each_test_finds_its_own_fault():
    assert "ruled out" not in set(verdicts(panel(0)[0]))
    fast = verdicts(panel(persistence=0)[0])
    assert (fast["market"], fast["skipped_period"]) == ("ruled out", "not ruled out")
    table, noise = panel(0.6, 0.5)[0], panel(0, 0.5)[0]["ret"]
    small = verdicts(table.assign(ret=table["ret"].where(table["me"] <= 10, noise)))
    assert (small["market"], small["without_smallest"]) == ("ruled out", "not ruled out")
    table = panel(0.1)[0]
    early = verdicts(table.assign(ret=table["ret"].where(table["date"] < "2003", noise)))
    assert early["subperiods"] == "not ruled out"


def test_a_folder_is_audited_as_its_result_is(tmp_path):
    table, factors = panel()
    result = rl.cross_section(table, sizes=[2, 6], ridge=[0.1, 1], **KEYS)
    result.write(tmp_path / "study")
    factors.to_csv(tmp_path / "factors.csv", index_label="date")
    flags = ["--factors", tmp_path / "factors.csv", "--out", tmp_path / "audit"]
    shell, _ = run_json("audit", "--settings", tmp_path / "study", *flags)
    again, _ = run_json("audit", "--settings", tmp_path / "audit", "--out", tmp_path / "again")
    audit = rl.audit(result, factors=factors)
    assert shell["tests"] == again["tests"] and shell["verdict"] == audit.verdict
    assert audit.evidence["search"].figures["cells"] == 4 and audit.has_evidence
    assert shell["tests"]["factor_alpha"]["statistic"] == pytest.approx(
        audit.evidence["factor_alpha"].statistic
    )
