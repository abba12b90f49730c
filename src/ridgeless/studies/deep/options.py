"""The options of `ridgeless.deep`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ridgeless.data.options import COLUMN, COLUMNS, FileOptions, ReadOptions
from ridgeless.errors import OptionError
from ridgeless.machine.options import OneMachine
from ridgeless.options import (
    Choice,
    File,
    Number,
    Options,
    Switch,
    SwitchInPython,
    Whole,
    declared,
    option,
)
from ridgeless.options.models import Seed
from ridgeless.options.unused import refuse_changed

if TYPE_CHECKING:
    import pandas as pd

MODEL_FILE = "model.npz"
PREDICTIONS_FILE = "tables/predictions.csv"
TEST_FRACTION = 0.2


@dataclass(frozen=True)
class DeepData(Options):
    """What to learn from."""

    title = "the data"
    section: ClassVar[str | None] = "read"

    data: str | os.PathLike[str] | pd.DataFrame | None = option(
        None,
        File("PATH", or_data=True),
        "a table, an npz file, a folder of IDX files, or a folder of images for each class",
        details="In Python, a table may be a DataFrame.",
        default_text="Fashion-MNIST",
    )


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(Seed):
    """The options that apply to both images and tables."""

    layers: int | None = option(
        None, Whole(1), "the most layers to try", default_text="that of the preset or the estimator"
    )
    test_fraction: float | None = option(
        None,
        Number(0, 1, "0.2 is a fifth", excludes_least=True, metavar="F"),
        "the share of the examples to test on, unless the data have their own test set",
        default_text=str(TEST_FRACTION),
    )


@dataclass(frozen=True, kw_only=True)
class ImageOptions(Options):
    """The options that apply only to images."""

    title = "images"
    section: ClassVar[str | None] = "images"

    preset: str | None = option(
        None, Choice("quick", "default", "large"), "the model's size", default_text="default"
    )
    mirror: bool | None = option(
        None,
        Switch(),
        "treat an image and its mirror image alike",
        details="The default comes from a small trial on 1,000 training images.",
        default_text="yes, unless the training images show that left and right matter",
    )
    image_size: int | None = option(
        None,
        Whole(1),
        "resize image files so that their longer side has this many pixels",
        default_text="their own size, up to 48",
    )
    full: bool = option(
        False, Switch(), "train the pixel-only comparison on all the images, not only on 1,000"
    )


@dataclass(frozen=True, kw_only=True)
class TableOptions(FileOptions):
    """The options that apply only to a table."""

    title = "a table"
    section: ClassVar[str | None] = "read"

    target: str | None = option(None, COLUMN, "the column to predict")
    task: str | None = option(
        None,
        Choice("classification", "regression"),
        "whether the target is a class or a quantity",
        default_text="classification for text, and for up to 20 whole numbers that recur",
    )
    lag: bool | None = option(
        None,
        Switch(),
        "each row predicts the next row's target, and not its own",
        default_text="yes for a time series, and no for a table without dates",
    )
    predictors: Sequence[str] = option(
        (), COLUMNS, "the columns to predict with", default_text="all"
    )
    exclude: Sequence[str] = option((), COLUMNS, "columns to leave out")
    date_column: str | None = option(
        None, COLUMN, "the column that holds the dates", default_text="found by its heading"
    )

    @property
    def read_options(self) -> ReadOptions:
        """Those that say how the file is read."""
        values = self.values(TableOptions)
        return ReadOptions(**{n: v for n, v in values.items() if n in declared(ReadOptions)})


@dataclass(frozen=True, kw_only=True)
class DeepRequest(TrainingOptions, ImageOptions, TableOptions, OneMachine, DeepData):
    """The arguments of `ridgeless.deep`."""

    device: str = option(
        "auto", Choice("auto", "cpu", "cuda"), "where to compute; auto takes the CPU"
    )
    progress: bool = option(False, SwitchInPython(), "show progress bars")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target is None:
            self._check_images()
        else:
            self._check_table()

    def _check_images(self) -> None:
        reason = "is for a table. Add --target, or leave it out."
        refuse_changed(self, declared(TableOptions), reason)
        if self.data is None:
            reason = "is for a folder of image files. Add --data, or leave it out."
            refuse_changed(self, ["image_size"], reason)
        elif not isinstance(self.data, str):
            raise OptionError("A table needs a target. Pass the name of the column to predict.")

    def _check_table(self) -> None:
        if self.data is None:
            raise OptionError("--target names a column of a table. Give the table as --data FILE.")
        if isinstance(self.data, str) and _holds_images(Path(self.data)):
            raise OptionError("--target is for a table, not a folder or an npz file. Leave it out.")
        refuse_changed(self, declared(ImageOptions), "is for images. Leave it out, or --target.")


def _holds_images(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".npz"
