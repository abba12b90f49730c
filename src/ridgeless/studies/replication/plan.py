"""Which backtests a replication runs, and how many draws each gets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from ridgeless.data.public.dataset import Dataset
from ridgeless.errors import InputError
from ridgeless.studies.backtest.scaling import PREDICTOR_YEARS, RETURN_YEARS
from ridgeless.studies.backtest.settings import DEFAULT_RIDGE, paper_sizes
from ridgeless.studies.replication import published

# Statistics of fewer months than this say next to nothing.
FEWEST_MONTHS = 24

# Every size costs a solve, which is slow in long windows. Those get only these sizes per month.
_COMPLEXITIES = (0.1, 0.25, 0.5, 0.8, 1, 1.25, 2, 3, 5, 8, 12, 20, 35, 60)
_IMPORTANCE_DRAWS = 16
_FULL_IMPORTANCE_DRAWS = 50


@dataclass(frozen=True, eq=False)
class PlannedBacktest:
    """One backtest to run. Its `role` names the member of `Replication` that gets the study."""

    role: str
    returns: pd.Series
    predictors: pd.DataFrame
    window: int
    sizes: tuple[int, ...]
    ridge: tuple[float, ...]
    draws: int
    dropped: str | None = None  # The predictor that is set to zero.


def plan(
    data: Dataset, lagged: Dataset, windows: tuple[int, ...], draws: int | None, full: bool
) -> list[PlannedBacktest]:
    """Every backtest of a replication. `windows` is in rising order."""
    returns, predictors = _paper_sample(data)
    _check_length(len(returns), windows[-1])
    planned = []
    for window in windows:
        sizes = paper_sizes(window) if full or window <= 12 else _few_sizes(window)
        count = draws or (published.DRAWS if full else _default_draws(window))
        curves = PlannedBacktest(
            "complex", returns, predictors, window, sizes, DEFAULT_RIDGE, count
        )
        linear_grid = (predictors.shape[1],), (0.0, published.RIDGE)
        planned += [PlannedBacktest("linear", returns, predictors, window, *linear_grid, 1), curves]

        headline = replace(curves, sizes=(published.SIZE,), ridge=(published.RIDGE,))
        if window == windows[0]:
            planned.append(replace(headline, role="lagged", predictors=_paper_sample(lagged)[1]))
        if window == published.IMPORTANCE_WINDOW:
            most = _FULL_IMPORTANCE_DRAWS if full else _IMPORTANCE_DRAWS
            planned += _importance_backtests(replace(headline, draws=min(count, most)))
        if (data.returns.index > published.LAST_MONTH).sum() >= published.MONTHS_A_YEAR:
            # Predictors keep their history, which scales them; returns keep only what the first
            # later forecast needs, so that the study covers exactly the later months.
            start = published.LAST_MONTH + 1 - window - RETURN_YEARS * published.MONTHS_A_YEAR
            recent = data.returns.loc[start:]
            planned.append(
                replace(headline, role="later", returns=recent, predictors=data.predictors)
            )
    return planned


def _paper_sample(data: Dataset) -> tuple[pd.Series, pd.DataFrame]:
    return data.returns.loc[: published.LAST_MONTH], data.predictors.loc[: published.LAST_MONTH]


def _check_length(months: int, window: int) -> None:
    warm_up = PREDICTOR_YEARS * published.MONTHS_A_YEAR + 1
    needed = warm_up + window + FEWEST_MONTHS
    if months < needed:
        raise InputError(
            f"The data have {months:,} complete months up to {published.LAST_MONTH}, where the "
            f"paper's sample ends. A window of {window:,} needs {needed:,}: {warm_up} to scale the "
            f"predictors, the window, and {FEWEST_MONTHS} to forecast. Use a longer file or a "
            "shorter window."
        )


def _default_draws(window: int) -> int:
    """200, 20 and 10 for the paper's windows: an even number, since cores come in pairs."""
    return 200 if window <= 12 else 2 * max(round(600 / window), 1)


def _few_sizes(window: int) -> tuple[int, ...]:
    sizes = {2, published.SIZE, *(2 * round(c * window / 2) for c in _COMPLEXITIES)}
    return tuple(sorted(size for size in sizes if 2 <= size <= published.SIZE))


def _importance_backtests(headline: PlannedBacktest) -> Iterator[PlannedBacktest]:
    # A constant predictor counts as zero and leaves the others their weights, so each draw is
    # compared with itself and much of its luck cancels.
    yield replace(headline, role="undropped")
    for name in headline.predictors:
        without = headline.predictors.assign(**{name: 0.0})
        yield replace(headline, role="dropped", dropped=name, predictors=without)
