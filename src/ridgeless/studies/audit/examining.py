"""Runs the audit's tests on a finished backtest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import pandas as pd

from ridgeless.errors import OptionError
from ridgeless.options.checks import listed
from ridgeless.report.text import counted
from ridgeless.studies.audit.case import Case, Skip
from ridgeless.studies.audit.catalogue import OBJECTIONS, Objection
from ridgeless.studies.audit.evidence import Design, Evidence
from ridgeless.studies.audit.options import FEWEST_REFITS, AuditOptions
from ridgeless.studies.backtest.job import BacktestJob
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.settings import Settings
from ridgeless.studies.solving import Solve

_DEFAULT_REFITS = {"daily": FEWEST_REFITS, "weekly": 39, "monthly": 59, "quarterly": 59}
DRAWS_PER_REFIT_DRAW = 50
_MOST_WEIGHT_DRAWS = 20
_DRAWS_PER_QUICK_DRAW = 10
_QUICK_TESTS = ("market", "momentum", "shifted_predictors")
_ARTEFACT = " It has no p-value, because what the test market finds could pass it without skill."


class Examinable(Protocol):
    """What the tests of a catalogue are run on."""

    @property
    def is_artefact(self) -> bool:
        """Whether the gains could pass a test without skill."""

    def require_testable(self) -> None:
        """Raise `Skip` if no test can run."""


_Case = TypeVar("_Case", bound=Examinable)


def quick_checks(job: BacktestJob, study: Study, solve: Solve) -> pd.DataFrame:
    """The rows of `Audit.tests` that the verdict of a finished backtest draws on."""
    design = fill_design(job.settings, AuditOptions())
    design = replace(design, weight_draws=quick_check_draws(job))
    case = Case(job, study, design, solve, job.settings.seed)
    return tests_table({name: examine(case, name, OBJECTIONS) for name in _QUICK_TESTS}, OBJECTIONS)


def quick_check_draws(job: BacktestJob) -> int:
    """How many draws `quick_checks` fits again, for their weights on past returns."""
    return math.ceil(job.settings.draws / _DRAWS_PER_QUICK_DRAW)


def examine(case: _Case, name: str, catalogue: Mapping[str, Objection[_Case]]) -> Evidence:
    """What one test finds, or why it is skipped."""
    try:
        case.require_testable()
        found = catalogue[name].test(case)
        if math.isnan(found.statistic):
            raise Skip("Its statistic is undefined, because a series that it compares is constant.")
    except Skip as reason:
        return Evidence(math.nan, str(reason))
    if name != "market" and not math.isnan(found.p_value) and case.is_artefact:
        found = replace(found, p_value=math.nan, sentence=found.sentence + _ARTEFACT)
    figures = {key: float(value) for key, value in found.figures.items()}
    sentence = found.sentence
    if "draws" in figures:
        sentence += f" Each refit has {counted(int(figures['draws']), 'draw')}."
    return replace(found, figures=figures, sentence=sentence)


def tests_table(
    evidence: dict[str, Evidence], catalogue: Mapping[str, Objection[Any]]
) -> pd.DataFrame:
    """The table that `Audit.tests` holds."""
    rows = {
        name: {
            "statistic": float(found.statistic),
            "p_value": found.p_value,
            "verdict": found.verdict,
            "question": catalogue[name].question,
            "measure": catalogue[name].measure,
            "explanation": catalogue[name].explanation,
            "sentence": found.sentence,
        }
        for name, found in evidence.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("test")


def chosen_tests(tests: Sequence[str] | str | None, catalogue: Mapping[str, object]) -> list[str]:
    """The names of the tests that were asked for, in the order of the report."""
    if tests is None:
        return list(catalogue)
    asked = listed(tests)
    unknown = [name for name in asked if name not in catalogue]
    if unknown or not asked:
        found = f"There is no test named {unknown[0]!r}" if unknown else "tests is empty"
        raise OptionError(f"{found}. Choose from: {', '.join(catalogue)}.")
    return [name for name in catalogue if name in asked]


def fill_design(settings: Settings, options: AuditOptions) -> Design:
    """The audit's options, with the defaults that suit this backtest."""
    default_refits = FEWEST_REFITS if settings.expanding else _DEFAULT_REFITS[settings.frequency]
    refit_draws = options.refit_draws or math.ceil(settings.draws / DRAWS_PER_REFIT_DRAW)
    # Averaged statistics need each draw's forecasts, which the weights supply.
    most_weight_draws = settings.draws if options.average == "statistics" else _MOST_WEIGHT_DRAWS
    return Design(
        average=options.average,
        refits=options.refits or default_refits,
        refit_draws=min(refit_draws, settings.draws),
        weight_draws=min(most_weight_draws, settings.draws),
    )
