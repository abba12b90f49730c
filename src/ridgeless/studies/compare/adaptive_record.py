"""The track record of an adaptive study, which holds forecasts but no trades."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.options.models import Horizon
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.compare.record import TrackRecord
from ridgeless.studies.compare.records import doubt, of_shared, of_traded
from ridgeless.studies.evaluate.study_headline import StudyHeadline
from ridgeless.studies.evaluate.traded import TradedForecasts
from ridgeless.studies.many_assets.shared_classes import shared_groups
from ridgeless.studies.many_assets.shared_result import SharedEvaluation

if TYPE_CHECKING:
    from ridgeless.studies.adaptive.result import AdaptiveStudy


def of_adaptive(study: AdaptiveStudy) -> TrackRecord:
    """The study traded as `ridgeless.evaluate` would by default."""
    settings = study.settings
    rule = TradingRule()
    if not settings.shared:
        timing = Horizon(horizon=settings.horizon, execution_lag=settings.execution_lag)
        headline = StudyHeadline.of(study, timing)
        return of_traded(TradedForecasts.of(headline, rule, study._recipe(), None))
    groups = shared_groups(study, rule)
    traded = SharedEvaluation(classes=groups, recipe=study._recipe())
    return of_shared(traded, list(groups.values()), doubt(study.claim, study.evidence.skipped > 0))
