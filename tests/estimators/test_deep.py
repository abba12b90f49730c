import pickle
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_iris, make_friedman1
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, r2_score

import ridgeless as rl
from ridgeless.engine import cost
from ridgeless.engine.deep import block, device, doubt, layers, network, solvers
from ridgeless.engine.deep.relevance import emphasis
from ridgeless.estimators.options import running_on

Regressor, Classifier = rl.DeepEnsembleRegressor, rl.DeepEnsembleClassifier
SMALL = {"n_blocks": 3, "block_size": 20, "n_layers": 2}


def neuron(rows, seed=0, inputs=50):
    """One ReLU neuron and noise: the best R2 is 0.90, and the best linear one 0.66."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, inputs))
    return x, np.maximum(x.sum(axis=1), 0) / (0.5838 * inputs**0.5) + rng.normal(size=rows) / 3


def r2_by_depth(rows, inputs, **options):
    model = Regressor(validation_fraction=0.5, gap=0, refit=False, **options)
    model.set_params(bias=0, weight_powers=1)
    x, y = neuron(1000, 1, inputs)
    forecasts = model.fit(*neuron(2 * rows, 0, inputs)).staged_predict(x)
    return {d: r2_score(y, f) for d, f in zip(model.validation_.depth, forecasts, strict=True)}


@cache
def digits():
    x, y = load_digits(return_X_y=True)
    return x.reshape(-1, 8, 8), y


def small_banks():
    return [rl.RandomConvolutionFeatures(n, n_cells=3) for n in (1, 8, (4, 8), 0)]


@pytest.mark.parametrize(
    "model",
    [
        Regressor(n_layers=2, n_blocks=1, structured=True, refit=False),
        Classifier(n_layers=1, n_blocks=1),
    ],
    ids=["structured", "plain"],
)
def test_every_estimator_check_runs_and_passes(model, failed_checks):
    assert failed_checks(model) == []


def test_a_second_layer_learns_the_neuron_that_flat_ridge_cannot():
    ridge = (1e-4, 1e-2, 0.1, 1, 10)
    deep = r2_by_depth(
        500, 25, n_blocks=40, block_size=50, n_layers=2, ridge=ridge, leave_one_out=False
    )
    flat = r2_by_depth(500, 25, n_blocks=1, block_size=2000, n_layers=1, ridge=ridge)
    assert deep[0] == pytest.approx(0.64, abs=0.03)
    assert flat[1] == pytest.approx(0.76, abs=0.03)
    assert max(0.83, flat[1] + 0.10) < deep[2] < 0.91


def test_at_interpolation_left_out_outputs_beat_fitted_values():
    shape = {"n_blocks": 5, "block_size": 200, "n_layers": 2, "ridge": (1e-4, 1e-2, 1)}
    assert (
        r2_by_depth(200, 15, **shape)[2]
        > r2_by_depth(200, 15, leave_one_out=False, **shape)[2] + 0.20
    )


def test_depth_zero_is_ridge_refitted_on_all_rows():
    x, y = neuron(100, inputs=4)
    model = Regressor(**SMALL).fit(x, 1e3 * y + 50)
    scaled = (x - x.mean(axis=0)) / x.std(axis=0)
    peer = Ridge(100 * model.validation_.ridge[0]).fit(scaled, 1e3 * y + 50)
    assert_allclose(next(model.staged_predict(x)), peer.predict(scaled))


def test_the_record_is_the_score_on_later_rows_which_the_trial_never_saw():
    x, y = neuron(300, inputs=5)
    model = Regressor(refit=False, gap=10, validation_fraction=0.25, **SMALL).fit(x, y)
    record, forecasts = model.validation_, list(model.staged_predict(x[225:]))
    assert_allclose(record.score, [r2_score(y[225:], forecast) for forecast in forecasts])
    assert record[["depth", "blocks"]].values.tolist() == [[0, 0], [1, 1], [1, 2], [1, 3], [2, 3]]
    assert record.chosen.tolist().index(True) == record.loss[[0, 3, 4]].idxmin()
    assert_array_equal(model.predict(x[225:]), forecasts[record.chosen.argmax()])

    x[215:], y[215:] = 5 * x[215:] + 1, y[215:][::-1]
    altered = Regressor(refit=False, gap=10, validation_fraction=0.25, **SMALL).fit(x, y)
    for before, after in zip(model.network_.layers, altered.network_.layers, strict=True):
        assert_allclose(before.slopes, after.slopes, atol=1e-7)


def test_overlapping_returns_do_not_pass_for_skill_by_default():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 5)).cumsum(axis=0)
    y = np.convolve(rng.normal(size=623), np.ones(24), "valid")
    default, shuffled = (Regressor(holdout=rule, **SMALL).fit(x, y) for rule in ("auto", "random"))
    assert default.validation_.score.max() < 0.2 < 0.5 < shuffled.validation_.score.max()


@pytest.fixture(scope="module")
def usual():
    return Regressor(**SMALL).fit(*neuron(400, inputs=3))


@pytest.mark.parametrize(
    "option",
    [
        {"activation": "tanh"},
        {"activation": "fourier", "block_size": 21},
        {"bias": 0},
        {"ridge": 0.1},
        {"leave_one_out": False},
        {"refit": False},
        {"random_state": 1},
        {"structured": True},
    ],
)
def test_each_option_changes_the_answer_and_still_fits(option, usual):
    x, y = neuron(400, inputs=3)
    changed = Regressor(**SMALL | option).fit(x, y)
    assert not np.allclose(usual.predict(x), changed.predict(x))
    assert changed.score(*neuron(1000, seed=1, inputs=3)) > 0.84


def test_peaked_weights_find_the_few_inputs_that_matter():
    x, y = make_friedman1(1300, n_features=40, noise=1, random_state=0)
    peaked, normal = (
        Regressor(weight_powers=powers, structured=False)
        .fit(x[:300], y[:300])
        .score(x[300:], y[300:])
        for powers in (Regressor().weight_powers, 1)
    )
    assert peaked > normal + 0.1


def test_emphasis_falls_on_inputs_that_move_the_target_or_its_spread():
    x = np.random.default_rng(0).normal(size=(2000, 8))
    x[:, 7] = 1
    found = emphasis(x, (np.cos(2 * x[:, 0]) + x[:, 1] * x[:, 2])[:, None])
    assert found[:3].min() > 1.3 * found[3:].max() > 0


def test_chunks_threads_and_kept_features_change_nothing(monkeypatch):
    x, y = neuron(200, inputs=5)
    model = Regressor(structured=True, **SMALL)
    expected = model.fit(x, y).predict(x)
    monkeypatch.setattr(device, "_CPU_ROWS", 17)
    monkeypatch.setattr(device, "_CPU_KEPT", 0)
    monkeypatch.setattr(network, "_PREDICTED_ROWS", 33)
    assert_allclose(model.set_params(threads=3).fit(x, y).predict(x), expected, atol=1e-8)


def test_a_model_holds_seeds_and_not_weights():
    model = Regressor(n_blocks=4, block_size=100, n_layers=1).fit(*neuron(30, inputs=2000))
    assert len(pickle.dumps(model)) < 8 * 2000 * 400 / 50


@pytest.mark.parametrize("option", [{"structured": True}, {"activation": "fourier"}])
def test_tensors_give_the_same_table_model(option, cuda):
    x, y = neuron(200, inputs=5)
    cpu, gpu = (Regressor(device=name, **option, **SMALL).fit(x, y) for name in ("cpu", "cuda"))
    assert_allclose(gpu.predict(x), cpu.predict(x), atol=1e-7)
    assert_allclose(gpu.set_params(device="cpu").predict(x), cpu.predict(x), atol=1e-7)


def test_auto_does_not_choose_the_card(monkeypatch):
    monkeypatch.setattr(cost, "_gpu_obstacle", lambda: None)
    monkeypatch.setattr(cost, "_driver_sees_gpu", lambda: True)
    assert cost.choose_device("auto", cpu_seconds=1e6) == "cuda"
    with running_on("auto", None) as chosen:
        assert chosen.torch_device is None


def test_tf32_is_off_during_a_fit_and_restored_after(cuda, monkeypatch):
    products, seen = pytest.importorskip("torch").backends.cuda.matmul, set()
    solver_for = solvers.solver_for

    def watched(*arguments):
        seen.add(products.fp32_precision)
        return solver_for(*arguments)

    monkeypatch.setattr(block, "solver_for", watched)
    usual, products.fp32_precision = products.fp32_precision, "tf32"
    try:
        Regressor(device="cuda", **SMALL).fit(*neuron(30))
        assert (seen, products.fp32_precision) == ({"ieee"}, "tf32")
    finally:
        products.fp32_precision = usual


def test_tensors_give_the_same_image_model(cuda, monkeypatch):
    monkeypatch.setattr(doubt, "FEWEST_DOUBTFUL", 100)
    monkeypatch.setattr(solvers, "NARROW", 17)
    x, y = digits()
    cpu, gpu = (
        Classifier(banks=small_banks(), device=name, **SMALL).fit(x[:600], y[:600])
        for name in ("cpu", "cuda")
    )
    assert gpu.network_.layers[0].doubt == pytest.approx(cpu.network_.layers[0].doubt, rel=1e-3)
    assert np.abs(gpu.predict_proba(x) - cpu.predict_proba(x)).mean() < 1e-3


def test_later_banks_see_only_doubtful_images(monkeypatch):
    monkeypatch.setattr(doubt, "FEWEST_DOUBTFUL", 100)
    x, y = digits()
    model = Classifier(banks=small_banks(), refit=False, gap=0, **SMALL).fit(x[:1500], y[:1500])
    right = [np.mean(labels == y[1200:1500]) for labels in model.staged_predict(x[1200:1500])]
    assert_allclose(model.validation_.score, right)
    assert right[2] > right[0] + 0.04

    seen, made = {}, layers.bank_features

    def counted(bank, images, device, rows):
        seen[bank] = len(rows)
        return made(bank, images, device, rows)

    monkeypatch.setattr(layers, "bank_features", counted)
    model.predict(x)
    first, second, third, _ = seen.values()
    assert second == third < 0.9 * first
    model.set_params(focus=None).fit(x[:600], y[:600])
    assert model.network_.layers[0].doubt is None


def test_the_quick_preset_reads_digits():
    x, y = digits()
    model = Classifier.for_images("quick").fit(x[:400], y[:400])
    assert model.score(x[1400:], y[1400:]) > 0.88
    assert model.bank_features(x[:3]).shape == (3, model.validation_.features[0])


def test_mirror_images_are_merged_only_where_no_class_needs_them_apart():
    x, y = digits()
    flipped = np.arange(len(x)) % 2 == 1
    x = np.where(flipped[:, None, None], x[:, :, ::-1], x)
    for labels, merged in (y, True), (np.where(flipped & (y == 3), 10, y), False):
        model = Classifier(banks=small_banks()[:1], mirror="auto", **SMALL).fit(x, labels)
        assert model.network_.layers[0].blocks[0].mirror == merged


def test_the_regressor_takes_images_too():
    x, _ = digits()
    ink = x[:, :4].sum(axis=(1, 2))
    model = Regressor(banks=small_banks(), **SMALL).fit(x[:600], ink[:600])
    assert model.score(x[600:], ink[600:]) > 0.6


@pytest.mark.parametrize(("sharpness", "offset"), [(1, 0), (6, 0), (1, -4)])
def test_probabilities_are_near_the_true_ones(sharpness, offset):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(16_000, 3))
    odds = np.exp(sharpness * np.c_[x[:, 0], np.abs(x[:, 1]) - 1, x[:, 2]] + [0, 0, offset])
    truth = odds / odds.sum(axis=1, keepdims=True)
    y = (rng.random((len(x), 1)) > truth.cumsum(axis=1)).sum(axis=1)
    model = Classifier(**SMALL | {"block_size": 40}).fit(x[:6000], y[:6000])
    found, y, truth = model.predict_proba(x[6000:]), y[6000:], truth[6000:]
    assert log_loss(y, found) < log_loss(y, truth) + 0.03
    # The rare class has about 20 held-out rows, so this is two standard errors.
    assert found[:, 2].mean() == pytest.approx(truth[:, 2].mean(), rel=0.45)
    bins = (found * 10).astype(int).ravel()
    misses = np.bincount(bins, (found - np.eye(3)[y]).ravel())
    assert np.abs(misses).sum() / len(bins) < 0.015


def test_sorted_rows_text_labels_and_a_lone_class():
    x, y = load_iris(return_X_y=True)
    names = np.array(["setosa", "versicolor", "virginica"])[y]
    names[-1] = "stray"
    model = Classifier().fit(x, names)
    assert model.classes_.tolist() == ["setosa", "stray", "versicolor", "virginica"]
    assert model.score(x, names) > 0.94
    assert 0 < model.predict_proba(x)[:, 1].mean() < 0.03


@pytest.mark.parametrize("labels", ["aab", "abc", "abab", "aaaa"])
def test_tiny_samples_claim_no_certainty(labels):
    x = np.arange(len(labels))[:, None]
    found = Classifier().fit(x, list(labels)).predict_proba(x)
    assert_allclose(found.sum(axis=1), 1)
    assert found.max() < 0.99 or len(set(labels)) == 1


def test_too_many_classes_are_refused():
    with pytest.raises(rl.InputError, match="y has 1,001 classes"):
        Classifier().fit(np.zeros((3003, 1)), np.arange(3003) // 3)


def test_constant_inputs_or_targets_give_the_mean():
    x, y = neuron(50, inputs=2)
    assert_allclose(Regressor(**SMALL).fit(x, np.full(50, 0.1)).predict(x), 0.1)
    assert_allclose(Regressor(**SMALL).fit(np.full((50, 2), 0.1), y).predict(x), y.mean())


@pytest.mark.parametrize("structured", [False, True])
def test_the_progress_bar_fills(structured, capsys):
    Regressor(progress=True, structured=structured, **SMALL).fit(*neuron(30))
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_layers": 0}, "n_layers must be a whole number of at least 1; got 0"),
        ({"ridge": [0, 1]}, "ridge must hold numbers from 1e-10 upward"),
        ({"activation": "sigmoid"}, 'activation must be "fourier", '),
        ({"structured": "yes"}, "structured must be"),
        ({"bias": -1}, "bias must be a finite number"),
        ({"holdout": "first"}, 'holdout must be "auto", "last" or "random"'),
        ({"validation_fraction": 1}, "validation_fraction must lie between 0 and 1"),
        ({"gap": 30}, "a gap of 30 leaves fewer than two to train on"),
        ({"banks": [3]}, "banks must be None or a list of RandomConvolutionFeatures"),
        ({"device": "gpu"}, "device must be"),
        ({"n_blocks": 10**9}, "GiB of memory"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(rl.InputError, match=message):
        Regressor(**options).fit(*neuron(30))


def test_values_whose_squares_overflow_are_refused():
    x, y = neuron(100, inputs=4)
    for model, inputs, targets, name in (
        (Regressor, x * 1e160, y, "inputs"),
        (Classifier, -abs(x) * 1e160, y > 0, "inputs"),
        (Regressor, x, y * 1e160, "targets"),
    ):
        with pytest.raises(rl.InputError, match=f"The {name} hold .* limit is 1e.150"):
            model(**SMALL).fit(inputs, targets)
    usual = Regressor(**SMALL).fit(x, y).predict(x)
    assert_allclose(Regressor(**SMALL).fit(x * 1e149, y).predict(x * 1e149), usual, atol=1e-3)
