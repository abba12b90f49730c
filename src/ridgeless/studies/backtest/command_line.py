"""What the commands `backtest`, `forecast` and `audit` share: a preset, and reading the files."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ridgeless.data.options import ReadOptions
from ridgeless.options import Options, Text, declared, option
from ridgeless.options.models import Horizon
from ridgeless.stats.trading_rule import TradingRule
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

    options = ReadOptions(**call.keywords(ReadOptions))
    # A column of costs is no predictor, unless it is named as one.
    columns = [] if options.predictors else _rate_columns(call)
    forecasts = {**call.stored, **call.typed}.get("forecasts")
    if isinstance(forecasts, str):
        # The predictors then only check the forecasts, so their gaps must not cut the sample.
        options = replace(options, ragged=True)
        if not options.predictors:
            columns.append(forecasts.replace("{}", "*"))
    exclude = list(dict.fromkeys([*options.exclude, *columns]))
    return read(call.files, options=replace(options, exclude=exclude))


def _rate_columns(call: Call) -> list[str]:
    values = {**call.stored, **call.typed}
    return [
        value
        for name, declaration in declared(TradingRule).items()
        if isinstance(value := values.get(name), str) and not declaration.kind.names_path(value)
    ]


def read_and_describe(call: Call) -> Reading:
    """Read the call's files, and say how they were read and which row forecasts which."""
    timing = Horizon(**call.keywords(Horizon))
    reading = read_files(call)
    call.tell(reading.notes_for(timing.horizon, timing.execution_lag))
    return reading
