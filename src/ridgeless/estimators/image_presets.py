"""Deep ensembles for images, at three levels of effort."""

from typing import Any

from ridgeless.errors import InputError
from ridgeless.estimators.convolution import RandomConvolutionFeatures

# Each bank's patch size, filters and cells.
IMAGE_PRESETS = {
    "quick": ((3, 24, 7), (5, 16, 7)),
    "default": ((3, 48, 7), (5, 48, 7), (4, 48, 7)),
    "large": ((3, 80, 7), (5, 80, 7), (4, 80, 7), (7, 80, 7), (3, 108, 6), (4, 160, 5)),
}


def image_preset(name: str) -> dict[str, Any]:
    """The estimator's parameters."""
    if name not in IMAGE_PRESETS:
        raise InputError(f"preset must be one of {tuple(IMAGE_PRESETS)}; got {name!r}.")
    banks = [
        RandomConvolutionFeatures(filters, patch_size=patch, n_cells=cells)
        for patch, filters, cells in IMAGE_PRESETS[name]
    ]
    return {
        "banks": banks,
        "mirror": "auto",
        "n_layers": 2,
        "n_blocks": 2,
        "block_size": 256,
        "ridge": (1e-3,),
        "holdout": "random",
        "validation_fraction": 0.1,
    }
