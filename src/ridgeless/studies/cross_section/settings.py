"""The settings of a cross-sectional study: their defaults, their checks, and their record."""

from dataclasses import dataclass
from typing import Any

from ridgeless.checks import gamma_values, one_of, ridge_grid, size_grid, switch, whole_number
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.errors import InputError
from ridgeless.evaluation.trading import TradingRule
from ridgeless.studies.settings import FEWEST_FORECASTS

PAPER_GAMMAS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_RERANK = {"sdf": "rank", "pooled": "demean"}
_RIDGE = {
    "sdf": tuple(10.0**power for power in range(-5, 4)),
    "pooled": tuple(10.0**power for power in range(-3, 4)),
}
_SIZES = {"sdf": (4, 12, 36, 120, 800, 2400), "pooled": (6, 20, 60, 200, 600, 2000)}
_DRAWS = {"sdf": 2, "pooled": 1}
_READY_MADE_DRAWS = 3
# The default moves in steps, so that a few more periods seldom change earlier results.
_WINDOWS = (360, 240, 180, 120, 90, 60, 48, 36, 24, 18, 12, 6, 2)
_FEWEST_TESTED = 2
_REFITS_PER_WINDOW = 10


@dataclass(frozen=True)
class CrossSectionSettings:
    """The values that a study used, defaults filled in. See `ridgeless.cross_section`.

    For `ready_made` factors, `characteristics` names them, and `gamma` is empty.
    `test_assets` names those that the user gave.
    """

    method: str
    window: int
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
    window = _window(options["window"], periods)
    # Fits on nearly the same window would cost much and differ little.
    refit = min(max(window // _REFITS_PER_WINDOW // year, 1) * year, window)
    sizes = {*_SIZES[method], window} if method == "sdf" else _SIZES[method]
    defaults: dict[str, Any] = {
        "window": window,
        "sizes": tuple(sorted(size for size in sizes if size <= _SIZES[method][-1])),
        "ridge": _RIDGE[method],
        "draws": _DRAWS[method],
        "gamma": PAPER_GAMMAS,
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


def _window(window: int | None, periods: int) -> int:
    """By default the longest of the steps that leaves half the sample to test on.

    The sample includes the one period that only gives returns, so ten years have a window of five.
    """
    if window is None:
        steps = [step for step in _WINDOWS if 2 * step <= periods + 1] or [_WINDOWS[-1]]
        # One step shorter, where that leaves the periods that a verdict takes.
        window = next((step for step in steps[:2] if periods - step >= FEWEST_FORECASTS), steps[0])
    if window + _FEWEST_TESTED > periods:
        raise InputError(
            f"A window of {window:,} needs at least {window + _FEWEST_TESTED:,} periods with a "
            f"next return, and the panel has {periods:,}. "
            + ("Shorten the window." if periods >= 2 + _FEWEST_TESTED else "Give a longer panel.")
        )
    return window


def _gammas(gamma: Any) -> tuple[float, ...]:
    if isinstance(gamma, str) and gamma == "auto":
        return PAPER_GAMMAS
    return gamma_values(gamma)
