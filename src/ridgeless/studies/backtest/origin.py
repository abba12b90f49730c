"""Where a timing study's data came from, and the recipe that repeats the study."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ridgeless.options import Options, declared
from ridgeless.options.models import Horizon
from ridgeless.options.settings import TIMING
from ridgeless.studies.backtest.model_choice import OF_ANY_WALK, ROLLING_ONLY, ModelChoice
from ridgeless.studies.backtest.options import RollingOptions
from ridgeless.studies.recipe import Recipe

if TYPE_CHECKING:
    from ridgeless.data.options import ReadOptions
    from ridgeless.data.reading import Reading
    from ridgeless.studies.backtest.settings import Settings


@dataclass(frozen=True)
class Origin:
    """What it takes to repeat a study, besides its `Settings`. It holds none of the data.

    Attributes
    ----------
    files : tuple of str
        The files that were read, as absolute paths.
    read : ReadOptions or None
        How they were read, with every column spelt out. None for tables in memory.
    notes : tuple of str
        The same in sentences.
    gamma : str, float, sequence of float or None
        The bandwidth as it was asked for, such as "auto". None for a loaded study.
    has_tables_in_memory, has_own_weights : bool
        Whether data or random weights were passed as objects, which no command can name.
    """

    files: tuple[str, ...] = ()
    read: ReadOptions | None = None
    notes: tuple[str, ...] = ()
    gamma: str | float | Sequence[float] | None = None
    has_tables_in_memory: bool = True
    has_own_weights: bool = False

    @classmethod
    def of(cls, reading: Reading | None, model: Horizon) -> Origin:
        """The origin of a study of these files, or of tables in memory."""
        origin = cls()
        if isinstance(model, RollingOptions):
            origin = cls(gamma=model.gamma, has_own_weights=model.weights is not None)
        if reading is None:
            return origin
        return replace(
            origin,
            files=tuple(os.fspath(Path(file).expanduser().absolute()) for file in reading.files),
            read=reading.pinned,
            notes=reading.notes_for(model.horizon, model.execution_lag),
            has_tables_in_memory=reading.in_memory,
        )

    @property
    def facts(self) -> dict[str, str]:
        """What a report says of the files and how they were read."""
        facts = {}
        if not self.has_tables_in_memory:
            facts["Files"] = ", ".join(Path(file).name for file in self.files) or "Welch-Goyal"
        if self.notes:
            facts["Reading"] = " ".join(self.notes)
        return facts


def timing_recipe(command: str, origin: Origin, used: Settings, *groups: Options) -> Recipe:
    """How to repeat a timing study. `groups` are the options that it adds to the model's."""
    in_memory = ["returns", "predictors"] if origin.has_tables_in_memory else []
    model = {name: value for name, value in vars(used).items() if name in declared(RollingOptions)}
    model["gamma"] = origin.gamma or used.gamma or "auto"
    if used.features == "kernel":
        del model["sizes"]
    if used.features == "custom":
        del model["features"]
        in_memory.append("features")
    if origin.has_own_weights:
        in_memory.append("weights")
    read = [] if origin.read is None else [origin.read]
    return Recipe.of(
        command,
        *read,
        RollingOptions(**model),
        *groups,
        study=TIMING,
        files=origin.files,
        in_memory=in_memory,
    )


def adaptive_recipe(command: str, origin: Origin, *groups: Options) -> Recipe:
    """How to repeat a study of the adaptive model."""
    return model_recipe(command, origin, ModelChoice(model="adaptive"), *groups)


def model_recipe(command: str, origin: Origin, choice: ModelChoice, *groups: Options) -> Recipe:
    """How to repeat a study of any model but the rolling one, whose own options are left out."""
    in_memory = ["returns", "predictors"] if origin.has_tables_in_memory else []
    read = [] if origin.read is None else [origin.read]
    recipe = Recipe.of(
        command, *read, choice, *groups, study=TIMING, files=origin.files, in_memory=in_memory
    )
    kept = () if choice.refit is None else OF_ANY_WALK
    unused = set(ROLLING_ONLY).difference(kept)
    options = {name: each for name, each in recipe.options.items() if name not in unused}
    return replace(recipe, options=options, values={name: recipe.values[name] for name in options})
