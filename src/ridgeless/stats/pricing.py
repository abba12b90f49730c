"""How well a portfolio prices other assets."""

import numpy as np

# Directions of the assets weaker than this share of the strongest are rounding error.
_RANK_CUTOFF = 1e-6


def pricing_error(returns: np.ndarray, assets: np.ndarray) -> np.ndarray:
    """The Hansen-Jagannathan distance of the SDFs `1 - returns` (..., time), without its root.

    That is e' mean(AA')^+ e for the errors e = mean(MA) on the assets A (time, assets), or the
    mean square of the SDF's projection on them.
    """
    lengths = np.linalg.norm(assets, axis=0)
    basis, values, _ = np.linalg.svd(assets / np.where(lengths, lengths, 1), full_matrices=False)
    projected = (1 - returns) @ basis[:, values > _RANK_CUTOFF * values[0]]
    return (projected**2).sum(-1) / len(assets)
