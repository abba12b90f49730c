"""What a backtest of one asset may claim. The verdict's words and `has_evidence` both follow it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np

from ridgeless.data.checks.smoothing import Echo, serial_dependence
from ridgeless.data.checks.targets import are_levels
from ridgeless.stats.statistics import SIGNIFICANT_T, hac_alpha_t
from ridgeless.stats.trailing import delayed, trailing_mean
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS

if TYPE_CHECKING:
    from ridgeless.studies.backtest.result import Study

# Half the chance that SIGNIFICANT_T allows, because it is the second of two looks.
SECOND_LOOK_T = 2.24


class Claim(Enum):
    """The kinds of verdict."""

    UNTRUSTED = auto()
    LEVELS = auto()
    NO_VERDICT = auto()
    NO_EVIDENCE = auto()
    LONGER_WINDOW = auto()
    EVIDENCE = auto()

    @property
    def is_evidence(self) -> bool:
        """Whether such a verdict claims evidence."""
        return self in (Claim.LONGER_WINDOW, Claim.EVIDENCE)


@dataclass(frozen=True)
class AlphaTest:
    """The Newey-West t-statistics that a headline's alpha must pass.

    Attributes
    ----------
    t : float
        Against holding the scaled asset.
    unscaled_t : float
        Against holding the unscaled asset too. Dividing by a noisy volatility lowers a high Sharpe
        ratio, so a forecast that only undoes the division has an alpha against the scaled asset.
    echo : Echo
        Any smoothing or bounce in the returns.
    skipped : int
        The periods of that echo which the execution lag does not skip already.
    skipped_t : float
        `unscaled_t` with each forecast traded `skipped` periods later.
    """

    t: float
    unscaled_t: float
    echo: Echo
    skipped: int
    skipped_t: float

    @property
    def lowest(self) -> float:
        """The least of the three t-statistics, which decides the verdict."""
        return min(self.t, self.unscaled_t, self.skipped_t)

    @property
    def is_artefact(self) -> bool:
        """Whether an echo or the scaling may be all that there is to the forecasts' gains."""
        if self.skipped:
            return self.skipped_t < SIGNIFICANT_T
        return self.unscaled_t < SIGNIFICANT_T <= self.t

    def caveats(self) -> str:
        """Any sentences on what `t` alone would hide. Each starts with a space."""
        sentences = ""
        if self.skipped:
            late = "a period" if self.skipped == 1 else f"{self.skipped} periods"
            sentences += (
                f" {self.echo.describe()} That cannot be traded, so only what survives trading "
                f"each forecast {late} later counts: a t-statistic of {self.skipped_t:z.2f}. For "
                f"figures without it, run with execution_lag={self.echo.periods} "
                f"(--execution-lag {self.echo.periods})."
            )
        if self.unscaled_t < SIGNIFICANT_T <= self.t:
            sentences += (
                f" Against holding the unscaled asset too it is only {self.unscaled_t:z.2f}, so "
                "the model may just be undoing the scaling by volatility."
            )
        return sentences


@dataclass(frozen=True)
class Decision:
    """The kind of verdict, and the tests of the headline and of any longer window behind it."""

    claim: Claim
    headline: AlphaTest
    longer: AlphaTest | None


def decide(study: Study, longer: Study | None = None) -> Decision:
    """The verdict on one asset, given any second look with a longer window."""
    headline = alpha_test(study)
    second = None if longer is None else alpha_test(longer, headline.echo)
    if study.suspects:
        claim = Claim.UNTRUSTED
    elif len(study.returns) < FEWEST_FORECASTS or not math.isfinite(headline.t):
        claim = Claim.NO_VERDICT
    elif holds_levels(study):
        claim = Claim.LEVELS
    elif headline.lowest >= SIGNIFICANT_T:
        claim = Claim.EVIDENCE
    elif second is not None and second.lowest >= SECOND_LOOK_T:
        claim = Claim.LONGER_WINDOW
    else:
        claim = Claim.NO_EVIDENCE
    return Decision(claim, headline, second)


def alpha_test(study: Study, echo: Echo | None = None) -> AlphaTest:
    """Test the headline of one asset. By default, the echo is that of its own periods."""
    if echo is None:
        echo = serial_dependence(one_period_returns(study))
    skipped = max(echo.periods - study.settings.execution_lag, 0)
    unscaled_t = _t_against_holding(study, 0)
    skipped_t = _t_against_holding(study, skipped) if skipped else unscaled_t
    return AlphaTest(float(study.headline["alpha_t_hac"]), unscaled_t, echo, skipped, skipped_t)


def one_period_returns(study: Study) -> np.ndarray:
    """Each period's return over its volatility as known beforehand, of shape (time, assets)."""
    if study.history is None:
        returns = study.returns.to_numpy()
    else:
        volatility = study.history["volatility"].to_numpy()
        returns = study.history["period_return"].to_numpy()
        returns = returns / np.where(volatility > 0, volatility, np.nan)
    return returns.reshape(len(returns), -1)


def holds_levels(study: Study) -> bool:
    """Whether an asset's values look like prices or yields, which predict themselves."""
    if study.history is None:
        return False
    values = study.history["period_return"].to_pandas()
    table = values.to_frame() if values.ndim == 1 else values
    return any(are_levels(column.dropna()) for _, column in table.items())


def _t_against_holding(study: Study, skipped: int) -> float:
    """t(alpha) against the scaled and the unscaled asset; zero if they explain all the gains."""
    known = study.returns.notnull().to_numpy()
    scale = study.return_scale.to_numpy()[known]
    forecasts = delayed(study.forecasts.to_numpy()[:, -1, -1], skipped)[known]
    if study.history is None:
        returns = study.returns.to_numpy()[known] * scale
        horizon = 1
    else:
        returns = study.history["period_return"].to_numpy()[known]
        horizon = study.settings.horizon
    model, held = (trailing_mean(stake, horizon) for stake in (forecasts / scale, 1 / scale))
    return float(np.nan_to_num(hac_alpha_t(model * returns, held * returns, returns)))
