"""Tables in time order: what is left out, what is refused, and what counts as evidence."""

import numpy as np
import pandas as pd
import pytest

from ridgeless import InputError, ReadOptions
from ridgeless.estimators import storage
from ridgeless.studies.deep import run
from ridgeless.studies.deep.report.findings import deep_findings
from ridgeless.studies.deep.table import table_examples

ROWS = 600
RETURNS, NOISE = np.random.default_rng(0).normal(0, 0.04, (2, ROWS))
MONTHS = pd.period_range("1970-01", periods=ROWS, freq="M")
SERIES = pd.DataFrame({"date": MONTHS.astype(str), "ret": RETURNS, "noise": NOISE})
PRICES = SERIES.assign(close=100 * np.exp(RETURNS.cumsum())).drop(columns="ret")


@pytest.fixture(autouse=True)
def without_side_studies(monkeypatch):
    monkeypatch.setattr(run, "_side_studies", lambda *_: ([], pd.DataFrame()))


def read(frame, target, lag=None, **options):
    return table_examples(frame, ReadOptions(target=target, **options), lag=lag)


def study_of(frame, target, **options):
    return run.deep(frame, target=target, layers=1, threads=1, **options)


def panel(values, **columns):
    """From (months, stocks), with the dates in two columns."""
    months, stocks = MONTHS[: len(values)].repeat(values.shape[1]), np.arange(values.shape[1])
    keys = {"year": months.year, "month": months.month}
    keys["stock"] = [f"S{stock}" for stock in np.tile(stocks, len(values))]
    return pd.DataFrame(keys | {name: v.ravel() for name, v in (columns | {"y": values}).items()})


def test_a_planted_signal_is_evidence_and_noise_is_not():
    planted = study_of(SERIES.assign(ret=RETURNS + np.roll(NOISE, 1)), "ret")
    assert planted.has_evidence
    assert planted.headline["score"] == pytest.approx(0.5, abs=0.15)
    assert "There is evidence" in deep_findings(planted)[0].evidence
    noise = study_of(SERIES, "ret")
    assert not noise.has_evidence
    assert "There is evidence" not in deep_findings(noise)[0].evidence


def test_a_panel_dated_by_year_and_month_is_split_by_time():
    rng = np.random.default_rng(0)
    returns = rng.normal(0, 0.05, (120, 1)) + rng.normal(0, 0.04, (120, 30))
    frame = panel(returns, rate=rng.normal(size=(120, 1)).repeat(30, 1))
    study = study_of(frame.rename(columns={"y": "ret_next"}), "ret_next")
    assert study.examples.encoder.used_columns() == ["rate", "stock"]
    assert study.predictions["date"].min() >= pd.Timestamp("1978-01-01")
    assert study.headline["score"] < 0.05
    assert not study.has_evidence


def test_a_level_is_scored_against_its_last_value():
    study = study_of(PRICES, "close")
    actual, predicted = study.predictions["actual"], study.predictions["predicted"]
    changes = PRICES["close"].diff()[-len(actual) :]
    expected = 1 - ((actual - predicted) ** 2).sum() / (changes**2).sum()
    assert study.headline["score"] == pytest.approx(expected)
    assert -0.1 < expected < 0.05
    assert not study.has_evidence


def test_a_level_is_forecast_beyond_its_training_range(tmp_path):
    changes = 0.05 + RETURNS + np.roll(NOISE, 1)
    frame = PRICES.assign(close=100 + changes.cumsum())
    study = study_of(frame, "close")
    predicted = study.predictions["predicted"]
    assert study.has_evidence
    # The drift and the signal explain 72% of the squared changes.
    assert study.headline["score"] == pytest.approx(0.72, abs=0.12)
    saved = storage.load(storage.save(study.model, tmp_path / "model.npz"))
    np.testing.assert_allclose(saved.predict(frame[-len(predicted) - 1 : -1]), predicted)


