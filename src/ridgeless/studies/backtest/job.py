"""From a user's options to the engine's problem, and from that to its outcome."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from ridgeless.data.periods import Sample
from ridgeless.engine.local import one_blas_thread
from ridgeless.engine.problem import Problem
from ridgeless.engine.run import Outcome, run
from ridgeless.errors import InputError
from ridgeless.machine.progress import progress_bar
from ridgeless.options.checks import switch, whole_number
from ridgeless.options.models import ridge_grid
from ridgeless.studies.backtest.models import Choice, choose_model
from ridgeless.studies.backtest.options import DEFAULT_FLOOR
from ridgeless.studies.backtest.scaling import Scaled, scale
from ridgeless.studies.backtest.settings import (
    DEFAULT_WINDOW,
    PAPER_GAMMA,
    Settings,
    default_effort,
    default_ridge,
    predictor_scaling,
    volatility_floor,
)

_MOST_DRAWS_AT_OTHER_GAMMA = 20


@dataclass(frozen=True)
class ModelOptions:
    """The options of `ridgeless.backtest` that decide its numbers, as the user gave them."""

    window: Any = None
    sizes: Any = None
    ridge: Any = None
    draws: Any = None
    seed: int = 0
    gamma: Any = "auto"
    weights: np.ndarray | None = None
    scale_returns: bool = True
    scale_predictors: bool | str = True
    scale_features: bool = True
    intercept: bool = False
    features: Any = "fourier"
    horizon: int = 1
    execution_lag: int = 0
    expanding: bool = False
    volatility_floor: float = DEFAULT_FLOOR
    return_weights: bool = False

    def timing(self) -> tuple[int, int]:
        """The horizon and the execution lag, checked."""
        return (
            whole_number("horizon", self.horizon, least=1),
            whole_number("execution_lag", self.execution_lag, least=0),
        )


@dataclass(frozen=True)
class Comparisons:
    """The options that `ridgeless.evaluate` adds to a backtest's and a trading rule's."""

    importance: bool = True
    predictor_counts: bool = False
    choose_gamma: Sequence[float | str] = ()
    choose_window: Sequence[int] = ()


@dataclass(frozen=True)
class Computing:
    """The options of `ridgeless.backtest` that decide where it runs."""

    threads: int | None = None
    device: str = "auto"
    client: Any = None
    checkpoint: str | os.PathLike[str] | None = None
    progress: bool | Callable[[int], object] = False

    def __post_init__(self) -> None:
        if self.threads is not None:
            object.__setattr__(self, "threads", whole_number("threads", self.threads, least=1))
        if not isinstance(self.checkpoint, str | os.PathLike | None):
            raise InputError(f"checkpoint must be the path of a folder; got {self.checkpoint!r}.")

    @contextmanager
    def counting(self, total_draws: int) -> Iterator[Callable[[int], object]]:
        """Hold BLAS to one thread, and yield the function that is told of finished draws."""
        with one_blas_thread():
            if callable(self.progress):
                yield self.progress
            elif self.progress:
                with progress_bar(total_draws, show=True) as bar:
                    yield bar.update
            else:
                yield lambda finished: None

    @contextmanager
    def solver(self, total_draws: int) -> Iterator[Callable[[Problem, int], Outcome]]:
        """Yield a function of a problem and its draws. All its calls share one progress bar."""
        with self.counting(total_draws) as count:
            yield lambda problem, draws: run(
                problem,
                draws,
                threads=self.threads,
                device=self.device,
                client=self.client,
                checkpoint=self.checkpoint,
                progress=count,
            )


@dataclass(frozen=True, eq=False)
class Job:
    """A checked backtest that has not run yet."""

    sample: Sample
    scaled: Scaled
    settings: Settings
    problem: Problem


def split_options(options: Mapping[str, Any], *kinds: Any) -> list[Any]:
    """One instance of each dataclass, from the keywords that are its fields."""
    names = [[field.name for field in fields(kind)] for kind in kinds]
    known = [name for group in names for name in group]
    if unknown := options.keys() - known:
        raise InputError(f"There is no option {min(unknown)!r}. The options: {', '.join(known)}.")
    return [
        kind(**{name: options[name] for name in group if name in options})
        for kind, group in zip(kinds, names, strict=True)
    ]


def one_asset(returns: Any, function: str) -> Any:
    """The returns, unless they are of several assets."""
    if isinstance(returns, pd.DataFrame) and returns.shape[1] != 1:
        raise InputError(
            f"{function} takes one asset, and the returns have {returns.shape[1]} columns. Pass "
            "one column at a time."
        )
    return returns


def plan_job(sample: Sample, options: ModelOptions) -> Job:
    """Check the options, fill in the defaults and scale the data."""
    scale_returns = switch("scale_returns", options.scale_returns)
    scale_predictors = predictor_scaling(options.scale_predictors)
    floor = volatility_floor(options.volatility_floor)
    expanding = switch("expanding", options.expanding)
    return_weights = switch("return_weights", options.return_weights)
    seed = whole_number("seed", options.seed, least=0)
    horizon, execution_lag = options.timing()
    window = DEFAULT_WINDOW[sample.frequency] if options.window is None else options.window
    window = whole_number("window", window, least=2)

    scaled = scale(sample, window, scale_returns, scale_predictors, horizon, execution_lag, floor)
    largest, default_draws = default_effort(sample.frequency, expanding)
    model = (options.sizes, options.gamma, options.weights)
    choice = choose_model(options.features, scaled.inputs, window, *model, seed, largest)
    is_kernel, gammas = choice.name == "kernel", choice.gamma
    if expanding and (is_kernel or return_weights):
        clash = 'features="kernel"' if is_kernel else "return_weights"
        raise InputError(f"{clash} needs a rolling window. Leave out either it or expanding.")
    settings = Settings(
        window=window,
        sizes=(math.inf,) if is_kernel else choice.sizes,
        ridge=default_ridge(expanding) if options.ridge is None else ridge_grid(options.ridge),
        draws=_draws(options.draws, choice, default_draws),
        seed=seed,
        gamma=gammas[0] if gammas and len(gammas) == 1 else gammas,
        features=choice.name,
        scale_returns=scale_returns,
        scale_predictors=scale_predictors,
        scale_features=switch("scale_features", options.scale_features) and not is_kernel,
        intercept=switch("intercept", options.intercept),
        frequency=sample.frequency,
        periods_per_year=sample.periods_per_year,
        predictors=tuple(map(str, sample.predictors.columns)),
        horizon=horizon,
        execution_lag=execution_lag,
        expanding=expanding,
        volatility_floor=floor,
    )
    problem = Problem(
        inputs=scaled.inputs,
        targets=scaled.targets,
        model=choice.model,
        window=window,
        sizes=choice.sizes,
        ridge=settings.ridge,
        rescale=settings.scale_features,
        intercept=settings.intercept,
        return_weights=return_weights,
        gap=settings.gap,
        expanding=expanding,
    )
    return Job(sample, scaled, settings, problem)


def other_gammas(main: Job, model: ModelOptions) -> dict[Any, Job]:
    """The automatic bandwidth and the paper's, since either can miss what the other finds."""
    jobs = {}
    draws = min(main.settings.draws, _MOST_DRAWS_AT_OTHER_GAMMA)
    for gamma in ("auto", PAPER_GAMMA):
        # A bandwidth that the user did not ask for must not stop the run.
        with suppress(InputError):
            job = plan_job(main.sample, replace(model, gamma=gamma, draws=draws))
            if job.settings.gamma != main.settings.gamma:
                jobs[gamma] = job
    return jobs


def _draws(draws: int | None, choice: Choice, default: int) -> int:
    if draws is None:
        return choice.distinct_draws or default
    draws = whole_number("draws", draws, least=1)
    if choice.distinct_draws is None or draws <= choice.distinct_draws:
        return draws
    if getattr(choice.model, "own_weights", None) is None:
        return 1  # Nothing is random, so every draw would be the same.
    raise InputError(
        f"draws is {draws}, but the weights hold {choice.distinct_draws}. Leave draws out."
    )
