import re
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from report.samples import Document, noise

import ridgeless as rl
from ridgeless.report.text import number
from ridgeless.studies.backtest.report.findings import study_findings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def small(returns, predictors, **options):
    return rl.backtest(returns, predictors, **{"sizes": [2, 12, 40], "draws": 2} | options)


def daily():
    tables = (t.to_timestamp().tz_localize("Asia/Tokyo") for t in noise(120, "D"))
    return small(*tables, window=10, scale_returns=False, scale_predictors=False)


def undefined():
    returns, predictors = noise()
    return small(returns * 0, predictors, scale_returns=False)


STUDIES = {
    "one size and draw": lambda: small(*noise(), sizes=1, ridge=0, draws=1),
    "linear quarterly": lambda: rl.backtest(*noise(freq="Q"), features="linear"),
    "kernel": lambda: rl.backtest(*noise(), features="kernel", gamma=[1, 2]),
    "daily with a time zone": daily,
    "one forecast": lambda: small(*noise(50)),
    "undefined": undefined,
}


@pytest.fixture(scope="module")
def study():
    return small(*noise())


@pytest.mark.parametrize("name", STUDIES)
def test_any_study_has_a_report(name, tmp_path):
    document = Document(STUDIES[name]().report(tmp_path / "report.html"))
    assert document.tags.count("img") == 10
    assert not re.search(r"\b(nan|inf|None)\b", document.text)
    assert ("no verdict" in document.text) == (name in ("one forecast", "undefined"))


def test_names_of_assets_and_predictors_stay_text(tmp_path):
    study = small(*noise(assets=["<b>$x$", ("株", 1)], predictors=["<script>", "a&b"]))
    document = Document(study.report(tmp_path / "report.html"))
    assert not {"b", "script"} & set(document.tags)
    assert all(name in document.text for name in ("<b>$x$", "株", "<script>, a&b", "2 assets"))
    assert study.plot().axes[0].get_title("left") == "Sharpe ratio, mean of assets"


def test_a_rising_curve_comes_with_its_caution():
    returns, predictors = noise(200)
    planted = small(returns + 0.025 * predictors["a"].shift(1, fill_value=0), predictors)
    holding, size = study_findings(planted)
    assert "is above" in holding.claim
    assert ("not evidence of skill" in size.evidence) == ("beats" in size.claim)


def test_the_plot_shows_the_mean_over_draws_on_the_given_axes(study):
    figure = Figure()
    ax = figure.subfigures(1, 2)[0].add_subplot()
    assert study.plot("alpha", ax) is figure
    np.testing.assert_allclose(ax.lines[0].get_xdata(), [2, 12, 40])
    np.testing.assert_allclose(ax.lines[0].get_ydata(), study.metrics["alpha"][:, 0].mean("draw"))


def test_every_statistic_can_be_plotted_and_others_are_refused(study):
    for statistic in study.ensemble:
        figure = study.plot(statistic)
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(rl.InputError, match=r"no statistic named 'size'\. Choose one of: sharpe"):
        study.plot("size")


def test_the_users_matplotlib_settings_are_neither_used_nor_changed(study, tmp_path):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 31}):
        before = dict(dict.items(matplotlib.rcParams))
        study.report(tmp_path / "report.html")
        assert study.plot().canvas.manager is None
        assert dict(dict.items(matplotlib.rcParams)) == before


def test_a_dense_ridge_grid_keeps_its_legend_short():
    ax = small(*noise(), ridge=np.arange(1, 42)).plot("skew").axes[0]
    names = [name.get_text() for name in ax.get_legend().get_texts()]
    assert names == [f"z = {ridge}" for ridge in range(1, 42, 5)]


@pytest.mark.usefixtures("without_figures")
def test_format_1_reports_its_assets_and_leaves_short_ones_out_of_the_means(tmp_path):
    returns, predictors = noise(150, assets=["long", "short"])
    returns.iloc[:110, 1] = np.nan
    study = replace(small(returns, predictors), history=None)  # as format 1 loads
    text = Document(study.report(tmp_path / "report.html")).text
    sharpe = number(float(study.headline["sharpe"].sel(asset="long")))
    assert f"mean of per-asset Sharpe ratios is {sharpe} " in text
    assert "with under 36 forecasts: short" in text
    assert "saved in format 1" in text
    one = replace(small(*noise()), history=None)
    assert "saved in format 1" in Document(one.report(tmp_path / "one.html")).text
