"""The structured pooled fit, against a dense regression and planted answers."""

from dataclasses import replace

import numpy as np
import pytest
import stock_oracle as oracle
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import eval_legendre

import ridgeless as rl
from ridgeless.data.stocks.panel import LateReturns
from ridgeless.engine import structured
from ridgeless.engine.cross_section import design, grouped, penalties
from ridgeless.engine.cross_section.averages import moving_averages
from ridgeless.engine.cross_section.job import CrossSectionJob, first_twins
from ridgeless.engine.cross_section.run import local_workers
from ridgeless.studies.cross_section.pooled import fit_pooled

WINDOW, REFIT = 12, 5
PANEL = oracle.planted(30, 60, 3, premium=0.05, ragged=True)


def job_of(panel, sizes=(10,), ridge=(1.0,), precision="float64", window=WINDOW, gap=0):
    averages = moving_averages(panel)
    model = structured.StructuredFeatures(panel.characteristics.shape[1], 0)
    twins = first_twins(panel)
    job = CrossSectionJob(
        panel, twins, model, window, window, sizes, ridge, False, "demean", precision, 0, REFIT
    )
    return replace(job, averages=averages, gap=gap)


def forecasts_of(panel, threads=1, **options):
    job = job_of(panel, **options)
    with local_workers(job, threads) as workers:
        return grouped.grouped_forecasts(job, workers, 0)[0]


def dense_tables(panel, size):
    """Each period's demeaned columns: averages, lines, curves, products and random features."""
    weights = structured._weights(structured.StructuredFeatures(3, 0), 0, range(size))
    latest = np.zeros((len(panel.stock_names), 3))
    for period in range(len(panel.periods)):
        z = panel.characteristics[panel.rows(period)].astype(float)
        stocks, x = panel.stocks[panel.rows(period)], z * 12**0.5
        curves = [eval_legendre(n, 2 * z) * 2 * (2 * n + 1) ** 0.5 / n for n in (2, 3, 4)]
        random = np.cos(x @ weights[:, :3].T + weights[:, 3])
        table = np.hstack([latest[stocks], x, *curves, x[:, [0, 0, 1]] * x[:, [1, 2, 2]], random])
        latest[stocks] = 0.5**0.25 * latest[stocks] + (1 - 0.5**0.25) * x
        yield table - table.mean(0)


def recording(monkeypatch, name):
    """The list to which each result of one of `grouped`'s functions is added."""
    function, results = getattr(grouped, name), []

    def recorded(*arguments):
        results.append(function(*arguments))
        return results[-1]

    monkeypatch.setattr(grouped, name, recorded)
    return results


@pytest.mark.parametrize("gap", [0, 2])
def test_forecasts_are_those_of_a_dense_weighted_ridge(monkeypatch, gap):
    monkeypatch.setattr(penalties, "_HALVINGS", (1.5,))
    monkeypatch.setattr(penalties, "_LEAST_GAIN", -1.0)
    chosen = recording(monkeypatch, "group_penalties")
    weights = recording(monkeypatch, "period_weights")
    found = forecasts_of(PANEL, ridge=(2.0,), gap=gap)[0, 0]
    assert np.isfinite(chosen)[:, -1].any()
    tables = list(dense_tables(PANEL, 10))
    returns = oracle.by_period(PANEL, PANEL.next_returns)
    expected = []
    for start, penalty, by_period in zip(range(WINDOW, 31, REFIT), chosen, weights, strict=True):
        past = range(max(start - gap - WINDOW, 0), start - gap)
        used = np.isfinite(penalty)
        counts = PANEL.offsets[1:][past] - PANEL.offsets[past]
        w = (by_period / counts / len(past)).repeat(counts)
        x = np.vstack([tables[t][:, used] for t in past])
        y = np.concatenate([oracle.ranked(returns[t]) * 12**0.5 for t in past])
        r = np.concatenate([returns[t] - returns[t].mean() for t in past])
        slopes = np.linalg.solve(x.T * w @ x + np.diag(2 * penalty[used]), x.T * w @ y)
        usual = (w * y) @ r / ((w * y) @ y)
        scale = np.clip(x @ slopes * w @ r / (x @ slopes * w @ y), 0.1 * usual, 1.5 * usual)
        expected += [table[:, used] @ slopes * scale for table in tables[start : start + REFIT]]
    assert_allclose(found, np.concatenate(expected), atol=1e-7)


