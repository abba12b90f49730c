"""Many Bayesian ridge regressions on the same rows, each at every strength."""

import numpy as np

from ridgeless.engine.adaptive.sample import Array, Floats, Indices

PRIOR_BLOCKS = 12


class RidgeBank:
    """Candidates that each explain unit noise by `strength` times a unit-variance function.

    `blocks` holds arrays (candidate, feature, row), which are overwritten. Row i is observed as
    `scale[i]` times a free constant plus the function. Results are flat across blocks.
    """

    def __init__(self, blocks: list[Floats], scale: Array, strengths: Array) -> None:
        self.blocks = blocks
        self.strengths = strengths
        total = scale @ scale
        shares = (scale**2 / total).astype(np.float32)
        means = []
        eigenvalues = []
        self.rotations = []
        for block in blocks:
            flat = block.reshape(-1, len(scale))
            mean = flat @ shares
            flat -= mean[:, None]
            flat *= scale.astype(np.float32)
            gram = (block @ block.mT).astype(np.float64)
            values, vectors = np.linalg.eigh(gram)
            # The floor keeps a feature that barely varied from being blown up.
            variance = np.maximum(values.sum(axis=1) / total, 0.05)
            means.append(mean)
            eigenvalues.append((np.maximum(values, 0) / variance[:, None]).ravel())
            self.rotations.append(vectors / np.sqrt(variance)[:, None, None])
        self.means = np.concatenate(means)
        self.eigenvalues = np.concatenate(eigenvalues)
        self.widths = np.concatenate([np.full(len(block), block.shape[1]) for block in blocks])
        self.starts = np.cumsum(self.widths) - self.widths
        ends = np.cumsum([len(mean) for mean in means])
        self.spans = [slice(end - len(mean), end) for end, mean in zip(ends, means, strict=True)]
        self.temper(np.ones(len(self.widths)))

    def temper(self, noise: Array) -> None:
        """Give each candidate its own noise variance."""
        self.noise = np.repeat(noise, self.widths)[:, None]
        signal = self.eigenvalues[:, None] * self.strengths / self.noise
        self.gains = self.strengths / (self.noise * (1 + signal))
        self.penalties = np.add.reduceat(np.log1p(signal), self.starts) / 2

    def clustered_noise(self, outcome: Array, firsts: Indices) -> Array:
        """Each candidate's noise variance when the runs of rows from `firsts` are independent."""
        noise = []
        for block in self.blocks:
            scores = np.add.reduceat(block * outcome.astype(np.float32), firsts, axis=2)
            flat = block.reshape(len(block), -1)
            # The scores' mean is signal, which would otherwise be counted as noise.
            observed = len(firsts) * scores.var(axis=2).sum(axis=1)
            noise.append(observed / np.maximum(np.vecdot(flat, flat), 1e-6))
        return (len(firsts) * np.concatenate(noise) + PRIOR_BLOCKS) / (len(firsts) + PRIOR_BLOCKS)

    def project(self, outcome: Array) -> Array:
        """The outcome's moments with each candidate's principal components."""
        single = outcome.astype(np.float32)
        moments = []
        for block, rotation in zip(self.blocks, self.rotations, strict=True):
            moment = (block.reshape(-1, len(single)) @ single).reshape(len(block), 1, -1)
            moments.append((moment @ rotation).ravel())
        return np.concatenate(moments)

    def evidence(self, moments: Array) -> Array:
        """Log Bayes factors (candidate, strength) against the constant alone."""
        explained = moments[:, None] ** 2 * self.gains / self.noise
        return np.add.reduceat(explained, self.starts) / 2 - self.penalties

    def coefficients(self, moments: Array, weights: Array) -> Array:
        """The features' coefficients, summed with `weights` (candidate, strength)."""
        rotated = moments * np.vecdot(self.gains, np.repeat(weights, self.widths, axis=0))
        parts = [
            (rotation @ rotated[span].reshape(len(rotation), -1, 1)).ravel()
            for rotation, span in zip(self.rotations, self.spans, strict=True)
        ]
        return np.concatenate(parts)

    def fitted(self, coefficients: Array) -> Array:
        total = np.zeros(self.blocks[0].shape[-1])
        for block, span in zip(self.blocks, self.spans, strict=True):
            if coefficients[span].any():
                total += coefficients[span].astype(np.float32) @ block.reshape(-1, len(total))
        return total
