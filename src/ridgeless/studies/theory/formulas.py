"""Large-sample limits of ridge market timing.

Notation: `load` is the number of observed signals per training period, `kappa` the effective
ridge, and `i[j]` the mean over eigenvalues x of x^j / (x + kappa)^2. Every sum adds positive
terms only, so that no digits cancel at extreme penalties or next to the pole.

Simulations agree with these formulas where they differ from the working paper of December 2021.

Differences from the working paper
----------------------------------
Propositions 5(ii) and 6
    Omitted signals add `signal` times their variance to the noise, and not the variance itself,
    since they reach returns through the coefficients. At c = 10, q = 0.2, z = 1 and b = 0.2,
    leverage is 0.248, where the print gives 0.380.
Proposition 5(ii)
    The correlation term has a factor q.
Proposition 6(iii)
    The ridgeless variance term is positive. It is `1 / (cq - 1)` for the identity.
Figures 1, 2, 4 and 5
    The curves labelled as norms are squared norms, and those labelled as volatility are second
    moments. At cq = 1 and z = 0.01, the norm in Figure 4 is 5.35 and not 3.72.
Strict inequalities
    The ridgeless expected return equals the infeasible one for c of at most 1, and the Sharpe ratio
    is 0 at the pole.
"""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ridgeless.studies.theory.model import Grid, Signals, statistics

_POINTS_AT_ONCE = 1 << 13
_CACHED_VALUES = 1 << 15
_EPSILON = np.finfo(float).eps


def limits(
    c: ArrayLike,
    q: ArrayLike = 1,
    ridge: ArrayLike | str = 0,
    signal: ArrayLike = 0.2,
    *,
    spectrum: ArrayLike | None = None,
    omitted_variance: float | None = None,
    cross: ArrayLike | None = None,
) -> xr.Dataset:
    """Out-of-sample performance of ridge market timing, as signals and periods grow together.

    Returns are `S'beta` plus noise of variance 1. A ridge regression on T periods sees a share
    `q` of the `c * T` signals, and its forecast is the position.

    Each list among the first four arguments becomes a dimension of its own name. DataArrays
    broadcast by dimension name, and arrays of two or more dimensions by NumPy's rules.

    Parameters
    ----------
    c : float or array
        True complexity: signals per training period.
    q : float or array
        The share of the signals that the model observes; 1 is the correctly specified case.
    ridge : float, array or "optimal"
        Shrinkage z; the penalty on the sum of squares is `z * T`. Zero is the exact ridgeless
        limit. "optimal" takes the value that maximises both R² and the Sharpe ratio.
    signal : float or array
        Signal strength: the squared norm of beta.
    spectrum : array (eigenvalues,)
        Eigenvalues of the observed signals' covariance, in equal shares. Default: the identity.
    omitted_variance : float
        The mean variance of the omitted signals. Default: the mean of `spectrum`.
    cross : array (eigenvalues,)
        For each eigenvector v, the squared norm of `cov(omitted, observed) @ v`. Default: zero.

    Returns
    -------
    xarray.Dataset
        Per period: `r2`, `beta_norm_sq`, `expected_return`, `leverage`, `second_moment`,
        `volatility`, `sharpe`, `sharpe_uncentred` (the paper's), and without `cross`,
        `optimal_ridge`. At the pole, ridge 0 with `c * q = 1`, `r2` is minus infinity, the
        norm and the risks are infinite, and both Sharpe ratios are 0.

    References
    ----------
    Kelly, Malamud and Zhou, "The Virtue of Complexity in Return Prediction", working paper of
    December 2021, Propositions 3 to 6.

    Examples
    --------
    >>> round(float(limits(c=2, ridge="optimal").sharpe), 4)
    0.1132
    """
    signals = Signals.checked(spectrum, omitted_variance, cross)
    grid = Grid.checked(c, q, ridge, signal, signals)
    results: dict[str, np.ndarray] = {}
    for start in range(0, len(grid.c), _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE)
        point = grid.c[part], grid.q[part], grid.ridge[part], grid.signal[part]
        for name, values in evaluate(signals, *point).items():
            if not start:
                results[name] = np.empty(len(grid.c))
            results[name][part] = values
    return grid.label(results)


