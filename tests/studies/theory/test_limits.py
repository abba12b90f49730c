import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from mpmath import mp, mpf
from numpy.testing import assert_allclose

import ridgeless as rl
from ridgeless.theory import infeasible, limits, simulate

A = {"spectrum": [0.2, 1.8]}
B = {"spectrum": [0.5, 1, 2.5, 4], "omitted_variance": 0.5}
CORRELATED = {"spectrum": [0.5, 2], "cross": [0.4, 0.6], "omitted_variance": 1.0}
NAMES = ["r2", "beta_norm_sq", "expected_return", "volatility", "sharpe"]
# Limits from a separate implementation, each confirmed by 500 samples of 400 periods.
REFERENCE = [
    ((0.5, 1, 0, 0.2), {}, (-0.666667, 1.20000, 0.200000, 1.21655, 0.164399)),
    ((2, 1, 0, 0.2), {}, (-0.750000, 1.10000, 0.100000, 1.15326, 0.0867110)),
    ((1, 1, 0.1, 0.2), {}, (-0.809216, 1.26300, 0.145969, 1.23972, 0.117743)),
    ((2, 1, "optimal", 0.2), {}, (0.0129759, 0.0155711, 0.0155711, 0.137578, 0.113180)),
    ((10, 0.05, 0, 0.2), {}, (-0.983333, 1.20000, 0.0100000, 1.20004, 0.00833304)),
    ((10, 0.1, 0.01, 0.2), {}, (-4.42758, 5.34930, 0.0180975, 2.53367, 0.00714280)),
    ((10, 0.2, 1, 0.2), {}, (-0.186988, 0.247817, 0.0117157, 0.545452, 0.0214789)),
    ((10, 0.5, "optimal", 0.2), {}, (0.00136796, 0.00164155, 0.00164155, 0.0444135, 0.0369607)),
    ((3, 0.5, 0.5, 2), {}, (-0.0624642, 1.03269, 0.422650, 1.81017, 0.233486)),
    ((2, 1, 0, 1), A, (-0.483333, 2.16667, 0.700000, 2.28546, 0.306284)),
    ((4, 0.25, 0.5, 1), A, (-0.183519, 0.562787, 0.155990, 1.17574, 0.132673)),
    ((3, 0.5, 2, 0.5), B, (0.0200395, 0.151282, 0.208374, 0.817140, 0.255004)),
]

repeatable = settings(max_examples=30, deadline=None, derandomize=True, database=None)
sizes = st.floats(-1.5, 1.5).map(lambda power: 10**power)
spectra = st.lists(sizes, min_size=1, max_size=5)
SHARES = np.linspace(0.02, 1, 25)


@pytest.mark.parametrize(("point", "covariance", "expected"), REFERENCE)
def test_reference_points(point, covariance, expected):
    result = limits(*point, **covariance)
    assert_allclose([result[name] for name in NAMES], expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("point", "covariance"),
    [
        ((0.4, 1, [0, 1], [0.2, 2]), {}),
        ((4, 0.5, [0, 0.1, 10], 1), {}),
        ((3, 0.5, "optimal", 0.5), B),
        ((3, 1, [0, 1], 1), {"spectrum": [0, 0.2, 1.8]}),
        ((1.2, 0.25, [0, 2], 2), CORRELATED),
        ((4, 0.6, [0, 2], 2), CORRELATED),
    ],
)
def test_fresh_simulations_agree(point, covariance):
    exact, sampled = limits(*point, **covariance), simulate(*point, **covariance, draws=200)
    for name in exact.data_vars.keys() - {"optimal_ridge"}:
        allowed = 4 * sampled[f"{name}_se"] + 0.03 * abs(exact[name])
        assert (abs(sampled[name] - exact[name]) < allowed).all(), name


def test_correlated_limits_match_regressions_on_a_dense_covariance():
    rng = np.random.default_rng(0)
    total, seen, window, ridge, signal = 200, 50, 200, 2.0, 2.0
    root = np.linalg.qr(rng.normal(size=(total, total)))[0] * np.sqrt(np.tile([0.2, 1.8], 100))
    covariance, moments = root @ root.T, []
    for _ in range(300):
        beta = rng.normal(size=total) * np.sqrt(signal / total)
        x = rng.normal(size=(window, total)) @ root.T
        y, x = x @ beta + rng.normal(size=window), x[:, :seen]
        fit = np.linalg.solve(x.T @ x + ridge * window * np.eye(seen), x.T @ y)
        moments.append((fit @ covariance[:seen] @ beta, fit @ covariance[:seen, :seen] @ fit))
    spectrum, vectors = np.linalg.eigh(covariance[:seen, :seen])
    cross = ((covariance[seen:, :seen] @ vectors) ** 2).sum(axis=0)
    result = limits(1, 0.25, ridge, signal, spectrum=spectrum, cross=cross, omitted_variance=1)
    assert_allclose([result.expected_return, result.leverage], np.mean(moments, 0), rtol=0.04)
    assert limits(1, 0.25, ridge, signal, spectrum=spectrum).leverage < 0.9 * result.leverage
    assert "optimal_ridge" not in result


