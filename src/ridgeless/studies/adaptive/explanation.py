"""What an adaptive fit has learned, as labelled tables."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ridgeless.engine.adaptive import explain
from ridgeless.engine.adaptive.candidates import Kind
from ridgeless.engine.adaptive.inputs import CHANGE, GAP, LEVEL
from ridgeless.engine.adaptive.model import Fit
from ridgeless.studies.adaptive.paths import AdaptiveSettings, Paths

_VIEWS = {LEVEL: "level", GAP: "gap", CHANGE: "change"}
# The pairs that are measured: the most probable, and all among the most important predictors.
_PROBABLE_PAIRS = 15
_PAIRED_PREDICTORS = 6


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
    parts = explain.latest_parts(fit).predictors
    is_live = paths.returns.iloc[-1].notna().to_numpy()
    return Explanation(
        importance=importance.sort_values(ascending=False, kind="stable"),
        curves=pd.DataFrame(curves, columns=["predictor", "view", "value", "effect"]),
        pairs=_pairs(fit, importance),
        latest_parts=pd.DataFrame(
            np.where(is_live[:, None], parts, np.nan), paths.returns.columns, names
        ),
    )


def _pairs(fit: Fit, importance: pd.Series) -> pd.DataFrame:
    """Pairs by the size of their interaction, whichever kind of model carries it."""
    probable = [(i, j) for i, j, _ in explain.strongest_pairs(fit)[:_PROBABLE_PAIRS]]
    important = np.argsort(-importance.to_numpy(), kind="stable")[:_PAIRED_PREDICTORS]
    pairs = sorted({*probable, *combinations(sorted(important.tolist()), 2)})
    names = importance.index
    table = pd.DataFrame([(names[i], names[j]) for i, j in pairs], columns=["first", "second"])
    table["strength"] = explain.pair_strengths(fit, pairs)
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def kind_weights(fit: Fit, paths: Paths) -> pd.DataFrame:
    """The weight on each kind of model, by the period that it was used to forecast."""
    kinds = pd.Index([kind.name.lower() for kind in Kind], name="kind")
    wait = 1 + fit.sample.lag
    weights = pd.DataFrame(fit.weights, paths.returns.index, kinds).shift(wait)
    weights = weights[(paths.expected_return.shift(wait) + paths.returns).notna().any(axis=1)]
    return weights.set_axis(pd.Index(paths.labels.loc[weights.index], name="period"))
