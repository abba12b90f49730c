"""The next period's forecast and position, as a program and a reader get them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ridgeless.files import write_file
from ridgeless.folders import output_folder
from ridgeless.options.settings import settings_file
from ridgeless.report.screens import json_ready, json_text
from ridgeless.studies.backtest.settings import Settings
from ridgeless.studies.forecast.options import FORECAST_FILE
from ridgeless.studies.recipe import Recipe
from ridgeless.studies.result import Output, PathLike
from ridgeless.words import listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ridgeless.studies.adaptive.forecast_study import ForecastStudy
    from ridgeless.studies.adaptive.paths import AdaptiveSettings
    from ridgeless.studies.adaptive.result import AdaptiveStudy

# A forecast is often written in its backtest's folder, whose settings it must leave alone.
_SETTINGS_FILE = "forecast.toml"
_FORMATS = {"position": "{:+.3f}", "expected_return": "{:+.3%}", "forecast": "{:+.6g}"}
_NOT_TESTED = (
    "The rolling model's forecast comes without a test. For its verdict, run a backtest with the "
    "same settings."
)


@dataclass(frozen=True)
class Forecast(Output):
    """The headline model's forecast of the next period, and the position to hold in it.

    For a DataFrame of returns the numbers are Series by asset, NaN for one that has stopped
    or is warming up. Each position is then what the asset would get if it were traded alone.

    Attributes
    ----------
    as_of : pandas.Period
        The last row of the data.
    period : pandas.Period
        The period forecast, or the first of the horizon. For daily data, holidays are not known.
    forecast : float
        In scaled units: what `Evaluation.forecasts` will later show for `model`.
    expected_return : float
        The same as a decimal excess return over the horizon.
    position : float
        The share of capital to hold in the asset during `period`.
    weights : pandas.Series or None
        For several assets, each one's share of the whole capital in the portfolio that
        `ridgeless.evaluate` trades. They equal its weights if the same assets then have returns.
    settings : Settings or AdaptiveSettings
    missing : dict
        By asset, why it has no forecast.
    suspects : tuple of str
        The predictors that look like the future.
    smoothing : str
        What to know if the returns look smoothed or bounce; otherwise empty.
    last_date : pandas.Timestamp or None
        The latest date in the files, if the data came from `ridgeless.read`.
    baseline, deviation : float or None
        The adaptive model's forecast of the mean alone, and the standard deviation of the return
        about `expected_return`. Both are decimals.
    adaptive : AdaptiveStudy or None
        The fit behind an adaptive forecast, with its verdict and each predictor's part.
    study : AdaptiveStudy, ModelStudy or None
        The past forecasts behind `verdict`. The rolling model makes too few for one.
    model : str
        The name of the model that made the forecast.
    recipe : Recipe
        How to repeat the run.
    """

    as_of: pd.Period
    period: pd.Period
    forecast: float | pd.Series
    expected_return: float | pd.Series
    position: float | pd.Series
    settings: Settings | AdaptiveSettings
    missing: dict[Hashable, str] = field(default_factory=dict)
    suspects: tuple[str, ...] = ()
    smoothing: str = ""
    last_date: pd.Timestamp | None = field(default=None, repr=False)
    baseline: float | pd.Series | None = None
    deviation: float | pd.Series | None = None
    adaptive: AdaptiveStudy | None = field(default=None, repr=False, compare=False)
    model: str = field(default="rolling", repr=False)
    recipe: Recipe = field(kw_only=True, repr=False, compare=False)
    weights: pd.Series | None = field(default=None, kw_only=True, repr=False, compare=False)
    study: ForecastStudy | None = field(default=None, kw_only=True, repr=False, compare=False)

    @property
    def has_evidence(self) -> bool:
        """Whether `verdict` claims evidence."""
        return self.study is not None and self.study.has_evidence

    @property
    def verdict(self) -> str:
        """Whether the model's past forecasts show evidence, costs aside."""
        return _NOT_TESTED if self.study is None else str(self.study.verdict_finding())

    def summary(self) -> pd.DataFrame:
        """The numbers, with a row for each asset, or for one asset a row named by the period."""
        names = [*_FORMATS, "baseline", "deviation"]
        columns = {"weight": self.weights, **{name: getattr(self, name) for name in names}}
        known = {name: values for name, values in columns.items() if values is not None}
        return pd.DataFrame(known, None if isinstance(self.position, pd.Series) else [self.period])

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the position, or for several assets the portfolio's weights."""
        from matplotlib.ticker import PercentFormatter

        from ridgeless.report.charts import single_figure

        held = self.summary().iloc[:, 0].dropna()

        def draw(ax: Axes) -> None:
            ax.barh(list(map(str, held.index)), held.to_numpy(), height=0.6)
            ax.set_ylim(len(held), -1)
            ax.xaxis.set_major_formatter(PercentFormatter(1))
            ax.set_xlabel(f"Share of capital in {self.period}")

        return single_figure(draw, ax)

    @property
    def is_past(self) -> bool:
        """Whether every period forecast was over before today."""
        return bool((self.period + self.settings.horizon - 1).end_time < pd.Timestamp.now())

    @property
    def period_has_begun(self) -> bool:
        """Whether the files already reach into `period`."""
        return self.last_date is not None and self.last_date >= self.period.start_time

    @property
    def warnings(self) -> tuple[str, ...]:
        """What to read before the numbers, starting with whether the period is past."""
        sentences = []
        if self.is_past:
            sentences.append(
                f"This forecast is for {self.period}, which is already past: the data end in "
                f"{self.as_of}. Bring them up to date before you trade on it."
            )
        if self.model == "forecasts" and self.model in self.suspects:
            sentences.append(
                "This forecast cannot be trusted. The forecasts that were given look like the "
                "future, or like an in-sample fit."
            )
        elif self.suspects:
            sentences.append(
                "This forecast cannot be trusted. What looks like the future is among the "
                f"predictors: {listing(self.suspects)}."
            )
        if self.smoothing:
            sentences.append(self.smoothing)
        return tuple(sentences)

    @property
    def cautions(self) -> tuple[str, ...]:
        """The `warnings`, and one more if the period has begun."""
        return (*self.warnings, *self._begun_warning())

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`. The expected return is in the file's units.

        `units` says whether that is percent or decimal. The keys `verdict`, `evidence`, `is_past`,
        `period_has_begun` and `warnings` are there too.
        """
        in_percent = self.recipe.values.get("percent")
        unit = 100 if in_percent else 1
        values: dict[str, object] = {
            "is_past": self.is_past,
            "warnings": self.warnings,
            "verdict": self.verdict,
            "evidence": self.has_evidence,
            "model": self.model,
            "as_of": self.as_of,
            "period": self.period,
            "period_has_begun": self.period_has_begun,
            "horizon": self.settings.horizon,
            "forecast": self.forecast,
            "expected_return": self.expected_return * unit,
            "units": "percent" if in_percent else "decimal",
            "position": self.position,
        }
        if self.baseline is not None and self.deviation is not None:
            values |= {"baseline": self.baseline * unit, "deviation": self.deviation * unit}
        if isinstance(self.position, pd.Series):
            values |= {"weights": self.weights, "missing": self.missing}
        return json_ready(values)

    def to_text(self) -> str:
        """What the command prints: the warnings, the numbers, and what the verdict claims."""
        horizon = self.settings.horizon
        periods = self.period if horizon == 1 else f"the {horizon} periods from {self.period}"
        numbers = self._many_assets() if isinstance(self.position, pd.Series) else self._one_asset()
        heading = f"As of {self.as_of}, for {periods}:"
        claim = self.verdict if self.study is None else self.study.verdict_finding().claim
        claims = [] if self.suspects else [claim]
        return "\n".join([*self.warnings, heading, *numbers, *claims, *self._begun_warning()])

    def write(
        self, folder: PathLike, *, threads: int | None = None, settings: PathLike | None = None
    ) -> Path:
        """Write `forecast.json` and the settings in a folder, and return the path of the JSON.

        `settings` is the file that the run was read from, which is left as it is. Nothing is
        drawn, so `threads` has no effect.
        """
        source = None if settings is None else settings_file(settings)
        inputs: list[PathLike] = [*self.recipe.inputs, *filter(None, [source])]
        with output_folder(folder, "forecast", inputs=inputs, writes=[FORECAST_FILE]) as path:
            self.recipe.write(path / _SETTINGS_FILE, source)
            return write_file(path / FORECAST_FILE, json_text(self.to_dict()) + "\n")

    def __repr__(self) -> str:
        shown = [f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr]
        return "\n".join([*self.cautions, f"Forecast({', '.join(shown)})"])

    def _begun_warning(self) -> list[str]:
        if not self.period_has_begun:
            return []
        warning = (
            f"This forecast is for {self.period}, which has already begun: the data run to "
            f"{self.last_date:%Y-%m-%d}."
        )
        if not (self.recipe.values.get("end") or self.recipe.values.get("last_complete")):
            warning += " If that period is over, pass --last-complete to forecast the next."
        return [warning]

    def _one_asset(self) -> list[str]:
        lines = [
            f"  position         {self.position:+.3f} of capital",
            f"  expected return  {self.expected_return:+.3%}",
            f"  forecast         {self.forecast:+.6g} in scaled units",
        ]
        if self.baseline is not None:
            lines.append(f"  baseline         {self.baseline:+.3%} without the predictors")
            lines.append(f"  deviation        {self.deviation:.3%}")
        return lines

    def _many_assets(self) -> list[str]:
        table = pd.DataFrame({name: getattr(self, name) for name in _FORMATS})
        table["weight"] = self.weights
        formats = _FORMATS | {"weight": _FORMATS["position"]}
        formatters = {name: spec.format for name, spec in formats.items()}
        return [
            table.to_string(formatters=formatters, na_rep="-"),
            "A position is a share of the capital given to that asset.",
            "A weight is a share of the whole capital, in the portfolio that a backtest trades.",
            *(f"No forecast for {asset}. {why}" for asset, why in self.missing.items()),
        ]