@pytest.mark.parametrize("spectrum", [[1], [1e-6, 1e-3, 3]])
@pytest.mark.parametrize("c", [1e-6, 1 - 1e-9, 1, 1 + 1e-9, 2.5, 1e5])
@pytest.mark.parametrize("ridge", [1e-14, 1e-3, 1e12])
def test_extreme_points_match_the_papers_forms_in_high_precision(spectrum, c, ridge):
    def mean(power, kappa):
        return sum(mpf(x) ** power / (x + kappa) for x in spectrum) / len(spectrum)

    def nu(z):
        low, high = z, z + c * max(spectrum)
        for _ in range(290):
            middle = mp.sqrt(low * high)
            low, high = (middle, high) if z / middle + c * mean(1, middle) > 1 else (low, middle)
        return mean(2, low)

    with mp.workdps(90):
        z = mpf(ridge)
        value, slope = nu(z), (nu(z * (1 + mpf("1e-30"))) - nu(z)) / (z * mpf("1e-30"))
        expected = [float(value / 4), float((value + z * slope) / 4 - c * slope)]
    result = limits(c, 1, ridge, 0.25, spectrum=spectrum)
    assert_allclose([result.expected_return, result.leverage], expected, rtol=1e-12)


@pytest.mark.parametrize("covariance", [{}, A])
@pytest.mark.parametrize("c", [1, 10, 49])
def test_the_pole(c, covariance):
    pole = limits(c, 1 / c, **covariance)
    assert pole.r2 == -np.inf
    assert pole.beta_norm_sq == pole.leverage == pole.second_moment == pole.volatility == np.inf
    assert pole.sharpe == pole.sharpe_uncentred == 0
    assert pole.expected_return == pytest.approx(0.2 / c)


@pytest.mark.parametrize("covariance", [{}, {"spectrum": [0, 1e-9, 1, 1e3]}])
@pytest.mark.filterwarnings("error")
def test_no_corner_of_the_domain_is_nan(covariance):
    wide = [1e-30, 1e-9, 1, 4 / 3, 1e9, 1e30]
    for ridge in ([0, 1e-300, *wide], "optimal"):
        result = limits([0, *wide], wide[:3], ridge, wide, **covariance)
        assert not result.to_dataarray().isnull().any()


def test_infeasible_benchmark():
    known = infeasible()
    found = [known.r2, known.second_moment, known.sharpe_uncentred, known.sharpe]
    assert_allclose(found, [1 / 6, 0.32, 0.353553, 0.377964], rtol=1e-5)
    assert infeasible(0.5, 0.5, **B).expected_return == pytest.approx(0.5)


@repeatable
@given(sizes, sizes, spectra)
def test_with_optimal_shrinkage_more_signals_always_help(c, signal, spectrum):
    result = limits(c, SHARES, "optimal", signal, spectrum=spectrum)
    assert (result[["expected_return", "r2", "sharpe"]].to_dataarray().diff("q") > 0).all()
    assert_allclose(result.leverage, result.expected_return)


@repeatable
@given(sizes, st.floats(0.05, 1), sizes, spectra)
def test_the_optimal_ridge_is_the_peak_of_both_criteria(c, q, signal, spectrum):
    best = limits(c, q, 0, signal, spectrum=spectrum).optimal_ridge.item()
    result = limits(c, q, best * np.array([0.1, 0.8, 1, 1.25, 10]), signal, spectrum=spectrum)
    assert result.r2.argmax("ridge") == result.sharpe.argmax("ridge") == 2
    assert (result.expected_return.diff("ridge") < 0).all()


@repeatable
@given(sizes, sizes, sizes, spectra)
def test_expected_return_rises_with_the_share_at_any_fixed_ridge(c, ridge, signal, spectrum):
    assert (limits(c, SHARES, ridge, signal, spectrum=spectrum).expected_return.diff("q") > 0).all()


