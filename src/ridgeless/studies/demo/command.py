"""`ridgeless demo`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ridgeless.studies.command import Call, Command
from ridgeless.studies.demo.options import PLANTED_FILE, REAL_FILE, DemoRequest, next_commands

if TYPE_CHECKING:
    from ridgeless.studies.result import Output


def run(call: Call) -> Output:
    """Call `ridgeless.demo`."""
    from ridgeless.studies.demo.run import demo

    if call.typed["progress"]:
        call.tell(["Backtesting. A first run also compiles."])
    return demo(**call.keywords(DemoRequest))


def _what_next(_result: Output, folder: Path) -> str:
    lines = [f"{purpose}:\n  {line}" for purpose, line in next_commands(folder).items()]
    return "\n".join(["", *lines])


COMMAND = Command(
    name="demo",
    summary="a first look, on data that need no download",
    description="Find a signal planted in US market returns, test the real returns alike, and draw "
    "the paper's curve from 2 to 12,000 random features. The data come with the arch package, and "
    "are not the paper's predictors.",
    options=[DemoRequest],
    run=run,
    writes=("report.html", PLANTED_FILE, REAL_FILE),
    closing=_what_next,
)
