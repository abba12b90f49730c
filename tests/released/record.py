"""The jobs behind the files in this folder, which release 0.1.0 (commit 10f89ba) wrote.

Run as a script under that release, this made them. Never make them again with a later one.
"""

import contextlib
import io
import json
import pickle
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import ridgeless as rl
from ridgeless.cli import main

HERE = Path(__file__).parent
SMALL = {"sizes": [4, 30], "ridge": [0.1, 10]}


def table():
    """Values of three decimals, which every platform reads to the same bits."""
    generator = np.random.default_rng(1)
    values = generator.integers(-90, 91, (120, 3)) / 1000
    months = pd.period_range("2000-01", periods=120, freq="M", name="date")
    return pd.DataFrame(values, months, ["ret", "a", "b"])


def backtest(draws, checkpoint=None, progress=False):
    data = table()
    unscaled = {"scale_returns": False, "scale_predictors": False, "gamma": 8}
    return rl.backtest(
        data["ret"],
        data[["a", "b"]],
        draws=draws,
        checkpoint=checkpoint,
        progress=progress,
        **SMALL,
        **unscaled,
    )


def estimator_data():
    data = table().to_numpy()
    return data[:, 1:], data[:, 1] * data[:, 2] + data[:, 0] / 100


def command(line):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main([*line.split(), "--json"]) == 0
    return json.loads(printed.getvalue())


def record():
    answers = {"forecasts": backtest(4).forecasts.values[-5:].tolist()}
    backtest(2, HERE / "checkpoints")
    (HERE / "checkpoints" / ".ridgeless.lock").unlink(missing_ok=True)

    inputs, targets = estimator_data()
    estimators = {
        "ridge": rl.RandomFeatureRidge(20),
        "fourier": rl.RandomFourierFeatures(4),
        "deep": rl.DeepEnsembleRegressor(n_layers=2, n_blocks=2, block_size=5),
    }
    for name, estimator in estimators.items():
        estimator.fit(inputs, targets)
        (HERE / f"{name}.pickle").write_bytes(pickle.dumps(estimator))
        apply = estimator.transform if name == "fourier" else estimator.predict
        answers[name] = apply(inputs[:3]).tolist()

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        table().to_csv("data.csv")
        options = "data.csv --target ret --sizes 4 30 --draws 2 --lags b=1 --gamma 2"
        answers["backtest"] = command(f"backtest {options} --cost 0.002 --out backtest")["net"]
        answers["forecast"] = command("forecast --settings backtest")
        audit = command(f"audit {options} --tests market momentum --out audit")
        answers["audit"] = {name: test["statistic"] for name, test in audit["tests"].items()}
        for name in ("backtest", "audit"):
            shutil.copy(Path(name, "settings.toml"), HERE / f"{name}.toml")
    (HERE / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    record()