@pytest.mark.parametrize(("optional", "errors"), [(False, 0), (True, 0.5)])
def test_the_penalty_is_the_best_for_the_periods_left_out(optional, errors):
    rng = np.random.default_rng(0)
    eigenvalues = rng.uniform(0.1, 2, 20)
    moments = eigenvalues * rng.normal(0, 0.2, 20) + rng.normal(size=(15, 20))

    def loss(penalty, period):
        slopes = np.delete(moments, period, 0).mean(0) / (eigenvalues + penalty)
        return eigenvalues @ slopes**2 - 2 * slopes @ moments[period]

    def cautious_loss(penalty):
        losses = np.array([loss(penalty, period) for period in range(15)])
        return losses.mean() + errors * losses.std() / 15**0.5

    best = min(penalties.PENALTIES, key=cautious_loss)
    assert 0.01 < penalties.best_penalty(eigenvalues, moments, optional) == best < 100


def test_a_group_that_only_repeats_an_earlier_one_is_switched_off():
    gram = np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]])
    noise = np.random.default_rng(0).normal(0, 0.1, (20, 3))
    moments = gram @ [1, 0, 1] + np.vstack([noise, -noise])
    found = penalties.group_penalties(gram, moments, np.arange(3))
    assert np.isfinite(found).tolist() == [True, False, True]


def test_old_periods_count_less_only_if_the_slopes_have_moved():
    ages = np.arange(40)[::-1]
    steady = 1 + 0.5 * (-1.0) ** ages[:, None]
    assert_array_equal(penalties.period_weights(np.eye(1), steady, ages, 1), 1)
    weights = penalties.period_weights(np.eye(1), steady - ages[:, None] / 20, ages, 1)
    assert weights[-1] > 2 * weights[0]


def wide_panel(periods):
    """Too many characteristics for their products to be columns."""
    return oracle.planted(periods, 150, 22, premium=0.04)


def test_a_pair_is_found_among_many_characteristics():
    panel = wide_panel(40)
    found = forecasts_of(panel, window=20, precision="float32")[0, 0]
    truth = 0.04 * oracle.interaction(panel.characteristics[panel.offsets[20] :])
    assert np.corrcoef(found, truth)[0, 1] > 0.9
    assert 0.6 < found @ truth / (truth @ truth) < 1.1


@pytest.mark.parametrize("gap", [0, 2])
def test_altering_or_appending_the_future_changes_no_forecast(gap):
    panel, last = wide_panel(36), 22
    options = {"sizes": (4, 10), "precision": "float32", "gap": gap}
    rows = panel.offsets[last + 1]
    earlier = slice(rows - panel.offsets[WINDOW])
    whole = forecasts_of(panel, threads=2, **options)

    returns, inputs = panel.next_returns.copy(), panel.characteristics.copy()
    returns[panel.offsets[last - gap] :] *= -1
    inputs[rows:] *= -1
    altered = forecasts_of(replace(panel, next_returns=returns, characteristics=inputs), **options)
    assert_array_equal(altered[..., earlier], whole[..., earlier])
    assert not np.allclose(altered, whole)

    short = replace(
        panel,
        periods=panel.periods[: last + 1],
        offsets=panel.offsets[: last + 2],
        stocks=panel.stocks[:rows],
        characteristics=panel.characteristics[:rows],
        next_returns=np.append(panel.next_returns[: rows - 150], np.full(150, np.nan)),
    )
    assert_array_equal(forecasts_of(short, **options), whole[..., earlier])


def test_the_ridge_value_is_not_chosen_on_withheld_periods():
    def chosen(panel):
        job = job_of(panel, ridge=(0.001, 1.0, 1000.0), gap=3)
        with local_workers(job, 1) as workers:
            return fit_pooled(job, workers, 0)[0]["chosen"]

    returns = PANEL.next_returns.copy()
    returns[PANEL.offsets[24] :] *= -1
    known = slice(24 + 3 + 1 - WINDOW)
    assert_array_equal(chosen(replace(PANEL, next_returns=returns))[known], chosen(PANEL)[known])


def test_a_halts_move_is_trained_on_only_once_it_is_known():
    row = PANEL.offsets[10] + PANEL.next_returns[PANEL.rows(10)].argmin()
    late = LateReturns(np.array([row]), np.array([17]), np.array([2.0]))
    returns = PANEL.next_returns.copy()
    returns[row] += 2
    unknown, revealed = (PANEL.offsets[period] - PANEL.offsets[WINDOW] for period in (17, 22))
    found = forecasts_of(replace(PANEL, late=late))[0, 0]
    without = forecasts_of(PANEL)[0, 0]
    at_once = forecasts_of(replace(PANEL, next_returns=returns))[0, 0]
    assert_array_equal(found[:revealed], without[:revealed])
    assert not np.allclose(found[unknown:revealed], at_once[unknown:revealed])
    assert_allclose(found[revealed:], at_once[revealed:], atol=1e-12)


