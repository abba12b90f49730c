"""What an adaptive fit has learned, as labelled tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgeless.engine.adaptive import explain
from ridgeless.engine.adaptive.candidates import Kind
from ridgeless.engine.adaptive.inputs import CHANGE, GAP, LEVEL
from ridgeless.engine.adaptive.model import Fit
from ridgeless.studies.adaptive.paths import AdaptiveSettings, Paths

_VIEWS = {LEVEL: "level", GAP: "gap", CHANGE: "change"}


@dataclass(frozen=True, eq=False)
class Explanation:
    """The tables that `AdaptiveStudy` documents under these names."""

    importance: pd.Series
    curves: pd.DataFrame
    pairs: pd.DataFrame
    latest_parts: pd.DataFrame


def explain_fit(fit: Fit, paths: Paths, settings: AdaptiveSettings) -> Explanation:
    """Describe the model of the last period."""
    names = pd.Index(settings.predictors, name="predictor")
    importance = pd.Series(explain.importance(fit), names, name="importance")
    curves = [
        (name, view_name, value, effect)
        for place, name in enumerate(names)
        for view, view_name in _VIEWS.items()
        for value, effect in zip(*explain.fitted_curve(fit, place, view), strict=True)
    ]
    pairs = [(names[i], names[j], chance) for i, j, chance in explain.strongest_pairs(fit)]
    parts = explain.latest_parts(fit).predictors
    is_live = paths.returns.iloc[-1].notna().to_numpy()
    return Explanation(
        importance=importance.sort_values(ascending=False, kind="stable"),
        curves=pd.DataFrame(curves, columns=["predictor", "view", "value", "effect"]),
        pairs=pd.DataFrame(pairs, columns=["first", "second", "probability"]),
        latest_parts=pd.DataFrame(
            np.where(is_live[:, None], parts, np.nan), paths.returns.columns, names
        ),
    )


def kind_weights(fit: Fit, paths: Paths) -> pd.DataFrame:
    """The weight on each kind of model, by the period that it was used to forecast."""
    kinds = pd.Index([kind.name.lower() for kind in Kind], name="kind")
    wait = 1 + fit.sample.lag
    weights = pd.DataFrame(fit.weights, paths.returns.index, kinds).shift(wait)
    weights = weights[(paths.expected_return.shift(wait) + paths.returns).notna().any(axis=1)]
    return weights.set_axis(pd.Index(paths.labels.loc[weights.index], name="period"))
