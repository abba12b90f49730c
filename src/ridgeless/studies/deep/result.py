"""The result of `ridgeless.deep`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from sklearn.pipeline import Pipeline

from ridgeless.estimators import storage
from ridgeless.estimators.levels import LevelForecaster
from ridgeless.files import write_file
from ridgeless.report.tables import Table, to_csv
from ridgeless.stats.statistics import SIGNIFICANT_T
from ridgeless.studies.deep.examples import Examples
from ridgeless.studies.deep.options import MODEL_FILE, PREDICTIONS_FILE
from ridgeless.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page
    from ridgeless.studies.deep.fitting import Estimator
    from ridgeless.studies.recipe import Recipe


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DeepStudy(Result):
    """A fitted ensemble and its scores, which are accuracies or, for a number, R².

    Attributes
    ----------
    examples : Examples
    estimator : DeepEnsembleClassifier or DeepEnsembleRegressor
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
    seconds, fit_seconds : float
        The time of the whole call, and of the fit alone.
    resumed : bool
        Whether the estimator came from a checkpoint.

    JSON keys
    ---------
    accuracy, test_r2, standard_error
        The score of a classification or of a regression on the test set, and its standard error.
    naive
        The forecast to beat: the training mean, the commonest class or the last value.
    task, lagged, trained_on, tested_on, depth
        What was done.
    comparisons, stages, seconds, fit_seconds, resumed
        As the attributes of those names.
    """

    examples: Examples
    estimator: Estimator
    recipe: Recipe
    stages: pd.DataFrame
    comparisons: pd.DataFrame
    double_descent: pd.DataFrame
    predictions: pd.DataFrame
    skipped_t: float
    seconds: float
    fit_seconds: float
    resumed: bool

    @property
    def model(self) -> Estimator | Pipeline | LevelForecaster:
        """What predicts new data: a table's estimator comes after its encoder."""
        if self.examples.encoder is None:
            return self.estimator
        pipeline = Pipeline([("encoder", self.examples.encoder), ("ensemble", self.estimator)])
        if self.examples.level_column is None:
            return pipeline
        return LevelForecaster(pipeline, self.examples.level_column)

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
        """The chosen model's row of `stages`."""
        return self.stages[self.stages["chosen"]].iloc[0]

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """Test examples by actual class (rows) and predicted class (columns)."""
        actual, predicted = self.predictions["actual"], self.predictions["predicted"]
        classes = sorted({*self.estimator.classes_.tolist(), *actual})
        counts = pd.crosstab(actual, predicted)
        return counts.reindex(index=classes, columns=classes, fill_value=0)

    def summary(self) -> pd.DataFrame:
        """The test scores of the model and of simpler ones, by `model` and `sample`."""
        return self.comparisons.set_index(["model", "sample"])

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Draw the confusion matrix, or for a number the actual against the predicted values."""
        from ridgeless.report.charts import single_figure
        from ridgeless.studies.deep.report.charts import confusion_chart, prediction_chart

        chart = confusion_chart(self) if self.examples.has_classes else prediction_chart(self)
        return single_figure(chart.panels[0], ax)

    def _findings(self) -> list[Finding]:
        from ridgeless.studies.deep.report.findings import deep_findings

        return deep_findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.deep.report.page import deep_page

        return deep_page(self)

    def _main_tables(self) -> list[Table]:
        from ridgeless.studies.deep.report.tables import comparison_table

        return [comparison_table(self)]

    def _json(self) -> dict[str, object]:
        examples = self.examples
        score = self.headline["score"]
        return {
            "accuracy": score if examples.has_classes else None,
            "naive": examples.naive,
            "seconds": self.seconds,
            "test_r2": None if examples.has_classes else score,
            "standard_error": self.headline["standard_error"],
            "task": examples.task,
            "lagged": examples.is_lagged,
            "trained_on": len(examples.train),
            "tested_on": len(examples.test),
            "depth": int(self.chosen["depth"]),
            "fit_seconds": self.fit_seconds,
            "resumed": self.resumed,
            "comparisons": self.comparisons,
            "stages": self.stages,
        }

    def _recipe(self) -> Recipe:
        return self.recipe

    def _write_own_files(self, folder: Path) -> None:
        storage.save(self.model, folder / MODEL_FILE)
        write_file(folder / PREDICTIONS_FILE, to_csv(self.predictions))

    def __repr__(self) -> str:
        return self.to_text()
