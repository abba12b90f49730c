"""The model that the limits and the simulator share: its checked arguments and its statistics."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from ridgeless.errors import InputError

# Within these bounds no intermediate value overflows or vanishes.
_TINY, _HUGE = 1e-30, 1e30
_RANGES = {
    "c": (0.0, _HUGE, "0 or more"),
    "q": (_TINY, 1.0, "above 0 and at most 1"),
    "ridge": (0.0, _HUGE, '0 (ridgeless) or more, or "optimal"'),
    "signal": (_TINY, _HUGE, "above 0"),
    "spectrum": (-_HUGE, _HUGE, "finite"),
    "omitted_variance": (0.0, _HUGE, "0 or more"),
    "cross": (0.0, _HUGE, "0 or more"),
}
_MOST_POINTS = 10**8
# The share of the largest eigenvalue that a numerical decomposition cannot tell from zero.
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Signals:
    """The covariance of the signals, in the eigenvectors of the observed block."""

    spectrum: np.ndarray  # rising; may start with zeros
    explained: np.ndarray  # the omitted signals' variance that each observed direction accounts for
    omitted_variance: float

    @classmethod
    def checked(cls, spectrum: Any, omitted_variance: Any, cross: Any) -> "Signals":
        values = _numbers("spectrum", [1.0] if spectrum is None else spectrum)
        if values.ndim != 1:
            raise InputError(
                f"spectrum has shape {values.shape}. Pass a list of eigenvalues, such as "
                "numpy.linalg.eigvalsh of the signals' covariance."
            )
        if values.max() < _TINY or values.min() < -_ROUNDING * values.max():
            raise InputError(
                "spectrum must hold variances, 0 or more and not all 0; its least is "
                f"{values.min():g}."
            )
        values = np.where(values > _ROUNDING * values.max(), values, 0.0)
        links = np.zeros_like(values) if cross is None else _numbers("cross", cross)
        if links.shape != values.shape:
            raise InputError(
                f"cross has shape {links.shape} and spectrum {values.shape}. Give one value for "
                "each eigenvalue."
            )
        omitted = values.mean() if omitted_variance is None else omitted_variance
        omitted = _numbers("omitted_variance", omitted)
        if omitted.ndim:
            raise InputError(f"omitted_variance has shape {omitted.shape}. Give one number.")
        order = np.argsort(values)
        explained = links / np.where(values > 0, values, np.inf)
        return cls(values[order], explained[order], float(omitted))

    @property
    def correlated(self) -> bool:
        return bool(self.explained.any())

    def variance(self, q: Any) -> Any:
        """The mean variance of all signals."""
        return q * self.spectrum.mean() + (1 - q) * self.omitted_variance

    def noise(self, q: Any, signal: Any) -> Any:
        """The variance of returns that no model of the observed signals can forecast."""
        hidden = (1 - q) * self.omitted_variance - q * self.explained.mean()
        if np.min(hidden) < -1e-9 * self.omitted_variance:
            raise InputError(
                f"cross is too large at q = {np.max(q):g}: the observed signals would explain more "
                "than all the variance of the omitted ones. Lower cross or q, or raise "
                "omitted_variance."
            )
        return 1 + signal * np.maximum(hidden, 0)


@dataclass(frozen=True, eq=False)
class Grid:
    """Every point asked for, as flat arrays, and the labels to put back on results."""

    c: np.ndarray
    q: np.ndarray
    ridge: np.ndarray
    signal: np.ndarray
    optimal_ridge: np.ndarray | None  # no formula exists for correlated signals
    template: xr.DataArray

    @classmethod
    def checked(cls, c: Any, q: Any, ridge: Any, signal: Any, signals: Signals) -> "Grid":
        is_optimal = isinstance(ridge, str) and ridge == "optimal"
        if is_optimal and signals.correlated:
            raise InputError(
                'ridge="optimal" has no formula when observed and omitted signals are correlated. '
                "Pass a list of ridge values and take the best."
            )
        given = {"c": c, "q": q, "ridge": ridge, "signal": signal}
        if is_optimal:
            del given["ridge"]
        arrays, template = _broadcast(given)
        c, q, signal = arrays["c"], arrays["q"], arrays["signal"]
        optimal = c * signals.noise(q, signal) / signal
        ridge = arrays.get("ridge", optimal)
        return cls(c, q, ridge, signal, None if signals.correlated else optimal, template)

    def label(self, results: dict[str, np.ndarray]) -> xr.Dataset:
        if self.optimal_ridge is not None:
            results = results | {"optimal_ridge": self.optimal_ridge}
        dims, shape = self.template.dims, self.template.shape
        variables = {name: (dims, values.reshape(shape)) for name, values in results.items()}
        return xr.Dataset(variables, self.template.coords)


def statistics(
    expected: np.ndarray,
    leverage: np.ndarray,
    norm: np.ndarray,
    return_square: np.ndarray,
    second_moment: np.ndarray,
) -> dict[str, np.ndarray]:
    """Everything reported, from the moments of a strategy and the mean square of the return."""
    volatility = np.sqrt(second_moment - expected**2)
    return {
        "r2": (2 * expected - leverage) / return_square,
        "beta_norm_sq": norm,
        "expected_return": expected,
        "leverage": leverage,
        "second_moment": second_moment,
        "volatility": volatility,
        "sharpe": expected / volatility,
        "sharpe_uncentred": expected / np.sqrt(second_moment),
    }


def _numbers(name: str, value: Any) -> np.ndarray:
    least, most, rule = _RANGES[name]
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "iuf" or not array.size:
        raise InputError(f"{name} must hold numbers, {rule}; got {value!r}.")
    array = array.astype(float, copy=False)
    if not least <= array.min() <= array.max() <= most:
        found = array[~((array >= least) & (array <= most))][0]
        beyond = 0 < found < _TINY or found > _HUGE
        bounds = f" Sizes from {_TINY:g} to {_HUGE:g} can be computed." * bool(beyond)
        raise InputError(f"{name} must be {rule}; got {found:g}.{bounds}")
    return array


def _broadcast(given: dict[str, Any]) -> tuple[dict[str, np.ndarray], xr.DataArray]:
    """Flat arrays of one length, and an array with the shape and labels that they share."""
    numbers = {name: _numbers(name, value) for name, value in given.items()}
    plain = [numbers[name] for name in given if not isinstance(given[name], xr.DataArray)]
    by_position = any(array.ndim > 1 for array in plain)
    labelled = {}
    try:
        for name, array in numbers.items():
            if isinstance(given[name], xr.DataArray):
                labelled[name] = given[name].copy(data=array)
            elif by_position and array.ndim:
                labelled[name] = xr.DataArray(np.broadcast_arrays(array, *plain)[0])
            else:
                labelled[name] = xr.DataArray(array, {name: array}, [name] * array.ndim)
        xr.align(*labelled.values(), join="exact", copy=False)
        frame = xr.Dataset(coords=labelled)
    except ValueError as error:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in numbers.items())
        raise InputError(
            f"The arguments do not broadcast together: {shapes}. Shared dimensions need the same "
            "length and labels."
        ) from error
    sizes = {dim: frame.sizes[dim] for array in labelled.values() for dim in array.dims}
    if math.prod(sizes.values()) > _MOST_POINTS:
        raise InputError(
            f"Every combination of the arguments makes {math.prod(sizes.values()):,} points. To "
            'pair values up instead, pass each as xarray.DataArray(values, dims="point").'
        )
    flat = {name: a.variable.set_dims(sizes).values.reshape(-1) for name, a in labelled.items()}
    return flat, xr.DataArray(
        np.broadcast_to(0.0, tuple(sizes.values())), frame.coords, list(sizes)
    )
