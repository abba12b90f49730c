"""The (period, asset) rows that are forecast, with their outcomes in units of risk."""

from dataclasses import dataclass

import numpy as np

from ridgeless.engine.adaptive.baseline import Baseline, fit_baseline
from ridgeless.engine.adaptive.dependence import row_weights
from ridgeless.engine.adaptive.sample import Array, Indices, Sample, shift
from ridgeless.engine.adaptive.trailing import running_total
from ridgeless.engine.adaptive.volatility import forecast_volatility

SOFTNESS = 2.5
PRIOR_ROWS = 12


@dataclass(frozen=True)
class Observations:
    """In time order, a `residual` is `loading` times a model's output, plus noise.

    `weight` is one over the noise's variance. It and the residual are known once the outcome is.
    """

    period: Indices
    asset: Indices
    loading: Array
    residual: Array
    weight: Array

    def before(self, period: int) -> int:
        """The number of rows in earlier periods."""
        return int(np.searchsorted(self.period, period))


@dataclass(frozen=True)
class Rows(Observations):
    """One for each period and asset. A model's output f adds `risk * loading * f` to the baseline.

    `target` and `stretch` are known once the row's outcome is; the rest at once.
    """

    volatility: Array
    risk: Array
    target: Array
    baseline: Array
    stretch: Array
    means: Baseline


def soften(residuals: Array) -> Array:
    """Residuals with their tails pulled in, which is nearly a Student likelihood's score."""
    return residuals / np.sqrt(1 + residuals**2 / SOFTNESS)


def pooled_mean(values: Array, prior: float) -> Array:
    """The mean over all assets and periods so far, as a column."""
    total = running_total(np.nansum(values, axis=1)) + PRIOR_ROWS * prior
    return (total / (np.isfinite(values).sum(axis=1).cumsum() + PRIOR_ROWS))[:, None]


def build_rows(sample: Sample) -> Rows:
    volatility, long_run = forecast_volatility(sample)
    means = fit_baseline(sample, volatility, long_run)
    baseline = sample.horizon * (means.constant + means.sharpe * volatility)
    # Volatility reverts to its long-run level within a year or so.
    recent = 1 / (1 + (sample.delay - 1) / sample.periods_per_year)
    risk = np.sqrt(sample.horizon * (recent * volatility**2 + (1 - recent) * long_run**2))
    target = sample.targets()
    errors = (target - baseline) / risk

    # Dividing by the average slope keeps a signal's size through the softening.
    stretch = 1 / pooled_mean((1 + errors**2 / SOFTNESS) ** -1.5, 0.7)
    softened = soften(errors)
    residual = stretch * (softened - pooled_mean(softened, 0))
    noise = pooled_mean(residual**2, 1)
    weight = row_weights(residual, sample.asset_classes) / (noise * sample.horizon)

    # An asset is forecast until it has been silent for a year.
    traded = running_total(np.isfinite(sample.returns).astype(float))
    alive = traded > shift(traded, sample.periods(1) + 1, fill=0)
    kept = np.nonzero(alive & np.isfinite(risk))
    return Rows(
        period=kept[0],
        asset=kept[1],
        volatility=volatility[kept],
        risk=risk[kept],
        # Halfway between a signal of constant size and one that grows with volatility.
        loading=np.sqrt(long_run / volatility)[kept],
        target=target[kept],
        baseline=baseline[kept],
        residual=np.nan_to_num(residual[kept]),
        weight=weight[kept],
        stretch=stretch[kept[0], 0],
        means=means,
    )


def by_period(sample: Sample, rows: Rows, values: Array) -> Array:
    """The rows' values as a table (period, asset)."""
    table = np.full(sample.returns.shape, np.nan)
    table[rows.period, rows.asset] = values
    return table


def residuals_as_of(sample: Sample, rows: Rows, past: Indices, period: int) -> Array:
    """Past rows' softened residuals from the baseline as it is estimated in `period`."""
    assets = rows.asset[past]
    constant = rows.means.constant[period, assets]
    mean = constant + rows.means.sharpe[period, assets] * rows.volatility[past]
    errors = (rows.target[past] - sample.horizon * mean) / rows.risk[past]
    return rows.stretch[past[-1]] * soften(errors)
