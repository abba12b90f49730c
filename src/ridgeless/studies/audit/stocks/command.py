"""`ridgeless audit`, when its settings are those of a cross section."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ridgeless.errors import InputError
from ridgeless.machine.options import Threads
from ridgeless.options.models import Seed
from ridgeless.studies.audit.options import AuditOptions
from ridgeless.studies.command import Call, Command
from ridgeless.studies.cross_section.monthly.options import STUDY, TradeListOptions
from ridgeless.studies.cross_section.options import CrossSectionRequest

if TYPE_CHECKING:
    from ridgeless.studies.audit.result import Audit


def run(call: Call) -> Audit:
    """Audit the study that is saved beside the settings."""
    from ridgeless.studies import storage
    from ridgeless.studies.audit.run import audit
    from ridgeless.studies.cross_section.result import FILE_FORMAT

    assert call.settings is not None
    saved = call.settings.parent / "studies" / "study.nc"
    if not saved.exists():
        raise InputError(
            f"There is no {saved}. Run ridgeless {STUDY} with these settings, and pass its output "
            "folder as --settings."
        )
    call.tell([f"Auditing the study in {saved}."])
    options = call.keywords(AuditOptions) | call.keywords(Seed)
    if not options.get("paper"):  # A settings file spells out its default.
        options.pop("paper", None)
    result = audit(storage.load(saved, [FILE_FORMAT]), **options)
    # The audit's own folder keeps the study too.
    return replace(result, recipe=replace(result.recipe, in_memory=()))


COMMAND = Command(
    name="audit",
    summary="test a cross section against each usual objection",
    description="Ask whether a cross section's alpha is luck, small stocks, a bounce or a known "
    "factor. Nothing is fitted again.",
    options=[AuditOptions, Seed, Threads],
    run=run,
    study=STUDY,
    also_stored=[CrossSectionRequest, TradeListOptions],
)
