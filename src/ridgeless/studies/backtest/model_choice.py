"""The choice of a model: the adaptive one, the paper's rolling one, or any other."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from ridgeless.engine.walk.names import RIVALS, AnyModel
from ridgeless.errors import OptionError
from ridgeless.options import Options, Text, Whole, declared, option
from ridgeless.options.models import Horizon, Seed
from ridgeless.options.unused import changed
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.command import Call
from ridgeless.words import option as option_name

if TYPE_CHECKING:
    import pandas as pd

Model = Literal["adaptive", "rolling", "other"]

_FOR_BOTH = ("draws", "precision", *declared(Horizon), *declared(Seed))
# These ask for further rolling backtests, so they choose nothing while they are off or empty.
_ROLLING_REFITS = ("predictor_counts", "choose_gamma", "choose_window")
ROLLING_ONLY = (
    *(name for name in declared(RollingOptions) if name not in _FOR_BOTH),
    *_ROLLING_REFITS,
)
# Those of them that also shape the walk forward of any other model.
OF_ANY_WALK = ("window", "expanding", "scale_returns", "scale_predictors")


class _ColumnOrTable(Text):
    """A column's name. A table from Python is checked later, against the returns."""

    def check(self, name: str, value: object) -> object:  # type: ignore[override]
        return value


@dataclass(frozen=True, kw_only=True)
class ModelChoice(Options):
    """Which model makes the forecasts."""

    title = "the model"

    model: Any = option(
        None,
        AnyModel("adaptive", "rolling"),
        f"adaptive, rolling (the paper's model), or a rival: {', '.join(RIVALS)}",
        details="In Python it may be any scikit-learn regressor or pipeline. Without it, naming a "
        "preset or an option of the rolling model, such as `window`, `sizes`, `ridge` or `gamma`, "
        "selects that model. `draws`, `seed` and `precision` select nothing.",
        default_text="adaptive, unless an option of the rolling model is named",
    )
    refit: int | None = option(
        None,
        Whole(1),
        "how many periods each fit of a rival or of your own model serves",
        details="Such a model trains on all earlier periods, unless it is given a `window`.",
        default_text="a year, or a tenth of the window if that is less",
    )
    forecasts: pd.Series | pd.DataFrame | str | None = option(
        None,
        _ColumnOrTable("COLUMN"),
        "trade and judge these forecasts, made elsewhere, in place of a model's",
        details="Each is dated by the period at whose end it was known, and any scale will do. In "
        "Python they may be a Series, or a DataFrame with a column for each asset.",
    )


def chosen_model(request: ModelChoice) -> Model:
    """The model that a request asks for, by name or through the options that it names."""
    values = {name: getattr(request, name) for name in changed(request, declared(type(request)))}
    return _decide({**request.passed, **values})


def with_model(call: Call, runs_rivals: bool = False) -> Call:
    """The call with its model spelt out. What is typed decides before what is stored.

    Apply any preset first, since its options count as typed.
    """
    stored_model = _kind(call.stored)
    telling = _rolling_options(call.typed)
    if stored_model == "other":
        telling = [name for name in telling if name not in OF_ANY_WALK]
    is_typed = telling or "model" in call.typed or "forecasts" in call.typed
    named = call.typed if is_typed else call.stored
    model = _kind(named)
    choice: dict[str, object] = {"model": model, "forecasts": None}
    if model == "other":
        choice = {name: named.get(name) for name in choice}

    # Stored options are dropped where they belong to a model that no longer runs.
    has_rivals = runs_rivals and {**call.stored, **call.typed}.get("rivals")
    has_walk = has_rivals or (model == "other" and choice["forecasts"] is None)
    unused = set() if has_walk else {"refit"}
    if model != "rolling":
        unused |= set(ROLLING_ONLY)
    if stored_model == "other":
        unused |= set(OF_ANY_WALK)
        if model == "other" and has_walk:
            unused -= set(OF_ANY_WALK)
    stored = {name: value for name, value in call.stored.items() if name not in unused}
    _decide({**stored, **call.typed, **choice})
    return replace(call, typed={**call.typed, **choice}, stored=stored)


def _kind(named: Mapping[str, object]) -> Model:
    model = declared(ModelChoice)["model"].checked(named.get("model"))
    if named.get("forecasts") is not None or model not in (None, "adaptive", "rolling"):
        return "other"
    return (
        "rolling" if model == "rolling" or (not model and _rolling_options(named)) else "adaptive"
    )


def _decide(named: Mapping[str, object]) -> Model:
    """The kind of model, once options that it has no use for have been refused."""
    kind = _kind(named)
    has_forecasts = named.get("forecasts") is not None
    if has_forecasts and named.get("model") is not None:
        raise OptionError(
            f"{option_name('forecasts')} take the place of a {option_name('model')}. Pass one of "
            "the two."
        )
    is_walk = kind == "other" and not has_forecasts
    has_walk = is_walk or bool(named.get("rivals"))
    if named.get("refit") is not None and not has_walk:
        raise OptionError(
            f"{option_name('refit')} is for a rival or a scikit-learn model. Leave it out."
        )
    allowed = OF_ANY_WALK if has_walk and kind == "other" else ()
    rolling = [name for name in _rolling_options(named) if name not in allowed]
    if kind != "rolling" and rolling:
        asked = "the adaptive model" if kind == "adaptive" else "another"
        raise OptionError(
            f"{option_name(rolling[0])} is an option of the rolling model, and {asked} "
            "was asked for. Leave it out, with any preset that sets it, or choose "
            'model="rolling" (--model rolling).'
        )
    return kind


def _rolling_options(named: Mapping[str, object]) -> list[str]:
    given = [name for name in ROLLING_ONLY if named.get(name) is not None]
    return [name for name in given if name not in _ROLLING_REFITS or named[name]]
