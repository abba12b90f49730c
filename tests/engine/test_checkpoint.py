import errno
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from oracle import sample

import ridgeless as rl
from ridgeless.engine import checkpoint
from ridgeless.folders import exclusive

DATA = sample(120)
JOB = {"sizes": [3, 40], "ridge": [0.1, 10]}


def resume(folder, draws, data=DATA, **options):
    """The study, checked against a fresh run, and how many draws came from the checkpoint."""
    counts, job = [], JOB | options | {"draws": draws}
    study = rl.backtest(*data, checkpoint=folder, progress=counts.append, **job)
    fresh = rl.backtest(*data, **job)
    assert sum(counts) == study.settings.draws
    xr.testing.assert_identical(study.forecasts, fresh.forecasts)
    xr.testing.assert_identical(study.metrics, fresh.metrics)
    return counts[0]


def test_repeating_extending_and_shortening(tmp_path):
    assert [resume(tmp_path, draws) for draws in (5, 5, 12, 7, 3, 12)] == [0, 5, 5, 5, 0, 12]


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"gamma": 1.5},
        {"window": 13},
        {"sizes": [3, 41]},
        {"ridge": [0.1, 11]},
        {"intercept": True},
        {"scale_features": False},
        {"scale_returns": False},
        {"features": "tanh"},
        {"return_weights": True},
        {"weights": np.random.default_rng(0).normal(size=(2, 20, 3))},
        {"data": (DATA[0].where(DATA[0].index != "1958-01", 0.0), DATA[1])},
        {"data": (DATA[0], DATA[1].iloc[:, ::-1])},
    ],
)
def test_other_data_or_settings_are_never_mixed_in(tmp_path, change):
    resume(tmp_path, 2)
    assert resume(tmp_path, 2, **change) == 0
    assert resume(tmp_path, 2) == 2


def test_another_feature_function_is_never_mixed_in(tmp_path):
    maps = [lambda x: np.sin(x), lambda x: np.cos(x), lambda x: np.sin(x)]
    assert [resume(tmp_path, 1, features=each, sizes=3) for each in maps] == [0, 0, 1]


def test_a_killed_run_goes_on_from_its_last_save(tmp_path):
    code = f"""
import os, signal, pathlib, oracle, ridgeless as rl
from ridgeless.engine import checkpoint
checkpoint._SECONDS_BETWEEN_SAVES = 0
def die(finished):
    if any(pathlib.Path({str(tmp_path)!r}).glob("[!.]*.npz")):
        os.kill(os.getpid(), signal.SIGKILL)
rl.backtest(*oracle.sample(120), draws=40, checkpoint={str(tmp_path)!r}, progress=die, **{JOB})
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert (
        subprocess.run([sys.executable, "-c", code], env=environment).returncode == -signal.SIGKILL
    )
    assert 0 < resume(tmp_path, 40) < 40


def test_ctrl_c_keeps_the_draws_finished_so_far(tmp_path):
    seen = []

    def interrupt(finished):
        seen.append(finished)
        if sum(seen) >= 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rl.backtest(*DATA, draws=40, checkpoint=tmp_path, progress=interrupt, **JOB)
    assert 6 <= resume(tmp_path, 40) < 40


def test_a_damaged_file_is_reported_and_run_again(tmp_path):
    resume(tmp_path, 3)
    (path,) = tmp_path.glob("*.npz")
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.warns(rl.RidgelessWarning, match="is damaged"):
        assert resume(tmp_path, 3) == 0


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT_VERSION", 2)
        resume(tmp_path, 2)
    with pytest.raises(rl.RidgelessError, match="from a newer ridgeless"):
        resume(tmp_path, 2)


def test_a_full_disk_is_an_error_that_destroys_nothing(tmp_path, monkeypatch):
    def fill(path, **arrays):
        path.write_bytes(b"PK")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    resume(tmp_path, 3)
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", fill)
        with pytest.raises(rl.RidgelessError, match="No space left on device"):
            resume(tmp_path, 6)
    assert len(list(tmp_path.glob("*.npz"))) == 1
    assert resume(tmp_path, 6) == 3


def test_a_second_run_in_the_same_folder_is_refused(tmp_path):
    with exclusive(tmp_path), pytest.raises(rl.RidgelessError, match="Another run"):
        resume(tmp_path, 2)
    assert resume(tmp_path, 2) == 0


@pytest.mark.filterwarnings("ignore::ridgeless.RidgelessWarning")
def test_a_flipped_byte_never_raises_or_changes_a_number(tmp_path):
    rl.backtest(*DATA, checkpoint=tmp_path, draws=1, sizes=3, ridge=1)
    (path,) = tmp_path.glob("*.npz")
    store = checkpoint.Checkpoint(tmp_path, path.name.partition("-")[0], 1)
    content, whole = path.read_bytes(), store.restore()
    for place in range(0, len(content), 5):
        damaged = bytearray(content)
        damaged[place] ^= 1 << place % 8
        path.write_bytes(damaged)
        if (tally := store.restore()).moments:
            np.testing.assert_array_equal(tally.high, whole.high)
            np.testing.assert_array_equal(tally.moments[0], whole.moments[0])
