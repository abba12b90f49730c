"""Themes: the leading principal components of the characteristics, and their products.

Many characteristics are noisy readings of a few themes, such as value or turnover. The themes have
few enough pairs to be fitted exactly, where the characteristics have too many.
"""

import numpy as np

from ridgeless.engine.arrays import Array, cast, namespace
from ridgeless.engine.cross_section.job import CrossSectionJob
from ridgeless.engine.structured import UNIT_VARIANCE

_MOST_THEMES = 15
_PERIODS = 24


def theme_loadings(job: CrossSectionJob) -> np.ndarray:
    """The loadings (themes, characteristics) on ranks, from the periods before the first test.

    They never change after that, so Gram matrices can be reused.
    """
    periods = range(job.first)[-_PERIODS:]
    count = job.panel.characteristics.shape[1]
    covariance = np.zeros((count, count))
    for period in periods:
        inputs = job.panel.characteristics[job.panel.rows(period)].astype(float) * UNIT_VARIANCE
        covariance += inputs.T @ inputs / (len(inputs) * len(periods))
    eigenvalues, vectors = np.linalg.eigh(covariance)
    kept = np.flatnonzero(eigenvalues > eigenvalues.mean())[-_MOST_THEMES:]
    # A theme's variance becomes the root of its eigenvalue, so the first does not drown the rest.
    variances = eigenvalues[kept] ** 0.5
    variances *= len(kept) / (variances.sum() or 1)
    loadings = vectors[:, kept] * (variances / eigenvalues[kept]) ** 0.5 * UNIT_VARIANCE
    return np.ascontiguousarray(loadings.T, np.float32)


def fill_theme_products(block: Array, loadings: np.ndarray, ranks: Array) -> None:
    """Write each theme times itself and the later ones to `block` (products, stocks)."""
    themes = cast(namespace(block).asarray(loadings, device=block.device), block.dtype) @ ranks
    start = 0
    for number, theme in enumerate(themes):
        stop = start + len(themes) - number
        block[start:stop] = themes[number:] * theme
        start = stop
