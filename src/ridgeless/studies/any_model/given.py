"""Forecasts that were made elsewhere: joined by date, put on a scale, and checked."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ridgeless.data.frames import dated, numeric_table
from ridgeless.data.reading import Reading
from ridgeless.engine.adaptive.rows import build_rows
from ridgeless.engine.adaptive.sample import Array, Sample, shift
from ridgeless.engine.adaptive.trailing import ratio, running_mean
from ridgeless.errors import InputError, OptionError, warn
from ridgeless.options.models import Horizon
from ridgeless.stats.statistics import LEVEL
from ridgeless.stats.trading import TYPICAL_SHARPE
from ridgeless.studies.adaptive.fitting import Classes, Frame, engine_sample, frame_of
from ridgeless.studies.any_model.fitting import baseline_and_deviation, judged, predictions
from ridgeless.studies.any_model.in_sample import sign_of_fitting
from ridgeless.studies.any_model.result import GIVEN, ModelStudy
from ridgeless.studies.any_model.strength import implausible_strength
from ridgeless.studies.backtest.assets import Returns
from ridgeless.studies.backtest.options import TimingData
from ridgeless.studies.backtest.origin import Origin
from ridgeless.studies.backtest.preparation import Checked, check_data, dated_returns, dated_tables
from ridgeless.words import listing, option


def check_given(
    data: TimingData, forecasts: object, timing: Horizon
) -> tuple[Checked, Checked | None]:
    """The forecasts, checked as the only predictor would be, and any predictors beside them."""
    returns = dated_returns(data)
    reading = data.returns if isinstance(data.returns, Reading) else None
    has_predictors = reading is not None or data.predictors is not None
    predictors = dated_tables(data)[1] if has_predictors else None
    if isinstance(forecasts, str):
        column = forecasts
        forecasts = _column(column, reading, predictors)
        predictors = _without(column, predictors)
    # Reading the files has settled the unit already.
    check_units = data.check_units and reading is None
    as_predictor = _as_predictor(returns, forecasts)
    checked = check_data(TimingData(returns, as_predictor, check_units=check_units), timing)
    checked = replace(checked, origin=Origin.of(reading, timing))
    if predictors is None:
        return checked, None
    return checked, check_data(TimingData(returns, predictors, check_units=False), timing)


def judge_given(
    given: Checked, beside: Checked | None, timing: Horizon, classes: Classes | None
) -> ModelStudy:
    """The study of forecasts on any scale. They are traded with their own signs."""
    frame = frame_of(given.panel, timing, classes)
    sample = frame.sample
    rows = build_rows(sample)
    _, deviation = baseline_and_deviation(sample, rows)
    raw = np.broadcast_to(sample.predictors[:, :, 0], sample.returns.shape)
    scale = _scale(sample, raw, deviation)
    is_known = np.isfinite(raw)
    # A gap holds no position. After the last forecast there is nothing left to judge.
    is_inside = np.logical_or.accumulate(is_known) & np.logical_or.accumulate(is_known[::-1])[::-1]
    expected = np.where(is_inside & np.isfinite(deviation), np.nan_to_num(scale * raw), np.nan)
    if not np.isfinite(shift(expected, 1 + sample.lag) + sample.returns).any():
        raise InputError(
            "No forecast has about a year of returns before it, from which to learn the "
            "volatility, and a return after it. Check their dates, or supply more returns."
        )

    # Only their changes are tested, since always being long is no skill.
    changes = raw - running_mean(raw)
    changes[np.abs(changes) <= 1e-9 * np.abs(raw)] = 0
    fit = predictions(sample, rows, expected, _scale(sample, changes, deviation) * changes)
    fields = judged(frame, fit)

    suspects = (*given.suspects, *(() if beside is None else beside.suspects))
    sign = ""
    if GIVEN not in suspects:
        seem_good = fields["evidence"].p_values["predictors"] < LEVEL
        predictors = _predictors(frame, beside, timing)
        sign = implausible_strength(sample, raw, predictors)
        sign = sign or sign_of_fitting(sample, raw, predictors, seem_good)
    if sign:
        warn("leak", f"The forecasts look like an in-sample fit, or like the future. {sign}")
        suspects = (GIVEN, *suspects)
    return ModelStudy(
        **fields,
        label=GIVEN,
        panel=given.panel,
        suspects=suspects,
        origin=given.origin,
        checked=beside,
        sign_of_fitting=sign,
    )


def _scale(sample: Sample, values: Array, deviation: Array) -> Array:
    """The factor that gives each asset's values so far a typical expected Sharpe ratio."""
    wanted = TYPICAL_SHARPE * np.sqrt(sample.horizon / sample.periods_per_year)
    size = np.sqrt(running_mean((values / deviation) ** 2))
    return wanted * ratio(np.ones(size.shape), size, 0)


def _predictors(frame: Frame, beside: Checked | None, timing: Horizon) -> Array | None:
    """The predictors (period, asset, predictor) on the forecasts' calendar."""
    if beside is None:
        return None
    sample = beside.panel.sample
    calendar = frame.panel.sample.returns.index
    returns = sample.returns.reindex(calendar)
    sample = replace(sample, returns=returns, predictors=sample.predictors.reindex(calendar))
    return engine_sample(replace(beside.panel, sample=sample), timing).predictors


def _as_predictor(returns: Returns, forecasts: object) -> pd.DataFrame | dict[object, pd.DataFrame]:
    table = numeric_table(dated(forecasts), GIVEN)
    if table.empty:
        raise InputError("The forecasts have no values.")
    assets = list(returns.columns) if isinstance(returns, pd.DataFrame) else [returns.name]
    if len(assets) == 1 and table.shape[1] == 1:
        table = table.set_axis(assets, axis=1)
    absent = [repr(asset) for asset in assets if asset not in table or table[asset].isna().all()]
    if absent:
        raise InputError(
            f"There are no forecasts for {listing(absent)}. Pass a Series for one asset, and for "
            "several a DataFrame with the returns' columns."
        )
    own = {asset: table[asset].to_frame(GIVEN) for asset in assets}
    return own if isinstance(returns, pd.DataFrame) else own[assets[0]]


def _column(name: str, reading: Reading | None, predictors: object) -> pd.DataFrame:
    """The column of this name: among the predictors, or anywhere in the files that were read."""
    if isinstance(predictors, pd.DataFrame) and name in predictors:
        return predictors[[name]]
    if isinstance(predictors, Mapping) and all(name in own for own in predictors.values()):
        return pd.DataFrame({asset: own[name] for asset, own in predictors.items()})
    if reading is not None and reading.asset_columns is not None:
        return reading.asset_columns.table(name).reindex(reading.returns.index)
    raise OptionError(f"{option('forecasts')} names {name!r}, which is not among the predictors.")


def _without(name: str, predictors: object) -> object:
    """The predictors without a column, or None if that leaves some asset with none."""
    if isinstance(predictors, Mapping):
        tables = {asset: _without(name, own) for asset, own in predictors.items()}
        return None if any(own is None for own in tables.values()) else tables
    others = pd.DataFrame(predictors).drop(columns=name, errors="ignore")
    return None if others.empty else others
