"""What must not change a cross-sectional result, what must, and how it is kept."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import stock_oracle as oracle
import xarray as xr

import ridgeless as rl
from ridgeless.engine.cross_section import run
from ridgeless.studies.cross_section import result as stored

PANEL = oracle.planted(50, 60, 4, premium=0.02, ragged=True)
JOB = {"window": 12, "sizes": [6, 12, 70], "draws": 3, "return_weights": True}
# For the tests of how the fits are run, which need many runs and no long history.
SHORT = oracle.planted(20, 40, 4, premium=0.02, ragged=True)
FIXTURE = Path(__file__).with_name("cross_section_format_1.nc")

both_methods = pytest.mark.parametrize("method", ["sdf", "pooled"])


def assert_same(result, expected, check=xr.testing.assert_identical, **tolerances):
    for name, value in vars(expected).items():
        if isinstance(value, xr.Dataset | xr.DataArray):
            check(getattr(result, name), value, **tolerances)


@both_methods
@pytest.mark.parametrize("last", [12, 29])
def test_altering_the_future_leaves_earlier_weights(method, last):
    """The weights formed at `last` may use no return after it, and no later characteristic."""
    rng, rows = np.random.default_rng(0), PANEL.rows(last)
    returns, inputs = PANEL.next_returns.copy(), PANEL.characteristics.copy()
    returns[rows.start :] *= rng.normal(0, 3, len(returns) - rows.start)
    inputs[rows.stop :] = rng.permuted(inputs[rows.stop :], axis=1)
    altered = replace(PANEL, next_returns=returns, characteristics=inputs)
    before, after = (rl.cross_section(p, method=method, **JOB) for p in (PANEL, altered))
    known = last - 12 + 1
    xr.testing.assert_identical(after.weights[:known], before.weights[:known])
    for name in ("ridge", "traded"):
        xr.testing.assert_identical(after.history[name][:known], before.history[name][:known])
    assert not after.weights[known].equals(before.weights[known])


@both_methods
def test_threads_change_nothing(method, monkeypatch):
    monkeypatch.setitem(run._ROWS_PER_TASK, "cpu", 200)
    one, three = (rl.cross_section(PANEL, method=method, threads=n, **JOB) for n in (1, 3))
    assert_same(three, one)


@pytest.mark.parametrize(
    ("method", "rerank"), [("sdf", "none"), ("sdf", "rank"), ("pooled", "demean")]
)
def test_float32_features_do_not_move_the_results(method, rerank):
    panel = oracle.planted(80, 150, 20, premium=0.02)
    job = {"method": method, "rerank": rerank, "sizes": [20, 36, 300], "draws": 1, "cost": 0}
    single, double = (rl.cross_section(panel, precision=p, **job) for p in ("float32", "float64"))
    assert not single.next_weights["score"].equals(double.next_weights["score"])
    np.testing.assert_allclose(single.metrics["sharpe"], double.metrics["sharpe"], atol=1e-3)
    np.testing.assert_allclose(single.returns, double.returns, atol=1e-5)


@both_methods
def test_order_names_and_rising_transformations_change_nothing(method):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(40 * 50, 3)), columns=["a", "b", "c"])
    table["b"], table["ret"] = table["b"].round(), rng.normal(0, 0.1, len(table))
    table["date"] = pd.date_range("2000-01-31", periods=40, freq="ME").repeat(50)
    table["id"] = np.tile(np.arange(100, 150), 40)
    table = table.mask(rng.random(table.shape) < [0.1, 0, 0, 0, 0, 0]).sample(
        frac=0.9, random_state=0
    )
    job = {"date": "date", "id": "id", "target": "ret", "method": method, **JOB}
    expected = rl.cross_section(table, **job)
    assert_same(rl.cross_section(table[::-1].assign(a=np.exp(table["a"])), **job), expected)
    renamed = rl.cross_section(table.assign(id=999 - table["id"]), **job)
    np.testing.assert_allclose(renamed.returns, expected.returns, atol=1e-6)


def test_gamma_changes_the_answer():
    usual, wide = (rl.cross_section(PANEL, gamma=gamma, **JOB) for gamma in (None, [3, 4]))
    assert wide.settings.gamma == (3, 4)
    assert abs(usual.headline["sharpe"] - wide.headline["sharpe"]) > 0.05


@both_methods
def test_a_stopped_run_resumes_and_more_draws_extend_it(method, tmp_path):
    def stop(finished):
        if finished:
            raise KeyboardInterrupt

    def restored(panel=SHORT, **options):
        counts, job = [], JOB | {"method": method} | options
        result = rl.cross_section(panel, checkpoint=tmp_path, progress=counts.append, **job)
        assert_same(result, rl.cross_section(panel, **job))
        assert sum(counts) == job["draws"]
        return counts[0]

    with pytest.raises(KeyboardInterrupt):
        rl.cross_section(SHORT, method=method, checkpoint=tmp_path, progress=stop, **JOB)
    assert [restored(), restored(draws=4, cost=0.01), restored(seed=1)] == [1, 3, 0]
    assert restored(replace(SHORT, characteristics=-SHORT.characteristics)) == 0


@both_methods
def test_draws_fitted_to_an_undamped_huge_return_are_not_resumed(method, tmp_path, monkeypatch):
    returns = SHORT.next_returns.copy()
    returns[50] = 300
    panel = replace(SHORT, next_returns=returns)
    job = JOB | {"method": method, "features": "fourier"}
    with monkeypatch.context() as patch:
        patch.setattr("ridgeless.engine.cross_section.job._WILD", np.inf)
        undamped = rl.cross_section(panel, checkpoint=tmp_path, **job)
    result = rl.cross_section(panel, checkpoint=tmp_path, **job)
    assert_same(result, rl.cross_section(panel, **job))
    assert not result.returns["headline"].equals(undamped.returns["headline"])


def test_a_cluster_gives_the_local_numbers():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    jobs = [JOB | {"method": method, "draws": n} for method in ("sdf", "pooled") for n in (1, 3)]
    expected = [rl.cross_section(SHORT, **job) for job in jobs]
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        for job, local in zip(jobs, expected, strict=True):
            with distributed.get_task_stream(client) as stream:
                assert_same(rl.cross_section(SHORT, client=client, **job), local)
            assert len(stream.data) > 2


@both_methods
def test_a_saved_result_loads_as_it_was(method, tmp_path):
    panel = replace(PANEL, notes=("Read as given.",), counts={"filled": 2})
    result = rl.cross_section(panel, method=method, **JOB)
    loaded = rl.load(result.save(tmp_path / "result.nc"))
    assert_same(loaded, result)
    for name in ("settings", "provenance", "notes", "counts", "next_period"):
        assert getattr(loaded, name) == getattr(result, name)
    pd.testing.assert_frame_equal(loaded.next_weights, result.next_weights)


@pytest.mark.parametrize(("version", "method"), [(1, "sdf"), (2, "pooled")])
def test_each_format_still_loads(version, method, tmp_path):
    """Each file was made by the call below, and the first before there were scores."""
    loaded = rl.load(FIXTURE.with_name(f"cross_section_format_{version}.nc"))
    panel = oracle.planted(8, 12, 2, ragged=True)
    job = {"window": 4, "sizes": [2, 6], "ridge": [1e-3, 1], "precision": "float64", "draws": 2}
    job |= {"features": "fourier", "cost_aware": False, "return_weights": True}
    fresh = rl.cross_section(panel, method=method, **job)
    for name in ("metrics", "linear_metrics", "history", "statistics", "latest", "groups"):
        kept = getattr(loaded, name)
        xr.testing.assert_allclose(kept, getattr(fresh, name)[list(kept.data_vars)])
    xr.testing.assert_allclose(loaded.weights, fresh.weights)
    assert loaded.settings == fresh.settings and loaded.verdict == fresh.verdict
    if version == 1:
        assert loaded.scores is None and loaded.horizons is None and loaded.drivers is None
        assert loaded.to_dict()["quantiles"] is None
        assert "Net Sharpe" in loaded.report(tmp_path / "report.html").read_text("utf-8")
    else:
        xr.testing.assert_allclose(loaded.scores, fresh.scores)
        for name in ("horizons", "quantiles", "curves"):
            pd.testing.assert_frame_equal(getattr(loaded, name), getattr(fresh, name), atol=1e-3)


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    result = rl.load(FIXTURE)
    with monkeypatch.context() as patch:
        patch.setattr(stored, "FILE_FORMAT", replace(stored.FILE_FORMAT, version=3))
        result.save(tmp_path / "new.nc")
    with pytest.raises(rl.InputError, match="reads up to version 2"):
        rl.load(tmp_path / "new.nc")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "SDF "}, 'method must be "sdf" or "pooled"'),
        ({"rerank": True}, 'rerank must be "none", "demean" or "rank"'),
        ({"window": 49}, "needs at least 51 periods with a next return, and the panel has 50"),
        ({"refit": 12}, "the SDF sets its own pace"),
        ({"method": "pooled", "test_assets": "assets.csv"}, "priced by an SDF"),
        ({"ridge": -1}, "ridge must hold"),
        ({"cost": 10}, "10 basis points"),
        ({"device": "tpu"}, "device must be"),
        ({"threads": 0}, "threads must be"),
        ({"date": "month"}, "already read"),
        ({"sizes": 10**11}, "GiB of memory"),
        ({"sizes": 10**6, "method": "pooled", "features": "fourier"}, "GiB of memory"),
        ({"sizes": 10**6, "method": "pooled"}, "at most 500,000 random features"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(rl.InputError, match=message):
        rl.cross_section(PANEL, **options)


def test_characteristics_that_never_differ_are_refused():
    with pytest.raises(rl.InputError, match="No characteristic differs"):
        rl.cross_section(replace(PANEL, characteristics=0 * PANEL.characteristics))


@both_methods
@pytest.mark.parametrize("rerank", ["demean", "rank"])
def test_nothing_is_held_while_stocks_cannot_be_told_apart(method, rerank):
    inputs, values = PANEL.characteristics.copy(), PANEL.market_values.copy()
    inputs[: PANEL.offsets[16]] = inputs[PANEL.rows(30)] = 0
    values[: PANEL.offsets[20]] = np.nan
    panel = replace(PANEL, characteristics=inputs, market_values=values)
    result = rl.cross_section(panel, method=method, rerank=rerank, **JOB)
    exposure = result.history["exposure"].to_numpy()
    assert not exposure[[0, 3, 4, 18]].any()
    assert exposure[19:].all()
    assert result.size_groups.notna().all(axis=None)
