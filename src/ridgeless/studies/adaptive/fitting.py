"""Fits the adaptive model to data that have been checked."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ridgeless.data.asset_labels import labels_in
from ridgeless.data.reading import Reading
from ridgeless.engine.adaptive import model
from ridgeless.engine.adaptive.sample import Sample, shift
from ridgeless.engine.adaptive.significance import Predictions
from ridgeless.engine.adaptive.volatility import squared_surprises
from ridgeless.errors import InputError, OptionError, warn
from ridgeless.options.models import Horizon
from ridgeless.studies.adaptive.evidence import gather_evidence
from ridgeless.studies.adaptive.explanation import kind_weights
from ridgeless.studies.adaptive.paths import FORECAST_COLUMNS, AdaptiveSettings, Paths
from ridgeless.studies.adaptive.result import AdaptiveStudy
from ridgeless.studies.backtest.assets import Panel
from ridgeless.studies.backtest.options import TimingData
from ridgeless.studies.backtest.preparation import Checked
from ridgeless.studies.provenance import Provenance, library_versions, table_digest
from ridgeless.words import listing

Classes = Mapping[Hashable, str]


@dataclass(frozen=True, eq=False)
class Frame:
    """Checked data as arrays, and the labels that forecasts of them take."""

    panel: Panel
    sample: Sample
    settings: AdaptiveSettings

    def paths(self, fit: Predictions) -> Paths:
        """The forecasts on the calendar."""
        returns = self.panel.sample.returns
        tables = {
            name: pd.DataFrame(getattr(fit, name), returns.index, returns.columns)
            for name in FORECAST_COLUMNS
        }
        return Paths(**tables, returns=returns, labels=self.panel.sample.labels)


def frame_of(
    panel: Panel,
    timing: Horizon,
    classes: Classes | None = None,
    volatility: pd.DataFrame | None = None,
) -> Frame:
    """The data up to the last return, unless they are too few for any forecast."""
    panel = _until_last_return(panel)
    returns = panel.sample.returns
    class_names = _class_names(panel, classes)
    numbers = None if class_names is None else pd.factorize(np.array(class_names))[0]
    sample = engine_sample(panel, timing, numbers)
    if volatility is not None:
        sample = replace(sample, volatility=volatility.reindex_like(returns).to_numpy(float))
    _require_forecasts(sample, returns)
    settings = AdaptiveSettings(
        horizon=timing.horizon,
        execution_lag=timing.execution_lag,
        frequency=panel.sample.frequency,
        periods_per_year=panel.sample.periods_per_year,
        predictors=tuple(map(str, panel.predictor_names)),
        shared=panel.assets is not None,
        classes=class_names,
    )
    return Frame(panel, sample, settings)


def fit_adaptive(
    checked: Checked,
    timing: Horizon,
    classes: Classes | None = None,
    volatility: pd.DataFrame | None = None,
    *,
    threads: int | None = None,
) -> AdaptiveStudy:
    """Forecast every period from what was known before it.

    `volatility` may hold, on the panel's calendar, forecasts of each asset's next volatility.
    """
    frame = frame_of(checked.panel, timing, classes, volatility)
    fit = model.fit(frame.sample, threads)
    paths = frame.paths(fit)
    aligned = frame.panel.sample
    hashes = {name: table_digest(getattr(aligned, name)) for name in ("returns", "predictors")}
    return AdaptiveStudy(
        paths=paths,
        settings=frame.settings,
        weights=kind_weights(fit, paths),
        evidence=gather_evidence(fit),
        suspects=checked.suspects,
        provenance=Provenance("cpu", hashes, dict(library_versions())),
        origin=checked.origin,
        fit=fit,
        checked=checked,
        threads=threads,
    )


def named_classes(data: TimingData, classes: Classes | str | None) -> Classes | None:
    """Each asset's class. Text names a column of the long table that was read."""
    if not isinstance(classes, str):
        return classes
    labels = getattr(data.returns, "asset_labels", {}) if isinstance(data.returns, Reading) else {}
    return dict(labels_in(labels, classes).items())


def engine_sample(panel: Panel, timing: Horizon, class_numbers: np.ndarray | None = None) -> Sample:
    """The panel as arrays. Assets' own predictors are matched by name."""
    aligned = panel.sample
    returns = aligned.returns.to_numpy()
    values = aligned.predictors.to_numpy()
    predictors = values[:, None, :]
    if panel.own_columns:
        places = {name: place for place, name in enumerate(panel.predictor_names)}
        columns = np.array([places[name] for _, name in aligned.predictors.columns])
        predictors = np.full((*returns.shape, len(places)), np.nan)
        for asset, own in enumerate(panel.own_columns):
            predictors[:, asset, columns[own]] = values[:, own]
    if panel.assets is not None and class_numbers is None:
        class_numbers = np.zeros(returns.shape[1], np.intp)
    return Sample(
        returns=returns,
        predictors=predictors,
        periods_per_year=aligned.periods_per_year,
        horizon=timing.horizon,
        lag=timing.execution_lag,
        classes=class_numbers,
    )


def _until_last_return(panel: Panel) -> Panel:
    sample = panel.sample
    last = sample.returns.last_valid_index()
    returns = sample.returns.loc[:last]
    predictors = sample.predictors.loc[:last]
    if predictors[returns.notna().any(axis=1)].isna().all(axis=None):
        raise InputError(
            "The predictors have no value in the periods of the returns, "
            f"{returns.first_valid_index()} to {last}. Check their dates."
        )
    return replace(panel, sample=replace(sample, returns=returns, predictors=predictors))


def _class_names(panel: Panel, classes: Classes | None) -> tuple[str, ...] | None:
    if classes is None:
        return None
    if panel.assets is None:
        raise OptionError("classes divide several assets, and there is one. Leave it out.")
    # That module loads xarray, which is slow to import.
    from ridgeless.studies.many_assets.classes import class_places

    class_places(panel.assets, classes)
    return tuple(classes[asset] for asset in panel.assets)


def _require_forecasts(sample: Sample, returns: pd.DataFrame) -> None:
    """Refuse data in which no return could be forecast, and warn of assets that have none."""
    _, is_ready = squared_surprises(sample)
    has_forecast = shift(is_ready, 1 + sample.lag, fill=0) > 0
    is_served = (has_forecast & ~np.isnan(sample.returns)).any(axis=0)
    if not is_served.any() or sample.delay >= len(returns):
        raise InputError(
            "Too few rows: the model needs about a year of returns that move (two years "
            "of quarters, or 60 days) before its first forecast, and then the horizon and the "
            f"execution lag. The returns run from {returns.first_valid_index()} to "
            f"{returns.index[-1]}. Supply more data: a verdict takes 36 forecasts."
        )
    if not is_served.all():
        warn(
            "left_out",
            f"There is no forecast for {listing(map(repr, returns.columns[~is_served]))}: too few "
            "of the returns move to estimate their volatility. Supply more data.",
        )