@repeatable
@given(sizes, spectra)
def test_true_complexity_is_a_cost(signal, spectrum):
    result = limits(10 * SHARES, 1, "optimal", signal, spectrum=spectrum)
    assert (result[["expected_return", "r2", "sharpe"]].to_dataarray().diff("c") < 0).all()


def test_at_a_fixed_ridge_more_signals_can_hurt():
    shares = np.arange(1, 10_001) / 10_000
    result = limits(10, shares, [0, 1])
    ridgeless = result.sel(ridge=0)
    assert ridgeless.sharpe.sel(q=slice(0.1)).idxmax() == pytest.approx(0.0504)
    assert (ridgeless.sharpe.sel(q=slice(0.1, None)).diff("q") > 0).all()
    assert_allclose(ridgeless.expected_return, 0.2 * np.minimum(shares, 0.1))
    assert result.r2.sel(ridge=1).min() == pytest.approx(-0.187, abs=1e-3)


def test_lists_cross_and_arrays_broadcast():
    crossed = limits([0.5, 2, 3], ridge=[0, 1])
    assert crossed.sharpe.dims == ("c", "ridge")
    assert crossed.sharpe.sel(c=2, ridge=1) == limits(2, ridge=1).sharpe
    assert_allclose(limits([[0.5], [2], [3]], ridge=[0, 1]).sharpe, crossed.sharpe)
    assert_allclose(limits([0.5, 2, 3], ridge=[[0], [1]]).sharpe, crossed.sharpe.T)
    assert limits([[2.0]], ridge=[0, 1]).sharpe.shape == (1, 2)
    paired = limits(xr.DataArray([0.5, 2], dims="point"), ridge=xr.DataArray([0, 1], dims="point"))
    assert_allclose(paired.sharpe, np.diag(crossed.sharpe))


def test_standard_errors_match_the_spread_across_seeds():
    runs = xr.concat([simulate(2, ridge=1, window=10, draws=20, seed=s) for s in range(60)], "seed")
    for name in ("sharpe", "r2", "leverage"):
        assert float(runs[f"{name}_se"].mean()) == pytest.approx(float(runs[name].std()), rel=0.25)


def test_a_simulated_point_does_not_depend_on_the_others():
    alone, among = (simulate(c, window=10, draws=3) for c in (2, [0.5, 2]))
    xr.testing.assert_allclose(alone, among.sel(c=2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"c": [1, -2]}, "c must be 0 or more; got -2"),
        ({"c": np.nan}, "c must be 0 or more; got nan"),
        ({"c": []}, "c must hold numbers"),
        ({"q": 1.5}, "q must be above 0 and at most 1; got 1.5"),
        ({"ridge": np.inf}, "ridge must be .* got inf. Sizes from 1e-30 to 1e.30"),
        ({"ridge": "best"}, "ridge must hold numbers, .* or \"optimal\"; got 'best'"),
        ({"signal": 0}, "signal must be above 0; got 0"),
        ({"spectrum": [1, -1]}, "spectrum must hold variances"),
        ({"spectrum": np.eye(2)}, "Pass a list of eigenvalues"),
        ({"spectrum": [1, 2], "cross": [1]}, "one value for each eigenvalue"),
        ({"q": 0.9, **CORRELATED}, "cross is too large at q = 0.9"),
        ({"q": 0.1, "ridge": "optimal", **CORRELATED}, "has no formula"),
        ({"c": np.ones((2, 3)), "ridge": [0, 1]}, "do not broadcast together"),
        ({"c": np.ones(10**5), "q": np.ones(10**5)}, "10,000,000,000 points. To pair"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(rl.InputError, match=message):
        limits(**{"c": 1} | arguments)


@pytest.mark.parametrize(("c", "message"), [(0, "leaves no signal"), (1e9, "too large")])
def test_impossible_simulations_are_refused(c, message):
    with pytest.raises(rl.InputError, match=message):
        simulate(c)


@pytest.mark.parametrize(("c", "q"), [(0.2, 1), (4, 0.1), (4, 0.6)])
def test_the_shortcut_for_equal_eigenvalues_matches_whole_samples(c, q):
    options = {"ridge": [0.05, 1], "signal": 2, "window": 5, "omitted_variance": 0.5}
    short = simulate(c, q, spectrum=[3], draws=40_000, **options)
    whole = simulate(c, q, spectrum=[3, 3 + 1e-9], draws=1500, **options)
    for name in ("r2", "expected_return", "beta_norm_sq", "sharpe"):
        assert (abs(short[name] - whole[name]) < 4 * whole[f"{name}_se"]).all()
