import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from report.samples import Document, noise

import ridgeless as rl

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

SMALL = {"sizes": [2, 12, 40], "draws": 2}


@pytest.fixture(scope="module")
def evaluation():
    names = ["$\\oops$", "株価", "a very long name for a predictor indeed"]
    return rl.evaluate(*noise(150, predictors=names), **SMALL, predictor_counts=True)


def test_the_report_is_whole_and_offline_on_a_phone(evaluation, tmp_path):
    executable = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if executable is None:
        pytest.skip("neither chromium nor google-chrome is on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    address, problems, requests = evaluation.report(tmp_path / "report.html").as_uri(), [], []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.inner_text(".verdict p") == evaluation.verdict
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 14
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        browser.close()
    assert (problems, requests) == ([], [address])


def test_plots_show_the_numbers_on_the_given_axes(evaluation):
    figure = Figure()
    wealth, grid, bars = figure.subplots(3)
    for kind, ax in (("wealth", wealth), ("map", grid), ("importance", bars)):
        assert evaluation.plot(kind, ax) is figure
    np.testing.assert_allclose(wealth.lines[-1].get_ydata(), (1 + evaluation.returns).cumprod())
    np.testing.assert_allclose(
        grid.collections[0].get_array(), evaluation.study.ensemble["sharpe"].T
    )
    assert [bar.get_width() for bar in bars.patches] == evaluation.importance["sharpe"].tolist()


def test_plots_that_cannot_be_drawn_say_why(evaluation):
    with pytest.raises(rl.InputError, match=r"no plot named 'pie'\. Choose one of: wealth"):
        evaluation.plot("pie")
    with pytest.raises(rl.InputError, match=r"Call ridgeless\.evaluate with importance=True"):
        evaluation.study.evaluate().plot("importance")


def test_results_show_as_tables_in_a_notebook(evaluation):
    assert "<td>Buy and hold</td>" in evaluation._repr_html_()
    assert "<td>Buy and hold</td>" in evaluation.study._repr_html_()


def test_ruin_is_stated(tmp_path):
    returns, predictors = noise(120)
    returns += 0.05
    returns[pd.Period("2008-03")] = -0.9
    study = rl.backtest(returns, predictors, **SMALL, intercept=True, check_units=False)
    report = study.evaluate(volatility_target=1).report(tmp_path / "report.html")
    assert "It loses all its capital in 2008-03." in Document(report).text
