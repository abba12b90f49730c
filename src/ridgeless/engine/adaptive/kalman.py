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
    decays: Array,
    variances: Array,
    forecasts: Array,
    means: Array,
    covariances: Array,
    updated: Indices,
    gain: Array,
) -> None:
    """The settings run side by side, since one alone would wait on its own divisions."""
    width = features.shape[1]
    learned = 0
    for row in range(len(period)):
        while period[learned] + delay <= period[row]:
            if weight[learned] > 0:
                g = group[learned]
                passed = period[learned] - updated[g]
                updated[g] = period[learned]
                noise = 1 / weight[learned]
                for s in range(len(variances)):
                    kept = decays[s] ** passed
                    renewed = (1 - kept * kept) * variances[s]
                    error = outcome[learned]
                    spread = noise
                    for i in range(width):
                        means[s, g, i] *= kept
                        total = 0.0
                        for j in range(i):
                            covariance = covariances[s, g, i, j] * (kept * kept)
                            covariances[s, g, i, j] = covariance
                            total += covariance * features[learned, j]
                            gain[j] += covariance * features[learned, i]
                        variance = covariances[s, g, i, i] * (kept * kept) + renewed
                        covariances[s, g, i, i] = variance
                        gain[i] = total + variance * features[learned, i]
                        error -= means[s, g, i] * features[learned, i]
                    for i in range(width):
                        spread += gain[i] * features[learned, i]
                    for i in range(width):
                        step = gain[i] / spread
                        means[s, g, i] += step * error
                        for j in range(i + 1):
                            covariances[s, g, i, j] -= step * gain[j]
            learned += 1
        g = group[row]
        for s in range(len(variances)):
            total = 0.0
            for i in range(width):
                total += means[s, g, i] * features[row, i]
            forecasts[s, row] = total * decays[s] ** (period[row] - updated[g])


def drifting_fit(
    features: Floats,
    outcome: Array,
    weight: Array,
    period: Indices,
    group: Indices,
    delay: int,
    groups: int,
    memories: Array,
    variances: Array,
) -> tuple[Array, Array]:
    """Each row's forecast from rows at least `delay` periods older, and the last coefficients.

    Both results have a first axis of settings, each of which is a memory and a variance. Each group
    has its own coefficients. They have the given variance, and their correlation over a distance
    in time is exp(-distance / memory). `weight` is one over a row's noise variance.
    """
    width = features.shape[1]
    forecasts = np.empty((len(variances), len(period)))
    means = np.zeros((len(variances), groups, width))
    # Only the lower triangles are kept up to date.
    covariances = np.multiply.outer(variances, np.eye(width))[:, None].repeat(groups, axis=1)
    updated = np.zeros(groups, np.intp)
    decays = np.exp(-1 / memories)
    state = (means, covariances, updated, np.empty(width))
    _filter(features, outcome, weight, period, group, delay, decays, variances, forecasts, *state)
    return forecasts, means * (decays[:, None] ** (period[-1] - updated))[:, :, None]
