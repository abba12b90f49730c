"""What a report says of a user's model, a rival, or forecasts that were made elsewhere."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.report import text
from ridgeless.report.findings import Finding
from ridgeless.report.text import counted, p_statement
from ridgeless.stats.statistics import LEVEL
from ridgeless.studies.adaptive.report import findings as shared
from ridgeless.studies.backtest.decision import Claim

if TYPE_CHECKING:
    from ridgeless.report.page import Section
    from ridgeless.studies.any_model.result import ModelStudy

_UNTRUSTED = "These results cannot be trusted."


def verdict(study: ModelStudy) -> Finding:
    """Whether the forecasts add to the baseline, and whether they can be believed."""
    if study.walk is not None:
        return shared.verdict(study, f"{study.title} forecasts")
    if study.sign_of_fitting:
        return Finding(
            _UNTRUSTED,
            f"The forecasts look like an in-sample fit, or like the future. "
            f"{study.sign_of_fitting} Make each from earlier data alone, "
            "or pass the model itself as model=.",
        )
    if study.name in study.suspects:
        return Finding(
            _UNTRUSTED,
            "The forecasts look like the future, or like an in-sample fit. Date each by the "
            "period at whose end it was known, and make it from earlier data alone.",
        )
    p_value = study.p_values["predictors"]
    is_plain = study.has_evidence or (study.claim is Claim.NO_EVIDENCE and p_value >= LEVEL)
    if not is_plain:
        return shared.verdict(study)
    periods = study.periods
    record = (
        f"There are {study.statistics['forecasts']:,.0f} of them, {study.settings.frequency}, "
        f"from {text.date(periods[0])} to {text.date(periods[-1])}."
    )
    if study.has_evidence:
        advice = ""
        if study.checked is None:
            advice = " Pass the predictors behind them too, for a sharper check of in-sample fits."
        return Finding(
            "There is evidence that your forecasts predict returns.",
            f"{record} Useless ones would seldom rise and fall with the returns so often "
            f"({p_statement(p_value)}).{shared.smoothing(study)} That holds only if each was made "
            f"at its date, and if they are not the best of many tries.{advice}",
        )
    return Finding(
        "There is no evidence that your forecasts predict returns.",
        f"{record} Useless ones could do as well ({p_statement(p_value)}).",
    )


def sections(study: ModelStudy) -> list[Section]:
    """How the forecasts were made, and how accurate they were."""
    # Only this needs the drawing libraries, which the verdict alone should not load.
    from ridgeless.report.page import Section
    from ridgeless.studies.adaptive.report.charts import forecast_chart
    from ridgeless.studies.adaptive.report.tables import accuracy_table

    blocks = (_method(study), forecast_chart(study), accuracy_table(study))
    return [Section("How well it forecast", blocks)]


def facts(study: ModelStudy) -> dict[str, str]:
    """The model, the settings, and how any files were read."""
    from ridgeless.studies.adaptive.report.page import settings_facts

    known = settings_facts(study)
    if study.walk is None:
        del known["Predictors"]
        return known | {"Model": "Forecasts made elsewhere"}
    model = study.walk.choice.model
    return known | {"Model": model if isinstance(model, str) else " ".join(repr(model).split())}


def _method(study: ModelStudy) -> str:
    if study.walk is None or study.schedule is None:
        return (
            "The forecasts may be on any scale, so each is divided by the size of those so far. "
            "Their signs are kept. The picture and the R² are of the rescaled forecasts, and the "
            "test asks only whether higher forecasts came before higher returns."
        )
    window = study.schedule.window
    rows = "all the returns" if window is None else f"the last {window} periods of returns"
    assets = ", for all the assets together" if study.settings.shared else ""
    units = ""
    if study.walk.options.scale_returns:
        units = " Each return was divided by its volatility as forecast beforehand."
    every = "period" if study.schedule.refit == 1 else counted(study.schedule.refit, "period")
    return (
        f"A fresh copy of the model was fitted every {every} to {rows} that were complete by "
        f"then{assets}.{units} {study.gaps}"
    ).strip()
