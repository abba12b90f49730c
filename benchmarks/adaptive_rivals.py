"""What the adaptive model is compared with, and how every forecast is scored."""

import numpy as np
from lightgbm import LGBMRegressor
from scipy.stats import norm
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# The months before any forecast is scored.
TRAINING = 120


def lightgbm(threads=1):
    return LGBMRegressor(n_estimators=100, num_leaves=4, n_jobs=threads, verbose=-1)


def ridge():
    return make_pipeline(StandardScaler(), RidgeCV(np.logspace(-1, 5, 13)))


def yearly_refits(model, world):
    """Expanding forecasts of each scored return, less the historical mean."""
    predictors = world.predictors.to_numpy()[:-1]
    outcomes = world.returns.to_numpy()[1:]
    departures = []
    for start in range(TRAINING - 1, len(outcomes), 12):
        model.fit(predictors[:start], outcomes[:start])
        departures.append(model.predict(predictors[start : start + 12]) - outcomes[:start].mean())
    return np.concatenate(departures)


def information_ratio(departures, world):
    """The annual information ratio, against holding, of positions in proportion to forecasts."""
    returns = world.returns.to_numpy()[TRAINING:]
    gains = departures * returns
    slope, alpha = np.polyfit(returns, gains, 1)
    return np.sqrt(12) * alpha / np.std(gains - slope * returns)


def is_found(departures, world):
    """A rival's one-sided test at 5%, of the same form as the adaptive model's."""
    surprises = world.returns - world.returns.expanding().mean().shift()
    gains = departures * surprises.to_numpy()[TRAINING:]
    return gains.sum() / np.linalg.norm(gains) > norm.ppf(0.95)
