"""A study as a result: its JSON, its folder and the settings that repeat it."""

import inspect
import tomllib
from dataclasses import replace

import pytest
import xarray as xr
from report.samples import noise

import ridgeless as rl
from ridgeless.cli import main

SMALL = {"sizes": [2, 12], "ridge": [1.0, 10.0], "draws": 1}


@pytest.fixture(scope="module")
def study():
    return rl.backtest(*noise(120), **SMALL)


def settings(folder):
    return tomllib.loads((folder / "settings.toml").read_text(encoding="utf-8"))


def test_a_study_says_what_its_evaluation_says(study):
    evaluation = study.evaluate()
    assert study.verdict == evaluation.verdict
    assert study.to_dict() == evaluation.to_dict()
    assert "By size" in study._repr_html_()


@pytest.mark.usefixtures("without_figures")
def test_the_settings_of_a_reading_repeat_the_study(tmp_path):
    returns, predictors = noise(120)
    predictors.assign(ret=returns).rename_axis("month").to_csv(tmp_path / "in.csv")
    study = rl.backtest(rl.read(tmp_path / "in.csv", "ret"), **SMALL, execution_lag=1)
    report = study.write(tmp_path / "first", threads=1)
    assert "in.csv" in report.read_text(encoding="utf-8")
    stored = settings(tmp_path / "first")
    assert stored["files"] == ["../in.csv"]
    assert (stored["model"]["window"], stored["model"]["gamma"]) == (12, "auto")

    first, second = str(tmp_path / "first"), str(tmp_path / "second")
    main(["backtest", "--settings", first, "--no-importance", "--threads", "1", "--out", second])
    again = rl.load(tmp_path / "second/studies/study.nc")
    xr.testing.assert_identical(again.forecasts, study.forecasts)


def test_a_study_from_format_1_has_a_verdict_and_a_folder(study, tmp_path):
    loaded = rl.load(replace(study, history=None).save(tmp_path / "old.nc"))
    assert loaded.to_dict()["headline"] == study.to_dict()["headline"]
    assert "net" not in loaded.to_dict()
    assert loaded.write(tmp_path / "out", threads=1).is_file()
    assert settings(tmp_path / "out")["model"]["gamma"] == study.settings.gamma


def test_many_assets_from_format_1_have_mean_statistics():
    returns, predictors = noise(120)
    many = rl.backtest(returns.to_frame("a").assign(b=returns[::-1].values), predictors, **SMALL)
    sharpe = replace(many, history=None).to_dict()["headline"]["sharpe"]
    assert sharpe == pytest.approx(many.to_dict()["headline"]["sharpe"])


def test_the_recipe_names_what_only_python_can_pass():
    own = rl.backtest(*noise(120), features=lambda inputs: inputs**2)
    assert own._recipe().in_memory == ("returns", "predictors", "features")
    assert rl.backtest(*noise(120), features="kernel")._recipe().values["sizes"] is None


def test_evaluate_spells_out_the_trading_rule(study):
    parameters = inspect.signature(study.evaluate).parameters
    assert list(parameters) == ["classes", *rl.TradingRule().values()]
    assert study.evaluate(cost=0.002)._recipe().values["cost"] == 0.002
    with pytest.raises(rl.InputError, match="Did you mean 'cost'"):
        study.evaluate(costs=0)


def test_predictors_come_once():
    returns, predictors = noise(120)
    with pytest.raises(rl.InputError, match="There are no predictors"):
        rl.backtest(returns)
    reading = rl.read(predictors.assign(ret=returns), "ret")
    with pytest.raises(rl.InputError, match="has its predictors"):
        rl.backtest(reading, predictors)
