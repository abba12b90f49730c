"""The choice between the adaptive model and the paper's rolling one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ridgeless.errors import OptionError
from ridgeless.options import Choice, Options, declared, option
from ridgeless.options.models import Horizon, Seed
from ridgeless.options.unused import changed
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.command import Call
from ridgeless.words import option as option_name

Model = Literal["adaptive", "rolling"]

_FOR_BOTH = ("draws", *declared(Horizon), *declared(Seed))
# These ask for further rolling backtests, so they choose nothing while they are off or empty.
_ROLLING_REFITS = ("predictor_counts", "choose_gamma", "choose_window")
ROLLING_ONLY = (
    *(name for name in declared(RollingOptions) if name not in _FOR_BOTH),
    *_ROLLING_REFITS,
)


@dataclass(frozen=True, kw_only=True)
class ModelChoice(Options):
    """Which model makes the forecasts."""

    title = "the model"

    model: str | None = option(
        None,
        Choice("adaptive", "rolling"),
        "the adaptive model, or the paper's ridge regression on a rolling window",
        details="Naming a preset, or an option that only the rolling model has, such as `window`, "
        "`sizes`, `ridge` or `gamma`, selects it. `draws` and `seed` select nothing.",
        default_text="adaptive, unless an option of the rolling model is named",
    )


def chosen_model(request: ModelChoice) -> Model:
    """The model that a request asks for, by name or through the options that it names."""
    values = {name: getattr(request, name) for name in changed(request, declared(type(request)))}
    return _decide({**request.passed, **values})


def with_model(call: Call) -> Call:
    """The call with its model spelt out. What is typed decides before what is stored.

    Apply any preset first, since its options count as typed.
    """
    is_typed = "model" in call.typed or _rolling_options(call.typed)
    model = _decide(call.typed if is_typed else call.stored)
    unused = ROLLING_ONLY if model == "adaptive" else ()
    stored = {name: value for name, value in call.stored.items() if name not in unused}
    return replace(call, typed={**call.typed, "model": model}, stored=stored)


def _decide(named: Mapping[str, object]) -> Model:
    model = declared(ModelChoice)["model"].checked(named.get("model"))
    rolling = _rolling_options(named)
    if model == "adaptive" and rolling:
        raise OptionError(
            f"{option_name(rolling[0])} is an option of the rolling model, and the adaptive model "
            "was asked for. Leave it out, with any preset that sets it, or choose "
            'model="rolling" (--model rolling).'
        )
    return "rolling" if model == "rolling" or rolling else "adaptive"


def _rolling_options(named: Mapping[str, object]) -> list[str]:
    given = [name for name in ROLLING_ONLY if named.get(name) is not None]
    return [name for name in given if name not in _ROLLING_REFITS or named[name]]
