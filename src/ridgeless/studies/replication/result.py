"""The result of a replication."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pandas as pd

from ridgeless.data.public.dataset import Dataset
from ridgeless.data.public.recessions import nber_recessions
from ridgeless.stats.statistics import SIGNIFICANT_T
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.replication import claims, curves, performance, published
from ridgeless.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.report.findings import Finding
    from ridgeless.report.page import Page
    from ridgeless.report.tables import Table
    from ridgeless.studies.recipe import Recipe


@dataclass(frozen=True, repr=False, eq=False)
class Replication(Result):
    """The backtests of a replication, and tables made from them.

    In the tables, a `published_` column holds the paper's value and an `_error` column a Monte
    Carlo standard error.

    Attributes
    ----------
    data : Dataset
        Everything read from the file, with inflation as the paper uses it.
    file_name : str or None
        None if the data were downloaded.
    complex, linear : dict of Study by window
        The random-feature and linear models, on the months up to 2020-12.
    lagged : dict of Study by window
        The largest model with inflation lagged to its publication, in the shortest window.
    later : dict of Study by window
        The largest model after 2020; empty unless the file has at least a year of that.
    undropped : Study or None
        The largest model of window 12, on the draws that `dropped` uses.
    dropped : dict of Study by predictor
        That model without each predictor; empty without window 12.
    """

    data: Dataset
    file_name: str | None
    recipe: Recipe
    complex: dict[int, Study]
    linear: dict[int, Study]
    lagged: dict[int, Study]
    later: dict[int, Study]
    undropped: Study | None
    dropped: dict[str, Study]

    @property
    def windows(self) -> tuple[int, ...]:
        """The training windows in rising order."""
        return tuple(self.complex)

    @property
    def sample(self) -> tuple[pd.Period, pd.Period]:
        """The first month of the first training window, and the last month forecast."""
        months = self.complex[self.windows[0]].returns.indexes["time"]
        return months[0] - self.windows[0], months[-1]

    @property
    def on_paper_sample(self) -> bool:
        """Whether the file covers the paper's months, so that comparisons are like for like."""
        return self.sample == (published.FIRST_MONTH, published.LAST_MONTH)

    @property
    def significant(self) -> pd.Series:
        """By window, whether the complex model's alpha counts, by plain and Newey-West errors."""
        return pd.Series(
            {
                window: study.has_evidence and float(study.headline["alpha_t"]) >= SIGNIFICANT_T
                for window, study in self.complex.items()
            }
        )

    @property
    def has_evidence(self) -> bool:
        """Whether the report claims a significant alpha in any window."""
        return bool(self.significant.any())

    @property
    def studies(self) -> dict[str, Study]:
        """Every backtest, by a name fit for a file."""
        by_window = {
            "complex": self.complex,
            "linear": self.linear,
            "inflation_lagged": self.lagged,
            "later": self.later,
        }
        named = {f"{role}_{w}": s for role, group in by_window.items() for w, s in group.items()}
        if self.undropped is not None:
            named["importance_all"] = self.undropped
        return named | {f"importance_without_{name}": s for name, s in self.dropped.items()}

    @cached_property
    def table(self) -> pd.DataFrame:
        """Table I, with a row for holding the scaled market in each window."""
        return self._stack(lambda w: performance.table_one(self.complex[w], self.linear[w]))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Figures 7 to 9: each statistic averaged over draws, by window, size and ridge."""
        return self._stack(lambda w: curves.curves(self.complex[w]))

    @cached_property
    def curve_points(self) -> pd.DataFrame:
        """Those curves beside the values read from the paper's plots."""
        return curves.curve_points(self.curves)

    @cached_property
    def positions(self) -> dict[int, pd.Series]:
        """Figure 10 before smoothing: the complex model's position by window and month held."""
        return {window: performance.position(study) for window, study in self.complex.items()}

    @cached_property
    def importance(self) -> pd.DataFrame | None:
        """Figure 11: what is lost without each predictor. None without window 12."""
        return None if self.undropped is None else curves.importance(self.undropped, self.dropped)

    @cached_property
    def strategies(self) -> pd.DataFrame:
        """The complex model beside holding, floored at zero, and mixed with the linear model."""
        return self._stack(lambda w: performance.strategies(self.complex[w], self.linear[w]))

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The complex model in each half, with inflation lagged, and after 2020."""
        return self._stack(
            lambda w: performance.samples(self.complex[w], self.lagged.get(w), self.later.get(w))
        )

    @cached_property
    def short_positions(self) -> pd.DataFrame:
        """How far the model is from long-only, beside base rates."""
        returns = self.data.returns
        return self._stack(lambda w: claims.short_positions(self.positions[w], returns, w))

    @cached_property
    def divestment(self) -> pd.DataFrame:
        """How often the position was low before NBER recessions, beside base rates."""
        peaks = nber_recessions()["peak"]
        return self._stack(lambda w: claims.divestment(self.positions[w], peaks, w))

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Correlations between the positions of different windows."""
        return claims.correlations(self.positions)

    def summary(self) -> pd.DataFrame:
        """Table I, by model, window and ridge."""
        return self.table.set_index(["model", "window", "ridge"])

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Draw the Sharpe ratio against complexity in the shortest window, beside the paper's."""
        from ridgeless.report.charts import single_figure
        from ridgeless.studies.replication.report.charts import draw_curve

        draw = partial(draw_curve, result=self, window=self.windows[0], statistic="sharpe")
        return single_figure(draw, ax)

    def _findings(self) -> list[Finding]:
        from ridgeless.studies.replication.report.findings import findings

        return findings(self)

    def _page(self) -> Page:
        from ridgeless.studies.replication.report.page import replication_page

        return replication_page(self)

    def _main_tables(self) -> list[Table]:
        from ridgeless.studies.replication.report.tables import table_one

        return [table_one(self)]

    def _json(self) -> dict[str, object]:
        start, end = self.sample
        return {
            "table": self.table,
            "strategies": self.strategies,
            "samples": self.samples,
            "short_positions": self.short_positions,
            "divestment": self.divestment,
            "correlations": self.correlations,
            "importance": self.importance,
            "curve_points": self.curve_points,
            "sample": {"start": start, "end": end, "paper": self.on_paper_sample},
        }

    def _recipe(self) -> Recipe:
        return self.recipe

    def _saved_studies(self) -> dict[str, Study]:
        return self.studies

    def _stack(self, table_of: Callable[[int], pd.DataFrame]) -> pd.DataFrame:
        return pd.concat([table_of(window) for window in self.windows], ignore_index=True)

    def __repr__(self) -> str:
        names = ["model", "window", "ridge", "sharpe", "published_sharpe", "information_ratio"]
        rows = self.table[names].round(2).to_string(index=False, na_rep="")
        return f"Replication on {self.sample[0]} to {self.sample[1]}\n{rows}"
