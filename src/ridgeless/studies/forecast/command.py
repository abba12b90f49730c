"""`ridgeless forecast`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ridgeless.data.options import ReadOptions
from ridgeless.errors import OptionError
from ridgeless.options.settings import TIMING
from ridgeless.studies.audit.options import AuditOptions
from ridgeless.studies.backtest.command_line import FILES_HELP, Preset, read_files, with_preset
from ridgeless.studies.backtest.model_choice import with_model
from ridgeless.studies.command import Call, Command
from ridgeless.studies.cross_section.monthly.command import COMMAND as TRADE_LIST
from ridgeless.studies.cross_section.monthly.options import TradeListOptions
from ridgeless.studies.evaluate.options import ComparisonOptions, RivalOptions
from ridgeless.studies.forecast.options import FORECAST_FILE, ForecastRequest

if TYPE_CHECKING:
    from ridgeless.studies.result import Output


def run(call: Call, *data: Any) -> Output:
    """Read the files, call `ridgeless.forecast`, and say how they were read.

    Python may pass the returns and the predictors as `data`, in place of the files.
    """
    from ridgeless.studies.forecast.run import forecast

    for name in call.keywords(TradeListOptions):
        raise OptionError(f"--{name.replace('_', '-')} needs the --settings of a cross section.")
    call = with_model(with_preset(call))
    # A year's windows are solved too quickly to be worth keeping or showing.
    keywords = call.keywords(ForecastRequest)
    keywords.update(checkpoint=None, progress=False)
    if data:
        return forecast(*data, **keywords)
    reading = read_files(call)
    result = forecast(reading, **keywords)
    call.tell(reading.account)
    return result


COMMAND = Command(
    name="forecast",
    summary="the next period's forecast and position",
    description="Forecast the period after the last row, and size a position on it. Both are what "
    "a later backtest with the same settings shows for that period. With the --settings of a cross "
    "section, list the next period's trades in its stocks.",
    options=[ReadOptions, Preset, ForecastRequest, TradeListOptions],
    run=run,
    files="several",
    files_help=FILES_HELP,
    study=TIMING,
    also_stored=[ComparisonOptions, RivalOptions, AuditOptions],
    # These describe the data as they were at the backtest, and would freeze or rush a forecast.
    only_typed=("end", "last_complete"),
    writes=(FORECAST_FILE,),
    has_default_folder=False,
    json_paths={},
    variants=[TRADE_LIST],
)
