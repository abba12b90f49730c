"""A rolling backtest of one asset, and the further ones that it is compared with."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

from ridgeless.errors import InputError, OptionError
from ridgeless.options.checks import listed
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.audit.examining import quick_check_draws, quick_checks
from ridgeless.studies.backtest.job import BacktestJob, other_gammas, plan_job
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.preparation import Prepared
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.evaluate.options import ComparisonOptions, EvaluateRequest
from ridgeless.studies.evaluate.predictor_subsets import PredictorSubsets
from ridgeless.studies.evaluate.rolling import RollingEvaluation
from ridgeless.studies.solving import solver

_LONGER_WINDOW_FACTOR = 5
# Features times squared rows, for each forecast: two draws of the monthly default.
_LONGER_WINDOW_WORK = 2 * 12_000 * 60**2
_LONGER_WINDOW_CHEAP_SIZE = 100


def evaluate_rolling(
    request: EvaluateRequest, ready: Prepared, refit_size: int | None = None
) -> RollingEvaluation:
    """Solve one asset's prepared job and its comparisons.

    `refit_size` gives fewer features to the costly ones: the longer window and the importance.
    """
    model = request.part(RollingOptions)
    wanted = replace(request.part(ComparisonOptions), importance=request.importance is not False)
    (main,) = ready.jobs
    linear = _linear(main, model)
    gammas = other_gammas(main, model)
    refitted = main if refit_size is None else _smaller(main, model, refit_size)
    longer = _longer_window(refitted, model)
    candidates = _candidates(main, model, wanted)
    subsets = PredictorSubsets(refitted, wanted)

    jobs = [main, linear, *gammas.values(), longer, *candidates]
    draws = sum(job.settings.draws for job in jobs if job is not None)
    with solver(request, draws + subsets.total_draws + quick_check_draws(main)) as solve:
        study = ready.study(solve)
        importance, by_predictor_count = subsets.tables(solve)
        return RollingEvaluation(
            study=study,
            rule=request.part(TradingRule),
            linear=ready.study(solve, [linear]),
            gamma_is_auto=main.settings.gamma is not None and model.gamma == "auto",
            other_gammas={gamma: ready.study(solve, [job]) for gamma, job in gammas.items()},
            longer_window=None if longer is None else ready.study(solve, [longer]),
            candidates=tuple(ready.study(solve, [job]) for job in candidates),
            importance=importance,
            by_predictor_count=by_predictor_count,
            subset_draws=subsets.draws,
            subset_size=refitted.settings.sizes[-1],
            checks=quick_checks(main, study, solve),
            comparisons=wanted,
        )


def _linear(main: BacktestJob, model: RollingOptions) -> BacktestJob:
    linear = replace(model, features="linear", sizes=None, weights=None, return_weights=False)
    return plan_job(main.sample, linear)


def _smaller(main: BacktestJob, model: RollingOptions, size: int) -> BacktestJob:
    """The headline model with fewer features, and a penalty that shrinks it as much."""
    ridge = main.settings.ridge[-1] * size / main.settings.sizes[-1]
    return plan_job(main.sample, replace(model, sizes=size, ridge=ridge))


def _longer_window(main: BacktestJob, model: RollingOptions) -> BacktestJob | None:
    """The headline model with more rows to learn from, since a short window has little power."""
    settings = main.settings
    window = _LONGER_WINDOW_FACTOR * settings.window
    is_kernel = settings.features == "kernel"
    size = window if is_kernel else int(settings.sizes[-1])
    affordable_draws = min(_LONGER_WINDOW_WORK // (size * window**2), settings.draws, 2)
    if settings.expanding or (is_kernel and not affordable_draws):
        return None
    if not affordable_draws:
        size = min(size, _LONGER_WINDOW_CHEAP_SIZE)
    longer = replace(
        model,
        window=window,
        sizes=None if is_kernel else size,
        ridge=settings.ridge[-1],
        draws=affordable_draws or 1,
        return_weights=False,
    )
    with suppress(InputError):  # The sample may be too short for it.
        job = plan_job(main.sample, longer)
        if job.problem.windows >= FEWEST_FORECASTS:
            return job
    return None


def _candidates(
    main: BacktestJob, model: RollingOptions, wanted: ComparisonOptions
) -> list[BacktestJob]:
    """The backtests at the other gammas and windows that the real-time choice may pick."""
    gammas = [model.gamma, *listed(wanted.choose_gamma)]
    windows = [main.settings.window, *listed(wanted.choose_window)]
    if len(gammas) > 1 and main.settings.gamma is None:
        raise OptionError(
            f"{main.settings.features} features have no gamma to choose. Leave out choose_gamma."
        )
    by_settings = {}
    for gamma, window in product(gammas, windows):
        job = plan_job(main.sample, replace(model, gamma=gamma, window=window))
        by_settings[job.settings] = job
    del by_settings[main.settings]
    return list(by_settings.values())
