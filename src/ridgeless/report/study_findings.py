"""What a backtest shows, in plain words."""

import math

from ridgeless.report import text
from ridgeless.report.page import Finding
from ridgeless.report.text import SIGNIFICANT_T, number
from ridgeless.studies.result import Study

NOT_SKILL = (
    "A rising curve is not evidence of skill. A larger model is less noisy, so in an asset that "
    "rose on average its Sharpe ratio can climb even if the predictors say nothing. The test is "
    "the alpha against holding."
)


def study_findings(study: Study) -> list[Finding]:
    """The verdict on alpha, the comparison with holding, and the effect of size."""
    verdict = _alpha_of_assets(study) if "asset" in study.returns.dims else _alpha(study)
    return [verdict, _against_holding(study), *_size(study)]


def _alpha(study: Study) -> Finding:
    t = float(study.headline["alpha_t_hac"])
    if not math.isfinite(t):
        return Finding(
            "These data allow no verdict.",
            "The headline model's alpha has no t-statistic: there are too few forecasts, or the "
            "strategy's returns do not vary apart from the asset's.",
        )
    if abs(t) < SIGNIFICANT_T:
        claim = "There is no evidence that the model times the asset."
    else:
        claim = f"The model's alpha is significantly {'positive' if t > 0 else 'negative'}."
    return Finding(
        claim,
        f"Before costs, the headline model ({_headline(study)}) has an information ratio of "
        f"{number(float(study.headline['information_ratio']))} against holding, with a Newey-West "
        f"t-statistic of {number(t)}. Significance at 5% takes {SIGNIFICANT_T}, and more if other "
        "settings were tried.",
    )


def _alpha_of_assets(study: Study) -> Finding:
    t = study.headline["alpha_t_hac"]
    positive, negative = int((t >= SIGNIFICANT_T).sum()), int((t <= -SIGNIFICANT_T).sum())
    undefined = int(t.isnull().sum())
    return Finding(
        f"Alpha is significantly positive for {positive:,} of {text.counted(t.size, 'asset')}.",
        f"It is significantly negative for {negative:,}"
        + (f" and undefined for {undefined:,}" if undefined else "")
        + f", by the Newey-West t-statistic of the headline model ({_headline(study)}) before "
        "costs. Chance alone puts one asset in 40 on each side.",
    )


def _against_holding(study: Study) -> Finding:
    model, held = (float(cells["sharpe"].mean()) for cells in (study.headline, study.market))
    verb = text.compared(model, held, "is above", "is level with", "is below")
    subject = "Its mean Sharpe ratio" if "asset" in study.returns.dims else "Its Sharpe ratio"
    if math.isnan(model - held):
        verb = "cannot be compared with"
    scaled = ", both on volatility-scaled returns" if study.settings.scale_returns else ""
    return Finding(
        f"{subject} {verb} that of holding.",
        f"The model has {number(model)} and holding has {number(held)}{scaled}.",
    )


def _size(study: Study) -> list[Finding]:
    sizes, sharpe = study.settings.sizes, study.metrics["sharpe"].isel(ridge=-1)
    smallest, largest = (float(sharpe.isel(size=end).mean()) for end in (0, -1))
    if len(sizes) == 1 or math.isnan(largest - smallest):
        return []
    verb = text.compared(largest, smallest, "beats", "ties with", "trails")
    return [
        Finding(
            f"The largest model {verb} the smallest.",
            f"With the most shrinkage, a single draw's Sharpe ratio averages {number(smallest)} at "
            f"size {text.model_size(sizes[0])} and {number(largest)} at "
            f"{text.model_size(sizes[-1])}. " + (NOT_SKILL if verb == "beats" else ""),
        )
    ]


def _headline(study: Study) -> str:
    settings = study.settings
    size = settings.sizes[-1]
    model = "the exact kernel" if math.isinf(size) else text.counted(int(size), "feature")
    return f"{model}, z = {text.penalty(settings.ridge[-1])}"
