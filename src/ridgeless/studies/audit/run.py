"""`ridgeless.audit`: fit the model or take a result, then run each test."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import pandas as pd

from ridgeless.data.options import ReadOptions
from ridgeless.data.public.welch_goyal import welch_goyal
from ridgeless.errors import InputError, Note, OptionError
from ridgeless.machine.options import Machine
from ridgeless.machine.progress import progress_bar
from ridgeless.options import declared, takes
from ridgeless.options.models import Horizon, Seed
from ridgeless.options.settings import TIMING
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.adaptive.fitting import fit_adaptive, named_classes
from ridgeless.studies.audit.about import about_rolling
from ridgeless.studies.audit.any_model.catalogue import ANY_MODEL
from ridgeless.studies.audit.any_model.from_results import rolling_options, subject_of
from ridgeless.studies.audit.any_model.planning import about_trial, design_of, plan_trial
from ridgeless.studies.audit.case import Case
from ridgeless.studies.audit.catalogue import OBJECTIONS
from ridgeless.studies.audit.evidence import Evidence
from ridgeless.studies.audit.examining import chosen_tests, examine, fill_design, tests_table
from ridgeless.studies.audit.options import AuditOptions, AuditRequest
from ridgeless.studies.audit.result import Audit
from ridgeless.studies.audit.stocks.run import audit_stocks
from ridgeless.studies.backtest.job import BacktestJob, other_gammas, plan_job
from ridgeless.studies.backtest.model_choice import chosen_model
from ridgeless.studies.backtest.options import RollingOptions, TimingData
from ridgeless.studies.backtest.origin import timing_recipe
from ridgeless.studies.backtest.preparation import Prepared, check_data, dated_tables, prepare
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.scoring import scored_study
from ridgeless.studies.backtest.settings import PAPER_GAMMA
from ridgeless.studies.compare.record import TrackRecord
from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.evaluate.rolling import RollingEvaluation
from ridgeless.studies.many_assets.classes import class_places
from ridgeless.studies.many_assets.result import by_classes, with_classes
from ridgeless.studies.recipe import Recipe
from ridgeless.studies.result import Result
from ridgeless.studies.solving import Solve, check_machine, solver
from ridgeless.words import option

# Averaged statistics settle sooner than averaged forecasts, and cost more to simulate.
_MOST_NAGEL_DRAWS = 20
_YOUR_SETTINGS = "Your settings"


@takes(AuditRequest, positional=["window"])
def audit(request: AuditRequest) -> Audit:
    """Test a result against each published objection to it.

    Pass a result, or the data to fit a model to. That is the adaptive model, unless an option of
    the rolling one is named. A test that the sample is too short for, or that does not apply, is
    skipped with the reason. `seed` also fixes the simulations.

    Parameters
    ----------
    returns, predictors
        As for `ridgeless.evaluate`. The result of `evaluate`, `backtest`, `adaptive`,
        `everywhere` or `cross_section` can take the place of both. Leave them out with `paper`.

    Returns
    -------
    Audit

    Raises
    ------
    InputError
        As `ridgeless.evaluate` does, and for an unknown test.

    Examples
    --------
    >>> import ridgeless as rl
    >>> data = rl.datasets.demo()
    >>> result = rl.backtest(data.returns, data.predictors, sizes=100, draws=2)
    >>> list(rl.audit(result, tests="momentum").tests.index)
    ['momentum']
    """
    check_machine(request)
    if isinstance(request.returns, CrossSection):
        _refuse_settled(request)
        _refuse(request.for_rolling, "is for the rolling model, and this is a cross section")
        return audit_stocks(request, request.returns)
    _refuse([] if request.factors is None else ["factors"], "is for a cross section")
    chosen_tests(request.tests, ANY_MODEL)
    if isinstance(request.returns, Result):
        return _audit_result(request, request.returns)
    _refuse_stored(request.returns)
    model = chosen_model(request)
    if model == "other":
        # scikit-learn is slow to import, and the other models need none of it.
        from ridgeless.studies.any_model.run import study_any_model

        _refuse(request.for_rolling, "is for the rolling model, and another was asked for")
        return _audit_any_model(request, study_any_model(request))
    is_rolling = model == "rolling"
    if request.model == "adaptive":
        _refuse(request.for_rolling, "is for the rolling model, and the adaptive one was asked for")
    data, notes = _data(request)
    if not is_rolling and not request.for_rolling:
        timing = request.part(Horizon)
        checked = check_data(data, timing, units="any")
        classes = named_classes(data, request.classes)
        study = fit_adaptive(checked, timing, classes, threads=request.threads)
        return _audit_any_model(request, study)
    request = replace(
        request,
        gamma=request.gamma or (PAPER_GAMMA if request.paper else "auto"),
        nagel=bool(request.paper) if request.nagel is None else request.nagel,
    )
    return _audit_rolling(request, data, notes)


def _refuse_stored(returns: object) -> None:
    """Refuse a path or a track record, neither of which holds a model to refit."""
    advice = (
        "Pass the result of ridgeless.evaluate itself. For an output folder, run "
        "ridgeless audit --settings FOLDER/settings.toml in a shell."
    )
    if isinstance(returns, TrackRecord):
        raise InputError(
            f"A track record has neither the model nor the predictors that an audit needs. {advice}"
        )
    if isinstance(returns, str | os.PathLike):
        raise InputError(
            f"{os.fspath(returns)!r} is a path, and an audit takes a result or data. Read a file "
            f"of data with ridgeless.read, or a saved study with ridgeless.load. {advice}"
        )


def _data(request: AuditRequest) -> tuple[TimingData, tuple[Note, ...]]:
    """The data, and for the paper's a note on their source."""
    if not request.paper:
        if request.returns is None:
            raise OptionError("There are no returns to audit. Pass them, a result, or paper.")
        return request, ()
    if request.returns is not None or request.predictors is not None:
        raise OptionError("paper fixes the data. Leave out either it or returns and predictors.")
    path = None if request.paper is True else request.paper
    paper = welch_goyal(path, lag_inflation=False)
    note = f"{paper.source}. As in the paper, inflation is used before it is published."
    return TimingData(paper.returns, paper.predictors, check_units=False), (Note(note, "timing"),)


