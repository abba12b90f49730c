"""The results of `ridgeless.theory.figures` and `ridgeless.theory.plan`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr

from ridgeless.studies.result import Result
from ridgeless.studies.theory.formulas import limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page
    from ridgeless.report.tables import Table
    from ridgeless.studies.recipe import Recipe


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Prediction(Result):
    """A result that follows from assumptions."""

    recipe: Recipe

    @property
    def has_evidence(self) -> bool:
        """False, since the theory tests nothing on data."""
        return False

    def _recipe(self) -> Recipe:
        return self.recipe

    def __repr__(self) -> str:
        return self.to_text()


@dataclass(frozen=True, eq=False)
class Curves:
    """Limits over (complexity, ridge), where complexity is `c * q`, and the same simulated."""

    limits: xr.Dataset
    simulated: xr.Dataset | None


@dataclass(frozen=True, eq=False, repr=False)
class Figures(_Prediction):
    """The curves of the paper's Figures 1 to 6.

    Attributes
    ----------
    signal, c : float
    correct : Curves
        Figures 1 to 3: the model sees every signal, and the true complexity grows.
    misspecified : Curves
        Figures 4 to 6: the true complexity is `c`, and the share that the model sees grows.
    infeasible : xarray.Dataset
        The performance of an investor who knows the coefficients.
    """

    signal: float
    c: float
    correct: Curves
    misspecified: Curves
    infeasible: xr.Dataset

    def summary(self) -> pd.DataFrame:
        """Performance at the optimal shrinkage, by the share `q` of the signals that is seen."""
        return limits(self.c, [0.05, 0.1, 0.25, 0.5, 1], "optimal", self.signal).to_dataframe()

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Draw the Sharpe ratio as the model sees more signals, as in Figure 6."""
        from ridgeless.report.charts import single_figure
        from ridgeless.studies.theory.report.figures import draw_curves

        return single_figure(partial(draw_curves, self, self.misspecified, "sharpe"), ax)

    def _findings(self) -> list[Finding]:
        from ridgeless.studies.theory.report.figures import theory_findings

        return theory_findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.theory.report.figures import theory_page

        return theory_page(self)

    def _main_tables(self) -> list[Table]:
        from ridgeless.studies.theory.report.figures import optimum_table

        return [optimum_table(self)]

    def _json(self) -> dict[str, object]:
        return {
            "signal": self.signal,
            "c": self.c,
            "infeasible": _as_lists(self.infeasible),
            "correct": _curves_json(self.correct),
            "misspecified": _curves_json(self.misspecified),
        }


def _curves_json(curves: Curves) -> dict[str, object]:
    simulated = None if curves.simulated is None else _as_lists(curves.simulated)
    return {**_as_lists(curves.limits), "simulated": simulated}


def _as_lists(dataset: xr.Dataset) -> dict[str, object]:
    return {str(name): values.to_numpy().tolist() for name, values in dataset.variables.items()}


@dataclass(frozen=True, eq=False, repr=False)
class Plan(_Prediction):
    """What the theory predicts for a user's predictors, at each model size.

    Attributes
    ----------
    table : DataFrame
        By size, ending with infinity: `optimal_ridge`, and at that ridge `r2`, `sharpe` (per
        period), `sharpe_annual`, `share_of_limit`, `periods_to_detect` and `years_to_detect`.
    enough_features : int or None
        The least of the sizes whose Sharpe ratio reaches 95% of the limit, if any does.
    best_r2, window, gamma
        The values that were assumed.
    frequency, rows
        The frequency of the data, and the number of its rows that were used.
    """

    table: pd.DataFrame
    enough_features: int | None
    best_r2: float
    window: int
    gamma: float
    frequency: str
    rows: int

    @property
    def assumptions(self) -> list[str]:
        """What must hold for the numbers to be right."""
        return [
            f"Someone who knew the true model would reach an R² of {self.best_r2:.3g} on "
            f"{self.frequency} returns. This is assumed, not measured.",
            "The true forecast is a random, unchanging mix of all Fourier features of the "
            f"predictors at gamma {self.gamma:.3g}, and the noise has a constant variance.",
            f"Each of the {self.window:,} training periods is drawn independently from "
            f"{self.rows:,} rows of the predictors. Slow predictors break this: neighbouring "
            "periods are alike, so a real rolling window can do better or worse.",
            "Those rows stand for all that the predictors can do. That flatters a narrow kernel, "
            "under which a row resembles little but itself.",
            "Features are not rescaled, there is no intercept, and trading is free. The formulas "
            "are limits, and are only approximate for short windows.",
            "Detection means a two-sided test at 5% that succeeds four times in five.",
        ]

    def summary(self) -> str:
        """The table, the findings and the assumptions, as text. `table` has the numbers."""
        return self.to_text()

    def to_text(self) -> str:
        """What the command prints: the table, the findings and the assumptions."""
        from ridgeless.studies.theory.report.plan import assumptions_text

        return f"{super().to_text()}\n\n{assumptions_text(self)}"

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Draw the predicted Sharpe ratio against model size."""
        from ridgeless.report.charts import single_figure
        from ridgeless.studies.theory.report.plan import draw_sharpe

        return single_figure(partial(draw_sharpe, self), ax)

    def _findings(self) -> list[Finding]:
        from ridgeless.studies.theory.report.plan import plan_findings

        return plan_findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.theory.report.plan import plan_page

        return plan_page(self)

    def _main_tables(self) -> list[Table]:
        from ridgeless.studies.theory.report.plan import plan_table

        return [plan_table(self)]

    def _json(self) -> dict[str, object]:
        return {
            "table": self.table.reset_index(),
            "enough_features": self.enough_features,
            "best_r2": self.best_r2,
            "window": self.window,
            "gamma": self.gamma,
            "frequency": self.frequency,
            "rows": self.rows,
            "assumptions": self.assumptions,
        }

    def _repr_html_(self) -> str:
        from ridgeless.studies.theory.report.plan import assumptions_html

        return f"{super()._repr_html_()}\n{assumptions_html(self)}"
