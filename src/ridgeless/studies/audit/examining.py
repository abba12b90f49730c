"""Runs the audit's tests on a finished backtest."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.errors import OptionError
from ridgeless.options.checks import listed
from ridgeless.report.text import counted
from ridgeless.studies.audit.case import Case, Skip
from ridgeless.studies.audit.catalogue import OBJECTIONS
from ridgeless.studies.audit.evidence import Design, Evidence
from ridgeless.studies.audit.options import FEWEST_REFITS, AuditOptions
from ridgeless.studies.backtest.job import BacktestJob
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS, Settings
from ridgeless.studies.solving import Solve

_DEFAULT_REFITS = {"daily": FEWEST_REFITS, "weekly": 39, "monthly": 59, "quarterly": 59}
_DRAWS_PER_REFIT_DRAW = 50
_MOST_WEIGHT_DRAWS = 20
_DRAWS_PER_QUICK_DRAW = 10
_QUICK_TESTS = ("market", "momentum", "shifted_predictors")
_ARTEFACT = " It has no p-value, because what the test market finds could pass it without skill."


def quick_checks(job: BacktestJob, study: Study, solve: Solve) -> pd.DataFrame:
    """The rows of `Audit.tests` that the verdict of a finished backtest draws on."""
    design = fill_design(job.settings, AuditOptions())
    case = Case(job, study, replace(design, weight_draws=quick_check_draws(job)), solve)
    return tests_table({name: examine(case, name) for name in _QUICK_TESTS})


def quick_check_draws(job: BacktestJob) -> int:
    """How many draws `quick_checks` fits again, for their weights on past returns."""
    return math.ceil(job.settings.draws / _DRAWS_PER_QUICK_DRAW)


def examine(case: Case, name: str) -> Evidence:
    """What one test finds, or why it is skipped."""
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
    sentence = found.sentence
    if "draws" in figures:
        sentence += f" Each refit has {counted(int(figures['draws']), 'draw')}."
    return replace(found, figures=figures, sentence=sentence)


def tests_table(evidence: dict[str, Evidence]) -> pd.DataFrame:
    """The table that `Audit.tests` holds."""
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


def chosen_tests(tests: Sequence[str] | str | None) -> list[str]:
    """The names of the tests that were asked for, in the order of the report."""
    if tests is None:
        return list(OBJECTIONS)
    asked = listed(tests)
    unknown = [name for name in asked if name not in OBJECTIONS]
    if unknown or not asked:
        found = f"There is no test named {unknown[0]!r}" if unknown else "tests is empty"
        raise OptionError(f"{found}. Choose from: {', '.join(OBJECTIONS)}.")
    return [name for name in OBJECTIONS if name in asked]


def fill_design(settings: Settings, options: AuditOptions) -> Design:
    """The audit's options, with the defaults that suit this backtest."""
    default_refits = FEWEST_REFITS if settings.expanding else _DEFAULT_REFITS[settings.frequency]
    refit_draws = options.refit_draws or math.ceil(settings.draws / _DRAWS_PER_REFIT_DRAW)
    # Averaged statistics need each draw's forecasts, which the weights supply.
    most_weight_draws = settings.draws if options.average == "statistics" else _MOST_WEIGHT_DRAWS
    return Design(
        average=options.average,
        refits=options.refits or default_refits,
        refit_draws=min(refit_draws, settings.draws),
        weight_draws=min(most_weight_draws, settings.draws),
    )
