"""Turns a backtest's options and one sample into the problem that the engine solves."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

from ridgeless.data.periods import Sample
from ridgeless.engine.problem import Problem
from ridgeless.errors import InputError, OptionError
from ridgeless.options.models import ridge_grid
from ridgeless.studies.backtest.models import ChosenModel, choose_model
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.scaling import Scaled, scale
from ridgeless.studies.backtest.settings import (
    DEFAULT_WINDOW,
    PAPER_GAMMA,
    Settings,
    default_effort,
    default_ridge,
)

_MOST_DRAWS_AT_OTHER_GAMMA = 20


@dataclass(frozen=True, eq=False)
class BacktestJob:
    """A checked backtest that has not run yet."""

    sample: Sample
    scaled: Scaled
    settings: Settings
    problem: Problem


def plan_job(sample: Sample, options: RollingOptions) -> BacktestJob:
    """Fill in the defaults, scale the data, and check the options against them."""
    window = options.window or DEFAULT_WINDOW[sample.frequency]
    scaled = scale(
        sample,
        window,
        options.scale_returns,
        options.scale_predictors,
        options.horizon,
        options.execution_lag,
        options.volatility_floor,
    )
    largest, default_draws = default_effort(sample.frequency, options.expanding)
    choice = choose_model(
        options.features,
        scaled.inputs,
        window,
        options.sizes,
        options.gamma,
        options.weights,
        options.seed,
        largest,
    )
    is_kernel = choice.name == "kernel"
    if options.expanding and (is_kernel or options.return_weights):
        clash = 'features="kernel"' if is_kernel else "return_weights"
        raise OptionError(f"{clash} needs a rolling window. Leave out either it or expanding.")
    gammas = choice.gamma
    ridge = default_ridge(options.expanding) if options.ridge is None else options.ridge
    settings = Settings(
        window=window,
        sizes=(math.inf,) if is_kernel else choice.sizes,
        ridge=ridge_grid(ridge),
        draws=_draws(options.draws, choice, default_draws),
        seed=options.seed,
        gamma=gammas[0] if gammas and len(gammas) == 1 else gammas,
        features=choice.name,
        scale_returns=options.scale_returns,
        scale_predictors=options.scale_predictors,
        scale_features=options.scale_features and not is_kernel,
        intercept=options.intercept,
        frequency=sample.frequency,
        periods_per_year=sample.periods_per_year,
        predictors=tuple(map(str, sample.predictors.columns)),
        horizon=options.horizon,
        execution_lag=options.execution_lag,
        expanding=options.expanding,
        volatility_floor=options.volatility_floor,
        precision=options.precision,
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
        return_weights=options.return_weights,
        gap=settings.gap,
        expanding=options.expanding,
        precision=options.precision,
    )
    return BacktestJob(sample, scaled, settings, problem)


def other_gammas(main: BacktestJob, model: RollingOptions) -> dict[str | float, BacktestJob]:
    """Jobs at the automatic gamma and the paper's, since either can miss what the other finds."""
    jobs: dict[str | float, BacktestJob] = {}
    draws = min(main.settings.draws, _MOST_DRAWS_AT_OTHER_GAMMA)
    for gamma in ("auto", PAPER_GAMMA):
        # A bandwidth that the user did not ask for must not stop the run.
        with suppress(InputError):
            job = plan_job(main.sample, replace(model, gamma=gamma, draws=draws))
            if job.settings.gamma != main.settings.gamma:
                jobs[gamma] = job
    return jobs


def _draws(draws: int | None, choice: ChosenModel, default: int) -> int:
    if draws is None:
        return choice.distinct_draws or default
    if choice.distinct_draws is None or draws <= choice.distinct_draws:
        return draws
    if getattr(choice.model, "own_weights", None) is None:
        return 1  # Nothing is random, so every draw would be the same.
    raise OptionError(
        f"draws is {draws}, but the weights hold {choice.distinct_draws}. Leave draws out."
    )