def _refuse_settled(request: AuditRequest) -> list[str]:
    """Refuse the options of the model and of the data, and return the names of those given."""
    own = {*declared(AuditOptions), *declared(Machine), *declared(Seed), "returns"} - {"paper"}
    given = [name for name, value in request.passed.items() if value is not None]
    _refuse([name for name in given if name not in own], "is settled by the result under audit")
    return given


def _audit_result(request: AuditRequest, result: Result) -> Audit:
    """Audit a finished result, with the model and the data that it has."""
    given = _refuse_settled(request)
    study = result.study if isinstance(result, RollingEvaluation) else result
    if not isinstance(study, Study):
        return _audit_any_model(request, result)
    if "seed" not in given:
        request = replace(request, seed=study.settings.seed)
    model = rolling_options(study)
    panel = study.panel
    if model is None or panel is None or panel.assets is not None or model.horizon > 1:
        return _audit_any_model(request, study)

    def prepared(model: RollingOptions) -> Prepared:
        return Prepared(panel, panel.plan(model), study.suspects, study.origin)

    return _with_nagel(request, model, prepared, study)


def _audit_rolling(request: AuditRequest, data: TimingData, notes: tuple[Note, ...]) -> Audit:
    """Run the rolling backtest, and audit it."""
    returns, _ = dated_tables(data)
    has_many = isinstance(returns, pd.DataFrame) and returns.shape[1] > 1
    if not has_many:
        _refuse(["classes"] if request.classes else [], "divides several assets, and there is one")

    def prepared(model: RollingOptions) -> Prepared:
        ready = prepare(data, model, units="any", one_asset_for=None if has_many else "audit")
        return replace(ready, origin=replace(ready.origin, notes=notes)) if notes else ready

    model = request.part(RollingOptions)
    if not has_many and model.horizon == 1:
        return _with_nagel(request, model, prepared)
    _refuse_papers_options(request)
    ready = prepared(model)
    places = class_places(ready.panel.assets, named_classes(data, request.classes))
    with solver(request, ready.draws) as solve:
        study = ready.study(solve)
    if places is None:
        return _audit_any_model(request, study)
    return _audit_any_model(request, by_classes(study, None, TradingRule(), places))