def infeasible(
    q: ArrayLike = 1,
    signal: ArrayLike = 0.2,
    *,
    spectrum: ArrayLike | None = None,
    omitted_variance: float | None = None,
    cross: ArrayLike | None = None,
) -> xr.Dataset:
    """The benchmark of an investor who knows the coefficients of the observed signals.

    The results are those of `limits`, of which this is the case of endless data.

    Parameters
    ----------
    q, signal, spectrum, omitted_variance, cross
        As in `limits`.
    """
    known = limits(
        0, q, 0, signal, spectrum=spectrum, omitted_variance=omitted_variance, cross=cross
    )
    return known.drop_vars(["c", "ridge", "optimal_ridge"], errors="ignore")


def evaluate(
    signals: Signals, c: np.ndarray, q: np.ndarray, ridge: np.ndarray, signal: np.ndarray
) -> dict[str, np.ndarray]:
    """`limits` on checked, flat arrays of one length."""
    # A direction without variance is neither estimated nor paid for.
    live = signals.spectrum > 0
    x = signals.spectrum[live]
    share = q * live.mean()
    load = c * share
    strength = signal * share
    load[np.abs(load - 1) <= 2 * _EPSILON] = 1  # so that c = 49 and q = 1 / 49 meet the pole
    powers = x ** np.arange(4)[:, None] / len(x)

    kappa = _effective_ridge(load, ridge, x, powers[:3])
    i = j = _averages(kappa, x, powers)
    if signals.correlated:
        j = _averages(kappa, x, powers * (1 + signals.explained[live] / x))
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = np.where(load > 1, ridge / kappa + load * kappa * i[1], _slope(load, kappa, i))
        error = (signals.noise(q, signal) + strength * kappa**2 * j[1]) / slope
    expected = strength * (j[3] + kappa * j[2])
    leverage = strength * j[3] + load * i[2] * error
    norm = strength * j[2] + load * i[1] * error
    square = 1 + signal * signals.variance(q)
    return statistics(expected, leverage, norm, square, 2 * expected**2 + square * leverage)


def _effective_ridge(
    load: np.ndarray, ridge: np.ndarray, x: np.ndarray, powers: np.ndarray
) -> np.ndarray:
    """The largest root of kappa - ridge - load * mean(kappa x / (x + kappa)).

    Equal eigenvalues make this a quadratic. For any others its root is an upper bound (Jensen's
    inequality), and since the function is convex, Newton's steps fall from there to the root.
    """
    mean = x.mean()
    middle = (load - 1) * mean + ridge
    larger = (np.abs(middle) + np.sqrt(middle**2 + 4 * mean * ridge)) / 2
    kappa = np.divide(ridge * mean, larger, out=larger.copy(), where=middle < 0)
    if x[0] == x[-1]:
        return kappa
    moving = np.flatnonzero(kappa)
    while len(moving):
        old, loads = kappa[moving], load[moving]
        i = _averages(old, x, powers)
        slope = np.where(loads > 2, 1 - loads * i[2], _slope(loads, old, i))
        kappa[moving] = new = (ridge[moving] + loads * old**2 * i[1]) / slope
        # The error after a step is about the square of the step.
        moving = moving[new < old * (1 - 1e-9)]
    return kappa


def _slope(load: np.ndarray, kappa: np.ndarray, i: np.ndarray) -> np.ndarray:
    """1 - load * i[2], in the form that keeps its digits up to a load of about one."""
    return (1 - load) + load * kappa * (2 * i[1] + kappa * i[0])


def _averages(kappa: np.ndarray, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Sums of weights / (x + kappa)^2 over eigenvalues: (rows of weights, points)."""
    if len(x) == 1:
        return weights / (x + kappa) ** 2
    sums = np.empty((len(kappa), len(weights)))
    step = max(_CACHED_VALUES // len(x), 1)
    for start in range(0, len(kappa), step):
        table = kappa[start : start + step, None] + x
        table *= table
        sums[start : start + step] = np.reciprocal(table, out=table) @ weights.T
    return sums.T
