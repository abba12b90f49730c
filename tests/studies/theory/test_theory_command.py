import contextlib
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import ridgeless as rl
from ridgeless.cli import main

QUIET_BROWSER = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
# A coordinate that is not a number makes the browser log an error.
SWEEP_THE_SLIDERS = """() => {
  const [b, c, z] = document.querySelectorAll("input");
  for (let i = 0; i <= b.max; i += 7) for (let j = 0; j <= c.max; j++)
    for (let k = 0; k <= z.max; k++) {
      [b.value, c.value, z.value] = [i, j, k];
      z.dispatchEvent(new Event("input", { bubbles: true }));
    }
}"""


def run_json(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main(["theory", *map(str, arguments), "--json"]) == 0
    return json.loads(output.getvalue(), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def figures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("theory")
    options = ["--signal", 0.3, "--simulate", "--window", 20, "--draws", 3]
    return folder, run_json(*options, "--out", folder)


def test_the_six_figures_and_their_numbers_are_written(figures):
    folder, result = figures
    names = sorted(path.stem for path in (folder / "figures").glob("*.pdf"))
    assert names == [f"figure_{number}" for number in range(1, 7)]
    table = pd.read_csv(folder / "tables" / "figure_5.csv").set_index(["complexity", "ridge"])
    assert table.expected_return[5, 0] == pytest.approx(0.03)

    correct = result["correct"]
    pole, beyond = (correct["complexity"].index(c) for c in (1, 2))
    assert correct["r2"][pole][0] is None
    assert correct["expected_return"][beyond][0] == pytest.approx(0.15)
    assert np.shape(result["misspecified"]["simulated"]["sharpe_se"]) == (8, 6)


def test_python_gives_the_commands_figures(figures):
    folder, shell = figures
    result = rl.theory.figures(signal=0.3, simulate=True, window=20, draws=3)
    assert result.to_dict() | {"report": str(folder / "report.html")} == shell
    assert result.summary()["sharpe"].is_monotonic_increasing
    assert "Sharpe" in result.plot().axes[0].get_title("left")


def test_sliders_show_pythons_values_offline_on_a_phone(figures):
    executable = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if executable is None:
        pytest.skip("neither chromium nor google-chrome is on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    address, problems, requests = (figures[0] / "report.html").as_uri(), [], []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=executable, args=QUIET_BROWSER)
        page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)

        curves = set()
        for slider, key, (signal, c, ridge) in [
            ("Shrinkage", "Home", (0.3, 10, 0)),
            ("Signal strength", "ArrowRight", (0.5, 10, 0)),
            ("True complexity", "Home", (0.5, 0.5, 0)),
            ("True complexity", "ArrowRight", (0.5, 1, 0)),
            ("Shrinkage", "End", (0.5, 1, 1000)),
        ]:
            page.get_by_role("slider", name=slider).press(key)
            for name in ("sharpe", "r2", "expected_return", "volatility"):
                words = page.inner_text(f"#panel-{name} p").replace("−", "-").replace("∞", "inf")
                expected = [rl.theory.limits(c, 1, z, signal)[name] for z in (ridge, "optimal")]
                assert [float(word) for word in words.split()[3::2]] == pytest.approx(
                    [float(value) for value in expected], rel=6e-3
                )
            curves.add(page.get_attribute("#panel-sharpe .fixed", "points"))
        assert len(curves) == 5
        page.evaluate(SWEEP_THE_SLIDERS)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        browser.close()
    assert problems == []
    assert requests == [address]


def test_the_planner_reads_a_file(tmp_path):
    months = pd.period_range("2000-01", periods=120, freq="M")
    values = np.random.default_rng(0).normal(size=(120, 2)) / 30
    table = pd.DataFrame(values, months.rename("date"), ["market", "value"])
    table.to_csv(tmp_path / "data.csv")
    options = ["--best-r2", 0.05, "--sizes", 4, 500, "--window", 15, "--gamma", 1, "--draws", 2]
    result = run_json("--target", "market", tmp_path / "data.csv", *options, "--out", tmp_path)
    predictors = table[["value", "market"]]
    plan = rl.theory.plan(
        table.market, predictors, 0.05, sizes=[4, 500], window=15, gamma=1, draws=2
    )
    assert [row["sharpe"] for row in result["table"]] == pytest.approx(list(plan.table.sharpe))
    assert (result["enough_features"], result["assumptions"]) == (500, plan.assumptions)
    assert (tmp_path / "report.html").exists()
    assert run_json("--settings", tmp_path, "--out", tmp_path) == result
    assert plan.assumptions[-1] in plan._repr_html_()
    np.testing.assert_array_equal(
        plan.plot().axes[0].lines[0].get_ydata(), plan.table.sharpe_annual.iloc[:-1]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--signal -1", "signal must be a number above 0; got -1"),
        ("--c 0", "c must be a number from 0.25"),
        ("--draws 5", "--draws has no effect on exact curves. Add --simulate."),
        ("--best-r2 0.02", "--best-r2 is for the planner"),
        ("data.csv --target x", "The planner needs --best-r2"),
        ("data.csv --simulate", "--simulate is for the figures"),
    ],
)
def test_bad_options_get_one_message(arguments, message, tmp_path, capsys):
    assert main(["theory", *arguments.split(), "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