def test_a_panels_level_is_scored_against_each_stocks_last_value():
    prices = 100 + np.random.default_rng(0).normal(size=(61, 20)).cumsum(0)
    examples = read(panel(prices[1:], before=prices[:-1]), "y", lag=False)
    np.testing.assert_allclose(examples.test.last, prices[48:-1].ravel())


def test_a_lasting_class_must_beat_its_last_value():
    regime = np.where(np.cumsum(NOISE > 0.06) % 2, "calm", "wild")
    study = study_of(SERIES.assign(regime=regime), "regime")
    assert study.headline["score"] > 0.85
    assert not study.has_evidence


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", SERIES["ret"].shift(-1)),
        ("x", SERIES["ret"].rolling(3).sum().shift(-3)),
        ("x", PRICES["close"].shift(-1)),
        ("fwd_ret_3m", NOISE[::-1]),
        ("SecurityEndDt", np.repeat([19991231, 20191231], ROWS // 2)),
    ],
)
def test_a_column_that_holds_the_future_is_left_out(name, values):
    examples = read(SERIES.assign(**{name: values}), "ret")
    assert examples.encoder.used_columns() == ["noise", "ret"]
    assert any(note.endswith(f": {name}.") for note in examples.notes)


def test_a_levels_leak_is_left_out_and_its_past_is_kept():
    frame = PRICES.assign(x=PRICES["close"].shift(-1), before=PRICES["close"].shift(1))
    assert read(frame, "close").encoder.used_columns() == ["noise", "before", "close"]


def test_leaks_are_judged_on_the_training_rows():
    late = SERIES["ret"].shift(-1).where(SERIES.index >= 480, NOISE[::-1])
    assert "x" in read(SERIES.assign(x=late), "ret").encoder.used_columns()
    early = SERIES["ret"].shift(-1).where(SERIES.index < 480, NOISE[::-1])
    assert "x" not in read(SERIES.assign(x=early), "ret").encoder.used_columns()


def test_a_leak_that_is_asked_for_is_refused():
    with pytest.raises(InputError, match=r"contain the 'ret'.*: x"):
        read(SERIES.assign(x=SERIES["ret"].shift(-1)), "ret", predictors="x")


def test_a_strong_predictor_stays_in_a_list_of_sales():
    sales = SERIES.assign(date=SERIES["date"][:100].repeat(6).to_numpy(), price=3 * NOISE + 1)
    for frame, lag in ((sales, False), (sales.drop(columns="date"), None)):
        study = study_of(frame, "price", lag=lag)
        assert study.headline["score"] > 0.99
        assert study.has_evidence


@pytest.mark.parametrize("unit", [1, 100])
def test_an_overlapping_target_is_refused(unit):
    with pytest.raises(InputError, match="overlap: each spans about 6"):
        read(SERIES.assign(y=unit * SERIES["ret"].rolling(6).sum().shift(-6)), "y")


def test_a_split_is_refused_at_its_date():
    with pytest.raises(InputError, match=r"split.*1995-01.*rename"):
        read(PRICES.assign(close=PRICES["close"] / np.repeat([1, 10], 300)), "close")


@pytest.mark.parametrize("target", ["ret", "close"])
def test_smoothing_is_named_and_is_no_evidence(target):
    moves = np.random.default_rng(1).normal(0, 0.01, 1501)
    returns = moves[1:] + 0.4 * moves[:-1]
    frame = pd.DataFrame({"date": pd.bdate_range("2000-01-03", periods=1500), "move": moves[1:]})
    frame[target] = returns if target == "ret" else 100 + returns.cumsum()
    study = study_of(frame, target)
    assert study.beats_naive
    assert not study.has_evidence
    assert "look smoothed" in deep_findings(study)[0].evidence


def test_appraised_returns_are_smoothed_and_not_a_level():
    appraised = SERIES.assign(ret=SERIES["ret"].ewm(alpha=0.35).mean())
    examples = read(appraised, "ret")
    assert examples.naive == "the training mean"
    assert examples.echo.autocorrelation == pytest.approx(0.65, abs=0.1)
    assert examples.echo.periods > 1
