"""The settings of a cross-sectional study: the values that it used, and their defaults."""

import math
from dataclasses import astuple, dataclass, replace

from ridgeless.data.checks.targets import check_span
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.errors import InputError, OptionError
from ridgeless.options.models import gamma_values, ridge_grid, size_grid
from ridgeless.studies.cross_section.options import CrossSectionRequest, FitOptions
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
_STRUCTURED_SDF_SIZES = (12, 120, 1200)
# A structured SDF's factors are correlations, and ready-made ones are decimal returns.
_STRUCTURED_SDF_RIDGE = tuple(10.0**power for power in range(-4, 3))
_READY_MADE_RIDGE = tuple(10.0**power for power in range(-10, 0))
_STRUCTURED_POOLED_SIZES = (6, 60, 600)
# Memory sets no limit there, and the time grows in proportion.
_LARGEST_POOLED_SIZE = 500_000
_DRAWS = {"sdf": 2, "pooled": 1}
_READY_MADE_DRAWS = 3
# The default window grows with the past and never looks at the sample's length, so that a short
# panel can be tested and a new period leaves every earlier result as it was.
_FIRST_WINDOW = 24
_FIRST_QUARTERLY_WINDOW = 12
_FULL_WINDOW = 60
_FEWEST_TESTED = 2
_REFITS_PER_WINDOW = 10
_RELEASED_FIELDS = 17


@dataclass(frozen=True)
class CrossSectionSettings:
    """The values that a study used, defaults filled in. See `ridgeless.cross_section`.

    `window` is None for the default, which grows: see `window_span`.
    For `ready_made` factors, `characteristics` names them, and `gamma` is empty.
    `test_assets` names those that the user gave.
    """

    # A checkpoint is named after these values in this order, so a change orphans every one.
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
    cost: float | str
    frequency: str
    periods_per_year: int
    characteristics: tuple[str, ...]
    ready_made: bool
    test_assets: tuple[str, ...] = ()
    features: str = "fourier"  # Results from before there was a choice do not name it.
    averages: bool = False
    horizon: int = 1
    execution_lag: int = 0
    span: int = 1  # The periods that each of the table's returns covers: 1, or else the horizon.

    @property
    def gap(self) -> int:
        """The latest periods before a fit, whose targets are not complete yet."""
        return self.horizon - 1 + self.execution_lag

    @property
    def first_traded(self) -> int:
        """The number of periods before the first portfolio is held."""
        return window_span(self.window, self.frequency)[0] + self.gap + self.execution_lag

    @property
    def is_structured(self) -> bool:
        """Whether the features are structured, and not those of the paper."""
        return self.features == "structured"

    @property
    def is_universal(self) -> bool:
        """Whether this is an SDF that blends its penalties."""
        return self.is_structured and self.method == "sdf"

    @property
    def keeps_leverage(self) -> bool:
        """Whether the exposure varies as published, which takes windows of one length."""
        return self.is_universal and self.ready_made and self.window is not None

    def essentials(self) -> tuple[object, ...]:
        """The values that name a checkpoint.

        More draws extend a checkpoint, and the cost and the test assets play no part in them.
        """
        values = astuple(replace(self, draws=0, cost=0.0, test_assets=()))
        # The paper's method keeps the names that it had as the only one.
        return values if self.is_structured or self.gap else values[:_RELEASED_FIELDS]

    def walking_options(self) -> FitOptions:
        """Those of the options that still count when the headline is not one of our models."""
        names = ("method", "window", "horizon", "execution_lag", "refit", "averages", "seed")
        return FitOptions(**{name: getattr(self, name) for name in names})

    def fit_options(self, test_assets: str | None) -> FitOptions:
        """The options that give these settings again, with this file of test assets."""
        return FitOptions(
            method=self.method,
            features=self.features,
            averages=self.averages if self.is_structured and self.method == "pooled" else True,
            window=self.window,
            horizon=self.horizon,
            execution_lag=self.execution_lag,
            sizes=self.sizes,
            ridge=self.ridge,
            scale_ridge=self.scale_ridge,
            draws=self.draws,
            seed=self.seed,
            gamma=self.gamma or None,
            rerank=None if self.is_structured else self.rerank,
            refit=self.refit if self.method == "pooled" else None,
            precision=self.precision,
            test_assets=test_assets,
        )


