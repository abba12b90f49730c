"""Whether a condition holds on chosen dates more often than on dates like them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Coincidence:
    """The condition held on `hits` of `events` dates, and in `base_rate` of all periods."""

    hits: int
    events: int
    base_rate: float
    p_value: float


def coincidence(condition: np.ndarray, events: np.ndarray) -> Coincidence:
    """Compare two boolean series of one length with every circular shift of the events.

    The p-value is the share of shifts, the zero shift included, with at least as many hits.
    Shifting keeps the spacing of the events and the persistence of the condition, both of which
    a binomial test would ignore.
    """
    dates = np.flatnonzero(events)
    periods = len(condition)
    if not len(dates):
        return Coincidence(0, 0, float(condition.mean()) if periods else np.nan, np.nan)
    hits = sum((np.roll(condition, -date) for date in dates), np.zeros(periods, int))
    return Coincidence(
        int(hits[0]), len(dates), float(condition.mean()), float(np.mean(hits >= hits[0]))
    )
