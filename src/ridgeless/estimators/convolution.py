"""Random convolutional features of images as a scikit-learn transformer."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ridgeless.engine.arrays import to_numpy
from ridgeless.engine.deep.banks import bank_features, fit_bank
from ridgeless.engine.deep.convolution import Round
from ridgeless.engine.deep.state import Bank
from ridgeless.errors import InputError, warn
from ridgeless.estimators.options import RandomState, running_on, settled_seed
from ridgeless.estimators.saving import SaveMixin
from ridgeless.options.checks import at_least_one, listed, switch, whole_number

# Pixels keep these types, so that a large set of images is never copied.
PIXEL_TYPES = (np.float64, np.float32, np.uint8)
_MOST_PATCH_VALUES = 2048
# Pixels from 0 to 1 and from 0 to 255 differ by more than this factor.
_OTHER_SCALE = 100


class RandomConvolutionFeatures(
    SaveMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """A bank of random filters on whitened patches, rectified and pooled over a grid of cells.

    `X` is (images, height, width) or (images, height, width, channels), on any one scale. There
    are `2 * n_filters * n_cells**2` float32 features, whose mean variance is about one. Fitting
    learns only that scale and the whitening, from at most 240 images.

    Sequences give several convolutions, each on the pooled maps of the one before, and the last
    sets the number of features. Try `n_filters=(16, 64), n_cells=(14, 5)`.

    Parameters
    ----------
    n_filters : int or sequence of int
        With 0, the features are the pixels themselves, shrunk to `max_side`.
    patch_size : int or sequence of int
        The side of a filter, in pixels.
    n_cells : int or sequence of int
        Cells along each side, or the side's pixels if those are fewer. Neighbours overlap.
    mirror : bool
        Give an image and its left-right mirror image the same features. This suits most objects,
        but not writing.
    max_side : int
        Larger images are shrunk until their longer side has this many pixels.
    image_shape : tuple of int, optional
        (height, width) or (height, width, channels), if each row of `X` is a flattened image.
        Without it, a row is a square grey image if its length allows, and else one line of pixels.
    threads, device, random_state
        As in `DeepEnsembleRegressor`.

    Attributes
    ----------
    bank_ : Bank
        The fitted state. It holds the filters' seed, not the filters.

    References
    ----------
    Coates, Lee and Ng (2011), "An Analysis of Single-Layer Networks in Unsupervised Feature
    Learning".
    """

    def __init__(
        self,
        n_filters: int | Sequence[int] = 32,
        *,
        patch_size: int | Sequence[int] = 3,
        n_cells: int | Sequence[int] = 7,
        mirror: bool = False,
        max_side: int = 48,
        image_shape: tuple[int, ...] | None = None,
        threads: int | None = None,
        device: str = "cpu",
        random_state: RandomState = 0,
    ) -> None:
        self.n_filters = n_filters
        self.patch_size = patch_size
        self.n_cells = n_cells
        self.mirror = mirror
        self.max_side = max_side
        self.image_shape = image_shape
        self.threads = threads
        self.device = device
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the scale of the pixels and the whitening of their patches."""
        pixels = validate_data(self, X, dtype=PIXEL_TYPES, allow_nd=True)
        seed = settled_seed(self.random_state)
        self.bank_ = self._bank(pixels, np.arange(len(pixels)), self.mirror, seed)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Features, ordered by cell row, cell column, sign of the response and filter."""
        check_is_fitted(self, "bank_")
        pixels = validate_data(self, X, dtype=PIXEL_TYPES, allow_nd=True, reset=False)
        with running_on(self.device, self.threads) as device:
            images = images_for(self.bank_, pixels)
            return to_numpy(bank_features(self.bank_, images, device, np.arange(len(images))))

    def _bank(self, pixels: np.ndarray, rows: np.ndarray, mirror: object, seed: int) -> Bank:
        images = self._images(pixels)
        return fit_bank(
            images,
            rows,
            self._rounds(images.shape[3]),
            mirror=switch("mirror", mirror),
            longest_side=whole_number("max_side", self.max_side, least=1),
            seed=seed,
        )

    def _rounds(self, channels: int) -> list[Round]:
        if listed(self.n_filters) == [0]:
            return []
        options = [
            [
                whole_number(name, value, least=1)
                for value in at_least_one(name, getattr(self, name))
            ]
            for name in ("patch_size", "n_filters", "n_cells")
        ]
        count = max(map(len, options))
        if any(len(values) not in (1, count) for values in options):
            raise InputError(
                f"patch_size, n_filters and n_cells are {options}. Give each one number, or one "
                "for every convolution."
            )
        rounds = [Round(*(values[k % len(values)] for values in options)) for k in range(count)]
        for patch, filters, _ in rounds:
            if patch**2 * channels > _MOST_PATCH_VALUES:
                raise InputError(
                    f"A patch of {patch} x {patch} pixels and {channels} channels has over "
                    f"{_MOST_PATCH_VALUES:,} values. Lower patch_size or the earlier n_filters, "
                    "and check that the images' channels come last."
                )
            channels = 2 * filters
        return rounds

    def _images(self, pixels: np.ndarray) -> np.ndarray:
        shape, size = pixels.shape[1:], math.prod(pixels.shape[1:])
        if self.image_shape is not None:
            shape = tuple(whole_number("image_shape", n, least=1) for n in listed(self.image_shape))
        elif len(shape) == 1:
            side = math.isqrt(size)
            shape = (side, side) if side**2 == size else (1, size)
        if len(shape) not in (2, 3) or math.prod(shape) != size or not size:
            raise InputError(
                f"X has shape {pixels.shape} and image_shape is {self.image_shape}. Give images as "
                "(images, height, width) or (images, height, width, channels), or as rows with "
                "an image_shape of the same size."
            )
        return pixels.reshape(len(pixels), *shape[:2], -1)

    @property
    def _n_features_out(self) -> int:
        return self.bank_.width

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        tags.input_tags.three_d_array = True
        return tags


def images_for(bank: Bank, pixels: np.ndarray) -> np.ndarray:
    """`pixels` as (images, height, width, channels), if they have the shape that was fitted."""
    given = pixels.shape[1:]
    if bank.shape not in (given, (*given, 1)) and given != (math.prod(bank.shape),):
        raise InputError(
            f"These images have shape {given}, but those fitted had (height, width, channels) "
            f"{bank.shape}. Resize them to match."
        )
    low, high = float(pixels.min()), float(pixels.max())
    if high > low and not 1 / _OTHER_SCALE < (high - low) / bank.contrast < _OTHER_SCALE:
        warn(
            "units",
            f"These pixels run from {low:g} to {high:g}, but those fitted ran from about "
            f"{bank.darkest:g} to {bank.darkest + bank.contrast:g}. Put them on the same scale.",
        )
    return pixels.reshape(len(pixels), *bank.shape)
