"""From a panel and options to a cross-sectional result."""

import os
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ridgeless.data.stocks.assets import read_test_assets
from ridgeless.data.stocks.panel import FactorReturns, StockPanel
from ridgeless.engine.checkpoint import digest_of
from ridgeless.engine.cluster import worker_device
from ridgeless.engine.cost import choose_device
from ridgeless.engine.cross_section.run import local_workers, run_draws
from ridgeless.engine.cross_section.sdf import managed_factors
from ridgeless.engine.run import tally_draws
from ridgeless.errors import InputError
from ridgeless.machine.cores import available_cores
from ridgeless.machine.options import Machine
from ridgeless.options.checks import switch
from ridgeless.studies.cross_section.fitting import fit_pooled, fit_sdf
from ridgeless.studies.cross_section.planning import (
    check_memory,
    input_hashes,
    linear_job,
    plan,
    seconds_per_draw,
)
from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.cross_section.scoring import Fitted, label
from ridgeless.studies.cross_section.settings import check_options, settle
from ridgeless.studies.provenance import Provenance, library_versions
from ridgeless.studies.solving import counting


def cross_section(
    panel: pd.DataFrame | str | os.PathLike[str] | StockPanel | FactorReturns,
    *,
    method: str = "sdf",
    window: int | None = None,
    sizes: Sequence[int] | int | None = None,
    ridge: Sequence[float] | float | None = None,
    draws: int | None = None,
    seed: int = 0,
    gamma: str | float | Sequence[float] | None = None,
    rerank: str | None = None,
    scale_ridge: bool = False,
    refit: int | None = None,
    precision: str | None = None,
    cost: float = 0.001,
    test_assets: pd.DataFrame | str | os.PathLike[str] | None = None,
    return_weights: bool = False,
    threads: int | None = None,
    device: str = "auto",
    client: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | Callable[[int], object] = False,
    **reading: Any,
) -> CrossSection:
    """Choose among stocks by ridge regression on random features of their characteristics.

    A row holds the return earned during its period and the characteristics known at that
    period's end. Do not lag them yourself: they are paired with the stock's next return.

    Parameters
    ----------
    panel : DataFrame or path
        A row for each date and stock, in any order; see `reading` for wide tables.
    method : {"sdf", "pooled"}
        "sdf" makes each feature a factor, and finds the stochastic discount factor by ridge of
        the constant 1 on those. "pooled" forecasts each stock's return and trades the deciles.
    window : int
        Training periods. By default testing starts after 24 periods (12 quarters), and the window
        grows with the past until it holds 60. Later periods never change an earlier result.
    sizes : int or sequence of int
        Numbers of features. Default up to 2,400 for "sdf" and 2,000 for "pooled". Ready-made
        factors are taken in a random order, and the largest size is all of them.
    ridge : float or sequence of float
        Shrinkage z, added to the mean of the features' products. Default 1e-5, 1e-4, ..., 1e3
        for "sdf", and 1e-3 to 1e3 for "pooled". The headline takes, at each date, the value that
        has done best before it, and the middle one for the first twelve periods.
    draws : int
        Independent draws of the weights. Default 2 for "sdf", 1 for "pooled", and 3 orders of
        ready-made factors.
    seed : int
        Draw d depends only on `(seed, d)` and the order of the characteristics.
    gamma : float or sequence of float
        Multiplies the weights; a sequence is a mixture. Default 0.5, 0.6, ..., 1, times
        sqrt(130 / K) if there are more than 130 characteristics, K.
    rerank : {"none", "demean", "rank"}
        What is done to each feature within each period. Default "rank" for "sdf" and "demean"
        for "pooled". "none" is the paper's method, and leaves market exposure in the cosines.
    scale_ridge : bool
        Multiply the shrinkage by the size.
    refit : int
        Periods between the fits of "pooled". Default a tenth of the window in whole years, at
        least a year and at most the window. While the default window grows, a fit serves at
        most a third as many periods as it trained on.
    precision : {"float32", "float64"}
        Of the features; regressions are in float64. Default "float32" unless a ridge is 0.
    cost : float
        Cost per unit of value traded: 0.001 is 10 basis points.
    test_assets : DataFrame or path
        A column of excess returns, in any unit, for each asset on which the SDF's pricing error
        is measured. Default the linear model's factors and the market.
    return_weights : bool
        Also keep the headline's weight on every stock in every period.
    threads, device, client, checkpoint, progress
        As in `ridgeless.backtest`.
    **reading
        How to read the panel: `date`, `id` and `target` name its columns. The rest are the
        fields of `ridgeless.data.stocks.options.PanelOptions`.

    Returns
    -------
    CrossSection

    Raises
    ------
    InputError
        For duplicate keys, too few periods, bad settings, or a job too large for memory.

    References
    ----------
    Didisheim, Ke, Kelly and Malamud, "APT or AIPT? The Surprising Dominance of Large Factor
    Models". Gu, Kelly and Xiu (2020), "Empirical Asset Pricing via Machine Learning".
    """
    options = check_options(
        {"method": method, "window": window, "sizes": sizes, "ridge": ridge, "draws": draws}
        | {"seed": seed, "gamma": gamma, "rerank": rerank, "scale_ridge": scale_ridge}
        | {"refit": refit, "precision": precision, "cost": cost}
    )
    return_weights = switch("return_weights", return_weights)
    if test_assets is not None and method != "sdf":
        raise InputError('test_assets are priced by an SDF. Leave them out, or use method="sdf".')
    computing = Machine(
        threads=threads, device=device, client=client, checkpoint=checkpoint, progress=progress
    )
    threads = computing.threads or available_cores()
    data = _read(panel, reading, threads)
    settings = settle(options, data)
    job, fit = plan(data, settings), fit_sdf if method == "sdf" else fit_pooled
    check_memory(job, settings, threads, return_weights)
    tested = slice(job.first, job.panel.realised)
    assets = None if job.given is None else job.given[tested]
    if test_assets is not None:
        table = read_test_assets(test_assets, job.panel.return_periods[tested])
        assets, settings = table.to_numpy(), replace(settings, test_assets=tuple(table))
    seconds, hashes = seconds_per_draw(job, method) * settings.draws, input_hashes(job)
    if client is None:
        device = choose_device(device, seconds / threads)
    else:
        device = worker_device(client, device, seconds)

    # More draws extend a checkpoint, and the cost and the test assets play no part in them.
    essentials = replace(settings, draws=0, cost=0.0, test_assets=())
    identify = partial(digest_of, astuple(essentials), hashes)
    start = partial(run_draws, job, fit, threads=threads, device=device, client=client)
    with counting(computing, settings.draws) as count:
        tally = tally_draws(start, settings.draws, checkpoint, identify, count)
        records = np.stack([tally.moments[draw] for draw in range(settings.draws)])
        headline = Fitted(job, records, (tally.high + tally.low)[0] / settings.draws)
        simple = linear_job(job)
        with local_workers(simple, threads) as workers:
            found, scores = fit(simple, workers, 0)
            if assets is None and method == "sdf":
                assets = np.column_stack([managed_factors(simple, workers, 0), job.market])[tested]
        linear = Fitted(simple, found[None], scores)
        provenance = Provenance(device, hashes, dict(library_versions()))
        return label(settings, headline, linear, assets, provenance, return_weights)


def _read(panel: Any, options: dict[str, Any], threads: int) -> StockPanel | FactorReturns:
    if not isinstance(panel, StockPanel | FactorReturns):
        from ridgeless.data.stocks.reading import read_panel

        return read_panel(panel, threads=threads, **options)
    if options:
        raise InputError(
            f"{min(options)!r} is not an option for a panel that is already read. Leave it out."
        )
    return panel
