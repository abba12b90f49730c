"""What release 0.1.0 stored still opens, resumes and gives the same numbers."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from released import record

ANSWERS = json.loads((record.HERE / "answers.json").read_text(encoding="utf-8"))


def test_a_half_finished_run_resumes(tmp_path):
    folder = shutil.copytree(record.HERE / "checkpoints", tmp_path / "checkpoints")
    (stored,) = folder.glob("*.npz")
    study = record.backtest(4, folder)
    # The longer run is filed under the same fingerprint, so it took up the two stored draws.
    assert (folder / stored.name.replace("-2.npz", "-4.npz")).exists()
    np.testing.assert_allclose(study.forecasts[-5:], ANSWERS["forecasts"], rtol=1e-10)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["ridge", "fourier", "deep"])
def test_a_pickled_estimator_still_predicts(name):
    estimator = pickle.loads((record.HERE / f"{name}.pickle").read_bytes())
    apply = estimator.transform if name == "fourier" else estimator.predict
    inputs, _ = record.estimator_data()
    np.testing.assert_allclose(apply(inputs[:3]), ANSWERS[name], rtol=1e-5, atol=1e-9)
    assert estimator.get_params().keys() == type(estimator)().get_params().keys()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record.table().to_csv("data.csv")
    for name in ("backtest", "audit"):
        Path(name).mkdir()
        shutil.copy(record.HERE / f"{name}.toml", Path(name, "settings.toml"))


@pytest.mark.usefixtures("without_figures")
def test_stored_settings_give_the_same_backtest_and_position(project):
    net = record.command("backtest --settings backtest --out again")["net"]
    assert {name: net[name] for name in ANSWERS["backtest"]} == pytest.approx(ANSWERS["backtest"])
    forecast = record.command("forecast --settings backtest")
    expected = ANSWERS["forecast"]
    assert {name: forecast[name] for name in expected} == pytest.approx(expected)


@pytest.mark.usefixtures("without_figures")
def test_stored_settings_give_the_same_audit(project):
    tests = record.command("audit --settings audit --out again")["tests"]
    found = {name: test["statistic"] for name, test in tests.items()}
    assert found == pytest.approx(ANSWERS["audit"])
