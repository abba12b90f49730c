"""The settings of a cross-sectional study: their defaults, their checks, and their record."""

import math
from dataclasses import dataclass
from typing import Any

from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.errors import InputError
from ridgeless.options.checks import one_of, switch, whole_number
from ridgeless.options.models import gamma_values, ridge_grid, size_grid
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.words import option

PAPER_GAMMAS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
# Those suit the paper's number of characteristics. More of them widen the features' angles.
_PAPER_CHARACTERISTICS = 130
_RERANK = {"sdf": "rank", "pooled": "demean"}
_RIDGE = {
    "sdf": tuple(10.0**power for power in range(-5, 4)),
    "pooled": tuple(10.0**power for power in range(-3, 4)),
}
_SIZES = {"sdf": (4, 12, 36, 120, 800, 2400), "pooled": (6, 20, 60, 200, 600, 2000)}
_DRAWS = {"sdf": 2, "pooled": 1}
_READY_MADE_DRAWS = 3
# The default window grows with the past and never looks at the sample's length, so that a short
# panel can be tested and a new period leaves every earlier result as it was.
_FIRST_WINDOW = 24
_FIRST_QUARTERLY_WINDOW = 12
_FULL_WINDOW = 60
_FEWEST_TESTED = 2
_REFITS_PER_WINDOW = 10


@dataclass(frozen=True)
class CrossSectionSettings:
    """The values that a study used, defaults filled in. See `ridgeless.cross_section`.

    `window` is None for the default, which grows: see `window_span`.
    For `ready_made` factors, `characteristics` names them, and `gamma` is empty.
    `test_assets` names those that the user gave.
    """

    method: str
    window: int | None
    sizes: tuple[int, ...]
    ridge: tuple[float, ...]
    draws: int
    seed: int
    gamma: tuple[float, ...]
    rerank: str
    scale_ridge: bool
    refit: int
    precision: str
    cost: float
    frequency: str
    periods_per_year: int
    characteristics: tuple[str, ...]
    ready_made: bool
    test_assets: tuple[str, ...] = ()


def check_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options as they will be used, before any data are read; None still asks for a default."""
    checks = {
        "window": lambda value: whole_number("window", value, least=2),
        "sizes": size_grid,
        "ridge": ridge_grid,
        "draws": lambda value: whole_number("draws", value, least=1),
        "gamma": _gammas,
        "rerank": lambda value: one_of("rerank", value, "none", "demean", "rank"),
        "refit": lambda value: whole_number("refit", value, least=1),
        "precision": lambda value: one_of("precision", value, "float32", "float64"),
    }
    checked = {
        name: None if options[name] is None else check(options[name])
        for name, check in checks.items()
    }
    checked |= {
        "method": one_of("method", options["method"], "sdf", "pooled"),
        "seed": whole_number("seed", options["seed"], least=0),
        "scale_ridge": switch("scale_ridge", options["scale_ridge"]),
        "cost": float(TradingRule(cost=options["cost"]).cost),
    }
    if checked["method"] == "sdf" and checked["refit"] not in (None, 1):
        raise InputError('refit is for method="pooled"; the SDF is refitted every period.')
    return checked


def settle(options: dict[str, Any], data: StockPanel | FactorReturns) -> CrossSectionSettings:
    """Fill in the defaults of checked options."""
    method, year = options["method"], data.periods_per_year
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(data, FactorReturns):
        names, periods = tuple(map(str, data.returns.columns)), len(data.returns)
    else:
        names, periods = data.characteristic_names, data.realised
    first, window = window_span(options["window"], data.frequency)
    _check_length(first, periods)
    # Fits on nearly the same window would cost much and differ little.
    refit = min(max(window // _REFITS_PER_WINDOW // year, 1) * year, window)
    sizes = {*_SIZES[method], window} if method == "sdf" else _SIZES[method]
    defaults: dict[str, Any] = {
        "window": None,
        "sizes": tuple(sorted(size for size in sizes if size <= _SIZES[method][-1])),
        "ridge": _RIDGE[method],
        "draws": _DRAWS[method],
        "gamma": _default_gammas(len(names)),
        "rerank": _RERANK[method],
        "refit": refit if method == "pooled" else 1,
        # A fit without a penalty would take the rounding of float32 for information.
        "precision": "float64" if 0 in given.get("ridge", ()) else "float32",
    }
    if isinstance(data, FactorReturns):
        given |= _for_factors(given, len(names))
    return CrossSectionSettings(
        **defaults | given,
        frequency=data.frequency,
        periods_per_year=year,
        characteristics=names,
        ready_made=isinstance(data, FactorReturns),
    )


def _for_factors(given: dict[str, Any], count: int) -> dict[str, Any]:
    if given["method"] != "sdf":
        raise InputError(
            'Ready-made factors have no characteristics to forecast from. Use method="sdf".'
        )
    if "gamma" in given or given.get("rerank", "none") != "none":
        raise InputError(
            "gamma and rerank shape random features, and ready-made factors have none. Leave "
            "them out."
        )
    sizes = given.get("sizes", [2**power for power in range(count.bit_length())])
    if sizes[-1] > count:
        raise InputError(
            f"sizes go up to {sizes[-1]:,}, and the table has {count:,} factors. Ask for no more "
            "than that, or leave sizes out."
        )
    sizes = tuple(sorted({*sizes, count}))
    draws = given.get("draws", _READY_MADE_DRAWS) if len(sizes) > 1 else 1
    return {"sizes": sizes, "draws": draws, "gamma": (), "rerank": "none", "precision": "float64"}


def describe_window(settings: CrossSectionSettings) -> str:
    """The window's length in periods, or its first and last length."""
    first, full = window_span(settings.window, settings.frequency)
    return f"{full:,}" if first == full else f"{first} growing to {full}"


def window_span(window: int | None, frequency: str) -> tuple[int, int]:
    """The number of training periods in the first fit, and the most in any."""
    if window is not None:
        return window, window
    first = _FIRST_QUARTERLY_WINDOW if frequency == "quarterly" else _FIRST_WINDOW
    return first, _FULL_WINDOW


def _check_length(window: int, periods: int) -> None:
    if window + _FEWEST_TESTED > periods:
        advice = "Give a longer panel."
        if periods >= 2 + _FEWEST_TESTED:
            advice = f"Shorten the window: set {option('window')} to {periods // 2}, for example."
        raise InputError(
            f"A window of {window:,} needs at least {window + _FEWEST_TESTED:,} periods with a "
            f"next return, and the panel has {periods:,}. " + advice
        )


def _default_gammas(characteristics: int) -> tuple[float, ...]:
    scale = math.sqrt(_PAPER_CHARACTERISTICS / max(characteristics, _PAPER_CHARACTERISTICS))
    return tuple(gamma * scale for gamma in PAPER_GAMMAS)


def _gammas(gamma: Any) -> tuple[float, ...] | None:
    if isinstance(gamma, str) and gamma == "auto":
        return None
    return gamma_values(gamma)
