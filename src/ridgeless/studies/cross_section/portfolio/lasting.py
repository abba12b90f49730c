"""The part of each score that lasts: a forecast of the stock's own scores in the periods ahead.

A position that is slow to change should follow the average of coming scores, and not today's alone
(Gârleanu and Pedersen, 2013). That average is regressed on what was known beforehand: the score,
its moving average, and the characteristics. A signal that fades fast gets a small slope. Only
earlier periods enter the regression, and it needs no returns.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ridgeless.studies.cross_section.portfolio.terms import Terms
from ridgeless.studies.cross_section.scores import Period

# The regression starts from this many rows' worth of belief that the whole score lasts.
_PRIOR_ROWS = 30.0
_MEMORY_YEARS = 5
_AVERAGE_DECAY = 0.7
_RANK_DEVIATION = 12**-0.5


def lasting_scores(
    periods: Sequence[Period], terms: Terms, centred: bool, decays: Sequence[float]
) -> Iterator[np.ndarray]:
    """For each period, scores (decays, stocks). Each later period counts a `decay` times less."""
    panel = terms.panel
    width = 2 + len(panel.characteristic_names)
    stock_count = len(panel.stock_names)
    forgetting = 1 - 1 / (_MEMORY_YEARS * panel.periods_per_year)
    average = np.zeros(stock_count, np.float32)
    # Pairing today's score with a discounted sum of past inputs is the same as pairing each past
    # input with its discounted future scores, and it needs no waiting.
    traces = np.zeros((len(decays), stock_count, width), np.float32)
    gram = np.zeros((width, width))
    products = np.zeros((width, len(decays)))
    for period in periods:
        stocks = period.stocks
        scores = _standardised(period.scores, centred)
        inputs = np.empty((len(stocks), width), np.float32)
        inputs[:, 0] = scores
        inputs[:, 1] = average[stocks]
        inputs[:, 2:] = panel.characteristics[terms.rows(period)] / _RANK_DEVIATION
        average[stocks] += (1 - _AVERAGE_DECAY) * (inputs[:, 0] - average[stocks])

        gram = forgetting * gram + inputs.T @ inputs
        products *= forgetting
        for place, decay in enumerate(decays):
            trace = inputs + np.float32(decay) * traces[place, stocks]
            traces[place, stocks] = trace
            products[:, place] += inputs[:, 0] @ trace
        prior = np.zeros_like(products)
        prior[0] = _PRIOR_ROWS
        slopes = np.linalg.solve(gram + _PRIOR_ROWS * np.eye(width), products + prior)
        # Equal rows must give equal scores, which a blocked matrix product does not promise.
        yield np.einsum("sk,dk->ds", inputs, slopes.T.astype(np.float32).copy()) * scores.any()


def _standardised(scores: np.ndarray, centred: bool) -> np.ndarray:
    if not len(scores) or (centred and not np.ptp(scores)):
        return np.zeros(len(scores))
    values = scores - scores.mean() if centred else scores
    return values / (np.sqrt(np.mean(values**2)) or 1)