def test_a_size_beyond_one_block_averages_its_blocks(monkeypatch):
    monkeypatch.setattr(design, "BLOCK", 10)
    panel = oracle.planted(30, 60, 3, premium=0.1, signal=lambda z: 40 * z.prod(1))
    found = forecasts_of(panel, sizes=(4, 15, 20))[:, 0]
    assert_allclose(found[0], forecasts_of(panel, sizes=(4,))[0, 0], atol=1e-12)
    first = forecasts_of(panel)[0, 0]
    weights = structured._weights
    monkeypatch.setattr(
        structured, "_weights", lambda model, draw, at: weights(model, draw, range(10, 20))
    )
    half, second = forecasts_of(panel, sizes=(5, 10))[:, 0]
    assert not np.allclose(first, second)
    assert_allclose(found[1:], [(2 * first + half) / 3, (first + second) / 2], atol=1e-12)


def test_moving_averages_serve_both_models_and_can_be_turned_off():
    """Returns follow a lasting trait, of which each period's characteristic is a noisy reading."""
    panel = oracle.planted(60, 100, 1, signal=lambda z: 0)
    rng = np.random.default_rng(0)
    trait = rng.normal(size=100)
    readings = oracle.ranked(trait[:, None] + rng.normal(0, 2, (100, 61))).T.reshape(-1, 1)
    returns = panel.next_returns + 0.04 * trait[panel.stocks]
    panel = replace(panel, characteristics=readings.astype(np.float32), next_returns=returns)
    on = rl.cross_section(panel, method="pooled", sizes=6)
    off = rl.cross_section(panel, method="pooled", sizes=6, averages=False)
    assert min(on.headline["ic"], on.linear["ic"]) > off.headline["ic"] + 0.08
    assert on.headline["r2"] > off.headline["r2"] > 0
    assert not on.headline["alpha_both_t"] > 2


def test_features_of_tensors_are_those_of_arrays():
    torch = pytest.importorskip("torch")
    ranks = PANEL.characteristics[PANEL.rows(0)]
    columns = design.Design(structured.StructuredFeatures(3, 0), True, 0, range(8)).columns
    tensor = torch.tensor(ranks)
    assert_allclose(columns(tensor, tensor / 2).numpy(), columns(ranks, ranks / 2), atol=1e-5)


def themed_panel(periods):
    """Returns follow the product of two traits, each of which has 12 noisy readings."""
    panel = oracle.planted(periods, 150, 24, signal=lambda z: 0)
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(periods + 1, 150, 2))
    readings = traits.repeat(12, 2) + rng.normal(0, 1.5, (periods + 1, 150, 24))
    inputs = np.concatenate([oracle.ranked(each) for each in readings], dtype=np.float32)
    truth = 0.02 * traits.prod(2).ravel()
    return replace(panel, characteristics=inputs, next_returns=panel.next_returns + truth), truth


def test_a_product_of_two_themes_is_found_where_no_single_pair_stands_out(monkeypatch):
    panel, truth = themed_panel(30)

    def correlation():
        found = forecasts_of(panel, window=20, precision="float32")[0, 0]
        return np.corrcoef(found, truth[panel.offsets[20] :])[0, 1]

    with_themes = correlation()
    monkeypatch.setattr(design, "theme_loadings", lambda job: np.zeros((0, 24)))
    assert with_themes > max(correlation() + 0.1, 0.65)


def test_characteristics_that_start_after_the_first_window_have_no_themes():
    panel = wide_panel(24)
    inputs = panel.characteristics.copy()
    inputs[: panel.offsets[WINDOW]] = 0
    found = forecasts_of(replace(panel, characteristics=inputs))
    assert np.isfinite(found).all()
    assert found.any()


def test_the_pairs_serve_every_block_of_random_features(monkeypatch):
    monkeypatch.setattr(design, "BLOCK", 4)
    panel = wide_panel(30)
    found = forecasts_of(panel, window=20, sizes=(4, 10), precision="float32")[:, 0]
    truth = 0.04 * oracle.interaction(panel.characteristics[panel.offsets[20] :])
    one_block, three_blocks = found @ truth / (truth @ truth)
    assert one_block > 0.6
    assert three_blocks == pytest.approx(one_block, rel=0.05)
