"""The settings of a backtest: their defaults, and the record kept with a result."""

from dataclasses import dataclass

from ridgeless.options.checks import whole_number

PAPER_GAMMA = 2.0
# Newey-West t-statistics of fewer returns pass 1.96 by chance far too often.
FEWEST_FORECASTS = 36
DEFAULT_RIDGE = (1e-3, 1e-2, 1e-1, 1.0, 10.0, 100.0, 1000.0)
DEFAULT_WINDOW = {"daily": 63, "weekly": 52, "monthly": 12, "quarterly": 12}
DEFAULT_DRAWS = {"daily": 4, "weekly": 20, "monthly": 100, "quarterly": 100}
_LARGEST_SIZE = {"daily": 2500, "weekly": 4000, "monthly": 12_000, "quarterly": 12_000}
# The largest size and the draws. An expanding window's cost is cubic in the size.
_EXPANDING = {"daily": (60, 2), "weekly": (100, 4), "monthly": (160, 8), "quarterly": (160, 8)}
_SMALL_SIZES = (2, 4, 6, 10, 16, 24, 40, 60, 100, 160, 250, 400, 600)
_LARGE_SIZES = (1000, 1600, 2500, 4000, 6000, 12_000)


@dataclass(frozen=True)
class Settings:
    """The values that a backtest used, defaults filled in. See `ridgeless.backtest`.

    `sizes` is `(inf,)` for the kernel. `gamma` is a number, a tuple for a mixture, or None for
    a model without one, or if each asset has its own. `features` is "custom" for a function
    of the user's.
    """

    window: int
    sizes: tuple[float, ...]
    ridge: tuple[float, ...]
    draws: int
    seed: int
    gamma: float | tuple[float, ...] | None
    features: str
    scale_returns: bool
    scale_predictors: bool | str
    scale_features: bool
    intercept: bool
    frequency: str
    periods_per_year: int
    predictors: tuple[str, ...]
    horizon: int = 1
    execution_lag: int = 0
    expanding: bool = False
    volatility_floor: float = 0.0
    precision: str = "float64"

    @property
    def gap(self) -> int:
        """The rows before a forecast whose targets are not yet known when it is made."""
        return self.horizon - 1 + self.execution_lag


def default_effort(frequency: str, expanding: bool) -> tuple[int, int]:
    """The default largest size and number of draws."""
    if expanding:
        return _EXPANDING[frequency]
    return _LARGEST_SIZE[frequency], DEFAULT_DRAWS[frequency]


def default_ridge(expanding: bool) -> tuple[float, ...]:
    """The default penalties. The two largest would flatten an expanding window's small models."""
    return DEFAULT_RIDGE[:-2] if expanding else DEFAULT_RIDGE


def default_sizes(window: int, largest: int | None = None) -> tuple[int, ...]:
    """About 20 sizes up to `largest`, with the interpolation point `window` among them."""
    largest = largest or _LARGE_SIZES[-1]
    sizes = {*_SMALL_SIZES, *_LARGE_SIZES, window, largest}
    return tuple(sorted(size for size in sizes if size <= largest))


def paper_sizes(window: int) -> tuple[int, ...]:
    """The model sizes of Kelly, Malamud and Zhou for a window, in whole sine-cosine pairs.

    Parameters
    ----------
    window : int
        Training periods. The sizes are densest around this number.

    Returns
    -------
    tuple of int
        Rising from 2 to 12,000, for the `sizes` of `ridgeless.backtest`.
    """
    window = whole_number("window", window, least=2)
    sizes = {
        2,
        *range(5, window - 4, max(window // 10, 1)),
        *range(window - 4, window + 5, 2),
        *range(window + 5, 30 * window + 1, window // 2),
        *range(31 * window, 12_000, 10 * window),
        12_000,
    }
    return tuple(sorted({size // 2 * 2 for size in sizes if 2 <= size <= 12_000}))
