"""A scikit-learn model, a named rival or forecasts from elsewhere, traded and judged."""

from ridgeless.options.models import Horizon
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.evaluate.options import EvaluateRequest
from ridgeless.studies.evaluate.study_headline import StudyHeadline
from ridgeless.studies.evaluate.traded import TradedForecasts
from ridgeless.studies.many_assets.result import with_classes
from ridgeless.studies.many_assets.shared_classes import shared_groups
from ridgeless.studies.many_assets.shared_result import SharedEvaluation

_NO_ROLLING = "It runs only beside the adaptive model, or as a rival."


def evaluate_any_model(request: EvaluateRequest) -> TradedForecasts | SharedEvaluation:
    """`ridgeless.evaluate` for one asset or many."""
    # scikit-learn is slow to import, and the other models need none of it.
    from ridgeless.studies.any_model.run import study_any_model

    study = study_any_model(request)
    rule = request.part(TradingRule)
    recipe = study.recipe("backtest", rule)
    if not study.settings.shared:
        headline = StudyHeadline.of(study, request.part(Horizon))
        return TradedForecasts(
            None, rule, headline=headline, rolling=None, why_no_rolling=_NO_ROLLING, recipe=recipe
        )
    groups = shared_groups(study, rule)
    recipe = with_classes(recipe, request.classes)
    return SharedEvaluation(classes=groups, recipe=recipe, without_rolling=_NO_ROLLING)
