"""What keeps `evaluate`, `forecast` and the report from a wrong claim."""

from dataclasses import replace

import pytest
from oracle import sample

import ridgeless as rl
from ridgeless.studies.evaluate.report.page import backtest_page
from ridgeless.studies.many_assets.report.page import panel_page

pytestmark = pytest.mark.filterwarnings("error")

SMALL = {"sizes": [4, 40], "ridge": 1000, "draws": 1}
R, X = sample(120)


def test_a_longer_window_finds_what_the_headline_misses():
    returns, predictors = sample(1000, predictors=8)
    returns += 0.02 * predictors["x0"].shift(1, fill_value=0)
    result = rl.evaluate(returns, predictors, window=4, sizes=[4, 600], draws=3, importance=False)
    longer = result.longer_window.settings
    assert (longer.window, longer.sizes, longer.draws) == (20, (600,), 2)
    assert result.longer_window.headline["alpha_t_hac"] > 2.24
    assert "Window" in [section.title for section in backtest_page(result.study, result).sections]

    def verdict(second_t):
        own, other = (
            replace(study, ensemble=study.ensemble * 0 + t)
            for study, t in ((result.study, 1), (result.longer_window, second_t))
        )
        return replace(result, study=own, longer_window=other).verdict

    assert verdict(2.3).startswith("A longer window, of 20 periods, finds evidence")
    assert verdict(2.1).startswith("There is no evidence")
    assert "a short window has little power" in verdict(2.1)


def test_a_short_sample_has_no_longer_window_and_importance_no_r2():
    result = rl.evaluate(R, X, **SMALL)
    assert result.longer_window is None
    assert list(result.importance) == ["sharpe", "information_ratio"]


@pytest.mark.parametrize("function", [rl.evaluate, rl.forecast])
@pytest.mark.parametrize("returns", [100 * R, 100 * R.to_frame(), R.mask(R.max() == R, 0.8)])
def test_returns_must_be_decimals_unless_the_caller_insists(function, returns):
    with pytest.raises(rl.InputError, match="check_units=False"):
        function(returns, X, **SMALL)
    function(returns, X, **SMALL, check_units=False)


def test_a_backtest_takes_any_scale_but_its_report_does_not_trade_it():
    one, many = (rl.backtest(25 * r, X, **SMALL).evaluate() for r in (R, R.to_frame()))
    for page in (backtest_page(one.study, one), panel_page(many)):
        assert not {"After costs", "Portfolios"} & {section.title for section in page.sections}
        assert "There are no trading figures." in [finding.claim for finding in page.findings]
    assert "after costs" not in one.verdict
    for levels in (1 + R, 100 * (1 + R).cumprod()):
        with pytest.raises(rl.InputError, match="prices"):
            rl.backtest(levels, X, **SMALL)


def test_no_verdict_is_followed_by_no_claim():
    result = rl.backtest(R[:52], X[:52], **SMALL).evaluate()
    assert len(backtest_page(result.study, result).findings) == 1


def test_plain_dates_and_object_columns_are_accepted():
    expected, days = rl.backtest(R, X, **SMALL).forecasts.values, R.index.to_timestamp()
    for index in (days.date, days.strftime("%Y-%m-%d"), days.strftime("%Y-%m")):
        tables = (table.set_axis(index).astype(object) for table in (R, X))
        assert (rl.backtest(*tables, **SMALL).forecasts.values == expected).all()


def test_what_is_not_a_path_gets_a_clear_error():
    with pytest.raises(rl.InputError, match="checkpoint must be the path of a folder"):
        rl.backtest(R, X, **SMALL, checkpoint=True)
    with pytest.raises(rl.InputError, match="it is a folder"):
        rl.backtest(R, X, **SMALL).save(".")


def test_the_size_claim_follows_the_table_and_wide_charts_fit_a_phone(tmp_path):
    study = rl.backtest(R, X, **SMALL | {"draws": 3})
    for single, averaged, words in (
        (1, 1, "beats the smallest."),
        (-1, -1, "trails the smallest."),
        (1, -1, "beats the smallest draw by draw, but not once forecasts are averaged over draws."),
    ):
        metrics = study.metrics * 0 + single * study.metrics["size"]
        ensemble = study.ensemble * 0 + averaged * study.ensemble["size"]
        findings = backtest_page(replace(study, metrics=metrics, ensemble=ensemble), None).findings
        assert findings[-1].claim == f"The largest model {words}"
    trades = study.report(tmp_path / "report.html").read_text().split('id="trades"')[1]
    assert trades.index('media="screen and (max-width') < trades.index("Buy and hold")
    assert trades.index("Buy and hold") < trades.index(": Drawdown")