def _audit_any_model(request: AuditRequest, result: Result) -> Audit:
    """The tests that need only forecasts and a way to make them again."""
    _refuse_papers_options(request)
    names = chosen_tests(request.tests, ANY_MODEL)
    with _steps(request, len(names)) as (solve, run_tests):
        subject = subject_of(result, solve, request.refit_draws)
        if not subject.refit_draws:
            _refuse(request.for_rolling, "is for the rolling model, and this result has another")
        trial = plan_trial(subject, request.refits, request.seed)
        evidence = run_tests(names, partial(examine, trial, catalogue=ANY_MODEL))
    tests = tests_table(evidence, ANY_MODEL)
    recipe = _any_models_recipe(request, result._recipe())
    design = design_of(trial)
    return Audit(tests, evidence, result, design, (), recipe, _YOUR_SETTINGS, about_trial(trial))


def _with_nagel(
    request: AuditRequest,
    model: RollingOptions,
    prepared: Callable[[RollingOptions], Prepared],
    study: Study | None = None,
) -> Audit:
    """One asset's rolling audit, and if asked for a second one under Nagel's settings."""
    first = _audit_once(request, model, prepared(model), study)
    if not request.nagel:
        return first
    draws = min(first.study.settings.draws, _MOST_NAGEL_DRAWS)
    raw = replace(model, scale_returns=False, ridge=0, draws=draws)
    second = _audit_once(replace(request, nagel=False, average="statistics"), raw, prepared(raw))
    return replace(first, nagel=replace(second, title="Nagel's settings"))


def _audit_once(
    request: AuditRequest, model: RollingOptions, prepared: Prepared, study: Study | None = None
) -> Audit:
    names = chosen_tests(request.tests, OBJECTIONS)
    job = prepared.jobs[0]
    design = fill_design(job.settings, request)
    with _steps(request, len(names)) as (solve, run_tests):
        study = study or prepared.study(solve)
        jobs = other_gammas(job, model).values() if request.tests is None else ()
        others = tuple(
            scored_study(other, solve(other.problem, other.settings.draws)) for other in jobs
        )
        case = Case(job, study, design, solve, request.seed)
        evidence = run_tests(names, partial(examine, case, catalogue=OBJECTIONS))
    title = "The paper's settings" if _is_papers_model(request, job) else _YOUR_SETTINGS
    tests = tests_table(evidence, OBJECTIONS)
    recipe = _recipe(request, study)
    about = about_rolling(study, design)
    return Audit(tests, evidence, study, design, others, recipe, title, about)


_RunTests = Callable[[Sequence[str], Callable[[str], Evidence]], dict[str, Evidence]]


@contextmanager
def _steps(request: AuditRequest, tests: int) -> Iterator[tuple[Solve, _RunTests]]:
    """Yield the rolling model's solver, and a function that runs tests under a progress bar."""
    # One bar names the steps, and a bar of draws would be drawn over it.
    machine = request.part(Machine)
    shows_steps = bool(machine.progress) and not callable(machine.progress)
    if shows_steps:
        machine = replace(machine, progress=False)
    bar = progress_bar(1 + tests, shows_steps, even_steps=False)
    bar.set_description_str("backtest")

    def run_tests(names: Sequence[str], test: Callable[[str], Evidence]) -> dict[str, Evidence]:
        evidence = {}
        for name in names:
            bar.set_description_str(name, refresh=False)
            bar.update()
            evidence[name] = test(name)
        bar.set_description_str("done", refresh=False)
        bar.update()
        return evidence

    with bar, solver(machine, total_draws=0) as solve:
        yield solve, run_tests


def _refuse(names: Sequence[str], reason: str) -> None:
    if names:
        raise OptionError(f"{option(names[0])} {reason}. Leave it out.")


def _refuse_papers_options(request: AuditRequest) -> None:
    papers = [name for name in request.for_rolling if name != "refit_draws"]
    _refuse(papers, "needs the rolling model with its data, one asset and a horizon of 1")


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


def _any_models_recipe(request: AuditRequest, made: Recipe) -> Recipe:
    """How to repeat an audit, given how its result was made."""
    own = Recipe.of("audit", request.part(AuditOptions), request.part(Seed), study=TIMING)
    if made.study != TIMING:
        return replace(own, in_memory=(f"the result of {made.command}",))
    known = declared(AuditRequest) | declared(ReadOptions)
    options = {name: each for name, each in made.options.items() if name in known} | {**own.options}
    values = {name: {**made.values, **own.values}[name] for name in options}
    in_memory = made.in_memory
    if request.classes is not None:
        in_memory = tuple(name for name in in_memory if name != "classes")
    recipe = replace(own, files=made.files, options=options, values=values, in_memory=in_memory)
    return with_classes(recipe, request.classes)
