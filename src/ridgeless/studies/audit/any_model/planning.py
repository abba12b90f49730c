"""Plans the audit of a subject, and describes it for the report."""

from ridgeless.report import text
from ridgeless.studies.audit.about import About
from ridgeless.studies.audit.any_model.subject import Subject
from ridgeless.studies.audit.any_model.trial import Trial
from ridgeless.studies.audit.evidence import Design
from ridgeless.studies.audit.options import FEWEST_REFITS

_REFITS = 39
# Of returns, in all the assets. Beyond it a refit is slow, so placebos are as few as can be.
_SMALL_SAMPLE = 1500


def plan_trial(subject: Subject, refits: int | None, seed: int) -> Trial:
    """The trial, with as many placebos as suit the size of the data."""
    returns = sum(int(fitted.forecasts.returns.count().sum()) for fitted in subject.fits)
    return Trial(subject, refits or (_REFITS if returns <= _SMALL_SAMPLE else FEWEST_REFITS), seed)


def design_of(trial: Trial) -> Design:
    return Design("forecasts", trial.refits, trial.subject.refit_draws, weight_draws=0)


def about_trial(trial: Trial) -> About:
    """The account of the subject."""
    subject = trial.subject
    time = trial.book.time
    assets = int(trial.book.live.any(axis=0).sum())
    span = f"Forecasts for {text.counted(len(time), 'period')}"
    if len(time):
        span += f", {text.date(time[0])} to {text.date(time[-1])}"
    horizon = subject.fits[0].timing.horizon
    lag = min(fitted.timing.execution_lag for fitted in subject.fits)
    extras = [
        *([f"on {assets:,} assets"] if assets > 1 else []),
        *([f"with a horizon of {horizon}"] if horizon > 1 else []),
    ]
    facts = {
        "Model": subject.description,
        "Timing": f"horizon={horizon}, execution_lag={lag}",
        "Refits": f"up to {trial.refits:,} for each placebo, from seed {trial.seed}",
        "Gains": "Before costs. Each asset is held in proportion to its expected return over its "
        "variance, with equal capital for each class and for the assets within it.",
    }
    settings = {
        "model": subject.model,
        "assets": assets,
        "horizon": horizon,
        "execution_lag": lag,
        "refits": trial.refits,
        "seed": trial.seed,
    }
    return About(
        description=", ".join([subject.description, *extras]),
        span=span,
        periods_per_year=subject.periods_per_year,
        settings=settings,
        suspects=subject.suspects,
        notes=subject.notes,
        facts=facts,
        caveats=trial.caveats.strip(),
    )
