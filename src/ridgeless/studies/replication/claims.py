"""What the paper says of the model's positions, measured against base rates."""

from dataclasses import asdict
from itertools import combinations

import pandas as pd

from ridgeless.stats.date_shifts import coincidence
from ridgeless.studies.replication import published

SMOOTHING_MONTHS = 6
RECENT_MONTHS = 18


def smoothed(position: pd.Series) -> pd.Series:
    """The mean position over the six months to each date, as in Figure 10."""
    return position.rolling(SMOOTHING_MONTHS).mean()


def short_positions(position: pd.Series, returns: pd.Series, window: int) -> pd.DataFrame:
    """How often and how heavily the model is short, beside a trailing mean of the same window.

    `returns` are the market's, from at least `window` months before the first position.
    """
    trailing_mean = returns.rolling(window).mean().shift(1).loc[position.index]
    fell = (returns.loc[position.index] < 0).to_numpy()
    rows = []
    for name, held in (("complex", position), ("trailing_mean", trailing_mean)):
        short = held < 0
        timing = coincidence(fell, short.to_numpy())
        rows.append(
            {
                "window": window,
                "forecast": name,
                "short_months": short.mean(),
                "short_exposure": held[short].abs().sum() / held.abs().sum(),
                "fell_when_short": timing.hits / timing.events if timing.events else float("nan"),
                "base_rate": timing.base_rate,
                "p_value": timing.p_value,
            }
        )
    return pd.DataFrame(rows)


def divestment(position: pd.Series, peaks: pd.Series, window: int) -> pd.DataFrame:
    """Before how many business-cycle peaks the position was low, by each of two fixed rules.

    A rule passes in a month if the mean position of the six months to it is below a yardstick
    made from the months before those six. The paper states no rule.
    """
    yardsticks = {
        "below_history": position.expanding().mean(),
        "below_recent": position.rolling(RECENT_MONTHS).mean(),
    }
    rows = []
    for rule, yardstick in yardsticks.items():
        low = (smoothed(position) - yardstick.shift(SMOOTHING_MONTHS)).dropna() < 0
        at_peak = low.index.isin(peaks)
        missed = " ".join(str(peak) for peak in low.index[at_peak & ~low])
        test = coincidence(low.to_numpy(), at_peak)
        rows.append({"window": window, "rule": rule, **asdict(test), "missed": missed})
    return pd.DataFrame(rows)


def correlations(positions: dict[int, pd.Series]) -> pd.DataFrame:
    """Correlation of the monthly positions of each pair of windows, on their common months."""
    rows = [
        (a, b, positions[a].corr(positions[b]), published.POSITION_CORRELATIONS.get((a, b)))
        for a, b in combinations(positions, 2)
    ]
    columns = ["window", "other_window", "correlation", "published_correlation"]
    return pd.DataFrame(rows, columns=columns)
