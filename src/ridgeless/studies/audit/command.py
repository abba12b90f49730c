"""`ridgeless audit`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ridgeless.data.options import ReadOptions
from ridgeless.errors import OptionError
from ridgeless.options.settings import TIMING
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies.audit.options import AuditOptions, AuditRequest
from ridgeless.studies.audit.stocks.command import COMMAND as OF_STOCKS
from ridgeless.studies.backtest.command_line import (
    FILES_HELP,
    Preset,
    read_and_describe,
    with_preset,
)
from ridgeless.studies.backtest.model_choice import with_model
from ridgeless.studies.command import Call, Command
from ridgeless.studies.evaluate.options import ComparisonOptions, RivalOptions

if TYPE_CHECKING:
    from ridgeless.studies.audit.result import Audit

_OF_OTHER_COMMANDS = (TradingRule, ComparisonOptions, RivalOptions)


def run(call: Call) -> Audit:
    """Audit the files, or the paper's data."""
    from ridgeless.studies.audit.run import audit

    call = with_preset(call)
    is_named = "model" in call.typed or "forecasts" in call.typed
    if not is_named and AuditOptions(**call.keywords(AuditOptions)).for_rolling:
        call = replace(call, typed={**call.typed, "model": "rolling"})
    call = with_model(call)
    keywords = call.keywords(AuditRequest)
    if not keywords.get("paper"):
        return _keeping_stored(audit(read_and_describe(call), **keywords), call)
    if call.files or ReadOptions(**call.keywords(ReadOptions)) != ReadOptions():
        raise OptionError(
            "--paper fixes the data, but files or options for reading them were given too. Leave "
            "those out, or use --welch-goyal FILE --gamma 2 --nagel in place of --paper."
        )
    result = audit(**keywords)
    call.tell(result.about.notes)
    return result


def _keeping_stored(result: Audit, call: Call) -> Audit:
    """Pass a backtest's stored options on, so that a forecast from the audit's trades the same."""
    from ridgeless.studies.recipe import Recipe

    groups = [group(**call.keywords(group)) for group in _OF_OTHER_COMMANDS if call.keywords(group)]
    stored = Recipe.of("audit", *groups)
    options = {**result.recipe.options, **stored.options}
    values = {**result.recipe.values, **stored.values}
    return replace(result, recipe=replace(result.recipe, options=options, values=values))


COMMAND = Command(
    name="audit",
    summary="test a backtest against each published objection",
    description="Backtest, then ask whether the result is momentum, a moving average, a linear "
    "model or luck. With the --settings of a cross section, audit that. For the paper's own "
    "result: ridgeless audit --paper",
    options=[AuditRequest, Preset, ReadOptions],
    run=run,
    files="several",
    files_help=FILES_HELP,
    study=TIMING,
    also_stored=_OF_OTHER_COMMANDS,
    variants=[OF_STOCKS],
)
