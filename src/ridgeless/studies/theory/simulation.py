"""Finite samples from the theory's model, and ridge fits on them."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ridgeless.engine.single import Design, RidgePath
from ridgeless.errors import LimitError, OptionError
from ridgeless.machine.threads import one_blas_thread
from ridgeless.options.checks import whole_number
from ridgeless.studies.theory.model import Grid, Signals, statistics

_MOST_VALUES = 10**8
_VALUES_AT_ONCE = 2**16


def simulate(
    c: ArrayLike,
    q: ArrayLike = 1,
    ridge: ArrayLike | str = 0,
    signal: ArrayLike = 0.2,
    *,
    spectrum: ArrayLike | None = None,
    omitted_variance: float | None = None,
    cross: ArrayLike | None = None,
    window: int = 100,
    draws: int = 100,
    seed: int = 0,
) -> xr.Dataset:
    """The quantities of `limits` in finite Gaussian samples, with standard errors.

    Each draw takes new coefficients, signals and noise, fits a ridge regression, and evaluates
    its out-of-sample moments exactly. Moments are averaged over draws before ratios are taken.

    Parameters
    ----------
    c, q, ridge, signal, spectrum, omitted_variance, cross
        As in `limits`. The counts of signals, `c * window` and `c * q * window`, are rounded.
    window : int
        Training periods. Results differ from the limits by a term of order `1 / window`, which
        is large near the pole.
    draws : int
        Independent samples at each point.
    seed : int
        A point's result does not depend on which other points are asked for.

    Returns
    -------
    xarray.Dataset
        The variables of `limits`, and each statistic's jackknife standard error as `<name>_se`.
    """
    window = whole_number("window", window, least=2)
    draws = whole_number("draws", draws, least=2)
    seed = whole_number("seed", seed, least=0)
    signals = Signals.checked(spectrum, omitted_variance, cross)
    grid = Grid.checked(c, q, ridge, signal, signals)
    counts = np.rint([grid.c * window, grid.c * grid.q * window]).T
    if counts.min() < 1:
        raise OptionError(
            f"c * q * window is {(grid.c * grid.q).min() * window:.3g}, which leaves no signal to "
            "observe. Raise c, q or window."
        )
    if max(counts[:, 0].max(), counts[:, 1].max() * window) > _MOST_VALUES:
        raise LimitError(
            f"A sample of {window:,} periods and {counts.max():,.0f} signals is too large to "
            "simulate. Lower c or window, or use limits."
        )

    moments = np.empty((5, draws, len(counts)))
    is_isotropic = np.ptp(signals.spectrum) == 0 and not signals.correlated
    sample = _isotropic_draws if is_isotropic else _draws
    with one_blas_thread():  # The matrices are small, and a busy core would stall the others.
        for total, observed in np.unique(counts, axis=0).astype(int):
            at = np.flatnonzero((counts == (total, observed)).all(axis=1))
            rng, shape = np.random.default_rng([seed, total, observed]), (window, observed, total)
            points, step = (grid.ridge[at], grid.signal[at]), max(_VALUES_AT_ONCE // window, 1)
            for start in range(0, draws, step):
                count = min(step, draws - start)
                moments[:, start : start + count, at] = sample(rng, signals, shape, count, *points)
    results = statistics(*moments.mean(axis=1))
    without_one = statistics(*(moments.sum(axis=1, keepdims=True) - moments) / (draws - 1))
    errors = {f"{name}_se": v.std(axis=0) * np.sqrt(draws - 1) for name, v in without_one.items()}
    return grid.label(results | errors).assign_attrs(window=window, draws=draws, seed=seed)


def _isotropic_draws(
    rng: np.random.Generator,
    signals: Signals,
    counts: tuple[int, int, int],
    draws: int,
    ridge: np.ndarray,
    signal: np.ndarray,
) -> np.ndarray:
    """As `_draws`, in time linear in the window.

    Rotating the signals or the periods changes no distribution here, and rotations make a Gaussian
    matrix bidiagonal, with chi-distributed entries (Dumitriu and Edelman 2002).
    """
    from scipy.linalg import solveh_banded

    window, observed, total = counts
    rank, variance = min(window, observed), signals.spectrum[0]

    def chi_square(degrees: ArrayLike, *shape: int) -> np.ndarray:
        return rng.gamma(np.divide(degrees, 2), 2, (draws, *shape))  # Allows no degrees.

    # Column i of the sample holds `diagonal[i]`, and `above[i]` in the row before.
    diagonal = np.sqrt(variance * chi_square(max(window, observed) - np.arange(rank), rank))
    above = np.sqrt(variance * chi_square(-np.arange(rank) % rank, rank))
    beta, unseen, noise = rng.standard_normal((3, draws, rank))
    beta /= np.sqrt(total)
    hidden = signals.omitted_variance * chi_square(total - observed) / total
    power = hidden + variance * ((beta**2).sum(-1) + chi_square(observed - rank) / total)
    returns = diagonal * beta + np.roll(above * beta, -1, -1) + np.sqrt(hidden)[:, None] * unseen
    # Every draw is a block of one tridiagonal system, since each `above[0]` is zero.
    bands = np.reshape([above * np.roll(diagonal, 1, -1), diagonal**2 + above**2], (2, -1))

    def at(ridge: float, signal: float) -> tuple[np.ndarray, ...]:
        target = np.sqrt(signal) * returns + noise
        projected = diagonal * target + above * np.roll(target, 1, -1)
        fitted = solveh_banded(bands + np.array([[0], [ridge * window]]), projected.ravel())
        return _moments(fitted.reshape(draws, rank), beta, variance, power, signal)

    return np.stack(list(map(at, ridge, signal)), -1)


def _draws(
    rng: np.random.Generator,
    signals: Signals,
    counts: tuple[int, int, int],
    draws: int,
    ridge: np.ndarray,
    signal: np.ndarray,
) -> np.ndarray:
    """The arguments of `statistics`, each (draws, pairs of ridge and signal)."""
    return np.stack([_draw(rng, signals, counts, ridge, signal) for _ in range(draws)], 1)


def _draw(
    rng: np.random.Generator,
    signals: Signals,
    counts: tuple[int, int, int],
    ridge: np.ndarray,
    signal: np.ndarray,
) -> tuple[np.ndarray, ...]:
    window, observed, total = counts
    quantiles = ((np.arange(observed) + 0.5) * len(signals.spectrum) / observed).astype(int)
    variances, explained = signals.spectrum[quantiles], signals.explained[quantiles]
    beta, omitted = np.split(rng.standard_normal(total) / np.sqrt(total), [observed])
    hidden = 0.0
    if len(omitted):
        # Each observed signal enters one omitted signal. What is left of the omitted signals is
        # independent and Gaussian, so its effect on a return is a single normal number.
        slopes = np.sqrt(explained / np.where(variances > 0, variances, 1.0))
        beta += slopes * np.resize(omitted, observed)
        own_variance = max(signals.omitted_variance - explained.sum() / len(omitted), 0.0)
        hidden = own_variance * omitted @ omitted
    sample = rng.standard_normal((window, observed)) * np.sqrt(variances)
    unseen, noise = rng.standard_normal((2, window))

    # The fit is linear in returns, so two targets serve every signal strength.
    targets = np.column_stack([sample @ beta + np.sqrt(hidden) * unseen, noise])
    path = RidgePath(Design.of(sample), targets, ridge.min(), intercept=False)
    parts, _ = path.coefficients(ridge)
    fitted = np.sqrt(signal) * parts[:, :, 0] + parts[:, :, 1]
    return _moments(fitted.T, beta, variances, variances @ beta**2 + hidden, signal)


def _moments(
    fitted: np.ndarray,
    beta: np.ndarray,
    variances: np.ndarray,
    power: np.ndarray,
    signal: np.ndarray | float,
) -> tuple[np.ndarray, ...]:
    """Of coefficients (..., signals). `power` is the true forecast's variance at signal 1."""
    expected = np.sqrt(signal) * np.vecdot(variances * beta, fitted)
    leverage, norm = np.vecdot(variances * fitted, fitted), np.vecdot(fitted, fitted)
    square = 1 + signal * power
    return expected, leverage, norm, square, 2 * expected**2 + square * leverage
