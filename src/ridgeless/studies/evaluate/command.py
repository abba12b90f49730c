"""`ridgeless backtest`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.data.options import ReadOptions
from ridgeless.studies.audit.options import AuditOptions
from ridgeless.studies.backtest.command_line import (
    FILES_HELP,
    Preset,
    read_and_describe,
    with_preset,
)
from ridgeless.studies.backtest.model_choice import with_model
from ridgeless.studies.command import Call, Command
from ridgeless.studies.evaluate.options import EvaluateRequest

if TYPE_CHECKING:
    from ridgeless.studies.result import Output


def run(call: Call) -> Output:
    """Read the files, say how they were read, and call `ridgeless.evaluate`."""
    from ridgeless.studies.evaluate.run import evaluate

    call = with_model(with_preset(call), runs_rivals=True)
    return evaluate(read_and_describe(call), **call.keywords(EvaluateRequest))


COMMAND = Command(
    name="backtest",
    summary="test your own predictors out of sample, after costs",
    description="Forecast a column from the others, trade the forecasts, and report whether there "
    "is evidence of skill. A row holds the return earned during its period and the predictors "
    "known at that period's end: do not lag them yourself.",
    options=[ReadOptions, Preset, EvaluateRequest],
    run=run,
    files="several",
    files_help=FILES_HELP,
    also_stored=[AuditOptions],
    writes=("report.html", "studies/study.nc", "tables/trades.csv"),
    offers_forecast=True,
)
