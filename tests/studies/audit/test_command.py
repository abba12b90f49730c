"""`ridgeless audit` and its report."""

import json

import pandas as pd
import pytest
from report.samples import Document, goyal_table, noise, written

import ridgeless as rl
from ridgeless.cli import main
from ridgeless.report.text import number
from ridgeless.studies.audit.report.findings import explanations

QUICK = ["--sizes", "2", "40", "--draws", "2", "--refits", "19", "--threads", "1"]
HOSTILE = "=<b>$x^{"


@pytest.fixture
def file(tmp_path):
    returns, predictors = noise(180, predictors=(HOSTILE, "b"))
    predictors.assign(fund=returns).rename_axis("date").to_csv(tmp_path / "data.csv")
    return str(tmp_path / "data.csv")


def run(capsys, folder, *arguments):
    status = main(["audit", *map(str, arguments), "--out", str(folder / "out")])
    return status, *capsys.readouterr()


def test_every_test_is_printed_and_pictured_and_names_stay_text(file, tmp_path, capsys):
    status, output, _ = run(capsys, tmp_path, file, "--target", "fund", *QUICK, "--json")
    assert status == 0
    tests = json.loads(output, parse_constant=pytest.fail)["tests"]
    data = rl.read(file, "fund")
    expected = rl.audit(data.returns, data.predictors, sizes=(2, 40), draws=2, refits=19).tests
    assert [row["statistic"] for row in tests.values()] == list(expected["statistic"])
    assert tests["market"]["p_value"] == expected["p_value"]["market"]
    assert tests["weights"]["p_value"] is None

    out = tmp_path / "out"
    assert {path.stem for path in (out / "figures").glob("*.svg")} == set(tests)
    page = Document(out / "report.html")
    assert all(question in page.text for question in expected["question"])
    assert "z = 1,000, forecasts averaged over 2 draws" in page.text
    other = rl.backtest(data.returns, data.predictors, sizes=40, draws=2, gamma=2).headline
    sharpe = number(float(other["sharpe"]))
    assert f"At gamma 2, the averaged forecast has a Sharpe ratio of {sharpe}" in page.text
    assert "Each refit has 1 draw." in page.text
    assert HOSTILE in page.text
    assert "b" not in page.tags
    assert pd.read_csv(out / "tables" / "publication_lag.csv")["predictor"][0] == f"'{HOSTILE}"
    assert rl.load(out / "studies" / "study.nc").settings.sizes == (2, 40)


@pytest.mark.usefixtures("without_figures")
def test_paper_runs_both_settings_on_unlagged_inflation(tmp_path, capsys):
    path = written(goyal_table("1990-01", 110), tmp_path)
    options = ["--paper", path, "--draws", "1", "--tests", "market", "subperiods"]
    result = json.loads(run(capsys, tmp_path, *options, "--json")[1])
    data = rl.datasets.welch_goyal(path, lag_inflation=False)
    for part, changes in ((result, {}), (result["nagel"], {"ridge": 0, "scale_returns": False})):
        study = rl.backtest(data.returns, data.predictors, gamma=2, draws=1, **changes)
        t = float(study.headline["alpha_t_hac"])
        assert part["tests"]["market"]["statistic"] == pytest.approx(t)
    assert result["nagel"]["settings"]["average"] == "statistics"

    output = " ".join(run(capsys, tmp_path, *options)[1].split())
    assert "The paper's settings: Scaled returns" in output
    assert "Nagel's settings: Raw returns, size 12,000, gamma 2, ridgeless" in output
    assert "1 test could not run. subperiods: Two halves need 72 forecasts" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--paper"], "--paper fixes the data, but files"),
        (["--target", "fund", "--tests", "luck"], "There is no test named 'luck'"),
        ([], "Name the column to forecast"),
    ],
)
def test_bad_input_gets_one_message(file, tmp_path, capsys, arguments, message):
    status, output, notes = run(capsys, tmp_path, file, *arguments)
    assert (status, output) == (2, "")
    assert f"Error: {message}" in notes


