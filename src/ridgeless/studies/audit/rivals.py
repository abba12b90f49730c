"""Tests that ask whether a simpler strategy already earns the model's alpha."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.engine.problem import GaussianKernel
from ridgeless.stats.statistics import SIGNIFICANT_T
from ridgeless.studies.audit.case import Case, Skip
from ridgeless.studies.audit.evidence import Evidence
from ridgeless.studies.audit.inference import alpha_p, correlation, spanning_t
from ridgeless.studies.backtest.models import choose_model
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS

LINEAR_RIDGE = (0.01, 0.1, 1.0, 10.0)


def market(case: Case) -> Evidence:
    """The model's alpha against holding the asset."""
    gains = case.forecasts * case.realised
    t = _t_beyond(case, case.forecasts)
    figures = {
        "information_ratio": case.alpha(gains, "information_ratio").mean(),
        "alpha_t": case.alpha(gains, "alpha_t").mean(),
        "sharpe": case.mean_sharpe(case.forecasts),
        "sharpe_holding": case.sharpe(case.realised),
    }
    sentence = (
        "The model has a Sharpe ratio of {sharpe:z.2f}, and holding the asset has "
        "{sharpe_holding:z.2f}. What holding does not explain has an information ratio of "
        "{information_ratio:z.2f}, with a t-statistic of {alpha_t_hac:z.2f} ({alpha_t:z.2f} with "
        "plain errors)."
    )
    test = case.decision.headline
    # Where the backtest's verdict would not count this alpha, the p-value does not either.
    counted = t if test.lowest >= SIGNIFICANT_T or t < SIGNIFICANT_T else test.lowest
    found = regression_evidence(
        t, t, sentence + test.caveats(), figures, _returns(case, model=gains.mean(0))
    )
    return replace(found, p_value=alpha_p(counted))


def momentum(case: Case) -> Evidence:
    """The model's alpha beyond volatility-timed momentum."""
    rule = case.calmness * (case.past_returns @ np.arange(1, case.problem.window + 1))
    gains = case.forecasts * case.realised
    rule_gains = rule * case.realised
    t = _t_beyond(case, case.forecasts, rule)
    figures = {
        "alpha_t_hac_before": _t_beyond(case, case.forecasts),
        "alpha_t_before": case.alpha(gains, "alpha_t").mean(),
        "rule_information_ratio": case.alpha(rule_gains, "information_ratio"),
        "rule_alpha_t": case.alpha(rule_gains, "alpha_t"),
        "correlation": correlation(case.forecasts, rule),
    }
    sentence = (
        "A rule that follows recent returns, and bets more when the predictors are calm, has an "
        "information ratio of {rule_information_ratio:z.2f} with no fitting at all. Allowing for "
        "it takes the t-statistic of the model's alpha from {alpha_t_hac_before:z.2f} to "
        "{alpha_t_hac:z.2f}."
    )
    return regression_evidence(
        t, t, sentence, figures, _returns(case, model=gains.mean(0), rival=rule_gains)
    )


def kernel(case: Case) -> Evidence:
    """The model against the Gaussian kernel that its features approach."""
    case.require_rolling_window()
    settings = case.study.settings
    problem = case.problem
    if settings.features != "fourier":
        raise Skip(f"The kernel is the limit of Fourier features; these are {settings.features}.")
    # Rescaled features and the kernel have penalties in different units, so compare them where
    # the penalty matters least. Unscaled, P features have P / 2 times the kernel's Gram matrix.
    least = settings.ridge[0]
    model = case.study.forecasts.to_numpy()[None, :, -1, 0]
    if least == settings.ridge[-1]:
        model = case.forecasts
    exact = replace(
        problem,
        model=GaussianKernel(problem.model.gamma),  # type: ignore[union-attr]
        sizes=(problem.window,),
        ridge=(2 * least / problem.sizes[-1],),
        rescale=False,
    )
    rival = case.solve(exact, 1).forecasts[0, 0, 0]
    lead = f"At the grid's least shrinkage (z = {least:,g}), the"
    return _resemblance(case, model, rival, lead, "a Gaussian kernel, which has no random features")


def trailing_mean(case: Case) -> Evidence:
    """The model against the mean return of its window."""
    return _resemblance(case, case.forecasts, case.window_mean, "The", "the window's mean return")


