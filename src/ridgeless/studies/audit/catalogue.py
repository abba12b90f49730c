"""The tests of one asset's rolling backtest, in the order of the report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from ridgeless.studies.audit import anatomy, fragility, placebos, rivals
from ridgeless.studies.audit.case import Case
from ridgeless.studies.audit.evidence import Evidence

_Case = TypeVar("_Case")


@dataclass(frozen=True)
class Objection(Generic[_Case]):
    """A test, its question, what its statistic is, and what a small p-value rules out."""

    test: Callable[[_Case], Evidence]
    question: str
    measure: str
    explanation: str = ""


OBJECTIONS: dict[str, Objection[Case]] = {
    objection.test.__name__: objection
    for objection in (
        Objection(
            rivals.market,
            "Is there any alpha?",
            "t(alpha) beyond holding",
            "it only holds the asset",
        ),
        Objection(anatomy.weights, "What does the model do?", "Correlation of weights with calm"),
        Objection(
            rivals.momentum,
            "Is it volatility-timed momentum?",
            "t(alpha) beyond the rule",
            "it is volatility-timed momentum",
        ),
        Objection(
            rivals.kernel,
            "Does size matter beyond a kernel?",
            "Correlation of forecasts",
            "a Gaussian kernel earns the same alpha",
        ),
        Objection(anatomy.reversal, "Does it learn, or always chase?", "Mean t(alpha)"),
        Objection(
            placebos.shifted_predictors,
            "Do the predictors' dates matter?",
            "Information ratio",
            "predictors from the wrong dates would do as well",
        ),
        Objection(
            placebos.bootstrap_predictors,
            "Would look-alike noise do?",
            "Information ratio",
            "artificial predictors would do as well",
        ),
        Objection(
            placebos.noise_returns,
            "Does the curve rise on noise?",
            "Sharpe ratio",
            "unpredictable returns would give the same Sharpe ratio",
        ),
        Objection(
            rivals.intercept,
            "Is the rise just a learned mean?",
            "t(alpha) with an intercept",
            "the features only stand in for an intercept",
        ),
        Objection(anatomy.aggregation, "Is the average tradable?", "Sharpe gained by averaging"),
        Objection(
            rivals.trailing_mean,
            "Is it the moving average?",
            "Correlation of forecasts",
            "it is the moving average of returns",
        ),
        Objection(
            rivals.simple_model,
            "Would linear ridge do?",
            "t(alpha) beyond linear ridge",
            "linear ridge earns the same alpha",
        ),
        Objection(
            fragility.publication_lag, "Does it need data not yet out?", "Largest fall in Sharpe"
        ),
        Objection(fragility.noisy_predictors, "How fragile is it?", "Sharpe at noise 0.25"),
        Objection(anatomy.effective_size, "How many parameters, really?", "Effective parameters"),
        Objection(
            placebos.search,
            "Is the best cell luck?",
            "Largest t(alpha) in the grid",
            "the best size and shrinkage are luck",
        ),
        Objection(
            fragility.subperiods,
            "Does it last?",
            "t(alpha) in the second half",
            "there is no alpha in the second half",
        ),
    )
}
