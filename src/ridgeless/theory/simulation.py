"""Finite samples from the theory's model, fitted by the engine's ridge path."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ridgeless.engine.single import Design, RidgePath
from ridgeless.errors import InputError
from ridgeless.studies.settings import whole_number
from ridgeless.theory.model import Grid, Signals, statistics

_MOST_VALUES = 10**8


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
    window, draws = whole_number("window", window, least=2), whole_number("draws", draws, least=2)
    seed = whole_number("seed", seed, least=0)
    signals = Signals.checked(spectrum, omitted_variance, cross)
    grid = Grid.checked(c, q, ridge, signal, signals)
    counts = np.rint([grid.c * window, grid.c * grid.q * window]).T
    if counts.min() < 1:
        raise InputError(
            f"c * q * window is {(grid.c * grid.q).min() * window:.3g}, which leaves no signal to "
            "observe. Raise c, q or window."
        )
    if max(counts[:, 0].max(), counts[:, 1].max() * window) > _MOST_VALUES:
        raise InputError(
            f"A sample of {window:,} periods and {counts.max():,.0f} signals is too large to "
            "simulate. Lower c or window, or use limits."
        )

    moments = np.empty((5, draws, len(counts)))
    for total, observed in np.unique(counts, axis=0).astype(int):
        points = np.flatnonzero((counts == (total, observed)).all(axis=1))
        for draw in range(draws):
            rng = np.random.default_rng([seed, total, observed, draw])
            moments[:, draw, points] = _draw(
                rng, signals, (window, observed, total), grid.ridge[points], grid.signal[points]
            )
    results = statistics(*moments.mean(axis=1))
    without_one = statistics(*(moments.sum(axis=1, keepdims=True) - moments) / (draws - 1))
    errors = {f"{name}_se": v.std(axis=0) * np.sqrt(draws - 1) for name, v in without_one.items()}
    return grid.label(results | errors).assign_attrs(window=window, draws=draws, seed=seed)


def _draw(
    rng: np.random.Generator,
    signals: Signals,
    counts: tuple[int, int, int],
    ridge: np.ndarray,
    signal: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """The arguments of `statistics` for one sample, at each pair of ridge and signal."""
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
    expected = np.sqrt(signal) * ((variances * beta) @ fitted)
    leverage = variances @ fitted**2
    square = 1 + signal * (variances @ beta**2 + hidden)
    return expected, leverage, (fitted**2).sum(axis=0), square, 2 * expected**2 + square * leverage
