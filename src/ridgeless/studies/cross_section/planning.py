"""From data and settings to the engine's job, and what that job will cost."""

import hashlib
from dataclasses import replace

import numpy as np

from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.engine.cross_section import grouped, whitening
from ridgeless.engine.cross_section.averages import moving_averages
from ridgeless.engine.cross_section.job import CrossSectionJob, first_twins
from ridgeless.engine.cross_section.pooled import blocks, refits
from ridgeless.engine.problem import RandomFeatures
from ridgeless.engine.structured import StructuredFeatures
from ridgeless.errors import InputError
from ridgeless.machine.memory import require_memory
from ridgeless.studies.cross_section.settings import PAPER_GAMMAS, CrossSectionSettings, window_span


def plan_job(data: StockPanel | FactorReturns, settings: CrossSectionSettings) -> CrossSectionJob:
    """The engine's job for the headline."""
    model: RandomFeatures | StructuredFeatures | None = None
    given = None
    if isinstance(data, FactorReturns):
        data, given = _as_panel(data)
    elif data.characteristics.any():
        model = RandomFeatures("fourier", settings.gamma or PAPER_GAMMAS, settings.seed)
    else:
        raise InputError(
            "No characteristic differs between stocks in any period, so there is nothing to "
            "choose them by. Give at least one that does."
        )
    names = ("sizes", "ridge", "scale_ridge", "rerank", "precision", "seed", "refit")
    options = {name: getattr(settings, name) for name in names}
    first = settings.first_traded
    window = window_span(settings.window, settings.frequency)[1]
    averages = moving_averages(data) if settings.averages else None
    if settings.is_structured and given is None:
        model = StructuredFeatures(len(settings.characteristics), settings.seed)
    if settings.is_universal:
        window = settings.window or len(data.periods)
        options |= {"shrinkage": "universal", "keeps_leverage": settings.keeps_leverage}
    twins = first_twins(data)
    return CrossSectionJob(
        data, twins, model, window, first, given=given, averages=averages, **options
    )


def linear_job(job: CrossSectionJob, method: str) -> CrossSectionJob:
    """The same fit on the characteristics themselves.

    For ready-made factors it is ridge with one penalty against a blend, or else no shrinkage.
    """
    if job.given is not None and job.shrinkage == "universal":
        return replace(job, sizes=job.sizes[-1:], shrinkage="single")
    if job.given is not None:
        return replace(job, sizes=job.sizes[-1:], ridge=(0.0,))
    if method == "pooled" and isinstance(job.model, StructuredFeatures):
        return replace(job, sizes=(0,))
    sizes = (job.panel.characteristics.shape[1],)
    return replace(job, model=None, sizes=sizes, precision="float64")


def input_hashes(job: CrossSectionJob) -> dict[str, str]:
    """SHA-256 of what the draws depend on."""
    panel = job.panel
    returns = [panel.periods.asi8, panel.offsets, panel.stocks, panel.next_returns]
    if len(panel.late.rows):
        returns += [panel.late.rows, panel.late.periods, panel.late.returns]
    parts = {"returns": returns, "characteristics": [panel.characteristics]}
    if job.given is not None:
        parts["characteristics"] = [job.given]
    digests = {name: hashlib.sha256() for name in parts}
    for name, arrays in parts.items():
        for array in arrays:
            digests[name].update(np.ascontiguousarray(array).data)
    return {name: digest.hexdigest() for name, digest in digests.items()}


def check_memory(
    job: CrossSectionJob, settings: CrossSectionSettings, threads: int, keeps_weights: bool
) -> None:
    """Refuse, before any work, a job that cannot fit beside its panel."""
    size = job.sizes[-1]
    tested = len(job.tested)
    rows = len(job.panel.stocks)
    cells = len(job.sizes) * len(job.ridge)
    values = 12 * rows + 8 * cells * tested * settings.draws
    if keeps_weights:
        values += tested * len(job.panel.stock_names)
    if settings.is_universal:
        longest = min(job.window, job.periods)
        block = min(job.width, job.width - size + whitening.BLOCK)
        values += job.width * (block + 2 * job.periods + 2 * tested + 3 * threads * longest)
        values += threads * block * (2 * whitening.SAMPLE_ROWS + int(job.counts.max()) + 3 * block)
    elif settings.method == "sdf":
        values += size * (job.window + job.periods + 2 * tested) + 40 * threads * job.window**2
    elif settings.is_structured:
        values += grouped.working_values(job, threads)
    else:
        # Blocks wait for the window to pass them, but only those that it will pass.
        last = refits(job)[-1].start - job.window
        kept = min(sum(block.start < last for block in blocks(job)), 2 * job.window // job.refit)
        values += size**2 * (kept + 3 + 7 * threads) + 2 * len(job.ridge) * rows
        values += threads * size * (int(job.counts.max()) + 4096)
    require_memory(
        8 * values,
        f"It has {size:,} features, {job.periods:,} periods, a window of {job.window:,} and "
        f"{settings.draws:,} draws. Reduce the largest size, the window, the draws or the threads.",
    )


def _as_panel(factors: FactorReturns) -> tuple[StockPanel, np.ndarray]:
    """Factors as stocks, each held only after a period in which it had a return.

    A missing return earns nothing. The last period is open.
    """
    table = factors.returns.to_numpy(float)
    given = np.pad(np.nan_to_num(table), [(0, 1), (0, 0)])
    live = ~np.isnan(np.concatenate([table[:1], table]))
    times, columns = np.nonzero(live)
    earned = factors.returns.index.insert(len(table), factors.next_period)
    panel = StockPanel(
        periods=earned - 1,
        return_periods=earned,
        frequency=factors.frequency,
        periods_per_year=factors.periods_per_year,
        offsets=np.append(0, live.sum(1).cumsum()),
        stocks=columns.astype(np.int32),
        stock_names=np.array([str(name) for name in factors.returns.columns], object),
        characteristics=np.empty((len(times), 0), np.float32),
        characteristic_names=(),
        next_returns=np.where(times < len(table), given[times, columns], np.nan),
        counts=factors.counts,
        notes=factors.notes,
    )
    return panel, given
