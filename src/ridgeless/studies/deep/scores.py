"""How good predictions are: the share that is right, or R² for a number."""

import numpy as np
import pandas as pd

from ridgeless.stats.statistics import hac_variance
from ridgeless.studies.deep.examples import Examples, Part
from ridgeless.studies.deep.timeline import Timeline

_FEWEST_DATES = 10


def naive_forecast(examples: Examples, test: Part) -> np.ndarray:
    """What R² is measured against: a level's last value, and else the training mean."""
    if test.last is not None:
        return test.last
    return np.full(len(test), examples.train.targets.mean())


def example_scores(examples: Examples, test: Part, predicted: np.ndarray) -> np.ndarray:
    """A value for each example, whose mean is the score.

    R² compares squared errors with those of the naive forecast. It is a ratio of means, so the
    values are its linear approximation, whose spread gives its error.
    """
    if examples.has_classes:
        return (test.targets == predicted).astype(float)
    errors = (test.targets - predicted) ** 2
    baseline = (test.targets - naive_forecast(examples, test)) ** 2
    scale = baseline.mean() or np.nan
    ratio = errors.mean() / scale
    return 1 - ratio - (errors - ratio * baseline) / scale


def mean_and_error(values: np.ndarray, timeline: Timeline | None = None) -> tuple[float, float]:
    """The mean and its standard error.

    Without a `timeline` the examples count as independent. With one, those of a date count as one
    observation, and Newey and West's method allows for dependence between nearby dates.
    """
    if len(values) < 2:
        return float(values.mean()) if len(values) else np.nan, np.nan
    if timeline is None:
        return float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values)))
    by_date = np.bincount(pd.factorize(timeline.steps)[0], values - values.mean())
    if len(by_date) < _FEWEST_DATES:
        return float(values.mean()), np.nan
    variance = hac_variance(by_date) * len(by_date) / (len(by_date) - 1)
    return float(values.mean()), float(np.sqrt(variance) / len(values))


def skipped_t(examples: Examples, predicted: np.ndarray) -> float:
    """The t-statistic that forecasts still point the right way after the target's echo."""
    timeline = examples.test_timeline
    if timeline is None or not examples.echo.periods:
        return np.nan
    naive = naive_forecast(examples, examples.test)
    earlier = timeline.earlier(predicted - naive, examples.echo.periods)
    gains = earlier * (examples.test.targets - naive)
    is_known = ~np.isnan(gains)
    mean, error = mean_and_error(gains[is_known], timeline[is_known])
    return mean / error if error else np.nan
