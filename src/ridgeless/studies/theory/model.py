"""The model that the limits and the simulator share: its checked arguments and its statistics."""

import math
from dataclasses import dataclass

import numpy as np
import xarray as xr

from ridgeless.errors import LimitError, OptionError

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
    def checked(cls, spectrum: object, omitted_variance: object, cross: object) -> "Signals":
        values = _numbers("spectrum", [1.0] if spectrum is None else spectrum)
        if values.ndim != 1:
            raise OptionError(
                f"spectrum has shape {values.shape}. Pass a list of eigenvalues, such as "
                "numpy.linalg.eigvalsh of the signals' covariance."
            )
        if values.max() < _TINY or values.min() < -_ROUNDING * values.max():
            raise OptionError(
                "spectrum must hold variances, 0 or more and not all 0; its least is "
                f"{values.min():g}."
            )
        values = np.where(values > _ROUNDING * values.max(), values, 0.0)
        links = np.zeros_like(values) if cross is None else _numbers("cross", cross)
        if links.shape != values.shape:
            raise OptionError(
                f"cross has shape {links.shape} and spectrum {values.shape}. Give one value for "
                "each eigenvalue."
            )
        if omitted_variance is None:
            omitted_variance = values.mean()
        omitted = _numbers("omitted_variance", omitted_variance)
        if omitted.ndim:
            raise OptionError(f"omitted_variance has shape {omitted.shape}. Give one number.")
        order = np.argsort(values)
        explained = links / np.where(values > 0, values, np.inf)
        return cls(values[order], explained[order], float(omitted))

    @property
    def correlated(self) -> bool:
        return bool(self.explained.any())

    def variance(self, q: np.ndarray | float) -> np.ndarray:
        """The mean variance of all signals."""
        return np.asarray(q * self.spectrum.mean() + (1 - q) * self.omitted_variance)

    def noise(self, q: np.ndarray | float, signal: np.ndarray | float) -> np.ndarray:
        """The variance of returns that no model of the observed signals can forecast."""
        hidden = (1 - q) * self.omitted_variance - q * self.explained.mean()
        if np.min(hidden) < -1e-9 * self.omitted_variance:
            raise OptionError(
                f"cross is too large at q = {np.max(q):g}: the observed signals would explain more "
                "than all the variance of the omitted ones. Lower cross or q, or raise "
                "omitted_variance."
            )
        return np.asarray(1 + signal * np.maximum(hidden, 0))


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
    def checked(
        cls, c: object, q: object, ridge: object, signal: object, signals: Signals
    ) -> "Grid":
        is_optimal = isinstance(ridge, str) and ridge == "optimal"
        if is_optimal and signals.correlated:
            raise OptionError(
                'ridge="optimal" has no formula when observed and omitted signals are correlated. '
                "Pass a list of ridge values and take the best."
            )
        given = {"c": c, "q": q, "ridge": ridge, "signal": signal}
        if is_optimal:
            del given["ridge"]
        arrays, template = _broadcast(given)
        optimal = arrays["c"] * signals.noise(arrays["q"], arrays["signal"]) / arrays["signal"]
        arrays.setdefault("ridge", optimal)
        return cls(
            **arrays, optimal_ridge=None if signals.correlated else optimal, template=template
        )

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


def _numbers(name: str, value: object) -> np.ndarray:
    least, most, rule = _RANGES[name]
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "iuf" or not array.size:
        raise OptionError(f"{name} must hold numbers, {rule}; got {value!r}.")
    array = array.astype(float, copy=False)
    if not least <= array.min() <= array.max() <= most:
        found = array[~((array >= least) & (array <= most))][0]
        message = f"{name} must be {rule}; got {found:g}."
        if 0 < found < _TINY or found > _HUGE:
            message += f" Sizes from {_TINY:g} to {_HUGE:g} can be computed."
        raise OptionError(message)
    return array


def _broadcast(given: dict[str, object]) -> tuple[dict[str, np.ndarray], xr.DataArray]:
    """Flat arrays of one length, and an array with the shape and labels that they share."""
    numbers = {name: _numbers(name, value) for name, value in given.items()}
    plain = [numbers[name] for name in given if not isinstance(given[name], xr.DataArray)]
    by_position = any(array.ndim > 1 for array in plain)
    labelled = {}
    try:
        for name, array in numbers.items():
            original = given[name]
            if isinstance(original, xr.DataArray):
                labelled[name] = original.copy(data=array)
            elif by_position and array.ndim:
                labelled[name] = xr.DataArray(np.broadcast_arrays(array, *plain)[0])
            else:
                labelled[name] = xr.DataArray(array, {name: array}, [name] * array.ndim)
        xr.align(*labelled.values(), join="exact", copy=False)
        frame = xr.Dataset(coords=labelled)
    except ValueError as error:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in numbers.items())
        raise OptionError(
            f"The arguments do not broadcast together: {shapes}. Shared dimensions need the same "
            "length and labels."
        ) from error
    sizes = {dim: frame.sizes[dim] for array in labelled.values() for dim in array.dims}
    if math.prod(sizes.values()) > _MOST_POINTS:
        raise LimitError(
            f"Every combination of the arguments makes {math.prod(sizes.values()):,} points. To "
            'pair values up instead, pass each as xarray.DataArray(values, dims="point").'
        )
    flat = {}
    for name, each in labelled.items():
        spread = each.variable.set_dims(sizes)  # type: ignore[no-untyped-call]
        flat[name] = spread.values.reshape(-1)
    return flat, xr.DataArray(
        np.broadcast_to(0.0, tuple(sizes.values())), frame.coords, list(sizes)
    )
