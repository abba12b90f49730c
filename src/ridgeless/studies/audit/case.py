"""The model under audit, and the fits that its tests share."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from ridgeless.engine.problem import GivenColumns, Problem, RandomFeatures
from ridgeless.engine.run import Outcome
from ridgeless.stats.statistics import alpha_statistics, from_moments, sharpe_ratio
from ridgeless.studies.audit.evidence import Design
from ridgeless.studies.backtest.decision import Decision, decide
from ridgeless.studies.backtest.job import BacktestJob
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS

PATHS = 999
_PATHS_AT_ONCE = 37


class Skip(Exception):
    """A test cannot run on this case. The message says why."""


def random_stream(seed: int, test: str) -> np.random.Generator:
    """A stream for each test, so that its result does not depend on which others run."""
    return np.random.default_rng([seed, zlib.crc32(test.encode())])


@dataclass(frozen=True, eq=False)
class Case:
    """The backtest under audit, with the fits that several tests need.

    Its series have a first axis of members: the mean over draws alone, or else every draw. A test
    computes its statistic for each member and averages, which serves both ways to average.
    """

    job: BacktestJob
    study: Study
    design: Design
    solve: Callable[[Problem, int], Outcome]
    seed: int

    @cached_property
    def problem(self) -> Problem:
        """The engine's problem at only the headline's size and ridge."""
        grid = self.job.problem
        return replace(grid, sizes=grid.sizes[-1:], ridge=grid.ridge[-1:], return_weights=False)

    @cached_property
    def has_alpha_t(self) -> bool:
        """Whether the t-statistic of the headline's alpha is defined."""
        return bool(np.isfinite(self.study.headline["alpha_t_hac"]))

    @cached_property
    def decision(self) -> Decision:
        return decide(self.study)

    @property
    def is_artefact(self) -> bool:
        """Whether an echo or the scaling may be all that there is to the gains."""
        return self.decision.headline.is_artefact

    @property
    def realised(self) -> np.ndarray:
        """The returns that were forecast."""
        return self.problem.targets[self.problem.span :, 0]

    @property
    def time(self) -> pd.Index:
        return self.study.forecasts.indexes["time"]

    @cached_property
    def curve(self) -> pd.Series:
        """A draw's mean Sharpe ratio by size, at the headline's ridge."""
        return self.study.metrics["sharpe"].isel(ridge=-1).mean("draw").to_series()

    @cached_property
    def past_returns(self) -> np.ndarray:
        """The returns that each forecast was trained on, oldest first: (time, window)."""
        return self.windows(self.problem.targets[:, 0])

    @cached_property
    def weights(self) -> np.ndarray:
        """Each forecast's weights on `past_returns`: (members, time, window)."""
        self.require_rolling_window()
        fits = self._members(replace(self.problem, return_weights=True), self.design.weight_draws)
        return np.ascontiguousarray(fits[:, 1:].swapaxes(1, 2))

    @cached_property
    def forecasts(self) -> np.ndarray:
        """The headline's forecasts: (members, time)."""
        if self.design.average == "forecasts":
            return self.study.forecasts.to_numpy()[None, :, -1, -1]
        if self.problem.expanding:
            return self._members(self.problem, self.design.weight_draws)[:, 0]
        return self.from_weights

    @property
    def from_weights(self) -> np.ndarray:
        """`forecasts` from only the draws behind `weights`."""
        return np.vecdot(self.weights, self.past_returns)

    @property
    def window_mean(self) -> np.ndarray:
        """The mean of the returns that each forecast was trained on."""
        assert self.study.history is not None
        name = "historical_mean" if self.problem.expanding else "trailing_mean"
        return self.study.history[name].to_numpy()

    @cached_property
    def few_draws(self) -> np.ndarray:
        """`forecasts` from only the draws that refits use, so that like is compared with like."""
        return self.refit()

    @cached_property
    def calmness(self) -> np.ndarray:
        """One over the predictors' mean variance in each window; zero if none of them moved."""
        variances = [self.windows(column).var(-1, ddof=1) for column in self.problem.inputs.T]
        variance = np.mean(variances, axis=0)
        moved = variance > 1e-24 * np.mean(self.windows((self.problem.inputs**2).mean(1)), -1)
        return moved / np.where(moved, variance, 1.0)

    def require_testable(self) -> None:
        """Skip a test if none can run on this backtest."""
        if self.job.settings.horizon > 1:
            raise Skip("The test needs returns that do not overlap, so a horizon of 1.")
        if self.problem.windows < FEWEST_FORECASTS:
            raise Skip(
                f"A test needs {FEWEST_FORECASTS} forecasts, and there are {self.problem.windows}. "
                "Supply more data or shorten the window."
            )
        if np.isnan(self.problem.targets).any():
            raise Skip(
                "After a year of zero returns there is no volatility to scale by, which leaves a "
                "gap. Raise volatility_floor, or start after the zeros."
            )
        if not self.has_alpha_t:
            raise Skip("The strategy's returns do not vary apart from the asset's.")

    def require_rolling_window(self) -> None:
        if self.problem.expanding:
            raise Skip("This test needs a rolling window, and the backtest's expands.")

    def windows(self, series: np.ndarray) -> np.ndarray:
        """A series (..., rows) as each forecast's training rows: (..., time, window)."""
        every = sliding_window_view(series, self.problem.window, axis=-1)
        return every[..., : self.problem.windows, :]

    def refit(self, draws: int | None = None, **changes: Any) -> np.ndarray:
        """Forecasts (members, time) after these changes to the problem; few draws by default."""
        problem = replace(self.problem, **changes)
        return self._members(problem, draws or self.design.refit_draws)[:, 0]

    def sharpe_by_size(self, draws: int, **changes: Any) -> np.ndarray:
        """A draw's mean Sharpe ratio after these changes to the problem: (targets, sizes)."""
        problem = replace(self.problem, sizes=self.job.problem.sizes, **changes)
        sums = self.solve(problem, draws).moments[:, :, 0]
        by_target = zip(sums, problem.targets[problem.span :].T, strict=True)
        per_year = self.study.settings.periods_per_year
        return np.array([from_moments(*pair, per_year)["sharpe"].mean(-1) for pair in by_target])

    def on_paths(
        self,
        simulate: Callable[[int], np.ndarray],
        statistic: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """A statistic of (gains, returns) on each of `PATHS` series from `simulate(count)`.

        The weights depend on the predictors alone, so other returns need no refit.
        """
        values = []
        for _ in range(PATHS // _PATHS_AT_ONCE):
            paths = simulate(_PATHS_AT_ONCE)
            past = self.windows(paths)
            realised = paths[:, self.problem.span :]
            # (time, members, window) by (time, window, paths)
            forecasts = self.weights.swapaxes(0, 1) @ past.transpose(1, 2, 0).copy()
            by_path = zip(forecasts.T, realised, strict=True)
            values += [statistic(each * path, path).mean() for each, path in by_path]
        return np.array(values)

    def sharpe(self, gains: np.ndarray) -> np.ndarray:
        return sharpe_ratio(gains, self.study.settings.periods_per_year)

    def mean_sharpe(self, forecasts: np.ndarray) -> float:
        return float(self.sharpe(forecasts * self.realised).mean())

    def alpha(
        self, gains: np.ndarray, statistic: str, asset: np.ndarray | None = None
    ) -> np.ndarray:
        """`information_ratio` or `alpha_t` against holding the asset, by default the real one."""
        per_year = self.study.settings.periods_per_year
        held = self.realised if asset is None else asset
        return alpha_statistics(gains, held, per_year)[statistic]

    def random(self, test: str) -> np.random.Generator:
        return random_stream(self.seed, test)

    def _members(self, problem: Problem, draws: int) -> np.ndarray:
        """The engine's outputs for each member: (members, outputs, time)."""
        if self.design.average == "forecasts":
            runs = [self.solve(problem, draws)]
        else:
            runs = [self.solve(_one_draw(problem, draw), 1) for draw in range(draws)]
        return np.array([outcome.forecasts[:, 0, 0] for outcome in runs])


def _one_draw(problem: Problem, draw: int) -> Problem:
    """The problem whose first draw is this one; the engine returns only means over draws."""
    model = problem.model
    if isinstance(model, GivenColumns):
        columns = model.make(problem.inputs, draw)
        return replace(problem, model=GivenColumns(lambda inputs, _: columns))
    if not isinstance(model, RandomFeatures):
        return problem
    # The gammas go into the weights, because their turns in a mixture depend on the draw.
    weights = model.weights([draw], range(problem.sizes[-1]), problem.inputs.shape[1], np.asarray)
    return replace(problem, model=replace(model, gamma=(1.0,), own_weights=weights))
