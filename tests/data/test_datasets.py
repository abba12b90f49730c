import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ridgeless import RidgelessError
from ridgeless.datasets import demo, nber_recessions, simulated_stocks


def test_demo_is_monthly_and_complete():
    data = demo()
    months = pd.period_range("1926-07", "2018-11", freq="M")
    assert data.returns.index.equals(months)
    assert data.predictors.index.equals(months)
    assert data.predictors.notna().all(axis=None)
    assert "1,109 months, 1926-07 to 2018-11" in repr(data)


def test_demo_dates_and_units_match_history():
    data = demo()
    assert data.returns["1987-10"] == pytest.approx(-0.23, abs=0.005)
    assert str(data.predictors["dfy"].idxmax()) == "1932-05"
    assert str(data.predictors["aaa"].idxmax()) == "1981-09"
    assert data.predictors["tbl"].max() == pytest.approx(0.16, abs=0.005)


def test_demo_does_not_import_arch():
    script = "import sys, ridgeless; ridgeless.datasets.demo(); assert 'arch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_demo_without_arch(monkeypatch):
    monkeypatch.setattr("ridgeless.data.public.demo.find_spec", lambda name: None)
    with pytest.raises(RidgelessError, match=r"from the arch package.*`pip install"):
        demo()


def test_recessions_alternate_and_14_begin_in_the_papers_sample():
    recessions = nber_recessions()
    assert pd.PeriodIndex(recessions.to_numpy().ravel()).is_monotonic_increasing
    assert recessions["peak"].between(pd.Period("1930-01"), pd.Period("2020-12")).sum() == 14


def test_recessions_equal_the_published_list(data_folder):
    published = pd.read_csv(data_folder / "nber_cycle_dates.csv").dropna()
    months = [[day[:7] for day in row] for row in published.to_numpy() if row[0] >= "1920"]
    assert nber_recessions().astype(str).to_numpy().tolist() == months


def test_simulated_stocks_hold_the_planted_signal_a_month_ahead():
    panel = simulated_stocks(1000)
    by_stock = panel.groupby("ticker")
    terms = panel[["value", "momentum", "quality", "noise"]].assign(
        product=panel["momentum"] * panel["quality"]
    )
    relative = panel["ret"] - panel.groupby(["date", "sector"])["ret"].transform("mean")
    next_returns = relative.groupby(panel["ticker"]).shift(-1).dropna()
    slopes = np.linalg.lstsq(terms.loc[next_returns.index], next_returns, rcond=None)[0]
    np.testing.assert_allclose(slopes, [0.003, 0, 0, 0, 0.006], atol=0.0007)
    np.testing.assert_allclose(by_stock["price"].pct_change()[1000:], panel["ret"][1000:])
    with pytest.raises(RidgelessError, match="months"):
        simulated_stocks(months=0)
