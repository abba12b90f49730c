"""The curves behind the page's sliders."""

import numpy as np
import xarray as xr

from ridgeless.studies.theory.formulas import limits

_SLIDER_POINTS = 50
_SLIDER_SIGNAL = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)
_SLIDER_C = (0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)
_SLIDER_RIDGE = (0.0, 0.001, 0.01, 0.1, 1.0, 3.0, 10.0, 50.0, 1000.0)


def slider_curves(signal: float, c: float) -> tuple[xr.Dataset, xr.Dataset]:
    """Limits over (c, point, ridge, signal), and the same at the optimal ridge.

    The grids include the given values. `q` is a coordinate over (c, point).
    """
    signals = sorted({*_SLIDER_SIGNAL, signal})
    cs = sorted({*_SLIDER_C, c})
    shares = [_shares(each) for each in cs]
    q = xr.DataArray(shares, coords={"c": cs}, dims=["c", "point"])
    return limits(q.c, q, _SLIDER_RIDGE, signals), limits(q.c, q, "optimal", signals)


def _shares(c: float) -> np.ndarray:
    """Even steps in q, and closer ones around the pole, where curves turn sharply."""
    offsets = np.geomspace(0.02, 0.9, 9)
    near_pole = np.concatenate([1 - offsets, [1], 1 + offsets]) / c
    return np.sort(np.append(np.linspace(0.002, 1, _SLIDER_POINTS), near_pole.clip(max=1)))
