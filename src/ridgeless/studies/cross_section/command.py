"""`ridgeless cross-section`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ridgeless.data.stocks.options import PanelOptions
from ridgeless.studies.command import Call, Command
from ridgeless.studies.cross_section.options import (
    PAST_WEIGHTS_FILE,
    SCORES_FILE,
    WEIGHTS_FILE,
    CrossSectionRequest,
)

if TYPE_CHECKING:
    from pathlib import Path

    from ridgeless.studies.cross_section.result import CrossSection


def run(call: Call) -> CrossSection:
    """Read the panel, say how it was read, and fit."""
    from ridgeless.studies.cross_section.reading import requested_panel
    from ridgeless.studies.cross_section.run import cross_section

    [file] = call.files
    keywords = call.keywords(CrossSectionRequest)
    request = CrossSectionRequest(file, **keywords)  # Checked first, since reading takes a while.
    reading = call.keywords(PanelOptions)
    panel = requested_panel(request)
    call.tell(panel.notes)
    others = {name: value for name, value in keywords.items() if name not in reading}
    return cross_section(panel, scores=request.scores, **others)


def _where_weights_are(result: CrossSection, folder: Path) -> str:
    return result.incomplete or f"Weights for {result.next_period}: {folder / WEIGHTS_FILE}"


COMMAND = Command(
    name="cross-section",
    summary="choose among stocks, or combine factors, out of sample",
    description="Fit a large factor model, or pooled return forecasts, to a panel of stocks, and "
    "report whether it adds to a linear model and the market. A row holds the return earned during "
    "its period and the characteristics known at that period's end: do not lag them yourself.",
    options=[CrossSectionRequest],
    run=run,
    files="one",
    files_help="CSV or other text (also zipped or gzipped), xlsx, xls, Parquet or a folder of it",
    writes=("report.html", "studies/study.nc", WEIGHTS_FILE, SCORES_FILE, PAST_WEIGHTS_FILE),
    json_paths={"next_weights": WEIGHTS_FILE, "scores": SCORES_FILE, "report": "report.html"},
    offers_forecast=True,
    closing=_where_weights_are,
)
