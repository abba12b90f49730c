"""What the commands `backtest`, `forecast` and `audit` share: a preset, and reading the files."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ridgeless.data.options import ReadOptions
from ridgeless.options import Options, Text, option
from ridgeless.options.models import Horizon
from ridgeless.studies.backtest.presets import preset_options
from ridgeless.studies.command import Call

if TYPE_CHECKING:
    from ridgeless.data.reading import Reading

FILES_HELP = "dated tables: CSV or other text (also zipped or gzipped), xlsx, xls or Parquet"


@dataclass(frozen=True, kw_only=True)
class Preset(Options):
    """A named set of model options. The settings file stores those, and not the name."""

    title = "the model"
    section = None

    preset: str | None = option(
        None,
        Text("NAME"),
        "start from a named set of options; everywhere is the model of that command",
        details="In Python, pass `**ridgeless.preset(name)`.",
    )


def with_preset(call: Call) -> Call:
    """The call with any preset's options, which yield to typed ones and override stored ones."""
    name = Preset(**call.keywords(Preset)).preset
    return call if name is None else replace(call, typed={**preset_options(name), **call.typed})


def read_files(call: Call) -> Reading:
    """Read the call's files with its reading options."""
    from ridgeless.data.reading import read

    return read(call.files, options=ReadOptions(**call.keywords(ReadOptions)))


def read_and_describe(call: Call) -> Reading:
    """Read the call's files, and say how they were read and which row forecasts which."""
    timing = Horizon(**call.keywords(Horizon))
    reading = read_files(call)
    call.tell(reading.notes_for(timing.horizon, timing.execution_lag))
    return reading
