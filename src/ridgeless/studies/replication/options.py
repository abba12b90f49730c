"""The options of `ridgeless.replicate`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ridgeless.machine.options import Machine
from ridgeless.options import Choice, File, Options, Several, Switch, SwitchInPython, Whole, option
from ridgeless.options.models import Seed


@dataclass(frozen=True)
class PaperData(Options):
    """Where the paper's data come from."""

    title = "the data"
    section: ClassVar[str | None] = "read"

    path: str | os.PathLike[str] | None = option(
        None,
        File(),
        "a file of Welch and Goyal's predictors, of any year",
        default_text="download the newest",
        flag="data",
    )


@dataclass(frozen=True, kw_only=True)
class ReplicationOptions(Seed):
    """How much of the paper to repeat."""

    window: Sequence[int] | int | None = option(
        None,
        Several(Whole(2, "T"), rising=True),
        "the lengths of the training windows, in months",
        default_text="12, 60 and 120",
    )
    full: bool = option(False, Switch(), "use the paper's whole grid of sizes, and 1,000 draws")
    draws: int | None = option(
        None,
        Whole(1),
        "how many sets of random features to average over",
        details="Predictor importance takes at most 16, or 50 with `full`.",
        default_text="200, 20 and 10 for the paper's windows",
    )
    precision: str | None = option(
        None,
        Choice("float32", "float64"),
        "the type of number to compute in",
        default_text="float32, or float64 on a GPU",
    )


@dataclass(frozen=True, kw_only=True)
class ReplicationRequest(ReplicationOptions, Machine, PaperData):
    """The arguments of `ridgeless.replicate`."""

    progress: bool = option(False, SwitchInPython(), "show a time estimate and a progress bar")
