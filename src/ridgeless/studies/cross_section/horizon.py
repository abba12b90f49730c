"""Horizons and execution lags: the returns that a fit learns from, and when its scores are used.

A fit runs on a panel whose returns are those of the whole horizon, and trains only on the ones that
are complete. Its scores are then traded on the panel as it was read.
"""

from dataclasses import replace

import numpy as np

from ridgeless.data.stocks.panel import LateReturns, StockPanel
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.cross_section.run import record
from ridgeless.studies.cross_section.scores import FittedModel
from ridgeless.studies.cross_section.settings import CrossSectionSettings


def learning_job(job: CrossSectionJob, settings: CrossSectionSettings) -> CrossSectionJob:
    """The job that fits the scores which `job` trades."""
    if not settings.gap:
        return job
    panel = job.panel
    # The periods after a row's own whose returns add up to its target.
    ahead = range(settings.execution_lag, settings.gap + 2 - settings.span)
    learnt = replace(
        panel, next_returns=_sums_ahead(panel, ahead), late=LateReturns(), pending=ahead[-1]
    )
    given = None
    if job.given is not None:
        padded = np.pad(job.given, [(0, ahead[-1]), (0, 0)])
        given = np.sum([padded[step : step + job.periods] for step in ahead], 0)
    return replace(
        job,
        panel=learnt,
        given=given,
        first=job.first - settings.execution_lag,
        gap=settings.gap,
        horizon=settings.horizon,
    )


def trading_job(job: CrossSectionJob, lag: int) -> CrossSectionJob:
    """The job with each row's characteristics from `lag` periods before, as its score's are."""
    if not lag:
        return job
    late = earlier_characteristics(job.panel, lag, 0.0)
    return replace(job, panel=replace(job.panel, characteristics=late))


def earlier_characteristics(panel: StockPanel, lag: int, missing: float) -> np.ndarray:
    """Each row's stock's characteristics from `lag` periods before."""
    late = np.full_like(panel.characteristics, missing)
    for period in range(lag, len(panel.periods)):
        before, now = panel.rows(period - lag), panel.rows(period)
        _, sources, places = np.intersect1d(
            panel.stocks[before], panel.stocks[now], assume_unique=True, return_indices=True
        )
        late[now][places] = panel.characteristics[before][sources]
    return late


def traded_model(learnt: FittedModel, job: CrossSectionJob) -> FittedModel:
    """The scores on the rows of `job`, whose first tested period comes a lag after their own.

    A stock that was not in the panel when the scores were made has a score of 0.
    """
    if not learnt.job.gap:
        return learnt
    scores = []
    for made, period in zip(learnt.periods, job.tested, strict=False):
        by_stock = np.zeros(len(job.panel.stock_names))
        by_stock[made.stocks] = made.scores
        scores.append(by_stock[job.panel.stocks[job.panel.rows(period)]])
    records = choices_in(learnt, slice(len(scores)))
    return FittedModel(job, records, np.concatenate(scores), learnt)


def choices_in(model: FittedModel, times: slice) -> np.ndarray:
    """What trading needs of each draw's record, for some of the tested periods."""
    names = [name for name in ("chosen", "exposure") if name in (model.records.dtype.names or ())]
    return np.stack([record(**{name: own[name][times] for name in names}) for own in model.records])


def _sums_ahead(panel: StockPanel, ahead: range) -> np.ndarray:
    """Each row's stock's returns, added over these later periods. NaN until the last is known.

    A stock earns nothing while it is out of the panel, and a move across a halt when that ends.
    """
    sums = np.full(len(panel.stocks), np.nan)
    recent = np.zeros((len(ahead), len(panel.stock_names)))
    for period in range(panel.realised):
        rows = panel.rows(period)
        earned = recent[period % len(ahead)]
        earned[:] = 0
        earned[panel.stocks[rows]] = panel.next_returns[rows]
        is_due = panel.late.periods == period
        np.add.at(earned, panel.stocks[panel.late.rows[is_due]], panel.late.returns[is_due])
        if period >= ahead[-1]:
            formed = panel.rows(period - ahead[-1])
            sums[formed] = recent[:, panel.stocks[formed]].sum(0)
    return sums
