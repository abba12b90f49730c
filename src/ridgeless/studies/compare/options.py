"""The options of `ridgeless.compare`."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ridgeless.options import Options, Several, SwitchInPython, Text, Whole, option


@dataclass(frozen=True)
class _Results(Options):
    results: Mapping[Any, object] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True, kw_only=True)
class CompareOptions(Options):
    """What the results are judged against."""

    title = "the comparison"

    benchmark: Hashable | None = option(
        None,
        Text(),
        "the name of the result to beat, such as the model that you run today",
        default_text="holding the assets, or cash for long-short stocks and plain returns",
    )
    trials: int | None = option(
        None,
        Whole(least=1),
        "how many models or settings you tried in all, those compared here included",
        default_text="the number of different results",
    )
    names: Sequence[str] | None = option(
        None,
        Several(Text()),
        "a name for each folder or file, in their order",
        default_text="their own names",
    )
    check_units: bool = option(
        True, SwitchInPython(), "refuse a Series of returns that does not look like decimals"
    )


@dataclass(frozen=True, kw_only=True)
class CompareRequest(CompareOptions, _Results):
    """The arguments of `ridgeless.compare`."""
