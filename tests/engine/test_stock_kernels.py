import numpy as np
import pytest
import stock_oracle as oracle
from scipy.stats import rankdata

from ridgeless.data.stocks.ranking import ranks
from ridgeless.engine.cross_section.fourier import fill_fourier, new_block, tiled
from ridgeless.engine.cross_section.job import first_twins
from ridgeless.engine.cross_section.ranks import assign_by_rank, centred_ranks


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 3e-7), (np.float64, 1e-15)])
def test_sines_and_cosines_of_exact_angles(dtype, tolerance):
    angles = np.linspace(-3000, 3000, 100_001, dtype=np.float32)[:, None]
    tiles, weights = tiled(angles, dtype), np.array([[1], [-0.5], [2.0**-9], [0]], dtype)
    block, exact = new_block(tiles, 8), weights.astype(float) * angles.T
    fill_fourier(block, tiles, weights)
    assert np.abs(block[::2, : len(angles)] - np.sin(exact)).max() < tolerance
    assert np.abs(block[1::2, : len(angles)] - np.cos(exact)).max() < tolerance


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("stocks", [1, 23, 24, 49, 500])
def test_a_stocks_features_do_not_depend_on_its_place(dtype, stocks):
    rng = np.random.default_rng(stocks)
    inputs, weights = rng.random((stocks, 130), np.float32) - 0.5, rng.normal(size=(8, 130))

    def features(rows):
        tiles = tiled(rows, dtype)
        block = new_block(tiles, 16)
        fill_fourier(block, tiles, weights.astype(dtype))
        return block[:, :stocks]

    np.testing.assert_array_equal(features(inputs[::-1])[:, ::-1], features(inputs))
    np.testing.assert_allclose(features(inputs)[1::2], np.cos(weights @ inputs.T), atol=2e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [1, 2, 64, 65, 1000, 1 << 15, (1 << 15) + 1])
def test_ranks_are_exact(dtype, count):
    rng = np.random.default_rng(count)
    normal = rng.normal(size=count)
    # Distinct neighbours, which round to the same key beside a far value.
    crowded = np.where(np.arange(count) % 50, normal, 1 + rng.integers(9, size=count) * 2.0**-23)
    zeros = np.where(normal > 0, 0.0, -0.0)
    padded = np.full((6, count + 3), 7, dtype)
    table = padded[:, :count]
    table[:] = normal, normal.round(), crowded, zeros, normal * 1e-30, normal * 1e30
    expected = (rankdata(table, axis=1) - 0.5) / count - 0.5
    np.testing.assert_allclose(centred_ranks(table), expected, atol=3e-8, rtol=0)
    assert (padded[:, count:] == 7).all()


def test_the_compiled_ranks_agree_with_those_of_reading():
    table = np.random.default_rng(0).normal(size=(4, 300))
    table[2:] = table[2:].round(1)
    np.testing.assert_allclose(centred_ranks(table.copy()), ranks(table), atol=3e-8, rtol=0)


def test_ties_get_the_mean_of_their_values():
    by_rank = np.array([0.0, 0.0, 3.0, 6.0, 10.0])
    assert assign_by_rank(np.array([[2.0, 9, 2, 1, 2]]), by_rank).tolist() == [[3, 10, 3, 0, 3]]


def test_twins_are_stocks_equal_in_every_characteristic():
    panel = oracle.planted(5, 40, 2, ragged=True)
    found = oracle.by_period(panel, first_twins(panel))
    for twins, rows in zip(found, oracle.by_period(panel, panel.characteristics), strict=True):
        np.testing.assert_array_equal(twins, (rows[:, None] == rows).all(-1).argmax(1))
        assert twins[10] == 0
