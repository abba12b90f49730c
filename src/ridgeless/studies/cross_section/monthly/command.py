"""`ridgeless forecast`, when its settings are those of a cross section."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.studies.command import Call, Command
from ridgeless.studies.cross_section.monthly import options
from ridgeless.studies.cross_section.options import CrossSectionRequest

if TYPE_CHECKING:
    from ridgeless.studies.cross_section.monthly.result import TradeList


def run(call: Call) -> TradeList:
    """Make the trade list from the one file."""
    from ridgeless.studies.cross_section.monthly.run import trade_list

    [file] = call.files
    return trade_list(file, call)


COMMAND = Command(
    name="forecast",
    summary="the next period's weights and trades",
    description="Score the stocks for the period after the last row, and list the trades that "
    "lead from what is held to the new weights.",
    options=[CrossSectionRequest, options.TradeListOptions],
    run=run,
    files="one",
    files_help="the panel, with its whole history (default: the file that the settings name)",
    study=options.STUDY,
    only_typed=("end", "last_complete"),
    writes=options.ALWAYS_WRITTEN,
    has_default_folder=False,
    json_paths={"trades": options.TRADES_FILE, "log": options.LOG_FILE, "page": options.PAGE_FILE},
    closing=lambda result, folder: f"Trades for {result.period}: {folder / options.TRADES_FILE}",
)
