import numpy as np
import pandas as pd
import pytest
from report.samples import goyal_table, planted_goyal_table, written

import ridgeless as rl
from ridgeless.studies.replication import published
from ridgeless.studies.replication.plan import plan

# The unit of the last digit that Table I prints.
PRINTED = {
    "r2_paper": 0.001,
    "sharpe": 0.01,
    "sharpe_t": 0.1,
    "information_ratio": 0.01,
    "alpha_t": 0.1,
    "max_loss": 0.1,
    "skew": 0.1,
}


@pytest.fixture(scope="module")
def table():
    return goyal_table("2013-01", 8 * 12 + 18)  # to 2022-06


@pytest.fixture(scope="module")
def path(table, tmp_path_factory):
    return written(table, tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def result(path):
    return rl.replicate(path, window=[24, 6], draws=2, seed=5, precision="float64")


@pytest.fixture(scope="module")
def paper_data(data_folder):
    return data_folder / "welch_goyal" / "PredictorData2020.xlsx"


def test_linear_rows_match_the_paper_to_the_last_printed_digit(paper_data, monkeypatch):
    # The linear rows do not depend on the complex model, so a tiny one will do.
    monkeypatch.setattr(published, "SIZE", 4)
    rows = rl.replicate(paper_data, draws=1).table.query("model == 'linear'")
    assert len(rows) == 6
    for name, unit in PRINTED.items():
        units = np.where((name == "r2_paper") & (rows[name] < -10), 0.01, unit)
        printed = (rows[name] / units).round() - (rows[f"published_{name}"] / units).round()
        assert printed.abs().max() <= 1, name


def test_complex_row_of_window_12_matches_the_paper(paper_data, monkeypatch):
    monkeypatch.setattr("ridgeless.studies.replication.plan._IMPORTANCE_DRAWS", 1)
    result = rl.replicate(paper_data, window=12, draws=16)
    market, _, _, row = result.table.to_dict("records")
    assert result.on_paper_sample
    assert row["sharpe"] == pytest.approx(0.47, abs=0.02)
    assert row["information_ratio"] == pytest.approx(0.31, abs=0.02)
    assert row["information_ratio_vs_linear"] == pytest.approx(0.26, abs=0.02)
    assert market["sharpe"] == pytest.approx(0.51, abs=0.005)
    assert list(result.divestment["events"]) == [14, 14]
    assert list(result.importance["predictor"][:2]) == ["mkt", "ltr"]


def test_table_is_the_papers_backtest_on_the_months_to_2020(result, path):
    data = rl.datasets.welch_goyal(path, lag_inflation=False)
    study = rl.backtest(data.returns[:"2020-12"], data.predictors, 6, 12_000, 1e3, 2, 5, gamma=2)
    assert result.table[["model", "window"]].to_numpy().tolist() == [
        [model, window] for window in (6, 24) for model in ("market", "linear", "linear", "complex")
    ]
    row = result.table.iloc[3]
    for name, value in study.headline.items():
        assert row[name] == pytest.approx(float(value), rel=1e-8), name
    first, second = study.metrics["sharpe"].to_numpy().ravel()
    assert row["sharpe_error"] == pytest.approx(abs(first - second) / 2)


@pytest.mark.parametrize("role", ["later", "lagged"])
def test_other_samples_are_those_of_a_whole_backtest(result, path, role):
    data = rl.datasets.welch_goyal(path, lag_inflation=role == "lagged")
    whole = rl.backtest(data.returns, data.predictors, 6, 12_000, 1e3, 2, 5, gamma=2)
    months = slice("2021-01", None) if role == "later" else slice(None, "2020-12")
    expected = whole.forecasts.squeeze(drop=True).to_series()[months]
    found = getattr(result, role)[6].forecasts.squeeze(drop=True).to_series()
    pd.testing.assert_series_equal(found, expected, rtol=1e-8)


def test_altering_the_future_moves_no_earlier_position(path, table, tmp_path):
    altered = table.copy()
    future = altered["yyyymm"] >= 201906
    altered.loc[future, altered.columns[1:]] = table[future].iloc[::-1, 1:].to_numpy()
    files = path, written(altered, tmp_path)
    result, other = (rl.replicate(file, window=[6, 24], draws=2, seed=5) for file in files)
    for window, position in result.positions.items():
        gap = (other.positions[window] - position).abs()
        assert gap[:"2019-06"].max() < 1e-12
        assert gap["2019-07":].min() > 1e-9


def test_a_planted_predictor_is_found_and_constant_ones_cost_nothing(tmp_path):
    path = written(planted_goyal_table("1968-01", 120), tmp_path)
    result = rl.replicate(path, window=12, draws=2)
    assert result.table.iloc[3]["alpha_t"] > 5
    losses = result.importance.set_index("predictor")
    assert losses.index[0] == "ntis"
    assert losses.loc["ntis", "r2_lost"] > 0.1
    assert losses.loc["tbl", ["r2_lost", "sharpe_lost", "r2_lost_error"]].tolist() == [0, 0, 0]
    halves = result.samples.set_index("sample")
    assert halves.loc["first_half", "end"] == "1974-12"
    assert halves.loc["second_half", "months"] == 36


def test_strategies_follow_their_definitions(result):
    study = result.complex[6]
    market, held = study.returns.to_series(), result.positions[6]
    sharpe = result.strategies.query("window == 6").set_index("strategy")["sharpe"]
    plain = result.data.returns[held.index]
    for name, gains in (("buy_and_hold", plain), ("floored", held.where(held > 0, 0) * market)):
        assert sharpe[name] == pytest.approx(12**0.5 * gains.mean() / gains.std())


def test_plans_spend_draws_as_stated(path):
    months = pd.period_range("1926-12", "2020-12", freq="M")
    data = rl.datasets.Dataset(pd.Series(0.0, months), pd.DataFrame({"a": 0.0}, months), "")

    def grids(draws=None, full=False):
        jobs = plan(data, data, (12, 60, 120), draws, full)
        return [(len(j.sizes), j.draws) for j in jobs if j.role in ("complex", "dropped")]

    assert grids() == [(163, 200), (1, 16), (16, 20), (16, 10)]
    assert grids(full=True) == [(163, 1000), (1, 50), (90, 1000), (81, 1000)]
    assert grids(3, full=True) == [(163, 3), (1, 3), (90, 3), (81, 3)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 1}, "window must be a whole number of at least 2"),
        ({"window": []}, "window is empty"),
        ({"window": "12"}, "got '12'"),
        ({"window": 60}, "A window of 60 needs 121"),
        ({"draws": 0}, "draws must be"),
        ({"seed": -1}, "seed must be"),
        ({"full": "no"}, "full must be True or False"),
    ],
)
def test_bad_settings_are_refused(path, options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.replicate(path, **{"window": 12} | options)
