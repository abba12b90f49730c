"""`ridgeless demo`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.studies.command import Call, Command
from ridgeless.studies.demo.options import DemoRequest

if TYPE_CHECKING:
    from ridgeless.studies.result import Output


def run(call: Call) -> Output:
    """Call `ridgeless.demo`."""
    from ridgeless.studies.demo.run import demo

    if call.typed["progress"]:
        call.tell(["Backtesting. A first run also compiles."])
    return demo(**call.keywords(DemoRequest))


COMMAND = Command(
    name="demo",
    summary="time the US market on data that need no download",
    description="Time the US stock market with models of 2 to 12,000 random features. The data "
    "come with the arch package, and are not the paper's predictors.",
    options=[DemoRequest],
    run=run,
)
