"""`ridgeless everywhere`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.studies.command import Call, Command
from ridgeless.studies.everywhere.options import EverywhereRequest

if TYPE_CHECKING:
    from ridgeless.studies.many_assets.result import PanelEvaluation


def run(call: Call) -> PanelEvaluation:
    """Run every class that has its data."""
    from ridgeless.studies.everywhere.run import everywhere

    return everywhere(**call.keywords(EverywhereRequest))


COMMAND = Command(
    name="everywhere",
    summary="time six asset classes on public data",
    description="Time stocks, bonds, commodities, currencies and interest rates from each asset's "
    "own momentum and carry, beside three controls. A class whose data cannot be had is left out, "
    "and the report says so.",
    options=[EverywhereRequest],
    run=run,
)
