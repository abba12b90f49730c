"""`rl.audit`: backtest, then run each test."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ridgeless.engine.problem import Problem
from ridgeless.engine.run import Outcome
from ridgeless.errors import InputError
from ridgeless.machine.options import Machine
from ridgeless.machine.progress import progress_bar
from ridgeless.options.checks import listed, whole_number
from ridgeless.studies.audit.case import Case, Skip
from ridgeless.studies.audit.catalogue import OBJECTIONS
from ridgeless.studies.audit.result import Audit, Design, Evidence
from ridgeless.studies.backtest.job import BacktestJob, other_gammas, split_options
from ridgeless.studies.backtest.options import RollingOptions, TimingData
from ridgeless.studies.backtest.preparation import prepare
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.scoring import label
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS, Settings
from ridgeless.studies.solving import solver

_AVERAGES = ("forecasts", "statistics")
# With fewer, no rank is significant at 5%.
_LEAST_REFITS = 19
_DEFAULT_REFITS = {"daily": _LEAST_REFITS, "weekly": 39, "monthly": 59, "quarterly": 59}
_DRAWS_PER_REFIT_DRAW = 50
_MOST_WEIGHT_DRAWS = 20
_DRAWS_PER_QUICK_DRAW = 10
_QUICK_TESTS = ("market", "momentum", "shifted_predictors")
_ARTEFACT = " It has no p-value, because what the test market finds could pass it without skill."


def audit(
    returns: pd.Series | pd.DataFrame,
    predictors: pd.Series | pd.DataFrame,
    window: int | None = None,
    *,
    tests: Sequence[str] | str | None = None,
    average: str = "forecasts",
    refits: int | None = None,
    refit_draws: int | None = None,
    check_units: bool = True,
    **options: Any,
) -> Audit:
    """Backtest, and test the result against each published objection to it.

    The model under test is the backtest's headline: the largest size with the largest ridge. A
    test that the sample is too short for, or that does not apply, is skipped with the reason.

    Parameters
    ----------
    returns, predictors, window
        As for `ridgeless.backtest`, with one asset.
    tests : str or sequence of str
        Run only these; default all. A test's result does not depend on which others run.
    average : {"forecasts", "statistics"}
        Test the forecast averaged over draws, as the paper's Table I does, or test each draw and
        average the statistics, as Nagel does.
    refits : int
        Sets of artificial predictors in `bootstrap_predictors`. Default 59; 39 for weekly data,
        and 19 for daily data or an expanding window.
    refit_draws : int
        Draws in each fit on altered predictors. Default a fiftieth of `draws`, rounded up.
    check_units : bool
        As for `ridgeless.backtest`.
    **options
        Any other option of `ridgeless.backtest`; `horizon` must be 1. `seed` also fixes the
        simulations.

    Returns
    -------
    Audit

    Raises
    ------
    InputError
        As `ridgeless.backtest` does, and for several assets or an unknown test.

    Examples
    --------
    >>> import ridgeless as rl
    >>> data = rl.datasets.demo()
    >>> result = rl.audit(data.returns, data.predictors, sizes=100, draws=2, tests="momentum")
    >>> list(result.tests.index)
    ['momentum']
    """
    names = _test_names(tests)
    model, computing = split_options(options | {"window": window}, RollingOptions, Machine)
    ready = prepare(
        TimingData(returns, predictors, check_units=check_units),
        model,
        units="any",
        one_asset_for="audit",
    )
    job, suspects = ready.jobs[0], ready.suspects
    if job.settings.horizon > 1:
        raise InputError(
            f"horizon is {job.settings.horizon}, but the audit's p-values need returns that do not "
            "overlap. Leave horizon out, or compound the returns to a slower frequency."
        )
    design = _design(job.settings, average, refits, refit_draws)

    # One bar names the steps; a bar of draws would be drawn over it.
    show = not callable(computing.progress) and bool(computing.progress)
    computing = replace(computing, progress=False) if show else computing
    bar = progress_bar(1 + len(names), show, even_steps=False)
    bar.set_description_str("backtest")
    with bar, solver(computing, job.settings.draws) as solve:
        study = label(job, solve(job.problem, job.settings.draws), suspects=suspects)
        jobs = other_gammas(job, model).values() if tests is None else ()
        others = tuple(label(other, solve(other.problem, other.settings.draws)) for other in jobs)
        case, evidence = Case(job, study, design, solve), {}
        for name in names:
            bar.set_description_str(name, refresh=False)
            bar.update()
            evidence[name] = _examine(case, name)
        bar.set_description_str("done", refresh=False)
        bar.update()
    return Audit(_table(evidence), evidence, study, design, others)


def quick_checks(
    job: BacktestJob, study: Study, solve: Callable[[Problem, int], Outcome]
) -> pd.DataFrame:
    """The rows of `Audit.tests` that the verdict of a finished backtest draws on."""
    design = _design(job.settings, "forecasts", None, None)
    case = Case(job, study, replace(design, weight_draws=quick_check_draws(job)), solve)
    return _table({name: _examine(case, name) for name in _QUICK_TESTS})


def quick_check_draws(job: BacktestJob) -> int:
    """Weights on past returns take a second fit, so only some of the draws get one."""
    return math.ceil(job.settings.draws / _DRAWS_PER_QUICK_DRAW)


def _examine(case: Case, name: str) -> Evidence:
    try:
        if case.job.settings.horizon > 1:
            raise Skip("The test needs returns that do not overlap, so a horizon of 1.")
        if case.problem.windows < FEWEST_FORECASTS:
            raise Skip(
                f"A test needs {FEWEST_FORECASTS} forecasts, and there are {case.problem.windows}. "
                "Supply more data or shorten the window."
            )
        if np.isnan(case.problem.targets).any():
            raise Skip(
                "After a year of zero returns there is no volatility to scale by, which leaves a "
                "gap. Raise volatility_floor, or start after the zeros."
            )
        if not case.has_alpha_t:
            raise Skip("The strategy's returns do not vary apart from the asset's.")
        found = OBJECTIONS[name].test(case)
        if math.isnan(found.statistic):
            raise Skip("Its statistic is undefined, because a series that it compares is constant.")
    except Skip as reason:
        return Evidence(math.nan, str(reason))
    if name != "market" and not math.isnan(found.p_value) and case.decision.headline.is_artefact:
        found = replace(found, p_value=math.nan, sentence=found.sentence + _ARTEFACT)
    figures = {key: float(value) for key, value in found.figures.items()}
    draws = figures.get("draws", 0)
    effort = f" Each refit has {draws:,.0f} draw{'s' * (draws > 1)}." if draws else ""
    return replace(found, figures=figures, sentence=found.sentence + effort)


def _table(evidence: dict[str, Evidence]) -> pd.DataFrame:
    rows = {
        name: {
            "statistic": float(found.statistic),
            "p_value": found.p_value,
            "verdict": found.verdict,
            "question": OBJECTIONS[name].question,
            "measure": OBJECTIONS[name].measure,
            "explanation": OBJECTIONS[name].explanation,
            "sentence": found.sentence,
        }
        for name, found in evidence.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("test")


def _test_names(tests: Any) -> list[str]:
    if tests is None:
        return list(OBJECTIONS)
    asked = listed(tests)
    unknown = [name for name in asked if name not in list(OBJECTIONS)]
    if unknown or not asked:
        found = f"There is no test named {unknown[0]!r}" if unknown else "tests is empty"
        raise InputError(f"{found}. Choose from: {', '.join(OBJECTIONS)}.")
    return [name for name in OBJECTIONS if name in asked]


def _design(settings: Settings, average: str, refits: Any, refit_draws: Any) -> Design:
    if average not in _AVERAGES:
        raise InputError(f'average must be "forecasts" or "statistics"; got {average!r}.')
    if refits is None:
        refits = _LEAST_REFITS if settings.expanding else _DEFAULT_REFITS[settings.frequency]
    if refit_draws is None:
        refit_draws = math.ceil(settings.draws / _DRAWS_PER_REFIT_DRAW)
    return Design(
        average,
        whole_number("refits", refits, least=_LEAST_REFITS),
        min(whole_number("refit_draws", refit_draws, least=1), settings.draws),
        # Averaged statistics need each draw's forecasts, which the weights supply.
        settings.draws if average == "statistics" else min(settings.draws, _MOST_WEIGHT_DRAWS),
    )
