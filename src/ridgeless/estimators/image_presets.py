"""Deep ensembles for images, at three levels of effort."""

from typing import Any

from ridgeless.estimators.convolution import RandomConvolutionFeatures
from ridgeless.options.checks import one_of

# One number for every convolution of a bank, or one for each.
_ByRound = int | tuple[int, ...]

# Each bank's patch sizes, filters and cells. The first meets every image, so it is the smallest.
IMAGE_PRESETS: dict[str, list[tuple[_ByRound, _ByRound, _ByRound]]] = {
    "quick": [(3, 16, 6), (3, (16, 64), (10, 5))],
    "default": [
        (3, (12, 40), (10, 5)),
        (3, (16, 128), (10, 5)),
        (3, (16, 88), (14, 6)),
        ((5, 3), (24, 128), (12, 5)),
    ],
    "large": [
        (3, (16, 64), (10, 5)),
        (3, (24, 180), (10, 5)),
        (3, (16, 124), (14, 6)),
        ((5, 3), (24, 180), (12, 5)),
        (4, 92, 7),
        ((3, 4), (16, 180), (14, 5)),
        (3, (24, 280), (8, 4)),
    ],
}
_COARSE_SIDE = 3


def image_preset(name: str) -> dict[str, Any]:
    """A deep ensemble's parameters under the named preset."""
    name = one_of("preset", name, *IMAGE_PRESETS)
    banks = [
        RandomConvolutionFeatures(filters, patch_size=patch, n_cells=cells)
        for patch, filters, cells in IMAGE_PRESETS[name]
    ]
    # Whitened patches hide overall brightness and colour, so a last bank has coarse pixels.
    return {
        "banks": [*banks, RandomConvolutionFeatures(0, max_side=_COARSE_SIDE)],
        "mirror": "auto",
        "n_layers": 3,
        "n_blocks": 2,
        "block_size": 256,
        "ridge": (1e-3,),
        "bias": 0.5,
        "holdout": "random",
        "validation_fraction": 0.1,
    }
