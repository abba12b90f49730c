"""Regressions whose coefficients drift, by the Kalman filter."""

import numpy as np

from ridgeless.engine.adaptive.sample import Array, Floats, Indices
from ridgeless.engine.cpu.compiling import kernel


@kernel
def _filter(
    features: Floats,
    outcome: Array,
    weight: Array,
    period: Indices,
    group: Indices,
    delay: int,
    decay: float,
    variance: float,
    forecasts: Array,
    means: Array,
    covariances: Array,
    updated: Indices,
    gain: Array,
) -> None:
    width = features.shape[1]
    learned = 0
    for row in range(len(period)):
        while period[learned] + delay <= period[row]:
            if weight[learned] > 0:
                g = group[learned]
                kept = decay ** (period[learned] - updated[g])
                updated[g] = period[learned]
                error = outcome[learned]
                spread = 1 / weight[learned]
                for i in range(width):
                    means[g, i] *= kept
                    total = 0.0
                    for j in range(width):
                        covariances[g, i, j] *= kept * kept
                        total += covariances[g, i, j] * features[learned, j]
                    renewed = (1 - kept * kept) * variance
                    covariances[g, i, i] += renewed
                    gain[i] = total + renewed * features[learned, i]
                    error -= means[g, i] * features[learned, i]
                    spread += gain[i] * features[learned, i]
                for i in range(width):
                    step = gain[i] / spread
                    means[g, i] += step * error
                    for j in range(width):
                        covariances[g, i, j] -= step * gain[j]
            learned += 1
        g = group[row]
        total = 0.0
        for i in range(width):
            total += means[g, i] * features[row, i]
        forecasts[row] = total * decay ** (period[row] - updated[g])


def drifting_fit(
    features: Floats,
    outcome: Array,
    weight: Array,
    period: Indices,
    group: Indices,
    delay: int,
    groups: int,
    memory: float,
    variance: float,
) -> tuple[Array, Array]:
    """Each row's forecast from rows at least `delay` periods older, and the last coefficients.

    Each group has its own coefficients. They have the given variance, and their correlation over
    a distance in time is exp(-distance / memory). `weight` is one over a row's noise variance.
    """
    width = features.shape[1]
    forecasts = np.empty(len(period))
    means = np.zeros((groups, width))
    covariances = np.tile(variance * np.eye(width), (groups, 1, 1))
    updated = np.zeros(groups, np.intp)
    decay = np.exp(-1 / memory)
    state = (means, covariances, updated, np.empty(width))
    _filter(features, outcome, weight, period, group, delay, decay, variance, forecasts, *state)
    return forecasts, means * decay ** (period[-1] - updated[:, None])
