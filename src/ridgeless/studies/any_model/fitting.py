"""Walks a model forward on checked data, and puts any forecasts beside the baseline."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ridgeless.engine.adaptive.model import calibrated_deviation
from ridgeless.engine.adaptive.rows import Rows, build_rows, by_period
from ridgeless.engine.adaptive.sample import Array, Sample, shift
from ridgeless.engine.adaptive.significance import Predictions
from ridgeless.engine.walk.forward import DatedRows, Schedule, takes_missing, walk_forward
from ridgeless.engine.walk.names import model_name, rival_name
from ridgeless.errors import InputError
from ridgeless.machine.options import Machine
from ridgeless.studies.adaptive.evidence import gather_evidence
from ridgeless.studies.adaptive.fitting import Classes, Frame, frame_of
from ridgeless.studies.any_model.result import ModelStudy
from ridgeless.studies.backtest.model_choice import ModelChoice
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.backtest.preparation import Checked
from ridgeless.studies.solving import counting
from ridgeless.words import listing

_FIRST_YEARS = 3
_FIRST_PERIODS = (20, 250)
_REFITS_PER_WINDOW = 10


@dataclass(frozen=True)
class Walk:
    """A model, and how and where to walk it forward."""

    choice: ModelChoice
    options: RollingOptions
    machine: Machine

    def fit(self, checked: Checked, classes: Classes | None = None) -> ModelStudy:
        """Forecast every period from the targets that were known before it."""
        options = self.options
        frame = frame_of(checked.panel, options, classes)
        sample = frame.sample
        rows = build_rows(sample)
        name = model_name(self.choice.model)
        if rival_name(name) == "historical_mean" and not sample.shared:
            # Everyone knows this benchmark as the mean of the returns themselves.
            options = replace(options, scale_returns=False)
        # The baseline's own forecast of risk, which is known when the row is.
        unit = rows.risk if options.scale_returns else np.ones(len(rows.risk))
        has_begun = np.logical_or.accumulate(np.isfinite(sample.predictors).any(axis=2))
        kept = np.broadcast_to(has_begun, sample.returns.shape)[rows.period, rows.asset]
        period = rows.period[kept]
        asset = rows.asset[kept]
        inputs = sample.predictors[period, np.minimum(asset, sample.predictors.shape[1] - 1)]
        dates = frame.panel.sample.returns.index
        target = (rows.target / unit)[kept]
        dated = DatedRows(inputs, target, period, dates, frame.settings.predictors)

        schedule = self._schedule(sample, dated)
        has_gap = ~np.isfinite(inputs).all(axis=0)
        with_gaps = [str(name) for name in np.array(dated.names)[has_gap]]
        keep_missing = bool(with_gaps) and takes_missing(self.choice.model)
        with counting(self.machine, len(schedule.refits(dated))) as count:
            made = walk_forward(
                self.choice.model,
                dated,
                schedule,
                self.machine,
                seed=options.seed,
                scale=bool(options.scale_predictors),
                keep_missing=keep_missing,
                count=count,
            )
        expected = np.full(sample.returns.shape, np.nan)
        expected[period, asset] = made * unit[kept]
        return ModelStudy(
            **judged(frame, predictions(sample, rows, expected)),
            label=name,
            panel=checked.panel,
            suspects=checked.suspects,
            origin=checked.origin,
            checked=checked,
            walk=Walk(replace(self.choice, refit=schedule.refit), options, self.machine),
            schedule=schedule,
            gaps=_gaps_note(with_gaps, keep_missing),
        )

    def quietly(self) -> "Walk":
        """The same walk with no progress bar or checkpoint, for the many refits of an audit."""
        return replace(self, machine=replace(self.machine, checkpoint=None, progress=False))

    def _schedule(self, sample: Sample, rows: DatedRows) -> Schedule:
        options = self.options
        usual = int(np.clip(sample.periods(_FIRST_YEARS), *_FIRST_PERIODS))
        needed = options.window or max(usual, 2 * sample.delay)
        known = rows.period[np.isfinite(rows.target)]
        start = int(known[0]) if len(known) else len(sample.returns)
        first = start + needed - 1 + sample.delay
        if first + 1 + sample.lag >= len(sample.returns):
            raise InputError(
                f"Too few rows: the first fit trains on {needed} periods, after about a year in "
                "which to learn the volatility, and then waits for the horizon and the execution "
                f"lag. There are {len(sample.returns)}, from {rows.dates[0]} to {rows.dates[-1]}. "
                "Supply more data, or a shorter window (--window)."
            )
        window = None if options.expanding else options.window
        refit = sample.periods(1)
        if window is not None:
            refit = int(np.clip(window // _REFITS_PER_WINDOW, 1, refit))
        return Schedule(first, self.choice.refit or refit, sample.delay, window)


def _gaps_note(names: list[str], keep_missing: bool) -> str:
    if not names:
        return ""
    start = f"Some values of {listing(names)} are missing."
    if keep_missing:
        return f"{start} The model gets them as NaN, since it says that it takes NaN."
    return (
        f"{start} Each is filled with the predictor's mean in the training rows. A predictor that "
        "has no value there yet is held at 0 throughout that fit, so that it has no effect."
    )


def baseline_and_deviation(sample: Sample, rows: Rows) -> tuple[Array, Array]:
    """The forecast of the mean alone and the size of its errors, which no model changes."""
    errors = by_period(sample, rows, rows.target - rows.baseline)
    deviation = calibrated_deviation(sample, errors, by_period(sample, rows, rows.risk))
    return by_period(sample, rows, rows.baseline), deviation


def predictions(
    sample: Sample, rows: Rows, expected: Array, bets: Array | None = None
) -> Predictions:
    """Expected returns (period, asset), and the `bets` on which they are tested.

    By default those are their departures from the baseline.
    """
    baseline, deviation = baseline_and_deviation(sample, rows)
    bets = expected - baseline if bets is None else bets
    precision = by_period(sample, rows, rows.risk**-2)
    # With bets that sum to zero, the mean may as well be the best estimate of all. Only the test
    # uses it.
    means = rows.means
    volatility = by_period(sample, rows, rows.volatility)
    reference = sample.horizon * (means.constant[-1] + means.sharpe[-1] * volatility)
    stakes = _unwound(np.where(np.isfinite(sample.targets()), bets * precision, np.nan))
    return Predictions(
        expected_return=expected,
        baseline=baseline,
        without_predictors=reference,
        with_predictors=reference + stakes / precision,
        deviation=deviation,
        sample=sample,
        rows=rows,
    )


def _unwound(stakes: Array) -> Array:
    """Stakes (period, asset) that are each taken back in equal parts over all later periods.

    Each return is thus measured against the mean of later ones. Against the mean of earlier
    ones, a useless forecast that falls after gains, as a dividend yield does, would pass too often.
    """
    is_placed = np.isfinite(stakes)
    later = is_placed.sum(axis=0) - is_placed.cumsum(axis=0)
    kept = np.where(later > 0, np.nan_to_num(stakes), 0)
    repaid = shift(np.cumsum(kept / np.maximum(later, 1), axis=0), 1, fill=0)
    return np.where(is_placed, kept - repaid, np.nan)


def judged(frame: Frame, fit: Predictions) -> dict[str, Any]:
    """The fields of a study that follow from its forecasts."""
    paths = frame.paths(fit)
    has_forecast = paths.expected_return.notna()
    baseline = paths.baseline.where(has_forecast)
    paths = replace(paths, baseline=baseline, deviation=paths.deviation.where(has_forecast))
    evidence = gather_evidence(fit)
    return {"paths": paths, "settings": frame.settings, "evidence": evidence, "fit": fit}
