"""The adaptive model on one asset, with as much of the paper's model as a comparison needs."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from ridgeless.errors import InputError
from ridgeless.options.models import Horizon
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.adaptive.fitting import fit_adaptive
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.origin import adaptive_recipe
from ridgeless.studies.backtest.preparation import Checked, Prepared, check_data
from ridgeless.studies.backtest.settings import DEFAULT_RIDGE, DEFAULT_WINDOW, default_sizes
from ridgeless.studies.evaluate.options import ComparisonOptions, EvaluateRequest
from ridgeless.studies.evaluate.rolling_run import evaluate_rolling
from ridgeless.studies.evaluate.study_headline import StudyHeadline
from ridgeless.studies.evaluate.traded import TradedForecasts


class _Effort(NamedTuple):
    """How much of the rolling model a comparison can afford."""

    largest_size: int
    largest_ridge: float  # One penalty shrinks a smaller model more, so it falls with the size.
    refit_size: int
    most_ranked: int  # Ranking the predictors takes a rolling backtest for each.


_MONTHLY = _Effort(12_000, 1000, refit_size=600, most_ranked=20)
_EFFORT = {
    "daily": _Effort(250, 100, refit_size=24, most_ranked=5),
    "weekly": _Effort(400, 100, refit_size=40, most_ranked=10),
    "monthly": _MONTHLY,
    "quarterly": _MONTHLY,
}


def evaluate_adaptive(request: EvaluateRequest) -> TradedForecasts:
    """`ridgeless.evaluate` for a Series of returns and the adaptive model."""
    timing = request.part(Horizon)
    rule = request.part(TradingRule)
    checked = check_data(request, timing)
    study = fit_adaptive(checked, timing, threads=request.threads)

    lighter = _for_comparison(request, checked)
    why_no_rolling = ""
    try:
        ready = _prepared(checked, lighter.part(RollingOptions))
    except InputError as refusal:
        rolling = None
        why_no_rolling = str(refusal)
    else:
        rolling = evaluate_rolling(lighter, ready, _EFFORT[study.settings.frequency].refit_size)

    groups = (request.part(RollingOptions), rule, request.part(ComparisonOptions))
    recipe = adaptive_recipe("backtest", checked.origin, *groups)
    result = TradedForecasts.of(StudyHeadline.of(study, timing), rule, recipe, rolling)
    importance = None
    if request.importance is not False and len(study.settings.predictors) > 1:
        importance = _joined(study.importance, result.importance)
    return replace(result, adaptive=study, importance=importance, why_no_rolling=why_no_rolling)


def _for_comparison(request: EvaluateRequest, checked: Checked) -> EvaluateRequest:
    """The request with defaults that keep the rolling model quick."""
    sample = checked.panel.sample
    effort = _EFFORT[sample.frequency]
    importance = request.importance
    if importance is None:
        importance = sample.predictors.shape[1] <= effort.most_ranked
    return replace(
        request,
        sizes=default_sizes(DEFAULT_WINDOW[sample.frequency], effort.largest_size),
        ridge=[ridge for ridge in DEFAULT_RIDGE if ridge <= effort.largest_ridge],
        # The largest model hardly varies by draw.
        draws=request.draws or 1,
        importance=importance,
    )


def _prepared(checked: Checked, model: RollingOptions) -> Prepared:
    """The rolling job, without any predictor that has a gap or would halve its sample."""
    sample = checked.panel.sample
    known = sample.predictors[sample.returns.iloc[:, 0].notna()].notna()
    is_inside = known.cummax() & known[::-1].cummax()[::-1]
    is_usable = (known == is_inside).all() & (known.sum() >= known.sum().max() / 2)
    if not is_usable.any():
        raise InputError("It cannot take a predictor that has a gap.")
    usable = replace(sample, predictors=sample.predictors.loc[:, is_usable])
    panel = replace(checked.panel, sample=usable)
    origin = replace(checked.origin, gamma=model.gamma)
    return Prepared(panel, panel.plan(model), checked.suspects, origin)


def _joined(adaptive: pd.Series, rolling: pd.DataFrame | None) -> pd.DataFrame:
    """Both models' measures of each predictor's importance, in the adaptive model's order."""
    ranked = adaptive.sort_values(ascending=False, kind="stable").rename_axis("predictor")
    if rolling is None:
        rolling = pd.DataFrame(columns=["sharpe", "information_ratio"], dtype=float)
    return rolling.reindex(ranked.index).assign(adaptive=ranked)
