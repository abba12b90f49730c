"""The options that say where a study runs. None of them changes its result."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from ridgeless.options import Choice, FolderInPython, Options, PythonOnly, Whole, option

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True, kw_only=True)
class Threads(Options):
    """How many of this machine's cores to use."""

    title = "computing"
    section: ClassVar[str | None] = None

    threads: int | None = option(
        None,
        Whole(1),
        "how many CPU cores to use",
        details="Results do not depend on it.",
        default_text="all",
    )


@dataclass(frozen=True, kw_only=True)
class OneMachine(Threads):
    """Which of this machine's processors to use, and how the run keeps and shows its progress."""

    section: ClassVar[str | None] = None

    device: str = option(
        "auto",
        Choice("auto", "cpu", "cuda"),
        "where to compute; auto takes a GPU if there is one and the job repays starting it",
        details='"auto" does so only for the rolling model in float64, which has run on a card.',
    )
    checkpoint: str | os.PathLike[str] | None = option(
        None,
        FolderInPython(),
        "a folder that keeps finished work, so that the same call resumes or extends a run",
    )
    progress: bool | Callable[[int], object] = option(
        False,
        PythonOnly(),
        "show a progress bar, or call this function with the number of newly finished draws",
    )


@dataclass(frozen=True, kw_only=True)
class Machine(OneMachine):
    """This machine's processors, or a cluster's."""

    section: ClassVar[str | None] = None

    client: Client | None = option(
        None, PythonOnly(), "a Dask client, whose workers then share the work"
    )
