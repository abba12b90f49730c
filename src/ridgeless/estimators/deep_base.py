"""What the deep ensembles share: their options, the fit, and the record of held-out scores."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from ridgeless.engine.arrays import to_numpy
from ridgeless.engine.deep.banks import bank_features
from ridgeless.engine.deep.holdout import FEWEST_ROWS
from ridgeless.engine.deep.network import fit_network, stage_scores
from ridgeless.engine.deep.state import Bank, Network, Stage
from ridgeless.errors import InputError
from ridgeless.estimators.convolution import PIXEL_TYPES, RandomConvolutionFeatures, images_for
from ridgeless.estimators.deep_plan import checked_plan, checked_split
from ridgeless.estimators.image_presets import image_preset
from ridgeless.estimators.options import RandomState, running_on, settled_seed
from ridgeless.estimators.saving import SaveMixin
from ridgeless.machine.progress import progress_bar
from ridgeless.options.checks import switch, whole_number

if TYPE_CHECKING:
    import pandas as pd


class DeepEnsemble(SaveMixin, BaseEstimator):
    """The base of both deep ensembles. `DeepEnsembleRegressor` describes the parameters."""

    network_: Network
    structured: bool | str = "auto"  # for pickles from release 0.1.0, which lack it

    def __init__(
        self,
        *,
        n_layers: int = 3,
        n_blocks: int | str = "auto",
        block_size: int | str = "auto",
        ridge: float | Sequence[float] = (1e-4, 1e-2, 1.0),
        activation: str = "relu",
        bias: float = 1.0,
        weight_powers: float | Sequence[float] = (1, 2, 4, 16),
        structured: bool | str = "auto",
        banks: Sequence[RandomConvolutionFeatures] | None = None,
        bank_ridge: float | Sequence[float] = 0.003,
        focus: float | None = 0.88,
        mirror: bool | str | None = None,
        leave_one_out: bool | str = "auto",
        holdout: str = "auto",
        validation_fraction: float = 0.2,
        gap: int | str = "auto",
        refit: bool = True,
        threads: int | None = None,
        device: str = "cpu",
        progress: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.n_layers = n_layers
        self.n_blocks = n_blocks
        self.block_size = block_size
        self.ridge = ridge
        self.activation = activation
        self.bias = bias
        self.weight_powers = weight_powers
        self.structured = structured
        self.banks = banks
        self.bank_ridge = bank_ridge
        self.focus = focus
        self.mirror = mirror
        self.leave_one_out = leave_one_out
        self.holdout = holdout
        self.validation_fraction = validation_fraction
        self.gap = gap
        self.refit = refit
        self.threads = threads
        self.device = device
        self.progress = progress
        self.random_state = random_state

    @classmethod
    def for_images(cls, preset: str = "default", **options: Any) -> Self:
        """An unfitted model for images, with convolutional banks as its first layer.

        Parameters
        ----------
        preset : {"quick", "default", "large"}
        **options
            Any of the estimator's parameters, in place of the preset's.
        """
        return cls(**image_preset(preset) | options)

    @property
    def depth_(self) -> int:
        """The number of layers that the held-out rows chose."""
        return self._chosen.depth

    @property
    def ridge_(self) -> float:
        """The output ridge's penalty that the held-out rows chose."""
        return self._chosen.ridge

    @property
    def seed_(self) -> int:
        """The seed of the random weights."""
        return self.network_.seed

    @property
    def validation_(self) -> "pd.DataFrame":
        """The held-out loss and score of each depth and width, and which was chosen."""
        import pandas as pd

        network = self.network_
        widths = np.cumsum([0, *(block.width for block in network.layers[0].blocks)])
        rows = [
            (s.depth, s.blocks, widths[s.blocks], s.ridge, s.loss, s.score, s is self._chosen)
            for s in network.stages
        ]
        names = ["depth", "blocks", "features", "ridge", "loss", "score", "chosen"]
        return pd.DataFrame(rows, columns=names)

    def bank_features(self, X: ArrayLike, bank: int = 0) -> np.ndarray:
        """The float32 features that one of the fitted `banks` gives images."""
        images, sources = self._new_inputs(X), self.network_.layers[0].blocks
        source = sources[bank] if whole_number("bank", bank, least=0) < len(sources) else None
        if not isinstance(source, Bank):
            raise InputError(f"This model has no bank {bank}. They are numbered from 0.")
        with running_on(self.device, self.threads) as device:
            return to_numpy(bank_features(source, images, device, np.arange(len(images))))

    @property
    def _chosen(self) -> Stage:
        return self.network_.stages[self.network_.chosen]

    def _training_data(self, X: ArrayLike, y: ArrayLike, **checks: Any) -> Any:
        checks |= {"allow_nd": self.banks is not None, "ensure_min_samples": FEWEST_ROWS}
        return validate_data(self, X, y, dtype=PIXEL_TYPES, **checks)

    def _new_inputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "network_")
        first = self.network_.layers[0].blocks[0]
        are_images = isinstance(first, Bank)
        inputs = validate_data(self, X, dtype=PIXEL_TYPES, allow_nd=are_images, reset=False)
        return images_for(first, inputs) if isinstance(first, Bank) else inputs

    def _scores(self, X: ArrayLike, every_stage: bool = False) -> list[np.ndarray]:
        inputs = self._new_inputs(X)
        stages = self.network_.stages if every_stage else [self._chosen]
        with running_on(self.device, self.threads) as device:
            return stage_scores(self.network_, stages, inputs, device)

    def _fitted(self, inputs: np.ndarray, targets: np.ndarray, classes: int = 0) -> Network:
        """The network fitted to `targets`: (rows, targets), or the numbers of `classes`."""
        options = self.get_params(deep=False)
        seed = settled_seed(self.random_state)
        split = checked_split(options, targets, bool(classes), seed)
        columns = targets[:, None] == np.arange(classes) if classes else targets
        show = switch("progress", self.progress)
        with running_on(self.device, self.threads) as device:
            plan = checked_plan(options, inputs, columns, split, seed)
            inputs = images_for(plan.banks[0], inputs) if plan.banks else inputs
            with progress_bar(plan.steps, show) as bar:
                return fit_network(plan, inputs, columns, bool(classes), split, device, bar.update)
