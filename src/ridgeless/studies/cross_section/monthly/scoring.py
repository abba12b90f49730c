"""The scores of every period up to the latest: from our models, or from elsewhere."""

from dataclasses import dataclass, replace

import numpy as np

from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.errors import InputError
from ridgeless.machine.cores import available_cores
from ridgeless.machine.options import Machine
from ridgeless.options import Options
from ridgeless.studies.cross_section.fitting import fit_headline
from ridgeless.studies.cross_section.horizon import learning_job, traded_model, trading_job
from ridgeless.studies.cross_section.monthly.extending import extended, reusable
from ridgeless.studies.cross_section.monthly.state import Checksums, State, model_key
from ridgeless.studies.cross_section.options import CrossSectionRequest
from ridgeless.studies.cross_section.planning import check_memory, plan_job
from ridgeless.studies.cross_section.scores import FittedModel
from ridgeless.studies.cross_section.settings import CrossSectionSettings


@dataclass(frozen=True, eq=False, kw_only=True)
class Scored:
    """A model that is ready to trade, and what a trade list says of it."""

    model: FittedModel
    panel: StockPanel  # As it was read.
    state: State
    revised: tuple[str, ...]
    suspects: tuple[str, ...]
    options: tuple[Options, ...]  # These give the scores again, with the objects `in_memory`.
    in_memory: tuple[str, ...] = ()
    reused: int = 0


def own_scores(
    request: CrossSectionRequest,
    data: StockPanel | FactorReturns,
    settings: CrossSectionSettings,
    states: list[State],
) -> Scored:
    """The scores of one of our models, with as many stored ones as still hold."""
    job = plan_job(data, settings)
    checksums = Checksums.of(job.panel)
    # The smaller sizes serve only the curve of the backtest's report.
    learning = replace(learning_job(job, settings), sizes=job.sizes[-1:])
    own = [state for state in states if state.model == model_key(settings)]
    reuses = [reusable(state, learning, checksums) for state in own]
    threads = request.threads or available_cores()
    if any(reuses):
        learnt = extended(own[int(np.argmax(reuses))], learning, max(reuses), threads)
    else:
        check_memory(learning, settings, threads, keeps_weights=False)
        learnt = fit_headline(learning, settings, request.part(Machine))[0]
    return Scored(
        model=traded_model(learnt, trading_job(job, settings.execution_lag)),
        panel=job.panel,
        state=State.of(learnt, settings, checksums),
        revised=_revised(states, checksums, job.panel),
        suspects=tuple(job.panel.suspects),
        options=(settings.fit_options(None),),
        reused=max(reuses, default=0),
    )


def outside_scores(
    request: CrossSectionRequest,
    data: StockPanel | FactorReturns,
    settings: CrossSectionSettings,
    states: list[State],
) -> Scored:
    """The scores that were given, or those of a regressor that is walked forward again."""
    # It loads the libraries of a whole study.
    from ridgeless.studies.cross_section.outside import judging

    panel = judging.stocks_only(data)
    scores = judging.headline_scores(request, panel, settings)
    entrants = judging.entrants_of(request, panel, scores, settings)
    if np.isnan(scores[panel.rows(-1)]).all():
        raise InputError(
            f"Too few stocks have a score to trade on at the end of {panel.periods[-1]}, the last "
            "period of the data. Bring the scores up to date."
        )
    checksums = Checksums.of(panel)
    return Scored(
        model=judging.scored_model(panel, scores, settings.execution_lag),
        panel=panel,
        state=State.without_fit(checksums),
        revised=_revised(states, checksums, panel),
        suspects=(entrants.scores,) if entrants.doubt else tuple(panel.suspects),
        options=(settings.walking_options(), entrants.options()),
        in_memory=entrants.in_memory,
    )


def _revised(states: list[State], checksums: Checksums, panel: StockPanel) -> tuple[str, ...]:
    """The dates that have changed since the latest run that read the same characteristics."""
    earlier = (state.checksums for state in states if state.checksums.columns == checksums.columns)
    return next((tuple(each.revised(checksums, panel)) for each in earlier), ())