def test_findings_say_what_is_ruled_out_and_what_is_not():
    tests = pd.DataFrame(
        [
            ("ruled out", 1e-9, "it is a"),
            ("describes", None, ""),
            ("not ruled out", 0.3, "it is b"),
            ("not ruled out", 1.0, "it is c"),
        ],
        columns=["verdict", "p_value", "explanation"],
    )
    assert [f"{finding.claim} {finding.evidence}" for finding in explanations(tests)] == [
        "The data rule out 1 of 3 sceptical explanations: that it is a (p < 0.0001).",
        "They do not rule out the other 2: that it is b (p = 0.30); that it is c (p = 1.00).",
    ]
    assert explanations(tests[1:])[0].claim == "The data rule out none of 2 sceptical explanations:"


def test_reports_of_a_short_sample_a_kernel_and_a_leak(tmp_path):
    short = rl.audit(*noise(70), sizes=4, draws=1).report(tmp_path / "short.html")
    assert "No test could run. A test needs 36 forecasts" in Document(short).text
    returns, predictors = noise(120)
    with pytest.warns(rl.RidgelessWarning):
        leaky = predictors.assign(b=returns.shift(-1, fill_value=0))
        audit = rl.audit(returns, leaky, features="kernel", tests="intercept")
    page = Document(audit.report(tmp_path / "kernel.html"))
    assert (
        "Check the dates before reading on. These predictors look like later returns: b"
        in page.text
    )
    assert page.tags.count("img") == 1


@pytest.mark.usefixtures("without_figures")
def test_the_settings_file_repeats_the_audit_and_serves_a_forecast(file, tmp_path, capsys):
    typed = [file, "--target", "fund", *QUICK, "--tests", "market", "--nagel", "--window", "9"]
    first = json.loads(run(capsys, tmp_path, *typed, "--json")[1])
    stored = ["--settings", str(tmp_path / "out" / "settings.toml"), "--json"]
    again = json.loads(run(capsys, tmp_path / "again", *stored)[1])
    assert again | {"report": first["report"]} == first
    assert "nagel" in first.keys() - json.loads(run(capsys, tmp_path, *stored, "--no-nagel")[1])
    assert main(["forecast", *stored]) == 0


def test_momentums_warm_up_is_worth_no_note(file, tmp_path, capsys):
    options = [file, "--target", "fund", *QUICK, "--tests", "market", "--own-past"]
    status, _, notes = run(capsys, tmp_path, *options)
    assert status == 0
    assert "momentum_12" in notes
    assert "Note:" not in notes


@pytest.mark.usefixtures("without_figures")
def test_python_audits_the_paper_and_its_settings_repeat_it(tmp_path, capsys):
    path = written(goyal_table("1990-01", 110), tmp_path)
    result = rl.audit(paper=path, draws=1, tests="market")
    assert (result.title, result.study.settings.gamma) == ("The paper's settings", 2)
    assert result.nagel.study.settings.ridge == (0,)
    result.write(tmp_path / "python", threads=1)
    again = json.loads(run(capsys, tmp_path, "--settings", tmp_path / "python", "--json")[1])
    del again["report"]
    assert again == result.to_dict()
    assert "The paper's settings" in Document(tmp_path / "out" / "report.html").text
    with pytest.raises(rl.InputError, match="paper fixes the data"):
        rl.audit(*noise(70), paper=path)


def test_the_papers_command_names_a_gamma_that_is_not_the_papers(tmp_path):
    path = written(goyal_table("1990-01", 110), tmp_path)
    result = rl.audit(paper=path, nagel=False, gamma="auto", sizes=4, draws=1, tests="market")
    text = Document(result.report(tmp_path / "report.html")).text
    assert result.title == "Your settings"
    assert "--gamma auto" in text
    assert "--no-nagel" in text


def test_an_audit_that_only_describes_has_a_verdict_and_a_plot():
    result = rl.audit(*noise(180), sizes=4, draws=1, tests="weights")
    assert result.verdict.startswith("These tests only describe the model.")
    assert result.plot().axes[0].get_ylabel() == "Mean weight"
    with pytest.raises(rl.InputError, match="The test 'market' did not run"):
        result.plot("market")


def test_an_audits_settings_keep_a_backtests_trading_rule(file, tmp_path, capsys):
    stored = tmp_path / "mine.toml"
    stored.write_text("[trading]\nlong_only = true\n")
    run(
        capsys,
        tmp_path,
        file,
        "--target",
        "fund",
        *QUICK,
        "--tests",
        "market",
        "--settings",
        stored,
    )
    assert "long_only = true" in (tmp_path / "out" / "settings.toml").read_text()
