"""The grids behind the paper's Figures 1 to 6 and behind the page with sliders."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ridgeless.errors import InputError
from ridgeless.studies.theory.formulas import infeasible, limits
from ridgeless.studies.theory.simulation import simulate

PAPER_RIDGE = (0.0, 0.01, 0.1, 1.0, 10.0, 50.0)
_LARGEST_C, _POINTS, _SLIDER_POINTS = 10, 1000, 50
# Finite samples converge slowly at the pole, so simulated points keep away from it.
_SIMULATED = np.array([0.25, 0.5, 1.5, 2, 3, 5, 7, 10])
_SLIDER_SIGNAL = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)
_SLIDER_C = (0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)
_SLIDER_RIDGE = (0.0, 0.001, 0.01, 0.1, 1.0, 3.0, 10.0, 50.0, 1000.0)


@dataclass(frozen=True, eq=False)
class Curves:
    """Limits over (complexity, ridge), where complexity is `c * q`, and the same simulated."""

    limits: xr.Dataset
    simulated: xr.Dataset | None


@dataclass(frozen=True, eq=False)
class Figures:
    """`correct` has q = 1 and a growing c; `misspecified` has this `c` and a growing q."""

    signal: float
    c: float
    correct: Curves
    misspecified: Curves
    infeasible: xr.Dataset


def paper_figures(
    signal: float = 0.2, c: float = 10.0, simulation: dict[str, Any] | None = None
) -> Figures:
    """The curves of Figures 1 to 6. `simulation` holds options of `simulate`, to add points."""
    if not c >= _SIMULATED[0]:
        raise InputError(f"c must be at least {_SIMULATED[0]} for the figures; got {c:g}.")
    benchmark = infeasible(signal=signal)
    limits(c)  # names c, rather than the q that follows from it, if it is out of range

    def curves(largest: float, is_correct: bool) -> Curves:
        def arguments(values: np.ndarray) -> tuple[ArrayLike, ArrayLike]:
            axis = xr.DataArray(values, coords={"complexity": values})
            return (axis, 1.0) if is_correct else (c, axis / c)

        lines = limits(*arguments(_complexities(largest, _POINTS)), PAPER_RIDGE, signal)
        if simulation is None:
            return Curves(lines, None)
        marked = arguments(_SIMULATED[largest >= _SIMULATED])
        return Curves(lines, simulate(*marked, PAPER_RIDGE, signal, **simulation))

    return Figures(signal, c, curves(_LARGEST_C, True), curves(c, False), benchmark)


def slider_curves(signal: float, c: float) -> tuple[xr.Dataset, xr.Dataset]:
    """Limits over (c, point, ridge, signal), and the same at the optimal ridge.

    The grids include the given values. `q` is a coordinate over (c, point).
    """
    signals, cs = sorted({*_SLIDER_SIGNAL, signal}), sorted({*_SLIDER_C, c})
    shares = [_shares(each) for each in cs]
    q = xr.DataArray(shares, coords={"c": cs}, dims=["c", "point"])
    return limits(q.c, q, _SLIDER_RIDGE, signals), limits(q.c, q, "optimal", signals)


def _complexities(largest: float, points: int) -> np.ndarray:
    even = np.arange(1, points + 1) / points * largest
    return np.union1d(even.round(12).clip(max=largest), [min(1.0, largest)])


def _shares(c: float) -> np.ndarray:
    """Even steps in q, and closer ones around the pole, where curves turn sharply."""
    offsets = np.geomspace(0.02, 0.9, 9)
    near_pole = np.concatenate([1 - offsets, [1], 1 + offsets]) / c
    return np.sort(np.append(np.linspace(0.002, 1, _SLIDER_POINTS), near_pole.clip(max=1)))
