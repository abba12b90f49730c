"""`ridgeless deep`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.studies.command import Call, Command
from ridgeless.studies.deep.options import MODEL_FILE, PREDICTIONS_FILE, DeepRequest

if TYPE_CHECKING:
    from ridgeless.studies.deep.result import DeepStudy


def run(call: Call) -> DeepStudy:
    """Do what `ridgeless.deep` does, and say how the data were read before the fit starts."""
    from ridgeless.studies.deep.run import run_request

    return run_request(DeepRequest(**call.keywords(DeepRequest)), call.tell)


COMMAND = Command(
    name="deep",
    summary="train a deep regression ensemble on images or a table",
    description="Train layers of random-feature ridge regressions, with no gradient descent, and "
    "score them on a test set beside simpler models.",
    options=[DeepRequest],
    run=run,
    writes=("report.html", MODEL_FILE, PREDICTIONS_FILE),
    json_paths={"model": MODEL_FILE, "report": "report.html"},
)
