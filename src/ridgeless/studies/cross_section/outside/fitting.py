"""Each row's score from a regressor or from the linear model, as it was known in that period."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import local_workers
from ridgeless.errors import InputError
from ridgeless.machine.cores import available_cores
from ridgeless.machine.options import Machine
from ridgeless.machine.threads import one_blas_thread
from ridgeless.studies.cross_section.horizon import earlier_characteristics, learning_job
from ridgeless.studies.cross_section.planning import linear_job, plan_job
from ridgeless.studies.cross_section.pooled import fit_pooled
from ridgeless.studies.cross_section.settings import CrossSectionSettings, refit_of_regressors
from ridgeless.studies.solving import counting
from ridgeless.words import option


def bare_job(panel: StockPanel, first: int) -> CrossSectionJob:
    """A job that fits nothing: the panel, and its first traded period."""
    return CrossSectionJob(
        panel,
        twins=np.empty(0, np.int32),
        model=None,
        window=first,
        first=first,
        sizes=(),
        ridge=(np.nan,),
        scale_ridge=False,
        rerank="demean",
        precision="float64",
        seed=0,
    )


def walked_scores(
    models: Mapping[str, object],
    panel: StockPanel,
    settings: CrossSectionSettings,
    machine: Machine,
) -> dict[str, np.ndarray]:
    """Each model's forecasts of the returns less their period's mean. NaN before its first fit."""
    if not models:
        return {}
    # Importing scikit-learn takes a second.
    from ridgeless.engine.walk.forward import DatedRows, Schedule, walk_forward

    if not panel.characteristics.any():
        raise InputError(
            "A model needs characteristics that differ between stocks. Add some or "
            f"{option('past_returns')}, or leave out {option('model')} and {option('rivals')}."
        )
    job = learning_job(bare_job(panel, settings.first_traded), settings)
    target = np.where(np.isnan(job.panel.next_returns), np.nan, job.targets)
    names = panel.characteristic_names
    rows = DatedRows(panel.characteristics, target, panel.period_of_rows, panel.periods, names)
    schedule = Schedule(job.first, refit_of_regressors(settings), job.gap + 1, settings.window)
    with counting(machine, len(models) * len(schedule.refits(rows))) as count:
        # Ranks share one scale already.
        return {
            name: walk_forward(
                model, rows, schedule, machine, seed=settings.seed, scale=False, count=count
            )
            for name, model in models.items()
        }


@one_blas_thread()
def linear_scores(
    panel: StockPanel, settings: CrossSectionSettings, machine: Machine
) -> np.ndarray:
    """The forecasts of the pooled method's linear model. NaN before its first fit."""
    job = linear_job(learning_job(plan_job(panel, settings), settings), "pooled")
    with local_workers(job, machine.threads or available_cores()) as workers:
        forecasts = fit_pooled(job, workers, 0)[1]
    return np.append(np.full(panel.offsets[job.first], np.nan), forecasts)


def earlier_scores(panel: StockPanel, scores: np.ndarray, lag: int) -> np.ndarray:
    """Each row's stock's score from `lag` periods before."""
    if not lag:
        return scores
    column = replace(panel, characteristics=scores[:, None])
    return earlier_characteristics(column, lag, np.nan)[:, 0]
