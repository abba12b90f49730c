"""`ridgeless compare`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.machine.options import Threads
from ridgeless.studies.command import Call, Command
from ridgeless.studies.compare.options import CompareOptions

if TYPE_CHECKING:
    from ridgeless.studies.compare.result import Comparison


def run(call: Call) -> Comparison:
    """Compare the folders."""
    from ridgeless.studies.compare.run import compare

    return compare(call.files, **call.keywords(CompareOptions))


COMMAND = Command(
    name="compare",
    summary="find which of several results is best, allowing for luck",
    description="Put earlier results on their common dates, rank them by Sharpe ratio after costs, "
    "and test whether the leader is ahead by more than trying several models would give.",
    options=[CompareOptions, Threads],
    run=run,
    files="several",
    files_help="two or more output folders or saved studies, all of the same returns",
)
