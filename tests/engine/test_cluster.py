import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import xarray as xr
from oracle import assert_agrees, ragged, sample

import ridgeless as rl
from ridgeless.engine import cluster
from ridgeless.machine.cluster import connect
from ridgeless.machine.tasks import task_map

distributed = pytest.importorskip("distributed")

DATA = sample(140)
JOB = {"sizes": [3, 12, 201], "ridge": [0, 1], "draws": 13}


@pytest.fixture(scope="module")
def client():
    rl.backtest(*DATA, **JOB)  # The workers then find the kernels compiled.
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as workers,
        distributed.Client(workers, set_as_default=False) as client,
    ):
        yield client


def assert_identical(study, expected):
    xr.testing.assert_identical(study.forecasts, expected.forecasts)
    xr.testing.assert_identical(study.metrics, expected.metrics)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"features": lambda x, rng: np.sin(x @ rng.normal(size=(3, 201))), "return_weights": True},
    ],
)
def test_a_cluster_gives_the_local_numbers(client, options):
    with distributed.get_task_stream(client) as stream:
        study = rl.backtest(*DATA, client=client, **JOB, **options)
    assert_identical(study, rl.backtest(*DATA, **JOB, **options))
    assert len({task["worker"] for task in stream.data}) == 2


def test_many_assets_with_gaps_on_shared_and_own_predictors(client):
    returns, shared = ragged(150, assets=26)
    few = returns.iloc[:, 2:4]
    for data in ((returns, shared), (few, rl.own_past(few))):
        assert_identical(rl.backtest(*data, client=client, **JOB), rl.backtest(*data, **JOB))


def test_one_huge_draw_is_split_into_blocks_of_features(client, monkeypatch):
    monkeypatch.setattr(cluster, "_TASK_SECONDS", 1e-6)
    job = {"sizes": [5, 12, 2048, 3001, 9000], "ridge": [0, 1], "draws": 2, "intercept": True}
    with distributed.get_task_stream(client) as stream:
        study = rl.backtest(*DATA, client=client, **job)
    local = rl.backtest(*DATA, **job)
    assert len(stream.data) > 10
    assert_agrees(study.forecasts, local.forecasts, 1e-9)
    xr.testing.assert_allclose(study.metrics, local.metrics, rtol=1e-7)


def test_connecting_by_address(client):
    with connect(client.scheduler.address) as second:
        assert sum(second.nthreads().values()) == 2


def test_an_address_that_is_not_one():
    with pytest.raises(rl.RidgelessError, match="No Dask scheduler answered"):
        connect("nonsense://127.0.0.1:1").__enter__()


def test_something_that_is_not_a_client():
    with pytest.raises(rl.RidgelessError, match=r"must be a dask\.distributed\.Client; got a str"):
        rl.backtest(*DATA, client="local")


def test_the_base_install_imports_neither_dask_nor_torch():
    code = (
        "import sys, oracle, ridgeless as rl; rl.backtest(*oracle.sample(80), sizes=20, draws=2);"
        "print([name for name in ('torch', 'triton', 'distributed') if name in sys.modules])"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"[]\n"


def test_a_worker_killed_in_mid_run_loses_nothing(client):
    victims = list(client.run(os.getpid).values())[:1]

    def kill_once(finished):
        if finished and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    job = JOB | {"draws": 60, "sizes": [3, 4000]}
    study = rl.backtest(*DATA, client=client, progress=kill_once, **job)
    assert not victims
    assert_identical(study, rl.backtest(*DATA, **job))


def test_workers_with_another_version_are_refused(client, monkeypatch):
    monkeypatch.setattr(rl, "__version__", "99.0")
    with pytest.raises(rl.RidgelessError, match=r"has ridgeless .* Install version 99\.0"):
        rl.backtest(*DATA, client=client, **JOB)


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_large_input_brings_no_warning_and_outlives_its_workers(client):
    def slow_sum(values, device, number):
        time.sleep(0.02)
        return values.sum() + number

    client.wait_for_workers(2)
    victims = list(client.run(os.getpid).values())
    values = np.ones(23 * 2**17)
    with task_map(values, client=client) as results_of:
        results = results_of((slow_sum, number) for number in range(20))
        found = [next(results)]
        for victim in victims:
            os.kill(victim, signal.SIGKILL)
        found += results
    assert found == [len(values) + number for number in range(20)]