def with_defaults(
    request: CrossSectionRequest, data: StockPanel | FactorReturns
) -> CrossSectionSettings:
    """The settings of a request, with the defaults that suit these data."""
    if isinstance(data, FactorReturns):
        names = tuple(map(str, data.returns.columns))
        periods = len(data.returns)
        span = 1
    else:
        names = data.characteristic_names
        periods = data.realised
        span = data.span
    first, window = window_span(request.window, data.frequency)
    check_span(span, request.horizon)
    if request.scores is None or request.rivals:
        _check_length(first, periods, request)
    method = request.method
    ridge = ridge_grid(request.ridge or _RIDGE[method])
    settings = CrossSectionSettings(
        method=method,
        window=request.window,
        sizes=size_grid(request.sizes or _default_sizes(method, window)),
        ridge=ridge,
        draws=request.draws or _DRAWS[method],
        seed=request.seed,
        gamma=gamma_values(request.gamma) if _has_gamma(request) else _default_gammas(len(names)),
        rerank=request.rerank or _RERANK[method],
        scale_ridge=request.scale_ridge,
        refit=request.refit or _default_refit(method, window, data.periods_per_year),
        # A fit without a penalty would take the rounding of float32 for information.
        precision=request.precision or ("float64" if 0 in ridge else "float32"),
        cost=request.cost,
        frequency=data.frequency,
        periods_per_year=data.periods_per_year,
        characteristics=names,
        ready_made=isinstance(data, FactorReturns),
        features="structured" if request.is_structured else "fourier",
        horizon=request.horizon,
        execution_lag=request.execution_lag,
        span=span,
    )
    if settings.is_structured:
        settings = replace(settings, gamma=(), rerank="demean")
    if settings.is_universal:
        usual = _READY_MADE_RIDGE if settings.ready_made else _STRUCTURED_SDF_RIDGE
        settings = replace(
            settings,
            sizes=size_grid(request.sizes or _STRUCTURED_SDF_SIZES),
            ridge=ridge_grid(request.ridge or usual),
            draws=request.draws or 1,
        )
    if settings.is_structured and method == "pooled":
        settings = replace(
            settings,
            sizes=size_grid(request.sizes or _STRUCTURED_POOLED_SIZES),
            ridge=ridge_grid(request.ridge or 1.0),
            averages=request.averages,
        )
        if settings.sizes[-1] > _LARGEST_POOLED_SIZE:
            raise OptionError(
                f"sizes go up to {settings.sizes[-1]:,}, and pooled takes at most "
                f"{_LARGEST_POOLED_SIZE:,} random features. Ask for no more than that."
            )
    return _for_factors(settings, request) if settings.ready_made else settings


def _for_factors(settings: CrossSectionSettings, given: FitOptions) -> CrossSectionSettings:
    """The settings for ready-made factors, whose smaller models are random subsets of them."""
    if given.method != "sdf":
        raise OptionError(
            'Ready-made factors have no characteristics to forecast from. Use method="sdf".'
        )
    if _has_gamma(given) or given.rerank not in (None, "none"):
        raise OptionError(
            "gamma and rerank shape random features, and ready-made factors have none. Leave "
            "them out."
        )
    count = len(settings.characteristics)
    sizes = size_grid(given.sizes or [2**power for power in range(count.bit_length())])
    if sizes[-1] > count:
        raise OptionError(
            f"sizes go up to {sizes[-1]:,}, and the table has {count:,} factors. Ask for no more "
            "than that, or leave sizes out."
        )
    sizes = size_grid([*sizes, count])
    draws = (given.draws or _READY_MADE_DRAWS) if len(sizes) > 1 else 1
    return replace(settings, sizes=sizes, draws=draws, gamma=(), rerank="none", precision="float64")


def describe_window(settings: CrossSectionSettings) -> str:
    """The window's length in periods, or its first and last length."""
    first, full = window_span(settings.window, settings.frequency)
    if settings.is_universal and settings.window is None:
        return f"{first} or more"
    return f"{full:,}" if first == full else f"{first} growing to {full}"


def window_span(window: int | None, frequency: str) -> tuple[int, int]:
    """The number of training periods in the first fit, and the most in any."""
    if window is not None:
        return window, window
    first = _FIRST_QUARTERLY_WINDOW if frequency == "quarterly" else _FIRST_WINDOW
    return first, _FULL_WINDOW


def has_room(settings: CrossSectionSettings, periods: int) -> bool:
    """Whether a model can be trained and then tested on this many periods with a next return."""
    window = window_span(settings.window, settings.frequency)[0]
    return window + _waiting(settings.horizon, settings.execution_lag) + _FEWEST_TESTED <= periods


def refit_of_regressors(settings: CrossSectionSettings) -> int:
    """The periods between the fits of a user's model or a rival: as for the pooled method."""
    if settings.method == "pooled":
        return settings.refit
    window = window_span(settings.window, settings.frequency)[1]
    return _default_refit("pooled", window, settings.periods_per_year)


def _waiting(horizon: int, execution_lag: int) -> int:
    """The periods for which the first fit and the last test wait for their returns."""
    return 3 * (horizon - 1) + 2 * execution_lag


def _check_length(window: int, periods: int, timing: FitOptions) -> None:
    waiting = _waiting(timing.horizon, timing.execution_lag)
    needed = window + waiting + _FEWEST_TESTED
    if needed > periods:
        advice = "Give a longer panel."
        if periods - waiting >= 2 + _FEWEST_TESTED:
            shorter = (periods - waiting) // 2
            advice = f"Shorten the window: set {option('window')} to {shorter}, for example."
        cause = ", with this horizon and execution lag," if waiting else ""
        raise InputError(
            f"A window of {window:,}{cause} needs at least {needed:,} periods with a next return, "
            f"and the panel has {periods:,}. " + advice
        )


def _default_gammas(characteristics: int) -> tuple[float, ...]:
    scale = math.sqrt(_PAPER_CHARACTERISTICS / max(characteristics, _PAPER_CHARACTERISTICS))
    return tuple(gamma * scale for gamma in PAPER_GAMMAS)


def _has_gamma(options: FitOptions) -> bool:
    return options.gamma not in (None, "auto")


def _default_sizes(method: str, window: int) -> tuple[int, ...]:
    """An SDF also gets the size that equals its window, where an exact fit is at its worst."""
    sizes = _SIZES[method]
    return (*sizes, window) if method == "sdf" and window <= sizes[-1] else sizes


def _default_refit(method: str, window: int, periods_per_year: int) -> int:
    if method == "sdf":
        return 1
    # Fits on nearly the same window would cost much and differ little.
    years = max(window // _REFITS_PER_WINDOW // periods_per_year, 1)
    return min(years * periods_per_year, window)
