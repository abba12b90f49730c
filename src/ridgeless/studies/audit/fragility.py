"""Tests of whether the result survives later data, noisier data and other years."""

import numpy as np
import pandas as pd

from ridgeless.stats.statistics import sharpe_ratio
from ridgeless.studies.audit.case import Case, Skip
from ridgeless.studies.audit.evidence import Evidence
from ridgeless.studies.audit.inference import alpha_p, information_ratio, spanning_t
from ridgeless.studies.backtest.settings import FEWEST_FORECASTS
from ridgeless.studies.replication.published import LAST_MONTH

NOISE_LEVELS = (0.1, 0.25, 0.5, 1.0)
_QUOTED_NOISE = 0.25
_NOISE_PATHS = 5
_BEST_SHARE = 0.01


def publication_lag(case: Case) -> Evidence:
    """The Sharpe ratio with each predictor in turn a period late."""
    inputs = case.problem.inputs
    names = case.study.settings.predictors

    def lagged(column: int) -> float:
        late = inputs.copy()
        late[1:, column] = inputs[:-1, column]
        return case.mean_sharpe(case.refit(inputs=late))

    real = case.mean_sharpe(case.few_draws)
    sharpes = pd.Series(map(lagged, range(len(names))), pd.Index(names, name="predictor"))
    return lag_evidence(real, sharpes, draws=case.design.refit_draws)


def lag_evidence(real: float, sharpes: pd.Series, **more: int) -> Evidence:
    """What `publication_lag` says, given the Sharpe ratio with each predictor late."""
    lowest = sharpes.nsmallest(3)
    listed = ", ".join(f"{sharpe:z.2f} for {name}" for name, sharpe in lowest.items())
    sentence = (
        f"Refitted on the real predictors, the Sharpe ratio is {real:z.2f}. With one predictor at "
        f"a time a period late, the lowest it gets is {listed}. A fall matters if that predictor "
        "is not really known by the end of its period."
    )
    figures = {"sharpe": real, **more}
    return Evidence(real - sharpes.min(), sentence, figures, sharpes.to_frame("sharpe"))


def noisy_predictors(case: Case) -> Evidence:
    """The Sharpe ratio with noise added to the predictors."""
    rng = case.random("noisy_predictors")
    inputs = case.problem.inputs
    unit = 1.0 if case.study.settings.scale_predictors else inputs.std(axis=0, ddof=1)
    paths = [unit * rng.normal(size=inputs.shape) for _ in range(_NOISE_PATHS)]
    sharpes = {0.0: case.mean_sharpe(case.few_draws)}
    for level in NOISE_LEVELS:
        refits = [case.refit(inputs=inputs + level * noise) for noise in paths]
        sharpes[level] = case.mean_sharpe(np.array(refits))
    return noise_evidence(sharpes, _NOISE_PATHS, draws=case.design.refit_draws)


def noise_evidence(sharpes: dict[float, float], paths: int, **more: int) -> Evidence:
    """What `noisy_predictors` says, given the Sharpe ratio at each level of noise."""
    sentence = (
        f"Refitted on the real predictors, the Sharpe ratio is {sharpes[0.0]:z.2f}. With noise of "
        f"a tenth of a standard deviation added to each it is {sharpes[0.1]:z.2f}, and with a "
        f"quarter {sharpes[_QUOTED_NOISE]:z.2f}, on average over {paths} series of noise."
    )
    data = pd.Series(sharpes).rename_axis("noise").to_frame("sharpe")
    figures = {"sharpe": sharpes[0.0], **more}
    return Evidence(sharpes[_QUOTED_NOISE], sentence, figures, data)


def subperiods(case: Case) -> Evidence:
    """The model's alpha in parts of the sample."""
    per_year = case.study.settings.periods_per_year
    return by_subperiod(case.forecasts * case.realised, case.time, per_year, case.realised)


def by_delay(t: dict[int, float], sentence: str) -> Evidence:
    """The evidence of trading a period late, from the t-statistic of alpha at each delay."""
    data = pd.Series(t).rename_axis("delay").to_frame("alpha_t_hac")
    return Evidence(t[1], sentence, {"alpha_t_hac_before": t[0]}, data, p_value=alpha_p(t[1]))


def by_subperiod(
    gains: np.ndarray,
    time: pd.Index,
    per_year: float,
    *benchmarks: np.ndarray,
    is_timing: bool = True,
) -> Evidence:
    """The alpha of gains (members, time) in parts of the sample. The first benchmark is holding."""
    periods = len(time)
    years = time.year.to_numpy()
    if periods < 2 * FEWEST_FORECASTS:
        raise Skip(
            f"Two halves need {2 * FEWEST_FORECASTS} forecasts, and there are {periods}. "
            "Supply more data."
        )
    early = np.arange(periods) < periods // 2
    best = np.argsort(gains.mean(0))[-max(round(_BEST_SHARE * periods), 1) :]
    without_best = f"Less best {_BEST_SHARE:.0%}"
    later = f"After {LAST_MONTH.year}"
    parts = {
        "First half": early,
        "Second half": ~early,
        without_best: ~np.isin(np.arange(periods), best),
        **{f"{decade}s": years // 10 * 10 == decade for decade in np.unique(years // 10 * 10)},
        later: (years > LAST_MONTH.year) & (years[0] <= LAST_MONTH.year) & is_timing,
    }

    def statistics(part: np.ndarray) -> dict[str, float]:
        own = gains[:, part]
        held = [benchmark[part] for benchmark in benchmarks]
        return {
            "periods": own.shape[1],
            "sharpe": sharpe_ratio(own, per_year).mean(),
            "sharpe_holding": float(sharpe_ratio(held[0], per_year)),
            "information_ratio": np.nan_to_num(information_ratio(own, per_year, *held)).mean(),
            "alpha_t_hac": spanning_t(own, *held),
        }

    rows = {
        name: statistics(part) for name, part in parts.items() if part.sum() >= FEWEST_FORECASTS
    }
    data = pd.DataFrame.from_dict(rows, orient="index").rename_axis("sample")
    ratios = data["information_ratio"]
    t = rows["Second half"]["alpha_t_hac"]
    sentence = (
        f"The information ratio is {ratios['First half']:z.2f} in the first half and "
        f"{ratios['Second half']:z.2f} in the second, from {years[periods // 2]}, where alpha has "
        f"a t-statistic of {t:z.2f}. Without the best {_BEST_SHARE:.0%} of periods it is "
        f"{ratios[without_best]:z.2f}."
    )
    if later in rows:
        sentence += f" {later}, where the paper's sample ends, it is {ratios[later]:z.2f}."
    return Evidence(t, sentence, {}, data, p_value=alpha_p(t))
