"""Which characteristics, curves and pairs carry the rank IC. It needs only a model's scores.

One regression explains the ranked scores of all periods by a line and a curve in each
characteristic, and by the products of a few pairs. A term's part of the IC is its coefficient
times its own covariance with the ranked returns, so the parts and the rest add up to the IC.
"""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from ridgeless.data.stocks.panel import StockPanel
from ridgeless.stats.stocks import exact_ranks
from ridgeless.studies.cross_section.scores import Period

_DEGREE = 4
_MOST_PAIRS = 20
# The regression takes about this many rows. Scores have no noise, so more would change little.
_SAMPLE_ROWS = 30_000
_CURVE_POINTS = 21
# A share of each term's own sum of squares. It makes twins share their part equally.
_SHRINKAGE = 1e-4


def attribute(periods: list[Period], panel: StockPanel, times: slice) -> xr.Dataset | None:
    """The parts of the IC, and each characteristic's curve. None without characteristics."""
    width = panel.characteristics.shape[1]
    rows = []
    for period in periods:
        scores, returns = exact_ranks(period.scores), exact_ranks(period.returns)
        if scores.any() and returns.any():
            table = panel.characteristics[panel.rows(times.start + period.time)]
            rows.append((table, scores / scores.std(), returns / returns.std()))
    if not width or not rows:
        return None
    tables, scores = _sample(rows, max(_SAMPLE_ROWS, 10 * _DEGREE * width))

    additive = np.concatenate([_centred(np.hstack(list(_polynomials(x)))) for x in tables])
    gram = additive.T @ additive
    residuals = scores - additive @ _solve(gram, scores @ additive)
    first, second = _strongest_pairs(np.concatenate(tables), residuals)
    products = np.concatenate([_centred(x[:, first] * x[:, second]) for x in tables])
    cross = additive.T @ products
    gram = np.block([[gram, cross], [cross.T, products.T @ products]])
    moments = np.append(scores @ additive, scores @ products)
    slopes = _solve(gram, moments).astype(float)

    payoffs = np.zeros(len(slopes))
    for table, _, returns in rows:
        terms = [*_polynomials(table), table[:, first] * table[:, second]]
        shares = (returns / len(returns) / len(rows)).astype(np.float32)
        payoffs += np.concatenate([shares @ term for term in terms])
    parts, pair_parts = np.split(slopes * payoffs, [_DEGREE * width])
    parts = parts.reshape(_DEGREE, width)
    ic = np.mean([np.mean(ranked * returns) for _, ranked, returns in rows])

    grid = np.linspace(-0.5, 0.5, _CURVE_POINTS)
    curves = slopes[: _DEGREE * width].reshape(_DEGREE, width).T @ np.array(
        list(_polynomials(grid))
    )
    return xr.Dataset(
        {
            "line_ic": ("characteristic", parts[0]),
            "curve_ic": ("characteristic", parts[1:].sum(0)),
            "curve": (("characteristic", "rank"), curves),
            "pair_ic": ("pair", pair_parts),
            "first": ("pair", first),
            "second": ("pair", second),
            "rest_ic": ic - slopes @ payoffs,
            "explained": slopes @ moments / float(scores @ scores),
        },
        {"rank": grid + 0.5},
    )


def _sample(
    rows: list[tuple[np.ndarray, np.ndarray, np.ndarray]], size: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """About `size` rows: the characteristics of each period, and all their centred scores."""
    generator = np.random.default_rng(0)
    each = max(size // len(rows), 30)
    tables, sampled = [], []
    for table, scores, _ in rows:
        chosen = generator.permutation(len(table))[:each]
        tables.append(table[chosen])
        sampled.append(_centred(scores[chosen]))
    return tables, np.concatenate(sampled, dtype=np.float32)


def _polynomials(ranks: np.ndarray) -> Iterator[np.ndarray]:
    """Legendre's polynomials of degrees 1 to 4, which are uncorrelated over evenly spread ranks."""
    x = 2 * ranks
    square = x * x
    yield x
    yield 1.5 * square - 0.5
    yield (2.5 * square - 1.5) * x
    yield (4.375 * square - 3.75) * square + 0.375


def _strongest_pairs(table: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of columns whose products have the most covariance with the residuals."""
    first, second = np.triu_indices(table.shape[1], 1)
    covariances = ((table.T * residuals) @ table)[first, second]
    best = np.argsort(-np.abs(covariances), kind="stable")[:_MOST_PAIRS]
    return first[best], second[best]


def _solve(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
    penalties = _SHRINKAGE * (gram.diagonal() + 1)
    return np.linalg.solve(gram.astype(float) + np.diag(penalties), moments).astype(np.float32)


def _centred(values: np.ndarray) -> np.ndarray:
    return np.asarray(values - values.mean(0))
