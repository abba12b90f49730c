"""A rough measure of how much each column of a table matters, to steer random weights toward it."""

import numpy as np

_MOST_VALUES, _FEWEST_ROWS = 1 << 20, 1000
_ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS = 40, 3, 16
# Both keep every column in play, since one may matter only together with others.
_FLOOR, _POWER = 0.2, 0.25


def emphasis(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """A positive multiplier for each column, which grows with what its quantiles alone explain.

    They are asked to explain the targets and also their spread, which shows many interactions.
    """
    step = max(len(inputs) // max(_MOST_VALUES // inputs.shape[1], _FEWEST_ROWS), 1)
    inputs, targets = inputs[::step], targets[::step]
    explained = np.hstack([targets, np.abs(targets - np.median(targets, axis=0))])
    explained -= explained.mean(axis=0)
    explained /= np.sqrt((explained**2).sum(axis=0)) + 1e-9
    bins = min(max(len(inputs) // _ROWS_PER_BIN, _FEWEST_BINS), _MOST_BINS)
    places = sum(inputs > edge for edge in np.quantile(inputs, np.arange(1, bins) / bins, axis=0))
    shares = np.zeros(inputs.shape[1])
    for place in range(bins):
        members = np.equal(places, place)
        shares += ((explained.T @ members) ** 2).sum(axis=0) / np.maximum(members.sum(axis=0), 1)
    return (shares / (shares.mean() or 1.0) + _FLOOR) ** _POWER
