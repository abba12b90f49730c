"""Runs the rivals of an evaluation on its data, and compares them with it."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ridgeless.data.reading import Reading
from ridgeless.engine.walk.names import named_rivals, rival_name
from ridgeless.errors import OptionError, RidgelessWarning
from ridgeless.options import declared
from ridgeless.studies.backtest.model_choice import OF_ANY_WALK, ROLLING_ONLY, Model, ModelChoice
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.preparation import one_search_for_leaks
from ridgeless.studies.compare.league import League
from ridgeless.studies.evaluate.options import EvaluateRequest, RivalOptions
from ridgeless.studies.evaluate.result import Evaluation
from ridgeless.studies.many_assets.result import PanelEvaluation
from ridgeless.studies.recipe import Recipe

Evaluated = Evaluation | PanelEvaluation


def league_of(
    request: EvaluateRequest, kind: Model, evaluate: Callable[[EvaluateRequest], Evaluated]
) -> League:
    """Evaluate the headline and then each rival, which is traded by the same rule."""
    models = named_rivals(request.rivals)
    requests = {name: _for_rival(request, kind, model) for name, model in models.items()}
    with one_search_for_leaks():
        headline = evaluate(request)
        with warnings.catch_warnings():
            # The headline has warned of the same data already.
            warnings.simplefilter("ignore", RidgelessWarning)
            rivals = {name: evaluate(own) for name, own in requests.items()}
    name = str(headline.to_dict()["model"])
    return League.of(name, headline, rivals, _recipe(request, kind, headline._recipe()))


def _for_rival(request: EvaluateRequest, kind: Model, model: object) -> EvaluateRequest:
    """The request with this model. A walk forward shares the window of the user's own model."""
    is_walk = model not in ("adaptive", "rolling")
    kept = OF_ANY_WALK if is_walk and kind == "other" else ()
    options = declared(EvaluateRequest)
    defaults: dict[str, Any] = {
        name: options[name].default for name in ROLLING_ONLY if name not in kept
    }
    if request.predictors is None and not isinstance(request.returns, Reading):
        if not isinstance(model, str) or rival_name(model) != "historical_mean":
            raise OptionError("Rivals other than the historical mean need predictors. Pass them.")
        request = replace(request, predictors=request.returns)
    refit = request.refit if is_walk else None
    return replace(
        request, **defaults, model=model, refit=refit, forecasts=None, rivals=(), importance=False
    )


def _recipe(request: EvaluateRequest, kind: Model, own: Recipe) -> Recipe:
    """The headline's recipe, with the options that shaped its rivals."""
    walk = {name: getattr(request, name) for name in OF_ANY_WALK if kind == "other"}
    groups = (request.part(RivalOptions), ModelChoice(refit=request.refit), RollingOptions(**walk))
    added = Recipe.of(own.command, *groups)
    names = [name for name in ("rivals", "refit", *walk) if added.values.get(name) is not None]
    in_memory = (*own.in_memory, *added.in_memory)
    if isinstance(request.rivals, dict) and "rivals" in names:
        names.remove("rivals")
        in_memory += ("rivals",)
    return replace(
        own,
        options={**own.options, **{name: added.options[name] for name in names}},
        values={**own.values, **{name: added.values[name] for name in names}},
        in_memory=in_memory,
    )