def simple_model(case: Case) -> Evidence:
    """The model's alpha beyond linear ridge on all the past."""
    problem = case.problem
    choice = choose_model("linear", problem.inputs, problem.window, None, "auto", None, 0)
    # The linear model stays out of the market until it has more rows than predictors.
    wait = max(choice.sizes[0] + 1 - problem.window, 0)
    if problem.windows - wait < FEWEST_FORECASTS:
        raise Skip(f"There are too few periods for a linear fit on {choice.sizes[0]} predictors.")
    linear = replace(
        problem,
        window=problem.window + wait,
        model=choice.model,
        sizes=choice.sizes,
        ridge=LINEAR_RIDGE,
        rescale=True,
        intercept=True,
        expanding=True,
    )
    rivals = np.pad(case.solve(linear, 1).forecasts[0, 0], ((0, 0), (wait, 0)))
    sharpes = case.sharpe(rivals * case.realised)
    t = _t_beyond(case, case.forecasts, *rivals)
    return linear_evidence(t, case.mean_sharpe(case.forecasts), sharpes)


def linear_evidence(t: float, own: float, sharpes: np.ndarray) -> Evidence:
    """What `simple_model` says, given the Sharpe ratios of the model and of each penalty."""
    figures = {"sharpe": own, "lowest_sharpe": sharpes.min(), "highest_sharpe": sharpes.max()}
    sentence = (
        "Linear ridge with an intercept, fitted on all the past, has a Sharpe ratio of "
        "{lowest_sharpe:z.2f} to {highest_sharpe:z.2f} by penalty, against the model's "
        "{sharpe:z.2f}. Beyond those four strategies, the model's alpha has a t-statistic of "
        "{alpha_t_hac:z.2f}."
    )
    data = pd.DataFrame({"sharpe": sharpes}, pd.Index(LINEAR_RIDGE, name="ridge"))
    return regression_evidence(t, t, sentence, figures, data)


def intercept(case: Case) -> Evidence:
    """The model against the same model with an intercept."""
    # Small models vary much between draws, so their curve needs more than other refits.
    draws = min(5 * case.design.refit_draws, case.study.settings.draws)
    other_curve = case.sharpe_by_size(draws, intercept=not case.problem.intercept)[0]
    if case.problem.intercept:
        data = pd.DataFrame({"with_intercept": case.curve, "without": other_curve})
        forecasts = case.forecasts
    else:
        data = pd.DataFrame({"with_intercept": other_curve, "without": case.curve})
        forecasts = case.refit(draws, intercept=True)
    mean = case.window_mean
    t = _t_beyond(case, forecasts, mean)
    figures = {
        "smallest": data["with_intercept"].iloc[0],
        "largest": data["with_intercept"].iloc[-1],
        "smallest_without": data["without"].iloc[0],
        "largest_without": data["without"].iloc[-1],
        "draws": draws,
        "trailing_mean": case.mean_sharpe(mean),
    }
    rise = (
        "From the smallest model to the largest, the Sharpe ratio goes from "
        "{smallest_without:z.2f} to {largest_without:z.2f} without an intercept, and from "
        "{smallest:z.2f} to {largest:z.2f} with one."
        if len(data) > 1
        else "The Sharpe ratio is {largest_without:z.2f} without an intercept and "
        "{largest:z.2f} with one."
    )
    sentence = rise + (
        " The window's mean alone has {trailing_mean:z.2f}. Beyond that mean, the alpha of the "
        "largest model with an intercept has a t-statistic of {alpha_t_hac:z.2f}."
    )
    return regression_evidence(t, t, sentence, figures, data)


def _resemblance(
    case: Case, model: np.ndarray, rival: np.ndarray, lead: str, name: str
) -> Evidence:
    figures = {
        "correlation": correlation(model, rival),
        "sharpe": case.mean_sharpe(model),
        "rival_sharpe": case.mean_sharpe(rival),
    }
    sentence = (
        f"{lead} model's forecasts have a correlation of {{correlation:z.2f}} with {name}. The "
        "model's Sharpe ratio is {sharpe:z.2f} and this rival's is {rival_sharpe:z.2f}. Beyond the "
        "rival, the model's alpha has a t-statistic of {alpha_t_hac:z.2f}."
    )
    data = pd.DataFrame({"model": model.mean(0), "rival": rival}, case.time)
    return regression_evidence(
        figures["correlation"], _t_beyond(case, model, rival), sentence, figures, data
    )


def regression_evidence(
    statistic: float,
    t: float,
    sentence: str,
    figures: Mapping[str, float | np.ndarray],
    data: pd.DataFrame,
) -> Evidence:
    """The evidence of a test of alpha. The figures fill the sentence's fields."""
    numbers = {name: float(value) for name, value in figures.items()} | {"alpha_t_hac": t}
    return Evidence(statistic, sentence.format(**numbers), numbers, data, p_value=alpha_p(t))


def _t_beyond(case: Case, forecasts: np.ndarray, *rivals: np.ndarray) -> float:
    """t(alpha) against holding the asset and trading on each rival's forecasts."""
    benchmarks = [case.realised, *(rival * case.realised for rival in rivals)]
    return spanning_t(forecasts * case.realised, *benchmarks)


def _returns(case: Case, **gains: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({**gains, "holding": case.realised}, case.time)
