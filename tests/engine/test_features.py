import numpy as np
import oracle
import pytest
from scipy import stats

from ridgeless.engine.cpu.backend import CpuBackend
from ridgeless.engine.problem import Problem, RandomFeatures
from ridgeless.engine.weights import draw_keys, normal_weights


def weights(seed, draw, rows, predictors=3):
    return normal_weights(draw_keys(seed, [draw], predictors), rows.start, rows.stop)[0]


def test_the_first_weights_of_seed_zero_never_change():
    pinned = [
        [-0.9452612531805971, -0.11159851145510885, -1.1450801966035775],
        [0.12411034100567404, -1.2906379547749898, -2.2166394587564096],
    ]
    np.testing.assert_allclose(weights(0, 0, range(2)), pinned, rtol=1e-14)


def test_weights_follow_the_documented_recipe():
    key = int(np.random.SeedSequence(9, spawn_key=(4,)).generate_state(3, np.uint64)[2])
    bits = (key + (10**12 + 1) * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    expected = stats.norm.ppf((((bits ^ bits >> 31) >> 12) + 0.5) / 2**52)
    assert weights(9, 4, range(10**12, 10**12 + 1))[0, 2] == pytest.approx(expected, rel=1e-14)


def test_any_block_of_rows_or_predictors_is_part_of_the_whole():
    whole = weights(3, 1, range(50), predictors=5)
    np.testing.assert_array_equal(weights(3, 1, range(17, 40), predictors=2), whole[17:40, :2])


def test_weights_are_independent_standard_normals():
    rows = 50_000
    table = np.hstack([weights(s, d, range(rows + 1)) for s, d in ((0, 0), (0, 1), (1, 0))])
    assert stats.kstest(table.ravel(), "norm").pvalue > 0.001
    correlations = np.corrcoef(np.hstack([table[1:], table[:-1], table[1:] ** 2]).T)
    assert np.abs(correlations - np.eye(27)).max() < 4.5 / np.sqrt(rows)


@pytest.mark.parametrize("activation", ["fourier", "relu", "tanh"])
def test_activations_are_accurate_from_tiny_angles_to_huge(activation):
    angles = np.geomspace(1e-12, 1e6, 3000)[:, None] * np.resize([1, -1, 1], (3000, 1))
    model = RandomFeatures(activation, (1.0,), 0, np.ones((1, 2, 1)))
    problem = Problem(angles, angles, model, 2, (2,), (1.0,), False, False)
    columns = CpuBackend(problem, 0).columns(0, range(problem.windows), range(2))[:, :3000].T
    expected = oracle.features(angles, np.ones((2, 1)), 1.0, activation)[:, :2]
    # No worse than moving the angle by its last bit.
    assert (np.abs(columns - expected) <= 5e-16 * (np.abs(expected) + np.abs(angles))).all()
