import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ridgeless as rl
from ridgeless.engine.deep.convolution import matrices

Features = rl.RandomConvolutionFeatures


def pictures(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def cell_means(maps, cells):
    """Means under tents that peak at the cells' centres and end at the neighbours' centres."""
    pooled = np.zeros((*cells, maps.shape[2]))
    for cell in np.ndindex(cells):
        tents = [
            [max(1 - abs((p + 0.5) / size - (c + 0.5) / count) * count, 0) for p in range(size)]
            for c, count, size in zip(cell, cells, maps.shape, strict=False)
        ]
        pooled[cell] = np.tensordot(np.outer(*tents), maps, 2) / np.outer(*tents).sum()
    return pooled


def literal(bank, image):
    maps = (image.reshape(bank.shape) - bank.darkest) / bank.contrast
    maps = cell_means(maps, bank.reduced)
    for step in bank.convolutions:
        filters, side = matrices(step, maps.shape[:2])[0], step.patch
        framed = np.pad(maps, [(side // 2,), (side // 2,), (0,)]) - step.means
        parts = np.zeros((len(framed) - side + 1, framed.shape[1] - side + 1, 2 * step.filters))
        for i, j in np.ndindex(parts.shape[:2]):
            patch = framed[i : i + side, j : j + side].ravel() @ step.whitening
            responses = filters @ patch / np.sqrt(patch @ patch + step.softening)
            parts[i, j] = np.maximum(np.append(responses, -responses) - step.threshold, 0)
        maps = np.sqrt(cell_means(parts, step.cells))
    return bank.gain * maps.ravel()


CASES = [
    ((9, 12), {"n_filters": 11, "n_cells": 4}),
    ((7, 5, 3), {"n_filters": 4, "patch_size": 4, "n_cells": 2, "mirror": True}),
    ((1, 2), {"n_filters": 3, "patch_size": 5}),
    ((40, 25, 3), {"n_filters": 2, "max_side": 9, "n_cells": 3}),
    ((10, 8), {"n_filters": (5, 6), "patch_size": (2, 3), "n_cells": (5, 2), "mirror": True}),
]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(("shape", "options"), CASES)
def test_features_match_a_literal_convolution(shape, options, device, request):
    if device == "cuda":
        request.getfixturevalue("cuda")
    images = pictures(53, *shape)
    model = Features(device=device, **options).fit(images)
    features = model.transform(images)
    assert features.dtype == np.float32
    assert features.var(axis=0).mean() == pytest.approx(1, abs=1e-3)
    for row in (0, 30, 52):
        views = [images[row], images[row, :, ::-1]][: 1 + model.mirror]
        expected = sum(literal(model.bank_, view) for view in views)
        assert_allclose(features[row], expected, atol=2e-3, rtol=1e-3)


def test_every_estimator_check_runs_and_passes(failed_checks):
    assert failed_checks(Features()) == []


def test_patches_are_whitened_and_filters_are_orthonormal():
    rng = np.random.default_rng(0)
    images = rng.normal(size=(50, 30, 30)) + rng.normal(size=(50, 30, 1))
    [step] = Features(18, patch_size=2).fit(images.clip(0)).bank_.convolutions
    windows = np.lib.stride_tricks.sliding_window_view(images.clip(0), (2, 2), axis=(1, 2))
    patches = windows.reshape(-1, 4)
    before, after = (np.linalg.cond(p.T @ p) for p in (patches, patches @ step.whitening))
    assert after < before / 2.5
    filters = matrices(step, (30, 30))[0]
    assert_allclose(filters[4:8] @ filters[4:8].T, np.eye(4), atol=1e-12)


def test_batches_threads_and_layout_change_nothing():
    images = pictures(900, 6, 6)
    model = Features(4, threads=1).fit(images)
    whole = model.transform(images)
    assert_array_equal(model.transform(images[31:36]), whole[31:36])
    assert_array_equal(model.set_params(threads=3).transform(np.asfortranarray(images)), whole)
    assert_array_equal(Features(4).fit_transform(images.reshape(900, 36)), whole)
    wide = Features(4, image_shape=(4, 9)).fit_transform(images.reshape(900, 36))
    assert_array_equal(wide, Features(4).fit_transform(images.reshape(900, 4, 9)))


def test_the_scale_of_the_pixels_does_not_matter():
    images = pictures(20, 8, 8, 3)
    expected = Features(4).fit_transform(images)
    for same in (images / np.float32(255), images * 1e6 - 1e12, images.astype(int)):
        assert_allclose(Features(4).fit_transform(same), expected, atol=0.01)


def test_mirror_and_seed_change_the_answer():
    images = pictures(5, 8, 8)
    for mirror, seed in itertools.product([False, True], [0, 1]):
        model = Features(4, mirror=mirror, random_state=seed).fit(images)
        features = model.transform(images)
        assert np.allclose(model.transform(images[:, :, ::-1]), features) == mirror
        assert np.allclose(Features(4, mirror=mirror).fit_transform(images), features) != seed


def test_blank_images_give_finite_features():
    model = Features((4, 4)).fit(np.full((3, 5, 5), 7.0))
    assert np.isfinite(model.transform(pictures(2, 5, 5) / 255)).all()


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((8, 8), {"n_filters": -1}, "n_filters must be a whole number"),
        ((8, 8), {"n_filters": (4, 4), "n_cells": (4, 3, 2)}, "one for every convolution"),
        ((64,), {"image_shape": (7, 9)}, r"X has shape \(4, 64\) and image_shape is \(7, 9\)"),
        ((2, 2, 2, 2), {}, "Give images as"),
        ((3, 300, 300), {}, "channels come last"),
    ],
)
def test_bad_settings_are_named(shape, options, message):
    with pytest.raises(rl.InputError, match=message):
        Features(**options).fit(pictures(4, *shape))


def test_images_of_another_shape_are_refused():
    with pytest.raises(rl.InputError, match=r"shape \(8, 9\), but those fitted had"):
        Features(2).fit(pictures(4, 8, 8)).transform(pictures(4, 8, 9))
