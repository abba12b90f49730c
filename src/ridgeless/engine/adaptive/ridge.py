"""Many Bayesian ridge regressions on the same rows, each at every strength."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ridgeless.engine.adaptive import kernels
from ridgeless.engine.adaptive.sample import Array, Floats, Indices

PRIOR_BLOCKS = 12
# As a share of its trace, rounding leaves a Gram matrix of a million rows with eigenvalues down to
# -1e-6. A penalty must outweigh them.
LEAST_PENALTY = 1e-5


@dataclass(frozen=True)
class Fits:
    """Every candidate's fit to one outcome, at every strength.

    `evidence` (candidate, strength) holds log Bayes factors against the constant alone, and
    `solutions` (feature, strength) the coefficients in the bank's own basis.
    """

    evidence: Array
    solutions: Array


class RidgeBank:
    """Candidates that each explain unit noise by `strength` times a unit-variance function.

    `blocks` gives arrays (candidate, feature, row), and `widths` each candidate's number of
    features. Row i is observed as `scale[i]` times a free constant plus the function. Results are
    flat across blocks.

    Each Gram matrix is made tridiagonal. That serves every strength, as its eigenvectors would,
    at a small part of their cost.
    """

    def __init__(
        self, blocks: Iterable[Floats], widths: Indices, scale: Array, strengths: Array
    ) -> None:
        self.strengths = strengths
        self.widths = widths
        self.bounds = np.append(0, widths.cumsum())
        # One large array is paged in far sooner than many smaller ones.
        self.features = np.empty((self.bounds[-1], len(scale)), np.float32)
        self.means = np.empty(len(self.features), np.float32)
        total = scale @ scale
        shares = (scale**2 / total).astype(np.float32)
        single = scale.astype(np.float32)
        grams = []
        span = slice(0)
        for block in blocks:
            flat = np.ascontiguousarray(block).reshape(-1, len(scale))
            span = slice(span.stop, span.stop + len(flat))
            kernels.centre(flat, shares, single, self.means[span], self.features[span])
            centred = self.features[span].reshape(block.shape)
            grams.append((centred @ centred.mT).ravel())
        self.reflectors = np.concatenate(grams, dtype=np.float64)
        self.diagonal, self.beside, work = np.empty((3, len(self.features)))
        kernels.tridiagonalise(self.reflectors, self.bounds, self.diagonal, self.beside, work)
        self.traces = np.add.reduceat(self.diagonal, self.bounds[:-1])
        # The floor keeps a feature that barely varied from being blown up.
        self.variances = np.maximum(self.traces / total, 0.05)
        self.temper(np.ones(len(self.widths)))

    def temper(self, noise: Array) -> None:
        """Give each candidate its own noise variance."""
        self.noise = noise[:, None]
        penalties = self.noise * self.variances[:, None] / self.strengths
        self.penalties = np.maximum(penalties, LEAST_PENALTY * self.traces[:, None])
        self.log_determinants: Array | None = None

    def clustered_noise(self, outcome: Array, firsts: Indices) -> Array:
        """Each candidate's noise variance when the runs of rows from `firsts` are independent."""
        runs = np.append(firsts, len(outcome))
        # The runs' mean moment is signal, which would otherwise be counted as noise.
        squares = np.empty(len(self.means))
        kernels.run_squares(self.features, outcome.astype(np.float32), runs, squares)
        noise = np.add.reduceat(squares, self.bounds[:-1]) / np.maximum(self.traces, 1e-6)
        return (len(firsts) * noise + PRIOR_BLOCKS) / (len(firsts) + PRIOR_BLOCKS)

    def fit(self, outcome: Array) -> Fits:
        moments = (self.features @ outcome.astype(np.float32)).astype(np.float64)
        kernels.reflect(self.reflectors, self.bounds, moments, False)
        solutions, pivots = np.empty((2, len(moments), len(self.strengths)))
        explained = np.zeros(self.penalties.shape)
        matrices = (self.diagonal, self.beside, self.bounds, self.penalties)
        kernels.solve(*matrices, moments, solutions, pivots, explained)
        if self.log_determinants is None:
            pivots /= np.repeat(self.penalties, self.widths, axis=0)
            self.log_determinants = np.add.reduceat(np.log(pivots), self.bounds[:-1])
        return Fits((explained / self.noise - self.log_determinants) / 2, solutions)

    def coefficients(self, fits: Fits, weights: Array) -> Array:
        """The features' coefficients, summed with `weights` (candidate, strength)."""
        summed = np.einsum("fs,fs->f", fits.solutions, np.repeat(weights, self.widths, axis=0))
        kernels.reflect(self.reflectors, self.bounds, summed, True)
        return summed

    def fitted(self, coefficients: Array) -> Array:
        return (coefficients.astype(np.float32) @ self.features).astype(np.float64)
