"""`ridgeless replicate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.studies.command import Call, Command
from ridgeless.studies.replication.options import ReplicationRequest

if TYPE_CHECKING:
    from ridgeless.studies.replication.result import Replication


def run(call: Call) -> Replication:
    """Replicate. The time estimate is printed even where there is no terminal for a bar."""
    from ridgeless.studies.replication.run import replicate

    keywords = call.keywords(ReplicationRequest)
    keywords["progress"] = True
    return replicate(**keywords)


COMMAND = Command(
    name="replicate",
    summary="Table I and Figures 7 to 11 of the paper, beside the published values",
    description="Replicate Kelly, Malamud and Zhou (2024) on the Welch-Goyal data, and test what "
    "the paper says of the strategy.",
    options=[ReplicationRequest],
    run=run,
)
