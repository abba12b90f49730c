"""Refits of the headline model on some of the predictors, to show which of them matter."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.studies.backtest.job import BacktestJob
from ridgeless.studies.backtest.scoring import headline_statistics
from ridgeless.studies.evaluate.options import ComparisonOptions
from ridgeless.studies.solving import Solve

_MOST_DRAWS = 4
_MAIN_DRAWS_PER_DRAW = 50


class PredictorSubsets:
    """The refits without each predictor, and with only the first few, as far as they are wanted.

    The predictors that are kept have the same random weights and gamma as in the main job, so a
    few draws show the change.
    """

    def __init__(self, main: BacktestJob, wanted: ComparisonOptions) -> None:
        self.main = main
        self.draws = min(max(main.settings.draws // _MAIN_DRAWS_PER_DRAW, 1), _MOST_DRAWS)
        self.counts_predictors = wanted.predictor_counts
        self.places = np.arange(len(main.settings.predictors))
        is_ranked = wanted.importance and len(self.places) > 1
        self.dropped = range(len(self.places) if is_ranked else 0)
        self.counts = range(1, len(self.places) if wanted.predictor_counts else 1)

    @property
    def total_draws(self) -> int:
        """The draws of all the refits, including the one with every predictor."""
        if not (self.dropped or self.counts_predictors):
            return 0
        return (1 + len(self.dropped) + len(self.counts)) * self.draws

    def tables(self, solve: Solve) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
        """An `Evaluation`'s `importance` and `by_predictor_count`."""
        if not self.total_draws:
            return None, None
        names = self.main.settings.predictors
        whole = self._refit(self.places >= 0, solve)
        importance = None
        if self.dropped:
            without = [self._refit(self.places != place, solve) for place in self.dropped]
            lost = pd.Series(whole) - pd.DataFrame(without, pd.Index(names, name="predictor"))
            importance = lost.sort_values("sharpe", ascending=False, kind="stable")
        by_count = None
        if self.counts_predictors:
            first = [self._refit(self.places < count, solve) for count in self.counts]
            by_count = pd.DataFrame([*first, whole], self.places + 1)
            by_count = by_count.rename_axis("predictors").assign(added=names)
        return importance, by_count

    def _refit(self, kept: np.ndarray, solve: Solve) -> dict[str, float]:
        """The headline's two ratios with the other predictors at zero.

        Each refit copies the predictors, so nothing else of it is kept.
        """
        problem = self.main.problem
        problem = replace(
            problem,
            inputs=problem.inputs * kept,
            sizes=problem.sizes[-1:],
            ridge=problem.ridge[-1:],
            return_weights=False,
        )
        settings = self.main.settings
        settings = replace(
            settings, sizes=settings.sizes[-1:], ridge=problem.ridge, draws=self.draws
        )
        job = replace(self.main, problem=problem, settings=settings)
        ratios = headline_statistics(job, solve(problem, self.draws))
        # No R²: a predictor at zero enlarges the forecasts, so any would seem to improve it.
        return {name: ratios[name] for name in ("sharpe", "information_ratio")}
