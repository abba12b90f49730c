"""`ridgeless theory`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.data.options import ReadOptions
from ridgeless.machine.options import Threads
from ridgeless.options import declared
from ridgeless.options.unused import refuse_changed
from ridgeless.studies.backtest.command_line import FILES_HELP, read_files
from ridgeless.studies.command import Call, Command
from ridgeless.studies.theory.options import (
    FigureOptions,
    FiguresRequest,
    PlanOptions,
    PlanRequest,
    SampleOptions,
    required_r2,
)

if TYPE_CHECKING:
    from ridgeless.studies.theory.result import Figures, Plan


def run(call: Call) -> Figures | Plan:
    """Plan if there are data, and otherwise draw the figures."""
    if call.files or ReadOptions(**call.keywords(ReadOptions)) != ReadOptions():
        return _plan(call)
    reason = "is for the planner. Give it a FILE and --target."
    refuse_changed(PlanOptions(**call.keywords(PlanOptions)), declared(PlanOptions), reason)
    from ridgeless.studies.theory.run import figures

    return figures(**call.keywords(FiguresRequest))


def _plan(call: Call) -> Plan:
    reason = "is for the figures. Leave it out, or the files."
    refuse_changed(FigureOptions(**call.keywords(FigureOptions)), declared(FigureOptions), reason)
    required_r2(PlanOptions(**call.keywords(PlanOptions)))  # Before any file is read.
    from ridgeless.studies.theory.planner import plan

    reading = read_files(call)
    call.tell(reading.notes)
    return plan(reading, **call.keywords(PlanRequest))


COMMAND = Command(
    name="theory",
    summary="Figures 1 to 6 of the paper, or what the theory predicts for your predictors",
    description="Without files, draw the paper's Figures 1 to 6 and a page with sliders. With "
    "files and --best-r2, predict the Sharpe ratio and best shrinkage at each model size.",
    options=[FigureOptions, PlanOptions, SampleOptions, ReadOptions, Threads],
    run=run,
    files="several",
    files_help=FILES_HELP,
)
