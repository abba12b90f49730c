"""Run the paper's backtests."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ridgeless.data.public.welch_goyal import in_timings
from ridgeless.engine.cost import choose_device, seconds_per_draw
from ridgeless.machine.cluster import worker_threads
from ridgeless.machine.cores import available_cores
from ridgeless.options import takes
from ridgeless.options.checks import listed
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.run import backtest
from ridgeless.studies.recipe import Recipe
from ridgeless.studies.replication import published
from ridgeless.studies.replication.options import ReplicationRequest
from ridgeless.studies.replication.plan import PlannedBacktest, plan
from ridgeless.studies.replication.progress import announce, weighted_bar
from ridgeless.studies.replication.result import Replication


@takes(ReplicationRequest, positional=["path"])
def replicate(request: ReplicationRequest) -> Replication:
    """Replicate Table I and Figures 7 to 11 of Kelly, Malamud and Zhou (2024).

    The paper's tables use the months up to 2020-12 and, as the paper does, inflation a month
    before its publication. Lagged inflation and any later months are separate runs.

    Returns
    -------
    Replication
        The studies, and tables of them beside the published values.

    Notes
    -----
    Curves average each statistic over the draws, and everything else averages the forecasts first.
    A Monte Carlo error is the standard deviation across single draws, over the root of their
    number. Figure 11 sets each predictor to zero in turn and keeps the random weights, so that few
    draws suffice. It needs window 12. Complexity is drawn on a log axis.
    """
    windows = published.WINDOWS if request.window is None else tuple(listed(request.window))
    data, lagged = in_timings((False, True), request.path)
    planned = plan(data, lagged, windows, request.draws, request.full)

    device, workers = _processors(planned, request)
    # Float32 moves no printed figure. It has not run on a card, so a GPU keeps float64.
    precision = request.precision or ("float64" if device == "cuda" else "float32")
    costs = [_draw_seconds(each, "cuda" if device == "cuda" else "cpu") for each in planned]
    total = sum(each.draws * cost for each, cost in zip(planned, costs, strict=True))
    if request.progress:
        speed = workers * (2 if precision == "float32" else 1)
        announce(planned, total / speed, device, workers)

    by_window: dict[str, dict[int, Study]] = defaultdict(dict)
    dropped: dict[str, Study] = {}
    with weighted_bar(total, request.progress) as counter:
        for each, cost in zip(planned, costs, strict=True):
            study = _run(each, request, device, precision, counter(each, cost))
            if each.dropped is None:
                by_window[each.role][each.window] = study
            else:
                dropped[each.dropped] = study
    return Replication(
        data=data,
        file_name=None if request.path is None else Path(request.path).name,
        recipe=Recipe.of("replicate", replace(request, window=windows)),
        complex=by_window["complex"],
        linear=by_window["linear"],
        lagged=by_window["lagged"],
        later=by_window["later"],
        undropped=by_window["undropped"].get(published.IMPORTANCE_WINDOW),
        dropped=dropped,
    )


def _processors(planned: list[PlannedBacktest], request: ReplicationRequest) -> tuple[str, int]:
    """The device and the number of workers. A GPU may repay the whole plan but no part of it."""
    if request.client is not None:
        return request.device, worker_threads(request.client)
    cores = min(request.threads or available_cores(), available_cores())
    cpu_seconds = sum(each.draws * _draw_seconds(each, "cpu") for each in planned)
    device = choose_device(request.device, cpu_seconds / cores)
    return device, 1 if device == "cuda" else cores


def _draw_seconds(planned: PlannedBacktest, device: str) -> float:
    if planned.role == "linear":
        return 0.0  # Next to nothing, and counting it would project compile time onto the rest.
    shape = len(planned.returns), planned.predictors.shape[1]
    return seconds_per_draw(
        *shape, planned.window, planned.sizes, len(planned.ridge), device=device
    )


def _run(
    planned: PlannedBacktest,
    request: ReplicationRequest,
    device: str,
    precision: str,
    progress: Callable[[int], None],
) -> Study:
    run = partial(
        backtest,
        planned.returns,
        planned.predictors,
        window=planned.window,
        ridge=planned.ridge,
        threads=request.threads,
        device=device,
        client=request.client,
        checkpoint=request.checkpoint,
        progress=progress,
    )
    if planned.role == "linear":
        return run(features="linear")
    return run(
        sizes=planned.sizes,
        gamma=published.GAMMA,
        precision=precision,
        draws=planned.draws,
        seed=request.seed,
    )
