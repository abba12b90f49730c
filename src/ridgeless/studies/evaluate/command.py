"""`ridgeless backtest`."""

import argparse
from typing import Any

from ridgeless.cli import model
from ridgeless.cli.notes import describe
from ridgeless.cli.options import add_output_options, engine_options


def add_parser(commands: Any) -> argparse.ArgumentParser:
    """Declare the command."""
    parser: argparse.ArgumentParser = commands.add_parser(
        "backtest",
        help="test your own predictors out of sample, after costs",
        description="Forecast a column from the others, trade the forecasts, and report whether "
        "there is evidence of skill. A row holds the return earned during its period and the "
        "predictors known at that period's end: do not lag them yourself.",
    )
    model.add_arguments(parser)
    model.add_trading_arguments(parser)
    switch = argparse.BooleanOptionalAction
    add = parser.add_argument_group("further backtests").add_argument
    add("--importance", action=switch, help="refit without each predictor (default: yes)")
    add("--predictor-counts", action=switch, help="refit with the first 1, 2, ... predictors")
    among = "let the real-time choice pick among these too"
    add("--choose-gamma", metavar="G", type=model.gamma, nargs="+", help=among)
    add("--choose-window", metavar="T", type=int, nargs="+", help=among)
    add_output_options(parser, "backtest")
    return parser


def run(arguments: argparse.Namespace) -> None:
    """Say how the files were read, evaluate, and write the report and the settings."""
    import shlex
    import sys
    from dataclasses import replace
    from pathlib import Path

    from ridgeless import PanelEvaluation, evaluate, read
    from ridgeless.cli.output import note
    from ridgeless.cli.publishing import print_result, write_result
    from ridgeless.cli.settings import request, settings_command, settings_path, write_settings
    from ridgeless.studies.evaluate.report.page import backtest_page
    from ridgeless.studies.many_assets.report.page import panel_page

    asked = request(arguments)
    data = read(asked.files, options=asked.read)
    describe(asked.notes(data))
    settings = settings_path(arguments.out, asked)
    with engine_options(arguments, asked.inputs, [settings.name]) as options:
        # Reading has settled the unit, and this waives no other check.
        options |= asked.model | asked.trading | asked.report | {"check_units": False}
        result = evaluate(data.returns, data.predictors, progress=sys.stderr.isatty(), **options)
        settings = write_settings(settings, asked, data, result.study.settings)
        origin = {
            "Command": settings_command("backtest", settings, asked),
            "Files": ", ".join(Path(file).name for file in asked.files) or "Welch-Goyal",
            "Reading": " ".join(asked.notes(data)),
        }
        if isinstance(result, PanelEvaluation):
            page = panel_page(result, origin=origin)
        else:
            page = backtest_page(result.study, replace(result, origin=origin))
        report = write_result(result, page, arguments)
    print_result(result, page, report, arguments.json)
    # Backslashes would be put in single quotes, which Windows' command prompt does not know.
    note(f"For the next forecast: ridgeless forecast --settings {shlex.quote(settings.as_posix())}")
