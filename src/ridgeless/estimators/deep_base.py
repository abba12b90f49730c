"""What the deep ensembles share: their options, the fit, and the record of held-out scores."""

import math
import os
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import psutil
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm.auto import tqdm

from ridgeless.engine.arrays import to_numpy
from ridgeless.engine.deep.banks import bank_features
from ridgeless.engine.deep.holdout import FEWEST_ROWS, Split, split_rows
from ridgeless.engine.deep.network import Plan, fit_network, stage_scores
from ridgeless.engine.deep.state import Bank, Network, Stage
from ridgeless.engine.problem import FEATURES_PER_UNIT
from ridgeless.errors import InputError
from ridgeless.estimators.convolution import PIXEL_TYPES, RandomConvolutionFeatures, images_for
from ridgeless.estimators.image_presets import image_preset
from ridgeless.estimators.options import running_on, settled_seed
from ridgeless.studies.settings import ridge_grid, switch, whole_number

if TYPE_CHECKING:
    import pandas as pd


class DeepEnsemble(BaseEstimator):
    """See `DeepEnsembleRegressor`."""

    network_: Network

    def __init__(
        self,
        *,
        n_layers: int = 3,
        n_blocks: int | str = "auto",
        block_size: int | str = "auto",
        ridge: float | Sequence[float] = (1e-4, 1e-2, 1.0),
        activation: str = "relu",
        bias: float = 0.5,
        banks: Sequence[RandomConvolutionFeatures] | None = None,
        bank_ridge: float | Sequence[float] = 0.003,
        focus: float | None = 0.88,
        leave_one_out: bool | str = "auto",
        holdout: str = "auto",
        validation_fraction: float = 0.2,
        gap: int | str = "auto",
        refit: bool = True,
        threads: int | None = None,
        device: str = "cpu",
        progress: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.n_layers = n_layers
        self.n_blocks = n_blocks
        self.block_size = block_size
        self.ridge = ridge
        self.activation = activation
        self.bias = bias
        self.banks = banks
        self.bank_ridge = bank_ridge
        self.focus = focus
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
    def for_images(cls, preset: str = "default", *, mirror: bool = True, **options: Any) -> Self:
        """An unfitted model for images, with convolutional banks as its first layer.

        Parameters
        ----------
        preset : {"quick", "default", "large"}
        mirror : bool
            Treat an image and its mirror image alike. Turn it off where left and right matter.
        **options
            Any of the estimator's parameters, in place of the preset's.
        """
        return cls(**image_preset(preset, mirror) | options)

    @property
    def depth_(self) -> int:
        return self._chosen.depth

    @property
    def ridge_(self) -> float:
        return self._chosen.ridge

    @property
    def seed_(self) -> int:
        return self.network_.seed

    @property
    def validation_(self) -> "pd.DataFrame":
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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model, without pickle."""
        from ridgeless.estimators.storage import save

        save(self, path)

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
        """`targets` is (rows, targets), or the numbers of as many `classes`."""
        seed = settled_seed(self.random_state)
        split = self._split(targets, bool(classes), seed)
        with running_on(self.device, self.threads) as device:
            plan = self._plan(inputs, classes or targets.shape[1], split, seed)
            _check_memory(plan, inputs, classes or targets.shape[1])
            inputs = images_for(plan.banks[0], inputs) if plan.banks else inputs
            columns = targets[:, None] == np.arange(classes) if classes else targets
            hidden = not switch("progress", self.progress)
            with tqdm(total=plan.steps, unit="block", disable=hidden) as bar:
                return fit_network(plan, inputs, columns, bool(classes), split, device, bar.update)

    def _split(self, targets: np.ndarray, classes: bool, seed: int) -> Split:
        rule = _one_of("holdout", self.holdout, "auto", "last", "random")
        share = _share("validation_fraction", self.validation_fraction)
        gap = None if _is_auto(self.gap) else whole_number("gap", self.gap, least=0)
        split = split_rows(targets, classes, rule, share, gap, seed)
        if split.training < 2:
            raise InputError(
                f"Of {len(targets):,} rows, {split.held:,} are held out, and a gap of {self.gap} "
                "leaves fewer than two to train on. Lower gap or validation_fraction."
            )
        return split

    def _plan(self, inputs: np.ndarray, targets: int, split: Split, seed: int) -> Plan:
        if not isinstance(self.bias, Real) or not 0 <= self.bias < math.inf:
            raise InputError(f"bias must be a finite number from 0 upward; got {self.bias!r}.")
        ridge, left_out = _penalties("ridge", self.ridge), self.leave_one_out
        blocks, size = _automatic_shape(len(inputs), targets * len(ridge))
        return Plan(
            layers=whole_number("n_layers", self.n_layers, least=1),
            blocks=_count("n_blocks", self.n_blocks, blocks),
            block_size=_count("block_size", self.block_size, size),
            ridge=ridge,
            activation=_one_of("activation", self.activation, *FEATURES_PER_UNIT),
            bias=float(self.bias),
            seed=seed,
            leave_one_out="auto" if _is_auto(left_out) else switch("leave_one_out", left_out),
            refit=switch("refit", self.refit),
            bank_ridge=_penalties("bank_ridge", self.bank_ridge),
            focus=None if self.focus is None else _share("focus", self.focus),
            banks=self._banks(inputs, split.order[: split.training], seed),
        )

    def _banks(self, pixels: np.ndarray, rows: np.ndarray, seed: int) -> tuple[Bank, ...]:
        if self.banks is None:
            return ()
        given = self.banks if isinstance(self.banks, list | tuple) else [self.banks]
        if not given or not all(isinstance(bank, RandomConvolutionFeatures) for bank in given):
            raise InputError(
                f"banks must be None or a list of RandomConvolutionFeatures; got {self.banks!r}."
            )
        banks = []
        for number, bank in enumerate(given):
            # Two banks with the same settings still get different filters.
            mixed = np.random.SeedSequence([seed, number, settled_seed(bank.random_state)])
            banks.append(bank._bank(pixels, rows, int(mixed.generate_state(1)[0])))
        if len({bank.shape for bank in banks}) > 1:
            raise InputError("The banks differ in image_shape. Give them all the same one.")
        return tuple(banks)


def _automatic_shape(rows: int, outputs_per_block: int) -> tuple[int, int]:
    """The number of blocks and their size."""
    return max(min(16, 400 // outputs_per_block), 2), min(max(rows // 4, 32), 128)


def _check_memory(plan: Plan, inputs: np.ndarray, targets: int) -> None:
    """Refuse, before the long work, a model that cannot fit."""
    rows = len(inputs)
    outputs = targets * max(plan.blocks * len(plan.ridge), len(plan.banks) * len(plan.bank_ridge))
    widest = max(plan.block_size, *(bank.width for bank in plan.banks), outputs)
    widest = max(widest, 0 if plan.banks else inputs.shape[1])
    paths = outputs * targets * 3 * 17
    needed = 8 * (4 * rows * outputs + 5 * min(widest, rows) * widest + paths)
    if needed > (available := psutil.virtual_memory().available):
        raise InputError(
            f"This model needs about {needed / 2**30:,.1f} GiB of memory and "
            f"{available / 2**30:,.1f} GiB is free. It has {rows:,} rows, {targets:,} classes or "
            f"targets, {outputs:,} outputs a layer and up to {widest:,} columns a block. "
            "Reduce one of these."
        )


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _count(name: str, value: Any, automatic: int) -> int:
    return automatic if _is_auto(value) else whole_number(name, value, least=1)


def _share(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie between 0 and 1; got {value!r}.")
    return float(value)


def _one_of(name: str, value: Any, *choices: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {choices}; got {value!r}.")
    return value


def _penalties(name: str, values: Any) -> tuple[float, ...]:
    grid = ridge_grid(values)
    if grid[0] < 1e-10:
        raise InputError(f"{name} must hold numbers from 1e-10 upward; got {grid[0]!r}.")
    return grid
