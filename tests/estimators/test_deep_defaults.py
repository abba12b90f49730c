"""The defaults on data as people have it: sorted, small, or with a wild value."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeCV

import ridgeless as rl


def linear(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows + 1000, 10))
    y = x.sum(axis=1) / 3 + rng.normal(size=len(x)) / 2
    return x[:rows], y[:rows], x[rows:], y[rows:]


@pytest.mark.parametrize("order", ["a stray row", "one class at the end"])
def test_rows_nearly_sorted_by_class_keep_their_calibration(order):
    x, y = load_digits(return_X_y=True)
    rows = np.argsort(y[:500] == 9 if order == "one class at the end" else y[:500], kind="stable")
    rows[[5, 250]] = rows[[250, 5]]
    model = rl.DeepEnsembleClassifier(n_layers=1, n_blocks=2).fit(x[rows], y[rows])
    confidence = model.predict_proba(x[500:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(x[500:], y[500:]), abs=0.08)
    assert model.validation_.score.max() > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_one_wild_input_among_the_held_out_rows_decides_nothing(seed):
    x, y, *test = linear(300, seed)
    x[-3, 0] = 1000
    model = rl.DeepEnsembleRegressor().fit(x, y)
    assert model.score(*test) > RidgeCV().fit(x, y).score(*test) - 0.03


def test_a_lucky_lead_on_few_rows_does_not_unseat_linear_ridge():
    fits = [rl.DeepEnsembleRegressor(n_layers=2).fit(*linear(60, seed)[:2]) for seed in range(12)]
    lucky = [model for model in fits if model.validation_.loss.idxmin() > 0]
    assert len(lucky) >= 3
    assert sum(model.depth_ > 0 for model in lucky) < len(lucky) / 2


def test_thresholds_in_skewed_columns_are_found_among_irrelevant_ones():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(2000, 20))
    y = 2.0 * (x[:, 0] > 2) + 2 * ((x[:, 1] > 0.7) & (x[:, 2] < 1.3)) + np.log(x[:, 3])
    noisy = y[:800] + rng.normal(size=800) / 2
    structured, plain = (
        rl.DeepEnsembleRegressor(n_layers=1, structured=flag).fit(x[:800], noisy)
        for flag in ("auto", False)
    )
    assert structured.score(x[800:], y[800:]) > 0.93 > 0.85 > plain.score(x[800:], y[800:])


def test_the_trials_blocks_never_see_later_rows():
    x, y, *_ = linear(200, 0)
    model = rl.DeepEnsembleRegressor(n_layers=1, gap=0, refit=False)
    before = model.fit(x, y > 0).network_.layers[0]
    x[160:], y[160:] = 5 * x[160:] + 1, y[160:][::-1]
    after = model.fit(x, y > 0).network_.layers[0]
    for first, second in zip(before.slopes, after.slopes, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-7)


def test_a_column_that_varies_only_in_the_last_rows_counts_in_the_refit():
    x, y, *_ = linear(200, 0)
    x[:, 0] = np.arange(200) >= 170
    model = rl.DeepEnsembleRegressor(n_layers=1).fit(x, y + 3 * x[:, 0])
    assert np.diff(model.predict(np.outer([0, 1], np.eye(10)[0]))) > 1.5


def test_images_on_another_scale_are_pointed_out():
    images = load_digits().images[:50] * 15
    features = rl.RandomConvolutionFeatures(2).fit(images)
    with pytest.warns(rl.RidgelessWarning, match="from 0 to 1, but .* 0 to 240"):
        features.transform(images / 240)


def test_the_presets_see_brightness_beneath_any_texture():
    rng = np.random.default_rng(0)
    labels = rng.permutation(150) % 3
    contrast = rng.uniform(0, 60, (150, 1, 1))
    images = 100 + 15 * labels[:, None, None] + contrast * rng.uniform(-1, 1, (150, 16, 20))
    model = rl.DeepEnsembleClassifier.for_images("quick").fit(images[:48], labels[:48])
    assert model.score(images[48:], labels[48:]) > 0.95


def test_a_bank_without_filters_gives_the_pixels():
    images = np.random.default_rng(0).random((9, 4, 5, 3))
    features = rl.RandomConvolutionFeatures(0).fit_transform(images)
    assert np.corrcoef(features.ravel(), images.ravel())[0, 1] == pytest.approx(1, abs=1e-6)
