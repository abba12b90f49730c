"""What `ridgeless deep` found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from ridgeless.stats.statistics import SIGNIFICANT_T
from ridgeless.studies.deep.examples import Examples


@dataclass(frozen=True, eq=False, kw_only=True)
class DeepStudy:
    """A fitted ensemble and its scores, which are accuracies or, for a number, R².

    Attributes
    ----------
    examples : Examples
    estimator : DeepEnsembleClassifier or DeepEnsembleRegressor
    preset : str or None
        For images.
    stages : DataFrame
        The estimator's `validation_`, with its score as `validation`, and `test` beside it.
    comparisons : DataFrame
        By `model` and `sample`: `trained_on`, `tested_on`, `score`, `standard_error`, and for
        parts of the ensemble its `lead` over them and the `lead_error`.
    double_descent : DataFrame
        By `features`: the scores of flat `ridge` and of the `ridgeless` fit.
    predictions : DataFrame
        Each test example's name, `actual` target and `predicted` one.
    skipped_t : float
        If the target is smoothed or bounces, the t-statistic of the forecasts if used later.
    fit_seconds : float
    resumed : bool
        Whether the estimator came from a checkpoint.
    """

    examples: Examples
    estimator: Any
    preset: str | None
    stages: pd.DataFrame
    comparisons: pd.DataFrame
    double_descent: pd.DataFrame
    predictions: pd.DataFrame
    skipped_t: float
    fit_seconds: float
    resumed: bool

    @property
    def model(self) -> Any:
        """What predicts new data: a table's estimator comes after its encoder."""
        if self.examples.encoder is None:
            return self.estimator
        return Pipeline([("encoder", self.examples.encoder), ("ensemble", self.estimator)])

    @property
    def headline(self) -> pd.Series:
        """The chosen model's row of `comparisons`."""
        return self.comparisons.iloc[0]

    @property
    def beats_naive(self) -> bool:
        """Whether its lead over every naive forecast is clear of chance."""
        naive = self.comparisons[self.comparisons["model"].isin(["constant", "last_value"])]
        return bool((naive["lead"] > SIGNIFICANT_T * naive["lead_error"]).all())

    @property
    def has_evidence(self) -> bool:
        """Whether it beats the naive forecasts, and not only through smoothing or a bounce."""
        survives_skipping = not self.examples.echo.periods or self.skipped_t >= SIGNIFICANT_T
        return self.beats_naive and survives_skipping

    @property
    def chosen(self) -> pd.Series:
        """Its row of `stages`."""
        return self.stages[self.stages["chosen"]].iloc[0]

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """Test examples by actual class (rows) and predicted class (columns)."""
        actual, predicted = self.predictions["actual"], self.predictions["predicted"]
        classes = sorted({*self.estimator.classes_.tolist(), *actual})
        counts = pd.crosstab(actual, predicted)
        return counts.reindex(index=classes, columns=classes, fill_value=0)
