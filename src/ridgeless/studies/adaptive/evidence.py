"""The tests of an adaptive fit, and what they allow it to claim."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ridgeless.data.checks.smoothing import Echo, serial_dependence
from ridgeless.data.checks.targets import are_levels
from ridgeless.engine.adaptive import significance
from ridgeless.engine.adaptive.sample import shift
from ridgeless.stats.statistics import LEVEL
from ridgeless.stats.trailing import delayed
from ridgeless.studies.backtest.decision import Claim
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS

# Strong smoothing leaves a faint tail after any wait, so what survives must be clearer.
LEVEL_AFTER_ECHO = 0.005
INTERVAL = 0.9


@dataclass(frozen=True)
class Evidence:
    """The tests' p-values, and what they rest on.

    `skipped` is the most periods of smoothing or bounce that outlast the execution lag in any
    asset, and `echo` describes them. The test after skipping must pass at `level`.
    """

    p_values: dict[str, float]
    missable_r2: float
    echo: Echo
    skipped: int
    level: float

    def passes(self, tests: int = 1) -> bool:
        """Whether the predictors help, also after any echo, if this is one of so many `tests`."""
        helps = tests * self.p_values["predictors"] < LEVEL
        return bool(helps and tests * self.p_values["after_skipping"] < self.level)


def gather_evidence(fit: significance.Predictions) -> Evidence:
    """Test the fit as it is, and with each asset traded only once any echo has passed."""
    scaled = fit.sample.returns / shift(fit.deviation, 1)
    common = serial_dependence(scaled)
    own = [serial_dependence(column[:, None]) for column in scaled.T]
    periods = np.maximum([echo.periods for echo in own], common.periods)
    skipped = np.maximum(periods - fit.sample.lag, 0)
    reference = fit.without_predictors
    departures = zip((fit.with_predictors - reference).T, skipped, strict=True)
    late = np.column_stack([delayed(column, wait) for column, wait in departures])
    p_values = {
        "predictors": significance.predictors_test(fit).p_value,
        "after_skipping": significance.compare(fit, reference + late, reference).p_value,
        "timing": significance.timing_test(fit).p_value,
    }
    longest = max([common, *own], key=lambda echo: echo.periods)
    # Among many assets some echo by chance, so only what they share counts here.
    level = LEVEL_AFTER_ECHO if common.is_strong and common.periods > fit.sample.lag else LEVEL
    return Evidence(p_values, _missable_r2(fit), longest, int(skipped.max()), level)


def _missable_r2(fit: significance.Predictions) -> float:
    """The engine's figure, raised for the returns at which a typical predictor has no value."""
    sample = fit.sample
    traded = np.isfinite(sample.returns)
    if sample.predictors.shape[1] == 1:
        traded = traded.sum(axis=1, keepdims=True)
    covered = np.einsum("ta,tap->p", traded.astype(float), np.isfinite(sample.predictors))
    share = np.median(covered[covered > 0]) / traded.sum()
    r2 = significance.missable_r2(fit)
    return float(r2 / (r2 + share * (1 - r2)))


def decide(
    evidence: Evidence, returns: pd.DataFrame, periods: int, suspects: tuple[str, ...]
) -> Claim:
    """The kind of verdict on forecasts for this many periods."""
    if suspects:
        return Claim.UNTRUSTED
    if periods < FEWEST_FORECASTS:
        return Claim.NO_VERDICT
    if any(are_levels(column.dropna()) for _, column in returns.items()):
        return Claim.LEVELS
    return Claim.EVIDENCE if evidence.passes() else Claim.NO_EVIDENCE


def accuracy(rows: pd.DataFrame, shared: bool) -> pd.Series:
    """The R2 against each simple forecast, and the share of outcomes inside their intervals.

    Among many assets errors count in units of their deviation, so that no volatile one dominates.
    """
    scored = rows.dropna()
    forecasts = scored[["expected_return", "baseline", "historical_mean"]]
    errors = forecasts.rsub(scored["outcome"], axis=0)
    scaled = errors.div(scored["deviation"], axis=0)
    losses = ((scaled if shared else errors) ** 2).mean()
    is_inside = scaled["expected_return"].abs() <= ndtri((1 + INTERVAL) / 2)
    return pd.Series(
        {
            "forecasts": len(rows),
            "r2_baseline": 1 - losses["expected_return"] / losses["baseline"],
            "r2_historical_mean": 1 - losses["expected_return"] / losses["historical_mean"],
            "coverage": is_inside.mean(),
        }
    )
