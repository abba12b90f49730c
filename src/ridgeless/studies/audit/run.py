"""`ridgeless.audit`: backtest, then run each test."""

from dataclasses import replace

from ridgeless.data.public.welch_goyal import welch_goyal
from ridgeless.errors import InputError, Note, OptionError
from ridgeless.machine.options import Machine
from ridgeless.machine.progress import progress_bar
from ridgeless.options import declared, takes
from ridgeless.studies.audit.case import Case
from ridgeless.studies.audit.examining import chosen_tests, examine, fill_design, tests_table
from ridgeless.studies.audit.options import AuditOptions, AuditRequest
from ridgeless.studies.audit.result import Audit
from ridgeless.studies.backtest.job import BacktestJob, other_gammas, plan_job
from ridgeless.studies.backtest.options import RollingOptions, TimingData
from ridgeless.studies.backtest.origin import timing_recipe
from ridgeless.studies.backtest.preparation import prepare
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.scoring import scored_study
from ridgeless.studies.backtest.settings import PAPER_GAMMA
from ridgeless.studies.recipe import Recipe
from ridgeless.studies.solving import solver

# Averaged statistics settle sooner than averaged forecasts, and cost more to simulate.
_MOST_NAGEL_DRAWS = 20


@takes(AuditRequest, positional=["window"])
def audit(request: AuditRequest) -> Audit:
    """Backtest, and test the result against each published objection to it.

    The model under test is the backtest's headline: the largest size with the largest ridge. A
    test that the sample is too short for, or that does not apply, is skipped with the reason.
    `horizon` must be 1, and `seed` also fixes the simulations.

    Parameters
    ----------
    returns, predictors
        As for `ridgeless.backtest`, with one asset. Leave them out with `paper`.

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
    names = chosen_tests(request.tests)
    if request.horizon > 1:
        raise OptionError(
            f"horizon is {request.horizon}, but the audit's p-values need returns that do not "
            "overlap. Leave horizon out, or compound the returns to a slower frequency."
        )
    request = replace(
        request,
        gamma=request.gamma or (PAPER_GAMMA if request.paper else "auto"),
        nagel=bool(request.paper) if request.nagel is None else request.nagel,
    )
    data, notes = _data(request)
    first = _audit_once(request, names, data, notes)
    if not request.nagel:
        return first
    as_nagel = replace(
        request,
        nagel=False,
        scale_returns=False,
        ridge=0,
        average="statistics",
        draws=min(first.study.settings.draws, _MOST_NAGEL_DRAWS),
    )
    second = _audit_once(as_nagel, names, data, notes)
    return replace(first, nagel=replace(second, title="Nagel's settings"))


def _data(request: AuditRequest) -> tuple[TimingData, tuple[Note, ...]]:
    """The data, and for the paper's a note on their source."""
    if not request.paper:
        if request.returns is None:
            raise OptionError("There are no returns to audit. Pass them, or pass paper.")
        return request, ()
    if request.returns is not None or request.predictors is not None:
        raise OptionError("paper fixes the data. Leave out either it or returns and predictors.")
    path = None if request.paper is True else request.paper
    paper = welch_goyal(path, lag_inflation=False)
    note = f"{paper.source}. As in the paper, inflation is used before it is published."
    return TimingData(paper.returns, paper.predictors, check_units=False), (Note(note, "timing"),)


def _audit_once(
    request: AuditRequest, names: list[str], data: TimingData, notes: tuple[Note, ...]
) -> Audit:
    model = request.part(RollingOptions)
    prepared = prepare(data, model, units="any", one_asset_for="audit")
    if notes:
        prepared = replace(prepared, origin=replace(prepared.origin, notes=notes))
    job = prepared.jobs[0]
    design = fill_design(job.settings, request)

    # One bar names the steps, and a bar of draws would be drawn over it.
    machine = request.part(Machine)
    shows_steps = bool(machine.progress) and not callable(machine.progress)
    if shows_steps:
        machine = replace(machine, progress=False)
    bar = progress_bar(1 + len(names), shows_steps, even_steps=False)
    bar.set_description_str("backtest")
    with bar, solver(machine, job.settings.draws) as solve:
        study = prepared.study(solve)
        jobs = other_gammas(job, model).values() if request.tests is None else ()
        others = tuple(
            scored_study(other, solve(other.problem, other.settings.draws)) for other in jobs
        )
        case = Case(job, study, design, solve)
        evidence = {}
        for name in names:
            bar.set_description_str(name, refresh=False)
            bar.update()
            evidence[name] = examine(case, name)
        bar.set_description_str("done", refresh=False)
        bar.update()
    title = "The paper's settings" if _is_papers_model(request, job) else "Your settings"
    recipe = _recipe(request, study)
    return Audit(tests_table(evidence), evidence, study, design, others, recipe, title)


def _is_papers_model(request: AuditRequest, job: BacktestJob) -> bool:
    """Whether the model differs from the paper's in at most its draws and seed."""
    if not request.paper or request.average != "forecasts":
        return False
    papers = RollingOptions(gamma=PAPER_GAMMA, draws=job.settings.draws, seed=request.seed)
    try:
        return plan_job(job.sample, papers).settings == job.settings
    except InputError:  # The file is too short for the paper's window.
        return False


def _recipe(request: AuditRequest, study: Study) -> Recipe:
    recipe = timing_recipe("audit", study.origin, study.settings, request.part(AuditOptions))
    if not request.paper:
        return recipe
    # The option `paper` names the data, and changes the default of gamma.
    objects = tuple(name for name in recipe.in_memory if name not in ("returns", "predictors"))
    options = {**recipe.options, "gamma": declared(AuditRequest)["gamma"]}
    return replace(recipe, options=options, in_memory=objects)
