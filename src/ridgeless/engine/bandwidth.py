"""The bandwidth `gamma` of random features: its automatic value, and its limit."""

import numpy as np

from ridgeless.errors import InputError, OptionError

# Rounding in an angle this large already moves its sine in the sixth digit.
_LARGEST_ANGLE = 1e10


class ConstantPredictors(InputError):
    """The predictors are constant in the first window."""


def automatic_gamma(first_window: np.ndarray) -> float:
    """Three over the median distance between rows."""
    distances = np.concatenate(
        [np.linalg.norm(first_window[i:] - row, axis=1) for i, row in enumerate(first_window, 1)]
    )
    if not distances.any():
        raise ConstantPredictors(
            'The predictors do not move in the first window, so gamma="auto" has no distance to '
            "measure. Give gamma as a number, or start the sample later."
        )
    # Mostly repeated rows have a median of zero; the rows that differ then set the scale.
    return float(3 / (np.median(distances) or np.median(distances[distances > 0])))


def check_angles(gamma: float, inputs: np.ndarray) -> None:
    """Refuse a gamma at which Fourier features of these inputs would be rounding noise."""
    reach = gamma * np.abs(inputs).max()
    if reach > _LARGEST_ANGLE:
        raise OptionError(
            f"gamma times the largest scaled predictor is {reach:.3g}, so the sines would be "
            "rounding noise. Lower gamma, or rescale the predictors."
        )
