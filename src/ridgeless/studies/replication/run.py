"""Run the paper's backtests."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ridgeless.data.public.welch_goyal import in_timings
from ridgeless.engine.cost import choose_device, seconds_per_draw
from ridgeless.machine.cluster import worker_threads
from ridgeless.machine.cores import available_cores
from ridgeless.options.checks import at_least_one, switch, whole_number
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.run import backtest
from ridgeless.studies.replication import published
from ridgeless.studies.replication.plan import Job, plan
from ridgeless.studies.replication.progress import announce, weighted_bar
from ridgeless.studies.replication.result import Replication


def replicate(
    path: str | os.PathLike[str] | None = None,
    *,
    window: int | Iterable[int] | None = None,
    full: bool = False,
    draws: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
    client: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Replication:
    """Replicate Table I and Figures 7 to 11 of Kelly, Malamud and Zhou (2024).

    The paper's tables use the months up to 2020-12 and, as the paper does, inflation a month
    before its publication. Lagged inflation and any later months are separate runs.

    Parameters
    ----------
    path : path, optional
        A Welch-Goyal file of any vintage. Without one, the data are downloaded.
    window : int or list of int, default (12, 60, 120)
        Training windows in months.
    full : bool, default False
        Use the paper's whole grid of sizes and its 1,000 draws in every window.
    draws : int, optional
        Draws of the random features in each window. The default is 200, 20 and 10 for the
        paper's windows. Predictor importance takes at most 16, or 50 with `full`.
    seed, threads, device, client, checkpoint
        As in `ridgeless.backtest`.
    progress : bool, default False
        Show a time estimate and a progress bar on standard error.

    Returns
    -------
    Replication
        The studies, and tables of them beside the published values.
    """
    windows, full = _windows(window), switch("full", full)
    seed = whole_number("seed", seed, least=0)
    draws = None if draws is None else whole_number("draws", draws, least=1)
    threads = None if threads is None else whole_number("threads", threads, least=1)
    data, lagged = in_timings((False, True), path)
    jobs = plan(data, lagged, windows, draws, full)

    if client is None:
        # Resolved for the whole plan: no single job might repay starting a GPU.
        cores = min(threads or available_cores(), available_cores())
        cpu_seconds = sum(job.draws * _draw_seconds(job, "cpu") for job in jobs)
        device = choose_device(device, cpu_seconds / cores)
        workers = 1 if device == "cuda" else cores
    else:
        workers = worker_threads(client)
    costs = [_draw_seconds(job, "cuda" if device == "cuda" else "cpu") for job in jobs]
    total = sum(job.draws * cost for job, cost in zip(jobs, costs, strict=True))
    if progress:
        announce(jobs, total / workers, device, workers)

    shared = {"threads": threads, "device": device, "client": client, "checkpoint": checkpoint}
    studies: dict[str, dict[Any, Study]] = defaultdict(dict)
    with weighted_bar(total, progress) as counter:
        for job, cost in zip(jobs, costs, strict=True):
            studies[job.role][job.key] = _run(job, seed, progress=counter(job, cost), **shared)
    return Replication(
        data=data,
        file_name=None if path is None else Path(path).name,
        full=full,
        draws=draws,
        complex=studies["complex"],
        linear=studies["linear"],
        lagged=studies["lagged"],
        later=studies["later"],
        undropped=studies["undropped"].get(published.IMPORTANCE_WINDOW),
        dropped=studies["dropped"],
    )


def _windows(window: Any) -> tuple[int, ...]:
    if window is None:
        return published.WINDOWS
    months = at_least_one("window", window)
    return tuple(sorted({whole_number("window", each, least=2) for each in months}))


def _draw_seconds(job: Job, device: str) -> float:
    if job.role == "linear":
        return 0.0  # Next to nothing, and counting it would project compile time onto the rest.
    rows, predictors = len(job.returns), job.predictors.shape[1]
    return seconds_per_draw(rows, predictors, job.window, job.sizes, len(job.ridge), device=device)


def _run(job: Job, seed: int, **options: Any) -> Study:
    if job.role == "linear":
        options["features"] = "linear"
    else:
        options |= {"sizes": job.sizes, "draws": job.draws, "seed": seed, "gamma": published.GAMMA}
    return backtest(job.returns, job.predictors, window=job.window, ridge=job.ridge, **options)
